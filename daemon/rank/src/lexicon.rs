//! What words mean, and which forms of a word are the same word.

use std::sync::LazyLock;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::{frames::Frame, language, word_table::WordTable, words::is_hangul};
use crate::{ActionType, Direction, scene::Role};

pub static LEXICON: LazyLock<Lexicon> = LazyLock::new(language::built_in);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Launch,
    Settings,
    Quit,
}

/// Where the control is, from what the instruction names besides. The later ones say more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Within,
    Row,
    Near,
    Between,
    Left,
    Right,
    Above,
    Below,
}

/// A part of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    MenuBar,
    ToolBar,
    Menu,
    Left,
    Right,
    Top,
    Bottom,
    /// The largest list.
    Main,
}

/// Where one control lies among those of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Left,
    Right,
    Top,
    Bottom,
    Middle,
}

/// What a word can mean. `Grammar` in `language.rs` describes the classes.
#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Filler,
    Light,
    Vague,
    Article,
    Negation,
    Verb(ActionType),
    Intent(Intent),
    Roles(Vec<Role>),
    Ordinal(i32),
    Relation {
        relation: Relation,
        follows_its_object: bool,
    },
    Direction(Direction),
    /// The word is one of a concept's own.
    Same(Concept),
}

/// A concept's number among the thesauruses' concepts.
pub type Concept = u16;

/// The endings that a class of verbs can have, as Hangul's letters.
pub struct Conjugation {
    pub in_labels: Vec<String>,
    pub others: Vec<String>,
}

/// The words and grammar of all built-in languages.
#[derive(Default)]
pub struct Lexicon {
    pub meanings: Vec<Meaning>,
    /// Each word's places in `meanings`.
    pub words: WordTable,
    /// The concepts that a word names, beyond doubt or not.
    pub names: WordTable,
    /// The concepts that a word only hints at.
    pub hints: WordTable,
    pub contrasts: Vec<Vec<Concept>>,
    pub commands: Vec<Concept>,
    pub regions: Vec<(String, Region)>,
    pub sides: Vec<(String, Side)>,
    pub things: Vec<String>,
    pub conjunctions: Vec<String>,
    pub clitics: Vec<String>,
    pub negations_of_verbs: Vec<String>,
    pub questions: Vec<String>,
    pub conjugations: Vec<Conjugation>,
    pub particles: Vec<String>,
    pub endings: Vec<String>,
    pub derivations: Vec<String>,
    pub frames: Vec<Frame>,
}

/// Whether the suffix can follow the stem. 을, 은, 이 and 으로 follow a consonant, so 가을 is no 가 with a particle.
pub fn can_follow(stem: &str, suffix: &str) -> bool {
    let ends_in_a_vowel =
        stem.ends_with(|last| is_hangul(last) && (u32::from(last) - u32::from('가')).is_multiple_of(28));
    !(ends_in_a_vowel && suffix.starts_with(['을', '은', '이', '으']))
}

fn is_made_of(text: &str, parts: &[String], most: usize) -> bool {
    // Every word of every label comes here, and one byte rules out most parts.
    let may_start_it =
        |part: &&String| text.as_bytes().get(part.len().wrapping_sub(1)) == part.as_bytes().last();
    text.is_empty()
        || (most > 0
            && parts
                .iter()
                .filter(may_start_it)
                .filter_map(|part| text.strip_prefix(part.as_str()))
                .any(|rest| is_made_of(rest, parts, most - 1)))
}

