//! Which kind of control the words ask for, and what they would have done to it.

use super::params::role_score;
use super::{frames::FrameMatch, lexicon::Intent, phrase::UnmatchedTokens};
use crate::{
    ActionType,
    scene::{Element, Role, State},
};

/// An action as an instruction gives it, which may lack its text.
#[derive(Clone, PartialEq)]
pub struct Implied(pub ActionType, pub Option<String>);

/// Keeps typed text out of logs.
impl std::fmt::Debug for Implied {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// How well an element's role suits the instruction.
#[derive(Clone, Copy)]
pub struct RoleFit {
    /// From 0 to 1.
    pub score: f64,
    pub reason: &'static str,
    pub is_wrong: bool,
}

/// The role score of an element when the instruction names no kind of control.
fn prior(element: &Element) -> f64 {
    match element.role {
        Role::TextField if !element.is(State::Editable) => role_score::READ_ONLY_FIELD,
        Role::Cell | Role::ListItem | Role::TreeItem => role_score::ITEM,
        Role::Header | Role::Row => role_score::HEADER_OR_ROW,
        Role::Menu => role_score::CONTROL,
        role if role.is_actionable() => role_score::CONTROL,
        _ => role_score::NO_CONTROL,
    }
}

/// The most specific of the verbs that suit the element, since "double click" also says "click".
fn verb(unmatched: &UnmatchedTokens, element: &Element) -> Option<ActionType> {
    use ActionType::*;
    if unmatched.verbs.is_empty() {
        return None;
    }
    let is_meant = |verb: &ActionType| match verb {
        // 켜 turns a switch on and starts an app, and "turn" may go either way.
        Check if unmatched.intents.contains(&Intent::Launch) || unmatched.verbs.contains(&SetValue) => {
            element.takes(Check)
        }
        TypeText | SetValue | Drag | Select => {
            element.takes(*verb)
                && !unmatched.verbs.contains(&Click)
                && (*verb == Select || element.role.is_field())
        }
        _ => true,
    };
    let verbs = [
        TripleClick,
        MiddleClick,
        DoubleClick,
        RightClick,
        Uncheck,
        Check,
        Collapse,
        Expand,
        Hover,
        Focus,
        Scroll,
        Select,
        TypeText,
        SetValue,
        Click,
    ];
    verbs.into_iter().filter(|verb| unmatched.verbs.contains(verb)).find(is_meant)
}

/// The action that the instruction asks for on this element, if it names one.
pub fn implied(
    unmatched: &UnmatchedTokens,
    frame: Option<&FrameMatch>,
    element: &Element,
) -> Option<Implied> {
    if let Some(frame) = frame {
        return Some(Implied(frame.action, Some(frame.text.clone())));
    }
    let action = match verb(unmatched, element) {
        _ if element.parent.is_none() && unmatched.intents.contains(&Intent::Quit) => ActionType::CloseWindow,
        Some(ActionType::Scroll) => {
            return Some(Implied(
                ActionType::Scroll,
                unmatched.direction.map(|direction| direction.to_string()),
            ));
        }
        _ if element.parent.is_none() => ActionType::ActivateWindow,
        Some(ActionType::Uncheck) if unmatched.is_negated => ActionType::Check,
        _ if unmatched.is_negated => ActionType::Uncheck,
        None if unmatched.verbs.contains(&ActionType::Select) && element.is_checkable() => ActionType::Check,
        None if unmatched.intents.contains(&Intent::Launch) && element.role == Role::Cell => {
            ActionType::DoubleClick
        }
        // With no option to choose, a list or a combo box is only opened.
        Some(ActionType::Select) if element.role.holds_options() => ActionType::Click,
        verb => verb?,
    };
    Some(Implied(action, None))
}

/// Whether people would call the element by that kind. They call anything that can be pressed a button, and
/// many a button a menu.
pub fn passes_for(element: &Element, kind: &[Role]) -> bool {
    let role = if element.role == Role::Menu { Role::MenuItem } else { element.role };
    (kind.contains(&Role::Button) && (role.is_pressable() || matches!(role, Role::Tab | Role::Image)))
        || (kind == [Role::MenuItem] && matches!(role, Role::Button | Role::ToggleButton | Role::ComboBox))
        || (kind == [Role::ComboBox] && matches!(role, Role::Button | Role::ToggleButton))
        || (kind.contains(&Role::CheckBox) && element.is_checkable())
}

/// How well the element's role suits the words. `asked` is the action that the caller or a frame names, and
/// `outer` holds the roles around the element.
pub fn role_fit(
    element: &Element,
    unmatched: &UnmatchedTokens,
    asked: Option<ActionType>,
    mut outer: impl Iterator<Item = Role>,
) -> RoleFit {
    let role = if element.role == Role::Menu { Role::MenuItem } else { element.role };
    let prior = prior(element);
    let fit = |score, reason, is_wrong| RoleFit { score, reason, is_wrong };
    let narrows_the_role = |action: &ActionType| {
        !matches!(
            action,
            ActionType::Click
                | ActionType::DoubleClick
                | ActionType::RightClick
                | ActionType::Hover
                | ActionType::Key
                | ActionType::Drag
        )
    };
    let action = asked.or_else(|| verb(unmatched, element)).filter(narrows_the_role);
    // In an open menu, "insert" and "paste" are commands.
    let wants_a_field = action.is_none()
        && !element.is(State::InPopup)
        && (unmatched.verbs == [ActionType::TypeText]
            || (role == Role::Text && unmatched.verbs.contains(&ActionType::SetValue)));
    if action.is_some_and(|action| !element.may_take(action)) || (wants_a_field && !role.is_field()) {
        return fit(role_score::WRONG_FACTOR * prior, "cannot take that action", true);
    }
    // A field or a check box of that name is the likelier one.
    if action.is_some_and(|action| !element.takes(action)) {
        return fit(role_score::WRONG_FACTOR.midpoint(1.0) * prior, "may take that action", false);
    }
    // Pressing a thing does not close it.
    if unmatched.intents.contains(&Intent::Quit) && role != Role::MenuItem {
        return fit(role_score::WRONG_FACTOR * prior, "does not suit the intent", true);
    }
    if unmatched.roles.contains(&role) {
        return fit(role_score::ASKED_FOR, "is the kind of control named", false);
    }
    let is_its_container = !unmatched.roles.is_empty() && outer.any(|role| unmatched.roles.contains(&role));
    let passes = passes_for(element, unmatched.roles);
    let prefers = |intent: &Intent| if *intent == Intent::Launch { Role::DockItem } else { Role::MenuItem };
    if !(unmatched.roles.is_empty() || unmatched.roles_are_vague || is_its_container || passes) {
        fit(role_score::WRONG_FACTOR * prior, "is another kind of control", true)
    } else if unmatched.intents.iter().any(|intent| prefers(intent) == role) {
        fit(role_score::ASKED_FOR, "suits the intent", false)
    } else if action.is_some_and(|action| action != ActionType::Select) {
        fit(role_score::ASKED_FOR, "can take that action", false)
    } else {
        let is_second_best = !(unmatched.roles.is_empty() && unmatched.intents.is_empty());
        fit(
            prior - if is_second_best { role_score::SECOND_BEST_PENALTY } else { 0.0 },
            if role.is_actionable() { "is a control" } else { "is no control" },
            false,
        )
    }
}
