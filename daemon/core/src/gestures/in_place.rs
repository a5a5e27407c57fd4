//! Editing a cell or an item of a view, in the editor that opens over it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{
    APP_DEADLINE, Controls, Devices, Editor, EditorWatch, POLL, Runner, focus::Focus, keys::chord,
    text::keys_over_selection,
};
use crate::{
    Reason, Result,
    ports::ProbeResult,
    scene::{Accepts, Element, Handle, Role, State, States},
};

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    /// Nothing is typed until an editor has the focus, since a view takes letters for a search and Enter to open.
    pub(super) async fn edit_in_place(&self, text: &str) -> Result<()> {
        let cell = &self.target.element;
        let mut watch = self.controls.watch_for_editor(self.app().await?, &cell.handle).await?;
        if let Some(watch) = &mut watch {
            match self.open_editor(&mut **watch).await? {
                Some(Editor::Field(handle, role)) => return self.fill_editor(handle, role, text).await,
                Some(Editor::Unseen) => return self.type_in_unseen_editor(&mut **watch, text).await,
                None => {}
            }
        }
        Err(Reason::CandidateInvalid.error(
            format!("{} opened no field to type in, so its text is as it was", cell.describe()),
            "It may be read-only, or be edited elsewhere. Read the window.",
        ))
    }

    async fn type_in_unseen_editor(&self, watch: &mut dyn EditorWatch, text: &str) -> Result<()> {
        for key in keys_over_selection(text)?.into_iter().chain([chord("enter")?]) {
            if watch.editor().await?.is_none() {
                let cell = self.target.element.describe();
                return Err(Reason::FocusDrift.drift(format!("the editor of {cell} closed early")));
            }
            self.send_keys(Focus::Window, &[key]).await?;
        }
        Ok(())
    }

    async fn fill_editor(&self, handle: Handle, role: Role, text: &str) -> Result<()> {
        let cell = &self.target.element;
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

    async fn open_editor(&self, watch: &mut dyn EditorWatch) -> Result<Option<Editor>> {
        let edits_on_a_click = self.quirks().await?.edits_on_a_click;
        self.click(1).await?;
        // A click on the selected cell may open it, once it cannot become a double click.
        let must_pause = edits_on_a_click || self.target.element.is(State::Selected);
        let pause = if must_pause { D::CONVENTIONS.double_click_time } else { Duration::ZERO };
        if let Some(editor) = self.wait_for_editor(watch, pause).await? {
            return Ok(Some(editor));
        }
        if edits_on_a_click {
            self.click(1).await?;
        } else {
            self.press_in_window("f2").await?;
        }
        self.wait_for_editor(watch, APP_DEADLINE).await
    }

    async fn wait_for_editor(
        &self,
        watch: &mut dyn EditorWatch,
        patience: Duration,
    ) -> Result<Option<Editor>> {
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
