//! Virtual key codes, which name places on the keyboard, and the flags of events.

use foreclick_core::chord::{Chord, Key, Modifiers, NamedKey};

/// Each has its flag in an event, and a left and a right key with flags of their own.
struct Modifier {
    meaning: Modifiers,
    flag: u64,
    keys: [(u16, u64); 2],
}

const NONE: Modifiers = Modifiers { ctrl: false, alt: false, shift: false, meta: false };
const MODIFIERS: [Modifier; 4] = [
    Modifier {
        meaning: Modifiers { ctrl: true, ..NONE },
        flag: 1 << 18,
        keys: [(0x3b, 0x01), (0x3e, 0x2000)],
    },
    Modifier { meaning: Modifiers { alt: true, ..NONE }, flag: 1 << 19, keys: [(0x3a, 0x20), (0x3d, 0x40)] },
    Modifier {
        meaning: Modifiers { shift: true, ..NONE },
        flag: 1 << 17,
        keys: [(0x38, 0x02), (0x3c, 0x04)],
    },
    Modifier { meaning: Modifiers { meta: true, ..NONE }, flag: 1 << 20, keys: [(0x37, 0x08), (0x36, 0x10)] },
];

pub const MODIFIER_FLAGS: u64 = 0b1111 << 17;

/// F1 to F20.
const FUNCTION_KEYS: [u16; 20] = [
    0x7a, 0x78, 0x63, 0x76, 0x60, 0x61, 0x62, 0x64, 0x65, 0x6d, 0x67, 0x6f, 0x69, 0x6b, 0x71, 0x6a, 0x40,
    0x4f, 0x50, 0x5a,
];

/// Those that write something, without the number pad.
pub const MAIN_KEYS: std::ops::RangeInclusive<u16> = 0x00..=0x32;

/// What a key writes in the person's layout.
#[derive(Clone, Copy)]
pub struct Legend {
    pub code: u16,
    pub character: char,
    pub is_shifted: bool,
}

/// A key goes down or up, and these flags hold afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stroke {
    pub code: u16,
    pub is_down: bool,
    pub flags: u64,
}

/// For an event of changed flags: which modifier the key is, and whether it is now down.
pub fn modifier(code: u16, flags: u64) -> Option<(Modifiers, bool)> {
    MODIFIERS.iter().find_map(|Modifier { meaning, flag, keys }| {
        let (_, own) = keys.iter().find(|(key, _)| *key == code)?;
        // Some keyboards do not say which side it is.
        let has_side = flags & (keys[0].1 | keys[1].1) != 0;
        Some((*meaning, flags & flag != 0 && (!has_side || flags & own != 0)))
    })
}

fn named(key: NamedKey) -> u16 {
    match key {
        NamedKey::Enter => 0x24,
        NamedKey::Tab => 0x30,
        NamedKey::Space => 0x31,
        NamedKey::Backspace => 0x33,
        NamedKey::Escape => 0x35,
        NamedKey::Menu => 0x6e,
        NamedKey::Insert => 0x72,
        NamedKey::Home => 0x73,
        NamedKey::PageUp => 0x74,
        NamedKey::Delete => 0x75,
        NamedKey::End => 0x77,
        NamedKey::PageDown => 0x79,
        NamedKey::Left => 0x7b,
        NamedKey::Right => 0x7c,
        NamedKey::Down => 0x7d,
        NamedKey::Up => 0x7e,
    }
}

/// The key, and whether the layout needs Shift for it.
pub fn locate(key: Key, layout: &[Legend]) -> Option<(u16, bool)> {
    match key {
        Key::Named(key) => Some((named(key), false)),
        Key::Function(number) => Some((*FUNCTION_KEYS.get(usize::from(number).checked_sub(1)?)?, false)),
        Key::Character(character) => {
            let legends = layout.iter().filter(|legend| legend.character == character);
            legends.min_by_key(|legend| legend.is_shifted).map(|legend| (legend.code, legend.is_shifted))
        }
    }
}

pub fn of_chord(chord: Chord, layout: &[Legend]) -> Option<Vec<Stroke>> {
    let (code, shift) = locate(chord.key, layout)?;
    let held = chord.modifiers.with(Modifiers { shift, ..NONE });
    let modifiers = MODIFIERS.iter().filter(|modifier| held.with(modifier.meaning) == held);
    let (mut presses, mut releases, mut flags) = (Vec::new(), Vec::new(), 0);
    for (code, flag) in modifiers.map(|it| (it.keys[0].0, it.flag | it.keys[0].1)).chain([(code, 0)]) {
        releases.push(Stroke { code, is_down: false, flags });
        flags |= flag;
        presses.push(Stroke { code, is_down: true, flags });
    }
    Some(presses.into_iter().chain(releases.into_iter().rev()).collect())
}

/// What an event of the pointer carries while those keys are held.
pub fn flags_of(held: Modifiers) -> u64 {
    let modifiers = MODIFIERS.iter().filter(|modifier| held.with(modifier.meaning) == held);
    modifiers.fold(0, |flags, modifier| flags | modifier.flag | modifier.keys[0].1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From a French keyboard, whose A is where an American one has Q.
    const LAYOUT: [Legend; 2] = [
        Legend { code: 0x0c, character: 'a', is_shifted: false },
        Legend { code: 0x12, character: '1', is_shifted: true },
    ];

    fn strokes(chord: &str) -> Option<Vec<(u16, bool, u64)>> {
        let strokes = of_chord(chord.parse().unwrap(), &LAYOUT)?;
        Some(strokes.into_iter().map(|it| (it.code, it.is_down, it.flags)).collect())
    }

    #[test]
    fn a_chord_follows_the_layout_and_leaves_nothing_held() {
        let command = 0x10_0008;
        assert_eq!(
            strokes("cmd+a").unwrap(),
            [(0x37, true, command), (0x0c, true, command), (0x0c, false, command), (0x37, false, 0)]
        );
        assert_eq!(strokes("ctrl+1").unwrap()[2], (0x12, true, 0x6_0003));
        assert_eq!(strokes("f5").unwrap(), [(0x60, true, 0), (0x60, false, 0)]);
        assert_eq!([strokes("f21"), strokes("cmd+z")], [None, None]);
    }

    #[test]
    fn one_shift_can_go_up_while_the_other_is_held() {
        let is_down = |code, flags| modifier(code, flags).map(|(_, is_down)| is_down);
        assert_eq!([is_down(0x38, 0x2_0004), is_down(0x3c, 0x2_0004)], [Some(false), Some(true)]);
        assert_eq!(
            [is_down(0x38, 0x2_0000), is_down(0x38, 0), is_down(0x39, 0)],
            [Some(true), Some(false), None]
        );
    }
}
