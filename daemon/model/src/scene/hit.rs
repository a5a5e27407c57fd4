//! What is where, through an R-tree of the visible boxes.

use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};

use super::{Element, Handle, Role, Scene, State};
use crate::geometry::{Point, Rect};

/// Each box carries its element's position.
pub(super) type Boxes = RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>;

/// Where to try within a control, the middle first.
const AIMS: [(f64, f64); 7] =
    [(0.5, 0.5), (0.25, 0.5), (0.75, 0.5), (0.08, 0.5), (0.5, 0.15), (0.5, 0.85), (0.92, 0.5)];

const HALF_A_LINE: i32 = 10;
const HALF_AN_ARROW: i32 = 5;

/// When the pointer comes near, a scroll bar that is drawn over the content gets up to this many times as thick.
const BAR_GROWTH: i32 = 3;

fn corners(area: Rect) -> ([f64; 2], [f64; 2]) {
    ([area.x.into(), area.y.into()], [f64::from(area.right()) - 1.0, f64::from(area.bottom()) - 1.0])
}

impl Scene {
    /// The elements that show within `area`, in document order.
    pub fn overlapping(&self, area: Rect) -> Vec<&Element> {
        if area.is_empty() {
            return Vec::new();
        }
        let boxes = self.boxes.get_or_init(|| {
            let showing = self.elements.iter().enumerate().filter(|(_, element)| !element.visible.is_empty());
            let boxed = showing.map(|(position, element)| {
                let (low, high) = corners(element.visible);
                GeomWithData::new(Rectangle::from_corners(low, high), position)
            });
            RTree::bulk_load(boxed.collect())
        });
        let (low, high) = corners(area);
        let found = boxes.locate_in_envelope_intersecting(AABB::from_corners(low, high));
        let mut positions: Vec<usize> = found.map(|found| found.data).collect();
        positions.sort_unstable();
        positions.into_iter().map(|position| &self.elements[position]).collect()
    }

    /// What a click at this point would work: the topmost control there, or else the smallest thing.
    pub fn element_at(&self, point: Point) -> &Element {
        let mut there = self.overlapping(point.pixel());
        there.retain(|it| !self.lineage(it).any(|outer| outer.role == Role::ToolTip));
        let is_in_a_menu =
            self.window.menus.iter().chain(&self.window.panels).any(|menu| menu.contains(point));
        there.retain(|it| it.is(State::InPopup) == is_in_a_menu);
        if let Some(dialog) = there.iter().copied().rfind(|it| matches!(it.role, Role::Dialog | Role::Alert))
        {
            there.retain(|it| self.is_within(it, dialog));
        }
        // A row or a tab can lie behind a button that is no part of it.
        let control = there.iter().rfind(|it| it.role.is_pressable());
        let control = control.or_else(|| there.iter().rfind(|it| it.role.is_actionable()));
        let smallest = || there.iter().rev().min_by_key(|it| it.visible.area());
        control.or_else(smallest).copied().unwrap_or(self.root())
    }

    /// A point where a click reaches `target` and no other control, such as the close button on a
    /// tab. The error is the control in the way.
    pub fn click_point(&self, target: &Element) -> Result<Point, &Element> {
        let area = self.clear_of_a_growing_bar(target).filter(|it| !it.is_empty()).unwrap_or(target.visible);
        let mut aims = AIMS.map(|(across, down)| area.at_fraction(across, down));
        aims[0].x += target.aim.x.clamp(-area.width / 3, area.width / 3);
        aims[0].y += target.aim.y.clamp(-area.height / 3, area.height / 3);
        // An expander's box holds all that it shows, and only the start of its first line takes a click.
        if self.is_a_native_opener(target) && target.role != Role::ComboBox && area.width > 8 * HALF_A_LINE {
            aims[0] = Point { x: area.x + HALF_A_LINE, y: aims[0].y.min(area.y + HALF_A_LINE) };
        }
        let Some(obstacle) = self.obstacle(target, aims[0]) else { return Ok(aims[0]) };
        // An open item of a tree has only its first line to itself.
        let first_line = Point { y: aims[0].y.min(target.visible.y + HALF_A_LINE), ..aims[0] };
        let is_an_open_item = target.role == Role::TreeItem && obstacle.role == Role::TreeItem;
        let aims = if is_an_open_item { &[first_line][..] } else { &aims };
        aims.iter().copied().find(|aim| self.obstacle(target, *aim).is_none()).ok_or(obstacle)
    }

