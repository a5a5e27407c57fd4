//! Instructions that carry a text besides their target, such as "type Seoul into City".
//!
//! A frame is written `action: part part …`, or `action?: …` if its words may as well be a label. A part is
//! `{target}`, `{text}`, `{quoted}` (a text that has to be in quotes), `{number}`, `@verb`, or words separated by
//! `|`. `~` after a slot lists its particles, and `~?` makes them optional. A last `= words` is the target of a
//! frame that has none.

use std::ops::Range;

use super::{
    lexicon::{LEXICON, Meaning, can_follow},
    words::joined,
};
use crate::ActionType;

/// The longest target of a frame. An instruction with a longer one is read without the frame.
const MAX_TARGET_WORDS: usize = 12;
const MAX_PHRASE_WORDS: usize = 3;

const QUOTES: [(char, char); 6] =
    [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('「', '」'), ('`', '`')];

/// A sentence pattern with slots for a target and a text.
pub struct Frame {
    action: ActionType,
    parts: Vec<Part>,
    target: String,
    is_tentative: bool,
}

enum Part {
    Slot { name: String, particles: Vec<String> },
    Verb(ActionType),
    Words(Vec<String>),
}

/// One way to read an instruction by a frame.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameMatch {
    pub action: ActionType,
    pub target: String,
    pub text: String,
    /// The bytes of the instruction that hold the text, with its quotes and its particle.
    text_bytes: Range<usize>,
    /// The words may as well be a label, so a person has to say that this is meant.
    pub is_tentative: bool,
}

impl FrameMatch {
    /// The instruction that the frame was found in, with one neutral word in place of the text.
    pub fn without_text(&self, instruction: &str) -> String {
        let mut words = instruction.to_owned();
        words.replace_range(self.text_bytes.clone(), "text");
        words
    }

    /// Whether its text is certainly one to be typed or set.
    pub fn enters_text(&self) -> bool {
        !self.is_tentative && matches!(self.action, ActionType::TypeText | ActionType::SetValue)
    }
}

/// The text between two spaces, or in quotes.
pub struct Chunk<'a> {
    start: usize,
    pub whole: &'a str,
    /// What is inside the quotes, and what is joined to them.
    pub quoted: Option<(&'a str, &'a str)>,
}

pub fn chunks(instruction: &str) -> Vec<Chunk<'_>> {
    let mut chunks = Vec::new();
    let mut rest = instruction.trim_start();
    while let Some(first) = rest.chars().next() {
        let opened = first.len_utf8();
        let closed = QUOTES.iter().find(|(open, _)| *open == first).and_then(|(_, close)| {
            let ends = rest.match_indices(*close).map(|(at, mark)| (at, at + mark.len()));
            ends.into_iter().find(|(at, after)| {
                *at > opened && !rest[*after..].starts_with(|next: char| next.is_ascii_alphanumeric())
            })
        });
        let after = closed.map_or(0, |(_, after)| after);
        let end = rest[after..].find(char::is_whitespace).map_or(rest.len(), |space| after + space);
        let quoted = closed.map(|(at, after)| (&rest[opened..at], &rest[after..end]));
        chunks.push(Chunk { start: instruction.len() - rest.len(), whole: &rest[..end], quoted });
        rest = rest[end..].trim_start();
    }
    chunks
}

impl Frame {
    pub fn parse(written: &str) -> Self {
        let verb = |name: &str| {
            crate::text::parse_word::<ActionType>("action", name).expect("built-in frames name real actions")
        };
        let (action, rest) = written.split_once(": ").expect("built-in frames start with their action");
        let (rest, target) =
            rest.split_once("} = ").map_or((rest, ""), |(parts, target)| (&rest[..=parts.len()], target));
        let part = |part: &str| match (
            part.strip_prefix('@'),
            part.strip_prefix('{').and_then(|slot| slot.split_once('}')),
        ) {
            (Some(name), _) => Part::Verb(verb(name)),
            (_, Some((name, particles))) => {
                let mut listed: Vec<String> =
                    particles.trim_start_matches(['~', '?']).split('|').map(Into::into).collect();
                if particles.starts_with("~?") {
                    listed.push(String::new());
                }
                Part::Slot { name: name.into(), particles: listed }
            }
            _ => Part::Words(part.split('|').map(joined).collect()),
        };
        Self {
            action: verb(action.trim_end_matches('?')),
            parts: rest.split(' ').map(part).collect(),
            target: target.into(),
            is_tentative: action.ends_with('?'),
        }
    }
}

struct Search<'a> {
    instruction: &'a str,
    chunks: Vec<Chunk<'a>>,
    /// Each chunk as the lexicon has it; empty for one in quotes.
    words: Vec<String>,
    found: Vec<FrameMatch>,
}

