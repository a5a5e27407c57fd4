//! The virtual keyboard's own layout: the US one, with whatever else is typed put on its keys with AltGr.
//! So the person's layout and CapsLock make no difference.
//!
//! Only keys for writing will do. Chromium takes any other by its place, as for Back or Reload, or drops it.

use std::fmt::Write;

use xkeysym::Keysym;

use foreclick_core::gestures::Keypress;

use crate::linux::wayland::compositor::meaning;

/// Each row's first key in the kernel's numbers, and what its keys give without Shift and with it.
const ROWS: [(u32, &str, &str); 5] = [
    (2, "1234567890-=", "!@#$%^&*()_+"),
    (16, "qwertyuiop[]", "QWERTYUIOP{}"),
    (30, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (43, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
    (57, " ", ""),
];

const NAMED: [(Keysym, u32); 17] = [
    (Keysym::Escape, 1),
    (Keysym::BackSpace, 14),
    (Keysym::Tab, 15),
    (Keysym::Return, 28),
    (Keysym::F11, 87),
    (Keysym::F12, 88),
    (Keysym::Home, 102),
    (Keysym::Up, 103),
    (Keysym::Page_Up, 104),
    (Keysym::Left, 105),
    (Keysym::Right, 106),
    (Keysym::End, 107),
    (Keysym::Down, 108),
    (Keysym::Page_Down, 109),
    (Keysym::Insert, 110),
    (Keysym::Delete, 111),
    (Keysym::Menu, 127),
];
const F1: u32 = 59;

/// Each row's name in XKB, its first key in the kernel's numbers, and its length.
const SPARE_ROWS: [(&str, u32, u32); 4] = [("AE", 2, 12), ("AD", 16, 12), ("AC", 30, 11), ("AB", 44, 10)];

/// The key that US keyboards lack beside the left Shift. It is for chords, since an app may take
/// Ctrl and AltGr with a letter's key for that letter's shortcut.
const CHORD_KEY: u32 = 86;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Plain,
    Shift,
    AltGr,
}

struct Spare {
    name: String,
    code: u32,
    keysym: Keysym,
}

pub struct Keymap {
    /// The longest unused first.
    spare: Vec<Spare>,
    on_chord_key: Keysym,
}

impl Default for Keymap {
    fn default() -> Self {
        let keys = SPARE_ROWS.into_iter().flat_map(|(row, first, length)| {
            (0..length).map(move |place| Spare {
                name: format!("{row}{:02}", place + 1),
                code: first + place,
                keysym: Keysym::NoSymbol,
            })
        });
        Self { spare: keys.collect(), on_chord_key: Keysym::less }
    }
}

fn us_key_for(keysym: Keysym) -> Option<(u32, Level)> {
    let in_row = |&(first, plain, shifted): &(u32, &str, &str)| {
        let place = |row: &str| {
            (first..).zip(row.chars()).find(|(_, it)| u32::from(*it) == keysym.raw()).map(|(code, _)| code)
        };
        place(plain).map(|code| (code, Level::Plain)).or(place(shifted).map(|code| (code, Level::Shift)))
    };
    let function =
        keysym.raw().checked_sub(Keysym::F1.raw()).filter(|number| *number < 10).map(|number| F1 + number);
    let named = NAMED.iter().find(|(own, _)| *own == keysym).map(|(_, code)| *code);
    ROWS.iter().find_map(in_row).or(function.or(named).map(|code| (code, Level::Plain)))
}

impl Keymap {
    pub fn key_for(&self, key: Keypress) -> Option<(u32, Level)> {
        let keysym = meaning(key).1;
        us_key_for(keysym).or_else(|| match key {
            Keypress::Chord(_) => (self.on_chord_key == keysym).then_some((CHORD_KEY, Level::Plain)),
            Keypress::Character(_) => {
                self.spare.iter().find(|spare| spare.keysym == keysym).map(|spare| (spare.code, Level::AltGr))
            }
        })
    }

    /// True if the layout has changed.
    pub fn make_room_for(&mut self, key: Keypress) -> bool {
        let keysym = meaning(key).1;
        let is_new = self.key_for(key).is_none();
        if let Keypress::Chord(_) = key {
            if is_new {
                self.on_chord_key = keysym;
            }
        } else if let Some(place) = self.spare.iter().position(|spare| is_new || spare.keysym == keysym) {
            let spare = self.spare.remove(place);
            self.spare.push(Spare { keysym, ..spare });
        }
        is_new
    }

    /// In XKB's text format, and terminated.
    pub fn text(&self) -> String {
        let mut keys =
            format!(r#"replace key <LSGT> {{ type = "ONE_LEVEL", [ {:#x} ] }}; "#, self.on_chord_key.raw());
        for Spare { name, keysym, .. } in self.spare.iter().filter(|spare| spare.keysym != Keysym::NoSymbol) {
            // NoSymbol keeps what the level had.
            let levels = format!("NoSymbol, NoSymbol, {:#x}", keysym.raw());
            let _ = write!(keys, r#"override key <{name}> {{ type = "THREE_LEVEL", [ {levels} ] }}; "#);
        }
        format!(
            "xkb_keymap {{ xkb_keycodes {{ include \"evdev\" }}; xkb_types {{ include \"complete\" }}; \
             xkb_compat {{ include \"complete\" }}; xkb_symbols {{ include \"pc+us\" {keys}}}; }};\0"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chord(text: &str) -> Keypress {
        Keypress::Chord(text.parse().unwrap())
    }

    #[test]
    fn a_spare_key_is_reused_only_after_all_the_others() {
        let mut keymap = Keymap::default();
        let syllable = |number: u32| Keypress::Character(char::from_u32(0xac00 + number).unwrap());
        assert_eq!(
            [Keypress::Character('s'), Keypress::Character('?'), chord("f2")].map(|it| keymap.key_for(it)),
            [Some((31, Level::Plain)), Some((53, Level::Shift)), Some((60, Level::Plain))]
        );
        assert!((0..45).all(|number| keymap.make_room_for(syllable(number))));
        assert!(!keymap.make_room_for(syllable(0)) && keymap.make_room_for(syllable(45)));
        assert_eq!(
            [0, 1, 45].map(|number| keymap.key_for(syllable(number))),
            [Some((2, Level::AltGr)), None, Some((3, Level::AltGr))]
        );
    }

    #[test]
    fn a_chord_never_goes_on_the_key_of_another_shortcut() {
        let mut keymap = Keymap::default();
        assert!(keymap.make_room_for(Keypress::Character('é')) && keymap.make_room_for(chord("ctrl+é")));
        assert!(!keymap.make_room_for(chord("ctrl+s")));
        assert_eq!(keymap.key_for(chord("ctrl+é")), Some((CHORD_KEY, Level::Plain)));
    }
}
