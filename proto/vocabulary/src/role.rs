//! The kinds of element, the same on every platform.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Window,
    Dialog,
    Alert,
    Document,
    Group,
    ScrollArea,
    ToolBar,
    StatusBar,
    ToolTip,
    MenuBar,
    Menu,
    MenuItem,
    DockItem,
    Button,
    ToggleButton,
    CheckBox,
    RadioButton,
    ComboBox,
    TextField,
    SpinButton,
    Slider,
    Link,
    TabList,
    Tab,
    List,
    ListItem,
    Tree,
    TreeItem,
    Table,
    Row,
    Cell,
    Header,
    Heading,
    Text,
    Image,
    Canvas,
    Terminal,
    ProgressBar,
    ScrollBar,
    Separator,
    Timer,
    /// A script or a program, which is never in a window.
    Command,
    Unknown,
}

impl Role {
    pub fn is_actionable(self) -> bool {
        use Role::*;
        self.is_pressable()
            || matches!(self, ComboBox | TextField | SpinButton | Slider | Tab | Terminal)
            || matches!(self, ListItem | TreeItem | Cell | Header)
    }

    /// It holds a value, and its label is mostly a text beside it.
    pub fn is_field(self) -> bool {
        matches!(self, Self::TextField | Self::SpinButton | Self::ComboBox | Self::Slider)
    }

    pub fn holds_options(self) -> bool {
        matches!(self, Self::ComboBox | Self::List | Self::Tree | Self::Table | Self::TabList)
    }

    pub fn is_option(self) -> bool {
        matches!(
            self,
            Self::ListItem | Self::TreeItem | Self::Cell | Self::Row | Self::Tab | Self::RadioButton
        )
    }

    pub fn turns_with_the_wheel(self) -> bool {
        matches!(self, Self::ComboBox | Self::SpinButton | Self::Slider | Self::Tab | Self::TabList)
    }

    pub fn scrolls(self) -> bool {
        matches!(self, Self::ScrollArea | Self::Document | Self::List | Self::Tree | Self::Table)
    }

    /// Pressing it runs a command, which its label names.
    pub fn is_pressable(self) -> bool {
        use Role::*;
        matches!(self, Button | ToggleButton | CheckBox | RadioButton | Link | MenuItem | DockItem)
    }
}
