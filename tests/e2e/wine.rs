//! The real Windows programs. Wine has no UI Automation, so these go through Win32 controls.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    process::Command,
};

use rig::*;
use serde_json::Value;

use crate::main_job::{approve_the_self_test, approved, self_test_findings, wait_for_control};

fn saved(wine: &Wine, file: &str) -> String {
    fs::read_to_string(wine.desktop.home().join(file)).unwrap().replace('\u{feff}', "")
}

#[test]
#[ignore = "tests/run cross builds the programs and runs it"]
fn text_is_outlined_approved_typed_into_notepad_and_saved() {
    let wine = Wine::start();
    let foreclick = wine.foreclick("");
    let _notepad = wine.notepad(&foreclick, "note.txt");
    let field = wait_for_control(&foreclick, "notepad", &["--role", "text_field"]);
    let bounds = serde_json::from_value(field["bbox_abs"].clone()).unwrap();
    let active = wine.screen.active_window();

    let typing =
        foreclick.start(&["do", "--app", "notepad", "--role", "text_field", "--text", "Hello 안녕 é😀"]);
    foreclick.armed_question();
    wait_until("the outline", || wine.screen.shot().has_outline_around(bounds));
    wine.screen.shot().save("wine");
    assert_eq!(wine.screen.active_window(), active, "the overlay takes no focus");
    wine.screen.press(APPROVE);
    assert_eq!(typing.finish().ok()["result"]["effect"], "verified");
    approved(&foreclick, &["--app", "notepad", "--key", "ctrl+s"]);
    wait_until("the file", || saved(&wine, "note.txt") == "Hello 안녕 é😀>");
    wine.screen.wait_until_clear();

    let approvers: Vec<Value> =
        foreclick.records_of("executed").iter().map(|it| it["approver"].clone()).collect();
    assert_eq!(approvers, ["keys", "terminal"]);
    foreclick.run(&["audit", "verify"]).ok();
    let second = foreclick.command("foreclickd").output().unwrap();
    assert!(String::from_utf8_lossy(&second.stderr).contains("already"), "{second:?}");
    foreclick.run(&["down"]).ok();
    foreclick.run(&["windows"]).refused("daemon_unreachable", 6);
}

#[test]
#[ignore = "tests/run cross builds the programs and runs it"]
fn a_dialog_is_filled_in_and_a_control_behind_a_modal_is_refused() {
    let wine = Wine::start();
    let foreclick = wine.foreclick(ALLOW_ALL);
    let (_notepad, window) = wine.notepad(&foreclick, "dialog.txt");
    let doing = |arguments: &[&str]| foreclick.run(&[&["do", "--app", "notepad"], arguments].concat());
    doing(&["--role", "text_field", "--action", "set_value", "--text", "하나 and two"]).ok();
    doing(&["--key", "ctrl+f"]).ok();
    wait_for_control(&foreclick, "notepad", &["Find Next"]);
    doing(&["Find What", "--text", "three"]).ok();
    assert_eq!(doing(&["tick Match Case"]).ok()["result"]["effect"], "verified");
    doing(&["Find Next"]).ok();
    wait_until("Notepad to say that it is not there", || {
        foreclick.read(&["scene", "--app", "notepad"]).contains("'three'")
    });
    let behind =
        ["do", "--window", window["window_id"].as_str().unwrap(), "--role", "text_field", "--text", "x"];
    assert!(foreclick.run(&behind).refused("focus_drift", 4).contains("modal"));
    doing(&["OK"]).ok();
    doing(&["Cancel"]).ok();
    doing(&["--key", "ctrl+s"]).ok();
    wait_until("the file", || saved(&wine, "dialog.txt") == "하나 and two");
}

