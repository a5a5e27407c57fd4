//! The approval keys, as sway's own key bindings. Each is bound to one hardware keyboard, and does nothing
//! but report a secret, so that another program's binding cannot pass for it.

use std::{
    os::unix::net::UnixStream,
    process::{Child, Command, Stdio},
};

use foreclick_core::{chord::Chord, config::KeyCommand, crypto::random_hex, lock, ports::KeyPress};
use serde::Deserialize;
use tokio::time::Instant;

use super::{Sway, ipc};
use crate::linux::{display::Outcome, keysyms};

#[derive(Deserialize)]
pub struct Device {
    identifier: String,
    pub name: String,
    #[serde(rename = "type")]
    kind: String,
}

impl Device {
    /// Virtual keyboards are named by the compositor. Tools that go through uinput name themselves.
    /// A binding has no way to quote a name.
    fn is_a_hardware_keyboard(&self) -> bool {
        let is_virtual =
            ["virtual_keyboard", "dotool"].iter().any(|name| self.identifier.to_lowercase().contains(name));
        self.kind == "keyboard"
            && !is_virtual
            && !self.identifier.contains(['"', '\'', '\\', '$', ';', ',', '[', ' '])
    }
}

#[derive(Default)]
pub struct Bindings {
    /// Each as the command that sway reports.
    commands: Vec<(String, KeyCommand)>,
    undoing: Vec<String>,
    /// Undoes them if the daemon dies, or Esc would be lost to every app.
    heir: Option<Child>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrets {
    /// For a new question.
    Fresh,
    /// When only the devices have changed. A press from just before still reports the old secret.
    Kept,
}

impl Bindings {
    /// The command that sway is to report for the key.
    fn report_for(&self, command: KeyCommand, secrets: Secrets) -> String {
        // The stop is safe from any source, and must be heard across a change of the others.
        if command == KeyCommand::Stop {
            return "nop foreclick-stop".to_owned();
        }
        match self.commands.iter().find(|(_, bound)| *bound == command) {
            Some((report, _)) if secrets == Secrets::Kept => report.clone(),
            _ => format!("nop foreclick-{}", random_hex(16)),
        }
    }
}

#[derive(Deserialize)]
struct Event {
    #[serde(default)]
    change: String,
    binding: Option<Binding>,
}

#[derive(Deserialize)]
struct Binding {
    command: String,
}

fn spelled(Chord { modifiers, key }: Chord) -> impl Iterator<Item = String> {
    let names = [
        (modifiers.ctrl, "Control+"),
        (modifiers.alt, "Mod1+"),
        (modifiers.shift, "Shift+"),
        (modifiers.meta, "Mod4+"),
    ];
    let held: String = names.into_iter().filter(|(is_held, _)| *is_held).map(|(_, name)| name).collect();
    keysyms::for_grabbing(key).map(move |keysym| format!("{held}{:#x}", keysym.raw()))
}

impl Sway {
    pub(super) fn keyboards(&self) -> Outcome<Vec<Device>> {
        let mut devices: Vec<Device> = self.ipc.ask(ipc::GET_INPUTS)?;
        devices.retain(Device::is_a_hardware_keyboard);
        devices.sort_by(|one, other| one.identifier.cmp(&other.identifier));
        devices.dedup_by(|one, other| one.identifier == other.identifier);
        Ok(devices)
    }

    pub(super) fn bind(&self, secrets: Secrets) -> Outcome<()> {
        let mut bindings = lock(&self.bindings);
        let keyboards = self.keyboards()?;
        let mut binding = Vec::new();
        let mut new = Bindings::default();
        for (chord, command) in self.persistent.chords() {
            let report = bindings.report_for(command, secrets);
            let mut actions = Vec::new();
            if command == KeyCommand::Stop {
                actions.push((String::new(), report.as_str()));
            } else {
                for keyboard in &keyboards {
                    actions.push((format!("--input-device={} ", keyboard.identifier), report.as_str()));
                }
                // sway handles each key a second time for the keyboard's group, and would then pass it on to the app.
                actions.push((String::new(), "nop"));
            }
            for (device, action) in actions {
                for keys in
                    spelled(chord).map(|keys| format!("{device}--no-repeat --inhibited --to-code {keys}"))
                {
                    binding.push(format!("bindsym --no-warn {keys} {action}"));
                    new.undoing.push(format!("unbindsym {keys}"));
                }
            }
            new.commands.push((report, command));
        }
        let mut heir = Command::new("sh");
        heir.args(["-c", r#"trap '' HUP INT TERM; read -r _; exec swaymsg --quiet --socket "$0" -- "$1""#])
            .arg(&self.ipc.0)
            .arg(new.undoing.join("; "));
        new.heir = heir.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        let old = std::mem::replace(&mut *bindings, new);
        // One at a time, since a reload has dropped them all, and sway stops at a command that fails.
        for undoing in old.undoing.iter().filter(|undoing| !bindings.undoing.contains(undoing)) {
            let _ = self.ipc.command(undoing);
        }
        if let Some(mut heir) = old.heir {
            let _ = heir.kill().and_then(|()| heir.wait());
        }
        if binding.is_empty() { Ok(()) } else { self.ipc.command(&binding.join("; ")) }
    }

    /// Until sway has gone.
    pub(super) fn listen(&self, mut events: UnixStream) {
        while let Ok(Event { change, binding }) = ipc::receive(&mut events) {
            let at = Instant::now();
            if let Some(Binding { command: report }) = binding {
                let bound = lock(&self.bindings)
                    .commands
                    .iter()
                    .find(|(own, _)| *own == report)
                    .map(|(_, command)| *command);
                if let Some(command) = bound {
                    self.persistent.report(KeyPress { command, from_hardware: true, at });
                }
            } else if !["added", "removed", "reload"].contains(&change.as_str()) {
                self.persistent.changes.send_replace(());
            } else if let Err(fault) = self.bind(Secrets::Kept) {
                tracing::warn!("the approval keys were not bound again: {}", fault.0);
            }
        }
    }
}
