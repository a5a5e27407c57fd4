//! The X server as the desktop's window system.

use std::{
    process::Stdio,
    sync::{Arc, atomic::Ordering},
};

use foreclick_core::{
    chord::Modifiers,
    desktop::{Surface, Window, WindowId},
    geometry::Point,
    gestures::{Drag, KeyRun, Keypress, PointerEvent},
    image::Image,
    permit::Permit,
    ports::ProbeResult,
};
use xkeysym::Keysym;

use super::{Server, keymap::Layout};
use crate::drag_guard::{self, DragGuard};
use crate::linux::{
    display::{Framing, Listing, Outcome, Typist, WindowSystem},
    input_method, keysyms,
    session::set_environment,
};

pub struct X11(pub(super) Arc<Server>);

struct Keys {
    server: Arc<Server>,
    layout: Layout,
    /// An input method would make other characters of the layout's own keys.
    avoids_composing: bool,
}

impl Keys {
    fn keysym(&self, character: char) -> Keysym {
        if self.avoids_composing {
            input_method::passed_keysym(character)
        } else {
            keysyms::of_character(character)
        }
    }
}

impl Typist for Keys {
    fn make_room_for(&mut self, key: Keypress) -> Outcome<bool> {
        let keysym = match key {
            Keypress::Character(character) => self.keysym(character),
            Keypress::Chord(chord) => keysyms::of_key(chord.key),
        };
        self.layout.make_room_for(&self.server, keysym)
    }

    fn press(&mut self, permit: &Permit, window: &Window, key: Keypress) -> Outcome<()> {
        let stroke = match key {
            Keypress::Character(character) => self.layout.stroke(self.keysym(character))?,
            Keypress::Chord(chord) => self.layout.chord(chord)?,
        };
        self.server.press(permit, window, &stroke)
    }

    fn give_back(&mut self) -> Outcome<()> {
        self.server.give_back_keys()
    }

    fn has_borrowed(&self) -> bool {
        self.layout.has_borrowed()
    }
}

impl WindowSystem for X11 {
    fn describe(&self) -> Outcome<String> {
        Ok("X11".to_owned())
    }

    fn is_lost(&self) -> bool {
        self.0.lost.load(Ordering::Relaxed)
    }

    fn x11(&self) -> Option<&Arc<Server>> {
        Some(&self.0)
    }

    fn windows(&self) -> Outcome<Option<Listing>> {
        Ok(Some(Listing { desktop: self.0.desktop()?, maybe_modal: Vec::new() }))
    }

    fn may_send_input(&self) -> Outcome<bool> {
        Ok(true)
    }

    fn typist(&self, run: &KeyRun) -> Outcome<Box<dyn Typist>> {
        // A desktop for agents has no input method.
        let avoids_composing =
            run.has_text() && self.0.persistent.session.is_none() && input_method::is_composing();
        Ok(Box::new(Keys { server: self.0.clone(), layout: self.0.layout()?, avoids_composing }))
    }

    fn surface_at(&self, point: Point) -> Outcome<Surface> {
        self.0.surface_at(point)
    }

    fn framing(&self, id: WindowId) -> Outcome<Framing> {
        self.0.framing(id)
    }

    fn object_path(&self, id: WindowId) -> Outcome<Option<String>> {
        self.0.object_path(id)
    }

    fn has_keyboard_focus(&self, window: &Window) -> Outcome<bool> {
        self.0.has_keyboard_focus(window)
    }

    fn is_active(&self, id: WindowId) -> Outcome<bool> {
        self.0.is_active(id)
    }

    fn capture(&self, window: &Window) -> Outcome<Image> {
        self.0.capture(window)
    }

    fn activate(&self, permit: &Permit, id: WindowId) -> Outcome<()> {
        self.0.activate(permit, id)
    }

    fn close(&self, permit: &Permit, id: WindowId) -> Outcome<()> {
        self.0.close(permit, id)
    }

    fn maximize(&self, permit: &Permit, id: WindowId) -> Outcome<()> {
        self.0.maximize(permit, id)
    }

    fn send(&self, permit: &Permit, at: &ProbeResult, event: PointerEvent, held: Modifiers) -> Outcome<()> {
        self.0.send(permit, at, event, held)
    }

    fn hold(&self, permit: &Permit, at: &ProbeResult, drag: Drag) -> Outcome<Option<DragGuard>> {
        let mut command = drag_guard::command()?;
        if let Some(session) = &self.0.persistent.session {
            set_environment(&mut command, &session.environment);
        }
        let mut guard = DragGuard::start_as(command, Stdio::null())?;
        // Here the guard goes by what the server has noted, so it can be armed before the grab.
        guard.arm(drag)?;
        if let Err(fault) = self.0.hold(permit, at, drag) {
            guard.dismiss();
            return Err(fault);
        }
        Ok(Some(guard))
    }

    fn move_held(&self, permit: &Permit, point: Point) -> Outcome<()> {
        self.0.move_held(permit, point)
    }

    fn finish_drag(&self, drag: Drag) -> Outcome<()> {
        self.0.finish_drag(drag)
    }

    fn cancel_drag(&self, drag: Drag) -> Outcome<()> {
        self.0.cancel_drag(drag)
    }

    fn grab_chords(&self) -> Outcome<()> {
        self.0.grab_chords()
    }

    fn describe_keyboards(&self) -> Outcome<String> {
        self.0.describe_keyboards()
    }
}
