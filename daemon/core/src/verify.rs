//! What an action changed, and whether that is the change it should make.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::{
    Word,
    action::Action,
    rank::is_same_label,
    scene::{Element, Role, Scene, State},
    text::without_clocks,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    Verified,
    NoEffect,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ChangeKind {
    WindowClosed,
    Title,
    Value,
    Label,
    State,
    Appeared,
    Disappeared,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub kind: ChangeKind,
    pub before: Option<Element>,
    pub after: Option<Element>,
}

const REPORTED_STATES: [State; 5] =
    [State::Enabled, State::Focused, State::Checked, State::Selected, State::Expanded];

impl Change {
    pub fn element(&self) -> &Element {
        self.after.as_ref().or(self.before.as_ref()).expect("a change has at least one side")
    }

    /// What one side of this change looks like.
    pub fn aspect(&self, element: &Element) -> Option<String> {
        match self.kind {
            ChangeKind::Title | ChangeKind::Label => Some(element.label.clone()),
            ChangeKind::Value => element.value.clone(),
            ChangeKind::State => {
                let held = REPORTED_STATES.iter().filter(|state| element.is(**state));
                Some(held.map(|state| state.as_str()).collect::<Vec<_>>().join(" "))
            }
            _ => None,
        }
    }

    /// Clocks tick, progress advances and a pressed button takes the focus whatever else happens.
    fn is_evidence(&self, action: &Action) -> bool {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return true };
        match self.kind {
            _ if matches!(after.role, Role::Timer | Role::ProgressBar) => false,
            ChangeKind::State => {
                let focus_is_the_point =
                    action.uses_keyboard() || (after.is(State::Editable) && after.is(State::Focused));
                let differs = |state: &State| before.is(*state) != after.is(*state);
                focus_is_the_point
                    || REPORTED_STATES.iter().filter(|state| **state != State::Focused).any(differs)
            }
            _ => {
                self.aspect(before).as_deref().map(without_clocks)
                    != self.aspect(after).as_deref().map(without_clocks)
            }
        }
    }
}

/// The differences, most telling first. `after` is `None` if the window has closed.
pub fn changes(before: &Scene, after: Option<&Scene>) -> Vec<Change> {
    let change = |kind, before: Option<&Element>, after: Option<&Element>| Change {
        kind,
        before: before.cloned(),
        after: after.cloned(),
    };
    let Some(after) = after else { return vec![change(ChangeKind::WindowClosed, Some(before.root()), None)] };
    let is_noteworthy = |element: &&Element| {
        (element.role.is_actionable() || !element.text().is_empty()) && !element.is(State::Offscreen)
    };
    let is_out_of = |scene: &Scene, element: &Element| {
        scene.get(&element.handle).is_none_or(|there| there.is(State::Offscreen))
    };
    let mut gone: Vec<&Element> =
        before.elements().iter().filter(|old| is_out_of(after, old)).filter(is_noteworthy).collect();
    let mut changes = Vec::new();
    for new in after.elements() {
        // Browsers replace a piece of text to change it.
        let is_replaced =
            |old: &&Element| new.role == Role::Text && (old.role, &old.parent) == (new.role, &new.parent);
        let Some(old) = before
            .get(&new.handle)
            .filter(|old| !old.is(State::Offscreen) || new.is(State::Offscreen))
            .or_else(|| gone.iter().position(is_replaced).map(|index| gone.remove(index)))
        else {
            changes.extend(is_noteworthy(&new).then(|| change(ChangeKind::Appeared, None, Some(new))));
            continue;
        };
        let renamed = if new.parent.is_none() { ChangeKind::Title } else { ChangeKind::Label };
        let restated =
            is_noteworthy(&new) && REPORTED_STATES.iter().any(|state| old.is(*state) != new.is(*state));
        for (kind, differs) in [
            (renamed, old.label != new.label),
            (ChangeKind::Value, old.value != new.value),
            (ChangeKind::State, restated),
        ] {
            changes.extend(differs.then(|| change(kind, Some(old), Some(new))));
        }
    }
    changes.extend(gone.into_iter().map(|old| change(ChangeKind::Disappeared, Some(old), None)));
    changes.sort_by_key(|change| change.kind as u8);
    changes
}

/// Whether the element is as the action is to leave it. `None` for an action that has no such state.
pub fn is_achieved(action: &Action, element: &Element) -> Option<bool> {
    let value = element.value.as_deref();
    match action {
        Action::Check | Action::Uncheck => Some(element.is(State::Checked) == (*action == Action::Check)),
        Action::Expand | Action::Collapse => Some(element.is(State::Expanded) == (*action == Action::Expand)),
        Action::Focus if element.fingerprint.is_none() => Some(element.is(State::Focused)),
        Action::Select(None) => {
            Some(element.is(if element.role == Role::RadioButton { State::Checked } else { State::Selected }))
        }
        Action::Select(Some(option)) if element.role == Role::ComboBox => Some(is_same_label(value?, option)),
        _ => None,
    }
}

/// Web editors keep typed spaces as no-break spaces.
fn as_typed(value: &str) -> String {
    value.replace('\u{a0}', " ")
}

fn is_value(element: &Element, wanted: &str) -> bool {
    let is_a_number = matches!(element.role, Role::Slider | Role::SpinButton | Role::Cell);
    element.value.as_deref().is_some_and(|value| {
        match [value, wanted].map(|text| text.trim().parse::<f64>()) {
            [Ok(one), Ok(other)] if is_a_number => (one - other).abs() <= 1e-6 * one.abs().max(1.0),
            _ => as_typed(value).trim_end_matches('\n') == wanted.trim_end_matches('\n'),
        }
    })
}