    /// The part of `target` that a scroll bar leaves free once it has grown, if it would reach its middle.
    fn clear_of_a_growing_bar(&self, target: &Element) -> Option<Rect> {
        let area = target.visible;
        let is_over_it = |it: &&Element| it.role == Role::ScrollBar && !self.is_within(target, it);
        self.overlapping(area).into_iter().filter(is_over_it).find_map(|Element { bounds: bar, .. }| {
            let free = if bar.width > bar.height {
                Rect { height: (bar.bottom() - BAR_GROWTH * bar.height - area.y).max(0), ..area }
            } else {
                Rect { width: (bar.right() - BAR_GROWTH * bar.width - area.x).max(0), ..area }
            };
            (!free.contains(area.center())).then_some(free)
        })
    }

    /// Whether it is cut off, and a scroll bar may come to lie over most of what shows.
    pub(super) fn is_cut_off_at_a_scroll_bar(&self, target: &Element) -> bool {
        let (shown, whole) = (target.visible, target.bounds);
        let is_cut_off_there = |free: Rect| {
            (free.height < shown.height && shown.height < whole.height)
                || (free.width < shown.width && shown.width < whole.width)
        };
        self.clear_of_a_growing_bar(target).is_some_and(is_cut_off_there)
    }

    /// The points to try, the best first. In a page, the order of the tree says little about what lies on top, so
    /// the browser has to be asked about each.
    pub fn click_points(&self, target: &Element) -> Result<Vec<Point>, &Element> {
        let is_asked = !target.is(State::InPopup) && target.fingerprint.is_none();
        let Some(page) = self.page_of(target).filter(|page| is_asked && page.handle != target.handle) else {
            return self.click_point(target).map(|point| vec![point]);
        };
        let area = target.visible;
        let inset = Point { x: HALF_AN_ARROW.min(area.width / 2), y: HALF_A_LINE.min(area.height / 2) };
        // A link that wraps has the end of its first line, and the start of its last.
        let line_ends = [
            Point { x: area.right() - 1 - inset.x, y: area.y + inset.y },
            Point { x: area.x + inset.x, y: area.bottom() - 1 - inset.y },
        ];
        let first_line = Point { x: area.center().x, y: area.y + inset.y };
        let [middle, others @ ..] = AIMS.map(|(across, down)| area.at_fraction(across, down));
        let certain_obstacle = |point: Point| {
            self.obstacles(target, point).find(|other| {
                let is_a_dialog = other.role == Role::Dialog || other.is(State::Modal);
                is_a_dialog
                    || self.is_within(other, target)
                    || !self.is_within(other, page)
                    || other.is(State::InPopup)
            })
        };
        let mut points = [&[middle, first_line], &line_ends[..], &others].concat();
        points.dedup();
        points.retain(|point| certain_obstacle(*point).is_none());
        match certain_obstacle(middle) {
            Some(obstacle) if points.is_empty() => Err(obstacle),
            _ => Ok(points),
        }
    }

    /// Whether a part of its page that holds other things, such as a bar that stays at the top, is at its middle.
    pub fn may_lie_under_a_bar(&self, target: &Element) -> bool {
        let Some(page) =
            self.page_of(target).filter(|_| self.dialog_over(target).is_none() && !target.is(State::InPopup))
        else {
            return false;
        };
        self.overlapping(target.visible.center().pixel()).into_iter().any(|other| {
            matches!(other.role, Role::Group | Role::ToolBar | Role::Row | Role::Header | Role::Heading)
                && self.is_within(other, page)
                && !self.is_within(target, other)
                && !self.is_within(other, target)
        })
    }

    /// Where a click opens `target`. A button may be split, with a command in its middle and an arrow at its end.
    pub fn opening_point(&self, target: &Element) -> Result<Point, &Element> {
        if !self.is_a_native_opener(target) {
            return self.click_point(target);
        }
        let (area, middle) = (target.visible, target.visible.center());
        // A combo box's arrow is in the room beside its field. Its own edge may be a margin.
        if let Some(field) = self.field_of(target) {
            let arrow = Point { x: field.bounds.right().midpoint(area.right()), y: middle.y };
            return self.obstacle(target, arrow).map_or(Ok(arrow), Err);
        }
        let arrow =
            Point { x: middle.x.max(area.right() - HALF_AN_ARROW), y: middle.y.min(area.y + HALF_A_LINE) };
        let is_its_arrow = |other: &Element| other.label.is_empty() && self.is_within(other, target);
        self.obstacle(target, arrow).filter(|other| !is_its_arrow(other)).map_or(Ok(arrow), Err)
    }

