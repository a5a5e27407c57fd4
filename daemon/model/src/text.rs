//! Untrusted text, made fit to show and to compare.

use std::sync::LazyLock;

use regex::bytes::Regex;
use unicode_normalization::UnicodeNormalization;

pub use crate::unicode::{is_invisible, mentions, words};
use crate::{
    Reason, Result, Word,
    privacy::{self, Masking},
    unicode::ascii_regex,
};

/// How much of a label a message shows.
pub const LABEL_CHARS: usize = 60;

/// One line, without invisible characters.
pub fn plain(text: &str) -> String {
    let visible: String = text.nfc().filter(|c| c.is_whitespace() || !is_invisible(*c)).collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Text that is about to be typed: nothing is dropped, and what cannot be seen is spelled out.
pub fn spelled_out(text: &str) -> String {
    let spell = |character: char| match character {
        '\n' => "⏎".to_owned(),
        '\t' => "⇥".to_owned(),
        hidden if is_invisible(hidden) => format!("<U+{:04X}>", u32::from(hidden)),
        shown => shown.to_string(),
    };
    text.nfc().map(spell).collect()
}

/// About `limit` characters and an ellipsis. Half of a sensitive value would escape masking, so the
/// cut never falls inside one. Each counts as the same number of characters, so that the place of the
/// cut does not tell its length.
pub fn clip(text: &str, limit: usize) -> String {
    const VALUE_CHARS: usize = 24;
    /// A longer value counts as it is, so that no text can grow far beyond the limit.
    const LONGEST_VALUE_CHARS: usize = 64;
    let mut spans = privacy::spans(text, Masking::Strict).into_iter().peekable();
    let mut position = 0;
    let mut used = 0;
    while let Some(character) = text[position..].chars().next() {
        let (end, width) = match spans.next_if(|span| span.range.start == position) {
            Some(span) => match text[span.range.clone()].chars().count() {
                ..=LONGEST_VALUE_CHARS => (span.range.end, VALUE_CHARS),
                length => (span.range.end, length),
            },
            None => (position + character.len_utf8(), 1),
        };
        used += width;
        if used > limit {
            return format!("{}…", &text[..position]);
        }
        position = end;
    }
    text.to_owned()
}

/// A label as it appears in a message. Its own quotes are changed, so that it cannot seem to end.
pub fn quote(label: &str) -> String {
    quote_up_to(label, LABEL_CHARS)
}

/// The same, for where the end of a name matters as much as its start.
pub fn quote_whole(name: &str) -> String {
    quote_up_to(name, usize::MAX)
}

fn quote_up_to(text: &str, limit: usize) -> String {
    format!("\"{}\"", clip(&plain(text).replace(['"', '“', '”'], "'"), limit))
}

/// The text with its times of day and countdowns blanked, since those change by themselves.
pub fn without_clocks(text: &str) -> String {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        ascii_regex(
            r"\b\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?\b|\b\d+ ?(seconds?\b|secs?\b|s\b|\xEC\xB4\x88)",
        )
    });
    String::from_utf8_lossy(&CLOCK.replace_all(with_colons(text).as_bytes(), b"#".as_slice())).into_owned()
}

/// GNOME and some of its apps write a time with the ratio sign.
fn with_colons(text: &str) -> String {
    text.replace('∶', ":")
}

/// Whether two texts differ only as a clock does within two minutes. A booking's time that was changed does not.
pub fn has_only_ticked(before: &str, after: &str) -> bool {
    static TIME: LazyLock<Regex> = LazyLock::new(|| ascii_regex(r"\b\d{1,2}:\d\d(:\d\d)?"));
    // In seconds, where a time of two parts is taken for hours and minutes.
    let times = |text: &str| -> Vec<u32> {
        let seconds = |time: &[u8]| {
            let number =
                |digits: &[u8]| digits.iter().fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'));
            time.split(|it| *it == b':')
                .map(number)
                .zip([3_600, 60, 1])
                .map(|(count, unit)| count * unit)
                .sum()
        };
        TIME.find_iter(with_colons(text).as_bytes()).map(|time| seconds(time.as_bytes())).collect()
    };
    without_clocks(before) == without_clocks(after)
        && times(before).into_iter().zip(times(after)).all(|(before, after)| before.abs_diff(after) <= 120)
}

/// Reads a caller's word for one of an enum's variants. `field` names it in the error.
pub fn parse_word<T: Word>(field: &str, word: &str) -> Result<T> {
    T::from_name(word).ok_or_else(|| {
        Reason::BadRequest.error(
            format!("{} is not a known {field}", quote(word)),
            format!("Use one of: {}.", T::names().join(", ")),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_ticks_and_does_not_jump() {
        assert!(has_only_ticked("Now 09:59", "Now 10:00") && has_only_ticked("9:41:07 AM", "9:41:55 AM"));
        assert!(!has_only_ticked("At 09:30", "At 17:45") && !has_only_ticked("At 09:30", "At 09:45"));
        assert!(!has_only_ticked("Kim 09:30", "Lee 09:30"));
    }

    #[test]
    fn a_label_cannot_hide_reorder_or_fake_its_end() {
        assert_eq!(quote("Sa\u{200b}ve\u{202e}\x1b[2J\n\n all\" is safe"), "\"Save[2J all' is safe\"");
        assert_eq!(quote(&"가".repeat(500)).chars().count(), LABEL_CHARS + 3);
    }

    #[test]
    fn typed_text_shows_every_character() {
        assert_eq!(spelled_out("a\tb\u{202e}\n"), "a⇥b<U+202E>⏎");
    }

    #[test]
    fn a_cut_never_splits_a_sensitive_value() {
        assert_eq!(clip("card 4111 1111 1111 1111 on file", 20), "card …");
    }

    #[test]
    fn the_place_of_a_cut_does_not_tell_how_long_a_masked_value_is() {
        let shown = |address: &str| {
            Masking::Standard.text(&quote(&format!("{address} {}", "has written ".repeat(4))))
        };
        assert_eq!(shown("a@b.io"), shown("a.much.longer.name@mail.example.org"));
    }

    #[test]
    fn english_terms_are_whole_words_and_korean_ones_take_endings() {
        let terms = ["send", "삭제", "sign out"];
        assert_eq!(mentions("_Send…", &terms), Some("send"));
        assert_eq!(mentions("Sender", &terms), None);
        assert_eq!(mentions("모두 삭제하기", &terms), Some("삭제"));
        assert_eq!(mentions("Sign  Out", &terms), Some("sign out"));
    }

    #[test]
    fn clocks_are_blanked_and_other_numbers_are_not() {
        assert_eq!(
            without_clocks("9:41:07 PM, closing in 12 s, 5초, 3 files"),
            "#, closing in #, #, 3 files"
        );
    }
}
