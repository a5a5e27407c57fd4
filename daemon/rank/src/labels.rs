//! How well each label fits the words of a phrase. A label or a word that comes twice is looked at once.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::{
    lexicon::{LEXICON, Meaning, Relation},
    params::{coverage, label_word},
    phrase::{MAX_PHRASE_TOKENS, Phrase, Tokens, can_join},
    words::{Kind, each_word, is_hangul, is_letter, typo},
};
use crate::{
    privacy::Masking,
    scene::{Role, Scene},
};

/// A longer value is a text, not a name.
const MAX_VALUE_BYTES: usize = 400;

/// How a word of the instruction can stand for one of a label, the best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchKind {
    #[default]
    Same,
    Synonym,
    /// A typo that leaves no doubt.
    Typo,
    /// A word of the same family, or a typo that may as well be another word.
    Remote,
    /// A typo in so short a word that it counts only beside other words.
    Faint,
}

/// What one label has of a phrase.
#[derive(Clone, Copy, Debug, Default)]
pub struct LabelMatch {
    /// The tokens that the label has.
    pub tokens: Tokens,
    /// The kind of its worst match of a word.
    pub kind: MatchKind,
    /// How much of the label the phrase has, from 0 to 1.
    pub coverage: f64,
    pub is_reordered: bool,
    /// The label has a full word that the phrase lacks.
    pub has_another_word: bool,
    /// The places in the phrase where the label has a word of its own that the phrase lacks.
    pub gaps: Tokens,
}

/// A scene's labels and values, as words.
#[derive(Default)]
pub struct Labels {
    known: HashMap<String, usize>,
    /// The distinct words, each with its weight in a label.
    pub words: Vec<(String, f64)>,
    /// The words of all texts in a row, each as its index in `words` and its weight in that text.
    pub uses: Vec<(usize, f64)>,
    /// The distinct texts, as ranges of `uses`.
    pub texts: Vec<Range<usize>>,
    /// For each element, the places in `texts` of its label and its value.
    pub of_elements: Vec<[usize; 2]>,
}

impl Labels {
    pub fn of(scene: &Scene, masking: Masking) -> Self {
        let mut labels = Self::default();
        let mut buffer = String::new();
        let mut places = HashMap::with_capacity(scene.elements().len() / 2);
        labels.of_elements.reserve(scene.elements().len());
        labels.texts.push(0..0);
        for element in scene.elements() {
            let value = element
                .value
                .as_deref()
                .filter(|value| element.role != Role::Document && value.len() <= MAX_VALUE_BYTES);
            let own = [element.label.as_str(), value.unwrap_or_default()].map(|text| match text {
                "" => 0,
                text => *places.entry(text).or_insert_with(|| labels.add(text, masking, &mut buffer)),
            });
            labels.of_elements.push(own);
        }
        labels
    }

    fn add(&mut self, text: &str, masking: Masking, buffer: &mut String) -> usize {
        let start = self.uses.len();
        let has_letters = text.contains(is_letter);
        each_word(text, masking, buffer, |word| {
            let share = match word.kind {
                Kind::Punctuation if has_letters => return,
                _ if word.is_aside => label_word::IN_BRACKETS,
                Kind::Symbol if has_letters => label_word::SYMBOL,
                _ => label_word::FULL,
            };
            let place = self.known.get(word.text).copied().unwrap_or_else(|| {
                self.known.insert(word.text.to_owned(), self.words.len());
                self.words.push((word.text.to_owned(), weight(word.text)));
                self.words.len() - 1
            });
            self.uses.push((place, share * self.words[place].1));
        });
        self.texts.push(start..self.uses.len());
        self.texts.len() - 1
    }

