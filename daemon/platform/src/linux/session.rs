//! The way to a desktop that was started for agents. The person's own is found through the daemon's environment.

use std::{fs, path::PathBuf, process::Command};

use foreclick_core::ports::Environment;
use zbus::Connection;

use super::process;

/// Every program on a desktop has that desktop's value of this variable, and is known by it.
pub const MARK: &str = "XDG_RUNTIME_DIR";

#[derive(Clone)]
pub struct Session {
    pub display: u32,
    pub cookie: Vec<u8>,
    pub bus: String,
    /// It holds the desktop's sockets and temporary files.
    pub scratch: PathBuf,
    /// Where its browsers and office apps keep their profiles.
    pub profiles: PathBuf,
    pub environment: Environment,
}

impl Session {
    pub fn processes(&self) -> Vec<u32> {
        process::marked(MARK, &self.scratch)
    }
}

pub async fn session_bus(session: Option<&Session>) -> zbus::Result<Connection> {
    match session {
        Some(session) => zbus::connection::Builder::address(session.bus.as_str())?.build().await,
        None => Connection::session().await,
    }
}

pub fn set_environment(command: &mut Command, environment: &Environment) {
    for (name, value) in environment {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// A command that outlasts the daemon. `words` has at least the program.
pub fn independent_command(words: &[String], environment: &Environment) -> Command {
    let is_a_service = fs::read_to_string("/proc/self/cgroup")
        .is_ok_and(|groups| groups.lines().any(|it| it.contains("/foreclick") && it.ends_with(".service")));
    if !is_a_service {
        let mut command = Command::new(&words[0]);
        set_environment(command.args(&words[1..]), environment);
        return command;
    }
    // systemd ends all of a service's processes with it. `systemd-run` itself needs the person's own bus.
    let mut command = Command::new("systemd-run");
    command.args(["--user", "--scope", "--quiet", "--collect", "--", "env"]);
    command.args(
        environment.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| format!("--unset={name}")),
    );
    command.args(environment.iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?))));
    command.args(words);
    command
}
