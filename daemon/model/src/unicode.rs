//! Characters and words, as masking and every other reader of untrusted text see them.

use regex::bytes::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

/// Characters that draw nothing or that reorder the text around them.
pub fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}'
            | '\u{fff9}'..='\u{fffc}' | '\u{e0000}'..='\u{e007f}')
}

/// Lower-case words, with each symbol as a word of its own.
pub fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut in_word = false;
    for character in text.nfkc().flat_map(char::to_lowercase) {
        match words.last_mut() {
            _ if character.is_whitespace() => in_word = false,
            _ if is_invisible(character) => {}
            Some(word) if in_word && character.is_alphanumeric() => word.push(character),
            _ => {
                words.push(character.to_string());
                in_word = character.is_alphanumeric();
            }
        }
    }
    words
}

/// Whether the text has one of the terms. English ones count as whole words; Korean ones anywhere,
/// since endings attach to them.
pub fn mentions<'a>(text: &str, terms: &[&'a str]) -> Option<&'a str> {
    let spaced = format!(" {} ", words(text).join(" "));
    terms.iter().copied().find(|term| {
        if term.is_ascii() { spaced.contains(&format!(" {term} ")) } else { spaced.contains(term) }
    })
}

/// In these patterns a Korean particle after a number counts as a word boundary.
pub fn ascii_regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("built-in patterns are valid")
}
