//! The same guarantee on sway and on GNOME Shell.

use std::{collections::HashMap, fs};

use foreclick_proto::v1::Rect;
use rig::{Wayland::*, *};
use rustix::process::Signal;

use crate::{
    main_job::{approved, wait_for_control},
    pointing,
    wrong_target::run_suite,
};

const TEXT: &str = "Hello 안녕 é😀";

pub fn types_and_saves(desktop: Desktop) {
    let (foreclick, screen) = (Foreclick::up(&desktop, ""), Screen::open(&desktop));
    let file = desktop.home().join("note.txt");
    fs::write(&file, "mine ").unwrap();
    let _editor = desktop.launch("mousepad", &[file.to_str().unwrap()]);
    wait_until("the text to load", || {
        wait_for_control(&foreclick, "mousepad", &["--role", "text_field"])["value"] == "mine "
    });
    screen.allow_portal(&foreclick, &foreclick.client(None).windows()[0].window_id);
    for chord in ["ctrl+a", "ctrl+c", "end"] {
        approved(&foreclick, &["--app", "mousepad", "--key", chord]);
    }
    let bystander = Bystander::open(&desktop, "600x400+300+200");

    let typed = approved(&foreclick, &["--app", "mousepad", "--role", "text_field", "--text", TEXT]);
    assert_eq!(typed["result"]["effect"], "verified");
    approved(&foreclick, &["--app", "mousepad", "--key", "ctrl+v"]);
    approved(&foreclick, &["--app", "mousepad", "--menu", "File > Save"]);
    // What is pasted shows that the clipboard was left alone.
    let saved = wait_for("the file", || fs::read_to_string(&file).ok().filter(|saved| saved.contains(TEXT)));
    assert_eq!(saved.trim_end(), format!("mine {TEXT}mine"));
    assert_eq!(bystander.presses(), 0);
}

pub fn outlines_and_lets_clicks_through(kind: Wayland) {
    let mut stage = Stage::on(Desktop::wayland(kind, 1), Toolkit::Gtk, "");
    let place = |label: &str| {
        stage.client.propose(&stage.app.window_id(), label, 0).unwrap().element.bbox_abs.unwrap()
    };
    let other = place("Other");
    let mut acting = stage.start_doing(&["Other"]);
    stage.foreclick.armed_question();
    wait_until("the outline", || stage.screen.shot().has_outline_around(other));
    let (shot, archive) = (
        stage.screen.shot(),
        stage.client.propose(&stage.app.window_id(), "Archive", 1).unwrap().element.bbox_abs.unwrap(),
    );
    shot.save(&format!("{kind:?}").to_lowercase());
    assert_eq!(stage.screen.active_window(), stage.app.window, "the overlay takes no focus");
    for (x, y) in [
        (other.x, other.y + other.height / 2),
        (archive.x + archive.width - 8, archive.y + archive.height / 2),
    ] {
        assert!(
            [0x14_16_1c, 0xff_c4_00].into_iter().any(|color| shot.is_about(x, y, color)),
            "the overlay is at the point to be clicked"
        );
        stage.screen.compositor.as_ref().unwrap().click(x, y);
        stage.app.wait_for_effect();
    }
    assert_eq!(stage.app.effects(), ["press Other", "press Archive Bananas"]);

    // GNOME's keyboard here is a virtual one, and KDE cannot tell a real one. Neither must approve.
    let impostor = (kind == Sway).then(|| Foreclick::up(&stage.desktop, ALLOW_ALL));
    match &impostor {
        Some(impostor) => {
            drop(impostor.run(&["do", "--window", &stage.app.window_id(), "--key", "ctrl+alt+enter"]).ok())
        }
        None => stage.screen.press("ctrl+alt+enter"),
    }
    stage.foreclick.armed_question();
    assert!(acting.is_waiting() && !stage.app.effects().iter().any(|effect| effect.starts_with("press")));
    if kind == Sway {
        // The impostor's key has changed the editor's text, so the person may be asked once more.
        let mut answered = serde_json::Value::Null;
        wait_until("the yes to be taken", || {
            let question = stage.foreclick.run(&["approvals"]).ok()["approvals"][0].clone();
            if question["armed"] == true && question["approval_id"] != answered {
                stage.screen.press(APPROVE);
                answered = question["approval_id"].clone();
            }
            !acting.is_waiting()
        });
        acting.finish().ok();
        let presses = stage.app.effects().into_iter().filter(|effect| effect.starts_with("press"));
        assert_eq!(presses.collect::<Vec<_>>(), ["press Other"]);
        assert_eq!(stage.foreclick.records_of("executed")[0]["approver"], "keys");
        acting = stage.start_doing(&["Other"]);
        stage.foreclick.armed_question();
    }
    stage.screen.press("ctrl+alt+backslash");
    acting.finish().refused("stopped", 3);
    stage.screen.wait_until_clear();
}

