//! What a system must ask of an app's controls, through accessibility.

use std::{
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use async_trait::async_trait;

use crate::{
    Result,
    action::{Direction, Phrase},
    desktop::Window,
    moment::Unit,
    passage::Reading,
    permit::Permit,
    scene::{Handle, Role},
};

/// A change that an app makes to a control itself. No layout or input method can alter it, and no other
/// control can receive it.
#[derive(Clone, PartialEq)]
pub enum Operation {
    Focus,
    ScrollIntoView,
    /// To the middle of its page, clear of any bar that stays at the top or the bottom.
    ScrollToMiddle,
    /// Move a scroll bar as far as this many notches of the wheel should.
    ScrollBy(Direction, u32),
    CaretToEnd,
    /// It succeeds only once the app has been seen to have that selection or caret.
    SelectText(Phrase),
    /// Write at the caret, in place of any selection.
    Insert(String),
    SetText(String),
    SetNumber(f64),
    /// Expand or collapse a control of that role.
    Unfold {
        open: bool,
        role: Role,
    },
}

/// The ways in which an app's toolkit differs from most.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quirks {
    /// It takes a key long before its page does, and tells of the page later still.
    pub echoes_keys_late: bool,
    /// A character that is sent before the last one shows may take that one's place.
    pub garbles_fast_keys: bool,
    /// Writing to a field of one line skips its validator, and the signals that apps save on. Replacing a longer
    /// text marks it as saved.
    pub writes_unseen: bool,
    /// Some of its apps learn of an edit only if that ends with a key.
    pub edits_end_with_a_key: bool,
    /// Its spin buttons take a number only as text.
    pub types_numbers: bool,
    /// A write moves a page's slider, but the page hears that it has been let go only after a key or a click.
    pub slides_unseen: bool,
    /// Typing in a cell opens an editor, which completes the text. In other tables, Delete may remove the record.
    pub completes_cells: bool,
    /// Its fields turn Ctrl+Shift+U and a number into that character.
    pub takes_code_points: bool,
    /// A submenu opens when the pointer arrives, and the click would close it again.
    pub opens_submenus_on_hover: bool,
    /// A second click opens the editor of a cell, and F2 does not.
    pub edits_on_a_click: bool,
}

/// What a field holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldText {
    pub text: String,
    /// The selected characters, or the caret as an empty range.
    pub selection: Option<Range<u32>>,
}

/// One number in a page's field for a date or a time.
#[derive(Clone, Debug)]
pub struct MomentPart {
    pub node: Handle,
    pub unit: Unit,
    /// `None` while it is blank.
    pub number: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Editor {
    Field(Handle, Role),
    /// It is known only by its view's loss of the focus, which nothing else has gained. All its text is selected.
    Unseen,
}

/// Toolkits leave the editor of a cell out of their tree, and tell of it only as it takes the focus.
#[async_trait]
pub trait EditorWatch: Send + Sync {
    /// The editor that has opened over the cell since the watch began, while it has the focus.
    async fn editor(&mut self) -> Result<Option<Editor>>;
}

/// A system's accessibility interface, as far as gestures need it.
#[async_trait]
pub trait Controls: Send + Sync {
    /// The connection to one app.
    type App: Send + Sync;

    async fn open(&self, window: &Window) -> Result<Self::App>;

    fn quirks(&self, app: &Self::App) -> Quirks;

    async fn is_focused(&self, app: &Self::App, node: &Handle) -> Result<bool>;

    /// The length of a field's text, where the system tells it.
    async fn text_length(&self, app: &Self::App, node: &Handle) -> Result<Option<usize>>;

    /// The text of a field that is no password's, where the system tells it.
    async fn field_text(&self, app: &Self::App, node: &Handle) -> Result<Option<FieldText>>;

    /// The numbers that a control takes, where the system tells them.
    async fn range(&self, app: &Self::App, node: &Handle) -> Result<Option<RangeInclusive<f64>>>;

    /// Whether this item is of a menu whose boxes cannot be trusted, and has not lit up.
    async fn may_be_elsewhere(&self, _app: &Self::App, _node: &Handle) -> Result<bool> {
        Ok(false)
    }

    /// The parts of a field that [accepts a moment](crate::scene::Accepts::Moment), from the first.
    async fn moment_parts(&self, _app: &Self::App, _node: &Handle) -> Result<Vec<MomentPart>> {
        Ok(Vec::new())
    }

    async fn watch_for_editor(
        &self,
        _app: &Self::App,
        _cell: &Handle,
    ) -> Result<Option<Box<dyn EditorWatch>>> {
        Ok(None)
    }

    /// The number that a slider holds, where the system tells it.
    async fn number(&self, _app: &Self::App, _node: &Handle) -> Result<Option<f64>> {
        Ok(None)
    }

    /// See [`InputDriver::read_scrolling`](crate::drivers::InputDriver::read_scrolling).
    async fn read_scrolling(
        &self,
        _permit: &Arc<Permit>,
        _app: &Self::App,
        _node: &Handle,
    ) -> Result<Option<Reading>> {
        Ok(None)
    }

    /// Calls [`Permit::checkpoint`] right before each change. False if the app cannot be asked or has refused,
    /// so that the pointer or the keys can do it instead. Where it is not known what the app did, that is an error.
    async fn operate(
        &self,
        permit: &Arc<Permit>,
        app: &Self::App,
        node: &Handle,
        operation: Operation,
    ) -> Result<bool>;
}
