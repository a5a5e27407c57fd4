//! The pointer, the keyboard and the windows of the display, on X11 or Wayland.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use foreclick_core::{
    Reason, Result,
    chord::Modifiers,
    desktop::Window,
    geometry::{Point, Rect},
    gestures::{Conventions, Devices, Drag, KeyRun, Keypress, PointerEvent},
    lock,
    permit::Permit,
    ports::ProbeResult,
};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    drag_guard::DragGuard,
    linux::{
        atspi::Toolkit,
        covers::OWN_POPUP,
        display::{Display, Outcome, Typist, WindowSystem},
        finder::Finder,
        process,
    },
};

const APP_DEADLINE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);

/// For apps that cannot say when they have taken a key.
const BLIND_PAUSE: Duration = Duration::from_millis(8);

/// An app that answers no pings may look a borrowed key up this much later.
const BLIND_SETTLE: Duration = Duration::from_millis(150);

pub struct DisplayDevices {
    pub display: Arc<Display>,
    pub finder: Arc<Finder>,
}

pub struct Held {
    drag: Drag,
    guard: Option<DragGuard>,
}

/// Waits for an app that answers no pings to look its keys up. On a busy machine it may not have run yet.
async fn wait_until_idle(pid: u32) {
    let deadline = Instant::now() + APP_DEADLINE;
    let mut idle_since = Instant::now();
    while idle_since.elapsed() < BLIND_SETTLE && Instant::now() < deadline {
        sleep(BLIND_PAUSE).await;
        if process::is_busy(pid) {
            idle_since = Instant::now();
        }
    }
}

impl DisplayDevices {
    /// Asks the app for what a compositor cannot tell.
    async fn check_is_in_window(&self, at: &ProbeResult) -> Result<()> {
        let ProbeResult { window, element, .. } = at;
        if !self.display.is_wayland() || element.parent.is_none() || element.fingerprint.is_some() {
            return Ok(());
        }
        let Some(frame) = self.finder.frame(window).await? else { return Ok(()) };
        if frame.is_under_a_bubble(at).await? {
            return Err(Reason::SceneDrift.drift(format!("{} is covered by {OWN_POPUP}", element.describe())));
        }
        // GTK 4 reports some popovers as if they lay in the window, and only its own hit test tells them apart.
        let may_be_misplaced = frame.hides_menus && frame.app.toolkit == Toolkit::Gtk4;
        if may_be_misplaced && frame.obstacle(&frame.node, at).await?.is_some() {
            return Err(Reason::Unsupported.error(
                format!("neither the app nor the compositor tells where {} is", element.describe()),
                "Reach it with keys.",
            ));
        }
        Ok(())
    }

    /// If the release fails, the guard is left to make it.
    async fn end_drag(&self, held: Held, release: fn(&dyn WindowSystem, Drag) -> Outcome<()>) -> Result<()> {
        let ending = self.display.run(move |system| {
            release(system, held.drag)?;
            if let Some(guard) = held.guard {
                guard.dismiss();
            }
            Ok(())
        });
        ending.await
    }
}

#[async_trait]
impl Devices for DisplayDevices {
    const CONVENTIONS: Conventions = Conventions {
        select_all: "ctrl+a",
        to_end: "ctrl+end",
        // Tk has the keys of Emacs.
        chords_are_universal: false,
        double_click_time: Duration::from_millis(450),
    };

    type Keyboard = Arc<Mutex<Box<dyn Typist>>>;
    type Held = Held;

    async fn make_ready(&self) -> Result<bool> {
        let mut has_asked = false;
        while !self.display.run(|system| system.may_send_input()).await? {
            has_asked = true;
            sleep(POLL).await;
        }
        Ok(has_asked)
    }

    async fn raise(&self, permit: &Arc<Permit>, window: &Window) -> Result<()> {
        let permit = permit.clone();
        let id = window.id;
        self.display.run(move |system| system.activate(&permit, id)).await
    }

    async fn close(&self, permit: &Arc<Permit>, window: &Window) -> Result<()> {
        let permit = permit.clone();
        let id = window.id;
        self.display.run(move |system| system.close(&permit, id)).await
    }

    async fn maximize(&self, permit: &Arc<Permit>, window: &Window) -> Result<()> {
        let permit = permit.clone();
        let id = window.id;
        self.display.run(move |system| system.maximize(&permit, id)).await
    }

