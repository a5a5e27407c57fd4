//! `foreclick run`, with real programs.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::fs::symlink,
    process::Stdio,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use rig::*;
use rustix::process::Signal;
use serde_json::json;

const ALLOW_SHELL: &str = "allowed_commands = [\"sh\", \"pwd\", \"env\", \"foreclick\"]\n";
/// Starts a process that leaves its group, its session and its parent, and prints that one's pid.
const ESCAPES: &str = "setsid -f sh -c 'echo $$; exec sleep 600'; sleep 600";

fn with_a_shell(desktop: &Desktop, settings: &str) -> Foreclick {
    Foreclick::up(desktop, &format!("{ALLOW_SHELL}{settings}\n{ALLOW_ALL}"))
}

#[test]
fn only_a_listed_program_runs_and_only_when_approved() {
    let desktop = Desktop::start();
    let (foreclick, screen) = (Foreclick::up(&desktop, ""), Screen::open(&desktop));
    assert_eq!(
        foreclick.run(&["status"]).ok()["allowed_commands"],
        json!(["echo", "pwd", "uname", "whoami"])
    );
    for program in ["sh", "./echo", "/tmp/echo", "echo hi"] {
        foreclick.run(&["run", "--", program]).refused("policy_denied", 3);
    }
    foreclick.run(&["run", "--cwd", "/tmp", "--", "pwd"]).refused("policy_denied", 3);

    let running = foreclick.start(&["run", "--", "echo", "안녕; $HOME", "*", "--json"]);
    assert_eq!(foreclick.armed_question()["text"], "echo '안녕; $HOME' '*' --json");
    wait_until("the caption", || screen.shot().overlay_pixels() > 0);
    screen.shot().save("command");
    foreclick.run(&["approve"]).ok();
    assert_eq!(running.finish().ok()["stdout"], "안녕; $HOME * --json\n");
    assert_eq!(foreclick.records_of("command_ended")[0]["detail"], "exit code 0; 23 bytes of output");

    foreclick.configure(&format!("{ALLOW_SHELL}{ALLOW_HARMLESS}"));
    let folder = foreclick.read(&["run", "pwd"]);
    assert!(folder.starts_with("/tmp/foreclick-run.") && !fs::exists(folder.trim_end()).unwrap(), "{folder}");
    let (made, shell) = (desktop.home().join("made"), foreclick.start(&["run", "sh", "-c", "touch ~/made"]));
    assert_eq!(foreclick.armed_question()["risks"], json!(["terminal"]));
    foreclick.run(&["deny"]).ok();
    shell.finish().refused("approval_denied", 3);
    assert!(!made.exists());

    let http = foreclick.http_as("agent");
    fs::write(foreclick.home.config_file(), "").unwrap();
    foreclick.run(&["run", "--tty", "pwd"]).refused("exec_disabled", 3);
    http.post("/api/automation/run", json!({ "program": "pwd" })).refused(403, "exec_disabled");
}

#[test]
fn it_runs_in_a_workspace_without_our_secrets() {
    let mut desktop = Desktop::start();
    let (home, path) =
        (desktop.home(), format!("{}:/usr/bin:/bin", program("foreclick").parent().unwrap().display()));
    desktop
        .environment
        .extend([("FORECLICK_TICKET_HMAC_SECRET".into(), "hush".into()), ("PATH".into(), path)]);
    ["work/inner", "work2"].into_iter().for_each(|folder| fs::create_dir_all(home.join(folder)).unwrap());
    symlink(&home, home.join("work/out")).unwrap();
    let foreclick = with_a_shell(&desktop, "workspaces = [\"~/work\"]");
    let http = foreclick.http_as("agent");
    let pwd = |folder: &str| http.post("/api/automation/run", json!({ "program": "pwd", "folder": folder }));

    assert_eq!(foreclick.read(&["run", "pwd"]), format!("{}/work\n", home.display()));
    assert_eq!(pwd("inner").ok()["stdout"], format!("{}/work/inner\n", home.display()));
    for outside in ["out", "..", "../work2", "/", "missing"] {
        pwd(outside).refused(403, "policy_denied");
    }
    let environment = foreclick.read(&["run", "env"]);
    assert_eq!(
        environment.lines().map(|line| line.split_once('=').unwrap().0).collect::<Vec<_>>(),
        ["HOME", "LANG", "PATH"]
    );
    foreclick.run(&["run", "foreclick", "approve"]).refused("policy_denied", 3);

    let ran = foreclick.run(&["run", "sh", "-c", "cat; echo out; echo err >&2; exit 7"]);
    assert_eq!((ran.code, &ran.json["stdout"], &ran.json["stderr"]), (7, &json!("out\n"), &json!("err\n")));
}

