//! The levels of masking, and what each hides in a text.

mod folding;
mod patterns;

use serde::Deserialize;
use strum::{IntoStaticStr, VariantArray};

use folding::Folded;
pub use patterns::{Span, spans};

use crate::unicode::mentions;

const PLACEHOLDER_START: &str = "[masked:";

/// Each level masks what the one before it does, and more.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Masking {
    /// Only under the person's override, never from the configuration.
    #[serde(skip)]
    Raw,
    /// Keys, cards, IBANs and national numbers.
    Secrets,
    /// Also emails and phone numbers.
    #[default]
    Standard,
    /// Also IP addresses, user names in paths and numbers of six digits or more.
    Strict,
}

/// What stands for a value of this kind.
pub fn placeholder(kind: &str) -> String {
    format!("{PLACEHOLDER_START}{kind}]")
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains(PLACEHOLDER_START)
}

/// Catches password fields that are set to show their text, and so lose their role.
pub fn names_a_password(label: &str) -> bool {
    const TERMS: &[&str] =
        &["password", "passphrase", "passcode", "pin", "cvv", "cvc", "비밀번호", "비밀 번호", "암호"];
    mentions(label, TERMS).is_some()
}

impl Masking {
    pub fn text(self, text: &str) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for Span { kind, range } in spans(text, self) {
            masked.extend([&text[done..range.start], &placeholder(kind)]);
            done = range.end;
        }
        masked + &text[done..]
    }

    /// Masks the start of a longer text. Its end is dropped, since that may be the start of a value
    /// that no pattern can know any more.
    pub fn cut_text(self, text: &str) -> String {
        if self == Self::Raw { text.to_owned() } else { self.text(&text[..unfinished(text)]) }
    }

    /// The values in `text` that this level masks, each in its [`canonical`] form.
    pub fn values(self, text: &str) -> Vec<String> {
        spans(text, self).into_iter().map(|span| canonical(&text[span.range])).collect()
    }
}

/// A sensitive value in the form in which it is compared: without case, spaces, hyphens or odd encodings.
pub fn canonical(value: &str) -> String {
    let folded = Folded::of(value);
    let value = folded.as_ref().map_or(value, |folded| &folded.text);
    value.to_lowercase().chars().filter(|c| !c.is_whitespace() && *c != '-').collect()
}

/// Whether two texts hold the same sensitive values, whatever the level.
pub fn have_same_values(one: &str, other: &str) -> bool {
    let levels = [Masking::Secrets, Masking::Standard, Masking::Strict];
    levels.into_iter().all(|level| level.values(one) == level.values(other))
}

