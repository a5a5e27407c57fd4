//! Keys on the person's layout, and what that lacks as an input method would give it.

use std::sync::Arc;

use foreclick_core::{
    Reason,
    gestures::{KeyRun, Keypress},
};

use super::Gnome;
use crate::linux::{
    display::Outcome,
    wayland::{
        compositor::{Keyboard, Layout},
        keymap::{Keymap, key_events},
    },
};

pub struct Keys {
    gnome: Arc<Gnome>,
    keymap: Keymap,
    keyboard_state: String,
    takes_code_points: bool,
    /// The Shell can hand the focused control any text.
    takes_text: bool,
    is_under_an_input_method: bool,
    /// We have switched the input method to Latin letters, and must switch it back.
    has_switched_mode: bool,
    has_latin_mode: bool,
}

impl Keys {
    pub fn open(gnome: Arc<Gnome>, run: &KeyRun) -> Outcome<Self> {
        let now = gnome.state()?;
        let mut keys = Self {
            keymap: Keymap::from_name(&now.source.layout, now.has_caps_lock())?,
            keyboard_state: now.keyboard_state(),
            takes_code_points: run.takes_code_points,
            takes_text: now.takes_text,
            is_under_an_input_method: now.source.is_an_input_method,
            has_switched_mode: false,
            has_latin_mode: false,
            gnome,
        };
        for key in run.keys.iter().filter(|key| keys.as_text(**key).is_none()) {
            keys.keymap.strokes(*key, run.takes_code_points)?;
        }
        if keys.is_under_an_input_method && !keys.takes_text && run.has_text() {
            let was_composing: Option<bool> = keys.gnome.wait(keys.gnome.extension.ask("compose", false))?;
            (keys.has_latin_mode, keys.has_switched_mode) =
                (was_composing.is_some(), was_composing == Some(true));
        }
        Ok(keys)
    }

    /// The character, if it is to be handed over as text. A key is closer to what a person does.
    fn as_text(&self, key: Keypress) -> Option<char> {
        let Keypress::Character(character) = key else { return None };
        let needs_it = self.is_under_an_input_method || self.keymap.stroke(key).is_none();
        (self.takes_text && needs_it && !character.is_control()).then_some(character)
    }
}

impl Keyboard for Keys {
    fn gets_past_input_methods(&self) -> bool {
        self.is_under_an_input_method && (self.takes_text || self.has_latin_mode)
    }

    fn keyboard_state(&self) -> Option<&str> {
        Some(&self.keyboard_state)
    }

    fn press(&mut self, key: Keypress, layout: &Layout) -> Outcome<()> {
        let extension = &self.gnome.extension;
        let window = layout.windows.iter().find(|it| it.window.focused).map(|it| it.window.id.0);
        if let Some(character) = self.as_text(key) {
            return self.gnome.wait(async {
                // Without the person's yes to remote control, text does not go in either.
                self.gnome.portal.session().await?;
                let is_taken: bool = extension.ask("commit", (window, character)).await?;
                is_taken
                    .then_some(())
                    .ok_or_else(|| Reason::FocusDrift.drift("the control no longer takes text"))
            });
        }
        for stroke in self.keymap.strokes(key, self.takes_code_points)? {
            let events = key_events(&[stroke]);
            let (presses, releases) = events.split_at(events.len() / 2);
            self.gnome.send_unbroken(window, async |input| {
                let pressed = input.send_keys(presses).await;
                // Released any sooner, Ctrl+V can come back from IBus as a plain v.
                let _ = extension.ask::<()>("keys_taken", ()).await;
                pressed.and(input.send_keys(releases).await)
            })?;
        }
        Ok(())
    }

    fn has_borrowed(&self) -> bool {
        self.has_switched_mode
    }

    fn give_back(&mut self) {
        if std::mem::take(&mut self.has_switched_mode) {
            let _ = self.gnome.wait(self.gnome.extension.ask::<Option<bool>>("compose", true));
        }
    }
}
