//! Choosing the point for an action on a control, and checking that the pointer would reach the control there.

use super::{ControlBinding, Probed, wheel_point};
use crate::{
    Error, Reason, Result,
    action::Action,
    desktop::{Desktop, Surface, Window},
    geometry::Point,
    lock,
    ports::{FocusProbe, ProbeResult},
    scene::{Accepts, Element, Role, Scene, State, scrolling::Spot},
    scene_reader::{ReadPorts, SceneReader},
};

/// Each halves the way from the middle of a control to its corner.
const MAX_STEPS_INWARD: usize = 3;
/// From the start of an item to the middle of its check box.
const TICK_INSET: i32 = 10;

fn covered(element: &Element, by: &str) -> Error {
    Reason::SceneDrift.drift(format!("{} is covered by {by}", element.describe()))
}

/// Checks that the window server would give the point to the element's window, or to its popup.
fn check_surface(surface: Surface, desktop: &Desktop, window: &Window, element: &Element) -> Result<()> {
    let is_in_a_popup = element.is(State::InPopup);
    match surface {
        Surface::Window(id) if id == window.id && !is_in_a_popup => Ok(()),
        Surface::Popup { pid }
            if pid == window.process.pid && (is_in_a_popup || element.parent.is_none()) =>
        {
            Ok(())
        }
        _ if is_in_a_popup => Err(Reason::SceneDrift.drift("the menu has closed or is covered")),
        Surface::Window(id) => {
            Err(covered(element, &desktop.window(id).map_or_else(|| "a window".into(), Window::describe)))
        }
        Surface::Popup { .. } => Err(covered(element, "a menu or a popup")),
        Surface::Nothing => {
            let cause = format!("{} is off the screen", element.describe());
            Err(Reason::SceneDrift.error(cause, "Maximize its window, or move it into view."))
        }
    }
}

impl ControlBinding {
    /// The first point that reaches `element`. A page has been asked about `expected` already.
    pub(super) async fn aim_at(
        &self,
        reader: &SceneReader<'_>,
        desktop: &Desktop,
        window: &Window,
        scene: &Scene,
        element: &Element,
        expected: Point,
    ) -> Result<ProbeResult> {
        let ReadPorts { focus, finder, camera, .. } = reader.ports;
        let is_above_page =
            element.is(State::InPopup) || matches!(self.action, Action::Scroll(..) | Action::SelectText(_));
        let page = self.page.as_ref().filter(|page| **page != element.handle && !is_above_page);
        let mut spots = self.spots(scene, element)?;
        let known = lock(&self.off_center).map(|offset| offset.placed_in(element.visible));
        spots.sort_by_key(|spot| Some(spot.point) != known);

        let mut refusal = None;
        for spot in spots {
            let (point, surface) = self.on_the_screen(&**focus, scene, element, &spot).await?;
            // Such a popup is closed first, and the control is then probed again.
            let is_to_be_closed =
                self.is_text_beside_a_popup(window) && surface == Surface::Popup { pid: window.process.pid };
            if let Err(error) = check_surface(surface, desktop, window, element)
                && !is_to_be_closed
            {
                return Err(refusal.unwrap_or(error));
            }
            if let Some(pin) = &self.pin {
                pin.check_pixels(&**camera, window, point).await?;
            }
            let probed = ProbeResult {
                window: window.clone(),
                element: element.clone(),
                point,
                scroll_bar: spot.scroll_bar,
                is_beside_a_popup: false,
            };
            let Some(page) = page else { return Ok(probed) };
            if point != expected || refusal.is_some() {
                finder.catch_up_with_page(window, page, point).await?;
            }
            let Some(obstacle) = finder.obstacle(page, &probed).await? else {
                if refusal.is_some() {
                    *lock(&self.off_center) = Some(spot.point.relative_to(element.visible));
                }
                return Ok(probed);
            };
            refusal.get_or_insert_with(|| covered(element, &obstacle));
        }
        Err(refusal.unwrap_or_else(|| Error::internal("a control had no point to try")))
    }

