//! Virtual-key codes.

use foreclick_core::chord::{Chord, Key, Modifiers, NamedKey};

const SHIFT: u16 = 0xa0;
const CTRL: u16 = 0xa2;
const ALT: u16 = 0xa4;
const WINDOWS: u16 = 0x5b;
const F1: u16 = 0x70;

/// Left and right.
pub const MODIFIERS: [u16; 8] = [SHIFT, SHIFT + 1, CTRL, CTRL + 1, ALT, ALT + 1, WINDOWS, WINDOWS + 1];

/// Marks the scan code of the Ctrl that Windows makes up for AltGr.
const MADE_UP: u32 = 0x200;

/// AltGr is not Ctrl+Alt here, or typing a backslash on a German keyboard would be the stop chord.
pub fn modifier(code: u16, scan_code: u32) -> Option<Modifiers> {
    let is = |left: u16, either: u16| [left, left + 1, either].contains(&code);
    let (shift, ctrl, alt, meta) = (is(SHIFT, 0x10), is(CTRL, 0x11), is(ALT, 0x12), is(WINDOWS, WINDOWS));
    (shift || ctrl || alt || meta).then_some(Modifiers {
        shift,
        ctrl: ctrl && scan_code & MADE_UP == 0,
        alt,
        meta,
    })
}

/// Without the flag, these are the number pad's keys.
pub fn is_extended(code: u16) -> bool {
    matches!(code, 0x21..=0x28 | 0x2d | 0x2e | 0x5b..=0x5d)
}

fn named(key: NamedKey) -> u16 {
    match key {
        NamedKey::Backspace => 0x08,
        NamedKey::Tab => 0x09,
        NamedKey::Enter => 0x0d,
        NamedKey::Escape => 0x1b,
        NamedKey::Space => 0x20,
        NamedKey::PageUp => 0x21,
        NamedKey::PageDown => 0x22,
        NamedKey::End => 0x23,
        NamedKey::Home => 0x24,
        NamedKey::Left => 0x25,
        NamedKey::Up => 0x26,
        NamedKey::Right => 0x27,
        NamedKey::Down => 0x28,
        NamedKey::Insert => 0x2d,
        NamedKey::Delete => 0x2e,
        NamedKey::Menu => 0x5d,
    }
}

/// The key, and the modifiers that the layout needs for it. `scan` is `VkKeyScanExW`.
pub fn locate(key: Key, scan: impl Fn(u16) -> i16) -> Option<(u16, Modifiers)> {
    let code = match key {
        Key::Named(key) => named(key),
        Key::Function(number) => F1 + u16::from(number) - 1,
        // Shortcuts go by these codes on every layout, Russian and French too.
        Key::Character(character) if character.is_ascii_alphanumeric() => {
            character.to_ascii_uppercase() as u16
        }
        Key::Character(character) => {
            let [code, held] =
                Some(scan(u16::try_from(character).ok()?)).filter(|found| *found != -1)?.to_le_bytes();
            return Some((
                code.into(),
                Modifiers { shift: held & 1 != 0, ctrl: held & 2 != 0, alt: held & 4 != 0, meta: false },
            ));
        }
    };
    Some((code, Modifiers::default()))
}

/// The keys to press, in order.
pub fn of_chord(chord: Chord, scan: impl Fn(u16) -> i16) -> Option<Vec<u16>> {
    let (code, needed) = locate(chord.key, scan)?;
    Some([of_modifiers(chord.modifiers.with(needed)), vec![code]].concat())
}

pub fn of_modifiers(held: Modifiers) -> Vec<u16> {
    let modifiers = [(held.ctrl, CTRL), (held.alt, ALT), (held.shift, SHIFT), (held.meta, WINDOWS)];
    modifiers.into_iter().filter_map(|(is_held, code)| is_held.then_some(code)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chord_follows_the_layout_only_for_signs() {
        let layout = |character: u16| if character == u16::from(b'+') { 0x01bb } else { -1 };
        let keys = |chord: &str| of_chord(chord.parse().unwrap(), layout);
        assert_eq!(keys("ctrl+s"), Some(vec![CTRL, 0x53]));
        assert_eq!(keys("ctrl++"), Some(vec![CTRL, SHIFT, 0xbb]));
        assert_eq!(keys("win+f24"), Some(vec![WINDOWS, 0x87]));
        assert_eq!([keys("ctrl+é"), keys("ctrl+😀")], [None, None]);
    }

    #[test]
    fn altgr_is_not_ctrl() {
        assert_eq!([0x1d, 0x21d].map(|scan_code| modifier(CTRL, scan_code).unwrap().ctrl), [true, false]);
        assert_eq!(modifier(0x5d, 0), None);
    }
}
