//! Whether a field holds what was entered, allowing for the ways in which apps format it.

use crate::{
    Error, Reason,
    moment::Moment,
    moment_layout::numbers,
    scene::{Element, Role},
    text::{clip, plain},
};

const SHOWN_CHARS: usize = 300;

/// What masks put between the parts of a phone number, a card number or a date.
const SEPARATORS: [char; 8] = [' ', '-', '(', ')', '.', '/', ':', '_'];

const UNITS: &str = "$€£¥₩%";

/// The typed text is left out, since it may be a password that has gone into the wrong field.
pub fn mismatch(field: &Element, actual: &str) -> Error {
    let actual = clip(&plain(actual).replace('"', "'"), SHOWN_CHARS);
    let holds = if actual.is_empty() { "is empty".to_owned() } else { format!("holds \"{actual}\"") };
    let hint = if field.role == Role::Cell {
        "The app has changed or refused it. To keep a cell's text as it is, put an apostrophe before it."
    } else {
        "The app has changed or refused it. Correct the field before anything is saved."
    };
    Reason::ValueMismatch.error(format!("{} {holds}, which is not what was entered", field.describe()), hint)
}

/// Whether `actual` is `wanted`, or only another way to write it.
pub fn is_same_value(actual: &str, wanted: &str, role: Role) -> bool {
    let actual = straightened(actual);
    let wanted = straightened(wanted);
    if actual == wanted || actual == wanted.to_uppercase() || actual == wanted.to_lowercase() {
        return true;
    }
    if role == Role::Cell && wanted.strip_prefix('\'') == Some(&actual) {
        return true;
    }
    let holds_numbers = matches!(role, Role::SpinButton | Role::Slider);
    // In a phone number or a postcode, a leading zero or plus is a part of the value.
    let has_a_prefix =
        wanted.strip_prefix(['0', '+']).is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    let keeps_its_unit = wanted.chars().filter(|it| UNITS.contains(*it)).all(|it| actual.contains(it))
        && actual.contains('%') == wanted.contains('%');
    if (holds_numbers || (!has_a_prefix && keeps_its_unit))
        && let Some(number) = Number::read(&wanted, false)
        && let Some(shown) = Number::read(&actual, holds_numbers || role == Role::Cell)
    {
        return shown.stands_for(&number, role);
    }
    is_masked(&actual, &wanted)
        || is_same_moment(&actual, &wanted)
        || is_same_date(&actual, &wanted)
        || is_same_time(&actual, &wanted)
}

/// Whether `after` is `before` with `typed` put in somewhere. Only if `may_replace` may any old text be missing.
pub fn has_been_typed(before: &str, after: &str, typed: &str, role: Role, may_replace: bool) -> bool {
    // Otherwise the answer would tell whether a masked value has that text in it.
    if before == after {
        return typed.is_empty();
    }
    let [before, after, typed] = [before, after, typed].map(|text| text.replace('\u{a0}', " "));
    let old = before.trim_end_matches('\n');
    let fits_at = |start: usize| {
        let Some(tail) = after[start..].strip_prefix(&typed) else { return false };
        let tail = tail.trim_end_matches('\n');
        old.ends_with(tail) && (may_replace || start + tail.len() >= old.len())
    };
    let head = common_length(before.chars(), after.chars());
    if (0..=head).filter(|start| after.is_char_boundary(*start)).any(fits_at) {
        return true;
    }
    let tail = common_length(before[head..].chars().rev(), after[head..].chars().rev());
    let is_intact = before[head..before.len() - tail].trim().is_empty();
    ((may_replace || is_intact) && is_same_value(&after[head..after.len() - tail], &typed, role))
        || is_same_value(&after, &format!("{before}{typed}"), role)
        || (may_replace && is_same_value(&after, &typed, role))
}

/// In bytes.
fn common_length(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
}

/// With single spaces, and without the typographic marks that editors put in.
fn straightened(text: &str) -> String {
    plain(text).replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace(['–', '−'], "-")
}

/// A number as it is written. It keeps its digits, since a float would lose those of a long one.
struct Number {
    is_negative: bool,
    whole: String,
    fraction: String,
}

