//! A plan that repeats what was done in some runs.

use std::{fs, io::Write, path::Path};

use foreclick_proto::{
    Reason,
    home::file_error,
    template,
    v1::{self as pb, Error},
};
use serde_json::{Map, Value, json};

use crate::{Cli, Result, output::one_line};

/// The keys of a step, in the order in which they are written.
const KEYS: &str = "do wait role exact action text key menu script to direction amount at to_at to_window via hold caret \
    occurrence gone value timeout risky may_do_nothing app";

const MASK: &str = "[masked:";

/// A window may take this long to show a control.
const WINDOW_SECS: u32 = 30;

/// A longer text would not fit in the question.
const MAX_TEXT_CHARS: usize = 400;

type Keys = Map<String, Value>;

#[derive(Default)]
struct Draft {
    /// Each with a remark for the person.
    steps: Vec<(Keys, Option<&'static str>)>,
    columns: Vec<String>,
}

impl Draft {
    /// A new column, named after a control.
    fn column(&mut self, label: &str) -> String {
        let words: Vec<&str> =
            label.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).take(4).collect();
        let base = if words.is_empty() || label.contains(MASK) { "Text".to_owned() } else { words.join(" ") };
        let mut names = std::iter::once(base.clone()).chain((2..).map(|number| format!("{base} {number}")));
        let name = names
            .find(|name| !self.columns.iter().any(|it| it.eq_ignore_ascii_case(name)))
            .unwrap_or_default();
        self.columns.push(name.clone());
        format!("{{{{{name}}}}}")
    }

    /// The text as a template, with a column for each masked value. One that is all of it is named after `label`.
    fn unmasked(&mut self, text: &str, label: Option<&str>) -> String {
        let mut parts = text.split(MASK);
        let start = parts.next().unwrap_or_default();
        let mut written = template::escape(start);
        for part in parts {
            let (kind, rest) = part.split_once(']').unwrap_or(("text", part));
            let is_all =
                start.is_empty() && text.ends_with(']') && text.matches(MASK).count() == 1 && rest.is_empty();
            written += &self.column(label.filter(|it| is_all && !it.is_empty()).unwrap_or(kind));
            written += &template::escape(rest);
        }
        written
    }

    fn add(&mut self, step: &pb::RunStep, before: Option<&pb::RunStep>) {
        let Ok(Value::Object(mut keys)) = serde_json::from_str(&step.plan_step) else {
            return self.steps.push((
                Keys::new(),
                Some("A step was left out here: a command, or one whose control has no lasting name."),
            ));
        };
        let mut remark =
            keys.remove("unsure").map(|_| "No name was found that fits only this control. Check this step.");
        remark = remark.or(keys
            .remove("counted")
            .map(|_| "This control is named by its place, so the step depends on the order of its twins."));
        let is_too_long =
            keys.get("text").and_then(Value::as_str).is_some_and(|it| it.chars().count() > MAX_TEXT_CHARS);
        if is_too_long {
            keys.remove("text");
        }
        for key in ["do", "wait", "text", "menu", "value"] {
            if let Some(Value::String(text)) = keys.get_mut(key) {
                *text = self.unmasked(text, ["text", "value"].contains(&key).then_some(&step.label));
            }
        }
        if step.withheld && step.action == "key" {
            remark = Some("The key was not recorded, as it may be a part of a password. Add it.");
        } else if step.withheld || is_too_long {
            keys.insert("text".to_owned(), self.column(&step.label).into());
        }
        let is_a_wait = step.action.starts_with("wait");
        let is_in_an_app = !["launch", "read_clipboard", "set_clipboard"].contains(&step.action.as_str());
        keys.extend((is_in_an_app && !step.app.is_empty()).then(|| ("app".to_owned(), json!(step.app))));
        keys.extend(step.saw_nothing.then(|| ("may_do_nothing".to_owned(), json!(true))));
        if is_a_wait {
            keys.entry("wait").or_insert(json!(""));
            let timeout = keys.get("timeout").and_then(Value::as_u64).unwrap_or(0).max(WINDOW_SECS.into());
            keys.insert("timeout".to_owned(), json!(timeout));
        }
        let has_another_window = |it: &pb::RunStep| it.action == "launch" || !it.opened.is_empty();
        if !is_a_wait && is_in_an_app && before.is_some_and(has_another_window) {
            self.steps.push((wait_for(&keys, step), None));
        }
        if step.action != "read_clipboard" {
            self.steps.push((keys, remark));
        }
    }

