//! What a client learns of the desktop with an action's result: what has opened, and what it has changed behind it.

use std::{sync::Arc, time::Duration};

use tokio::time::{sleep, timeout};

use super::{Reader, recent::Telling};
use crate::{
    Result,
    call::Call,
    desktop::{Process, Window, WindowSelector},
    disclosure::views::SceneView,
    scene::{Element, Role, Scene, State, walk::Extent},
    verify::{self, Change, REACTION},
};

/// The result does not wait longer for a new window to tell what is in it.
const PATIENCE: Duration = Duration::from_secs(4);

/// Fewer new controls than this are told as changes.
const FEWEST_IN_A_PANE: usize = 4;

impl Reader {
    /// The outline of the window that has opened, if it may be read.
    pub(crate) async fn opened_window(&self, call: &Call, opened: &[Window]) -> Option<SceneView> {
        let newest = opened.iter().find(|window| window.focused).or(opened.first())?;
        let reading = async {
            let window = self.resolve(call, &WindowSelector::Window(newest.id)).await?;
            self.scene_reader().made_legible(self.read(call, &window, &Extent::Whole).await?).await
        };
        Some(self.present(call, timeout(PATIENCE, reading).await.ok()?.ok()?))
    }

    /// The outline of the menu, the dialog or the pane that has opened within the window.
    pub(crate) fn opened_within(&self, call: &Call, before: &Scene, after: &Arc<Scene>) -> Option<SceneView> {
        let shows =
            |scene: &Scene, it: &Element| scene.get(&it.handle).is_some_and(|it| !it.is(State::Offscreen));
        let is_new = |it: &&Element| shows(after, it) && !shows(before, it);
        let floats = |it: &&Element| matches!(it.role, Role::Dialog | Role::Menu) || it.is(State::Modal);
        let new = after.elements().iter().filter(is_new);
        let panels: Vec<&Element> = new.clone().filter(floats).collect();
        let has_opened = |it: &Element| {
            let is_in_a_panel = panels.iter().any(|panel| after.is_within(it, panel));
            is_new(&it) && (is_in_a_panel || it.is(State::InPopup))
        };
        let controls = new.filter(|it| it.role.is_actionable());
        if controls.clone().any(has_opened) {
            return Some(self.present_part(call, after.clone(), Telling::Part, has_opened));
        }
        let is_a_pane = controls.filter(|it| !it.role.is_option()).count() >= FEWEST_IN_A_PANE;
        is_a_pane.then(|| self.present_part(call, after.clone(), Telling::Part, |it| is_new(&it)))
    }

    /// What has changed in the window that a dialog has closed over, since the client last knew it.
    pub(crate) async fn changes_behind(&self, call: &Call, dialog: &Window) -> Result<Vec<Change>> {
        let desktop = self.ports.focus.desktop().await?;
        let focused = desktop.focused().filter(|window| window.process == dialog.process);
        let Some(window) = dialog.owner.and_then(|owner| desktop.window(owner)).or(focused) else {
            return Ok(Vec::new());
        };
        let Some(known) = self.recent.known(call.client(), window) else { return Ok(Vec::new()) };
        let window = self.resolve(call, &WindowSelector::Window(window.id)).await?;
        let now = self.scene_reader().read_like(&known.scene, &window).await?;
        let changes = verify::changes(&known.scene, Some(&now));
        self.note_told(call.client(), now.clone(), Telling::Changes);
        Ok(changes)
    }

    /// Takes what the app does in the next moment for a part of the action's outcome.
    pub(crate) async fn note_late_answer(self: Arc<Self>, client: String, process: Process) -> Option<()> {
        let window = self.ports.focus.current_focus().await.ok()?.filter(|it| it.process == process)?;
        let told = self.recent.known(&client, &window).filter(|it| it.how == Telling::Changes)?;
        sleep(REACTION * 3 / 4).await;
        let is_the_latest = || {
            self.recent.known(&client, &window).is_some_and(|it| it.reading.scene_id == told.reading.scene_id)
        };
        let window =
            self.ports.focus.desktop().await.ok()?.current(&window).filter(|_| is_the_latest())?.clone();
        let now = self.scene_reader().read_like(&told.scene, &window).await.ok()?;
        is_the_latest().then(|| self.note_told(&client, now, Telling::Settled))
    }
}
