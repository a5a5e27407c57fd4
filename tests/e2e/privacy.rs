//! What leaves the daemon, and what it writes down.

use std::fs;

use rig::*;

const SENSITIVE: [&str; 5] = ["jo.kim", "4111", "010-1234-5678", "hunter2", "swordfish"];

fn assert_clean(text: &str) {
    for secret in SENSITIVE {
        // Random hex can hold the card's digits by chance, but not with the space.
        assert!(!text.contains(&secret.replace("4111", "4111 1")), "{secret} leaked in: {text}");
    }
}

fn nothing_sensitive_leaves(toolkit: Toolkit) {
    let mut stage = Stage::new(toolkit, ALLOW_ALL);
    stage.app.tell("retitle Orders of jo.kim@example.com");
    let window = stage.app.window_id();
    let scene = stage.foreclick.read(&["scene", "--window", &window]);
    assert!(
        scene.contains("\"Mail [masked:email]\"")
            && scene.contains("\"Card [masked:card]\"")
            && scene.contains("No news"),
        "{scene}"
    );

    let commands: [&[&str]; 7] = [
        &["scene"],
        &["find", "Mail"],
        &["find", "jo.kim"],
        &["do", "Mail jo.kim@example.com"],
        &["do", "Name", "--text", "call 010-1234-5678"],
        &["do", "Secret", "--text", "swordfish"],
        &["session", "propose"],
    ];
    let outputs = commands.map(|command| stage.foreclick.run(&[command, &["--window", &window]].concat()));
    assert_eq!(outputs.each_ref().map(|ran| ran.code), [0, 0, 5, 0, 0, 0, 0], "{outputs:?}");
    // The one that fails repeats only the caller's own words.
    outputs.iter().for_each(|ran| assert_clean(&format!("{ran:?}").replace("matches \\\"jo.kim\\\"", "")));
    assert_clean(&stage.foreclick.read(&["windows"]));

    let effects = stage.app.effects();
    for real in [
        "press Mail jo.kim@example.com",
        "text Name call 010-1234-5678",
        "text Secret hunter2-never-readswordfish",
    ] {
        assert!(effects.iter().any(|effect| effect == real), "{real} is not in {effects:?}");
    }
    stage.doing(&["Name", "--text", "call [masked:phone]!"]).refused("privacy_denied", 3);

    for file in fs::read_dir(&stage.foreclick.home.state_dir).unwrap() {
        assert_clean(&String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()));
    }
}

#[test]
fn from_gtk() {
    nothing_sensitive_leaves(Toolkit::Gtk);
}

#[test]
fn from_qt() {
    nothing_sensitive_leaves(Toolkit::Qt);
}

#[test]
fn from_chromium() {
    nothing_sensitive_leaves(Toolkit::Chromium);
}

#[test]
fn gtk4_passwords_are_not_read() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, "");
    let script = repository().join("tests/fixtures/gtk4_login.py");
    let _app = desktop.launch("/usr/bin/python3", &[script.to_str().unwrap()]);
    crate::main_job::wait_for_control(&foreclick, "gtk4_login", &["--role", "text_field"]);
    let scene = foreclick.read(&["scene", "--app", "gtk4_login"]);
    assert!(scene.contains("plain text") && scene.matches("password").count() == 3, "{scene}");
    assert_clean(&scene);
}

#[test]
fn the_approver_sees_real_text_but_no_password_and_the_caller_sees_masks() {
    let stage = Stage::new(Toolkit::Gtk, "");
    let ask = |arguments: &[&str]| {
        let acting = stage.start_doing(arguments);
        let question = stage.foreclick.armed_question().to_string();
        stage.foreclick.run(&["deny"]).ok();
        assert_clean(&format!("{:?}", acting.finish()));
        question
    };
    assert!(ask(&["Mail"]).contains("jo.kim@example.com"));
    assert_clean(&ask(&["Secret", "--text", "swordfish"]));
}

#[test]
fn raw_text_needs_the_persons_override_which_is_audited_and_expires() {
    let stage = Stage::new(Toolkit::Gtk, "");
    let token = stage.foreclick.token("agent");
    let scene =
        |token: &str| stage.foreclick.read(&["--client-token", token, "scene", "--app", "gtk_orders"]);
    stage.foreclick.run(&["unmask", "--client", "agent", "--for", "10m"]).ok();
    assert!(scene(&token).contains("jo.kim@example.com") && !scene(&token).contains("hunter2"));
    assert_clean(&scene(""));
    assert_eq!(
        (stage.foreclick.records_of("override").len(), stage.foreclick.records_of("raw_read").len()),
        (1, 2)
    );

    stage.foreclick.run(&["unmask", "--client", "agent", "--for", "1s"]).ok();
    wait_until("the override to expire", || scene(&token).contains("[masked:email]"));
}

#[test]
fn a_password_manager_is_closed_unless_a_rule_names_it() {
    let desktop = Desktop::start();
    let foreclick = Foreclick::up(&desktop, ALLOW_ALL);
    let vault = desktop.home().join("keepassxc");
    desktop.run("cp", &["/usr/bin/mousepad", vault.to_str().unwrap()]);
    let _vault = desktop.launch(vault.to_str().unwrap(), &[]);
    wait_until("its window", || foreclick.read(&["windows"]).contains("keepassxc"));
    assert!(foreclick.read(&["windows"]).contains("[masked:title]"));
    for command in [&["scene"][..], &["find"], &["do", "--text", "x"]] {
        foreclick.run(&[command, &["--app", "keepassxc"]].concat()).refused("privacy_denied", 3);
    }
    assert_eq!(foreclick.records_of("refused").len(), 3);
    foreclick.configure("[[rule]]\napp = \"keepassxc\"\ndecision = \"ask\"\n");
    crate::main_job::wait_for_control(&foreclick, "keepassxc", &["--role", "text_field"]);
}

#[test]
fn the_audit_record_is_filtered_paged_and_verified() {
    let foreclick = Foreclick::new(&Default::default());
    foreclick.run(&["setup"]).ok();
    foreclick.run(&["up"]).ok();
    for app in ["a", "b", "a", "a"] {
        foreclick.run(&["do", "--app", app, "Save"]).refused("exec_disabled", 3);
        foreclick.run(&["audit", "rotate-key"]).ok();
    }
    let page =
        foreclick.run(&["audit", "--app", "a", "--event", "refused", "--since", "1h", "--limit", "2"]).ok();
    assert_eq!((&page["records"][0]["seq"], &page["next_cursor"]), (&7.into(), &5.into()));
    assert_eq!(foreclick.run(&["audit", "--app", "a", "--cursor", "5"]).ok()["records"][0]["seq"], 1);
    assert_eq!(foreclick.run(&["audit", "--since", "2999-01-01"]).ok()["records"], serde_json::json!([]));

    fs::remove_file(foreclick.home.secret_file()).unwrap();
    assert_eq!(foreclick.run(&["audit", "verify"]).ok()["ok"], true);
    let database = rusqlite::Connection::open(foreclick.home.state_dir.join("audit.db")).unwrap();
    database
        .execute_batch("UPDATE records SET app = 'c' WHERE seq = 3; DELETE FROM records WHERE seq = 8")
        .unwrap();
    let report = foreclick.run(&["audit", "verify"]);
    assert_eq!(
        (report.code, &report.json["ok"], report.json["problems"].as_array().unwrap().len()),
        (1, &false.into(), 2)
    );
}
