//! What an adapter must say and do for its compositor. Places are in the compositor's own layout.

use std::sync::Arc;

use foreclick_core::{
    Error, Reason,
    chord::Modifiers,
    desktop::{App, Process, Surface, Window, WindowId},
    geometry::{Point, Rect},
    gestures::{Button, Drag, KeyRun, Keypress, checks},
    image::Image,
    text::quote,
};
use xkeysym::Keysym;

use crate::drag_guard::DragGuard;
use crate::linux::{
    display::{Fault, Framing, Outcome},
    keysyms, process,
};

/// A panel, a notification or anything else that is no app's window.
pub const FOREIGN: Surface = Surface::Window(WindowId(u64::MAX));

/// The button's code in the kernel, which every compositor takes.
pub fn button_code(button: Button) -> u32 {
    match button {
        Button::Left => 0x110,
        Button::Right => 0x111,
        Button::Middle => 0x112,
    }
}

pub fn pointer_held_back() -> Error {
    Reason::Busy.error("the pointer did not reach the target", "Let go of the mouse, and try again.")
}

pub fn meaning(key: Keypress) -> (Modifiers, Keysym) {
    match key {
        Keypress::Character(character) => (Modifiers::default(), keysyms::of_character(character)),
        Keypress::Chord(chord) => (chord.modifiers, keysyms::of_key(chord.key)),
    }
}

pub struct Toplevel {
    pub window: Window,
    pub framing: Framing,
    pub object_path: Option<String>,
    /// It looks like a dialog, and its toolkit may not have told the compositor that it is modal.
    pub may_be_modal: bool,
}

/// The desktop at one moment.
#[derive(Default)]
pub struct Layout {
    /// Most recently focused first.
    pub windows: Vec<Toplevel>,
    /// Each with its pid.
    pub menus: Vec<(u32, Rect)>,
    /// What shows, from the bottom up.
    pub stack: Vec<(Surface, Rect)>,
    pub monitors: Vec<Rect>,
    /// How many pixels the monitors have for each unit.
    pub scales: Vec<f64>,
    /// A modifier or a button that would count for our input too.
    pub is_something_held: bool,
    /// Whatever else decides what a key gives.
    pub keyboard_state: String,
}

impl Layout {
    pub fn window(&self, id: WindowId) -> Outcome<&Toplevel> {
        let found = self.windows.iter().find(|it| it.window.id == id);
        found.ok_or_else(|| Reason::FocusDrift.drift("the window has closed").into())
    }

    /// Only the focused window has any.
    pub fn menus_of(&self, window: &Window) -> Vec<Rect> {
        let own = self.menus.iter().filter(|(pid, _)| window.focused && *pid == window.process.pid);
        own.map(|(_, menu)| *menu).collect()
    }

    /// An app draws at the scale of some monitor, or if it knows no fractions, at the next whole one.
    pub fn framing(&self, id: WindowId) -> Outcome<Framing> {
        let scales = self.scales.iter().filter(|scale| **scale > 0.0);
        let mut densities: Vec<f64> = scales.flat_map(|scale| [*scale, scale.ceil()]).chain([1.0]).collect();
        densities.sort_by(f64::total_cmp);
        densities.dedup();
        Ok(Framing { densities, ..self.window(id)?.framing.clone() })
    }

    pub fn check_ready(&self, window: &Window) -> Outcome<()> {
        if !window.is_dock && !self.window(window.id)?.window.focused {
            return Err(checks::focus_left(window).into());
        }
        if self.is_something_held { Err(checks::something_held().into()) } else { Ok(()) }
    }

    pub fn is_on_a_monitor(&self, point: Point) -> bool {
        self.monitors.iter().any(|monitor| monitor.contains(point))
    }
}

pub trait Keyboard: Send {
    /// True if the layout has changed.
    fn make_room_for(&mut self, _key: Keypress) -> Outcome<bool> {
        Ok(false)
    }

    /// The [`Layout::keyboard_state`] that its keys were chosen for, if that matters to them.
    fn keyboard_state(&self) -> Option<&str> {
        None
    }

