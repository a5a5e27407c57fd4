//! The command line, for people and with `--json`.

use std::fs;

use insta::assert_snapshot;

use crate::{
    samples::{failing_daemon, working_daemon},
    stand_in::StandIn,
};

const PLAN: &str = r#"app = "shop"
[[step]]
do = "이름"
text = 1234
hint_rect = { x = 1, y = 2, width = 3, height = 4 }
min_confidence = 0.5
[[step]]
wait = "Save"
window = 0x2a
timeout = "1m"
"#;

/// Runs a command. Its words are separated by spaces, and a `!` marks each line of its standard error.
fn run(daemon: &StandIn, line: &str) -> String {
    let ran = daemon.foreclick().args(line.split(' ')).output().unwrap();
    let stdout = String::from_utf8(ran.stdout).unwrap();
    let stderr: String =
        String::from_utf8(ran.stderr).unwrap().lines().map(|line| format!("! {line}\n")).collect();
    format!("$ foreclick {line}\n{}{stdout}{stderr}{}\n\n", daemon.take_requests(), ran.status)
}

fn both_ways(daemon: &StandIn, lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [run(daemon, line), run(daemon, &format!("--json {line}"))]).collect()
}

#[test]
fn status() {
    assert_snapshot!(both_ways(&working_daemon(), &["status"]) + &both_ways(&failing_daemon(), &["status"]));
}

#[test]
fn windows() {
    assert_snapshot!(both_ways(&working_daemon(), &["windows"]));
}

#[test]
fn scene_and_screenshot() {
    assert_snapshot!(both_ways(
        &working_daemon(),
        &["scene --app shop --fresh --ocr", "screenshot --window 0x2a a.png"]
    ));
}

#[test]
fn read() {
    assert_snapshot!(both_ways(&working_daemon(), &["read --app shop --range A1:B2", "read --cursor c1"]));
}

#[test]
fn find_and_wait() {
    let lines = [
        "find Save --role button --hint-rect -10,20,30,40 --min-confidence 0.5 --max-candidates 2",
        "wait Save --app shop --value -1 --timeout 2m",
    ];
    assert_snapshot!(both_ways(&working_daemon(), &lines));
}

#[test]
fn survey_menu_and_scripts() {
    assert_snapshot!(both_ways(&working_daemon(), &["survey shop gimp", "menu --app shop", "scripts"]));
}

#[test]
fn acting() {
    let lines = [
        "do 이름 --app shop --action set_value --text 홍길동",
        "do --ref @2 --at 5,6 --via 7,8 --to-at 9,10 --hold shift",
        "session propose Save --ttl 1m",
        "run -- uname -s",
    ];
    assert_snapshot!(both_ways(&working_daemon(), &lines));
}

#[test]
fn plan() {
    let mut transcript = String::new();
    for daemon in [working_daemon(), failing_daemon()] {
        fs::write(daemon.folder.path().join("plan.toml"), PLAN).unwrap();
        transcript += &both_ways(&daemon, &["plan plan.toml"]);
    }
    assert_snapshot!(transcript);
}

#[test]
fn approvals_and_grants() {
    let transcript = both_ways(&working_daemon(), &["approvals", "grant"]);
    // On a slow machine these commands add a reminder, which is no part of their reply.
    let lines: Vec<&str> = transcript.lines().filter(|line| !line.starts_with("! Waiting;")).collect();
    assert_snapshot!(lines.join("\n"));
}

#[test]
fn errors() {
    let daemon = failing_daemon();
    fs::write(daemon.folder.path().join("typo.toml"), PLAN.replace("text", "txet")).unwrap();
    let lines = ["do Save", "do", "windows", "run -- yes", "find --hint-rect 1,2", "plan typo.toml"];
    assert_snapshot!(both_ways(&daemon, &lines));
}

#[test]
fn help() {
    let daemon = StandIn::start();
    assert_snapshot!(["do --help", "wait --help", "scene --help"].map(|line| run(&daemon, line)).concat());
}
