//! Every way, however distant, in which a word of a label can be similar to an instruction's.

use foldhash::{HashMap, HashSet};

use super::spelling::{are_spelled_alike, parts, sound_alike, start_alike};
use crate::{
    labels::{MatchKind, approximate_match},
    lexicon::{Concept, LEXICON},
    params::strength::{
        CONJUGATED, CONTRARY, FELLOW_HINT, HINT, HINTED_AT, INFLECTED, LOAN_WORD, NEAR, ONE_SYLLABLE, PART,
        SAME, SAME_FAMILY, SAME_START, SHORT_TYPO, SPREAD_OUT, SYNONYM, TYPO,
    },
    phrase::{MAX_PHRASE_TOKENS, Phrase, Tokens, span},
    words::{is_hangul, typo},
};

/// The words of "throw the file away" are one phrase across this many tokens.
const MAX_PHRASE_SPREAD: usize = 4;

/// A longer word is a code or a path, with no roots to look for.
const MAX_WORD_BYTES: usize = 48;

/// The tokens that a label's word is similar to, and how strongly.
#[derive(Clone, Copy)]
pub struct WordMatch {
    pub tokens: Tokens,
    /// Up to 1, and negative for a contrary.
    pub strength: f32,
}

impl WordMatch {
    fn times(self, share: f32) -> Self {
        Self { strength: self.strength * share, ..self }
    }
}

/// An index of every spelling that is similar to some of a phrase's tokens.
#[derive(Default)]
pub struct Similarity {
    spellings: HashMap<String, Vec<WordMatch>>,
    /// What a spelling can start with.
    starts: HashSet<String>,
    /// The tokens' own roots, which may be typos.
    typed: Vec<(String, Tokens)>,
    typed_apart: Vec<(String, Tokens)>,
    /// The tokens that are parts of one word, such as a file's name. They have no synonyms.
    glued: Tokens,
    filler: Tokens,
    /// Words that together name one thing, as "print preview" does.
    pub terms: Vec<Tokens>,
}

fn share_of(form: &str, word: &str) -> f32 {
    if form == word { 1.0 } else { INFLECTED }
}

impl Similarity {
    pub fn of(phrase: &Phrase) -> Self {
        let filler = phrase.filler;
        let mut similarity = Self { glued: phrase.glued(), filler, ..Self::default() };
        let roots: Vec<Vec<String>> = phrase.tokens.iter().map(|token| LEXICON.roots(&token.text)).collect();
        let counts = |place: &usize| filler & 1 << place == 0;
        for (start, token) in phrase.tokens.iter().enumerate() {
            for root in &roots[start] {
                let is_a_syllable = root.chars().count() == 1 && *root != token.text;
                let strength = if is_a_syllable { ONE_SYLLABLE } else { share_of(root, &token.text) };
                similarity.index(root, WordMatch { tokens: 1 << start, strength });
            }
            for end in (start + 1..phrase.tokens.len()).take(MAX_PHRASE_TOKENS - 1) {
                let Some(whole) = phrase.joined(start, end + 1 - start) else { break };
                let last = &phrase.tokens[end].text;
                for root in &roots[end] {
                    let word_match =
                        WordMatch { tokens: span(start..end + 1), strength: share_of(root, last) };
                    let joined = [&whole[..whole.len() - last.len()], root].concat();
                    similarity.index(&joined, word_match);
                    // Korean nouns are written with or without a space.
                    if end == start + 1 && word_match.tokens & filler == 0 && joined.chars().all(is_hangul) {
                        similarity.typed_apart.push((joined, word_match.tokens));
                    }
                }
            }
            if counts(&start) {
                similarity.index_other_forms(&roots[start], 1 << start);
                for other in (start + 1..phrase.tokens.len()).take(MAX_PHRASE_SPREAD).filter(counts) {
                    similarity.index_pairs(&roots[start], &roots[other], 1 << start | 1 << other);
                }
            }
        }
        similarity
    }

    fn index_other_forms(&mut self, roots: &[String], tokens: Tokens) {
        let has_a_concept = roots.iter().any(|root| LEXICON.concepts(root).next().is_some());
        for root in roots.iter().filter(|root| root.len() <= MAX_WORD_BYTES) {
            for form in LEXICON.conjugates(root) {
                self.index(&form, WordMatch { tokens, strength: CONJUGATED });
            }
            if !has_a_concept {
                for part in parts(root) {
                    self.index(part, WordMatch { tokens, strength: PART });
                }
            }
            if root.len() >= 4 && root.chars().all(char::is_alphabetic) {
                self.typed.push((root.clone(), tokens));
            }
        }
    }

