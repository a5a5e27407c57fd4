//! Devices and controls that log each step, and that misbehave on request.

use std::{
    ops::RangeInclusive,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;

use crate::{
    Result,
    chord::Modifiers,
    desktop::Window,
    geometry::{Point, Rect},
    gestures::*,
    lock,
    permit::Permit,
    ports::ProbeResult,
    scene::Handle,
};

/// Something that happens during a gesture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    Stop,
    WindowLosesFocus,
    WindowMoves,
    DestinationMoves,
    ElementLosesFocus,
    AppHangs,
    AppRefuses,
    /// A modifier is held for this many tries.
    ModifierHeld(usize),
}

/// A system with one app. `UNIVERSAL` is its convention on chords.
#[derive(Default)]
pub struct Fake<const UNIVERSAL: bool> {
    pub quirks: Quirks,
    pub never_focuses: bool,
    pub field: Option<FieldText>,
    pub range: Option<RangeInclusive<f64>>,
    /// A mishap, and the number of steps after which it happens.
    pub mishap: Option<(usize, Mishap)>,
    pub steps: Mutex<Vec<String>>,
    pub stop: Mutex<Option<Box<dyn Fn() + Send>>>,
    pub open_keyboards: Mutex<usize>,
    pub tries_while_held: Mutex<usize>,
}

impl<const UNIVERSAL: bool> Fake<UNIVERSAL> {
    fn mishap(&self) -> Option<Mishap> {
        let (after, mishap) = self.mishap?;
        (lock(&self.steps).len() >= after).then_some(mishap)
    }

    fn has(&self, mishap: Mishap) -> bool {
        self.mishap() == Some(mishap)
    }

    fn log(&self, step: String) {
        lock(&self.steps).push(step);
        if self.has(Mishap::Stop) {
            lock(&self.stop).as_ref().unwrap()();
        }
    }

    fn input(&self, permit: &Permit, step: String) -> Result<()> {
        permit.checkpoint()?;
        self.log(step);
        Ok(())
    }
}

#[async_trait]
impl<const UNIVERSAL: bool> Devices for Arc<Fake<UNIVERSAL>> {
    const CONVENTIONS: Conventions = Conventions {
        select_all: "ctrl+a",
        to_end: "ctrl+end",
        chords_are_universal: UNIVERSAL,
        double_click_time: Duration::from_millis(500),
    };

    type Keyboard = ();
    type Held = ();

    async fn make_ready(&self) -> Result<bool> {
        Ok(false)
    }

    async fn raise(&self, permit: &Arc<Permit>, _: &Window) -> Result<()> {
        self.input(permit, "raise".into())
    }

    async fn close(&self, permit: &Arc<Permit>, _: &Window) -> Result<()> {
        self.input(permit, "close".into())
    }

    async fn maximize(&self, permit: &Arc<Permit>, _: &Window) -> Result<()> {
        self.input(permit, "maximize".into())
    }

    async fn is_in_place(&self, _: &ProbeResult) -> Result<bool> {
        Ok(!self.has(Mishap::DestinationMoves))
    }

    async fn bounds_if_active(&self, window: &Window) -> Result<Option<Rect>> {
        Ok(match self.mishap() {
            Some(Mishap::WindowLosesFocus) => None,
            Some(Mishap::WindowMoves) => Some(Rect { x: window.bounds.x + 1, ..window.bounds }),
            _ => Some(window.bounds),
        })
    }

    async fn has_keyboard_focus(&self, _: &Window) -> Result<bool> {
        Ok(!self.has(Mishap::WindowLosesFocus))
    }

    async fn catch_up(&self, _: &Window) -> Result<bool> {
        Ok(!self.has(Mishap::AppHangs))
    }

    async fn send(
        &self,
        permit: &Arc<Permit>,
        at: &ProbeResult,
        event: PointerEvent,
        held: Modifiers,
    ) -> Result<()> {
        self.input(permit, format!("{held}{event:?} at {}", at.point.x))
    }

    async fn is_button_down(&self) -> Result<bool> {
        Ok(false)
    }

    async fn hold(&self, permit: &Arc<Permit>, _: &ProbeResult, drag: Drag) -> Result<()> {
        self.input(permit, format!("{}hold at {}", drag.held, drag.from.x))
    }

    async fn move_held(&self, permit: &Arc<Permit>, (): &(), to: Point) -> Result<()> {
        self.input(permit, format!("move to {}", to.x))
    }

    async fn finish_drag(&self, (): ()) -> Result<()> {
        self.log("drop".into());
        Ok(())
    }

    async fn cancel_drag(&self, (): ()) -> Result<()> {
        self.log("put back".into());
        Ok(())
    }

    async fn open_keyboard(&self, _: KeyRun) -> Result<()> {
        *lock(&self.open_keyboards) += 1;
        Ok(())
    }

    async fn make_room_for(&self, (): &(), key: Keypress) -> Result<bool> {
        Ok(matches!(key, Keypress::Character(character) if !character.is_ascii()))
    }

    async fn press(&self, permit: &Arc<Permit>, (): &(), _: &Window, key: Keypress) -> Result<()> {
        if let Some(Mishap::ModifierHeld(tries)) = self.mishap() {
            let mut tried = lock(&self.tries_while_held);
            *tried += 1;
            if *tried <= tries {
                return Err(checks::something_held());
            }
        }
        match key {
            Keypress::Character(character) => self.input(permit, character.into()),
            Keypress::Chord(chord) => self.input(permit, chord.to_string().to_lowercase()),
        }
    }

    async fn close_keyboard(&self, (): (), _: &Window) {
        *lock(&self.open_keyboards) -= 1;
    }
}

#[async_trait]
impl<const UNIVERSAL: bool> Controls for Arc<Fake<UNIVERSAL>> {
    type App = ();

    async fn open(&self, _: &Window) -> Result<()> {
        Ok(())
    }

    fn quirks(&self, (): &()) -> Quirks {
        self.quirks
    }

    async fn is_focused(&self, (): &(), _: &Handle) -> Result<bool> {
        Ok(!self.never_focuses && !self.has(Mishap::ElementLosesFocus))
    }

    async fn text_length(&self, (): &(), _: &Handle) -> Result<Option<usize>> {
        Ok(Some(lock(&self.steps).len()))
    }

    async fn field_text(&self, (): &(), _: &Handle) -> Result<Option<FieldText>> {
        Ok(self.field.clone())
    }

    async fn range(&self, (): &(), _: &Handle) -> Result<Option<RangeInclusive<f64>>> {
        Ok(self.range.clone())
    }

    async fn operate(&self, permit: &Arc<Permit>, (): &(), _: &Handle, operation: Operation) -> Result<bool> {
        if self.has(Mishap::AppRefuses) {
            return Ok(false);
        }
        let step = match operation {
            Operation::Focus => "focus".into(),
            Operation::ScrollIntoView => "scroll into view".into(),
            Operation::ScrollToMiddle => "scroll to the middle".into(),
            Operation::ScrollBy(direction, notches) => format!("scroll {direction} {notches}"),
            Operation::CaretToEnd => "caret to end".into(),
            Operation::SelectText(phrase) => format!("select {}", phrase.text),
            Operation::Insert(text) => format!("insert {text}"),
            Operation::SetText(text) => format!("set {text}"),
            Operation::SetNumber(number) => format!("number {number}"),
            Operation::Unfold { open, .. } => format!("unfold {open}"),
        };
        self.input(permit, step)?;
        Ok(true)
    }
}
