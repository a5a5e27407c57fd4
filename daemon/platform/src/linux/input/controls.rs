//! Controls through AT-SPI, and what sets each toolkit apart.

use std::{ops::RangeInclusive, sync::Arc};

use async_trait::async_trait;
use foreclick_core::{
    Reason, Result,
    desktop::Window,
    gestures::{Controls, Operation, Quirks},
    permit::Permit,
    scene::Handle,
};

use crate::linux::{
    atspi::{App, Control, Toolkit},
    display::Display,
    finder::Finder,
};

pub struct AtspiControls {
    pub display: Arc<Display>,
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
            echoes_keys_late: app.toolkit == Toolkit::Chromium,
            types_numbers: app.toolkit.is_browser() || app.is_libreoffice,
            // Only on Wayland does the pointer rest before a click.
            opens_submenus_on_hover: app.toolkit == Toolkit::Gtk3 && self.display.is_wayland(),
        }
    }

    async fn is_focused(&self, app: &Arc<App>, node: &Handle) -> Result<bool> {
        app.is_focused(node).await
    }

    async fn text_length(&self, app: &Arc<App>, node: &Handle) -> Result<Option<usize>> {
        Ok(app.text_length(node).await?.and_then(|length| length.try_into().ok()))
    }

    async fn range(&self, app: &Arc<App>, node: &Handle) -> Result<Option<RangeInclusive<f64>>> {
        app.range(node).await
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
            Operation::ScrollBy(direction, notches) => control.scroll_by(direction, notches).await,
            Operation::CaretToEnd => control.move_caret_to_end().await,
            Operation::Insert(text) => control.insert(&text).await,
            Operation::SetText(text) => control.set_text(&text).await,
            Operation::SetNumber(number) => control.set_number(number).await,
            Operation::Unfold { role, .. } => control.toggle(role).await,
        }
    }
}
