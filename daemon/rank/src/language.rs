//! Reads the files in `languages/`. A language is a grammar, a thesaurus, and one line in [`LANGUAGES`].
//!
//! A line of a thesaurus is `concept: same, words | near, words ~ hinting, words`. The first words can
//! replace each other in any label. Those after `|` mostly can, and those after `~` are what people say when
//! they want one of the others. Only the first kind is ever acted on without a person.
//!
//! A concept that two languages have joins them. `contrasts` and `commands` list concepts, for all languages.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::{
    frames::Frame,
    lexicon::{Concept, Conjugation, Intent, Lexicon, Meaning, Region, Relation, Side},
    word_table::small,
    words::joined,
};
use crate::{ActionType, Direction, scene::Role};

pub const LANGUAGES: [(&str, &str); 2] = [
    (include_str!("../languages/en.toml"), include_str!("../languages/en.thesaurus")),
    (include_str!("../languages/ko.toml"), include_str!("../languages/ko.thesaurus")),
];

const CONTRASTS: &str = include_str!("../languages/contrasts");
const COMMANDS: &str = include_str!("../languages/commands");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Grammar {
    /// A relation's word follows what it relates to, as a postposition does.
    context_comes_first: bool,
    /// What is joined to a noun, and to a verb, without changing which one it is.
    particles: String,
    endings: String,
    /// What makes another word of the same family, which is only a loose match.
    derivations: String,
    /// Classes of verbs whose stems change, each with the forms of a label, then after `~` the others.
    /// After a leading `-`, each form's silent first consonant stands for the stem's last one.
    conjugations: Vec<String>,
    /// These say nothing about which control is meant.
    filler: String,
    /// Filler only when joined to a word, as the "m" of "I'm" is and that of "M+" is not.
    clitics: String,
    /// These say little, and people leave them out of a label.
    light: String,
    /// These stand in for whatever is at hand, as in "save the document".
    vague: String,
    /// These stand for a control of any kind.
    things: String,
    /// What follows one describes a thing, and is seldom the rest of a label.
    articles: String,
    negation: String,
    /// These negate only the verb that follows them, and may mean something else elsewhere.
    negations_of_verbs: String,
    /// How a question starts, or ends where verbs come last. A polite request is none.
    questions: String,
    /// What joins clauses, of which one may only say what the other is for.
    conjunctions: String,
    frames: Vec<String>,
    verbs: HashMap<ActionType, String>,
    intents: HashMap<Intent, String>,
    /// By the roles that a word can mean, separated by spaces.
    roles: BTreeMap<String, String>,
    /// Negative ones count from the end.
    ordinals: BTreeMap<String, String>,
    relations: HashMap<Relation, String>,
    regions: HashMap<Region, String>,
    sides: HashMap<Side, String>,
    directions: HashMap<Direction, String>,
}

fn list(words: &str) -> impl Iterator<Item = String> {
    words.split(',').map(joined).filter(|word| !word.is_empty())
}

pub fn built_in() -> Lexicon {
    let mut lexicon = Lexicon::default();
    let mut concepts = HashMap::new();
    for (grammar, thesaurus) in LANGUAGES {
        load_grammar(&mut lexicon, toml::from_str(grammar).expect("built-in grammars are valid"));
        load_thesaurus(&mut lexicon, thesaurus, &mut concepts);
    }
    let named = |line: &str| -> Vec<Concept> { line.split(' ').map(|name| concepts[name]).collect() };
    lexicon.contrasts = lines(CONTRASTS).map(named).collect();
    lexicon.commands = lines(COMMANDS).flat_map(named).collect();
    lexicon.words.seal();
    lexicon.names.seal();
    lexicon.hints.seal();
    lexicon
}

/// The groups of words that can stand for each other in a sure match, across languages and as they are written.
pub fn sure_synonyms() -> Vec<Vec<&'static str>> {
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (_, thesaurus) in LANGUAGES {
        for entry in lines(thesaurus).map(Entry::parse) {
            let words = entry.same.split(',').map(str::trim).filter(|word| !word.is_empty());
            groups.entry(entry.concept).or_default().extend(words);
        }
    }
    groups.into_values().collect()
}

/// One line of a thesaurus. Its words are separated by commas.
struct Entry<'a> {
    concept: &'a str,
    same: &'a str,
    near: &'a str,
    hinting: &'a str,
}