#[test]
#[ignore = "tests/run cross builds the programs and runs it"]
fn injected_keys_approve_nothing_and_the_stop_key_stops() {
    let wine = Wine::start();
    let (foreclick, injector) = (wine.foreclick(""), wine.foreclick(ALLOW_ALL));
    let _notepad = wine.notepad(&foreclick, "keys.txt");
    let typing = foreclick.start(&["do", "--app", "notepad", "--role", "text_field", "--text", "never"]);
    foreclick.armed_question();
    injector.run(&["do", "--app", "notepad", "--key", APPROVE]).ok();
    injector.run(&["down"]).ok();
    // A no that follows can only find a question that is still open.
    wine.screen.press("esc");
    typing.finish().refused("approval_denied", 3);

    wine.screen.press("ctrl+alt+backslash");
    wait_until("the stop", || foreclick.run(&["status"]).ok()["blocked_reason"] == "stopped");
}

#[test]
#[ignore = "tests/run cross builds the programs and runs it"]
fn a_shortcut_is_launched_and_its_automation_server_is_only_detected() {
    let wine = Wine::start();
    let script = wine.desktop.home().join("install.vbs");
    let lines = [
        r#"Set shell = CreateObject("WScript.Shell")"#,
        r#"Set link = shell.CreateShortcut("C:\ProgramData\Microsoft\Windows\Start Menu\Programs\Jotter.lnk")"#,
        r#"link.TargetPath = "C:\windows\notepad.exe""#,
        "link.Save",
        r#"class_key = "HKCR\CLSID\{5A1B0C2D-0000-4000-8000-00000000F0CC}\""#,
        r#"shell.RegWrite class_key & "LocalServer32\", "C:\windows\notepad.exe /automation""#,
        r#"shell.RegWrite class_key & "ProgID\", "Jotter.Application""#,
    ];
    fs::write(&script, lines.join("\r\n")).unwrap();
    assert!(wine.desktop.launch("wine", &["cscript", &windows_path(&script)]).0.wait().unwrap().success());
    let foreclick = wine.foreclick(ALLOW_ALL);

    for _ in ["started", "raised"] {
        assert_eq!(foreclick.run(&["do", "Jotter 켜줘"]).ok()["result"]["effect"], "verified");
        let windows = foreclick.run(&["windows"]).ok();
        assert_eq!(
            windows["windows"].as_array().unwrap().iter().filter(|it| it["app_name"] == "notepad").count(),
            1
        );
    }
    wait_until("the survey", || {
        foreclick.run(&["survey", "notepad"]).ok()["apps"][0]["probes"]["scripting"]["interfaces"][0]
            == "Jotter.Application"
    });
    assert!(
        foreclick
            .run(&["scripts", "--app", "notepad"])
            .refused("unsupported", 6)
            .contains("Jotter.Application")
    );
}

#[test]
#[ignore = "tests/run cross builds the programs and runs it"]
fn a_command_runs_in_its_workspace_and_ends_with_all_that_it_started() {
    let wine = Wine::start();
    let workspace = windows_path(&wine.desktop.home());
    let foreclick =
        wine.foreclick(&format!("allowed_commands = ['cmd']\nworkspaces = ['{workspace}']\n{ALLOW_ALL}"));
    let in_cmd = |options: &[&str], line: &[&str]| {
        foreclick.run(&[&["run"], options, &["--", "cmd", "/c"], line].concat())
    };

    in_cmd(&[], &["echo", "two words", "%FORECLICK_HOME%>said.txt"]).ok();
    assert_eq!(
        saved(&wine, "said.txt").trim(),
        "\"two words\" %FORECLICK_HOME%",
        "one word, and our variable is not set"
    );
    in_cmd(&[], &["echo", "%windir%+%ProgramData%>folders.txt"]).ok();
    assert!(saved(&wine, "folders.txt").contains(r"C:\windows+C:\ProgramData"));
    // Wine leaves the streams of such a program empty, so it names its console.
    let shown = in_cmd(&["--tty"], &["echo", "hello>CONOUT$"]).ok();
    assert!(shown["stdout"].as_str().unwrap().contains("hello"), "{shown}");
    foreclick.run(&["run", "--", "notepad"]).refused("policy_denied", 3);

    let is_open = || foreclick.run(&["windows"]).ok().to_string().contains("notepad");
    let running = foreclick.start(&["run", "--", "cmd", "/c", "start", "/wait", "notepad"]);
    wait_until("the command's child", is_open);
    foreclick.run(&["stop"]).ok();
    assert_eq!(running.finish().json["error"]["reason"], "stopped");
    wait_until("its end", || !is_open());
}

