//! Where an app's boxes are in another scale, or from another origin, than its window's.

use std::sync::atomic::Ordering;

use foreclick_core::{
    Result,
    geometry::{Point, Rect},
    scene::{
        Handle, Role, State,
        walk::{Node, Scope, Space},
    },
};

use super::{App, Nodes, Toolkit, app::COMPONENT};
use crate::calibration::Calibration;

const MAX_SHADOW: i32 = 64;
const MAX_HIDDEN_ITEMS: usize = 32;
const NOWHERE: Point = Point { x: -1 << 16, y: -1 << 16 };

impl App {
    /// Chromium scales its own controls, but not its pages.
    fn calibration_in(&self, space: Space, of_window: Calibration) -> Calibration {
        let is_unscaled = space.in_page && self.toolkit == Toolkit::Chromium;
        (if is_unscaled { of_window.unscaled() } else { of_window }).shifted(space.shift)
    }
}

impl Nodes<'_> {
    pub(super) fn calibration(&self, space: Space) -> Calibration {
        self.app.calibration_in(space, self.of_window)
    }

    pub(super) async fn on_screen(&self, node: &Handle, space: Space) -> Result<Rect> {
        Ok(self.calibration(space).to_screen(self.app.extents(node).await?))
    }

    /// On Wayland, GTK 3 knows where an item is only within its menu. Open menus are nested there, so each is
    /// the compositor's next.
    pub(super) async fn place_menu(&self, node: &mut Node, native_role: u32, scope: Scope) -> Result<()> {
        // A popup and the menu that fills it are one.
        let is_popup = native_role == atspi::Role::Window as u32
            || (node.role == Role::Menu && scope.outer_role != Role::Menu);
        let is_open = is_popup || (node.role == Role::MenuItem && node.states.has(State::Selected));
        if !(is_open && self.app.toolkit == Toolkit::Gtk3 && self.app.is_on_wayland.load(Ordering::Relaxed)) {
            return Ok(());
        }
        let mut first = None;
        for item in node.children.iter().take(MAX_HIDDEN_ITEMS) {
            let in_menu: Option<(i32, i32, i32, i32)> =
                self.app.call(item, COMPONENT, "GetExtents", &(atspi::CoordType::Window as u32)).await?;
            if let Some((x @ 0..=MAX_SHADOW, y, width, height)) = in_menu {
                first = Some((Rect::new(x, y, width, height), self.app.extents(item).await?));
                break;
            }
        }
        let shift =
            first.zip(self.menus.get(node.space.menus_above)).and_then(|((in_menu, reported), menu)| {
                let (real, said) =
                    (self.of_window.scaled(in_menu).placed_in(*menu), self.of_window.to_screen(reported));
                // Its shadow is as wide on both sides.
                (real.x - menu.x)
                    .abs_diff(menu.right() - real.right())
                    .le(&2)
                    .then(|| Point { x: real.x - said.x, y: real.y - said.y })
            });
        let was = node.space.shift;
        let now = shift.unwrap_or(NOWHERE);
        (node.space.shift, node.space.menus_above) = (now, node.space.menus_above + 1);
        if is_popup && shift.is_some() {
            node.bounds = node.bounds.placed_in(Rect::new(now.x - was.x, now.y - was.y, 0, 0));
        }
        Ok(())
    }

    /// LibreOffice's own widgets leave its GTK menu bar out of their place, and the GTK widgets among them
    /// do not. Each kind starts with a node that fills its parent.
    pub(super) fn space_of(&self, reported: Rect, scope: Scope) -> Space {
        let own = self.calibration(scope.space).to_screen(reported);
        let outer = scope.outer;
        let fills_parent =
            !own.is_empty() && (own.x, own.width, own.height) == (outer.x, outer.width, outer.height);
        if !(self.app.is_libreoffice && fills_parent && !scope.has_siblings) {
            return scope.space;
        }
        let down = scope.space.shift.y.saturating_add(outer.y.saturating_sub(own.y));
        Space { shift: Point { x: 0, y: down }, ..scope.space }
    }
}
