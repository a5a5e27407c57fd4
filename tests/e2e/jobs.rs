//! A plan over a sheet: one question, every value exact, no row twice and none missing, and a record of it.

use std::{collections::HashMap, fs, path::PathBuf, thread::sleep, time::Duration};

use rig::*;
use rustix::process::Signal;
use serde_json::{Value, json};

fn rows_are_entered_with_one_question(kit: Kit, rows: usize) {
    let mut office = Office::new(kit, rows, "");
    let checked = office.app.foreclick.run(&[&office.command()[..], &["--dry-run"]].concat()).ok();
    assert_eq!(checked["steps"][9]["control"], "the button \"Submit\"");
    assert_eq!(checked["steps"][10]["control"], Value::Null);

    let results = office.file("results.csv");
    let running = office.start(&["--results", &results]);
    let question = office.approve();
    let facts = question["facts"].to_string();
    assert!(
        facts.contains(&format!("customers.xlsx\\\", {rows} rows")) && facts.contains("Postcode “00501”"),
        "{facts}"
    );
    assert!(
        facts.contains(&format!("“Submit”, {rows} times")) && facts.contains(&format!("“Yes”, {rows} times")),
        "{facts}"
    );
    let done = running.finish().ok();
    assert_eq!(office.stored(rows), office.expected);
    let written = fs::read_to_string(results).unwrap();
    assert!(written.ends_with(&format!("\n{},done,C-{rows}\n", rows + 3)), "{written}");

    let foreclick = &office.app.foreclick;
    let run = &foreclick.run(&["runs"]).ok()["runs"][0];
    assert_eq!(
        [&run["run_id"], &run["state"], &run["rows_ended"]],
        [&done["run_id"], &json!("finished"), &json!(rows)]
    );
    let steps = foreclick.run(&["runs", "show", "last"]).ok()["steps"].as_array().unwrap().clone();
    let is_the_plans = |step: &&Value| step["approver"].as_str().unwrap().starts_with("plan:");
    // Where the last field is a text, Submit is given the focus before its click.
    let written_steps = steps.iter().filter(|step| step["action"] != "focus");
    assert_eq!(written_steps.filter(is_the_plans).count(), 10 * rows);
    assert_eq!(
        [&steps[2]["row"], &steps[2]["step"], &steps[2]["value"]],
        [&json!(4), &json!(2), &json!("00501")]
    );
    assert!(!json!(steps).to_string().contains("@example.com"));
    assert_eq!(foreclick.run(&["audit", "verify"]).ok()["ok"], true);
}

#[test]
fn rows_go_from_a_workbook_into_a_qt_app() {
    rows_are_entered_with_one_question(Kit::QT_CUSTOMERS, 3);
}

/// Kills the daemon or the command at random moments, and answers for a step in doubt as a person would: by looking at the app.
fn kills_lose_and_repeat_nothing(kills: usize) {
    let mut office = Office::new(Kit::QT_CUSTOMERS, kills + 2, "");
    let (mut dice, mut doubts) = (Dice(21), 0);
    let mut running = office.start(&["--results", &office.file("results.csv")]);
    for kill in 0..kills {
        let foreclick = &office.app.foreclick;
        let actions =
            || fs::read_to_string(foreclick.home.log_file()).unwrap().matches("execution_started").count();
        // Every other kill falls near Submit or Yes, which are a row's ninth and tenth actions.
        let last_action = actions() + if kill % 2 == 0 { 9 + dice.below(2) } else { 1 + dice.below(10) };
        office.approve();
        wait_until("that action to start", || actions() >= last_action);
        sleep(Duration::from_millis(dice.below(120) as u64));
        if kill % 5 == 3 {
            Process::signal(running.0.id(), Signal::KILL);
            running.0.wait().unwrap();
        } else {
            foreclick.kill(foreclick.pid());
            running.finish().refused("daemon_unreachable", 6);
            foreclick.run(&["up"]).ok();
        }
        let run = wait_for("the run to end", || {
            Some(foreclick.run(&["runs"]).ok()["runs"][0].clone()).filter(|it| it["resumable"] == true)
        });
        let mut resume = vec!["runs", "resume", run["run_id"].as_str().unwrap()];
        if run["in_doubt"] == true {
            doubts += 1;
            assert!(foreclick.run(&resume).refused("wrong_state", 5).contains("not known whether"));
            sleep(Duration::from_millis(500));
            let is_asking = foreclick.client(None).windows().iter().any(|it| it.window_title == "Confirm");
            resume.push(if is_asking == (run["step"] == 10) { "--landed" } else { "--not-landed" });
        }
        running = foreclick.start(&resume);
    }
    office.approve();
    running.finish().ok();
    assert_eq!(office.stored(office.expected.len()), office.expected);
    println!("{kills} kills, of which {doubts} left a step in doubt");
    assert_eq!(office.app.foreclick.run(&["audit", "verify"]).ok()["ok"], true);
}

