//! An entry by its number in a list or a menu: "the second file", "the last item in the menu".

use std::cmp::Reverse;

use super::Place;
use crate::{
    rank::{
        context::is_level,
        labels::Labels,
        lexicon::{LEXICON, Region, Relation},
        phrase::{Phrase, Rest},
        reading::Reading,
        reading_order,
    },
    scene::{Role, Scene},
};

/// A smaller image is an ornament, and no thumbnail.
const MIN_THUMBNAIL_PX: i32 = 32;

/// GTK draws such a menu inside its window, over the rest.
fn is_a_popover(scene: &Scene, position: usize) -> bool {
    let (elements, own) = (scene.elements(), scene.elements()[position].bounds);
    let lies_under = |other: usize| {
        let its = elements[other].bounds;
        scene.parent_position(other) == 0 && its.area() > own.area() && its.contains(own.center())
    };
    position != 0 && scene.parent_position(position) == 0 && (1..elements.len()).any(lies_under)
}

/// What a person would count in it, as they read.
pub fn entries(scene: &Scene, holder: usize) -> Vec<usize> {
    let elements = scene.elements();
    let role = |position: &usize| elements[*position].role;
    let inside =
        || (holder + 1..scene.subtree_end(holder)).filter(|inner| !elements[*inner].bounds.is_empty());
    let children = || inside().filter(|inner| scene.parent_position(*inner) == holder);
    let is_a_command =
        |it: &usize| matches!(role(it), Role::MenuItem | Role::Menu | Role::CheckBox | Role::RadioButton);
    let is_an_item = |it: &usize| match role(it) {
        Role::Image => elements[*it].bounds.height >= MIN_THUMBNAIL_PX,
        role => matches!(role, Role::ListItem | Role::TreeItem),
    };
    let mut entries: Vec<usize> = match role(&holder) {
        Role::Menu | Role::MenuBar => children().filter(is_a_command).collect(),
        Role::Group if is_a_popover(scene, holder) => inside().filter(|it| role(it).is_pressable()).collect(),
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

/// "The third picture" does, and "delete the third picture" and "the third Archive link" do not.
fn only_counts(phrase: &Phrase, rest: &Rest) -> bool {
    let is_an_entry =
        |role: &Role| matches!(role, Role::Cell | Role::ListItem | Role::MenuItem | Role::Image);
    let verb = if phrase.is_verb_last() {
        phrase.verb() & phrase.those(|token| LEXICON.is_command(&token.text))
    } else {
        1
    };
    let names_a_row = phrase.those(|token| token.relation().is_some_and(|(it, _)| it == Relation::Row)) != 0;
    phrase.tokens.iter().filter_map(|token| token.roles()).all(|roles| roles.iter().any(is_an_entry))
        && rest.telling.count_ones() <= if names_a_row { 0 } else { 2 }
        && rest.telling & phrase.those(|token| token.is_name || token.is_quoted) == 0
        && rest.telling & verb == 0
}

pub fn nth(reading: &Reading, labels: &Labels) -> Option<Place> {
    let (scene, phrase, elements) = (reading.scene, &reading.phrase, reading.scene.elements());
    let rest = phrase.rest(0);
    let place = rest.ordinal.filter(|_| only_counts(phrase, &rest))?;
    let kinds: Vec<&[Role]> = phrase.tokens.iter().filter_map(|token| token.roles()).collect();
    let (in_the_bar, in_a_menu) =
        (rest.region == Some(Region::MenuBar), kinds.contains(&&[Role::MenuItem][..]));
    let names_an_item =
        kinds.iter().any(|roles| roles.len() > 1) || phrase.those(|token| LEXICON.is_thing(&token.text)) != 0;
    let is_any_item = rest.open == 0 && rest.region.is_none() && kinds.len() == 1;
    let fits = labels.fits(phrase);
    let merit = |holder: usize| {
        let element = &elements[holder];
        let is_a_menu =
            element.role == Role::Menu || (element.role == Role::Group && is_a_popover(scene, holder));
        let suits = match element.role {
            Role::MenuBar => in_the_bar || (in_a_menu && !names_an_item),
            _ if is_a_menu => !in_the_bar && names_an_item && (in_a_menu || is_any_item),
            _ => !in_the_bar && !in_a_menu,
        };
        let edge = match rest.region {
            Some(Region::Left) => -element.bounds.x,
            Some(Region::Right) => element.bounds.right(),
            _ => 0,
        };
        let is_named = fits[labels.of_elements[holder][0]].tokens & rest.telling != 0;
        suits.then(|| (is_a_menu, is_named, edge, element.bounds.area(), Reverse(reading_order(element))))
    };
    let holders = (0..elements.len()).filter(|holder| !elements[*holder].bounds.is_empty());
    let lists =
        holders.map(|holder| (holder, entries(scene, holder))).filter(|(_, entries)| entries.len() > 1);
    let (_, entries) = lists.filter_map(|(holder, entries)| Some((merit(holder)?, entries))).max()?;
    let index = usize::try_from(if place < 0 { entries.len() as i32 + place } else { place - 1 }).ok()?;
    Some(Place { position: *entries.get(index)?, is_loose: true, taken: 0 })
}
