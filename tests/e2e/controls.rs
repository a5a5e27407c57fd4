//! Controls that a person could simply use, judged by what a page or an app logs.

use std::{collections::HashMap, fs};

use rig::*;
use serde_json::{Value, json};

fn page(kit: Kit, name: &str) -> Sampler {
    let app = Sampler::on(Desktop::start(), kit, ALLOW_ALL, &HashMap::from([("PAGE".into(), name.into())]));
    // A browser lays its window out for a while after the page is there.
    wait_until("the page to rest", || app.run("do", &["Apply", "--action", "focus"]).code == 0);
    app
}

fn setting<'a>(label: &'a str, text: &'a str) -> [&'a str; 5] {
    [label, "--action", "set_value", "--text", text]
}

#[track_caller]
fn sets(app: &Sampler, label: &str, text: &str) {
    assert_eq!(app.run("do", &setting(label, text)).ok()["result"]["effect"], "verified", "{label}");
}

fn everything_is_reached(kit: Kit) {
    let app = page(kit, "reach.html");
    app.run("do", &["Basket", "--action", "hover"]).ok();
    app.does(&["Profile"], "Profile");
    app.does(&["our terms"], "terms");
    for name in ["Newsletter", "Gift wrap", "Express delivery", "Insurance", "Yearly", "Dark"] {
        app.does(&[name, "--action", "check"], name);
    }
    for option in ["Land 201", "Land 40"] {
        app.does(&["Country", "--action", "select", "--text", option], option);
    }
    app.does(&["Parcels", "--action", "select", "--text", "Parcel 20"], "Parcel 20");
    // Each comes to lie under one of the bars first.
    for name in ["Far", "Deep"] {
        app.does(&[name], name);
    }
    app.run("do", &["Ask"]).ok();
    app.wait_for("OK");
    app.does(&["OK"], "confirm true");
}

#[test]
fn hidden_wrapped_and_far_controls_are_reached_in_chromium() {
    everything_is_reached(Kit::CHROMIUM);
}

#[test]
#[ignore = "tests/run office runs it; CI has time for one browser"]
fn hidden_wrapped_and_far_controls_are_reached_in_firefox() {
    everything_is_reached(Kit::FIREFOX);
}

fn far_rows_are_found(kit: Kit) {
    let app = page(kit, "ledger.html");
    app.does(&["Archive in the Order 4199 row"], "Order 4199");
    let found = app.run("find", &["Archive in the Order 3500 row"]).ok();
    app.does(&[found["candidates"][0]["element"]["ref"].as_str().unwrap()], "Order 3500");
    // Its twin is as far out of view.
    app.run("do", &["Archive in the Customer 1200 row"]).refused("ambiguous", 5);
}

#[test]
fn a_far_row_of_a_long_page_is_found_in_chromium() {
    far_rows_are_found(Kit::CHROMIUM);
}

#[test]
#[ignore = "Firefox is slow to publish so long a page; `tests/run office` runs it"]
fn a_far_row_of_a_long_page_is_found_in_firefox() {
    far_rows_are_found(Kit::FIREFOX);
}

