//! Starting an installed app, which is then on its own.

use std::{
    env,
    ffi::OsString,
    path::PathBuf,
    process::{Command, Stdio},
};

use foreclick_core::{Reason, Result, apps::installed::Installed, permit::Permit, text::quote};

/// How the variables start that are meant for the daemon. An app gets the rest of the session's.
const OURS: [&str; 6] =
    ["FORECLICK_", "MAEKON_", "LISTEN_", "NOTIFY_SOCKET", "INVOCATION_ID", "JOURNAL_STREAM"];

pub struct Entry {
    pub installed: Installed,
    pub folder: Option<PathBuf>,
}

/// Without the daemon's variables, its streams and its process group. It starts in `folder`, or else at home.
pub fn detached(command: Command, folder: Option<PathBuf>) -> tokio::process::Command {
    let is_ours = |name: &OsString| {
        OURS.iter().any(|ours| name.to_ascii_uppercase().as_encoded_bytes().starts_with(ours.as_bytes()))
    };
    let mut command = tokio::process::Command::from(command);
    for (name, _) in env::vars_os().filter(|(name, _)| is_ours(name)) {
        command.env_remove(name);
    }
    command.current_dir(folder.or_else(env::home_dir).unwrap_or_else(|| "/".into()));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    command.process_group(0);
    command
}

/// Only if it is still among the `entries` as it was approved.
pub fn launch(permit: &Permit, installed: &Installed, entries: Vec<Entry>, command: Command) -> Result<()> {
    let entry = entries.into_iter().find(|entry| entry.installed == *installed);
    let folder =
        entry.ok_or_else(|| Reason::SceneDrift.drift("the app's entry changed at the last moment"))?.folder;
    let mut command = detached(command, folder);
    permit.checkpoint()?;
    command.spawn().map(drop).map_err(|error| {
        Reason::Unsupported.error(
            format!("{} did not start: {error}", quote(&installed.name)),
            "Check that it starts from the desktop's own menu.",
        )
    })
}
