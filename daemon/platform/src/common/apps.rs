//! The apps of a system whose calls block. What was approved is looked up once more, right before it is used.

use std::{marker::PhantomData, process::Command};

use async_trait::async_trait;
use foreclick_core::{
    Reason, Result,
    apps::{Export, ExportCall, ExportKind, ExportedCommand, installed::Installed, survey::Scripting},
    desktop::{App, AppInstance, Process},
    drivers::AppDriver,
    permit::Permit,
    ports::AppCatalog,
};

use super::blocking;
use crate::commands::launch::{self, Entry};

/// Menus can be made to hold themselves.
pub const MAX_MENU_DEPTH: usize = 8;

pub trait AppSystem: Send + Sync + 'static {
    /// How an exported command is carried out.
    type Route;

    fn processes() -> Vec<(Process, App)>;
    fn installed() -> Vec<Entry>;
    fn launcher(installed: &Installed) -> Command;
    fn scripting(app: &AppInstance) -> Result<Scripting>;
    fn accessible_windows(app: &AppInstance) -> Result<Option<usize>>;
    fn exported(kind: ExportKind, app: &AppInstance) -> Result<Vec<(ExportedCommand, Self::Route)>>;
    fn call(permit: &Permit, route: Self::Route, argument: Option<&str>) -> Result<Option<String>>;
}

pub struct Apps<E>(pub PhantomData<E>);

#[async_trait]
impl<E: AppSystem> AppCatalog for Apps<E> {
    async fn processes(&self) -> Result<Vec<(Process, App)>> {
        blocking(|| Ok(E::processes())).await
    }

    async fn installed(&self) -> Result<Vec<Installed>> {
        blocking(|| Ok(E::installed().into_iter().map(|entry| entry.installed).collect())).await
    }

    async fn scripting(&self, app: &AppInstance) -> Result<Scripting> {
        let app = app.clone();
        blocking(move || E::scripting(&app)).await
    }

    async fn accessible_windows(&self, app: &AppInstance) -> Result<Option<usize>> {
        let app = app.clone();
        blocking(move || E::accessible_windows(&app)).await
    }

    async fn exported(&self, kind: ExportKind, app: &AppInstance) -> Result<Vec<ExportedCommand>> {
        let app = app.clone();
        blocking(move || Ok(E::exported(kind, &app)?.into_iter().map(|(exported, _)| exported).collect()))
            .await
    }
}

#[async_trait]
impl<E: AppSystem> AppDriver for Apps<E> {
    async fn call(&self, permit: Permit<ExportCall>) -> Result<Option<String>> {
        blocking(move || {
            let ExportCall { export: Export { kind, command, owner }, argument } = permit.operation();
            let listed = E::exported(*kind, owner)?.into_iter().find(|(now, _)| now == command);
            let (_, route) =
                listed.ok_or_else(|| Reason::SceneDrift.drift("the command changed at the last moment"))?;
            E::call(&permit, route, argument.as_deref())
        })
        .await
    }

    async fn launch(&self, permit: Permit<Installed>) -> Result<()> {
        blocking(move || {
            let installed = permit.operation();
            launch::launch(&permit, installed, E::installed(), E::launcher(installed))
        })
        .await
    }
}
