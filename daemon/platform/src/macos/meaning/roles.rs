//! From accessibility roles and attributes to neutral roles and states.

use foreclick_core::{
    geometry::Rect,
    scene::{Accepts, Role, State, walk::Node},
};

use crate::common::set_value;

/// An element's attributes. One that it lacks is empty or `None`.
#[derive(Clone, Default)]
pub struct Facts {
    pub role: String,
    pub subrole: String,
    pub title: String,
    pub description: String,
    pub placeholder: String,
    pub help: String,
    /// Its value, or a page's address.
    pub text: Option<String>,
    pub number: Option<f64>,
    pub bounds: Rect,
    pub is_enabled: Option<bool>,
    pub is_focused: Option<bool>,
    pub is_selected: bool,
    pub is_expanded: Option<bool>,
    /// A menu item's tick.
    pub mark: String,
    pub is_writable: bool,
    pub has_submenu: bool,
    pub can_be_pressed: bool,
    /// It lies in a cell of an outline that is no page's.
    pub is_in_an_outline: bool,
    /// The least and the most that it takes.
    pub range: Option<(f64, f64)>,
}

impl Facts {
    pub fn holds_text(&self) -> bool {
        matches!(self.role.as_str(), "AXTextField" | "AXTextArea" | "AXComboBox")
    }

    /// Whether it would be a control if it could be pressed. Electron apps make most of their buttons so.
    pub fn may_be_a_button(&self) -> bool {
        matches!(self.role.as_str(), "AXGroup" | "AXImage" | "AXUnknown")
            && !self.name(Role::Button).is_empty()
    }

    fn role(&self) -> Role {
        match (self.role.as_str(), self.subrole.as_str()) {
            ("AXSheet", _) | ("AXWindow", "AXDialog" | "AXSystemDialog") => Role::Dialog,
            ("AXWindow", _) => Role::Window,
            (_, "AXApplicationDialog") => Role::Dialog,
            (_, "AXApplicationAlertDialog") => Role::Alert,
            (_, "AXSeparatorDockItem") | ("AXSplitter", _) => Role::Separator,
            ("AXDockItem", _) => Role::DockItem,
            (_, "AXTabButton") => Role::Tab,
            (_, "AXSortButton") => Role::Header,
            (_, "AXToggle" | "AXToggleButton" | "AXSwitch") => Role::ToggleButton,
            ("AXButton" | "AXMenuButton" | "AXDisclosureTriangle" | "AXColorWell", _) => Role::Button,
            _ if self.can_be_pressed && self.may_be_a_button() => Role::Button,
            // Finder has each file's name in one, and setting it would rename the file.
            ("AXTextField", _) if self.is_in_an_outline && self.is_focused != Some(true) => Role::Cell,
            ("AXCheckBox", _) => Role::CheckBox,
            ("AXRadioButton", _) => Role::RadioButton,
            ("AXPopUpButton" | "AXComboBox", _) => Role::ComboBox,
            ("AXTextField" | "AXTextArea" | "AXDateField" | "AXTimeField", _) => Role::TextField,
            ("AXIncrementor", _) => Role::SpinButton,
            ("AXSlider", _) => Role::Slider,
            ("AXLink", _) => Role::Link,
            ("AXMenuBar", _) => Role::MenuBar,
            ("AXMenu", _) => Role::Menu,
            ("AXMenuItem", _) if self.title.is_empty() && self.is_enabled == Some(false) => Role::Separator,
            ("AXMenuItem" | "AXMenuBarItem", _) => Role::MenuItem,
            ("AXTabGroup", _) => Role::TabList,
            ("AXList" | "AXGrid" | "AXBrowser", _) => Role::List,
            ("AXOutline", _) => Role::Tree,
            ("AXTable", _) => Role::Table,
            ("AXRow", "AXOutlineRow") => Role::TreeItem,
            ("AXRow", _) => Role::Row,
            ("AXCell", _) => Role::Cell,
            ("AXHeading", _) => Role::Heading,
            ("AXStaticText", _) => Role::Text,
            ("AXImage", _) => Role::Image,
            ("AXWebArea", _) => Role::Document,
            ("AXScrollArea", _) => Role::ScrollArea,
            ("AXScrollBar", _) => Role::ScrollBar,
            ("AXToolbar", _) => Role::ToolBar,
            ("AXProgressIndicator" | "AXBusyIndicator" | "AXLevelIndicator", _) => Role::ProgressBar,
            ("AXGroup" | "AXRadioGroup" | "AXSplitGroup" | "AXPopover" | "AXDrawer" | "AXLayoutArea", _) => {
                Role::Group
            }
            _ => Role::Unknown,
        }
    }

    fn name(&self, role: Role) -> &str {
        let own_text = self.text.as_deref().filter(|_| role == Role::Text).unwrap_or_default();
        // These have no name, in any language.
        let standard = match self.subrole.as_str() {
            "AXCloseButton" => "Close",
            "AXMinimizeButton" => "Minimize",
            "AXZoomButton" | "AXFullScreenButton" => "Zoom",
            _ => "",
        };
        let names = [own_text, &self.title, &self.description, standard, &self.placeholder, &self.help];
        names.into_iter().find(|name| !name.trim().is_empty()).unwrap_or_default()
    }

