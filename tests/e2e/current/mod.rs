//! Today's desktops. `tests/run current` runs these in Debian 13.

mod file_choosers;
mod gnome;
mod input_methods;
mod kde;

use std::collections::HashMap;

use foreclick_proto::v1::Rect;
use rig::{Wayland::*, *};

use crate::{wayland, wrong_target};

fn environment(pairs: &[(&str, &str)]) -> HashMap<String, String> {
    pairs.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect()
}

fn fit_for_the_fixtures(mut desktop: Desktop) -> Desktop {
    // Chromium would multiply it with the screen's own scale.
    desktop.environment.remove("GDK_SCALE");
    desktop.environment.remove("GDK_DPI_SCALE");
    // Qt 5.15.15 has no tree on Wayland.
    desktop.environment.insert("QT_QPA_PLATFORM".into(), "xcb".into());
    desktop
}

/// Moves the window to the last monitor, if there are two.
fn move_across(app: &Sampler) -> bool {
    let [first, _] = app.desktop.monitor_widths()[..] else { return false };
    app.screen.place(app.window(), Rect { x: first + 90, y: 70, ..app.screen.bounds(app.window()) });
    true
}

fn every_toolkit_is_hit(desktop: Desktop) {
    let mut app = Sampler::on(desktop, Kit::PADDED, ALLOW_ALL, &HashMap::new());
    for label in ["Keep", "Apply", "Later", "A", "B", "C"] {
        app.does(&[label, "--exact"], &format!("press {label}"));
    }
    app.run("do", &["Ask"]).ok();
    app.wait_for("Agree");
    app.does(&["check Agree"], "check True");
    app.does(&["Reason", "--role", "text_field", "--text", "No 사유"], "text Reason No 사유");
    app.does(&["Yes"], "press Yes");
    let native =
        [Kit::GTK3, Kit::GTK4, Kit::QT6, Kit::CHROMIUM, Kit::FIREFOX].map(|kit| (kit, HashMap::new()));
    let x11 = [
        ("GDK_BACKEND", "x11"),
        ("XDG_SESSION_TYPE", "x11"),
        ("WAYLAND_DISPLAY", ""),
        ("QT_QPA_PLATFORM", "xcb"),
    ];
    let through_xwayland = [Kit::GTK3, Kit::QT6, Kit::CHROMIUM].map(|kit| (kit, environment(&x11)));
    let is_wayland = app.desktop.wayland.is_some();
    for (kit, environment) in native.into_iter().chain(through_xwayland.into_iter().filter(|_| is_wayland)) {
        eprintln!("{kit:?} {environment:?}");
        app.switch_to(kit, &environment);
        wayland::controls_are_hit(&app);
        app.does(&["set Colour to Blue"], "select Blue");
        if !kit.is_web() {
            app.does(&["--menu", "Tools > More > Deep"], "menu Deep");
        }
        if move_across(&app) {
            app.wait_for("Row 0");
            app.does(&["Row 1"], "press Row 1");
            app.does(&["set Colour to Green"], "select Green");
        }
    }
}

macro_rules! on_each {
    ($($name:ident: $wayland:expr, $scales:literal, $toolkit:ident;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            #[ignore = "tests/run current runs it"]
            fn the_main_job() {
                wayland::types_and_saves(Desktop::scaled($wayland, $scales));
            }

            #[test]
            #[ignore = "tests/run current runs it"]
            fn controls_are_hit() {
                every_toolkit_is_hit(Desktop::scaled($wayland, $scales));
            }

            #[test]
            #[ignore = "tests/run current runs it"]
            fn no_wrong_target() {
                wrong_target::run_suite(fit_for_the_fixtures(Desktop::scaled($wayland, $scales)), Toolkit::$toolkit);
            }
        }
    )*};
}

on_each! {
    x11_at_100: None, "1", Gtk;
    x11_at_125: None, "1.25", Qt;
    x11_at_200: None, "2", Chromium;
    gnome_at_100: Some(Gnome), "1", Qt;
    gnome_at_125: Some(Gnome), "1.25", Chromium;
    gnome_at_200: Some(Gnome), "2", Gtk;
    gnome_on_two_monitors: Some(Gnome), "1 1.25", Gtk;
    kde_at_100: Some(Kde), "1", Gtk;
    kde_at_125: Some(Kde), "1.25", Chromium;
    kde_at_200: Some(Kde), "2", Qt;
    kde_on_two_monitors: Some(Kde), "1 1.25", Gtk;
}
