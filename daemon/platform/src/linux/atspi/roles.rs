//! AT-SPI's roles and states in neutral terms. Numbers that are not known here are passed over.

use atspi::{Role as Native, State as NativeState};
use foreclick_core::{
    scene::{Role, State, States},
    text::plain,
};

use super::Toolkit;

/// Newer than the atspi crate's list.
const SWITCH: u32 = 130;

#[derive(Clone, Copy)]
pub struct NativeStates(u64);

impl NativeStates {
    pub fn new(words: &[u32]) -> Self {
        Self(words.iter().take(2).rev().fold(0, |bits, word| bits << 32 | u64::from(*word)))
    }

    pub fn has(self, state: NativeState) -> bool {
        self.0 & state as u64 != 0
    }

    pub fn is_showing(self, toolkit: Toolkit) -> bool {
        // GTK 4 sets SHOWING on windows alone, and lists only the children that it draws.
        let shown = if toolkit == Toolkit::Gtk4 { NativeState::Visible } else { NativeState::Showing };
        self.has(shown) && !self.has(NativeState::Defunct)
    }

    /// It would show if it were scrolled to.
    pub fn is_visible(self, toolkit: Toolkit) -> bool {
        let is_a_qt_item =
            toolkit == Toolkit::Qt && (self.has(NativeState::Transient) || self.has(NativeState::Selectable));
        (self.has(NativeState::Visible) || is_a_qt_item) && !self.has(NativeState::Defunct)
    }

    pub fn neutral(self, native_role: u32, role: Role, toolkit: Toolkit) -> States {
        use NativeState::*;
        // Qt 5 calls the current tab focused.
        let is_current_tab = toolkit == Toolkit::Qt && role == Role::Tab && self.has(Focused);
        let is_an_open_menu =
            toolkit == Toolkit::Swing && native_role == Native::Menu as u32 && self.has(Checked);
        let is_for_show =
            toolkit == Toolkit::Qt && role == Role::TextField && !self.has(Focusable) && !self.has(Focused);
        let states = [
            // The files in Caja never say that they are enabled.
            (State::Enabled, self.has(Enabled) || self.has(Sensitive) || is_a_file_icon(native_role, self)),
            (State::Focusable, self.has(Focusable)),
            (State::Focused, self.has(Focused) && !is_current_tab),
            (
                State::Editable,
                (self.has(Editable) || role == Role::SpinButton) && !self.has(ReadOnly) && !is_for_show,
            ),
            (
                State::MultiLine,
                self.has(MultiLine)
                    && matches!(role, Role::TextField | Role::Terminal | Role::Group | Role::Document),
            ),
            (State::Password, native_role == Native::PasswordText as u32),
            (
                State::Checked,
                (self.has(Checked) && !is_an_open_menu)
                    || (self.has(Pressed)
                        && (role == Role::ToggleButton || (role, toolkit) == (Role::Button, Toolkit::Gtk4))),
            ),
            (
                State::Mixed,
                self.has(Indeterminate)
                    && matches!(
                        role,
                        Role::CheckBox | Role::ToggleButton | Role::MenuItem | Role::Cell | Role::TreeItem
                    ),
            ),
            (State::Selected, self.has(Selected) || is_current_tab),
            (
                State::Checkable,
                self.has(Checkable)
                    || native_role == Native::CheckMenuItem as u32
                    || native_role == Native::RadioMenuItem as u32,
            ),
            (
                State::Expandable,
                self.has(Expandable) || (self.has(HasPopup) && role.is_pressable()) || role == Role::ComboBox,
            ),
            (State::Expanded, self.has(Expanded) || is_an_open_menu),
            (State::Default, self.has(IsDefault)),
            (State::Modal, self.has(Modal)),
        ];
        states.into_iter().filter(|(_, holds)| *holds).map(|(state, _)| state).collect()
    }
}

pub fn is_web_page(native_role: u32) -> bool {
    native_role == Native::DocumentWeb as u32
}

/// None worth a call. In a page, a label can hold its control, and an element such as `code` anything.
pub fn has_no_children(native_role: u32, name: &str, toolkit: Toolkit) -> bool {
    use Native::*;
    let may_be_an_element = toolkit == Toolkit::Gecko || (toolkit == Toolkit::Chromium && name.is_empty());
    let leaves = [Separator, ScrollBar, Slider, ProgressBar, LevelBar, Icon];
    leaves.into_iter().any(|leaf| native_role == leaf as u32)
        || (native_role == Static as u32 && !may_be_an_element)
        || (native_role == Label as u32 && matches!(toolkit, Toolkit::Gtk3 | Toolkit::Qt))
}