    pub fn into_node(self) -> Node {
        let role = self.role();
        let is_on = self.number == Some(1.0);
        let is_a_switch = matches!(role, Role::CheckBox | Role::RadioButton | Role::ToggleButton);
        let is_expanded = match self.role.as_str() {
            "AXDisclosureTriangle" => Some(is_on),
            "AXMenuBarItem" => Some(self.is_selected),
            _ if self.has_submenu => Some(false),
            // A browser says false of everything that cannot be expanded.
            _ => self.is_expanded.filter(|is| *is || matches!(role, Role::TreeItem | Role::ComboBox)),
        };
        let states = [
            (State::Enabled, self.is_enabled != Some(false)),
            (State::Focusable, self.is_focused.is_some() && role.is_actionable()),
            (State::Focused, self.is_focused == Some(true)),
            (State::Editable, self.is_writable && role != Role::Cell),
            (State::MultiLine, self.role == "AXTextArea"),
            (State::Password, self.subrole == "AXSecureTextField"),
            (State::Checkable, is_a_switch || !self.mark.is_empty()),
            (State::Checked, (is_a_switch && is_on) || !matches!(self.mark.as_str(), "" | "-")),
            (State::Mixed, (is_a_switch && self.number == Some(2.0)) || self.mark == "-"),
            (State::Selected, self.is_selected || (role == Role::Tab && is_on)),
            (State::Expandable, is_expanded.is_some()),
            (State::Expanded, is_expanded == Some(true)),
        ];
        let states = states.into_iter().filter_map(|(state, holds)| holds.then_some(state)).collect();
        let mut node = Node::leaf(role, self.name(role).to_owned(), states, self.bounds);
        if let (Role::Slider, Some((least, most))) = (role, self.range.filter(|(least, most)| least < most)) {
            node.accepts = Accepts::Numbers { least, most };
        }
        let has_value = role.is_field() || matches!(role, Role::Cell | Role::Document | Role::ProgressBar);
        let value = self.text.or(self.number.map(|number| number.to_string()));
        set_value(&mut node, value.filter(|_| has_value));
        node
    }
}

#[cfg(test)]
mod tests {
    use foreclick_core::Word;

    use super::*;

    /// The role, name, states and value.
    fn read(role: &str, subrole: &str, facts: Facts) -> String {
        let node = Facts { role: role.into(), subrole: subrole.into(), ..facts }.into_node();
        let states: Vec<_> =
            node.states.iter().filter(|it| *it != State::Enabled).map(State::as_str).collect();
        format!("{}|{}|{}|{}", node.role, node.name, states.join(" "), node.value.unwrap_or_default())
    }

    #[test]
    fn a_value_is_a_name_a_state_a_value_or_a_secret() {
        let text = |text: &str| Facts { text: Some(text.into()), ..Facts::default() };
        let one = || Facts { number: Some(1.0), ..Facts::default() };
        assert_eq!(read("AXStaticText", "", text("Name")), "text|Name||");
        assert_eq!(
            read("AXTextField", "", Facts { is_writable: true, ..text("Kim") }),
            "text_field||editable|Kim"
        );
        assert_eq!(read("AXTextField", "AXSecureTextField", text("secret")), "text_field||password|");
        assert_eq!(read("AXCheckBox", "AXSwitch", one()), "toggle_button||checkable checked|");
        assert_eq!(read("AXRadioButton", "AXTabButton", one()), "tab||selected|");
        assert_eq!(read("AXDisclosureTriangle", "", one()), "button||expandable expanded|");
        assert_eq!(read("AXSlider", "", one()), "slider|||1");
    }

    #[test]
    fn a_group_that_can_be_pressed_is_a_button_and_a_files_name_a_cell() {
        let group = Facts { description: "New note".into(), can_be_pressed: true, ..Facts::default() };
        assert_eq!(read("AXGroup", "", group), "button|New note||");
        let name = Facts {
            text: Some("a.pdf".into()),
            is_writable: true,
            is_in_an_outline: true,
            ..Facts::default()
        };
        assert_eq!(read("AXTextField", "", name.clone()), "cell|||a.pdf");
        assert!(read("AXTextField", "", Facts { is_focused: Some(true), ..name }).starts_with("text_field"));
    }

    #[test]
    fn menus_the_dock_and_the_title_bar_have_their_roles() {
        let titled = |title: &str| Facts { title: title.into(), ..Facts::default() };
        assert_eq!(read("AXDockItem", "AXApplicationDockItem", titled("Chrome")), "dock_item|Chrome||");
        assert_eq!(read("AXMenuBarItem", "", titled("Chrome")), "menu_item|Chrome|expandable|");
        assert_eq!(
            read("AXMenuItem", "", Facts { mark: "✓".into(), ..titled("Wrap") }),
            "menu_item|Wrap|checkable checked|"
        );
        assert_eq!(read("AXMenuItem", "", Facts { is_enabled: Some(false), ..titled("") }), "separator|||");
        assert_eq!(read("AXButton", "AXCloseButton", titled("")), "button|Close||");
        assert_eq!(read("AXLink", "", Facts { is_expanded: Some(false), ..titled("Home") }), "link|Home||");
    }
}
