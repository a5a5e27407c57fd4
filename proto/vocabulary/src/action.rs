//! The kinds of action.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActionType {
    Click,
    DoubleClick,
    RightClick,
    MiddleClick,
    TripleClick,
    TypeText,
    Key,
    SetValue,
    Check,
    Uncheck,
    Select,
    SelectText,
    Expand,
    Collapse,
    Focus,
    Hover,
    Scroll,
    Drag,
    Menu,
    ActivateWindow,
    MaximizeWindow,
    CloseWindow,
    ReadClipboard,
    SetClipboard,
    Launch,
    Script,
    Run,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    pub fn is_vertical(self) -> bool {
        matches!(self, Self::Up | Self::Down)
    }
}
