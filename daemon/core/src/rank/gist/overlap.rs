//! What each label has in common with an instruction, and what it has besides.

use std::ops::Range;

use super::{
    MAX_TOKENS,
    kinship::{Kinship, NEAR, SAME, Tie},
};
use crate::rank::{
    labels::{Fit, Labels, Likeness},
    lexicon::{LEXICON, Meaning},
    phrase::{Phrase, Tokens, each_bit, from_bits},
};

/// What is left of a distant tie if a closer one has taken one of its ends.
const SECOND_CHOICE: f32 = 0.5;

/// How much of a label a vague word is, as "File" is in "Save File".
const VAGUE_WEIGHT: f64 = 0.7;

#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// How closely the label has each token, from 0 to 1.
    pub strengths: [f32; MAX_TOKENS],
    /// From 0 to 1.
    pub coverage: f64,
    /// How many of the label's telling words the instruction lacks.
    pub lacking: u32,
    pub lacks_a_vague_word: bool,
    pub lacks_its_first_word: bool,
    /// Beside a word that both have, each has another, as "New Folder" and "New Tab" do.
    pub has_another_word: bool,
    /// A word that the instruction has and one that it lacks together name one thing, as in "menu bar".
    pub breaks_a_term: bool,
    /// The tokens that one of the label's other words excludes, as "next" does "previous".
    pub contradicted: Tokens,
    /// Those that it has for more than a half.
    pub tokens: Tokens,
}

impl Overlap {
    pub fn at_least(&self, strength: f32) -> Tokens {
        from_bits((0..MAX_TOKENS).filter(|place| self.strengths[*place] >= strength))
    }

    pub fn fit(&self) -> Fit {
        Fit { tokens: self.tokens, coverage: self.coverage, likeness: Likeness::Synonym, ..Fit::default() }
    }
}

pub struct Overlaps<'a> {
    labels: &'a Labels,
    /// For each of the labels' texts, a place in `found`.
    places: Vec<Option<u32>>,
    found: Vec<Overlap>,
    pub terms: Vec<Tokens>,
}

/// A tie, and which of a label's words it reaches.
type Link = (Range<usize>, Tie);

struct Comparison<'a> {
    labels: &'a Labels,
    kinship: &'a Kinship,
    /// For each of the labels' words.
    words: Vec<Word>,
    content: Tokens,
    /// Without the likes of "in" and "of".
    neighbours: Tokens,
    nouns: Tokens,
}

struct Word {
    ties: Vec<Tie>,
    goes_on: bool,
    is_vague: bool,
}

impl<'a> Overlaps<'a> {
    /// `None` for more than [`MAX_TOKENS`].
    pub fn of(phrase: &Phrase, labels: &'a Labels) -> Option<Self> {
        let kinship = (phrase.tokens.len() <= MAX_TOKENS).then(|| Kinship::of(phrase))?;
        let word = |(word, _): &(String, f64)| Word {
            ties: kinship.ties(word),
            goes_on: kinship.goes_on_from(word),
            is_vague: word.starts_with(char::is_alphabetic)
                && LEXICON.inflected_meanings(word).contains(&&Meaning::Vague),
        };
        let content = phrase.content();
        let comparison = Comparison {
            labels,
            kinship: &kinship,
            words: labels.words.iter().map(word).collect(),
            content,
            neighbours: content & !phrase.those(|token| token.cost == 0.0 && token.relation().is_some()),
            nouns: content & phrase.those(|token| token.cost > 0.0 || token.is_name),
        };
        let (mut found, mut links) = (Vec::new(), Vec::new());
        let place = |text: &Range<usize>| {
            let uses = &labels.uses[text.clone()];
            comparison.link(uses, &mut links);
            let counts = |(_, tie): &Link| tie.strength > 0.0 && tie.tokens & content != 0;
            links.iter().any(counts).then(|| {
                found.push(comparison.overlap(uses, &links));
                found.len() as u32 - 1
            })
        };
        let places = labels.texts.iter().map(place).collect();
        Some(Self { labels, places, found, terms: kinship.terms })
    }

    /// Of an element's label and of its value.
    pub fn at(&self, position: usize) -> [Option<&Overlap>; 2] {
        self.labels.of_elements[position]
            .map(|text| self.places[text].map(|place| &self.found[place as usize]))
    }

    pub fn fits(&self, position: usize) -> [Fit; 2] {
        self.at(position).map(|overlap| overlap.map(Overlap::fit).unwrap_or_default())
    }
}

