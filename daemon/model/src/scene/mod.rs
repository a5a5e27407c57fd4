//! One reading of a window, and the questions that can be asked of it.

mod element;
mod hit;
pub mod memory;
mod naming;
mod place;
pub mod scrolling;
pub mod skim;
pub mod walk;
mod warning;

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, OnceLock},
};

pub use element::{Accepts, Element, Handle, Role, Source, State, States};
pub use warning::Warning;

use crate::{
    desktop::Window,
    geometry::Rect,
    privacy::{self, Masking},
};

/// The most that an app's own title bar takes.
const TITLE_BAR_HEIGHT: i32 = 60;
const FEW_ELEMENTS: usize = 4;
const SMALL_WINDOW: i32 = 300;

#[derive(Debug)]
pub struct Scene {
    pub window: Window,
    /// Why the scene may be incomplete.
    pub warnings: Vec<Warning>,
    /// In document order, the window first.
    elements: Vec<Element>,
    positions: Arc<HashMap<Handle, usize>>,
    /// The window is its own parent here.
    parents: Vec<usize>,
    /// Where each element's descendants end.
    subtree_ends: Vec<usize>,
    boxes: OnceLock<hit::Boxes>,
    footprint: OnceLock<usize>,
}

impl Scene {
    /// `elements` are in document order and start with the window.
    pub fn new(window: Window, elements: Vec<Element>, warnings: Vec<Warning>) -> Self {
        let positions: HashMap<Handle, usize> = elements
            .iter()
            .enumerate()
            .map(|(position, element)| (element.handle.clone(), position))
            .collect();
        let parent = |element: &Element| positions.get(element.parent.as_ref()?).copied();
        let parents: Vec<usize> = elements.iter().map(|element| parent(element).unwrap_or(0)).collect();
        let mut subtree_ends: Vec<usize> = (1..=elements.len()).collect();
        for (position, parent) in parents.iter().enumerate().rev() {
            subtree_ends[*parent] = subtree_ends[*parent].max(subtree_ends[position]);
        }
        Self {
            window,
            warnings,
            elements,
            positions: Arc::new(positions),
            parents,
            subtree_ends,
            boxes: OnceLock::new(),
            footprint: OnceLock::new(),
        }
    }

    /// A window whose controls cannot be read. It can still take keys.
    pub fn without_tree(window: Window, why: String) -> Self {
        let root = Element::new(
            Handle(window.focus_hash().into()),
            None,
            Role::Window,
            Source::WindowServer,
            window.bounds,
        );
        Self::new(window.clone(), vec![Element { label: window.title, ..root }], vec![Warning::NoTree(why)])
    }

    /// Whether two readings found exactly the same.
    pub fn is_identical(&self, other: &Self) -> bool {
        self.window == other.window && self.warnings == other.warnings && self.elements == other.elements
    }

    /// Roughly how many bytes it takes up.
    pub fn footprint(&self) -> usize {
        *self.footprint.get_or_init(|| self.elements.iter().map(Element::footprint).sum())
    }

