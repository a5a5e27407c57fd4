//! The differences between two readings of a window, and where each of them is.

use std::collections::{HashMap, HashSet};

use strum::{Display, IntoStaticStr, VariantArray};

use crate::{
    Word,
    geometry::Rect,
    scene::{Element, Handle, Role, Scene, State},
    text::without_clocks,
};

const REPORTED_STATES: [State; 6] =
    [State::Enabled, State::Focused, State::Checked, State::Mixed, State::Selected, State::Expanded];

/// How far apart the entries of a feed may lie, where it has no container of its own.
const FEED_GAP_PX: f64 = 48.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ChangeKind {
    WindowClosed,
    Title,
    Value,
    Label,
    State,
    /// Of the caret, or of the selected text in a field.
    Selection,
    Appeared,
    Disappeared,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub kind: ChangeKind,
    pub before: Option<Element>,
    pub after: Option<Element>,
    pub spot: Spot,
}

/// Where a change is. It outlasts the elements, which an app may replace at each change.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    element: Handle,
    /// The innermost container that both readings have.
    container: Handle,
    /// From the window's corner.
    area: Rect,
    /// Something has come or gone.
    pub is_structural: bool,
    /// The container is most of the window, and so holds things that have nothing to do with each other.
    is_in_the_open: bool,
}

impl Spot {
    fn of(element: &Element, scene: &Scene, other: &Scene, is_structural: bool) -> Self {
        let mut outward = scene.lineage(element).skip(1);
        let container = outward.find(|outer| is_shown_in(other, outer)).unwrap_or(scene.root());
        Self {
            element: element.handle.clone(),
            container: container.handle.clone(),
            area: place(scene, element),
            is_structural,
            is_in_the_open: container.role == Role::Document
                || 2 * container.bounds.area() > scene.root().bounds.area(),
        }
    }

    /// Whether two changes are of the same thing, as two ticks of a ticker or two entries of a feed are.
    pub fn is_same(&self, other: &Self) -> bool {
        if self.element == other.element {
            return true;
        }
        if self.container != other.container {
            return false;
        }
        if self.is_structural && other.is_structural {
            return !self.is_in_the_open || self.area.distance(other.area) <= FEED_GAP_PX;
        }
        !self.area.intersection(other.area).is_empty()
    }

    /// Whether both have come or gone in about one place, as slides do that each have a container of their own.
    pub fn takes_turns_with(&self, other: &Self) -> bool {
        self.is_structural && other.is_structural && self.area.distance(other.area) <= FEED_GAP_PX
    }
}

impl Change {
    pub fn element(&self) -> &Element {
        self.after.as_ref().or(self.before.as_ref()).expect("a change has at least one side")
    }

    /// What one side of this change looks like.
    pub fn aspect(&self, element: &Element) -> Option<String> {
        match self.kind {
            ChangeKind::Title | ChangeKind::Label => Some(element.label.clone()),
            ChangeKind::Value => element.value.clone(),
            ChangeKind::State => {
                let held = REPORTED_STATES.iter().filter(|state| element.is(**state));
                Some(held.map(|state| state.as_str()).collect::<Vec<_>>().join(" "))
            }
            ChangeKind::Selection => element.selection.as_ref().map(|it| format!("{}..{}", it.start, it.end)),
            ChangeKind::WindowClosed | ChangeKind::Appeared | ChangeKind::Disappeared => None,
        }
    }

    pub fn is_structural(&self) -> bool {
        matches!(self.kind, ChangeKind::Appeared | ChangeKind::Disappeared)
    }

    /// Whether the element has gained or lost this state.
    pub fn flips(&self, state: State) -> bool {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return false };
        self.kind == ChangeKind::State && before.is(state) != after.is(state)
    }

    pub fn is_only_of_the_focus(&self) -> bool {
        self.kind == ChangeKind::State
            && REPORTED_STATES.iter().all(|state| *state == State::Focused || !self.flips(*state))
    }

    /// Whether it is what the control that has opened a popup does when that closes.
    pub fn is_an_opener_letting_go(&self) -> bool {
        let element = self.element();
        let can_open =
            matches!(element.role, Role::MenuItem | Role::Button | Role::ToggleButton | Role::ComboBox);
        let has_lost = |state| self.flips(state) && !element.is(state);
        can_open && [State::Selected, State::Checked, State::Expanded].into_iter().any(has_lost)
    }

    /// Whether it is a clock's tick, or progress.
    pub fn is_time_passing(&self) -> bool {
        let element = self.element();
        if matches!(element.role, Role::Timer | Role::ProgressBar) {
            return true;
        }
        match (&self.before, &self.after) {
            _ if element.is(State::Editable) => false,
            (Some(before), Some(after)) if matches!(self.kind, ChangeKind::Title | ChangeKind::Label) => {
                without_clocks(&before.label) == without_clocks(&after.label)
            }
            (Some(_), Some(_)) => false,
            // In pixels, a text that changes goes and another comes.
            _ => element.fingerprint.is_some() && without_clocks(element.text()) != element.text(),
        }
    }

    /// The element and its containers, in whichever of the two readings has it.
    pub fn lineage<'a>(
        &'a self,
        before: &'a Scene,
        after: &'a Scene,
    ) -> impl Iterator<Item = &'a Element> + Clone {
        if self.after.is_some() { after } else { before }.lineage(self.element())
    }
}

