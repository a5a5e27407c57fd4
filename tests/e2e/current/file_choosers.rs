//! Hangul is typed, and saved through the desktop's own file chooser, in one approved plan.

use std::fs;

use rig::{Wayland::*, *};

use super::environment;
use crate::{main_job::wait_for_control, plans::start_plan};

const TEXT: &str = "Hello 안녕하세요";
const NAME: &str = "메모.txt";

fn desktop_with_portal(kind: Wayland) -> Desktop {
    let mut desktop = Desktop::wayland(kind, 1);
    let theme = if kind == Kde { "kde" } else { "xdgdesktopportal" };
    desktop.environment.extend(environment(&[("GTK_USE_PORTAL", "1"), ("QT_QPA_PLATFORMTHEME", theme)]));
    desktop
}

/// `save` is the step that opens the chooser.
fn types_and_saves(desktop: &Desktop, foreclick: &Foreclick, app: &str, field: &str, save: &str) {
    foreclick.configure("");
    let name = if desktop.wayland == Some(Kde) { "Name" } else { "File Name" };
    let plan = format!(
        r#"version = 1
        app = "{app}"
        step = [
            {{ {field}, text = "{TEXT}" }},
            {{ {save} }},
            {{ wait = "Save", role = "button", timeout = 60 }},
            {{ wait = "{name}", timeout = 60 }},
            {{ do = "{name}", action = "set_value", text = "{NAME}" }},
            {{ do = "Save", role = "button", may_do_nothing = true }},
        ]"#
    );
    let running = start_plan(foreclick, &plan);
    foreclick.armed_question();
    foreclick.run(&["approve"]).ok();
    running.finish().ok();
    let has_it = |folder: &&str| {
        fs::read_to_string(desktop.home().join(folder).join(NAME)).is_ok_and(|it| it.trim_end() == TEXT)
    };
    wait_until("the file", || ["", "Documents", "Downloads"].iter().any(has_it));
}

fn in_an_editor(kind: Wayland, editor: &str) {
    let desktop = desktop_with_portal(kind);
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    let _editor = desktop.launch(editor, &[]);
    wait_for_control(&foreclick, editor, &["--role", "text_field"]);
    Screen::open(&desktop).allow_portal(&foreclick, &foreclick.client(None).windows()[0].window_id);
    types_and_saves(
        &desktop,
        &foreclick,
        editor,
        r#"role = "text_field""#,
        r#"key = "ctrl+s", may_do_nothing = true"#,
    );
}

fn in_a_browser(kind: Wayland, kit: Kit, browser: &str) {
    let app = Sampler::on(desktop_with_portal(kind), kit, ALLOW_ALL, &environment(&[("PAGE", "note.html")]));
    types_and_saves(
        &app.desktop,
        &app.foreclick,
        browser,
        r#"do = "Note""#,
        r#"do = "Apply", may_do_nothing = true"#,
    );
}

macro_rules! tests {
    ($($name:ident: $work:expr;)*) => {$(
        #[test]
        #[ignore = "tests/run current runs it"]
        fn $name() {
            $work;
        }
    )*};
}

tests! {
    gtk4_on_gnome: in_an_editor(Gnome, "gnome-text-editor");
    gtk4_on_kde: in_an_editor(Kde, "gnome-text-editor");
    qt6_on_gnome: in_an_editor(Gnome, "featherpad");
    qt6_on_kde: in_an_editor(Kde, "featherpad");
    chromium_on_gnome: in_a_browser(Gnome, Kit::CHROMIUM, "chromium");
    chromium_on_kde: in_a_browser(Kde, Kit::CHROMIUM, "chromium");
    firefox_on_gnome: in_a_browser(Gnome, Kit::FIREFOX, "firefox-esr");
    firefox_on_kde: in_a_browser(Kde, Kit::FIREFOX, "firefox-esr");
}
