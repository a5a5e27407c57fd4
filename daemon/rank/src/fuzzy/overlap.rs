//! What each label has in common with an instruction, and what it has besides.

use std::ops::Range;

use super::{
    MAX_TOKENS,
    similarity::{Similarity, WordMatch},
};
use crate::{
    labels::{LabelMatch, Labels, MatchKind},
    lexicon::{LEXICON, Meaning},
    params::{
        label_word,
        strength::{MATCHED, NEAR, SAME, SECOND_CHOICE},
    },
    phrase::{Phrase, Tokens, each_bit, from_bits},
};

/// What one label and a phrase have in common.
#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// How closely the label has each token, from 0 to 1.
    pub strengths: [f32; MAX_TOKENS],
    /// The share of the label that the phrase has, from 0 to 1.
    pub coverage: f64,
    /// How many of the label's content words the instruction lacks.
    pub lacking: u32,
    pub lacks_a_vague_word: bool,
    pub lacks_its_first_word: bool,
    /// Beside a word that both have, each has another, as "New Folder" and "New Tab" do.
    pub has_another_word: bool,
    /// A word that the instruction has and one that it lacks together name one thing, as in "menu bar".
    pub breaks_a_term: bool,
    /// The tokens that one of the label's other words excludes, as "next" does "previous".
    pub contradicted: Tokens,
    /// The tokens that count as matched.
    pub tokens: Tokens,
}

impl Overlap {
    pub fn at_least(&self, strength: f32) -> Tokens {
        from_bits((0..MAX_TOKENS).filter(|place| self.strengths[*place] >= strength))
    }

    pub fn fit(&self) -> LabelMatch {
        LabelMatch {
            tokens: self.tokens,
            coverage: self.coverage,
            kind: MatchKind::Synonym,
            ..LabelMatch::default()
        }
    }
}

/// The overlap of a phrase with each text of a scene.
pub struct Overlaps<'a> {
    labels: &'a Labels,
    /// For each of the labels' texts, a place in `found`.
    places: Vec<Option<u32>>,
    found: Vec<Overlap>,
    pub terms: Vec<Tokens>,
}

/// A match, and which of a label's words it reaches.
type Link = (Range<usize>, WordMatch);

struct Comparison<'a> {
    labels: &'a Labels,
    similarity: &'a Similarity,
    /// For each of the labels' words.
    words: Vec<Word>,
    non_filler: Tokens,
    /// The tokens that can be a word's neighbour, without the likes of "in" and "of".
    neighbours: Tokens,
    nouns: Tokens,
}

struct Word {
    word_matches: Vec<WordMatch>,
    goes_on: bool,
    is_vague: bool,
}

impl<'a> Overlaps<'a> {
    /// The overlaps of the phrase, or `None` if it has more than [`MAX_TOKENS`].
    pub fn of(phrase: &Phrase, labels: &'a Labels) -> Option<Self> {
        if phrase.tokens.len() > MAX_TOKENS {
            return None;
        }
        let similarity = Similarity::of(phrase);
        let word = |(word, _): &(String, f64)| Word {
            word_matches: similarity.word_matches(word),
            goes_on: similarity.is_prefix(word),
            is_vague: word.starts_with(char::is_alphabetic)
                && LEXICON.inflected_meanings(word).contains(&&Meaning::Vague),
        };
        let non_filler = phrase.non_filler();
        let comparison = Comparison {
            labels,
            similarity: &similarity,
            words: labels.words.iter().map(word).collect(),
            non_filler,
            neighbours: non_filler
                & !phrase.tokens_where(|token| token.cost == 0.0 && token.relation().is_some()),
            nouns: non_filler & phrase.tokens_where(|token| token.cost > 0.0 || token.is_name),
        };
        let mut found = Vec::new();
        let mut links = Vec::new();
        let place = |text: &Range<usize>| {
            let uses = &labels.uses[text.clone()];
            comparison.link(uses, &mut links);
            let counts =
                |(_, word_match): &Link| word_match.strength > 0.0 && word_match.tokens & non_filler != 0;
            links.iter().any(counts).then(|| {
                found.push(comparison.overlap(uses, &links));
                found.len() as u32 - 1
            })
        };
        let places = labels.texts.iter().map(place).collect();
        Some(Self { labels, places, found, terms: similarity.terms })
    }

