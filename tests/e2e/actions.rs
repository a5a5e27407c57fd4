//! Every ordinary action in every toolkit, judged by the app's own log.

use rig::*;

fn takes_every_action(kit: Kit) {
    let app = Sampler::new(kit, ALLOW_ALL);
    let verified = |arguments: &[&str], effect: &str| {
        assert_eq!(app.does(arguments, effect)["result"]["effect"], "verified", "{arguments:?}")
    };
    verified(&["check Agree"], "check True");
    let again = app.run("do", &["Agree", "--action", "check"]).ok();
    assert!(again["outcome"]["dispatched"] == "none" && again["result"]["effect"] == "verified", "{again}");
    verified(&["Agree 체크 해제해줘"], "check False");
    verified(&["select Large"], "radio Large");
    verified(&["set Name to 김 Al"], "text Name 김 Al");
    verified(&["Volume", "--action", "set_value", "--text", "70"], "slide 70");
    if kit == Kit::FIREFOX {
        // A page there hears that a slider has been let go only after a key.
        app.logs("slide 69");
        app.logs("slide 70");
    }
    assert!(app.run("do", &["set Volume to 170"]).refused("bad_request", 2).contains("170"));
    assert!(app.run("do", &["choose Mauve in Colour"]).refused("no_match", 5).contains("Mauve"));
    verified(&["choose Blue in Colour"], "select Blue");
    verified(&["switch to the Second tab"], "tab Second");
    assert_eq!(app.run("do", &["focus City"]).ok()["result"]["effect"], "verified");
    verified(&["--text", "Seoul"], "text City Seoul");

    app.does(&["Row 29"], "press Row 29");
    verified(&["select Item 250"], "item Item 250");
    verified(&["Item 3"], "item Item 3");
    let scrolled = app.run("do", &["Row 28", "--direction", "up", "--amount", "9"]).ok()["result"].take();
    let kinds = scrolled["changes"].as_array().unwrap().iter().map(|change| change["kind"].as_str().unwrap());
    assert!(
        scrolled["effect"] == "verified" && kinds.into_iter().any(|kind| kind == "appeared"),
        "{scrolled}"
    );

    if ![Kit::QT5, Kit::QT6].contains(&kit) {
        verified(&["expand Details"], "expand True");
        verified(&["collapse Details"], "expand False");
    }
    if kit.is_web() {
        app.does(&["hover over 'Hover me'"], "hover");
        app.does(&["drag Card to Basket"], "drop Card");
    } else {
        // Export is a command, and must not run on the way to something that is not there.
        assert!(
            app.run("do", &["--menu", "Tools > Export > Deep"]).refused("no_match", 5).contains("no submenu")
        );
        let keeps_the_keys =
            |it: &serde_json::Value| it["label"] == "Tools" && it["state"].to_string().contains("focused");
        if [Kit::QT5, Kit::QT6].contains(&kit) {
            wait_until("the menu bar to let go", || !app.elements(&["--fresh"]).iter().any(keeps_the_keys));
        }
        app.does(&["--menu", "tools > More > Deep…"], "menu Deep");
    }
}

#[test]
fn in_gtk3() {
    takes_every_action(Kit::GTK3);
}

#[test]
fn in_gtk4() {
    takes_every_action(Kit::GTK4);
}

#[test]
fn in_qt5() {
    takes_every_action(Kit::QT5);
}

#[test]
fn in_qt6() {
    takes_every_action(Kit::QT6);
}

#[test]
fn in_chromium() {
    takes_every_action(Kit::CHROMIUM);
}

#[test]
fn in_firefox() {
    takes_every_action(Kit::FIREFOX);
}

#[test]
fn scrolling_to_a_control_is_a_change_like_any_other() {
    let app = Sampler::new(Kit::GTK3, "[[rule]]\napp = \"*\"\ndecision = \"read_only\"\n");
    let client = app.foreclick.client(None);
    let is_in_view = |label: &str| app.elements(&["--fresh"]).iter().any(|it| it["label"] == label);
    let highlight = || client.propose(&app.window_id, "Row 29", 0).unwrap().highlight();
    assert!(highlight().unwrap_err().reason == "policy_denied" && is_in_view("Row 0"));

    app.foreclick.configure("");
    highlight().unwrap();
    let row = client.propose(&app.window_id, "Row 29", 0).unwrap().element;
    assert!(app.screen.shot().has_outline_around(row.bbox_abs.unwrap()) && !is_in_view("Row 0"));
    assert_eq!(app.foreclick.records_of("scrolled").len(), 1);
}

#[test]
fn a_drag_shows_both_of_its_ends_and_a_miss_names_the_nearest_labels() {
    let app = Sampler::new(Kit::CHROMIUM, "");
    let dragging = app.foreclick.start(&["do", "Card", "--to", "Basket"]);
    assert_eq!(
        app.foreclick.armed_question()["summary"].as_str().unwrap().split(" (").next(),
        Some("Drag the text \"Card\" to the text \"Basket\"")
    );
    app.screen.shot().save("drag");
    app.foreclick.run(&["deny"]).ok();
    dragging.finish().refused("approval_denied", 3);

    let missed = app.run("do", &["Postage rates"]);
    missed.refused("no_match", 5);
    assert!(
        missed.json["error"]["hint"].as_str().unwrap().starts_with("The nearest labels: \"Postcode\""),
        "{missed:?}"
    );
}

#[test]
fn wait_returns_when_a_thing_appears_goes_or_has_a_value() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let wait = |stage: &Stage, arguments: &[&str]| {
        stage.foreclick.start(&[&["wait", "--app", &stage.app.name, "--timeout"], arguments].concat())
    };
    for (arguments, state) in [
        (&["0", "Erase"][..], "not there"),
        (&["0", "Apply", "--gone"], "still there"),
        (&["0", "Applied"], "not there"),
        (&["0", "Name", "--value", "Jo"], "its value is"),
    ] {
        assert!(wait(&stage, arguments).finish().refused("wait_timeout", 5).contains(state));
    }
    let mut waits = [&["60", "Erase"][..], &["60", "Apply", "--gone"], &["60", "Name", "--value", "Jo"]]
        .map(|arguments| wait(&stage, arguments));
    stage.doing(&["Other"]).ok();
    assert!(waits.iter_mut().all(Running::is_waiting));
    stage.app.tell("relabel");
    stage.doing(&["Name", "--text", "Jo"]).ok();
    let [appeared, gone, filled] = waits.map(|wait| wait.finish().ok()["element"].take());
    assert!(appeared["label"] == "Erase" && gone.is_null() && filled["value"] == "Jo");

    // A masked value cannot be found out by waiting for it.
    wait(&stage, &["0", "Card", "--value", "Card 4111 1111 1111 1111"]).finish().refused("wait_timeout", 5);
    let closed = wait(&stage, &["60", "--gone"]);
    Process::signal(stage.app.pid, rustix::process::Signal::KILL);
    closed.finish().ok();
}
