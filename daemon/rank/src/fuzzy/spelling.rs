//! Words that are similar by their spelling or their sound alone.

use unicode_normalization::UnicodeNormalization;

use crate::{
    lexicon::LEXICON,
    words::{is_hangul, typo},
};

/// The sounds of Hangul's first and last consonants, in Unicode's order. `-` is none.
const INITIALS: &[u8; 19] = b"kknttlmppss-jjjktp-";
const FINALS: &[u8; 28] = b"-kkknnntllllllllmppttnttktp-";

/// The number of ㅇ among the first consonants.
const SILENT: usize = 11;

/// Latin letters as Korean writes them, the longer first.
const SOUNDS: [(&[&str], &str); 9] = [
    (&["tion"], "sn"),
    (&["ture", "tch", "ch", "ge", "z"], "j"),
    (&["sh", "th", "ce", "ci", "cy"], "s"),
    (&["ph", "b", "f", "v"], "p"),
    (&["gh"], ""),
    (&["ng"], "n"),
    (&["x"], "ks"),
    (&["c", "q", "g"], "k"),
    (&["d"], "t"),
];

/// With fewer, too many words are alike.
const MIN_CONSONANTS: usize = 3;

/// The numbers of each syllable's first and last consonant.
fn syllables(word: &str) -> impl Iterator<Item = (usize, usize)> {
    let numbers = word.chars().filter(|it| is_hangul(*it)).map(|it| it as usize - '가' as usize);
    numbers.map(|number| (number / (21 * FINALS.len()), number % FINALS.len()))
}

/// A word's consonants, in classes that a loan word keeps.
fn sound(word: &str) -> Vec<u8> {
    let mut sounds: Vec<u8> =
        syllables(word).flat_map(|(first, last)| [INITIALS[first], FINALS[last]]).collect();
    let mut rest = if word.is_ascii() { word } else { "" };
    while let Some(letter) = rest.get(..1) {
        let mut known =
            SOUNDS.iter().flat_map(|(written, heard)| written.iter().map(move |it| (*it, *heard)));
        let (written, heard) =
            known.find(|(written, _)| rest.starts_with(written)).unwrap_or((letter, letter));
        rest = &rest[written.len()..];
        match letter {
            "r" if rest.starts_with(['a', 'e', 'i', 'o', 'u', 'y']) && rest != "e" => sounds.push(b'l'),
            _ => sounds.extend(heard.bytes()),
        }
    }
    sounds.retain(|it| b"kntlmpsj".contains(it));
    sounds.dedup();
    sounds
}

/// Whether two words sound alike, as 스크립트 and "script" do.
pub fn sound_alike(one: &str, other: &str) -> bool {
    let has_a_concept = |word: &str| LEXICON.concepts(word).next().is_some();
    if one.is_ascii() == other.is_ascii() {
        return false;
    }
    let own = sound(one);
    own.len() >= MIN_CONSONANTS && own == sound(other) && !(has_a_concept(one) && has_a_concept(other))
}

/// Whether two words are spelled alike, as two spellings of one loan word are, or "form" and "from".
pub fn are_spelled_alike(one: &str, other: &str) -> bool {
    if one.is_ascii() || other.is_ascii() {
        return one.len() == other.len() && typo(one, other) == Some(false);
    }
    let consonants = |word| syllables(word).map(|(first, _)| first).filter(|first| *first != SILENT);
    let shares_most_letters = || {
        let shared = one.nfd().filter(|letter| other.nfd().any(|its| its == *letter)).count();
        2 * shared > one.nfd().count() + 2
    };
    one.chars().count().abs_diff(other.chars().count()) <= 1
        && consonants(one).count() >= MIN_CONSONANTS
        && consonants(one).eq(consonants(other))
        && shares_most_letters()
}

/// Whether two words start alike, as "orig" and "original" do, or 숨긴 and 숨김.
pub fn start_alike(one: &str, other: &str) -> bool {
    if one.as_bytes().get(..3) != other.as_bytes().get(..3) {
        return false;
    }
    let shared = one.nfd().zip(other.nfd()).take_while(|(own, its)| own == its).count();
    let shorter = one.nfd().count().min(other.nfd().count());
    (shared == shorter && shared >= 4)
        || if one.is_ascii() { shared >= 6 && shorter - shared <= 2 } else { shared >= 5 }
}

/// The known words that a compound starts or ends with, as 배경색 does with 배경 and "autohide" with "hide".
pub fn parts(word: &str) -> impl Iterator<Item = &str> {
    let (fewest, fewest_left) = if word.starts_with(is_hangul) { (2, 1) } else { (4, 2) };
    let is_a_part = |part: &&str| {
        let length = part.chars().count();
        length >= fewest && word.chars().count() - length >= fewest_left && LEXICON.knows(part)
    };
    let cuts = || word.char_indices().map(|(at, _)| at).filter(|at| *at > 0);
    let first = cuts().rev().map(|at| &word[..at]).find(is_a_part);
    first.into_iter().chain(cuts().map(|at| &word[at..]).find(is_a_part))
}
