//! An entry by its number in a list or a menu: "the second file", "the last item in the menu".

use std::cmp::Reverse;

use super::{Place, PlaceKind};
use crate::{
    compare,
    context::is_level,
    interpretation::Interpretation,
    labels::Labels,
    lexicon::{LEXICON, Region, Relation},
    phrase::{Phrase, UnmatchedTokens},
    reading_order,
    scene::{Role, Scene},
};

/// A smaller image is an ornament, and no thumbnail.
const MIN_THUMBNAIL_PX: i32 = 32;

/// Whether the element is a menu that GTK draws inside its window, over the rest.
fn is_a_popover(scene: &Scene, position: usize) -> bool {
    let elements = scene.elements();
    let own = scene.elements()[position].bounds;
    let lies_under = |other: usize| {
        let its = elements[other].bounds;
        scene.parent_position(other) == 0 && its.area() > own.area() && its.contains(own.center())
    };
    position != 0 && scene.parent_position(position) == 0 && (1..elements.len()).any(lies_under)
}

/// The entries that a person would count in a list or a menu, in reading order.
pub fn entries(scene: &Scene, container: usize) -> Vec<usize> {
    let elements = scene.elements();
    let role = |position: &usize| elements[*position].role;
    let inside =
        || (container + 1..scene.subtree_end(container)).filter(|inner| !elements[*inner].bounds.is_empty());
    let children = || inside().filter(|inner| scene.parent_position(*inner) == container);
    let is_a_command =
        |it: &usize| matches!(role(it), Role::MenuItem | Role::Menu | Role::CheckBox | Role::RadioButton);
    let is_an_item = |it: &usize| match role(it) {
        Role::Image => elements[*it].bounds.height >= MIN_THUMBNAIL_PX,
        role => matches!(role, Role::ListItem | Role::TreeItem),
    };
    let mut entries: Vec<usize> = match role(&container) {
        Role::Menu | Role::MenuBar => children().filter(is_a_command).collect(),
        Role::Group if is_a_popover(scene, container) => {
            inside().filter(|it| role(it).is_pressable()).collect()
        }
        Role::List | Role::Tree | Role::Table
            if children().any(|it| matches!(role(&it), Role::Cell | Role::Row)) =>
        {
            let has_words =
                |it: &usize| role(it) == Role::Cell && elements[*it].text().contains(char::is_alphabetic);
            let mut cells: Vec<usize> = inside().filter(has_words).collect();
            cells.sort_by_key(|cell| reading_order(&elements[*cell]));
            let rows = cells.chunk_by(|one, next| is_level(elements[*one].bounds, elements[*next].bounds));
            rows.filter_map(|row| row.iter().copied().min_by_key(|cell| elements[*cell].bounds.x)).collect()
        }
        Role::List | Role::Tree | Role::Table | Role::Group => children().filter(is_an_item).collect(),
        _ => Vec::new(),
    };
    entries.sort_by_key(|entry| (elements[*entry].bounds.y, elements[*entry].bounds.x));
    entries
}

/// Whether the phrase only counts entries.
///
/// "The third picture" does, and "delete the third picture" and "the third Archive link" do not.
fn only_counts(phrase: &Phrase, unmatched: &UnmatchedTokens) -> bool {
    let is_an_entry =
        |role: &Role| matches!(role, Role::Cell | Role::ListItem | Role::MenuItem | Role::Image);
    let verb = if phrase.is_verb_last() {
        phrase.verb() & phrase.tokens_where(|token| LEXICON.is_command(&token.text))
    } else {
        1
    };
    let names_a_row =
        phrase.tokens_where(|token| token.relation().is_some_and(|(it, _)| it == Relation::Row)) != 0;
    phrase.tokens.iter().filter_map(|token| token.roles()).all(|roles| roles.iter().any(is_an_entry))
        && unmatched.content_words.count_ones() <= if names_a_row { 0 } else { 2 }
        && unmatched.content_words & phrase.tokens_where(|token| token.is_name || token.is_quoted) == 0
        && unmatched.content_words & verb == 0
}

pub fn nth(interpretation: &Interpretation, labels: &Labels) -> Option<Place> {
    let scene = interpretation.scene;
    let phrase = &interpretation.phrase;
    let elements = interpretation.scene.elements();
    let unmatched = phrase.unmatched(0);
    let place = unmatched.ordinal?;
    if !only_counts(phrase, &unmatched) {
        return None;
    }
    let kinds: Vec<&[Role]> = phrase.tokens.iter().filter_map(|token| token.roles()).collect();
    let in_the_bar = unmatched.region == Some(Region::MenuBar);
    let in_a_menu = kinds.contains(&&[Role::MenuItem][..]);
    let names_an_item = kinds.iter().any(|roles| roles.len() > 1)
        || phrase.tokens_where(|token| LEXICON.is_thing(&token.text)) != 0;
    let is_any_item = unmatched.to_explain == 0 && unmatched.region.is_none() && kinds.len() == 1;
    let fits = labels.fits(phrase);
    let priority = |container: usize| {
        let element = &elements[container];
        let is_a_menu =
            element.role == Role::Menu || (element.role == Role::Group && is_a_popover(scene, container));
        let suits = match element.role {
            Role::MenuBar => in_the_bar || (in_a_menu && !names_an_item),
            _ if is_a_menu => !in_the_bar && names_an_item && (in_a_menu || is_any_item),
            _ => !in_the_bar && !in_a_menu,
        };
        let edge = match unmatched.region {
            Some(Region::Left) => -element.bounds.x,
            Some(Region::Right) => element.bounds.right(),
            _ => 0,
        };
        let is_named = fits[labels.of_elements[container][0]].tokens & unmatched.content_words != 0;
        suits.then(|| (is_a_menu, is_named, edge, element.bounds.area(), Reverse(reading_order(element))))
    };
    let containers = (0..elements.len()).filter(|container| !elements[*container].bounds.is_empty());
    let lists = containers
        .map(|container| (container, entries(scene, container)))
        .filter(|(_, entries)| entries.len() > 1);
    let (_, entries) =
        lists.filter_map(|(container, entries)| Some((priority(container)?, entries))).max()?;

    Some(Place { position: compare::nth(&entries, place)?, kind: PlaceKind::Numbered, taken: 0 })
}
