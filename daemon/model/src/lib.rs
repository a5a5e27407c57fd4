//! What a desktop looks like to Foreclick: windows, scenes, pictures and text. Nothing here decides anything.

pub mod chord;
pub mod console;
pub mod crypto;
pub mod desktop;
pub mod desktop_name;
pub mod geometry;
pub mod image;
pub mod moment;
pub mod moment_layout;
pub mod passage;
pub mod privacy;
pub mod scene;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod text;
pub mod time;
mod unicode;

pub use foreclick_vocabulary::{
    ActionType, Direction, Dispatched, Error, Reason, Result, Word, template, within,
};

/// Locks a mutex whose data stays valid even if another holder panicked.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
