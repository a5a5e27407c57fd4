//! Editing a cell or an item of a view, in the editor that opens over it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{APP_DEADLINE, Controls, Devices, EditorWatch, Operation, POLL, Runner};
use crate::{
    Reason, Result,
    ports::ProbeResult,
    scene::{Accepts, Element, Handle, Role, State, States},
};

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    /// Nothing is typed until an editor has the focus, since a view takes letters for a search and Enter to open.
    pub(super) async fn edit_in_place(&self, text: &str) -> Result<()> {
        let cell = &self.target.element;
        let Some((handle, role)) = self.open_editor().await? else {
            return Err(Reason::CandidateInvalid.error(
                format!("{} opened no field to type in, so its text is as it was", cell.describe()),
                "It may be read-only, or be edited elsewhere. Read the window.",
            ));
        };
        let element = Element {
            handle,
            role,
            value: Some(String::new()),
            accepts: Accepts::AsUsual,
            states: States::from_iter([State::Enabled, State::Editable, State::Focused]),
            ..cell.clone()
        };
        let target = ProbeResult { element, ..self.target.clone() };
        let editor = self.on(&target);
        let entered = editor.replace(&format!("{text}\n")).await;
        // Left open, it would keep the wrong text when it lost the focus.
        if entered.as_ref().is_err_and(|error| error.reason == Reason::ValueMismatch)
            && editor.is_focused().await?
        {
            self.press_in_window("escape").await?;
            let cause = format!("{} does not take that text, and is as it was", cell.describe());
            return Err(Reason::ValueMismatch.error(cause, "Give a value of the kind that its column holds."));
        }
        entered
    }

    async fn open_editor(&self) -> Result<Option<(Handle, Role)>> {
        let watch = self.controls.watch_for_editor(self.app().await?, &self.target.element.handle).await?;
        let Some(mut watch) = watch else { return Ok(None) };
        if !self.operate(Operation::Edit).await? {
            self.click(1).await?;
            // A click on the selected cell may open it, once it cannot become a double click.
            let is_selected = self.target.element.is(State::Selected);
            let patience = if is_selected { D::CONVENTIONS.double_click_time } else { Duration::ZERO };
            if let Some(editor) = self.wait_for_editor(&mut *watch, patience).await? {
                return Ok(Some(editor));
            }
            self.press_in_window("f2").await?;
        }
        self.wait_for_editor(&mut *watch, APP_DEADLINE).await
    }

    async fn wait_for_editor(
        &self,
        watch: &mut dyn EditorWatch,
        patience: Duration,
    ) -> Result<Option<(Handle, Role)>> {
        let deadline = Instant::now() + patience;
        loop {
            let editor = watch.editor().await?;
            if editor.is_some() || Instant::now() >= deadline {
                return Ok(editor);
            }
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
    }
}
