//! Desktops for agents, beside a person who goes on working.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::Path,
    thread::{self, sleep},
    time::Duration,
};

use rig::*;
use rustix::process::Signal;
use serde_json::json;

fn allowed_on(desktop: &str) -> String {
    format!("[[rule]]\napp = '*'\ndecision = 'allow'\nrisky = true\ndesktop = '{desktop}'\n")
}

fn has(file: &Path, text: &str) {
    wait_until(&format!("{} to be {text:?}", file.display()), || {
        fs::read_to_string(file).is_ok_and(|saved| saved.trim_end() == text)
    });
}

/// With keys, the pointer and a dialog, each step through `act`.
fn writes_a_note(desktop: &AgentDesktop, file: &Path, text: &str, act: impl Fn(&[&str])) {
    act(&["do", "launch Mousepad"]);
    desktop.wait_for("mousepad", "File");
    act(&["do", "--app", "mousepad", "--role", "text_field", "--text", text]);
    act(&["do", "--app", "mousepad", "--key", "!"]);
    act(&["do", "--app", "mousepad", "--menu", "File > Save As"]);
    desktop.wait_for("mousepad", "Cancel");
    act(&["do", "--app", "mousepad", "--action", "set_value", "--text", file.to_str().unwrap()]);
    act(&["do", "--app", "mousepad", "Save", "--role", "button"]);
    has(file, &format!("{text}!"));
}

/// One of them is asked about at each step, and `approve` answers.
fn two_agents_work(foreclick: &Foreclick, home: &Path, approve: impl Fn(serde_json::Value) + Sync) {
    foreclick.configure(&allowed_on("one"));
    let [one, two] = ["one", "two"].map(|name| AgentDesktop::start(foreclick, name));
    thread::scope(|scope| {
        scope.spawn(|| {
            writes_a_note(&one, &home.join("one.txt"), "첫째 agent", |step| drop(one.run(step).ok()))
        });
        writes_a_note(&two, &home.join("two.txt"), "Second one", |step| {
            let mut acting = two.begin(step);
            // A dialog that is still filling is asked about again.
            while let Some(question) = wait_for("a question or the end", || {
                let question = foreclick.run(&["approvals"]).ok()["approvals"][0].clone();
                (question["armed"] == true || !acting.is_waiting())
                    .then(|| question.is_object().then_some(question))
            }) {
                assert_eq!(question["desktop"], "two");
                approve(question);
            }
            acting.finish().ok();
        });
    });
    let executed = foreclick.records_of("executed");
    for name in ["one", "two", ""] {
        let count = executed.iter().filter(|record| record["desktop"] == name).count();
        assert_eq!(count, if name.is_empty() { 0 } else { 6 }, "{name}");
    }
}

pub fn the_person_types_while_two_agents_work(desktop: Desktop) {
    let work = Workplace::on(desktop);
    work.write("mine.txt", "");
    let _editor = work.open("mousepad", &["mine.txt"], "File");
    let screen = Screen::open(&work.desktop);
    let window =
        wait_for("the editor to have the focus", || Some(screen.active_window()).filter(|it| *it != 0));
    let pointer = screen.pointer();
    let mut typed = String::new();
    thread::scope(|scope| {
        let approve = |question: serde_json::Value| {
            drop(work.foreclick.run(&["approve", question["approval_id"].as_str().unwrap()]));
        };
        let (foreclick, home) = (&work.foreclick, work.desktop.home());
        let agents = scope.spawn(move || two_agents_work(foreclick, &home, approve));
        // An Esc that denied would fail the second agent's task.
        for key in ["a", "d", "2", "esc", "g"].into_iter().cycle().take_while(|_| !agents.is_finished()) {
            screen.press(key);
            typed.push_str(key.trim_start_matches("esc"));
            assert_eq!((screen.active_window(), screen.pointer()), (window, pointer.clone()));
            sleep(Duration::from_millis(40));
        }
    });
    screen.hardware(&["ctrl", "s"], true);
    screen.hardware(&["s", "ctrl"], false);
    has(&work.file("mine.txt"), &typed);
    assert_eq!(work.foreclick.client(None).windows().len(), 1);
}

#[test]
fn the_person_types_while_two_agents_work_on_x11() {
    the_person_types_while_two_agents_work(Desktop::start());
}

#[test]
#[ignore = "it starts large apps; `tests/run desktops` runs it"]
fn the_person_types_while_two_agents_work_on_gnome() {
    the_person_types_while_two_agents_work(Desktop::wayland(Wayland::Gnome, 1));
}

