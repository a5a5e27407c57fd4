//! The one element model, the same on every platform.

use strum::{Display, IntoStaticStr, VariantArray};

use std::{ops::Range, sync::Arc};

pub use foreclick_vocabulary::Role;

use crate::{
    ActionType, Word,
    geometry::{Point, Rect},
    image::Fingerprint,
    moment::Shape,
    text::quote,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Enabled,
    Focusable,
    Focused,
    Editable,
    MultiLine,
    Password,
    /// For a role that does not say so by itself, such as a menu item's.
    Checkable,
    Checked,
    /// Partly ticked, as a box for several others is.
    Mixed,
    Selected,
    Expandable,
    Expanded,
    Default,
    Modal,
    InPopup,
    Offscreen,
    /// The value is only the start of a longer text.
    Truncated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct States(u32);

impl States {
    pub fn has(self, state: State) -> bool {
        self.0 & (1 << state as u32) != 0
    }

    pub fn set(&mut self, state: State, on: bool) {
        self.0 = self.0 & !(1 << state as u32) | u32::from(on) << state as u32;
    }

    pub fn iter(self) -> impl Iterator<Item = State> {
        State::ALL.iter().copied().filter(move |state| self.has(*state))
    }
}

impl FromIterator<State> for States {
    fn from_iter<I: IntoIterator<Item = State>>(states: I) -> Self {
        Self(states.into_iter().fold(0, |bits, state| bits | 1 << state as u32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Source {
    Accessibility,
    WindowServer,
    Ocr,
    Template,
    Exported,
    Installed,
}

/// An adapter's own name for an element. It never names another element, even after the app restarts.
/// It may hold raw text, so callers only ever see a keyed digest of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Handle(pub Arc<str>);

/// What a control takes for a value, where its role and its states do not say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Accepts {
    #[default]
    AsUsual,
    Numbers {
        least: f64,
        most: f64,
    },
    /// A page's field with a part for each number of a date or a time.
    Moment(Shape),
    /// A page's button that opens a chooser for one.
    File,
    Color,
    /// The chooser of files itself.
    Path,
    /// A field that never says that it has the focus, so that its text can only be written.
    Writes,
    /// A hidden check box or radio button whose label is not in the tree, so that only Space can press it.
    Space,
    /// The hidden field of a code editor, which indents, closes brackets and completes words by itself.
    Code,
    /// A drop-down whose value is the option that was last highlighted, even if its list was then dismissed.
    Highlight,
    /// A menu's item that keeps the keys and the next click after its menu has closed, until Escape.
    Escape,
    /// An item of a view that does not tell whether it can be edited.
    Edit,
    /// Nor whether it has a check box at its start.
    EditOrTick,
}

impl Accepts {
    /// Its value is set in a chooser, which a press on it opens.
    pub fn is_chosen(self) -> bool {
        matches!(self, Self::File | Self::Color)
    }

    pub fn is_edited_in_place(self) -> bool {
        matches!(self, Self::Edit | Self::EditOrTick)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub handle: Handle,
    /// `None` for the window itself.
    pub parent: Option<Handle>,
    pub role: Role,
    pub label: String,
    pub value: Option<String>,
    /// In a field that has the focus: the selected characters, or the caret as an empty range.
    pub selection: Option<Range<u32>>,
    pub accepts: Accepts,
    pub states: States,
    pub source: Source,
    pub confidence: f64,
    pub bounds: Rect,
    /// The part of `bounds` that is not scrolled away.
    pub visible: Rect,
    /// From its middle to where a click is safest, if its app does not tell its place exactly.
    pub aim: Point,
    /// The text beside it that it takes its label from, having none of its own.
    pub named_by: Option<Handle>,
    /// How it looked, if it was found in pixels.
    pub fingerprint: Option<Arc<Fingerprint>>,
}

impl Element {
    /// An enabled element without a label, wholly in view.
    pub fn new(handle: Handle, parent: Option<Handle>, role: Role, source: Source, bounds: Rect) -> Self {
        Self {
            handle,
            parent,
            role,
            label: String::new(),
            value: None,
            selection: None,
            accepts: Accepts::AsUsual,
            states: [State::Enabled].into_iter().collect(),
            source,
            confidence: 1.0,
            bounds,
            visible: bounds,
            aim: Point::default(),
            named_by: None,
            fingerprint: None,
        }
    }

    /// Roughly how many bytes it takes up in a scene.
    pub fn footprint(&self) -> usize {
        // Allocations, and its entries in the scene's indexes.
        const OVERHEAD: usize = 160;
        let texts = self.handle.0.len() + self.label.len() + self.value.as_ref().map_or(0, String::len);
        let pixels = self.fingerprint.as_ref().map_or(0, |fingerprint| fingerprint.footprint());
        size_of::<Self>() + OVERHEAD + texts + pixels
    }

    /// The combo boxes of GTK and Swing show whichever of their items the pointer is on.
    pub fn may_show_the_pointed(&self, item: &Self) -> bool {
        let is_open = self.accepts == Accepts::Highlight && self.is(State::Expanded);
        self.role == Role::ComboBox && (item.is(State::InPopup) || is_open)
    }

    /// Whether it is a web page, which is a document with an address.
    pub fn is_a_page(&self) -> bool {
        self.role == Role::Document && self.value.is_some()
    }

    /// Whether its app draws what is in it, so that the tree shows nothing of what keys do there.
    pub fn is_drawn(&self) -> bool {
        self.role == Role::Canvas || (self.role == Role::Group && self.is(State::Focused))
    }

    pub fn is(&self, state: State) -> bool {
        self.states.has(state)
    }

    /// Whether it is out of view, or so little of it shows that a scroll bar or a border may lie over all that.
    pub fn needs_scrolling(&self) -> bool {
        const SLIVER: i32 = 10;
        let is_a_sliver = |shown: i32, whole: i32| shown < SLIVER && 2 * shown < whole;
        self.is(State::Offscreen)
            || is_a_sliver(self.visible.height, self.bounds.height)
            || is_a_sliver(self.visible.width, self.bounds.width)
    }

    pub fn is_checkable(&self) -> bool {
        matches!(self.role, Role::CheckBox | Role::RadioButton | Role::ToggleButton)
            || self.is(State::Checkable)
            || self.is(State::Checked)
            || self.is(State::Mixed)
    }

    /// Whether the action is one for this kind of element.
    pub fn takes(&self, action_type: ActionType) -> bool {
        let role = self.role;
        let is_window = self.parent.is_none();
        match action_type {
            ActionType::Click
            | ActionType::DoubleClick
            | ActionType::RightClick
            | ActionType::MiddleClick
            | ActionType::TripleClick
            | ActionType::Hover
            | ActionType::Drag => !is_window,
            ActionType::TypeText => {
                let is_being_drawn_on = self.is_drawn() && self.is(State::Focused);
                // Qt does not tell of the editor that it opens over a cell.
                let may_be_open = role == Role::Cell && self.is(State::Focused);
                is_window
                    || is_being_drawn_on
                    || may_be_open
                    || role == Role::Terminal
                    || self.is(State::Editable)
            }
            ActionType::Key | ActionType::SelectText => true,
            ActionType::SetValue => {
                self.is(State::Editable)
                    || (role.is_field() && role != Role::TextField)
                    || self.accepts.is_chosen()
                    || self.accepts == Accepts::Path
            }
            ActionType::Check => self.is_checkable(),
            ActionType::Uncheck => self.is_checkable() && role != Role::RadioButton,
            ActionType::Select => role.holds_options() || role.is_option(),
            ActionType::Expand | ActionType::Collapse => {
                self.is(State::Expandable) || self.is(State::Expanded)
            }
            ActionType::Focus => self.is(State::Focusable) || self.is(State::Editable),
            ActionType::Scroll => !role.turns_with_the_wheel(),
            ActionType::Menu => {
                matches!(role, Role::MenuItem | Role::ToggleButton) || self.is(State::Expandable)
            }
            ActionType::ActivateWindow | ActionType::MaximizeWindow | ActionType::CloseWindow => is_window,
            ActionType::ReadClipboard | ActionType::SetClipboard => false,
            ActionType::Launch => role == Role::DockItem,
            ActionType::Script | ActionType::Run => role == Role::Command,
        }
    }

    /// The same, for an item that does not tell whether it can be edited or ticked.
    pub fn may_take(&self, action_type: ActionType) -> bool {
        let is_worth_a_try = match action_type {
            ActionType::SetValue => self.accepts.is_edited_in_place(),
            // One that is not ticked may have no box, while another cell of its row has.
            ActionType::Check => self.accepts == Accepts::EditOrTick,
            _ => false,
        };
        is_worth_a_try || self.takes(action_type)
    }

    /// The label, or else the value.
    pub fn text(&self) -> &str {
        if self.label.is_empty() { self.value.as_deref().unwrap_or_default() } else { &self.label }
    }

    /// As in `the button "Save"`.
    pub fn describe(&self) -> String {
        let role =
            if self.is(State::Password) { "password_field" } else { self.role.as_str() }.replace('_', " ");
        match self.label.as_str() {
            "" => format!("the {role}"),
            label => format!("the {role} {}", quote(label)),
        }
    }
}
