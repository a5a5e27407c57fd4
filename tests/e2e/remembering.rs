//! What is remembered of a window is what a fresh read would give.

use foreclick_proto::v1::Rect;
use rig::*;
use serde_json::{Value, json};

const CHANGES: [&str; 9] = [
    "relabel",
    "disable",
    "reorder",
    "recycle",
    "scroll 40",
    "scroll 7",
    "show_another_record 3",
    "retitle Orders (2)",
    "overlay_button",
];

fn scene(stage: &Stage, arguments: &[&str]) -> Value {
    stage.foreclick.run(&[&["scene", "--window", &stage.app.window_id()], arguments].concat()).ok()
}

/// Changes come with no pause before the read, some with no event, and some while the window is covered.
fn cached_equals_fresh_after_random_changes(toolkit: Toolkit) {
    let mut stage = Stage::new(toolkit, ALLOW_ALL);
    let (mut dice, mut cover) = (Dice(5), None);
    let elements = |stage: &Stage, arguments: &[&str]| scene(stage, arguments)["elements"].take();
    for round in 0..40 {
        if round % 10 == 0 {
            cover = None;
            stage.app.reset(&stage.client);
            stage.app.tell("stop_clock");
        }
        elements(&stage, &[]);
        let bounds = stage.screen.bounds(stage.app.window);
        let change = match dice.below(CHANGES.len() + 3) {
            9 => {
                cover = Some(Cover::open(&stage.desktop, Rect { x: bounds.x + 20, ..bounds }));
                "cover"
            }
            10 => {
                stage.screen.place(
                    stage.app.window,
                    Rect { x: 100 + dice.below(99) as i32, width: 560 + dice.below(99) as i32, ..bounds },
                );
                "move"
            }
            11 => {
                stage.desktop.run("xdotool", &["type", "x"]);
                "type"
            }
            known => {
                stage.app.tell(CHANGES[known]);
                CHANGES[known]
            }
        };
        // While two fresh reads differ, the app itself has not settled, and there is nothing to compare with.
        let (cached, fresh) = wait_for("the app to settle", || {
            stage.app.tell("sync");
            let (before, cached, after) =
                (elements(&stage, &["--fresh"]), elements(&stage, &[]), elements(&stage, &["--fresh"]));
            (before == after).then_some((cached, after))
        });
        let pairs = cached.as_array().unwrap().iter().zip(fresh.as_array().unwrap());
        assert!(
            cached == fresh,
            "round {round}, {change}, covered: {}: {:?}",
            cover.is_some(),
            pairs.into_iter().find(|(one, other)| one != other)
        );
    }
}

#[test]
fn in_gtk() {
    cached_equals_fresh_after_random_changes(Toolkit::Gtk);
}

#[test]
fn in_qt() {
    cached_equals_fresh_after_random_changes(Toolkit::Qt);
}

#[test]
fn in_chromium() {
    cached_equals_fresh_after_random_changes(Toolkit::Chromium);
}

#[test]
fn since_gives_only_what_changed_and_a_frozen_app_is_not_answered_from_memory() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    stage.app.tell("stop_clock");
    let first = scene(&stage, &[]);
    let since =
        |stage: &Stage| stage.foreclick.run(&["scene", "--since", first["scene_id"].as_str().unwrap()]).ok();
    assert_eq!(since(&stage)["elements"], json!([]));

    stage.app.tell("disable");
    let changed = since(&stage)["elements"].take();
    assert_eq!((changed.as_array().unwrap().len(), &changed[0]["label"]), (1, &json!("Apply")));
    let outline = stage.foreclick.read(&["scene", "--since", first["scene_id"].as_str().unwrap()]);
    let button = format!("button {}\"Apply\"[disabled]", changed[0]["ref"].as_str().unwrap());
    assert!(outline.ends_with(&format!("1 new or changed, 0 gone\n{button}\n")), "{outline}");
    stage.app.tell("remove");
    assert_eq!(since(&stage)["removed_element_ids"], json!([changed[0]["element_id"]]));
    stage.foreclick.run(&["scene", "--since", "0000"]).refused("not_found", 5);

    Process::signal(stage.app.pid, rustix::process::Signal::STOP);
    stage.foreclick.run(&["scene", "--window", &stage.app.window_id()]).refused("app_unresponsive", 6);
    Process::signal(stage.app.pid, rustix::process::Signal::CONT);
}
