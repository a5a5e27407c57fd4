//! Controls that the words mean only by where they are: "the item below Copy", "the second file in the list".

mod corner;
mod crossing;
mod entries;
mod members;
mod neighbour;
pub mod numbered_row;
mod regions;

use std::rc::Rc;

pub use neighbour::Neighbour;
pub use regions::region_holds;

use super::{
    certainty,
    context::ContextMatch,
    intent::RoleFit,
    interpretation::{Interpretation, Match, Scored},
    labels::{LabelMatch, Labels},
    lexicon::{Meaning, Relation},
    params::{
        coverage,
        place::{SURE_SCORE, UNSURE_SCORE},
        role_score,
    },
    phrase::{Token, Tokens},
    strategy::leaders,
};
use crate::{
    ActionType,
    scene::{Element, Role, Scene, State},
};

/// The way in which words can give a place.
pub enum PlaceKind {
    Corner,
    TableCell,
    Numbered,
    Neighbour(Neighbour),
}

/// An element that the words mean by its place.
struct Place {
    position: usize,
    kind: PlaceKind,
    /// The words that name other things, and so say nothing about what to do.
    taken: Tokens,
}

fn is_in_view(element: &Element) -> bool {
    !element.bounds.is_empty() && !element.is(State::Offscreen)
}

/// Whether a role word, such as "item", leaves the kind of control open.
fn is_any_kind(roles: &[Role]) -> bool {
    roles.is_empty() || (roles.contains(&Role::Cell) && roles.contains(&Role::MenuItem))
}

/// The control that a text is the face of, or else the element itself.
pub fn owning_control(scene: &Scene, position: usize) -> usize {
    let elements = scene.elements();
    let is_its_control = |outer: &usize| {
        let outer = &elements[*outer];
        outer.role.is_actionable() && outer.role != Role::Tab && outer.bounds.holds(elements[position].bounds)
    };
    let depth = if elements[position].role.is_actionable() { 0 } else { 5 };
    scene.ancestors(position).take(depth).find(is_its_control).unwrap_or(position)
}

/// The element that the interpretation means by its place, if it gives one.
pub fn find(interpretation: &Interpretation, labels: &Labels, by_label: &[Match]) -> Option<Scored> {
    // "Select the last file in the list" names no option.
    let counts = |token: &Token| !token.is_name && token.has(|it| matches!(it, Meaning::Ordinal(_)));
    let selects = |token: &Token| token.has(|it| *it == Meaning::Verb(ActionType::Select));
    let selects_by_number =
        interpretation.phrase.tokens_where(counts) != 0 && interpretation.phrase.tokens_where(selects) != 0;
    if (interpretation.ignores_a_frame && !selects_by_number) || interpretation.is_tentative() {
        return None;
    }
    let place = place(interpretation, labels, &leaders(by_label))?;
    let element = &interpretation.scene.elements()[place.position];
    let unmatched = interpretation.phrase.unmatched(place.taken);
    if !interpretation.admits(element) || unmatched.is_negated {
        return None;
    }
    let doubt = certainty::of_place(&place.kind, &unmatched);
    Some(Scored {
        position: place.position,
        score: interpretation
            .with_base_score(if doubt.is_some() { UNSURE_SCORE } else { SURE_SCORE }, element),
        doubt,
        fit: LabelMatch::default(),
        unmatched: Rc::new(unmatched),
        context: ContextMatch::default(),
        role: RoleFit { score: role_score::ASKED_FOR, reason: "is in that place", is_wrong: false },
        basis: None,
    })
}

/// The place that the words give, unless a label has the word for it, as "Insert Row Above" does.
fn place(interpretation: &Interpretation, labels: &Labels, leaders: &[&Match]) -> Option<Place> {
    let phrase = &interpretation.phrase;
    let role = |it: &Scored| interpretation.scene.elements()[it.position].role;
    let settled = match leaders {
        [(only, _)] if only.is_sure() => Some(only),
        _ => None,
    };
    if let Some(corner) = corner::find(interpretation, leaders, settled) {
        return Some(corner);
    }
    let ordinal = phrase.tokens_where(|token| token.has(|it| matches!(it, Meaning::Ordinal(_))));
    let spatial = phrase
        .tokens_where(|token| token.relation().is_some_and(|(relation, _)| relation >= Relation::Near))
        & !phrase.region.map_or(0, |(_, tokens)| tokens);
    if ordinal != 0 {
        // In "the first file", that word is no label, even where a menu is called File.
        let only_shares_a_word = |it: &Scored| {
            matches!(role(it), Role::ListItem | Role::MenuItem | Role::Tab | Role::Header)
                && it.fit.tokens != 0
                && it.fit.tokens & ordinal == 0
        };
        let is_named = |it: &Scored| {
            it.fit.tokens & ordinal != 0
                || (it.is_sure() && it.fit.tokens != 0 && it.unmatched.ordinal.is_some())
        };
        let is_counted = |it: &Scored| role(it) != Role::Cell && !is_any_kind(it.unmatched.roles);
        let mut found = leaders.iter().map(|(it, _)| it).filter(|it| !only_shares_a_word(it));
        let is_found = found.any(|it| is_named(it) || (settled.is_some() && is_counted(it)));
        let has_the_word = leaders.iter().any(|(it, _)| it.fit.tokens & ordinal != 0);
        let member = if has_the_word { None } else { members::nth(interpretation, labels) };
        member.or_else(|| if is_found { None } else { entries::nth(interpretation, labels) })
    } else if spatial != 0 {
        let has_the_word = |(it, its): &&Match| {
            std::ptr::eq(*its, interpretation)
                && it.fit.tokens & spatial != 0
                && it.fit.tokens != spatial
                && it.fit.coverage > coverage::MOST
        };
        let is_named_near = leaders.iter().any(|(it, _)| {
            it.fit.tokens & phrase.non_filler() & !phrase.context != 0
                && it.is_complete()
                && it.context.tokens != 0
        });
        if leaders.iter().any(has_the_word) {
            None
        } else {
            neighbour::find(interpretation, labels, spatial, is_named_near)
        }
    } else if settled.is_none() {
        crossing::find(interpretation, labels)
    } else {
        None
    }
}
