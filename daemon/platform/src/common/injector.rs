//! What a system must do for input.

use std::time::Duration;

use foreclick_core::{
    Result,
    chord::{Chord, Modifiers},
    desktop::{Surface, Window, WindowId},
    geometry::{Point, Rect},
    gestures::{Button, Conventions, PointerEvent},
};

/// Apart from a hold, each leaves nothing pressed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    /// With those keys held.
    Pointer(Point, PointerEvent, Modifiers),
    Hold(Point, Button),
    MoveHeld(Point, Button),
    Release(Point, Button),
    Character(char),
    /// On the keyboard layout of that window.
    Chord(Chord, WindowId),
}

/// A system's own calls for input. Each may block.
pub trait Injector: 'static {
    const CONVENTIONS: Conventions;

    /// Neither system says when an app has taken an event, so it gets this long and is then asked something.
    const DELIVERY: Duration;

    /// Refuses where input would be dropped or altered on its way.
    fn check_reachable(window: &Window) -> Result<()>;

    /// Whether a key such as Ctrl is down, which would change what the input means.
    fn is_modifier_held() -> bool;

    /// Where the pointer is, if that button is down, whoever has pressed it.
    fn pointer_if_held(button: Button) -> Option<Point>;

    /// The window's box, if it is the one that takes input now.
    fn bounds_if_active(window: &Window) -> Result<Option<Rect>>;

    fn surface_at(point: Point) -> Result<Surface>;

    fn raise(window: &Window) -> Result<()>;

    fn close(window: &Window) -> Result<()>;

    fn maximize(window: &Window) -> Result<()>;

    fn send(event: Event) -> Result<()>;

    /// True once the app has answered a question, or has closed the window.
    fn answers(window: &Window) -> bool;
}