fn every_value_is_set(kit: Kit) {
    let app = page(kit, "values.html");
    assert!(app.elements(&[]).iter().any(|it| it["label"] == "Booked" && it["value"] == "2031-01-05"));
    let receipt = app.desktop.home().join("a receipt.txt");
    fs::write(&receipt, "paid").unwrap();
    for (label, text) in [
        ("Arrival", "2027-03-14"),
        ("Start time", "14:30"),
        ("Meeting", "2027-12-01 00:05"),
        ("City", "Seou"),
        ("Volume", "135"),
        ("Source", "x = (3"),
        ("Story", "The end"),
    ] {
        sets(&app, label, text);
    }
    app.run("do", &setting("Receipt", receipt.to_str().unwrap())).ok();
    app.run("do", &setting("Paint", "#12ab34")).ok();
    app.run("do", &["Initial", "--key", "A"]).ok();
    app.run("do", &["Budget", "--action", "expand"]).ok();
    app.run("do", &["Re: figures", "--action", "select"]).ok();
    app.run("do", &["More"]).ok();
    app.run("do", &setting("Volume", "195")).refused("focus_drift", 4);
    sets(&app, "Volume", "135");
    app.run("do", &setting("Receipt", "/nowhere.txt")).refused("not_found", 5);
    app.run("do", &["Apply"]).ok();
    let held = json!({
        "Arrival": "2027-03-14", "Start time": "14:30", "Meeting": "2027-12-01T00:05", "Volume": "135",
        "Source": "x = (3", "City": "Seou", "Receipt": "C:\\fakepath\\a receipt.txt", "Paint": "#12ab34", "Initial": "A",
        "Thread": "true", "Mail": "reply", "Story": "The end",
    });
    assert_eq!(serde_json::from_str::<Value>(&app.next_starting("{")).unwrap(), held);

    let plan = "version = 2\nstep = [{ do = 'set City to Se' }, { key = 'enter' }]";
    let suggested = crate::plans::start_plan(&app.foreclick, plan).finish();
    assert!(suggested.refused("value_mismatch", 5).contains("Seoul"));
    app.run("do", &["Initial"]).ok();
    assert_eq!(app.run("do", &["select Seoul in City"]).ok()["result"]["control"]["value"], "Seoul");

    // With no rule, anything that could work would wait for the person.
    app.foreclick.configure("");
    for (label, text) in [("Arrival", "3/4/2027"), ("Volume", "201"), ("Paint", "red"), ("Receipt", "a.txt")]
    {
        app.run("do", &setting(label, text)).refused("bad_request", 2);
    }
}

#[test]
fn dates_files_colours_sliders_and_editors_are_set_in_chromium() {
    every_value_is_set(Kit::CHROMIUM);
}

#[test]
#[ignore = "tests/run office runs it; CI has time for one browser"]
fn dates_files_colours_sliders_and_editors_are_set_in_firefox() {
    every_value_is_set(Kit::FIREFOX);
}

#[test]
fn dates_formatted_numbers_and_cells_are_set_in_qt() {
    let app = Sampler::new(Kit::QT_VALUES, ALLOW_ALL);
    // Its suggestions stay open, and hold the keyboard.
    sets(&app, "Variety", "Boskoop");
    for (label, text) in [("Day", "2027-03-04"), ("Hour", "14:30"), ("Price", "12.5"), ("Margin", "7")] {
        sets(&app, label, text);
    }
    // Its century does not show.
    assert_eq!(app.run("do", &setting("Due", "2027-03-04")).ok()["result"]["effect"], "unknown");
    app.does(&["Apply"], "Boskoop 2027-03-04 2027-03-04 14:30 12.5 7");
    app.does(&setting("Pears", "배"), "cell 1 0 배 0");
    app.run("do", &setting("Order Apples", "none")).refused("candidate_invalid", 5);
    app.does(&["Order Plums", "--action", "check"], "cell 2 2 Order Plums 2");
    assert_ne!(app.run("do", &["Plums", "--exact", "--action", "uncheck"]).code, 0, "its row stays ticked");
    app.does(&setting("Quinces", "Medlars"), "cell 39 0 Medlars 0");
    app.does(&["Sweep the yard", "--action", "check"], "chore Sweep the yard 2");
    app.run("do", &["Sweep the yard"]).ok();
    app.run("do", &["--key", "f2"]).ok();
    let covered = app.run("do", &["Sweep the yard", "--action", "expand"]);
    assert!(covered.refused("scene_drift", 4).contains("being edited"));
    app.run("do", &["--key", "escape"]).ok();
    // The first two begin under a scroll bar.
    for bin in ["Bin 3 0", "Bin 0 4", "Bin 8 7"] {
        app.does(&[bin, "--exact"], bin);
    }
}

