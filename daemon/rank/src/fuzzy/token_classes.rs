//! What kind of word each token is. It is the same for every control, so it is worked out once.

use crate::{
    ActionType,
    interpretation::Interpretation,
    lexicon::{Intent, LEXICON, Meaning},
    params::{cost, instruction_word},
    phrase::{Phrase, Token, Tokens, each_bit},
    words::is_hangul,
};

/// A phrase's tokens, sorted into the classes that features count.
pub struct TokenClasses {
    pub non_filler: Tokens,
    pub content_words: Tokens,
    pub vague: Tokens,
    /// The vague words that are the likes of "show" and "use".
    pub light: Tokens,
    pub numbers: Tokens,
    /// The words in capitals or in quotes.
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
    /// The words that the thesauruses have only as hints.
    pub hints: Tokens,
    /// The words that no language file has.
    pub unknown: Tokens,
    pub commands: Tokens,
    pub verb: Tokens,
    pub is_verb_last: bool,
    pub has_an_article: bool,
    /// The instruction is written as a label is, such as "Export Notes".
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

impl TokenClasses {
    pub fn of(interpretation: &Interpretation, phrase: &Phrase) -> Self {
        let with_a_root = |test: fn(&str) -> bool| {
            phrase.tokens_where(|token| LEXICON.roots(&token.text).iter().any(|root| test(root)))
        };
        let known = with_a_root(|root| LEXICON.knows(root));
        let has_an_article = phrase.tokens_where(|token| token.has(|it| *it == Meaning::Article)) != 0;
        let is_capitalised =
            interpretation.query.instruction.as_ref().is_some_and(|it| it.starts_with(char::is_uppercase));
        Self {
            non_filler: phrase.non_filler(),
            content_words: phrase.tokens_where(Token::is_content_word),
            vague: phrase.tokens_where(Token::is_vague),
            light: phrase.tokens_where(|token| token.has(|it| *it == Meaning::Light)),
            numbers: phrase.tokens_where(|token| token.cost > cost::WORD),
            names: phrase.tokens_where(|token| token.is_name || token.is_quoted),
            role_words: phrase.tokens_where(|token| token.roles().is_some()),
            gestures: phrase.tokens_where(|token| token.has(is_a_gesture)),
            modifiers: phrase
                .tokens_where(|token| token.has(|it| matches!(it, Meaning::Negation | Meaning::Ordinal(_)))),
            clauses: phrase.clauses(),
            quoted: phrase.tokens_where(|token| token.is_quoted),
            ruled_out: phrase.ruled_out(),
            glued: phrase.glued(),
            syllables: phrase
                .tokens_where(|token| token.text.starts_with(is_hangul) && token.text.chars().count() == 1),
            hints: known & !with_a_root(|root| LEXICON.concepts(root).next().is_some()),
            unknown: !known,
            commands: phrase.tokens_where(|token| LEXICON.is_command(&token.text)),
            verb: phrase.verb(),
            is_verb_last: phrase.is_verb_last(),
            has_an_article,
            is_in_label_style: is_capitalised
                && interpretation.frame.is_none()
                && !phrase.is_verb_last()
                && !has_an_article,
            length: (phrase.tokens.len().max(1) as f32).ln(),
        }
    }

    /// How much of the instruction these tokens are.
    pub fn weight(&self, tokens: Tokens, strength: impl Fn(usize) -> f32) -> f32 {
        let weight = |place: usize| match 1 << place {
            bit if self.content_words & bit != 0 => instruction_word::CONTENT,
            bit if self.vague & bit != 0 => instruction_word::VAGUE,
            _ => instruction_word::GRAMMAR,
        };
        each_bit(tokens).map(|place| weight(place) * strength(place)).sum()
    }
}
