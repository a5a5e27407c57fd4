//! For the systems that have no desktops for agents.

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use foreclick_core::{
    DesktopName, Error, Reason, Result,
    host::{DesktopHost, HostedDesktop, Size},
    ports::Diagnosable,
};

struct NoHost;

pub fn desktop_host(_run_folder: &Path, _state_folder: &Path) -> Arc<dyn DesktopHost> {
    Arc::new(NoHost)
}

fn unsupported() -> Error {
    let cause = if cfg!(windows) {
        "Windows sends input only to the desktop that is on the screen"
    } else {
        "macOS gives a user one screen, with one pointer and one keyboard focus"
    };
    Reason::Unsupported.error(
        format!("a desktop for agents needs Linux, since {cause}"),
        "Leave the desktop out, or run Foreclick in a virtual machine.",
    )
}

#[async_trait]
impl Diagnosable for NoHost {
    async fn diagnose(&self) -> Result<String> {
        Err(unsupported())
    }
}

#[async_trait]
impl DesktopHost for NoHost {
    fn check_supported(&self) -> Result<()> {
        Err(unsupported())
    }

    async fn recover(&self) -> Vec<Arc<dyn HostedDesktop>> {
        Vec::new()
    }

    async fn start(&self, _: &DesktopName, _: Size) -> Result<Arc<dyn HostedDesktop>> {
        Err(unsupported())
    }
}
