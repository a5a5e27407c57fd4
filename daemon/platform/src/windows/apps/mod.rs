//! Registered automation servers, Win32 menu bars and the Start menu.

mod menus;
mod servers;
mod start_menu;

use std::{os::windows::process::CommandExt, process::Command};

use foreclick_core::{
    Reason, Result,
    apps::{ExportKind, ExportedCommand, installed::Installed, survey::Scripting},
    desktop::{App, AppInstance, Process},
    permit::Permit,
    text::quote,
};
use windows::Win32::System::Threading::CREATE_NEW_CONSOLE;

use super::process;
use crate::{commands::launch::Entry, common::AppSystem};

pub struct System;

impl AppSystem for System {
    type Route = menus::Message;

    fn processes() -> Vec<(Process, App)> {
        process::within_reach()
    }

    fn installed() -> Vec<Entry> {
        start_menu::all()
    }

    fn launcher(installed: &Installed) -> Command {
        let mut command = Command::new(&installed.command[0]);
        // A shortcut has its arguments as one text, which only the program can take apart.
        for arguments in &installed.command[1..] {
            command.raw_arg(arguments);
        }
        command.creation_flags(CREATE_NEW_CONSOLE.0);
        command
    }

    fn scripting(app: &AppInstance) -> Result<Scripting> {
        Ok(Scripting { interfaces: servers::names_for(&app.app.program), ..Scripting::default() })
    }

    fn accessible_windows(app: &AppInstance) -> Result<Option<usize>> {
        process::check_within_reach(app.process, &app.app).map(|()| None)
    }

    fn exported(kind: ExportKind, app: &AppInstance) -> Result<Vec<(ExportedCommand, Self::Route)>> {
        if kind == ExportKind::Menu {
            return process::check_within_reach(app.process, &app.app).map(|()| menus::commands(app));
        }
        match servers::names_for(&app.app.program).first() {
            None => Ok(Vec::new()),
            Some(name) => Err(Reason::Unsupported.error(
                format!(
                    "{} has the automation server {}, which Foreclick does not call",
                    quote(&app.app.name),
                    quote(name)
                ),
                "Allow a program that does in exec.allowed_commands, and use `foreclick run`.",
            )),
        }
    }

    fn call(permit: &Permit, message: Self::Route, _: Option<&str>) -> Result<Option<String>> {
        permit.checkpoint()?;
        message.post().map(|()| None)
    }
}

/// Up to the first NUL.
fn text_in(buffer: &[u16]) -> String {
    String::from_utf16_lossy(buffer.split(|unit| *unit == 0).next().unwrap_or_default())
}
