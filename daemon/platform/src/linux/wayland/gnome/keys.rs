//! Keys through the portal, which drops any that the person's layout lacks without a word. So each is
//! looked up there first.

#![allow(unsafe_code)]

use std::{collections::HashMap, ffi::CString, ptr, sync::Arc};

use foreclick_core::{Reason, chord::Key, gestures::Keypress};
use xkbcommon_dl::{xkb_context_flags, xkb_keymap_compile_flags, xkb_rule_names, xkbcommon_option};
use xkeysym::Keysym;

use super::{Gnome, extension::Snapshot};
use crate::linux::{
    display::{Fault, Outcome},
    wayland::compositor::{Keyboard, Layout, meaning},
};

/// Plain, with Shift, and with AltGr.
const LEVELS: u32 = 3;

/// Every keysym that GNOME can type on the layout, which is written as in `de+nodeadkeys`.
fn keysyms_of(layout: &str) -> Option<Vec<Keysym>> {
    let (layout, variant) = layout.split_once('+').unwrap_or((layout, ""));
    let (xkb, layout, variant) =
        (xkbcommon_option()?, CString::new(layout).ok()?, CString::new(variant).ok()?);
    let names = xkb_rule_names {
        rules: ptr::null(),
        model: ptr::null(),
        layout: layout.as_ptr(),
        variant: variant.as_ptr(),
        options: ptr::null(),
    };
    let mut found = Vec::new();
    // SAFETY: the names outlive the call, each object is checked before it is used, and a keysym is read only if there is one.
    unsafe {
        let context = Some((xkb.xkb_context_new)(xkb_context_flags::XKB_CONTEXT_NO_ENVIRONMENT_NAMES))
            .filter(|it| !it.is_null())?;
        let keymap = (xkb.xkb_keymap_new_from_names)(
            context,
            &names,
            xkb_keymap_compile_flags::XKB_KEYMAP_COMPILE_NO_FLAGS,
        );
        (xkb.xkb_context_unref)(context);
        if keymap.is_null() {
            return None;
        }
        for (level, key) in (0..LEVELS).flat_map(|level| (8..=255).map(move |key| (level, key))) {
            let mut keysyms = ptr::null();
            if (xkb.xkb_keymap_key_get_syms_by_level)(keymap, key, 0, level, &mut keysyms) == 1 {
                found.push(Keysym::new(*keysyms));
            }
        }
        (xkb.xkb_keymap_unref)(keymap);
    }
    Some(found)
}

pub struct Keys {
    gnome: Arc<Gnome>,
    /// From what is meant to the layout's own name for it.
    keysyms: HashMap<Keysym, Keysym>,
    keyboard_state: String,
}

fn untypable(why: String, remedy: &str) -> Fault {
    Reason::Unsupported
        .error(format!("GNOME cannot type that here, since {why}; nothing was typed"), remedy)
        .into()
}

impl Keys {
    pub fn for_typing(gnome: Arc<Gnome>, now: &Snapshot, keys: &[Keypress]) -> Outcome<Self> {
        let layout = now.source.as_ref().map_or("us", |source| &source.layout);
        let on_layout = keysyms_of(layout).ok_or_else(|| {
            untypable(format!("the layout {layout} cannot be read"), "Install libxkbcommon.")
        })?;
        let mut keysyms = HashMap::new();
        for key in keys {
            let (modifiers, meant) = meaning(*key);
            let text = match *key {
                Keypress::Character(it) => Some(it),
                Keypress::Chord(chord) => {
                    if let Key::Character(it) = chord.key {
                        Some(it)
                    } else {
                        None
                    }
                }
            }
            .filter(|it| !it.is_control());
            let is_a_command = modifiers.ctrl || modifiers.alt || modifiers.meta;
            if let Some(text) = text
                && !is_a_command
            {
                if now.source.as_ref().is_some_and(|source| source.kind != "xkb") {
                    return Err(untypable("an input method is on".to_owned(), "Switch to a plain layout."));
                }
                if now.has_caps_lock() && text.is_alphabetic() {
                    return Err(untypable("CapsLock is on".to_owned(), "Switch it off."));
                }
            }
            let is_it = |own: &&Keysym| {
                **own == meant || (text.is_some() && own.key_char() == text && !own.is_keypad_key())
            };
            // The character itself stays out of the message, since it may be of a password.
            let missing = || {
                untypable(
                    format!("a character is not on the layout {layout}"),
                    "Switch to a layout that has it. Fields of GTK and Qt apps take any text.",
                )
            };
            keysyms.insert(meant, *on_layout.iter().find(is_it).ok_or_else(missing)?);
        }
        Ok(Self { gnome, keysyms, keyboard_state: now.keyboard_state() })
    }
}

impl Keyboard for Keys {
    fn check(&self, layout: &Layout) -> Outcome<()> {
        if layout.keyboard_state != self.keyboard_state {
            return Err(Reason::FocusDrift.drift("the keyboard layout or CapsLock changed").into());
        }
        Ok(())
    }

    fn press(&mut self, key: Keypress) -> Outcome<()> {
        let (modifiers, meant) = meaning(key);
        let wanted = [
            (modifiers.ctrl, Keysym::Control_L),
            (modifiers.alt, Keysym::Alt_L),
            (modifiers.meta, Keysym::Super_L),
            (modifiers.shift, Keysym::Shift_L),
        ];
        let held = wanted.into_iter().filter(|(is_held, _)| *is_held).map(|(_, keysym)| keysym);
        let keys: Vec<Keysym> = held.chain(self.keysyms.get(&meant).copied()).collect();
        self.gnome.send_unbroken(async |session| session.press(&keys).await)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_has_its_own_letters_and_no_others() {
        let has = |layout, keysym| keysyms_of(layout).unwrap().contains(&keysym);
        assert!(
            has("de+nodeadkeys", Keysym::udiaeresis)
                && has("de", Keysym::at)
                && has("ru", Keysym::Cyrillic_ZHE)
        );
        assert!(!has("us", Keysym::udiaeresis) && !has("ru", Keysym::s));
    }
}
