//! From UI Automation's control types and patterns to neutral roles and states.

use foreclick_core::{
    geometry::Rect,
    scene::{Accepts, Role, State, walk::Node},
};

use crate::common::set_value;

const EDIT: i32 = 50_004;
/// It shows its value, which a picture may have to blank.
pub const TITLE_BAR: i32 = 50_037;
const DOCUMENT: i32 = 50_030;

/// Explorer calls it a field, and setting it would rename the file.
const FILE_COLUMN: &str = "UIProperty";

/// An element's properties. A pattern that it lacks is `None`.
#[derive(Clone, Default)]
pub struct Facts {
    pub control_type: i32,
    pub name: String,
    pub help: String,
    pub class: String,
    pub framework: String,
    pub bounds: Rect,
    pub is_enabled: bool,
    pub is_focusable: bool,
    pub is_focused: bool,
    pub is_password: bool,
    pub is_offscreen: bool,
    pub is_dialog: bool,
    pub is_heading: bool,
    pub is_scrollable: bool,
    pub has_text: bool,
    pub can_be_invoked: bool,
    /// The text, and whether it is read-only.
    pub value: Option<(String, bool)>,
    pub number: Option<f64>,
    /// The least and the most that it takes.
    pub range: Option<(f64, f64)>,
    /// Off, on or mixed.
    pub toggle: Option<i32>,
    /// Collapsed, expanded, partly expanded or a leaf.
    pub expansion: Option<i32>,
    pub is_selected: Option<bool>,
}

/// Whether a popup with these kinds of element only shows something, as a tooltip does. An empty one may be filling.
pub fn only_informs(control_types: &[i32]) -> bool {
    let is_a_text = |kind: &i32| matches!(kind, 50_020 | 50_022);
    let is_inert = |kind: &i32| matches!(kind, 50_006 | 50_025 | 50_026 | 50_032 | 50_033);
    control_types.iter().any(is_a_text) && control_types.iter().all(|kind| is_a_text(kind) || is_inert(kind))
}

impl Facts {
    pub fn is_in_a_browser(&self) -> bool {
        matches!(self.framework.as_str(), "Chrome" | "Gecko")
    }

    /// A page's scripts may go by keys, and a Win32 field does not tell its app when its text is set.
    pub fn needs_keys(&self) -> bool {
        self.is_in_a_browser() || matches!(self.framework.as_str(), "Win32" | "WinForm")
    }

    /// A document is a page in a browser, and an editor anywhere else.
    pub fn takes_text(&self) -> bool {
        let is_writable = self.value.as_ref().map(|(_, is_read_only)| !is_read_only);
        match self.control_type {
            EDIT => true,
            DOCUMENT => is_writable.unwrap_or(self.has_text && !self.is_in_a_browser()),
            _ => false,
        }
    }

    fn role(&self, in_taskbar: bool) -> Role {
        match self.control_type {
            _ if self.class == "TermControl" => Role::Terminal,
            // WPF calls its cells custom controls.
            _ if self.class == FILE_COLUMN || self.class == "DataGridCell" => Role::Cell,
            _ if self.takes_text() => Role::TextField,
            _ if self.is_dialog || self.class == "#32770" => Role::Dialog,
            50_000 | 50_011 if in_taskbar => Role::DockItem,
            50_000 if self.toggle.is_some() => Role::ToggleButton,
            50_000 | 50_031 => Role::Button,
            50_002 => Role::CheckBox,
            50_003 => Role::ComboBox,
            50_005 => Role::Link,
            // An image, a custom control or a group. Electron apps make most of their buttons so.
            50_006 | 50_025 | 50_026 if self.can_be_invoked && !self.name.trim().is_empty() => Role::Button,
            50_006 => Role::Image,
            50_007 => Role::ListItem,
            50_008 => Role::List,
            50_009 => Role::Menu,
            50_010 => Role::MenuBar,
            50_011 => Role::MenuItem,
            50_012 => Role::ProgressBar,
            50_013 => Role::RadioButton,
            50_014 => Role::ScrollBar,
            50_015 => Role::Slider,
            50_016 => Role::SpinButton,
            50_017 => Role::StatusBar,
            50_018 => Role::TabList,
            50_019 => Role::Tab,
            50_020 if self.is_heading => Role::Heading,
            50_020 => Role::Text,
            50_022 => Role::ToolTip,
            50_021 | 50_040 => Role::ToolBar,
            50_023 => Role::Tree,
            50_024 => Role::TreeItem,
            50_028 | 50_036 => Role::Table,
            // A row or a cell; its children tell which.
            50_029 => Role::Cell,
            DOCUMENT => Role::Document,
            50_034 => Role::Row,
            50_035 => Role::Header,
            50_038 => Role::Separator,
            _ if self.is_scrollable => Role::ScrollArea,
            50_001 | 50_026 | 50_032 | 50_033 | 50_037 | 50_039 => Role::Group,
            _ => Role::Unknown,
        }
    }

