//! What gives a control its meaning: its row, its group, its dialog's text and its document.
//!
//! [`Anchors`] are chosen once, in the scene that was highlighted. Every later [`Context`] is read
//! from the same anchors, so a probe needs only that part of the tree.

use std::collections::HashSet;

use crate::{
    geometry::Rect,
    scene::{Element, Handle, Role, Scene, State, walk::Extent},
    text::{plain, quote, without_clocks},
};

/// A container with more elements than this is a region of the window, not a record.
const SMALL: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct Anchors {
    /// An element that the app itself calls a row.
    row: Option<Handle>,
    /// Otherwise, the container in which text shares the control's line.
    line: Option<Handle>,
    /// A box of text around the control, such as one record's card.
    card: Option<Handle>,
    dialog: Option<Handle>,
    tabs: Vec<Handle>,
    /// The window shows a web page.
    is_a_browser: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub row: Vec<String>,
    pub group: Vec<String>,
    pub dialog: Vec<String>,
    pub document: Vec<String>,
}

impl Anchors {
    pub fn choose(scene: &Scene, target: &Element) -> Self {
        let handle = |element: &Element| element.handle.clone();
        let is_row = |outer: &&Element| matches!(outer.role, Role::Row | Role::ListItem | Role::TreeItem);
        let row = scene.lineage(target).find(is_row).filter(|row| scene.subtree(row).len() <= 4 * SMALL);
        let is_dialog = |outer: &&Element| matches!(outer.role, Role::Dialog | Role::Alert);
        let is_question = scene.window.modal || scene.window.owner.is_some();
        let dialog = scene.lineage(target).find(is_dialog).or(is_question.then(|| scene.root()));
        // Any of these can stand for a record by itself, and its neighbours say nothing about it.
        let stands_alone = row.is_some() || target.parent.is_none() || target.is(State::InPopup);
        let line = containers(scene, target).find(|outer| !on_line(scene, outer, target).is_empty());
        let tabs = scene.elements().iter().filter(|tab| tab.role == Role::Tab && tab.is(State::Selected));
        Self {
            row: row.map(handle),
            line: line.filter(|_| !stands_alone).map(handle),
            card: card(scene, target).filter(|_| !stands_alone).map(handle),
            dialog: dialog.map(handle),
            tabs: tabs.map(handle).collect(),
            is_a_browser: scene.elements().iter().any(Element::is_a_page),
        }
    }

    /// The part of the tree that [`Self::context`] reads.
    pub fn extent(&self, scene: &Scene, target: &Element) -> Extent {
        let mut subtrees: HashSet<Handle> =
            [&self.row, &self.card, &self.dialog].into_iter().flatten().cloned().collect();
        if scene.subtree(target).len() <= SMALL {
            subtrees.insert(target.handle.clone());
        }
        let mut wanted: Vec<&Element> =
            subtrees.iter().chain(&self.tabs).filter_map(|handle| scene.get(handle)).collect();
        wanted.push(target);
        wanted.extend(heading_above(scene, target));
        wanted.extend(target.named_by.as_ref().and_then(|label| scene.get(label)));
        match self.line.as_ref().and_then(|line| scene.get(line)) {
            Some(line) if scene.subtree(line).len() <= SMALL => drop(subtrees.insert(line.handle.clone())),
            Some(line) => wanted.extend(on_line(scene, line, target)),
            None => {}
        }
        let lineages = wanted.into_iter().flat_map(|element| scene.lineage(element));
        Extent::Around {
            nodes: lineages.map(|element| element.handle.clone()).collect(),
            subtrees,
            spot: target.visible.center(),
        }
    }

