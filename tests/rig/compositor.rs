//! The person's side of a Wayland desktop: sway through its IPC, GNOME Shell through its debugging interface, and
//! KWin through scripts.

use std::{collections::HashMap, fs, io::Write, process::Command};

use foreclick_proto::v1::Rect;
use serde_json::{Value, json};

use crate::{Desktop, repository, wait_for, wait_until};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wayland {
    Sway,
    Gnome,
    Kde,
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

    /// Runs the expression in a script of its own, and reads its value from KWin's log.
    pub fn kwin(&self, expression: &str) -> Value {
        let mut file = tempfile::NamedTempFile::new_in(&self.environment["HOME"]).unwrap();
        let name = file.path().to_str().unwrap().to_owned();
        let windows = "Array.from(workspace.stackingOrder).filter(it => it.managed && !it.popupWindow && it.wantsInput)";
        let id = "it => parseInt(String(it.internalId).slice(1, 9), 16)";
        write!(
            file,
            "const windows = {windows}, idOf = {id}; console.warn('{name}', JSON.stringify([{expression}]))"
        )
        .unwrap();
        let scripting = |method: &str, arguments: &[&str]| {
            let method = format!("org.kde.kwin.Scripting.{method}");
            self.run(
                "dbus-send",
                &[&["--print-reply", "--dest=org.kde.KWin", "/Scripting", &method], arguments].concat(),
            )
        };
        let argument = format!("string:{name}");
        scripting("loadScript", &[&argument, &argument]);
        scripting("start", &[]);
        let mut printed: Value = wait_for(expression, || {
            let log = String::from_utf8_lossy(&fs::read(&self.environment["KWIN_LOG"]).unwrap()).into_owned();
            serde_json::from_str(log.rsplit_once(&name)?.1.split_once('\n')?.0).ok()
        });
        scripting("unloadScript", &[&argument]);
        printed[0].take()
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
            Wayland::Kde => {
                let code = "windows.filter(it => !it.deleted).map(it => {
                    const [x, y, width, height] = ['x', 'y', 'width', 'height'].map(side => Math.round(it.clientGeometry[side]));
                    return [idOf(it), it.caption, {x, y, width, height}, it.active];
                })";
                found = serde_json::from_value(self.kwin(code)).unwrap();
            }
        }
        let listed = found.into_iter().map(|it| serde_json::from_value(it).unwrap());
        listed.map(|(id, title, bounds, focused)| Listed { id, title, bounds, focused }).collect()
    }

    /// A command of sway's for the window, or code for GNOME or KWin that has it as `it`.
    fn tell(&self, window: u32, sway: &str, gnome: &str, kwin: &str) {
        match self.kind {
            Wayland::Sway => self.sway(&format!("[con_id={window}] {sway}")),
            Wayland::Gnome => drop(self.shell(&format!(
                "global.get_window_actors().map(it => it.meta_window).filter(it => it.get_stable_sequence() === {window}).forEach(it => {gnome})"
            ))),
            Wayland::Kde => drop(self.kwin(&format!("windows.filter(it => idOf(it) === {window}).forEach(it => {kwin})"))),
        }
    }

    pub fn activate(&self, window: u32) {
        let gnome = "Main.activateWindow(it, global.display.get_current_time_roundtrip())";
        self.tell(window, "focus", gnome, "workspace.activeWindow = it");
    }

    pub fn close(&self, window: u32) {
        self.tell(
            window,
            "kill",
            "it.delete(global.display.get_current_time_roundtrip())",
            "it.closeWindow()",
        );
    }

    /// Returns once it has grown.
    pub fn maximise(&self, window: u32) {
        let width = || self.windows().iter().find(|it| it.id == window).unwrap().bounds.width;
        let before = width();
        self.tell(window, "floating disable", "it.maximize(3)", "it.setMaximize(true, true)");
        wait_until("the window to grow", || width() > before);
    }

    /// Of a window that draws its own frame, or has none.
    pub fn place(&self, window: u32, Rect { x, y, width, height }: Rect) {
        let sway = format!("border none, resize set {width} px {height} px, move absolute position {x} {y}");
        let kwin = format!(
            "{{ const [frame, client] = [it.frameGeometry, it.clientGeometry];
            it.frameGeometry = {{ x: {x} + frame.x - client.x, y: {y} + frame.y - client.y,
                width: {width} + frame.width - client.width, height: {height} + frame.height - client.height }} }}"
        );
        self.tell(window, &sway, &format!("it.move_resize_frame(true, {x}, {y}, {width}, {height})"), &kwin);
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
            Wayland::Kde => {
                let outer = format!("DISPLAY={}", self.environment["OUTER_DISPLAY"]);
                self.run(
                    "env",
                    &[&outer, "xdotool", "mousemove", &x.to_string(), &y.to_string(), "click", "1"],
                );
            }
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

    pub fn is_portal_asking(&self) -> bool {
        self.windows().iter().any(|it| it.title.eq_ignore_ascii_case("Remote desktop"))
    }

    /// Answers the portal's dialog with that button.
    pub fn answer_portal(&self, label: &str) {
        wait_until("the dialog", || self.is_portal_asking());
        let script = repository().join("tests/fixtures/answer_portal.py");
        self.run("/usr/bin/python3", &["-B", script.to_str().unwrap(), label]);
        wait_until("the dialog to close", || !self.is_portal_asking());
    }

    /// Makes GNOME's virtual keyboard pass for a real one.
    pub fn plug_in_keyboard(&self) {
        self.shell(
            "(global.stage.context?.get_backend() ?? imports.gi.Clutter.get_default_backend()).get_default_seat().list_devices()
                .filter(it => it.get_device_name().startsWith('Virtual keyboard'))
                .forEach(it => (global.plugged = it).get_device_node = () => '/dev/input/event0')",
        );
    }

    /// Of GNOME's only monitor.
    pub fn set_scale(&self, scale: f64) {
        let call = |method: &str, arguments: &[&str]| {
            let method = format!("org.gnome.Mutter.DisplayConfig.{method}");
            let target = [
                "call",
                "-e",
                "-d",
                "org.gnome.Mutter.DisplayConfig",
                "-o",
                "/org/gnome/Mutter/DisplayConfig",
            ];
            self.run("gdbus", &[&target[..], &["-m", &method], arguments].concat())
        };
        let state = call("GetCurrentState", &[]);
        let monitors = format!(
            "[(0, 0, {scale:?}, 0, true, [('Meta-0', '{}@60.000', {{}})])]",
            self.environment["SCREEN_SIZE"]
        );
        call("ApplyMonitorsConfig", &[state.split([' ', ',']).nth(1).unwrap(), "1", &monitors, "{}"]);
    }
}
