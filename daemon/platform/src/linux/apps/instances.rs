//! Whether an app that is started on a desktop for agents will open there, and not in an instance that runs elsewhere.
//!
//! Such a desktop has its own display, buses, runtime folder and temporary folder. An instance that listens on
//! nothing outside those cannot be reached from it.

use std::{collections::HashSet, env, fs, path::Path};

use foreclick_core::{Error, Reason, Result, apps::installed::Installed, desktop::App, text::quote};

use super::profiles;
use crate::linux::{display::variable, process, session::Session};

/// In /proc/net: the flag of a Unix socket that listens, and the state of a TCP socket that does.
const UNIX_LISTENING: &str = "00010000";
const TCP_LISTENING: &str = "0A";

pub fn check_lands_on(session: &Session, installed: &Installed) -> Result<()> {
    if ["/app/", "/snap/"].iter().any(|world| installed.app.program.starts_with(world)) {
        let cause = "it is a Flatpak or a snap, which finds its screen and its profile by itself";
        return Err(refusal(installed, cause, "Install it from the distribution's own packages."));
    }
    if profiles::family(installed).is_some() {
        return Ok(());
    }
    let is_it = |app: &App| installed.window_names.iter().any(|name| app.goes_by(name));
    let here = session.processes();
    let elsewhere =
        process::of_this_user().into_iter().filter(|(it, app)| is_it(app) && !here.contains(&it.pid));
    let sockets: HashSet<String> = elsewhere.flat_map(|(it, _)| sockets_of(it.pid)).collect();
    if sockets.is_empty() || reachable_listeners().is_disjoint(&sockets) {
        return Ok(());
    }
    let cause = "it runs on another desktop and listens for a second start, which would open there";
    Err(refusal(installed, cause, "Close it there first."))
}

fn refusal(installed: &Installed, cause: &str, hint: &str) -> Error {
    Reason::Unsupported
        .error(format!("{} cannot be started on this desktop: {cause}", quote(&installed.name)), hint)
}

/// By their inodes.
fn sockets_of(pid: u32) -> Vec<String> {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let inode = |link: &Path| Some(link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.to_owned());
    files.filter_map(|file| inode(&fs::read_link(file.path()).ok()?)).collect()
}

fn reachable_listeners() -> HashSet<String> {
    let table = |name: &str| {
        String::from_utf8_lossy(&fs::read(format!("/proc/net/{name}")).unwrap_or_default()).into_owned()
    };
    let mut inodes = HashSet::new();
    for line in table("unix").lines() {
        if let [_, _, _, UNIX_LISTENING, _, _, inode, path, ..] =
            line.split_whitespace().collect::<Vec<_>>()[..]
            && is_reachable(path)
        {
            inodes.insert(inode.to_owned());
        }
    }
    for line in table("tcp").lines().chain(table("tcp6").lines()) {
        if let [_, _, _, TCP_LISTENING, _, _, _, _, _, inode, ..] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        {
            inodes.insert(inode.to_owned());
        }
    }
    inodes
}

fn is_reachable(socket: &str) -> bool {
    let path = Path::new(socket);
    // Chromium links to it from its profile.
    if path.ends_with("SingletonSocket") {
        return true;
    }
    let is_in_a_runtime_folder = variable("XDG_RUNTIME_DIR").is_some_and(|folder| path.starts_with(folder));
    let is_at_home = env::home_dir().is_some_and(|home| path.starts_with(home));
    let is_temporary = !is_at_home && (path.starts_with("/tmp") || path.starts_with(env::temp_dir()));
    !(is_in_a_runtime_folder || is_temporary || socket.contains("at-spi"))
}
