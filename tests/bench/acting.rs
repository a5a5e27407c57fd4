//! Acting. Input is timed by a separate X client that watches for it, not by the daemon.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use foreclick_proto::v1::Action;
use rig::*;

use crate::{report, resident_megabytes};

const DISPATCH_SAMPLES: usize = 100;
const STOP_SAMPLES: usize = 20;
const SESSIONS: usize = 10_000;

fn time_dispatch(
    name: &str,
    desktop: &Desktop,
    client: &Client,
    window_id: &str,
    label: &str,
    action: &Action,
) {
    let presses = Screen::open(desktop).synthetic_presses();
    let sample = |_| {
        let session = client.propose(window_id, label, 0).unwrap();
        let ticket = session.ticket(action.clone()).unwrap();
        presses.try_iter().for_each(drop);
        let requested = Instant::now();
        session.execute(ticket).unwrap();
        presses.recv().unwrap() - requested
    };
    report(name, (0..DISPATCH_SAMPLES).map(sample).collect());
}

pub fn dispatch() {
    println!("From the execute request to input at the X server, in ms ({DISPATCH_SAMPLES} samples each)");
    for toolkit in [Toolkit::Gtk, Toolkit::Qt, Toolkit::Chromium] {
        let stage = Stage::new(toolkit, ALLOW_ALL);
        for (what, label, action) in
            [("click", "Apply", click()), ("risky click", "Delete", click()), ("key", "Editor", key("x"))]
        {
            time_dispatch(
                &format!("{toolkit:?} fixture, {what}"),
                &stage.desktop,
                &stage.client,
                &stage.app.window_id(),
                label,
                &action,
            );
        }
    }
    for (app, label, action) in [("mousepad", "the text field", key("x")), ("gnome-calculator", "7", click())]
    {
        let desktop = Desktop::start();
        let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
        let (client, _app) = (foreclick.client(None), desktop.launch(app, &[]));
        let window = wait_for("the app", || client.windows().into_iter().find(|window| window.focused));
        wait_for("its tree", || client.propose(&window.window_id, label, 0).ok());
        let what = if action.key.is_some() { "key" } else { "click" };
        time_dispatch(&format!("{app}, {what}"), &desktop, &client, &window.window_id, label, &action);
    }
}

pub fn stop() {
    println!("From the stop to the last key that goes out, in ms ({STOP_SAMPLES} samples each)");
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let presses = Screen::open(&stage.desktop).synthetic_presses();
    let (text, mut dice) = ("가나다 Abc ".repeat(1_000) + "\n", Dice(1));
    for (name, by_key) in [("`foreclick stop`, from its launch", false), ("the stop key", true)] {
        let sample = |_| {
            stage.app.reset(&stage.client);
            let typist = stage.start_doing(&["Name", "--text", &text]);
            presses.recv().unwrap();
            sleep(Duration::from_millis(50 + dice.below(100) as u64));
            let stopped = Instant::now();
            if by_key {
                stage.screen.press("ctrl+alt+backslash")
            } else {
                _ = stage.foreclick.run(&["stop"]).ok()
            }
            assert_eq!(typist.finish().json["error"]["dispatched"], "partial");
            wait_until("the stop", || stage.foreclick.run(&["status"]).ok()["stopped"] == true);
            sleep(Duration::from_millis(200));
            stage.foreclick.run(&["resume"]).ok();
            presses.try_iter().last().map_or(Duration::ZERO, |last| last.saturating_duration_since(stopped))
        };
        report(name, (0..STOP_SAMPLES).map(sample).collect());
    }
}

pub fn memory() {
    println!(
        "Resident memory in MiB. Every session is highlighted; each tenth is executed, the rest cancelled."
    );
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let (daemon, overlay) = (stage.foreclick.pid(), stage.foreclick.overlay_pid());
    for count in 0..=SESSIONS {
        if count % (SESSIONS / 10) == 0 {
            stage.app.effects();
            println!(
                "  after {count:5} sessions: daemon {:5.1}  overlay {:5.1}",
                resident_megabytes(daemon),
                resident_megabytes(overlay)
            );
        }
        let session = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
        session.highlight().unwrap();
        if count % 10 == 0 {
            session.execute(session.confirm(click()).unwrap()).unwrap();
        } else {
            session.cancel().unwrap();
        }
    }
}
