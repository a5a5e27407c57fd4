//! The survey, and the ways in that need no control: exported menus, scripts and launching.

use std::{
    fs,
    io::{BufRead, BufReader, Lines},
    process::{ChildStdout, Stdio},
};

use rig::*;
use rustix::process::Signal;
use serde_json::{Value, json};

/// A fixture that prints what it is made to do.
struct Talker(Process, Lines<BufReader<ChildStdout>>);

impl Talker {
    fn start(desktop: &Desktop, name: &str) -> Self {
        let mut command = desktop.command("/usr/bin/python3");
        let mut child = command
            .arg(repository().join(format!("tests/fixtures/{name}.py")))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut talker = Self(Process(child), lines);
        assert_eq!(talker.says(), "ready");
        talker
    }

    fn says(&mut self) -> String {
        self.1.next().unwrap().unwrap()
    }
}

fn open(desktop: &Desktop, foreclick: &Foreclick, app: &str, arguments: &[&str], label: &str) -> Process {
    let process = desktop.launch(app, arguments);
    foreclick.run(&["wait", label, "--app", app, "--timeout", "60"]).ok();
    process
}

/// On a busy machine a probe can miss its second, and then says so.
fn survey(foreclick: &Foreclick, app: &str) -> Value {
    wait_for("a conclusive survey", || {
        Some(foreclick.run(&["survey", app]).ok()["apps"][0].take())
            .filter(|found| found["caps"][0] != "inconclusive")
    })
}

