//! Which keys give what on the person's own layout, for a compositor that lets no device bring another.

#![allow(unsafe_code)]

use std::{ffi::CString, ptr};

use foreclick_core::{Error, Reason, Result, chord::Modifiers, gestures::Keypress};
use serde::Deserialize;
use xkbcommon_dl::{
    XkbCommon, xkb_context, xkb_context_flags, xkb_keymap, xkb_keymap_compile_flags, xkb_keymap_format,
    xkb_rule_names, xkbcommon_option,
};
use xkeysym::Keysym;

use super::compositor::meaning;

/// XKB's bits for Shift, CapsLock and AltGr.
const SHIFT: u32 = 1;
const CAPS_LOCK: u32 = 2;
const ALT_GR: u32 = 128;
const MAX_GROUPS: u32 = 4;
/// XKB numbers keys this much higher than the kernel.
const OFFSET: u32 = 8;
const NO_FLAGS: xkb_keymap_compile_flags = xkb_keymap_compile_flags::XKB_KEYMAP_COMPILE_NO_FLAGS;

/// Keys that are held together, in the kernel's numbers and in the order of their presses.
pub type Stroke = Vec<u32>;

#[derive(Debug, Default, Deserialize)]
pub struct LayoutName {
    pub layout: String,
    pub variant: String,
    pub options: String,
}

/// What decides the meaning of a key, besides the keys that are held.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Locks {
    /// Which of the keymap's layouts is on.
    pub group: u32,
    pub has_caps_lock: bool,
}

struct Entry {
    keysym: Keysym,
    code: u32,
    held: u32,
}

pub struct Keymap {
    /// As the locks are, with the fewest modifiers first.
    for_text: Vec<Entry>,
    /// Without CapsLock, and then the other layouts: apps take Ctrl with a Cyrillic letter for the Latin one.
    for_chords: Vec<Entry>,
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text.trim_end_matches('\0')).map_err(Error::internal)
}

impl Keymap {
    pub fn from_name(name: &LayoutName, has_caps_lock: bool) -> Result<Self> {
        let layout = c_string(&format!("{},us", name.layout))?;
        let (variant, options) = (c_string(&format!("{},", name.variant))?, c_string(&name.options)?);
        let names = xkb_rule_names {
            rules: ptr::null(),
            model: ptr::null(),
            layout: layout.as_ptr(),
            variant: variant.as_ptr(),
            options: options.as_ptr(),
        };
        // SAFETY: the names outlive the call.
        let compile =
            |xkb: &XkbCommon, context| unsafe { (xkb.xkb_keymap_new_from_names)(context, &names, NO_FLAGS) };
        Self::compiled(compile, Locks { group: 0, has_caps_lock })
    }

    /// From XKB's text format.
    pub fn from_text(text: &str, locks: Locks) -> Result<Self> {
        let (text, format) = (c_string(text)?, xkb_keymap_format::XKB_KEYMAP_FORMAT_TEXT_V1);
        // SAFETY: the text is terminated, and outlives the call.
        let compile = |xkb: &XkbCommon, context| unsafe {
            (xkb.xkb_keymap_new_from_string)(context, text.as_ptr(), format, NO_FLAGS)
        };
        Self::compiled(compile, locks)
    }

    fn compiled(
        compile: impl FnOnce(&XkbCommon, *mut xkb_context) -> *mut xkb_keymap,
        locks: Locks,
    ) -> Result<Self> {
        let unreadable =
            || Reason::Unsupported.error("the keyboard layout cannot be read", "Install libxkbcommon.");
        let xkb = xkbcommon_option().ok_or_else(unreadable)?;
        // SAFETY: each object is checked before it is used, and holds a reference to the one that it was made from.
        unsafe {
            let context = (xkb.xkb_context_new)(xkb_context_flags::XKB_CONTEXT_NO_ENVIRONMENT_NAMES);
            let keymap = if context.is_null() { ptr::null_mut() } else { compile(xkb, context) };
            let state = if keymap.is_null() { ptr::null_mut() } else { (xkb.xkb_state_new)(keymap) };
            (xkb.xkb_keymap_unref)(keymap);
            (xkb.xkb_context_unref)(context);
            if state.is_null() {
                return Err(unreadable());
            }
            let entries = |group: u32, locked: u32| {
                let mut found = Vec::new();
                for held in [0, SHIFT, ALT_GR, SHIFT | ALT_GR] {
                    (xkb.xkb_state_update_mask)(state, held, 0, locked, 0, 0, group);
                    let entry = |code| Entry {
                        keysym: Keysym::new((xkb.xkb_state_key_get_one_sym)(state, code + OFFSET)),
                        code,
                        held,
                    };
                    found.extend((1..256 - OFFSET).map(entry));
                }
                found
            };
            let for_text = entries(locks.group, if locks.has_caps_lock { CAPS_LOCK } else { 0 });
            let groups = std::iter::once(locks.group).chain(0..MAX_GROUPS);
            let for_chords = groups.flat_map(|group| entries(group, 0)).collect();
            (xkb.xkb_state_unref)(state);
            Ok(Self { for_text, for_chords })
        }
    }

