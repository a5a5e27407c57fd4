//! sway, and the wlroots compositors that speak its IPC.

mod bindings;
mod ipc;
mod tree;

use std::{
    os::unix::net::UnixStream,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use foreclick_core::{
    Error, Reason,
    chord::Modifiers,
    desktop::{Surface, WindowId},
    geometry::{Point, Rect},
    gestures::{Drag, KeyRun, Keypress, checks},
    image::Image,
    lock,
};

use self::{bindings::Bindings, ipc::Ipc, tree::Node};
use super::{
    client::{peer, runtime_file},
    compositor::{Compositor, Keyboard, Layout},
    wlroots::{devices::Devices, screencopy},
    xwayland::XWayland,
};
use crate::drag_guard::DragGuard;
use crate::linux::display::{Outcome, PersistentState, name_keyboards, variable};

/// `BTN_TRIGGER_HAPPY40`, which no mouse has.
const TEST_BUTTON: u32 = 0x2e7;
/// A mark that starts with an underscore is not shown.
const MARK: &str = "_foreclick";

pub struct Sway {
    ipc: Ipc,
    persistent: Arc<PersistentState>,
    lost: AtomicBool,
    bindings: Mutex<Bindings>,
    /// Kept, since apps need a moment to notice new ones.
    devices: Mutex<Option<Devices>>,
    xwayland: XWayland,
}

impl Sway {
    /// Finds its socket, and neither listens nor binds any key. `None` if the compositor is another.
    pub fn open(pid: u32, persistent: &Arc<PersistentState>) -> Option<Self> {
        let usual = format!("sway-ipc.{}.{pid}.sock", rustix::process::getuid().as_raw());
        let mut paths = variable("SWAYSOCK").into_iter().chain([usual]).map(|name| runtime_file(&name));
        let path =
            paths.find(|path| UnixStream::connect(path).is_ok_and(|socket| peer(&socket) == Some(pid)))?;
        Some(Self {
            ipc: Ipc(path),
            persistent: persistent.clone(),
            lost: AtomicBool::new(false),
            bindings: Mutex::default(),
            devices: Mutex::default(),
            xwayland: XWayland::new(persistent),
        })
    }

    /// `None` if the compositor is another.
    pub fn connect(pid: u32, persistent: &Arc<PersistentState>) -> Outcome<Option<Arc<Self>>> {
        let Some(sway) = Self::open(pid, persistent).map(Arc::new) else { return Ok(None) };
        let events = sway.ipc.subscribe()?;
        let listener = sway.clone();
        sway.grab_chords()?;
        let listening = move || {
            listener.listen(events);
            listener.lost.store(true, Ordering::Relaxed);
            listener.persistent.has_gone.notify_one();
        };
        thread::Builder::new().name("sway-events".into()).spawn(listening).map_err(Error::internal)?;
        Ok(Some(sway))
    }

    /// A failure may have been the connection's, so the next use makes a new one.
    fn with_devices<T>(&self, work: impl FnOnce(&mut Devices) -> Outcome<T>) -> Outcome<T> {
        let mut kept = lock(&self.devices);
        let mut devices = kept.take().map_or_else(Devices::create, Ok)?;
        let done = work(&mut devices)?;
        devices.sync()?;
        *kept = Some(devices);
        Ok(done)
    }
}

struct Keys(Arc<Sway>);

impl Keyboard for Keys {
    fn make_room_for(&mut self, key: Keypress) -> Outcome<bool> {
        self.0.with_devices(|devices| devices.make_room_for(key))
    }

    fn press(&mut self, key: Keypress, _: &Layout) -> Outcome<()> {
        self.0.with_devices(|devices| devices.press(key))
    }
}

impl Compositor for Sway {
    fn describe(&self) -> Outcome<String> {
        Ok("Wayland, through sway's IPC".to_owned())
    }

    fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    fn layout(&self) -> Outcome<Layout> {
        let root: Node = self.ipc.ask(ipc::GET_TREE)?;
        root.layout(self.xwayland.server(root.has_x11_windows()).as_deref())
    }

    fn surface_at(&self, point: Point, layout: &Layout) -> Outcome<Surface> {
        if !layout.is_on_a_monitor(point) {
            return Ok(Surface::Nothing);
        }
        // XWayland's own popups are above every window, and are not in the tree.
        if let Some(Ok(popup @ Surface::Popup { .. })) =
            self.xwayland.server(false).map(|server| server.surface_at(point))
        {
            return Ok(popup);
        }
        Ok(layout
            .stack
            .iter()
            .rfind(|(_, area)| area.contains(point))
            .map_or(Surface::Nothing, |(surface, _)| *surface))
    }

    fn screenshot(&self, area: Rect, _: &Layout) -> Outcome<Image> {
        let outputs: Vec<ipc::Output> = self.ipc.ask(ipc::GET_OUTPUTS)?;
        screencopy::take(outputs.into_iter().map(Into::into).collect(), area)
    }

    fn activate(&self, id: WindowId) -> Outcome<()> {
        self.layout()?.window(id)?;
        self.ipc.command(&format!("[con_id={}] focus", id.0))
    }

    fn close(&self, id: WindowId) -> Outcome<()> {
        self.ipc.command(&format!("[con_id={}] kill", id.0))
    }

    fn maximize(&self, _: WindowId) -> Outcome<()> {
        Err(Reason::Unsupported
            .error("sway tiles windows, and maximises none", "Work in the window as it is.")
            .into())
    }

    fn hold_keys(&self, held: Modifiers, is_down: bool) -> Outcome<()> {
        self.with_devices(|devices| {
            devices.hold_keys(held, is_down);
            Ok(())
        })
    }

    fn may_send_input(&self) -> Outcome<bool> {
        self.with_devices(|_| Ok(())).map(|()| true)
    }

    fn move_to(&self, point: Point) -> Outcome<()> {
        let whole = self.ipc.ask::<Node>(ipc::GET_TREE)?.rect.into();
        self.with_devices(|devices| {
            devices.move_to(point, whole);
            Ok(())
        })
    }

    /// Panels, notifications and launchers are not in the tree. So a spare button is bound to marking
    /// the window under the pointer, which is sway's own hit test.
    fn check_pointer_is_over(&self, id: WindowId) -> Outcome<()> {
        let binding = "--whole-window --inhibited BTN_TRIGGER_HAPPY40";
        // The release is bound too, since it would close a menu.
        self.ipc.command(&format!("unmark {MARK}; bindsym --no-warn --release {binding} nop"))?;
        self.ipc.command(&format!("bindsym --no-warn {binding} mark --add {MARK}"))?;
        let hit = self.push(TEST_BUTTON, &[true, false]).and_then(|()| self.ipc.ask::<Node>(ipc::GET_TREE));
        self.ipc.command(&format!("unmark {MARK}; unbindsym {binding}; unbindsym --release {binding}"))?;
        if hit?.marked(MARK) == Some(id) { Ok(()) } else { Err(checks::moved_or_covered().into()) }
    }

    fn push(&self, button: u32, states: &[bool]) -> Outcome<()> {
        self.with_devices(|devices| {
            devices.push(button, states);
            Ok(())
        })
    }

    /// The guard keeps the virtual pointer alive, since losing it could end the drag wherever it is.
    fn guard_drag(&self, _: Drag) -> Outcome<Option<DragGuard>> {
        let connection = self.with_devices(|devices| devices.connection())?;
        Ok(Some(DragGuard::start(connection.into())?))
    }

    fn turn_wheel(&self, is_vertical: bool, notch: i32) -> Outcome<()> {
        self.with_devices(|devices| {
            devices.turn_wheel(is_vertical, notch);
            Ok(())
        })
    }

    fn keyboard(self: Arc<Self>, _: &KeyRun) -> Outcome<Box<dyn Keyboard>> {
        Ok(Box::new(Keys(self)))
    }

    fn grab_chords(&self) -> Outcome<()> {
        self.bind(bindings::Secrets::Fresh)
    }

    fn describe_keyboards(&self) -> Outcome<String> {
        name_keyboards(self.keyboards()?.into_iter().map(|keyboard| keyboard.name).collect())
            .map_err(Into::into)
    }
}
