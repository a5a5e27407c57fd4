//! The ports by which a system runs desktops for agents.

use std::{str::FromStr, sync::Arc};

use async_trait::async_trait;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{
    DesktopName, Error, Reason, Result,
    drivers::DesktopPorts,
    ports::{Diagnosable, Environment},
    text::quote,
};

/// In pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Default for Size {
    fn default() -> Self {
        Self { width: 1_600, height: 1_000 }
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = || {
            let (width, height) = text.split_once(['x', 'X', '×'])?;
            Some(Self { width: width.trim().parse().ok()?, height: height.trim().parse().ok()? })
        };
        let fits = |it: &Self| (640..=3_840).contains(&it.width) && (480..=2_160).contains(&it.height);
        read().filter(fits).ok_or_else(|| {
            Reason::BadRequest.error(
                format!("a desktop cannot have the size {}", quote(text)),
                "Give its width and height, from 640x480 to 3840x2160.",
            )
        })
    }
}

#[async_trait]
pub trait DesktopHost: Diagnosable {
    /// Fails on a system that has none.
    fn check_supported(&self) -> Result<()> {
        Ok(())
    }

    /// Those that an earlier daemon has left running. What is left of any other is cleared away.
    async fn recover(&self) -> Vec<Arc<dyn HostedDesktop>>;

    /// Returns once apps can be started there. After an error, nothing of it is left.
    async fn start(&self, name: &DesktopName, size: Size) -> Result<Arc<dyn HostedDesktop>>;
}

/// A connection to a desktop's VNC server.
pub trait VncStream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> VncStream for T {}

/// One that runs. It outlasts the daemon.
#[async_trait]
pub trait HostedDesktop: Send + Sync {
    fn name(&self) -> &DesktopName;
    fn size(&self) -> Size;
    fn environment(&self) -> &Environment;
    fn ports(&self) -> DesktopPorts;

    /// Starts again whichever part has died, where its apps can go on. False once its display has gone.
    async fn keep_running(&self) -> bool;

    fn is_taken_over(&self) -> bool;
    fn save_taken_over(&self, is_taken_over: bool) -> Result<()>;

    /// As a click on each window's close button would.
    async fn ask_apps_to_close(&self) -> Result<()>;

    /// Ends every process on it, and removes its files.
    async fn end(&self) -> Result<()>;

    async fn connect_viewer(&self) -> Result<Box<dyn VncStream>>;
}
