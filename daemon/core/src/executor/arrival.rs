//! Clicking. Our own moves can change what a click would hit, so the pointer goes there first.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::{Attempt, MAX_FOLLOWS, control::Located};
use crate::{
    Reason, Result,
    action::Action,
    binding::{self, ControlBinding, Probed},
    desktop::Window,
    geometry::Rect,
    permit::{Gesture, InputReceipt, Permit, Preparation},
    ports::ProbeResult,
    scene::{Role, State, walk::Extent},
};

/// How many popups may be open, one from the other, and how long each may take to close.
const MAX_POPUPS: usize = 4;
const CLOSING: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(15);

/// What the pointer brings up is laid out only with the app's next frame, and until then has no box.
const TWO_FRAMES: Duration = Duration::from_millis(35);

impl Attempt<'_> {
    /// Moves the pointer to the control, and probes it with the pointer there.
    pub(super) async fn arrive(&mut self, binding: &ControlBinding, mut located: Located) -> Result<Located> {
        let mut binding = binding.after_our_own_move();
        binding.follow(located.control.element.visible);
        if self.close_popups_in_the_way(&binding, &located.control).await? {
            located = self.locate(&binding, false).await?;
        }
        if let Some(ready_at) = binding.ready_at.filter(|at| *at > Instant::now()) {
            self.approved.stop().unless_fired(sleep_until(ready_at)).await?;
            located = self.locate(&binding, false).await?;
        }
        for _ in 0..MAX_FOLLOWS {
            let point = located.control.point;
            self.point_at(located.control).await?;
            located = self.locate(&binding, false).await?;
            if located.control.point == point {
                return Ok(located);
            }
            binding.follow(located.control.element.visible);
        }
        Err(Reason::SceneDrift.drift(format!("{} moves away from the pointer", binding.element.describe())))
    }

    /// The same for a target that was bound from a reading of just now, which a probe before the move would only
    /// repeat. `None` wherever anything may be in the way.
    pub(super) async fn arrive_at_once(&mut self, binding: &ControlBinding) -> Result<Option<Located>> {
        let Some(aimed) = binding.aim_as_just_read(&self.executor.reader()).await else { return Ok(None) };
        let point = aimed.point;
        if self.point_at(aimed).await.is_err() {
            return Ok(None);
        }
        let located = self.locate(&binding.after_our_own_move(), false).await?;
        if located.control.point == point && !located.scene.window.menu_open() {
            return Ok(Some(located));
        }
        self.arrive(binding, located).await.map(Some)
    }

    async fn point_at(&self, target: Probed<ProbeResult>) -> Result<()> {
        let receipt = InputReceipt::default();
        let permit = Permit::prepare(self.lock, &self.recorded, Preparation::Point(target), &receipt);
        self.executor.drivers.input.perform(permit).await?;
        self.approved.stop().unless_fired(sleep(TWO_FRAMES)).await
    }

    /// A mode such as a colour picker's takes every click and key, and shows only by holding the pointer.
    pub(super) async fn check_no_mode_takes_the_input(&self, binding: &ControlBinding) -> Result<()> {
        let ends_a_mode = binding.action == Action::Key("escape".parse()?);
        if ends_a_mode
            || matches!(binding.action, Action::ActivateWindow | Action::MaximizeWindow | Action::CloseWindow)
        {
            return Ok(());
        }
        let focus = &self.executor.ports.focus;
        let deadline = Instant::now() + CLOSING;
        while focus.is_pointer_grabbed().await? {
            let has_a_menu_open = binding.find_window(&focus.desktop().await?)?.menu_open();
            if has_a_menu_open || self.executor.drivers.keyboard.recent_input().await.is_dragging {
                break;
            }
            let is_of_a_menu = matches!(
                binding.element.role,
                Role::MenuItem | Role::ListItem | Role::ComboBox | Role::CheckBox | Role::RadioButton
            );
            if (is_of_a_menu || matches!(binding.action, Action::Key(_)))
                && binding::probe_open_menu(binding, &self.executor.reader()).await?.is_some()
            {
                break;
            }
            if Instant::now() >= deadline {
                return Err(Reason::FocusDrift.error(
                    "something holds the pointer, as a colour picker or another app's menu does, and would get the input",
                    "Press escape to end that, and try again.",
                ));
            }
            self.approved.stop().unless_fired(sleep(POLL)).await?;
        }
        Ok(())
    }

    /// A list of suggestions takes all keys, and hands them to the field that it is for.
    pub(super) async fn close_suggestions(
        &mut self,
        binding: &ControlBinding,
        at: &ProbeResult,
    ) -> Result<Located> {
        self.close_popups_in_the_way(binding, at).await?;
        let located = self.locate(&binding.after_our_own_move(), false).await?;
        if located.scene.window.menu_open() {
            return Err(binding::menu_holds_the_keyboard());
        }
        Ok(located)
    }

    /// A completion list or a menu that holds the pointer would use the click up to close. True if any was open.
    async fn close_popups_in_the_way(&mut self, binding: &ControlBinding, at: &ProbeResult) -> Result<bool> {
        let element = &at.element;
        // A click on what has opened the popup is meant to close it.
        let is_its_opener = element.is(State::Expanded)
            || (element.is(State::Expandable) && element.is(State::Selected))
            || (element.role == Role::Button && element.is(State::Checked));
        if !at.window.menu_open() || element.is(State::InPopup) || is_its_opener {
            return Ok(false);
        }
        let focus = &self.executor.ports.focus;
        for closed in 0..MAX_POPUPS {
            let open = binding::probe_open_menu(binding, &self.executor.reader()).await?;
            let Some(window) = open else { return Ok(closed > 0) };
            if !focus.is_pointer_grabbed().await?
                && !self.has_a_list_that_takes_a_click(&window.window).await?
            {
                return Ok(closed > 0);
            }
            let menus = window.window.menus.clone();
            self.send(Gesture::Key("escape".parse()?), window).await?;
            // A second Escape that found no popup would close the dialog.
            if !self.have_changed(binding, &menus).await? {
                break;
            }
        }
        Err(Reason::SceneDrift.error(
            format!("an open list or menu would take the click that is meant for {}", element.describe()),
            "Choose from it or close it, and try again.",
        ))
    }

    /// A tool tip is a popup too, and leaves both the click and Escape to the window.
    async fn has_a_list_that_takes_a_click(&self, window: &Window) -> Result<bool> {
        if !self.executor.ports.focus.do_lists_take_a_click(window).await? {
            return Ok(false);
        }
        let whole = self.executor.reader().read_tree(window, &Extent::Whole).await?;
        Ok(whole.elements().iter().any(|it| it.is(State::InPopup) && it.role.is_actionable()))
    }

    async fn have_changed(&self, binding: &ControlBinding, menus: &[Rect]) -> Result<bool> {
        let deadline = Instant::now() + CLOSING;
        // Some menus are known only from the tree.
        let reader = self.executor.reader();
        while binding::probe_open_menu(binding, &reader).await?.is_some_and(|open| open.window.menus == menus)
        {
            if Instant::now() >= deadline {
                return Ok(false);
            }
            self.approved.stop().unless_fired(sleep(POLL)).await?;
        }
        Ok(true)
    }
}
