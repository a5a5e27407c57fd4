//! The accessibility bus, and the apps on it.

mod ahead;
mod aliases;
mod app;
mod bulk;
mod control;
mod corrections;
mod documents;
mod events;
mod fields;
mod framing;
mod items;
mod lists;
mod menus;
mod names;
mod nodes;
mod padding;
mod page_inputs;
mod paragraphs;
mod parts;
mod roles;
mod selecting;
mod sheets;
mod skim;
mod spaces;
mod stand_ins;
mod suggestions;
mod tables;
mod values;
mod views;
mod wire;
mod writer;

use std::{
    collections::{BTreeSet, HashMap},
    env,
    future::Future,
    sync::{Arc, Mutex},
    time::Duration,
};

use atspi::proxy::bus::{BusProxy, StatusProxy};
use foreclick_core::{Error, Reason, Result, desktop::Process, lock};
use futures_util::future::join_all;
use tokio::sync::{OnceCell, watch};
use zbus::proxy::CacheProperties;

pub use app::{App, Toolkit};
pub use control::Control;
pub use events::Events;
use framing::Method;
pub use items::HeardEditors;
pub use nodes::Nodes;
use wire::{Wire, of_the_bus};

use super::{
    process,
    session::{Session, session_bus},
};

const BUS_DEADLINE: Duration = Duration::from_secs(3);

/// Connects when first needed, and again after the bus has restarted.
pub struct Bus {
    link: tokio::sync::Mutex<Option<Arc<Link>>>,
    session: Option<Session>,
}

struct Link {
    address: String,
    wire: Arc<Wire>,
    /// By bus name, which a bus never gives out twice.
    pids: Mutex<HashMap<String, u32>>,
    apps: Mutex<HashMap<String, Arc<App>>>,
    is_a_listener: OnceCell<()>,
}

fn no_bus(cause: impl std::fmt::Display) -> Error {
    Reason::PermissionMissing.error(
        format!("the accessibility bus cannot be reached: {cause}"),
        "Install at-spi2-core, and start the daemon inside your desktop session so that it has DBUS_SESSION_BUS_ADDRESS.",
    )
}

async fn on_the_bus<T>(work: impl Future<Output = zbus::Result<T>>) -> Result<T> {
    tokio::time::timeout(BUS_DEADLINE, work).await.map_err(|_| no_bus("it does not answer"))?.map_err(no_bus)
}

const REGISTRY: &str = "org.a11y.atspi.Registry";

async fn connect(address: &str, on_signal: impl Fn(&framing::Message) + Send + 'static) -> Result<Wire> {
    on_the_bus(async { Ok(Wire::to_bus(address, on_signal).await?) }).await
}

async fn status(session: Option<&Session>) -> zbus::Result<StatusProxy<'static>> {
    StatusProxy::builder(&session_bus(session).await?).cache_properties(CacheProperties::No).build().await
}

/// Asks apps to publish their trees, and returns whether that was off. `ScreenReaderEnabled` is left
/// alone, since it would start a screen reader talking.
pub async fn enable_accessibility() -> Result<String> {
    on_the_bus(async {
        let status = status(None).await?;
        if status.is_enabled().await? {
            return Ok("already on".to_owned());
        }
        status.set_is_enabled(true).await?;
        Ok("switched on for this desktop; restart any Qt app or browser that is open".to_owned())
    })
    .await
}

impl Bus {
    pub fn new(session: Option<Session>) -> Self {
        Self { link: Default::default(), session }
    }

    async fn link(&self) -> Result<Arc<Link>> {
        let mut current = self.link.lock().await;
        if let Some(link) = current.as_ref().filter(|link| link.wire.is_open()) {
            return Ok(link.clone());
        }
        let address = match env::var("AT_SPI_BUS_ADDRESS") {
            Ok(address) if !address.is_empty() && self.session.is_none() => address,
            _ => {
                on_the_bus(async {
                    BusProxy::new(&session_bus(self.session.as_ref()).await?).await?.get_address().await
                })
                .await?
            }
        };
        let wire = Arc::new(connect(&address, |_| {}).await?);
        Ok(current
            .insert(Arc::new(Link {
                address,
                wire,
                pids: Mutex::default(),
                apps: Mutex::default(),
                is_a_listener: OnceCell::new(),
            }))
            .clone())
    }