#[test]
fn a_job_that_is_killed_goes_on_with_no_row_twice() {
    kills_lose_and_repeat_nothing(2);
}

#[test]
#[ignore = "it takes minutes; `tests/run jobs` runs it"]
fn two_hundred_rows_go_into_a_qt_app() {
    rows_are_entered_with_one_question(Kit::QT_CUSTOMERS, 200);
}

#[test]
#[ignore = "it takes minutes; `tests/run jobs` runs it"]
fn two_hundred_rows_go_into_a_web_form() {
    rows_are_entered_with_one_question(Kit::CHROMIUM, 200);
}

#[test]
#[ignore = "it takes minutes; `tests/run jobs` runs it"]
fn fifty_kills_lose_and_repeat_nothing() {
    kills_lose_and_repeat_nothing(50);
}

#[test]
fn a_bad_row_is_found_by_a_dry_run_stops_the_job_and_is_corrected() {
    let mut office = Office::new(Kit::QT_CUSTOMERS, 1, "[audit]\npictures = true\n");
    office.app.foreclick.run(&["reload"]).ok();
    let (plan, data, report) =
        (office.file("customers.toml"), office.file("rows.csv"), office.file("report.html"));
    let rows = "Name;Postcode;Email;Since;Country;Newsletter;Item;Quantity\n<img src=x>;01;;2024-05-06;Japan;no;a;1\nLee;02;;2024-05-07;Peru;yes;b;2\n";
    let foreclick = &office.app.foreclick;
    let command = |more: &[&str]| foreclick.start(&[&["plan", &plan, "--rows", &data], more].concat());
    fs::write(&data, rows.replace("2024-05-06", "05/06/2024")).unwrap();
    assert!(
        command(&["--dry-run"]).finish().json["problems"][0]["message"]
            .as_str()
            .unwrap()
            .contains("step 4: row 2:")
    );
    fs::write(&data, rows).unwrap();
    let checked = command(&["--dry-run"]).finish();
    assert!(
        checked.code != 0
            && checked.json["problems"][0]["message"].as_str().unwrap().contains("step 5: row 3:"),
        "{}",
        checked.json
    );
    assert!(foreclick.records_of("execution_started").is_empty());

    let running = command(&["--results", &office.file("results.csv")]);
    office.approve();
    let stopped = running.finish();
    assert!(stopped.refused("no_match", 5).contains("step 5: row 3:"));
    let id = stopped.json["run_id"].as_str().unwrap();
    let mut in_seoul = foreclick.command("foreclick");
    assert!(
        in_seoul
            .args(["runs", "report", id, &report, "--language", "ko"])
            .env("TZ", "KST-9")
            .status()
            .unwrap()
            .success()
    );
    let page = fs::read_to_string(&report).unwrap();
    for part in ["&lt;img src=x&gt;", "3행, 5단계", "대상을 찾지 못했습니다", "KST", "data:image/png"]
    {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<img src=x"));

    fs::write(&data, rows.replace("Peru", "Korea").replace("Japan", "Korea")).unwrap();
    assert!(
        command(&["--resume", id])
            .finish()
            .refused("bad_request", 2)
            .contains("row 2 has been entered already")
    );
    fs::write(&data, rows.replace("Peru", "Korea")).unwrap();
    assert!(command(&[]).finish().refused("wrong_state", 5).contains(id));
    let running = command(&["--resume", id]);
    office.approve();
    assert_eq!(running.finish().ok()["results"][1]["values"], json!(["C-2"]));
    let stored = office.stored(2);
    assert_eq!(
        stored.iter().map(|it| (it[0].as_str().unwrap(), it[4].as_str().unwrap())).collect::<Vec<_>>(),
        [("<img src=x>", "Japan"), ("Lee", "Korea")]
    );
}

#[test]
fn an_agents_task_is_saved_and_replays_on_a_fresh_start_of_the_app() {
    let work = Workplace::start();
    let (foreclick, note, plan): (_, PathBuf, PathBuf) =
        (&work.foreclick, work.file("note.txt"), work.file("note.toml"));
    let does = |arguments: &[&str]| drop(foreclick.run(&[&["do"], arguments].concat()).ok());
    let reference = |role: &str, label: Option<&str>| {
        wait_for("the control", || {
            let scene = foreclick.run(&["scene", "--app", "mousepad"]).json;
            let is_it = |it: &&Value| it["role"] == role && label.is_none_or(|label| it["label"] == label);
            Some(format!(
                "@{}",
                scene["elements"].as_array()?.iter().find(is_it)?["ref"].as_str()?.trim_start_matches('@')
            ))
        })
    };
    does(&["launch Mousepad"]);
    does(&["--ref", &reference("text_field", None), "--text", "Write to jo@example.com {{now}}"]);
    foreclick.run(&["wait", "Nothing", "--app", "mousepad", "--timeout", "0"]).refused("wait_timeout", 5);
    does(&["--app", "mousepad", "--menu", "File > Save As"]);
    does(&["--app", "mousepad", "--action", "set_value", "--text", note.to_str().unwrap()]);
    does(&["--ref", &reference("button", Some("Save"))]);
    work.ends_with("note.txt", "Write to jo@example.com {{now}}");
    does(&["--app", "mousepad", "--action", "close_window"]);
    wait_until("the app to end", || foreclick.client(None).windows().is_empty());
    let shown = foreclick.run(&["runs", "show", "last"]).ok();
    assert_eq!(
        [&shown["steps"][2]["reason"], &shown["steps"][2]["instruction"]],
        ["wait_timeout", "Nothing"]
    );

    let saved = foreclick.run(&["runs", "save", "last", plan.to_str().unwrap()]).ok();
    let text = fs::read_to_string(&plan).unwrap();
    assert!(saved["columns"] == json!(["email"]) && !text.contains('@'), "{text}");
    fs::remove_file(&note).unwrap();
    foreclick.run(&["plan", plan.to_str().unwrap(), "--set", "email=kim@example.org"]).ok();
    work.ends_with("note.txt", "Write to kim@example.org {{now}}");
}

#[test]
fn a_long_plan_is_shown_page_by_page_before_a_key_approves_it() {
    let app = Sampler::on(Desktop::start(), Kit::QT_CUSTOMERS, "", &HashMap::new());
    let steps = "[[step]]\nwait = 'Ready'\n".repeat(58);
    let running = crate::plans::start_plan(
        &app.foreclick,
        &format!("version = 2\n{steps}[[step]]\ndo = 'Submit'\n[[step]]\ndo = 'Yes'\n"),
    );
    for page in 1..=3 {
        app.foreclick.armed_question();
        app.screen.shot().save(&format!("job-page-{page}"));
        app.screen.press("ctrl+alt+enter");
        wait_until("the page to turn", || {
            app.foreclick.run(&["approvals"]).ok()["approvals"][0]["armed"] != true
        });
    }
    running.finish().ok();
    app.next_starting("[");
}

#[test]
fn an_app_that_answers_late_or_says_no_never_counts_as_having_taken_a_row() {
    let page = HashMap::from([("PAGE".to_owned(), "slow_shop.html".to_owned())]);
    let app = Sampler::on(Desktop::start(), Kit::FIREFOX, ALLOW_ALL, &page);
    let run = |name: &str, ending: &str, rows: &str| {
        let [plan, data, results] = ["toml", "csv", "out"]
            .map(|it| app.desktop.home().join(name).with_extension(it).display().to_string());
        let start =
            "{ do = 'set Customer to {{Customer}}' }, { do = 'set City to {{City}}' }, { do = 'Submit' }";
        fs::write(&plan, format!("version = 2\nstep = [{start}, {ending}]")).unwrap();
        fs::write(&data, format!("Customer,City\n{rows}")).unwrap();
        app.foreclick.run(&["plan", &plan, "--rows", &data, "--results", &results])
    };
    let stopped = run(
        "waits",
        "{ wait = 'Saved', timeout = 4 }, { read = 'Order number' }",
        "Ann,Ulm\nBob,Busan\nTwin,Rome",
    );
    assert!(stopped.refused("wait_timeout", 5).contains("row 4"));
    assert_eq!(
        [&stopped.json["results"][0]["values"][0], &stopped.json["results"][1]["values"][0]],
        ["501", "502"]
    );
    assert_eq!(app.logged(), [r#"["Ann","Ulm"]"#, r#"["Bob","Busan"]"#]);

    let eager = run("eager", "{ wait = 'City' }, { read = 'Order number' }", "Eve,Graz").ok();
    assert_eq!(eager["results"][0]["values"][0], "504");
    assert_eq!(app.next_starting("["), r#"["Eve","Graz"]"#);

    // With no wait for the answer, the next row is stopped unless it was filled in after the form was cleared.
    let hasty = run("hasty", "{ wait = 'City' }", "Cat,Oslo\nDan,Lima");
    assert_eq!(app.next_starting("["), r#"["Cat","Oslo"]"#);
    if hasty.code == 0 {
        assert_eq!(app.next_starting("["), r#"["Dan","Lima"]"#);
    } else {
        hasty.refused("value_mismatch", 5);
    }
}