    /// The match of each of `texts` with the phrase.
    pub fn fits(&self, phrase: &Phrase) -> Vec<LabelMatch> {
        let forms = Forms::of(phrase, self);
        let words: Vec<(Vec<Hit>, bool)> =
            self.words.iter().map(|(word, _)| (forms.hits(word, true), forms.is_prefix(word))).collect();
        let fit = |text: &Range<usize>| {
            let uses = &self.uses[text.clone()];
            let mut fit = LabelMatch::default();
            let mut at = 0;
            let mut latest = 0;
            let mut beyond = Tokens::MAX;
            let mut is_in_a_gap = false;
            while let Some((word, weight)) = uses.get(at) {
                let is_free = |hit: &&Hit| hit.tokens & fit.tokens == 0;
                let longer = words[*word].1.then(|| self.longest(&forms, &uses[at..], fit.tokens)).flatten();
                let Some((length, hit)) = longer.or_else(|| Some((1, *words[*word].0.iter().find(is_free)?)))
                else {
                    at += 1;
                    is_in_a_gap |= *weight >= label_word::FULL;
                    fit.has_another_word |= is_in_a_gap;
                    continue;
                };
                fit.coverage += uses[at..at + length].iter().map(|(_, weight)| weight).sum::<f64>();
                fit.tokens |= hit.tokens;
                fit.kind = fit.kind.max(hit.kind);
                at += length;
                if hit.tokens & !phrase.filler != 0 {
                    let before = (hit.tokens & hit.tokens.wrapping_neg()) - 1;
                    if is_in_a_gap {
                        fit.gaps |= beyond & before;
                    }
                    is_in_a_gap = false;
                    beyond = !(before | hit.tokens);
                }
                if hit.kind == MatchKind::Same && hit.tokens & !phrase.filler != 0 {
                    fit.is_reordered |= hit.tokens < latest;
                    latest = hit.tokens;
                }
            }
            if is_in_a_gap {
                fit.gaps |= beyond;
            }
            fit.coverage /= uses.iter().map(|(_, weight)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
            // "The" alone matches nothing, unless it is the whole label.
            let is_all_faint = fit.kind == MatchKind::Faint && (fit.tokens & !phrase.filler).count_ones() < 2;
            if is_all_faint
                || (fit.tokens & !phrase.filler == 0
                    && fit.coverage < coverage::EXACT
                    && phrase.tokens.len() > 1)
            {
                LabelMatch::default()
            } else {
                fit
            }
        };
        self.texts.iter().map(fit).collect()
    }

    /// The longest match of several words of a label as one, as "Sign out" is "logout", and its length.
    fn longest(&self, forms: &Forms, uses: &[(usize, f64)], taken: Tokens) -> Option<(usize, Hit)> {
        let mut joined = self.words[uses[0].0].0.clone();
        let mut best = None;
        for (length, (next, _)) in (2..).zip(&uses[1..]) {
            let next = &self.words[*next].0;
            if !(forms.is_prefix(&joined) && can_join(&joined, next)) {
                break;
            }
            joined.push_str(next);
            best = forms
                .hits(&joined, false)
                .into_iter()
                .find(|hit| hit.tokens & taken == 0)
                .map(|hit| (length, hit))
                .or(best);
        }
        best
    }
}

/// How much of a label the word is.
fn weight(word: &str) -> f64 {
    if word.starts_with(|first: char| first.is_ascii_digit()) {
        return label_word::FULL;
    }
    let meanings = LEXICON.inflected_meanings(word);
    if meanings.contains(&&Meaning::Filler)
        || meanings.iter().any(|it| matches!(it, Meaning::Relation { relation: Relation::Within, .. }))
    {
        label_word::FILLER
    } else if meanings.contains(&&Meaning::Light) {
        label_word::LIGHT
    } else {
        label_word::FULL
    }
}

/// The tokens that one word of a label matches.
#[derive(Clone, Copy)]
struct Hit {
    tokens: Tokens,
    kind: MatchKind,
}

/// Every way in which a label could have some of a phrase's words.
struct Forms<'a> {
    /// The spellings that match, sorted.
    spellings: Vec<(String, Hit)>,
    /// The phrase's words that no label has, which may be typos.
    possible_typos: Vec<(&'a str, Tokens)>,
}

impl<'a> Forms<'a> {
    fn of(phrase: &'a Phrase, labels: &Labels) -> Self {
        let mut spellings = Vec::new();
        let mut possible_typos = Vec::new();
        for (start, token) in phrase.tokens.iter().enumerate() {
            for (length, joined) in
                (1..=MAX_PHRASE_TOKENS).map_while(|length| Some((length, phrase.joined(start, length)?)))
            {
                let tokens = ((1 << length) - 1) << start;
                for stem in LEXICON
                    .stems(&joined)
                    .filter(|stem| stem.len() > joined.len() - phrase.tokens[start + length - 1].text.len())
                {
                    spellings.push((stem.to_owned(), Hit { tokens, kind: MatchKind::Same }));
                }
                for meaning in phrase.meanings(start, length) {
                    let Meaning::Same(concept) = meaning else { continue };
                    spellings.extend(
                        LEXICON
                            .synonyms(*concept)
                            .map(|word| (word.to_owned(), Hit { tokens, kind: MatchKind::Synonym })),
                    );
                }
            }
            let is_a_word = token.text.len() >= 4
                && token.text.chars().all(char::is_alphabetic)
                && phrase.filler & 1 << start == 0;
            possible_typos.extend(
                LEXICON
                    .stems(&token.text)
                    .filter(|stem| is_a_word && stem.len() >= 4)
                    .map(|stem| (stem, 1 << start)),
            );
        }
        possible_typos.retain(|(word, _)| !labels.known.contains_key(*word) || word.is_ascii());
        spellings.sort_by(|one, other| one.0.cmp(&other.0));
        Self { spellings, possible_typos }
    }

