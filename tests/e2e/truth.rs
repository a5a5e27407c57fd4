//! The app gets what was asked for or nothing, and the reply says truly which.

use std::collections::HashMap;

use rig::*;
use rustix::process::Signal;
use serde_json::Value;

use crate::main_job::wait_for_control;

fn traps(desktop: Desktop, kit: Kit, environment: &[(&str, &str)]) -> Sampler {
    let environment = environment.iter().chain(&[("PAGE", "traps.html")]);
    let environment: HashMap<String, String> =
        environment.map(|(name, value)| ((*name).into(), (*value).into())).collect();
    Sampler::on(desktop, kit, ALLOW_ALL, &environment)
}

fn set(app: &Sampler, label: &str, text: &str) -> Ran {
    app.run("do", &[label, "--action", "set_value", "--text", text])
}

fn effect(reply: &Value) -> &str {
    reply["result"]["effect"].as_str().unwrap()
}

fn a_page_misleads_nobody(kit: Kit) {
    let app = traps(Desktop::start(), kit, &[]);
    app.does(&["Quarterly report"], "open");

    let dead = app.run("do", &["Dead"]).ok();
    assert_eq!(effect(&dead), "unknown", "{}", dead["result"]["changes"]);
    assert_eq!(effect(&app.does(&["Silent"], "silent")), "unknown");
    let live = app.does(&["Live"], "live");
    assert_eq!((effect(&live), live["result"]["control"]["label"].as_str()), ("verified", Some("Live")));
    assert_ne!(effect(&app.run("do", &["Card", "--to", "Nowhere"]).ok()), "verified");
    assert_eq!(effect(&app.does(&["uncheck All"], "all true")), "verified");
    app.logs("all false");

    assert_eq!(set(&app, "City", "York").ok()["result"]["control"]["value"], "York");
    app.logs("text City York");
    assert_eq!(effect(&app.run("do", &["City", "--key", "home"]).ok()), "verified");
    assert_eq!(effect(&set(&app, "Phone", "0101234").ok()), "verified");
    assert!(set(&app, "Code", "12345").refused("value_mismatch", 5).contains("holds \"123\""));
    set(&app, "Code", "54321\n").refused("value_mismatch", 5);
    set(&app, "Code", "777\n").ok();
    app.logs("submit 777");
    assert_eq!(effect(&set(&app, "Copies", "7").ok()), "verified");
    app.logs("copies 7");
    assert!(set(&app, "Copies", "17").refused("value_mismatch", 5).contains("holds \"10\""));
    app.logs("copies 10");
    for level in ["75", "100"] {
        assert_eq!(effect(&set(&app, "Level", level).ok()), "verified");
        app.next_starting(&format!("level {level}"));
    }

    let typed = app.does(&["Body", "--text", " for now"], "text Body Dear team,|Bye for now");
    assert_eq!(effect(&typed), "verified");
    assert_eq!(typed["result"]["control"]["value"], "Dear team,\nBye for now");

    // The page's field still calls itself focused while the address bar has the keys.
    app.run("do", &["City", "--action", "focus"]).ok();
    app.run("do", &["--key", "ctrl+l"]).ok();
    // Suggestions that come in that very moment are drift, and at first no control may claim the focus.
    wait_until("a key for the address bar", || {
        let ended = app.run("do", &["--key", "end"]).json;
        let named = ended["result"]["control"]["label"].as_str().unwrap_or_default();
        assert_ne!(named, "City");
        named.to_lowercase().contains("address")
    });
    app.run("do", &["--key", "esc"]).ok();
    app.run("do", &["--key", "ctrl+l"]).ok();
    wait_until("the field to take text", || {
        app.run("do", &["City", "--text", "er"]).code == 0 || app.run("do", &["--key", "esc"]).code != 0
    });
    app.logs("text City Yorker");
}

#[test]
fn in_chromium() {
    a_page_misleads_nobody(Kit::CHROMIUM);
}

#[test]
fn in_firefox() {
    a_page_misleads_nobody(Kit::FIREFOX);
}

#[test]
fn a_qt_app_gets_its_signals_and_keeps_its_validators() {
    let app = Sampler::new(Kit::QT_MODEL, ALLOW_ALL);
    for (label, text) in
        [("Customer", "김 Kim"), ("Copies", "7"), ("City", "York"), ("Due", "2026-03-17"), ("Notes", "new")]
    {
        assert_eq!(effect(&set(&app, label, text).ok()), "verified", "{label}");
    }
    assert!(set(&app, "Age", "abc").refused("value_mismatch", 5).contains("holds \"5\""));
    app.does(&["Apply"], "saved 김 Kim 7 5 York 2026-03-17 True");
}

