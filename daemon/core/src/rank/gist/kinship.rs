//! Every way, however distant, in which a word of a label can be akin to an instruction's.

use foldhash::{HashMap, HashSet};

use super::spelling::{are_spelled_alike, parts, sound_alike, start_alike};
use crate::rank::{
    labels::{Likeness, likeness},
    lexicon::{Concept, LEXICON},
    phrase::{MAX_PHRASE_TOKENS, Phrase, Tokens, span},
    words::{is_hangul, slip},
};

/// How much of a word is left of it in each form. Along a chain of them, they multiply.
const INFLECTED: f32 = 0.97;
const SYNONYM: f32 = 0.9;
const CONJUGATED: f32 = 0.9;
const SPREAD_OUT: f32 = 0.9;
const TYPO: f32 = 0.9;
const ONE_SYLLABLE: f32 = 0.8;
const LOAN_WORD: f32 = 0.75;
const PART: f32 = 0.7;
const SAME_FAMILY: f32 = 0.7;
const HINT: f32 = 0.65;
const SAME_START: f32 = 0.55;
const SHORT_SLIP: f32 = 0.5;
const HINTED_AT: f32 = 0.4;
const FELLOW_HINT: f32 = 0.3;
/// The words exclude each other, as "next" and "previous" do.
const CONTRARY: f32 = -1.0;

/// From here on, a word is the same one, and one that means the same.
pub const SAME: f32 = 0.95;
pub const NEAR: f32 = 0.8;

/// The words of "throw the file away" are one phrase across this many tokens.
const MAX_PHRASE_SPREAD: usize = 4;

/// A longer word is a code or a path, with no roots to look for.
const MAX_WORD_BYTES: usize = 48;

#[derive(Clone, Copy)]
pub struct Tie {
    pub tokens: Tokens,
    /// Up to 1, and negative for a contrary.
    pub strength: f32,
}

impl Tie {
    fn times(self, share: f32) -> Self {
        Self { strength: self.strength * share, ..self }
    }
}

#[derive(Default)]
pub struct Kinship {
    spellings: HashMap<String, Vec<Tie>>,
    /// What a spelling can start with.
    starts: HashSet<String>,
    /// The tokens' own roots, which may be slips.
    typed: Vec<(String, Tokens)>,
    typed_apart: Vec<(String, Tokens)>,
    /// The parts of a file's name have no synonyms.
    glued: Tokens,
    filler: Tokens,
    /// Words that together name one thing, as "print preview" does.
    pub terms: Vec<Tokens>,
}

fn share_of(form: &str, word: &str) -> f32 {
    if form == word { 1.0 } else { INFLECTED }
}

impl Kinship {
    pub fn of(phrase: &Phrase) -> Self {
        let filler = phrase.filler;
        let mut kinship = Self { glued: phrase.glued(), filler, ..Self::default() };
        let roots: Vec<Vec<String>> = phrase.tokens.iter().map(|token| LEXICON.roots(&token.text)).collect();
        let counts = |place: &usize| filler & 1 << place == 0;
        for (start, token) in phrase.tokens.iter().enumerate() {
            for root in &roots[start] {
                let is_a_syllable = root.chars().count() == 1 && *root != token.text;
                let strength = if is_a_syllable { ONE_SYLLABLE } else { share_of(root, &token.text) };
                kinship.learn(root, Tie { tokens: 1 << start, strength });
            }
            for end in (start + 1..phrase.tokens.len()).take(MAX_PHRASE_TOKENS - 1) {
                let Some(whole) = phrase.joined(start, end + 1 - start) else { break };
                let last = &phrase.tokens[end].text;
                for root in &roots[end] {
                    let tie = Tie { tokens: span(start..end + 1), strength: share_of(root, last) };
                    let joined = [&whole[..whole.len() - last.len()], root].concat();
                    kinship.learn(&joined, tie);
                    // Korean nouns are written with or without a space.
                    if end == start + 1 && tie.tokens & filler == 0 && joined.chars().all(is_hangul) {
                        kinship.typed_apart.push((joined, tie.tokens));
                    }
                }
            }
            if counts(&start) {
                kinship.learn_other_forms(&roots[start], 1 << start);
                for other in (start + 1..phrase.tokens.len()).take(MAX_PHRASE_SPREAD).filter(counts) {
                    kinship.learn_pairs(&roots[start], &roots[other], 1 << start | 1 << other);
                }
            }
        }
        kinship
    }

