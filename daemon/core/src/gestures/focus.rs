//! Giving the target the keyboard focus, and checking that it keeps it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{APP_DEADLINE, Button, Controls, Devices, Operation, POLL, PointerEvent, Runner, keys::chord};
use crate::{
    Error, Reason, Result,
    action::Phrase,
    binding::is_a_field_to_focus,
    geometry::Point,
    ports::ProbeResult,
    scene::{Role, State},
};

/// How far inside a field's right edge a click lands after its text.
const END_MARGIN: i32 = 3;

/// Longer than the closing animations of the usual component libraries.
const POPUP_CLOSING: Duration = Duration::from_millis(450);

/// What must have the focus for a key to go out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Focus {
    Window,
    /// The target, as well as its window.
    Element,
}

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    /// Gives the target the keyboard focus, and returns what can be checked for keeping it.
    pub(super) async fn focus_target(&self) -> Result<Focus> {
        let element = &self.target.element;
        if element.parent.is_none() || (element.is(State::InPopup) && !is_a_field_to_focus(element)) {
            return Ok(Focus::Window);
        }
        if self.is_in_pixels() {
            self.focus_in_pixels().await?;
            return Ok(Focus::Window);
        }
        // A cell hands the focus to its editor at the first key.
        let is_cell = element.role == Role::Cell;
        let focus = if is_cell { Focus::Window } else { Focus::Element };
        if element.is(State::Focused) {
            return Ok(focus);
        }
        let is_editable = element.is(State::Editable);
        // A page's menu may stay open until a click or a key, and then takes the focus back.
        let must_close_a_popup = self.target.is_beside_a_popup && element.role == Role::TextField;
        let needs_click = is_editable && (is_cell || must_close_a_popup);
        let was_asked = !needs_click && self.operate(Operation::Focus).await?;
        if !was_asked {
            if !is_editable {
                return Err(self.unfocusable("Click it instead, or move the focus there with tab."));
            }
            self.click(1).await?;
        }
        match self.wait_for_focus().await {
            // Some editors say yes to the request, and take the focus only from a click.
            Err(error) if error.reason == Reason::FocusDrift && is_editable && was_asked => {
                self.click(1).await?;
                self.wait_for_focus().await?;
            }
            focused => focused?,
        }
        // Losing the focus may have closed it.
        if self.outwait_a_popup().await?
            && !self.is_focused().await?
            && self.operate(Operation::Focus).await?
        {
            self.wait_for_focus().await?;
        }
        // Taking the focus selects a field's text, which typing would then wipe out.
        if is_editable && !is_cell && !self.operate(Operation::CaretToEnd).await? {
            self.send_keys(focus, &[chord(D::CONVENTIONS.to_end)?]).await?;
        }
        Ok(focus)
    }

    /// Gives a page's popup the time to close, and to hand the focus to its button. False if there is none.
    pub(super) async fn outwait_a_popup(&self) -> Result<bool> {
        let deadline = Instant::now() + POPUP_CLOSING;
        while self.target.is_beside_a_popup && Instant::now() < deadline {
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
        Ok(self.target.is_beside_a_popup)
    }

    pub(super) async fn select_text(&self, phrase: &Phrase) -> Result<()> {
        let element = &self.target.element;
        if element.is(State::Editable) {
            self.focus_target().await?;
        }
        if self.operate(Operation::SelectText(phrase.clone())).await? {
            return Ok(());
        }
        Err(Reason::Unsupported.error(
            format!("the app did not take that selection in {}", element.describe()),
            "Select it with keys, a double click or a drag between two points.",
        ))
    }

    /// Pixels do not say where the focus is, so a field is always clicked, after the end of its text.
    async fn focus_in_pixels(&self) -> Result<()> {
        let element = &self.target.element;
        if !element.is(State::Editable) {
            return Err(self.unfocusable("Click it instead, or send the keys to the window."));
        }
        let point = Point { x: element.visible.right() - END_MARGIN, ..self.target.point };
        let end = ProbeResult { point, ..self.target.clone() };
        self.send_at(&end, PointerEvent::Click(Button::Left, 1)).await?;
        // The text may go on beyond the edge.
        if D::CONVENTIONS.chords_are_universal {
            self.send_keys(Focus::Window, &[chord(D::CONVENTIONS.to_end)?]).await?;
        }
        Ok(())
    }

    fn unfocusable(&self, hint: &str) -> Error {
        let element = self.target.element.describe();
        Reason::Unsupported.error(format!("{element} cannot be given the focus without pressing it"), hint)
    }

    pub(super) async fn wait_for_focus(&self) -> Result<()> {
        let deadline = Instant::now() + APP_DEADLINE;
        while !self.is_focused().await? {
            if Instant::now() >= deadline {
                let element = self.target.element.describe();
                return Err(Reason::FocusDrift.drift(format!("{element} did not take the focus")));
            }
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
        Ok(())
    }

    pub(super) async fn is_focused(&self) -> Result<bool> {
        self.controls.is_focused(self.app().await?, &self.target.element.handle).await
    }

    /// Checks the target's focus, if that is asked for. The devices check its window's with each key.
    pub(super) async fn check_focus(&self, focus: Focus) -> Result<()> {
        if focus == Focus::Element && !self.is_focused().await? {
            let element = self.target.element.describe();
            return Err(Reason::FocusDrift.drift(format!("the focus left {element}")));
        }
        Ok(())
    }
}
