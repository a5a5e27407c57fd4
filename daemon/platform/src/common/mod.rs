//! What Windows and macOS share. Their calls block, so each supplies a thin [`Tree`] and [`Injector`], and
//! the walking, the last checks before input and the hearing of chords are here.

mod apps;
mod chords;
mod controls;
mod devices;
mod drag;
mod finder;
mod injector;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod worker;

use std::time::Duration;

pub use finder::Finder;
use foreclick_core::{Error, Reason, Result};
#[cfg_attr(target_os = "linux", expect(unused_imports))]
pub use {
    apps::{AppSystem, Apps, MAX_MENU_DEPTH},
    chords::{Chords, KeyEvent},
    controls::TreeControls,
    devices::InjectedDevices,
    drag::put_back_abandoned,
    injector::{Event, Injector},
    text::RawText,
    tree::{Children, Found, MAX_CHILDREN, MAX_TEXT_UNITS, MAX_VALUE_UNITS, Roots, Tree, set_value},
};

/// The system is told to give up on an app after this long.
pub const CALL_DEADLINE: Duration = Duration::from_secs(2);

/// For work that may make many calls, or one that the system does not give up on.
const WORK_DEADLINE: Duration = Duration::from_secs(5);

pub fn unresponsive() -> Error {
    Reason::AppUnresponsive.error("the app does not answer", "Try again when it is less busy.")
}

/// Keeps calls that block away from the threads that serve requests.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    blocking_for(WORK_DEADLINE, work).await
}

pub async fn blocking_for<T: Send + 'static>(
    deadline: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::time::timeout(deadline, tokio::task::spawn_blocking(work)).await;
    done.map_err(|_| unresponsive())?.map_err(Error::internal)?
}