/// An icon that only decorates a control takes no focus.
fn is_a_file_icon(native_role: u32, states: NativeStates) -> bool {
    native_role == Native::Icon as u32 && states.has(NativeState::Focusable)
}

pub fn neutral_role(native_role: u32, states: NativeStates, toolkit: Toolkit) -> Role {
    use Native::*;
    let Ok(native) = Native::try_from(native_role) else {
        return if native_role == SWITCH { Role::ToggleButton } else { Role::Unknown };
    };
    match native {
        Dialog | FileChooser | ColorChooser | FontChooser => Role::Dialog,
        Alert | Notification | InfoBar => Role::Alert,
        DocumentFrame | DocumentWeb | DocumentText | DocumentSpreadsheet | DocumentPresentation
        | DocumentEmail => Role::Document,
        ScrollPane | Viewport => Role::ScrollArea,
        ToolBar | TitleBar => Role::ToolBar,
        StatusBar => Role::StatusBar,
        ToolTip => Role::ToolTip,
        MenuBar => Role::MenuBar,
        // GTK 3, Swing and Firefox have one node for a submenu and for the item that opens it.
        Menu if matches!(toolkit, Toolkit::Gtk3 | Toolkit::Swing) && states.has(NativeState::Selectable) => {
            Role::MenuItem
        }
        Menu if toolkit == Toolkit::Gecko && states.has(NativeState::HasPopup) => Role::MenuItem,
        Menu | PopupMenu => Role::Menu,
        MenuItem | CheckMenuItem | RadioMenuItem | TearoffMenuItem => Role::MenuItem,
        Button | PushButtonMenu => Role::Button,
        ToggleButton => Role::ToggleButton,
        CheckBox => Role::CheckBox,
        RadioButton => Role::RadioButton,
        ComboBox => Role::ComboBox,
        Entry | PasswordText | DateEditor => Role::TextField,
        Text if states.has(NativeState::Editable) || states.has(NativeState::Focusable) => Role::TextField,
        Paragraph | Heading if states.has(NativeState::Editable) && !toolkit.is_browser() => Role::TextField,
        // A rich editor is often a plain element of a page that has been made editable.
        Section | Paragraph | Heading | Static | Article
            if toolkit.is_browser()
                && states.has(NativeState::Editable)
                && states.has(NativeState::Focusable) =>
        {
            Role::TextField
        }
        // An item of Swing is whatever draws it.
        Label if toolkit == Toolkit::Swing && states.has(NativeState::Selectable) => Role::ListItem,
        Label if toolkit == Toolkit::Gecko => Role::Group,
        SpinButton => Role::SpinButton,
        Slider | Dial => Role::Slider,
        Link => Role::Link,
        PageTabList => Role::TabList,
        PageTab => Role::Tab,
        List | ListBox | DescriptionList => Role::List,
        ListItem | DesktopIcon => Role::ListItem,
        // The thumbnails of Impress. A shape on a slide can be resized too.
        Panel
            if toolkit == Toolkit::Gtk3
                && states.has(NativeState::Selectable)
                && states.has(NativeState::Focusable)
                && !states.has(NativeState::Resizable) =>
        {
            Role::ListItem
        }
        Tree | TreeTable => Role::Tree,
        TreeItem => Role::TreeItem,
        Table => Role::Table,
        TableRow => Role::Row,
        TableCell => Role::Cell,
        ColumnHeader | RowHeader | TableColumnHeader | TableRowHeader => Role::Header,
        Heading => Role::Heading,
        Label | Static | Text | Caption | AcceleratorLabel => Role::Text,
        Icon if is_a_file_icon(native_role, states) => Role::ListItem,
        Image | Icon | Animation | ImageMap => Role::Image,
        Canvas | DrawingArea => Role::Canvas,
        Terminal => Role::Terminal,
        ProgressBar | LevelBar => Role::ProgressBar,
        ScrollBar => Role::ScrollBar,
        Separator => Role::Separator,
        Timer | Marquee => Role::Timer,
        Invalid | Unknown | Extended | RedundantObject => Role::Unknown,
        _ => Role::Group,
    }
}

