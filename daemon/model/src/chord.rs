//! Key chords such as `ctrl+shift+s`.

use strum::{Display, IntoStaticStr, VariantArray};

use std::{fmt, str::FromStr};

use crate::{Error, Reason, Word, text::quote};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum NamedKey {
    Enter,
    Escape,
    Tab,
    Space,
    Backspace,
    Delete,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    Left,
    Right,
    Up,
    Down,
    Menu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Named(NamedKey),
    /// F1 to F24.
    Function(u8),
    Character(char),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub ctrl: bool,
    pub alt: bool,
    pub shift: bool,
    /// Super, Windows or Command.
    pub meta: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Chord {
    pub modifiers: Modifiers,
    pub key: Key,
}

impl Modifiers {
    pub fn with(self, other: Self) -> Self {
        Self {
            ctrl: self.ctrl || other.ctrl,
            alt: self.alt || other.alt,
            shift: self.shift || other.shift,
            meta: self.meta || other.meta,
        }
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// With a key that every layout has without Shift, so that a layout can be asked for the modifiers' own keys.
    pub fn with_space(self) -> Chord {
        Chord { modifiers: self, key: Key::Named(NamedKey::Space) }
    }

    /// As in `Ctrl+Shift`.
    pub fn names(self) -> String {
        self.to_string().trim_end_matches('+').to_owned()
    }

    fn add(&mut self, name: &str) -> Option<()> {
        *match name {
            "ctrl" | "control" => &mut self.ctrl,
            "alt" | "option" => &mut self.alt,
            "shift" => &mut self.shift,
            "super" | "meta" | "win" | "cmd" | "command" => &mut self.meta,
            _ => return None,
        } = true;
        Some(())
    }
}

impl Key {
    fn named(name: &str) -> Option<Self> {
        let mut characters = name.chars();
        if let (Some(only), None) = (characters.next(), characters.next()) {
            return (!only.is_control()).then_some(Self::Character(only));
        }
        let name = name.replace(['_', '-', ' '], "");
        if let Some(number @ 1..=24) = name.strip_prefix('f').and_then(|digits| digits.parse().ok()) {
            return Some(Self::Function(number));
        }
        let usual = match name.as_str() {
            "plus" => return Some(Self::Character('+')),
            "minus" => return Some(Self::Character('-')),
            "equal" | "equals" => return Some(Self::Character('=')),
            "comma" => return Some(Self::Character(',')),
            "period" => return Some(Self::Character('.')),
            "slash" => return Some(Self::Character('/')),
            "backslash" => return Some(Self::Character('\\')),
            "return" => "enter",
            "esc" => "escape",
            "del" => "delete",
            "pgup" => "pageup",
            "pgdn" => "pagedown",
            other => other.strip_prefix("arrow").unwrap_or(other),
        };
        NamedKey::from_name(usual).map(Self::Named)
    }
}

impl FromStr for Chord {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |part: &str, kind: &str| {
            Reason::BadRequest.error(
                format!("{} in the chord {} is not a {kind}", quote(part), quote(text)),
                "Join ctrl, alt, shift or super and one key with +, as in ctrl+s, enter or shift+f10.",
            )
        };
        let lower = text.trim().to_lowercase();
        // The last character belongs to the key even if it is a plus.
        let last = lower.char_indices().next_back().map_or(0, |(index, _)| index);
        let (held, key) =
            lower[..last].rfind('+').map_or(("", &*lower), |at| (&lower[..=at], &lower[at + 1..]));
        let mut modifiers = Modifiers::default();
        for name in held.split_terminator('+').map(str::trim) {
            modifiers.add(name).ok_or_else(|| invalid(name, "modifier"))?;
        }
        // By itself, a capital is typed as one. After a modifier, it is only how the key is written.
        modifiers.shift |= matches!(text.trim().as_bytes(), [b'A'..=b'Z']);
        Ok(Self { modifiers, key: Key::named(key.trim()).ok_or_else(|| invalid(key, "key"))? })
    }
}

impl FromStr for Modifiers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut modifiers = Self::default();
        for name in text.to_lowercase().split_terminator(['+', ',']).map(str::trim) {
            modifiers.add(name).ok_or_else(|| {
                Reason::BadRequest.error(
                    format!("{} is not a modifier", quote(name)),
                    "Join ctrl, alt, shift or super with +.",
                )
            })?;
        }
        Ok(modifiers)
    }
}

impl TryFrom<String> for Chord {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl fmt::Display for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [(self.ctrl, "Ctrl+"), (self.alt, "Alt+"), (self.shift, "Shift+"), (self.meta, "Super+")];
        names.into_iter().filter(|(held, _)| *held).try_for_each(|(_, name)| f.write_str(name))
    }
}

impl Chord {
    pub fn is_a_character(&self) -> bool {
        matches!(self.key, Key::Character(_))
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modifiers.fmt(f)?;
        match self.key {
            Key::Named(NamedKey::Escape) => f.write_str("Esc"),
            Key::Named(key) => write!(f, "{key:?}"),
            Key::Function(number) => write!(f, "F{number}"),
            Key::Character(character) if self.modifiers.is_empty() => write!(f, "{character}"),
            Key::Character(character) => write!(f, "{}", character.to_ascii_uppercase()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_are_read_as_people_write_them() {
        for (written, meant) in [
            ("ctrl+s", "Ctrl+S"),
            (" Shift + Control + S ", "Ctrl+Shift+S"),
            ("ctrl++", "Ctrl++"),
            ("+", "+"),
            ("Return", "Enter"),
            ("cmd+Page_Down", "Super+PageDown"),
            ("ctrl+alt+backslash", "Ctrl+Alt+\\"),
            ("alt+F4", "Alt+F4"),
            ("f", "f"),
            ("F", "Shift+F"),
            ("é", "é"),
        ] {
            let chord: Chord = written.parse().unwrap();
            assert_eq!(chord.to_string(), meant);
            assert_eq!(meant.parse::<Chord>().unwrap(), chord);
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for written in ["", "ctrl+", "ctrl", "ctlr+s", "a+b", "f25", "ctrl+save", "+s", "\u{7}"] {
            assert_eq!(written.parse::<Chord>().unwrap_err().reason, Reason::BadRequest, "{written:?}");
        }
    }
}
