//! The effect of an action that has no state to read back: a press, a key, a scroll or a drag.

use super::{Change, ChangeKind, Comparison, Verdict};
use crate::{
    action::{Action, Direction},
    chord::{Chord, Key, NamedKey},
    desktop::Window,
    geometry::Rect,
    scene::{Element, Role, Scene, State},
};

/// Between a control and what the pointer brings up there.
const MAX_GAP: f64 = 8.0;

/// Whether it would move with its pane. A canvas does not, though its picture does.
fn is_scrolled_content(element: &Element) -> bool {
    !element.text().is_empty() && !element.is(State::Offscreen) && element.role != Role::ScrollBar
}

impl Comparison<'_> {
    /// The changes, apart from those that come with time, with the pointer or with the focus.
    fn real_changes(&self) -> impl Iterator<Item = &Change> + Clone {
        self.changes.iter().filter(|change| {
            let is_a_tool_tip = self.lineage(change).any(|outer| outer.role == Role::ToolTip);
            !change.is_time_passing()
                && !change.is_only_of_the_focus()
                && !self.is_beside_the_page(change)
                && !self.is_selecting_on_the_way(change)
                && !self.is_a_menu_on_the_way(change)
                && (!is_a_tool_tip || *self.action == Action::Hover)
        })
    }

    /// A browser changes its own texts as it likes, such as a tab's account of its memory, or the address of the link
    /// that the pointer has left.
    fn is_beside_the_page(&self, change: &Change) -> bool {
        let is_on_a_page = self.target.is_some_and(|target| self.before.page_of(target).is_some());
        let is_a_text = change.kind == ChangeKind::Label || change.element().role == Role::Text;
        is_on_a_page && is_a_text && !self.lineage(change).any(Element::is_a_page)
    }

    /// Any press in a row selects it, which is not what a double click or the row's button is for.
    fn is_selecting_on_the_way(&self, change: &Change) -> bool {
        let Some(target) = self.target else { return false };
        let is_an_item =
            |it: &Element| matches!(it.role, Role::Row | Role::Cell | Role::ListItem | Role::TreeItem);
        let is_for_more =
            matches!(self.action, Action::DoubleClick | Action::RightClick | Action::MiddleClick)
                || (*self.action == Action::Click && target.role == Role::Button);
        is_for_more
            && is_an_item(change.element())
            && change.flips(State::Selected)
            && !change.flips(State::Expanded)
            && self.before.lineage(target).any(is_an_item)
    }

    /// The menus that were opened to reach a command say nothing of whether it ran.
    fn is_a_menu_on_the_way(&self, change: &Change) -> bool {
        let is_opened =
            change.kind == ChangeKind::Appeared && self.lineage(change).any(|it| it.role == Role::Menu);
        let is_its_opener = change.kind == ChangeKind::State
            && change.flips(State::Expanded)
            && self.target.is_some_and(|target| self.is_within(change, target));
        self.goes_through_a_menu() && (is_opened || is_its_opener)
    }

    fn goes_through_a_menu(&self) -> bool {
        matches!(self.action, Action::Menu(path) if path.len() > 1)
    }

    pub(super) fn has_changed(&self) -> bool {
        !self.new_windows.is_empty() || self.real_changes().next().is_some()
    }

    fn lineage<'a>(&'a self, change: &'a Change) -> impl Iterator<Item = &'a Element> + Clone {
        change.lineage(self.before, self.after.unwrap_or(self.before))
    }

    fn is_within(&self, change: &Change, outer: &Element) -> bool {
        self.lineage(change).any(|it| it.handle == outer.handle)
    }

    pub(super) fn by_evidence(&self) -> Verdict {
        let Some(after) = self.after else { return Verdict::Verified };
        if self.new_windows.iter().any(|window| self.is_the_apps(window)) {
            return Verdict::Verified;
        }
        let is_explained = match (self.action, self.target) {
            (Action::Scroll(direction, _), Some(pane)) => self.has_scrolled(after, pane, *direction),
            (Action::Drag(_), Some(source)) => self.has_been_dropped(after, source),
            (Action::Key(chord), Some(target)) => self.has_taken_the_key(after, target, *chord),
            (_, Some(target)) => self.has_taken_the_press(after, target),
            (_, None) => false,
        };
        if is_explained {
            return Verdict::Verified;
        }
        let elsewhere = self.real_changes().filter(|it| {
            !self.is_a_popup_closing(it)
                && !self.may_follow_the_pointer(it)
                && it.kind != ChangeKind::Selection
        });
        // Escape takes things away, and explains nothing that comes.
        let is_escape =
            matches!(self.action, Action::Key(chord) if chord.key == Key::Named(NamedKey::Escape));
        let elsewhere = elsewhere.filter(|it| !is_escape || it.kind != ChangeKind::Appeared);
        let spots: Vec<_> = elsewhere.map(|change| change.spot.clone()).collect();
        if !spots.is_empty() && !matches!(self.action, Action::Scroll(..) | Action::Drag(_)) {
            return Verdict::VerifiedIfStill(spots);
        }
        if self.has_changed() || !self.before.has_tree() || after.window.menus != self.before.window.menus {
            return Verdict::Unknown;
        }
        self.without_a_change(after)
    }

    /// Any click closes a popup, even one that does nothing else.
    fn is_a_popup_closing(&self, change: &Change) -> bool {
        let is_of_a_popup =
            |it: &Element| it.is(State::InPopup) || matches!(it.role, Role::Menu | Role::MenuItem);
        if change.kind == ChangeKind::Disappeared {
            return self.lineage(change).any(is_of_a_popup);
        }
        self.before.window.menu_open() && change.is_an_opener_letting_go()
    }

    /// Rows show their buttons while the pointer is on them, and a browser may tell of that only after the click.
    fn may_follow_the_pointer(&self, change: &Change) -> bool {
        let (Some(target), Some(now)) = (self.target, self.target_now()) else { return false };
        let Some(button) = self.lineage(change).find(|outer| outer.role == Role::Button) else {
            return false;
        };
        let is_level = (button.bounds.y..button.bounds.bottom()).contains(&now.bounds.center().y);
        match change.kind {
            _ if button.handle == target.handle => false,
            ChangeKind::Appeared => is_level,
            kind => kind == ChangeKind::Disappeared,
        }
    }

    fn is_the_apps(&self, new: &Window) -> bool {
        let own = &self.before.window;
        new.process == own.process || new.owner == Some(own.id) || own.is_dock
    }

    /// An unchanged window proves that nothing happened only if the action could do nothing but change it.
    fn without_a_change(&self, after: &Scene) -> Verdict {
        let Some(now) = self.target_now() else { return Verdict::NothingSeen };
        match self.action {
            // A text view scrolls without any element moving.
            Action::Scroll(..) if after.subtree(now).iter().any(|inner| inner.is(State::MultiLine)) => {
                Verdict::Unknown
            }
            Action::Scroll(..) if after.subtree(now).iter().skip(1).any(is_scrolled_content) => {
                Verdict::NoEffect
            }
            // Where the caret is cannot always be read.
            Action::Key(_) if now.is(State::Editable) && now.selection.is_none() => Verdict::Unknown,
            _ => Verdict::NothingSeen,
        }
    }

    fn has_opened_a_popup(&self, after: &Scene) -> bool {
        after.window.menus.iter().any(|menu| !self.before.window.menus.contains(menu))
    }

    fn has_taken_the_press(&self, after: &Scene, target: &Element) -> bool {
        let is_its_own = |change: &Change| {
            let element = change.element();
            let is_its_row = self.before.lineage(target).any(|outer| outer.handle == element.handle);
            // A ticker can be clicked too, and an item goes with its menu whatever it does.
            let is_conclusive = match change.kind {
                ChangeKind::State | ChangeKind::Selection => true,
                ChangeKind::Value => element.is(State::Editable),
                _ => false,
            };
            is_conclusive && (self.is_within(change, target) || is_its_row)
        };
        let has_taken_the_focus =
            target.is(State::Editable) && !target.is(State::Focused) && self.has_the_focus(after, target);
        // A frame in a page, such as an advertisement's, comes and goes by itself.
        let is_another_page = |it: &Change| {
            it.element().role == Role::Document
                && it.kind != ChangeKind::Label
                && (!self.lineage(it).skip(1).any(Element::is_a_page)
                    || self.before.lineage(target).any(|outer| outer.handle == it.element().handle))
        };
        let is_a_dialog = |it: &Change| it.is_structural() && it.element().role == Role::Dialog;
        let is_hovering_in_a_menu = target.is(State::InPopup) && target.role == Role::MenuItem;
        let hangs_from_it = |it: &Change| {
            it.kind == ChangeKind::Appeared && it.element().bounds.distance(target.bounds) <= MAX_GAP
        };
        (self.has_opened_a_popup(after) && !self.goes_through_a_menu())
            || (*self.action == Action::Hover && self.real_changes().any(hangs_from_it))
            || has_taken_the_focus
            || self.real_changes().any(|it| is_another_page(it) || is_a_dialog(it))
            || (!is_hovering_in_a_menu && self.real_changes().any(is_its_own))
    }

    fn has_the_focus(&self, scene: &Scene, target: &Element) -> bool {
        scene.get(&target.handle).is_some_and(|now| now.is(State::Focused))
    }

    fn has_taken_the_key(&self, after: &Scene, target: &Element, chord: Chord) -> bool {
        let is_escape = chord.key == Key::Named(NamedKey::Escape);
        if is_escape && after.window.menus.len() < self.before.window.menus.len() {
            return true;
        }
        // The target was given the focus before the key, so its own gain is not the key's doing.
        let has_moved_on = |change: &Change| {
            let element = change.element();
            (change.flips(State::Focused) && element.is(State::Focused) && !self.is_within(change, target)
                || change.flips(State::Selected) && element.is(State::InPopup))
                && !self.before.lineage(target).any(|outer| outer.handle == element.handle)
        };
        self.changes.iter().any(has_moved_on)
            || (target.is(State::Focused) || target.is(State::Editable) && self.has_a_new_value(target))
                && self.has_taken_the_press(after, target)
    }

    fn has_a_new_value(&self, target: &Element) -> bool {
        self.target_now().is_some_and(|now| now.value != target.value)
    }

    fn has_scrolled(&self, after: &Scene, pane: &Element, direction: Direction) -> bool {
        let way = |was: Rect, now: Rect| match direction {
            Direction::Up => now.y > was.y,
            Direction::Down => now.y < was.y,
            Direction::Left => now.x > was.x,
            Direction::Right => now.x < was.x,
        };
        let has_moved = |was: &Element| {
            let Some(now) = after.get(&was.handle) else { return false };
            let is_in_the_pane = !was.visible.intersection(pane.visible).is_empty();
            is_in_the_pane
                && way(
                    was.bounds.relative_to(self.before.window.bounds),
                    now.bounds.relative_to(after.window.bounds),
                )
        };
        // A long scroll leaves nothing of what was in view, and some lists scroll by reusing their rows.
        let has_left = |was: &&Element| {
            after.get(&was.handle).is_none_or(|now| now.is(State::Offscreen) || now.text() != was.text())
        };
        let content = self.before.subtree(pane).iter().skip(1).filter(|it| is_scrolled_content(it));
        let is_out_of_view = after.get(&pane.handle).is_none_or(|now| now.is(State::Offscreen));
        is_out_of_view
            || self.before.elements().iter().any(has_moved)
            || 2 * content.clone().filter(has_left).count() > content.count()
    }

    /// A drag that drops nothing still selects its source, and may say so in a status line.
    fn has_been_dropped(&self, after: &Scene, source: &Element) -> bool {
        let has_left = after.get(&source.handle).is_none_or(|now| {
            now.label != source.label
                || now.value != source.value
                || now.bounds.relative_to(after.window.bounds)
                    != source.bounds.relative_to(self.before.window.bounds)
        });
        let is_at_the_end = |change: &Change| {
            let is_content = !matches!(change.kind, ChangeKind::State | ChangeKind::Selection);
            let is_there = |end: &Element| {
                self.is_within(change, end) || !change.element().bounds.intersection(end.bounds).is_empty()
            };
            is_content && change.kind != ChangeKind::Title && self.destination.is_some_and(is_there)
        };
        has_left || self.real_changes().any(is_at_the_end)
    }
}
