//! A form for customers, a workbook of them, and the plan that enters one.

use std::{collections::HashMap, fs};

use serde_json::Value;

use crate::{Desktop, Kit, Running, Sampler, repository, wait_until};

pub struct Office {
    pub app: Sampler,
    /// What the app should store for each row.
    pub expected: Vec<Value>,
    stored: Vec<Value>,
    command: [String; 4],
}

impl Office {
    pub fn new(kit: Kit, rows: usize, config: &str) -> Self {
        let page = HashMap::from([("PAGE".to_owned(), "customers.html".to_owned())]);
        let app = Sampler::on(Desktop::start(), kit, config, &page);
        let file = |name: &str| app.desktop.home().join(name).display().to_string();
        let fixture = |name: &str| repository().join("tests/fixtures").join(name).display().to_string();
        let command =
            ["plan".to_owned(), file("customers.toml"), "--rows".to_owned(), file("customers.xlsx")];
        let plan = fs::read_to_string(fixture("customers.toml")).unwrap();
        fs::write(&command[1], format!("window = '{}'\n{plan}", app.window_id)).unwrap();
        let (script, count) = (fixture("customers_workbook.py"), rows.to_string());
        let writer = [&*script, &command[3], &count];
        let expected = app
            .desktop
            .run("/usr/bin/python3", &writer)
            .lines()
            .map(|it| serde_json::from_str(it).unwrap())
            .collect();
        Self { app, expected, stored: Vec::new(), command }
    }

    pub fn file(&self, name: &str) -> String {
        self.app.desktop.home().join(name).display().to_string()
    }

    pub fn command(&self) -> [&str; 4] {
        self.command.each_ref().map(String::as_str)
    }

    pub fn start(&self, more: &[&str]) -> Running {
        self.app.foreclick.start(&[&self.command(), more].concat())
    }

    /// Returns the question.
    pub fn approve(&self) -> Value {
        let question = self.app.foreclick.armed_question();
        self.app.foreclick.run(&["approve", question["approval_id"].as_str().unwrap()]).ok();
        question
    }

    /// All that the app has stored, once that is at least so many rows.
    pub fn stored(&mut self, rows: usize) -> Vec<Value> {
        wait_until("the app to store its rows", || {
            self.stored
                .extend(self.app.logged().iter().map(|line| serde_json::from_str::<Value>(line).unwrap()));
            self.stored.len() >= rows
        });
        self.stored.clone()
    }
}