    fn index_pairs(&mut self, ones: &[String], others: &[String], tokens: Tokens) {
        for (one, other) in ones.iter().flat_map(|one| others.iter().map(move |other| (one, other))) {
            for pair in [format!("{one}{other}"), format!("{other}{one}")] {
                if LEXICON.knows(&pair) {
                    self.index(&pair, WordMatch { tokens, strength: SPREAD_OUT });
                }
            }
        }
    }

    fn is_literal(&self, tokens: Tokens) -> bool {
        tokens.is_power_of_two() && tokens & self.glued != 0
    }

    fn add_spellings<'a>(&mut self, words: impl IntoIterator<Item = &'a str>, word_match: WordMatch) {
        for word in words {
            self.starts.extend(word.char_indices().skip(1).map(|(at, _)| word[..at].to_owned()));
            self.spellings.entry(word.to_owned()).or_default().push(word_match);
        }
    }

    fn add_concept(&mut self, concept: Concept, as_a_name: WordMatch, as_a_hint: WordMatch) {
        self.add_spellings(LEXICON.names.words_with(concept), as_a_name);
        self.add_spellings(LEXICON.hints.words_with(concept), as_a_hint);
    }

    fn index(&mut self, word: &str, word_match: WordMatch) {
        self.add_spellings([word], word_match);
        let is_a_term = word_match.strength > SAME && (word_match.tokens & !self.filler).count_ones() > 1;
        if is_a_term && LEXICON.concepts(word).next().is_some() {
            self.terms.push(word_match.tokens);
        }
        if self.is_literal(word_match.tokens) {
            return;
        }
        for concept in LEXICON.concepts(word) {
            self.add_concept(concept, word_match.times(SYNONYM), word_match.times(HINTED_AT));
            let rivals = LEXICON.contrasts.iter().filter(|group| group.contains(&concept)).flatten();
            for rival in rivals.filter(|rival| **rival != concept) {
                self.add_spellings(
                    LEXICON.names.words_with(*rival),
                    WordMatch { strength: CONTRARY, ..word_match },
                );
            }
        }
        for concept in LEXICON.hints.values(word) {
            self.add_concept(concept, word_match.times(HINT), word_match.times(FELLOW_HINT));
        }
    }

    pub fn is_prefix(&self, word: &str) -> bool {
        self.starts.contains(word)
    }

    /// The matches of one form of a label's word.
    pub fn matches_of_form<'a>(
        &'a self,
        form: &str,
        word: &str,
    ) -> impl Iterator<Item = WordMatch> + use<'a> {
        let share = share_of(form, word);
        self.spellings.get(form).into_iter().flatten().map(move |word_match| word_match.times(share))
    }

    /// The matches of every form of a label's word.
    pub fn word_matches(&self, word: &str) -> Vec<WordMatch> {
        let spelled = |form: &str| self.matches_of_form(form, form);
        // A number is itself or nothing, and so is a masked value.
        if word.starts_with(|first: char| first.is_ascii_digit() || first == ' ')
            || word.len() > MAX_WORD_BYTES
        {
            return spelled(word).collect();
        }
        let mut word_matches = Vec::new();
        for root in LEXICON.roots(word).iter().filter(|root| *root == word || root.chars().count() > 1) {
            word_matches.extend(self.matches_of_form(root, word));
            for form in LEXICON.conjugates(root) {
                word_matches.extend(
                    spelled(&form)
                        .filter(|word_match| word_match.strength > 0.0)
                        .map(|word_match| word_match.times(CONJUGATED)),
                );
            }
            word_matches.extend(
                parts(root)
                    .flat_map(spelled)
                    .filter(|word_match| word_match.strength > NEAR)
                    .map(|word_match| word_match.times(PART)),
            );
        }
        for (typed, tokens) in &self.typed {
            let strength = match approximate_match(typed, word) {
                Some(MatchKind::Typo) => TYPO,
                Some(MatchKind::Remote) => SAME_FAMILY,
                _ if self.is_literal(*tokens) => continue,
                Some(_) => SHORT_TYPO,
                None if sound_alike(typed, word) || are_spelled_alike(typed, word) => LOAN_WORD,
                None if start_alike(typed, word) => SAME_START,
                None => continue,
            };
            word_matches.push(WordMatch { tokens: *tokens, strength });
        }
        let typos = self
            .typed_apart
            .iter()
            .filter(|(typed, _)| word.chars().count() > 2 && typo(typed, word).is_some());
        word_matches.extend(typos.map(|(_, tokens)| WordMatch { tokens: *tokens, strength: SAME_FAMILY }));
        word_matches
    }
}