fn boxes_land_in_every_toolkit(kind: Wayland, scale: u32) {
    let mut app = Sampler::on(Desktop::wayland(kind, scale), Kit::TK, ALLOW_ALL, &HashMap::new());
    app.does(&["Archive next to Bananas"], "press Archive Bananas");
    let through_x11 = [("GDK_BACKEND".to_owned(), "x11".to_owned())].into();
    for (kit, environment) in [
        (Kit::GTK3, HashMap::new()),
        (Kit::GTK4, HashMap::new()),
        (Kit::QT5, HashMap::new()),
        (Kit::GTK3, through_x11),
    ] {
        eprintln!("{kit:?} {environment:?}");
        app.switch_to(kit, &environment);
        app.does(&["Large"], "radio Large");
        // sway does not say where menus are, and of native windows only Qt's know. GTK 3 takes a command by name.
        let places_menus = kind == Gnome || kit == Kit::QT5 || !environment.is_empty();
        if places_menus || kit == Kit::GTK3 {
            app.does(&["--menu", "Tools > More > Deep"], "menu Deep");
        }
        if places_menus {
            app.does(&["set Colour to Blue"], "select Blue");
        } else {
            assert!(app.run("do", &["set Colour to Blue"]).code != 0);
        }
        app.screen.compositor.as_ref().unwrap().maximise(app.window());
        app.wait_for("Row 0");
        app.does(&["Small"], "radio Small");
    }
}

/// In a text field, GNOME 45 to 49 pass each key through IBus first.
pub fn the_persons_keys_answer_on_gnome_while_a_field_has_the_focus() {
    let mut stage = Stage::on(Desktop::wayland(Gnome, 1), Toolkit::Gtk, "");
    let gnome = Compositor::of(&stage.desktop).unwrap();
    wait_until("the field to take text", || {
        gnome.shell("Boolean(Main.inputMethod.currentFocus && Main.inputMethod._context)") == true
    });
    let acting = stage.start_doing(&["Other"]);
    let question = stage.foreclick.armed_question()["approval_id"].take();
    stage.screen.press(APPROVE);
    assert_eq!(
        stage.foreclick.armed_question()["approval_id"],
        question,
        "a virtual keyboard approves nothing"
    );

    gnome.plug_in_keyboard();
    stage.screen.press("esc");
    acting.finish().refused("approval_denied", 3);
    let acting = stage.start_doing(&["Other"]);
    stage.foreclick.armed_question();
    stage.screen.press(APPROVE);
    acting.finish().ok();
    stage.app.wait_for_effect();
    assert_eq!(stage.app.effects(), ["press Other"]);
}

/// Presses the same few controls, of which the first is far from the window's corner.
pub fn controls_are_hit(app: &Sampler) {
    app.does(&["Row 2"], "press Row 2");
    app.does(&["Large"], "radio Large");
}

#[test]
fn the_persons_keys_answer_on_gnome() {
    the_persons_keys_answer_on_gnome_while_a_field_has_the_focus();
}

#[test]
fn browsers_on_gnome_at_125_percent_are_hit_and_take_hangul() {
    let mut app =
        Sampler::on(Desktop::scaled(Some(Gnome), "1.25"), Kit::CHROMIUM, ALLOW_ALL, &HashMap::new());
    controls_are_hit(&app);
    app.does(&["set Name to 서울 2F"], "text Name 서울 2F");
    app.switch_to(Kit::FIREFOX, &HashMap::new());
    controls_are_hit(&app);
}

#[test]
fn firefox_on_sway_at_scale_2() {
    controls_are_hit(&Sampler::on(Desktop::wayland(Sway, 2), Kit::FIREFOX, ALLOW_ALL, &HashMap::new()));
}

#[test]
fn the_main_job_on_sway() {
    types_and_saves(Desktop::wayland(Sway, 1));
}

#[test]
fn the_main_job_on_gnome() {
    types_and_saves(Desktop::wayland(Gnome, 1));
}

#[test]
fn the_overlay_and_the_keys_on_sway() {
    outlines_and_lets_clicks_through(Sway);
}

