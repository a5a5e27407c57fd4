//! What can be done to an element.

mod request;

use std::fmt;

pub use foreclick_model::{ActionType, Direction};
pub use request::ActionRequest;
use serde::{Deserialize, Serialize};

use crate::{
    Reason, Result, Word,
    chord::Chord,
    crypto,
    rank::{Query, is_same_label},
    scene::{Element, Role, State},
    text::quote,
};

/// A mouse button by what it does. Left is the primary one, even where the person has swapped them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    Left,
    Middle,
    Right,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Action {
    Click,
    DoubleClick,
    RightClick,
    TypeText(String),
    Key(Chord),
    SetValue(String),
    Check,
    Uncheck,
    /// The option of that name in the element, or else the element itself.
    Select(Option<String>),
    Expand,
    Collapse,
    Focus,
    Hover,
    /// By this many notches of a wheel.
    Scroll(Direction, u32),
    /// To the element that this instruction or id names.
    Drag(String),
    /// The labels on the way, the element's own first.
    Menu(Vec<String>),
    ActivateWindow,
    CloseWindow,
    /// Start an app, or raise it if it runs.
    Launch,
    /// By its name, with its argument.
    Script(String, Option<String>),
    /// The whole command, as it is shown.
    Run(String),
}

impl Action {
    pub fn action_type(&self) -> ActionType {
        match self {
            Self::Click => ActionType::Click,
            Self::DoubleClick => ActionType::DoubleClick,
            Self::RightClick => ActionType::RightClick,
            Self::TypeText(_) => ActionType::TypeText,
            Self::Key(_) => ActionType::Key,
            Self::SetValue(_) => ActionType::SetValue,
            Self::Check => ActionType::Check,
            Self::Uncheck => ActionType::Uncheck,
            Self::Select(_) => ActionType::Select,
            Self::Expand => ActionType::Expand,
            Self::Collapse => ActionType::Collapse,
            Self::Focus => ActionType::Focus,
            Self::Hover => ActionType::Hover,
            Self::Scroll(..) => ActionType::Scroll,
            Self::Drag(_) => ActionType::Drag,
            Self::Menu(_) => ActionType::Menu,
            Self::ActivateWindow => ActionType::ActivateWindow,
            Self::CloseWindow => ActionType::CloseWindow,
            Self::Launch => ActionType::Launch,
            Self::Script(..) => ActionType::Script,
            Self::Run(_) => ActionType::Run,
        }
    }

    pub fn uses_keyboard(&self) -> bool {
        matches!(self, Self::TypeText(_) | Self::Key(_) | Self::SetValue(_))
    }

    /// What it would put into a field or hand to a program, which may be a password.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::TypeText(text) | Self::SetValue(text) | Self::Script(_, Some(text)) | Self::Run(text) => {
                Some(text)
            }
            _ => None,
        }
    }

    /// Whatever else it takes, in a few words.
    pub fn detail(&self) -> Option<String> {
        match self {
            Self::Key(chord) => Some(chord.to_string()),
            Self::Select(Some(label)) | Self::Drag(label) | Self::Script(label, _) => Some(quote(label)),
            Self::Scroll(direction, notches) => Some(format!("{direction} {notches}")),
            Self::Menu(path) => Some(path.iter().map(|label| quote(label)).collect::<Vec<_>>().join(" > ")),
            _ => None,
        }
    }

    /// The labels that it names, which are looked for in the app.
    pub fn labels(&self) -> &[String] {
        match self {
            Self::Select(Some(label)) | Self::Script(label, _) => std::slice::from_ref(label),
            Self::Menu(path) => path,
            _ => &[],
        }
    }

    /// Refuses a query beside an action that names its own target.
    pub fn check_goes_with(&self, query: &Query) -> Result<()> {
        if matches!(self, Self::Menu(_) | Self::Script(..)) && !query.names_nothing() {
            return Err(Reason::BadRequest.error(
                "a menu path or a script takes no instruction and no role",
                "Give one or the other.",
            ));
        }
        Ok(())
    }

    /// Salted, so that a ticket does not give away a short password.
    pub fn hash(&self, salt: &str) -> String {
        let text = self.text().unwrap_or_default();
        let detail = self.detail().unwrap_or_default();
        crypto::digest(&[salt, self.action_type().as_str(), text, &detail])
    }

    /// The action as this element takes it. One that makes no sense there is refused.
    pub fn fitted_to(&self, element: &Element) -> Result<Self> {
        let unfit = |problem: &str, hint: &str| {
            Err(Reason::CandidateInvalid.error(format!("{} {problem}", element.describe()), hint))
        };
        let action_type = self.action_type();
        let holds_options = element.role.holds_options();
        match self {
            Self::Launch if element.takes(action_type) => Ok(Self::Click),
            Self::SetValue(option) if element.role == Role::ComboBox && !element.is(State::Editable) => {
                Ok(Self::Select(Some(option.clone())))
            }
            Self::Select(None) if holds_options => {
                unfit("has several options", "Name the option, in the text.")
            }
            Self::Select(Some(_)) if !holds_options => {
                unfit("has no options", "Name a list, a combo box or a row of tabs.")
            }
            // The text of an item stands for the item.
            Self::Select(None) if element.role == Role::Text => Ok(Self::Click),
            Self::Menu(path) if !is_same_label(&path[0], &element.label) => {
                unfit("is not where that path starts", "Name the menu itself.")
            }
            _ if element.takes(action_type) => Ok(self.clone()),
            _ if element.parent.is_none() => {
                unfit("is not a control, and Foreclick never clicks blindly", "Name a control in it.")
            }
            Self::TypeText(_) | Self::SetValue(_) => {
                unfit("does not take text", "Name a field, or the role text_field.")
            }
            Self::ActivateWindow | Self::CloseWindow => {
                unfit("is not a window", "Name the app or the window, and no control.")
            }
            _ => unfit(
                &format!("cannot take the action {action_type}"),
                "Name another control, or click this one.",
            ),
        }
    }
}

/// Keeps typed text out of logs.
impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.action_type().as_str())
    }
}