    fn text(mut self, desktop: &str) -> String {
        let mut apps: Vec<Value> =
            self.steps.iter().filter_map(|(keys, _)| keys.get("app").cloned()).collect();
        apps.dedup();
        let needs_none = |keys: &Keys| !keys.is_empty() && !keys.contains_key("app");
        let mut text = "version = 2\n".to_owned();
        if !desktop.is_empty() {
            text += &line("desktop", &json!(desktop));
        }
        if let ([only], false) = (&apps[..], self.steps.iter().any(|(keys, _)| needs_none(keys))) {
            text += &line("app", only);
            self.steps.iter_mut().for_each(|(keys, _)| drop(keys.remove("app")));
        }
        for (keys, remark) in &self.steps {
            text += "\n";
            text.extend(remark.map(|remark| format!("# {remark}\n")));
            text += if keys.is_empty() { "" } else { "[[step]]\n" };
            text.extend(KEYS.split_whitespace().filter_map(|key| Some(line(key, keys.get(key)?))));
        }
        text
    }
}

/// A wait for the control of a step that comes after a new window.
fn wait_for(keys: &Keys, step: &pb::RunStep) -> Keys {
    let first_menu = keys.get("menu").and_then(Value::as_str).and_then(|path| path.split(" > ").next());
    let name = keys.get("do").filter(|_| keys.contains_key("exact")).and_then(Value::as_str).or(first_menu);
    // Without a whole label, any control of its kind will do.
    let role = Some(&step.role)
        .filter(|role| first_menu.is_none() && !["window", "dialog", "command"].contains(&role.as_str()));
    let wait = json!({
        "wait": name.unwrap_or_default(),
        "exact": name.map(|_| true),
        "role": role,
        "timeout": WINDOW_SECS,
        "app": keys.get("app"),
    });
    wait.as_object()
        .into_iter()
        .flatten()
        .filter(|(_, it)| !it.is_null())
        .map(|(key, it)| (key.clone(), it.clone()))
        .collect()
}

fn line(key: &str, value: &Value) -> String {
    // JSON's strings are TOML's too, once the characters that a terminal would obey are escaped.
    format!("{key} = {}\n", crate::output::json_line(value))
}

pub fn write(cli: &Cli, runs: &[pb::GetRunResponse], file: &Path) -> Result<()> {
    let refusal = |cause: String, hint: &str| Err(Error::new(Reason::BadRequest, cause, hint));
    let about: Vec<pb::Run> = runs.iter().filter_map(|it| it.run.clone()).collect();
    if let Some(job) = about.iter().find(|it| it.kind == "job") {
        return refusal(
            format!("the run {} came from the plan {}", job.run_id, one_line(&job.name)),
            "Use that file.",
        );
    }
    if about.iter().any(|it| it.desktop != about[0].desktop) {
        return refusal("those runs were on different desktops".to_owned(), "Save each by itself.");
    }
    let mut steps: Vec<&pb::RunStep> = runs.iter().flat_map(|it| &it.steps).collect();
    steps.sort_by_key(|step| step.seq);
    steps.dedup_by_key(|step| step.seq);
    let mut draft = Draft::default();
    let mut before = None;
    for step in steps {
        if step.outcome == "done" {
            draft.add(step, before.replace(step));
        } else if step.outcome == "unknown" || (step.outcome == "failed" && step.dispatched != "none") {
            draft.steps.push((
                Keys::new(),
                Some("A step failed here after some of its input had gone out. It was left out."),
            ));
        }
    }
    let count = draft.steps.iter().filter(|(keys, _)| !keys.is_empty()).count();
    let (remarks, columns) =
        (draft.steps.iter().filter(|(_, remark)| remark.is_some()).count(), draft.columns.clone());
    if count == 0 {
        return refusal(
            "nothing was done in that run that a plan could repeat".to_owned(),
            "See `foreclick runs show`.",
        );
    }
    if file.exists() {
        return refusal(format!("{} exists", file.display()), "Give a new name, or remove it first.");
    }
    let text = draft.text(&about[0].desktop);
    let written = fs::File::create_new(file).and_then(|mut new| new.write_all(text.as_bytes()));
    written.map_err(|error| file_error("write", file, &error))?;
    let saved =
        json!({ "file": file.display().to_string(), "steps": count, "columns": columns, "remarks": remarks });
    cli.output.print(&saved, |_| {
        let mut lines = vec![format!("Wrote {count} steps to {}.", file.display())];
        lines.extend((!columns.is_empty()).then(|| {
            format!(
                "The record does not have these values, so give them with --set or --rows: {}.",
                columns.join(", ")
            )
        }));
        lines.extend((remarks > 0).then(|| "Read the remarks in it before you run it.".to_owned()));
        lines
    });
    Ok(())
}
