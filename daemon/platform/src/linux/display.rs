//! The desktop's window system, X11 or Wayland, and the connection to it.

use std::{
    env,
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use foreclick_core::{
    Error, Reason, Result,
    chord::{Chord, Modifiers},
    config::KeyCommand,
    desktop::{Desktop, Surface, Window, WindowId},
    geometry::{Point, Rect},
    gestures::{Drag, KeyRun, Keypress, PointerEvent},
    image::Image,
    lock,
    permit::Permit,
    ports::{KeyPress, ProbeResult},
};
use tokio::sync::{Notify, mpsc, watch};

use super::{session::Session, wayland, x11};
use crate::drag_guard::DragGuard;

/// Another client can hold the whole server, as a window manager does while a window is dragged.
const DEADLINE: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(1);
/// Chromium takes two presses of the same millisecond for one that it has been told of twice.
pub const BETWEEN_CLICKS: Duration = Duration::from_millis(3);

/// An [`Error`] that a window system's own errors convert to.
pub struct Fault(pub Error);

pub type Outcome<T> = std::result::Result<T, Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

pub fn no_display(cause: String) -> Error {
    Reason::NoDisplay.error(
        cause,
        "Start the daemon inside your desktop session: `foreclick down`, then `foreclick up` there. \
         With no screen, use `foreclick desktop start NAME` and --desktop NAME.",
    )
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Where this user's own apps and extensions are installed.
pub fn data_folder() -> Option<PathBuf> {
    variable("XDG_DATA_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".local/share")))
}

pub fn name_keyboards(names: Vec<String>) -> Result<String> {
    if names.is_empty() {
        return Err(Reason::Unsupported
            .error("the display has no hardware keyboard", "Answer with `foreclick approve`."));
    }
    Ok(format!("from {}", names.join(", ")))
}

/// Releases the button of a daemon that has died. The connection only does that, and takes no keys.
pub fn put_back_abandoned(drag: Drag) -> Result<()> {
    let put_back = || match x11::Server::open(Arc::default()) {
        Ok(server) if !server.is_xwayland()? => server.cancel_noted_drag(),
        _ => wayland::put_back_abandoned(drag),
    };
    put_back().map_err(|fault| fault.0)
}

/// A window's box in each sense.
#[derive(Clone)]
pub struct Framing {
    pub without_shadow: Rect,
    pub client: Rect,
    pub with_frame: Rect,
    /// Its app does not know where it is, and may draw a frame and a shadow that it does not tell of.
    pub is_wayland: bool,
    /// The compositor does not list its menus.
    pub hides_menus: bool,
    /// How many pixels its app may be drawing for each unit of these boxes, from the fewest.
    pub densities: Vec<f64>,
}

impl Framing {
    /// With no frame and no shadow, on a screen whose units are pixels.
    pub fn plain(bounds: Rect) -> Self {
        Self {
            without_shadow: bounds,
            client: bounds,
            with_frame: bounds,
            is_wayland: false,
            hides_menus: false,
            densities: vec![1.0],
        }
    }
}

pub struct Listing {
    pub desktop: Desktop,
    /// Only their apps can say whether these are modal.
    pub maybe_modal: Vec<WindowId>,
}

/// The keyboard layout for one run of keys.
pub trait Typist: Send {
    /// Puts the key on the layout if that lacks it. True if the layout has changed.
    fn make_room_for(&mut self, key: Keypress) -> Outcome<bool>;

    /// Checks the focus, and presses and releases the key.
    fn press(&mut self, permit: &Permit, window: &Window, key: Keypress) -> Outcome<()>;

    /// It has changed the layout or the input method, which must be put back once the app has taken the keys.
    fn has_borrowed(&self) -> bool;

    fn give_back(&mut self) -> Outcome<()>;
}

/// X11 or Wayland. Its calls block.
pub trait WindowSystem: Send + Sync {
    fn describe(&self) -> Outcome<String>;
    fn is_lost(&self) -> bool;
    /// For what Wayland has nothing like: pings, and a window's own pixels.
    fn x11(&self) -> Option<&Arc<x11::Server>>;

    /// `None` if it tells nothing of its windows.
    fn windows(&self) -> Outcome<Option<Listing>>;
    fn surface_at(&self, point: Point) -> Outcome<Surface>;
    fn framing(&self, id: WindowId) -> Outcome<Framing>;
    /// Where GTK exports the window's actions.
    fn object_path(&self, id: WindowId) -> Outcome<Option<String>>;
    /// Whether keys would go to this window, one inside it, or its open menu.
    fn has_keyboard_focus(&self, window: &Window) -> Outcome<bool>;
    fn is_active(&self, id: WindowId) -> Outcome<bool>;
    fn capture(&self, window: &Window) -> Outcome<Image>;
    /// For a window whose menus it hides: where its tree has them. Returns those, with any that it knows of itself.
    fn note_menus(&self, _window: WindowId, menus: Vec<Rect>) -> Outcome<Vec<Rect>> {
        Ok(menus)
    }

    /// False while the person is being asked to allow input. The first call asks.
    fn may_send_input(&self) -> Outcome<bool>;
    fn activate(&self, permit: &Permit, id: WindowId) -> Outcome<()>;
    fn close(&self, permit: &Permit, id: WindowId) -> Outcome<()>;
    fn maximize(&self, permit: &Permit, id: WindowId) -> Outcome<()>;
    fn send(&self, permit: &Permit, at: &ProbeResult, event: PointerEvent, held: Modifiers) -> Outcome<()>;
    /// Presses the drag's button. Returns the guard, where the button would outlast the daemon.
    fn hold(&self, permit: &Permit, at: &ProbeResult, drag: Drag) -> Outcome<Option<DragGuard>>;
    fn move_held(&self, permit: &Permit, point: Point) -> Outcome<()>;
    fn finish_drag(&self, drag: Drag) -> Outcome<()>;
    fn cancel_drag(&self, drag: Drag) -> Outcome<()>;
    /// If it cannot type all of the run, it may say so here, before any key has gone out.
    fn typist(&self, run: &KeyRun) -> Outcome<Box<dyn Typist>>;

    /// Brings the grabs in line with the wanted chords, the keyboards and the layout.
    fn grab_chords(&self) -> Outcome<()>;
    fn describe_keyboards(&self) -> Outcome<String>;
    /// See [`PersonsKeyboard::tells_hardware`](foreclick_core::ports::PersonsKeyboard::tells_hardware).
    fn tells_hardware(&self) -> bool {
        true
    }
}

pub type Wanted = Option<(Vec<(Chord, KeyCommand)>, mpsc::Sender<KeyPress>)>;

/// What outlasts any one connection.
#[derive(Default)]
pub struct PersistentState {
    pub wanted_chords: Mutex<Wanted>,
    /// Sent when windows come or go, and when a watched one changes.
    pub changes: watch::Sender<()>,
    pub has_gone: Notify,
    pub state_folder: Option<PathBuf>,
    /// `None` for the person's own desktop.
    pub session: Option<Session>,
}

impl PersistentState {
    pub fn chords(&self) -> Vec<(Chord, KeyCommand)> {
        lock(&self.wanted_chords).as_ref().map(|(chords, _)| chords.clone()).unwrap_or_default()
    }

    pub fn report(&self, press: KeyPress) {
        if let Some((_, presses)) = &*lock(&self.wanted_chords) {
            let _ = presses.try_send(press);
        }
    }
}

/// Connects when first needed, and again after the server has gone.
pub struct Display {
    system: Mutex<Option<Arc<dyn WindowSystem>>>,
    is_wayland: AtomicBool,
    pub persistent: Arc<PersistentState>,
}

impl Display {
    pub fn new(state_folder: Option<PathBuf>, session: Option<Session>) -> Self {
        Self {
            system: Mutex::default(),
            is_wayland: AtomicBool::new(false),
            persistent: Arc::new(PersistentState { state_folder, session, ..PersistentState::default() }),
        }
    }

    /// Runs the work off the async threads.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&dyn WindowSystem) -> Outcome<T> + Send + 'static,
    ) -> Result<T> {
        let display = self.clone();
        let working = tokio::task::spawn_blocking(move || work(&*display.system()?));
        match tokio::time::timeout(DEADLINE, working).await {
            Ok(done) => done.map_err(Error::internal)?.map_err(|fault| fault.0),
            Err(_) => Err(Reason::NoDisplay.error("the display does not answer", "Try again in a moment.")),
        }
    }

    /// Runs the work on the X server. `None` on Wayland.
    pub async fn on_x11<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<x11::Server>) -> Outcome<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.run(|system| system.x11().map(work).transpose()).await
    }

    pub fn session(&self) -> Option<&Session> {
        self.persistent.session.as_ref()
    }

    /// Whether the last connection was to Wayland.
    pub fn is_wayland(&self) -> bool {
        self.is_wayland.load(Ordering::Relaxed)
    }

    /// The stop key must work on a display that comes late or comes back, before anyone has asked for anything.
    pub async fn stay_connected(self: Arc<Self>) {
        loop {
            if self.run(|_| Ok(())).await.is_ok() {
                self.persistent.has_gone.notified().await;
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    fn system(&self) -> Outcome<Arc<dyn WindowSystem>> {
        let mut current = lock(&self.system);
        if let Some(system) = current.as_ref().filter(|system| !system.is_lost()) {
            return Ok(system.clone());
        }
        // DISPLAY is set on Wayland too, where its server sees only some windows.
        let system: Arc<dyn WindowSystem> = match x11::Server::open(self.persistent.clone()) {
            Ok(server) if !server.is_xwayland()? => Arc::new(server.serve()?),
            Err(fault) if self.session().is_some() || variable("WAYLAND_DISPLAY").is_none() => {
                return Err(fault);
            }
            _ => Arc::new(wayland::Wayland::connect(self.persistent.clone())?),
        };
        self.is_wayland.store(system.x11().is_none(), Ordering::Relaxed);
        Ok(current.insert(system).clone())
    }
}
