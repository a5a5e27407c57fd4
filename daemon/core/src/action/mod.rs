//! What can be done to an element.

mod pointing;
mod request;
pub(crate) mod values;

use std::fmt;

pub use foreclick_model::{ActionType, Direction};
pub use pointing::Pointing;
pub(crate) use pointing::numbers;
pub use request::ActionRequest;
pub(crate) use request::{label, typeable};
use serde::{Deserialize, Serialize};

use crate::{
    Reason, Result, Word,
    chord::Chord,
    crypto,
    rank::{Query, is_same_label},
    scene::{Accepts, Element, Role, State},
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

/// Which side of a phrase the caret goes to.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Side {
    Before,
    After,
}

/// Words in a text, to be selected or to have the caret put beside them.
#[derive(Clone, PartialEq, Eq)]
pub struct Phrase {
    pub text: String,
    pub caret: Option<Side>,
    /// Which of the places that have it, from 1. `None` if there must be only one.
    pub occurrence: Option<usize>,
    /// How many places have it, once those have been counted in all of the control's text.
    pub count: Option<usize>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Action {
    Click,
    DoubleClick,
    RightClick,
    MiddleClick,
    TripleClick,
    TypeText(String),
    Key(Chord),
    SetValue(String),
    Check,
    Uncheck,
    /// The option of that name in the element, or else the element itself.
    Select(Option<String>),
    SelectText(Phrase),
    Expand,
    Collapse,
    Focus,
    Hover,
    /// By this many notches of a wheel.
    Scroll(Direction, u32),
    /// To the element that this instruction, reference or id names. It is empty if only a point is given.
    Drag(String),
    /// The labels on the way, the element's own first.
    Menu(Vec<String>),
    ActivateWindow,
    MaximizeWindow,
    CloseWindow,
    ReadClipboard,
    SetClipboard(String),
    /// Start an app, or raise it if it runs.
    Launch,
    /// By its name, with its argument.
    Script(String, Option<String>),
    /// The whole command, as it is shown.
    Run(String),
    /// An action of the pointer as the caller has refined it, until it is bound. `None` leaves it to the instruction.
    Pointed(Option<Box<Action>>, Box<Pointing>),
}

impl Action {
    pub fn action_type(&self) -> ActionType {
        match self {
            Self::Click => ActionType::Click,
            Self::DoubleClick => ActionType::DoubleClick,
            Self::RightClick => ActionType::RightClick,
            Self::MiddleClick => ActionType::MiddleClick,
            Self::TripleClick => ActionType::TripleClick,
            Self::SelectText(_) => ActionType::SelectText,
            Self::MaximizeWindow => ActionType::MaximizeWindow,
            Self::ReadClipboard => ActionType::ReadClipboard,
            Self::SetClipboard(_) => ActionType::SetClipboard,
            Self::Pointed(..) => self.unrefined().action_type(),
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

    /// Without its points and its held keys.
    pub fn unrefined(&self) -> &Self {
        match self {
            Self::Pointed(action, _) => action.as_deref().unwrap_or(&Self::Click),
            action => action,
        }
    }

    pub fn pointing(&self) -> Pointing {
        match self {
            Self::Pointed(_, pointing) => (**pointing).clone(),
            _ => Pointing::default(),
        }
    }

    pub fn is_for_the_clipboard(&self) -> bool {
        matches!(self, Self::ReadClipboard | Self::SetClipboard(_))
    }

    /// Whether, with no control named, it is for the window rather than for what has the focus.
    pub fn defaults_to_the_window(&self) -> bool {
        matches!(self, Self::ActivateWindow | Self::MaximizeWindow | Self::CloseWindow | Self::SelectText(_))
            || self.pointing().at.is_some()
    }

    pub fn uses_keyboard(&self) -> bool {
        matches!(self, Self::TypeText(_) | Self::Key(_) | Self::SetValue(_))
    }

    /// What it would put into a field or hand to a program, which may be a password.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::TypeText(text)
            | Self::SetValue(text)
            | Self::SetClipboard(text)
            | Self::Script(_, Some(text))
            | Self::Run(text) => Some(text),
            _ => None,
        }
    }

    /// Whatever else it takes, in a few words.
    pub fn detail(&self) -> Option<String> {
        match self {
            Self::Key(chord) => Some(chord.to_string()),
            Self::Pointed(..) => self.unrefined().detail(),
            Self::Drag(to) if to.is_empty() => None,
            Self::SelectText(Phrase { text, caret: Some(side), .. }) => {
                Some(format!("{side} {}", quote(text)))
            }
            Self::SelectText(Phrase { text, .. }) => Some(quote(text)),
            Self::Select(Some(label)) | Self::Drag(label) | Self::Script(label, _) => Some(quote(label)),
            Self::Scroll(direction, notches) => Some(format!("{direction} {notches}")),
            Self::Menu(path) => Some(path.iter().map(|label| quote(label)).collect::<Vec<_>>().join(" > ")),
            _ => None,
        }
    }

    /// The labels that it names, which are looked for in the app.
    pub fn labels(&self) -> &[String] {
        match self {
            Self::Select(Some(label))
            | Self::SelectText(Phrase { text: label, .. })
            | Self::Script(label, _) => std::slice::from_ref(label),
            Self::Menu(path) => path,
            _ => &[],
        }
    }

    /// Refuses a query beside an action that names its own target.
    pub fn check_goes_with(&self, query: &Query) -> Result<()> {
        if (matches!(self, Self::Menu(_) | Self::Script(..)) || self.is_for_the_clipboard())
            && !query.names_nothing()
        {
            return Err(Reason::BadRequest.error(
                "a menu path, a script or the clipboard takes no instruction, reference or role",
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
            // It is for whatever lies at the point.
            Self::Pointed(_, pointing) if pointing.at.is_some() => Ok(self.clone()),
            Self::Pointed(..) => self.unrefined().fitted_to(element).map(|_| self.clone()),
            Self::Launch if element.takes(action_type) => Ok(Self::Click),
            Self::SetValue(option) if element.role == Role::ComboBox && !element.is(State::Editable) => {
                Ok(Self::Select(Some(option.clone())))
            }
            Self::SetValue(text) if element.role == Role::CheckBox => match values::yes_or_no(text) {
                Some(is_ticked) => if is_ticked { Self::Check } else { Self::Uncheck }.fitted_to(element),
                None => unfit(&format!("cannot be {}", quote(text)), "Give yes or no."),
            },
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
            Self::SetValue(text) if element.may_take(action_type) => {
                values::check(element, text).map(|()| self.clone())
            }
            // Its parts take no text as a whole.
            Self::TypeText(text) if matches!(element.accepts, Accepts::Moment(_)) => {
                Self::SetValue(text.clone()).fitted_to(element)
            }
            _ if element.may_take(action_type) => Ok(self.clone()),
            _ if element.parent.is_none() => unfit(
                "is not a control, and Foreclick never clicks blindly",
                "Name a control in it, or give a point with `at`.",
            ),
            Self::TypeText(_) if element.accepts.is_edited_in_place() => {
                unfit("does not take text as it is", "Replace its text with set_value.")
            }
            Self::TypeText(_) | Self::SetValue(_) if element.role.is_option() => unfit(
                "does not take text as it is",
                "Open it for editing with a double click, and then give the text with no control.",
            ),
            Self::TypeText(_) | Self::SetValue(_) => {
                unfit("does not take text", "Name a field, or the role text_field.")
            }
            Self::ActivateWindow | Self::MaximizeWindow | Self::CloseWindow => {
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
