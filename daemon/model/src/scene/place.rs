//! Puts the nodes that were read into document order, each clipped and where it really is.

use std::collections::HashSet;

use super::{Element, Handle, Role, Source, State, walk::Node};
use crate::{
    desktop::Window,
    geometry::{Point, Rect},
    text,
};

const MAX_LABEL_CHARS: usize = 1_000;

/// Below a drop-down list or a submenu of GTK 4, in its own window.
const MAX_SHADOW: i32 = 16;

/// GTK 4.18 may say that a submenu is this much taller than its window.
const MAX_EXCESS: i32 = 4;

/// At a fractional scale, an app and its compositor may round a size differently.
const ROUNDING: i32 = 1;

const MAX_TOOL_TIP_INSET: i32 = 24;

const MIN_CANVAS: i32 = 120;

/// Icon fonts put their pictures in Unicode's private use areas.
fn is_an_icon(character: char) -> bool {
    matches!(character, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
}

/// A node, with the places of its children in the same list.
pub(super) struct Branch {
    pub handle: Handle,
    pub node: Node,
    pub children: Vec<usize>,
}

/// The first branch is the window's.
pub(super) fn elements(window: &Window, branches: &[Branch]) -> Vec<Element> {
    let mut elements = Vec::with_capacity(branches.len());
    let Window { bounds, menus, panels, .. } = window;
    let place = Place { clip: *bounds, in_popup: false, shift: Point::default(), menus, panels };
    branches[0].flatten(branches, None, place, &mut elements);
    let root = &mut elements[0];
    let role = if matches!(root.role, Role::Dialog | Role::Alert) { Role::Dialog } else { Role::Window };
    *root = Element {
        label: window.title.clone(),
        accepts: root.accepts,
        ..Element::new(root.handle.clone(), None, role, root.source, window.bounds)
    };
    unfocus_idle_pages(&mut elements);
    unfocus_beside_a_field(&mut elements, branches);
    elements
}

/// Chromium's page goes on calling its field focused while the address bar has the keys.
fn unfocus_idle_pages(elements: &mut [Element]) {
    let mut in_pages = HashSet::new();
    let mut is_elsewhere = false;
    for element in &*elements {
        if element.is_a_page() || element.parent.as_ref().is_some_and(|parent| in_pages.contains(parent)) {
            in_pages.insert(element.handle.clone());
        } else {
            is_elsewhere |= element.is(State::Focused) && element.role.is_actionable();
        }
    }
    for element in elements.iter_mut().filter(|it| is_elsewhere && in_pages.contains(&it.handle)) {
        element.states.set(State::Focused, false);
    }
}

/// The current items of several views may all claim the focus. Which gets the keys is then not known, so none is named.
fn unfocus_rival_items(elements: &mut [Element], claimed: &HashSet<&Handle>) {
    let is_an_item = |it: &Element| {
        matches!(it.role, Role::Cell | Role::ListItem | Role::TreeItem)
            && claimed.contains(&it.handle)
            && !it.is(State::InPopup)
    };
    let views: HashSet<_> = elements.iter().filter(|it| is_an_item(it)).map(|it| it.parent.clone()).collect();
    for item in elements.iter_mut().filter(|it| views.len() > 1 && is_an_item(it)) {
        item.states.set(State::Focused, false);
    }
}

/// Takes the focus from what only claims it, as a tool button of LibreOffice does once it has been clicked.
fn unfocus_beside_a_field(elements: &mut [Element], branches: &[Branch]) {
    let is_claimed = |it: &&Branch| it.node.may_lack_the_focus && it.node.states.has(State::Focused);
    let claimed: HashSet<&Handle> = branches.iter().filter(is_claimed).map(|it| &it.handle).collect();
    let gets_the_keys = |it: &Element| {
        it.is(State::Focused)
            && it.is(State::Editable)
            && !it.is(State::InPopup)
            && !claimed.contains(&it.handle)
    };
    if !elements.iter().any(gets_the_keys) {
        return unfocus_rival_items(elements, &claimed);
    }
    let mut in_tool_bars = HashSet::new();
    for element in elements {
        if claimed.contains(&element.handle) && !element.is(State::InPopup) {
            element.states.set(State::Focused, false);
        }
        if element.role == Role::ToolBar
            || element.parent.as_ref().is_some_and(|it| in_tool_bars.contains(it))
        {
            in_tool_bars.insert(element.handle.clone());
            if element.role.is_pressable() {
                element.states.set(State::Focused, false);
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Place<'a> {
    /// What the containers above let through.
    clip: Rect,
    in_popup: bool,
    /// From where the toolkit says that things are to where they are.
    shift: Point,
    menus: &'a [Rect],
    panels: &'a [Rect],
}

impl Place<'_> {
    /// The place of a child. Whether it is in a popup is for the window server to say: a menu can
    /// also be drawn in its window, and GTK 4 reports a popup's size but not its position.
    fn of(self, node: &Node, parent: Role) -> Self {
        let bounds = node.bounds;
        let is_filled =
            |panel: &&Rect| panel.grown(ROUNDING).holds(bounds) && bounds.grown(ROUNDING).holds(**panel);
        if let Some(panel) = self.panels.iter().find(is_filled).filter(|_| !node.space.in_page) {
            return Self { clip: *panel, in_popup: true, ..self };
        }
        let drops_down = matches!(
            (parent, node.role),
            (_, Role::Menu) | (Role::MenuItem, _) | (Role::ToggleButton, Role::MenuItem)
        ) || (parent == Role::Menu && node.space.in_page)
            || (parent == Role::ComboBox
                && !matches!(node.role, Role::TextField | Role::Button | Role::ToggleButton));
        let around = self
            .menus
            .iter()
            .find(|menu| drops_down && !bounds.is_empty() && menu.grown(ROUNDING).holds(bounds));
        let is_shifted = self.shift != Point::default();
        let is_nested = is_shifted || (self.in_popup && parent == Role::MenuItem);
        let is_a_submenu = is_nested && node.role == Role::Menu && !bounds.is_empty();
        let may_be_a_popup = is_a_submenu
            || (matches!((parent, node.role), (_, Role::Menu | Role::Group) | (Role::ComboBox, Role::List))
                && !self.in_popup);
        let shadow = if parent == Role::ComboBox || is_a_submenu { bounds.height.min(MAX_SHADOW) } else { 0 };
        let excess = if is_a_submenu { MAX_EXCESS } else { ROUNDING };
        let same_size = self.menus.iter().filter(|menu| {
            may_be_a_popup
                && **menu != self.clip
                && menu.width.abs_diff(bounds.width) <= ROUNDING.unsigned_abs()
                && (-excess..=shadow + ROUNDING).contains(&menu.height.saturating_sub(bounds.height))
        });
        let same_size = same_size.min_by_key(|menu| menu.x.abs_diff(bounds.x) + menu.y.abs_diff(bounds.y));
        // GTK 4.18 knows where a menu is, but not its submenu.
        let around = around.filter(|menu| !is_a_submenu || same_size.is_none_or(|own| own == *menu));
        match (around, same_size) {
            _ if node.floats => Self { clip: bounds, ..self },
            _ if is_shifted && !is_a_submenu => self,
            (Some(menu), _) if !is_shifted => Self { clip: *menu, in_popup: true, ..self },
            (_, Some(menu)) => {
                let shift = Point { x: menu.x.saturating_sub(bounds.x), y: menu.y.saturating_sub(bounds.y) };
                Self { clip: *menu, in_popup: true, shift, ..self }
            }
            // It is in some popup, but where its items are is not known.
            _ if (node.role == Role::Menu
                || matches!(
                    (parent, node.role),
                    (Role::MenuItem, Role::MenuItem) | (Role::ComboBox, Role::List)
                ))
                && (is_a_submenu || !self.in_popup)
                && !self.menus.is_empty()
                && !bounds.is_empty() =>
            {
                Self { clip: Rect::default(), ..self }
            }
            _ => self,
        }
    }
}

impl Branch {
    fn flatten(&self, all: &[Self], parent: Option<&Self>, mut place: Place, elements: &mut Vec<Element>) {
        let Node { role, mut states, bounds, clips, .. } = self.node;
        let bounds = Rect {
            x: bounds.x.saturating_add(place.shift.x),
            y: bounds.y.saturating_add(place.shift.y),
            ..bounds
        };
        let visible =
            if states.has(State::Offscreen) { Rect::default() } else { bounds.intersection(place.clip) };
        states.set(State::Offscreen, visible.is_empty());
        states.set(State::InPopup, place.in_popup);
        states.set(State::Expandable, states.has(State::Expandable) || self.ends_in_an_arrow(all));
        states.set(State::Expanded, states.has(State::Expanded) || self.has_an_open_popup(all, place));
        // A row that opens shows its arrow in its first cell.
        if let Some(row) =
            parent.filter(|it| it.node.role == Role::Row && std::ptr::eq(self, &all[it.children[0]]))
        {
            for state in [State::Expandable, State::Expanded] {
                states.set(state, states.has(state) || (role == Role::Cell && row.node.states.has(state)));
            }
        }
        // Qt names a field that has no label after the group that it is in.
        let has_its_groups_name = role.is_field()
            && !self.node.space.in_page
            && parent.is_some_and(|parent| {
                parent.node.role == Role::Group
                    && parent.node.name == self.node.name
                    && parent.node.bounds.height > 2 * bounds.height
            });
        let clock = self.clock_in_pieces(all);
        let (role, label) = match clock.clone() {
            Some(time) => (Role::Text, time),
            None if has_its_groups_name => (role, String::new()),
            None if self.is_drawn_by_its_app() => (Role::Canvas, self.label(all)),
            None => (role, self.label(all)),
        };
        let label = label.replace(is_an_icon, "");
        elements.push(Element {
            label: text::clip(label.trim(), MAX_LABEL_CHARS),
            value: self.node.value.clone().or_else(|| self.shown_choice(all)),
            selection: self.node.selection.clone(),
            accepts: self.node.accepts,
            states,
            visible,
            aim: self.node.aim,
            ..Element::new(
                self.handle.clone(),
                parent.map(|parent| parent.handle.clone()),
                role,
                Source::Accessibility,
                bounds,
            )
        });
        if clock.is_some() {
            return;
        }
        if clips && !bounds.is_empty() {
            place.clip = visible;
        }
        for child in self.children.iter().map(|child| &all[*child]) {
            if parent.is_none() && self.has_for_a_tool_tip(child, all) {
                continue;
            }
            child.flatten(all, Some(self), place.of(&child.node, role), elements);
        }
    }

    /// A stopwatch may have a text for each number and each colon, and no piece alone can be told for a clock.
    fn clock_in_pieces(&self, all: &[Self]) -> Option<String> {
        let pieces = self.children.iter().map(|child| &all[*child]);
        let is_a_piece = |it: &Self| {
            it.node.role == Role::Text && it.children.is_empty() && it.node.name.chars().count() <= 2
        };
        if self.node.role != Role::Group || self.children.len() < 3 || !pieces.clone().all(is_a_piece) {
            return None;
        }
        let whole: String = pieces.map(|it| it.node.name.as_str()).collect();
        (text::without_clocks(&whole) == "#").then_some(whole)
    }

    /// Most apps give the surface that they draw on no role of its own. It is large and empty, and takes the focus.
    fn is_drawn_by_its_app(&self) -> bool {
        let Node { role, states, bounds, space, .. } = self.node;
        matches!(role, Role::Group | Role::Unknown)
            && self.node.children.is_empty()
            && states.has(State::Focusable)
            && !states.has(State::Editable)
            && !space.in_page
            && bounds.width.min(bounds.height) >= MIN_CANVAS
    }

    /// Qt and GTK 3 do not say that a menu or a combo box is open.
    fn has_an_open_popup(&self, all: &[Self], place: Place) -> bool {
        let role = self.node.role;
        let is_in_a_further_popup = |child: &Node| {
            let inner = place.of(child, role);
            inner.in_popup && inner.clip != place.clip && !inner.clip.is_empty()
        };
        let children = self.children.iter().map(|child| &all[*child].node);
        matches!(role, Role::MenuItem | Role::ComboBox)
            && children.filter(|child| !child.states.has(State::Offscreen)).any(is_in_a_further_popup)
    }

    /// GTK 4 tells of a tool tip as a window's last child, and puts it in the corner wherever it really is.
    fn has_for_a_tool_tip(&self, child: &Self, all: &[Self]) -> bool {
        let [first, .., last] = self.children[..] else { return false };
        let (below, own) = (all[first].node.bounds, child.node.bounds);
        let is_near = |inset: i32| (1..=MAX_TOOL_TIP_INSET).contains(&inset);
        // GTK 4.18 counts its padding in, and so has no inset.
        let is_in_the_corner = (is_near(own.x.saturating_sub(below.x))
            && is_near(own.y.saturating_sub(below.y)))
            || ((own.x, own.y) == (below.x, below.y)
                && own.width < below.width
                && own.height < below.height / 2);
        self.node.may_end_in_a_tool_tip
            && std::ptr::eq(child, &all[last])
            && child.node.role == Role::Group
            && is_in_the_corner
            && !child.children.is_empty()
            && child.has_only_text(all)
    }

    fn has_only_text(&self, all: &[Self]) -> bool {
        matches!(self.node.role, Role::Group | Role::Text | Role::Image)
            && self.children.iter().all(|child| all[*child].has_only_text(all))
    }

    /// A button without a name goes by the text in it, and an item by its only text.
    fn label(&self, all: &[Self]) -> String {
        let Node { role, name, states, .. } = &self.node;
        let is_an_item = matches!(role, Role::ListItem | Role::TreeItem);
        if !name.trim().is_empty() || !(role.is_pressable() || *role == Role::Tab || is_an_item) {
            return name.clone();
        }
        let mut texts = Vec::new();
        self.collect_texts(all, &mut texts);
        texts.retain(|text| !text.is_empty());
        // The rest of an expander is what it shows.
        texts.truncate(if states.has(State::Expandable) { 1 } else { usize::MAX });
        if is_an_item && texts.len() > 1 { String::new() } else { texts.join(" ") }
    }

    /// GTK 4 tells of a submenu only by the arrow at the end of its item.
    fn ends_in_an_arrow(&self, all: &[Self]) -> bool {
        let is_an_arrow = |last: &Self| {
            let (own, arrow) = (self.node.bounds, last.node.bounds);
            last.node.role == Role::Group
                && last.children.is_empty()
                && arrow.width == arrow.height
                && arrow.x > own.center().x
        };
        self.node.role == Role::MenuItem && self.children.last().is_some_and(|last| is_an_arrow(&all[*last]))
    }

    /// GTK 4 tells what a combo box is set to only by the text in its button.
    fn shown_choice(&self, all: &[Self]) -> Option<String> {
        let first = self.children.first().filter(|_| self.node.role == Role::ComboBox)?;
        Some(all[*first].label(all)).filter(|text| all[*first].node.role.is_pressable() && !text.is_empty())
    }

    fn collect_texts<'a>(&self, all: &'a [Self], texts: &mut Vec<&'a str>) {
        for child in self.children.iter().map(|child| &all[*child]) {
            match child.node.role {
                Role::Text => texts.push(child.node.name.trim()),
                Role::Group if self.node.role != Role::Tab => child.collect_texts(all, texts),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{labelled, scene, scene_with_menus};

    #[test]
    fn a_clock_in_pieces_is_one_text() {
        let labels = |pieces: &str| {
            let pieces: String = pieces.split(' ').map(|it| format!("\n  text {it} 0 0 10 20")).collect();
            let scene = scene(&format!("window 0 0 400 300\n group 0 0 200 20{pieces}"));
            scene.elements()[1..].iter().map(|it| it.label.clone()).collect::<Vec<_>>()
        };
        assert_eq!(labels("00 ∶ 01 ∶ 02 . 6"), ["00∶01∶02.6"]);
        assert_eq!(labels("1 2 3"), ["", "1", "2", "3"]);
    }

    #[test]
    fn a_tool_tip_of_gtk4_covers_nothing() {
        let drawing = "window +tool_tips 0 0 400 300
               group 5 5 390 290
                 button Undo 15 15 60 20
               group 16 12 99 16
                 text Hint 16 12 99 16";
        let has_the_hint = |drawing: &str| scene(drawing).elements().iter().any(|it| it.label == "Hint");
        assert!(!has_the_hint(drawing));
        assert!(!has_the_hint(&drawing.replace("group 16 12 99 16", "group 5 5 121 30")));
        assert!(has_the_hint(&drawing.replace("group 16 12 99 16", "group 5 5 390 290")));
        assert!(has_the_hint(&drawing.replace("group 16 12 99 16", "group 5 5 390 30")));
        assert!(has_the_hint(&drawing.replace("16 12", "16 200")));
        assert!(has_the_hint(&drawing.replace("text", "button")));
        assert!(has_the_hint(&drawing.replace("+tool_tips", "")));
    }

    #[test]
    fn keys_go_to_the_focused_cell_and_not_to_a_button_that_says_the_same() {
        let scene = scene(
            "window 0 0 400 300
               cell A2 +focused +focusable +editable 0 40 100 20
               tool_bar 0 0 400 20
                 toggle_button Italic +focused +focusable 0 0 20 20",
        );
        assert_eq!(scene.focused().unwrap().label, "A2");
    }

    #[test]
    fn a_page_has_no_focus_while_the_address_bar_has_it() {
        let drawing = "window 0 0 400 300
               text_field Address +focused +focusable 0 0 400 20
               document Page =http://shop 0 20 400 280
                 text_field City +focused +focusable 0 40 100 20";
        assert_eq!(scene(drawing).focused().unwrap().label, "Address");
        let in_the_page = scene(&drawing.replace("Address +focused", "Address"));
        assert_eq!(in_the_page.focused().unwrap().label, "City");
    }

    #[test]
    fn a_submenu_is_found_though_it_calls_itself_a_little_taller_than_its_window() {
        let drawing = "window 0 0 400 300
               menu_item Tools 78 42 58 28
                 menu 75 68 104 78
                   menu_item More 84 107 86 30
                     menu 158 79 86 68
                       menu_item Deep 167 98 68 30";
        let scene = scene_with_menus(drawing, vec![Rect::new(75, 68, 104, 78), Rect::new(167, 104, 86, 66)]);
        assert_eq!(labelled(&scene, "Deep").visible, Rect::new(176, 123, 68, 30));
    }

    #[test]
    fn scroll_areas_clip_and_popups_are_where_the_window_server_says() {
        let drawing = "window 0 0 400 300
               scroll_area 0 0 400 100
                 button Half 0 80 50 40
                 button Gone 0 120 50 40
               menu_item File 0 280 40 20
                 menu_item Quit 0 300 90 20
               menu 100 100 200 60
                 menu_item Basic 110 110 180 20";
        let in_window = scene(drawing);
        assert_eq!(labelled(&in_window, "Half").visible, Rect::new(0, 80, 50, 20));
        assert!(labelled(&in_window, "Gone").is(State::Offscreen));
        assert!(!labelled(&in_window, "File").is(State::Expanded));
        let basic = labelled(&in_window, "Basic");
        assert!(!basic.is(State::InPopup) && !basic.is(State::Offscreen));

        let popups = scene_with_menus(drawing, vec![Rect::new(0, 298, 92, 80), Rect::new(20, 113, 200, 60)]);
        for (label, visible) in [("Quit", Rect::new(0, 300, 90, 20)), ("Basic", Rect::new(30, 123, 180, 20))]
        {
            assert!(labelled(&popups, label).is(State::InPopup));
            assert_eq!(labelled(&popups, label).visible, visible);
        }
        assert!(labelled(&popups, "File").is(State::Expanded));
        let unplaced = scene_with_menus(drawing, vec![Rect::new(20, 113, 210, 70)]);
        assert!(["Basic", "Quit"].iter().all(|label| labelled(&unplaced, label).is(State::Offscreen)));
    }
}
