//! The connection to the X server.

mod backing;
mod capture;
mod drag;
mod hotkeys;
mod injection;
mod kept_keys;
mod keymap;
mod manager;
mod repaints;
mod system;
mod windows;

use std::{
    collections::HashMap,
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixStream},
    },
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
    thread,
};

use foreclick_core::{Error, Reason};
use tokio::sync::watch;
use x11rb::{
    connection::{Connection, RequestConnection},
    errors::{ConnectionError, ReplyError, ReplyOrIdError},
    protocol::{
        Event,
        randr::ConnectionExt as _,
        res,
        xinput::{self, ConnectionExt as _},
        xkb::{self, ConnectionExt as _},
        xproto::{self, ChangeWindowAttributesAux, ConnectionExt as _, EventMask},
        xtest,
    },
    rust_connection::{DefaultStream, RustConnection},
};

use injection::Stroke;
pub use repaints::Repaints;

use super::{
    display::{Fault, Outcome, PersistentState, no_display, variable},
    session::Session,
};

pub const COOKIE_KIND: &str = "MIT-MAGIC-COOKIE-1";

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        UTF8_STRING,
        WM_DELETE_WINDOW,
        WM_PROTOCOLS,
        XTEST_DEVICE: b"XTEST Device",
        XdndSelection,
        _FORECLICK_BORROWED_KEYS,
        _FORECLICK_DRAG,
        _FORECLICK_DRAG_SOURCE,
        _GTK_APPLICATION_ID,
        _GTK_FRAME_EXTENTS,
        _GTK_WINDOW_OBJECT_PATH,
        _KDE_NET_WM_DESKTOP_FILE,
        _NET_ACTIVE_WINDOW,
        _NET_CURRENT_DESKTOP,
        _NET_WM_DESKTOP,
        _NET_CLIENT_LIST_STACKING,
        _NET_CLOSE_WINDOW,
        _NET_FRAME_EXTENTS,
        _NET_SUPPORTING_WM_CHECK,
        _NET_WM_NAME,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_HIDDEN,
        _NET_WM_STATE_MAXIMIZED_HORZ,
        _NET_WM_STATE_MAXIMIZED_VERT,
        _NET_WM_STATE_MODAL,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_COMBO,
        _NET_WM_WINDOW_TYPE_DESKTOP,
        _NET_WM_WINDOW_TYPE_DIALOG,
        _NET_WM_WINDOW_TYPE_DOCK,
        _NET_WM_WINDOW_TYPE_UTILITY,
        _NET_WM_WINDOW_TYPE_DROPDOWN_MENU,
        _NET_WM_WINDOW_TYPE_MENU,
        _NET_WM_WINDOW_TYPE_NORMAL,
        _NET_WM_WINDOW_TYPE_POPUP_MENU,
    }
}

impl From<ConnectionError> for Fault {
    fn from(error: ConnectionError) -> Self {
        Self(no_display(format!("the connection to the X server broke: {error}")))
    }
}

impl From<ReplyOrIdError> for Fault {
    fn from(error: ReplyOrIdError) -> Self {
        match error {
            ReplyOrIdError::ConnectionError(error) => error.into(),
            ReplyOrIdError::X11Error(error) => ReplyError::X11Error(error).into(),
            ReplyOrIdError::IdsExhausted => Self(Error::internal("the X server has no more resource ids")),
        }
    }
}

impl From<ReplyError> for Fault {
    fn from(error: ReplyError) -> Self {
        match error {
            ReplyError::ConnectionError(error) => error.into(),
            ReplyError::X11Error(error)
                if matches!(
                    error.error_kind,
                    x11rb::protocol::ErrorKind::Window | x11rb::protocol::ErrorKind::Drawable
                ) =>
            {
                Self(Reason::FocusDrift.drift("the window has closed"))
            }
            ReplyError::X11Error(error) => {
                Self(Error::internal(format!("the X server refused a request: {error:?}")))
            }
        }
    }
}

pub struct Server {
    conn: RustConnection,
    root: xproto::Window,
    atoms: Atoms,
    lost: AtomicBool,
    /// Most recently focused first.
    focus_history: Mutex<Vec<xproto::Window>>,
    persistent: Arc<PersistentState>,
    hotkeys: Mutex<hotkeys::Hotkeys>,
    /// By top-level window. Shared, so that one of our buffers is never taken for a compositor's.
    backings: Mutex<HashMap<xproto::Window, Weak<backing::Backing>>>,
    pings_sent: AtomicU32,
    last_pong: watch::Sender<u32>,
}

fn connect_by_environment() -> Outcome<(RustConnection, usize)> {
    let name = variable("DISPLAY").ok_or_else(|| {
        no_display("there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set".into())
    })?;
    Ok(x11rb::connect(Some(&name))
        .map_err(|error| no_display(format!("cannot open the display {name}: {error}")))?)
}

fn connect_with_cookie(session: &Session) -> Outcome<RustConnection> {
    let connect = || -> Result<_, Box<dyn std::error::Error>> {
        // The abstract socket is the server's for as long as it runs, whatever becomes of /tmp.
        let address = SocketAddr::from_abstract_name(format!("/tmp/.X11-unix/X{}", session.display))?;
        let (stream, _) = DefaultStream::from_unix_stream(UnixStream::connect_addr(&address)?)?;
        Ok(RustConnection::connect_to_stream_with_auth_info(
            stream,
            0,
            COOKIE_KIND.into(),
            session.cookie.clone(),
        )?)
    };
    Ok(connect().map_err(|error| {
        Reason::NoDisplay.error(
            format!("that desktop's display does not answer: {error}"),
            "See whether it runs, with `foreclick desktop list`.",
        )
    })?)
}

