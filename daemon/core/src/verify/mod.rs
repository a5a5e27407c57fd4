//! What an action changed, and whether the action explains that.

mod activity;
mod changes;
mod evidence;
#[cfg(test)]
mod tests;
pub(crate) mod value;

use strum::{Display, IntoStaticStr, VariantArray};

pub(crate) use activity::{Activity, REACTION};
pub use changes::{Change, ChangeKind, Spot, changes};

use crate::{
    action::Action,
    desktop::Window,
    moment_layout::Layout,
    rank::is_same_label,
    scene::{Accepts, Element, Role, Scene, State},
    text::plain,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    Verified,
    NoEffect,
    Unknown,
}

/// What one look at the window says of an action.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Verdict {
    Verified,
    /// These spots have changed, which proves the effect if they hold still when they are left alone.
    VerifiedIfStill(Vec<Spot>),
    /// What the action is to change was read back, and is as it was.
    NoEffect,
    /// Nothing was seen to change, but a command may well leave no trace in its window.
    NothingSeen,
    /// The field holds this, and not what was entered.
    Mismatch(String),
    Unknown,
}

impl Verdict {
    pub fn effect(&self) -> Effect {
        match self {
            Self::Verified => Effect::Verified,
            Self::NoEffect => Effect::NoEffect,
            Self::VerifiedIfStill(_) | Self::NothingSeen | Self::Mismatch(_) | Self::Unknown => {
                Effect::Unknown
            }
        }
    }
}

/// A window before an action and after it.
pub(crate) struct Comparison<'a> {
    pub action: &'a Action,
    /// `None` for what is done to the window as a whole, as an exported command is.
    pub target: Option<&'a Element>,
    /// Where a drag ends.
    pub destination: Option<&'a Element>,
    pub before: &'a Scene,
    /// `None` if the window has closed.
    pub after: Option<&'a Scene>,
    /// Without those of the spots that keep changing by themselves.
    pub changes: &'a [Change],
    pub new_windows: &'a [Window],
}

/// Whether the element is as the action is to leave it. `None` for an action that has no such state.
pub fn is_achieved(action: &Action, element: &Element) -> Option<bool> {
    let value = element.value.as_deref();
    match action {
        Action::Check | Action::Uncheck if element.is(State::Mixed) => Some(false),
        Action::Check | Action::Uncheck => Some(element.is(State::Checked) == (*action == Action::Check)),
        Action::Expand | Action::Collapse => Some(element.is(State::Expanded) == (*action == Action::Expand)),
        Action::Focus if element.fingerprint.is_none() => Some(element.is(State::Focused)),
        Action::Select(None) => {
            Some(element.is(if element.role == Role::RadioButton { State::Checked } else { State::Selected }))
        }
        Action::Select(Some(_)) if element.accepts == Accepts::Highlight => None,
        Action::Select(Some(option)) if element.role == Role::ComboBox => Some(is_same_label(value?, option)),
        _ => None,
    }
}

fn has_chosen(scene: &Scene, holder: &Element, option: &str) -> bool {
    let named = scene.subtree(holder).iter().filter(|inner| is_same_label(&inner.label, option));
    named
        .flat_map(|inner| scene.lineage(inner).take(6))
        .any(|item| item.role.is_option() && item.is(State::Selected))
}