impl Lexicon {
    /// The meanings of exactly this word.
    pub fn meanings(&self, word: &str) -> impl Iterator<Item = &Meaning> + use<'_> {
        self.words.values(word).map(|place| &self.meanings[usize::from(place)])
    }

    /// A concept's sure synonyms, in every language.
    pub fn synonyms(&self, concept: Concept) -> impl Iterator<Item = &str> {
        self.words.words_with(concept)
    }

    /// The concepts that have exactly this word as their own.
    pub fn concepts(&self, word: &str) -> impl Iterator<Item = Concept> + use<'_> {
        self.names.values(word)
    }

    /// Whether it is a command that apps give for any kind of thing.
    pub fn is_command(&self, word: &str) -> bool {
        self.stems(word).flat_map(|stem| self.concepts(stem)).any(|concept| self.commands.contains(&concept))
    }

    pub fn is_thing(&self, word: &str) -> bool {
        self.stems(word).any(|stem| self.things.iter().any(|thing| thing == stem))
    }

    /// Whether the word joins clauses. In Korean, a conjunction is the ending of a verb.
    pub fn is_conjunction(&self, word: &str) -> bool {
        let ends_it = |it: &String| !it.is_ascii() && word.len() > it.len() && word.ends_with(it);
        self.conjunctions.iter().any(|it| it == word && it.is_ascii() || ends_it(it) && !self.knows(word))
    }

    pub fn region(&self, word: &str) -> Option<Region> {
        self.look_up(&self.regions, word)
    }

    pub fn side(&self, word: &str) -> Option<Side> {
        self.look_up(&self.sides, word)
    }

    fn look_up<T: Copy>(&self, table: &[(String, T)], word: &str) -> Option<T> {
        self.stems(word).find_map(|stem| table.iter().find(|(known, _)| known == stem)).map(|(_, it)| *it)
    }

    pub fn knows(&self, word: &str) -> bool {
        self.words.values(word).chain(self.names.values(word)).chain(self.hints.values(word)).next().is_some()
    }

    /// A word's stems, then the known words that it is derived from, as "deleting" is from "delete".
    pub fn roots(&self, word: &str) -> Vec<String> {
        let mut roots: Vec<String> = self.stems(word).map(str::to_owned).collect();
        let bare = word.trim_end_matches('s');
        let bases = self.derivations.iter().filter_map(|derivation| bare.strip_suffix(derivation.as_str()));
        for base in bases.filter(|base| base.len() >= 3 && base.is_ascii()) {
            let is_doubled = base.as_bytes()[base.len() - 1] == base.as_bytes()[base.len() - 2];
            let endings = self.derivations.iter().filter(|derivation| derivation.len() == 1);
            let spellings = endings
                .map(|ending| format!("{base}{ending}"))
                .chain([base.to_owned(), base[..base.len() - usize::from(is_doubled)].to_owned()]);
            for root in spellings {
                if self.knows(&root) && !roots.contains(&root) {
                    roots.push(root);
                }
            }
        }
        roots
    }

    /// The known forms of a verb whose stem changes, as 되돌리기 is one of 되돌려.
    pub fn conjugates(&self, word: &str) -> Vec<String> {
        let mut found = Vec::new();
        if !word.starts_with(is_hangul) {
            return found;
        }
        let letters: String = word.nfd().collect();
        for Conjugation { in_labels, others } in &self.conjugations {
            let bases = in_labels.iter().chain(others).filter_map(|form| letters.strip_suffix(form.as_str()));
            for base in bases.filter(|base| !base.is_empty()) {
                for form in
                    in_labels.iter().map(|form| base.chars().chain(form.chars()).nfc().collect::<String>())
                {
                    if form != word && form.chars().count() > 1 && self.knows(&form) && !found.contains(&form)
                    {
                        found.push(form);
                    }
                }
            }
        }
        found
    }

    pub fn is_particle(&self, text: &str) -> bool {
        is_made_of(text, &self.particles, if text.is_ascii() { 1 } else { 3 })
    }

    pub fn is_ending(&self, text: &str) -> bool {
        is_made_of(text, &self.endings, 6)
    }

    /// The word, then each shorter one that it may be with particles or endings.
    pub fn stems<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        let is_stem = |stem: &&str| {
            let suffix = &word[stem.len()..];
            stem.len() >= 3
                && (self.is_ending(suffix) || (self.is_particle(suffix) && can_follow(stem, suffix)))
        };
        let cuts = word.char_indices().rev().take(if word.is_ascii() { 2 } else { 8 });
        std::iter::once(word).chain(cuts.map(|(at, _)| &word[..at]).filter(is_stem))
    }

    /// The meanings of the word's longest stem that has any.
    /// A verb of one syllable takes no particles: 가로 is not 가.
    pub fn inflected_meanings(&self, word: &str) -> Vec<&Meaning> {
        self.meanings_beyond(word, 0)
    }

    /// The inflected meanings of several words as one. The stem has to reach into the last, at byte `start`.
    pub fn meanings_beyond(&self, word: &str, start: usize) -> Vec<&Meaning> {
        let of_stem = |stem: &str| -> Vec<&Meaning> {
            let suffix = &word[stem.len()..];
            let is_short = stem.chars().count() == 1;
            let fits = |meaning: &&Meaning| match meaning {
                _ if suffix.is_empty() => true,
                Meaning::Verb(_) | Meaning::Intent(_) | Meaning::Light | Meaning::Negation => {
                    self.is_ending(suffix) || !(is_short || suffix.is_ascii())
                }
                Meaning::Ordinal(_) if suffix.is_ascii() => false,
                Meaning::Filler | Meaning::Article => {
                    !suffix.is_ascii() && (!is_short || self.is_ending(suffix))
                }
                _ => !is_short || self.is_particle(suffix),
            };
            self.meanings(stem).filter(fits).collect()
        };
        let mut found = Vec::new();
        for stem in self.stems(word).filter(|stem| stem.len() > start) {
            found.extend(of_stem(stem));
            if found.iter().any(|meaning| !matches!(meaning, Meaning::Same(_))) {
                break;
            }
        }
        found
    }

    /// Whether two words are derived from one stem, as "closing" and "closed" are.
    pub fn share_a_stem(&self, one: &str, other: &str) -> bool {
        let shared = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
        let is_derived = |word: &str, at: usize| {
            word.get(at..).is_some_and(|rest| {
                // A last consonant can be doubled.
                let undoubled =
                    rest.strip_prefix(&word[word.floor_char_boundary(at - 1)..at]).unwrap_or(rest);
                [rest, undoubled]
                    .iter()
                    .any(|rest| is_made_of(rest.trim_end_matches('s'), &self.derivations, 1))
            })
        };
        (if one.len().max(other.len()) > 5 { 3 } else { 4 }..=shared)
            .any(|at| is_derived(one, at) && is_derived(other, at))
    }
}
