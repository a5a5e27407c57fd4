//! Puts the nodes that were read into document order, each clipped and where it really is.

use super::{Element, Handle, Role, Source, State, walk::Node};
use crate::{
    desktop::Window,
    geometry::{Point, Rect},
    text,
};

const MAX_LABEL_CHARS: usize = 1_000;

/// Below a drop-down list or a submenu of GTK 4, in its own window.
const MAX_SHADOW: i32 = 16;

/// A node, with the places of its children in the same list.
pub(super) struct Branch {
    pub handle: Handle,
    pub node: Node,
    pub children: Vec<usize>,
}

/// The first branch is the window's.
pub(super) fn elements(window: &Window, branches: &[Branch]) -> Vec<Element> {
    let mut elements = Vec::with_capacity(branches.len());
    let place = Place { clip: window.bounds, in_popup: false, shift: Point::default(), menus: &window.menus };
    branches[0].flatten(branches, None, place, &mut elements);
    let root = &mut elements[0];
    let role = if matches!(root.role, Role::Dialog | Role::Alert) { Role::Dialog } else { Role::Window };
    *root = Element {
        label: window.title.clone(),
        ..Element::new(root.handle.clone(), None, role, root.source, window.bounds)
    };
    elements
}

#[derive(Clone, Copy)]
struct Place<'a> {
    /// What the containers above let through.
    clip: Rect,
    in_popup: bool,
    /// From where the toolkit says that things are to where they are.
    shift: Point,
    menus: &'a [Rect],
}

impl Place<'_> {
    /// The place of a child. Whether it is in a popup is for the window server to say: a menu can
    /// also be drawn in its window, and GTK 4 reports a popup's size but not its position.
    fn of(self, node: &Node, parent: Role) -> Self {
        let bounds = node.bounds;
        let drops_down = matches!((parent, node.role), (_, Role::Menu) | (Role::MenuItem, _))
            || (parent == Role::Menu && node.space.in_page)
            || (parent == Role::ComboBox
                && !matches!(node.role, Role::TextField | Role::Button | Role::ToggleButton));
        let around = self
            .menus
            .iter()
            .find(|menu| drops_down && !bounds.is_empty() && menu.intersection(bounds) == bounds);
        let is_shifted = self.shift != Point::default();
        let is_a_submenu = is_shifted && node.role == Role::Menu && !bounds.is_empty();
        let may_be_a_popup =
            is_a_submenu || (matches!(node.role, Role::Menu | Role::Group) && !self.in_popup);
        let shadow = if parent == Role::ComboBox || is_a_submenu { bounds.height.min(MAX_SHADOW) } else { 0 };
        let same_size = self.menus.iter().find(|menu| {
            may_be_a_popup
                && **menu != self.clip
                && menu.width == bounds.width
                && (0..=shadow).contains(&menu.height.saturating_sub(bounds.height))
        });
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
        // Qt names a field that has no label after the group that it is in.
        let has_its_groups_name = role.is_field()
            && parent.is_some_and(|parent| {
                parent.node.role == Role::Group
                    && parent.node.name == self.node.name
                    && parent.node.bounds.height > 2 * bounds.height
            });
        let label = if has_its_groups_name { String::new() } else { self.label(all) };
        elements.push(Element {
            label: text::clip(label.trim(), MAX_LABEL_CHARS),
            value: self.node.value.clone().or_else(|| self.shown_choice(all)),
            states,
            visible,
            ..Element::new(
                self.handle.clone(),
                parent.map(|parent| parent.handle.clone()),
                role,
                Source::Accessibility,
                bounds,
            )
        });
        if clips && !bounds.is_empty() {
            place.clip = visible;
        }
        for child in self.children.iter().map(|child| &all[*child]) {
            child.flatten(all, Some(self), place.of(&child.node, role), elements);
        }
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
        let basic = labelled(&in_window, "Basic");
        assert!(!basic.is(State::InPopup) && !basic.is(State::Offscreen));

        let popups = scene_with_menus(drawing, vec![Rect::new(0, 298, 92, 80), Rect::new(20, 113, 200, 60)]);
        for (label, visible) in [("Quit", Rect::new(0, 300, 90, 20)), ("Basic", Rect::new(30, 123, 180, 20))]
        {
            assert!(labelled(&popups, label).is(State::InPopup));
            assert_eq!(labelled(&popups, label).visible, visible);
        }
        let unplaced = scene_with_menus(drawing, vec![Rect::new(20, 113, 210, 70)]);
        assert!(["Basic", "Quit"].iter().all(|label| labelled(&unplaced, label).is(State::Offscreen)));
    }
}
