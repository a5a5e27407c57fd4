//! Input for GNOME and KDE, which take it only as from a remote desktop.

pub mod ei;
pub mod portal;

use async_trait::async_trait;
use foreclick_core::Result;

/// Keys and buttons go by the kernel's numbers, and true is down. Each call returns once its events are on their
/// way in the compositor, ahead of any later question.
#[async_trait]
pub trait RemoteInput: Send + Sync {
    async fn send_keys(&self, events: &[(u32, bool)]) -> Result<()>;
    async fn push(&self, button: u32, states: &[bool]) -> Result<()>;
    async fn turn_wheel(&self, is_vertical: bool, notch: i32) -> Result<()>;
    async fn move_by(&self, across: f64, down: f64) -> Result<()>;
}
