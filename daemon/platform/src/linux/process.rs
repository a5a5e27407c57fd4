//! Who a process is, from /proc.

use std::{
    collections::HashMap,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};

use foreclick_core::desktop::{Ancestry, App, Process, Window};

use crate::identity;

/// The unit of a start time in /proc, which Linux fixes at 100 for programs.
const TICKS_PER_SECOND: f64 = 100.0;

const MAX_OWNERS: usize = 8;

struct Stat {
    name: String,
    /// It is running, or waiting for a processor or the disk.
    is_busy: bool,
    /// Only its parent has yet to learn of that.
    has_ended: bool,
    parent: u32,
    started: u64,
}

fn stat(pid: u32) -> Option<Stat> {
    stat_in(Path::new(&format!("/proc/{pid}")))
}

fn stat_in(folder: &Path) -> Option<Stat> {
    parse_stat(&String::from_utf8_lossy(&fs::read(folder.join("stat")).ok()?))
}

/// The name is in parentheses and can itself hold any character.
fn parse_stat(line: &str) -> Option<Stat> {
    let (head, tail) = line.rsplit_once(") ")?;
    let mut fields = tail.split(' ');
    let state = fields.next()?;
    let parent = fields.next()?.parse().ok()?;
    Some(Stat {
        name: head.split_once('(')?.1.to_owned(),
        is_busy: matches!(state, "R" | "D"),
        has_ended: matches!(state, "Z" | "X"),
        parent,
        started: fields.nth(17)?.parse().ok()?,
    })
}

/// Whether the process has work that it has not got through yet.
pub fn is_busy(pid: u32) -> bool {
    stat(pid).is_some_and(|stat| stat.is_busy)
}

/// GLib's pool threads do not count. They handle no events, and in IBus one spends seconds loading its tables.
pub fn has_a_busy_thread(pid: u32) -> bool {
    let mut threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    threads.any(|thread| {
        stat_in(&thread.path()).is_some_and(|stat| stat.is_busy && !stat.name.starts_with("pool"))
    })
}

pub fn ancestry(pid: u32) -> Ancestry {
    let with_stat = |pid: u32| stat(pid).map(|stat| (pid, stat));
    let line = std::iter::successors(with_stat(pid), |(_, stat)| with_stat(stat.parent));
    Ancestry(line.take(64).map(|(pid, stat)| (pid, stat.name)).collect())
}

