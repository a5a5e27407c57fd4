//! A desktop on which everything is allowed, for whole tasks that are judged by the files that they leave.

use std::{fs, path::PathBuf};

use crate::{ALLOW_ALL, Desktop, Foreclick, Process, wait_until};

pub struct Workplace {
    pub foreclick: Foreclick,
    pub desktop: Desktop,
}

impl Workplace {
    pub fn start() -> Self {
        Self::on(Desktop::start())
    }

    pub fn on(desktop: Desktop) -> Self {
        Self { foreclick: Foreclick::up(&desktop, ALLOW_ALL), desktop }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.desktop.home().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.file(name).parent().unwrap()).unwrap();
        fs::write(self.file(name), text).unwrap();
    }

    #[track_caller]
    pub fn open(&self, app: &str, arguments: &[&str], label: &str) -> Process {
        let process = self.desktop.launch(app, arguments);
        self.foreclick.run(&["wait", label, "--app", app, "--timeout", "60"]).ok();
        process
    }

    #[track_caller]
    pub fn does(&self, app: &str, steps: &[&[&str]]) {
        for step in steps {
            match step {
                ["wait", rest @ ..] => {
                    self.foreclick.run(&[&["wait", "--app", app, "--timeout", "60"], rest].concat()).ok()
                }
                _ => self.foreclick.run(&[&["do", "--app", app], *step].concat()).ok(),
            };
        }
    }

    #[track_caller]
    pub fn ends_with(&self, name: &str, text: &str) {
        wait_until(&format!("{name} to have {text:?}"), || {
            fs::read_to_string(self.file(name)).is_ok_and(|saved| saved.contains(text))
        });
    }
}