    pub fn into_node(self, in_taskbar: bool) -> Node {
        let role = self.role(in_taskbar);
        let is_writable =
            self.value.as_ref().map_or(role == Role::TextField, |(_, is_read_only)| !is_read_only)
                && self.class != FILE_COLUMN;
        let is_chosen = self.is_selected == Some(true);
        let states = [
            (State::Enabled, self.is_enabled),
            (State::Focusable, self.is_focusable),
            (State::Focused, self.is_focused),
            // Setting the value of an item in a list of files would rename the file.
            (State::Editable, is_writable && matches!(role, Role::TextField | Role::SpinButton | Role::Cell)),
            (State::MultiLine, role == Role::TextField && self.control_type == DOCUMENT),
            (State::Password, self.is_password),
            (State::Checkable, self.toggle.is_some()),
            (State::Mixed, self.toggle == Some(2)),
            (State::Checked, self.toggle == Some(1) || (role == Role::RadioButton && is_chosen)),
            (State::Selected, is_chosen),
            (State::Expandable, matches!(self.expansion, Some(0..=2))),
            (State::Expanded, matches!(self.expansion, Some(1 | 2))),
            (State::Offscreen, self.is_offscreen),
        ];
        let states = states.into_iter().filter_map(|(state, holds)| holds.then_some(state)).collect();
        let name = if self.name.trim().is_empty() { self.help } else { self.name };
        // A menu's item has its shortcut after a tab.
        let name = name
            .split_once('\t')
            .filter(|_| role == Role::MenuItem)
            .map_or(name.as_str(), |(label, _)| label);
        let mut node = Node::leaf(role, name.to_owned(), states, self.bounds);
        node.clips |= self.is_scrollable;
        if let (Role::Slider, Some((least, most))) = (role, self.range.filter(|(least, most)| least < most)) {
            node.accepts = Accepts::Numbers { least, most };
        }
        let text = self.value.map(|(text, _)| text).filter(|text| role.is_field() || !text.is_empty());
        let text = text.filter(|_| {
            role.is_field() || matches!(role, Role::Cell | Role::Document) || self.control_type == TITLE_BAR
        });
        set_value(&mut node, self.number.map(|number| number.to_string()).or(text));
        node
    }
}

#[cfg(test)]
mod tests {
    use foreclick_core::Word;

    use super::*;

    fn read(control_type: i32, facts: Facts) -> (Role, String, Option<String>) {
        let node = Facts { control_type, ..facts }.into_node(false);
        (node.role, node.states.iter().map(State::as_str).collect::<Vec<_>>().join(" "), node.value)
    }

    fn valued(text: &str, is_read_only: bool) -> Facts {
        Facts { value: Some((text.into(), is_read_only)), ..Facts::default() }
    }

    #[test]
    fn a_document_is_a_page_or_an_editor() {
        let page = Facts { framework: "Chrome".into(), has_text: true, ..valued("https://a.example/", true) };
        assert_eq!(read(DOCUMENT, page), (Role::Document, "".into(), Some("https://a.example/".into())));
        assert_eq!(
            read(DOCUMENT, valued("a\r\nb", false)),
            (Role::TextField, "editable multi_line".into(), Some("a\nb".into()))
        );
        assert_eq!(read(DOCUMENT, Facts { has_text: true, ..Facts::default() }).0, Role::TextField);
    }

    #[test]
    fn a_named_group_that_can_be_invoked_is_a_button() {
        let invoked = |name: &str| Facts { can_be_invoked: true, name: name.into(), ..Facts::default() };
        assert_eq!(
            [invoked("Close window"), invoked("")].map(|it| read(50_026, it).0),
            [Role::Button, Role::Group]
        );
    }

    #[test]
    fn a_popup_is_a_tooltip_only_if_it_has_nothing_but_text() {
        assert!(only_informs(&[50_033, 50_022, 50_020]));
        assert!(!only_informs(&[50_033, 50_009, 50_011, 50_020]) && !only_informs(&[50_033]));
    }

    #[test]
    fn patterns_give_the_states() {
        let none = Facts::default;
        assert_eq!(
            read(50_000, Facts { toggle: Some(1), ..none() }),
            (Role::ToggleButton, "checkable checked".into(), None)
        );
        assert_eq!(read(50_002, Facts { toggle: Some(2), ..none() }).1, "checkable mixed");
        assert_eq!(read(50_013, Facts { is_selected: Some(true), ..none() }).1, "checked selected");
        assert_eq!(
            [3, 0, 1].map(|state| read(50_024, Facts { expansion: Some(state), ..none() }).1),
            ["", "expandable", "expandable expanded"]
        );
        assert_eq!(read(50_015, Facts { number: Some(40.0), ..none() }).2.unwrap(), "40");
        let column = Facts { class: FILE_COLUMN.into(), ..valued("notes.txt", false) };
        assert_eq!(read(EDIT, column), (Role::Cell, "".into(), Some("notes.txt".into())));
        assert_eq!(read(50_007, valued("notes.txt", false)), (Role::ListItem, "".into(), None));
        assert_eq!(
            read(EDIT, Facts { is_password: true, ..valued("secret", false) }),
            (Role::TextField, "editable password".into(), None)
        );
    }

    #[test]
    fn the_taskbars_buttons_are_dock_items_and_a_shortcut_is_no_part_of_a_label() {
        assert_eq!(Facts { control_type: 50_000, ..Facts::default() }.into_node(true).role, Role::DockItem);
        assert_eq!(
            Facts { control_type: 50_011, name: "Save\tCtrl+S".into(), ..Facts::default() }
                .into_node(false)
                .name,
            "Save"
        );
    }
}
