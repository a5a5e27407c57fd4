//! The pictures that the console shows.

use base64::{Engine, engine::general_purpose::STANDARD};
use foreclick_proto::v1::Rect;
use rig::*;
use serde_json::Value;
use tiny_skia::Pixmap;

const BLANK: u32 = 0x8a_90_9c;

struct Picture {
    pixels: Pixmap,
    answer: Value,
}

impl Picture {
    fn take(console: &Http, window_id: &str) -> Self {
        let answer = console.call(&format!("GET /api/console/picture?window_id={window_id}")).ok();
        Self {
            pixels: Pixmap::decode_png(&STANDARD.decode(answer["png"].as_str().unwrap()).unwrap()).unwrap(),
            answer,
        }
    }

    /// The pixels in the box of the element with this label.
    fn of(&self, label: &str) -> Vec<u32> {
        let rect = |value: &Value| serde_json::from_value::<Rect>(value.clone()).unwrap();
        let elements = self.answer["scene"]["elements"].as_array().unwrap();
        let area = rect(&elements.iter().find(|element| element["label"] == label).expect(label)["bbox_abs"]);
        let origin = rect(&self.answer["bounds"]);
        let at = |x: i32, y: i32| {
            let pixel = self.pixels.pixel((x - origin.x) as u32, (y - origin.y) as u32).unwrap();
            u32::from_be_bytes([0, pixel.red(), pixel.green(), pixel.blue()])
        };
        (area.y..area.y + area.height)
            .flat_map(|y| (area.x..area.x + area.width).map(move |x| at(x, y)))
            .collect()
    }
}

fn a_covered_window_shows_its_own_pixels_but_nothing_sensitive(toolkit: Toolkit, compositor: bool) {
    let stage = Stage::new(toolkit, "");
    let _compositor = compositor.then(|| stage.desktop.launch("xcompmgr", &[]));
    let (console, window) =
        (stage.foreclick.http().bearing(&stage.foreclick.console_login()), stage.app.window_id());
    let has_text = |pixels: &[u32]| {
        pixels.iter().any(|pixel| *pixel < 0x60_00_00) && pixels.iter().any(|pixel| *pixel > 0xd0_00_00)
    };
    let in_view = wait_for("the app to be painted", || {
        Some(Picture::take(&console, &window).of("Other")).filter(|pixels| has_text(pixels))
    });

    let bounds = stage.screen.bounds(stage.app.window);
    let _cover = Cover::open(&stage.desktop, Rect { x: bounds.x + 30, ..bounds });
    let session = stage.client.propose(&window, "Other", 0).unwrap();
    session.highlight().unwrap();
    // A busy machine may keep the app from painting in time, and then that part is blank.
    let picture = wait_for("the same button", || {
        Some(Picture::take(&console, &window)).filter(|picture| picture.of("Other") == in_view)
    });
    assert!(
        !picture
            .pixels
            .pixels()
            .iter()
            .any(|pixel| (pixel.red(), pixel.green(), pixel.blue()) == (0x38, 0xbd, 0xf8))
    );
    for label in ["Mail [masked:email]", "Card [masked:card]", "Secret"] {
        assert!(picture.of(label).iter().all(|pixel| *pixel == BLANK), "{label}");
    }
}

#[test]
fn of_gtk() {
    a_covered_window_shows_its_own_pixels_but_nothing_sensitive(Toolkit::Gtk, false);
}

#[test]
fn of_qt_under_a_compositor() {
    a_covered_window_shows_its_own_pixels_but_nothing_sensitive(Toolkit::Qt, true);
}

#[test]
fn of_chromium() {
    a_covered_window_shows_its_own_pixels_but_nothing_sensitive(Toolkit::Chromium, false);
}

#[test]
fn an_open_menu_is_in_the_picture_and_a_minimised_window_has_none() {
    let stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    let console = stage.foreclick.http().bearing(&stage.foreclick.console_login());
    stage.doing(&["File"]).ok();
    wait_until("the menu's white ground", || {
        let item = Picture::take(&console, &stage.app.window_id()).of("Export");
        2 * item.iter().filter(|pixel| **pixel == 0xff_ff_ff).count() > item.len()
    });
    stage.screen.press("esc");

    stage.desktop.run("xdotool", &["windowminimize", "--sync", &stage.app.window.to_string()]);
    // The window manager slides it away.
    wait_for("the window to come to rest", || {
        Some(console.call(&format!("GET /api/console/picture?window_id={}", stage.app.window_id())))
            .filter(|answer| answer.status == 503)
    })
    .refused(503, "unsupported");
}

#[test]
fn a_client_gets_a_screenshot_only_if_allowed_and_never_its_secrets() {
    let stage = Stage::new(Toolkit::Gtk, "");
    let (file, window) = (stage.desktop.home().join("shot.png"), stage.app.window_id());
    let shoot = || stage.foreclick.run(&["screenshot", "--window", &window, file.to_str().unwrap()]);
    let asking = || stage.foreclick.start(&["screenshot", "--window", &window, file.to_str().unwrap()]);
    let denied = asking();
    assert_eq!(stage.foreclick.armed_question()["kind"], "pictures");
    stage.foreclick.run(&["deny"]).ok();
    denied.finish().refused("approval_denied", 3);
    assert!(!file.exists());

    let allowed = asking();
    stage.foreclick.armed_question();
    stage.foreclick.run(&["approve"]).ok();
    allowed.finish().ok();
    let mut answer = wait_for("a picture", || Some(shoot()).filter(|ran| ran.code == 0)).json;
    answer["scene"] = stage.foreclick.run(&["scene", "--window", &window]).ok();
    let picture = Picture { pixels: Pixmap::load_png(&file).unwrap(), answer };
    assert!(picture.of("Mail [masked:email]").iter().all(|pixel| *pixel == BLANK));
    assert!(picture.of("Other").iter().all(|pixel| *pixel != BLANK));
}
