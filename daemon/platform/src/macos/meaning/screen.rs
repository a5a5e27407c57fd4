//! The window server's list. Everything is measured in points from the top left of the main display, so a
//! Retina display changes no number.

use foreclick_core::{
    desktop::{Surface, WindowId},
    geometry::{Point, Rect},
};

pub const DOCK_LAYER: i32 = 20;
const MENU_BAR_LAYER: i32 = 24;
pub const MENU_LAYER: i32 = 101;

#[derive(Clone, Debug, Default)]
pub struct Listed {
    pub id: WindowId,
    pub pid: u32,
    /// Differs for the Dock's menus, which a helper draws.
    pub drawn_by: u32,
    pub layer: i32,
    pub bounds: Rect,
    pub app_name: String,
    /// Empty without the permission to record the screen.
    pub title: String,
}

impl Listed {
    /// Screenshot puts a window over the whole display at the same layer.
    pub fn is_the_menu_bar(&self) -> bool {
        self.layer == MENU_BAR_LAYER && self.bounds.height <= 64
    }

    /// A window, a floating palette or a modal panel.
    pub fn is_ordinary(&self) -> bool {
        (0..DOCK_LAYER).contains(&self.layer)
    }
}

/// Each edge is rounded, so that boxes that touch still do.
pub fn rect(x: f64, y: f64, width: f64, height: f64) -> Rect {
    let [left, top, right, bottom] = [x, y, x + width, y + height].map(|edge| edge.round() as i32);
    Rect::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
}

/// `on_screen` is from front to back. The list does not tell which windows let clicks through, and the
/// Dock's spans its whole display, so `claim` says what each holds at the point.
pub fn surface_at(on_screen: &[Listed], point: Point, claim: impl Fn(&Listed) -> Option<Surface>) -> Surface {
    on_screen
        .iter()
        .filter(|window| window.bounds.contains(point))
        .find_map(claim)
        .unwrap_or(Surface::Nothing)
}

/// Vision's boxes are fractions of the picture, from its bottom left.
pub fn middle_in_pixels([x, y, width, height]: [f64; 4], (across, down): (usize, usize)) -> (f64, f64) {
    ((x + width / 2.0) * across as f64, (1.0 - y - height / 2.0) * down as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_points_and_displays_to_the_left_round_alike() {
        let (left, right) = (rect(-100.5, 0.0, 50.0, 20.5), rect(-50.5, 0.0, 49.0, 20.5));
        assert_eq!((left, left.right()), (Rect::new(-101, 0, 50, 21), right.x));
        assert!(rect(f64::NAN, 0.0, 10.0, 10.0).is_empty());
        assert_eq!(middle_in_pixels([0.0, 0.75, 0.5, 0.25], (200, 400)), (50.0, 50.0));
    }

    #[test]
    fn the_dock_takes_a_click_only_where_it_says_so() {
        let listed = |id, layer, size| Listed {
            id: WindowId(id),
            pid: 7,
            layer,
            bounds: Rect::new(0, 0, size, size),
            ..Listed::default()
        };
        let all = [listed(2, DOCK_LAYER, 900), listed(3, 0, 100), listed(4, 0, 200)];
        let at = |x| {
            surface_at(&all, Point { x, y: 5 }, |it| {
                (it.is_ordinary() || x == 60).then_some(Surface::Window(it.id))
            })
        };
        let window = |id| Surface::Window(WindowId(id));
        assert_eq!([50, 60, 150, 500].map(at), [window(3), window(2), window(4), Surface::Nothing]);
    }
}
