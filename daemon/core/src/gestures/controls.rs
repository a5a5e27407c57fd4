//! What a system must ask of an app's controls, through accessibility.

use std::{ops::RangeInclusive, sync::Arc};

use async_trait::async_trait;

use crate::{
    Result,
    action::Direction,
    desktop::Window,
    permit::Permit,
    scene::{Handle, Role},
};

/// A change that an app makes to a control itself. No layout or input method can alter it, and no other
/// control can receive it.
#[derive(Clone, PartialEq)]
pub enum Operation {
    Focus,
    ScrollIntoView,
    /// Move a scroll bar as far as this many notches of the wheel should.
    ScrollBy(Direction, u32),
    CaretToEnd,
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
    /// Its spin buttons take a number only as text.
    pub types_numbers: bool,
    /// A submenu opens while the pointer rests before a click, and the click would close it again.
    pub opens_submenus_on_hover: bool,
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

    /// The numbers that a control takes, where the system tells them.
    async fn range(&self, app: &Self::App, node: &Handle) -> Result<Option<RangeInclusive<f64>>>;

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
