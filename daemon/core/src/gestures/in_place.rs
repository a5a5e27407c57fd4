//! Editing a cell or an item of a view, in the editor that opens over it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{
    APP_DEADLINE, Controls, Devices, Editor, EditorWatch, Operation, POLL, Runner, focus::Focus, keys::chord,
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
            format!("{} was clicked, but opened no field, so nothing was typed", cell.describe()),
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
        entered?;
        self.check_has_closed(&editor).await
    }

    /// In an editor of several lines, Enter may only have begun another.
    async fn check_has_closed(&self, editor: &Runner<'_, D, C>) -> Result<()> {
        let now = editor.field_text().await?;
        if !(editor.is_focused().await? && now.is_some_and(|now| now.text.ends_with('\n'))) {
            return Ok(());
        }
        editor.send_keys(Focus::Element, &[chord("backspace")?]).await?;
        let cause = format!(
            "the editor of {} has the text, but Enter does not close it",
            self.target.element.describe()
        );
        Err(Reason::Unsupported
            .error(cause, "Finish the edit as the app wants, as with tab or a click elsewhere."))
    }

    async fn open_editor(&self, watch: &mut dyn EditorWatch) -> Result<Option<Editor>> {
        let edits_on_a_click = self.quirks().await?.edits_on_a_click;
        if edits_on_a_click {
            // The watch must see the view with the focus, to see it lose that.
            self.operate(Operation::Focus).await?;
            watch.editor().await?;
        }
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
