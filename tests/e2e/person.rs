//! The person goes on working while a job runs.

use rig::*;

#[test]
fn keys_that_are_meant_for_another_window_get_there_and_so_does_the_focus() {
    let mut stage = Stage::new(Toolkit::Qt, ALLOW_ALL);
    let notes = Bystander::open(&stage.desktop, "90x90+1100+20");
    stage.screen.press("a");
    let text = "x".repeat(200);
    let typing = stage.start_doing(&["Name", "--text", &text]);
    stage.app.wait_for_effect();
    (0..5).for_each(|_| stage.screen.press("a"));
    typing.finish().ok();

    assert_eq!(stage.app.effects().last().unwrap(), &format!("text Name {text}"));
    assert_eq!((stage.screen.active_window(), stage.screen.keys_down()), (notes.window, 0));
    stage.screen.press("a");
    assert_eq!(notes.presses(), 7);
}

#[test]
fn the_first_keys_after_a_long_pause_are_kept_out_too() {
    let mut stage = Stage::new(Toolkit::Qt, ALLOW_ALL);
    let notes = Bystander::open(&stage.desktop, "90x90+1100+20");
    let text = "x".repeat(200);
    let typing = stage.start_doing(&["Name", "--text", &text]);
    wait_until("the raise", || stage.screen.active_window() != notes.window);
    stage.screen.press("a");
    typing.finish().ok();

    assert_eq!(stage.app.effects().last().unwrap(), &format!("text Name {text}"));
    assert_eq!(stage.screen.active_window(), notes.window);
    assert_eq!(notes.presses(), 1);
}

#[test]
fn the_stop_key_works_while_their_keys_are_kept() {
    let mut stage = Stage::new(Toolkit::Qt, ALLOW_ALL);
    let notes = Bystander::open(&stage.desktop, "90x90+1100+20");
    stage.screen.press("a");
    let typing = stage.start_doing(&["Name", "--text", &"x".repeat(10_000)]);
    stage.app.wait_for_effect();
    stage.screen.press("ctrl+alt+backslash");
    typing.finish().refused("stopped", 3);
    assert_eq!((stage.screen.active_window(), stage.screen.keys_down()), (notes.window, 0));
    stage.screen.press("a");
    assert_eq!(notes.presses(), 2);
}

#[test]
fn a_key_that_reaches_the_target_interrupts_the_action() {
    let mut stage = Stage::new(Toolkit::Qt, ALLOW_ALL);
    let typing = stage.start_doing(&["Name", "--text", &"x".repeat(10_000)]);
    stage.app.wait_for_effect();
    stage.screen.press("a");
    let ran = typing.finish();
    ran.refused("person_interrupted", 4);
    assert_eq!(ran.json["error"]["dispatched"], "partial");
    assert!(stage.app.effects().last().unwrap().len() < 5_000);
}
