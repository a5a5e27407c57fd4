//! What the words mean that a label has left.

use super::{Phrase, Token, Tokens, token::VAGUE};
use crate::{
    action::{ActionType, Direction},
    rank::lexicon::{Intent, Meaning, Region, Relation},
    scene::Role,
};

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
    pub region: Option<Region>,
    pub is_negated: bool,
    pub is_a_question: bool,
    pub nouns: Tokens,
    /// The object of a label that is a verb, as in "save the drawing".
    pub object: Tokens,
}

impl Phrase {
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

    /// "Show Sidebar" has that word for its own, and "Sidebar Font in the side pane" only shares one.
    fn region_besides(&self, taken: Tokens) -> Option<(Region, Tokens)> {
        let own = taken & !self.filler;
        self.region.filter(|(_, its)| own & its == 0 || (own & !its != 0 && (taken & its).count_ones() < 2))
    }

    pub fn rest(&self, taken: Tokens) -> Rest {
        let mut rest =
            Rest { nouns: self.nouns(taken.trailing_zeros() as usize) & !taken, ..Rest::default() };
        rest.object = self.object(taken);
        rest.is_a_question = self.question & !taken != 0;
        let (region, of_the_region) = self.region_besides(taken).unzip();
        let of_the_region = of_the_region.unwrap_or(0) & !taken;
        let lists = self.those(|token| token.roles().is_some_and(|roles| roles.contains(&Role::List)));
        if matches!(region, Some(Region::Left | Region::Right | Region::Main)) && lists & of_the_region != 0 {
            (rest.roles, rest.roles_are_vague) = (&[Role::ListItem, Role::TreeItem, Role::Cell], true);
        }
        rest.region = region;
        let done = taken | of_the_region;
        for (place, token) in self.tokens.iter().enumerate().filter(|(place, _)| done & 1 << place == 0) {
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
