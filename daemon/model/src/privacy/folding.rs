//! Text as a person reads it. A value must not escape masking by how its characters are encoded.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::unicode::is_invisible;

/// A text without invisible characters and accents, and with full-width forms and other scripts' digits as plain ones.
pub struct Folded {
    pub text: String,
    /// For each byte of `text`, the character of the original that it came from.
    origins: Vec<Range<usize>>,
}

impl Folded {
    /// `None` if folding would change nothing, as for most English and Korean.
    pub fn of(original: &str) -> Option<Self> {
        if original.chars().all(is_plain) {
            return None;
        }
        let mut folded = Self { text: String::new(), origins: Vec::new() };
        for (start, character) in original.char_indices() {
            let origin = start..start + character.len_utf8();
            if is_plain(character) {
                folded.push(character, &origin);
            } else if !is_invisible(character) {
                decompose_compatible(character, |part| {
                    folded.push(latin_digit(part).unwrap_or(part), &origin)
                });
            }
        }
        Some(folded)
    }

    fn push(&mut self, character: char, origin: &Range<usize>) {
        if !is_combining_mark(character) {
            self.text.push(character);
            self.origins.resize(self.text.len(), origin.clone());
        }
    }

    /// Where a part of the folded text, which is not empty, lies in the original.
    pub fn in_original(&self, part: Range<usize>) -> Range<usize> {
        self.origins[part.start].start..self.origins[part.end - 1].end
    }
}

/// The scripts of the Middle East and of South and South-East Asia, each of whose digits follow its zero.
fn latin_digit(character: char) -> Option<char> {
    const ZEROS: &str = "٠۰߀०০੦૦୦௦౦೦൦෦๐໐༠၀០᠐";
    ZEROS.chars().find_map(|zero| char::from_digit(u32::from(character).checked_sub(zero.into())?, 10))
}

fn is_plain(character: char) -> bool {
    matches!(character, ' '..='~' | '\n' | '\r' | '\t' | '가'..='힣')
}
