//! foreclick-web: HTTP in front of the daemon's gRPC, and the console's files.
//! It has no policy, no credential of its own and no access to the desktop.

mod call;
mod events;
mod exposure;
mod listener;
mod openapi;
mod rates;
mod routes;
mod stream_slots;
mod table;

use std::{
    fs,
    net::SocketAddr,
    process::ExitCode,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use clap::Parser;
use foreclick_proto::{
    Reason,
    client::Connection,
    home::{Home, decode_text, file_error},
    planes::{Plane, Registration},
    v1::Error,
};
use tokio::net::TcpListener;

type Result<T> = std::result::Result<T, Error>;

const DEFAULT_BIND: &str = "127.0.0.1:7420";

/// Foreclick's HTTP control plane and console. It runs in the foreground; `foreclick up` starts it in the background.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Where to listen [default: web.bind in config.toml, or else 127.0.0.1:7420]
    #[arg(long, env = "FORECLICK_WEB_BIND", value_name = "ADDR")]
    bind: Option<SocketAddr>,
    /// Let `foreclick down` end this process
    #[arg(long, hide = true)]
    managed: bool,
}

/// What every request works with.
struct Proxy {
    home: Home,
    plane: Plane,
    registration: Mutex<Registration>,
    daemon: Connection,
    rates: Mutex<rates::Rates>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn register(home: &Home, plane: Plane) -> Result<Registration> {
    home.prepare()?;
    Registration::new(home, plane).map_err(|error| file_error("register in", &home.run_dir, &error))
}

impl Proxy {
    /// Nothing is served that the daemon's policy cannot know of.
    fn ensure_registered(&self) -> Result<()> {
        let mut registration = lock(&self.registration);
        if !registration.is_in_place() {
            *registration = register(&self.home, self.plane)?;
        }
        Ok(())
    }
}

/// A file with a mistake means the default, on loopback. The daemon reports the mistake.
fn configured_bind(home: &Home) -> SocketAddr {
    let configured = || {
        let config: toml::Table = toml::from_str(&decode_text(&fs::read(home.config_file()).ok()?)?).ok()?;
        config.get("web")?.get("bind")?.as_str()?.parse().ok()
    };
    configured().unwrap_or_else(|| DEFAULT_BIND.parse().expect("the default is an address"))
}

async fn run(arguments: Arguments) -> Result<()> {
    let home = Home::locate()?;
    let wanted = arguments.bind.unwrap_or_else(|| configured_bind(&home));
    let cannot_listen = |error: std::io::Error| {
        Error::new(
            Reason::ConfigInvalid,
            format!("cannot listen on {wanted}: {error}"),
            "Choose another address with web.bind in config.toml.",
        )
    };
    let socket = TcpListener::bind(wanted).await.map_err(cannot_listen)?;
    let address = socket.local_addr().map_err(cannot_listen)?;
    let plane = Plane { address, pid: std::process::id(), managed: arguments.managed };
    let registration = Mutex::new(register(&home, plane)?);
    let daemon = Connection::on_demand(&home)?;
    eprintln!("foreclick-web: listening on http://{address}");
    let proxy = Arc::new(Proxy { home, plane, registration, daemon, rates: Mutex::default() });
    listener::serve(socket, routes::all(proxy)).await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()).await else { return ExitCode::SUCCESS };
    eprintln!("foreclick-web: {error}");
    error.class().exit_code().into()
}
