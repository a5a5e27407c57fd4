//! Being a client of the compositor.

use std::{os::unix::net::UnixStream, path::PathBuf, time::Duration};

use foreclick_core::{Error, Reason};
use rustix::time::{ClockId, clock_gettime};
use wayland_client::{
    Connection, Dispatch, EventQueue, Proxy,
    globals::{GlobalList, GlobalListContents, registry_queue_init},
    protocol::wl_registry::WlRegistry,
};

use crate::linux::display::{Fault, Outcome, no_display, variable};

pub fn runtime_file(name: &str) -> PathBuf {
    PathBuf::from(variable("XDG_RUNTIME_DIR").unwrap_or_default()).join(name)
}

pub fn open_socket() -> Result<UnixStream, Error> {
    let name = variable("WAYLAND_DISPLAY").unwrap_or_else(|| "wayland-0".to_owned());
    UnixStream::connect(runtime_file(&name))
        .map_err(|error| no_display(format!("cannot open the Wayland display {name}: {error}")))
}

/// Who listens at the other end. Whatever speaks for the compositor must be that process.
pub fn peer(socket: &UnixStream) -> Option<u32> {
    Some(rustix::net::sockopt::socket_peercred(socket).ok()?.pid.as_raw_nonzero().get().cast_unsigned())
}

pub fn broken(error: impl std::fmt::Display) -> Fault {
    no_display(format!("the connection to the compositor broke: {error}")).into()
}

pub fn connect<S: Dispatch<WlRegistry, GlobalListContents> + 'static>() -> Outcome<(GlobalList, EventQueue<S>)>
{
    registry_queue_init(&Connection::from_socket(open_socket()?).map_err(broken)?).map_err(broken)
}

pub fn bind<I: Proxy + 'static, S: Dispatch<I, ()> + 'static>(
    globals: &GlobalList,
    queue: &EventQueue<S>,
) -> Outcome<I> {
    globals.bind(&queue.handle(), 1..=1, ()).map_err(|_| {
        let cause = format!("the compositor does not offer {}", I::interface().name);
        Reason::Unsupported.error(cause, "Start the daemon outside any sandbox.").into()
    })
}

/// On the clock of real devices, which apps compare our events with.
pub fn monotonic_time() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}
