//! What a press would act on: the window's selection, ticks, values and content.
//!
//! Only what is known to be harmless may change between the yes and the input: titles, clocks, progress, status
//! lines, and what was already changing by itself.

mod harmless;
mod restless;
mod words;

use std::sync::{Arc, Mutex};

use tokio::time::Instant;

pub(crate) use words::Operand;

use crate::{
    lock,
    scene::{Element, Handle, Role, Scene, State},
    verify::{self, Change, ChangeKind, Spot},
};

/// A window as it was when an action in it was shown.
#[derive(Clone, Debug)]
pub(crate) struct Contents {
    scene: Arc<Scene>,
    /// The control that is acted on.
    target: Handle,
    bound_at: Instant,
    strictness: Strictness,
    /// The spots that have been seen to keep changing.
    restless: Arc<Mutex<Vec<Spot>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Strictness {
    Everything,
    /// Our own pointer or menu may have shown or hidden things since, but has put no record in another's place.
    AfterOurMove,
    /// A list that a page draws can hide all the rest of the page, so only what stays in view counts.
    UnderAList,
}

fn is_an_item(element: &Element) -> bool {
    matches!(element.role, Role::Row | Role::Cell | Role::ListItem | Role::TreeItem)
}

fn is_filled_in(element: &Element) -> bool {
    element.is(State::Editable) || element.role == Role::ComboBox
}

/// An item's own label, or else the first text in it.
fn name_of<'a>(scene: &'a Scene, element: &'a Element) -> &'a str {
    let mut texts = scene.subtree(element).iter().map(Element::text);
    texts.find(|text| !text.is_empty()).unwrap_or_default()
}

/// The outermost page that holds the element. What the browser shows around that is not the page's concern.
fn scope_of<'a>(scene: &'a Scene, element: &'a Element) -> &'a Element {
    let pages = scene.lineage(element).filter(|outer| outer.is_a_page());
    pages.last().unwrap_or(scene.root())
}

impl Contents {
    pub fn new(scene: Arc<Scene>, target: &Element) -> Self {
        Self {
            scene,
            target: target.handle.clone(),
            bound_at: Instant::now(),
            strictness: Strictness::Everything,
            restless: Arc::default(),
        }
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    /// The same, for after the pointer has arrived or a menu has been opened.
    pub fn after_our_own_move(&self) -> Self {
        Self { strictness: self.strictness.max(Strictness::AfterOurMove), ..self.clone() }
    }

    /// The same, for an item of a list or a menu that has been opened.
    pub fn for_item(&self, item: &Element) -> Self {
        let strictness =
            if item.is(State::InPopup) { Strictness::AfterOurMove } else { Strictness::UnderAList };
        Self { strictness, ..self.clone() }
    }

    /// Takes over what an earlier binding of the window has learnt.
    pub fn remember(&self, earlier: &Self) {
        let known = lock(&earlier.restless).clone();
        lock(&self.restless).extend(known);
    }

    /// The changes that are not known to be harmless.
    pub fn differences(&self, now: &Scene) -> Vec<Change> {
        let restless = lock(&self.restless);
        let all = verify::changes(&self.scene, Some(now));
        let counts = |change: &&Change| {
            let is_excused = !is_a_choice(change) && restless.iter().any(|spot| spot.is_same(&change.spot));
            !is_excused && self.counts(change, &all, now)
        };
        let mut changes: Vec<Change> = all.iter().filter(counts).cloned().collect();
        changes.sort_by_key(|change| !is_a_choice(change));
        changes
    }

    /// Only the changes of what is selected, ticked or entered, for after scrolling. A list that reuses its rows
    /// gives them other records meanwhile, so those are left out.
    pub fn choices_changed(&self, now: &Scene) -> Vec<Change> {
        let mut changes = self.differences(now);
        changes.retain(|change| {
            let is_in_a_reused_row = change.lineage(&self.scene, now).take(3).any(|outer| {
                self.scene
                    .get(&outer.handle)
                    .is_some_and(|was| name_of(&self.scene, was) != name_of(now, outer) && is_an_item(outer))
            });
            is_a_choice(change) && !is_in_a_reused_row
        });
        changes
    }
}

/// Whether the change is of what somebody has selected, ticked or entered. That is never harmless.
fn is_a_choice(change: &Change) -> bool {
    let element = change.element();
    match change.kind {
        ChangeKind::State => {
            change.flips(State::Checked)
                || change.flips(State::Mixed)
                || (is_an_item(element) && change.flips(State::Selected))
        }
        ChangeKind::Value => is_filled_in(element),
        ChangeKind::Selection => [&change.before, &change.after]
            .into_iter()
            .flatten()
            .any(|side| side.selection.as_ref().is_some_and(|range| !range.is_empty())),
        ChangeKind::Appeared | ChangeKind::Disappeared | ChangeKind::Label => {
            is_an_item(element) && element.is(State::Selected)
        }
        ChangeKind::Title | ChangeKind::WindowClosed => false,
    }
}
