//! The words that name a control, and what each may mean.
//!
//! Which of them are the label depends on the control: "Close" is a verb for a tab and a label for a button.
//! So a label takes its words first, and [`Phrase::unmatched`] then reads the others.

mod mood;
mod names;
mod token;
mod unmatched;

pub use token::Token;
use token::tokens;
pub use unmatched::UnmatchedTokens;

use super::{
    lexicon::{LEXICON, Meaning, Region, Relation},
    params::cost::{NUMBER, VAGUE, WORD},
    words::is_hangul,
};
use crate::{ActionType, privacy::Masking};

/// A set of a phrase's tokens, with one bit for each.
pub type Tokens = u64;

/// The most tokens that a phrase can have.
pub const MAX_TOKENS: usize = Tokens::BITS as usize;

/// The most tokens that are looked up as one term.
pub const MAX_PHRASE_TOKENS: usize = 4;

/// The parsed words of an instruction, or of a frame's target.
pub struct Phrase {
    pub tokens: Vec<Token>,
    /// The tokens that say where the control is, as "in the Bananas row" does.
    pub context: Tokens,
    pub filler: Tokens,
    question: Tokens,
    /// It is a frame's target, and the sentence around it is a question.
    pub is_in_a_question: bool,
    /// The part of the window that it names, and by which tokens.
    pub region: Option<(Region, Tokens)>,
}

/// The number of tokens in an instruction, with nothing masked.
pub fn token_count(instruction: &str) -> usize {
    tokens(instruction, Masking::Raw).len()
}

/// The indices of the tokens in a set.
pub fn each_bit(tokens: Tokens) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(tokens), |bits| Some(bits & bits.wrapping_sub(1)))
        .take_while(|bits| *bits != 0)
        .map(|bits| bits.trailing_zeros() as usize)
}

pub fn from_bits(places: impl Iterator<Item = usize>) -> Tokens {
    places.fold(0, |all, place| all | 1 << place)
}

pub fn span(places: std::ops::Range<usize>) -> Tokens {
    from_bits(places)
}

/// Whether two words can be read as one. Two numbers side by side cannot.
pub fn can_join(one: &str, next: &str) -> bool {
    !(one.ends_with(|last: char| last.is_ascii_digit())
        && next.starts_with(|first: char| first.is_ascii_digit()))
}

impl Phrase {
    /// The parsed instruction, or `None` if it has more than [`MAX_TOKENS`].
    pub fn new(instruction: &str, masking: Masking) -> Option<Self> {
        let tokens = tokens(instruction, masking);
        if tokens.len() > MAX_TOKENS {
            return None;
        }
        let mut phrase =
            Self { tokens, context: 0, filler: 0, question: 0, is_in_a_question: false, region: None };
        phrase.add_meanings();
        phrase.find_negations_of_verbs();
        phrase.question = phrase.find_question();
        phrase.mark_capitalised_names(instruction);
        phrase.mark_menu_and_tab_names();
        phrase.find_context();
        phrase.region = phrase
            .spans(|words| LEXICON.region(words))
            .into_iter()
            .find(|(_, tokens)| tokens & phrase.context != 0);
        phrase.demote_second_verbs();
        phrase.give_relations_an_object();
        Some(phrase)
    }

    /// Some of the tokens, as the name of a control.
    pub fn part(&self, range: std::ops::Range<usize>) -> Self {
        let filler = self.filler.unbounded_shr(range.start as u32) & span(0..range.len());
        Self {
            tokens: self.tokens[range].to_vec(),
            context: 0,
            filler,
            question: 0,
            is_in_a_question: false,
            region: self.region.map(|(region, _)| (region, 0)),
        }
    }

    pub fn is_a_question(&self) -> bool {
        self.question != 0
    }

    /// The tokens for which the test holds.
    pub fn tokens_where(&self, test: impl Fn(&Token) -> bool) -> Tokens {
        from_bits((0..self.tokens.len()).filter(|place| test(&self.tokens[*place])))
    }

    pub fn non_filler(&self) -> Tokens {
        span(0..self.tokens.len()) & !self.filler
    }

    /// The tokens that are one with a neighbour, as the parts of "notes.txt" are.
    pub fn glued(&self) -> Tokens {
        let later = self.tokens_where(|token| token.is_glued && token.cost > 0.0);
        later | later >> 1
    }

    pub fn is_verb_last(&self) -> bool {
        self.tokens.iter().any(|token| token.text.starts_with(is_hangul))
    }

