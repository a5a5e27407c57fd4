//! Devices through a system's [`Injector`], with the last checks before each event. Neither system can make a
//! check and its event one step.

use std::{fs, marker::PhantomData, path::PathBuf, process::Stdio, sync::Arc};

use async_trait::async_trait;
use foreclick_core::{
    Reason, Result,
    chord::{Chord, Key, Modifiers, NamedKey},
    desktop::{Surface, Window},
    geometry::{Point, Rect},
    gestures::{Conventions, Devices, Drag, KeyRun, Keypress, PointerEvent, checks},
    permit::Permit,
    ports::ProbeResult,
};
use tokio::time::sleep;

use super::{Event, Injector, blocking, drag};
use crate::drag_guard::{self, DragGuard};

pub struct InjectedDevices<I> {
    drag_note: Option<PathBuf>,
    injector: PhantomData<fn() -> I>,
}

pub struct Held {
    drag: Drag,
    window: Window,
    guard: DragGuard,
}

/// Checks that the window would get input, and returns its box.
fn check_ready<I: Injector>(window: &Window) -> Result<Rect> {
    I::check_reachable(window)?;
    if I::is_modifier_held() {
        return Err(checks::something_held());
    }
    I::bounds_if_active(window)?.ok_or_else(|| checks::focus_left(window))
}

fn check_way<I: Injector>(at: &ProbeResult) -> Result<()> {
    let bounds = check_ready::<I>(&at.window)?;
    // A dock grows and slides under the pointer.
    let bounds = if at.window.is_dock { at.window.bounds } else { bounds };
    checks::check_place(at, bounds, I::surface_at(at.point)?)
}

fn key_event(window: &Window, key: Keypress) -> Event {
    let named =
        |key| Event::Chord(Chord { modifiers: Modifiers::default(), key: Key::Named(key) }, window.id);
    match key {
        Keypress::Character('\n') => named(NamedKey::Enter),
        Keypress::Character('\t') => named(NamedKey::Tab),
        Keypress::Character(character) => Event::Character(character),
        Keypress::Chord(chord) => Event::Chord(chord, window.id),
    }
}

impl<I: Injector> InjectedDevices<I> {
    /// Also releases a button that the last daemon has left down.
    pub fn new(state_folder: Option<PathBuf>) -> Self {
        let drag_note = state_folder.as_deref().map(drag::note_in);
        if let Some(note) = &drag_note {
            drag::put_back_noted::<I>(note);
        }
        Self { drag_note, injector: PhantomData }
    }

    async fn ask(permit: &Arc<Permit>, window: &Window, request: fn(&Window) -> Result<()>) -> Result<()> {
        let permit = permit.clone();
        let window = window.clone();
        blocking(move || permit.checkpoint().and_then(|()| request(&window))).await
    }

    async fn send_in(permit: &Arc<Permit>, window: &Window, event: Event) -> Result<()> {
        let permit = permit.clone();
        let window = window.clone();
        blocking(move || {
            check_ready::<I>(&window)?;
            permit.checkpoint()?;
            I::send(event)
        })
        .await
    }

    /// If the release fails, the guard is left to make it.
    async fn end_drag(&self, held: Held, release: fn(Drag) -> Result<()>) -> Result<()> {
        let note = self.drag_note.clone();
        blocking(move || {
            release(held.drag)?;
            held.guard.dismiss();
            if let Some(note) = note {
                let _ = fs::remove_file(note);
            }
            Ok(())
        })
        .await
    }
}

#[async_trait]
impl<I: Injector> Devices for InjectedDevices<I> {
    const CONVENTIONS: Conventions = I::CONVENTIONS;

    /// Both systems send any character without a change of layout.
    type Keyboard = ();
    type Held = Held;

    async fn make_ready(&self) -> Result<bool> {
        Ok(false)
    }

    async fn raise(&self, permit: &Arc<Permit>, window: &Window) -> Result<()> {
        Self::ask(permit, window, I::raise).await
    }

