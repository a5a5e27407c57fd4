//! KDE Plasma 6: a script inside KWin for windows, libei for input, and KDE's own calls for keys and pictures.

mod input;
pub mod install;
mod key_state;
mod kwin;
mod screenshot;
mod script;
mod shortcuts;
mod typing;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use super::keymap::Keymap;
use foreclick_core::{
    Result,
    chord::Modifiers,
    desktop::{Process, Surface, WindowId},
    geometry::{Point, Rect},
    gestures::{Drag, KeyRun},
    image::Image,
    lock,
};
use tokio::{
    runtime::Handle,
    time::{Instant, sleep, timeout},
};

use self::{input::Input, key_state::KeyStates, kwin::KWin, script::Script, shortcuts::Shortcuts};
use super::{
    compositor::{Compositor, FOREIGN, Keyboard, Layout, pointer_held_back},
    keymap::Locks,
    remote::RemoteInput,
    snapshot::{Hit, Snapshot},
    xwayland::XWayland,
};
use crate::drag_guard::{self, DragGuard};
use crate::linux::{
    display::{Outcome, PersistentState, no_display},
    process,
};

const PATIENCE: Duration = Duration::from_secs(4);
const LIFE_CHECK: Duration = Duration::from_secs(2);
const POINTER_PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

pub struct Kde {
    kwin: KWin,
    process: Process,
    script: Script,
    shortcuts: Arc<Shortcuts>,
    input: Input,
    key_states: KeyStates,
    xwayland: XWayland,
    /// By our id of each X11 window.
    x11_pids: Mutex<HashMap<u64, u32>>,
    runtime: Handle,
}

fn wait<T>(runtime: &Handle, work: impl Future<Output = Result<T>>) -> Outcome<T> {
    let done = runtime.block_on(async { timeout(PATIENCE, work).await });
    Ok(done.map_err(|_| no_display("KWin does not answer".to_owned()))??)
}

/// Apps ignore a pointer that is where it was, so it arrives from beside the point.
fn way_to(point: Point) -> [Point; 2] {
    [Point { x: point.x - 1, ..point }, point]
}

/// Takes the pointer of a daemon that has died back. KWin releases the button once the guard has gone too.
/// False if the compositor is another.
pub fn put_back_abandoned(pid: u32, drag: Drag) -> Outcome<bool> {
    let runtime = Handle::current();
    let Some(kwin) = runtime.block_on(KWin::find(pid)) else { return Ok(false) };
    let ei = wait(&runtime, input::connect_to(&kwin))?;
    drag_guard::retreat(|| wait(&runtime, ei.move_to(&way_to(drag.from)))).map(|()| true)
}

impl Kde {
    /// `None` if the compositor is another.
    pub fn connect(pid: u32, persistent: &Arc<PersistentState>) -> Outcome<Option<Arc<Self>>> {
        let runtime = Handle::current();
        let Some(kwin) = wait(&runtime, async { Ok(KWin::find(pid).await) })? else { return Ok(None) };
        let shortcuts = wait(&runtime, Shortcuts::open(&kwin, persistent))?;
        let script = wait(&runtime, Script::load(&kwin, persistent))?;
        let process = process::identify(kwin.pid).0;
        let waiting = persistent.clone();
        runtime.spawn(async move {
            while process::identify(process.pid).0 == process {
                sleep(LIFE_CHECK).await;
            }
            waiting.has_gone.notify_one();
        });
        let kde = Self {
            input: Input::new(&kwin, persistent),
            key_states: KeyStates::default(),
            xwayland: XWayland::new(persistent),
            x11_pids: Mutex::default(),
            kwin,
            process,
            script,
            shortcuts,
            runtime,
        };
        kde.grab_chords()?;
        Ok(Some(Arc::new(kde)))
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Outcome<T> {
        wait(&self.runtime, work)
    }

    /// KWin passes on the pid that an X11 window claims, so the X server is asked.
    fn correct_x11_pids(&self, snapshot: &mut Snapshot) -> Outcome<()> {
        let mut pids = lock(&self.x11_pids);
        let mut windows: Vec<_> = snapshot.windows.iter_mut().filter(|window| !window.wayland).collect();
        if windows.iter().any(|window| !pids.contains_key(&window.id))
            && let Some(server) = self.xwayland.server(true)
        {
            let known = server.desktop()?.windows;
            let x11_ids: Vec<u64> = known.iter().map(|window| window.id.0).collect();
            let ids: Vec<Option<u64>> = self.wait(self.script.ask("ids_of_x11_windows", x11_ids))?;
            *pids = ids
                .into_iter()
                .zip(known)
                .filter_map(|(id, window)| Some((id?, window.process.pid)))
                .collect();
        }
        for window in &mut windows {
            window.pid = pids.get(&window.id).copied().unwrap_or(0);
        }
        Ok(())
    }

    fn locks(&self) -> Outcome<Locks> {
        Ok(Locks {
            group: self.wait(self.kwin.layout_group())?,
            has_caps_lock: self.key_states.read()?.has_caps_lock,
        })
    }
}

impl Compositor for Kde {
    fn describe(&self) -> Outcome<String> {
        self.layout()?;
        self.key_states.read()?;
        let picture = self.wait(async { Ok(screenshot::take(&self.kwin, Rect::new(0, 0, 1, 1)).await) })?;
        let lack =
            picture.err().map(|error| format!("; no OCR, since {}", error.message)).unwrap_or_default();
        Ok(format!("Wayland, through a KWin script and {}{lack}", self.input.describe()))
    }

