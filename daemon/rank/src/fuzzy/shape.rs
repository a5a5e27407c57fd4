//! What sort of text a field holds, which may be all that tells what an unlabelled one is for.

use crate::scene::{Element, Role};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Number,
    Percentage,
    Path,
    Words,
}

impl Shape {
    pub fn of(text: &str) -> Option<Self> {
        let text = text.trim();
        Some(match text.trim_start_matches('-').chars().next()? {
            '0'..='9' if text.ends_with('%') => Self::Percentage,
            '0'..='9' => Self::Number,
            '/' | '~' => Self::Path,
            _ => Self::Words,
        })
    }

    pub fn of_value(element: &Element) -> Option<Self> {
        let is_for_numbers = matches!(element.role, Role::SpinButton | Role::Slider);
        let shape = if element.role.is_field() { element.value.as_deref().and_then(Self::of) } else { None };
        match shape {
            None | Some(Self::Words) if is_for_numbers => Some(Self::Number),
            shape => shape,
        }
    }
}