#[test]
#[ignore = "tests/run cross builds the programs and runs it"]
fn the_self_test_saves_a_paragraph_through_notepads_dialog() {
    let wine = Wine::start();
    let foreclick = wine.foreclick("");
    let testing = approve_the_self_test(&foreclick, &[]);
    // Under Wine it has inherited the command's output, which would never end.
    wine.desktop.run("wine", &["taskkill", "/f", "/im", "notepad.exe"]);
    let checks = self_test_findings(testing);
    assert!(checks.len() == 3 && checks.iter().all(|check| check["ok"] == true), "{checks:?}");
    assert!(checks[1]["message"].as_str().unwrap().contains("saved the paragraph exactly"));
}

#[test]
#[ignore = "tests/run cross builds the programs and runs it"]
fn references_selections_points_and_the_persons_click_work_in_notepad() {
    let wine = Wine::start();
    let foreclick = wine.foreclick(ALLOW_ALL);
    let (_notepad, _) = wine.notepad(&foreclick, "more.txt");
    let field = wait_for_control(&foreclick, "notepad", &["--role", "text_field"]);
    let reference = field["ref"].as_str().unwrap();
    let doing = |arguments: &[&str]| foreclick.run(&[&["do", "--ref", reference], arguments].concat());
    let holds = |text: &str| {
        doing(&["--key", "ctrl+s"]).ok();
        wait_until("the file", || saved(&wine, "more.txt") == text);
    };
    doing(&["--action", "set_value", "--text", "😀 one\ntwo one"]).ok();
    doing(&["--action", "select_text", "--text", "one", "--occurrence", "2"]).ok();
    assert_eq!(doing(&["--text", "셋"]).ok()["result"]["effect"], "verified");
    holds("😀 one\r\ntwo 셋");

    // From the start of the text to beyond its end.
    doing(&["--action", "click", "--at", "3,6"]).ok();
    doing(&["--action", "click", "--at", "300,200", "--hold", "shift"]).ok();
    doing(&["--text", "all"]).ok();
    holds("all");

    let maximized = foreclick.run(&["do", "--app", "notepad", "--action", "maximize_window"]);
    assert_eq!(maximized.ok()["result"]["effect"], "verified");
    let typing = foreclick.start(&["do", "--ref", reference, "--text", &"x".repeat(2_000)]);
    wait_until("the typing", || foreclick.read(&["read", "--ref", reference]).contains("allx"));
    wine.screen.hardware_button(true);
    wine.screen.hardware_button(false);
    typing.finish().refused("person_interrupted", 4);
}

#[test]
#[ignore = "tests/run cross builds the programs and runs it"]
fn a_long_text_is_read_whole_and_node_reaches_the_named_pipe() {
    let wine = Wine::start();
    let foreclick = wine.foreclick("");
    let file = wine.desktop.home().join("long.txt");
    fs::write(&file, format!("{}the end", "a line of text\r\n".repeat(1_200))).unwrap();
    let _notepad = wine.desktop.launch("wine", &["notepad", &windows_path(&file)]);
    wait_for_control(&foreclick, "notepad", &["--role", "text_field"]);
    assert!(foreclick.read(&["read", "--app", "notepad", "--role", "text_field"]).contains("the end"));

    let relay = wine.desktop.home().join("relay");
    fs::write(&relay, format!("#!/bin/sh\nexec wine '{}' \"$@\"\n", wine_program("foreclick").display()))
        .unwrap();
    fs::set_permissions(&relay, Permissions::from_mode(0o700)).unwrap();
    let script = "import { Client } from 'foreclick'; console.log((await new Client().windows())[0].appName)";
    let mut node = Command::new("node");
    node.args(["--input-type=module", "--eval", script]).current_dir(built("sdk/work/node-user"));
    let ran = node.envs(&foreclick.environment).env("FORECLICK_RELAY", relay).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&ran.stdout), "notepad\n", "{ran:?}");
}