impl Number {
    /// A currency's sign may stand around it, and if `may_have_a_unit`, so may letters.
    fn read(text: &str, may_have_a_unit: bool) -> Option<Self> {
        let start = text.find(|it: char| it.is_ascii_digit())?;
        let end = text.rfind(|it: char| it.is_ascii_digit())? + 1;
        let (prefix, digits, suffix) = (&text[..start], &text[start..end], &text[end..]);
        let is_a_sign = |it: char| {
            " -+".contains(it) || UNITS.contains(it) || (may_have_a_unit && !it.is_ascii_punctuation())
        };
        if !prefix.trim_end_matches('.').chars().chain(suffix.chars()).all(is_a_sign) {
            return None;
        }
        // A mark before three digits groups them if it is a comma, or if it comes more than once.
        let point = digits.rfind(['.', ',']).filter(|at| {
            let mark = &digits[*at..=*at];
            let is_grouping = digits.len() - at == 4 && (mark == "," || digits.matches(mark).count() > 1);
            !is_grouping
        });
        let (whole, fraction) = match point {
            Some(at) => (&digits[..at], &digits[at + 1..]),
            None if prefix.ends_with('.') => ("0", digits),
            None => (digits, ""),
        };
        let groups: Vec<&str> = whole.split(['.', ',', ' ']).collect();
        let is_all_digits =
            groups.iter().chain([&fraction]).all(|it| it.bytes().all(|it| it.is_ascii_digit()));
        if !is_all_digits || groups[1..].iter().any(|group| group.len() != 3) {
            return None;
        }
        Some(Self {
            is_negative: prefix.contains('-'),
            whole: groups.concat().trim_start_matches('0').to_owned(),
            fraction: fraction.to_owned(),
        })
    }

    fn value(&self) -> f64 {
        let size = format!("0{}.{}0", self.whole, self.fraction).parse::<f64>().unwrap_or(f64::NAN);
        if self.is_negative { -size } else { size }
    }

    fn stands_for(&self, wanted: &Self, role: Role) -> bool {
        let difference = (self.value() - wanted.value()).abs();
        match role {
            Role::Slider => difference <= 1e-6 * wanted.value().abs().max(1.0),
            // A cell rounds what it shows, and keeps the rest.
            Role::Cell if self.fraction.len() < wanted.fraction.len() => {
                difference <= 0.500_001 / 10_f64.powi(self.fraction.len() as i32)
            }
            _ => {
                (self.is_negative, &self.whole, self.fraction.trim_end_matches('0'))
                    == (wanted.is_negative, &wanted.whole, wanted.fraction.trim_end_matches('0'))
            }
        }
    }
}

/// Whether a mask has only put separators in or taken them out. A dropped point makes another value.
fn is_masked(actual: &str, wanted: &str) -> bool {
    let bare = |text: &str| text.replace(SEPARATORS, "").to_uppercase();
    let marks = |text: &str| text.matches(['.', '/', ':']).count();
    let count = |is_one: fn(char) -> bool| wanted.chars().filter(|it| is_one(*it)).count();
    let (digits, letters) = (count(|it| it.is_ascii_digit()), count(char::is_alphabetic));
    let is_a_code = bare(wanted).trim_start_matches('+').chars().all(char::is_alphanumeric);
    // Between words, a separator is a part of the text, so a mask may only add to them.
    let mut shown = actual.chars().filter(|it| SEPARATORS.contains(it));
    let mut entered = wanted.chars().filter(|it| SEPARATORS.contains(it));
    let keeps_its_words = digits > letters || entered.all(|kept| shown.any(|it| it == kept));
    // Within a name, an underscore is no blank of a mask.
    let underscores = |text: &str| text.trim_matches(SEPARATORS).matches('_').count();
    digits > 0
        && (letters == 0 || underscores(actual) == underscores(wanted))
        && is_a_code
        && keeps_its_words
        && bare(actual) == bare(wanted)
        && marks(actual) >= marks(wanted)
        && actual.starts_with('-') == wanted.starts_with('-')
}

/// Only a date that begins with its year can be read in one way alone, so no other counts.
fn is_same_date(actual: &str, wanted: &str) -> bool {
    let [year @ 1_000..=9_999, month @ 1..=12, day @ 1..=31] = numbers(wanted)[..] else { return false };
    let orders = |year| [[year, month, day], [month, day, year], [day, month, year]];
    let shown = numbers(actual);
    let has_no_words = !actual.contains(|it: char| it.is_ascii_alphabetic());
    has_no_words && [year, year % 100].into_iter().flat_map(orders).any(|order| shown == order)
}

/// A date with a time.
fn is_same_moment(actual: &str, wanted: &str) -> bool {
    let Some(Moment { date: Some(date), time: Some(time) }) = Moment::parse(wanted) else { return false };
    let is_a_digit = |it: char| it.is_ascii_digit();
    let ends = actual.match_indices(is_a_digit).map(|(at, _)| at + 1);
    let Some(end) = ends.filter(|end| !actual[*end..].starts_with(is_a_digit)).nth(2) else { return false };
    is_same_date(&actual[..end], &Moment { date: Some(date), time: None }.to_string())
        && is_same_time(&actual[end..], &Moment { date: None, time: Some(time) }.to_string())
}