    async fn is_in_place(&self, end: &ProbeResult) -> Result<bool> {
        let Window { id, bounds, .. } = end.window;
        self.display.run(move |system| Ok(system.framing(id)?.without_shadow == bounds)).await
    }

    async fn bounds_if_active(&self, window: &Window) -> Result<Option<Rect>> {
        let id = window.id;
        let asking = self.display.run(move |system| {
            if !system.is_active(id)? {
                return Ok(None);
            }
            Ok(Some(system.framing(id)?.without_shadow))
        });
        asking.await
    }

    async fn has_keyboard_focus(&self, window: &Window) -> Result<bool> {
        let window = window.clone();
        self.display.run(move |system| system.has_keyboard_focus(&window)).await
    }

    async fn catch_up(&self, window: &Window) -> Result<bool> {
        let id = window.id;
        let ping = self.display.on_x11(move |server| server.ping(id)).await?.flatten();
        let Some((number, mut pongs)) = ping else {
            sleep(BLIND_PAUSE).await;
            return Ok(true);
        };
        let deadline = Instant::now() + APP_DEADLINE;
        while Instant::now() < deadline {
            let has_answered = timeout(POLL, pongs.wait_for(|pong| *pong == number)).await.is_ok();
            if has_answered || self.display.on_x11(move |server| server.takes_pings(id)).await? != Some(true)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn send(
        &self,
        permit: &Arc<Permit>,
        at: &ProbeResult,
        event: PointerEvent,
        held: Modifiers,
    ) -> Result<()> {
        self.check_is_in_window(at).await?;
        let permit = permit.clone();
        let at = at.clone();
        self.display.run(move |system| system.send(&permit, &at, event, held)).await
    }

    async fn is_button_down(&self) -> Result<bool> {
        Ok(self.display.on_x11(|server| server.is_button_down()).await? == Some(true))
    }

    async fn is_over_a_field(&self) -> Result<bool> {
        Ok(self.display.on_x11(|server| server.shows_a_text_cursor()).await? == Some(true))
    }

    async fn hold(&self, permit: &Arc<Permit>, at: &ProbeResult, drag: Drag) -> Result<Held> {
        self.check_is_in_window(at).await?;
        let permit = permit.clone();
        let at = at.clone();
        let guard = self.display.run(move |system| system.hold(&permit, &at, drag)).await?;
        Ok(Held { drag, guard })
    }

    async fn move_held(&self, permit: &Arc<Permit>, _: &Held, to: Point) -> Result<()> {
        let permit = permit.clone();
        self.display.run(move |system| system.move_held(&permit, to)).await
    }

    async fn finish_drag(&self, held: Held) -> Result<()> {
        self.end_drag(held, |system, drag| system.finish_drag(drag)).await
    }

    async fn cancel_drag(&self, held: Held) -> Result<()> {
        self.end_drag(held, |system, drag| system.cancel_drag(drag)).await
    }

    async fn open_keyboard(&self, run: KeyRun) -> Result<Self::Keyboard> {
        let typist = self.display.run(move |system| system.typist(&run)).await?;
        Ok(Arc::new(Mutex::new(typist)))
    }

    async fn make_room_for(&self, keyboard: &Self::Keyboard, key: Keypress) -> Result<bool> {
        let typist = keyboard.clone();
        self.display.run(move |_| lock(&typist).make_room_for(key)).await
    }

    async fn press(
        &self,
        permit: &Arc<Permit>,
        keyboard: &Self::Keyboard,
        window: &Window,
        key: Keypress,
    ) -> Result<()> {
        let permit = permit.clone();
        let typist = keyboard.clone();
        let window = window.clone();
        self.display.run(move |_| lock(&typist).press(&permit, &window, key)).await
    }

    async fn close_keyboard(&self, keyboard: Self::Keyboard, window: &Window) {
        // It is still locked if the display has stalled, and then this thread must not wait for it.
        let has_borrowed = keyboard.try_lock().map_or(true, |typist| typist.has_borrowed());
        if !has_borrowed {
            return;
        }
        let id = window.id;
        if matches!(self.display.on_x11(move |server| server.takes_pings(id)).await, Ok(None | Some(false))) {
            wait_until_idle(window.process.pid).await;
        }
        if let Err(error) = self.display.run(move |_| lock(&keyboard).give_back()).await {
            tracing::warn!("the keyboard is not as it was, since {error}");
        }
    }
}
