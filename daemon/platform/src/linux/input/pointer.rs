//! The gestures of the pointer.

use std::time::Duration;

use foreclick_core::{
    Reason, Result,
    action::Direction,
    binding::Sighting,
    desktop::Window,
    geometry::Point,
    scene::{Role, State},
};
use tokio::time::{Instant, sleep};

use super::{APP_DEADLINE, Hands, POLL};
use crate::linux::{
    atspi::{Control, Toolkit},
    covers::OWN_POPUP,
};

const NOTCH_PIXELS: f64 = 30.0;

const LEFT_BUTTON: u8 = 1;
const RIGHT_BUTTON: u8 = 3;

/// A second click this soon after the first would open an item, not select it.
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(450);

/// A drop needs the app to have seen the pointer on its way, and resting at the end.
const DRAG_STEPS: i32 = 10;
const DRAG_STEP: Duration = Duration::from_millis(15);
const DRAG_REST: Duration = Duration::from_millis(150);

impl Hands<'_> {
    /// For what a compositor cannot tell.
    async fn check_is_in_window(&self) -> Result<()> {
        let Sighting { window, element, .. } = self.sighting;
        if !self.input.display.is_wayland() || element.parent.is_none() || element.look.is_some() {
            return Ok(());
        }
        let Some(frame) = self.input.finder.frame(window).await? else { return Ok(()) };
        if frame.is_under_a_bubble(self.sighting).await? {
            return Err(Reason::SceneDrift.drift(format!("{} is covered by {OWN_POPUP}", element.describe())));
        }
        // GTK 4 reports some popovers as if they lay in the window, and only its own hit test tells them apart.
        let may_be_misplaced = frame.hides_menus && frame.app.toolkit == Toolkit::Gtk4;
        if may_be_misplaced && frame.obstacle(&frame.node, self.sighting).await?.is_some() {
            return Err(Reason::Unsupported.error(
                format!("neither the app nor the compositor tells where {} is", element.describe()),
                "Reach it with keys.",
            ));
        }
        Ok(())
    }

    async fn push(&self, button: u8, times: usize) -> Result<()> {
        self.check_is_in_window().await?;
        let (permit, sighting) = (self.permit.clone(), self.sighting.clone());
        self.input.display.run(move |system| system.click(&permit, &sighting, button, times)).await?;
        // The click has gone out, so whatever follows is for verification to report.
        let _ = self.see_released(&self.sighting.window).await;
        Ok(())
    }

    /// A window manager holds a press back until it has seen it. Meanwhile the next input would be refused,
    /// as if the person held the button.
    async fn see_released(&self, window: &Window) -> Result<bool> {
        let deadline = Instant::now() + APP_DEADLINE;
        while self.input.display.on_x11(|server| server.is_button_down()).await? == Some(true)
            && Instant::now() < deadline
        {
            self.permit.check_brake()?;
            sleep(POLL).await;
        }
        self.input.catch_up(window).await
    }

    pub(super) async fn click(&self, times: usize) -> Result<()> {
        self.push(LEFT_BUTTON, times).await
    }

    pub(super) async fn click_and_let_go(&self, times: usize) -> Result<()> {
        let element = &self.sighting.element;
        // On Wayland the pointer rests before the click. GTK 3 opens a submenu meanwhile, and a click would close it.
        let opens_by_itself = self.input.display.is_wayland()
            && element.role == Role::MenuItem
            && element.is(State::InPopup)
            && element.is(State::Expandable)
            && self.app().await?.toolkit == Toolkit::Gtk3;
        self.click(if opens_by_itself { 0 } else { times }).await?;
        if matches!(element.role, Role::ListItem | Role::TreeItem | Role::Cell) {
            sleep(DOUBLE_CLICK_TIME).await;
        }
        Ok(())
    }

    pub(super) async fn right_click(&self) -> Result<()> {
        self.push(RIGHT_BUTTON, 1).await
    }

    pub(super) async fn wheel(&self, direction: Direction, notches: u32) -> Result<()> {
        if let Some(node) = &self.sighting.scroll_bar {
            let pixels = f64::from(notches)
                * if matches!(direction, Direction::Up | Direction::Left) {
                    -NOTCH_PIXELS
                } else {
                    NOTCH_PIXELS
                };
            if (Control { app: &*self.app().await?, node, permit: self.permit }).slide_by(pixels).await? {
                return Ok(());
            }
        }
        let button = match direction {
            Direction::Up => 4,
            Direction::Down => 5,
            Direction::Left => 6,
            Direction::Right => 7,
        };
        self.push(button, notches as usize).await
    }

    /// If it cannot end where it should, the thing is put back where it was.
    pub(super) async fn drag_to(&self, end: &Sighting) -> Result<()> {
        let (permit, start, display) = (self.permit.clone(), self.sighting.clone(), &self.input.display);
        let (from, to) = (start.point, end.point);
        display.run(move |system| system.hold(&permit, &start, LEFT_BUTTON)).await?;
        let carried = self.carry(from, end).await;
        let place = if carried.is_ok() { to } else { from };
        let released = display.run(move |system| system.let_go(place, LEFT_BUTTON)).await;
        let _ = self.see_released(&end.window).await;
        carried.and(released)
    }

    async fn carry(&self, from: Point, end: &Sighting) -> Result<()> {
        let (display, to) = (&self.input.display, end.point);
        for step in (1..=DRAG_STEPS).chain([DRAG_STEPS; 2]) {
            let along = |from: i32, to: i32| from + (to - from) * step / DRAG_STEPS;
            let (permit, point) =
                (self.permit.clone(), Point { x: along(from.x, to.x), y: along(from.y, to.y) });
            display.run(move |system| system.glide(&permit, point)).await?;
            sleep(if step == DRAG_STEPS { DRAG_REST } else { DRAG_STEP }).await;
        }
        let (id, bounds) = (end.window.id, end.window.bounds);
        let is_as_it_was = display
            .run(move |system| Ok(system.is_active(id)? && system.framing(id)?.without_shadow == bounds))
            .await?;
        self.permit.checkpoint()?;
        is_as_it_was
            .then_some(())
            .ok_or_else(|| Reason::FocusDrift.drift("the window moved or lost the focus during the drag"))
    }
}
