//! Cuts a label or an instruction into words that compare equal whatever their case, accents and Unicode form.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::{
    privacy::{self, Masking},
    text::is_invisible,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Letters,
    /// Such as `+` or `%`.
    Symbol,
    /// It counts only where it is all that there is.
    Punctuation,
}

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub kind: Kind,
    /// In brackets after other words, as a shortcut is.
    pub is_aside: bool,
    /// No space comes before it.
    pub is_glued: bool,
}

pub fn is_hangul(character: char) -> bool {
    ('가'..='힣').contains(&character)
}

/// As `char::is_alphanumeric`, whose table is slow for Hangul.
pub fn is_letter(character: char) -> bool {
    is_hangul(character) || character.is_alphanumeric()
}

fn fold_into(text: &str, folded: &mut String) {
    folded.clear();
    let is_printable = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if is_printable || text.chars().all(|character| matches!(character, ' '..='~') || is_hangul(character)) {
        folded.push_str(text);
        folded.make_ascii_lowercase();
    } else {
        // Marks on Latin letters are accents. In other scripts they can make another letter.
        let mut is_latin = false;
        let plain = text.nfkd().filter(|character| {
            is_latin = character.is_ascii_alphabetic() || (is_latin && is_combining_mark(*character));
            !(is_latin && is_combining_mark(*character))
                && (character.is_whitespace() || !is_invisible(*character))
        });
        folded.extend(
            plain
                .nfc()
                .flat_map(char::to_lowercase)
                .map(|character| if character == '’' { '\'' } else { character }),
        );
    }
    if folded.bytes().fold(false, |any, byte| any | matches!(byte, b'\'' | b'_' | b'&')) {
        let is_an_identifier = !text.contains(|character: char| character == ' ' || character.is_uppercase())
            && !text.starts_with('_');
        let spelled =
            if is_an_identifier { folded.replace('_', " ") } else { folded.clone() }.replace("n't", " not");
        let is_mnemonic = |(at, mark): &(usize, char)| {
            matches!(mark, '_' | '&') && spelled[at + 1..].starts_with(char::is_alphabetic)
        };
        *folded =
            spelled.char_indices().filter(|it| !is_mnemonic(it)).map(|(_, character)| character).collect();
    }
}

/// Visits the words of a text. A sensitive value is a single word, so no part of it can match by itself.
/// `buffer` is only for reuse.
pub fn each_word(text: &str, masking: Masking, buffer: &mut String, mut visit: impl FnMut(Word)) {
    let mut done = 0;
    for span in privacy::spans(text, masking) {
        split(&text[done..span.range.start], buffer, &mut visit);
        let value = sensitive_word(&text[span.range.clone()]);
        visit(Word { text: &value, kind: Kind::Letters, is_aside: false, is_glued: false });
        done = span.range.end;
    }
    split(&text[done..], buffer, &mut visit);
}

/// The single word that stands for a sensitive value.
fn sensitive_word(value: &str) -> String {
    // No ordinary word starts with a space.
    format!(" {}", privacy::canonical(value))
}

fn split(text: &str, folded: &mut String, visit: &mut impl FnMut(Word)) {
    fold_into(text, folded);
    let mut rest = folded.as_str();
    let mut is_glued = false;
    let mut is_aside = false;
    let mut has_letters = false;
    while let Some(first) = rest.chars().next() {
        if first.is_whitespace() {
            rest = &rest[first.len_utf8()..];
            is_glued = false;
            continue;
        }
        let goes_on = |next: char| match next {
            _ if is_hangul(first) || is_hangul(next) => is_hangul(first) && is_hangul(next),
            _ if next.is_ascii() => next.is_ascii_alphanumeric(),
            _ => next.is_alphanumeric() || is_combining_mark(next),
        };
        let length = if is_letter(first) { rest.find(|next| !goes_on(next)) } else { Some(first.len_utf8()) };
        // "16x9" is "16 × 9".
        let is_a_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let word = &rest[..length.unwrap_or(rest.len())];
        let factors = first.is_ascii_digit().then(|| word.split_once('x')).flatten();
        if let Some((one, other)) = factors.filter(|(one, other)| is_a_number(one) && is_a_number(other)) {
            visit(Word { text: one, kind: Kind::Letters, is_aside, is_glued });
            visit(Word { text: "×", kind: Kind::Symbol, is_aside, is_glued: false });
            rest = &rest[word.len() - other.len()..];
            is_glued = false;
            continue;
        }
        let text;
        (text, rest) = rest.split_at(length.unwrap_or(rest.len()));
        is_aside = (is_aside || (has_letters && matches!(first, '(' | '['))) && !matches!(first, ')' | ']');
        let is_a_sign = first == '-' && !is_glued && rest.starts_with(|next: char| next.is_ascii_digit());
        let kind = match first {
            _ if is_letter(first) => Kind::Letters,
            _ if !is_a_sign && ".,:;!?'\"“”‘()[]-–—_/|·>&*".contains(first) => Kind::Punctuation,
            _ => Kind::Symbol,
        };
        // As in 저장(S).
        let is_a_mnemonic =
            is_aside && text.len() == 1 && first.is_ascii_alphabetic() && rest.starts_with(')');
        if !is_a_mnemonic {
            visit(Word { text, kind, is_aside, is_glued });
        }
        is_glued = true;
        has_letters |= kind == Kind::Letters;
    }
}

/// All of the words as one, so that spaces and hyphens make no difference either.
pub fn joined(text: &str) -> String {
    let mut words = String::new();
    let mut all = String::new();
    each_word(text, Masking::Raw, &mut String::new(), |word| {
        all.push_str(word.text);
        words.push_str(if word.kind == Kind::Punctuation { "" } else { word.text });
    });
    if words.is_empty() { all } else { words }
}

/// Whether two labels are the same but for case, accents, mnemonics and an ellipsis.
pub fn is_same_label(one: &str, other: &str) -> bool {
    let bare = |label: &str| {
        let mut words = Vec::new();
        each_word(label, Masking::Raw, &mut String::new(), |word| {
            words.push((word.kind == Kind::Punctuation, word.text.to_owned()))
        });
        let has_more = words.iter().any(|(is_punctuation, _)| !is_punctuation);
        words.retain(|(is_punctuation, _)| !(has_more && *is_punctuation));
        words
    };
    // A sensitive value matches only in a form that counts as a guess at it.
    bare(one) == bare(other) && privacy::have_same_values(one, other)
}

/// One typing mistake that turns a word into the other, and whether it is a wrong letter. Hangul is
/// compared by its letters.
pub fn typo(one: &str, other: &str) -> Option<bool> {
    let [one, other] = [one, other].map(|word| word.nfd().collect::<Vec<char>>());
    let same_start = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let one = &one[same_start..];
    let other = &other[same_start..];
    let same_end = one.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    match (&one[..one.len() - same_end], &other[..other.len() - same_end]) {
        _ if same_start == 0 => None,
        ([_], [_]) => Some(true),
        ([], [_]) | ([_], []) => Some(false),
        ([a, b], [c, d]) if (a, b) == (d, c) => Some(false),
        _ => None,
    }
}
