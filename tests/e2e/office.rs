//! Whole tasks in large apps, each judged by the file that the app saves. `tests/run office` runs them.

use std::fs;

use rig::*;
use serde_json::Value;

use crate::reading::open_in_calc;

fn copy_fixture(work: &Workplace, name: &str, to: &str) {
    work.write(to, &fs::read_to_string(repository().join("tests/fixtures").join(name)).unwrap());
}

fn open_in_libreoffice(work: &Workplace, name: &str) -> Process {
    copy_fixture(work, "registrymodifications.xcu", ".config/libreoffice/4/user/registrymodifications.xcu");
    let office =
        work.desktop.launch("env", &["SAL_USE_VCLPLUGIN=gtk3", "soffice", "--norestore", "--nologo", name]);
    work.does("soffice", &[&["wait", "--role", "document"]]);
    office
}

/// Every page of what `read` gives.
pub fn whole_text(foreclick: &Foreclick, arguments: &[&str]) -> String {
    let mut page = foreclick.run(&[&["read"], arguments].concat()).ok();
    let mut text = page["text"].as_str().unwrap().to_owned();
    while let Value::String(cursor) = &page["next"] {
        page = foreclick.run(&["read", "--cursor", cursor]).ok();
        text += page["text"].as_str().unwrap();
    }
    text
}

#[test]
#[ignore = "it needs Writer; `tests/run office` runs it"]
fn thirty_pages_are_read_and_one_word_is_made_bold_in_writer() {
    let work = Workplace::start();
    work.desktop
        .run("/usr/bin/python3", &[repository().join("tests/fixtures/long_document.py").to_str().unwrap()]);
    let _writer = open_in_libreoffice(&work, "long.fodt");
    let text = wait_for("the layout", || {
        Some(whole_text(&work.foreclick, &["--app", "soffice"])).filter(|text| text.contains("End30.10"))
    });
    let paragraphs: Vec<&str> =
        text.lines().filter_map(|line| line.strip_prefix('P')?.split(' ').next()).collect();
    let written: Vec<String> =
        (1..=30).flat_map(|chapter| (1..=10).map(move |n| format!("{chapter}.{n}"))).collect();
    assert_eq!(paragraphs, written);
    assert!(text.starts_with("# Chapter 1\n") && text.contains("| r2 | v92 |"), "{text}");

    work.does(
        "soffice",
        &[&["--action", "select_text", "--text", "End1.2"], &["--key", "ctrl+b"], &["--key", "ctrl+s"]],
    );
    work.ends_with("long.fodt", "<text:span text:style-name=\"T1\">End1.2</text:span>");
    let saved = fs::read_to_string(work.file("long.fodt")).unwrap();
    let style = saved.split("style:name=\"T1\"").nth(1).unwrap().split("</style:style>").next().unwrap();
    assert!(style.contains("fo:font-weight=\"bold\""), "{style}");
    assert_eq!(saved.matches("<text:span").count(), 1);
}

#[test]
#[ignore = "it needs Impress; `tests/run office` runs it"]
fn a_shape_is_moved_in_impress() {
    let work = Workplace::start();
    copy_fixture(&work, "slide.fodp", "slide.fodp");
    let _impress = open_in_libreoffice(&work, "slide.fodp");
    work.does("soffice", &[&["wait", "Brick"]]);
    // The slide is fitted to the window only after it has first been shown.
    wait_until("the move", || {
        let moved =
            work.foreclick.run(&["do", "Brick", "--app", "soffice", "--at", "40,30", "--to-at", "150,100"]);
        assert!(moved.code == 0 || moved.json["error"]["dispatched"] == "none", "{}", moved.json);
        moved.code == 0
    });
    work.does("soffice", &[&["--key", "ctrl+s"]]);
    work.ends_with("slide.fodp", "draw:layer=");
    let saved = fs::read_to_string(work.file("slide.fodp")).unwrap();
    let brick = saved.split("draw:name=\"Brick\"").nth(1).unwrap();
    let centimetres = |name: &str| -> f64 {
        brick.split(&format!("svg:{name}=\"")).nth(1).unwrap().split("cm").next().unwrap().parse().unwrap()
    };
    assert_eq!((centimetres("width"), centimetres("height")), (5.0, 3.0));
    let (right, down) = (centimetres("x") - 2.0, centimetres("y") - 2.0);
    assert!(down > 1.0 && (right / down - 110.0 / 70.0).abs() < 0.2, "{right} {down}");
}