/// Every way in which a frame fits the instruction. Tentative ones count only where there is no other.
pub fn frame_matches(instruction: &str) -> Vec<FrameMatch> {
    let chunks = chunks(instruction);
    let words = chunks
        .iter()
        .map(|chunk| if chunk.quoted.is_some() { String::new() } else { joined(chunk.whole) })
        .collect();
    let mut search = Search { instruction, chunks, words, found: Vec::new() };
    let polite = (0..search.words.len()).take_while(|at| search.is_filler(*at)).count();
    for frame in &LEXICON.frames {
        let is_verb_first = !matches!(frame.parts[0], Part::Slot { .. });
        let has_its_verb =
            |part: &Part| (0..search.words.len()).any(|at| search.lengths(part, at).next().is_some());
        if frame.parts.iter().filter(|part| matches!(part, Part::Verb(_))).all(has_its_verb) {
            for start in 0..=if is_verb_first { polite } else { 0 } {
                search.follow(
                    &frame.parts,
                    start,
                    FrameMatch {
                        action: frame.action,
                        target: frame.target.clone(),
                        text: String::new(),
                        text_bytes: 0..0,
                        is_tentative: frame.is_tentative,
                    },
                );
            }
        }
    }
    if search.found.iter().any(|frame_match| !frame_match.is_tentative) {
        search.found.retain(|frame_match| !frame_match.is_tentative);
    }
    search.found
}

impl<'a> Search<'a> {
    fn is_filler(&self, at: usize) -> bool {
        let word = &self.words[at];
        let is_polite = |part: &str| LEXICON.inflected_meanings(&joined(part)).contains(&&Meaning::Filler);
        !word.is_empty()
            && (LEXICON.is_ending(word) || self.chunks[at].whole.split(['\'', '’']).all(is_polite))
    }

    fn negates(&self, at: usize) -> bool {
        let word = &self.words[at];
        LEXICON.negations_of_verbs.contains(word) || LEXICON.meanings(word).any(|it| *it == Meaning::Negation)
    }

    /// How many chunks from `at` can be this verb or one of these words, the most first.
    fn lengths(&self, part: &Part, at: usize) -> impl Iterator<Item = usize> {
        (1..=MAX_PHRASE_WORDS).rev().filter(move |length| {
            let Some(words) = self.words.get(at..at + length).filter(|words| !words.contains(&String::new()))
            else {
                return false;
            };
            match part {
                Part::Verb(verb) => {
                    LEXICON.inflected_meanings(&words.concat()).contains(&&Meaning::Verb(*verb))
                }
                Part::Words(choices) => choices.contains(&words.concat()),
                Part::Slot { .. } => false,
            }
        })
    }

    /// The words that fill a slot, without their particle, and without their quotes if they are a text.
    fn filling(&self, from: usize, to: usize, name: &str, particles: &[String]) -> Option<&'a str> {
        let first = &self.chunks[from];
        let last = &self.chunks[to - 1];
        let whole = &self.instruction[first.start..last.start + last.whole.len()];
        let is_a_number =
            from + 1 == to && whole.trim_start_matches('-').starts_with(|it: char| it.is_ascii_digit());
        let quoted = if from + 1 == to { last.quoted } else { None };
        match (quoted, name) {
            (Some((inside, after)), "text" | "quoted") => particles
                .iter()
                .any(|particle| particle == after.trim_end_matches([',', '.']))
                .then_some(inside),
            (None, "quoted") => None,
            (_, "number") if !is_a_number => None,
            _ => particles.iter().find_map(|particle| {
                whole
                    .strip_suffix(particle.as_str())
                    .filter(|stem| !stem.is_empty() && can_follow(stem, particle))
            }),
        }
    }

    /// Matches the remaining parts of a frame from chunk `at` on, and records each complete match.
    fn follow(&mut self, parts: &[Part], at: usize, frame_match: FrameMatch) {
        let count = self.chunks.len();
        match parts.split_first() {
            None if (at..count).all(|rest| self.is_filler(rest)) && !self.found.contains(&frame_match) => {
                self.found.push(frame_match)
            }
            None => {}
            Some((Part::Slot { name, particles }, rest)) => {
                let farthest = if name == "target" { count.min(at + MAX_TARGET_WORDS) } else { count };
                // A last slot takes all that is left, but for politeness after a quotation.
                let is_whole =
                    |to: &usize| !rest.is_empty() || *to == count || self.chunks[to - 1].quoted.is_some();
                let ends: Vec<usize> = (at + 1..=farthest).filter(is_whole).collect();
                for to in ends {
                    let Some(filling) = self.filling(at, to, name, particles) else { continue };
                    let mut frame_match = frame_match.clone();
                    // "Type hello but not in Search" has no text that ends in "not".
                    frame_match.is_tentative |=
                        name != "target" && !rest.is_empty() && to > at + 1 && self.negates(to - 1);
                    if name == "target" {
                        frame_match.target = filling.to_owned();
                    } else {
                        let last = &self.chunks[to - 1];
                        frame_match.text = filling.to_owned();
                        frame_match.text_bytes = self.chunks[at].start..last.start + last.whole.len();
                    }
                    self.follow(rest, to, frame_match);
                    if name != "target" && self.chunks[at].quoted.is_some() {
                        break;
                    }
                }
            }
            Some((part, rest)) => {
                let longest = self.lengths(part, at).next();
                if let Some(length) = longest {
                    self.follow(rest, at + length, frame_match);
                }
            }
        }
    }
}
