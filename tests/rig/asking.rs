//! Counts how often the person is asked, by playing a task's steps under grants in place of its allow rule.

use std::{cell::RefCell, fs};

use serde_json::Value;

use crate::{ALLOW_ALL, Foreclick, Running, wait_until};

#[derive(Default)]
pub struct Asking {
    pub steps: usize,
    /// Each question, as `foreclick approvals` gives it.
    pub questions: Vec<Value>,
    /// The answers that the person gave from now on, as they are stored.
    pub answers: Option<Vec<u8>>,
    granted: Vec<String>,
}

thread_local! {
    static ASKING: RefCell<Option<Asking>> = const { RefCell::new(None) };
}

fn with<T>(work: impl FnOnce(&mut Asking) -> T) -> Option<T> {
    ASKING.with_borrow_mut(|asking| asking.as_mut().map(work))
}

/// An answer is for one site, so a page is served at the same address in both runs.
pub(crate) fn port() -> Option<u32> {
    with(|_| 20_000 + std::process::id() % 10_000)
}

impl Asking {
    /// Runs a task in a home that starts with these answers. The person says yes from now on wherever they can.
    pub fn during(task: fn(), answers: Option<Vec<u8>>) -> Self {
        ASKING.set(Some(Self { answers, ..Self::default() }));
        task();
        ASKING.take().unwrap()
    }
}

impl Foreclick {
    /// Returns the configuration to start with.
    pub(crate) fn prepare_for_counting(&self, config: &str) -> String {
        let Some(answers) = with(|asking| asking.answers.clone()) else { return config.to_owned() };
        if let Some(answers) = answers {
            fs::write(self.home.state_dir.join("answers.json"), answers).unwrap();
        }
        config.replace(ALLOW_ALL, "")
    }

    pub(crate) fn start_counted(&self, arguments: &[&str], start: impl FnOnce() -> Running) -> Running {
        let Some(granted) = with(|asking| asking.granted.clone()).filter(|_| arguments[0] == "do") else {
            return start();
        };
        for window in self.run(&["windows"]).ok()["windows"].as_array().unwrap() {
            let app = window["app_name"].as_str().unwrap().to_owned();
            if !granted.contains(&app) {
                self.run(&["grant", "--app", &app]).ok();
                with(|asking| asking.granted.push(app));
            }
        }
        with(|asking| asking.steps += 1);
        let mut running = start();
        wait_until("the step to end", || {
            let question = self.run(&["approvals"]).ok()["approvals"][0].clone();
            if let Some(id) = question["approval_id"].as_str() {
                let always = (question["rememberable"] == true).then_some("--always");
                self.run(&[&["approve", id], always.as_slice()].concat()).ok();
                with(|asking| asking.questions.push(question));
            }
            !running.is_waiting()
        });
        with(|asking| asking.answers = fs::read(self.home.state_dir.join("answers.json")).ok());
        running
    }
}