    /// The token that stands where a command's verb does.
    pub fn verb(&self) -> Tokens {
        let mut non_filler = each_bit(self.non_filler());
        from_bits(if self.is_verb_last() { non_filler.last() } else { non_filler.next() }.into_iter())
    }

    pub fn clauses(&self) -> Vec<Tokens> {
        let goes_on =
            |token: &Token, _: &Token| !(token.ends_a_clause || LEXICON.is_conjunction(&token.text));
        let mut end = 0;
        let tokens = |clause: &[Token]| {
            end += clause.len();
            span(end - clause.len()..end)
        };
        self.tokens.chunk_by(goes_on).map(tokens).collect()
    }

    /// Every run of tokens that is known as one word, the longest first.
    pub fn spans<T>(&self, known: impl Fn(&str) -> Option<T>) -> Vec<(T, Tokens)> {
        let starts = || (0..self.tokens.len()).filter(|start| !self.tokens[*start].is_quoted);
        let runs =
            (1..=MAX_PHRASE_TOKENS).rev().flat_map(|length| starts().map(move |start| (start, length)));
        runs.filter_map(|(start, length)| {
            Some((known(&self.joined(start, length)?)?, span(start..start + length)))
        })
        .collect()
    }

    /// The tokens from `start` as one word.
    pub fn joined(&self, start: usize, length: usize) -> Option<String> {
        let tokens = self.tokens.get(start..start + length)?;
        let can_be_one = tokens
            .windows(2)
            .all(|pair| can_join(&pair[0].text, &pair[1].text) && pair[0].is_quoted == pair[1].is_quoted);
        can_be_one.then(|| tokens.iter().map(|token| token.text.as_str()).collect())
    }

    pub fn meanings(&self, start: usize, length: usize) -> Vec<&'static Meaning> {
        let Some(joined) = self.joined(start, length) else { return Vec::new() };
        if self.tokens[start].is_quoted {
            return Vec::new();
        }
        LEXICON.meanings_beyond(&joined, joined.len() - self.tokens[start + length - 1].text.len())
    }

    /// Gives each token the meanings of the longest term that it is in, and its cost.
    fn add_meanings(&mut self) {
        let mut at = 0;
        while at < self.tokens.len() {
            let known = |length: usize| {
                let mut meanings = self.meanings(at, length);
                meanings.retain(|meaning| !matches!(meaning, Meaning::Same(_)));
                Some((length, meanings)).filter(|(_, meanings)| !meanings.is_empty())
            };
            let (length, meanings) = (1..=MAX_PHRASE_TOKENS).rev().find_map(known).unwrap_or((1, Vec::new()));
            for (place, token) in self.tokens.iter_mut().enumerate().skip(at).take(length) {
                token.meanings = meanings.clone();
                token.is_rare = token.text.len() > 3
                    && meanings.is_empty()
                    && LEXICON.inflected_meanings(&token.text).is_empty();
                if LEXICON.clitics.contains(&token.text) && !token.is_glued && length == 1 {
                    token.treat_as_name();
                    continue;
                }
                let is_filler = !token.is_quoted
                    && (token.is_punctuation
                        || token.has(|it| *it == Meaning::Filler)
                        || (meanings.is_empty() && LEXICON.is_ending(&token.text)));
                let is_vague = token.is_aside
                    || token
                        .meanings
                        .iter()
                        .all(|it| matches!(it, Meaning::Light | Meaning::Vague | Meaning::Direction(_)));
                token.cost = match meanings.is_empty() && !token.is_aside {
                    _ if is_filler => 0.0,
                    true if token.text.contains(|character: char| character.is_ascii_digit()) => NUMBER,
                    true => WORD,
                    false if is_vague => VAGUE,
                    false => 0.0,
                };
                self.filler |= Tokens::from(is_filler) << place;
            }
            at += length;
        }
    }

    /// Marks the tokens that a relation governs.
    fn find_context(&mut self) {
        let mut is_open = false;
        for (place, token) in self.tokens.iter().enumerate() {
            match token.relation() {
                Some((_, true)) => self.context |= Tokens::MAX >> (Tokens::BITS as usize - 1 - place),
                Some((Relation::Row, false)) => is_open = false,
                Some(_) => is_open = true,
                None => {
                    is_open &= !token.has(|it| {
                        matches!(
                            it,
                            Meaning::Verb(ActionType::Click | ActionType::Select | ActionType::Check)
                        )
                    })
                }
            }
            self.context |= Tokens::from(is_open) << place;
        }
    }

    pub fn cost(&self, tokens: Tokens) -> f64 {
        each_bit(tokens).map(|place| self.tokens[place].cost).sum()
    }
}