fn pids() -> impl Iterator<Item = u32> {
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// Each process with its parent.
pub fn parents() -> Vec<(u32, u32)> {
    pids().filter_map(|pid| Some((pid, stat(pid)?.parent))).collect()
}

/// Whether it runs, and was started with that variable set to that path.
pub fn is_marked(pid: u32, name: &str, value: &Path) -> bool {
    let mark = [name.as_bytes(), b"=", value.as_os_str().as_encoded_bytes()].concat();
    fs::read(format!("/proc/{pid}/environ"))
        .is_ok_and(|all| all.split(|byte| *byte == 0).any(|it| it == mark))
}

/// All that are marked so, with what they have started, and never this process.
pub fn marked(name: &str, value: &Path) -> Vec<u32> {
    let own = std::process::id();
    with_descendants(pids().filter(|pid| *pid != own && is_marked(*pid, name, value)).collect())
}

/// Never this process, nor what it has started.
pub fn with_descendants(mut found: Vec<u32>) -> Vec<u32> {
    let (parents, mut next) = (parents(), 0);
    while let Some(&parent) = found.get(next) {
        let children = parents.iter().filter(|(pid, of)| *of == parent && *pid != std::process::id());
        let new: Vec<u32> = children.map(|(pid, _)| *pid).filter(|pid| !found.contains(pid)).collect();
        found.extend(new);
        next += 1;
    }
    found
}

pub fn start_time(pid: u32) -> Option<u64> {
    stat(pid).filter(|stat| !stat.has_ended).map(|stat| stat.started)
}

pub fn of_this_user() -> Vec<(Process, App)> {
    let uid = rustix::process::geteuid().as_raw();
    let is_ours = |pid: &u32| fs::metadata(format!("/proc/{pid}")).is_ok_and(|folder| folder.uid() == uid);
    pids().filter(is_ours).map(identify).filter(|(_, app)| *app != identity::unknown()).collect()
}

/// Whether a connection to a bus, which `pid` has opened, is the app's.
pub fn speaks_for(pid: u32, app: u32) -> bool {
    pid == app || is_bus_proxy_for(pid, app)
}

/// The first of these libraries that the process has loaded.
pub fn library_among(pid: u32, names: &[&'static str]) -> Option<&'static str> {
    let maps = fs::read_to_string(format!("/proc/{pid}/maps")).ok()?;
    names.iter().copied().find(|name| maps.contains(&format!("/{name}.so")))
}

pub fn age(process: Process) -> Option<Duration> {
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    Some(Duration::from_secs_f64((uptime - process.started as f64 / TICKS_PER_SECOND).max(0.0)))
}

/// A Flatpak app reaches the bus through a proxy that is started beside it, in the same control group.
fn is_bus_proxy_for(pid: u32, app: u32) -> bool {
    let group = |pid: u32| fs::read(format!("/proc/{pid}/cgroup")).ok();
    let is_proxy =
        fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|path| path.ends_with("xdg-dbus-proxy"));
    is_proxy && group(pid).is_some_and(|own| Some(own) == group(app))
}

/// A process that hides its program, or runs on another machine, is `unknown`.
pub fn identify(pid: u32) -> (Process, App) {
    let process = Process { pid, started: stat(pid).map_or(0, |stat| stat.started) };
    let Ok(executable) = fs::read_link(format!("/proc/{pid}/exe")) else {
        return (process, identity::unknown());
    };
    // The link changes like this when a package upgrade replaces the file.
    let executable = PathBuf::from(executable.to_string_lossy().trim_end_matches(" (deleted)"));
    let arguments = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let arguments: Vec<String> = String::from_utf8_lossy(&arguments).split('\0').map(str::to_owned).collect();
    (process, identity::app(&executable, &arguments, Some(Path::new(&format!("/proc/{pid}/cwd")))))
}

/// By pid, so that each is looked up once for all its windows.
#[derive(Default)]
pub struct Processes(HashMap<u32, (Process, App)>);

impl Processes {
    /// `names` are what the window calls its app.
    pub fn of_window<'a>(&mut self, pid: u32, names: impl Iterator<Item = &'a str>) -> (Process, App) {
        let (process, mut app) = self.0.entry(pid).or_insert_with(|| identify(pid)).clone();
        for name in names.filter(|name| !name.is_empty()) {
            // A desktop name such as org.gnome.Calculator also goes by its last part.
            app.aliases.extend([name, name.rsplit('.').next().unwrap_or(name)].map(str::to_owned));
        }
        (process, app)
    }
}

/// A portal's file chooser counts as the app that it was opened for. No other process can claim
/// that, although any can name an owner.
pub fn adopt_portal_dialogs(windows: &mut [Window]) {
    // From GNOME 47 on, Files is the portal's file chooser.
    let is_portals = |Window { app: App { name, program, .. }, .. }: &Window| {
        (name.starts_with("xdg-desktop-portal") || name == "nautilus") && program.starts_with("/usr/")
    };
    let app_behind = |dialog: &Window| {
        let owner =
            |window: &&Window| windows.iter().find(|it| is_portals(window) && Some(it.id) == window.owner);
        // The chooser has dialogs of its own, such as the one that asks before it replaces a file.
        std::iter::successors(Some(dialog), owner).take(MAX_OWNERS).last().map(|it| it.app.clone())
    };
    let apps: Vec<App> = windows.iter().filter_map(app_behind).collect();
    windows.iter_mut().zip(apps).for_each(|(window, app)| window.app = app);
}

#[cfg(test)]
mod tests {
    use foreclick_core::desktop::WindowId;

    use super::*;

    #[test]
    fn a_process_cannot_forge_its_parent_through_its_name() {
        let stat = parse_stat("9 (a) S 1 (b) S 7 9 9 0 -1 0 1 0 0 0 0 0 0 0 20 0 1 0 4242 100").unwrap();
        assert_eq!((stat.name.as_str(), stat.parent, stat.started), ("a) S 1 (b", 7, 4242));
    }

    #[test]
    fn a_choosers_own_dialog_is_the_apps_too_but_no_other_programs_is() {
        let window = |id, name: &str, folder: &str, owner: Option<u64>| Window {
            id: WindowId(id),
            app: App { name: name.into(), program: format!("{folder}/{name}"), ..App::default() },
            owner: owner.map(WindowId),
            ..Window::default()
        };
        let mut windows = [
            window(3, "nautilus", "/usr/bin", Some(2)),
            window(2, "nautilus", "/usr/bin", Some(1)),
            window(1, "editor", "/usr/bin", None),
            window(4, "nautilus", "/home/kim", Some(1)),
        ];
        adopt_portal_dialogs(&mut windows);
        assert_eq!(windows.map(|it| it.app.name), ["editor", "editor", "editor", "nautilus"]);
    }

    #[test]
    fn this_process_is_identified_by_its_program() {
        let (process, app) = identify(std::process::id());
        assert_eq!(Path::new(&app.program), std::env::current_exe().unwrap());
        assert_eq!(ancestry(process.pid).0[1].0, std::os::unix::process::parent_id());
    }
}
