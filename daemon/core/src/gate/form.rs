//! What a row has filled in, so that it is not sent once the app has changed it, and so that the app's answer can be told.

use std::sync::Arc;

use crate::{
    Reason, Result,
    crypto::digest,
    executor::Executed,
    rank::is_same_label,
    scene::{Element, Role, Scene, State},
    verify::value::is_same_value,
};

#[derive(Default)]
pub(super) struct Form {
    /// Each field as it was after its step, since the last click or key.
    unsent: Vec<Element>,
    /// All of the row's.
    filled: Vec<Element>,
    /// The window before the first click or key that came after a field.
    before_sending: Option<Arc<Scene>>,
    /// A `wait` has since seen something come that was not there then.
    is_answered: bool,
}

/// It changes with the field's value, and when the app makes the field anew.
pub(super) fn field_digest(field: &Element) -> String {
    let is_checked = if field.is(State::Checked) { "checked" } else { "" };
    digest(&[&field.handle.0, field.value.as_deref().unwrap_or_default(), is_checked])
}

fn value_of(field: &Element) -> &str {
    field.value.as_deref().unwrap_or(if field.role == Role::Cell { &field.label } else { "" })
}

impl Form {
    /// A field as a step has left it, in the window as that then was.
    pub fn note_field(&mut self, field: &Element, scene: Option<&Scene>) {
        // Choosing one radio button clears the others of its group.
        let is_cleared = |known: &Element| {
            let now = scene.and_then(|scene| scene.get(&known.handle));
            known.role == Role::RadioButton
                && field.role == known.role
                && now.is_none_or(|now| !now.is(State::Checked))
        };
        for list in [&mut self.unsent, &mut self.filled] {
            list.retain(|known| known.handle != field.handle && !is_cleared(known));
            list.push(field.clone());
        }
        self.before_sending = None;
    }

    /// A field as an `expect` step says that it should be.
    pub fn note_expected(&mut self, field: &Element) {
        for known in self.unsent.iter_mut().filter(|known| known.handle == field.handle) {
            known.clone_from(field);
        }
    }

    /// An app may clear its form late, in answer to the row before.
    pub fn check_is_as_filled(&self, scene: &Scene) -> Result<()> {
        for was in &self.unsent {
            let Some(now) = scene.get(&was.handle).filter(|now| !now.is(State::Offscreen)) else { continue };
            if now.is(State::Checked) != was.is(State::Checked)
                || !is_same_value(value_of(now), value_of(was), now.role)
            {
                // Its value is left out, since it may be the text that the row hides.
                return Err(Reason::ValueMismatch.error(
                    format!("{} has changed since this row set it", was.describe()),
                    "If the app was still busy with the row before, add a `wait` for its end. If it is meant to change, add an `expect` with its new value, after a step that takes the focus out of it.",
                ));
            }
        }
        Ok(())
    }

    /// Whether a field of one line that the row has set still has the focus. An app may judge its text only once it is left.
    pub fn has_an_open_field(&self, scene: &Scene) -> bool {
        let is_open = |it: &Element| {
            it.is(State::Focused)
                && it.is(State::Editable)
                && !it.is(State::MultiLine)
                && it.role != Role::Cell
        };
        self.unsent.iter().filter_map(|was| scene.get(&was.handle)).any(is_open)
    }

    /// Enter or Tab takes the suggestion that is highlighted, which need not be the text that the row has entered.
    pub fn check_is_not_suggested_away(&self, scene: &Scene) -> Result<()> {
        let field = self.unsent.last().filter(|it| it.is(State::Editable) && it.role == Role::ComboBox);
        let Some((field, option)) =
            field.zip(scene.focused().filter(|it| matches!(it.role, Role::ListItem | Role::MenuItem)))
        else {
            return Ok(());
        };
        if is_same_label(&option.label, value_of(field)) {
            return Ok(());
        }
        Err(Reason::ValueMismatch.error(
            format!("that key would put {} in place of the text in {}", option.describe(), field.describe()),
            "Choose the option with `select`. If the suggestion is what you want, add an `expect` after the key.",
        ))
    }

    /// After a click or a key. Returns the digests of the fields that are still there.
    pub fn note_sent(&mut self, executed: &Executed, is_a_text: bool) -> Vec<String> {
        if !is_a_text {
            self.unsent.clear();
            self.is_answered = false;
            self.before_sending =
                self.before_sending.take().or(executed.baseline.clone().filter(|_| !self.filled.is_empty()));
        }
        let still =
            self.filled.iter().filter_map(|field| executed.verification.scene.as_ref()?.get(&field.handle));
        still.filter(|it| !it.is(State::Offscreen)).map(field_digest).collect()
    }

    pub fn scene_before_sending(&self) -> Option<Arc<Scene>> {
        self.before_sending.clone()
    }

    pub fn note_answered(&mut self) {
        self.is_answered = true;
    }

    /// The window before sending, as long as what it showed may still be the last row's.
    pub fn scene_if_unanswered(&self) -> Option<Arc<Scene>> {
        self.scene_before_sending().filter(|_| !self.is_answered)
    }
}

/// Whether it is a message, which may be left over from the row before, and not a control that is simply there.
pub(super) fn is_a_message(element: &Element) -> bool {
    !element.role.is_actionable() && !element.role.holds_options()
}
