//! Where an app's boxes are in another scale, or from another origin, than its window's.

use std::sync::atomic::Ordering;

use foreclick_core::{
    Result,
    geometry::{Point, Rect},
    lock,
    scene::{
        Handle, Role, State,
        walk::{Node, Scope, Space},
    },
};

use super::{App, Nodes, Toolkit, app::COMPONENT};
use crate::calibration::Calibration;

const CORNER_INSET: i32 = 12;
const MAX_PAGES: usize = 1_024;
const MAX_SHADOW: i32 = 64;
const MAX_ARROW: i32 = 16;
const MAX_HIDDEN_ITEMS: usize = 32;
const NOWHERE: Point = Point { x: -1 << 16, y: -1 << 16 };

impl App {
    /// Those that a window may be drawn at, of which Firefox has one. It gives most boxes in units, but takes a
    /// point in pixels, so with too many of those its own corner is outside it.
    pub async fn densities(
        &self,
        window: &Handle,
        reported: Rect,
        calibration: Calibration,
        all: &[f64],
    ) -> Result<Vec<f64>> {
        if self.toolkit != Toolkit::Gecko {
            return Ok(all.to_vec());
        }
        let area = calibration.to_screen(reported);
        // At the top, since a page answers no hit test until it has had a first one.
        let corner = Point { x: area.right() - CORNER_INSET, y: area.y + CORNER_INSET };
        for density in all.iter().rev().filter(|density| **density != 1.0) {
            let corner = calibration.in_pixels(*density).to_reported(corner);
            if self.node_at(window, corner.x, corner.y).await?.is_some() {
                return Ok(vec![*density]);
            }
        }
        Ok(vec![1.0])
    }

    /// Of a page of Chromium's, as of its last read.
    pub fn density_of(&self, page: &Handle) -> f64 {
        lock(&self.page_densities).get(page).copied().unwrap_or(1.0)
    }
}

impl Nodes<'_> {
    pub(super) fn calibration(&self, space: Space) -> Calibration {
        space.density.map_or(self.of_window, |density| self.of_window.in_pixels(density)).shifted(space.shift)
    }

    /// The space of a page. `None` if no density puts it where the browser has room for it.
    /// Chromium counts its own controls in units, but its pages in pixels.
    pub(super) fn space_of_page(&self, page: &Handle, reported: Rect, scope: Scope) -> Option<Space> {
        let mut space = Space { in_page: true, ..scope.space };
        if self.app.toolkit != Toolkit::Chromium || reported.is_empty() {
            return Some(space);
        }
        let density = space
            .density
            .or_else(|| self.of_window.density_of_page(reported, scope.outer, self.densities))?;
        let mut known = lock(&self.app.page_densities);
        if known.len() >= MAX_PAGES {
            known.clear();
        }
        known.insert(page.clone(), density);
        space.density = Some(density);
        Some(space)
    }

    pub(super) async fn on_screen(&self, node: &Handle, space: Space) -> Result<Rect> {
        Ok(self.calibration(space).to_screen(self.extents(node).await?))
    }

    /// Chromium gives a drop-down's list the box of the drop-down.
    pub(super) fn place_dropped_list(&self, node: &mut Node, scope: Scope) {
        let (own, outer) = (node.bounds, scope.outer);
        let is_one = (self.app.toolkit, node.role, scope.outer_role)
            == (Toolkit::Chromium, Role::Menu, Role::ComboBox);
        if is_one && (own.x, own.y) == (outer.x, outer.y) {
            let is_beside = |menu: &&Rect| menu.distance(outer) <= 2.0 && menu.height > outer.height;
            node.bounds = self.menus.iter().find(is_beside).copied().unwrap_or(own);
        }
    }

    /// Swing tells of an open menu twice: within its title, and within the panel that draws it. Its items are in the
    /// wrong place in both, but they fill that panel.
    pub(super) async fn arrange_swings_layers(
        &self,
        own: &Handle,
        node: &mut Node,
        native_role: u32,
        scope: Scope,
    ) -> Result<()> {
        match (node.role, &node.children[..]) {
            // The topmost comes first.
            _ if native_role == atspi::Role::LayeredPane as u32 => node.children.reverse(),
            _ if native_role == atspi::Role::Window as u32 => {
                node.bounds = self.of_window.to_screen(self.app.window_extents(own).await?);
            }
            (Role::MenuItem | Role::ComboBox, [_, ..]) => {
                node.states.set(State::Expandable, true);
                node.children.retain(|_| node.states.has(State::Editable));
            }
            (Role::Menu, [first, .., last] | [first @ last]) if scope.outer_role == Role::Group => {
                let (first, last) =
                    tokio::try_join!(self.on_screen(first, node.space), self.on_screen(last, node.space))?;
                let (said, real) = (first.joined(last).center(), scope.outer.center());
                node.bounds = scope.outer;
                node.space.shift = Point { x: real.x - said.x, y: real.y - said.y };
            }
            _ => {}
        }
        Ok(())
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

    /// GTK 4.18 tells of a popover as a plain group, with its shadow and in the wrong place. The compositor has it
    /// with its arrow, which points at its parent. True if the node is one.
    pub(super) async fn place_popover(&self, node: &mut Node, scope: Scope) -> Result<bool> {
        let is_around = |menu: &&Rect| node.bounds.width > menu.width && node.bounds.height > menu.height;
        let sticks_out = node.bounds.height > scope.outer.height && node.bounds.y != scope.outer.y;
        let (Role::Group, [child], true) = (node.role, &node.children[..], sticks_out) else {
            return Ok(false);
        };
        if scope.outer_role == Role::ComboBox || !self.menus.iter().any(|menu| is_around(&menu)) {
            return Ok(false);
        }
        let said = self.on_screen(child, node.space).await?;
        let fits = |menu: &&Rect| {
            let spare = [menu.width - said.width, menu.height - said.height];
            spare.iter().all(|it| (-1..=MAX_ARROW).contains(it)) && spare.iter().any(|it| *it <= 1)
        };
        let Some(&menu) = self.menus.iter().filter(is_around).find(fits) else { return Ok(false) };
        let anchor = scope.outer.center();
        let x = if menu.x >= anchor.x { menu.right() - said.width } else { menu.x };
        let y = if menu.y >= anchor.y { menu.bottom() - said.height } else { menu.y };
        node.space.shift.x += x - said.x;
        node.space.shift.y += y - said.y;
        node.space.doubt = Point::default();
        (node.role, node.bounds) = (Role::Menu, menu);
        Ok(true)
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
