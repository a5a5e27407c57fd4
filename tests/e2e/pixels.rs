//! Windows and regions that only their pixels tell of.

use std::fs;

use rig::*;
use tiny_skia::{FillRule, Paint, PathBuilder, Pixmap, Transform};

#[test]
fn a_tk_form_is_filled_in_by_ocr_in_english_and_korean() {
    let app = Sampler::new(Kit::TK, ALLOW_ALL);
    let elements = app.elements(&[]);
    let apply = elements.iter().find(|it| it["label"] == "Apply").unwrap();
    assert!(
        apply["role"] == "button"
            && apply["source"] == "ocr"
            && (0.5..1.0).contains(&apply["confidence"].as_f64().unwrap())
    );
    assert!(elements.iter().any(|it| it["label"] == "Card [masked:card]"), "{elements:?}");

    app.foreclick.configure(ALLOW_ALL);
    assert_eq!(app.run("do", &["City", "--text", "Busan"]).ok()["result"]["effect"], "verified");
    app.run("do", &["Name", "--text", "Jo"]).ok();
    app.run("do", &["Name", "--text", " Kim"]).ok();
    app.does(&["Apply"], "press Apply Jo Kim Busan");
    app.does(&["새 문서 열기"], "press 새 문서 열기");
}

#[test]
fn a_pixel_target_is_refused_once_its_pixels_or_its_rows_have_changed() {
    let mut app = Sampler::new(Kit::TK, ALLOW_ALL);
    let client = app.foreclick.client(None);
    for (label, change, named) in [
        ("Apply", "relabel", "looks different"),
        ("Apply", "disable", "looks different"),
        ("Archive", "recycle", "\"Apples\""),
    ] {
        let session = client.propose(&app.window_id, label, 0).unwrap();
        let ticket = session.ticket(click()).unwrap();
        app.tell(change);
        let refusal = session.execute(ticket).unwrap_err();
        assert!(refusal.reason == "scene_drift" && refusal.message.contains(named), "{refusal}");
        app.tell("restore");
    }

    // Neither a move nor the pointer's highlight is a change.
    let session = client.propose(&app.window_id, "Archive", 1).unwrap();
    let ticket = session.ticket(click()).unwrap();
    let (was, target) = (app.screen.bounds(app.window()), session.element.bbox_abs.unwrap());
    app.screen.place(app.window(), foreclick_proto::v1::Rect { x: was.x + 70, ..was });
    app.desktop.run("xdotool", &["mousemove", &(target.x + 80).to_string(), &(target.y + 9).to_string()]);
    app.tell("sync");
    session.execute(ticket).unwrap();
    app.logs("press Archive Bananas");
}

#[test]
fn a_covered_window_is_read_but_a_blank_or_hidden_one_is_an_error() {
    let mut app = Sampler::new(Kit::TK, "");
    let cover = Cover::open(&app.desktop, app.screen.bounds(app.window()));
    app.wait_for("Bananas");
    drop(cover);
    app.tell("hide");
    wait_until("the blank window to be refused", || {
        app.run("scene", &[]).json["error"]["message"].as_str().is_some_and(|it| it.contains("blank"))
    });
    app.desktop.run("xdotool", &["windowminimize", "--sync", &app.window().to_string()]);
    wait_until("the window to go", || app.run("scene", &[]).code != 4);
    assert!(app.run("scene", &[]).refused("unsupported", 6).contains("minimised"));
}

#[test]
fn a_terminal_is_read_and_without_tesseract_it_says_what_is_missing() {
    let desktop = Desktop::start();
    let mut foreclick = Foreclick::up(&desktop, "");
    let _terminal = desktop.launch(
        "xterm",
        &["-fa", "DejaVu Sans Mono", "-fs", "11", "-e", "sh", "-c", "echo Build finished; cat"],
    );
    wait_until("its text", || {
        foreclick.read(&["scene", "--app", "xterm"]).contains("\"Build finished\"[ocr]")
    });

    foreclick.run(&["down"]).ok();
    foreclick.environment.insert("PATH".into(), desktop.home().display().to_string());
    foreclick.run(&["up"]).ok();
    assert!(foreclick.read(&["scene", "--app", "xterm"]).contains("Install tesseract-ocr"));
}

#[test]
fn a_canvas_is_read_on_request_or_when_the_tree_has_no_match() {
    let app = Sampler::new(Kit::CHROMIUM, ALLOW_ALL);
    assert!(app.elements(&[]).iter().all(|it| it["source"] == "accessibility"));
    let merged = app.elements(&["--ocr"]);
    let parent = &merged.iter().find(|it| it["label"] == "Launch").unwrap()["parent_id"];
    assert!(merged.iter().any(|it| it["element_id"] == *parent && it["role"] == "document"));
    assert_eq!(
        merged.iter().filter(|it| it["label"] == "Go").count(),
        1,
        "what the tree has is not read twice"
    );
    app.does(&["Pause"], "canvas Pause");
}

#[test]
fn an_icon_is_found_from_the_persons_png() {
    let icons = "[[icon]]\nname = \"Favourite\"\nfile = \"star.png\"\n[[icon]]\nname = \"Lost\"\nfile = \"lost.png\"\n";
    let app = Sampler::new(Kit::TK, &format!("{ALLOW_ALL}{icons}"));
    // The same shape in another colour, on nothing, as an icon theme would have it.
    let (mut star, mut outline) = (Pixmap::new(32, 32).unwrap(), PathBuilder::new());
    outline.move_to(16.5, 2.5);
    [(26.5, 30.5), (2.5, 12.5), (30.5, 12.5), (6.5, 30.5)]
        .into_iter()
        .for_each(|(x, y)| outline.line_to(x, y));
    star.fill_path(
        &outline.finish().unwrap(),
        &Paint::default(),
        FillRule::EvenOdd,
        Transform::identity(),
        None,
    );
    fs::write(app.foreclick.home.config_dir.join("star.png"), star.encode_png().unwrap()).unwrap();

    let found = app.run("find", &["Favourite"]).ok();
    assert!(
        found["candidates"].as_array().unwrap().len() == 1
            && found["candidates"][0]["element"]["source"] == "template",
        "{found}"
    );
    assert!(found["warnings"][1].as_str().unwrap().contains("lost.png"));
    app.does(&["Favourite"], "press star");
}

#[test]
fn a_window_with_an_almost_empty_tree_warns_and_is_read_from_its_pixels() {
    let app = Sampler::new(Kit::DRAWN, ALLOW_ALL);
    assert!(app.run("scene", &[]).ok()["warnings"][0].as_str().unwrap().contains("almost nothing"));
    let read = app.run("read", &[]).ok();
    assert!(read["text"].as_str().unwrap().contains("Deposit"), "{read}");
    assert!(read["warnings"].to_string().contains("only what is in view"), "{read}");
    app.does(&["Balance"], "press Balance");
}
