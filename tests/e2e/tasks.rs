//! Whole tasks through the command line alone, each judged by what it leaves behind.

use std::fs;

use rig::*;

use crate::{plans::start_plan, reading::open_in_calc};

#[test]
fn find_and_replace_then_save_as_in_one_approved_plan() {
    let work = Workplace::start();
    work.foreclick.configure("");
    work.write("pets.txt", "one cat, two cats\n");
    let _editor = work.open("mousepad", &["pets.txt"], "File");
    let running = start_plan(&work.foreclick, include_str!("../../docs/replace.toml"));
    work.foreclick.armed_question();
    work.foreclick.run(&["approve"]).ok();
    running.finish().ok();
    work.ends_with("dogs.txt", "one dog, two dogs\n");
    work.ends_with("pets.txt", "one cat, two cats\n");
}

#[test]
fn a_formula_in_calc_saved_as_csv() {
    let work = Workplace::start();
    let _calc = open_in_calc(&work.desktop, &work.foreclick, "Item,Qty\nApples,3\nPears,4\n");
    work.does(
        "soffice",
        &[
            &["set A4 to 합계"],
            &["B4", "--action", "set_value", "--text", "=SUM(B2:B3)*6"],
            &["wait", "B4", "--value", "42"],
            &["--menu", "File > Save"],
            &["wait", "Use Text CSV Format!"],
            &["Use Text CSV Format!"],
        ],
    );
    work.ends_with("sheet.csv", "Pears,4\n합계,42\n");
}

fn fills_in_a_web_form(kit: Kit) -> Sampler {
    let app = Sampler::new(kit, ALLOW_ALL);
    for instruction in [
        "tick Agree",
        "choose the Large radio button",
        "fill Name with Ana Lima",
        "type Busan into the field next to City",
        "Postcode에 48058 입력해줘",
        "set Colour to Green",
        "set the Volume slider to 35",
        "select Item 120",
        "type 'Ring twice' into Remarks",
        "set Copies to 3",
        "click Clickable text",
    ] {
        app.run("do", &[instruction]).ok();
    }
    app.next_starting("press Clickable text");
    app.run("do", &["press Finish"]).ok();
    assert_eq!(
        app.next_starting("form"),
        "form on Large Ana Lima Busan 48058 Green 35 Item 120 Ring twice 3"
    );
    app
}

#[test]
fn a_web_form_in_chromium() {
    fills_in_a_web_form(Kit::CHROMIUM);
}

#[test]
fn a_web_form_in_firefox() {
    let app = fills_in_a_web_form(Kit::FIREFOX);
    // Each closing list is a chance to crash it.
    for colour in ["Red", "Blue"].repeat(3) {
        let done = app.does(&[&format!("set Colour to {colour}")], &format!("select {colour}"));
        assert_eq!(done["result"]["effect"], "verified");
    }
}

#[test]
fn a_qt_preferences_dialog() {
    let work = Workplace::start();
    let _editor = work.open("featherpad", &["--standalone"], "Options");
    work.does(
        "featherpad",
        &[
            &["--menu", "Options > Preferences"],
            &["wait", "Tab position"],
            &["turn on Always show status bar"],
            &["check Do not show toolbar"],
            &["set Tab position to South"],
            &["open the Text tab"],
            &["set Text tab size to 6"],
            &["click Close"],
            &["--action", "close_window"],
        ],
    );
    for setting in ["noToolbar=true", "tabPosition=1", "textTabSize=6"] {
        work.ends_with(".config/featherpad/fp.conf", setting);
    }
}

#[test]
fn a_tk_form_by_ocr() {
    let app = Sampler::new(Kit::TK, ALLOW_ALL);
    for instruction in ["type Jo into Name", "set Name to Ana", "도시에 Busan 입력"] {
        app.run("do", &[instruction]).ok();
    }
    app.does(&["press the Apply button"], "press Apply Ana Busan");
    app.does(&["Archive next to Bananas"], "press Archive Bananas");
}

#[test]
fn a_sum_in_the_calculator_in_korean() {
    let work = Workplace::start();
    let _calculator = work.open("gnome-calculator", &[], "7");
    work.does(
        "gnome-calculator",
        &[
            &["숫자 7 눌러줘"],
            &["곱하기 버튼"],
            &["6을 눌러 주세요"],
            &["등호 클릭"],
            &["wait", "--role", "text_field", "--value", "42"],
        ],
    );
}