#[test]
fn two_agents_work_with_no_screen_and_the_console_alone_answers() {
    // Only its throwaway home is used.
    let unused = Desktop::start();
    let mut environment = unused.environment.clone();
    environment.retain(|name, _| {
        !["DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"].contains(&name.as_str())
    });
    let foreclick = Foreclick::new(&environment);
    foreclick.run(&["setup", "--keep-desktop"]).ok();
    foreclick.configure("");
    assert_eq!(foreclick.run(&["up"]).ok()["blocked_reason"], "no_display");
    let console = foreclick.http().bearing(&foreclick.console_login());
    two_agents_work(&foreclick, &unused.home(), |question| {
        assert_eq!(question["channels"], json!(["terminal", "console"]));
        let path = format!("/api/console/approvals/{}", question["approval_id"].as_str().unwrap());
        console.post(&path, json!({ "decision": "approve" }));
    });
    assert!(foreclick.records_of("executed").iter().any(|record| record["approver"] == "console"));
}

#[test]
fn a_question_comes_to_the_persons_screen_with_its_picture_and_the_keys_answer() {
    let work = Workplace::start();
    work.foreclick.configure("");
    let (screen, agents) = (Screen::open(&work.desktop), AgentDesktop::start(&work.foreclick, "work"));
    work.write("red.py", "import tkinter as tk\nroot = tk.Tk()\nroot['bg'] = '#d01070'\nroot.mainloop()");
    let _app = agents.spawn("/usr/bin/python3", &[work.file("red.py").to_str().unwrap()]);
    wait_until("its window", || agents.windows().len() == 1);
    let closing = || {
        let acting = agents.begin(&["do", "--action", "close_window"]);
        (acting, work.foreclick.armed_question())
    };

    let (acting, question) = closing();
    let shot = screen.shot();
    shot.save("question-from-a-desktop");
    let corners = (400..800).step_by(10).flat_map(|y| [(250, y), (1030, y)]);
    assert!(
        corners.filter(|(x, y)| shot.is_about(*x, *y, 0xd0_10_70)).count() > 10,
        "the app's own pixels show"
    );
    screen.press("esc");
    assert_eq!(work.foreclick.armed_question()["approval_id"], question["approval_id"]);
    screen.press("ctrl+alt+0");
    acting.finish().refused("approval_denied", 3);
    screen.wait_until_clear();

    let (acting, _) = closing();
    screen.press(APPROVE);
    acting.finish().ok();
    assert_eq!(agents.windows().len(), 0);
}

#[test]
fn a_confined_client_and_the_clipboard_stay_on_their_desktop() {
    let work = Workplace::start();
    let _persons = work.open("featherpad", &["--standalone"], "Options");
    let agents = AgentDesktop::start(&work.foreclick, "work");
    agents.launch("Mousepad", "mousepad", "File");
    let token = work.foreclick.run(&["token", "scribe", "--desktop", "work"]).ok()["token"].take();
    let token = token.as_str().unwrap();
    let confined = |arguments: &[&str]| work.foreclick.run(&[&["--client-token", token], arguments].concat());

    assert_eq!(confined(&["windows"]).ok()["windows"][0]["app_name"], "mousepad");
    confined(&["windows", "--desktop", "main"]).refused("policy_denied", 3);
    confined(&["menu", "--app", "featherpad"]).refused("not_found", 5);
    let http = work.foreclick.http().bearing(token);
    http.call("GET /api/automation/windows?desktop=main").refused(403, "policy_denied");
    http.call("GET /api/console/desktops/work/view").refused(401, "unauthorized");
    let anywhere = work.foreclick.http_as("other");
    let found =
        anywhere.post("/api/automation/find", json!({ "instruction": "File", "desktop": "work" })).ok();
    assert_eq!(found["focus"]["app_name"], "mousepad");
    anywhere.post("/api/automation/find?desktop=none", json!({})).refused(404, "not_found");

    work.foreclick.run(&["do", "--action", "set_clipboard", "--text", "mine"]).ok();
    confined(&["do", "--action", "set_clipboard", "--text", "그들의 것"]).ok();
    confined(&["do", "--app", "mousepad", "--key", "ctrl+v"]).ok();
    confined(&["wait", "--app", "mousepad", "--role", "text_field", "--value", "그들의 것"]).ok();
    assert_eq!(work.foreclick.run(&["do", "--action", "read_clipboard"]).ok()["result"]["reply"], "mine");

    work.write("plan.toml", "desktop = 'work'\napp = 'mousepad'\nstep = [{ wait = 'File' }]");
    let plan = work.file("plan.toml");
    work.foreclick.run(&["plan", plan.to_str().unwrap()]).ok();
    work.foreclick.run(&["plan", plan.to_str().unwrap(), "--desktop", "main"]).refused("bad_request", 2);
}