impl Comparison<'_> {
    /// The target as it is now, unless it has gone.
    pub fn target_now(&self) -> Option<&Element> {
        self.after?.get(&self.target?.handle)
    }

    pub fn verdict(&self) -> Verdict {
        let now = self.target_now();
        if let (Action::TypeText(text) | Action::SetValue(text), Some(field)) = (self.action, self.target)
            && field.fingerprint.is_some()
        {
            return self.of_entering_in_pixels(text, field);
        }
        match (self.action, self.target.zip(now)) {
            (Action::SetValue(text), Some((was, now))) if was.accepts.is_edited_in_place() => {
                self.of_editing_in_place(text, was, now)
            }
            (Action::SetValue(path), Some((was, now))) if was.accepts == Accepts::File => {
                let name = path.rsplit('/').next();
                if now.value.as_deref() == name { Verdict::Verified } else { Verdict::Unknown }
            }
            (Action::SetValue(path), Some((was, _))) if was.accepts == Accepts::Path => {
                match self.after.and_then(Scene::focused).and_then(|field| field.value.as_ref()) {
                    Some(value) if value == path => Verdict::Verified,
                    _ => Verdict::Unknown,
                }
            }
            (Action::TypeText(text) | Action::SetValue(text), Some((was, now))) => {
                self.of_entering(text, was, now)
            }
            (Action::TypeText(_) | Action::SetValue(_), None) => Verdict::Unknown,
            // An item goes with its menu, whether or not it has been switched.
            (Action::Check | Action::Uncheck, None) => Verdict::Unknown,
            // A dialog is not what opening or closing a control comes to.
            (Action::Expand | Action::Collapse, None) if !self.new_windows.is_empty() => Verdict::Unknown,
            // The gesture has read the selection back.
            (Action::SelectText(_), _) => Verdict::Verified,
            (Action::MaximizeWindow, _) => match self.after {
                Some(after) if after.window.bounds.area() > self.before.window.bounds.area() => {
                    Verdict::Verified
                }
                _ => Verdict::NothingSeen,
            },
            (Action::CloseWindow, _) => self.by_goal(self.after.is_none()),
            (Action::ActivateWindow, _) => self.by_goal(self.after.is_some_and(|scene| scene.window.focused)),
            (Action::Select(Some(option)), Some((_, now))) => self.of_choosing(option, now),
            // A sheet need not call the cell under its cursor selected.
            (Action::Select(None), Some((was, now)))
                if now.role == Role::Cell
                    && now.is(State::Editable)
                    && now.is(State::Focused)
                    && !now.is(State::Selected) =>
            {
                if was.is(State::Focused) {
                    Verdict::Unknown
                } else {
                    Verdict::Verified
                }
            }
            // In a page's grid, it is the row that is selected.
            (Action::Select(None), Some((_, now))) if self.is_in_a_selected_row(now) => Verdict::Verified,
            // The click on a row may have done more than to select it, and a page need not tell of a selection.
            (Action::Select(None), Some((_, now)))
                if now.role == Role::ListItem
                    || (now.role == Role::Cell && self.before.page_of(now).is_some()) =>
            {
                match self.by_goal(now.is(State::Selected)) {
                    Verdict::NoEffect => Verdict::NothingSeen,
                    verdict => verdict,
                }
            }
            _ => match now.and_then(|now| is_achieved(self.action, now)) {
                Some(is_reached) => self.by_goal(is_reached),
                None => self.by_evidence(),
            },
        }
    }

    /// A goal that was missed is no effect only if nothing else has happened either.
    fn by_goal(&self, is_reached: bool) -> Verdict {
        if is_reached {
            return Verdict::Verified;
        }
        let has_lost_the_focus =
            self.after.is_some_and(|after| self.before.window.focused && !after.window.focused);
        let has_other_menus = self.after.is_some_and(|after| after.window.menus != self.before.window.menus);
        if self.has_changed() || has_lost_the_focus || has_other_menus || !self.before.has_tree() {
            return Verdict::Unknown;
        }
        Verdict::NoEffect
    }

    fn is_in_a_selected_row(&self, cell: &Element) -> bool {
        let row = self.after.and_then(|after| after.get(cell.parent.as_ref()?));
        cell.role == Role::Cell && row.is_some_and(|row| row.role == Role::Row && row.is(State::Selected))
    }

    /// A view shows a text as it likes, and may sort it to another row.
    fn of_editing_in_place(&self, text: &str, was: &Element, now: &Element) -> Verdict {
        if value::is_same_value(&now.label, text, Role::Cell) {
            Verdict::Verified
        } else if now.label == was.label
            && !self.changes.iter().any(|it| it.kind == ChangeKind::Label || it.is_structural())
            && self.new_windows.is_empty()
        {
            Verdict::Mismatch(now.label.clone())
        } else {
            Verdict::Unknown
        }
    }

    fn of_choosing(&self, option: &str, now: &Element) -> Verdict {
        if now.role != Role::ComboBox {
            return self.by_goal(self.after.is_some_and(|scene| has_chosen(scene, now, option)));
        }
        let shows_it = |value: &str| plain(value).to_lowercase().contains(&plain(option).to_lowercase());
        match now.value.as_deref() {
            Some(value) if is_same_label(value, option) => Verdict::Verified,
            Some(value) if !value.is_empty() && !shows_it(value) && self.new_windows.is_empty() => {
                Verdict::Mismatch(value.to_owned())
            }
            _ => Verdict::Unknown,
        }
    }

    /// OCR can misread a text, so another reading is no proof of a wrong value.
    fn of_entering_in_pixels(&self, text: &str, field: &Element) -> Verdict {
        let is_setting = matches!(self.action, Action::SetValue(_));
        let before = if is_setting { "" } else { field.value.as_deref().unwrap_or_default() };
        let wanted = plain(&format!("{before}{text}"));
        let shows_it = |now: &Element| {
            !now.bounds.intersection(field.bounds).is_empty()
                && plain(now.value.as_deref().unwrap_or(&now.label)) == wanted
        };
        let mut now = self.changes.iter().filter_map(|change| change.after.as_ref());
        if now.any(shows_it) { Verdict::Verified } else { Verdict::Unknown }
    }

    fn of_entering(&self, text: &str, was: &Element, now: &Element) -> Verdict {
        let (Some(before), Some(after)) = (&was.value, &now.value) else { return Verdict::Unknown };
        if !was.role.is_field() && was.role != Role::Cell {
            return Verdict::Unknown;
        }
        let is_setting = matches!(self.action, Action::SetValue(_));
        // Enter and Tab are keys there, and the gesture has checked the text before them.
        let first_key = text.find(['\n', '\t']).filter(|_| !was.is(State::MultiLine));
        let entered = &text[..first_key.unwrap_or(text.len())];
        if was.role == Role::Cell {
            return of_entering_in_a_cell(entered, is_setting || first_key.is_some(), before, after);
        }
        if was.is(State::Truncated) && !is_setting {
            let caret = |element: &Element| element.selection.as_ref().map(|it| it.start as usize);
            let has_advanced =
                caret(was).is_some_and(|start| caret(now) == Some(start + text.chars().count()));
            return if has_advanced { Verdict::Verified } else { Verdict::Unknown };
        }
        let has_typed = |may_replace| value::has_been_typed(before, after, entered, was.role, may_replace);
        let had_a_selection = was.selection.as_ref().map(|it| !it.is_empty());
        let fits = if is_setting {
            value::is_same_value(after, entered, was.role)
        } else {
            !entered.is_empty() && has_typed(had_a_selection == Some(true))
        };
        // It keeps a century that it does not show.
        if fits && is_setting && Layout::of(was, entered).is_some_and(|layout| layout.has_a_short_year()) {
            return Verdict::Unknown;
        }
        if fits {
            return Verdict::Verified;
        }
        // A chat sends its text at Enter, and empties the field.
        let may_have_been_taken = first_key.is_some() || (text.contains('\n') && after.trim().is_empty());
        let may_have_replaced = !is_setting
            && match had_a_selection {
                None => has_typed(true),
                Some(had) => had && before == after,
            };
        // A spin button may show each of its numbers as a word, such as column 60 as BH.
        let has_digits = |text: &str| text.contains(char::is_numeric);
        let shows_words = was.role == Role::SpinButton
            && has_digits(entered)
            && before != after
            && [before, after].iter().all(|shown| !shown.is_empty() && !has_digits(shown));
        if may_have_been_taken || may_have_replaced || shows_words || now.is(State::Truncated) {
            return Verdict::Unknown;
        }
        Verdict::Mismatch(after.clone())
    }
}

/// A cell has its old value until its editor is left, and then shows what a formula comes to.
fn of_entering_in_a_cell(entered: &str, is_committed: bool, before: &str, after: &str) -> Verdict {
    let is_too_narrow = after.starts_with("##");
    if !is_committed || is_too_narrow {
        return Verdict::Unknown;
    }
    if value::is_same_value(after, entered, Role::Cell) {
        return Verdict::Verified;
    }
    if entered.starts_with('=') {
        return if after == before { Verdict::Unknown } else { Verdict::Verified };
    }
    Verdict::Mismatch(after.to_owned())
}
