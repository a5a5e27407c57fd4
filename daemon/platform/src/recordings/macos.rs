//! AeroSpace's dumps, each of one window and its app.

use foreclick_core::{desktop::WindowId, geometry::Rect};
use serde_json::Value;

use super::{folder, load};
use crate::macos_meaning::{
    screen::{self, Listed},
    windows::{Kind, Told, kind, rank},
};

fn number_after(text: &str, mark: &str) -> Option<f64> {
    text.split_once(mark)?.1.split([' ', ',']).next()?.parse().ok()
}

/// With the id of its app's main window.
fn replay(name: &str) -> (Listed, Told, Option<WindowId>) {
    let dump = load(&format!("aerospace/{name}.json5"));
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let id = WindowId(dump["Aero.axWindowId"].to_string().trim_matches('"').parse().unwrap());
    let apps = |which: &str| {
        let said = &dump["Aero.AXApp"][which];
        number_after(&text(said), "AxWindowId=").map(|id| WindowId(id as u64))
    };
    let [x, y, width, height] =
        ["x:", "y:", "w:", "h:"].map(|side| number_after(&text(&dump["AXFrame"]), side).unwrap());
    let layer = match &dump["Aero.windowLevel"] {
        level if level == "alwaysOnTopWindow" => 3,
        level => level.as_i64().unwrap_or(0) as i32,
    };
    let is_set = |name: &str| dump[name] == 1 || dump[name] == true || dump[name] == "Optional(1)";
    let told = Told {
        title: text(&dump["AXTitle"]),
        subrole: text(&dump["AXSubrole"]),
        is_modal: is_set("AXModal"),
        is_main: apps("AXMainWindow") == Some(id),
        is_key: apps("AXFocusedWindow") == Some(id),
    };
    (
        Listed { id, pid: 7, layer, bounds: screen::rect(x, y, width, height), ..Listed::default() },
        told,
        apps("AXMainWindow"),
    )
}

#[track_caller]
fn all_are(expected: Kind, names: &str) {
    for name in names.split_whitespace() {
        let (listed, told, _) = replay(name);
        assert_eq!(kind(&listed, Some(&told)), expected, "{name}");
    }
}

#[test]
#[ignore = "`tests/run recordings FOLDER` runs it"]
fn whatever_aerospace_manages_as_a_window_or_a_dialog_is_a_window() {
    let mut count = 0;
    for file in std::fs::read_dir(folder().join("aerospace")).unwrap() {
        let Some(name) =
            file.unwrap().file_name().to_str().unwrap().strip_suffix(".json5").map(str::to_owned)
        else {
            continue;
        };
        if load(&format!("aerospace/{name}.json5"))["Aero.AxUiElementWindowType"] != "popup" {
            all_are(Kind::Window, &name);
            count += 1;
        }
    }
    println!("{count} windows and dialogs");
    assert!(count > 50);
}

#[test]
#[ignore = "`tests/run recordings FOLDER` runs it"]
fn tooltips_badges_menus_and_high_windows_are_told_apart() {
    all_are(
        Kind::Scenery,
        "macos_capslock_popup_textedit macos_capslock_popup_safari macos_share_window_purple_pill_sublime
        firefox_mouse_hover_over_extensions_button xcode_build_succeeded_popup chrome_sharing_is_in_progress_popup
        emacs_child_frame_posframe slack_huddle_share_screen_draw_on_screen_fake_window",
    );
    all_are(Kind::Menu, "intellij_context_menu qutebrowser_context_menu");
    all_are(
        Kind::Window,
        "ghostty_config_error jetbrains_toolbox telegram_image_viewer intellij_quick_doc_popup raycast
        kitty_quick_access apple_followup_sign_in_to_a_new_device_confirmation xcode_open_quickly",
    );
}

/// A dump has one window, so the document behind it is added.
#[test]
#[ignore = "`tests/run recordings FOLDER` runs it"]
fn the_document_comes_before_what_lies_over_it() {
    let names = "chrome_find_in_page chrome_pip firefox_pip brave_pip microsoft_edge_pip outlook_reminder
        finder_quick_look firefox_mouse_hover_over_tab chrome_extensions_popup emacs_child_frame_corfu";
    for name in names.split_whitespace() {
        let (over, told, main) = replay(name);
        let id = main.filter(|main| *main != over.id).unwrap_or(WindowId(1));
        let document = Listed { id, layer: 0, bounds: Rect::new(0, 0, 1_400, 900), ..over.clone() };
        let of_document = Told { is_main: main == Some(id), ..Told::default() };
        let on_screen = [over.clone(), document.clone()];
        assert!(
            rank(&document, Some(&of_document), &on_screen) < rank(&over, Some(&told), &on_screen),
            "{name}"
        );
    }
}
