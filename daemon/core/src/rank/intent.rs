//! Which kind of control the words ask for, and what they would have done to it.

use super::{frames::Split, lexicon::Intent, phrase::Rest};
use crate::{
    action::ActionType,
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

#[derive(Clone, Copy)]
pub struct RoleFit {
    /// From 0 to 1.
    pub score: f64,
    pub reason: &'static str,
    pub is_wrong: bool,
}

/// How likely it is to be meant when nothing says which kind is.
fn prior(element: &Element) -> f64 {
    match element.role {
        Role::TextField if !element.is(State::Editable) => 0.55,
        Role::Cell | Role::ListItem | Role::TreeItem => 0.65,
        Role::Header | Role::Row => 0.55,
        Role::Menu => 0.8,
        role if role.is_actionable() => 0.8,
        _ => 0.2,
    }
}

/// The one that says most, since "double click" also says "click".
fn verb(rest: &Rest, element: &Element) -> Option<ActionType> {
    use ActionType::*;
    if rest.verbs.is_empty() {
        return None;
    }
    let is_meant = |verb: &ActionType| match verb {
        // 켜 turns a switch on and starts an app, and "turn" may go either way.
        Check if rest.intents.contains(&Intent::Launch) || rest.verbs.contains(&SetValue) => {
            Check.suits(element)
        }
        TypeText | SetValue | Drag | Select => {
            verb.suits(element)
                && !rest.verbs.contains(&Click)
                && (*verb == Select || element.role.is_field())
        }
        _ => true,
    };
    let verbs = [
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
    verbs.into_iter().filter(|verb| rest.verbs.contains(verb)).find(is_meant)
}

pub fn implied(rest: &Rest, split: Option<&Split>, element: &Element) -> Option<Implied> {
    if let Some(split) = split {
        return Some(Implied(split.action, Some(split.text.clone())));
    }
    let action = match verb(rest, element) {
        _ if element.parent.is_none() && rest.intents.contains(&Intent::Quit) => ActionType::CloseWindow,
        Some(ActionType::Scroll) => {
            return Some(Implied(ActionType::Scroll, rest.direction.map(|direction| direction.to_string())));
        }
        _ if element.parent.is_none() => ActionType::ActivateWindow,
        Some(ActionType::Uncheck) if rest.is_negated => ActionType::Check,
        _ if rest.is_negated => ActionType::Uncheck,
        None if rest.verbs.contains(&ActionType::Select) && element.is_checkable() => ActionType::Check,
        None if rest.intents.contains(&Intent::Launch) && element.role == Role::Cell => {
            ActionType::DoubleClick
        }
        // With no option to choose, a list or a combo box is only opened.
        Some(ActionType::Select) if element.role.holds_options() => ActionType::Click,
        verb => verb?,
    };
    Some(Implied(action, None))
}

/// People call anything that can be pressed a button, and many a button a menu.
pub fn passes_for(element: &Element, kind: &[Role]) -> bool {
    let role = if element.role == Role::Menu { Role::MenuItem } else { element.role };
    (kind.contains(&Role::Button) && (role.is_pressable() || matches!(role, Role::Tab | Role::Image)))
        || (kind == [Role::MenuItem] && matches!(role, Role::Button | Role::ToggleButton | Role::ComboBox))
        || (kind == [Role::ComboBox] && matches!(role, Role::Button | Role::ToggleButton))
        || (kind.contains(&Role::CheckBox) && element.is_checkable())
}

/// `asked` is the action that the caller or a frame names, and `outer` holds the roles around the element.
pub fn role_fit(
    element: &Element,
    rest: &Rest,
    asked: Option<ActionType>,
    mut outer: impl Iterator<Item = Role>,
) -> RoleFit {
    let (role, prior) =
        (if element.role == Role::Menu { Role::MenuItem } else { element.role }, prior(element));
    let fit = |score, reason, is_wrong| RoleFit { score, reason, is_wrong };
    let is_telling = |action: &ActionType| {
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
    let action = asked.or_else(|| verb(rest, element)).filter(is_telling);
    // In an open menu, "insert" and "paste" are commands.
    let wants_a_field = action.is_none()
        && !element.is(State::InPopup)
        && (rest.verbs == [ActionType::TypeText]
            || (role == Role::Text && rest.verbs.contains(&ActionType::SetValue)));
    if action.is_some_and(|action| !action.suits(element)) || (wants_a_field && !role.is_field()) {
        return fit(0.2 * prior, "cannot take that action", true);
    }
    // Pressing a thing does not close it.
    if rest.intents.contains(&Intent::Quit) && role != Role::MenuItem {
        return fit(0.2 * prior, "does not suit the intent", true);
    }
    if rest.roles.contains(&role) {
        return fit(1.0, "is the kind of control named", false);
    }
    let is_its_container = !rest.roles.is_empty() && outer.any(|role| rest.roles.contains(&role));
    let passes = passes_for(element, rest.roles);
    let prefers = |intent: &Intent| if *intent == Intent::Launch { Role::DockItem } else { Role::MenuItem };
    if !(rest.roles.is_empty() || rest.roles_are_vague || is_its_container || passes) {
        fit(0.2 * prior, "is another kind of control", true)
    } else if rest.intents.iter().any(|intent| prefers(intent) == role) {
        fit(1.0, "suits the intent", false)
    } else if action.is_some_and(|action| action != ActionType::Select) {
        fit(1.0, "can take that action", false)
    } else {
        let is_second_best = !(rest.roles.is_empty() && rest.intents.is_empty());
        fit(
            prior - if is_second_best { 0.05 } else { 0.0 },
            if role.is_actionable() { "is a control" } else { "is no control" },
            false,
        )
    }
}
