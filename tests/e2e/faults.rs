//! Things that go wrong underneath the daemon.

use std::{fs, io::Write, path::PathBuf, process::Command, thread, time::Duration};

use rig::*;
use rustix::process::Signal;

use crate::NOTHING;

pub fn as_root(command: &[&str]) -> String {
    let runner =
        if rustix::process::geteuid().is_root() { ["env", "--"] } else { ["sudo", "--non-interactive"] };
    let output = Command::new(runner[0]).arg(runner[1]).args(command).output().unwrap();
    assert!(output.status.success(), "this test needs root or sudo: {command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn kill_at_a_hundred_random_points_loses_no_record_and_leaves_nothing_behind() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    stage.desktop.run("xdotool", &["key", "shift"]);
    let (keymap, mut dice) = (stage.screen.keymap(), Dice(7));
    let (mut acknowledged, mut effects) = (Vec::new(), Vec::new());
    for round in 0..100 {
        let asks = round % 10 == 9;
        stage.foreclick.configure(&format!("{ALLOW_HARMLESS}risky = {}\n", !asks));
        let (daemon, overlay) = (stage.foreclick.pid(), stage.foreclick.overlay_pid());
        // A newline makes this go by keys, and the Hangul by borrowed ones.
        let work: &[&str] = if asks {
            &["Delete"]
        } else {
            [&["Apply"][..], &["Name", "--text", "가Ab나Cd다\n"]][round % 2]
        };
        let acting = stage.start_doing(work);
        thread::sleep(Duration::from_millis(dice.below(220) as u64));
        stage.foreclick.kill(daemon);
        let mut ran = acting.finish();
        acknowledged.extend((ran.code == 0).then(|| ran.json["outcome"]["session"]["session_id"].take()));

        wait_until("the overlay to go", || {
            !Process::is_alive(overlay) && stage.screen.shot().overlay_pixels() == 0
        });
        assert_eq!(stage.screen.keys_down(), 0, "round {round}");
        stage.screen.press("esc");
        wait_until("Esc to reach the app, with no grab in its way", || {
            effects.extend(stage.app.effects());
            effects.iter().filter(|effect| *effect == "key Escape").count() == round + 1
        });
        stage.foreclick.run(&["up"]).ok();
        assert!(stage.screen.keymap() == keymap, "round {round}: the next daemon gives borrowed keys back");
    }

    assert_eq!(stage.foreclick.run(&["audit", "verify"]).ok()["ok"], true);
    let executed = stage.foreclick.records_of("executed");
    assert!(acknowledged.iter().all(|id| executed.iter().any(|record| record["session_id"] == *id)));
    let clicks_begun = stage
        .foreclick
        .records_of("execution_started")
        .iter()
        .filter(|record| record["action"] == "click")
        .count();
    let presses = effects.iter().filter(|effect| effect.starts_with("press")).count();
    assert!(
        presses <= clicks_begun && !effects.contains(&"press Delete".to_owned()),
        "{presses} presses, {clicks_begun} records"
    );
}

#[test]
fn nothing_is_done_while_the_overlay_cannot_paint() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    stage.foreclick.run(&["down"]).ok();
    // A daemon in a folder of its own, whose overlay can be taken away.
    let folder = tempfile::tempdir_in(program("foreclickd").parent().unwrap()).unwrap();
    for name in ["foreclickd", "foreclick-overlay"] {
        fs::hard_link(program(name), folder.path().join(name)).unwrap();
    }
    let mut command = Command::new(folder.path().join("foreclickd"));
    let _daemon = Process(
        command
            .env_clear()
            .envs(&stage.foreclick.environment)
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    wait_until("the daemon", || stage.foreclick.run(&["status"]).code == 0);
    let session = stage.foreclick.client(None).propose(&stage.app.window_id(), "Apply", 0).unwrap();
    let ticket = session.ticket(click()).unwrap();

    fs::remove_file(folder.path().join("foreclick-overlay")).unwrap();
    Process::signal(stage.foreclick.overlay_pid(), Signal::KILL);
    let refusal = session.execute(ticket).unwrap_err();
    assert_eq!((refusal.reason.as_str(), refusal.dispatched()), ("overlay_unavailable", "none"));
    assert_eq!(stage.foreclick.run(&["status"]).ok()["blocked_reason"], "overlay_unavailable");
    assert_eq!(stage.app.effects(), NOTHING);

    fs::hard_link(program("foreclick-overlay"), folder.path().join("foreclick-overlay")).unwrap();
    stage.doing(&["Apply"]).ok();
    Process::signal(stage.foreclick.overlay_pid(), Signal::STOP);
    stage.doing(&["Other"]).ok();
    assert_eq!(stage.app.effects(), ["press Apply", "press Other"]);
}

#[test]
fn a_frozen_app_holds_up_no_other_and_gets_no_input() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let mut other = Fixture::start(&stage.desktop, Toolkit::Qt, &stage.client);
    let session = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
    let ticket = session.ticket(click()).unwrap();

    Process::signal(stage.app.pid, Signal::STOP);
    let refusal = session.execute(ticket).unwrap_err();
    assert_eq!((refusal.reason.as_str(), refusal.dispatched()), ("app_unresponsive", "none"));
    let reading = stage.foreclick.start(&["scene", "--window", &stage.app.window_id()]);
    stage.foreclick.run(&["do", "--window", &other.window_id(), "Other"]).ok();
    reading.finish().refused("app_unresponsive", 6);

    Process::signal(stage.app.pid, Signal::CONT);
    stage.doing(&["Other"]).ok();
    assert_eq!([stage.app.effects(), other.effects()], [["press Other"]; 2]);
}