#[test]
fn cells_and_icons_are_used_in_gtk_wherever_the_window_is() {
    let app = Sampler::new(Kit::GTK_CELLS, ALLOW_ALL);
    app.does(&setting("No pears", "Two 배"), "cell 1 2 Two 배");
    // Enter would open the row.
    app.run("do", &[&setting("Apples", "Figs")[..], &["--role", "cell"]].concat())
        .refused("candidate_invalid", 5);
    app.does(&["Plums", "--action", "check"], "cell 2 0 True");
    app.does(&setting("Story", "Once"), "story Once");
    app.does(&["Story", "--text", " 더"], "story Once 더");
    app.does(&setting("Title", "Tales"), "title Tales");

    let client = app.foreclick.client(None);
    let id = app.window().to_string();
    let ways: [(&[&str], &str, &str); 2] = [
        (&["windowminimize", &id], "Attic", "icon 0"),
        (&["set_desktop_for_window", &id, "1"], "Cellar", "icon 1"),
    ];
    app.desktop.run("xdotool", &["set_num_desktops", "2"]);
    for (away, icon, effect) in ways {
        app.desktop.run("xdotool", away);
        wait_until("the window to go", || client.windows().iter().all(|window| !window.focused));
        app.does(&[icon], effect);
    }
}

#[test]
#[ignore = "it needs a JDK; `tests/run office` runs it"]
fn a_swing_form_is_read_from_its_tree_and_used() {
    let app = Sampler::new(Kit::SWING, ALLOW_ALL);
    app.does(&["Rush", "--action", "check"], "rush true");
    sets(&app, "Name", "새 이름");
    // It then says Large, and holds Small.
    for step in [
        &["--role", "combo_box", "--action", "expand"][..],
        &["Large", "--action", "hover"],
        &["--key", "escape"],
    ] {
        app.run("do", step).ok();
    }
    app.run("do", &["--role", "combo_box", "--action", "select", "--text", "Large"]).ok();
    app.does(&["Apply"], "새 이름 Large");
    app.does(&["--menu", "Parcel > Wrap"], "wrap");
    app.run("do", &["Rush", "--action", "right_click"]).ok();
    app.does(&["Label"], "label");
    // Its menus are then windows of their own.
    app.desktop.run("xdotool", &["windowsize", "--sync", &app.window().to_string(), "500", "60"]);
    app.does(&["--menu", "Parcel > Carrier > Rail"], "rail");
}

#[test]
fn nobody_is_asked_about_an_option_that_a_drop_down_lacks() {
    let mut app = Sampler::new(Kit::GTK3, "");
    for kit in [Kit::GTK3, Kit::QT5, Kit::QT6, Kit::CHROMIUM, Kit::FIREFOX] {
        app.switch_to(kit, &HashMap::new());
        let reply = app.run("do", &["set Colour to Mauve"]);
        reply.refused("no_match", 5);
        assert!(reply.json["error"]["hint"].as_str().unwrap().contains("Green"), "{kit:?}: {reply:?}");
    }
}

#[test]
#[ignore = "it needs Monaco and Ace; `tests/run office` runs it"]
fn code_goes_into_monaco_and_ace_as_it_is_written() {
    const CODE: &str = "function f(x) {\n  if (x) { y = \"a\"; }\n\n  const con\n      z = [1, (2];\n}";
    let editors = std::env::var("EDITORS").unwrap();
    let environment = HashMap::from([("PAGE".into(), "editors.html".into()), ("EDITORS".into(), editors)]);
    for kit in [Kit::CHROMIUM, Kit::FIREFOX] {
        let app = Sampler::on(Desktop::start(), kit, ALLOW_ALL, &environment);
        for editor in ["Script", "Query"] {
            app.run("do", &setting(editor, CODE)).ok();
        }
        app.does(&["Apply"], &json!([CODE, CODE]).to_string());
    }
}

#[test]
fn nobody_is_asked_about_a_command_that_a_menu_lacks() {
    let work = Workplace::start();
    work.foreclick.configure("");
    for app in ["mousepad", "featherpad"] {
        let _running = work.open(app, &[], "File");
        let reply = work.foreclick.run(&["do", "--menu", "File > Shred", "--app", app]);
        reply.refused("no_match", 5);
        assert!(reply.json["error"]["hint"].as_str().unwrap().contains("Save"), "{app}: {reply:?}");
    }
}
