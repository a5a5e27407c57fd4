//! A desktop for agents, which is stopped when it is dropped.

use std::{collections::HashMap, process::Stdio};

use serde_json::Value;

use crate::{Foreclick, Process, Ran, Running};

pub struct AgentDesktop<'a> {
    foreclick: &'a Foreclick,
    pub name: &'static str,
    /// The whole environment of a program there.
    pub environment: HashMap<String, String>,
}

impl<'a> AgentDesktop<'a> {
    #[track_caller]
    pub fn start(foreclick: &'a Foreclick, name: &'static str) -> Self {
        Self::of_size(foreclick, name, "1280x800")
    }

    #[track_caller]
    pub fn of_size(foreclick: &'a Foreclick, name: &'static str, size: &str) -> Self {
        let started = foreclick.run(&["desktop", "start", name, "--size", size]).ok();
        let mut environment = foreclick.environment.clone();
        for word in started["desktop"]["environment"].as_array().unwrap() {
            match word.as_str().unwrap().split_once('=').unwrap() {
                ("--unset", name) => environment.remove(name),
                (name, value) => environment.insert(name.into(), value.into()),
            };
        }
        Self { foreclick, name, environment }
    }

    pub fn begin(&self, arguments: &[&str]) -> Running {
        self.foreclick.start(&[&["--desktop", self.name], arguments].concat())
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.begin(arguments).finish()
    }

    #[track_caller]
    pub fn wait_for(&self, app: &str, label: &str) {
        self.run(&["wait", label, "--app", app, "--timeout", "60"]).ok();
    }

    #[track_caller]
    pub fn launch(&self, name: &str, app: &str, label: &str) {
        self.run(&["do", &format!("launch {name}")]).ok();
        self.wait_for(app, label);
    }

    /// As the person would start a program there.
    pub fn spawn(&self, program: &str, arguments: &[&str]) -> Process {
        let mut command = std::process::Command::new(program);
        command.args(arguments).env_clear().envs(&self.environment);
        Process(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn windows(&self) -> Vec<Value> {
        self.run(&["windows"]).ok()["windows"].as_array().unwrap().clone()
    }

    /// Each by its pid and its name.
    pub fn processes(&self) -> Vec<(u32, String)> {
        let mark = format!("XDG_RUNTIME_DIR={}", self.environment["XDG_RUNTIME_DIR"]);
        let if_here = |folder: std::path::PathBuf| {
            let variables = std::fs::read(folder.join("environ")).ok()?;
            variables.split(|byte| *byte == 0).find(|it| *it == mark.as_bytes())?;
            let name = std::fs::read_to_string(folder.join("comm")).ok()?;
            Some((folder.file_name()?.to_str()?.parse().ok()?, name.trim().to_owned()))
        };
        std::fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| if_here(entry.path())).collect()
    }
}

impl Drop for AgentDesktop<'_> {
    fn drop(&mut self) {
        // Killing is quicker than waiting for apps that would ask about their work.
        for (pid, _) in self.processes().into_iter().filter(|(_, name)| name == "Xtigervnc") {
            Process::signal(pid, rustix::process::Signal::TERM);
        }
        for arguments in [&["up"][..], &["desktop", "stop", self.name, "--force"]] {
            let _ = self.foreclick.command("foreclick").args(arguments).output();
        }
    }
}
