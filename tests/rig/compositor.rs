//! The person's side of a Wayland desktop: sway through its IPC, and GNOME Shell through its debugging interface.

use std::{collections::HashMap, process::Command};

use foreclick_proto::v1::Rect;
use serde_json::{Value, json};

use crate::{Desktop, Foreclick, wait_until};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wayland {
    Sway,
    Gnome,
}

pub struct Compositor {
    pub kind: Wayland,
    environment: HashMap<String, String>,
}

pub struct Listed {
    pub id: u32,
    pub title: String,
    pub bounds: Rect,
    pub focused: bool,
}

fn add_views(node: &Value, found: &mut Vec<Value>) {
    if node["visible"].is_boolean() {
        let mut bounds = node["window_rect"].clone();
        for side in ["x", "y"] {
            bounds[side] = (bounds[side].as_i64().unwrap() + node["rect"][side].as_i64().unwrap()).into();
        }
        found.push(json!([node["id"], node["name"].as_str().unwrap_or_default(), bounds, node["focused"]]));
    }
    for child in ["nodes", "floating_nodes"].iter().flat_map(|key| node[key].as_array()).flatten() {
        add_views(child, found);
    }
}

impl Compositor {
    pub fn of(desktop: &Desktop) -> Option<Self> {
        Some(Self { kind: desktop.wayland?, environment: desktop.environment.clone() })
    }

    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output =
            Command::new(program).args(arguments).env_clear().envs(&self.environment).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn sway(&self, command: &str) {
        self.run("swaymsg", &["--", command]);
    }

    pub fn shell(&self, code: &str) -> Value {
        let call = [
            "--print-reply=literal",
            "--dest=org.gnome.Shell",
            "/org/gnome/Shell",
            "org.gnome.Shell.Eval",
            &format!("string:{code}"),
        ];
        let reply = self.run("dbus-send", &call);
        let answer = reply.trim().strip_prefix("boolean true").unwrap_or_else(|| panic!("{code}: {reply}"));
        serde_json::from_str(answer).unwrap_or_default()
    }

    pub fn windows(&self) -> Vec<Listed> {
        let mut found = Vec::new();
        match self.kind {
            Wayland::Sway => add_views(
                &serde_json::from_str(&self.run("swaymsg", &["-t", "get_tree"])).unwrap(),
                &mut found,
            ),
            Wayland::Gnome => {
                let code = "global.get_window_actors().filter(it => it.visible).map(it => it.meta_window).filter(it => !it.is_override_redirect()).map(it => {
                    const {x, y, width, height} = it.get_frame_rect();
                    return [it.get_stable_sequence(), it.title ?? '', {x, y, width, height}, it === global.display.focus_window];
                })";
                found = serde_json::from_value(self.shell(code)).unwrap();
            }
        }
        let listed = found.into_iter().map(|it| serde_json::from_value(it).unwrap());
        listed.map(|(id, title, bounds, focused)| Listed { id, title, bounds, focused }).collect()
    }

    /// A command of sway's for the window, or code for GNOME that has it as `it`.
    pub fn tell(&self, window: u32, sway: &str, gnome: &str) {
        match self.kind {
            Wayland::Sway => self.sway(&format!("[con_id={window}] {sway}")),
            Wayland::Gnome => drop(self.shell(&format!(
                "global.get_window_actors().map(it => it.meta_window).filter(it => it.get_stable_sequence() === {window}).forEach(it => {gnome})"
            ))),
        }
    }

    /// Of a window that draws its own frame, or has none.
    pub fn place(&self, window: u32, Rect { x, y, width, height }: Rect) {
        let sway = format!("border none, resize set {width} px {height} px, move absolute position {x} {y}");
        self.tell(window, &sway, &format!("it.move_resize_frame(true, {x}, {y}, {width}, {height})"));
    }

    /// One of the virtual devices that `private-wayland` has made. `code` has it as `it`, and the time as `now`.
    fn with_device(&self, kind: &str, code: &str) {
        self.shell(&format!("{{ const it = global.{kind}, now = GLib.get_monotonic_time(); {code} }}"));
    }

    /// By its number in X11.
    pub fn key(&self, code: u8, down: bool) {
        self.with_device("KEYBOARD_DEVICE", &format!("it.notify_key(now, {}, {})", code - 8, u8::from(down)));
    }

    pub fn click(&self, x: i32, y: i32) {
        match self.kind {
            Wayland::Sway => self.sway(&format!(
                "seat - cursor set {x} {y}; seat - cursor press button1; seat - cursor release button1"
            )),
            Wayland::Gnome => {
                self.with_device("POINTER_DEVICE", &format!("it.notify_absolute_motion(now, {x}, {y})"));
                wait_until("the pointer", || self.shell("global.get_pointer().slice(0, 2)") == json!([x, y]));
                self.with_device(
                    "POINTER_DEVICE",
                    "it.notify_button(now, 1, 1); it.notify_button(now, 1, 0)",
                );
            }
        }
    }

    pub(crate) fn gnome_screenshot(&self) -> tiny_skia::Pixmap {
        let file = format!("{}/screenshot.png", self.environment["HOME"]);
        let method = [
            "--print-reply",
            "--dest=org.gnome.Shell",
            "/org/gnome/Shell/Screenshot",
            "org.gnome.Shell.Screenshot.Screenshot",
        ];
        self.run(
            "dbus-send",
            &[&method[..], &["boolean:false", "boolean:false", &format!("string:{file}")]].concat(),
        );
        tiny_skia::Pixmap::load_png(file).unwrap()
    }

    /// As a new login would.
    pub fn load_extension(&self) {
        self.shell(
            "{ const uuid = 'shell@foreclick.app', folder = Gio.File.new_for_path(`${GLib.get_user_data_dir()}/gnome-shell/extensions/${uuid}`);
            Main.extensionManager.loadExtension(Main.extensionManager.createExtensionObject(uuid, folder, 2)); }",
        );
        wait_until("the extension", || {
            self.shell("Main.extensionManager.lookup('shell@foreclick.app').state") == 1
        });
    }

    /// Answers the portal's dialog as the person would, with the places of its controls taken from its tree.
    pub fn answer_portal(&self, foreclick: &Foreclick, labels: &[&str]) {
        let is_shown = || self.windows().iter().any(|it| it.title == "Remote desktop");
        // Its tree can be read sooner, but the Shell has not yet given it its place then.
        wait_until("the dialog", is_shown);
        let has_state =
            |control: &Value, state: &str| control["state"].as_array().unwrap().contains(&state.into());
        for label in labels {
            let find = || {
                let mut scene =
                    foreclick.run(&["scene", "--fresh", "--app", "xdg-desktop-portal-gnome"]).json;
                let elements = scene["elements"].as_array_mut()?;
                let is_it = |it: &&mut Value| {
                    it["label"] == *label && it["role"] != "text" && has_state(it, "enabled")
                };
                elements.iter_mut().rfind(is_it).map(Value::take)
            };
            let control = crate::wait_for(label, find);
            let bounds: Rect = serde_json::from_value(control["bbox_abs"].clone()).unwrap();
            self.click(bounds.x + bounds.width / 2, bounds.y + bounds.height / 2);
            // Sharing with the switch still off would be a refusal, and show only much later.
            if control["role"] == "check_box" {
                wait_until("the switch", || find().is_some_and(|switch| has_state(&switch, "checked")));
            }
        }
        wait_until("the dialog to close", || !is_shown());
    }
}
