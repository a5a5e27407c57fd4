//! Starting the daemon's own program, as a command's reaper or a drag's guard.

use std::{io, os::unix::process::CommandExt, process::Command};

pub fn command() -> io::Result<Command> {
    // On Linux this name still works after an upgrade has replaced the file.
    let path = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(path);
    command.arg0("foreclickd");
    Ok(command)
}
