//! Each thing that can be missing has an error of its own, and the daemon stays up to explain it.

use std::{collections::HashMap, fs};

use rig::*;

/// Status, doctor and an action all give this reason. Returns the action's message.
fn is_blocked(foreclick: &Foreclick, reason: &str, code: i32) -> String {
    let status = foreclick.run(&["status"]).ok();
    assert_eq!(
        (&status["exec_available"], &status["blocked_reason"]),
        (&false.into(), &reason.into()),
        "{status}"
    );
    let doctor = foreclick.run(&["doctor"]);
    let is_found = doctor.json["checks"].as_array().unwrap().iter().any(|check| check["reason"] == reason);
    assert_eq!(
        (is_found, doctor.code != 0),
        (reason != "exec_disabled", reason != "exec_disabled"),
        "{doctor:?}"
    );
    let message = foreclick.run(&["do", "Save"]).refused(reason, code).to_owned();
    assert_eq!(foreclick.records_of("refused").last().unwrap()["reason"], reason);
    message
}

fn started(environment: &HashMap<String, String>) -> Foreclick {
    let foreclick = Foreclick::new(environment);
    foreclick.run(&["setup", "--enable-exec"]).ok();
    foreclick.run(&["up"]).ok();
    foreclick
}

#[test]
fn no_daemon() {
    let foreclick = Foreclick::new(&HashMap::new());
    for command in ["status", "doctor", "windows", "audit", "approve"] {
        foreclick.run(&[command]).refused("daemon_unreachable", 6);
    }
    assert!(foreclick.read(&["status"]).contains("hint: Start it with `foreclick up`."));
    assert_eq!(foreclick.run(&["down"]).ok()["was_running"], false);
    foreclick.run(&["do", "--nonsense"]).refused("bad_request", 2);
}

#[test]
fn no_display() {
    let foreclick = started(&HashMap::new());
    assert!(is_blocked(&foreclick, "no_display", 6).contains("DISPLAY"));
    foreclick.run(&["windows"]).refused("no_display", 6);
}

#[test]
fn a_wayland_display_that_is_not_there() {
    let foreclick = started(&[("WAYLAND_DISPLAY".into(), "/nonexistent/wayland-0".into())].into());
    assert!(is_blocked(&foreclick, "no_display", 6).contains("Wayland"));
}

#[test]
fn no_accessibility_bus() {
    let desktop = Desktop::start();
    let mut environment = desktop.environment.clone();
    environment
        .insert("DBUS_SESSION_BUS_ADDRESS".into(), format!("unix:path={}/none", desktop.home().display()));
    let _editor = desktop.launch("mousepad", &[]);
    let foreclick = started(&environment);
    wait_until("windows are still listed", || foreclick.read(&["windows"]).contains("mousepad"));
    assert!(is_blocked(&foreclick, "permission_missing", 6).contains("accessibility bus"));
}

#[test]
fn no_secret_then_execution_off_then_an_unknown_app() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::new(&desktop.environment);
    foreclick.run(&["up"]).ok();
    is_blocked(&foreclick, "secret_missing", 6);
    foreclick.run(&["session", "propose"]).refused("secret_missing", 6);
    assert!(!foreclick.home.secret_file().exists(), "the daemon never invents a key");

    foreclick.run(&["setup"]).ok();
    is_blocked(&foreclick, "exec_disabled", 3);

    let enabling = foreclick.start(&["setup", "--enable-exec"]);
    foreclick.armed_question();
    Screen::open(&desktop).press(APPROVE);
    enabling.finish().ok();
    assert_eq!(foreclick.run(&["doctor"]).ok()["ok"], true);
    assert!(foreclick.run(&["do", "--app", "nosuch", "Save"]).refused("not_found", 5).contains("\"nosuch\""));
}

#[test]
fn a_secret_in_the_environment_outranks_the_file_even_when_empty() {
    let blocked = |variables: &[(&str, &str)]| {
        let foreclick = started(
            &variables
                .iter()
                .map(|(name, value)| (format!("{name}_TICKET_HMAC_SECRET"), value.to_string()))
                .collect(),
        );
        foreclick.run(&["status"]).ok()["blocked_reason"].take()
    };
    assert_eq!(blocked(&[("FORECLICK", ""), ("MAEKON_GUI", "secret")]), "secret_missing");
    assert_eq!(blocked(&[("MAEKON_GUI", " ")]), "secret_missing");
    assert_eq!(blocked(&[("MAEKON_GUI", "secret")]), "no_display");
}

#[test]
fn a_broken_config_blocks_at_start_and_keeps_the_old_policy_on_reload() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::new(&desktop.environment);
    foreclick.run(&["setup"]).ok();
    let (path, broken) = (foreclick.home.config_file(), "[exec]\nenabled = false\nallow_remot = true\n");
    fs::write(&path, broken).unwrap();
    foreclick.run(&["up"]).ok();
    let place = format!("{}, line 3, key `exec.allow_remot`", path.display());
    assert!(is_blocked(&foreclick, "config_invalid", 6).contains(&place));

    fs::write(&path, "\u{feff}[exec]\r\nenabled = true\r\n").unwrap();
    assert_eq!(foreclick.run(&["status"]).ok()["exec_available"], true);

    fs::write(&path, broken).unwrap();
    let status = foreclick.run(&["status"]).ok();
    let warning = status["config_warning"].as_str().unwrap();
    assert!(
        status["exec_available"] == true
            && warning.contains(&place)
            && warning.contains("previous policy stays"),
        "{status}"
    );
    foreclick.run(&["reload"]).refused("config_invalid", 6);
}

#[test]
fn requests_that_cannot_be_met_say_why_and_do_nothing() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    stage.app.tell("disable");
    let (long_text, long_label) = ("x".repeat(10_001), "x".repeat(1_001));
    for (arguments, reason, code, named) in [
        (&["Print"][..], "no_match", 5, "\"Print\""),
        (&["Archive"], "ambiguous", 5, "Bananas"),
        (&["Archive", "--max-candidates", "1"], "ambiguous", 5, "Bananas"),
        (&["--role", "window", "--key", "enter"], "candidate_invalid", 5, "would go to"),
        (&["Mail"], "ambiguous", 5, "loose match"),
        (&["Apply"], "candidate_invalid", 5, "disabled"),
        (&["Other", "--text", "x"], "candidate_invalid", 5, "does not take text"),
        (&["--role", "buton"], "bad_request", 2, "\"buton\""),
        (&["--key", "ctlr+s"], "bad_request", 2, "\"ctlr\""),
        (&["Other", "--action", "poke"], "bad_request", 2, "\"poke\""),
        (&["Name", "--text", &long_text], "limit_exceeded", 6, "10000"),
        (&[&long_label], "limit_exceeded", 6, "1000"),
    ] {
        let ran = stage.doing(arguments);
        assert!(ran.refused(reason, code).contains(named), "{ran:?}");
        assert_eq!(ran.json["error"]["dispatched"], "none");
    }
    assert_eq!(stage.doing(&["Archive"]).json["error"]["candidates"][0]["element"]["label"], "Archive");
    assert_eq!(stage.app.effects(), crate::NOTHING);
}