    pub fn context(&self, scene: &Scene, target: &Element) -> Context {
        let anchor = |handle: &Option<Handle>| handle.as_ref().and_then(|handle| scene.get(handle));
        let inside =
            |handle: &Option<Handle>| anchor(handle).map_or(&[][..], |outer| scene.subtree(outer)).iter();
        let line = anchor(&self.line).map(|line| on_line(scene, line, target)).unwrap_or_default();
        let row = texts(inside(&self.row).filter(|inner| tells_of(scene, inner, target)).chain(line));

        let is_its_combo_box = |it: &Element| it.may_show_the_pointed(target);
        let is_named_group = |outer: &&Element| {
            outer.parent.is_some()
                && !is_its_combo_box(outer)
                && outer.named_by.is_none()
                && outer.label != target.label
                && !matches!(outer.role, Role::Document | Role::Tab | Role::TabList)
        };
        let named =
            scene.lineage(target).skip(1).filter(is_named_group).filter(|outer| !outer.label.is_empty());
        let card = inside(&self.card).filter(|inner| tells_of(scene, inner, target));
        let mut group = texts(heading_above(scene, target).into_iter().chain(card));
        group.extend(named.map(|outer| plain(&outer.label)));

        // A dialog's lists are its content, not its question, and they fill in slowly.
        let is_listed = |inner: &Element| {
            scene.lineage(inner).any(|outer| matches!(outer.role, Role::Table | Role::Tree | Role::List))
        };
        let is_its_question = |inner: &&Element| {
            tells_of(scene, inner, target) && !is_listed(inner) && !is_its_combo_box(inner)
        };
        let dialog = texts(inside(&self.dialog).filter(is_its_question));
        Context { row, group, dialog, document: self.documents(scene, target) }
    }

    fn documents(&self, scene: &Scene, target: &Element) -> Vec<String> {
        let pages = scene.lineage(target).filter(|outer| outer.role == Role::Document);
        let mut documents: Vec<String> = pages.filter_map(|page| page.value.clone()).collect();
        for tab in self.tabs.iter().map(|tab| scene.get(tab).filter(|tab| tab.is(State::Selected))) {
            let is_the_pages_own =
                |tab: &Element| scene.lineage(tab).any(|outer| outer.role == Role::Document);
            match tab {
                None => documents.push("another tab".to_owned()),
                // A browser's tab repeats the page's title, which may change freely.
                Some(tab) if self.is_a_browser && !is_the_pages_own(tab) => {}
                Some(tab) => documents.push(plain(tab.label.trim_matches(['*', '•', '●', ' ']))),
            }
        }
        documents.retain(|name| !name.is_empty());
        documents
    }
}

impl Context {
    /// The parts that tell one record's control from another's.
    pub fn of_its_record(self) -> Self {
        Self { dialog: Vec::new(), ..self }
    }

    /// The first thing that differs, in words.
    pub fn difference(&self, now: &Self) -> Option<String> {
        // A time in a row may be what tells its record from the next; elsewhere it is a clock.
        let steady = |texts: &[String]| texts.iter().map(|text| without_clocks(text)).collect::<Vec<_>>();
        let parts = [
            ("document", &self.document, &now.document, self.document != now.document),
            ("row", &self.row, &now.row, self.row != now.row),
            ("dialog's text", &self.dialog, &now.dialog, steady(&self.dialog) != steady(&now.dialog)),
            ("group", &self.group, &now.group, steady(&self.group) != steady(&now.group)),
        ];
        let (part, before, after, _) = parts.into_iter().find(|(.., differs)| *differs)?;
        let same = before.iter().zip(after).take_while(|(old, new)| old == new).count();
        let show =
            |texts: &[String]| texts.get(same).map_or_else(|| "nothing".to_owned(), |text| quote(text));
        Some(format!("its {part} changed from {} to {}", show(before), show(after)))
    }

    /// One line for the approver, the closest context first.
    pub fn summary(&self) -> String {
        let mut shown: Vec<&str> = Vec::new();
        for text in [&self.row, &self.dialog, &self.group, &self.document].into_iter().flatten() {
            if !shown.contains(&text.as_str()) {
                shown.push(text);
            }
        }
        shown.join(" · ")
    }
}

/// The containers around the control, innermost first, up to the first that bounds its meaning.
fn containers<'a>(scene: &'a Scene, target: &'a Element) -> impl Iterator<Item = &'a Element> + Clone {
    let is_bar = |outer: &Element| {
        matches!(outer.role, Role::ToolBar | Role::MenuBar | Role::StatusBar | Role::TabList)
    };
    let is_last =
        |outer: &Element| matches!(outer.role, Role::ScrollArea | Role::Document | Role::Table | Role::Tree);
    let outward = scene.lineage(target).zip(scene.lineage(target).skip(1));
    let within =
        move |(inner, outer): &(&Element, &Element)| !is_bar(outer) && (inner == &target || !is_last(inner));
    outward.take_while(within).map(|(_, outer)| outer)
}

