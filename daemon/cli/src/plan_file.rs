//! Reads a plan's TOML. Every mistake is told with its line.

use std::{
    fs::File,
    io::{self, Read},
    ops::Range,
    path::Path,
};

use foreclick_proto::{
    Reason,
    home::decode_text,
    v1::{self as pb, Error},
};
use toml_edit::{Document, Item, TableLike, Value};

use crate::{Result, arguments::seconds, output::quoted};

const VERSION: i64 = 1;
const MAX_BYTES: u64 = 128 << 10;

const OF_PLAN: &[&str] = &["version", "app", "window", "step"];
const OF_ACTION: &[&str] = &[
    "do",
    "role",
    "app",
    "window",
    "action",
    "text",
    "key",
    "menu",
    "script",
    "to",
    "direction",
    "amount",
    "may_do_nothing",
];
const OF_WAIT: &[&str] = &["wait", "role", "app", "window", "gone", "value", "timeout"];

/// Each step with its line.
pub fn read(file: &Path) -> Result<Vec<(usize, pb::Step)>> {
    let failed = |cause: String| {
        Error::new(
            Reason::BadRequest,
            format!("{} cannot be read: {cause}", file.display()),
            "Give a plan, which is a small TOML file in UTF-8.",
        )
    };
    let source: io::Result<Box<dyn Read>> = if file == Path::new("-") {
        Ok(Box::new(io::stdin()))
    } else {
        File::open(file).map(|file| Box::new(file) as _)
    };
    let mut bytes = Vec::new();
    source
        .and_then(|source| source.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| failed(error.to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(failed(format!("it is larger than {} KiB", MAX_BYTES >> 10)));
    }
    let text = decode_text(&bytes).ok_or_else(|| failed("it is neither UTF-8 nor UTF-16".to_owned()))?;
    Source { name: &file.display().to_string(), text: &text }.steps()
}

struct Source<'a> {
    name: &'a str,
    text: &'a str,
}

