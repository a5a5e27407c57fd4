//! A Unix socket in a private folder.

use std::{
    env, fs, io,
    os::fd::FromRawFd,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use rustix::io::{FdFlags, fcntl_setfd};
use tokio::net::{UnixListener, UnixStream};

use super::another_user;
use crate::{
    Reason,
    home::{Home, current_uid, ignore_missing},
    private::make_private,
    v1::Error,
};

/// `sockaddr_un` holds 104 bytes on macOS and 108 on Linux, with the terminator.
const MAX_SOCKET_PATH: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

pub type Accepted = UnixStream;
pub type Dialled = UnixStream;

pub fn socket_path(home: &Home) -> Result<PathBuf, Error> {
    let socket = home.socket();
    if socket.as_os_str().len() <= MAX_SOCKET_PATH {
        return Ok(socket);
    }
    Err(Error::new(
        Reason::ConfigInvalid,
        format!("the socket path {} is longer than {MAX_SOCKET_PATH} bytes", socket.display()),
        "Set FORECLICK_HOME to a shorter path.",
    ))
}

/// Dropping it removes the socket, unless that is the service manager's.
pub struct Place(Option<PathBuf>);

impl Drop for Place {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(fs::remove_file);
    }
}

pub struct Listener(UnixListener);

/// The socket that systemd has opened for this process, if it has.
#[allow(unsafe_code)]
fn handed_down() -> Option<std::os::unix::net::UnixListener> {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    let number = |name: &str| env::var(name).ok()?.parse::<u32>().ok();
    let is_ours = number("LISTEN_PID")? == std::process::id() && number("LISTEN_FDS")? >= 1;
    if !is_ours || IS_TAKEN.swap(true, Ordering::Relaxed) {
        return None;
    }
    // SAFETY: by that protocol the descriptor is open and this process's, and it is taken only once.
    Some(unsafe { FromRawFd::from_raw_fd(3) })
}

pub fn listen(socket: &Path) -> io::Result<(Place, Listener)> {
    if let Some(listener) = handed_down() {
        if listener.local_addr()?.as_pathname() != Some(socket) {
            return Err(io::Error::other(
                "the service listens elsewhere; run `foreclick service install` again",
            ));
        }
        fcntl_setfd(&listener, FdFlags::CLOEXEC)?;
        listener.set_nonblocking(true)?;
        return Ok((Place(None), Listener(UnixListener::from_std(listener)?)));
    }
    ignore_missing(fs::remove_file(socket))?;
    let listener = UnixListener::bind(socket)?;
    make_private(socket)?;
    Ok((Place(Some(socket.to_owned())), Listener(listener)))
}

/// The pid at the other end, if that is this user's.
fn peer(stream: &UnixStream) -> io::Result<Option<u32>> {
    let peer = stream.peer_cred().ok().filter(|peer| peer.uid() == current_uid()).ok_or_else(another_user)?;
    Ok(peer.pid().and_then(|pid| pid.try_into().ok()))
}

impl Listener {
    /// The next connection, with its caller's pid. Another user's is closed, and is `PermissionDenied`.
    pub async fn accept(&mut self) -> io::Result<(Accepted, Option<u32>)> {
        let (stream, _) = self.0.accept().await?;
        peer(&stream).map(|pid| (stream, pid))
    }
}

pub async fn dial(socket: PathBuf) -> io::Result<Dialled> {
    let stream = UnixStream::connect(socket).await?;
    peer(&stream).map(|_| stream)
}
