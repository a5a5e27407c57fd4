//! What the record keeps of an action's outcome.

use super::{Executor, Verification};
use crate::{
    action::Action,
    call::Call,
    facts::ChangeFact,
    prompt::Subject,
    scene::{Element, Role, State},
    text::{clip, plain},
    verify::{Change, ChangeKind, Verdict},
};

const MAX_CHANGES: usize = 5;
const CHANGE_CHARS: usize = 80;

impl Executor {
    /// Adds what has changed to the call's facts, and returns the control's value if the action was to change that.
    pub(super) fn note_outcome(&self, call: &Call, subject: &Subject, seen: &Verification) -> String {
        // An app may echo a password anywhere.
        let may_be_secret = subject.may_be_secret();
        let masker = call.discloser.masker_for_the_record();
        let brief = |text: &str| clip(&plain(text), CHANGE_CHARS);
        let is_told = |it: &&Change| {
            let only_moves_the_focus =
                it.kind == ChangeKind::State && (it.flips(State::Focused) || it.flips(State::Enabled));
            let is_nameless = it.is_structural() && it.element().text().is_empty();
            !(may_be_secret || only_moves_the_focus || is_nameless || it.kind == ChangeKind::Selection)
        };
        let changes: Vec<&Change> = seen.changes.iter().filter(is_told).collect();
        let fact = |change: &&Change| {
            let view = masker.change(change);
            let after = view.after.as_deref().map(brief).unwrap_or_default();
            ChangeFact { kind: view.kind.to_string(), label: brief(&view.label), after }
        };
        let readable = seen.new_windows.iter().filter(|window| self.policy.may_read(window));
        call.describe_facts(|facts| {
            facts.saw_nothing = matches!(seen.verdict, Verdict::NoEffect | Verdict::NothingSeen);
            facts.changes = changes.iter().take(MAX_CHANGES).map(fact).collect();
            facts.more_changes = changes.len().saturating_sub(MAX_CHANGES);
            facts.opened = readable.map(|window| brief(&window.title)).collect();
        });
        let value = |control: &Element| match subject.binding.action() {
            // "yes" would read as the answer, even for the button No.
            _ if control.role == Role::RadioButton && control.is(State::Checked) => {
                masker.element(control).label.into()
            }
            _ if control.is_checkable() => if control.is(State::Checked) { "yes" } else { "no" }.to_owned(),
            // The rest of a document is none of the record's business.
            Action::TypeText(_) if control.is(State::MultiLine) => String::new(),
            Action::TypeText(_) | Action::SetValue(_) | Action::Select(Some(_)) => {
                let view = masker.element(control);
                view.value
                    .or(control.role.is_option().then_some(view.label))
                    .map(Into::into)
                    .unwrap_or_default()
            }
            _ => String::new(),
        };
        seen.control.as_ref().filter(|_| !may_be_secret).map(value).unwrap_or_default()
    }
}
