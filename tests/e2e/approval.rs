//! Only the person approves.

use std::fs;

use rig::*;

use crate::NOTHING;

/// The question is still there after every key so far has been dealt with.
fn assert_still_asking(stage: &mut Stage, acting: &mut Running) {
    // A no that follows them is answered in its turn, and can only find a question that is still open.
    assert!(acting.is_waiting());
    // They may have changed the editor's text, and a key can fall between that question and the next.
    wait_until("the caller to hear", || {
        stage.screen.press("esc");
        !acting.is_waiting()
    });
    assert!(!stage.app.effects().iter().any(|effect| effect.starts_with("press")));
}

#[test]
fn the_hardware_chord_approves_and_is_taken_only_while_a_question_shows() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let acting = stage.start_doing(&["Apply"]);
    stage.foreclick.armed_question();
    stage.screen.press(APPROVE);
    acting.finish().ok();
    assert_eq!((stage.app.effects(), stage.screen.keys_down()), (vec!["press Apply".to_owned()], 0));
    assert_eq!(stage.foreclick.records_of("executed")[0]["approver"], "keys");

    let acting = stage.start_doing(&["Apply"]);
    stage.foreclick.armed_question();
    stage.screen.press("esc");
    acting.finish().refused("approval_denied", 3);
    assert_eq!(stage.app.effects(), NOTHING);

    stage.screen.press("esc");
    stage.app.wait_for_effect();
    assert_eq!(stage.app.effects(), ["key Escape"]);
}

#[test]
fn synthetic_keys_and_keys_held_from_before_approve_nothing() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let mut acting = stage.start_doing(&["Apply"]);
    stage.foreclick.armed_question();
    stage.desktop.run("xdotool", &["key", "ctrl+alt+Return", "ctrl+alt+g"]);
    stage.desktop.run("xdotool", &["key", "--window", &stage.app.window.to_string(), "ctrl+alt+Return"]);
    stage.desktop.run("xdotool", &["keydown", "ctrl", "keydown", "alt"]);
    stage.screen.press("enter");
    stage.desktop.run("xdotool", &["keyup", "ctrl", "keyup", "alt"]);
    assert_still_asking(&mut stage, &mut acting);
    acting.finish().refused("approval_denied", 3);

    stage.app.reset(&stage.client);
    // A held Enter would keep changing the editor's text, and the question with it.
    stage.screen.hardware(&["ctrl", "alt", "g"], true);
    let mut acting = stage.start_doing(&["Apply"]);
    stage.foreclick.armed_question();
    stage.screen.hardware(&["g"], true);
    stage.screen.hardware(&["g", "ctrl", "alt"], false);
    assert_still_asking(&mut stage, &mut acting);
    acting.finish().refused("approval_denied", 3);
}

#[test]
fn the_keys_work_while_a_menu_is_open_and_the_menu_does_not_get_them() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    stage.doing(&["File"]).ok();
    stage.doing(&["--key", "down"]).ok();
    stage.foreclick.configure("");

    let acting = stage.start_doing(&["Export"]);
    stage.foreclick.armed_question();
    stage.screen.press("esc");
    acting.finish().refused("approval_denied", 3);
    assert_eq!(stage.app.effects(), NOTHING);

    let acting = stage.start_doing(&["Export"]);
    stage.foreclick.armed_question();
    stage.screen.press(APPROVE);
    acting.finish().ok();
    assert_eq!(stage.app.effects(), ["press Export"]);
}

#[test]
fn a_question_is_withdrawn_with_its_caller_and_its_id_approves_no_other() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let mut first = stage.start_doing(&["Apply"]);
    let seen = stage.foreclick.armed_question();
    first.0.kill().unwrap();
    stage.screen.wait_until_clear();

    let mut second = stage.start_doing(&["Delete"]);
    let swapped = stage.foreclick.armed_question();
    assert_eq!((&swapped["replaced_unanswered"], &swapped["risks"][0]), (&true.into(), &"deletes".into()));
    stage.foreclick.run(&["approve", seen["approval_id"].as_str().unwrap()]).refused("not_found", 5);
    assert!(stage.foreclick.run(&["approve"]).refused("wrong_state", 5).contains("Delete"));
    assert_still_asking(&mut stage, &mut second);
}