    fn from(&self, word: &str) -> impl Iterator<Item = &(String, Hit)> {
        self.spellings[self.spellings.partition_point(|(spelling, ..)| spelling.as_str() < word)..].iter()
    }

    fn is_prefix(&self, word: &str) -> bool {
        self.from(word)
            .find(|(spelling, ..)| spelling != word)
            .is_some_and(|(spelling, ..)| spelling.starts_with(word))
    }

    /// The matches of a label's word. The best come first, and of equals the longest and then the last, since a
    /// verb comes before a label.
    fn hits(&self, word: &str, may_be_remote: bool) -> Vec<Hit> {
        let mut hits = Vec::new();
        let is_a_number = word.starts_with(|first: char| first.is_ascii_digit());
        for stem in LEXICON.stems(word).take(if is_a_number { 1 } else { usize::MAX }) {
            // One syllable is too little to be left of a label's word.
            let is_enough = stem == word || stem.chars().count() > 1;
            hits.extend(
                self.from(stem)
                    .take_while(|(spelling, ..)| spelling == stem && is_enough)
                    .map(|(.., hit)| *hit),
            );
        }
        if hits.is_empty() && may_be_remote && !is_a_number {
            hits.extend(self.possible_typos.iter().filter_map(|(typed, tokens)| {
                Some(Hit { tokens: *tokens, kind: approximate_match(typed, word)? })
            }));
        }
        // "Menu" has both words of "hamburger menu", and is no less the same for that.
        for index in 0..hits.len() {
            let own = hits[index].tokens;
            hits[index].tokens = hits
                .iter()
                .filter(|wider| wider.tokens & own == own)
                .fold(own, |all, wider| all | wider.tokens);
        }
        hits.sort_by_key(|hit| (hit.kind, std::cmp::Reverse((hit.tokens.count_ones(), hit.tokens))));
        hits
    }
}

/// How a typed word matches another word of a label, if it is a typo for it or of its family.
pub fn approximate_match(typed: &str, word: &str) -> Option<MatchKind> {
    let is_known = |word: &str| !LEXICON.inflected_meanings(word).is_empty();
    let is_korean = word.starts_with(is_hangul);
    // Korean nouns are joined without a space.
    let is_a_part = is_korean && word.len() >= 6 && (word.starts_with(typed) || word.ends_with(typed));
    if is_a_part || (word.is_ascii() && LEXICON.share_a_stem(typed, word)) {
        return Some(MatchKind::Remote);
    }
    if typed.len().abs_diff(word.len()) > 1
        || typed.as_bytes().first() != word.as_bytes().first()
        || is_known(typed)
    {
        return None;
    }
    let is_a_wrong_letter = typo(typed, word)?;
    let is_long = word.chars().count() >= if is_korean { 3 } else { 5 };
    let is_plausible = is_known(word) || !is_a_wrong_letter;
    Some(match (is_long, is_plausible) {
        (true, true) => MatchKind::Typo,
        (true, false) | (false, true) => MatchKind::Remote,
        (false, false) => MatchKind::Faint,
    })
}
