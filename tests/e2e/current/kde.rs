//! What is KDE's own.

use std::{collections::HashMap, fs};

use rig::{Wayland::Kde, *};

use crate::{stopping, wayland};

#[test]
#[ignore = "tests/run current runs it"]
fn the_overlay_and_the_stop_key() {
    wayland::outlines_and_lets_clicks_through(Kde);
}

#[test]
#[ignore = "tests/run current runs it"]
fn a_killed_daemon_drops_nothing() {
    stopping::a_killed_daemon_drops_nothing(Desktop::wayland(Kde, 1));
}

#[test]
#[ignore = "tests/run current runs it"]
fn escape_denies_and_is_given_back_even_by_a_daemon_that_dies() {
    let stage = Stage::on(
        Desktop::wayland(Kde, 1),
        Toolkit::Gtk,
        "[approval]\nchannels = [\"keys\", \"code\", \"console\"]\n",
    );
    let asking = stage.start_doing(&["Other"]);
    stage.foreclick.armed_question();
    stage.screen.shot().save("kde-question");
    stage.screen.press("esc");
    asking.finish().refused("approval_denied", 3);

    let asking = stage.start_doing(&["Other"]);
    stage.foreclick.armed_question();
    stage.foreclick.kill(stage.foreclick.pid());
    asking.finish();
    let _terminal = stage.desktop.launch("xterm", &["-e", "sh", "-c", "stty raw; head -c1 > typed"]);
    wait_until("Esc to reach an app again", || {
        stage.screen.press("esc");
        fs::read(stage.desktop.home().join("typed")).is_ok_and(|typed| typed == [0x1b])
    });
}

#[test]
#[ignore = "tests/run current runs it"]
fn caps_lock_is_allowed_for_and_nothing_goes_out_under_a_held_key() {
    let app = Sampler::on(Desktop::wayland(Kde, 1), Kit::QT6, ALLOW_ALL, &HashMap::new());
    app.screen.press("caps");
    wait_until("CapsLock", || app.run("do", &["set Name to Kim@2"]).code == 0);
    app.logs("text Name Kim@2");

    app.screen.hardware(&["ctrl"], true);
    wait_until("the key to count", || app.run("do", &["Go", "--action", "hover"]).code != 0);
    assert_eq!(app.run("do", &["Large"]).json["error"]["reason"], "busy");
    app.screen.hardware(&["ctrl"], false);
    app.does(&["Large"], "radio Large");
}

#[test]
#[ignore = "tests/run current runs it"]
fn the_person_types_while_two_agents_work() {
    crate::desktops::the_person_types_while_two_agents_work(Desktop::scaled(Some(Kde), "1"));
}
