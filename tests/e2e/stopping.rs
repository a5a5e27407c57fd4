//! Stop halts input, voids what was approved, and holds. How fast is for the benchmark to say.

use std::collections::HashMap;

use foreclick_proto::v1::Rect;
use rig::*;
use rustix::process::Signal;

fn halts_mid_text(stop: impl Fn(&Stage)) {
    let mut stage = Stage::new(Toolkit::Chromium, ALLOW_ALL);
    let text = "가나다 Abc ".repeat(1_000);
    let typist = stage.start_doing(&["Name", "--text", &text]);
    stage.app.wait_for_effect();
    stop(&stage);
    let ran = typist.finish();
    ran.refused("stopped", 3);
    assert_eq!(ran.json["error"]["dispatched"], "partial");
    let typed = stage.app.effects().pop().unwrap();
    assert!(format!("text Name {text}").starts_with(&typed) && typed.len() < text.len(), "{typed}");
    wait_until("every key to be up", || stage.screen.keys_down() == 0);
    stage.screen.wait_until_clear();
    stage.doing(&["Apply"]).refused("stopped", 3);
}

#[test]
fn the_command_halts_typing() {
    halts_mid_text(|stage| _ = stage.foreclick.run(&["stop"]).ok());
}

#[test]
fn the_key_halts_typing() {
    halts_mid_text(|stage| stage.screen.press("ctrl+alt+backslash"));
}

#[test]
fn it_voids_tickets_grants_and_questions_and_holds_across_restarts() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let foreclick = &stage.foreclick;
    foreclick.run(&["grant", "--app", "gtk_orders"]).ok();
    let session = stage.client.propose(&stage.app.window_id(), "Name", 0).unwrap();
    let ticket = session.ticket(typing("x")).unwrap();
    let asking = stage.start_doing(&["Delete"]);
    foreclick.armed_question();

    foreclick.run(&["stop"]).ok();
    asking.finish().refused("stopped", 3);
    assert_eq!(session.execute(ticket.clone()).unwrap_err().reason, "stopped");
    foreclick.run(&["resume"]).ok();
    assert_eq!(session.execute(ticket).unwrap_err().reason, "wrong_state");
    assert_eq!(foreclick.run(&["grant"]).ok()["grants"], serde_json::json!([]));

    for daemon_is_running in [true, false] {
        foreclick.run(&["grant", "--app", "gtk_orders"]).ok();
        if !daemon_is_running {
            foreclick.run(&["down"]).ok();
        }
        foreclick.run(&["stop"]).ok();
        foreclick.run(&["down"]).ok();
        assert_eq!(foreclick.run(&["up"]).ok()["blocked_reason"], "stopped");
        foreclick.run(&["resume"]).ok();
        assert_eq!(foreclick.run(&["grant"]).ok()["grants"], serde_json::json!([]));
    }
    assert_eq!(stage.app.effects(), crate::NOTHING);
}

const DRAG: [&str; 4] = ["do", "Card", "--to", "Basket"];

/// Starts a drag, and returns with the daemon frozen and the button still down.
fn freeze_in_a_drag(app: &mut Sampler, daemon: u32, drag: &[&str]) -> Running {
    wait_for("a drag to be caught halfway", || {
        app.tell(&format!("freeze {daemon}"));
        let dragging = app.foreclick.start(drag);
        app.logs("frozen");
        if app.effects().is_empty() {
            return Some(dragging);
        }
        // The app was kept from running until the drag was over.
        Process::signal(daemon, Signal::CONT);
        dragging.finish().ok();
        app.effects();
        None
    })
}

pub fn a_killed_daemon_drops_nothing(desktop: Desktop) {
    let mut app = Sampler::on(desktop, Kit::DRAG, ALLOW_ALL, &HashMap::new());
    app.does(&DRAG[1..], "drop Card");
    app.logs("drag ended");

    let daemon = app.foreclick.pid();
    let dragging = freeze_in_a_drag(&mut app, daemon, &DRAG);
    app.foreclick.kill(daemon);
    dragging.finish();
    app.logs("drag ended");
    assert_eq!(app.effects(), crate::NOTHING);

    app.foreclick.run(&["up"]).ok();
    app.screen.allow_portal(&app.foreclick, &app.window_id);
    app.does(&["Apply"], "press Apply");
}

#[test]
fn a_daemon_that_is_killed_in_a_drag_drops_nothing_and_leaves_no_button_down() {
    a_killed_daemon_drops_nothing(Desktop::start());
}

#[test]
fn a_tab_that_follows_the_pointer_is_not_torn_off_by_a_killed_daemon() {
    let mut app = Sampler::new(Kit::DRAG, ALLOW_ALL);
    let daemon = app.foreclick.pid();
    let dragging = freeze_in_a_drag(&mut app, daemon, &["do", "Handle", "--to", "Basket"]);
    app.foreclick.kill(daemon);
    dragging.finish();
    app.logs("drag ended");
    assert_eq!(app.effects(), crate::NOTHING);
}

#[test]
fn a_daemon_that_is_killed_in_a_drag_on_sway() {
    a_killed_daemon_drops_nothing(Desktop::wayland(Wayland::Sway, 1));
}

#[test]
fn a_daemon_that_is_killed_in_a_drag_on_gnome() {
    a_killed_daemon_drops_nothing(Desktop::wayland(Wayland::Gnome, 1));
}

#[test]
fn the_next_daemon_releases_a_drags_button_and_never_the_persons() {
    let mut app = Sampler::new(Kit::DRAG, ALLOW_ALL);
    let home = app.screen.bounds(app.window());
    for person_holds_it in [false, true] {
        app.screen.place(app.window(), home);
        let daemon = app.foreclick.pid();
        let dragging = freeze_in_a_drag(&mut app, daemon, &DRAG);
        let guard = Process::child_named(daemon, "exe").expect("the drag's guard");
        Process::signal(guard, Signal::KILL);
        app.foreclick.kill(daemon);
        dragging.finish();
        assert!(app.screen.is_button_down());

        // The basket comes to lie where the card was taken from.
        app.screen.place(app.window(), Rect { x: home.x + 150, ..home });
        if person_holds_it {
            app.screen.hardware_button(true);
        }
        app.foreclick.run(&["up"]).ok();
        app.foreclick.run(&["windows"]).ok();
        assert_eq!(app.screen.is_button_down(), person_holds_it);
        if person_holds_it {
            app.screen.hardware_button(false);
            assert!(!app.screen.is_button_down());
        } else {
            app.logs("drag ended");
            assert_eq!(app.effects(), crate::NOTHING);
        }
    }
}
