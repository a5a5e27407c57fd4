//! The Windows programs, under Wine on a private desktop.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    sync::{Mutex, MutexGuard, PoisonError},
};

use serde_json::Value;

use crate::{Desktop, Foreclick, Process, Screen, wait_for};

/// A prefix has one server, and that has one display.
static PREFIX: Mutex<()> = Mutex::new(());

pub struct Wine {
    pub screen: Screen,
    _compositor: Process,
    pub desktop: Desktop,
    _turn: MutexGuard<'static, ()>,
}

/// Where `tests/run cross` has put something.
pub fn built(path: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().ancestors().nth(3).unwrap().join(path);
    assert!(path.exists(), "{} is missing; run these tests with `tests/run cross`", path.display());
    path
}

pub fn wine_program(name: &str) -> PathBuf {
    built(&format!("x86_64-pc-windows-gnu/debug/{name}.exe"))
}

pub fn windows_path(path: &Path) -> String {
    format!("Z:{}", path.to_str().unwrap().replace('/', "\\"))
}

impl Wine {
    pub fn start() -> Self {
        let (turn, mut desktop) = (PREFIX.lock().unwrap_or_else(PoisonError::into_inner), Desktop::start());
        let prefix = built("cross-tools/wine");
        let settings = [
            ("WINEPREFIX", prefix.to_str().unwrap()),
            ("WINEDEBUG", "-all"),
            ("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe="),
        ];
        desktop.environment.extend(settings.map(|(name, value)| (name.to_owned(), value.to_owned())));
        // Windows always has one. Without it, a window's picture would have holes where the outline is.
        let compositor = desktop.launch("xcompmgr", &[]);
        // Wine's own processes keep the streams of the first program, whose output would then never end.
        desktop.launch("wineserver", &["--persistent=60"]).0.wait().unwrap();
        assert!(desktop.launch("wine", &["cmd", "/c", "exit"]).0.wait().unwrap().success());
        Self { screen: Screen::open(&desktop), _compositor: compositor, desktop, _turn: turn }
    }

    pub fn foreclick(&self, config: &str) -> Foreclick {
        let mut foreclick = Foreclick::new(&self.desktop.environment);
        foreclick.is_under_wine = true;
        foreclick.environment.insert("FORECLICK_HOME".into(), windows_path(&foreclick.home.config_dir));
        foreclick.brought_up(config)
    }

    /// Notepad with a new file of this name in the desktop's home, and its window.
    pub fn notepad(&self, foreclick: &Foreclick, file: &str) -> (Process, Value) {
        let path = self.desktop.home().join(file);
        // With this mark, Notepad saves it as UTF-8.
        std::fs::write(&path, "\u{feff}>").unwrap();
        let notepad = self.desktop.launch("wine", &["notepad", &windows_path(&path)]);
        let window = wait_for("Notepad's window", || {
            let is_it =
                |it: &&Value| it["window_title"].as_str().unwrap().contains(file) && it["focused"] == true;
            foreclick.run(&["windows"]).ok()["windows"].as_array()?.iter().find(is_it).cloned()
        });
        (notepad, window)
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        for order in ["--kill", "--wait"] {
            let _ = self.desktop.command("wineserver").arg(order).stderr(Stdio::null()).status();
        }
    }
}