#[test]
fn an_app_is_started_from_the_dock() {
    let work = Workplace::start();
    let panel = include_str!("../fixtures/xfce4-panel.xml");
    work.write(".config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml", panel);
    let launcher = format!(
        "[Desktop Entry]\nType=Application\nName=Tools\nExec=touch {}\n",
        work.file("started").display()
    );
    work.write(".config/xfce4/panel/launcher-1/tools.desktop", &launcher);
    let _panel = work.open("xfce4-panel", &[], "Tools");
    // Its menu bar has an item of the same name.
    let _app = work.desktop.launch(
        "/usr/bin/python3",
        &["-B", repository().join("tests/fixtures/gtk_sampler.py").to_str().unwrap(), "3"],
    );
    work.does("gtk_sampler", &[&["wait", "Tools"], &["--action", "activate_window"]]);
    assert_eq!(
        work.foreclick.run(&["find", "Tools 메뉴"]).ok()["candidates"][0]["element"]["role"],
        "menu_item"
    );
    // They would go to the app in front.
    work.foreclick.run(&["do", "--app", "xfce4-panel", "--key", "a"]).refused("unsupported", 6);
    work.foreclick.run(&["do", "Tools 켜줘"]).ok();
    work.ends_with("started", "");
}

#[test]
fn a_new_file_through_qts_chooser() {
    let work = Workplace::start();
    let _editor = work.open("featherpad", &["--standalone"], "Options");
    work.does(
        "featherpad",
        &[
            &["type '안녕, world' in the editor"],
            &["--menu", "File > Save As"],
            &["wait", "File name"],
            &["set File name to hello.txt"],
            &["press the Save button"],
        ],
    );
    work.ends_with("hello.txt", "안녕, world");
}

#[test]
fn a_closing_window_asks_to_save() {
    let work = Workplace::start();
    work.write("list.txt", "milk\n");
    let _editor = work.open("mousepad", &["list.txt"], "File");
    work.does(
        "mousepad",
        &[
            &["--role", "text_field", "--action", "set_value", "--text", "eggs\nrice\n"],
            &["close the window"],
            &["wait", "Don't Save"],
            &["click Save"],
            &["wait", "--gone"],
        ],
    );
    assert_eq!(fs::read_to_string(work.file("list.txt")).unwrap(), "eggs\nrice\n");
}

#[test]
fn an_editor_in_korean_by_its_menus() {
    let work = Workplace::start();
    work.write("memo.txt", "quiet\n");
    let _editor = work
        .desktop
        .launch("env", &["LANGUAGE=ko", "LANG=en_US.UTF-8", "LC_ALL=C.UTF-8", "mousepad", "memo.txt"]);
    work.does(
        "mousepad",
        &[
            &["wait", "편집"],
            &["--menu", "편집 > 모두 선택"],
            &["편집 메뉴 열어줘"],
            &["변환 눌러줘"],
            &["대문자로"],
            &["--menu", "파일 > 저장"],
        ],
    );
    work.ends_with("memo.txt", "QUIET\n");
}

#[test]
fn records_are_picked_by_their_row_and_their_place() {
    let mut stage = Stage::new(Toolkit::Qt, ALLOW_ALL);
    for instruction in
        ["Archive in the Bananas row", "세 번째 Archive 버튼 눌러줘", "the Archive button next to Olives"]
    {
        stage.doing(&[instruction]).ok();
    }
    stage.doing(&["Archive in the Plums row"]).refused("no_match", 5);
    assert_eq!(
        stage.app.effects(),
        ["press Archive Bananas", "press Archive Cherries", "press Archive Olives"]
    );
}

#[test]
#[ignore = "it plays every task twice; `tests/run asking` runs it"]
fn under_a_grant_few_steps_ask_at_first_and_then_only_grave_ones() {
    let tasks: [fn(); 11] = [
        a_formula_in_calc_saved_as_csv,
        a_web_form_in_chromium,
        || drop(fills_in_a_web_form(Kit::FIREFOX)),
        a_qt_preferences_dialog,
        a_tk_form_by_ocr,
        a_sum_in_the_calculator_in_korean,
        an_app_is_started_from_the_dock,
        a_new_file_through_qts_chooser,
        a_closing_window_asks_to_save,
        an_editor_in_korean_by_its_menus,
        records_are_picked_by_their_row_and_their_place,
    ];
    let (mut steps, mut first, mut second) = (0, Vec::new(), Vec::new());
    for task in tasks {
        let run = Asking::during(task, None);
        steps += run.steps;
        first.extend(run.questions);
        second.extend(Asking::during(task, run.answers).questions);
    }
    for (run, questions) in [("first", &first), ("second", &second)] {
        println!("On the {run} run, {} of {steps} steps asked:", questions.len());
        questions.iter().for_each(|question| println!("  {} {}", question["summary"], question["risks"]));
    }
    assert!(5 * first.len() <= steps);
    assert!(second.iter().all(|question| !question["risks"].as_array().unwrap().is_empty()));
}
