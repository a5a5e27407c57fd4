//! The meaning of the words that a label has not matched.

use super::{Phrase, Token, Tokens, span};
use crate::{
    ActionType, Direction,
    lexicon::{Intent, Meaning, Region, Relation},
    params::cost::{VAGUE, WORD},
    scene::Role,
};

/// The tokens that a label has not matched, and what the grammar makes of them.
#[derive(Debug, Default)]
pub struct UnmatchedTokens {
    /// The tokens that need something on the screen to explain them.
    pub to_explain: Tokens,
    /// The tokens of `to_explain` that are more than vague.
    pub content_words: Tokens,
    pub verbs: Vec<ActionType>,
    pub intents: Vec<Intent>,
    pub roles: &'static [Role],
    /// The role word may as well be a vague one, as "window" is in "minimise the window".
    pub roles_are_vague: bool,
    pub ordinal: Option<i32>,
    pub relation: Option<Relation>,
    pub direction: Option<Direction>,
    pub region: Option<Region>,
    pub is_negated: bool,
    pub is_a_question: bool,
    pub nouns: Tokens,
    /// The object of a label that is a verb, as in "save the drawing".
    pub object: Tokens,
}

impl Phrase {
    /// The tokens that could stand where a label has another word.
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
            let has_a_grammar_role = token.has(|it| {
                matches!(it, Meaning::Roles(_) | Meaning::Light | Meaning::Relation { .. } | Meaning::Filler)
            });
            (token.cost >= WORD || (token.cost > 0.0 && *place + 1 >= after) || is_a_late_verb)
                && !has_a_grammar_role
        };
        self.tokens.iter().enumerate().filter(is_a_noun).fold(0, |all, (place, _)| all | 1 << place)
    }

    /// The plain words after an article, where the label leads the instruction as its verb.
    fn object(&self, taken: Tokens) -> Tokens {
        let first = (taken & !self.filler).trailing_zeros() as usize;
        let is_led_by_the_label = self.tokens.iter().take(first).all(|token| {
            token.cost <= VAGUE
                && !token.has(|it| {
                    matches!(it, Meaning::Verb(ActionType::Click | ActionType::Check | ActionType::Uncheck))
                })
        });
        if taken == 0 || !is_led_by_the_label {
            return 0;
        }
        let Some(article) = self.tokens.iter().position(|token| token.has(|it| *it == Meaning::Article))
        else {
            return 0;
        };
        let plain = self.tokens_where(|token| token.cost == WORD && !token.is_name && !token.is_quoted);
        plain & span(article.max(first) + 1..self.tokens.len()) & !taken
    }

    /// Whether no content word is left, as in "click in the text area".
    fn is_all_context(&self, taken: Tokens) -> bool {
        self.tokens.iter().enumerate().all(|(place, token)| taken & 1 << place != 0 || token.cost <= VAGUE)
    }

    /// The region that the phrase names, unless its words are the label's own, as in "Show Sidebar".
    fn region_besides(&self, taken: Tokens) -> Option<(Region, Tokens)> {
        let own = taken & !self.filler;
        self.region.filter(|(_, its)| own & its == 0 || (own & !its != 0 && (taken & its).count_ones() < 2))
    }

    /// What is left of the phrase once a label has `taken` its tokens.
    pub fn unmatched(&self, taken: Tokens) -> UnmatchedTokens {
        let mut unmatched = UnmatchedTokens {
            nouns: self.nouns(taken.trailing_zeros() as usize) & !taken,
            ..UnmatchedTokens::default()
        };
        unmatched.object = self.object(taken);
        unmatched.is_a_question = self.is_in_a_question || self.question & !taken != 0;
        let (region, of_the_region) = self.region_besides(taken).unzip();
        let of_the_region = of_the_region.unwrap_or(0) & !taken;
        let lists = self.tokens_where(|token| token.roles().is_some_and(|roles| roles.contains(&Role::List)));
        if matches!(region, Some(Region::Left | Region::Right | Region::Main)) && lists & of_the_region != 0 {
            unmatched.roles = &[Role::ListItem, Role::TreeItem, Role::Cell];
            unmatched.roles_are_vague = true;
        }
        unmatched.region = region;
        let done = taken | of_the_region;
        for (place, token) in self.tokens.iter().enumerate().filter(|(place, _)| done & 1 << place == 0) {
            let bit = 1 << place;
            let in_context = self.context & 1 << place != 0;
            if token.cost > 0.0 {
                unmatched.to_explain |= bit;
            }
            if token.is_content_word() {
                unmatched.content_words |= bit;
            }
            unmatched.relation = unmatched.relation.max(token.relation().map(|(relation, _)| relation));
            // "Input" is a verb in "input Name", and none in "click the Name input".
            let is_a_noun = place > 0 && token.has(|it| matches!(it, Meaning::Roles(_)));
            for meaning in &token.meanings {
                match meaning {
                    Meaning::Verb(verb) if !is_a_noun => unmatched.verbs.push(*verb),
                    Meaning::Intent(intent) if !in_context => unmatched.intents.push(*intent),
                    Meaning::Roles(roles)
                        if !in_context
                            || unmatched.roles.is_empty()
                                && (self.context & taken != 0 || self.is_all_context(taken)) =>
                    {
                        // As in "the tab width".
                        let qualifies_the_next = taken & bit << 1 == 0
                            && self.tokens.get(place + 1).is_some_and(|next| next.cost > VAGUE);
                        let is_vague = qualifies_the_next || token.has(|it| *it == Meaning::Vague);
                        if unmatched.roles.is_empty() || unmatched.roles_are_vague || !is_vague {
                            unmatched.roles = roles;
                            unmatched.roles_are_vague = is_vague || in_context;
                        }
                    }
                    Meaning::Ordinal(place) => unmatched.ordinal = Some(*place),
                    Meaning::Direction(direction) => unmatched.direction = Some(*direction),
                    Meaning::Negation => unmatched.is_negated = true,
                    _ => {}
                }
            }
        }
        unmatched
    }
}
