//! The changes that are known to mean nothing for a press.

use super::{Contents, Strictness, is_a_choice, is_an_item, scope_of};
use crate::{
    scene::{Element, Role, Scene, State},
    text::has_only_ticked,
    verify::{Change, ChangeKind},
};

/// An app that draws its own title bar has the title this near to the top of its window.
const TITLE_BAR_PX: i32 = 48;

/// A line of text this near to the bottom of an app's main window is its status line.
const STATUS_LINE_PX: i32 = 40;

/// Not every app gives its status line that role.
fn is_a_status_line(scene: &Scene, element: &Element) -> bool {
    let window = &scene.window;
    let is_a_record_or_a_question = |outer: &Element| {
        is_an_item(outer) || matches!(outer.role, Role::Dialog | Role::Alert | Role::Document)
    };
    element.role == Role::Text
        && element.bounds.y >= window.bounds.bottom() - STATUS_LINE_PX
        && window.bounds.height > 10 * STATUS_LINE_PX
        && window.owner.is_none()
        && !scene.lineage(element).any(is_a_record_or_a_question)
}

fn is_a_command(element: &Element) -> bool {
    matches!(element.role, Role::Button | Role::MenuItem)
}

fn is_a_clock(change: &Change) -> bool {
    let is_plain_text = !matches!(change.element().role, Role::Timer | Role::ProgressBar);
    match (&change.before, &change.after) {
        (Some(before), Some(after)) if is_plain_text && change.kind == ChangeKind::Label => {
            has_only_ticked(&before.label, &after.label)
        }
        _ => change.is_time_passing(),
    }
}

impl Contents {
    /// False for a change that is known to be harmless.
    pub(super) fn counts(&self, change: &Change, all: &[Change], now: &Scene) -> bool {
        let was = &*self.scene;
        let element = change.element();
        let lineage = || change.lineage(was, now);
        let target = was.get(&self.target).unwrap_or(was.root());
        let scope = scope_of(was, target);
        if scope.parent.is_some() && !lineage().any(|outer| outer.handle == scope.handle) {
            return false;
        }
        // A popup's items come and go, and its highlight follows the pointer. Its ticks and fields are its buttons' concern.
        let is_entered = is_a_choice(change) && !change.is_structural() && !change.flips(State::Selected);
        if element.is(State::InPopup) && !(is_entered && target.is(State::InPopup)) {
            return false;
        }
        if self.strictness != Strictness::Everything && self.may_be_our_doing(change, all, target, now) {
            return false;
        }
        // The probe checks the target's own state.
        if is_a_choice(change) {
            return element.handle != self.target || change.kind != ChangeKind::State;
        }
        if is_a_clock(change) || self.is_a_title(change, now) {
            return false;
        }
        let is_a_status = |outer: &Element| match outer.role {
            Role::StatusBar | Role::ToolTip | Role::Timer | Role::ProgressBar | Role::ScrollBar => true,
            // A notice goes by itself. One that comes may be a warning.
            Role::Alert => change.kind == ChangeKind::Disappeared,
            _ => false,
        };
        match change.kind {
            _ if lineage().any(is_a_status) => false,
            _ if is_a_status_line(if change.after.is_some() { now } else { was }, element) => false,
            ChangeKind::Appeared | ChangeKind::Disappeared => !lineage().any(is_a_command),
            // Such a label is another element's text, which is compared itself.
            ChangeKind::Label => {
                element.named_by.is_none() && change.before.iter().all(|it| it.named_by.is_none())
            }
            ChangeKind::Value => true,
            ChangeKind::State => element.role == Role::Tab && change.flips(State::Selected),
            ChangeKind::Selection | ChangeKind::Title | ChangeKind::WindowClosed => false,
        }
    }

    /// The window's or a page's title, wherever the app repeats it.
    fn is_a_title(&self, change: &Change, now: &Scene) -> bool {
        let (Some(old), Some(new), ChangeKind::Label) = (&change.before, &change.after, change.kind) else {
            return false;
        };
        let holds_a_page = now.subtree(new).iter().any(Element::is_a_page);
        let is_a_browsers_tab = now.lineage(new).any(|outer| outer.role == Role::Tab)
            && now.page_of(new).is_none()
            && now.elements().iter().any(Element::is_a_page);
        let repeats_the_title = old.label == self.scene.window.title
            && new.bounds.y < now.window.bounds.y + TITLE_BAR_PX
            && now.page_of(new).is_none();
        new.role == Role::Document || holds_a_page || is_a_browsers_tab || repeats_the_title
    }

    fn may_be_our_doing(&self, change: &Change, all: &[Change], target: &Element, now: &Scene) -> bool {
        let is_in_the_target = change.lineage(&self.scene, now).any(|outer| outer.handle == target.handle);
        // In some lists the selection follows the pointer.
        let is_selected = |scene: &Scene| {
            scene
                .get(&target.handle)
                .is_some_and(|it| scene.lineage(it).any(|it| is_an_item(it) && it.is(State::Selected)))
        };
        let follows_the_pointer =
            change.flips(State::Selected) && is_selected(now) && !is_selected(&self.scene);
        let has_closed_a_popup = self.scene.window.menu_open() && !now.window.menu_open();
        // As its arrow goes from Open to Close.
        let is_its_arrow = self.strictness == Strictness::UnderAList
            && target.role == Role::ComboBox
            && change.element().role == Role::Button
            && change.element().bounds.distance(target.bounds) <= f64::from(2 * target.bounds.height);
        (change.is_structural()
            && (self.strictness == Strictness::UnderAList || !self.is_swapped(change, all, now)))
            || change.element().may_show_the_pointed(target)
            || (is_in_the_target && target.parent.is_some())
            || is_its_arrow
            || follows_the_pointer
            || (has_closed_a_popup && change.is_an_opener_letting_go())
    }

    /// Whether what has gone was selected, or has other content in its place.
    fn is_swapped(&self, gone: &Change, all: &[Change], now: &Scene) -> bool {
        let is_passing =
            |outer: &Element| is_a_command(outer) || outer.is(State::InPopup) || outer.role == Role::ToolTip;
        let takes_its_place = |new: &Change| {
            new.kind == ChangeKind::Appeared
                && !new.element().bounds.intersection(gone.element().bounds).is_empty()
                && !new.lineage(&self.scene, now).any(is_passing)
        };
        gone.kind == ChangeKind::Disappeared && (is_a_choice(gone) || all.iter().any(takes_its_place))
    }
}
