//! Where to turn the wheel, and which way, to bring an element into view.

use super::{Element, Handle, Role, Scene, State};
use crate::{
    Direction,
    geometry::{Point, Rect},
};

pub struct Way<'a> {
    pub pane: &'a Element,
    /// Of the wheel.
    pub direction: Direction,
    /// Signed, and in pixels or else in elements. It means something only beside an earlier one.
    pub offset: i32,
}

impl<'a> Way<'a> {
    pub(crate) fn new(pane: &'a Element, is_vertical: bool, offset: i32) -> Self {
        let direction = match (is_vertical, offset < 0) {
            (true, true) => Direction::Up,
            (true, false) => Direction::Down,
            (false, true) => Direction::Left,
            (false, false) => Direction::Right,
        };
        Self { pane, direction, offset }
    }
}

/// Where the pointer goes.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub point: Point,
    /// For the wheel: the bar that is there.
    pub scroll_bar: Option<Handle>,
}

impl From<Point> for Spot {
    fn from(point: Point) -> Self {
        Self { point, scroll_bar: None }
    }
}

impl Scene {
    /// What "scroll down" means: the largest part that scrolls, or else the window.
    pub fn main_pane(&self) -> &Element {
        let is_a_pane =
            |it: &&Element| it.role.scrolls() && !it.visible.is_empty() && self.dialog_over(it).is_none();
        let panes = self.elements.iter().filter(is_a_pane);
        panes.max_by_key(|pane| (pane.visible.area(), pane.visible.y, pane.visible.x)).unwrap_or(self.root())
    }

    /// Whether too little of it shows to take a click.
    pub fn is_cut_off(&self, target: &Element) -> bool {
        target.needs_scrolling() || self.is_cut_off_at_a_scroll_bar(target)
    }

    /// `None` if it is in view.
    pub fn way_to<'a>(&'a self, target: &'a Element) -> Option<Way<'a>> {
        let is_at_a_bar = self.is_cut_off_at_a_scroll_bar(target);
        if !(is_at_a_bar || target.needs_scrolling()) {
            return None;
        }
        let pane = self
            .lineage(target)
            .skip(1)
            .find(|outer| !outer.visible.is_empty() && !self.is_cut_off(outer))?;
        // A list that is itself out of view comes first.
        let hidden = self.lineage(target).take_while(|outer| outer.visible.is_empty());
        let goal =
            hidden.filter(|outer| outer.role.scrolls() && !outer.bounds.is_empty()).last().unwrap_or(target);
        let (view, there) = (pane.visible, goal.bounds);
        let is_level = 2 * (there.bottom().min(view.bottom()).saturating_sub(there.y.max(view.y)))
            >= there.height.min(view.height);
        let (is_vertical, offset) = if there.is_empty() {
            // GTK 3 has no place for what it does not draw, but the order tells.
            let is_content = |it: &Element| !it.visible.is_empty() && it.role == goal.role;
            let shown: Vec<usize> =
                self.span(pane).filter(|position| is_content(&self.elements[*position])).collect();
            let (own, first, last) =
                (self.span(goal).start, *shown.first().unwrap_or(&0), *shown.last().unwrap_or(&0));
            (
                !(first..last).contains(&own),
                if (first..last).contains(&own) { 1 } else { own as i32 - first.midpoint(last) as i32 },
            )
        } else if !is_level || (is_at_a_bar && target.visible.height < target.bounds.height) {
            (true, there.center().y.saturating_sub(view.center().y))
        } else {
            (false, there.center().x.saturating_sub(view.center().x))
        };
        Some(Way::new(pane, is_vertical, offset))
    }

    /// For its page. `None` if it is in the middle half of that.
    pub fn way_to_the_middle<'a>(&'a self, target: &'a Element) -> Option<Way<'a>> {
        let page = self.page_of(target)?;
        let offset = target.bounds.center().y.saturating_sub(page.visible.center().y);
        (offset.saturating_abs() > page.visible.height / 4).then(|| Way::new(page, true, offset))
    }

