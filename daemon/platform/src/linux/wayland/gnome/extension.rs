//! Questions to the Shell extension in `packaging/gnome-extension`.

use foreclick_core::{Error, Reason, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use zbus::{Connection, fdo::DBusProxy, names::OwnedUniqueName, zvariant::OwnedValue};

use crate::linux::{
    display::no_display,
    wayland::{compositor::Layout, keymap::LayoutName, snapshot::Snapshot},
};

/// Shift, Ctrl, Alt, Super, AltGr and three buttons.
const HELD: u32 = 0b111_1100_1101;
const CAPS_LOCK: u32 = 0b10;

/// The input source.
#[derive(Debug, Deserialize)]
pub struct Source {
    pub is_an_input_method: bool,
    pub layout: LayoutName,
}

#[derive(Deserialize)]
pub struct ShellState {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// How many units the pointer goes for each that it is moved.
    pub pointer_gain: f64,
    modifiers: u32,
    pub source: Source,
    /// The focused control takes text from the Shell, as it would from an input method.
    pub takes_text: bool,
}

impl ShellState {
    pub fn has_caps_lock(&self) -> bool {
        self.modifiers & CAPS_LOCK != 0
    }

    pub fn keyboard_state(&self) -> String {
        format!("{:?} {}", self.source, self.has_caps_lock())
    }

    pub fn into_layout(self) -> Layout {
        let (keyboard_state, is_something_held) = (self.keyboard_state(), self.modifiers & HELD != 0);
        Layout { keyboard_state, is_something_held, ..self.snapshot.into_layout() }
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

    pub async fn layout(&self) -> Result<ShellState> {
        self.ask("layout", ()).await
    }
}