#[test]
fn a_yes_on_sway_is_heard_when_a_keyboard_has_just_come() {
    let mut stage = Stage::on(Desktop::wayland(Sway, 1), Toolkit::Gtk, "");
    let other = Foreclick::up(&stage.desktop, ALLOW_ALL);
    let acting = stage.start_doing(&["Other"]);
    stage.foreclick.armed_question();

    // The daemon is held, so that it learns of the other's virtual keyboard only after the press.
    let daemon = stage.foreclick.pid();
    Process::signal(daemon, Signal::STOP);
    other.run(&["do", "--window", &stage.app.window_id(), "--key", "f9"]).ok();
    stage.screen.press("ctrl+alt+enter");
    Process::signal(daemon, Signal::CONT);

    acting.finish().ok();
    assert!(stage.app.effects().contains(&"press Other".to_owned()));
}

#[test]
fn the_overlay_and_the_keys_on_gnome() {
    outlines_and_lets_clicks_through(Gnome);
}

#[test]
#[ignore = "tests/run wayland runs it; CI has time for one scale"]
fn boxes_on_sway() {
    boxes_land_in_every_toolkit(Sway, 1);
}

#[test]
#[ignore = "tests/run wayland runs it; CI has the browsers at a scale"]
fn boxes_on_sway_at_scale_2() {
    boxes_land_in_every_toolkit(Sway, 2);
}

#[test]
#[ignore = "tests/run wayland runs it; CI has time for one scale"]
fn boxes_on_gnome() {
    boxes_land_in_every_toolkit(Gnome, 1);
}

#[test]
#[ignore = "tests/run wayland runs it; CI has the browsers at a scale"]
fn boxes_on_gnome_at_scale_2() {
    boxes_land_in_every_toolkit(Gnome, 2);
}

#[test]
#[ignore = "tests/run wayland runs it; CI has time for one compositor"]
fn no_wrong_target_on_sway() {
    run_suite(Desktop::wayland(Sway, 1), Toolkit::Gtk);
}

#[test]
fn no_wrong_target_on_gnome() {
    run_suite(Desktop::wayland(Gnome, 1), Toolkit::Gtk);
}

#[test]
fn keys_bring_any_text_on_sway_and_on_gnome_all_of_it_or_none() {
    for kind in [Sway, Gnome] {
        let desktop = Desktop::wayland(kind, 1);
        let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
        let _terminal = desktop.launch("xterm", &["-u8", "-e", "sh", "-c", "cat > typed"]);
        let window = wait_for("xterm", || foreclick.client(None).windows().pop());
        Screen::open(&desktop).allow_portal(&foreclick, &window.window_id);
        let (plain, rich) = ("Yz@{q} 1~\n", format!("{TEXT}\n"));
        let typing = foreclick.run(&["do", "--app", "xterm", "--text", &rich]);
        let expected = if kind == Sway {
            typing.ok();
            rich + plain
        } else {
            assert!(
                typing.refused("unsupported", 6).contains("not on the keyboard layout")
                    && typing.json["error"]["dispatched"] == "none"
            );
            plain.to_owned()
        };
        foreclick.run(&["do", "--app", "xterm", "--text", plain]).ok();
        let typed = || {
            fs::read_to_string(desktop.home().join("typed"))
                .ok()
                .filter(|typed| typed.lines().count() == expected.lines().count())
        };
        assert_eq!(wait_for("the lines", typed), expected);
    }
}

#[test]
fn no_key_repeats_while_gnome_paints_slowly() {
    let desktop = Desktop::wayland(Gnome, 1);
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    let _terminal = desktop.launch("xterm", &["-e", "sh", "-c", "cat > typed"]);
    let window = wait_for("xterm", || foreclick.client(None).windows().pop());
    Screen::open(&desktop).allow_portal(&foreclick, &window.window_id);
    // Each frame takes longer than a key must be held to repeat.
    Compositor::of(&desktop).unwrap().shell("global.stage.connect('after-paint', () => GLib.usleep(550000))");

    let line = "Yz@{q} 1~\n";
    foreclick.run(&["do", "--app", "xterm", "--text", line]).ok();
    let typed = || fs::read_to_string(desktop.home().join("typed")).ok().filter(|typed| !typed.is_empty());
    assert_eq!(wait_for("the line", typed), line);
}

