//! The local socket, or on Windows the named pipe. Each end checks that the other is the same user.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::{
    fs::{File, TryLockError},
    io,
};

pub use system::{Accepted, Dialled, Listener, dial, socket_path};

use crate::{
    Reason,
    home::{Home, file_error, open_private},
    v1::Error,
};

/// The right to be this home's only daemon.
pub struct Instance {
    /// Dropped first, so that it never removes a successor's socket.
    _place: system::Place,
    _lock: File,
}

impl Instance {
    /// Takes the lock, then replaces any socket that a dead daemon left behind.
    pub fn claim(home: &Home) -> Result<(Self, Listener), Error> {
        let socket = socket_path(home)?;
        let lock_error = |error: io::Error| file_error("lock", &home.lock_file(), &error);
        let lock = open_private(&home.lock_file()).map_err(lock_error)?;
        // Whoever asks whether it is claimed holds the lock for a moment.
        let mut locked = lock.try_lock();
        for _ in 0..10 {
            if locked.is_ok() {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(7));
            locked = lock.try_lock();
        }
        locked.map_err(|error| match error {
            TryLockError::WouldBlock => Error::new(
                Reason::Busy,
                format!("another foreclickd already serves {}", socket.display()),
                "Use that one, end it with `foreclick down`, or set another FORECLICK_HOME.",
            ),
            TryLockError::Error(error) => lock_error(error),
        })?;
        let (place, listener) =
            system::listen(&socket).map_err(|error| file_error("listen on", &socket, &error))?;
        Ok((Self { _place: place, _lock: lock }, listener))
    }
}

/// Whether a daemon holds this home, even one that does not answer yet.
pub fn is_claimed(home: &Home) -> bool {
    File::open(home.lock_file()).is_ok_and(|lock| lock.try_lock_shared().is_err())
}

fn another_user() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "another user is at the other end")
}
