//! Controls that the words mean only by where they are: "the item below Copy", "the second file in the list".

mod corner;
mod crossing;
mod entries;
mod members;
mod neighbour;
mod regions;

use std::rc::Rc;

pub use regions::region_holds;

use super::{
    choice::leaders,
    context::Explained,
    intent::RoleFit,
    labels::{Fit, Labels},
    lexicon::{Meaning, Relation},
    phrase::{Token, Tokens},
    reading::{Found, Reading, Scored},
};
use crate::{
    action::ActionType,
    scene::{Element, Role, Scene, State},
};

/// Scores without a control's standing.
const SURE: f64 = 0.72;
const LOOSE: f64 = 0.62;

struct Place {
    position: usize,
    is_loose: bool,
    /// The words that name other things, and so say nothing about what to do.
    taken: Tokens,
}

fn is_in_view(element: &Element) -> bool {
    !element.bounds.is_empty() && !element.is(State::Offscreen)
}

/// As "item" is.
fn is_any_kind(roles: &[Role]) -> bool {
    roles.is_empty() || (roles.contains(&Role::Cell) && roles.contains(&Role::MenuItem))
}

/// The control that a text is the face of, or else the element itself.
pub fn whole(scene: &Scene, position: usize) -> usize {
    let elements = scene.elements();
    let is_its_control = |outer: &usize| {
        let outer = &elements[*outer];
        outer.role.is_actionable() && outer.role != Role::Tab && outer.bounds.holds(elements[position].bounds)
    };
    let depth = if elements[position].role.is_actionable() { 0 } else { 5 };
    scene.ancestors(position).take(depth).find(is_its_control).unwrap_or(position)
}

pub fn find(reading: &Reading, labels: &Labels, by_label: &[Found]) -> Option<Scored> {
    // "Select the last file in the list" names no option.
    let counts = |token: &Token| !token.is_name && token.has(|it| matches!(it, Meaning::Ordinal(_)));
    let selects = |token: &Token| token.has(|it| *it == Meaning::Verb(ActionType::Select));
    let selects_by_number = reading.phrase.those(counts) != 0 && reading.phrase.those(selects) != 0;
    if (reading.ignores_a_frame && !selects_by_number) || reading.is_loose() {
        return None;
    }
    let place = place(reading, labels, &leaders(by_label))?;
    let (element, rest) = (&reading.scene.elements()[place.position], reading.phrase.rest(place.taken));
    let is_loose = place.is_loose || rest.is_a_question;
    (reading.admits(element) && !rest.is_negated).then(|| Scored {
        position: place.position,
        score: reading.with_standing(if is_loose { LOOSE } else { SURE }, element),
        is_loose,
        fit: Fit::default(),
        rest: Rc::new(rest),
        context: Explained::default(),
        role: RoleFit { score: 1.0, reason: "is in that place", is_wrong: false },
        basis: None,
    })
}

/// A label that has the word for a place, as "Insert Row Above" does, comes first.
fn place(reading: &Reading, labels: &Labels, leaders: &[&Found]) -> Option<Place> {
    let phrase = &reading.phrase;
    let role = |it: &Scored| reading.scene.elements()[it.position].role;
    let settled = match leaders {
        [(only, _)] if !only.is_loose => Some(only),
        _ => None,
    };
    if let Some(corner) = corner::find(reading, leaders, settled) {
        return Some(corner);
    }
    let ordinal = phrase.those(|token| token.has(|it| matches!(it, Meaning::Ordinal(_))));
    let spatial = phrase
        .those(|token| token.relation().is_some_and(|(relation, _)| relation >= Relation::Near))
        & !phrase.region.map_or(0, |(_, tokens)| tokens);
    if ordinal != 0 {
        // In "the first file", that word is no label, even where a menu is called File.
        let only_shares_a_word = |it: &Scored| {
            matches!(role(it), Role::ListItem | Role::MenuItem | Role::Tab | Role::Header)
                && it.fit.tokens != 0
                && it.fit.tokens & ordinal == 0
        };
        let is_named = |it: &Scored| {
            it.fit.tokens & ordinal != 0 || (!it.is_loose && it.fit.tokens != 0 && it.rest.ordinal.is_some())
        };
        let is_counted = |it: &Scored| role(it) != Role::Cell && !is_any_kind(it.rest.roles);
        let mut found = leaders.iter().map(|(it, _)| it).filter(|it| !only_shares_a_word(it));
        let is_found = found.any(|it| is_named(it) || (settled.is_some() && is_counted(it)));
        let has_the_word = leaders.iter().any(|(it, _)| it.fit.tokens & ordinal != 0);
        let member = if has_the_word { None } else { members::nth(reading, labels) };
        member.or_else(|| if is_found { None } else { entries::nth(reading, labels) })
    } else if spatial != 0 {
        let has_the_word = |(it, its): &&Found| {
            std::ptr::eq(*its, reading)
                && it.fit.tokens & spatial != 0
                && it.fit.tokens != spatial
                && it.fit.coverage > 0.6
        };
        let is_named_near = leaders.iter().any(|(it, _)| {
            it.fit.tokens & phrase.content() & !phrase.context != 0
                && it.is_complete()
                && it.context.tokens != 0
        });
        if leaders.iter().any(has_the_word) {
            None
        } else {
            neighbour::find(reading, labels, spatial, is_named_near)
        }
    } else if settled.is_none() {
        crossing::find(reading, labels)
    } else {
        None
    }
}