impl Server {
    /// Only for asking. It hears of nothing until it serves.
    pub fn open(persistent: Arc<PersistentState>) -> Outcome<Self> {
        let (conn, screen) = match &persistent.session {
            Some(session) => (connect_with_cookie(session)?, 0),
            None => connect_by_environment()?,
        };
        let root = conn.setup().roots[screen].root;
        let atoms = Atoms::new(&conn)?.reply()?;
        Ok(Self {
            conn,
            root,
            atoms,
            lost: AtomicBool::new(false),
            focus_history: Mutex::default(),
            persistent,
            hotkeys: Mutex::default(),
            backings: Mutex::default(),
            pings_sent: AtomicU32::new(0),
            last_pong: watch::Sender::new(0),
        })
    }

    /// Before version 23, only the names of its outputs give it away.
    pub fn is_xwayland(&self) -> Outcome<bool> {
        let outputs =
            self.conn.randr_get_screen_resources_current(self.root).ok().and_then(|asked| asked.reply().ok());
        let is_its_output = |output: u32| {
            Some(self.conn.randr_get_output_info(output, 0).ok()?.reply().ok()?.name.starts_with(b"XWAYLAND"))
        };
        Ok(self.conn.extension_information("XWAYLAND")?.is_some()
            || outputs.is_some_and(|it| it.outputs.into_iter().filter_map(is_its_output).any(|is| is)))
    }

    /// Also drops the events that every client is sent, for a connection that does not listen.
    pub fn answers(&self) -> bool {
        while let Ok(Some(_)) = self.conn.poll_for_event() {}
        self.conn.get_input_focus().is_ok_and(|asked| asked.reply().is_ok())
    }

    pub fn serve(self) -> Outcome<system::X11> {
        self.subscribe()?;
        self.give_back_keys()?;
        self.cancel_drag_of_dead_daemon()?;
        self.grab_chords()?;
        let server = Arc::new(self);
        let listener = server.clone();
        thread::Builder::new()
            .name("x11-events".into())
            .spawn(move || listener.listen())
            .map_err(Error::internal)?;
        Ok(system::X11(server))
    }

    fn subscribe(&self) -> Outcome<()> {
        let conn = &self.conn;
        let root = self.root;
        for extension in [
            xtest::X11_EXTENSION_NAME,
            xinput::X11_EXTENSION_NAME,
            xkb::X11_EXTENSION_NAME,
            res::X11_EXTENSION_NAME,
        ] {
            if conn.extension_information(extension)?.is_none() {
                let cause = format!("the X server lacks the extension {extension}");
                return Err(Reason::Unsupported
                    .error(cause, "Enable it in the server's configuration.")
                    .into());
            }
        }
        // From version 2.1 on, raw key events arrive even while another client has a grab.
        conn.xinput_xi_query_version(2, 2)?.reply()?;
        conn.xkb_use_extension(1, 0)?.reply()?;
        // Qt answers pings under STRUCTURE_NOTIFY, the others under SUBSTRUCTURE_NOTIFY.
        let pongs = EventMask::STRUCTURE_NOTIFY | EventMask::SUBSTRUCTURE_NOTIFY;
        let events = ChangeWindowAttributesAux::new().event_mask(EventMask::PROPERTY_CHANGE | pongs);
        conn.change_window_attributes(root, &events)?.check()?;
        let keys = xinput::XIEventMask::RAW_KEY_PRESS
            | xinput::XIEventMask::RAW_KEY_RELEASE
            | xinput::XIEventMask::RAW_BUTTON_PRESS
            | xinput::XIEventMask::HIERARCHY;
        conn.xinput_xi_select_events(
            root,
            &[xinput::EventMask { deviceid: xinput::Device::ALL.into(), mask: vec![keys] }],
        )?
        .check()?;
        Ok(())
    }

    fn listen(&self) {
        while let Ok(event) = self.conn.wait_for_event() {
            if matches!(
                event,
                Event::DamageNotify(_)
                    | Event::PropertyNotify(_)
                    | Event::MapNotify(_)
                    | Event::UnmapNotify(_)
            ) {
                self.persistent.changes.send_replace(());
            }
            let handled = match event {
                // Each key also arrives a second time, from the master device.
                Event::XinputRawKeyPress(key) if key.deviceid == key.sourceid => {
                    self.on_key_down(key.sourceid, key.detail)
                }
                Event::XinputRawKeyRelease(key) if key.deviceid == key.sourceid => {
                    self.on_key_up(key.sourceid, key.detail)
                }
                Event::XinputRawButtonPress(button) if button.deviceid == button.sourceid => {
                    self.on_button_down(button.sourceid, button.detail);
                    Ok(())
                }
                Event::XinputHierarchy(_) | Event::MappingNotify(_) => self.grab_chords(),
                Event::PropertyNotify(change) if change.atom == self.atoms._NET_ACTIVE_WINDOW => {
                    self.note_focus()
                }
                Event::ClientMessage(message) if message.type_ == self.atoms.WM_PROTOCOLS => {
                    self.on_protocol_message(message.data.as_data32());
                    Ok(())
                }
                _ => Ok(()),
            };
            if let Err(Fault(error)) = handled {
                tracing::warn!("an X11 event was not handled: {error}");
            }
        }
        self.lost.store(true, Ordering::Relaxed);
        tracing::warn!("the display has gone");
        self.persistent.has_gone.notify_one();
    }
}
