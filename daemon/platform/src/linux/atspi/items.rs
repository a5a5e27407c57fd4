//! The cells and icons of Qt's and GTK's views, which tell little of what can be done with them.

use async_trait::async_trait;
use atspi::State as NativeState;
use foreclick_core::{
    Reason, Result,
    gestures::{Editor, EditorWatch},
    scene::{Accepts, Handle, Role, State, walk::Node},
};
use std::{collections::HashSet, sync::Arc};

use super::{
    App, Events, Toolkit,
    app::ACCESSIBLE,
    control::ACTION,
    roles::{NativeStates, neutral_role},
};

impl App {
    pub(super) async fn add_item(&self, own: &Handle, states: NativeStates, node: &mut Node) -> Result<()> {
        let is_gtks = self.toolkit == Toolkit::Gtk3 && !self.is_libreoffice;
        match node.role {
            Role::Cell | Role::ListItem | Role::TreeItem if self.toolkit == Toolkit::Qt => {
                node.accepts = Accepts::EditOrTick;
            }
            Role::Cell if is_gtks && states.has(NativeState::SingleLine) => node.accepts = Accepts::Edit,
            Role::Cell
                if self.toolkit == Toolkit::Gtk3 && node.name.is_empty() && node.children.is_empty() =>
            {
                let action: Option<String> = self.call(own, ACTION, "GetName", &0).await?;
                if action.is_some_and(|action| action == "toggle") {
                    node.role = Role::CheckBox;
                    node.states.set(State::Checkable, true);
                }
            }
            // A row of libadwaita hands the focus to a part that GTK 4.8 leaves out.
            Role::TextField
                if self.toolkit == Toolkit::Gtk4
                    && !self.is_recent_gtk4
                    && states.has(NativeState::Selectable) =>
            {
                node.accepts = Accepts::Writes;
            }
            // An icon has its caption for a text.
            Role::ListItem if is_gtks && node.name.is_empty() && node.children.is_empty() => {
                node.name = self.text(own).await?.unwrap_or_default().0;
            }
            _ => {}
        }
        Ok(())
    }

    /// The boxes of Swing's items are worked out from their popup's.
    pub async fn may_be_elsewhere(&self, item: &Handle) -> Result<bool> {
        if self.toolkit != Toolkit::Swing {
            return Ok(false);
        }
        // The item of a context menu is only armed.
        let states = self.states(item).await?;
        if states.has(NativeState::Selected) || states.has(NativeState::Armed) {
            return Ok(false);
        }
        let Some(holder) = self.parent(item).await? else { return Ok(true) };
        Ok(self.native_role(&holder).await? != Some(atspi::Role::MenuBar))
    }

    /// LibreOffice hides GTK's combo box, which has the label, and shows a toggle button beside it.
    pub(super) async fn add_libreoffices_drop_down(&self, button: &Handle, node: &mut Node) -> Result<()> {
        let Some(parent) = self.parent(button).await? else { return Ok(()) };
        let [entry, combo, _] = &self.children(&parent).await?[..] else { return Ok(()) };
        if self.native_role(combo).await? != Some(atspi::Role::ComboBox) {
            return Ok(());
        }
        node.role = Role::ComboBox;
        node.states.set(State::Expandable, true);
        node.states.set(State::Expanded, node.states.has(State::Checked));
        node.states.set(State::Checked, false);
        if self.states(entry).await?.has(NativeState::Showing) {
            node.value = self.text(entry).await?.map(|(text, _)| text);
        } else {
            node.name = self.borrowed_name(combo, Role::ComboBox, None).await?;
        }
        Ok(())
    }
}

/// Looks for a cell's editor among the nodes that the app sends events about.
pub struct HeardEditors {
    app: Arc<App>,
    cell: Handle,
    events: Events,
    heard: HashSet<Handle>,
    /// The view has been seen with it.
    had_the_focus: bool,
}

impl HeardEditors {
    pub async fn new(app: Arc<App>, cell: Handle, events: Events) -> Result<Self> {
        // Once the app has answered, it knows that somebody listens.
        events.take().await?;
        Ok(Self { app, cell, events, heard: HashSet::new(), had_the_focus: false })
    }

    async fn is_over_the_cell(&self, node: &Handle) -> Result<bool> {
        let (own, cell) = tokio::try_join!(self.app.extents(node), self.app.extents(&self.cell))?;
        Ok(!own.intersection(cell).is_empty())
    }

    async fn is_view_focused(&self) -> Result<bool> {
        let mut view = self.app.parent(&self.cell).await?;
        // A column with several parts has a cell for each, within its own.
        if let Some(outer) = &view
            && self.app.native_role(outer).await? == Some(atspi::Role::TableCell)
        {
            view = self.app.parent(outer).await?;
        }
        let view = view.ok_or_else(|| Reason::SceneDrift.drift("the cell has gone"))?;
        Ok(self.app.states(&view).await?.has(NativeState::Focused))
    }
}

#[async_trait]
impl EditorWatch for HeardEditors {
    async fn editor(&mut self) -> Result<Option<Editor>> {
        let app = &self.app;
        let Some(heard) = self.events.take().await? else { return Ok(None) };
        self.heard.extend(heard.into_keys());
        let mut is_focus_known = false;
        for node in &self.heard {
            let states = app.states(node).await?;
            if !states.has(NativeState::Focused) {
                continue;
            }
            let role: Option<u32> = app.call(node, ACCESSIBLE, "GetRole", &()).await?;
            match role.map(|role| neutral_role(role, states, app.toolkit)) {
                Some(role @ (Role::TextField | Role::SpinButton)) if self.is_over_the_cell(node).await? => {
                    return Ok(Some(Editor::Field(node.clone(), role)));
                }
                Some(Role::Cell) => {}
                _ => is_focus_known = true,
            }
        }
        if app.toolkit != Toolkit::Gtk3 {
            return Ok(None);
        }
        let has_the_focus = self.is_view_focused().await?;
        self.had_the_focus |= has_the_focus;
        Ok((self.had_the_focus && !has_the_focus && !is_focus_known).then_some(Editor::Unseen))
    }
}
