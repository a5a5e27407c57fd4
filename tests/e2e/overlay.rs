//! What the person sees, judged by the screen's pixels.

use rig::*;
use rustix::process::Signal;

use crate::main_job::wait_for_control;

fn outlines_a_control_until_it_is_answered(compositor: bool) {
    let mut desktop = Desktop::start();
    let _compositor = compositor.then(|| desktop.launch("xcompmgr", &[]));
    desktop.environment.extend(compositor.then(|| ("GTK_THEME".into(), "Adwaita:dark".into())));
    let (foreclick, screen) = (Foreclick::up(&desktop, ""), Screen::open(&desktop));
    let mut app = Fixture::start(&desktop, Toolkit::Gtk, &foreclick.client(None));
    let bounds =
        serde_json::from_value(wait_for_control(&foreclick, &app.name, &["Name"])["bbox_abs"].take())
            .unwrap();
    assert_eq!(screen.shot().overlay_pixels(), 0);

    let acting = foreclick.start(&["do", "--app", &app.name, "Name", "--text", "안녕하세요 é😀"]);
    foreclick.armed_question();
    wait_until("the outline", || screen.shot().has_outline_around(bounds));
    let shot = screen.shot();
    shot.save(if compositor { "dark-composited" } else { "light" });
    assert_eq!(
        shot.at(bounds.x + 9, bounds.y + 9) > 0x80_00_00,
        !compositor,
        "the field shows inside its outline"
    );
    assert_eq!(screen.active_window(), app.window, "the overlay takes no focus");

    foreclick.run(&["approve"]).ok();
    acting.finish().ok();
    assert_eq!(app.effects(), ["text Name 안녕하세요 é😀"]);
    screen.wait_until_clear();
}

#[test]
fn light_without_a_compositor() {
    outlines_a_control_until_it_is_answered(false);
}

#[test]
fn dark_with_a_compositor() {
    outlines_a_control_until_it_is_answered(true);
}

/// The overlay's own tests check the order and the forms of the letters. The picture is for the eye.
#[test]
fn a_question_shows_text_in_any_script_and_the_app_gets_it_unchanged() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let overlay = stage.foreclick.overlay_pid();
    let texts = [
        ("latin-korean", "Café, 안녕하세요 세계 😀 👍🏽 🇰🇷 \u{50000}"),
        ("arabic", "مرحبا بالعالم، هذه رسالة طويلة رقم 123 لا تتسع في سطر واحد من السؤال أبدا!"),
        ("hebrew-mixed", "שלום עולם, report.pdf 42 שמור 한글 😀!"),
    ];
    for (name, text) in texts {
        let acting = stage.start_doing(&["Name", "--action", "set_value", "--text", text]);
        stage.foreclick.armed_question();
        wait_until("the question", || stage.screen.shot().overlay_pixels() > 0);
        stage.screen.shot().save(name);
        stage.foreclick.run(&["approve"]).ok();
        acting.finish().ok();
        assert_eq!(stage.app.effects().pop(), Some(format!("text Name {text}")));
        stage.screen.wait_until_clear();
    }
    assert_eq!(stage.foreclick.overlay_pid(), overlay, "no text made it exit");
}

#[test]
fn the_persons_click_goes_through_it() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let apply = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap().element.bbox_abs.unwrap();

    let acting = stage.start_doing(&["Other"]);
    stage.foreclick.armed_question();
    let other = stage.client.propose(&stage.app.window_id(), "Other", 0).unwrap().element.bbox_abs.unwrap();
    let archive =
        stage.client.propose(&stage.app.window_id(), "Archive", 1).unwrap().element.bbox_abs.unwrap();
    let shot = stage.screen.shot();
    for (x, y) in [
        (other.x, apply.y + apply.height / 2),
        (archive.x + archive.width - 8, archive.y + archive.height / 2),
    ] {
        assert!(
            [0x14_16_1c, 0xff_c4_00].contains(&shot.at(x, y)),
            "the overlay is at the point to be clicked"
        );
        stage.desktop.run("xdotool", &["mousemove", &x.to_string(), &y.to_string(), "click", "1"]);
        stage.app.wait_for_effect();
    }
    assert_eq!(stage.app.effects(), ["press Other", "press Archive Bananas"]);
    stage.foreclick.run(&["deny"]).ok();
    acting.finish().refused("approval_denied", 3);
}

#[test]
fn it_is_restarted_with_its_picture_and_dies_with_the_daemon() {
    let stage = Stage::new(Toolkit::Gtk, "");
    let session = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
    let is_outlined = || stage.screen.shot().has_outline_around(session.element.bbox_abs.unwrap());
    session.highlight().unwrap();
    assert!(is_outlined(), "highlight returns only once it is painted");

    let first = stage.foreclick.overlay_pid();
    Process::signal(first, Signal::KILL);
    wait_until("another overlay to paint", || stage.foreclick.overlay_pid() != first && is_outlined());

    let second = stage.foreclick.overlay_pid();
    stage.foreclick.kill(stage.foreclick.pid());
    wait_until("the overlay to die", || {
        !Process::is_alive(second) && stage.screen.shot().overlay_pixels() == 0
    });
}

#[test]
fn it_works_with_execution_off_and_goes_on_cancel() {
    let stage = Stage::new(Toolkit::Gtk, "");
    std::fs::write(stage.foreclick.home.config_file(), "").unwrap();
    let bystander = Bystander::open(&stage.desktop, "50x50+0+0");
    let session = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
    session.highlight().unwrap();
    assert!(stage.screen.shot().has_outline_around(session.element.bbox_abs.unwrap()));
    assert_eq!(stage.screen.active_window(), bystander.window, "raising is a change, and execution is off");
    assert_eq!(session.confirm(click()).unwrap_err().reason, "exec_disabled");
    session.cancel().unwrap();
    stage.screen.wait_until_clear();
}
