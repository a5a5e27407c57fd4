//! An app's menu commands and scripts: listing them, and finding one.

use std::sync::Arc;

use super::Reader;
use crate::{
    Reason, Result,
    apps::{self, Export, ExportKind, ExportedCommand},
    call::{Call, Caller},
    desktop::{AppInstance, WindowSelector},
    disclosure::views::{ExportedView, Reply},
    scene::walk::Extent,
    target::{Candidate, Found, Target},
    text::quote,
};

#[derive(Debug)]
pub struct ExportsView {
    pub app_name: String,
    pub commands: Vec<ExportedView>,
}

impl Reader {
    pub async fn exports(
        &self,
        caller: &Caller,
        window: &WindowSelector,
        kind: ExportKind,
    ) -> Reply<ExportsView> {
        let call = self.begin(caller, window);
        let (owner, listed) = call.finish(self.list_exported(&call, window, kind).await).await?;
        let masker = call.masker();
        Ok(ExportsView {
            app_name: owner.app.name,
            commands: listed.iter().map(|it| masker.exported(it)).collect(),
        })
    }

    async fn list_exported(
        &self,
        call: &Call,
        window: &WindowSelector,
        kind: ExportKind,
    ) -> Result<(AppInstance, Vec<ExportedCommand>)> {
        let owner = match (self.resolve(call, window).await, window) {
            (Err(error), WindowSelector::App(name)) if error.reason == Reason::NotFound => {
                let owner = self.find_windowless(name).await?.ok_or(error)?;
                self.policy.check_may_read(&owner.app, None)?;
                owner
            }
            (resolved, _) => resolved?.into(),
        };
        call.discloser.begin_read(&owner.app.name).await?;
        let listed = self.ports.apps.exported(kind, &owner).await?;
        Ok((owner, listed))
    }

    /// Of several processes of that name, the first to start, since the others are mostly its helpers.
    pub(super) async fn find_windowless(&self, name: &str) -> Result<Option<AppInstance>> {
        let running = self.ports.apps.processes().await?.into_iter().filter(|(_, app)| app.goes_by(name));
        let first = running.min_by_key(|(process, app)| (!app.is(name), process.started, process.pid));
        Ok(first.map(|(process, app)| AppInstance { process, app, window: None }))
    }

    /// A menu that the window shows is opened as the person would open it. Any other is asked for by name.
    pub(crate) async fn or_exported_menu(
        &self,
        call: &Call,
        window: &WindowSelector,
        path: &[String],
        in_window: Result<Found>,
    ) -> Result<Found> {
        let not_shown = match in_window {
            Err(error) if error.reason == Reason::NoMatch => Some(error),
            Err(error) if error.reason == Reason::NotFound => None,
            Ok(found) if found.app.window.as_ref().is_some_and(|it| it.is_unplaced || it.hides_menus) => None,
            found => return found,
        };
        let (owner, listed) = self.list_exported(call, window, ExportKind::Menu).await?;
        match not_shown {
            Some(error) if listed.is_empty() => Err(error),
            _ => self.choose_exported(call, ExportKind::Menu, owner, &listed, path).await,
        }
    }

    pub(crate) async fn find_script(
        &self,
        call: &Call,
        window: &WindowSelector,
        name: &str,
    ) -> Result<Found> {
        let (owner, listed) = self.list_exported(call, window, ExportKind::Script).await?;
        self.choose_exported(call, ExportKind::Script, owner, &listed, &[name.to_owned()]).await
    }

    async fn choose_exported(
        &self,
        call: &Call,
        kind: ExportKind,
        owner: AppInstance,
        listed: &[ExportedCommand],
        path: &[String],
    ) -> Result<Found> {
        call.discloser.admit_labels(path, listed.iter().flat_map(|it| &it.path).map(String::as_str))?;
        let command = apps::choose(kind, listed, path, &owner.app)?;
        let scene = match &owner.window {
            Some(window) => Some(self.scene_reader().read_tree(window, &Extent::Whole).await?),
            None => None,
        };
        let owner = scene.as_ref().map_or(owner, |scene| scene.window.clone().into());
        let reason = format!("is exported by {}", quote(&owner.app.name));
        let target = Target::Exported(Arc::new(Export { kind, command, owner: owner.clone() }));
        Ok(Found { candidates: vec![Candidate::certain(target, &reason)], app: owner, scene })
    }
}
