//! An app's exported command. It needs no focus, since it cannot land anywhere else.

use std::sync::Arc;

use super::{
    Contents, ControlBinding, Probed, behind_dialog,
    context::Context,
    control::{MAX_WATCHES, keeps_changing},
    find_window,
};
use crate::{
    Reason, Result,
    action::Action,
    apps::{Export, ExportCall},
    desktop::Desktop,
    geometry::Rect,
    scene::Scene,
    scene_reader::SceneReader,
    target::Target,
    text::quote,
};

#[derive(Clone, Debug)]
pub(crate) struct ExportBinding {
    pub export: Arc<Export>,
    pub action: Action,
    /// The control that had the focus in its window, whose document must stay the same.
    focused: Option<ControlBinding>,
}

impl ExportBinding {
    pub fn new(export: Arc<Export>, scene: Option<&Arc<Scene>>, action: Action) -> Self {
        let focused = scene.filter(|scene| scene.has_tree()).map(|scene| {
            let mut focused =
                ControlBinding::new(scene, scene.focused().unwrap_or(scene.root()), Action::Hover);
            focused.add_risks(&export.risks());
            focused.with_contents(scene)
        });
        Self { export, action, focused }
    }

    pub fn contents(&self) -> Option<&Contents> {
        self.focused.as_ref()?.contents.as_ref()
    }

    pub fn context(&self) -> Context {
        let mut context = Context::default();
        if !self.export.command.description.is_empty() {
            context.group.push(self.export.command.description.clone());
        }
        if let Some(focused) = &self.focused {
            context.document.clone_from(&focused.context.document);
        }
        context
    }

    fn describe(&self) -> String {
        Target::Exported(self.export.clone()).describe()
    }

    /// Checks that the app would take it as it would have, and returns its window's frame and reading.
    pub async fn track(
        &self,
        desktop: &Desktop,
        reader: &SceneReader<'_>,
    ) -> Result<(Rect, Option<Arc<Scene>>)> {
        let owner = &self.export.owner;
        // An app carries out what it is asked by name even while a dialog blocks the person.
        let mut dialogs = desktop.windows.iter().filter(|window| window.modal && window.process.pid != 0);
        if let Some(dialog) = dialogs.find(|dialog| dialog.process == owner.process) {
            return Err(behind_dialog(&self.describe(), dialog));
        }
        let Some(window) = &owner.window else { return Ok((Rect::default(), None)) };
        let frame = find_window(desktop, window, &self.describe())?.frame();
        let Some(focused) = &self.focused else { return Ok((frame, None)) };
        Ok((frame, Some(focused.track(desktop, reader).await?.1)))
    }

    /// Probes the command alone, for before a question or a probe that looks at the contents itself.
    pub async fn check(&self, reader: &SceneReader<'_>) -> Result<(Rect, Option<Arc<Scene>>)> {
        self.check_listed(reader).await?;
        self.track(&reader.ports.focus.desktop().await?, reader).await
    }

    /// Checks that the command and the contents are unchanged too, and returns the call with its window's frame.
    pub async fn probe(&self, reader: &SceneReader<'_>) -> Result<(Probed<ExportCall>, Rect)> {
        for _ in 0..MAX_WATCHES {
            let (frame, scene) = self.check(reader).await?;
            if let (Some(focused), Some(scene)) = (&self.focused, &scene)
                && focused.had_to_watch(scene, reader).await?
            {
                continue;
            }
            let argument = self.action.text().map(Into::into);
            return Ok((Probed(ExportCall { export: Export::clone(&self.export), argument }), frame));
        }
        Err(keeps_changing())
    }

    async fn check_listed(&self, reader: &SceneReader<'_>) -> Result<()> {
        let Export { kind, command: was, owner } = &*self.export;
        let apps = &reader.ports.apps;
        if owner.window.is_none() {
            let running = apps.processes().await?;
            if !running
                .iter()
                .any(|(process, app)| *process == owner.process && app.program == owner.app.program)
            {
                return Err(
                    Reason::FocusDrift.drift(format!("{} has ended or restarted", quote(&owner.app.name)))
                );
            }
        }
        let listed = apps.exported(*kind, owner).await?;
        let change = match listed.iter().find(|now| now.address == was.address && now.path == was.path) {
            None => "is gone, or has another label",
            Some(now) if !now.enabled => "is now disabled",
            Some(now) if now != was => "has been switched, or takes something else",
            Some(_) => return Ok(()),
        };
        Err(Reason::SceneDrift.drift(format!("{} {change}", self.describe())))
    }
}