impl<'a> Entry<'a> {
    fn parse(line: &'a str) -> Self {
        let (concept, words) = line.split_once(':').expect("a thesaurus's lines start with their concept");
        let (names, hinting) = words.split_once('~').unwrap_or((words, ""));
        let (same, near) = names.split_once('|').unwrap_or((names, ""));
        Self { concept, same, near, hinting }
    }
}

/// The lines of a file that are no comments.
pub fn lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.starts_with('#'))
}

fn conjugation(class: &str) -> Conjugation {
    let (in_labels, others) = class.split_once('~').unwrap_or((class, ""));
    let letters = |form: String| form.nfd().skip(usize::from(class.starts_with('-'))).collect();
    Conjugation {
        in_labels: list(in_labels).map(letters).collect(),
        others: list(others).map(letters).collect(),
    }
}

/// Returns the meaning's place.
fn add_meaning(lexicon: &mut Lexicon, meaning: Meaning) -> u16 {
    lexicon.meanings.push(meaning);
    small(lexicon.meanings.len() - 1)
}

fn load_thesaurus<'a>(lexicon: &mut Lexicon, thesaurus: &'a str, concepts: &mut HashMap<&'a str, Concept>) {
    for line in lines(thesaurus) {
        let Entry { concept: name, same, near, hinting } = Entry::parse(line);
        // A concept's number is the place of its meaning.
        let next = Meaning::Same(small(lexicon.meanings.len()));
        let concept = *concepts.entry(name).or_insert_with(|| add_meaning(lexicon, next));
        list(same).for_each(|word| lexicon.words.add(&word, concept));
        list(same).chain(list(near)).for_each(|word| lexicon.names.add(&word, concept));
        list(hinting).for_each(|word| lexicon.hints.add(&word, concept));
    }
}

fn load_grammar(lexicon: &mut Lexicon, grammar: Grammar) {
    let follows_its_object = grammar.context_comes_first;
    let role =
        |name| crate::text::parse_word::<Role>("role", name).expect("built-in languages name real roles");
    let plain = [
        (Meaning::Filler, grammar.filler),
        (Meaning::Light, grammar.light),
        (Meaning::Vague, grammar.vague),
        (Meaning::Article, grammar.articles),
        (Meaning::Negation, grammar.negation),
    ];
    let mut lists = Vec::from(plain);
    lists.extend(grammar.verbs.into_iter().map(|(verb, words)| (Meaning::Verb(verb), words)));
    lists.extend(grammar.intents.into_iter().map(|(intent, words)| (Meaning::Intent(intent), words)));
    lists.extend(
        grammar.directions.into_iter().map(|(direction, words)| (Meaning::Direction(direction), words)),
    );
    lists.extend(
        grammar
            .relations
            .into_iter()
            .map(|(relation, words)| (Meaning::Relation { relation, follows_its_object }, words)),
    );
    lists.extend(
        grammar
            .roles
            .iter()
            .map(|(roles, words)| (Meaning::Roles(roles.split(' ').map(role).collect()), words.clone())),
    );
    lists.extend(grammar.ordinals.into_iter().map(|(place, words)| {
        (Meaning::Ordinal(place.parse().expect("built-in ordinals are numbers")), words)
    }));
    for (meaning, words) in lists {
        let place = add_meaning(lexicon, meaning);
        list(&words).for_each(|word| lexicon.words.add(&word, place));
    }
    for (region, words) in grammar.regions {
        lexicon.regions.extend(list(&words).map(|word| (word, region)));
    }
    for (side, words) in grammar.sides {
        lexicon.sides.extend(list(&words).map(|word| (word, side)));
    }
    lexicon.conjunctions.extend(list(&grammar.conjunctions));
    lexicon.clitics.extend(list(&grammar.clitics));
    lexicon.negations_of_verbs.extend(list(&grammar.negations_of_verbs));
    lexicon.questions.extend(list(&grammar.questions));
    lexicon.things.extend(list(&grammar.things));
    lexicon.conjugations.extend(grammar.conjugations.iter().map(|class| conjugation(class)));
    lexicon.particles.extend(list(&grammar.particles));
    lexicon.endings.extend(list(&grammar.endings));
    lexicon.derivations.extend(list(&grammar.derivations));
    lexicon.frames.extend(grammar.frames.iter().map(|frame| Frame::parse(frame)));
}
