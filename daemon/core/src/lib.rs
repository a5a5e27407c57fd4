//! Everything that Foreclick decides. It knows no operating system and no wire format: the desktop,
//! the disk and the time all come in through [`ports`].

#[macro_use]
mod vocabulary;

pub mod action;
pub mod approval;
pub mod audit;
pub mod binding;
pub mod caption;
pub mod chord;
pub mod console;
pub mod crypto;
pub mod desktop;
pub mod doors;
pub mod error;
pub mod gate;
pub mod geometry;
pub mod gestures;
pub mod image;
pub mod plan;
pub mod policy;
pub mod ports;
pub mod privacy;
pub mod rank;
pub mod scene;
pub mod senses;
pub mod session;
pub mod text;
pub mod ticket;
pub mod time;
pub mod verify;

#[cfg(test)]
mod testing;

pub use error::{Error, Reason, Result};

/// Locks a mutex whose data stays valid even if another holder panicked.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