    /// Where the pointer is to go, by the reading that this was bound from. It is no leave to press there. `None`
    /// unless that reading is of just now, nobody has been asked since, and the way is plainly clear.
    pub async fn aim_as_just_read(&self, reader: &SceneReader<'_>) -> Option<Probed<ProbeResult>> {
        let ReadPorts { focus, finder, activity, .. } = reader.ports;
        let is_plain = self.destination.is_none() && self.pin.is_none() && self.ready_at.is_none();
        let scene = self.contents.as_ref().filter(|_| self.is_unasked && is_plain)?.scene();
        if !activity.was_just_read(scene)
            || scene.window.menu_open()
            || scene.is_behind_a_popover(&self.element)
        {
            return None;
        }
        let probed = ProbeResult {
            window: scene.window.clone(),
            element: self.element.clone(),
            point: self.spots(scene, &self.element).ok()?.first()?.point,
            scroll_bar: None,
            is_beside_a_popup: false,
        };
        let is_reached = focus.surface_at(probed.point).await.ok()? == Surface::Window(scene.window.id);
        let is_covered = match &self.page {
            Some(page) => finder.obstacle(page, &probed).await.ok()?.is_some(),
            None => false,
        };
        (is_reached && !is_covered && !self.was_found_in_pixels()).then_some(Probed(probed))
    }

    /// The places to try, the best first.
    fn spots(&self, scene: &Scene, element: &Element) -> Result<Vec<Spot>> {
        let area = element.visible;
        if let Some(pin) = &self.pin {
            return Ok(vec![pin.locate(scene, element)?.into()]);
        }
        // No point shows that, and Space would get past it.
        if let Some(dialog) = scene.dialog_over(element).filter(|_| element.accepts == Accepts::Space) {
            return Err(covered(element, &dialog.describe()));
        }
        let points = match self.action {
            Action::Scroll(direction, _) => return Ok(vec![wheel_point(scene, element, direction)?]),
            Action::Expand | Action::Collapse | Action::Menu(_) | Action::Select(Some(_))
                if scene.is_a_native_opener(element) =>
            {
                scene.opening_point(element).map(|point| vec![point])
            }
            Action::Check | Action::Uncheck if element.accepts == Accepts::EditOrTick => {
                let tick = Point { x: element.bounds.x + TICK_INSET, y: area.center().y };
                if !area.contains(tick) || scene.element_at(tick).handle != element.handle {
                    let cause = format!("the start of {} is out of view or covered", element.describe());
                    return Err(Reason::SceneDrift.error(cause, "Scroll to the left, and try again."));
                }
                Ok(vec![tick])
            }
            _ => scene.click_points(element),
        };
        let presses_nothing_there = match self.action {
            Action::SelectText(_) => true,
            Action::Select(Some(_)) => element.role != Role::ComboBox,
            _ => element.parent.is_none() || element.accepts == Accepts::Path,
        };
        match points {
            Ok(points) => Ok(points.into_iter().map(Spot::from).collect()),
            Err(_) if presses_nothing_there => Ok(vec![area.center().into()]),
            Err(obstacle) => Err(covered(element, &obstacle.describe())),
        }
    }

    /// A window may be larger than the screen, with only its upper left part on it.
    async fn on_the_screen(
        &self,
        focus: &dyn FocusProbe,
        scene: &Scene,
        element: &Element,
        spot: &Spot,
    ) -> Result<(Point, Surface)> {
        let is_exact = self.pin.is_some() || spot.scroll_bar.is_some();
        let mut point = spot.point;
        let mut surface = focus.surface_at(point).await?;
        for _ in 0..MAX_STEPS_INWARD {
            let corner = element.visible;
            let nearer = Point { x: point.x.midpoint(corner.x), y: point.y.midpoint(corner.y) };
            let is_as_good = element.parent.is_none() || scene.element_at(nearer).handle == element.handle;
            if surface != Surface::Nothing || is_exact || !is_as_good {
                break;
            }
            (point, surface) = (nearer, focus.surface_at(nearer).await?);
        }
        Ok((point, surface))
    }
}
