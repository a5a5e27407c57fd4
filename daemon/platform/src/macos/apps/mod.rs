//! Scripting dictionaries, the menu bar and app bundles.

mod bundles;
mod events;

use std::process::Command;

use accessibility_sys::*;
use foreclick_core::{
    Reason, Result,
    apps::{ExportKind, ExportedCommand, MAX_EXPORTED, installed::Installed, survey::Scripting},
    desktop::{App, AppInstance, Process},
    permit::Permit,
};

use self::bundles::Bundle;
use super::{ax::Element, meaning::dictionary, permissions, process};
use crate::{
    commands::launch::Entry,
    common::{AppSystem, MAX_MENU_DEPTH},
};

pub struct System;

pub enum Route {
    MenuItem(Element),
    Event(u32, dictionary::Command),
}

/// An item's only child is its submenu, which is listed whether it is open or not.
fn add_item(
    item: Element,
    parent: &ExportedCommand,
    place: usize,
    is_in_front: bool,
    found: &mut Vec<(ExportedCommand, Route)>,
) -> Result<()> {
    let [title, enabled, mark, submenu] = item.get_all([
        kAXTitleAttribute,
        kAXEnabledAttribute,
        kAXMenuItemMarkCharAttribute,
        kAXChildrenAttribute,
    ])?;
    let Some(title) = title.text().filter(|title| !title.is_empty() && found.len() < MAX_EXPORTED) else {
        return Ok(());
    };
    let exported = ExportedCommand {
        path: [&parent.path[..], &[title]].concat(),
        // An app in the background calls most of its items disabled.
        enabled: parent.enabled && (enabled.is_true() || !is_in_front),
        state: mark.text().filter(|mark| !mark.is_empty()).map(|_| "true".to_owned()),
        address: format!("{}/{place}", parent.address),
        ..ExportedCommand::default()
    };
    match submenu.elements().first() {
        None => found.push((exported, Route::MenuItem(item))),
        Some(menu) if exported.path.len() < MAX_MENU_DEPTH => {
            for (place, child) in menu.get(kAXChildrenAttribute)?.elements().into_iter().enumerate() {
                add_item(child, &exported, place, is_in_front, found)?;
            }
        }
        Some(_) => {}
    }
    Ok(())
}

fn menu_commands(app: &AppInstance) -> Result<Vec<(ExportedCommand, Route)>> {
    permissions::check_accessibility()?;
    let [bar, is_in_front] =
        Element::app(app.process.pid).get_all([kAXMenuBarAttribute, kAXFrontmostAttribute])?;
    let Some(bar) = bar.element() else { return Ok(Vec::new()) };
    let (root, mut found) = (ExportedCommand { enabled: true, ..ExportedCommand::default() }, Vec::new());
    // The first is the Apple menu, which is the system's.
    for (place, item) in bar.get(kAXChildrenAttribute)?.elements().into_iter().enumerate().skip(1) {
        add_item(item, &root, place, is_in_front.is_true(), &mut found)?;
    }
    Ok(found)
}

/// The menu bar and a script act on the app's main window, whichever one was meant.
fn check_is_main(app: &AppInstance) -> Result<()> {
    let main = Element::app(app.process.pid).get(kAXMainWindowAttribute)?.element();
    match main.map_or(Ok(None), |window| window.window_id())? {
        Some(id) if app.window.as_ref().is_some_and(|meant| meant.id != id) => Err(Reason::FocusDrift
            .error("the app's commands would go to another of its windows", "Activate this window first.")),
        _ => Ok(()),
    }
}

impl AppSystem for System {
    type Route = Route;

    fn processes() -> Vec<(Process, App)> {
        process::of_this_user()
    }

    fn installed() -> Vec<Entry> {
        bundles::installed()
    }

    fn launcher(installed: &Installed) -> Command {
        let mut command = Command::new(&installed.command[0]);
        command.args(&installed.command[1..]);
        command
    }

    fn scripting(app: &AppInstance) -> Result<Scripting> {
        let Some(bundle) = Bundle::around(&app.app.program) else { return Ok(Scripting::default()) };
        let (interfaces, actions) =
            bundle.dictionary().map_or((Vec::new(), 0), |(name, commands)| (vec![name], commands.len()));
        Ok(Scripting {
            interfaces,
            actions,
            declared: Some(bundle.says("NSAppleScriptEnabled")),
            problem: None,
        })
    }

    fn accessible_windows(app: &AppInstance) -> Result<Option<usize>> {
        permissions::check_accessibility()?;
        Ok(Some(Element::app(app.process.pid).get(kAXWindowsAttribute)?.elements().len()))
    }

    fn exported(kind: ExportKind, app: &AppInstance) -> Result<Vec<(ExportedCommand, Route)>> {
        check_is_main(app)?;
        if kind == ExportKind::Menu {
            return menu_commands(app);
        }
        let dictionary = Bundle::around(&app.app.program).and_then(|bundle| bundle.dictionary());
        let commands = dictionary.into_iter().flat_map(|(_, commands)| commands);
        Ok(commands
            .map(|command| (command.exported.clone(), Route::Event(app.process.pid, command)))
            .collect())
    }

    fn call(permit: &Permit, route: Route, argument: Option<&str>) -> Result<Option<String>> {
        match route {
            Route::Event(pid, command) => {
                events::send(permit, pid, command.event, dictionary::argument(&command.exported, argument)?)
            }
            Route::MenuItem(item) => {
                if !item.get(kAXEnabledAttribute)?.is_true() {
                    let hint = "Activate one of the app's windows, and try again.";
                    return Err(Reason::SceneDrift.error("the menu item is disabled", hint));
                }
                permit.checkpoint()?;
                match item.press() {
                    Ok(false) => Err(Reason::SceneDrift.drift("the menu item is gone")),
                    // An app that opens a modal dialog answers only when that is closed.
                    Err(error) if error.reason != Reason::AppUnresponsive => Err(error),
                    _ => Ok(None),
                }
            }
        }
    }
}
