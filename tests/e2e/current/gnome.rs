//! What GNOME 48 does otherwise than 43.

use std::collections::HashMap;

use rig::{Wayland::Gnome, *};

use crate::{stopping, wayland};

fn sampler() -> Sampler {
    Sampler::on(Desktop::scaled(Some(Gnome), "1.25"), Kit::GTK3, ALLOW_ALL, &HashMap::new())
}

#[test]
#[ignore = "tests/run current runs it"]
fn the_overlay_and_the_stop_key() {
    wayland::outlines_and_lets_clicks_through(Gnome);
}

#[test]
#[ignore = "tests/run current runs it"]
fn the_persons_keys_answer_while_a_field_has_the_focus() {
    wayland::the_persons_keys_answer_on_gnome_while_a_field_has_the_focus();
}

#[test]
#[ignore = "tests/run current runs it"]
fn a_killed_daemon_drops_nothing() {
    stopping::a_killed_daemon_drops_nothing(Desktop::wayland(Gnome, 1));
}

#[test]
#[ignore = "tests/run current runs it"]
fn the_yes_to_the_portal_outlasts_a_locked_screen_but_not_a_stop_from_the_top_bar() {
    let app = sampler();
    let gnome = app.screen.compositor.as_ref().unwrap();
    let has_ended = || app.foreclick.read(&["doctor"]).contains("(it asks at");
    let access = "global.backend.get_remote_access_controller()";
    gnome.shell(&format!("{access}.connect('new-handle', (_, handle) => global.sharing = handle)"));

    gnome.shell(&format!("{access}.inhibit_remote_access()"));
    wait_until("the session to end", has_ended);
    gnome.shell(&format!("{access}.uninhibit_remote_access()"));
    app.does(&["Large"], "radio Large");

    gnome.shell("global.sharing.stop()");
    wait_until("the session to end", has_ended);
    let acting = app.foreclick.start(&["do", "--window", &app.window_id, "Small"]);
    gnome.answer_portal("Cancel");
    acting.finish().refused("permission_missing", 6);
}

#[test]
#[ignore = "tests/run current runs it"]
fn pictures_follow_a_change_of_scale() {
    let app = sampler();
    app.foreclick.configure(&format!("[privacy]\nscreenshots = true\n{ALLOW_ALL}"));
    let file = app.desktop.home().join("picture.png");
    for scale in [1.25, 1.0] {
        app.screen.compositor.as_ref().unwrap().set_scale(scale);
        wait_until("the window to settle", || app.run("do", &["Go", "--action", "hover"]).code == 0);
        app.run("screenshot", &[file.to_str().unwrap()]).ok();
        let picture = tiny_skia::Pixmap::load_png(&file).unwrap();
        let middle = picture.pixel(picture.width() - 9, picture.height() - 9).unwrap();
        assert!(middle.red() > 200, "the window is light, and the desktop dark: {middle:?}");
    }
}

#[test]
#[ignore = "tests/run current runs it"]
fn files_is_itself_and_has_a_tree() {
    let desktop = Desktop::wayland(Gnome, 1);
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    let _files = desktop.launch("nautilus", &[]);
    wait_until("Files", || foreclick.run(&["windows"]).ok()["windows"][0]["app_name"] == "nautilus");
    let found = crate::main_job::wait_for_control(&foreclick, "nautilus", &["Back"]);
    assert_eq!(found["source"], "accessibility");
}

#[test]
#[ignore = "tests/run current runs it"]
fn the_person_types_while_two_agents_work() {
    crate::desktops::the_person_types_while_two_agents_work(Desktop::wayland(Gnome, 1));
}
