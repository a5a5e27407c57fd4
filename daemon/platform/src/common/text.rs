//! A field's text as both systems give it, in UTF-16 units and with any kind of line end.

use std::ops::Range;

use foreclick_core::{
    action::{Phrase, Side},
    gestures::FieldText,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RawText {
    pub units: Vec<u16>,
    /// The selected units, or the caret as an empty range.
    pub selection: Option<Range<usize>>,
}

pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl RawText {
    fn up_to(&self, end: usize) -> String {
        with_plain_line_ends(&String::from_utf16_lossy(&self.units[..end.min(self.units.len())]))
    }

    pub fn text(&self) -> String {
        self.up_to(usize::MAX)
    }

    /// How many characters come before that unit, with each line end as one.
    pub fn characters_before(&self, unit: usize) -> usize {
        self.up_to(unit).chars().count()
    }

    pub fn as_field(&self) -> FieldText {
        let place = |unit: usize| self.characters_before(unit) as u32;
        FieldText {
            text: self.text(),
            selection: self.selection.as_ref().map(|it| place(it.start)..place(it.end)),
        }
    }

    /// The units to select for the phrase. `None` unless the text has it as often as was counted for the question.
    pub fn find(&self, phrase: &Phrase) -> Option<Range<usize>> {
        let text = String::from_utf16_lossy(&self.units);
        let line_end = ["\r\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n");
        let words = phrase.text.replace('\n', line_end);
        let places: Vec<usize> = text.match_indices(&words).map(|(byte, _)| byte).collect();
        if phrase.count.is_some_and(|count| count != places.len()) {
            return None;
        }
        let byte = *places.get(phrase.occurrence.unwrap_or(1).checked_sub(1)?)?;
        let start = text[..byte].encode_utf16().count();
        let end = start + words.encode_utf16().count();
        Some(match phrase.caret {
            None => start..end,
            Some(Side::Before) => start..start,
            Some(Side::After) => end..end,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_in_units_and_told_in_characters() {
        let raw = RawText { units: "😀 one\r\ntwo one".encode_utf16().collect(), selection: None };
        let phrase =
            |text: &str, occurrence, count| Phrase { text: text.into(), caret: None, occurrence, count };
        assert_eq!(raw.find(&phrase("one", Some(2), Some(2))), Some(12..15));
        assert_eq!(raw.find(&phrase("one\ntwo", None, Some(1))), Some(3..11));
        assert_eq!(raw.find(&Phrase { caret: Some(Side::After), ..phrase("two", None, None) }), Some(11..11));
        assert_eq!(raw.find(&phrase("one", Some(1), Some(3))), None);
        let field = RawText { selection: Some(12..15), ..raw }.as_field();
        assert_eq!((field.text.as_str(), field.selection), ("😀 one\ntwo one", Some(10..13)));
    }
}
