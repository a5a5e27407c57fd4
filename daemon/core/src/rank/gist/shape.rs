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
        let shape = element.value.as_deref().filter(|_| element.role.is_field()).and_then(Self::of);
        shape
            .filter(|shape| !is_for_numbers || *shape != Self::Words)
            .or(is_for_numbers.then_some(Self::Number))
    }
}