#[test]
fn every_limit_and_every_end_takes_the_whole_tree() {
    let desktop = Desktop::start();
    let foreclick = with_a_shell(&desktop, "command_output_kib = 8");
    let is_gone = |printed: &str| !Process::is_alive(printed.lines().next().unwrap().parse().unwrap());

    let flood = ESCAPES.replace("sleep 600';", "sleep 600' | head -1; yes;");
    for (arguments, cause) in
        [(&["--timeout", "2", "sh", "-c", ESCAPES][..], "2 s"), (&["sh", "-c", &flood], "8 KiB")]
    {
        let ran = foreclick.run(&[&["run"], arguments].concat());
        assert!(ran.refused("limit_exceeded", 6).contains(cause));
        let printed = ran.json["stdout"].as_str().unwrap();
        assert!(is_gone(printed) && printed.len() <= 8 << 10);
    }
    assert!(is_gone(&foreclick.read(&["run", "sh", "-c", &flood.replace("yes;", "exit;")])));
    foreclick.run(&["run", "--timeout", "1h", "pwd"]).refused("bad_request", 2);

    let config = fs::read(foreclick.home.config_file()).unwrap();
    let ends: [&dyn Fn(u32); 4] = [
        &|caller| Process::signal(caller, Signal::KILL),
        &|_| drop((foreclick.run(&["stop"]).ok(), foreclick.run(&["resume"]).ok())),
        &|_| foreclick.configure(""),
        &|_| foreclick.kill(foreclick.pid()),
    ];
    for end in ends {
        fs::write(foreclick.home.config_file(), &config).unwrap();
        let mut caller =
            Process(foreclick.command("foreclick").args(["run", "sh", "-c", ESCAPES]).spawn().unwrap());
        let escaped = BufReader::new(caller.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        assert!(!is_gone(&escaped));
        end(caller.0.id());
        wait_until("the tree to end", || is_gone(&escaped));
    }
}

#[test]
fn a_terminal_takes_keys_and_sizes_from_its_own_client_alone() {
    let desktop = Desktop::start();
    let foreclick = with_a_shell(&desktop, "");
    let mut cli = foreclick
        .command("foreclick")
        .args(["run", "--tty", "sh", "-c", "stty size; wc -l"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    cli.stdin.take().unwrap().write_all(b"one\ntwo\n").unwrap();
    let printed = String::from_utf8(cli.wait_with_output().unwrap().stdout).unwrap();
    assert!(printed.contains("24 80\r\n") && printed.ends_with("2\r\n"), "{printed:?}");

    let (http, script) = (
        foreclick.http_as("agent"),
        "trap 'echo interrupted; exit 3' INT; read word; echo $word $(stty size); sleep 600 & wait",
    );
    let body = json!({ "program": "sh", "arguments": ["-c", script], "size": { "columns": 80, "rows": 24 } });
    let mut terminal = http.start("POST /api/automation/terminals", &body.to_string());
    assert_eq!(terminal.answer().status, 200);
    let mut events = terminal.events();
    let path =
        format!("/api/automation/terminals/{}", events.next().unwrap()["data"]["started"].as_str().unwrap());
    let mut shows = |wanted: &str| {
        let mut shown = Vec::new();
        while !String::from_utf8_lossy(&shown).contains(wanted) {
            shown.extend(
                STANDARD.decode(events.next().unwrap()["data"]["output"].as_str().expect(wanted)).unwrap(),
            );
        }
    };
    for (columns, rows) in [(0, 24), (80, 0), (70_000, 24), (80, 501)] {
        http.post(&path, json!({ "resize": { "columns": columns, "rows": rows } }))
            .refused(400, "bad_request");
    }
    foreclick.http_as("other").post(&path, json!({ "input": "mine\n" })).refused(404, "not_found");
    http.post(&path, json!({ "input": "한글\n", "resize": { "columns": 132, "rows": 43 } })).ok();
    shows("한글 43 132");
    http.post(&path, json!({ "input": "\u{3}" })).ok();
    shows("interrupted");
    assert_eq!(events.last().unwrap()["data"]["ended"]["exit_code"], 3);
}
