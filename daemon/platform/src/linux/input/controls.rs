//! Controls through AT-SPI, and what sets each toolkit apart.

use std::{ops::RangeInclusive, sync::Arc};

use async_trait::async_trait;
use foreclick_core::{
    Reason, Result,
    desktop::Window,
    gestures::{Controls, EditorWatch, FieldText, MomentPart, Operation, Quirks},
    passage::Reading,
    permit::Permit,
    scene::Handle,
};

use crate::linux::{
    atspi::{App, Control, HeardEditors, Toolkit},
    finder::Finder,
};

pub struct AtspiControls {
    pub finder: Arc<Finder>,
}

#[async_trait]
impl Controls for AtspiControls {
    type App = Arc<App>;

    async fn open(&self, window: &Window) -> Result<Arc<App>> {
        let frame = self.finder.frame(window).await?;
        Ok(frame.ok_or_else(|| Reason::SceneDrift.drift("the window can no longer be read"))?.app)
    }

    fn quirks(&self, app: &Arc<App>) -> Quirks {
        Quirks {
            // Qt answers a ping before it has handled the key that came first.
            echoes_keys_late: matches!(app.toolkit, Toolkit::Chromium | Toolkit::Qt),
            garbles_fast_keys: false,
            types_numbers: app.toolkit.is_browser() || app.is_libreoffice,
            slides_unseen: app.toolkit == Toolkit::Gecko,
            completes_cells: app.is_libreoffice,
            writes_unseen: app.toolkit == Toolkit::Qt,
            takes_code_points: !matches!(app.toolkit, Toolkit::Qt | Toolkit::Swing | Toolkit::Other),
            edits_end_with_a_key: matches!(app.toolkit, Toolkit::Gtk3 | Toolkit::Gtk4) && !app.is_libreoffice,
            edits_on_a_click: app.toolkit == Toolkit::Gtk3,
            opens_submenus_on_hover: app.toolkit == Toolkit::Gtk3,
        }
    }

    async fn is_focused(&self, app: &Arc<App>, node: &Handle) -> Result<bool> {
        app.has_the_keys(node).await
    }

    async fn text_length(&self, app: &Arc<App>, node: &Handle) -> Result<Option<usize>> {
        Ok(app.text_length(node).await?.and_then(|length| length.try_into().ok()))
    }

    async fn field_text(&self, app: &Arc<App>, node: &Handle) -> Result<Option<FieldText>> {
        let text = app.field_text(node, true).await?;
        Ok(text.map(|(text, _)| text))
    }

    async fn range(&self, app: &Arc<App>, node: &Handle) -> Result<Option<RangeInclusive<f64>>> {
        app.range(node).await
    }

    async fn may_be_elsewhere(&self, app: &Arc<App>, node: &Handle) -> Result<bool> {
        app.may_be_elsewhere(node).await
    }

    async fn moment_parts(&self, app: &Arc<App>, node: &Handle) -> Result<Vec<MomentPart>> {
        app.moment_parts(node).await
    }

    async fn watch_for_editor(&self, app: &Arc<App>, cell: &Handle) -> Result<Option<Box<dyn EditorWatch>>> {
        let events = self.finder.bus.listen_to(app.clone(), Default::default()).await?;
        Ok(Some(Box::new(HeardEditors::new(app.clone(), cell.clone(), events).await?)))
    }

    async fn number(&self, app: &Arc<App>, node: &Handle) -> Result<Option<f64>> {
        app.number(node).await
    }

    async fn read_scrolling(
        &self,
        permit: &Arc<Permit>,
        app: &Arc<App>,
        node: &Handle,
    ) -> Result<Option<Reading>> {
        app.read_scrolling(node, permit).await
    }

    async fn operate(
        &self,
        permit: &Arc<Permit>,
        app: &Arc<App>,
        node: &Handle,
        operation: Operation,
    ) -> Result<bool> {
        let control = Control { app, node, permit };
        match operation {
            Operation::Focus => control.grab_focus().await,
            Operation::ScrollIntoView => control.scroll_into_view().await,
            Operation::ScrollToMiddle => control.scroll_to_middle().await,
            Operation::ScrollBy(direction, notches) => control.scroll_by(direction, notches).await,
            Operation::CaretToEnd => control.move_caret_to_end().await,
            Operation::SelectText(phrase) => control.select(&phrase).await,
            Operation::Insert(text) => control.insert(&text).await,
            Operation::SetText(text) => control.set_text(&text).await,
            Operation::SetNumber(number) => control.set_number(number).await,
            Operation::Unfold { role, .. } => control.toggle(role).await,
        }
    }
}
