//! Find, highlight, approve, execute and verify, on apps that people use.

use std::fs;

use rig::*;
use serde_json::Value;

const TEXT: &str = "Hello 안녕 é😀";

pub fn wait_for_control(foreclick: &Foreclick, app: &str, query: &[&str]) -> Value {
    wait_for("the app's control", || {
        let mut found = foreclick.run(&[&["find", "--app", app], query].concat());
        (found.code == 0).then(|| found.json["candidates"][0]["element"].take())
    })
}

pub fn approved(foreclick: &Foreclick, arguments: &[&str]) -> Value {
    let acting = foreclick.start(&[&["do"], arguments].concat());
    let id = foreclick.armed_question()["approval_id"].take();
    foreclick.run(&["approve"]).ok();
    let ran = acting.finish();
    assert!(
        ran.stderr.contains(&format!("foreclick approve {}", id.as_str().unwrap())),
        "a waiting `do` says how to approve"
    );
    ran.ok()
}

fn types_and_saves(editor: &str) {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, "");
    let file = desktop.home().join("note.txt");
    fs::write(&file, "").unwrap();
    let _editor = desktop.launch(editor, &[file.to_str().unwrap()]);
    wait_until("the file to be open", || foreclick.read(&["windows"]).contains("note.txt"));
    wait_for_control(&foreclick, editor, &["--role", "text_field"]);
    // Another window is in front, as the person's terminal would be.
    let bystander = Bystander::open(&desktop, "600x400+300+200");

    let typed = approved(&foreclick, &["--app", editor, "--role", "text_field", "--text", TEXT]);
    assert_eq!(typed["result"]["effect"], "verified");
    assert!(typed["result"]["changes"].as_array().unwrap().iter().any(|change| change["after"] == TEXT));
    assert_eq!(
        (&typed["outcome"]["dispatched"], &typed["outcome"]["session"]["state"]),
        (&"complete".into(), &"executed".into())
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), "");

    approved(&foreclick, &["--app", editor, "--key", "ctrl+s"]);
    wait_until("the file to hold the text", || fs::read_to_string(&file).unwrap().trim_end() == TEXT);
    assert_eq!(bystander.presses(), 0);
    let executed = foreclick.records_of("executed");
    assert_eq!(
        executed.iter().map(|record| record["action"].as_str().unwrap()).collect::<Vec<_>>(),
        [&format!("type_text \"{TEXT}\""), "key Ctrl+S"]
    );
    assert!(executed.iter().all(|record| record["client"] == "local"
        && record["approver"] == "terminal"
        && record["app"] == editor));
}

#[test]
fn mousepad_in_gtk3_saves_what_was_typed() {
    types_and_saves("mousepad");
}

#[test]
fn featherpad_in_qt_saves_what_was_typed() {
    types_and_saves("featherpad");
}

#[test]
fn gnome_calculator_in_gtk4_multiplies() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    let _calculator = desktop.launch("gnome-calculator", &[]);
    wait_for_control(&foreclick, "gnome-calculator", &["7"]);
    let calculate =
        |arguments: &[&str]| foreclick.run(&[&["do", "--app", "Calculator"], arguments].concat()).ok();
    for label in ["7", "×", "6", "="] {
        assert_eq!(calculate(&[label])["result"]["effect"], "verified");
    }
    // The app's own account of its display: what it copies.
    calculate(&["--role", "text_field", "--key", "ctrl+a"]);
    calculate(&["--key", "ctrl+c"]);
    let paste = "import gi; gi.require_version('Gtk', '3.0'); from gi.repository import Gtk, Gdk\nprint(Gtk.Clipboard.get(Gdk.SELECTION_CLIPBOARD).wait_for_text())";
    assert_eq!(desktop.run("/usr/bin/python3", &["-c", paste]), "42\n");
    assert_eq!(calculate(&["--text", "1+안"])["result"]["effect"], "verified");

    // GTK 4 misreports where a popover is. The outline has to be on the popover's own window.
    calculate(&["Basic"]);
    let item = wait_for_control(&foreclick, "gnome-calculator", &["Keyboard"])["bbox_abs"].take();
    let [x, y, width, height] = ["x", "y", "width", "height"].map(|side| item[side].as_i64().unwrap() as i32);
    let screen = Screen::open(&desktop);
    wait_until("the item's box to lie on the white of the popover", || {
        let shot = screen.shot();
        [(x, y), (x + width, y), (x, y + height + 4), (x + width, y + height + 4)]
            .iter()
            .all(|(x, y)| shot.at(*x, *y) == 0xff_ff_ff)
    });
    calculate(&["Keyboard"]);
    wait_for_control(&foreclick, "gnome-calculator", &["Keyboard", "--role", "button"]);
}

#[test]
fn double_and_right_clicks_do_what_the_persons_would() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    let file = desktop.home().join("note.txt");
    fs::write(&file, format!("{}\n", "w".repeat(200)).repeat(60)).unwrap();
    let _editor = desktop.launch("mousepad", &[file.to_str().unwrap()]);
    wait_until("the text to load", || {
        wait_for_control(&foreclick, "mousepad", &["--role", "text_field"])["value"] != ""
    });
    let act = |arguments: &[&str]| foreclick.run(&[&["do", "--app", "mousepad"], arguments].concat()).ok();
    let saved = |holds: &dyn Fn(&str) -> bool| {
        act(&["--key", "ctrl+s"]);
        wait_until("the file to be saved", || holds(&fs::read_to_string(&file).unwrap()));
    };

    // A double click selects the word, which here is the whole line.
    act(&["--role", "text_field", "--action", "double_click"]);
    act(&["--text", "short"]);
    saved(&|text| text.lines().filter(|line| *line == "short").count() == 1 && text.lines().count() == 60);

    act(&["--role", "text_field", "--action", "right_click"]);
    act(&["Select All"]);
    act(&["--text", "all new"]);
    saved(&|text| text.trim_end() == "all new");
}

