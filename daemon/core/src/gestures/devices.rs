//! What a system must do with its pointer, its keyboard and its windows.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;

use crate::{
    Result,
    action::{Button, Direction},
    chord::{Chord, Modifiers},
    desktop::Window,
    geometry::{Point, Rect},
    permit::Permit,
    ports::ProbeResult,
};

/// What the pointer does once it is at a target. None of these leaves a button down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerEvent {
    Move,
    /// This many clicks in a row.
    Click(Button, usize),
    /// This many notches.
    Wheel(Direction, u32),
}

/// A key that is pressed and released. A newline stands for Enter, and a tab for Tab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keypress {
    Character(char),
    Chord(Chord),
}

/// A press at one point that is to be released at another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drag {
    pub button: Button,
    pub from: Point,
    pub to: Point,
    /// The keys that are down meanwhile.
    pub held: Modifiers,
}

impl Drag {
    const STEPS: i32 = 10;

    /// The points that the pointer passes, with both ends.
    pub fn path(self) -> impl Iterator<Item = Point> {
        (0..=Self::STEPS).map(move |step| Point {
            x: self.from.x + (self.to.x - self.from.x) * step / Self::STEPS,
            y: self.from.y + (self.to.y - self.from.y) * step / Self::STEPS,
        })
    }
}

/// What the apps of one system have in common.
pub struct Conventions {
    /// The chord that selects all of a field's text.
    pub select_all: &'static str,
    /// The chord that puts the caret after all of a field's text.
    pub to_end: &'static str,
    /// Whether every toolkit takes those chords, so that they also work in a field that is known only by its pixels.
    pub chords_are_universal: bool,
    /// A second click this soon after the first would open or rename an item, not select it.
    pub double_click_time: Duration,
}

/// The keys that are about to be pressed.
pub struct KeyRun {
    pub keys: Vec<Keypress>,
    /// See [`Quirks::takes_code_points`](super::Quirks::takes_code_points).
    pub takes_code_points: bool,
}

impl KeyRun {
    /// Whether an input method could make something else of them.
    pub fn has_text(&self) -> bool {
        self.keys.iter().any(|key| matches!(key, Keypress::Character(character) if !character.is_control()))
    }
}

/// A system's input devices.
///
/// A method that takes a permit calls [`Permit::checkpoint`] right before its input. `send`, `hold` and `press` first
/// check that the window has the focus and that no modifier is held, and the first two also make
/// [`check_place`](super::checks::check_place). Those checks are the adapter's to make, since only it can
/// make them one step with the input, as X11 does inside a server grab.
#[async_trait]
pub trait Devices: Send + Sync {
    const CONVENTIONS: Conventions;

    /// What the system keeps during one run of keys, such as a layout that it has changed.
    type Keyboard: Send + Sync;

    /// What the system keeps while a button is down.
    type Held: Send + Sync;

    /// See [`InputDriver::make_ready`](crate::ports::InputDriver::make_ready).
    async fn make_ready(&self) -> Result<bool>;

    /// Asks for the window to come to the front, and does not wait for that.
    async fn raise(&self, permit: &Arc<Permit>, window: &Window) -> Result<()>;

    async fn close(&self, permit: &Arc<Permit>, window: &Window) -> Result<()>;

    async fn maximize(&self, permit: &Arc<Permit>, window: &Window) -> Result<()>;

    /// Whether the window that a drag ends in is still where it was probed.
    async fn is_in_place(&self, end: &ProbeResult) -> Result<bool>;

    /// The window's box, if it is the active window.
    async fn bounds_if_active(&self, window: &Window) -> Result<Option<Rect>>;

    /// Whether keys would go to the window, or to a menu of it.
    async fn has_keyboard_focus(&self, window: &Window) -> Result<bool>;

    /// Waits until the app has handled what was sent, or has closed the window. False if it does not in time.
    async fn catch_up(&self, window: &Window) -> Result<bool>;

    /// The `held` keys are down for the event, and up again afterwards.
    async fn send(
        &self,
        permit: &Arc<Permit>,
        at: &ProbeResult,
        event: PointerEvent,
        held: Modifiers,
    ) -> Result<()>;

    /// Whether the system still counts a button as down, and would refuse the next input for that.
    async fn is_button_down(&self) -> Result<bool>;

    /// Whether the pointer has the shape that it has over a field. False where the system does not tell.
    async fn is_over_a_field(&self) -> Result<bool> {
        Ok(false)
    }

    /// Presses the drag's keys, and its button at its start.
    async fn hold(&self, permit: &Arc<Permit>, at: &ProbeResult, drag: Drag) -> Result<Self::Held>;

    async fn move_held(&self, permit: &Arc<Permit>, held: &Self::Held, to: Point) -> Result<()>;

    /// Releases the button at the drag's end.
    async fn finish_drag(&self, held: Self::Held) -> Result<()>;

    /// Releases the button at the drag's start. It needs no permit, since it must happen even after a stop.
    async fn cancel_drag(&self, held: Self::Held) -> Result<()>;

    /// Prepares to press these keys. If it cannot press them all, it may say so here, before any has gone out.
    async fn open_keyboard(&self, run: KeyRun) -> Result<Self::Keyboard>;

    /// Puts the key on the layout if that lacks it. True if the layout has changed.
    async fn make_room_for(&self, keyboard: &Self::Keyboard, key: Keypress) -> Result<bool>;

    /// Presses and releases the key. It fails with `busy` while a modifier is held.
    async fn press(
        &self,
        permit: &Arc<Permit>,
        keyboard: &Self::Keyboard,
        window: &Window,
        key: Keypress,
    ) -> Result<()>;

    /// Puts the layout back as it was.
    async fn close_keyboard(&self, keyboard: Self::Keyboard, window: &Window);
}