fn place(scene: &Scene, element: &Element) -> Rect {
    element.bounds.relative_to(scene.window.bounds)
}

fn is_shown_in(scene: &Scene, element: &Element) -> bool {
    scene.get(&element.handle).is_some_and(|there| !there.is(State::Offscreen))
}

fn is_noteworthy(element: &Element) -> bool {
    let says_something =
        element.role.is_actionable() || !element.text().is_empty() || element.is(State::Selected);
    says_something && !element.is(State::Offscreen)
}

/// A browser lists the text in a button or leaves it out, depending on what else the button holds just then.
fn repeats_its_control(scene: &Scene, element: &Element) -> bool {
    let is_its_control = |outer: &Element| outer.role.is_actionable() && outer.label == element.label;
    element.role == Role::Text && scene.lineage(element).skip(1).take(3).any(is_its_control)
}

/// The elements that have gone, which may turn out to have been replaced.
struct Gone<'a> {
    scene: &'a Scene,
    /// By the left and top of their boxes.
    by_corner: HashMap<(i32, i32), Vec<&'a Element>>,
    texts_by_parent: HashMap<&'a Option<Handle>, Vec<&'a Element>>,
    replaced: HashSet<&'a Handle>,
}

impl<'a> Gone<'a> {
    fn new(scene: &'a Scene, elements: &[&'a Element]) -> Self {
        let mut gone = Self {
            scene,
            by_corner: HashMap::new(),
            texts_by_parent: HashMap::new(),
            replaced: HashSet::new(),
        };
        for element in elements {
            let Rect { x, y, .. } = place(scene, element);
            gone.by_corner.entry((x, y)).or_default().push(element);
            if element.role == Role::Text {
                gone.texts_by_parent.entry(&element.parent).or_default().push(element);
            }
        }
        gone
    }

    /// The one that `new` stands in for. Some apps make their elements anew each time that they are read, and
    /// browsers replace a piece of text to change it.
    fn take_predecessor(&mut self, new: &Element, area: Rect) -> Option<&'a Element> {
        let is_free = |old: &&&Element| old.role == new.role && !self.replaced.contains(&old.handle);
        let in_its_place = self.by_corner.get(&(area.x, area.y)).into_iter().flatten();
        let texts = self.texts_by_parent.get(&new.parent).into_iter().flatten();
        let twin = in_its_place.filter(is_free).find(|old| old.label == new.label);
        let rewritten =
            || texts.filter(is_free).find(|old| !place(self.scene, old).intersection(area).is_empty());
        let old = *twin.or_else(rewritten)?;
        self.replaced.insert(&old.handle);
        Some(old)
    }
}

/// The differences in what is in view, most telling first. `after` is `None` if the window has closed.
pub fn changes(before: &Scene, after: Option<&Scene>) -> Vec<Change> {
    let Some(after) = after else {
        let spot = Spot::of(before.root(), before, before, true);
        return vec![Change {
            kind: ChangeKind::WindowClosed,
            before: Some(before.root().clone()),
            after: None,
            spot,
        }];
    };
    let missing: Vec<&Element> =
        before.elements().iter().filter(|old| is_noteworthy(old) && !is_shown_in(after, old)).collect();
    let mut gone = Gone::new(before, &missing);
    let mut changes = Vec::new();
    for new in after.elements().iter().filter(|new| !new.is(State::Offscreen)) {
        let mut note = |kind, old: Option<&Element>| {
            let spot = Spot::of(new, after, before, old.is_none());
            changes.push(Change { kind, before: old.cloned(), after: Some(new.clone()), spot });
        };
        let same = before.get(&new.handle).filter(|old| !old.is(State::Offscreen));
        match same.or_else(|| gone.take_predecessor(new, place(after, new))) {
            Some(old) => differences(old, new).for_each(|kind| note(kind, Some(old))),
            None if is_noteworthy(new) && !repeats_its_control(after, new) => {
                note(ChangeKind::Appeared, None)
            }
            None => {}
        }
    }
    for old in
        missing.iter().filter(|old| !gone.replaced.contains(&old.handle) && !repeats_its_control(before, old))
    {
        let spot = Spot::of(old, before, after, true);
        changes.push(Change {
            kind: ChangeKind::Disappeared,
            before: Some((*old).clone()),
            after: None,
            spot,
        });
    }
    changes.sort_by_key(|change| change.kind as u8);
    changes
}

fn differences(old: &Element, new: &Element) -> impl Iterator<Item = ChangeKind> {
    let renamed = if new.parent.is_none() { ChangeKind::Title } else { ChangeKind::Label };
    let has_new_states = REPORTED_STATES.iter().any(|state| old.is(*state) != new.is(*state));
    let has_both_selections = old.selection.is_some() && new.selection.is_some();
    let kinds = [
        (renamed, old.label != new.label),
        (ChangeKind::Value, old.value != new.value),
        (ChangeKind::State, has_new_states && (is_noteworthy(old) || is_noteworthy(new))),
        (
            ChangeKind::Selection,
            has_both_selections && old.selection != new.selection && old.value == new.value,
        ),
    ];
    kinds.into_iter().filter(|(_, differs)| *differs).map(|(kind, _)| kind)
}
