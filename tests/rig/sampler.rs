//! The sampler apps in `tests/fixtures`: the same controls in every toolkit.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    process::Stdio,
    sync::mpsc::{Receiver, channel},
};

use serde_json::Value;

use crate::{Desktop, Foreclick, PATIENCE, Process, Ran, Screen, repository, wait_for, wait_until};

/// A script and its argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kit(&'static str, &'static str);

impl Kit {
    pub const GTK3: Self = Self("gtk_sampler", "3");
    pub const GTK4: Self = Self("gtk_sampler", "4");
    pub const QT5: Self = Self("qt_sampler", "5");
    pub const QT6: Self = Self("qt_sampler", "6");
    pub const CHROMIUM: Self = Self("web_sampler", "chromium");
    pub const FIREFOX: Self = Self("web_sampler", "firefox");
    pub const PADDED: Self = Self("gtk4_padded", "");
    pub const DRAWN: Self = Self("gtk_drawn", "");
    pub const TK: Self = Self("tk_form", "");
    pub const DRAG: Self = Self("gtk_drag", "");
    pub const QT_MODEL: Self = Self("qt_model", "");
    pub const QT_VIEWS: Self = Self("qt_views", "");
    pub const QT_VALUES: Self = Self("qt_values", "");
    pub const QT_CUSTOMERS: Self = Self("qt_customers", "");
    pub const GTK_CELLS: Self = Self("gtk_cells", "");
    pub const SWING: Self = Self("swing_form", "");
    pub const COMPLETION: Self = Self("gtk_completion", "");
    pub const REFUSING: Self = Self("gtk_refusing", "");

    /// A label that shows once the app is ready.
    fn last_label(self, environment: &HashMap<String, String>) -> &'static str {
        match environment.get("PAGE").map(String::as_str) {
            Some("canvas.html") => "Pad",
            Some("note.html" | "reach.html" | "values.html" | "editors.html" | "ledger.html") => "Apply",
            Some("customers.html" | "slow_shop.html") => "Submit",
            _ if self == Self::QT_CUSTOMERS => "Submit",
            _ if self.0.ends_with("_sampler") => "Row 0",
            _ => "Apply",
        }
    }

    pub fn is_web(self) -> bool {
        self.0 == "web_sampler"
    }
}

pub struct Sampler {
    process: Process,
    lines: Receiver<String>,
    pub window_id: String,
    pub foreclick: Foreclick,
    pub screen: Screen,
    pub desktop: Desktop,
}

impl Sampler {
    pub fn new(kit: Kit, config: &str) -> Self {
        Self::on(Desktop::start(), kit, config, &HashMap::new())
    }

    /// `environment` is for the app alone.
    pub fn on(desktop: Desktop, kit: Kit, config: &str, environment: &HashMap<String, String>) -> Self {
        let foreclick = Foreclick::up(&desktop, config);
        let (process, lines, window_id) = Self::start(&desktop, &foreclick, kit, environment);
        let sampler = Self { process, lines, window_id, foreclick, screen: Screen::open(&desktop), desktop };
        sampler.screen.allow_portal(&sampler.foreclick, &sampler.window_id);
        sampler.wait_for(kit.last_label(environment));
        sampler
    }

    /// Another on the same desktop, in place of this one.
    pub fn switch_to(&mut self, kit: Kit, environment: &HashMap<String, String>) {
        self.end();
        wait_until("its window to go", || !self.screen.has_window(self.window()));
        (self.process, self.lines, self.window_id) =
            Self::start(&self.desktop, &self.foreclick, kit, environment);
        self.wait_for(kit.last_label(environment));
    }

    /// The script that runs a browser ends it when its input closes.
    fn end(&mut self) {
        drop(self.process.0.stdin.take());
        let has = |browser| Process::child_named(self.process.0.id(), browser).is_some();
        if has("chromium") || has("firefox-esr") {
            let _ = self.process.0.wait();
        }
        let _ = self.process.0.kill();
    }

    fn start(
        desktop: &Desktop,
        foreclick: &Foreclick,
        kit: Kit,
        environment: &HashMap<String, String>,
    ) -> (Process, Receiver<String>, String) {
        let mut command = desktop.command("/usr/bin/python3");
        command.envs(crate::asking::port().map(|port| ("PORT", port.to_string())));
        command
            .args(["-B", "-Wignore"])
            .arg(repository().join(format!("tests/fixtures/{}.py", kit.0)))
            .arg(kit.1);
        let mut child = command
            .envs(environment)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let client = foreclick.client(None);
        let window = wait_for("the sampler's window", || {
            client
                .windows()
                .into_iter()
                .find(|window| window.window_title.starts_with("Sampler") && window.focused)
        });
        (Process(child), lines, window.window_id)
    }

    pub fn window(&self) -> u32 {
        u32::from_str_radix(&self.window_id[2..], 16).unwrap()
    }

    pub fn run(&self, command: &str, arguments: &[&str]) -> Ran {
        self.foreclick.run(&[&[command, "--window", &self.window_id], arguments].concat())
    }

    pub fn elements(&self, arguments: &[&str]) -> Vec<Value> {
        self.run("scene", arguments).json["elements"].as_array().cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_for(&self, label: &str) {
        wait_until(label, || self.elements(&["--fresh"]).iter().any(|element| element["label"] == label));
    }

    /// Runs `foreclick do`, then waits for the app to log `effect`. It may log only steps towards that first.
    #[track_caller]
    pub fn does(&self, arguments: &[&str], effect: &str) -> Value {
        let done = self.run("do", arguments).ok();
        self.logs(effect);
        done
    }

    #[track_caller]
    pub fn logs(&self, effect: &str) {
        let mut last_step = None;
        loop {
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else {
                panic!("the app never logged `{effect}`; its last step towards that was {last_step:?}");
            };
            let same_field = |(one, other): (&str, &str)| one == other;
            let is_a_step =
                line.starts_with("text ") && line.split(' ').zip(effect.split(' ')).take(2).all(same_field);
            if line.trim_end() == effect {
                return;
            }
            assert!(is_a_step, "the app logged `{line}`, not `{effect}`");
            last_step = Some(line);
        }
    }

    /// Passes over whatever the app logs first.
    #[track_caller]
    pub fn next_starting(&self, start: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.lines.recv_timeout(PATIENCE).ok());
        lines.find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("the app never logged `{start}`"))
    }

    /// Gives a command to an app that takes them. Anything that it logs meanwhile is a failure.
    #[track_caller]
    pub fn tell(&mut self, command: &str) {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{command}").unwrap();
        self.logs("done");
    }

    /// The lines that have arrived since this was last asked.
    pub fn logged(&self) -> Vec<String> {
        self.lines.try_iter().collect()
    }

    /// What an app that takes commands has logged by now.
    pub fn effects(&mut self) -> Vec<String> {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "sync").unwrap();
        let lines = std::iter::repeat_with(|| self.lines.recv_timeout(PATIENCE).expect("the app's answer"));
        lines.take_while(|line| line != "done").collect()
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.end();
    }
}
