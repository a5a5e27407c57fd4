//! One run of keys on any compositor: the checks before each, and the input method set aside meanwhile.

use std::sync::Arc;

use foreclick_core::{
    Reason,
    desktop::Window,
    gestures::{KeyRun, Keypress},
    permit::Permit,
};

use super::{
    compositor::{Compositor, Keyboard},
    ready_layout,
};
use crate::linux::{
    display::{Outcome, Typist},
    input_method::Suspended,
};

pub struct Keys {
    compositor: Arc<dyn Compositor>,
    keyboard: Box<dyn Keyboard>,
    suspended: Option<Suspended>,
}

impl Keys {
    pub fn open(compositor: &Arc<dyn Compositor>, run: &KeyRun) -> Outcome<Self> {
        let keyboard = compositor.clone().keyboard(run)?;
        let could_be_composed = run.has_text() && !keyboard.gets_past_input_methods();
        let suspended = if could_be_composed { Suspended::suspend()? } else { None };
        Ok(Self { compositor: compositor.clone(), keyboard, suspended })
    }
}

impl Typist for Keys {
    fn make_room_for(&mut self, key: Keypress) -> Outcome<bool> {
        self.keyboard.make_room_for(key)
    }

    fn press(&mut self, permit: &Permit, window: &Window, key: Keypress) -> Outcome<()> {
        let layout = ready_layout(&*self.compositor, &Window { is_dock: false, ..window.clone() })?;
        if self.keyboard.keyboard_state().is_some_and(|state| state != layout.keyboard_state) {
            return Err(Reason::FocusDrift.drift("the keyboard layout or CapsLock changed").into());
        }
        permit.checkpoint()?;
        self.keyboard.press(key, &layout)
    }

    fn has_borrowed(&self) -> bool {
        self.suspended.is_some() || self.keyboard.has_borrowed()
    }

    fn give_back(&mut self) -> Outcome<()> {
        self.keyboard.give_back();
        Ok(self.suspended.take().map_or(Ok(()), Suspended::resume)?)
    }
}