fn has_chosen(scene: &Scene, holder: &Element, option: &str) -> bool {
    let named = scene.subtree(holder).iter().filter(|inner| is_same_label(&inner.label, option));
    named
        .flat_map(|inner| scene.lineage(inner).take(6))
        .any(|item| item.role.is_option() && item.is(State::Selected))
}

fn has_scrolled(before: &Scene, after: &Scene) -> bool {
    let place = |scene: &Scene, element: &Element| element.bounds.relative_to(scene.window.bounds);
    after
        .elements()
        .iter()
        .any(|now| before.get(&now.handle).is_some_and(|was| place(before, was) != place(after, now)))
}

/// The effect of what was done to a window as a whole, as an exported command is.
pub fn effect_on_window(action: &Action, before: &Scene, changes: &[Change], new_windows: usize) -> Effect {
    if new_windows > 0 || changes.iter().any(|change| change.is_evidence(action)) {
        Effect::Verified
    } else if before.has_tree() {
        Effect::NoEffect
    } else {
        Effect::Unknown
    }
}

/// `after` is `None` if the window has closed.
pub fn effect(
    action: &Action,
    target: &Element,
    before: &Scene,
    after: Option<&Scene>,
    changes: &[Change],
    new_windows: usize,
) -> Effect {
    let changed = new_windows > 0 || changes.iter().any(|change| change.is_evidence(action));
    let otherwise = if changed || !before.has_tree() { Effect::Unknown } else { Effect::NoEffect };
    let by = |is_done: bool| if is_done { Effect::Verified } else { otherwise };
    let now = after.and_then(|scene| Some((scene, scene.get(&target.handle)?)));
    let rewritten =
        now.map(|(_, now)| now).filter(|now| now.value != target.value).and_then(|now| now.value.as_deref());
    let can_be_read_back = target.value.is_some()
        && !target.is(State::Truncated)
        && target.role != Role::Cell
        && target.fingerprint.is_none();
    match (action, now) {
        (Action::TypeText(text), _)
            if rewritten.is_some_and(|value| as_typed(value).contains(text.trim_end_matches('\n'))) =>
        {
            Effect::Verified
        }
        // A cell shows what its formula comes to.
        (Action::SetValue(text), Some((_, now)))
            if is_value(now, text)
                || (now.role == Role::Cell && text.starts_with('=') && rewritten.is_some()) =>
        {
            Effect::Verified
        }
        (Action::TypeText(text) | Action::SetValue(text), _) => {
            if rewritten.is_none() && can_be_read_back && !text.contains('\n') && new_windows == 0 {
                Effect::NoEffect
            } else {
                Effect::Unknown
            }
        }
        (Action::CloseWindow, _) => by(after.is_none()),
        (Action::ActivateWindow, _) => by(after.is_some_and(|scene| scene.window.focused)),
        // A text view scrolls without any element moving.
        (Action::Scroll(..), Some((scene, now))) if !changed && !has_scrolled(before, scene) => {
            if scene.subtree(now).iter().any(|inner| inner.is(State::MultiLine)) {
                Effect::Unknown
            } else {
                otherwise
            }
        }
        (Action::Scroll(..), _) => Effect::Verified,
        (Action::Select(Some(option)), Some((scene, now))) if now.role != Role::ComboBox => {
            by(has_chosen(scene, now, option))
        }
        _ => by(now.and_then(|(_, now)| is_achieved(action, now)).unwrap_or(changed)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{labelled, scene};

    fn effect_of(action: Action, target: &str, edit: (&str, &str)) -> Effect {
        let drawing = "window 0 0 400 300
               text 09:41:07 0 0 50 20
               button Go 0 20 50 20
               text_field Name =Jo +editable 0 40 50 20
               text Idle 0 60 50 20";
        let (before, after) = (scene(drawing), scene(&drawing.replace(edit.0, edit.1)));
        effect(&action, labelled(&before, target), &before, Some(&after), &changes(&before, Some(&after)), 0)
    }

    #[test]
    fn a_click_is_not_verified_by_a_clock_or_by_its_own_focus() {
        assert_eq!(effect_of(Action::Click, "Go", ("Idle", "Done")), Effect::Verified);
        assert_eq!(effect_of(Action::Click, "Go", ("09:41:07", "09:41:08")), Effect::NoEffect);
        assert_eq!(effect_of(Action::Click, "Go", ("Go", "Go +focused")), Effect::NoEffect);
        let replaced = ("text Idle", "text Idle -showing 0 0 0 0\n               text Idle");
        assert_eq!(effect_of(Action::Click, "Go", replaced), Effect::NoEffect);
    }

    #[test]
    fn an_action_with_a_goal_is_verified_by_that_goal_alone() {
        for (action, edit, expected) in [
            (Action::SetValue("Al".into()), ("=Jo", "=Al"), Effect::Verified),
            (Action::SetValue("Al".into()), ("=Jo", "=JoAl"), Effect::Unknown),
            (Action::Check, ("=Jo", "=Jo +checked"), Effect::Verified),
            (Action::Check, ("Idle", "Done"), Effect::Unknown),
            (Action::Expand, ("", ""), Effect::NoEffect),
            (Action::CloseWindow, ("Idle", "Done"), Effect::Unknown),
        ] {
            assert_eq!(effect_of(action, "Name", edit), expected, "{edit:?}");
        }
    }

    #[test]
    fn typing_is_verified_only_by_reading_the_text_back() {
        let typing = || Action::TypeText("안녕".into());
        assert_eq!(effect_of(typing(), "Name", ("=Jo", "=Jo안녕")), Effect::Verified);
        assert_eq!(effect_of(typing(), "Name", ("=Jo", "=Jo안")), Effect::Unknown);
        assert_eq!(effect_of(typing(), "Name", ("Idle", "Done")), Effect::NoEffect);
    }
}