#[test]
#[ignore = "it starts large apps; `tests/run desktops` runs it"]
fn an_app_that_runs_on_the_persons_screen_starts_anew_on_the_desktop_or_is_refused() {
    let work = Workplace::start();
    let quiet = "--no-sandbox --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    let listener = work.file("listener.py");
    let entry = |name: &str, command: &str| {
        let text = format!(
            "[Desktop Entry]\nType=Application\nName={name}\nExec={command}\nStartupWMClass={name}\n"
        );
        work.write(&format!(".local/share/applications/{name}.desktop"), &text);
    };
    entry("chromium", &format!("chromium {quiet} about:blank"));
    entry("listener", &format!("/usr/bin/python3 {}", listener.display()));
    let script =
        "import socket, tkinter\nit = socket.create_server(('127.0.0.1', 0))\ntkinter.Tk().mainloop()";
    work.write("listener.py", script);
    let flags: Vec<&str> = quiet.split(' ').chain(["about:blank"]).collect();
    let _persons = [
        work.desktop.launch("chromium", &flags),
        work.desktop.launch("soffice", &["--calc"]),
        work.desktop.launch("featherpad", &[]),
        work.desktop.launch("/usr/bin/python3", &[listener.to_str().unwrap()]),
    ];
    let persons = work.foreclick.client(None);
    let main_windows = || persons.windows().iter().filter(|it| !it.window_title.starts_with("Tip")).count();
    wait_until("the person's apps", || main_windows() == 4);

    let agents = AgentDesktop::start(&work.foreclick, "work");
    agents.run(&["do", "launch listener"]).refused("unsupported", 6);
    agents.launch("chromium", "chromium", "Reload");
    agents.launch("FeatherPad", "featherpad", "Options");
    agents.run(&["do", "launch LibreOffice Calc"]).ok();
    // As when another app starts it, with none of Foreclick's arguments.
    let _second = agents.spawn("chromium", &[&flags[..], &["--new-window"]].concat());
    let count = |app: &str| agents.windows().iter().filter(|it| it["app_name"] == app).count();
    wait_until("the windows to land there", || count("chromium") == 2 && count("soffice.bin") > 0);
    assert_eq!(main_windows(), 4);
    assert!(work.foreclick.home.state_dir.join("profiles/work/chromium/Default").is_dir());
}

#[test]
#[ignore = "it starts large apps; `tests/run desktops` runs it"]
fn firefox_never_has_the_persons_profile_however_it_is_started() {
    let work = Workplace::start();
    let agents = AgentDesktop::start(&work.foreclick, "work");
    let profile = work.foreclick.home.state_dir.join("profiles/work/firefox-esr");
    let windows = || {
        agents.windows().iter().filter(|it| it["window_title"].as_str().unwrap().ends_with("Firefox")).count()
    };
    let _by_name = agents.spawn("firefox-esr", &["--offline", "about:blank"]);
    wait_until("its own profile to be in use", || windows() == 1 && profile.join("places.sqlite").exists());
    let _by_path = agents.spawn("/usr/bin/firefox-esr", &["--offline", "about:blank"]);
    wait_until("the second to start", || windows() == 2);
    let cookies =
        work.desktop.run("find", &[work.desktop.home().to_str().unwrap(), "-name", "cookies.sqlite"]);
    assert_eq!(cookies.trim(), "");
}

#[test]
fn a_desktop_is_not_ended_by_force_without_the_persons_yes() {
    let work = Workplace::start();
    let agents = AgentDesktop::start(&work.foreclick, "work");
    agents.launch("Mousepad", "mousepad", "File");
    work.foreclick.configure("[approval]\nchannels = ['keys']\n");
    let stopping = work.foreclick.start(&["desktop", "stop", "work", "--force"]);
    assert_eq!(work.foreclick.armed_question()["kind"], "desktop");
    work.foreclick.run(&["deny"]).ok();
    stopping.finish().refused("approval_denied", 3);
    agents.run(&["scene", "--app", "mousepad"]).ok();
    assert_eq!(work.foreclick.run(&["desktop", "stop", "work"]).ok()["ended"], json!([]));
}

