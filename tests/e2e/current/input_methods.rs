//! Any text arrives while a Korean input method is on, and that is on afterwards.

use rig::{Wayland::*, *};

use super::environment;

fn says(desktop: &Desktop, program: &str, arguments: &[&str]) -> String {
    String::from_utf8(desktop.command(program).args(arguments).output().unwrap().stdout)
        .unwrap()
        .trim()
        .to_owned()
}

/// `switch_on` makes the person's `a` a `ㅁ`.
fn text_gets_past(
    desktop: Desktop,
    module: &str,
    switch_on: impl Fn(&Sampler),
    is_on_again: impl Fn(&Sampler) -> bool,
) {
    let has_its_own = desktop.wayland == Some(Gnome) && module == "ibus";
    let modules = environment(&[
        ("QT_IM_MODULE", module),
        ("GTK_IM_MODULE", if has_its_own { "wayland" } else { module }),
    ]);
    let mut app = Sampler::on(desktop, Kit::QT6, ALLOW_ALL, &modules);
    for kit in [Kit::QT6, Kit::GTK4, Kit::CHROMIUM, Kit::FIREFOX] {
        eprintln!("{kit:?}");
        app.switch_to(kit, &modules);
        app.run("do", &["City", "--action", "focus"]).ok();
        switch_on(&app);
        for text in ["Seoul, 2F", "서울역 Exit é"] {
            let setting = ["City", "--action", "set_value", "--text", text];
            assert_eq!(app.does(&setting, &format!("text City {text}"))["result"]["effect"], "verified");
        }
        wait_until("the input method to be on again", || is_on_again(&app));
    }
}

fn past_fcitx(kind: Wayland) {
    let fcitx = repository().join("tests/fixtures/korean-fcitx");
    let fcitx = fcitx.to_str().unwrap();
    let desktop = match kind {
        Kde => Desktop::with(Some(Kde), &[("COMPOSITOR", "kde"), ("INPUT_METHOD", fcitx)]),
        _ => Desktop::wayland(kind, 1),
    };
    let _fcitx = (kind != Kde).then(|| desktop.launch(fcitx, &[]));
    wait_until("Fcitx", || !says(&desktop, "fcitx5-remote", &["--check"]).is_empty());
    let is_on = |app: &Sampler| says(&app.desktop, "fcitx5-remote", &["--check"]) == "2";
    let switch_on = |app: &Sampler| {
        wait_until("Hangul", || {
            says(&app.desktop, "fcitx5-remote", &["-o"]);
            is_on(app)
        })
    };
    text_gets_past(desktop, "fcitx", switch_on, is_on);
}

#[test]
#[ignore = "tests/run current runs it"]
fn fcitx_on_kde() {
    past_fcitx(Kde);
}

#[test]
#[ignore = "tests/run current runs it"]
fn fcitx_on_gnome() {
    past_fcitx(Gnome);
}

#[test]
#[ignore = "tests/run current runs it"]
fn ibus_on_kde() {
    let mut desktop = Desktop::wayland(Kde, 1);
    desktop.environment.insert("GSETTINGS_BACKEND".into(), "keyfile".into());
    desktop.run("gsettings", &["set", "org.freedesktop.ibus.engine.hangul", "initial-input-mode", "hangul"]);
    let _ibus = desktop.launch("ibus-daemon", &["--panel", "disable"]);
    let is_on = |desktop: &Desktop| says(desktop, "ibus", &["engine"]) == "hangul";
    wait_until("IBus", || {
        says(&desktop, "ibus", &["engine", "hangul"]);
        is_on(&desktop)
    });
    text_gets_past(desktop, "ibus", |_| {}, |app| is_on(&app.desktop));
}

#[test]
#[ignore = "tests/run current runs it"]
fn ibus_on_gnome() {
    let desktop = Desktop::wayland(Gnome, 1);
    desktop.run("gsettings", &["set", "org.gnome.desktop.input-sources", "sources", "[('ibus', 'hangul')]"]);
    let mode = |app: &Sampler| {
        let mode =
            "Main.inputMethod._inputSourceManager.currentSource.properties?.get(0).get_state() ?? null";
        app.screen.compositor.as_ref().unwrap().shell(mode)
    };
    let switch_on = |app: &Sampler| {
        wait_until("the engine", || !mode(app).is_null());
        if mode(app) == 0 {
            app.screen.press("hangul");
        }
        wait_until("Hangul", || mode(app) == 1);
    };
    text_gets_past(desktop, "ibus", switch_on, |app| mode(app) == 1);
}
