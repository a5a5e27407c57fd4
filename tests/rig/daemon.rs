//! The real `foreclick` and `foreclickd`, with a home of their own.

use std::{
    collections::HashMap,
    fs,
    process::{Child, Command, Stdio},
};

use foreclick_proto::home::Home;
use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    Client, Compositor, Desktop, Process, TERMINAL_APPROVES, Wayland, program, wait_for, wait_until,
};

pub struct Foreclick {
    pub home: Home,
    pub environment: HashMap<String, String>,
    pub(crate) is_under_wine: bool,
    _folder: TempDir,
}

/// A finished `foreclick --json` command.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub json: Value,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.code, 0, "{self:?}");
        self.json
    }

    /// Checks the reason and the exit code, and returns the message.
    #[track_caller]
    pub fn refused(&self, reason: &str, code: i32) -> &str {
        let error = &self.json["error"];
        assert_eq!((error["reason"].as_str(), self.code), (Some(reason), code), "{self:?}");
        assert_ne!(error["hint"].as_str().unwrap(), "");
        error["message"].as_str().unwrap()
    }
}

pub struct Running(pub Child);

impl Running {
    pub fn is_waiting(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn finish(self) -> Ran {
        let output = self.0.wait_with_output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let json = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|error| panic!("not one JSON document ({error}): {output:?}"));
        Ran { code: output.status.code().unwrap(), json, stderr }
    }
}

impl Foreclick {
    /// Neither set up nor running.
    pub fn new(environment: &HashMap<String, String>) -> Self {
        let folder = tempfile::Builder::new().prefix("foreclick-home.").tempdir_in("/tmp").unwrap();
        let mut environment = environment.clone();
        environment.insert("FORECLICK_HOME".into(), folder.path().to_str().unwrap().into());
        environment.insert("FORECLICK_WEB_BIND".into(), "127.0.0.1:0".into());
        Self { home: Home::at(folder.path()), environment, is_under_wine: false, _folder: folder }
    }

    pub fn up(desktop: &Desktop, config: &str) -> Self {
        let foreclick = Self::new(&desktop.environment);
        if let Some(gnome) = Compositor::of(desktop).filter(|it| it.kind == Wayland::Gnome) {
            foreclick.run(&["setup"]).ok();
            gnome.load_extension();
        }
        foreclick.brought_up(config)
    }

    /// As `foreclick setup`, with a terminal that may approve.
    pub fn set_up(&self) {
        self.run(&["setup"]).ok();
        let file = self.home.config_file();
        fs::write(&file, fs::read_to_string(&file).unwrap() + TERMINAL_APPROVES).unwrap();
    }

    pub(crate) fn brought_up(self, config: &str) -> Self {
        self.run(&["setup", "--enable-exec"]).ok();
        self.configure(&self.prepare_for_counting(config));
        assert_eq!(self.run(&["up"]).ok()["blocked_message"], Value::Null);
        self
    }

    /// Replaces the configuration with execution on, and `rest`. Unless that lists the channels, a terminal is one.
    pub fn configure(&self, rest: &str) {
        let rest = match rest.split_once("[approval]\n") {
            _ if rest.contains("channels =") => rest.to_owned(),
            Some((before, after)) => format!("{before}{TERMINAL_APPROVES}{after}"),
            None => format!("{rest}\n{TERMINAL_APPROVES}"),
        };
        let draft = self.home.config_dir.join("draft");
        fs::write(&draft, format!("[exec]\nenabled = true\n{rest}")).unwrap();
        fs::rename(draft, self.home.config_file()).unwrap();
    }

    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(if self.is_under_wine { "wine".into() } else { program(name) });
        command
            .args(self.is_under_wine.then(|| crate::wine::wine_program(name)))
            .env_clear()
            .envs(&self.environment)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Running {
        let mut command = self.command("foreclick");
        // Wine hands this stream down to the programs that stay.
        if self.is_under_wine && arguments == ["up"] {
            command.stderr(Stdio::null());
        }
        self.start_counted(arguments, || Running(command.arg("--json").args(arguments).spawn().unwrap()))
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.start(arguments).finish()
    }

    /// What a person would read, on both streams.
    pub fn read(&self, arguments: &[&str]) -> String {
        let output = self.command("foreclick").args(arguments).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    pub fn client(&self, token: Option<&str>) -> Client {
        Client::connect(&self.home, token)
    }

    pub fn token(&self, name: &str) -> String {
        self.read(&["token", name]).trim_end().to_owned()
    }

    pub fn pid(&self) -> u32 {
        self.run(&["status"]).ok()["pid"].as_u64().unwrap() as u32
    }

    pub fn overlay_pid(&self) -> u32 {
        let daemon = self.pid();
        wait_for("the overlay to run", || Process::child_named(daemon, "foreclick-overl"))
    }

    pub fn kill(&self, pid: u32) {
        Process::signal(pid, Signal::KILL);
        wait_until("the daemon to die", || !foreclick_proto::transport::is_claimed(&self.home));
    }

    /// The question on the screen, once it takes a yes.
    #[track_caller]
    pub fn armed_question(&self) -> Value {
        wait_for("an armed question", || {
            Some(self.run(&["approvals"]).ok()["approvals"][0].clone())
                .filter(|question| question["armed"] == true)
        })
    }

    /// Every audit record, oldest first.
    pub fn records(&self) -> Vec<Value> {
        self.read(&["audit", "export"]).lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }

    pub fn records_of(&self, event: &str) -> Vec<Value> {
        self.records().into_iter().filter(|record| record["event"] == event).collect()
    }
}

impl Drop for Foreclick {
    fn drop(&mut self) {
        let _ = self.command("foreclick").arg("down").output();
        if std::thread::panicking() {
            let log = fs::read_to_string(self.home.log_file()).unwrap_or_default();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!("The daemon's log ends:\n{}", lines[lines.len().saturating_sub(6)..].join("\n"));
        }
    }
}
