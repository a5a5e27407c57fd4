//! GNOME Shell: its extension for windows and the approval keys, and the portal for input and pictures.

mod extension;
pub mod install;
mod stream;
mod typing;

use std::{
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use super::keymap::Keymap;
use foreclick_core::{
    Reason, Result,
    chord::Chord,
    chord::Modifiers,
    desktop::{Surface, WindowId},
    geometry::{Point, Rect},
    gestures::{Drag, KeyRun},
    image::Image,
    lock,
    ports::KeyPress,
};
use serde::Deserialize;
use tokio::{
    runtime::Handle,
    time::{Instant, sleep, timeout},
};

use self::extension::{Extension, ShellState};
use super::{
    client::monotonic_time,
    compositor::{Compositor, FOREIGN, Keyboard, Layout, pointer_held_back},
    remote::{
        RemoteInput,
        portal::{Portal, Session},
    },
    snapshot::Hit,
};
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
    /// The monitors and their scales, as they were at that session's first picture.
    cast_monitors: Mutex<(Weak<Session>, Vec<Rect>, Vec<f64>)>,
    persistent: Arc<PersistentState>,
    runtime: Handle,
    lost: AtomicBool,
}

#[derive(Deserialize)]
struct Pressed {
    accelerator: String,
    hardware: bool,
    /// In microseconds on the monotonic clock.
    at: u64,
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
        let portal = Portal::new(extension.bus.clone(), persistent.state_folder.as_deref(), true);
        let gnome = Arc::new(Self {
            extension,
            portal,
            cast_monitors: Mutex::default(),
            persistent: persistent.clone(),
            runtime,
            lost: AtomicBool::new(false),
        });
        gnome.runtime.spawn(gnome.clone().listen(pid));
        Some(gnome)
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Outcome<T> {
        self.wait_or("GNOME Shell does not answer", work)
    }

    fn wait_or<T>(&self, if_late: &str, work: impl Future<Output = Result<T>>) -> Outcome<T> {
        let done = self.runtime.block_on(async { timeout(PATIENCE, work).await });
        Ok(done.map_err(|_| no_display(if_late.to_owned()))??)
    }

    /// Sends presses with their releases while the Shell paints nothing. A slow
    /// frame between two would make a key repeat, or a click long enough to close the menu that it has opened.
    /// A key goes only to the window `typing_into`, which keeps the focus until the key is there.
    fn send_unbroken(
        &self,
        typing_into: Option<u64>,
        input: impl AsyncFnOnce(&dyn RemoteInput) -> Result<()>,
    ) -> Outcome<()> {
        self.wait(async {
            let session = self.portal.session().await?;
            match typing_into {
                None => self.extension.ask::<()>("pause", true).await?,
                Some(window) if self.extension.ask::<bool>("begin_key", window).await? => {}
                Some(_) => return Err(Reason::FocusDrift.drift("the focus moved to another window")),
            }
            let sent = input(session.input()).await;
            let _ = self.extension.ask::<()>("pause", false).await;
            sent
        })
    }

    fn state(&self) -> Outcome<ShellState> {
        self.wait(self.extension.layout())
    }

    /// Whether the monitors have changed since the session's first picture. Its streams end with such a change.
    fn is_outdated(&self, session: &Arc<Session>, layout: &Layout) -> bool {
        let mut first = lock(&self.cast_monitors);
        if !first.0.ptr_eq(&Arc::downgrade(session)) {
            *first = (Arc::downgrade(session), layout.monitors.clone(), layout.scales.clone());
        }
        (&first.1, &first.2) != (&layout.monitors, &layout.scales)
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
        let age = monotonic_time().saturating_sub(Duration::from_micros(pressed.at));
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
        self.state().map(|_| {
            format!("Wayland, through GNOME's Shell extension and the portal ({})", self.portal.describe())
        })
    }

    fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    fn layout(&self) -> Outcome<Layout> {
        self.state().map(ShellState::into_layout)
    }

    fn surface_at(&self, point: Point, layout: &Layout) -> Outcome<Surface> {
        if !layout.is_on_a_monitor(point) {
            return Ok(Surface::Nothing);
        }
        let deadline = Instant::now() + ANIMATION;
        while self.state()?.snapshot.is_moving() {
            if Instant::now() >= deadline {
                return Err(Reason::SceneDrift.drift("a window keeps moving").into());
            }
            std::thread::sleep(10 * POLL);
        }
        let hit: Option<Hit> = self.wait(self.extension.ask("hit", [point.x, point.y]))?;
        Ok(hit.map_or(FOREIGN, |hit| hit.surface()))
    }

    fn screenshot(&self, area: Rect, layout: &Layout) -> Outcome<Image> {
        self.wait_or("GNOME's screen cast gives no picture; it needs PipeWire and WirePlumber", async {
            let session = self.portal.session().await?;
            if !self.is_outdated(&session, layout) {
                match stream::take(&session, area, &layout.monitors).await {
                    Err(error) if stream::has_ended(&error) => {}
                    taken => return taken,
                }
            }
            stream::take(&*self.portal.renewed(&session).await?, area, &layout.monitors).await
        })
    }

    fn activate(&self, id: WindowId) -> Outcome<()> {
        self.wait(self.extension.ask("activate", id.0))
    }

    fn close(&self, id: WindowId) -> Outcome<()> {
        self.wait(self.extension.ask("close", id.0))
    }

    fn maximize(&self, id: WindowId) -> Outcome<()> {
        self.wait(self.extension.ask("maximize", id.0))
    }

    fn hold_keys(&self, held: Modifiers, is_down: bool) -> Outcome<()> {
        let events =
            Keymap::from_name(&self.state()?.source.layout, false)?.modifier_events(held, is_down)?;
        self.wait(async { self.portal.session().await?.input().send_keys(&events).await })
    }

    fn may_send_input(&self) -> Outcome<bool> {
        self.state()?;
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
                    let ShellState { snapshot, pointer_gain, .. } = self.extension.layout().await?;
                    let pointer = snapshot.pointer;
                    if pointer == wanted {
                        break;
                    } else if Instant::now() >= deadline {
                        return Err(pointer_held_back());
                    }
                    // Once more from wherever it has got to, since monitors differ in scale.
                    if moved_from.replace(pointer) != Some(pointer) {
                        let [across, down] =
                            [0, 1].map(|axis| f64::from(wanted[axis] - pointer[axis]) / pointer_gain);
                        session.input().move_by(across, down).await?;
                    }
                    sleep(POLL).await;
                }
            }
            Ok(())
        })
    }

    fn push(&self, button: u32, states: &[bool]) -> Outcome<()> {
        self.send_unbroken(None, async |input| input.push(button, states).await)
    }

    /// GNOME releases the button itself when the portal's session ends. The extension takes the pointer back first,
    /// and a guard keeps libei's connection until then.
    fn guard_drag(&self, drag: Drag) -> Outcome<Option<DragGuard>> {
        self.wait(async {
            self.extension.ask::<()>("drag", [drag.from.x, drag.from.y]).await?;
            let ei = self.portal.session().await?.ei.clone();
            ei.map(|ei| DragGuard::start(ei.socket()?.into())).transpose()
        })
    }

    fn forget_drag(&self) {
        let _ = self.wait(self.extension.ask::<()>("drag", ()));
    }

    fn turn_wheel(&self, is_vertical: bool, notch: i32) -> Outcome<()> {
        self.wait(async { self.portal.session().await?.input().turn_wheel(is_vertical, notch).await })
    }

    fn keyboard(self: Arc<Self>, run: &KeyRun) -> Outcome<Box<dyn Keyboard>> {
        Ok(Box::new(typing::Keys::open(self, run)?))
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