#[test]
fn on_sway_nothing_is_clicked_through_a_panel_or_a_popup_and_no_key_stays_bound() {
    let mut app = Sampler::on(Desktop::wayland(Sway, 1), Kit::QT5, ALLOW_ALL, &HashMap::new());
    let (client, home) = (app.foreclick.client(None), app.screen.bounds(app.window()));
    let session = client.propose(&app.window_id, "Go", 0).unwrap();
    let ticket = session.ticket(click()).unwrap();
    // In the top layer, which sway's tree does not list.
    let panel = app.desktop.launch(
        "swaynag",
        &["--layer", "overlay", "--background", "808080", "--message-padding", "60", "-m", " "],
    );
    wait_until("the panel", || app.screen.shot().at(640, 60) == 0x80_80_80);
    app.screen.place(app.window(), Rect { x: 100, y: 0, ..home });
    assert!(session.execute(ticket).unwrap_err().message.contains("covered"));
    drop(panel);
    wait_until("the panel to go", || app.screen.shot().at(640, 60) != 0x80_80_80);

    app.screen.place(app.window(), home);
    app.run("do", &["Tools"]).ok();
    assert!(app.run("do", &["Go"]).refused("scene_drift", 4).contains("covered"));

    app.switch_to(Kit::GTK3, &HashMap::new());
    app.run("do", &["Tools"]).ok();
    for unplaced in ["Export", "Go"] {
        assert!(app.run("do", &[unplaced]).code != 0);
    }
    app.run("do", &["--key", "esc"]).ok();
    app.does(&["Large"], "radio Large");

    app.foreclick.configure("");
    let asking = app.foreclick.start(&["do", "--window", &app.window_id, "Go"]);
    app.foreclick.armed_question();
    app.foreclick.kill(app.foreclick.pid());
    asking.finish();
    let _terminal = app.desktop.launch("xterm", &["-e", "sh", "-c", "stty raw; head -c1 > typed"]);
    wait_until("Esc to reach an app again", || {
        app.screen.press("esc");
        fs::read(app.desktop.home().join("typed")).is_ok_and(|typed| typed == [0x1b])
    });
}

#[test]
fn without_the_extension_apps_are_read_and_asked_by_name_but_never_clicked() {
    let desktop = Desktop::wayland(Gnome, 1);
    let foreclick = Foreclick::new(&desktop.environment);
    assert!(
        foreclick.run(&["setup", "--enable-exec"]).ok()["extension"].as_str().unwrap().contains("log out")
    );
    foreclick.configure(ALLOW_ALL);
    foreclick.run(&["up"]).ok();
    assert!(foreclick.read(&["doctor"]).contains("Shell extension is not running"));
    let mut app = Fixture::start(&desktop, Toolkit::Gtk, &foreclick.client(None));
    let doing = |arguments: &[&str]| foreclick.run(&[&["do", "--app", "gtk_orders"], arguments].concat());
    doing(&["Apply"]).refused("unsupported", 6);
    doing(&["--menu", "File > Export"]).ok();
    assert_eq!(app.effects(), ["press Export"]);

    let gnome = Compositor::of(&desktop).unwrap();
    gnome.load_extension();
    assert_eq!(foreclick.run(&["setup"]).ok()["extension"], "installed, and running");
    let mut stranger = desktop.command("dbus-send");
    stranger.args([
        "--print-reply",
        "--dest=org.gnome.Shell",
        "/app/foreclick/Shell",
        "app.foreclick.Shell1.Ask",
        r#"string:["layout"]"#,
    ]);
    assert!(String::from_utf8(stranger.output().unwrap().stderr).unwrap().contains("AccessDenied"));

    let acting = foreclick.start(&["do", "--app", "gtk_orders", "Apply"]);
    gnome.answer_portal("Cancel");
    assert!(acting.finish().refused("permission_missing", 6).contains("cancelled"));
    assert_eq!(app.effects(), crate::NOTHING);
}

#[test]
#[ignore = "tests/run wayland runs it; CI has time for X11"]
fn a_page_is_drawn_on_and_selected_in_on_sway() {
    let app = pointing::sketch_pad(Desktop::wayland(Sway, 1), Kit::FIREFOX);
    pointing::draws(&app);
    pointing::reads_and_selects(&app);
}

#[test]
#[ignore = "tests/run wayland runs it; CI has time for X11"]
fn a_page_is_drawn_on_and_selected_in_on_gnome() {
    let app = pointing::sketch_pad(Desktop::wayland(Gnome, 1), Kit::CHROMIUM);
    pointing::draws(&app);
    pointing::reads_and_selects(&app);
    pointing::fills_the_screen(&app);
}
