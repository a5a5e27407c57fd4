//! A private desktop, and the processes on it.

use std::{
    collections::HashMap,
    ffi::OsStr,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{Wayland, repository};

pub struct Desktop {
    script: Child,
    pub environment: HashMap<String, String>,
    pub wayland: Option<Wayland>,
}

impl Desktop {
    pub fn start() -> Self {
        Self::of_size("1280x800")
    }

    pub fn of_size(size: &str) -> Self {
        Self::with(None, &[("SCREEN_SIZE", size)])
    }

    pub fn wayland(kind: Wayland, scale: u32) -> Self {
        let (name, size) =
            (format!("{kind:?}").to_lowercase(), if scale == 1 { "1280x800" } else { "1600x1200" });
        Self::with(
            Some(kind),
            &[("COMPOSITOR", &name), ("SCREEN_SIZE", size), ("SCREEN_SCALE", &scale.to_string())],
        )
    }

    /// Monitors of the same size in pixels, of which the one with the highest scale has 1280x800 units. `scales` is as in `1 1.25`.
    pub fn scaled(wayland: Option<Wayland>, scales: &str) -> Self {
        let highest = scales.split(' ').map(|scale| scale.parse().unwrap()).fold(1.0, f64::max);
        let size = format!("{}x{}", 1280.0 * highest, 800.0 * highest);
        let name = wayland.map(|kind| format!("{kind:?}").to_lowercase()).unwrap_or_default();
        Self::with(wayland, &[("COMPOSITOR", &name), ("SCREEN_SIZE", &size), ("SCREEN_SCALE", scales)])
    }

    /// Each monitor's width in units.
    pub fn monitor_widths(&self) -> Vec<i32> {
        let pixels: f64 = self.environment["SCREEN_SIZE"].split('x').next().unwrap().parse().unwrap();
        let scales = self.environment.get("SCREEN_SCALE").map_or("1", String::as_str).split(' ');
        scales.map(|scale| (pixels / scale.parse::<f64>().unwrap()).round() as i32).collect()
    }

    /// `settings` are those of `private-desktop`.
    pub fn with(wayland: Option<Wayland>, settings: &[(&str, &str)]) -> Self {
        let mut command = Command::new(repository().join("packaging/private-desktop"));
        // The desktop lasts until this end of its input closes, however the test ends.
        command
            .args(["sh", "-c", "env; echo; cat"])
            .env_clear()
            .envs(settings.iter().copied())
            .env("PATH", std::env::var_os("PATH").unwrap());
        let mut script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(script.stdout.take().unwrap()).lines().map(Result::unwrap);
        let pair =
            |line: String| line.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        let mut environment: HashMap<String, String> = lines.map_while(pair).collect();
        assert!(environment.contains_key("DISPLAY"), "the desktop did not start");
        environment.extend(wayland.map(|_| ("QT_QPA_PLATFORM".into(), "wayland".into())));
        Self { script, environment, wayland }
    }

    pub fn home(&self) -> PathBuf {
        PathBuf::from(&self.environment["HOME"])
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(self.home());
        command
    }

    pub fn launch(&self, program: &str, arguments: &[&str]) -> Process {
        Process(
            self.command(program)
                .args(arguments)
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "{program} {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The desktop's own process of this name, such as `at-spi-bus-laun`.
    pub fn service(&self, name: &str) -> Option<u32> {
        Process::child_named(self.script.id(), name)
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        drop(self.script.stdin.take());
        let _ = self.script.wait();
    }
}

/// Killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn signal(pid: u32, signal: Signal) {
        kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
    }

    /// The name, state and parent in a process's `stat`.
    fn stat(pid: u32) -> Option<(String, String, u32)> {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let mut fields = rest.split(' ');
        Some((name.to_owned(), fields.next()?.to_owned(), fields.next()?.parse().ok()?))
    }

    pub fn is_alive(pid: u32) -> bool {
        Self::stat(pid).is_some_and(|(_, state, _)| state != "Z")
    }

    /// Linux keeps the first 15 bytes of a name.
    pub fn child_named(parent: u32, name: &str) -> Option<u32> {
        let pids = std::fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        pids.into_iter().find(|pid| {
            Self::stat(*pid).is_some_and(|(own, state, of)| of == parent && own == name && state != "Z")
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