    /// The presses or the releases of the modifiers' own keys.
    pub fn modifier_events(&self, held: Modifiers, is_down: bool) -> Result<Vec<(u32, bool)>> {
        let mut keys = self.strokes(Keypress::Chord(held.with_space()), false)?.concat();
        keys.pop();
        Ok(keys.into_iter().map(|key| (key, is_down)).collect())
    }

    /// `None` if the layout lacks the key.
    pub fn stroke(&self, key: Keypress) -> Option<Stroke> {
        let (Modifiers { ctrl, alt, shift, meta }, meant) = meaning(key);
        let text = meant.key_char().filter(|it| !it.is_control());
        let is_it = |it: &&Entry| {
            it.keysym == meant
                || (text.is_some() && it.keysym.key_char() == text && !it.keysym.is_keypad_key())
        };
        let entry = if ctrl || alt || meta { &self.for_chords } else { &self.for_text }.iter().find(is_it)?;
        let modifiers = [
            (ctrl, Keysym::Control_L),
            (alt, Keysym::Alt_L),
            (meta, Keysym::Super_L),
            (shift || entry.held & SHIFT != 0, Keysym::Shift_L),
            (entry.held & ALT_GR != 0, Keysym::ISO_Level3_Shift),
        ];
        let code_of =
            |keysym: Keysym| Some(self.for_text.iter().find(|it| it.keysym == keysym && it.held == 0)?.code);
        let held = modifiers.into_iter().filter(|(is_held, _)| *is_held).map(|(_, keysym)| code_of(keysym));
        held.chain([Some(entry.code)]).collect()
    }

    /// Ctrl+Shift+U, the character's number and a space, which GTK, Chromium and input methods turn into it.
    fn strokes_by_number(&self, character: char) -> Option<Vec<Stroke>> {
        let start = Keypress::Chord("ctrl+shift+u".parse().ok()?);
        let number = format!("{:x} ", u32::from(character));
        std::iter::once(start)
            .chain(number.chars().map(Keypress::Character))
            .map(|key| self.stroke(key))
            .collect()
    }

    /// The strokes that give the key, by its number if need be and if the control `takes_code_points`.
    pub fn strokes(&self, key: Keypress, takes_code_points: bool) -> Result<Vec<Stroke>> {
        let by_number = || match key {
            Keypress::Character(character) if takes_code_points => self.strokes_by_number(character),
            _ => None,
        };
        // The character itself stays out of the message, since it may be of a password.
        self.stroke(key).map(|stroke| vec![stroke]).or_else(by_number).ok_or_else(|| {
            Reason::Unsupported.error(
                "a character is not on the keyboard layout, and this control has no other way to take it; nothing was typed",
                "Switch to a layout that has it.",
            )
        })
    }
}

/// Each key's presses and releases, of which true is down.
pub fn key_events(strokes: &[Stroke]) -> Vec<(u32, bool)> {
    let of_stroke = |stroke: &Stroke| {
        let presses = stroke.iter().map(|code| (*code, true));
        presses.chain(stroke.iter().rev().map(|code| (*code, false))).collect::<Vec<_>>()
    };
    strokes.iter().flat_map(of_stroke).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keymap(layout: &str, options: &str, has_caps_lock: bool) -> Keymap {
        let name = LayoutName { layout: layout.into(), options: options.into(), ..LayoutName::default() };
        Keymap::from_name(&name, has_caps_lock).unwrap()
    }

    fn chord(text: &str) -> Keypress {
        Keypress::Chord(text.parse().unwrap())
    }

    #[test]
    fn a_layout_has_its_own_letters_in_their_own_places() {
        let typed = |layout, character| keymap(layout, "", false).stroke(Keypress::Character(character));
        assert_eq!([typed("us", 'y'), typed("de", 'y')], [Some(vec![21]), Some(vec![44])]);
        assert_eq!([typed("de", '@'), typed("ru", 'Ж')], [Some(vec![84, 16]), Some(vec![42, 39])]);
        assert_eq!([typed("us", 'ü'), typed("ru", 's')], [None, None]);
    }

    #[test]
    fn locks_and_options_are_allowed_for() {
        let locked = keymap("us", "", true);
        assert_eq!(locked.stroke(Keypress::Character('a')), Some(vec![42, 30]));
        assert_eq!(locked.stroke(chord("ctrl+a")), Some(vec![29, 30]));
        assert_eq!(keymap("ru", "ctrl:swapcaps", false).stroke(chord("ctrl+s")), Some(vec![58, 31]));
    }

    #[test]
    fn a_character_is_typed_by_its_number_only_where_that_is_understood() {
        let (us, syllable) = (keymap("us", "", false), Keypress::Character('가'));
        let number = [vec![29, 42, 22], vec![30], vec![46], vec![11], vec![11], vec![57]];
        assert_eq!(us.strokes(syllable, true).unwrap(), number);
        assert_eq!(us.strokes(syllable, false).unwrap_err().reason, Reason::Unsupported);
    }
}
