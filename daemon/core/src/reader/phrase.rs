//! Finding the words that are to be selected.

use crate::{
    Reason, Result,
    action::Phrase,
    call::Call,
    privacy,
    scene::{Element, Role, Scene, State},
    text::quote,
};

/// The text in which the element can have a selection.
fn selectable_text<'a>(scene: &Scene, element: &'a Element) -> Option<&'a str> {
    match element.role {
        _ if element.fingerprint.is_some() || element.is(State::Offscreen) => None,
        // The end of a text that was cut may be the start of a value that masking cannot know.
        _ if element.is(State::Truncated) => {
            element.value.as_deref().map(|it| &it[..privacy::unfinished(it)])
        }
        Role::TextField | Role::SpinButton | Role::Terminal => element.value.as_deref(),
        Role::ComboBox if element.is(State::Editable) => element.value.as_deref(),
        Role::Text | Role::Heading | Role::Link | Role::Cell | Role::ListItem => {
            let is_a_leaf = scene.subtree(element).len() == 1;
            (is_a_leaf && scene.page_of(element).is_some()).then_some(&element.label)
        }
        _ => None,
    }
}

/// The element within `scope` that has the phrase, and the phrase with its occurrence counted in that element.
pub(crate) fn locate(
    call: &Call,
    scene: &Scene,
    scope: &Element,
    phrase: &Phrase,
) -> Result<(Element, Phrase)> {
    let mut places: Vec<(&Element, usize)> = Vec::new();
    for element in scene.subtree(scope) {
        let Some(text) = selectable_text(scene, element) else { continue };
        places.extend(call.discloser.places_of(&phrase.text, text).into_iter().map(|place| (element, place)));
    }
    // A search box or an address may repeat the document's words.
    let is_content =
        |it: &Element| it.is(State::MultiLine) || scene.lineage(it).any(|outer| outer.role == Role::Document);
    if places.iter().any(|(element, _)| is_content(element)) {
        places.retain(|(element, _)| is_content(element));
    }
    let (wanted, scope, count) = (quote(&phrase.text), scope.describe(), places.len());
    let (element, place) = match phrase.occurrence {
        _ if count == 0 => {
            return Err(Reason::NoMatch.error(
                format!("no text that is in view in {scope} has {wanted}"),
                "Give words of one paragraph, letter for letter, and scroll to them. Where the app draws its own text, drag between two points.",
            ));
        }
        None if count > 1 => {
            return Err(Reason::Ambiguous.error(
                format!("{wanted} is in {scope} {count} times"),
                format!("Give more of the words, or an `occurrence` from 1 to {count}."),
            ));
        }
        occurrence => *places.get(occurrence.unwrap_or(1) - 1).ok_or_else(|| {
            Reason::NoMatch.error(
                format!("{wanted} is in view in {scope} only {count} times"),
                format!("Give an `occurrence` from 1 to {count}."),
            )
        })?,
    };
    let whole = selectable_text(scene, element).filter(|_| !element.is(State::Truncated));
    let count = whole.map(|text| text.matches(&phrase.text).count());
    Ok((element.clone(), Phrase { occurrence: Some(place), count, ..phrase.clone() }))
}