fn is_same_time(actual: &str, wanted: &str) -> bool {
    let seconds = |text: &str| {
        let (hour, minute, second) = match numbers(text)[..] {
            [hour @ 0..24, minute @ 0..60] => (hour, minute, 0),
            [hour @ 0..24, minute @ 0..60, second @ 0..60] => (hour, minute, second),
            _ => return None,
        };
        let words: String = text.chars().filter(|it| it.is_alphabetic()).collect();
        let hour = match words.to_lowercase().as_str() {
            "" => hour,
            "am" | "오전" => hour % 12,
            "pm" | "오후" => hour % 12 + 12,
            _ => return None,
        };
        text.contains(':').then_some((hour * 60 + minute) * 60 + second)
    };
    seconds(wanted).is_some() && seconds(actual) == seconds(wanted)
}

#[cfg(test)]
mod tests {
    use super::*;
    use Role::{Cell, Slider, SpinButton, TextField};

    #[test]
    fn formatting_is_the_same_value() {
        for (role, wanted, actual) in [
            (TextField, "it's \"so\"", "it’s “so”"),
            (TextField, "ab12", "AB12"),
            (TextField, "sw1a1aa", "SW1A 1AA"),
            (TextField, "AB12", "AB-12__"),
            (TextField, "10.0.0.1", "10_.0__.0__.1__"),
            (TextField, "01012345678", "010-1234-5678"),
            (TextField, "(212) 555-0100", "2125550100"),
            (TextField, "2125550100", "(212) 555-0100"),
            (TextField, "1200", "$1,200.00"),
            (TextField, "1200.5", "1.200,50 €"),
            (TextField, "2026-03-07", "03/07/2026"),
            (SpinButton, "07", "7 px"),
            (Slider, "0.3", "0.30000001192092896"),
            (Cell, "3.14159", "3.14"),
            (Cell, "12000", "12,000원"),
            (Cell, "2026-03-17", "26. 3. 17."),
            (Cell, "14:30", "02:30:00 PM"),
            (Cell, "'0101", "0101"),
        ] {
            assert!(is_same_value(actual, wanted, role), "{wanted} as {actual}");
        }
    }

    #[test]
    fn anything_else_is_another_value() {
        for (role, wanted, actual) in [
            (TextField, "York", "Yorkshire"),
            (TextField, "C", "C++"),
            (TextField, "Seoul", "ㄴ대ㅕㅣ"),
            (TextField, "2026-03-17", "2026-01-012026-03-17"),
            (TextField, "1.5", "15"),
            (TextField, "15", "1.5"),
            (TextField, "15", "0.15"),
            (TextField, "5", ".5"),
            (TextField, "-5", "5"),
            (TextField, "5", "5th"),
            (TextField, "v1.2", "v12"),
            (TextField, "a b", "ab"),
            (TextField, "Room 4", "Room4"),
            (TextField, "Room 4", "Room-4"),
            (TextField, "Oak tree60", "Oak_tree60"),
            (TextField, "no 123456", "no_123456"),
            (TextField, "x=1; y64", "x=1;y64"),
            (TextField, "abc", ""),
            (TextField, "12345678901234567891", "12345678901234567890"),
            (SpinButton, "3.14159", "3.14"),
            (Cell, "Ann", "Annabel"),
            (Cell, "ann", "Ann"),
            (Cell, "01012345678", "1012345678"),
            (Cell, "1234567890123456", "1.23E+15"),
            (Cell, "+821012345678", "821012345678"),
            (Cell, "5", "5%"),
            (TextField, "$100", "€100"),
            (Cell, "1-2", "01/02/26"),
            (Cell, "14:30", "02:30:00 AM"),
        ] {
            assert!(!is_same_value(actual, wanted, role), "{wanted} as {actual}");
        }
    }

    #[test]
    fn typed_text_may_lie_anywhere_but_brings_nothing_with_it() {
        for (before, typed, after, is_right) in [
            ("New ", "York", "New York", true),
            ("New ", "York", "New Yorkshire", false),
            ("aa", "a", "aaa", true),
            ("가 다", "나 ", "가 나 다", true),
            ("one two three", "2", "one 2 three", true),
            ("Dear team,\nBye\n", " now", "Dear team,\nBye\u{a0}now\n", true),
            ("if x:", "\npass", "if x:\n    pass", true),
            ("010", "12345678", "010-1234-5678", true),
            ("Jo", "안녕", "Jo안", false),
            ("5", "abc", "5", false),
            ("12345", "34", "12345", false),
        ] {
            assert_eq!(has_been_typed(before, after, typed, TextField, true), is_right, "{after}");
        }
        assert!(has_been_typed("Dear team", "Dear x team", "x ", TextField, false));
        assert!(!has_been_typed("Dear team", "x", "x", TextField, false));
    }
}
