//! The words that name a control, and what each may mean.
//!
//! Which of them are the label depends on the control: "Close" is a verb for a tab and a label for a button.
//! So a label takes its words first, and [`Phrase::rest`] then reads the others.

use super::{
    frames,
    lexicon::{Intent, LEXICON, Meaning, Relation},
    words::{Kind, each_word, is_hangul, joined},
};
use crate::{
    action::{ActionType, Direction},
    privacy::Masking,
    scene::Role,
};

/// One bit for each token.
pub type Tokens = u64;

pub const MAX_PHRASE_TOKENS: usize = 4;

/// What it costs to leave a word unexplained. A number that differs is another thing altogether.
const VAGUE: f64 = 0.12;
const NUMBER: f64 = 3.0;

#[derive(Debug, Default)]
pub struct Token {
    pub text: String,
    pub is_quoted: bool,
    is_aside: bool,
    is_name: bool,
    is_punctuation: bool,
    /// Those of the longest known phrase that it is in.
    pub meanings: Vec<&'static Meaning>,
    pub cost: f64,
    /// No language file has it.
    pub is_rare: bool,
}

pub struct Phrase {
    pub tokens: Vec<Token>,
    /// Those that say where the control is, as "in the Bananas row" does.
    pub context: Tokens,
    pub filler: Tokens,
}

/// What the words mean that a label has left.
#[derive(Debug, Default)]
pub struct Rest {
    /// These need something on the screen to explain them.
    pub open: Tokens,
    /// Those of them that are more than vague.
    pub telling: Tokens,
    pub verbs: Vec<ActionType>,
    pub intents: Vec<Intent>,
    pub roles: &'static [Role],
    /// The role word may as well be a vague one, as "window" is in "minimise the window".
    pub roles_are_vague: bool,
    pub ordinal: Option<i32>,
    pub relation: Option<Relation>,
    pub direction: Option<Direction>,
    pub is_negated: bool,
    pub nouns: Tokens,
    /// The object of a label that is a verb, as in "save the drawing".
    pub object: Tokens,
}

pub fn each_bit(tokens: Tokens) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(tokens), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|rest| *rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

/// Two numbers side by side are not one.
pub fn can_join(one: &str, next: &str) -> bool {
    !(one.ends_with(|last: char| last.is_ascii_digit())
        && next.starts_with(|first: char| first.is_ascii_digit()))
}

fn tokens(instruction: &str, masking: Masking) -> Vec<Token> {
    let (mut tokens, mut buffer) = (Vec::<Token>::new(), String::new());
    let mut add = |text: &str, is_quoted: bool, follows_a_quote: bool| {
        let mut is_first = true;
        each_word(text, masking, &mut buffer, |word| {
            let is_glued = word.is_glued || (follows_a_quote && std::mem::take(&mut is_first));
            let is_punctuation = word.kind == Kind::Punctuation;
            let is_a_particle =
                is_glued && word.text.starts_with(is_hangul) && LEXICON.is_particle(word.text);
            let is_alone = text.split_whitespace().any(|chunk| {
                chunk.contains(word.text)
                    && !chunk.contains(char::is_alphanumeric)
                    && (chunk == word.text || !chunk.ends_with(['.', ',', '!', '?']))
            });
            let texts = match without_role_word(word.text) {
                _ if is_punctuation && !is_alone => vec![],
                Some((noun, role)) if !is_quoted => vec![noun, role],
                _ => vec![word.text],
            };
            tokens.extend(texts.into_iter().map(|text| Token {
                text: text.to_owned(),
                is_quoted: is_quoted && !is_a_particle,
                is_aside: word.is_aside,
                is_punctuation: is_punctuation || is_a_particle,
                ..Token::default()
            }));
        });
    };
    let chunks = frames::chunks(instruction);
    for run in chunks.chunk_by(|one, next| one.quoted.is_none() && next.quoted.is_none()) {
        match run[0].quoted {
            Some((inside, after)) => {
                add(inside, true, false);
                add(after, false, true);
            }
            None => add(&run.iter().map(|chunk| chunk.whole).collect::<Vec<_>>().join(" "), false, false),
        }
    }
    tokens.truncate(Tokens::BITS as usize);
    tokens
}

/// Korean joins a role word to its noun, as in 주소란에.
fn without_role_word(word: &str) -> Option<(&str, &str)> {
    if !word.starts_with(is_hangul)
        || LEXICON.stems(word).any(|stem| LEXICON.meanings(stem).next().is_some() && stem.len() > 3)
    {
        return None;
    }
    let is_role = |rest: &str| {
        LEXICON.inflected_meanings(rest).iter().any(|meaning| matches!(meaning, Meaning::Roles(_)))
    };
    word.char_indices().skip(2).map(|(at, _)| word.split_at(at)).find(|(_, rest)| is_role(rest))
}

