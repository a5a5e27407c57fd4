//! What a dialog asks, which is what its buttons mean.

use super::{
    Risk,
    words::{self, ASSENTS, CANCELLING, DISMISSALS, KEEPING, NOES, Terms},
};
use crate::scene::{Element, Role, Scene};

/// A dialog with more fields than this is a form, and its texts are not a question.
const MAX_FIELDS: usize = 2;

pub(super) fn around<'a>(scene: &'a Scene, element: &'a Element) -> Option<&'a Element> {
    let is_dialog = |outer: &&Element| matches!(outer.role, Role::Dialog | Role::Alert);
    let is_in_a_dialog_window = scene.window.owner.is_some() || scene.window.modal;
    scene.lineage(element).find(is_dialog).or(is_in_a_dialog_window.then(|| scene.root()))
}

/// Whether it only tells or asks something. A file chooser or a page of settings does not.
fn is_a_message(scene: &Scene, dialog: &Element) -> bool {
    let parts = scene.subtree(dialog);
    let browses = parts.iter().any(|part| matches!(part.role, Role::TabList | Role::Tree | Role::Table));
    !browses && parts.iter().filter(|part| part.role.is_field()).count() <= MAX_FIELDS
}

/// Its title and its texts, without those of its controls.
fn lines<'a>(scene: &'a Scene, dialog: &'a Element) -> impl Iterator<Item = &'a str> {
    let is_a_line = move |inner: &&Element| {
        let mut outers = scene.lineage(inner).take_while(|outer| outer.handle != dialog.handle);
        (inner.handle == dialog.handle || matches!(inner.role, Role::Text | Role::Heading | Role::Alert))
            && !outers.any(|outer| outer.role.is_pressable())
    };
    scene.subtree(dialog).iter().filter(is_a_line).map(Element::text)
}

/// What tells one dialog's OK from another's: a message's text, or a form's title.
pub(super) fn question(scene: &Scene, control: &Element) -> String {
    match around(scene, control) {
        Some(dialog) if is_a_message(scene, dialog) => lines(scene, dialog).collect::<Vec<_>>().join("\n"),
        Some(dialog) => dialog.label.clone(),
        None => String::new(),
    }
}

/// Whether the button is known to turn down what the dialog asks.
fn declines(scene: &Scene, dialog: &Element, button: &Element) -> bool {
    let mentions = |terms: &Terms| lines(scene, dialog).any(|line| terms.is_mentioned_in(line));
    let warns = || lines(scene, dialog).any(|line| !words::of_warning(line).is_empty());
    // Beside Don't Save, Save is the way to avoid what the dialog warns of.
    let is_grave = |other: &Element| other.role == Role::Button && !words::of_words(&other.label).is_empty();
    let label = &button.label;
    (DISMISSALS.is(label) && !mentions(&CANCELLING))
        || (NOES.is(label) && warns() && !mentions(&KEEPING))
        || (KEEPING.is_mentioned_in(label)
            && words::is_mild(label)
            && scene.subtree(dialog).iter().any(is_grave))
}

/// Whether the button means whatever a dialog of plain text asks, however mild its own label is.
pub(super) fn agrees_to_a_question(scene: &Scene, button: &Element) -> bool {
    let Some(dialog) = around(scene, button).filter(|_| button.role == Role::Button) else { return false };
    let parts = scene.subtree(dialog);
    let has_a_text = lines(scene, dialog).skip(1).any(|line| !line.is_empty());
    let only_closes = words::is_an_ending(&button.label) && !DISMISSALS.is(&button.label);
    is_a_message(scene, dialog)
        && has_a_text
        && !parts.iter().any(|part| part.role.is_field())
        && !only_closes
        && !declines(scene, dialog, button)
}

/// Whether it is a No that keeps something grave from happening.
pub(super) fn is_a_safe_no(scene: &Scene, button: &Element) -> bool {
    NOES.is(&button.label) && around(scene, button).is_some_and(|dialog| declines(scene, dialog, button))
}

/// The risks that `control` has by being an answer.
pub(super) fn inherited_by(scene: &Scene, control: &Element) -> Vec<Risk> {
    let Some(dialog) = around(scene, control) else { return Vec::new() };
    let answers = control.role == Role::Button && is_a_message(scene, dialog);
    if !(answers || ASSENTS.is_mentioned_in(&control.label)) || declines(scene, dialog, control) {
        return Vec::new();
    }
    let drops_changes =
        NOES.is(&control.label) && lines(scene, dialog).any(|line| KEEPING.is_mentioned_in(line));
    lines(scene, dialog).flat_map(words::of_warning).chain(drops_changes.then_some(Risk::Closes)).collect()
}
