//! What kind of word each token is. It is the same for every control, so it is worked out once.

use crate::{
    action::ActionType,
    rank::{
        lexicon::{Intent, LEXICON, Meaning},
        phrase::{Phrase, Token, Tokens, each_bit},
        reading::Reading,
        words::is_hangul,
    },
};

pub struct Wording {
    pub content: Tokens,
    pub telling: Tokens,
    pub vague: Tokens,
    /// Those of them that are the likes of "show" and "use".
    pub light: Tokens,
    pub numbers: Tokens,
    /// In capitals or in quotes.
    pub names: Tokens,
    pub role_words: Tokens,
    pub gestures: Tokens,
    /// Negations and ordinals, which a set phrase can have, as "never mind" and "last step" do.
    pub modifiers: Tokens,
    pub clauses: Vec<Tokens>,
    pub quoted: Tokens,
    pub ruled_out: Tokens,
    pub glued: Tokens,
    pub syllables: Tokens,
    /// The thesauruses have these only as hints, and these not at all.
    pub hints: Tokens,
    pub unknown: Tokens,
    pub commands: Tokens,
    pub verb: Tokens,
    pub is_verb_last: bool,
    pub has_an_article: bool,
    /// As "Export Notes" is.
    pub is_in_label_style: bool,
    pub length: f32,
}

fn is_a_gesture(meaning: &Meaning) -> bool {
    use ActionType::{Check, Click, Select, SetValue, TypeText};
    matches!(
        meaning,
        Meaning::Verb(Click | Check | Select | TypeText | SetValue) | Meaning::Intent(Intent::Launch)
    )
}

impl Wording {
    pub fn of(reading: &Reading, phrase: &Phrase) -> Self {
        let with_a_root = |test: fn(&str) -> bool| {
            phrase.those(|token| LEXICON.roots(&token.text).iter().any(|root| test(root)))
        };
        let known = with_a_root(|root| LEXICON.knows(root));
        let has_an_article = phrase.those(|token| token.has(|it| *it == Meaning::Article)) != 0;
        let is_capitalised =
            reading.query.instruction.as_ref().is_some_and(|it| it.starts_with(char::is_uppercase));
        Self {
            content: phrase.content(),
            telling: phrase.those(Token::is_telling),
            vague: phrase.those(Token::is_vague),
            light: phrase.those(|token| token.has(|it| *it == Meaning::Light)),
            numbers: phrase.those(|token| token.cost > 1.0),
            names: phrase.those(|token| token.is_name || token.is_quoted),
            role_words: phrase.those(|token| token.roles().is_some()),
            gestures: phrase.those(|token| token.has(is_a_gesture)),
            modifiers: phrase
                .those(|token| token.has(|it| matches!(it, Meaning::Negation | Meaning::Ordinal(_)))),
            clauses: phrase.clauses(),
            quoted: phrase.those(|token| token.is_quoted),
            ruled_out: phrase.ruled_out(),
            glued: phrase.glued(),
            syllables: phrase
                .those(|token| token.text.starts_with(is_hangul) && token.text.chars().count() == 1),
            hints: known & !with_a_root(|root| LEXICON.concepts(root).next().is_some()),
            unknown: !known,
            commands: phrase.those(|token| LEXICON.is_command(&token.text)),
            verb: phrase.verb(),
            is_verb_last: phrase.is_verb_last(),
            has_an_article,
            is_in_label_style: is_capitalised
                && reading.split.is_none()
                && !phrase.is_verb_last()
                && !has_an_article,
            length: (phrase.tokens.len().max(1) as f32).ln(),
        }
    }

    /// How much of the instruction these tokens are.
    pub fn weight(&self, tokens: Tokens, strength: impl Fn(usize) -> f32) -> f32 {
        let weight = |place: usize| match 1 << place {
            bit if self.telling & bit != 0 => 1.0,
            bit if self.vague & bit != 0 => 0.3,
            _ => 0.5,
        };
        each_bit(tokens).map(|place| weight(place) * strength(place)).sum()
    }
}