    pub async fn listen_to(&self, app: Arc<App>, stirred: watch::Sender<()>) -> Result<Events> {
        let link = self.link().await?;
        link.stay_registered().await;
        Events::of(app, &link.address, stirred).await
    }

    /// From 2.61 on, at-spi2-core forgets the switch at each login, and has it on only while someone listens.
    pub async fn keep_switched_on(&self) {
        let was_on = async {
            let mut gsettings = tokio::process::Command::new("gsettings");
            let said =
                gsettings.args(["get", "org.gnome.desktop.interface", "toolkit-accessibility"]).output();
            said.await.is_ok_and(|said| said.stdout.starts_with(b"true"))
        };
        let is_on = on_the_bus(async { status(self.session.as_ref()).await?.is_enabled().await })
            .await
            .unwrap_or(false);
        if (is_on || was_on.await)
            && let Ok(link) = self.link().await
        {
            link.stay_registered().await;
        }
    }

    pub async fn describe(&self) -> Result<String> {
        let apps = self.link().await?.registered().await?.len();
        let is_enabled = on_the_bus(async { status(self.session.as_ref()).await?.is_enabled().await })
            .await
            .unwrap_or(true);
        let caveat = if is_enabled {
            ""
        } else {
            "; Qt apps and browsers stay silent until `foreclick setup` has run"
        };
        Ok(format!("AT-SPI, with {apps} apps{caveat}"))
    }

    /// Of every app that has a tree.
    pub async fn pids(&self) -> Result<BTreeSet<u32>> {
        Ok(self.link().await?.registered().await?.into_iter().map(|(_, pid)| pid).collect())
    }

    /// The process's entries in the registry. No other app is asked anything, so none can hold this up.
    pub async fn apps_of(&self, process: Process, fresh: bool) -> Result<Vec<Arc<App>>> {
        let link = self.link().await?;
        let known: Vec<Arc<App>> = lock(&link.apps)
            .values()
            .filter(|app| app.process == process && app.is_sound())
            .cloned()
            .collect();
        if !fresh && !known.is_empty() {
            return Ok(known);
        }
        let mut apps = Vec::new();

        for (name, _) in
            link.registered().await?.into_iter().filter(|(_, pid)| process::speaks_for(*pid, process.pid))
        {
            let app = match known.iter().find(|app| app.bus_name == name) {
                Some(app) => app.clone(),
                None => Arc::new(App::open(link.wire.clone(), name.clone(), process).await?),
            };
            lock(&link.apps).insert(name, app.clone());
            apps.push(app);
        }
        Ok(apps)
    }
}

impl Link {
    /// Listens for as long as the link lasts, to an event that hardly ever comes.
    async fn stay_registered(&self) {
        let register = || on_the_bus(events::register(&self.wire, "window:restyle", ""));
        if let Err(error) = self.is_a_listener.get_or_try_init(register).await {
            tracing::warn!("apps may stop publishing their trees, since {error}");
        }
    }

    /// Each registered app's bus name and pid.
    async fn registered(&self) -> Result<Vec<(String, u32)>> {
        let children = on_the_bus(async {
            let method = Method {
                destination: REGISTRY,
                path: app::ROOT_PATH,
                interface: app::ACCESSIBLE,
                name: "GetChildren",
            };
            let listed = match self.wire.call::<Vec<app::Reference>>(method, &()).await {
                // The first client on a bus has to start the registry.
                None => self
                    .wire
                    .call::<u32>(of_the_bus("StartServiceByName"), &(REGISTRY, 0_u32))
                    .await
                    .map(|_| Vec::new()),
                listed => listed,
            };
            listed.ok_or_else(|| zbus::Error::Failure("its registry does not answer".to_owned()))
        });
        let with_pid = async |(name, _): app::Reference| {
            let known = lock(&self.pids).get(&name).copied();
            let ask = async { Ok(self.wire.call(of_the_bus("GetConnectionUnixProcessID"), &name).await) };
            let pid = if known.is_some() { known } else { on_the_bus(ask).await.ok().flatten() };
            pid.map(|pid| (name.clone(), pid))
        };
        let registered: Vec<(String, u32)> =
            join_all(children.await?.into_iter().map(with_pid)).await.into_iter().flatten().collect();
        *lock(&self.pids) = registered.iter().cloned().collect();
        lock(&self.apps).retain(|name, _| registered.iter().any(|(live, _)| live == name));
        Ok(registered)
    }
}
