//! GNOME Shell: its extension for windows and the approval keys, and the portal for input and pictures.

mod extension;
pub mod install;
mod keys;
mod portal;
mod stream;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use foreclick_core::{
    Reason, Result,
    chord::Chord,
    desktop::{Surface, WindowId},
    geometry::{Point, Rect},
    gestures::{Drag, Keypress},
    image::Image,
    ports::KeyPress,
};
use rustix::time::{ClockId, clock_gettime};
use serde::Deserialize;
use tokio::{
    runtime::Handle,
    time::{Instant, sleep, timeout},
};

use self::{
    extension::{Extension, Hit, Snapshot},
    portal::{Portal, Session},
};
use super::compositor::{Compositor, FOREIGN, Keyboard, Layout};
use crate::drag_guard::DragGuard;
use crate::linux::{
    display::{Outcome, PersistentState, name_keyboards, no_display},
    keysyms, process,
};

const PATIENCE: Duration = Duration::from_secs(4);
const RETRY: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);
/// Longer than the Shell takes to open or move a window.
const ANIMATION: Duration = Duration::from_millis(600);

pub struct Gnome {
    extension: Extension,
    portal: Arc<Portal>,
    persistent: Arc<PersistentState>,
    runtime: Handle,
    lost: AtomicBool,
}

#[derive(Deserialize)]
struct Pressed {
    accelerator: String,
    hardware: bool,
    /// In microseconds on the monotonic clock.
    at: i64,
}

fn accelerators(Chord { modifiers, key }: Chord) -> impl Iterator<Item = String> {
    let names = [
        (modifiers.ctrl, "<Control>"),
        (modifiers.alt, "<Alt>"),
        (modifiers.shift, "<Shift>"),
        (modifiers.meta, "<Super>"),
    ];
    let held: String = names.into_iter().filter(|(is_held, _)| *is_held).map(|(_, name)| name).collect();
    keysyms::for_grabbing(key)
        .filter_map(move |keysym| Some(format!("{held}{}", keysym.name()?.trim_start_matches("XK_"))))
}

impl Gnome {
    /// `None` if the compositor is another.
    pub fn connect(pid: u32, persistent: &Arc<PersistentState>) -> Option<Arc<Self>> {
        let runtime = Handle::current();
        let extension =
            runtime.block_on(async { timeout(PATIENCE, Extension::of_shell(pid)).await }).ok()??;
        let portal = Arc::new(Portal::new(extension.bus.clone(), persistent.state_folder.as_deref()));
        let gnome = Arc::new(Self {
            extension,
            portal,
            persistent: persistent.clone(),
            runtime,
            lost: AtomicBool::new(false),
        });
        gnome.runtime.spawn(gnome.clone().listen(pid));
        Some(gnome)
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Outcome<T> {
        let done = self.runtime.block_on(async { timeout(PATIENCE, work).await });
        Ok(done.map_err(|_| no_display("GNOME Shell does not answer".to_owned()))??)
    }

    /// Sends presses with their releases while the Shell paints nothing. Each is a call of its own, and a slow
    /// frame between two would make a key repeat, or a click long enough to close the menu that it has opened.
    fn send_unbroken(&self, input: impl AsyncFnOnce(&Session) -> Result<()>) -> Outcome<()> {
        self.wait(async {
            let session = self.portal.session().await?;
            // An extension from before an upgrade does not know this question, and input works without it.
            let _ = self.extension.ask::<()>("pause", true).await;
            let sent = input(&session).await;
            session.flush().await;
            let _ = self.extension.ask::<()>("pause", false).await;
            sent
        })
    }

    fn snapshot(&self) -> Outcome<Snapshot> {
        self.wait(self.extension.layout())
    }

    /// Returns those that another program has taken.
    async fn grab(&self) -> Result<Vec<String>> {
        let wanted: Vec<String> =
            self.persistent.chords().into_iter().flat_map(|(chord, _)| accelerators(chord)).collect();
        self.extension.ask("grab", wanted).await
    }

    /// The extension can come and go, as it does with the lock screen, and then has forgotten the keys.
    async fn listen(self: Arc<Self>, pid: u32) {
        let shell = process::identify(pid).0;
        while process::identify(pid).0 == shell {
            if self.grab().await.is_ok() {
                while let Ok(presses) = self.extension.ask::<Vec<Pressed>>("next", ()).await {
                    self.persistent.changes.send_replace(());
                    presses.into_iter().for_each(|pressed| self.report(&pressed));
                }
            }
            sleep(RETRY).await;
        }
        self.lost.store(true, Ordering::Relaxed);
        self.persistent.has_gone.notify_one();
    }

    fn report(&self, pressed: &Pressed) {
        let now = clock_gettime(ClockId::Monotonic);
        let age = Duration::from_micros(
            (now.tv_sec * 1_000_000 + now.tv_nsec / 1_000 - pressed.at).max(0).cast_unsigned(),
        );
        let chord = self
            .persistent
            .chords()
            .into_iter()
            .find(|(chord, _)| accelerators(*chord).any(|own| own == pressed.accelerator));
        if let Some(((_, command), at)) = chord.zip(Instant::now().checked_sub(age)) {
            self.persistent.report(KeyPress { command, from_hardware: pressed.hardware, at });
        }
    }
}

impl Compositor for Gnome {
    fn describe(&self) -> Outcome<String> {
        self.snapshot().map(|_| {
            format!("Wayland, through GNOME's Shell extension and the portal ({})", self.portal.describe())
        })
    }

    fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    fn layout(&self) -> Outcome<Layout> {
        self.snapshot().map(Snapshot::into_layout)
    }

    fn surface_at(&self, point: Point, layout: &Layout) -> Outcome<Surface> {
        if !layout.is_on_a_monitor(point) {
            return Ok(Surface::Nothing);
        }
        let deadline = Instant::now() + ANIMATION;
        while self.snapshot()?.is_moving() {
            if Instant::now() >= deadline {
                return Err(Reason::SceneDrift.drift("a window keeps moving").into());
            }
            std::thread::sleep(10 * POLL);
        }
        let hit: Option<Hit> = self.wait(self.extension.ask("hit", [point.x, point.y]))?;
        Ok(hit.map_or(FOREIGN, |hit| hit.surface()))
    }

    fn screenshot(&self, area: Rect, layout: &Layout) -> Outcome<Image> {
        self.wait(async { stream::take(&self.portal.session().await?, area, &layout.monitors).await })
    }

    fn activate(&self, id: WindowId) -> Outcome<()> {
        self.wait(self.extension.ask("activate", id.0))
    }

    fn close(&self, id: WindowId) -> Outcome<()> {
        self.wait(self.extension.ask("close", id.0))
    }

    fn may_send_input(&self) -> Outcome<bool> {
        self.snapshot()?;
        self.wait(async { Ok(self.portal.try_session()?.is_some()) })
    }

    /// By a distance, which needs no stream. The Shell then says where the pointer really is.
    fn move_to(&self, point: Point) -> Outcome<()> {
        self.wait(async {
            let session = self.portal.session().await?;
            let deadline = Instant::now() + PATIENCE - RETRY;
            // Apps ignore a pointer that is where it was, so it arrives from beside the point.
            for wanted in [[(point.x - 1).max(0), point.y], [point.x, point.y]] {
                let mut moved_from = None;
                loop {
                    let Snapshot { pointer, pointer_gain, .. } = self.extension.layout().await?;
                    if pointer == wanted {
                        break;
                    } else if Instant::now() >= deadline {
                        return Err(Reason::Busy.error(
                            "the pointer did not reach the target",
                            "Let go of the mouse, and try again.",
                        ));
                    }
                    // Once more from wherever it has got to, since monitors differ in scale.
                    if moved_from.replace(pointer) != Some(pointer) {
                        let [across, down] =
                            [0, 1].map(|axis| f64::from(wanted[axis] - pointer[axis]) / pointer_gain);
                        session.move_by(across, down).await?;
                    }
                    sleep(POLL).await;
                }
            }
            Ok(())
        })
    }

    fn push(&self, button: u32, states: &[bool]) -> Outcome<()> {
        self.send_unbroken(async |session| session.push(button, states).await)
    }

    /// GNOME releases the button itself when the portal's session ends. The extension takes the pointer back first.
    fn guard_drag(&self, drag: Drag) -> Outcome<Option<DragGuard>> {
        if let Err(fault) = self.wait(self.extension.ask::<()>("drag", [drag.from.x, drag.from.y])) {
            tracing::warn!("the drag is not guarded; `foreclick setup` renews the extension: {}", fault.0);
        }
        Ok(None)
    }

    fn forget_drag(&self) {
        let _ = self.wait(self.extension.ask::<()>("drag", ()));
    }

    fn turn_wheel(&self, is_vertical: bool, notch: i32) -> Outcome<()> {
        self.wait(async { self.portal.session().await?.turn_wheel(is_vertical, notch).await })
    }

    fn keyboard(self: Arc<Self>, keys: &[Keypress]) -> Outcome<Box<dyn Keyboard>> {
        Ok(Box::new(keys::Keys::for_typing(self.clone(), &self.snapshot()?, keys)?))
    }

    fn grab_chords(&self) -> Outcome<()> {
        self.wait(self.grab()).map(drop)
    }

    fn describe_keyboards(&self) -> Outcome<String> {
        if let [taken, ..] = &self.wait(self.grab())?[..] {
            let cause = format!("another program has the shortcut {taken}");
            return Err(Reason::Busy
                .error(cause, "Free it in GNOME's settings, or choose other keys in the configuration.")
                .into());
        }
        Ok(name_keyboards(self.wait(self.extension.ask("keyboards", ()))?)?)
    }
}