fn paths(foreclick: &Foreclick, app: &str) -> Vec<String> {
    let listed = foreclick.run(&["menu", "--app", app]).ok();
    listed["commands"].as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_survey_tells_each_apps_best_door_and_changes_nothing() {
    let desktop = Desktop::start();
    let (foreclick, screen) = (Foreclick::up(&desktop, ""), Screen::open(&desktop));
    let _apps = (open(&desktop, &foreclick, "mousepad", &[], "File"), desktop.launch("xclock", &["-iconic"]));
    let editor = open(&desktop, &foreclick, "featherpad", &["--standalone"], "Options");
    foreclick.run(&["wait", "--app", "xclock"]).ok();
    fs::write(foreclick.home.config_file(), "").unwrap();
    let (active, presses) = (screen.active_window(), Screen::open(&desktop).synthetic_presses());

    for (app, tier, caps) in [
        ("mousepad", "R3_SCRIPTABLE", json!([])),
        ("featherpad", "R2_ACCESSIBILITY", json!([])),
        ("xclock", "R1_VISION", json!(["needs_screen", "off_screen"])),
    ] {
        let found = survey(&foreclick, app);
        assert_eq!(
            (&found["tier"], &found["caps"], &found["unattended"]),
            (&json!(tier), &caps, &json!(app != "xclock")),
            "{found}"
        );
        assert_eq!(found["program"], format!("/usr/bin/{app}"));
        assert_eq!(found["menu_commands"].as_u64() > Some(30), app != "xclock", "{found}");
    }
    assert!(paths(&foreclick, "featherpad").contains(&"Options > Preferences".to_owned()));
    assert!(screen.active_window() == active && presses.try_recv().is_err());

    let asked = foreclick.http_as("agent").call("GET /api/automation/survey?apps=gimp,xclock").ok();
    let closed = &asked["apps"][0];
    assert_eq!(
        (&closed["tier"], &closed["caps"], &asked["apps"][1]["name"]),
        (&json!("R0_UNREACHABLE"), &json!(["inconclusive"]), &json!("xclock"))
    );

    Process::signal(editor.0.id(), Signal::STOP);
    let told = foreclick.read(&["survey"]);
    assert!(
        ["featherpad  R1_VISION", "inconclusive: ", "+MENU(", "Reachable does not mean permitted"]
            .iter()
            .all(|it| told.contains(it)),
        "{told}"
    );
}

#[test]
fn an_app_without_a_window_takes_menu_commands_and_scripts() {
    let desktop = Desktop::start();
    let (foreclick, screen) = (Foreclick::up(&desktop, ""), Screen::open(&desktop));
    let mut app = Talker::start(&desktop, "gtk_windowless");
    let start =
        |arguments: &[&str]| foreclick.start(&[&["do", "--app", "gtk_windowless"], arguments].concat());
    assert_eq!(survey(&foreclick, "gtk_windowless")["summary"], "R3_SCRIPTABLE +MENU(4)");
    assert_eq!(
        foreclick.read(&["menu", "--app", "gtk_windowless"]),
        "Tools > Sync Now\nTools > Delete All\nTools > Mode > Fast  [on]\nTools > Mode > 정확하게  [off]\n"
    );

    let choosing = start(&["--menu", "tools > mode > 정확하게"]);
    assert_eq!(foreclick.armed_question()["detail"], r#""Tools" > "Mode" > "정확하게""#);
    wait_until("the caption", || screen.shot().overlay_pixels() > 0);
    screen.shot().save("caption-alone");
    screen.press("ctrl+alt+enter");
    choosing.finish().ok();
    assert_eq!(app.says(), "mode exact");

    foreclick.configure(&format!("{ALLOW_HARMLESS}allow_labels = [\"app.greet\", \"app.zoom\"]\n"));
    start(&["--script", "app.greet", "--text", "안녕 '; $(x)"]).finish().ok();
    assert_eq!(app.says(), "greet 안녕 '; $(x)");
    start(&["--script", "zoom"]).finish().refused("candidate_invalid", 5);
    start(&["--script", "zoom", "--text", "wide"]).finish().refused("bad_request", 2);
    start(&["--script", "nothing"]).finish().refused("no_match", 5);
    let erasing = start(&["--script", "delete-all"]);
    assert_eq!(foreclick.armed_question()["risks"], json!(["deletes"]));
    foreclick.run(&["deny"]).ok();
    erasing.finish().refused("approval_denied", 3);
    let body = json!({ "app_name": "gtk_windowless", "action": { "script": "zoom", "text": "-3" } });
    foreclick.http_as("agent").post("/api/automation/act", body).ok();
    assert_eq!(app.says(), "zoom -3");

    foreclick.configure("");
    let syncing = start(&["--menu", "Tools > Sync Now"]);
    foreclick.armed_question();
    let path = "/org/example/Windowless";
    desktop.run(
        "gdbus",
        &[
            "call",
            "-e",
            "-d",
            "org.example.Windowless",
            "-o",
            path,
            "-m",
            "org.gtk.Actions.Activate",
            "lock",
            "[]",
            "{}",
        ],
    );
    assert_eq!(app.says(), "lock");
    foreclick.run(&["approve"]).ok();
    assert!(syncing.finish().refused("scene_drift", 4).contains("disabled"));

    let actions: Vec<Value> =
        foreclick.records_of("executed").iter().map(|it| it["action"].clone()).collect();
    assert_eq!(actions[2], r#"script "app.zoom" "-3""#);
    fs::write(foreclick.home.config_file(), "").unwrap();
    start(&["--script", "app.lock"]).finish().refused("exec_disabled", 3);
    drop(app.0);
    assert_eq!(app.1.count(), 0, "nothing else reached the app");
}

#[test]
fn a_script_saves_the_window_that_was_framed_and_never_passes_a_dialog() {
    let desktop = Desktop::start();
    let (foreclick, screen) = (Foreclick::up(&desktop, ALLOW_ALL), Screen::open(&desktop));
    let file = desktop.home().join("note.txt");
    fs::write(&file, "").unwrap();
    let _editor = open(&desktop, &foreclick, "mousepad", &["note.txt"], "File");
    let doing = |arguments: &[&str]| foreclick.start(&[&["do", "--app", "mousepad"], arguments].concat());
    doing(&["--role", "text_field", "--text", "by name"]).finish().ok();
    assert!(foreclick.read(&["scripts", "--app", "mousepad"]).contains("win.file.save-as"));

    foreclick.configure("");
    let saving = doing(&["--script", "file.save"]);
    foreclick.armed_question();
    let frame = foreclick.client(None).windows()[0].bounds.unwrap();
    wait_until("the frame", || screen.shot().at(frame.x + frame.width + 1, frame.y + 40) == 0xff_c4_00);
    screen.shot().save("framed");
    foreclick.run(&["approve"]).ok();
    assert_eq!(saving.finish().ok()["result"]["effect"], "verified");
    assert_eq!(fs::read_to_string(&file).unwrap(), "by name");

    foreclick.configure(ALLOW_ALL);
    doing(&["--script", "win.search.go-to"]).finish().ok();
    wait_until("the dialog", || foreclick.client(None).windows().iter().any(|window| window.modal));
    assert!(doing(&["--script", "app.preferences"]).finish().refused("focus_drift", 4).contains("modal"));
}

#[test]
fn a_menu_bar_that_qt_hands_to_the_desktop_still_works() {
    let desktop = Desktop::start();
    let (foreclick, _registrar) =
        (Foreclick::up(&desktop, ALLOW_ALL), Talker::start(&desktop, "global_menu"));
    let _editor = open(&desktop, &foreclick, "featherpad", &["--standalone"], "Untitled");
    assert!(!foreclick.read(&["scene", "--app", "featherpad"]).contains("Options"));
    assert!(paths(&foreclick, "featherpad").contains(&"Options > Preferences".to_owned()));
    foreclick.run(&["do", "--app", "featherpad", "--menu", "Options > Preferences"]).ok();
    foreclick.run(&["wait", "Tab position", "--app", "featherpad", "--timeout", "60"]).ok();
}

#[test]
fn an_installed_app_is_launched_once_and_then_raised() {
    let mut desktop = Desktop::start();
    desktop.environment.insert("FORECLICK_TICKET_HMAC_SECRET".into(), "not for apps".into());
    let (foreclick, screen) = (Foreclick::up(&desktop, ""), Screen::open(&desktop));
    let best = foreclick.run(&["find", "launch calculator"]).ok()["candidates"][0].take();
    assert_eq!(
        [&best["element"]["role"], &best["element"]["label"], &best["action_type"]],
        ["dock_item", "Calculator", "launch"]
    );
    foreclick.run(&["do", "launch Photoshop"]).refused("no_match", 5);

    let launching = foreclick.start(&["do", "Mousepad 켜줘"]);
    let question = foreclick.armed_question();
    assert_eq!([&question["summary"], &question["context"]], ["Launch \"Mousepad\"", "/usr/bin/mousepad"]);
    foreclick.run(&["approve", "--grant"]).ok();
    let result = launching.finish().ok()["result"].take();
    let window = &result["new_windows"][0];
    assert_eq!([&result["effect"], &window["app_name"]], ["verified", "mousepad"]);
    let environment = fs::read_to_string(format!("/proc/{}/environ", window["pid"])).unwrap();
    assert!(environment.contains("DISPLAY=") && !environment.contains("FORECLICK"));

    let bystander = Bystander::open(&desktop, "600x400+300+200");
    assert_eq!(foreclick.run(&["do", "open Mousepad"]).ok()["result"]["effect"], "verified");
    assert_eq!(format!("{:#x}", screen.active_window()), window["window_id"]);
    assert_eq!((foreclick.client(None).windows().len(), bystander.presses()), (2, 0));
}