pub fn tidy_name(name: String, role: Role, toolkit: Toolkit) -> String {
    match (toolkit, name.split_once('&')) {
        (Toolkit::Gtk4, _) => gtk4_name(name, role),
        (Toolkit::Gecko, _) if role == Role::ListItem => {
            name.trim_start_matches(['•', '◦', '▪', ' ']).to_owned()
        }
        // Firefox 140 puts the triangle of a disclosure before its words.
        (Toolkit::Gecko, _) if role == Role::Button && name.chars().count() > 2 => {
            ["▸ ", "▾ "].iter().find_map(|mark| name.strip_prefix(mark)).unwrap_or(&name).to_owned()
        }
        // What follows the tab is its shortcut.
        (Toolkit::Qt, _)
            if role == Role::MenuItem
                && let Some((label, _)) = name.split_once('\t') =>
        {
            label.to_owned()
        }
        (Toolkit::Qt, _) if ["<html", "<qt>", "<p>", "<table>"].iter().any(|tag| name.starts_with(tag)) => {
            without_tags(&name)
        }
        // Qt leaves the mnemonic's mark in a label that has no control tied to it.
        (Toolkit::Qt, Some((head, tail)))
            if role == Role::Text && tail.starts_with(char::is_alphabetic) && tail.ends_with(':') =>
        {
            format!("{head}{tail}")
        }
        _ => name,
    }
}

/// Chromium ends the name of a menu's item with its keys.
pub fn without_shortcut(name: String) -> String {
    let is_a_shortcut =
        |keys: &str| ["Ctrl+", "Alt+", "Shift+"].iter().any(|held| keys.starts_with(held)) || keys == "F11";
    match name.rsplit_once(' ') {
        Some((label, keys)) if is_a_shortcut(keys) => label.to_owned(),
        _ => name,
    }
}

/// Qt passes a tool tip on with its markup.
fn without_tags(markup: &str) -> String {
    plain(&markup.split('<').filter_map(|part| Some(part.split_once('>')?.1)).collect::<Vec<_>>().join(" "))
}

/// GTK 4 gives a nameless widget its type's name, and a button its label twice, with its mnemonic's mark.
fn gtk4_name(name: String, role: Role) -> String {
    let is_type = |prefix: &str| {
        name.strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(char::is_uppercase) && !rest.contains(' '))
    };
    if role != Role::Text && (is_type("Gtk") || is_type("Adw")) {
        return String::new();
    }
    if !(role.is_pressable() || role == Role::Tab) {
        return name;
    }
    let unmarked = without_mnemonic(&name);
    match unmarked.split_at_checked(unmarked.len() / 2) {
        Some((first, rest)) if rest.strip_prefix(' ') == Some(first) => first.to_owned(),
        _ => unmarked,
    }
}

/// The mark is an underscore before a word's first letter, or, in a label that is given twice, anywhere.
fn without_mnemonic(name: &str) -> String {
    let unmarked = name.replacen('_', "", 1);
    let is_twice = unmarked
        .split_at_checked(unmarked.len() / 2)
        .is_some_and(|(first, rest)| rest.strip_prefix(' ') == Some(first));
    if is_twice || name.starts_with('_') || name.contains(" _") { unmarked } else { name.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_roles_and_state_bits_do_not_spoil_a_node() {
        let states = NativeStates::new(&[NativeState::Sensitive as u32, 1 << 31, 7]);
        assert_eq!(neutral_role(9_999, states, Toolkit::Other), Role::Unknown);
        assert_eq!(
            states.neutral(9_999, Role::Unknown, Toolkit::Other).iter().collect::<Vec<_>>(),
            [State::Enabled]
        );
    }

    #[test]
    fn a_disclosure_has_one_name_whether_it_is_open_or_not() {
        for (name, tidy) in [("▸ Details", "Details"), ("▾ Details", "Details"), ("▸ ", "▸ ")] {
            assert_eq!(tidy_name(name.into(), Role::Button, Toolkit::Gecko), tidy);
        }
    }

    #[test]
    fn gtk4_names_are_tidied() {
        for (name, tidy) in [
            ("× ×", "×"),
            ("Save As Save As", "Save As"),
            ("GtkMenuButton", ""),
            ("1 2", "1 2"),
            ("Page _1", "Page 1"),
            ("Cl_ose Close", "Close"),
            ("a_b.txt a_b.txt", "a_b.txt"),
            ("Gtk 4", "Gtk 4"),
        ] {
            assert_eq!(gtk4_name(name.into(), Role::Button), tidy);
        }
    }
}