impl Token {
    fn has(&self, test: impl Fn(&Meaning) -> bool) -> bool {
        self.meanings.iter().any(|meaning| test(meaning))
    }

    pub fn is_vague(&self) -> bool {
        self.cost == VAGUE
    }

    fn relation(&self) -> Option<(Relation, bool)> {
        let of = |meaning: &Meaning| match meaning {
            Meaning::Relation { relation, follows_its_object } => Some((*relation, *follows_its_object)),
            _ => None,
        };
        // Or that of its particle.
        let particles =
            LEXICON.stems(&self.text).skip(1).flat_map(|stem| LEXICON.meanings(&self.text[stem.len()..]));
        self.meanings.iter().copied().chain(particles).filter_map(of).max()
    }
}

impl Phrase {
    pub fn new(instruction: &str, masking: Masking) -> Self {
        let mut phrase = Self { tokens: tokens(instruction, masking), context: 0, filler: 0 };
        phrase.add_meanings();
        phrase.take_capitals_for_names(instruction);
        phrase.find_context();
        phrase.demote_second_verbs();
        phrase.give_relations_an_object();
        phrase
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
        let Some(joined) = self.joined(start, length).filter(|_| !self.tokens[start].is_quoted) else {
            return Vec::new();
        };
        LEXICON.meanings_beyond(&joined, joined.len() - self.tokens[start + length - 1].text.len())
    }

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
                    true => 1.0,
                    false if is_vague => VAGUE,
                    false => 0.0,
                };
                self.filler |= Tokens::from(is_filler) << place;
            }
            at += length;
        }
    }

    /// "Files" in "Find in Files" is a part of a label, and "file" in "save the file" need not be.
    fn take_capitals_for_names(&mut self, instruction: &str) {
        let is_capitalised =
            |word: &&str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
        let names: Vec<String> = instruction
            .split_whitespace()
            .skip(usize::from(!instruction.contains(is_hangul)))
            .filter(is_capitalised)
            .map(joined)
            .collect();
        for token in self.tokens.iter_mut().filter(|token| names.contains(&token.text) && !token.is_aside) {
            token.is_name = true;
            let is_vague = token.has(|it| *it == Meaning::Vague);
            let keeps_its_meaning = |it: &Meaning| {
                !(is_vague || matches!(it, Meaning::Light | Meaning::Verb(_) | Meaning::Direction(_)))
            };
            if !token.has(keeps_its_meaning)
                && !token.has(|it| *it == Meaning::Verb(ActionType::Click))
                && !token.meanings.is_empty()
            {
                (token.meanings, token.cost) = (Vec::new(), 1.0);
            }
        }
    }

    /// Those that could stand where a label has another word.
    fn nouns(&self, after: usize) -> Tokens {
        let is_a_noun = |(place, token): &(usize, &Token)| {
            let is_a_late_verb = *place > after
                && token.text.is_ascii()
                && token.has(|it| {
                    matches!(
                        it,
                        Meaning::Verb(ActionType::TypeText | ActionType::SetValue | ActionType::Select)
                    )
                });
            let has_a_job = token.has(|it| {
                matches!(it, Meaning::Roles(_) | Meaning::Light | Meaning::Relation { .. } | Meaning::Filler)
            });
            (token.cost >= 1.0 || (token.cost > 0.0 && *place + 1 >= after) || is_a_late_verb) && !has_a_job
        };
        self.tokens.iter().enumerate().filter(is_a_noun).fold(0, |all, (place, _)| all | 1 << place)
    }

    /// In "click Insert Table", the verb is "click", so "Insert" has to be found on the screen.
    fn demote_second_verbs(&mut self) {
        let clicks = |token: &Token| {
            token.has(|it| {
                matches!(
                    it,
                    Meaning::Verb(ActionType::Click | ActionType::DoubleClick | ActionType::RightClick)
                )
            })
        };
        let Some(click) = self.tokens.iter().position(clicks) else { return };
        let has_a_sequel = |it: &Meaning| {
            matches!(
                it,
                Meaning::Verb(ActionType::TypeText | ActionType::SetValue) | Meaning::Intent(Intent::Quit)
            )
        };
        for (_, token) in self.tokens.iter_mut().enumerate().filter(|(place, _)| place.abs_diff(click) == 1) {
            if token.has(has_a_sequel)
                && !token.has(|it| matches!(it, Meaning::Roles(_)))
                && !LEXICON.is_ending(&token.text)
            {
                (token.meanings, token.cost) = (Vec::new(), 1.0);
            }
        }
    }

    /// In "the button next to Settings", that word is no intent.
    fn give_relations_an_object(&mut self) {
        let is_spatial = self
            .tokens
            .iter()
            .any(|token| token.relation().is_some_and(|(relation, _)| relation >= Relation::Near));
        if !is_spatial || each_bit(self.context).any(|place| self.tokens[place].cost > VAGUE) {
            return;
        }
        let is_a_kind = |token: &Token| token.has(|it| matches!(it, Meaning::Roles(_)));
        // One role word names a kind of thing, and two are a label.
        let spares_kinds = each_bit(self.context).filter(|place| is_a_kind(&self.tokens[*place])).count() < 2;
        for place in each_bit(self.context & !self.filler) {
            let token = &mut self.tokens[place];
            let has_a_job = token.has(|it| {
                matches!(
                    it,
                    Meaning::Relation { .. } | Meaning::Ordinal(_) | Meaning::Verb(ActionType::Scroll)
                )
            });
            if !(has_a_job || (spares_kinds && is_a_kind(token))) {
                (token.meanings, token.cost) = (Vec::new(), 1.0);
            }
        }
    }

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

    fn object(&self, taken: Tokens) -> Tokens {
        let first = (taken & !self.filler).trailing_zeros() as usize;
        let is_led_by_the_label = self.tokens.iter().take(first).all(|token| {
            token.cost <= VAGUE
                && !token.has(|it| {
                    matches!(it, Meaning::Verb(ActionType::Click | ActionType::Check | ActionType::Uncheck))
                })
        });
        let article = self
            .tokens
            .iter()
            .position(|token| token.has(|it| *it == Meaning::Article))
            .filter(|_| taken != 0 && is_led_by_the_label);
        let is_plain = |(place, token): &(usize, &Token)| {
            Some(*place) > article
                && *place > first
                && token.cost == 1.0
                && !token.is_name
                && !token.is_quoted
        };
        self.tokens
            .iter()
            .enumerate()
            .filter(|_| article.is_some())
            .filter(is_plain)
            .fold(0, |all, (place, _)| all | 1 << place)
            & !taken
    }

    /// As "click in the text area" is, and "Home in the sidebar" with its label taken.
    fn is_all_context(&self, taken: Tokens) -> bool {
        self.tokens.iter().enumerate().all(|(place, token)| taken & 1 << place != 0 || token.cost <= VAGUE)
    }

    pub fn rest(&self, taken: Tokens) -> Rest {
        let mut rest =
            Rest { nouns: self.nouns(taken.trailing_zeros() as usize) & !taken, ..Rest::default() };
        rest.object = self.object(taken);
        for (place, token) in self.tokens.iter().enumerate().filter(|(place, _)| taken & 1 << place == 0) {
            let (bit, in_context) = (1 << place, self.context & 1 << place != 0);
            rest.open |= if token.cost > 0.0 { bit } else { 0 };
            rest.telling |= if token.cost > VAGUE { bit } else { 0 };
            rest.relation = rest.relation.max(token.relation().map(|(relation, _)| relation));
            // "Input" is a verb in "input Name", and none in "click the Name input".
            let is_a_noun = place > 0 && token.has(|it| matches!(it, Meaning::Roles(_)));
            for meaning in &token.meanings {
                match meaning {
                    Meaning::Verb(verb) if !is_a_noun => rest.verbs.push(*verb),
                    Meaning::Intent(intent) if !in_context => rest.intents.push(*intent),
                    Meaning::Roles(roles)
                        if !in_context
                            || rest.roles.is_empty()
                                && (self.context & taken != 0 || self.is_all_context(taken)) =>
                    {
                        // As in "the tab width".
                        let qualifies_the_next = taken & bit << 1 == 0
                            && self.tokens.get(place + 1).is_some_and(|next| next.cost > VAGUE);
                        let is_vague = qualifies_the_next || token.has(|it| *it == Meaning::Vague);
                        if rest.roles.is_empty() || rest.roles_are_vague || !is_vague {
                            (rest.roles, rest.roles_are_vague) = (roles, is_vague || in_context);
                        }
                    }
                    Meaning::Ordinal(place) => rest.ordinal = Some(*place),
                    Meaning::Direction(direction) => rest.direction = Some(*direction),
                    Meaning::Negation => rest.is_negated = true,
                    _ => {}
                }
            }
        }
        rest
    }
}
