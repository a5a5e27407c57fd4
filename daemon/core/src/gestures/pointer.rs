//! The gestures of the pointer.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{APP_DEADLINE, Button, Controls, Devices, Drag, Operation, POLL, PointerEvent, Runner};
use crate::{
    Dispatched, Reason, Result,
    action::Direction,
    geometry::Point,
    ports::ProbeResult,
    scene::{Role, State},
};

/// A drop needs the app to have seen the pointer on its way, and resting at the end.
const DRAG_STEP: Duration = Duration::from_millis(15);
const DRAG_REST: Duration = Duration::from_millis(150);
const DRAG_RESTS: usize = 3;
const LIGHTING: Duration = Duration::from_millis(700);
const FEW_CORNERS: usize = 8;

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    pub(super) async fn send(&self, event: PointerEvent) -> Result<()> {
        self.send_at(self.target, event).await
    }

    pub(super) async fn send_at(&self, at: &ProbeResult, event: PointerEvent) -> Result<()> {
        self.devices.send(self.permit, at, event, self.held).await?;
        // The event has gone out, so any other trouble is for verification to report.
        if matches!(self.wait_until_taken().await, Ok(false)) && event != PointerEvent::Move {
            let hint = "It may still land. Read the window once the desktop responds again.";
            let error = Reason::AppUnresponsive.error("the window manager is holding the click back", hint);
            return Err(error.or_dispatched(Dispatched::Unknown));
        }
        Ok(())
    }

    /// A window manager holds a press back until it has seen it. Meanwhile the next input would be refused,
    /// as if the person held the button. False if it is still held back.
    async fn wait_until_taken(&self) -> Result<bool> {
        let deadline = Instant::now() + APP_DEADLINE;
        while self.devices.is_button_down().await? {
            if Instant::now() >= deadline {
                return Ok(false);
            }
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
        self.devices.catch_up(&self.target.window).await?;
        Ok(true)
    }

    pub(super) async fn click(&self, times: usize) -> Result<()> {
        self.send(PointerEvent::Click(Button::Left, times)).await
    }

    /// Clicks, and returns once a further click would count by itself.
    pub(super) async fn click_and_settle(&self, times: usize) -> Result<()> {
        let element = &self.target.element;
        let has_submenu =
            element.role == Role::MenuItem && element.is(State::InPopup) && element.is(State::Expandable);
        if has_submenu && self.quirks().await?.opens_submenus_on_hover {
            return self.send(PointerEvent::Move).await;
        }
        if element.role == Role::MenuItem && !self.is_in_pixels() {
            self.wait_until_lit().await?;
        }
        self.click(times).await?;
        // A drop-down's option goes with its list, so no second click can reach it.
        let closes_its_list = element.role == Role::ListItem && element.is(State::InPopup);
        if matches!(element.role, Role::ListItem | Role::TreeItem | Role::Cell) && !closes_its_list {
            sleep(D::CONVENTIONS.double_click_time).await;
        }
        Ok(())
    }

    /// The pointer has arrived, so an item that is where its app says lights up.
    async fn wait_until_lit(&self) -> Result<()> {
        let item = &self.target.element;
        let deadline = Instant::now() + LIGHTING;
        while self.controls.may_be_elsewhere(self.app().await?, &item.handle).await? {
            if Instant::now() >= deadline {
                let cause = format!("the app does not tell where {} is", item.describe());
                return Err(
                    Reason::Unsupported.error(cause, "Go to it with the arrow keys, and press enter.")
                );
            }
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
        Ok(())
    }

    pub(super) async fn scroll(&self, direction: Direction, notches: u32) -> Result<()> {
        if let Some(bar) = &self.target.scroll_bar
            && self.held.is_empty()
        {
            let operation = Operation::ScrollBy(direction, notches);
            if self.controls.operate(self.permit, self.app().await?, bar, operation).await? {
                return Ok(());
            }
        }
        self.send(PointerEvent::Wheel(direction, notches)).await
    }

    pub(super) async fn unfold(&self, open: bool) -> Result<()> {
        let role = self.target.element.role;
        let opens_a_menu = matches!(role, Role::ComboBox | Role::MenuItem);
        // GTK 3 keeps a menu open if its title is clicked soon after it has opened.
        if opens_a_menu && !open {
            return self.press_in_window("escape").await;
        }
        // Asking for a menu to open can block until it closes.
        if !opens_a_menu && self.operate(Operation::Unfold { open, role }).await? {
            return Ok(());
        }
        // Qt leaves the editor of an item out of its tree.
        if self.target.element.accepts.is_edited_in_place() && self.devices.is_over_a_field().await? {
            return Err(Reason::SceneDrift.error(
                format!(
                    "{} is covered by the field in which it is being edited",
                    self.target.element.describe()
                ),
                "End the edit with enter or escape, and try again.",
            ));
        }
        self.click(1).await?;
        // A click only selects a tree's item. If it has not even done that, the key would go elsewhere.
        if !role.is_option() {
            return Ok(());
        }
        match self.wait_for_focus().await {
            Err(error) if error.reason == Reason::FocusDrift => Ok(()),
            Err(error) => Err(error),
            Ok(()) => self.press_in_window(if open { "right" } else { "left" }).await,
        }
    }

    /// If it cannot end where it should, the thing is put back where it was.
    pub(super) async fn drag_to(&self, end: &ProbeResult, via: &[Point]) -> Result<()> {
        let drag = Drag { button: Button::Left, from: self.target.point, to: end.point, held: self.held };
        let held = self.devices.hold(self.permit, self.target, drag).await?;
        let carried = self.carry(&held, drag, via, end).await;
        let released = match carried {
            Ok(()) => self.devices.finish_drag(held).await,
            Err(_) => self.devices.cancel_drag(held).await,
        };
        let _ = self.wait_until_taken().await;
        carried.and(released)
    }

    /// Moves the held pointer to the drag's end, and returns once it may be released there.
    async fn carry(&self, held: &D::Held, drag: Drag, via: &[Point], end: &ProbeResult) -> Result<()> {
        let window = &self.target.window;
        let corners: Vec<Point> = [&[drag.from], via, &[drag.to]].concat();
        // A path of many points needs fewer between each two.
        let stride = if via.len() > FEW_CORNERS { 5 } else { 1 };
        let legs = corners.windows(2).map(|leg| Drag { from: leg[0], to: leg[1], ..drag });
        let way: Vec<Point> = legs.flat_map(|leg| leg.path().step_by(stride).skip(1)).collect();
        let steps = way.into_iter().map(|point| (point, DRAG_STEP));
        for (point, pause) in steps.chain([(drag.to, DRAG_REST); DRAG_RESTS]) {
            self.devices.move_held(self.permit, held, point).await?;
            sleep(pause).await;
            if self.devices.bounds_if_active(window).await? != Some(window.bounds) {
                return Err(Reason::FocusDrift.drift("the window moved or lost the focus during the drag"));
            }
        }
        if !end.window.is_same(window) && !self.devices.is_in_place(end).await? {
            return Err(Reason::SceneDrift.drift(format!("{} moved during the drag", end.window.describe())));
        }
        self.permit.checkpoint()
    }
}