/// Where the last words of a cut text start: the last one, and any numbers that lead up to it.
pub fn unfinished(text: &str) -> usize {
    let last_word = text.trim_end_matches(|c: char| c.is_ascii_graphic());
    let kept = last_word.trim_end_matches(|c: char| !c.is_lowercase() && (c.is_ascii() || c.is_whitespace()));
    kept.len().max(text.floor_char_boundary(text.len().saturating_sub(200)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_masked_and_the_text_around_it_stays() {
        let github = format!("ghp_{}", "a1B2".repeat(9));
        for (kind, value) in [
            ("email", "jo.kim+tag@mail.example.co.kr"),
            ("email", "renée@example.org"),
            ("phone", "010-1234-5678"),
            ("phone", "01012345678"),
            ("phone", "02-123-4567"),
            ("phone", "+82 10 1234 5678"),
            ("phone", "+1 (415) 555-0132"),
            ("phone", "(415) 555-0132"),
            ("phone", "415.555.0132"),
            ("card", "4111 1111 1111 1111"),
            ("card", "5500\u{a0}0000\u{a0}0000\u{a0}0004"),
            ("card", "378282246310005"),
            ("iban", "DE89 3704 0044 0532 0130 00"),
            ("iban", "GB82WEST12345698765432"),
            ("resident_number", "900101-1234567"),
            ("resident_number", "0503154234567"),
            ("ssn", "078-05-1120"),
            ("api_key", "sk-abcdefghijklmnopqrstuvwx"),
            ("api_key", "AKIAIOSFODNN7EXAMPLE"),
            ("api_key", &github),
            ("private_key", "-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----"),
        ] {
            for (before, after) in [("Use ", " now"), ("번호는", "입니다"), ("", "")] {
                let masked = Masking::Standard.text(&format!("{before}{value}{after}"));
                assert_eq!(masked, format!("{before}[masked:{kind}]{after}"));
                assert_eq!(Masking::Standard.text(&masked), masked);
            }
        }
    }

    #[test]
    fn a_value_is_found_however_its_characters_are_encoded() {
        for (kind, value, plain) in [
            ("email", "jo\u{200b}.kim@exam\u{200d}ple.com", "jo.kim@example.com"),
            ("email", "jo\u{ad}kim\u{2060}@\u{feff}example.com", "jokim@example.com"),
            ("email", "rene\u{301}e＠example.org", "renée@example.org"),
            ("email", "jo\u{fe0f}@example\u{202c}.com", "jo@example.com"),
            ("phone", "０１０－１２３４－５６７８", "010-1234-5678"),
            ("phone", "٠١٠-١٢٣٤-٥٦٧٨", "010-1234-5678"),
            ("phone", "๐๑๐-१२३४-৫৬৭৮", "010-1234-5678"),
            ("phone", "010\u{200e}-1234\u{200e}-5678", "010-1234-5678"),
            ("card", "41\u{200c}11\u{3000}1111\u{2007}1111 1111", "4111 1111 1111 1111"),
        ] {
            assert_eq!(Masking::Standard.text(&format!("To {value}.")), format!("To [masked:{kind}]."));
            assert!(have_same_values(value, plain), "{value}");
        }
        assert_eq!(Masking::Standard.text("tel\u{200b}010-1234-5678"), "tel\u{200b}[masked:phone]");
    }

    #[test]
    fn a_value_is_found_among_its_neighbours() {
        for (text, masked) in [
            ("12 4111 1111 1111 1111 737", "12 [masked:card] 737"),
            ("DE89 3704 0044 0532 0130 00 EUR", "[masked:iban] EUR"),
            ("API_KEY=9f8e7d6c5b4a&x=1", "API_KEY=[masked:api_key]&x=1"),
            ("받는 사람: 홍길동@example.kr입니다", "받는 사람: [masked:email]입니다"),
            ("“홍길동77@예시.한국”, иван@пример.рф", "“[masked:email]”, [masked:email]"),
            ("메일은kim@예시.kr로", "메일은[masked:email]로"),
            ("-----BEGIN PRIVATE KEY-----\nMIIB cut", "[masked:private_key]"),
        ] {
            assert_eq!(Masking::Standard.text(text), masked);
        }
    }

    #[test]
    fn ordinary_text_stays_readable() {
        for text in [
            "Hello 안녕 é😀",
            "2026-12-25 09:41:07",
            "Version 3.24.38, 1,234,567 items",
            "Order 1234567890123456",
            "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16",
            "7×6=42, +100",
            "Password:",
            "회의@서울 3.5층",
            "user@host: ~/task-force-alpha-bravo-charlie",
            "192.168.100.200",
        ] {
            assert_eq!(Masking::Standard.text(text), text);
        }
    }

    #[test]
    fn levels_widen() {
        let text = "a@b.io 078-05-1120 10.0.0.1";
        assert_eq!(Masking::Raw.text(text), text);
        assert_eq!(Masking::Secrets.text(text), "a@b.io [masked:ssn] 10.0.0.1");
        assert_eq!(Masking::Strict.text(text), "[masked:email] [masked:ssn] [masked:ip_address]");
    }

    #[test]
    fn a_cut_text_loses_the_value_that_it_ends_in() {
        for (cut, kept) in [("pay with 4111 1111 1111 11", "pay with"), ("write to jo@exam", "write to")] {
            assert_eq!(&cut[..unfinished(cut)], kept);
        }
    }
}
