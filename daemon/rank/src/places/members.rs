//! A control by its number in a named part of the window: "the third option under Range", "the first toolbar button".

use super::{Place, PlaceKind, entries::entries, is_any_kind, is_in_view, region_holds};
use crate::{
    compare,
    context::is_level,
    fuzzy::Overlaps,
    intent::passes_for,
    interpretation::Interpretation,
    labels::Labels,
    lexicon::{LEXICON, Meaning, Region},
    params::strength::NEAR,
    phrase::{Phrase, Token, Tokens},
    reading_order,
    scene::{Element, Role, Scene},
};

/// A caption starts no further in than this from the one before it.
const INDENT_PX: i32 = 4;

/// A name that more elements have than this is no part of the window.
const MAX_CONTAINERS: usize = 8;

/// The role word that is counted, and its place.
fn counted(phrase: &Phrase) -> Option<(&'static [Role], usize)> {
    let ordinal =
        phrase.tokens.iter().rposition(|token| token.has(|it| matches!(it, Meaning::Ordinal(_))))?;
    let is_a_kind = |token: &Token| token.roles().is_some() || LEXICON.is_thing(&token.text);
    let after =
        (ordinal + 1..phrase.tokens.len()).take_while(|place| !phrase.tokens[*place].is_content_word());
    let place = after.into_iter().find(|place| is_a_kind(&phrase.tokens[*place]))?;
    Some((phrase.tokens[place].roles().unwrap_or_default(), place))
}

/// What lies under a caption in its container, as far as the next caption.
fn under(scene: &Scene, caption: usize) -> Vec<usize> {
    let elements = scene.elements();
    let own = scene.elements()[caption].bounds;
    let is_under = |at: &usize| elements[*at].bounds.y >= own.center().y && is_in_view(&elements[*at]);
    let inside = |outer: usize| (outer + 1..scene.subtree_end(outer)).filter(is_under);
    let has_a_control = |outer: &usize| inside(*outer).any(|at| elements[at].role.is_actionable());
    let Some(parent) = scene.ancestors(caption).find(has_a_control) else { return Vec::new() };
    let is_a_caption = |it: &&Element| it.role == elements[caption].role && it.bounds.x <= own.x + INDENT_PX;
    let end = inside(parent).map(|at| &elements[at]).filter(is_a_caption).map(|it| it.bounds.y).min();
    inside(parent).filter(|at| end.is_none_or(|end| elements[*at].bounds.y < end)).collect()
}

fn members(scene: &Scene, container: usize) -> Vec<usize> {
    let inside = container + 1..scene.subtree_end(container);
    match scene.elements()[container].role {
        Role::Text | Role::Heading => under(scene, container),
        Role::List | Role::Tree | Role::Table => entries(scene, container),
        Role::MenuItem | Role::Menu => {
            inside.filter(|at| scene.elements()[*at].role != Role::Menu || *at != container + 1).collect()
        }
        Role::Group | Role::ToolBar | Role::Tab => inside.collect(),
        _ => Vec::new(),
    }
}

/// The members of each element that has that name.
fn of_the_named(interpretation: &Interpretation, labels: &Labels, name: Tokens) -> Option<Vec<Vec<usize>>> {
    let scene = interpretation.scene;
    let overlaps = Overlaps::of(&interpretation.phrase, labels)?;
    let is_named =
        |at: &usize| overlaps.at(*at)[0].is_some_and(|it| name & !it.at_least(NEAR) == 0 && it.lacking == 0);
    let mut containers: Vec<usize> =
        (1..scene.elements().len()).filter(is_named).take(MAX_CONTAINERS + 1).collect();
    containers.sort_by_key(|at| reading_order(&scene.elements()[*at]));
    (containers.len() <= MAX_CONTAINERS)
        .then(|| containers.into_iter().map(|container| members(scene, container)).collect())
}

/// The members of that kind, in reading order.
fn in_order(scene: &Scene, members: &[usize], kind: &[Role]) -> Vec<usize> {
    let elements = scene.elements();
    let those = |test: &dyn Fn(&Element) -> bool| -> Vec<usize> {
        members.iter().copied().filter(|at| is_in_view(&elements[*at]) && test(&elements[*at])).collect()
    };
    let mut found = match kind {
        _ if is_any_kind(kind) => those(&|it| it.role.is_actionable() || it.role == Role::Menu),
        _ => those(&|it| kind.contains(&it.role)),
    };
    if found.is_empty() || kind.contains(&Role::Button) {
        found = those(&|it| kind.contains(&it.role) || (passes_for(it, kind) && it.role != Role::Image));
    }
    // A combo box and the field in it are one.
    found.dedup_by(|inner, outer| elements[*outer].bounds.holds(elements[*inner].bounds));
    found.sort_by_key(|at| reading_order(&elements[*at]));
    for level in found.chunk_by_mut(|one, next| is_level(elements[*one].bounds, elements[*next].bounds)) {
        level.sort_by_key(|at| elements[*at].bounds.x);
    }
    found
}

pub fn nth(interpretation: &Interpretation, labels: &Labels) -> Option<Place> {
    let scene = interpretation.scene;
    let phrase = &interpretation.phrase;
    let elements = interpretation.scene.elements();
    let (kind, noun) = counted(phrase)?;
    let mut place = phrase.unmatched(0).ordinal?;
    let name = phrase.tokens_where(Token::is_content_word) & !(1 << noun);
    let everything = || 1..elements.len();
    let is_in_the_toolbar =
        phrase.spans(|words| LEXICON.region(words)).iter().any(|(it, _)| *it == Region::ToolBar);
    let scopes = match phrase.region.map(|(region, _)| region) {
        _ if name != 0 => of_the_named(interpretation, labels, name)?,
        _ if is_in_the_toolbar => {
            let is_in_one =
                |at: &usize| scene.lineage(&elements[*at]).any(|outer| outer.role == Role::ToolBar);
            let is_up_there = |at: &usize| region_holds(scene, Region::ToolBar, &elements[*at]);
            vec![everything().filter(is_in_one).collect(), everything().filter(is_up_there).collect()]
        }
        // "The fourth tab from the right" says where the count starts.
        Some(region @ (Region::Left | Region::Right)) if kind == [Role::Tab] => {
            place *= if region == Region::Right && place > 0 { -1 } else { 1 };
            vec![everything().collect()]
        }
        _ => return None,
    };
    let line = scopes.iter().map(|members| in_order(scene, members, kind)).find(|line| line.len() > 1)?;

    Some(Place { position: compare::nth(&line, place)?, kind: PlaceKind::Numbered, taken: name })
}
