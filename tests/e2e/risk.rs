//! What asks under a plain allow rule, in real apps.

use std::{collections::HashMap, fs};

use rig::*;
use serde_json::{Value, json};

/// Returns the question, and answers it with `key`.
fn asks(app: &Sampler, arguments: &[&str], key: &str) -> Value {
    let waiting = app.foreclick.start(&[&["do", "--window", &app.window_id], arguments].concat());
    let question = app.foreclick.armed_question();
    app.screen.shot().save("first-time");
    app.screen.press(key);
    assert_eq!(waiting.finish().code, if key == "esc" { 3 } else { 0 }, "{question}");
    question
}

#[test]
fn on_a_page_only_what_is_known_to_be_harmless_goes_unasked() {
    let page = HashMap::from([("PAGE".to_owned(), "risks.html".to_owned())]);
    let app = Sampler::on(Desktop::start(), Kit::CHROMIUM, ALLOW_HARMLESS, &page);
    app.does(&["Next"], "press Next");
    app.does(&["김지우"], "choose 김지우");
    app.run("do", &["Message", "--text", "Hello"]).ok();
    for (label, risk) in
        [("Terminate instance", "commits"), ("Löschen", "deletes"), ("Proceed", "destructive")]
    {
        let question = asks(&app, &[label], "esc");
        assert_eq!((&question["risks"], &question["rememberable"]), (&json!([risk]), &json!(false)));
    }
    asks(&app, &["Message", "--text", "\nBye"], "esc");
    assert_eq!(asks(&app, &["the button next to Draft"], "esc")["rememberable"], true);

    asks(&app, &["Archive"], "ctrl+alt+g");
    app.logs("press Archive");
    app.foreclick.run(&["down"]).ok();
    app.foreclick.run(&["up"]).ok();
    app.does(&["Archive"], "press Archive");
    let answer = app.foreclick.run(&["grant"]).ok()["answers"][0].take();
    assert!(answer["control"].as_str().unwrap().starts_with("the button \"Archive\" at "), "{answer}");
    app.foreclick.run(&["revoke", answer["answer_id"].as_str().unwrap()]).ok();
    asks(&app, &["Archive"], "esc");
    app.does(&["Next"], "press Next");
}

#[test]
fn replace_in_an_overwrite_dialog_asks_and_the_steps_before_it_do_not() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, ALLOW_HARMLESS);
    let precious = desktop.home().join("precious.txt");
    fs::write(&precious, "ten years of work").unwrap();
    let _editor = desktop.launch("mousepad", &["--disable-server"]);
    for step in [
        &["wait", "File", "--timeout", "60"][..],
        &["do", "--menu", "File > Save As"],
        &["wait", "Name", "--timeout", "60"],
        &[
            "do",
            "Name",
            "--role",
            "text_field",
            "--action",
            "set_value",
            "--text",
            precious.to_str().unwrap(),
        ],
        &["do", "click the Save button"],
        &["wait", "Replace", "--role", "button", "--timeout", "60"],
    ] {
        foreclick.run(&[step, &["--app", "mousepad"]].concat()).ok();
    }
    let replacing = foreclick.start(&["do", "--app", "mousepad", "Replace", "--role", "button"]);
    assert_eq!(foreclick.armed_question()["risks"], json!(["deletes"]));
    foreclick.run(&["deny"]).ok();
    replacing.finish().refused("approval_denied", 3);
    assert_eq!(fs::read_to_string(precious).unwrap(), "ten years of work");

    assert_eq!(
        foreclick.run(&["audit", "--app", "Mousepad", "--event", "refused"]).ok()["records"][0]["app"],
        "mousepad"
    );
    for command in ["audit", "grant"] {
        let misspelt = foreclick.run(&[command, "--app", "mousepd"]);
        misspelt.refused("not_found", 5);
        assert!(misspelt.json["error"]["hint"].as_str().unwrap().contains("\"mousepad\""));
    }
}

#[test]
fn what_a_command_prints_is_masked_until_the_person_lifts_that() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, ALLOW_HARMLESS);
    let echo = ["run", "--", "echo", "to", "jo@example.com"];
    assert_eq!(foreclick.run(&echo).ok()["stdout"], "to [masked:email]\n");
    foreclick.run(&["unmask"]).ok();
    assert_eq!(foreclick.run(&echo).ok()["stdout"], "to jo@example.com\n");
    assert_eq!(foreclick.records_of("raw_read").len(), 1);
}
