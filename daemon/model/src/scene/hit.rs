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

    /// A point where a click reaches `target` and no other control, such as the close button on a
    /// tab. The error is the control in the way.
    pub fn click_point(&self, target: &Element) -> Result<Point, &Element> {
        let aims = AIMS.map(|(across, down)| target.visible.at_fraction(across, down));
        let Some(obstacle) = self.obstacle(target, aims[0]) else { return Ok(aims[0]) };
        aims.into_iter().find(|aim| self.obstacle(target, *aim).is_none()).ok_or(obstacle)
    }

    fn obstacle(&self, target: &Element, point: Point) -> Option<&Element> {
        self.overlapping(Rect::new(point.x, point.y, 1, 1)).into_iter().rfind(|other| {
            let is_above = match (other.is(State::InPopup), target.is(State::InPopup)) {
                (true, false) => true,
                (false, true) => false,
                _ => self.span(other).start > self.span(target).start || self.is_bubble_over(other, target),
            };
            is_above && self.takes_click_from(other, target)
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
                || other.role == Role::Dialog
                || other.is(State::Modal)
                || self.is_bubble_over(other, target);
            return stands_in_the_way && !self.is_within(target, other);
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
    fn a_control_under_another_has_no_click_point() {
        let scene = scene(
            "window 0 0 400 300
               button Save 10 10 80 30
               button Buy 0 0 200 100",
        );
        assert_eq!(scene.click_point(labelled(&scene, "Save")).unwrap_err().label, "Buy");
    }
}
