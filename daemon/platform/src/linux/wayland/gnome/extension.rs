//! Questions to the Shell extension in `packaging/gnome-extension`.

use foreclick_core::{
    Error, Reason, Result,
    desktop::{Surface, Window, WindowId},
    geometry::Rect,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use zbus::{Connection, fdo::DBusProxy, names::OwnedUniqueName, zvariant::OwnedValue};

use crate::linux::{
    display::{Framing, no_display},
    process::Processes,
    wayland::compositor::{FOREIGN, Layout, Toplevel},
};

/// Shift, Ctrl, Alt, Super, AltGr and three buttons.
const HELD: u32 = 0b111_1100_1101;
const CAPS_LOCK: u32 = 0b10;

type Area = [i32; 4];

fn rect([x, y, width, height]: Area) -> Rect {
    Rect::new(x, y, width, height)
}

#[derive(Deserialize)]
struct Described {
    id: u64,
    pid: u32,
    title: String,
    names: Vec<String>,
    frame: Area,
    buffer: Area,
    client: Area,
    has_frame: bool,
    owner: Option<u64>,
    focused: bool,
    hidden: bool,
    moving: bool,
    modal: bool,
    dock: bool,
    wayland: bool,
    object_path: Option<String>,
}

#[derive(Deserialize)]
pub struct Hit {
    id: u64,
    pid: u32,
    popup: bool,
}

impl Hit {
    pub fn surface(&self) -> Surface {
        if self.popup { Surface::Popup { pid: self.pid } } else { Surface::Window(WindowId(self.id)) }
    }
}

#[derive(Deserialize)]
struct Shown {
    #[serde(flatten)]
    what: Hit,
    menu: bool,
    area: Area,
}

/// The input source.
#[derive(Debug, Deserialize)]
pub struct Source {
    /// `xkb` for a plain layout, and `ibus` for an input method.
    pub kind: String,
    /// As in `de+nodeadkeys`.
    pub layout: String,
}

#[derive(Deserialize)]
pub struct Snapshot {
    windows: Vec<Described>,
    stack: Vec<Shown>,
    covers: Vec<Area>,
    monitors: Vec<Area>,
    pub pointer: [i32; 2],
    /// How many units it goes for each that it is moved.
    pub pointer_gain: f64,
    modifiers: u32,
    pub source: Option<Source>,
}

impl Snapshot {
    pub fn has_caps_lock(&self) -> bool {
        self.modifiers & CAPS_LOCK != 0
    }

    pub fn keyboard_state(&self) -> String {
        format!("{:?} {}", self.source, self.has_caps_lock())
    }

    pub fn is_moving(&self) -> bool {
        self.windows.iter().any(|window| window.moving && !window.hidden)
    }

    pub fn into_layout(self) -> Layout {
        let keyboard_state = self.keyboard_state();
        let mut processes = Processes::default();
        let toplevel = |it: Described| {
            let (process, app) = processes.of_window(it.pid, it.names.iter().map(String::as_str));
            // The Shell draws the frame of an X11 window that has none of its own.
            let (bounds, client) =
                if it.has_frame && !it.wayland { (it.client, it.client) } else { (it.frame, it.buffer) };
            let bounds = rect(bounds);
            let client = rect(client);
            let owner = it.owner.map(WindowId);
            Toplevel {
                window: Window {
                    id: WindowId(it.id),
                    process,
                    app,
                    title: it.title,
                    bounds,
                    owner,
                    focused: it.focused,
                    modal: it.modal,
                    minimized: it.hidden,
                    is_dock: it.dock,
                    ..Window::default()
                },
                framing: Framing {
                    without_shadow: bounds,
                    client,
                    with_frame: rect(it.frame),
                    is_wayland: it.wayland,
                    hides_menus: false,
                },
                object_path: it.object_path,
                may_be_modal: it.wayland && owner.is_some(),
            }
        };
        let shown = self.stack.iter().map(|it| (it.what.surface(), rect(it.area)));
        Layout {
            windows: self.windows.into_iter().map(toplevel).collect(),
            menus: self.stack.iter().filter(|it| it.menu).map(|it| (it.what.pid, rect(it.area))).collect(),
            stack: shown.chain(self.covers.into_iter().map(|area| (FOREIGN, rect(area)))).collect(),
            monitors: self.monitors.into_iter().map(rect).collect(),
            is_something_held: self.modifiers & HELD != 0,
            keyboard_state,
        }
    }
}

#[derive(Clone)]
pub struct Extension {
    pub bus: Connection,
    /// No other process can ever have it.
    shell: OwnedUniqueName,
}

fn explained(error: zbus::Error) -> Error {
    let zbus::Error::MethodError(name, text, _) = &error else {
        return no_display(format!("the connection to GNOME Shell broke: {error}"));
    };
    match name.rsplit('.').next() {
        Some("UnknownMethod" | "UnknownObject" | "UnknownInterface") => Reason::PermissionMissing.error(
            "Foreclick's Shell extension is not running, so GNOME does not tell where windows are, and there are no clicks, keys or pictures",
            "Run `foreclick setup`, then log out and in again; do so after each upgrade of GNOME too. Extensions also pause while the screen is locked.",
        ),
        Some("AccessDenied") => Reason::PermissionMissing.error(
            "the Shell extension was installed for another copy of foreclickd",
            "Restart the daemon. If it has been moved, run `foreclick setup`, then log out and in again.",
        ),
        Some("Failed") => Error::internal(format!("the Shell extension failed: {}", text.as_deref().unwrap_or_default())),
        _ => no_display(format!("GNOME Shell does not answer: {name}")),
    }
}

impl Extension {
    /// `None` unless GNOME Shell is that process.
    pub async fn of_shell(pid: u32) -> Option<Self> {
        let bus = Connection::session().await.ok()?;
        let names = DBusProxy::new(&bus).await.ok()?;
        let shell = names.get_name_owner("org.gnome.Shell".try_into().ok()?).await.ok()?;
        (names.get_connection_unix_process_id((&shell).into()).await.ok()? == pid)
            .then_some(Self { bus, shell })
    }

    pub async fn shell_version(&self) -> Option<String> {
        let (properties, which) =
            (Some("org.freedesktop.DBus.Properties"), ("org.gnome.Shell", "ShellVersion"));
        let reply = self
            .bus
            .call_method(Some(&self.shell), "/org/gnome/Shell", properties, "Get", &which)
            .await
            .ok()?;
        reply.body().deserialize::<OwnedValue>().ok()?.try_into().ok()
    }

    pub async fn ask<T: DeserializeOwned>(&self, question: &str, argument: impl Serialize) -> Result<T> {
        let request = serde_json::to_string(&(question, argument)).map_err(Error::internal)?;
        let reply = self
            .bus
            .call_method(
                Some(&self.shell),
                "/app/foreclick/Shell",
                Some("app.foreclick.Shell1"),
                "Ask",
                &request,
            )
            .await;
        let answer: String = reply.and_then(|reply| reply.body().deserialize()).map_err(explained)?;
        serde_json::from_str(&answer).map_err(|error| {
            Reason::PermissionMissing.error(
                format!("the Shell extension is of another version: {error}"),
                "Run `foreclick setup`, then log out and in again.",
            )
        })
    }

    pub async fn layout(&self) -> Result<Snapshot> {
        self.ask("layout", ()).await
    }
}
