//! Desktops for agents: TigerVNC's X server and Openbox, with a session bus and an accessibility bus of their own.

mod clipboard;
mod environment;
mod parts;
mod record;
mod running;

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use foreclick_core::{
    DesktopName, Reason, Result,
    crypto::random_hex,
    host::{DesktopHost, HostedDesktop, Size},
    ports::Diagnosable,
};
use tokio::time::timeout;

pub use clipboard::serve_clipboard;
use record::{FORMAT_VERSION, Pids, Record};
use running::{Folders, Running, failed};

const STARTING: Duration = Duration::from_secs(20);

struct Host {
    records: PathBuf,
    profiles: PathBuf,
}

pub fn desktop_host(run_folder: &Path, state_folder: &Path) -> Arc<dyn DesktopHost> {
    Arc::new(Host { records: run_folder.join("desktops"), profiles: state_folder.join("profiles") })
}

impl Host {
    fn folders(&self, name: &DesktopName) -> Folders {
        Folders { record: self.records.join(name.as_str()), profiles: self.profiles.join(name.as_str()) }
    }
}

#[async_trait]
impl Diagnosable for Host {
    async fn diagnose(&self) -> Result<String> {
        parts::check_installed().map(|()| "TigerVNC, Openbox, D-Bus and AT-SPI are installed".to_owned())
    }
}

#[async_trait]
impl DesktopHost for Host {
    async fn recover(&self) -> Vec<Arc<dyn HostedDesktop>> {
        let mut found: Vec<Arc<dyn HostedDesktop>> = Vec::new();
        for folder in fs::read_dir(&self.records).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let desktop = match Record::load(&folder) {
                Ok(record) => Running::new(record.clone(), self.folders(&record.name)),
                Err(error) => {
                    tracing::warn!("the desktop in {} is passed over: {error}", folder.display());
                    continue;
                }
            };
            if desktop.keep_running().await {
                found.push(Arc::new(desktop));
            } else if let Err(error) = desktop.end().await {
                tracing::warn!("{error}");
            }
        }
        found
    }

    async fn start(&self, name: &DesktopName, size: Size) -> Result<Arc<dyn HostedDesktop>> {
        parts::check_installed()?;
        let folders = self.folders(name);
        if let Err(error) = Record::load(&folders.record)
            && error.kind() != io::ErrorKind::NotFound
        {
            return Err(Reason::WrongState.error(
                format!("a desktop called {name} may be running, but its record cannot be read: {error}"),
                format!("Give another name, or remove {}.", folders.record.display()),
            ));
        }
        let scratch = tempfile::Builder::new()
            .prefix("foreclick-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in("/tmp");
        let record = Record {
            version: FORMAT_VERSION,
            name: name.clone(),
            size,
            scratch: scratch.map_err(|error| failed(name, "start", error))?.keep(),
            cookie: random_hex(16),
            display: 0,
            pids: Pids::default(),
            is_ready: false,
            is_taken_over: false,
        };
        let late = |_| Err(io::Error::other(format!("it was not ready within {} s", STARTING.as_secs())));
        match timeout(STARTING, Running::start(record.clone(), folders.clone())).await.unwrap_or_else(late) {
            Ok(running) => Ok(Arc::new(running)),
            Err(error) => {
                let _ = Running::new(record, folders).end().await;
                Err(failed(name, "start", error))
            }
        }
    }
}