/// Whether `element` is content that says something about `target`, rather than another command.
fn tells_of(scene: &Scene, element: &Element, target: &Element) -> bool {
    let is_content = match element.role {
        Role::Text
        | Role::Heading
        | Role::Cell
        | Role::Header
        | Role::Image
        | Role::Link
        | Role::CheckBox => true,
        Role::ListItem | Role::TreeItem | Role::ComboBox | Role::SpinButton => true,
        Role::TextField => !element.is(State::MultiLine),
        _ => false,
    };
    let is_in_a_command = || {
        let keeps_to_itself =
            |outer: &Element| matches!(outer.role, Role::Button | Role::StatusBar | Role::Timer);
        scene.lineage(element).skip(1).any(keeps_to_itself)
    };
    // A cell takes the name of the control in it.
    let echoes_target = element.label == target.label && scene.is_within(target, element);
    // Rows say nothing of which list they are in. A command on the list is bound to them as its contents.
    let is_its_row =
        matches!(target.role, Role::List | Role::Tree | Role::Table) && scene.is_within(element, target);
    is_content
        && !is_its_row
        && !echoes_target
        && !content(element).is_empty()
        && element.handle != target.handle
        && !is_in_a_command()
}

fn content(element: &Element) -> &str {
    match &element.value {
        Some(value) if !element.is(State::Password) => value,
        _ => &element.label,
    }
}

fn texts<'a>(elements: impl Iterator<Item = &'a Element>) -> Vec<String> {
    // An editor marks a file's name while it is unsaved.
    let unmarked = |element| plain(content(element).strip_suffix(" *").unwrap_or(content(element)));
    let mut texts: Vec<String> = elements.map(unmarked).collect();
    texts.dedup();
    texts
}

/// The content of `container` that is level with the control, from left to right.
fn on_line<'a>(scene: &'a Scene, container: &Element, target: &Element) -> Vec<&'a Element> {
    let is_level = |other: &Element| {
        let (taller, shorter) =
            if other.bounds.height > target.bounds.height { (other, target) } else { (target, other) };
        let middle = shorter.bounds.center().y;
        (taller.bounds.y..taller.bounds.bottom()).contains(&middle)
            && taller.bounds.height <= 4 * shorter.bounds.height
    };
    let band = Rect { x: i32::MIN / 2, width: i32::MAX, ..target.visible };
    // A page does not say which boxes cut their content off, so a box's last row seems to reach below it.
    let is_cut_off = |other: &Element| {
        let meets = |outer: &Element, area: Rect| !outer.bounds.intersection(area).is_empty();
        let mut boxes = scene.lineage(other).take_while(|outer| !scene.is_within(target, outer));
        boxes.any(|outer| meets(outer, other.bounds) && !meets(outer, band))
    };
    let mut line = scene.overlapping(band);
    line.retain(|other| {
        scene.is_within(other, container)
            && !scene.is_within(other, target)
            && is_level(other)
            && !is_cut_off(other)
            && tells_of(scene, other, target)
    });
    line.sort_by_key(|other| other.bounds.x);
    line
}

fn card<'a>(scene: &'a Scene, target: &'a Element) -> Option<&'a Element> {
    let has_text = |outer: &&Element| scene.subtree(outer).iter().any(|inner| tells_of(scene, inner, target));
    let is_twin = |other: &Element| {
        (other.role, &other.label) == (target.role, &target.label) && other.handle != target.handle
    };
    let small = containers(scene, target).take_while(|outer| scene.subtree(outer).len() <= SMALL);
    if scene.elements().iter().any(is_twin) {
        // Whatever is this control's alone is what tells it from its twins.
        return small.take_while(|outer| !scene.subtree(outer).iter().any(is_twin)).filter(has_text).last();
    }
    let is_a_part =
        |outer: &&Element| outer.role == Role::Group && 2 * outer.bounds.area() < scene.root().bounds.area();
    small.take_while(is_a_part).find(has_text)
}

/// The last heading before the control, in the same document.
fn heading_above<'a>(scene: &'a Scene, target: &'a Element) -> Option<&'a Element> {
    let scope =
        scene.lineage(target).skip(1).find(|outer| outer.role == Role::Document).unwrap_or(scene.root());
    let before = scene.subtree(scope).iter().take_while(|element| element.handle != target.handle);
    before.filter(|element| element.role == Role::Heading && !element.label.is_empty()).last()
}