    /// A point where the wheel scrolls the element, and where no slider or combo box can come to lie under it.
    pub fn wheel_point(&self, element: &Element, direction: Direction) -> Option<Spot> {
        let pane = if element.role.is_actionable() && !element.is(State::MultiLine) {
            self.lineage(element).nth(1)?
        } else {
            element
        };
        let (view, inside) = (pane.visible, self.subtree(pane));
        let turn = |area: Rect| {
            if direction.is_vertical() { area } else { Rect::new(area.y, area.x, area.height, area.width) }
        };
        let is_its_bar = |bar: &&Element| {
            let (bar_box, view) = (turn(bar.visible), turn(view));
            bar.role == Role::ScrollBar
                && !bar_box.is_empty()
                && bar_box.height > bar_box.width
                && 4 * bar_box.height >= 3 * view.height
                && bar_box.right().abs_diff(view.right()) <= 48
        };
        let nearby = self.lineage(pane).take(4).flat_map(|outer| self.subtree(outer));
        let is_free = |bar: &&Element| !self.is_hidden_at(pane, bar.visible.center());
        if let Some(bar) =
            nearby.filter(is_its_bar).filter(is_free).find(|bar| bar.visible.distance(view) <= 8.0)
        {
            return Some(Spot { point: bar.visible.center(), scroll_bar: Some(bar.handle.clone()) });
        }
        let is_safe = |point: &Point| {
            let lane = turn(Rect::new(point.x, point.y, 1, 1)).x;
            let takes_it = |other: &Element| {
                let is_inner_pane = (other.role.scrolls() || other.is(State::MultiLine))
                    && 2 * other.bounds.area() < view.area();
                (other.role.turns_with_the_wheel() || is_inner_pane)
                    && (turn(other.bounds).x..turn(other.bounds).right()).contains(&lane)
            };
            !inside[1..].iter().any(takes_it) && !self.is_hidden_at(pane, *point)
        };
        let at = |share: f64| {
            if direction.is_vertical() { view.at_fraction(share, 0.5) } else { view.at_fraction(0.5, share) }
        };
        [0.5, 0.75, 0.25, 0.9, 0.1, 0.97, 0.02, 0.995].map(at).into_iter().find(is_safe).map(Spot::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{labelled, scene};

    #[test]
    fn a_pane_behind_a_dialog_is_not_the_one_that_scrolls() {
        let scene = scene(
            "window 0 0 400 300
               scroll_area Files 0 0 400 300
                 scroll_bar 390 0 10 300
               dialog Settings +modal 0 0 400 300
                 scroll_area Options 50 50 300 200",
        );
        assert_eq!(scene.main_pane().label, "Options");
        assert_eq!(scene.wheel_point(labelled(&scene, "Files"), Direction::Down), None);
        assert!(scene.wheel_point(labelled(&scene, "Options"), Direction::Down).is_some());
    }

    #[test]
    fn an_item_that_is_cut_off_under_a_scroll_bar_is_scrolled_to() {
        let scene = scene(
            "window 0 0 400 300
               scroll_area Pane 0 0 400 100
                 list 0 0 400 200
                   list_item Whole 0 0 400 40
                   list_item Last 0 76 400 40
                 scroll_bar 0 94 400 6",
        );
        assert!(scene.way_to(labelled(&scene, "Whole")).is_none());
        let last = labelled(&scene, "Last");
        assert!(!last.needs_scrolling());
        assert_eq!(scene.way_to(last).unwrap().direction, Direction::Down);
    }

    #[test]
    fn the_wheel_keeps_clear_of_a_slider_that_would_scroll_under_it() {
        let scene = scene(
            "window 0 0 400 300
               scroll_area Pane 0 0 400 100
                 slider 0 150 350 20
                 button Far 0 900 50 20",
        );
        let way = scene.way_to(labelled(&scene, "Far")).unwrap();
        assert_eq!((way.pane.label.as_str(), way.direction, way.offset), ("Pane", Direction::Down, 860));
        assert_eq!(scene.wheel_point(way.pane, way.direction), Some(Point { x: 360, y: 50 }.into()));
    }
}
