//! What an app exports on the session bus, the menu bar in its tree, and the apps that are installed.

mod dbusmenu;
pub mod entries;
mod exports;
mod gtk;
mod instances;
mod launchers;
pub mod profiles;

use std::{collections::HashSet, sync::Arc};

use async_trait::async_trait;
use foreclick_core::{
    Error, Reason, Result,
    apps::{
        Export, ExportCall, ExportKind, ExportedCommand, MAX_EXPORTED, installed::Installed,
        survey::Scripting,
    },
    desktop::{App, AppInstance, Process},
    drivers::AppDriver,
    permit::Permit,
    ports::AppCatalog,
    scene::Handle,
};
use tokio::task::spawn_blocking;
use zbus::zvariant::OwnedValue;

use self::exports::{Exports, Object};
use super::{
    atspi::{self, Control},
    finder::Finder,
    process,
};

pub struct Apps(pub Arc<Finder>);

/// How an exported command is carried out.
enum Route {
    /// By its name, with the argument that its menu item gives.
    Action(Object, String, Option<OwnedValue>),
    MenuEvent(Object, i32),
    Node(Arc<atspi::App>),
}

type Listed = Vec<(ExportedCommand, Route)>;

/// Both GTK and dbusmenu put an underscore before a mnemonic, and double a real one.
fn without_mnemonic(label: &str) -> String {
    label.split("__").map(|part| part.replace('_', "")).collect::<Vec<_>>().join("_").trim().to_owned()
}

impl Apps {
    async fn groups(&self, exports: &Exports, app: &AppInstance) -> Result<gtk::Groups> {
        let own_path = match &app.window {
            Some(window) if !window.is_unplaced => {
                let id = window.id;
                self.0.display.run(move |system| system.object_path(id)).await?
            }
            _ => None,
        };
        gtk::Groups::of(exports, app, own_path).await
    }

    async fn list(&self, exports: &Exports, kind: ExportKind, app: &AppInstance) -> Result<Listed> {
        let groups = self.groups(exports, app).await?;
        if kind == ExportKind::Script {
            return Ok(groups.scripts());
        }
        let (mut listed, others) = tokio::try_join!(groups.menus(exports), dbusmenu::commands(exports))?;
        let has_its_bar = listed.iter().any(|(exported, _)| exported.path.len() > 1);
        listed.extend(others);
        // A tray icon's commands and an application menu's are in no submenu.
        listed
            .iter_mut()
            .filter(|(exported, _)| exported.path.len() == 1)
            .for_each(|(exported, _)| exported.path.insert(0, app.app.name.clone()));
        if !has_its_bar {
            let paths: HashSet<Vec<String>> =
                listed.iter().map(|(exported, _)| exported.path.clone()).collect();
            let in_tree = match self.in_tree(app).await {
                Err(error) if error.reason == Reason::PermissionMissing && !listed.is_empty() => Vec::new(),
                in_tree => in_tree?,
            };
            listed.extend(in_tree.into_iter().filter(|(exported, _)| !paths.contains(&exported.path)));
        }
        listed.truncate(MAX_EXPORTED);
        Ok(listed)
    }

    async fn in_tree(&self, app: &AppInstance) -> Result<Listed> {
        let mut windows = self.tree_windows(app).await?;
        if windows.len() > 1 {
            // One window's menu must never be taken for another's.
            let frame = match &app.window {
                Some(window) => self.0.frame(window).await?,
                None => None,
            };
            windows = frame.map(|frame| (frame.app, frame.node)).into_iter().collect();
        }
        let Some((tree, window)) = windows.pop() else { return Ok(Vec::new()) };
        Ok(tree
            .menu_commands(&window)
            .await?
            .into_iter()
            .map(|exported| (exported, Route::Node(tree.clone())))
            .collect())
    }

    async fn tree_windows(&self, app: &AppInstance) -> Result<Vec<(Arc<atspi::App>, Handle)>> {
        let mut windows = Vec::new();
        for tree in self.0.bus.apps_of(app.process, true).await? {
            windows.extend(tree.windows().await?.into_iter().map(|window| (tree.clone(), window)));
        }
        Ok(windows)
    }
}

#[async_trait]
impl AppCatalog for Apps {
    async fn processes(&self) -> Result<Vec<(Process, App)>> {
        let session = self.0.display.session().cloned();
        let list = || match session {
            Some(session) => session.processes().into_iter().map(process::identify).collect(),
            None => process::of_this_user(),
        };
        spawn_blocking(list).await.map_err(Error::internal)
    }

    async fn check_can_launch(&self, installed: &Installed) -> Result<()> {
        let Some(session) = self.0.display.session().cloned() else { return Ok(()) };
        let installed = installed.clone();
        spawn_blocking(move || instances::check_lands_on(&session, &installed))
            .await
            .map_err(Error::internal)?
    }

    async fn installed(&self) -> Result<Vec<Installed>> {
        Ok(spawn_blocking(entries::all)
            .await
            .map_err(Error::internal)?
            .into_iter()
            .map(|entry| entry.installed)
            .collect())
    }

    async fn scripting(&self, app: &AppInstance) -> Result<Scripting> {
        let exports = Exports::of(app.process, self.0.display.session()).await?;
        let actions = self.groups(&exports, app).await?.scripts().len();
        Ok(Scripting { interfaces: exports.own_interfaces(), actions, ..Scripting::default() })
    }

    async fn accessible_windows(&self, app: &AppInstance) -> Result<Option<usize>> {
        Ok(Some(self.tree_windows(app).await?.len()))
    }

    async fn exported(&self, kind: ExportKind, app: &AppInstance) -> Result<Vec<ExportedCommand>> {
        Ok(self
            .list(&Exports::of(app.process, self.0.display.session()).await?, kind, app)
            .await?
            .into_iter()
            .map(|(exported, _)| exported)
            .collect())
    }
}

#[async_trait]
impl AppDriver for Apps {
    async fn call(&self, permit: Permit<ExportCall>) -> Result<Option<String>> {
        let ExportCall { export: Export { kind, command, owner }, argument } = permit.operation();
        let exports = Exports::of(owner.process, self.0.display.session()).await?;
        let listed = self.list(&exports, *kind, owner).await?.into_iter().find(|(now, _)| now == command);
        let (_, route) =
            listed.ok_or_else(|| Reason::SceneDrift.drift("the command changed at the last moment"))?;
        match route {
            Route::Action(object, name, target) => {
                let argument = match kind {
                    ExportKind::Menu => target,
                    ExportKind::Script => gtk::argument(command, argument.as_deref())?,
                };
                gtk::activate(&exports, &permit, &object, &name, argument).await?;
            }
            Route::MenuEvent(object, id) => dbusmenu::click(&exports, &permit, &object, id).await?,
            Route::Node(tree) => {
                let node = Handle(command.address.as_str().into());
                Control { app: &tree, node: &node, permit: &permit }.choose().await?;
            }
        }
        Ok(None)
    }

    async fn launch(&self, permit: Permit<Installed>) -> Result<()> {
        let installed = permit.operation();
        self.check_can_launch(installed).await?;
        entries::launch(&permit, installed, self.0.display.session()).await
    }
}
