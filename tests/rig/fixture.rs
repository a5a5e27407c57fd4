//! The fixture apps in `tests/fixtures`, which change on command and log what input does to them.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
    sync::mpsc::{Receiver, channel},
};

use crate::{Client, Desktop, PATIENCE, Process, repository, wait_for, wait_until};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Toolkit {
    Gtk,
    Qt,
    Chromium,
}

pub struct Fixture {
    process: Process,
    lines: Receiver<String>,
    effects: Vec<String>,
    toolkit: Toolkit,
    pub window: u32,
    /// Of the process that has the window.
    pub pid: u32,
    pub name: String,
}

impl Fixture {
    pub fn start(desktop: &Desktop, toolkit: Toolkit, client: &Client) -> Self {
        Self::open(desktop, toolkit, client).once_ready(client)
    }

    pub(crate) fn once_ready(self, client: &Client) -> Self {
        self.wait_for_tree(client, |_| true);
        self
    }

    /// Its tree may be yet to come.
    pub(crate) fn open(desktop: &Desktop, toolkit: Toolkit, client: &Client) -> Self {
        let known = client.windows();
        let script = repository().join(format!("tests/fixtures/{toolkit:?}_orders.py").to_lowercase());
        // The system's Python, which is the one that has the toolkits' bindings.
        let mut command = desktop.command("/usr/bin/python3");
        command.args(["-B", "-Wignore"]).arg(script).stdin(Stdio::piped()).stdout(Stdio::piped());
        // GTK 3 complains whenever a notebook that has been read is destroyed.
        command.stderr(if toolkit == Toolkit::Gtk { Stdio::null() } else { Stdio::inherit() });
        let mut child = command.spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let window = wait_for("the fixture's window", || {
            client.windows().into_iter().find(|window| {
                window.window_title.starts_with("Orders") && known.iter().all(|old| old.pid != window.pid)
            })
        });
        let id = u32::from_str_radix(&window.window_id[2..], 16).unwrap();
        let mut fixture = Self {
            process: Process(child),
            lines,
            effects: Vec::new(),
            toolkit,
            window: id,
            pid: window.pid,
            name: window.app_name,
        };
        fixture.tell("sync");
        fixture
    }

    pub fn window_id(&self) -> String {
        format!("{:#x}", self.window)
    }

    /// Puts the app back as it started, and waits until its tree says so.
    pub fn reset(&mut self, client: &Client) {
        let old = client.scene(&self.window_id()).map(|scene| scene.elements).unwrap_or_default();
        self.tell("reset");
        self.wait_for_tree(client, |id| old.iter().all(|element| element.element_id != id));
        self.effects.clear();
    }

    fn wait_for_tree(&self, client: &Client, is_new: impl Fn(&str) -> bool) {
        wait_until("the fixture's tree", || {
            let elements = client.scene(&self.window_id()).map(|scene| scene.elements).unwrap_or_default();
            let is_ready = |label: &str, state: &str| {
                elements.iter().any(|it| {
                    it.label == label && it.state.iter().any(|held| held == state) && is_new(&it.element_id)
                })
            };
            // A browser's tab takes a while to close, and counts as selected meanwhile.
            let count = |role: &str| elements.iter().filter(|it| it.role == role).count();
            let has_a_closing_tab = self.toolkit == Toolkit::Chromium && count("tab") > 1;
            is_ready("Editor", "focused") && is_ready("Archive", "enabled") && !has_a_closing_tab
        });
    }

    /// Returns once the change is on the screen.
    pub fn tell(&mut self, command: &str) {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{command}").unwrap();
        loop {
            match self
                .lines
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|_| panic!("the fixture did not finish `{command}`"))
            {
                line if line == "done" => return,
                line => self.effects.push(line),
            }
        }
    }

    /// What input has made the app do since this was last asked.
    pub fn effects(&mut self) -> Vec<String> {
        self.tell("sync");
        std::mem::take(&mut self.effects)
    }

    /// Waits for one more effect, without taking it.
    pub fn wait_for_effect(&mut self) {
        self.effects.push(self.lines.recv_timeout(PATIENCE).expect("an effect"));
    }
}
