//! Text that goes key by key arrives as it was given.

use std::{collections::HashMap, fs, io::Read, process::Stdio};

use rig::*;
use rustix::process::Signal;

#[test]
fn keys_reach_a_window_without_a_tree_on_any_layout_and_leave_it_as_it_was() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    let screen = Screen::open(&desktop);
    let _terminal = desktop.launch("xterm", &["-u8", "-e", "sh", "-c", "cat > typed"]);
    wait_until("xterm", || foreclick.read(&["windows"]).contains("xterm"));
    assert!(
        foreclick.run(&["scene", "--app", "xterm"]).ok()["warnings"][0]
            .as_str()
            .unwrap()
            .contains("no accessibility tree")
    );

    let line = "Yz@{q} ÁéЖ 가나다라마바사아자차카타파하거너더러머버서어저처😀\n";
    for (count, layout) in (1..).zip(["us", "de", "fr", "us,ru", "ru,us"]) {
        desktop.run("setxkbmap", &[layout]);
        screen.press("caps");
        desktop.run("xdotool", &["key", "shift"]);
        let keymap = screen.keymap();
        assert_eq!(
            foreclick.run(&["do", "--app", "xterm", "--text", line]).ok()["result"]["effect"],
            "unknown"
        );
        let typed = wait_for("the line", || {
            fs::read_to_string(desktop.home().join("typed"))
                .ok()
                .filter(|typed| typed.lines().count() == count)
        });
        assert_eq!(typed, line.repeat(count), "{layout}");
        assert_eq!((screen.keymap() == keymap, screen.keys_down()), (true, 0), "{layout}");
    }
    assert_eq!(
        foreclick.records_of("executed")[0]["action"],
        "type_text",
        "a terminal may be asking for a password"
    );
}

#[test]
fn a_page_takes_any_text_and_text_stays_text() {
    let mut stage = Stage::new(Toolkit::Chromium, ALLOW_ALL);
    let text = "Hello 안녕 é😀 {enter} $(id) <b>";
    assert_eq!(stage.doing(&["Name", "--text", text]).ok()["result"]["effect"], "verified");
    assert_eq!(stage.app.effects().last().unwrap(), &format!("text Name {text}"));
}

/// More different characters than any layout has room for, so that keys are borrowed a second time.
fn a_page_takes_many_syllables(app: &Sampler) {
    let text: String = (0..60).map(|number| char::from_u32(0xac00 + 37 * number).unwrap()).collect();
    let typed = app.does(&["Name", "--action", "set_value", "--text", &text], &format!("text Name {text}"));
    assert_eq!(typed["result"]["effect"], "verified");
}

#[test]
fn chromium_drops_no_syllable_and_takes_none_for_a_command() {
    a_page_takes_many_syllables(&Sampler::new(Kit::CHROMIUM, ALLOW_ALL));
    let through_x11 = [("XDG_SESSION_TYPE", "x11"), ("GDK_BACKEND", "x11"), ("WAYLAND_DISPLAY", "")];
    let environment = HashMap::from(through_x11.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let sway = Desktop::wayland(Wayland::Sway, 1);
    a_page_takes_many_syllables(&Sampler::on(sway, Kit::CHROMIUM, ALLOW_ALL, &environment));
}

#[test]
fn a_borrowed_key_is_not_pressed_before_the_app_has_had_the_layout() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    let mut command = desktop.command("zenity");
    command.arg("--entry").env("NO_AT_BRIDGE", "1").stdout(Stdio::piped()).stderr(Stdio::null());
    let mut entry = Process(command.spawn().unwrap());
    wait_until("the dialog", || foreclick.client(None).windows().iter().any(|window| window.focused));
    let typing = |text: &str| foreclick.run(&["do", "--app", "zenity", "--text", text]);
    typing("가").ok();

    Process::signal(entry.0.id(), Signal::STOP);
    let early = typing("나");
    Process::signal(entry.0.id(), Signal::CONT);
    assert!(
        early.refused("app_unresponsive", 6).contains("keys") && early.json["error"]["dispatched"] == "none"
    );

    typing("다\n").ok();
    let mut typed = String::new();
    entry.0.stdout.take().unwrap().read_to_string(&mut typed).unwrap();
    assert_eq!(typed, "가다\n");
}

#[test]
fn a_write_that_the_app_refuses_is_typed_or_reported() {
    let mut app = Sampler::new(Kit::REFUSING, ALLOW_ALL);
    // Taking the focus selects the text, which must not be typed over.
    app.tell("refuse false SetCaretOffset InsertText");
    app.does(&["Name", "--text", "e"], "text Name Joe");
    for how in ["false", "error"] {
        app.tell(&format!("refuse {how} SetTextContents"));
        app.does(&["set Name to Al"], "text Name Al");
        for (method, text) in [("DeleteText", "Bo"), ("InsertText", "Cy")] {
            app.tell(&format!("refuse {how} {method}"));
            app.run("do", &["Name", "--key", "ctrl+a"]).ok();
            app.does(&["Name", "--text", text], &format!("text Name {text}"));
        }
    }

    app.tell("refuse error Set");
    app.does(&["set Volume to 21"], "slide 21");

    app.tell("refuse exit InsertText");
    let lost = app.run("do", &["Name", "--text", "x"]);
    assert!(lost.refused("app_unresponsive", 6).contains("went away"));
    assert_eq!(lost.json["error"]["dispatched"], "unknown");
}