#[test]
fn no_answer_means_no() {
    let mut stage = Stage::new(Toolkit::Gtk, "[approval]\ntimeout_secs = 1\n");
    stage.doing(&["Apply"]).refused("approval_timeout", 3);
    assert_eq!(stage.app.effects(), NOTHING);
    stage.screen.wait_until_clear();
}

#[test]
fn the_person_picks_among_close_candidates_by_number() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let acting = stage.start_doing(&["Archive"]);
    assert_eq!(
        stage.foreclick.armed_question()["context"].as_str().unwrap().split(' ').next(),
        Some("Apples")
    );
    stage.screen.press("ctrl+alt+2");
    wait_until("the question about the second", || stage.foreclick.armed_question()["number"] == 2);
    stage.screen.shot().save("picking");
    stage.screen.press(APPROVE);
    acting.finish().ok();

    let acting = stage.start_doing(&["Archive"]);
    stage.foreclick.armed_question();
    stage.foreclick.run(&["approve", "--pick", "3"]).ok();
    acting.finish().ok();
    assert_eq!(stage.app.effects(), ["press Archive Bananas", "press Archive Cherries"]);
}

#[test]
fn a_paraphrase_is_acted_on_only_when_a_person_confirms_it() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let paraphrase = ["make my changes take effect"];
    assert!(stage.doing(&paraphrase).refused("ambiguous", 5).contains("Apply"));
    assert_eq!(stage.app.effects(), NOTHING);

    stage.foreclick.configure("");
    let acting = stage.start_doing(&paraphrase);
    stage.foreclick.armed_question();
    stage.screen.shot().save("paraphrase");
    stage.screen.press(APPROVE);
    acting.finish().ok();
    assert_eq!(stage.app.effects(), ["press Apply"]);
}

#[test]
fn a_second_terminal_approves_and_is_never_a_target_afterwards() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let in_terminal = |name: &str, command: &str| {
        let script = format!(
            "read go; FORECLICK_HOME={:?} {:?} {command} > {name}; read end",
            stage.foreclick.home.config_dir,
            program("foreclick")
        );
        let terminal = stage.desktop.launch("xterm", &["-T", name, "-e", "sh", "-c", &script]);
        let window = wait_for("the terminal", || {
            stage.client.windows().into_iter().find(|window| window.window_title == name && window.focused)
        });
        (terminal, window.window_id)
    };
    // With no app named, the target is the window that was in front before the caller's own.
    let _first = in_terminal("caller", "do Apply");
    stage.screen.press("enter");
    stage.foreclick.armed_question();
    let (_second, approver) = in_terminal("approver", "approve");
    stage.screen.press("enter");

    wait_until("the caller to finish", || {
        fs::read_to_string(stage.desktop.home().join("caller")).unwrap().contains("verified")
    });
    assert_eq!(stage.app.effects(), ["press Apply"]);
    stage.foreclick.configure(ALLOW_ALL);
    stage
        .foreclick
        .run(&["do", "--window", &approver, "--text", "foreclick approve\n"])
        .refused("policy_denied", 3);
    stage.foreclick.run(&["scene", "--window", &approver]).refused("policy_denied", 3);
}

#[test]
fn no_input_goes_out_while_a_question_shows() {
    let mut stage = Stage::new(Toolkit::Gtk, ALLOW_ORDINARY);
    let session = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
    let ticket = session.ticket(click()).unwrap();
    let mut events = session.watch(3).unwrap();
    let risky = stage.start_doing(&["Delete"]);
    stage.foreclick.armed_question();
    let executing = std::thread::spawn(move || session.execute(ticket));
    assert_eq!(Client::block_on(events.message()).unwrap().unwrap().event.unwrap().state, "executing");
    assert_eq!((stage.foreclick.records_of("execution_started").len(), stage.app.effects().len()), (0, 0));
    stage.foreclick.run(&["deny"]).ok();
    risky.finish().refused("approval_denied", 3);
    executing.join().unwrap().unwrap();
    assert_eq!(stage.app.effects(), ["press Apply"]);
}