#[test]
fn the_accessibility_bus_can_restart() {
    let mut stage = Stage::new(Toolkit::Qt, ALLOW_ALL);
    let session = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
    let ticket = session.ticket(click()).unwrap();
    let launcher = stage.desktop.service("at-spi-bus-laun").unwrap();
    let bus = Process::child_named(launcher, "dbus-daemon").unwrap();
    Process::signal(bus, Signal::KILL);
    wait_until("the bus to be gone", || !Process::is_alive(launcher));
    let _launcher =
        stage.desktop.launch("/usr/libexec/at-spi-bus-launcher", &["--launch-immediately", "--a11y=1"]);

    assert_eq!(session.execute(ticket).unwrap_err().dispatched(), "none");
    assert_eq!(stage.app.effects(), NOTHING);
    wait_until("the new bus", || stage.foreclick.run(&["doctor"]).code == 0);
    stage.app = Fixture::start(&stage.desktop, Toolkit::Gtk, &stage.client);
    stage.doing(&["Apply"]).ok();
    assert_eq!(stage.app.effects(), ["press Apply"]);
}

struct SmallDisk(PathBuf);

impl Drop for SmallDisk {
    fn drop(&mut self) {
        as_root(&["umount", "--lazy", self.0.to_str().unwrap()]);
    }
}

#[test]
fn on_a_full_disk_nothing_is_done_and_stop_still_holds() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let foreclick = &stage.foreclick;
    foreclick.run(&["down"]).ok();
    let options = format!("size=1m,nr_inodes=32,mode=700,uid={}", foreclick_proto::home::current_uid());
    as_root(&["mount", "-t", "tmpfs", "-o", &options, "tmpfs", foreclick.home.state_dir.to_str().unwrap()]);
    let disk = SmallDisk(foreclick.home.state_dir.clone());
    foreclick.run(&["up"]).ok();
    stage.doing(&["Apply"]).ok();

    let ballast = disk.0.join("ballast");
    fs::create_dir(&ballast).unwrap();
    assert!(fs::File::create(ballast.join("blocks")).unwrap().write_all(&vec![1; 2 << 20]).is_err());
    assert!((0..32).any(|inode| fs::File::create(ballast.join(inode.to_string())).is_err()));
    stage.doing(&["Other"]).refused("audit_unavailable", 6);
    assert_eq!(foreclick.run(&["status"]).ok()["blocked_reason"], "audit_unavailable");

    assert_eq!(foreclick.run(&["stop"]).ok(), serde_json::json!({ "stopped": true, "warning": null }));
    foreclick.run(&["resume"]).refused("audit_unavailable", 6);
    foreclick.kill(foreclick.pid());
    assert_eq!(foreclick.run(&["up"]).ok()["blocked_reason"], "stopped");
    stage.doing(&["Other"]).refused("stopped", 3);

    fs::remove_dir_all(ballast).unwrap();
    foreclick.run(&["resume"]).ok();
    stage.doing(&["Apply"]).ok();
    assert_eq!((foreclick.run(&["audit", "verify"]).code, foreclick.records_of("unrecorded").len()), (0, 1));
    assert_eq!(stage.app.effects(), ["press Apply"; 2]);
}

#[test]
fn subscribers_that_never_read_hold_up_nothing() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let session = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
    let mut deaf = session.clone();
    let mut streams = Vec::new();
    let refusal = loop {
        // HTTP/2 allows only so many streams on one connection.
        deaf.client = stage.foreclick.client(None);
        match (0..100).try_for_each(|_| deaf.watch(0).map(|stream| streams.push(stream))) {
            Ok(()) => {}
            Err(refusal) => break refusal,
        }
    };
    assert_eq!((streams.len(), refusal.reason.as_str()), (1_024, "limit_exceeded"));
    session.execute(session.ticket(click()).unwrap()).unwrap();
    assert_eq!(stage.app.effects(), ["press Apply"]);
    assert_eq!(stage.foreclick.run(&["down"]).ok()["was_running"], true);
}