    /// The overlaps of an element's label and of its value.
    pub fn at(&self, position: usize) -> [Option<&Overlap>; 2] {
        self.labels.of_elements[position]
            .map(|text| self.places[text].map(|place| &self.found[place as usize]))
    }

    pub fn fits(&self, position: usize) -> [LabelMatch; 2] {
        self.at(position).map(|overlap| overlap.map(Overlap::fit).unwrap_or_default())
    }
}

impl Comparison<'_> {
    fn text(&self, (word, _): &(usize, f64)) -> &str {
        &self.labels.words[*word].0
    }

    /// Fills `links` with the matches of a label's words, the strongest first.
    fn link(&self, uses: &[(usize, f64)], links: &mut Vec<Link>) {
        links.clear();
        for (at, (word, _)) in uses.iter().enumerate() {
            links.extend(self.words[*word].word_matches.iter().map(|word_match| (at..at + 1, *word_match)));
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
                    links.extend(
                        self.similarity
                            .matches_of_form(stem, &joined)
                            .map(|word_match| (at..end + 1, word_match)),
                    );
                }
                if !self.similarity.is_prefix(&joined) {
                    break;
                }
            }
        }
        links.sort_by(|(_, one), (_, other)| other.strength.total_cmp(&one.strength));
    }

    fn overlap(&self, uses: &[(usize, f64)], links: &[Link]) -> Overlap {
        let mut overlap = Overlap::default();
        let mut met = vec![0.0_f32; uses.len()];
        let mut taken = 0;
        for (words, word_match) in links.iter().filter(|(_, word_match)| word_match.strength > 0.0) {
            let is_taken = word_match.tokens & !taken == 0 || met[words.clone()].iter().all(|it| *it > 0.0);
            let extends_another = !word_match.tokens.is_power_of_two() && word_match.tokens & taken != 0;
            let is_second = is_taken && word_match.strength < NEAR && !extends_another;
            let strength = word_match.strength * if is_second { SECOND_CHOICE } else { 1.0 };
            taken |= word_match.tokens;
            if strength > MATCHED {
                overlap.tokens |= word_match.tokens;
            }
            each_bit(word_match.tokens)
                .for_each(|place| overlap.strengths[place] = overlap.strengths[place].max(strength));
            met[words.clone()].iter_mut().for_each(|it| *it = it.max(strength));
        }
        for (words, word_match) in links.iter().filter(|(_, word_match)| word_match.strength < 0.0) {
            if met[words.clone()].iter().all(|it| *it < NEAR) {
                overlap.contradicted |= word_match.tokens & !overlap.at_least(NEAR);
            }
        }
        let mut all = 0.0;
        for (at, (word, weight)) in uses.iter().enumerate() {
            let is_vague = self.words[*word].is_vague;
            let is_missing = met[at] == 0.0 && *weight >= label_word::FULL;
            let weight = if is_vague { weight.min(label_word::VAGUE) } else { *weight };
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
        let mut shared = links.iter().filter(|(_, word_match)| {
            word_match.strength >= SAME && word_match.tokens & self.non_filler != 0
        });
        overlap.has_another_word = shared.any(|(words, word_match)| {
            let is_content_word = |at: &usize| uses[*at].1 >= label_word::FULL;
            let first = word_match.tokens.trailing_zeros() as usize;
            let before = each_bit(self.neighbours).take_while(|place| *place < first).last();
            let after = each_bit(self.neighbours).find(|place| 1 << place > word_match.tokens);
            [
                before.zip((0..words.start).rfind(is_content_word)),
                after.zip((words.end..uses.len()).find(is_content_word)),
            ]
            .into_iter()
            .flatten()
            .any(|(place, at)| self.nouns & !taken & 1 << place != 0 && met[at] == 0.0)
        });
        overlap
    }
}