    /// The field of a combo box that has one, with room for an arrow after it.
    fn field_of(&self, combo_box: &Element) -> Option<&Element> {
        let has_room = |field: &Element| {
            field.bounds.right().saturating_add(2 * HALF_A_LINE) <= combo_box.visible.right()
        };
        let mut fields =
            self.children(combo_box).filter(|it| it.role == Role::TextField && !it.visible.is_empty());
        fields.find(|field| combo_box.role == Role::ComboBox && has_room(field))
    }

    pub fn is_a_native_opener(&self, element: &Element) -> bool {
        (matches!(element.role, Role::Button | Role::ToggleButton) || self.field_of(element).is_some())
            && element.is(State::Expandable)
            && self.page_of(element).is_none()
    }

    fn obstacle(&self, target: &Element, point: Point) -> Option<&Element> {
        self.obstacles(target, point).next()
    }

    /// The topmost first.
    fn obstacles<'a>(&'a self, target: &Element, point: Point) -> impl Iterator<Item = &'a Element> {
        self.overlapping(point.pixel()).into_iter().rev().filter(move |other| {
            let is_above = match (other.is(State::InPopup), target.is(State::InPopup)) {
                (true, false) => true,
                (false, true) => false,
                _ => self.span(other).start > self.span(target).start || self.is_bubble_over(other, target),
            };
            is_above && self.takes_click_from(other, target)
        })
    }

    /// Whether a modal popover is open that `target` is not in. GTK 3 draws one within the window, and uses any
    /// click outside it to close it.
    pub fn is_behind_a_popover(&self, target: &Element) -> bool {
        let is_a_popover = |other: &&Element| {
            other.role == Role::Group
                && other.is(State::Modal)
                && !other.is(State::InPopup)
                && !other.visible.is_empty()
                && self.page_of(other).is_none()
        };
        let mut popovers = self.elements.iter().filter(is_a_popover);
        popovers.clone().next().is_some()
            && !target.is(State::InPopup)
            && !popovers.any(|popover| self.is_within(target, popover))
    }

    /// Whether a menu or a list is open that is drawn within the window, as Swing's are.
    pub fn has_a_drawn_menu(&self) -> bool {
        let is_open = |it: &Element| match it.role {
            Role::MenuItem | Role::ComboBox => it.is(State::Expanded),
            // A context menu has no item that opens it.
            Role::Menu => !it.visible.is_empty() && !it.is(State::InPopup),
            _ => false,
        };
        self.elements.iter().any(|it| is_open(it) && self.page_of(it).is_none())
    }

    /// The modal dialog that is drawn within the window, in front of `target`.
    pub fn dialog_over(&self, target: &Element) -> Option<&Element> {
        let page = |element: &Element| self.page_of(element).map(|page| page.handle.clone());
        let is_over = |other: &&Element| {
            matches!(other.role, Role::Dialog | Role::Alert)
                && other.is(State::Modal)
                && !other.visible.is_empty()
                && !target.is(State::InPopup)
                && page(other) == page(target)
        };
        self.elements[self.span(target).end..].iter().rfind(is_over)
    }

    /// Whether something that `pane` is no part of would get the wheel at this point.
    pub(super) fn is_hidden_at(&self, pane: &Element, point: Point) -> bool {
        self.overlapping(point.pixel()).into_iter().any(|other| {
            let floats = matches!(other.role, Role::Dialog | Role::Alert) || other.is(State::Modal);
            floats && self.span(other).start >= self.span(pane).end
        })
    }

    /// A browser's own panel lies over its page, wherever it is in the tree.
    fn is_bubble_over(&self, other: &Element, target: &Element) -> bool {
        matches!(other.role, Role::Alert | Role::Dialog)
            && self.page_of(other).is_none()
            && self.page_of(target).is_some()
    }

    /// The elements whose middle lies under a button or a dialog that they are no part of.
    pub(super) fn covered(&self) -> Vec<Handle> {
        let covers = self.elements.iter().filter(|it| it.role.is_pressable() || it.role == Role::Dialog);
        let under = |cover: &Element| {
            let mut under = self.overlapping(cover.visible);
            under.retain(|it| {
                !self.is_within(it, cover)
                    && !self.is_within(cover, it)
                    && cover.visible.contains(it.visible.center())
            });
            under
        };
        covers.flat_map(under).map(|element| element.handle.clone()).collect()
    }

    /// Whether a click on `other` would do something else than a click on `target`.
    pub fn takes_click_from(&self, other: &Element, target: &Element) -> bool {
        if !self.is_within(other, target) {
            let stands_in_the_way = other.role.is_actionable()
                || matches!(other.role, Role::Dialog | Role::ScrollBar)
                || other.is(State::Modal)
                || self.is_bubble_over(other, target);
            return stands_in_the_way && !self.is_within(target, other);
        }
        if matches!(other.role, Role::TreeItem | Role::ListItem) && other.role == target.role {
            return other.handle != target.handle;
        }
        // A combo box or a spin button is made of smaller controls.
        let is_own_part =
            other.label == target.label || matches!(target.role, Role::ComboBox | Role::SpinButton);
        other.role.is_pressable() && !is_own_part
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{labelled, scene};

    #[test]
    fn an_open_item_is_clicked_above_the_items_in_it() {
        let scene = scene(
            "window 0 0 400 300
               tree_item Account 0 0 200 160
                 tree_item Server 0 24 200 68
                 tree_item Copies 0 92 200 68",
        );
        assert_eq!(
            scene.click_point(labelled(&scene, "Account")),
            Ok(crate::geometry::Point { x: 100, y: 10 })
        );
    }

    #[test]
    fn a_click_keeps_clear_of_where_a_scroll_bar_will_grow() {
        for (last_row, y, must_scroll) in [(40, 52, false), (76, 79, false), (86, 93, true)] {
            let scene = scene(&format!(
                "window 0 0 400 300
                   scroll_area 0 0 200 100
                     button Last 0 {last_row} 200 24
                     scroll_bar 0 94 200 6
                     scroll_bar 194 0 6 100"
            ));
            let last = labelled(&scene, "Last");
            assert_eq!(scene.click_point(last), Ok(crate::geometry::Point { x: 100, y }));
            let way = scene.way_to(last).map(|way| way.direction.is_vertical());
            assert_eq!(way, must_scroll.then_some(true));
        }
    }

    #[test]
    fn an_expander_is_clicked_at_its_start_and_a_split_button_is_opened_at_its_end() {
        let scene = scene(
            "window 0 0 700 300
               button Spelling +expandable 0 0 108 24
               toggle_button Options +expandable 20 100 640 120",
        );
        assert_eq!(scene.opening_point(labelled(&scene, "Spelling")).unwrap().x, 103);
        assert_eq!(
            scene.click_point(labelled(&scene, "Options")),
            Ok(crate::geometry::Point { x: 30, y: 110 })
        );
    }

    #[test]
    fn a_click_on_a_row_avoids_the_button_in_its_middle() {
        let scene = scene(
            "window 0 0 400 300
               list_item Apples 0 0 400 40
                 button Delete 150 0 100 40",
        );
        assert_eq!(scene.click_point(labelled(&scene, "Apples")).unwrap().x, 100);
        assert_eq!(scene.click_point(labelled(&scene, "Delete")).unwrap().x, 200);
    }

    #[test]
    fn a_combo_box_with_a_field_opens_only_beside_that() {
        let scene = scene(
            "window 0 0 400 300
               combo_box Font +expandable 0 0 200 30
                 text_field +editable 0 0 160 30
               combo_box Search +expandable 0 50 200 30
                 text_field +editable 0 50 200 30",
        );
        assert_eq!(scene.opening_point(labelled(&scene, "Font")).unwrap().x, 180);
        assert_eq!(scene.opening_point(labelled(&scene, "Search")).unwrap().x, 100);
    }

    #[test]
    fn a_control_under_another_has_no_click_point() {
        let scene = scene(
            "window 0 0 400 300
               button Save 10 10 80 30
               button Buy 0 0 200 100",
        );
        assert_eq!(scene.click_point(labelled(&scene, "Save")).unwrap_err().label, "Buy");
    }
}