    fn is_lost(&self) -> bool {
        process::identify(self.process.pid).0 != self.process
    }

    fn layout(&self) -> Outcome<Layout> {
        let mut snapshot: Snapshot = self.wait(async {
            // The lock screen has all input, though KWin goes on calling a window active.
            self.script.ask("layout", self.kwin.is_locked().await).await
        })?;
        self.correct_x11_pids(&mut snapshot)?;
        // Where this is not allowed, windows can still be read. No input is.
        let is_something_held = self.key_states.read().is_ok_and(|state| state.is_something_held);
        let keyboard_state = format!("{:?}", self.locks().ok());
        Ok(Layout { is_something_held, keyboard_state, ..snapshot.into_layout() })
    }

    fn surface_at(&self, point: Point, layout: &Layout) -> Outcome<Surface> {
        if !layout.is_on_a_monitor(point) {
            return Ok(Surface::Nothing);
        }
        let hit: Option<Hit> = self.wait(self.script.ask("hit", [point.x, point.y]))?;
        Ok(hit.map_or(FOREIGN, |hit| hit.surface()))
    }

    fn screenshot(&self, area: Rect, _: &Layout) -> Outcome<Image> {
        self.wait(screenshot::take(&self.kwin, area))
    }

    fn activate(&self, id: WindowId) -> Outcome<()> {
        self.wait(self.script.ask("activate", id.0))
    }

    fn close(&self, id: WindowId) -> Outcome<()> {
        self.wait(self.script.ask("close", id.0))
    }

    fn maximize(&self, id: WindowId) -> Outcome<()> {
        self.wait(self.script.ask("maximize", id.0))
    }

    fn hold_keys(&self, held: Modifiers, is_down: bool) -> Outcome<()> {
        let locks = self.locks()?;
        self.wait(async {
            let ei = self.input.ei().await?;
            let events = Keymap::from_text(&ei.keymap().await?, locks)?.modifier_events(held, is_down)?;
            ei.send_keys(&events).await
        })
    }

    fn may_send_input(&self) -> Outcome<bool> {
        self.key_states.read()?;
        self.wait(async { Ok(self.input.try_ei().await?.is_some()) })
    }

    fn move_to(&self, point: Point) -> Outcome<()> {
        self.wait(async {
            let ei = self.input.ei().await?;
            let deadline = Instant::now() + POINTER_PATIENCE;
            while Instant::now() < deadline {
                ei.move_to(&way_to(point)).await?;
                if self.script.ask::<[i32; 2]>("pointer", ()).await? == [point.x, point.y] {
                    return Ok(());
                }
                sleep(POLL).await;
            }
            Err(pointer_held_back())
        })
    }

    fn push(&self, button: u32, states: &[bool]) -> Outcome<()> {
        self.wait(async { self.input.ei().await?.push(button, states).await })
    }

    /// KWin would drop the thing wherever it is as soon as either connection closed, so the guard keeps both.
    fn guard_drag(&self, _: Drag) -> Outcome<Option<DragGuard>> {
        let input = self.wait(self.input.ei())?.socket()?;
        Ok(Some(DragGuard::start(self.kwin.keep_open_with(&input)?.into())?))
    }

    fn turn_wheel(&self, is_vertical: bool, notch: i32) -> Outcome<()> {
        self.wait(async { self.input.ei().await?.turn_wheel(is_vertical, notch).await })
    }

    fn keyboard(self: Arc<Self>, run: &KeyRun) -> Outcome<Box<dyn Keyboard>> {
        Ok(Box::new(typing::Keys::open(self, run)?))
    }

    fn grab_chords(&self) -> Outcome<()> {
        self.wait(self.shortcuts.grab()).map(drop)
    }

    fn tells_hardware(&self) -> bool {
        false
    }

    fn describe_keyboards(&self) -> Outcome<String> {
        self.wait(self.shortcuts.describe())
    }
}
