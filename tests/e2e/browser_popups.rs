//! A click that is meant for a page never lands on what the browser has opened over it.

use std::collections::HashMap;

use rig::*;

const SUGGESTIONS: &[&[&str]] = &[&["--key", "ctrl+l"], &["--text", "about:blank"]];
const SITE_PANEL: &[&[&str]] = &[&["View site information", "--role", "button"]];

fn filling_the_screen(kind: Wayland, kit: Kit, environment: &HashMap<String, String>) -> Sampler {
    let app = Sampler::on(Desktop::wayland(kind, 1), kit, ALLOW_ALL, environment);
    app.screen.compositor.as_ref().unwrap().maximise(app.window());
    app
}

fn hover(app: &Sampler) -> Ran {
    app.run("do", &["Large", "--role", "radio_button", "--action", "hover"])
}

fn is_not_clicked_under(app: &Sampler, popups: &[&[&[&str]]]) {
    for steps in popups {
        wait_until("the control to be free", || hover(app).code == 0);
        steps.iter().for_each(|step| drop(app.run("do", step).ok()));
        wait_until("the popup", || hover(app).json["error"]["reason"] == "scene_drift");
        assert!(app.run("do", &["Large"]).refused("scene_drift", 4).contains("covered"));
        app.run("do", &["--key", "esc"]).ok();
    }
    wait_until("the control to be free", || hover(app).code == 0);
    app.does(&["Large"], "radio Large");
}

#[test]
fn in_chromium() {
    is_not_clicked_under(&Sampler::new(Kit::CHROMIUM, ALLOW_ALL), &[SITE_PANEL, SUGGESTIONS]);
}

#[test]
fn in_firefox() {
    is_not_clicked_under(&Sampler::new(Kit::FIREFOX, ALLOW_ALL), &[SUGGESTIONS]);
}

#[test]
#[ignore = "tests/run wayland runs it; CI has time for one browser and compositor"]
fn in_chromium_on_gnome() {
    let app = filling_the_screen(Wayland::Gnome, Kit::CHROMIUM, &HashMap::new());
    is_not_clicked_under(&app, &[SITE_PANEL, SUGGESTIONS]);
}

#[test]
#[ignore = "tests/run wayland runs it; CI has time for one browser and compositor"]
fn in_firefox_on_sway() {
    let app = filling_the_screen(Wayland::Sway, Kit::FIREFOX, &HashMap::new());
    is_not_clicked_under(&app, &[SITE_PANEL, SUGGESTIONS]);
}

/// Without its shadow, the window's node fits the window, and its tree would be believed.
#[test]
fn in_chromium_on_sway() {
    let environment = [("SYSTEM_TITLE_BAR".to_owned(), String::new())].into();
    let app = filling_the_screen(Wayland::Sway, Kit::CHROMIUM, &environment);
    assert!(app.run("scene", &[]).ok()["warnings"][0].as_str().unwrap().contains("--ozone-platform=x11"));
    let shows = |label: &str| app.elements(&["--fresh"]).iter().any(|it| it["label"] == label);
    wait_until("the page", || app.run("do", &["Row 2", "--action", "hover"]).code == 0);
    app.run("do", &["Go", "--action", "right_click"]).ok();
    wait_until("the menu", || shows("Reload"));
    assert_eq!(app.run("do", &["'Row 2'"]).code, 5);
    app.run("do", &["--key", "esc"]).ok();
    wait_until("the menu to go", || shows("Row 2"));
    app.does(&["'Row 2'"], "press Row 2");
}
