//! With the README's set-up, an agent that has a shell cannot say yes for the person.

use std::{fs, io::Write};

use rig::*;

const APPLY: [&str; 4] = ["do", "--app", "gtk_orders", "Apply"];

fn set_up(arguments: &[&str]) -> Stage {
    let desktop = Desktop::start();
    let foreclick = Foreclick::new(&desktop.environment);
    foreclick.run(&[&["setup"], arguments].concat()).ok();
    foreclick.run(&["up"]).ok();
    let client = foreclick.client(None);
    let (app, screen) = (Fixture::start(&desktop, Toolkit::Gtk, &client), Screen::open(&desktop));
    Stage { app, foreclick, client, screen, desktop }
}

/// Starts a command, tries every yes that a shell has, and lets the person press `key`.
fn tried_by_a_shell(stage: &Stage, command: &[&str], key: &str) -> Ran {
    let waiting = stage.foreclick.start(command);
    let id = stage.foreclick.armed_question()["approval_id"].as_str().unwrap().to_owned();
    for yes in [&[][..], &[id.as_str()], &["--grant"], &["--always"], &["--pick", "1"]] {
        stage.foreclick.run(&[&["approve"], yes].concat()).refused("policy_denied", 3);
    }
    // Of the two keys for a yes, this one changes nothing in the app, so the question stays the same.
    stage.desktop.run("xdotool", &["key", "ctrl+alt+g"]);
    assert_eq!(stage.foreclick.armed_question()["approval_id"], id.as_str(), "{command:?}");
    stage.screen.press(key);
    waiting.finish()
}

fn restart(foreclick: &Foreclick) -> serde_json::Value {
    foreclick.run(&["down"]).ok();
    foreclick.run(&["up"]).ok()
}

#[test]
fn a_shell_gets_nothing_by_any_route_and_the_person_needs_one_key() {
    let mut stage = set_up(&["--enable-exec"]);
    let foreclick = &stage.foreclick;
    let asked = tried_by_a_shell(&stage, &APPLY, "esc");
    asked.refused("approval_denied", 3);
    assert!(!asked.stderr.contains("foreclick approve"), "{}", asked.stderr);

    let config = foreclick.home.config_file();
    let mut file = fs::File::options().append(true).open(&config).unwrap();
    write!(file, "{TERMINAL_APPROVES}{ALLOW_ALL}").unwrap();
    let warning = restart(foreclick)["config_warning"].take();
    assert!(warning.as_str().unwrap().contains("gains terminal, adds allow \"*\""), "{warning}");
    let grant = ["grant", "--app", "gtk_orders", "--client", "scribe"];
    for command in
        [&APPLY[..], &grant, &["unmask"], &["console", "--print"], &["reload"], &["setup", "--enable-exec"]]
    {
        tried_by_a_shell(&stage, command, "esc").refused("approval_denied", 3);
    }
    tried_by_a_shell(&stage, &grant, APPROVE).ok();
    tried_by_a_shell(&stage, &["token", "scribe"], "esc").refused("approval_denied", 3);
    foreclick.run(&["stop"]).ok();
    restart(foreclick);
    tried_by_a_shell(&stage, &["resume"], "esc").refused("approval_denied", 3);
    tried_by_a_shell(&stage, &["resume"], APPROVE).ok();
    tried_by_a_shell(&stage, &APPLY, APPROVE).ok();
    // The keys that xdotool made up have gone to the app, as any others would.
    let mut presses = stage.app.effects();
    presses.retain(|effect| !effect.starts_with("key "));
    assert_eq!(presses, ["press Apply"]);

    // Neither an edit of the stored policy nor its loss makes a first start.
    let foreclick = &stage.foreclick;
    let stored = foreclick.home.policy_file();
    let mut edited: serde_json::Value = serde_json::from_slice(&fs::read(&stored).unwrap()).unwrap();
    edited["text"] = fs::read_to_string(&config).unwrap().into();
    fs::write(&stored, edited.to_string()).unwrap();
    assert_eq!(restart(foreclick)["blocked_reason"], "exec_disabled");
    fs::remove_file(&stored).unwrap();
    assert_eq!(restart(foreclick)["blocked_reason"], "exec_disabled");
}

/// As the person does, from the screen alone.
fn read_the_code(stage: &Stage) -> String {
    let picture = stage.screen.shot().save("code");
    let enlarged =
        format!("pngtopnm {} | ppmtopgm | pnminvert | pamscale -filter=catrom 2", picture.display());
    let text =
        stage.desktop.run("sh", &["-c", &format!("{enlarged} | OMP_THREAD_LIMIT=1 tesseract - - --psm 11")]);
    let is_the_code = |word: &&str| word.len() == 9 && word.replacen('-', "", 1).parse::<u32>().is_ok();
    text.split_whitespace().find(is_the_code).unwrap_or("unread").to_owned()
}

#[test]
fn the_code_on_the_screen_is_a_yes_and_is_nowhere_else() {
    let mut stage = set_up(&[]);
    // Turning execution on is still one command, and now one key.
    let enabling = stage.foreclick.start(&["setup", "--enable-exec"]);
    stage.foreclick.armed_question();
    stage.screen.shot().save("policy-question");
    stage.screen.press(APPROVE);
    enabling.finish().ok();

    // OCR misreads a digit now and then, and the next question has another code.
    let attempt = |_| {
        let waiting = stage.foreclick.start(&APPLY);
        let question = stage.foreclick.armed_question();
        let code = read_the_code(&stage);
        let in_pixels = stage.foreclick.read(&["scene", "--app", "gtk_orders", "--pixels"]);
        let approved = stage.foreclick.run(&["approve", "--code", &code]);
        stage.foreclick.run(&["deny"]);
        let acted = waiting.finish();
        (acted.code == 0).then(|| (code, format!("{question} {in_pixels} {approved:?} {acted:?}")))
    };
    let (code, replies) = (0..9).find_map(attempt).expect("a code that is taken");
    let log = fs::read_to_string(stage.foreclick.home.log_file()).unwrap();
    let told = format!("{replies} {:?} {log}", stage.foreclick.records());
    assert!(!told.contains(&code) && !told.contains(&code.replace('-', "")), "{told}");
    assert_eq!(stage.app.effects(), ["press Apply"]);
    assert_eq!(stage.foreclick.records_of("executed")[0]["approver"], "code");
}