#[test]
fn a_desktop_outlasts_the_daemon_and_its_end_leaves_nothing() {
    let work = Workplace::start();
    let foreclick = &work.foreclick;
    let agents = AgentDesktop::start(foreclick, "work");
    agents.launch("Mousepad", "mousepad", "File");
    agents.run(&["do", "--app", "mousepad", "--role", "text_field", "--text", "unsaved"]).ok();
    let has_its_work =
        || agents.run(&["wait", "--app", "mousepad", "--role", "text_field", "--value", "unsaved"]);
    let take_over = |taken_over: bool| {
        let console = foreclick.http().bearing(&foreclick.console_login());
        console.post("/api/console/desktops/work", json!({ "taken_over": taken_over })).ok();
    };
    take_over(true);
    foreclick.kill(foreclick.pid());
    foreclick.run(&["up"]).ok();
    has_its_work().refused("person_interrupted", 4);
    take_over(false);
    has_its_work().ok();

    // Other users have no way in.
    let scratch = Path::new(&agents.environment["XDG_RUNTIME_DIR"]);
    assert_eq!(fs::metadata(scratch).unwrap().permissions().mode() & 0o777, 0o700);
    let without_the_cookie =
        work.desktop.command("xdpyinfo").env("DISPLAY", &agents.environment["DISPLAY"]).output();
    assert!(!without_the_cookie.unwrap().status.success());
    let pid_of =
        |wanted: &str| agents.processes().into_iter().find(|(_, name)| name == wanted).map(|(pid, _)| pid);
    let server = format!("pid={},", pid_of("Xtigervnc").unwrap());
    assert!(!work.desktop.run("ss", &["--listening", "--tcp", "--udp", "--processes"]).contains(&server));

    let manager = pid_of("openbox").unwrap();
    Process::signal(manager, Signal::KILL);
    wait_until("another window manager", || pid_of("openbox").is_some_and(|pid| pid != manager));

    let _background = agents.spawn("setsid", &["--fork", "sh", "-c", "trap '' TERM; sleep 600"]);
    let refusal = foreclick.run(&["desktop", "stop", "work"]);
    assert!(refusal.refused("wrong_state", 5).contains("mousepad"));
    assert_eq!(foreclick.run(&["desktop", "stop", "work", "--force"]).ok()["ended"], json!(["mousepad"]));
    assert_eq!(agents.processes(), []);
    assert!(!scratch.exists() && !foreclick.home.run_dir.join("desktops/work").exists());
    agents.run(&["windows"]).refused("not_found", 5);
    assert_eq!(foreclick.run(&["audit", "verify"]).ok()["ok"], true);
}

#[test]
fn a_desktop_whose_display_dies_is_cleared_away_with_or_without_the_daemon() {
    let work = Workplace::start();
    for is_down in [false, true] {
        let agents = AgentDesktop::start(&work.foreclick, "work");
        let _background = agents.spawn("sleep", &["600"]);
        if is_down {
            work.foreclick.run(&["down"]).ok();
        }
        let (server, _) = agents.processes().into_iter().find(|(_, name)| name == "Xtigervnc").unwrap();
        Process::signal(server, Signal::TERM);
        work.foreclick.run(&["up"]).ok();
        wait_until("its folder to go", || !Path::new(&agents.environment["XDG_RUNTIME_DIR"]).exists());
        assert_eq!(agents.processes(), []);
        assert_eq!(work.foreclick.run(&["desktop", "list"]).ok()["desktops"], json!([]));
    }
}

#[test]
fn a_missing_or_broken_part_is_named_and_leaves_nothing() {
    let desktop = Desktop::start();
    let programs = desktop.home().join("bin");
    fs::create_dir(&programs).unwrap();
    let mut environment = desktop.environment.clone();
    environment.insert("PATH".into(), programs.display().to_string());
    let foreclick = Foreclick::new(&environment);
    foreclick.set_up();
    foreclick.run(&["up"]).ok();
    let missing = foreclick.run(&["desktop", "start", "work"]);
    missing.refused("unsupported", 6);
    assert!(
        missing.json["error"]["hint"].as_str().unwrap().contains("tigervnc-standalone-server openbox dbus")
    );
    assert!(foreclick.read(&["doctor"]).contains("tigervnc-standalone-server"));

    for name in ["Xvnc", "openbox", "dbus-daemon"] {
        fs::write(programs.join(name), "#!/bin/sh\necho no fonts here >&2\nexit 1").unwrap();
        fs::set_permissions(programs.join(name), fs::Permissions::from_mode(0o700)).unwrap();
    }
    assert!(foreclick.run(&["desktop", "start", "work"]).refused("no_display", 6).contains("no fonts here"));
    assert_eq!(fs::read_dir(foreclick.home.run_dir.join("desktops")).unwrap().count(), 0);
}
