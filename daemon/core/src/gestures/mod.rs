//! Gestures: how each one is made of a system's [`Devices`] and an app's [`Controls`].
//!
//! This module decides which steps a gesture takes, and what is checked between them. A system's
//! adapter only carries out single steps, so a gesture that is made of those needs no change there.

pub mod checks;
mod code;
mod controls;
mod devices;
mod focus;
mod in_place;
mod keys;
mod moments;
mod numbers;
mod pointer;
#[cfg(test)]
mod tests;
mod text;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use tokio::{
    sync::OnceCell,
    time::{Instant, sleep},
};

pub use self::{
    controls::{Controls, Editor, EditorWatch, FieldText, MomentPart, Operation, Quirks},
    devices::{Conventions, Devices, Drag, KeyRun, Keypress, PointerEvent},
};
pub use crate::action::Button;
use crate::{
    Error, Reason, Result,
    chord::Modifiers,
    desktop::Window,
    drivers::InputDriver,
    passage::Reading,
    permit::{Gesture, Input, Permit},
    ports::ProbeResult,
    scene::{Accepts, Handle},
};

/// How long an app may take to do what it was asked.
const APP_DEADLINE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(5);

/// The input driver of every system.
pub struct Gestures<D, C> {
    pub devices: D,
    pub controls: C,
}

#[async_trait]
impl<D: Devices, C: Controls> InputDriver for Gestures<D, C> {
    async fn perform(&self, permit: Permit<Input>) -> Result<()> {
        let for_input = Arc::new(permit);
        let permit: &Arc<Permit> = &(for_input.clone() as _);
        match for_input.operation() {
            Input::Raise(window) => self.raise(permit, window).await,
            Input::ScrollTo(window, node) => {
                self.scroll(permit, window, node, Operation::ScrollIntoView).await
            }
            Input::ScrollToMiddle(window, node) => {
                self.scroll(permit, window, node, Operation::ScrollToMiddle).await
            }
            Input::Gesture(gesture, target) => {
                let (held, gesture) = match gesture {
                    Gesture::Holding(held, inner) => (*held, &**inner),
                    gesture => (Modifiers::default(), gesture),
                };
                Runner::new(&self.devices, &self.controls, permit, target, held).run(gesture).await
            }
        }
    }

    async fn read_scrolling(&self, permit: Permit<Input>) -> Result<Option<Reading>> {
        let Input::ScrollTo(window, node) = permit.operation().clone() else { return Ok(None) };
        let permit: Arc<Permit> = Arc::new(permit);
        self.controls.read_scrolling(&permit, &self.controls.open(&window).await?, &node).await
    }

    async fn make_ready(&self) -> Result<bool> {
        self.devices.make_ready().await
    }
}

impl<D: Devices, C: Controls> Gestures<D, C> {
    async fn raise(&self, permit: &Arc<Permit>, window: &Window) -> Result<()> {
        self.devices.raise(permit, window).await?;
        let deadline = Instant::now() + APP_DEADLINE;
        while self.devices.bounds_if_active(window).await?.is_none() {
            if Instant::now() >= deadline {
                return Err(Reason::FocusDrift.drift(format!("{} did not take the focus", window.describe())));
            }
            permit.check_stop()?;
            sleep(POLL).await;
        }
        self.devices.catch_up(window).await?;
        Ok(())
    }

    async fn scroll(
        &self,
        permit: &Arc<Permit>,
        window: &Window,
        node: &Handle,
        how: Operation,
    ) -> Result<()> {
        let app = self.controls.open(window).await?;
        if self.controls.operate(permit, &app, node, how).await? {
            return Ok(());
        }
        Err(Reason::Unsupported.error("the app cannot be asked to scroll", "Scroll it with the wheel."))
    }
}

/// One gesture under way.
struct Runner<'a, D, C: Controls> {
    devices: &'a D,
    controls: &'a C,
    permit: &'a Arc<Permit>,
    target: &'a ProbeResult,
    /// The keys that are down for each event of the pointer.
    held: Modifiers,
    /// The target's app, opened when it is first needed. A window that is read from pixels may have none.
    app: OnceCell<C::App>,
    has_outwaited_a_popup: OnceCell<()>,
}

impl<'a, D: Devices, C: Controls> Runner<'a, D, C> {
    fn new(
        devices: &'a D,
        controls: &'a C,
        permit: &'a Arc<Permit>,
        target: &'a ProbeResult,
        held: Modifiers,
    ) -> Self {
        let (app, has_outwaited_a_popup) = Default::default();
        Self { devices, controls, permit, target, held, app, has_outwaited_a_popup }
    }

    async fn run(&self, gesture: &Gesture) -> Result<()> {
        match gesture {
            Gesture::Click(Button::Left, 1) if self.target.element.accepts == Accepts::Space => {
                self.press_chord(self.held.with_space()).await
            }
            Gesture::Click(Button::Left, times) => self.click_and_settle(*times).await,
            Gesture::Click(button, times) => self.send(PointerEvent::Click(*button, *times)).await,
            Gesture::Hover => self.send(PointerEvent::Move).await,
            Gesture::Wheel(direction, notches) => self.scroll(*direction, *notches).await,
            Gesture::DragTo(end, via) => self.drag_to(end, via).await,
            Gesture::Holding(..) => Err(Error::internal("keys were held twice over")),
            Gesture::SelectText(phrase) => self.select_text(phrase).await,
            Gesture::Maximize => self.devices.maximize(self.permit, &self.target.window).await,
            Gesture::Type(text) | Gesture::Replace(text)
                if self.target.element.accepts == Accepts::Writes =>
            {
                self.write_unfocused(text, matches!(gesture, Gesture::Type(_))).await
            }
            Gesture::Type(text) => self.type_text(text).await,
            Gesture::Replace(text) if self.target.element.accepts.is_edited_in_place() => {
                self.edit_in_place(text).await
            }
            Gesture::Replace(text) => match self.target.element.accepts {
                Accepts::Moment(_) => self.fill_parts(text).await,
                Accepts::Code => self.replace_code(text).await,
                _ => self.replace(text).await,
            },
            Gesture::Key(chord) => self.press_chord(*chord).await,
            Gesture::Keys(chord, times) => {
                self.send_keys(focus::Focus::Window, &vec![Keypress::Chord(*chord); *times]).await
            }
            Gesture::Focus => self.focus_target().await.map(drop),
            Gesture::Unfold(open) => self.unfold(*open).await,
            Gesture::Close => self.devices.close(self.permit, &self.target.window).await,
        }
    }

    /// For a part of the target, or an editor that has opened over it.
    fn on<'b>(&'b self, target: &'b ProbeResult) -> Runner<'b, D, C> {
        Runner::new(self.devices, self.controls, self.permit, target, self.held)
    }

    /// Whether the target was found in pixels, so that its app cannot be asked about it.
    fn is_in_pixels(&self) -> bool {
        self.target.element.fingerprint.is_some()
    }

    async fn app(&self) -> Result<&C::App> {
        self.app.get_or_try_init(|| self.controls.open(&self.target.window)).await
    }

    async fn quirks(&self) -> Result<Quirks> {
        if self.is_in_pixels() {
            return Ok(Quirks::default());
        }
        Ok(self.controls.quirks(self.app().await?))
    }

    /// Asks the app to change the target. False if that was not done.
    async fn operate(&self, operation: Operation) -> Result<bool> {
        if self.is_in_pixels() {
            return Ok(false);
        }
        self.controls.operate(self.permit, self.app().await?, &self.target.element.handle, operation).await
    }
}