    /// Whether its text arrives as it is, though an input method is on.
    fn gets_past_input_methods(&self) -> bool {
        false
    }

    /// Presses and releases the key.
    fn press(&mut self, key: Keypress, layout: &Layout) -> Outcome<()>;

    /// See [`Typist::has_borrowed`](crate::linux::display::Typist::has_borrowed).
    fn has_borrowed(&self) -> bool {
        false
    }

    fn give_back(&mut self) {}
}

/// What it does not override is refused, with the reason that [`Self::layout`] gives.
pub trait Compositor: Send + Sync {
    fn is_lost(&self) -> bool;
    /// `unsupported` or `permission_missing` if it tells nothing of its windows.
    fn layout(&self) -> Outcome<Layout>;

    fn refusal(&self) -> Fault {
        self.layout().err().unwrap_or_else(|| {
            Reason::Unsupported.error("the compositor cannot do that", "See `foreclick doctor`.").into()
        })
    }

    fn describe(&self) -> Outcome<String> {
        Err(self.refusal())
    }

    fn surface_at(&self, _point: Point, _layout: &Layout) -> Outcome<Surface> {
        Err(self.refusal())
    }

    /// Of the screen as it is, with one pixel for each unit.
    fn screenshot(&self, _area: Rect, _layout: &Layout) -> Outcome<Image> {
        Err(self.refusal())
    }

    fn activate(&self, _id: WindowId) -> Outcome<()> {
        Err(self.refusal())
    }

    fn close(&self, _id: WindowId) -> Outcome<()> {
        Err(self.refusal())
    }

    fn maximize(&self, _id: WindowId) -> Outcome<()> {
        Err(self.refusal())
    }

    /// Presses or releases the keys of these modifiers.
    fn hold_keys(&self, _held: Modifiers, _is_down: bool) -> Outcome<()> {
        Err(self.refusal())
    }

    fn may_send_input(&self) -> Outcome<bool> {
        Err(self.refusal())
    }

    fn move_to(&self, _point: Point) -> Outcome<()> {
        Err(self.refusal())
    }

    /// For a compositor whose [`Self::surface_at`] does not know everything that can take a click.
    fn check_pointer_is_over(&self, _id: WindowId) -> Outcome<()> {
        Ok(())
    }

    /// Puts the button with that code through these states, of which true is down.
    fn push(&self, _button: u32, _states: &[bool]) -> Outcome<()> {
        Err(self.refusal())
    }

    /// Sees to it that the drag is put back if the daemon dies. Returns the guard, if that takes one.
    fn guard_drag(&self, _drag: Drag) -> Outcome<Option<DragGuard>> {
        Err(self.refusal())
    }

    /// Undoes what [`Self::guard_drag`] has told the compositor.
    fn forget_drag(&self) {}

    fn turn_wheel(&self, _is_vertical: bool, _notch: i32) -> Outcome<()> {
        Err(self.refusal())
    }

    fn keyboard(self: Arc<Self>, _run: &KeyRun) -> Outcome<Box<dyn Keyboard>> {
        Err(self.refusal())
    }

    fn grab_chords(&self) -> Outcome<()> {
        Err(self.refusal())
    }

    /// See [`PersonsKeyboard::tells_hardware`](foreclick_core::ports::PersonsKeyboard::tells_hardware).
    fn tells_hardware(&self) -> bool {
        true
    }

    fn describe_keyboards(&self) -> Outcome<String> {
        Err(self.refusal())
    }
}

/// One without an adapter, such as Hyprland.
pub struct Unknown(pub (Process, App));

impl Compositor for Unknown {
    fn is_lost(&self) -> bool {
        process::identify(self.0.0.pid).0 != self.0.0
    }

    fn layout(&self) -> Outcome<Layout> {
        Err(Reason::Unsupported.error(
            format!("the Wayland compositor {} does not tell where windows are or which has the focus, so there are no clicks, keys or pictures", quote(&self.0.1.name)),
            "Reading, `do --menu`, `do --script` and `run` work, approved in the console or with `foreclick approve`. For the rest, use GNOME, KDE Plasma 6, sway or X11.",
        ).into())
    }
}