#[test]
#[ignore = "it is slow; `tests/run office` runs it"]
fn a_pivot_table_is_built_in_calc() {
    let work = Workplace::start();
    let _calc = open_in_calc(&work.desktop, &work.foreclick, "Item,Qty\nApples,3\nPears,4\nApples,5\n");
    work.does(
        "soffice",
        &[
            &["--menu", "Insert > Pivot Table"],
            &["wait", "Current selection"],
            &["OK"],
            &["wait", "Qty"],
            &["Item", "--to", "Row Fields"],
        ],
    );
    // The icon of that drag lingers over the list for a moment.
    wait_until("the next drag to be let through", || {
        let dragged = work.foreclick.run(&["do", "--app", "soffice", "Qty", "--to", "Data Fields"]);
        let error = &dragged.json["error"];
        let was_in_the_way = error["reason"] == "scene_drift" && error["dispatched"] == "none";
        assert!(dragged.code == 0 || was_in_the_way, "{dragged:?}");
        dragged.code == 0
    });
    work.does(
        "soffice",
        &[
            &["OK"],
            &["wait", "B4", "--value", "12"],
            &["--menu", "File > Save"],
            &["wait", "Use Text CSV Format!"],
            &["Use Text CSV Format!"],
        ],
    );
    work.ends_with("sheet.csv", "Apples,8\nPears,4\nTotal Result,12\n");
}

#[test]
#[ignore = "it needs GIMP; `tests/run office` runs it"]
fn a_picture_is_cropped_with_gimps_tool() {
    let work = Workplace::start();
    work.desktop.run("sh", &["-c", "ppmmake red 400 300 | pnmtopng >picture.png"]);
    let arguments =
        ["GTK_MODULES=gail:atk-bridge", "gimp", "--no-splash", "--no-fonts", "--no-data", "picture.png"];
    let _gimp = work.desktop.launch("env", &arguments);
    work.does(
        "gimp-2.10",
        &[
            &["wait", "picture.png", "--role", "cell"],
            &["--menu", "Tools > Transform Tools > Crop"],
            &["the canvas", "--at", "150,200", "--to-at", "300,300"],
            &["--key", "enter"],
            &["--menu", "File > Overwrite picture.png"],
        ],
    );
    // A PNG has its width and height at these bytes.
    let size = [150_u32.to_be_bytes(), 100_u32.to_be_bytes()].concat();
    wait_until("the cropped picture", || {
        fs::read(work.file("picture.png")).unwrap().get(16..24) == Some(&size)
    });
}

#[test]
#[ignore = "it needs Thunderbird; `tests/run office` runs it"]
fn the_last_line_of_a_long_mail_is_quoted_in_a_reply() {
    let work = Workplace::start();
    copy_fixture(&work, "thunderbird.prefs", "profile/user.js");
    let body: String =
        (1..=900).map(|n| format!("Point {n}: nothing was decided about this matter.\n")).collect();
    let head = "From: sender@example.org\nTo: me@example.org\nSubject: Minutes\n";
    work.write("long.eml", &format!("{head}\n{body}The next meeting is in the blue room.\n"));
    let _mail = work.open("thunderbird", &["--profile", "profile", "--file", "long.eml"], "Reply");
    let text = wait_for("the body", || {
        let ran = work.foreclick.run(&["read", "--app", "thunderbird"]);
        ran.json["next"].is_string().then(|| whole_text(&work.foreclick, &["--app", "thunderbird"]))
    });
    assert!(text.starts_with(&body), "{text}");
    let quotation = format!("> {}", text.lines().last().unwrap());
    work.does(
        "thunderbird",
        &[
            &["the Reply button"],
            &["wait", "Message body"],
            &["Message body", "--text", &quotation],
            &["--menu", "File > Save As > Draft"],
        ],
    );
    work.ends_with("profile/Mail/Local Folders/Drafts", "> The next meeting is in the blue room.");
}