impl Comparison<'_> {
    fn text(&self, (word, _): &(usize, f64)) -> &str {
        &self.labels.words[*word].0
    }

    /// The strongest first.
    fn link(&self, uses: &[(usize, f64)], links: &mut Vec<Link>) {
        links.clear();
        for (at, (word, _)) in uses.iter().enumerate() {
            links.extend(self.words[*word].ties.iter().map(|tie| (at..at + 1, *tie)));
            if !self.words[*word].goes_on {
                continue;
            }
            let mut joined = self.text(&uses[at]).to_owned();
            for (end, next) in uses.iter().enumerate().skip(at + 1) {
                let before = joined.len();
                joined.push_str(self.text(next));
                let is_a_number = self.text(next).starts_with(|first: char| first.is_ascii_digit());
                let stems = LEXICON.stems(&joined).take(if is_a_number { 1 } else { usize::MAX });
                for stem in stems.filter(|stem| stem.len() > before) {
                    links.extend(self.kinship.ties_of_form(stem, &joined).map(|tie| (at..end + 1, tie)));
                }
                if !self.kinship.goes_on_from(&joined) {
                    break;
                }
            }
        }
        links.sort_by(|(_, one), (_, other)| other.strength.total_cmp(&one.strength));
    }

    fn overlap(&self, uses: &[(usize, f64)], links: &[Link]) -> Overlap {
        let (mut overlap, mut met, mut taken) = (Overlap::default(), vec![0.0_f32; uses.len()], 0);
        for (words, tie) in links.iter().filter(|(_, tie)| tie.strength > 0.0) {
            let is_taken = tie.tokens & !taken == 0 || met[words.clone()].iter().all(|it| *it > 0.0);
            let extends_another = !tie.tokens.is_power_of_two() && tie.tokens & taken != 0;
            let is_second = is_taken && tie.strength < NEAR && !extends_another;
            let strength = tie.strength * if is_second { SECOND_CHOICE } else { 1.0 };
            taken |= tie.tokens;
            overlap.tokens |= if strength > 0.5 { tie.tokens } else { 0 };
            each_bit(tie.tokens)
                .for_each(|place| overlap.strengths[place] = overlap.strengths[place].max(strength));
            met[words.clone()].iter_mut().for_each(|it| *it = it.max(strength));
        }
        for (words, tie) in links.iter().filter(|(_, tie)| tie.strength < 0.0) {
            if met[words.clone()].iter().all(|it| *it < NEAR) {
                overlap.contradicted |= tie.tokens & !overlap.at_least(NEAR);
            }
        }
        let mut all = 0.0;
        for (at, (word, weight)) in uses.iter().enumerate() {
            let (is_vague, is_missing) = (self.words[*word].is_vague, met[at] == 0.0 && *weight >= 1.0);
            let weight = if is_vague { weight.min(VAGUE_WEIGHT) } else { *weight };
            all += weight;
            overlap.coverage +=
                if met[at] > 0.0 { weight * f64::from((met[at] / NEAR).min(1.0)) } else { 0.0 };
            overlap.lacks_a_vague_word |= is_missing && is_vague;
            overlap.lacking += u32::from(is_missing && !is_vague);
            overlap.lacks_its_first_word |= at == 0 && is_missing && !is_vague;
        }
        overlap.coverage /= all;
        let is_a_term = |pair: &[(usize, f64)]| {
            LEXICON.concepts(&[self.text(&pair[0]), self.text(&pair[1])].concat()).next().is_some()
        };
        overlap.breaks_a_term = (1..uses.len())
            .any(|at| (met[at] == 0.0) != (met[at - 1] == 0.0) && is_a_term(&uses[at - 1..=at]));
        let mut shared =
            links.iter().filter(|(_, tie)| tie.strength >= SAME && tie.tokens & self.content != 0);
        overlap.has_another_word = shared.any(|(words, tie)| {
            let is_telling = |at: &usize| uses[*at].1 >= 1.0;
            let first = tie.tokens.trailing_zeros() as usize;
            let before = each_bit(self.neighbours).take_while(|place| *place < first).last();
            let after = each_bit(self.neighbours).find(|place| 1 << place > tie.tokens);
            [
                before.zip((0..words.start).rfind(is_telling)),
                after.zip((words.end..uses.len()).find(is_telling)),
            ]
            .into_iter()
            .flatten()
            .any(|(place, at)| self.nouns & !taken & 1 << place != 0 && met[at] == 0.0)
        });
        overlap
    }
}
