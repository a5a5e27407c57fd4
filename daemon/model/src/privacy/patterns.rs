//! Finds sensitive values in text.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{Masking, folding::Folded};
use crate::unicode::ascii_regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// Narrows a match to the values that it really holds.
type Check = fn(&str) -> Vec<Range<usize>>;

/// A space, dot or hyphen, with the typographic kinds that apps format numbers with.
const SEPARATOR: &str = r"(?:[ .-]|\xC2\xA0|\xE2\x80[\x89-\x93\xAF])";

/// A letter outside ASCII, roughly. The exact class would make the patterns many times larger.
const LETTER: &str = r"(?u:[\x{C0}-\x{1FFF}\x{3041}-\x{D7A3}])";

/// The kind, the lowest level that masks it, and the pattern. `~` stands for [`SEPARATOR`], and `§` for
/// [`LETTER`]. Where a pattern has a group, only the group is sensitive. On overlap, the first to start names the kind.
const PATTERNS: &[(&str, Masking, &str, Check)] = &[
    (
        "private_key",
        Masking::Secrets,
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)",
        whole,
    ),
    (
        "api_key",
        Masking::Secrets,
        r"\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|fc[tlc]_|AIza)[\w-]{16,}|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        whole,
    ),
    ("api_key", Masking::Secrets, r"(?i)\bbearer ([\w.+/=-]{16,})", whole),
    (
        "api_key",
        Masking::Secrets,
        r#"(?i)(?:api[_ -]?key|access[_ -]?key|secret(?:[_ -]?key)?|token|passw(?:or)?d)["']? ?[:=] ?["']?([!#-%(-+\--Z^-z]{6,})"#,
        whole,
    ),
    ("api_key", Masking::Secrets, r"://[\w.-]+:([\w.%!$*+=-]+)@", whole),
    (
        "resident_number",
        Masking::Secrets,
        r"\b\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])~{0,3}[1-8]\d{6}\b",
        whole,
    ),
    ("ssn", Masking::Secrets, r"\b\d{3}~\d\d~\d{4}\b", whole),
    ("iban", Masking::Secrets, r"\b[A-Z]{2}\d\d(?:~?[A-Z0-9]){11,}", ibans),
    ("card", Masking::Secrets, r"\b\d(?:~?\d){12,}", cards),
    // Korean words touch an ASCII address without a space, so other letters count only where they stand alone.
    (
        "email",
        Masking::Standard,
        r"(?:(?:§[\d._-]*)+|(?:[\w.%+'-]|\xC3[\x80-\xBF])+)@(?:(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}|(?:(?:§|[A-Za-z0-9-])+\.)+(?:[A-Za-z]{2,}|§{2,}))",
        whole,
    ),
    (
        "phone",
        Masking::Standard,
        r"\+[1-9]\d{0,2}~?(?:\(\d{1,4}\)~?)?\d(?:~?\d){6,11}\b|(?:\(\d{2,4}\)~?|\b0\d{1,3}~|\b[2-9]\d\d~)\d{3,4}~\d{4}\b|\b01[016789]\d{7,8}\b",
        whole,
    ),
    ("ip_address", Masking::Strict, r"\b\d{1,3}(?:\.\d{1,3}){3}\b", whole),
    ("user_name", Masking::Strict, r"[/\\](?:home|Users)[/\\]([\w.-]+)", whole),
    ("number", Masking::Strict, r"\d(?:-?\d){5,}", whole),
];

/// The sensitive parts of `text`, in order and without overlap.
pub fn spans(text: &str, level: Masking) -> Vec<Span> {
    // Both forms are searched, since an invisible character may also be all that ends a word.
    let mut found = matches(text, level);
    if let Some(folded) = Folded::of(text) {
        for Span { kind, range } in matches(&folded.text, level) {
            found.push(Span { kind, range: folded.in_original(range) });
        }
    }
    found.sort_by_key(|span| span.range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        overlaps
    });
    found
}

fn matches(text: &str, level: Masking) -> Vec<Span> {
    static COMPILED: LazyLock<Vec<Regex>> =
        LazyLock::new(|| sources().map(|source| ascii_regex(&source)).collect());
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        ascii_regex(&sources().map(|source| format!("(?:{source})")).collect::<Vec<_>>().join("|"))
    });
    let mut found = Vec::new();
    if !may_be_sensitive(text) || !ANY.is_match(text.as_bytes()) {
        return found;
    }
    for ((kind, lowest, _, check), regex) in PATTERNS.iter().zip(COMPILED.iter()) {
        if level < *lowest || !regex.is_match(text.as_bytes()) {
            continue;
        }
        for captures in regex.captures_iter(text.as_bytes()) {
            let Some(matched) = captures.iter().flatten().last() else { continue };
            let start = matched.start();
            let values = text.get(matched.range()).map(check).unwrap_or_default();
            found.extend(
                values.into_iter().map(|part| Span { kind, range: start + part.start..start + part.end }),
            );
        }
    }
    found
}

fn sources() -> impl Iterator<Item = String> {
    PATTERNS.iter().map(|(_, _, pattern, _)| pattern.replace('~', SEPARATOR).replace('§', LETTER))
}

/// Rules out most labels at a glance. Every pattern needs two digits, one of these marks, or a long word.
fn may_be_sensitive(text: &str) -> bool {
    let (mut digits, mut word) = (0, 0);
    text.bytes().any(|byte| {
        digits += usize::from(byte.is_ascii_digit());
        word = if byte == b' ' { 0 } else { word + 1 };
        digits >= 2 || word >= 16 || matches!(byte, b'@' | b':' | b'=' | b'/' | b'\\' | b'-')
    })
}

fn whole(text: &str) -> Vec<Range<usize>> {
    std::iter::once(0..text.len()).collect()
}

/// A number is often followed or preceded by others, so every run of whole groups is tried.
fn runs_of_groups(text: &str, is_valid: impl Fn(&[u8], usize) -> bool) -> Vec<Range<usize>> {
    let groups: Vec<Range<usize>> = (text.split(|c: char| !c.is_ascii_alphanumeric()))
        .filter(|group| !group.is_empty())
        .map(|group| {
            let start = group.as_ptr().addr() - text.as_ptr().addr();
            start..start + group.len()
        })
        .collect();
    let mut valid = Vec::new();
    for (index, first) in groups.iter().enumerate() {
        let mut joined = Vec::new();
        for last in groups[index..].iter().take(10) {
            joined.extend(text[last.clone()].bytes());
            if is_valid(&joined, first.len()) {
                valid.push(first.start..last.end);
            }
        }
    }
    valid
}

/// Numbers that pass the Luhn check and start as a payment card does.
fn cards(text: &str) -> Vec<Range<usize>> {
    runs_of_groups(text, |digits, first_group| {
        let weighted = digits.iter().rev().enumerate().map(|(place, digit)| {
            let value = u32::from(digit - b'0') << (place % 2);
            value / 10 + value % 10
        });
        (13..=19).contains(&digits.len())
            && first_group >= 4
            && digits[0] >= b'2'
            && weighted.sum::<u32>() % 10 == 0
    })
}

/// Numbers that pass the ISO 13616 check: with the first four characters moved to the end, 1 modulo 97.
fn ibans(text: &str) -> Vec<Range<usize>> {
    runs_of_groups(text, |characters, _| {
        (15..=34).contains(&characters.len()) && characters[0].is_ascii_uppercase() && {
            let values =
                characters[4..].iter().chain(&characters[..4]).filter_map(|c| char::from(*c).to_digit(36));
            values.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97) == 1
        }
    })
}