    fn learn_other_forms(&mut self, roots: &[String], tokens: Tokens) {
        let has_a_concept = roots.iter().any(|root| LEXICON.concepts(root).next().is_some());
        for root in roots.iter().filter(|root| root.len() <= MAX_WORD_BYTES) {
            for form in LEXICON.conjugates(root) {
                self.learn(&form, Tie { tokens, strength: CONJUGATED });
            }
            for part in parts(root).filter(|_| !has_a_concept) {
                self.learn(part, Tie { tokens, strength: PART });
            }
            if root.len() >= 4 && root.chars().all(char::is_alphabetic) {
                self.typed.push((root.clone(), tokens));
            }
        }
    }

    fn learn_pairs(&mut self, ones: &[String], others: &[String], tokens: Tokens) {
        for (one, other) in ones.iter().flat_map(|one| others.iter().map(move |other| (one, other))) {
            for pair in [format!("{one}{other}"), format!("{other}{one}")] {
                if LEXICON.knows(&pair) {
                    self.learn(&pair, Tie { tokens, strength: SPREAD_OUT });
                }
            }
        }
    }

    fn is_literal(&self, tokens: Tokens) -> bool {
        tokens.is_power_of_two() && tokens & self.glued != 0
    }

    fn spell<'a>(&mut self, words: impl IntoIterator<Item = &'a str>, tie: Tie) {
        for word in words {
            self.starts.extend(word.char_indices().skip(1).map(|(at, _)| word[..at].to_owned()));
            self.spellings.entry(word.to_owned()).or_default().push(tie);
        }
    }

    fn spell_concept(&mut self, concept: Concept, as_a_name: Tie, as_a_hint: Tie) {
        self.spell(LEXICON.names.words_with(concept), as_a_name);
        self.spell(LEXICON.hints.words_with(concept), as_a_hint);
    }

    fn learn(&mut self, word: &str, tie: Tie) {
        self.spell([word], tie);
        let is_a_term = tie.strength > SAME && (tie.tokens & !self.filler).count_ones() > 1;
        if is_a_term && LEXICON.concepts(word).next().is_some() {
            self.terms.push(tie.tokens);
        }
        if self.is_literal(tie.tokens) {
            return;
        }
        for concept in LEXICON.concepts(word) {
            self.spell_concept(concept, tie.times(SYNONYM), tie.times(HINTED_AT));
            let rivals = LEXICON.contrasts.iter().filter(|group| group.contains(&concept)).flatten();
            for rival in rivals.filter(|rival| **rival != concept) {
                self.spell(LEXICON.names.words_with(*rival), Tie { strength: CONTRARY, ..tie });
            }
        }
        for concept in LEXICON.hints.values(word) {
            self.spell_concept(concept, tie.times(HINT), tie.times(FELLOW_HINT));
        }
    }

    pub fn goes_on_from(&self, word: &str) -> bool {
        self.starts.contains(word)
    }

    /// Those of one form of a label's word.
    pub fn ties_of_form<'a>(&'a self, form: &str, word: &str) -> impl Iterator<Item = Tie> + use<'a> {
        let share = share_of(form, word);
        self.spellings.get(form).into_iter().flatten().map(move |tie| tie.times(share))
    }

    /// Those of every form of a label's word.
    pub fn ties(&self, word: &str) -> Vec<Tie> {
        let spelled = |form: &str| self.ties_of_form(form, form);
        // A number is itself or nothing, and so is a masked value.
        if word.starts_with(|first: char| first.is_ascii_digit() || first == ' ')
            || word.len() > MAX_WORD_BYTES
        {
            return spelled(word).collect();
        }
        let mut ties = Vec::new();
        for root in LEXICON.roots(word).iter().filter(|root| *root == word || root.chars().count() > 1) {
            ties.extend(self.ties_of_form(root, word));
            for form in LEXICON.conjugates(root) {
                ties.extend(spelled(&form).filter(|tie| tie.strength > 0.0).map(|tie| tie.times(CONJUGATED)));
            }
            ties.extend(
                parts(root).flat_map(spelled).filter(|tie| tie.strength > NEAR).map(|tie| tie.times(PART)),
            );
        }
        for (typed, tokens) in &self.typed {
            let strength = match likeness(typed, word) {
                Some(Likeness::Typo) => TYPO,
                Some(Likeness::Remote) => SAME_FAMILY,
                _ if self.is_literal(*tokens) => continue,
                Some(_) => SHORT_SLIP,
                None if sound_alike(typed, word) || are_spelled_alike(typed, word) => LOAN_WORD,
                None if start_alike(typed, word) => SAME_START,
                None => continue,
            };
            ties.push(Tie { tokens: *tokens, strength });
        }
        let slips = self
            .typed_apart
            .iter()
            .filter(|(typed, _)| word.chars().count() > 2 && slip(typed, word).is_some());
        ties.extend(slips.map(|(_, tokens)| Tie { tokens: *tokens, strength: SAME_FAMILY }));
        ties
    }
}