    async fn close(&self, permit: &Arc<Permit>, window: &Window) -> Result<()> {
        Self::ask(permit, window, I::close).await
    }

    async fn maximize(&self, permit: &Arc<Permit>, window: &Window) -> Result<()> {
        Self::ask(permit, window, I::maximize).await
    }

    async fn is_in_place(&self, end: &ProbeResult) -> Result<bool> {
        let (point, id) = (end.point, end.window.id);
        blocking(move || Ok(I::surface_at(point)? == Surface::Window(id))).await
    }

    async fn bounds_if_active(&self, window: &Window) -> Result<Option<Rect>> {
        let window = window.clone();
        blocking(move || I::bounds_if_active(&window)).await
    }

    async fn has_keyboard_focus(&self, window: &Window) -> Result<bool> {
        Ok(self.bounds_if_active(window).await?.is_some())
    }

    async fn catch_up(&self, window: &Window) -> Result<bool> {
        sleep(I::DELIVERY).await;
        let window = window.clone();
        Ok(blocking(move || Ok(I::answers(&window))).await.unwrap_or(false))
    }

    async fn send(
        &self,
        permit: &Arc<Permit>,
        at: &ProbeResult,
        event: PointerEvent,
        held: Modifiers,
    ) -> Result<()> {
        let permit = permit.clone();
        let at = at.clone();
        blocking(move || {
            check_way::<I>(&at)?;
            permit.checkpoint()?;
            I::send(Event::Pointer(at.point, event, held))
        })
        .await
    }

    /// Neither system holds a press back.
    async fn is_button_down(&self) -> Result<bool> {
        Ok(false)
    }

    async fn hold(&self, permit: &Arc<Permit>, at: &ProbeResult, drag: Drag) -> Result<Held> {
        // A guard could not tell our keys from the person's, and so could not release them.
        if !drag.held.is_empty() {
            return Err(Reason::Unsupported
                .error("keys cannot be held during a drag on this system", "Drag without them."));
        }
        let permit = permit.clone();
        let at = at.clone();
        let note = self.drag_note.clone();
        blocking(move || {
            let mut guard = DragGuard::start(Stdio::null())?;
            check_way::<I>(&at)?;
            permit.checkpoint()?;
            guard.arm(drag)?;
            if let Some(note) = note
                && let Err(error) = fs::write(note, drag_guard::encode(drag)?)
            {
                tracing::warn!("only its guard knows of the drag, since it was not noted: {error}");
            }
            I::send(Event::Hold(drag.from, drag.button))?;
            Ok(Held { drag, window: at.window, guard })
        })
        .await
    }

    async fn move_held(&self, permit: &Arc<Permit>, held: &Held, to: Point) -> Result<()> {
        Self::send_in(permit, &held.window, Event::MoveHeld(to, held.drag.button)).await
    }

    async fn finish_drag(&self, held: Held) -> Result<()> {
        let release = |drag: Drag| {
            I::send(Event::MoveHeld(drag.to, drag.button))?;
            I::send(Event::Release(drag.to, drag.button))
        };
        self.end_drag(held, release).await
    }

    async fn cancel_drag(&self, held: Held) -> Result<()> {
        self.end_drag(held, drag::put_back::<I>).await
    }

    async fn open_keyboard(&self, _: KeyRun) -> Result<()> {
        Ok(())
    }

    async fn make_room_for(&self, (): &(), _: Keypress) -> Result<bool> {
        Ok(false)
    }

    async fn press(&self, permit: &Arc<Permit>, (): &(), window: &Window, key: Keypress) -> Result<()> {
        if window.is_dock {
            return Err(
                Reason::Unsupported.error("keys cannot be sent to a dock", "Click the control instead.")
            );
        }
        Self::send_in(permit, window, key_event(window, key)).await
    }

    async fn close_keyboard(&self, (): (), _: &Window) {}
}
