//! References, points, selections and whole text, judged by what a page or an app logs.

use std::collections::HashMap;

use rig::*;
use serde_json::Value;

use crate::office::whole_text;

pub fn sketch_pad(desktop: Desktop, kit: Kit) -> Sampler {
    let app = Sampler::on(desktop, kit, ALLOW_ALL, &HashMap::from([("PAGE".into(), "canvas.html".into())]));
    // A browser lays its window out for a while after the page is there.
    wait_until("the page to rest", || app.run("do", &["Pad", "--at", "5,5", "--action", "hover"]).code == 0);
    app
}

fn element(app: &Sampler, label: &str) -> Value {
    app.elements(&[]).into_iter().find(|it| it["label"] == label && it["ref"].is_string()).unwrap()
}

pub fn draws(app: &Sampler) {
    let pad = element(app, "Pad");
    assert_eq!(pad["role"], "canvas");
    let stroke =
        ["--ref", pad["ref"].as_str().unwrap(), "--at", "20,30", "--via", "100,90", "--to-at", "200,40"];
    app.does(&stroke, "line 20,30 to 200,40 by the lower half");
    app.does(
        &["Pad", "--at", "250,20", "--to-at", "300,25", "--hold", "shift"],
        "shift+line 250,20 to 300,25",
    );
    app.run("do", &["Pad", "--at", "350,50", "--action", "triple_click", "--hold", "ctrl"]).ok();
    // The page's reports may overtake each other.
    let mut clicks = [(); 3].map(|()| app.next_starting(""));
    clicks.sort();
    assert_eq!(clicks, [1, 2, 3].map(|count| format!("ctrl+button 0 x{count} at 350,50")));
    app.does(&["Pad", "--at", "320,100", "--action", "middle_click"], "button 1 x1 at 320,100");
    app.run("do", &["Pad", "--at", "400,50"]).refused("candidate_invalid", 5);
}

pub fn reads_and_selects(app: &Sampler) {
    let text = whole_text(&app.foreclick, &["--window", &app.window_id]);
    for part in ["# Sketch pad\n", "Mail [masked:email] for more.", "- Red\n- Green\n", "| Bold | 4 |\n"] {
        assert!(text.contains(part), "{part} is not in {}", &text[..600]);
    }
    assert_eq!(text.matches("Many words.").count(), 2500);
    assert!(text.trim_end().ends_with("The very last line."));
    assert!(!text.contains("hunter2") && !text.contains("Never shown"));

    app.run("do", &["Title", "--action", "select_text", "--text", "plain"]).ok();
    app.does(&["--key", "ctrl+c"], "copied plain");
    assert_eq!(app.foreclick.run(&["do", "--action", "read_clipboard"]).ok()["result"]["reply"], "plain");
    app.foreclick.run(&["do", "--action", "set_clipboard", "--text", "소박한"]).ok();
    app.does(&["--key", "ctrl+v"], "pasted 소박한");
    app.run("do", &["Title", "--text", "title", "--caret", "before"]).ok();
    app.run("do", &["--text", "new "]).ok();
    app.run("wait", &["Title", "--value", "a 소박한 new title"]).ok();
}

pub fn fills_the_screen(app: &Sampler) {
    let before = app.screen.bounds(app.window()).width;
    app.run("do", &["--action", "maximize_window"]).ok();
    wait_until("the window to grow", || app.screen.bounds(app.window()).width > before);
}

#[test]
fn a_page_in_chromium_is_drawn_on_read_whole_and_selected_in() {
    let app = sketch_pad(Desktop::start(), Kit::CHROMIUM);
    draws(&app);
    reads_and_selects(&app);
    fills_the_screen(&app);
}

#[test]
fn the_person_sees_a_crosshair_and_a_drag_may_end_in_another_window() {
    let mut app = Sampler::new(Kit::DRAG, "");
    let basket = app.elements(&[]).into_iter().find(|it| it["label"] == "Basket").unwrap();
    let corner = |axis: &str| basket["bbox_abs"][axis].as_i64().unwrap() as i32;
    let asking = app.foreclick.start(&["do", "Basket", "--window", &app.window_id, "--at", "60,40"]);
    app.foreclick.armed_question();
    let (x, y, shot) = (corner("x") + 60, corner("y") + 40, app.screen.shot());
    shot.save("crosshair");
    let arms = [(x - 7, y), (x + 7, y), (x, y - 7), (x, y + 7)].map(|(x, y)| shot.at(x, y));
    assert!(arms.iter().all(|arm| *arm == arms[0] && *arm != shot.at(x + 20, y + 20)), "{arms:x?}");
    assert_eq!(shot.at(x, y), shot.at(x + 20, y + 20), "the point itself stays in sight");
    app.foreclick.run(&["deny"]).ok();
    asking.finish().refused("approval_denied", 3);

    app.foreclick.configure(ALLOW_ALL);
    app.tell("tray");
    let client = app.foreclick.client(None);
    let tray = wait_for("the tray", || {
        client.windows().into_iter().find(|it| it.window_title == "Tray" && it.focused)
    });
    let drag = ["Card", "--to", "Tray", "--to-window", &tray.window_id, "--to-at", "30,20"];
    app.does(&drag, "drop in Tray at 30,20");
}