#[test]
fn the_cycle_works_step_by_step_from_the_command_line() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let proposed = stage.foreclick.run(&["session", "propose", "Archive", "--app", "gtk_orders"]).ok();
    assert_eq!(proposed["schema_version"], "automation.gui.v2");
    let (id, token) =
        (proposed["session"]["session_id"].as_str().unwrap(), proposed["capability_token"].as_str().unwrap());
    let second = proposed["session"]["candidates"][1]["candidate_id"].as_str().unwrap();
    let step = |name: &str, rest: &[&str]| {
        stage.foreclick.start(&[&["session", name, id, "--token", token], rest].concat())
    };
    let events = step("events", &[]);

    step("confirm", &["--candidate", second]).finish().refused("wrong_state", 5);
    step("highlight", &["--candidate", "e0"]).finish().refused("candidate_invalid", 5);
    step("highlight", &[]).finish().ok();
    let ticket = step("confirm", &["--candidate", second]).finish().ok().to_string();
    step("execute", &["--ticket", &ticket.replace(second, "e0")]).finish().refused("ticket_invalid", 5);
    step("execute", &["--ticket", &ticket]).finish().ok();
    let replay = step("execute", &["--ticket", &ticket]).finish();
    replay.refused("wrong_state", 5);
    assert_eq!(replay.json["error"]["dispatched"], "none");
    assert_eq!(step("show", &[]).finish().ok()["session"]["selected_element_id"], second);

    let events = events.finish().ok();
    let names: Vec<&str> = events["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| &event["event_type"].as_str().unwrap()[12..])
        .collect();
    assert_eq!(names, ["proposed", "highlighted", "confirmed", "ticket_rejected", "executing", "executed"]);
    assert_eq!(stage.app.effects(), ["press Archive Bananas"]);
    assert_eq!(stage.foreclick.records_of("ticket_rejected").len(), 2);
}

#[test]
fn the_try_script_runs_the_cycle_and_saves_a_picture() {
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("try.png");
    let mut script = std::process::Command::new(repository().join("packaging/try"));
    script.env("FORECLICK_PROGRAMS", program("foreclick").parent().unwrap());
    let output = script.arg(&picture).env_remove("DISPLAY").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(
        String::from_utf8(output.stdout).unwrap().contains(&format!("The file on disk now holds: {TEXT}"))
    );
    let pixels = tiny_skia::Pixmap::load_png(picture).unwrap();
    assert!(
        pixels
            .pixels()
            .iter()
            .filter(|pixel| (pixel.red(), pixel.green(), pixel.blue()) == (255, 196, 0))
            .count()
            > 5_000
    );
}

/// Starts it, and says yes to each question until it has ended.
pub fn approve_the_self_test(foreclick: &Foreclick, options: &[&str]) -> Running {
    let mut testing = foreclick.start(&[&["doctor", "--self-test"], options].concat());
    loop {
        let question = wait_for("a question or the end", || {
            let question = foreclick.run(&["approvals"]).ok()["approvals"][0].clone();
            (question["armed"] == true || !testing.is_waiting()).then_some(question)
        });
        let Some(id) = question["approval_id"].as_str() else { return testing };
        foreclick.run(&["approve", id]).ok();
    }
}

pub fn self_test_findings(testing: Running) -> Vec<Value> {
    let report = testing.finish().json;
    let is_of_it = |check: &&Value| check["name"].as_str().unwrap().starts_with("self_test");
    report["checks"].as_array().unwrap().iter().filter(is_of_it).cloned().collect()
}

pub fn passes_the_self_test(foreclick: &Foreclick) {
    let checks = self_test_findings(approve_the_self_test(foreclick, &[]));
    assert!(checks[0]["ok"] == true && foreclick.records_of("executed").len() == 2, "{checks:?}");
}

#[test]
#[ignore = "it starts two browsers; `tests/run office` runs it"]
fn the_self_test_presses_a_button_on_a_covered_page() {
    let desktop = Desktop::start();
    let checks = self_test_findings(approve_the_self_test(&Foreclick::up(&desktop, ""), &["--browser"]));
    assert_eq!(checks[1]["message"], "a covered page of chromium received the click", "{checks:?}");
}

#[test]
fn a_report_has_findings_and_roles_but_no_text() {
    let work = Workplace::start();
    work.write("Salaries.txt", "Kim earns plenty");
    let _editor = work.open("mousepad", &[work.file("Salaries.txt").to_str().unwrap()], "File");
    work.foreclick.run(&["doctor", "--report", work.file("report.json").to_str().unwrap()]);
    let report = fs::read_to_string(work.file("report.json")).unwrap();
    assert!(
        report.contains("\"text_field from accessibility\": 1") && report.contains("\"checks\""),
        "{report}"
    );
    for private in ["Salaries", "plenty", work.desktop.home().to_str().unwrap()] {
        assert!(!report.contains(private), "{report}");
    }
}

#[test]
fn the_self_test_runs_the_whole_cycle_and_fails_on_a_no() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, "");
    passes_the_self_test(&foreclick);

    let testing = foreclick.start(&["doctor", "--self-test"]);
    foreclick.armed_question();
    foreclick.run(&["deny"]).ok();
    assert_eq!(testing.finish().code, 3);
    wait_until("its window to close", || foreclick.client(None).windows().is_empty());
}
