//! The daemon's edges: gRPC towards clients, files and SQLite towards the disk, a pipe to the overlay.

mod approver;
mod audit;
mod authentication;
mod automation;
mod checks;
mod clients;
mod clock;
mod config;
mod connection;
mod guard;
mod jobs;
mod journal;
mod logins;
mod overlay;
mod requests;
mod rfb;
mod runs;
mod service;
mod state_file;
mod store;
mod stored_policy;
mod strangers;
mod summary;
mod updates;
mod views;
mod wire;

use std::{future::Future, sync::Arc, time::Duration};

use foreclick_core::{
    desktops::Desktops,
    drivers::{DesktopPorts, Ports},
    gate::Gate,
    host::DesktopHost,
    limits::Slots,
};
pub use foreclick_proto::home::{Home, open_log};
use foreclick_proto::{
    FILE_DESCRIPTOR_SET, MAX_JOB_BYTES,
    home::{ensure_key, sibling_program},
    transport::{Instance, socket_path},
    v1::{
        Error, approver_service_server::ApproverServiceServer,
        automation_service_server::AutomationServiceServer, job_service_server::JobServiceServer,
    },
};
use tokio::sync::Notify;

const MAX_REQUEST_BYTES: usize = 256 << 10;
const MAX_EVENT_STREAMS_PER_CLIENT: usize = 1_024;
const MAX_EVENT_STREAMS: usize = 1_536;

/// A control plane carries all of its clients' calls and streams on one connection.
const MAX_CALLS_PER_CONNECTION: u32 = 2_048;

/// A client that never reads its stream must not keep the daemon from ending.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(1);

/// What the services work with.
struct Daemon {
    home: Home,
    desktops: Arc<Desktops>,
    views: views::Views,
    audit: Arc<audit::Audit>,
    journals: journal::Journals,
    clients: clients::Clients,
    logins: Arc<logins::Logins>,
    strangers: strangers::Strangers,
    summaries: summary::Summaries,
    event_streams: Slots,
    shutdown: Notify,
}

impl Daemon {
    /// Passes on the result of the server's own work, with its error masked.
    fn checked<T>(&self, result: foreclick_core::Result<T>) -> Result<T, tonic::Status> {
        result.map_err(|error| wire::status(self.desktops.main.calls.mask(error)))
    }
}

/// An error of the server's own plumbing, which holds no text of any app.
fn internal(cause: impl std::fmt::Display) -> Error {
    let error = foreclick_core::Error::internal(cause);
    Error::new(error.reason, error.message, error.hint)
}

/// Serves until `signal` completes or the person asks for the end.
pub async fn serve(
    desktop: DesktopPorts,
    host: impl FnOnce(&Home) -> Arc<dyn DesktopHost>,
    with_web: bool,
    signal: impl Future<Output = ()>,
) -> Result<(), Error> {
    let home = Home::locate()?;
    home.prepare()?;
    let (_instance, listener) = Instance::claim(&home)?;
    if let Err(error) = ensure_key(&home.approver_file()) {
        tracing::warn!("there is no approver credential: {error}");
    }
    let clock = Arc::new(clock::SystemClock);
    let audit = Arc::new(audit::Audit::new(&home.state_dir, clock.clone()));
    let overlay_program = sibling_program("foreclick-overlay").map_err(internal)?;
    let overlay = Arc::new(overlay::Overlay::start(overlay_program, Default::default()));
    let is_the_first_start = !home.policy_file().exists() && !audit.has_had_a_policy().await;
    let store = Arc::new(store::Files::new(home.clone(), is_the_first_start));
    let journals = journal::Journals::new(&home.state_dir, clock.clone());
    let gate = Gate::start(Ports { desktop, overlay, audit: audit.clone(), store, clock }).await;
    note_stored_policy(&home, &audit).await;
    let daemon = Arc::new(Daemon {
        clients: clients::Clients::new(&home),
        logins: Arc::new(logins::Logins::new(&home)),
        strangers: Default::default(),
        summaries: Default::default(),
        desktops: Desktops::new(gate, host(&home)).await,
        views: Default::default(),
        home,
        audit,
        journals,
        event_streams: Slots::new(MAX_EVENT_STREAMS_PER_CLIENT, MAX_EVENT_STREAMS),
        shutdown: Notify::new(),
    });

    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_serving::<AutomationServiceServer<Daemon>>().await;
    health.set_serving::<ApproverServiceServer<Daemon>>().await;
    health.set_serving::<JobServiceServer<Daemon>>().await;
    let ending = Notify::new();
    let server = tonic::transport::Server::builder()
        .max_concurrent_streams(MAX_CALLS_PER_CONNECTION)
        .layer(guard::layer(daemon.clone()))
        .add_service(health_service)
        .add_service(reflection().build_v1().map_err(internal)?)
        .add_service(reflection().build_v1alpha().map_err(internal)?)
        .add_service(
            AutomationServiceServer::from_arc(daemon.clone()).max_decoding_message_size(MAX_REQUEST_BYTES),
        )
        .add_service(
            ApproverServiceServer::from_arc(daemon.clone()).max_decoding_message_size(MAX_REQUEST_BYTES),
        )
        .add_service(JobServiceServer::from_arc(daemon.clone()).max_decoding_message_size(MAX_JOB_BYTES))
        .serve_with_incoming_shutdown(
            futures_util::stream::unfold(listener, connection::accept),
            ending.notified(),
        );
    tracing::info!("listening on {}", socket_path(&daemon.home)?.display());

    #[cfg(target_os = "linux")]
    if let Err(error) = service::report_ready() {
        tracing::warn!("systemd cannot be told that the daemon is ready: {error}");
    }

    let wind_down = async {
        tokio::select! {
            never = service::run_control_plane(&daemon.home), if with_web => match never {},
            () = signal => {}
            () = daemon.shutdown.notified() => {}
        }
        tracing::info!("shutting down");
        daemon.desktops.shut_down().await;
        ending.notify_one();
        tokio::time::sleep(SHUTDOWN_GRACE).await;
    };
    let served = tokio::select! {
        served = server => served.map_err(internal),
        () = wind_down => Ok(()),
    };
    note_stored_policy(&daemon.home, &daemon.audit).await;
    // Before the instance lock is released, which is what `foreclick down` waits for.
    daemon.audit.close().await;
    served
}

async fn note_stored_policy(home: &Home, audit: &audit::Audit) {
    if home.policy_file().exists() {
        // A record that cannot be written blocks every action, and says so itself.
        let _ = audit.note_stored_policy().await;
    }
}