impl Source<'_> {
    fn line(&self, span: Option<Range<usize>>) -> usize {
        1 + self.text.bytes().take(span.map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count()
    }

    fn mistake(&self, span: Option<Range<usize>>, problem: &str, hint: &str) -> Error {
        Error::new(Reason::BadRequest, format!("{}, line {}: {problem}", self.name, self.line(span)), hint)
    }

    fn check_keys(&self, table: &dyn TableLike, known: &[&str]) -> Result<()> {
        let Some((unknown, _)) = table.iter().find(|(key, _)| !known.contains(key)) else { return Ok(()) };
        let span = table.key(unknown).and_then(|key| key.span());
        Err(self.mistake(
            span,
            &format!("the key {} does not belong here", quoted(unknown)),
            &format!("Use: {}.", known.join(", ")),
        ))
    }

    fn get<T>(
        &self,
        table: &dyn TableLike,
        key: &str,
        kind: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let read = |item: &Item| {
            item.as_value().and_then(&read).ok_or_else(|| {
                self.mistake(item.span(), &format!("{key} must be {kind}"), "Correct its value.")
            })
        };
        table.get(key).map(read).transpose()
    }

    /// A whole number may be written bare.
    fn text(&self, table: &dyn TableLike, key: &str) -> Result<Option<String>> {
        let written = |value: &Value| value.as_integer().and_then(|_| self.text.get(value.span()?));
        self.get(table, key, "a text in quotes", |value| {
            value.as_str().or_else(|| written(value)).map(str::to_owned)
        })
    }

    fn flag(&self, table: &dyn TableLike, key: &str) -> Result<bool> {
        Ok(self.get(table, key, "true or false", Value::as_bool)?.unwrap_or(false))
    }

    fn steps(&self) -> Result<Vec<(usize, pb::Step)>> {
        let document = Document::parse(self.text)
            .map_err(|error| self.mistake(error.span(), error.message(), "Correct the TOML there."))?;
        let plan = document.as_table();
        self.get(plan, "version", "1, the only one that this release knows", |value| {
            value.as_integer().filter(|version| *version == VERSION)
        })?;
        self.check_keys(plan, OF_PLAN)?;
        let tables: Option<Vec<(_, &dyn TableLike)>> = match plan.get("step") {
            Some(Item::ArrayOfTables(tables)) => {
                Some(tables.iter().map(|table| (table.span(), table as _)).collect())
            }
            Some(Item::Value(Value::Array(values))) => {
                values.iter().map(|value| Some((value.span(), value.as_inline_table()? as _))).collect()
            }
            _ => None,
        };
        let tables = tables.ok_or_else(|| {
            self.mistake(
                plan.key("step").and_then(|key| key.span()),
                "the plan has no list of steps",
                "Start each step with a line `[[step]]`.",
            )
        })?;
        tables.into_iter().map(|(span, table)| Ok((self.line(span), self.step(table, plan)?))).collect()
    }

    fn step(&self, table: &dyn TableLike, plan: &dyn TableLike) -> Result<pb::Step> {
        let is_a_wait = table.contains_key("wait");
        self.check_keys(table, if is_a_wait { OF_WAIT } else { OF_ACTION })?;
        let (text, place) = (
            |key| self.text(table, key),
            if table.contains_key("app") || table.contains_key("window") { table } else { plan },
        );
        let query = pb::Query {
            instruction: text(if is_a_wait { "wait" } else { "do" })?,
            target_role: text("role")?,
            app_name: self.text(place, "app")?,
            window_id: self.text(place, "window")?,
            ..pb::Query::default()
        };
        let whole = |value: &Value| value.as_integer()?.try_into().ok();
        let action = pb::Action {
            action_type: text("action")?.unwrap_or_default(),
            text: text("text")?,
            key: text("key")?,
            menu: text("menu")?,
            script: text("script")?,
            to: text("to")?,
            direction: text("direction")?,
            amount: self.get(table, "amount", "a whole number", whole)?,
        };
        let timeout_secs = self.get(table, "timeout", "seconds, or a time such as \"2m\"", |value| {
            whole(value).or_else(|| seconds(value.as_str()?).ok())
        })?;
        let wait = pb::Condition { gone: self.flag(table, "gone")?, value: text("value")?, timeout_secs };
        Ok(pb::Step {
            query: Some(query),
            action: Some(action),
            wait: is_a_wait.then_some(wait),
            may_do_nothing: self.flag(table, "may_do_nothing")?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(text: &str) -> Result<Vec<(usize, pb::Step)>> {
        Source { name: "p", text }.steps()
    }

    #[test]
    fn steps_can_be_tables_or_a_list_and_take_the_plans_app() {
        let tables =
            steps("app = 'a'\n[[step]]\ndo = 7\n\n[[step]]\nwait = 'Done'\ntimeout = '1m'\nwindow = 0x2a")
                .unwrap();
        let listed =
            steps("app = 'a'\nstep = [{ do = '7' },\n\n\n{ wait = 'Done', timeout = 60, window = '0x2a' }]")
                .unwrap();
        assert_eq!(tables, listed);
        let apps: Vec<_> = tables
            .iter()
            .map(|(line, step)| (*line, step.query.as_ref().unwrap().app_name.as_deref()))
            .collect();
        assert_eq!(apps, [(2, Some("a")), (5, None)]);
    }

    #[test]
    fn a_mistake_is_told_with_its_line() {
        for (text, line, problem) in [
            ("[[step]]\ndo = 'a'\n[[step]]\ntxet = 'b'", 4, "txet"),
            ("[[step]]\nwait = 'a'\nkey = 'b'", 3, "key"),
            ("[[step]]\n\ndo = Save", 3, "quote"),
            ("[[step]]\ndo = 'a'\ndo = 'b'", 3, "duplicate"),
            ("\nversion = 2\n[[step]]\ndo = 'a'", 2, "version"),
            ("\n[step]\ndo = 'a'", 2, "[[step]]"),
            ("[[step]]\ntext = 1.50", 2, "in quotes"),
            ("", 1, "no list"),
        ] {
            let error = steps(text).unwrap_err().to_string();
            assert!(error.starts_with(&format!("p, line {line}:")) && error.contains(problem), "{error}");
        }
    }
}