#[test]
fn a_grant_from_the_prompt_covers_that_client_until_revoked_but_nothing_risky() {
    let mut stage = Stage::new(Toolkit::Gtk, "");
    let token = stage.foreclick.token("agent");
    let as_agent = |stage: &Stage, arguments: &[&str]| {
        stage.start_doing(&[&["--client-token", &token], arguments].concat())
    };
    let asks = |stage: &Stage, acting: Running| {
        stage.foreclick.armed_question();
        stage.foreclick.run(&["deny"]).ok();
        acting.finish().refused("approval_denied", 3);
    };
    let acting = as_agent(&stage, &["Apply"]);
    assert_eq!(stage.foreclick.armed_question()["client"], "agent");
    stage.screen.press("ctrl+alt+g");
    acting.finish().ok();

    stage.foreclick.run(&["down"]).ok();
    stage.foreclick.run(&["up"]).ok();
    as_agent(&stage, &["Apply"]).finish().ok();
    asks(&stage, stage.start_doing(&["Apply"]));
    asks(&stage, as_agent(&stage, &["Other"]));
    asks(&stage, as_agent(&stage, &["Delete"]));
    asks(&stage, as_agent(&stage, &["Name", "--key", "enter"]));

    let grant = stage.foreclick.run(&["grant"]).ok()["grants"][0].take();
    assert!(grant["client"] == "agent" && grant["app"] == "gtk_orders", "{grant}");
    let id = grant["grant_id"].as_str().unwrap();
    stage.foreclick.run(&["revoke", id]).ok();
    asks(&stage, as_agent(&stage, &["Apply"]));
    assert_eq!(stage.app.effects(), ["press Apply"; 2]);
    assert_eq!(stage.foreclick.records_of("executed")[1]["approver"], format!("grant:{id}"));
    assert_eq!(
        (stage.foreclick.records_of("grant").len(), stage.foreclick.records_of("revoke").len()),
        (2, 1),
        "the grant, and the answer for Apply"
    );
}

#[test]
fn a_window_that_takes_another_apps_name_gets_none_of_its_rights() {
    let mut stage = Stage::new(
        Toolkit::Gtk,
        "[approval]\ntimeout_secs = 1\n[[rule]]\napp = \"mousepad\"\ndecision = \"allow\"\n",
    );
    stage.app.tell("retitle Untitled 1 - Mousepad");
    stage.desktop.run(
        "xdotool",
        &["set_window", "--class", "mousepad", "--classname", "mousepad", &stage.app.window.to_string()],
    );
    stage.foreclick.run(&["do", "--app", "mousepad", "Apply"]).refused("approval_timeout", 3);
    stage.foreclick.configure(&format!("{ALLOW_ALL}[[rule]]\napp = \"gtk_orders\"\ndecision = \"deny\"\n"));
    stage.foreclick.run(&["do", "--app", "mousepad", "Apply"]).refused("policy_denied", 3);
    assert_eq!(stage.app.effects(), NOTHING);
}

#[test]
fn with_keys_only_a_shell_can_permit_nothing() {
    let keys_only = "[approval]\nchannels = [\"keys\"]\n";
    let mut stage = Stage::new(Toolkit::Gtk, keys_only);
    let answered_by_key = |arguments: &[&str], key: &str| {
        let waiting = stage.foreclick.start(arguments);
        stage.foreclick.armed_question();
        stage.foreclick.run(&["approve"]).refused("policy_denied", 3);
        stage.screen.press(key);
        waiting.finish()
    };
    let apply = ["do", "--app", "gtk_orders", "Apply"];
    stage.foreclick.configure(&format!("{keys_only}{ALLOW_ALL}"));
    assert!(stage.foreclick.run(&["status"]).ok()["config_warning"].as_str().unwrap().contains("adds allow"));
    for command in [&apply[..], &["grant", "--app", "gtk_orders"], &["unmask"], &["token"], &["reload"]] {
        answered_by_key(command, "esc").refused("approval_denied", 3);
    }
    stage.foreclick.run(&["stop"]).ok();
    answered_by_key(&["resume"], "esc").refused("approval_denied", 3);
    answered_by_key(&["resume"], APPROVE).ok();
    answered_by_key(&["reload"], APPROVE).ok();
    stage.foreclick.run(&apply).ok();
    assert_eq!(stage.app.effects(), ["press Apply"]);
}
