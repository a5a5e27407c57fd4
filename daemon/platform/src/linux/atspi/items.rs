//! The cells and icons of Qt's and GTK's views, which tell little of what can be done with them.

use async_trait::async_trait;
use atspi::State as NativeState;
use foreclick_core::{
    Result,
    gestures::EditorWatch,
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
            // An icon has its caption for a text.
            Role::ListItem if is_gtks && node.name.is_empty() && node.children.is_empty() => {
                node.name = self.text(own).await?.unwrap_or_default().0;
            }
            _ => {}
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
}

impl HeardEditors {
    pub async fn new(app: Arc<App>, cell: Handle, events: Events) -> Result<Self> {
        // Once the app has answered, it knows that somebody listens.
        events.take().await?;
        Ok(Self { app, cell, events, heard: HashSet::new() })
    }
}

#[async_trait]
impl EditorWatch for HeardEditors {
    async fn editor(&mut self) -> Result<Option<(Handle, Role)>> {
        let app = &self.app;
        self.heard.extend(self.events.take().await?.into_iter().flatten().map(|(node, _)| node));
        for node in &self.heard {
            let states = app.states(node).await?;
            if !states.has(NativeState::Focused) || states.has(NativeState::MultiLine) {
                continue;
            }
            let role: Option<u32> = app.call(node, ACCESSIBLE, "GetRole", &()).await?;
            let role = role.map(|role| neutral_role(role, states, app.toolkit));
            let Some(role @ (Role::TextField | Role::SpinButton)) = role else { continue };
            let (own, cell) = tokio::try_join!(app.extents(node), app.extents(&self.cell))?;
            if !own.intersection(cell).is_empty() {
                return Ok(Some((node.clone(), role)));
            }
        }
        Ok(None)
    }
}