    /// Every label and value in it.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.elements
            .iter()
            .flat_map(|element| [Some(element.label.as_str()), element.value.as_deref()])
            .flatten()
    }

    /// Where the scene shows something that this level masks.
    pub fn sensitive_regions(&self, level: Masking) -> Vec<Rect> {
        let is_sensitive = |element: &Element| {
            let texts = [Some(&element.label), element.value.as_ref()];
            // The unread rest of a long text can hold anything.
            element.is(State::Password)
                || element.is(State::Truncated)
                || texts.into_iter().flatten().any(|text| !privacy::spans(text, level).is_empty())
        };
        let mut regions = Vec::new();
        // A window's or a page's own name is drawn, if at all, by some other element.
        for element in self.elements[1..].iter().filter(|element| element.role != Role::Document) {
            if !element.visible.is_empty() && is_sensitive(element) {
                regions.push(element.visible);
            }
        }
        // Where a menu's items are is not always known.
        for menu in &self.window.menus {
            let is_its_item = |it: &Element| {
                it.is(State::InPopup) && menu.contains(it.visible.center()) && !it.visible.is_empty()
            };
            if self.has_tree() && !self.elements.iter().any(is_its_item) {
                regions.push(*menu);
            }
        }
        regions
    }

    /// The same scene, with its elements changed but not rearranged.
    pub fn with_each(&self, change: impl Fn(&Element) -> Element) -> Self {
        Self {
            window: self.window.clone(),
            warnings: self.warnings.clone(),
            elements: self.elements.iter().map(change).collect(),
            positions: self.positions.clone(),
            parents: self.parents.clone(),
            subtree_ends: self.subtree_ends.clone(),
            boxes: OnceLock::new(),
            footprint: OnceLock::new(),
        }
    }

    /// With more leaves, each after the other children of its parent.
    pub fn with_leaves(&self, leaves: Vec<Element>) -> Self {
        let mut placed: Vec<_> =
            self.elements.iter().cloned().enumerate().map(|(position, it)| ((position, 0), it)).collect();
        for leaf in leaves {
            let parent =
                self.span(leaf.parent.as_ref().and_then(|parent| self.get(parent)).unwrap_or(self.root()));
            // Where several subtrees end together, the innermost comes first.
            placed.push(((parent.end - 1, self.elements.len() - parent.start), leaf));
        }
        placed.sort_by_key(|(place, _)| *place);
        Self::new(
            self.window.clone(),
            placed.into_iter().map(|(_, element)| element).collect(),
            self.warnings.clone(),
        )
    }

    pub fn without_pixels(&self) -> Self {
        let elements =
            self.elements.iter().filter(|element| element.fingerprint.is_none()).cloned().collect();
        Self::new(self.window.clone(), elements, self.warnings.clone())
    }

    pub fn found_in_pixels(&self) -> impl Iterator<Item = &Element> {
        self.elements.iter().filter(|element| element.fingerprint.is_some())
    }

    pub fn elements(&self) -> &[Element] {
        &self.elements
    }

    pub fn root(&self) -> &Element {
        &self.elements[0]
    }

    pub fn has_tree(&self) -> bool {
        self.root().source != Source::WindowServer
    }

    /// Whether the tree accounts for hardly any of the window below its title bar.
    pub fn is_almost_empty(&self) -> bool {
        let window = self.window.bounds;
        let tells_something = |it: &&Element| {
            let has_text = !it.label.is_empty() || it.value.is_some();
            (it.role.is_actionable() || (has_text && it.role != Role::Group))
                && it.visible.bottom() > window.y + TITLE_BAR_HEIGHT
        };
        let told: Vec<&Element> =
            self.elements[1..].iter().filter(tells_something).take(FEW_ELEMENTS).collect();
        let is_a_small_dialog = !told.is_empty() && window.width.min(window.height) < SMALL_WINDOW;
        let covered: i64 = told.iter().map(|it| it.visible.area()).sum();
        self.has_tree()
            && window.height > 2 * TITLE_BAR_HEIGHT
            && told.len() < FEW_ELEMENTS
            && 10 * covered < window.area()
            && !is_a_small_dialog
    }

    pub fn get(&self, handle: &Handle) -> Option<&Element> {
        self.positions.get(handle).map(|position| &self.elements[*position])
    }

    /// The element, then its parent, and so on up to the window.
    pub fn lineage<'a>(&'a self, element: &'a Element) -> impl Iterator<Item = &'a Element> + Clone {
        std::iter::successors(Some(element), |child| self.get(child.parent.as_ref()?))
    }

    pub fn parent_position(&self, position: usize) -> usize {
        self.parents[position]
    }

    /// The positions of its parent, and so on up to the window.
    pub fn ancestors(&self, position: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(position), |inner| (*inner > 0).then(|| self.parents[*inner])).skip(1)
    }

    pub fn subtree_end(&self, position: usize) -> usize {
        self.subtree_ends[position]
    }

    /// The element and everything in it.
    pub fn subtree(&self, element: &Element) -> &[Element] {
        &self.elements[self.span(element)]
    }

    pub fn children<'a>(&'a self, element: &Element) -> impl Iterator<Item = &'a Element> + use<'a> {
        let span = self.span(element);
        let next = move |position: &usize| self.subtree_ends.get(*position).copied();
        let positions = std::iter::successors(Some(span.start + 1), next);
        positions.take_while(move |position| *position < span.end).map(|position| &self.elements[position])
    }

    pub fn is_within(&self, inner: &Element, outer: &Element) -> bool {
        self.positions.get(&inner.handle).is_some_and(|position| self.span(outer).contains(position))
    }

    /// The web page that the element is or is in.
    pub fn page_of<'a>(&'a self, element: &'a Element) -> Option<&'a Element> {
        self.lineage(element).find(|outer| outer.is_a_page())
    }

    fn span(&self, element: &Element) -> Range<usize> {
        self.positions.get(&element.handle).map_or(0..0, |start| *start..self.subtree_ends[*start])
    }

    /// Whether any of its elements was found in pixels.
    pub fn has_pixels(&self) -> bool {
        self.found_in_pixels().next().is_some()
    }

    /// Where keys would go. An open menu takes them first.
    pub fn focused(&self) -> Option<&Element> {
        let innermost_first = || self.elements[1..].iter().rev();
        if self.window.menu_open() {
            let chosen = |item: &&Element| item.is(State::Selected) || item.is(State::Focused);
            return innermost_first().filter(|element| element.is(State::InPopup)).find(chosen);
        }
        // Toolkits also mark a focused control's parts and containers.
        let mut focused = innermost_first().filter(|element| element.is(State::Focused));
        (focused.clone().find(|element| element.is(State::Focusable) && element.role.is_actionable()))
            .or_else(|| focused.find(|element| !element.is(State::Offscreen)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_menu_that_was_not_read_is_blanked_whole() {
        let menu = Rect::new(20, 20, 100, 60);
        let scene =
            crate::testing::scene_with_menus("window 0 0 400 300\n  button Save 200 0 50 20", vec![menu]);
        assert_eq!(scene.sensitive_regions(Masking::Standard), [menu]);
    }
}
