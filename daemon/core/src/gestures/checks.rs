//! The last checks before input, and their refusals. Every system's devices use these.

use crate::{
    Error, Reason, Result,
    desktop::{Surface, Window},
    geometry::Rect,
    ports::ProbeResult,
    scene::State,
};

pub fn focus_left(window: &Window) -> Error {
    Reason::FocusDrift.drift(format!("the focus left {}", window.describe()))
}

pub fn something_held() -> Error {
    Reason::Busy.error("a modifier key or a mouse button is held down", "Try again once it is released.")
}

pub fn moved_or_covered() -> Error {
    Reason::SceneDrift.drift("the window was moved or covered at the last moment")
}

/// Checks that a click would still reach the target, given its window's box and what is at its point now.
pub fn check_place(target: &ProbeResult, bounds: Rect, surface: Surface) -> Result<()> {
    let window = &target.window;
    let expected = if target.element.is(State::InPopup) {
        Surface::Popup { pid: window.process.pid }
    } else {
        Surface::Window(window.id)
    };
    if bounds != window.bounds || surface != expected {
        return Err(moved_or_covered());
    }
    Ok(())
}
