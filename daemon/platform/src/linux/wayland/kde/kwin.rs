//! KWin on the session bus.

use std::{
    io::IoSlice,
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        linux::net::SocketAddrExt,
        unix::{
            ffi::OsStrExt,
            net::{SocketAddr, UnixStream},
        },
    },
    sync::Arc,
};

use foreclick_core::{Error, Result};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::{Serialize, de::DeserializeOwned};
use zbus::{
    Address, Connection,
    address::transport::{Transport, UnixSocket},
    fdo::DBusProxy,
    names::OwnedUniqueName,
    zvariant::{DynamicType, Type},
};

use crate::linux::{display::no_display, process};

#[derive(Clone)]
pub struct KWin {
    pub bus: Connection,
    socket: Arc<UnixStream>,
    /// No other process can ever have it.
    pub name: OwnedUniqueName,
    pub pid: u32,
}

pub fn broken(error: impl std::fmt::Display) -> Error {
    no_display(format!("the connection to KWin broke: {error}"))
}

/// Opened here, since zbus does not hand out the socket of a connection.
fn session_socket() -> Option<UnixStream> {
    let Transport::Unix(unix) = Address::session().ok()?.transport().clone() else { return None };
    let address = match unix.path() {
        UnixSocket::File(path) => SocketAddr::from_pathname(path),
        UnixSocket::Abstract(name) => SocketAddr::from_abstract_name(name.as_bytes()),
        _ => return None,
    };
    UnixStream::connect_addr(&address.ok()?).ok()
}

impl KWin {
    /// `None` unless KWin is that process or its child. In Plasma, a wrapper makes the display's socket.
    pub async fn find(compositor: u32) -> Option<Self> {
        let socket = session_socket()?;
        socket.set_nonblocking(true).ok()?;
        let stream = tokio::net::UnixStream::from_std(socket.try_clone().ok()?).ok()?;
        let bus = zbus::connection::Builder::unix_stream(stream).build().await.ok()?;
        let names = DBusProxy::new(&bus).await.ok()?;
        let name = names.get_name_owner("org.kde.KWin".try_into().ok()?).await.ok()?;
        let pid = names.get_connection_unix_process_id((&name).into()).await.ok()?;
        let is_the_compositor = process::ancestry(pid).0.iter().take(2).any(|(own, _)| *own == compositor);
        is_the_compositor.then(|| Self { bus, socket: Arc::new(socket), name, pid })
    }

    pub async fn call<T: DeserializeOwned + Type>(
        &self,
        path: &str,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> zbus::Result<T> {
        self.bus
            .call_method(Some(&self.name), path, Some(interface), method, arguments)
            .await?
            .body()
            .deserialize()
    }

    /// A KWin that was started without a lock screen does not have the method.
    pub async fn is_locked(&self) -> bool {
        self.call("/ScreenSaver", "org.freedesktop.ScreenSaver", "GetActive", &()).await.unwrap_or(false)
    }

    /// Which of the keymap's layouts is on. With only one, KWin may not have the method.
    pub async fn layout_group(&self) -> Result<u32> {
        match self.call("/Layouts", "org.kde.KeyboardLayouts", "getLayout", &()).await {
            Err(zbus::Error::MethodError(..)) => Ok(0),
            group => group.map_err(broken),
        }
    }

    /// A socket that keeps the bus's connection and `other` open for as long as it is, since it has both unread.
    pub fn keep_open_with(&self, other: &OwnedFd) -> Result<OwnedFd> {
        let (sender, keeper) = UnixStream::pair().map_err(Error::internal)?;
        let both = [self.socket.as_fd(), other.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut enclosed = SendAncillaryBuffer::new(&mut space);
        enclosed.push(SendAncillaryMessage::ScmRights(&both));
        sendmsg(&sender, &[IoSlice::new(&[0])], &mut enclosed, SendFlags::empty())
            .map_err(Error::internal)?;
        Ok(keeper.into())
    }
}
