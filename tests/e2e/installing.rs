//! Services and packages, checked by the programs that will read them.

use std::{
    fs,
    os::unix::net::UnixDatagram,
    path::{Path, PathBuf},
};

use foreclick_proto::{home::Home, planes, transport::is_claimed};
use rig::*;
use rustix::process::Signal;
use serde_json::Value;

/// With everything in its path that a service file gives a meaning to.
fn set_up_in_an_odd_home(desktop: &Desktop) -> Foreclick {
    let mut foreclick = Foreclick::new(&desktop.environment);
    let root = foreclick.home.config_dir.join("내 \"a\" 5%h $B <&>");
    foreclick.environment.insert("FORECLICK_HOME".into(), root.to_str().unwrap().into());
    foreclick.home = Home::at(&root);
    foreclick.run(&["setup", "--enable-exec"]).ok();
    foreclick
}

/// Writes what a manager would be given.
fn files_for(manager: &str, foreclick: &Foreclick) -> Vec<String> {
    let shown = foreclick.run(&["service", "install", "--with", manager, "--dry-run"]).ok();
    let write = |file: &Value| {
        let path = Path::new(file["path"].as_str().unwrap());
        assert!(!path.exists(), "a dry run writes nothing");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file["text"].as_str().unwrap()).unwrap();
        path.to_str().unwrap().to_owned()
    };
    shown["files"].as_array().unwrap().iter().map(write).collect()
}

fn control_plane(foreclick: &Foreclick) -> Option<u32> {
    planes::running(&foreclick.home).unwrap().first().map(|plane| plane.pid)
}

#[test]
fn the_units_the_plists_and_the_task_are_valid() {
    let desktop = Desktop::start();
    let foreclick = set_up_in_an_odd_home(&desktop);
    let units = files_for("systemd", &foreclick);
    let verified = desktop
        .command("systemd-analyze")
        .args(["--user", "--man=no", "verify"])
        .args(units)
        .output()
        .unwrap();
    assert!(verified.status.success() && verified.stderr.is_empty(), "{verified:?}");

    let read = |path: &str| -> Value {
        let script = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
        serde_json::from_str(&desktop.run("/usr/bin/python3", &["-c", script, path])).unwrap()
    };
    let plists = files_for("launchd", &foreclick);
    let (agent, bundle) = (read(&plists[0]), read(&plists[1]));
    assert_eq!(agent["EnvironmentVariables"]["FORECLICK_HOME"], foreclick.environment["FORECLICK_HOME"]);
    let inside =
        Path::new(&plists[1]).with_file_name("MacOS").join(bundle["CFBundleExecutable"].as_str().unwrap());
    assert_eq!(agent["ProgramArguments"], serde_json::json!([inside, "--with-web"]));
    foreclick.run(&["service", "install", "--with", "launchd"]).refused("unsupported", 6);

    foreclick.run(&["service", "install", "--with", "task", "--dry-run"]).refused("unsupported", 6);
    let mut showing = foreclick.command("foreclick");
    showing
        .args(["--json", "service", "install", "--with", "task", "--dry-run"])
        .env_remove("FORECLICK_HOME");
    let task = Running(showing.spawn().unwrap()).finish().ok()["files"][0]["text"].take();
    let script = "import sys, xml.etree.ElementTree as x; print(x.fromstring(sys.argv[1].encode('utf-16')).findtext('.//{*}Arguments'))";
    assert!(
        desktop
            .run("/usr/bin/python3", &["-c", script, task.as_str().unwrap()])
            .contains("foreclickd\" --with-web")
    );
}

#[test]
fn systemd_can_start_it_from_its_socket_and_it_keeps_the_control_plane_running() {
    let desktop = Desktop::start();
    let foreclick = set_up_in_an_odd_home(&desktop);
    let news = UnixDatagram::bind(desktop.home().join("notify")).unwrap();
    news.set_nonblocking(true).unwrap();
    let mut activator = desktop.command("systemd-socket-activate");
    activator.args(foreclick.environment.iter().map(|(name, value)| format!("--setenv={name}={value}")));
    activator.arg(format!("--setenv=NOTIFY_SOCKET={}/notify", desktop.home().display()));
    activator.arg("--listen").arg(foreclick.home.socket()).arg(program("foreclickd")).arg("--with-web");
    let mut daemon = Process(activator.stderr(std::process::Stdio::null()).spawn().unwrap());
    wait_until("the socket", || foreclick.home.socket().exists());
    assert!(!is_claimed(&foreclick.home));

    let status = wait_for("an answer", || Some(foreclick.run(&["status"])).filter(|ran| ran.code == 0)).json;
    assert!(status["exec_available"] == true && status["pid"] == daemon.0.id());
    let mut said = [0; 7];
    assert_eq!((news.recv(&mut said).unwrap(), &said), (7, b"READY=1"));

    let first = wait_for("the control plane", || control_plane(&foreclick));
    Process::signal(first, Signal::KILL);
    wait_until("another", || control_plane(&foreclick).is_some_and(|pid| pid != first));
    Process::signal(daemon.0.id(), Signal::TERM);
    assert!(daemon.0.wait().unwrap().success() && foreclick.home.socket().exists());
    wait_until("it to end too", || control_plane(&foreclick).is_none());
}