#[test]
fn a_gtk3_app_gets_its_signals_and_keeps_its_validators() {
    let app = Sampler::new(Kit::COMPLETION, ALLOW_ALL);
    assert_eq!(effect(&set(&app, "Code", "42").ok()), "verified");
    app.logs("code 42");
    set(&app, "Code", "abc").refused("value_mismatch", 5);
    for city in ["Leeds", "York"] {
        assert_eq!(effect(&set(&app, "City", city).ok()), "verified");
    }
    wait_until("the list", || app.elements(&["--fresh"]).iter().any(|it| it["label"] == "Yorkshire Dales"));
    app.does(&["Apply"], "saved York");
}

#[test]
fn an_item_of_a_qt_tree_is_known_again_and_keys_are_not_said_to_go_to_another_view() {
    let app = Sampler::new(Kit::QT_VIEWS, ALLOW_ALL);
    app.run("do", &["Pears", "--action", "double_click"]).ok();
    let typed = app.run("do", &["--text", "Plums"]).ok();
    assert_eq!(typed["result"]["control"]["role"], "window");
    app.does(&["--key", "enter"], "rename Plums");
}

#[test]
fn a_completion_neither_adds_to_the_text_nor_takes_the_next_click() {
    let app = Sampler::new(Kit::COMPLETION, ALLOW_ALL);
    assert_eq!(effect(&app.run("do", &["City", "--text", "York"]).ok()), "verified");
    wait_until("the list", || app.elements(&["--fresh"]).iter().any(|it| it["label"] == "Yorkshire Dales"));
    app.does(&["Apply"], "saved York");

    app.run("do", &["Recent"]).ok();
    app.wait_for("No recent places");
    assert!(app.run("do", &["Apply"]).refused("scene_drift", 4).contains("popover"));
    app.run("do", &["--key", "esc"]).ok();
    app.run("wait", &["No recent places", "--gone"]).ok();
    app.does(&["Apply"], "saved York");
}

#[test]
fn an_option_is_chosen_though_the_combo_box_follows_the_pointer() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    let form = "zenity --forms --add-combo=City --combo-values='Seoul|Busan|Daegu' > chosen";
    let _form = desktop.launch("sh", &["-c", form]);
    wait_for_control(&foreclick, "zenity", &["City"]);
    foreclick.run(&["do", "--app", "zenity", "City", "--action", "select", "--text", "Busan"]).ok();
    foreclick.run(&["do", "--app", "zenity", "OK"]).ok();
    let chosen = || std::fs::read_to_string(desktop.home().join("chosen")).ok().filter(|it| !it.is_empty());
    assert_eq!(wait_for("the form's answer", chosen), "Busan\n");
}

#[test]
fn a_menu_is_known_to_be_open_in_toolkits_that_do_not_say_so() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    for app in ["featherpad", "mousepad"] {
        let _running = desktop.launch(app, &[]);
        wait_for_control(&foreclick, app, &["Edit", "--role", "menu_item"]);
        let is_open = || {
            let scene = foreclick.run(&["scene", "--app", app, "--fresh"]).ok();
            let is_in_a_popup = |it: &Value| it["state"].as_array().unwrap().contains(&"in_popup".into());
            scene["elements"].as_array().unwrap().iter().any(is_in_a_popup)
        };
        for (action, opens) in [("expand", true), ("expand", true), ("collapse", false)] {
            let reply =
                foreclick.run(&["do", "--app", app, "Edit", "--role", "menu_item", "--action", action]).ok();
            assert_eq!((effect(&reply), is_open()), ("verified", opens), "{action} in {app}");
        }
    }
}

#[test]
fn no_click_is_left_with_a_window_manager_that_hangs() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let manager = stage.desktop.service("openbox").unwrap();
    Process::signal(manager, Signal::STOP);
    let ran = stage.doing(&["Apply"]);
    Process::signal(manager, Signal::CONT);
    assert!(ran.refused("app_unresponsive", 6).contains("window manager"));
    assert_eq!(ran.json["error"]["dispatched"], "none");
    stage.doing(&["Other"]).ok();
    assert_eq!(stage.app.effects(), ["press Other"]);
}

#[test]
fn text_gets_past_an_input_method_and_leaves_it_on() {
    let desktop = Desktop::start();
    let _ibus = desktop.launch("ibus-daemon", &["--panel", "disable"]);
    let engine =
        || String::from_utf8(desktop.command("ibus").arg("engine").output().unwrap().stdout).unwrap();
    wait_until("IBus", || {
        desktop.command("ibus").args(["engine", "hangul"]).output().unwrap();
        engine().trim() == "hangul"
    });
    let app = traps(desktop, Kit::CHROMIUM, &[("GTK_IM_MODULE", "ibus")]);
    app.run("do", &["City", "--action", "focus"]).ok();
    app.screen.press("hangul");
    app.screen.press("a");
    app.logs("text City ㅁ");
    app.screen.press("down");
    for text in ["Seoul, 2F", "서울역"] {
        assert_eq!(effect(&set(&app, "City", text).ok()), "verified");
        app.logs(&format!("text City {text}"));
    }
    app.screen.press("a");
    app.logs("text City 서울역ㅁ");
}
