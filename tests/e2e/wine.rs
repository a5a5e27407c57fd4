//! The real Windows programs. Wine has no UI Automation, so these go through Win32 controls.

use std::fs;

use rig::*;
use serde_json::Value;

use crate::main_job::{approved, passes_the_self_test, wait_for_control};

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
fn the_self_test_passes() {
    passes_the_self_test(&Wine::start().foreclick(""));
}