#[test]
fn without_systemd_it_is_an_autostart_entry() {
    let desktop = Desktop::start();
    let foreclick = set_up_in_an_odd_home(&desktop);
    let state = |report: Value| (report["manager"].clone(), report["running"].clone());
    assert_eq!(foreclick.run(&["setup", "--service"]).ok()["service"], "autostart");
    let installed = foreclick.run(&["service", "install"]).ok();
    let entry = PathBuf::from(installed["file"].as_str().unwrap());
    assert_eq!(state(installed), ("autostart".into(), true.into()));
    assert_eq!(desktop.run("desktop-file-validate", &[entry.to_str().unwrap()]), "");

    foreclick.run(&["down"]).ok();
    assert_eq!(state(foreclick.run(&["service", "status"]).ok()), ("autostart".into(), false.into()));
    assert!(desktop.launch("gio", &["launch", entry.to_str().unwrap()]).0.wait().unwrap().success());
    wait_until("the session to start it", || {
        let status = foreclick.run(&["status"]).json;
        status["exec_available"] == true && status["bind_address"].is_string()
    });

    assert_eq!(state(foreclick.run(&["service", "uninstall"]).ok()), (Value::Null, false.into()));
    assert!(!entry.exists() && foreclick.home.config_file().exists() && control_plane(&foreclick).is_none());
    foreclick.run(&["service", "install", "--with", "systemd"]).refused("unsupported", 6);
    assert_eq!(
        foreclick.run(&["service", "status"]).ok()["installed"],
        false,
        "a failure leaves nothing behind"
    );
}

#[test]
fn a_display_can_come_late_go_and_come_back_beside_another_daemon() {
    let mut other = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let mut desktop = Desktop::start();
    let number = (700..).find(|number| !Path::new(&format!("/tmp/.X{number}-lock")).exists()).unwrap();
    desktop.environment.insert("DISPLAY".into(), format!(":{number}"));
    let foreclick = Foreclick::new(&desktop.environment);
    foreclick.set_up();
    foreclick.run(&["up"]).ok();
    for _ in 0..2 {
        foreclick.run(&["windows"]).refused("no_display", 6);
        let mut server = desktop.launch("Xvfb", &[&format!(":{number}"), "-noreset", "-nolisten", "tcp"]);
        wait_until("the display", || desktop.launch("xprop", &["-root"]).0.wait().unwrap().success());
        let screen = Screen::open(&desktop);
        wait_until("the stop key to work, with no request before it", || {
            screen.press("ctrl+alt+backslash");
            foreclick.home.is_stopped()
        });
        other.doing(&["Apply"]).ok();
        Process::signal(server.0.id(), Signal::TERM);
        server.0.wait().unwrap();
        foreclick.run(&["resume"]).ok();
    }

    assert_eq!(other.app.effects(), ["press Apply"; 2]);
}

#[test]
fn the_package_and_the_tarball_do_the_main_job_outside_the_checkout() {
    let desktop = Desktop::start();
    let (home, script) = (desktop.home(), |name: &str| repository().join("packaging").join(name));
    let mut building = desktop.command(script("build-packages"));
    let built = building
        .arg(&home)
        .env("FORECLICK_PROGRAMS", program("foreclick").parent().unwrap())
        .output()
        .unwrap();
    assert!(built.status.success(), "{built:?}");
    let paths = String::from_utf8(built.stdout).unwrap();
    let [package, tarball] = paths.lines().collect::<Vec<_>>()[..] else { panic!("{paths}") };

    assert!(
        desktop
            .run("apt-get", &["install", "--simulate", "--no-install-recommends", package])
            .contains("Inst foreclick")
    );
    fs::create_dir_all(home.join("root/var/lib/dpkg/updates")).unwrap();
    desktop.run(
        "dpkg",
        &["--root=root", "--log=/dev/null", "--force-depends,not-root,bad-path", "--install", package],
    );
    fs::create_dir(home.join("local")).unwrap();
    desktop.run("tar", &["--extract", "--strip-components=1", "--directory=local", "--file", tarball]);
    desktop.run("diff", &["--recursive", "local", "root/usr"]);

    let tried = desktop
        .command(script("try"))
        .arg("try.png")
        .env("FORECLICK_PROGRAMS", home.join("root/usr/bin"))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&tried.stdout).contains("now holds: Hello 안녕 é😀"), "{tried:?}");
    for (page, word) in [("foreclick-do", "chord"), ("foreclick-web", "console")] {
        assert!(desktop.run("man", &["--manpath=local/share/man", page]).contains(word));
    }
    let completing = "source local/share/bash-completion/completions/foreclick; COMP_WORDS=(foreclick service un); \
        COMP_CWORD=2; _foreclick foreclick un service; echo $COMPREPLY";
    assert_eq!(desktop.run("bash", &["-c", completing]), "uninstall\n");
}
