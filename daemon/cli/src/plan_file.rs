//! Reads a plan's TOML. Every mistake is told with its line.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    ops::Range,
    path::Path,
};

use foreclick_proto::{
    Reason,
    home::decode_text,
    options::{Action, Condition, Filter, Names, Query, Shape, Step, seconds},
    toml_advice,
    v1::{self as pb, Error},
};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use toml::{Spanned, Value};

use crate::Result;

const VERSIONS: std::ops::RangeInclusive<i64> = 1..=2;
const MAX_BYTES: u64 = 128 << 10;

type Table = BTreeMap<String, Spanned<Value>>;

/// The part that is read first, since another version may have other keys.
#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    desktop: Option<String>,
    description: Option<String>,
    app: Option<Spanned<Value>>,
    window: Option<Spanned<Value>>,
    step: Option<Vec<Spanned<Table>>>,
}

#[derive(Deserialize, JsonSchema)]
struct ActionStep {
    #[serde(rename = "do")]
    instruction: Option<String>,
    #[serde(flatten)]
    filter: Filter,
    #[serde(flatten)]
    action: Action,
    #[serde(default)]
    may_do_nothing: bool,
}

#[derive(Deserialize, JsonSchema)]
struct WaitStep {
    wait: String,
    #[serde(flatten)]
    filter: Filter,
    #[serde(default)]
    gone: bool,
    value: Option<String>,
    timeout: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct ExpectStep {
    expect: String,
    #[serde(flatten)]
    filter: Filter,
    value: String,
    timeout: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct ReadStep {
    read: String,
    #[serde(flatten)]
    filter: Filter,
    #[serde(rename = "as")]
    column: Option<String>,
    timeout: Option<u32>,
}

fn job_step(step: impl Into<Step>) -> pb::JobStep {
    pb::JobStep { step: Some(step.into().into()), ..pb::JobStep::default() }
}

impl From<ActionStep> for Step {
    fn from(ActionStep { instruction, filter, mut action, may_do_nothing }: ActionStep) -> Self {
        // In a plan, a key's case means nothing.
        action.key = action.key.map(|key| key.to_ascii_lowercase());
        Self { query: Query { instruction, filter }, action, wait: None, may_do_nothing }
    }
}

impl From<WaitStep> for Step {
    fn from(WaitStep { wait, filter, gone, value, timeout }: WaitStep) -> Self {
        Self {
            query: Query { instruction: Some(wait), filter },
            action: Action::default(),
            wait: Some(Condition { gone, value, timeout_secs: timeout }),
            may_do_nothing: false,
        }
    }
}

#[derive(Debug)]
pub struct Plan {
    pub version: i64,
    pub desktop: Option<String>,
    pub description: Option<String>,
    /// Each with the number of its line.
    pub steps: Vec<(usize, pb::JobStep)>,
}

pub fn read(file: &Path) -> Result<Plan> {
    let failed = |cause: String| {
        Error::new(
            Reason::BadRequest,
            format!("{} cannot be read: {cause}", file.display()),
            "Give a plan, which is a small TOML file in UTF-8.",
        )
    };
    let bytes = read_bytes(file).map_err(|error| failed(error.to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(failed(format!("it is larger than {} KiB", MAX_BYTES >> 10)));
    }
    let text = decode_text(&bytes).ok_or_else(|| failed("it is neither UTF-8 nor UTF-16".to_owned()))?;
    Source { name: &file.display().to_string(), text: &text }.plan()
}

fn read_bytes(file: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if file == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

struct Source<'a> {
    name: &'a str,
    text: &'a str,
}

impl Source<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count()
    }

    fn mistake(&self, span: Range<usize>, problem: &str, hint: &str) -> Error {
        Error::new(Reason::BadRequest, format!("{}, line {}: {problem}", self.name, self.line(span)), hint)
    }

    fn syntax_mistake(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or_default();
        let line = self.text.lines().nth(self.line(span.clone()) - 1).unwrap_or_default();
        // The parser would blame the key that such a space stands beside.
        let is_odd = |it: char| (it.is_whitespace() && !it.is_ascii()) || it == '\u{200b}';
        if let Some(space) =
            line.split(['"', '\'', '#']).next().and_then(|start| start.chars().find(|it| is_odd(*it)))
        {
            let problem = format!("there is a no-break or other special space (U+{:04X})", u32::from(space));
            return self.mistake(span, &problem, "Type a plain space in its place.");
        }
        self.mistake(span, error.message(), toml_advice(line).unwrap_or("Correct the TOML there."))
    }

    fn plan(&self) -> Result<Plan> {
        let header: Header = toml::from_str(self.text).map_err(|error| self.syntax_mistake(&error))?;
        let version = header.version.map_or(Ok(1), |it| self.version(&it))?;
        let layout = "Start each step with a line `[[step]]`.";
        let plan: PlanFile = toml::from_str(self.text)
            .map_err(|error| self.mistake(error.span().unwrap_or_default(), error.message(), layout))?;
        let tables = plan.step.ok_or_else(|| self.mistake(0..0, "the plan has no list of steps", layout))?;
        let action_shape = Shape::<ActionStep>::new(Names::Options);
        let wait_shape = Shape::<WaitStep>::new(Names::Options);
        let mut steps = Vec::new();
        for mut table in tables {
            let keys = table.get_mut();
            if !keys.contains_key("app") && !keys.contains_key("window") {
                keys.extend(plan.app.clone().map(|app| ("app".to_owned(), app)));
                keys.extend(plan.window.clone().map(|window| ("window".to_owned(), window)));
            }
            let line = self.line(table.span());
            let keys = table.get_mut();
            let newer = ["expect", "read", "risky"].into_iter().find_map(|key| keys.get_key_value(key));
            if let Some((key, value)) = newer.filter(|_| version < 2) {
                let problem = format!("`{key}` needs a plan of version 2");
                return Err(self.mistake(value.span(), &problem, "Write `version = 2` at the top."));
            }
            let step = if keys.contains_key("wait") {
                job_step(self.step(&table, &wait_shape)?)
            } else if keys.contains_key("expect") {
                let ExpectStep { expect, filter, value, timeout } =
                    self.step(&table, &Shape::new(Names::Options))?;
                let wait = WaitStep { wait: expect, filter, gone: false, value: Some(value), timeout };
                pb::JobStep { expect: true, ..job_step(wait) }
            } else if keys.contains_key("read") {
                let ReadStep { read, filter, column, timeout } =
                    self.step(&table, &Shape::new(Names::Options))?;
                let read_as = Some(column.unwrap_or_else(|| read.clone()));
                pb::JobStep {
                    read_as,
                    ..job_step(WaitStep { wait: read, filter, gone: false, value: None, timeout })
                }
            } else {
                let is_risky = |it: Spanned<Value>| {
                    it.get_ref().as_bool().ok_or_else(|| {
                        self.mistake(it.span(), "`risky` must be true or false", "Correct that line.")
                    })
                };
                let risky = keys.remove("risky").map_or(Ok(false), is_risky)?;
                pb::JobStep { risky, ..job_step(self.step(&table, &action_shape)?) }
            };
            steps.push((line, step));
        }
        Ok(Plan { version, desktop: plan.desktop, description: plan.description, steps })
    }

    fn version(&self, written: &Spanned<Value>) -> Result<i64> {
        let (problem, hint) = match written.get_ref() {
            Value::Integer(known) if VERSIONS.contains(known) => return Ok(*known),
            Value::String(text) if text.trim().parse().is_ok_and(|it| VERSIONS.contains(&it)) => (
                "the version is in quotes, and must be a number",
                format!("Write `version = {}`, with no quotes.", text.trim()),
            ),
            _ => (
                "this release knows only the versions 1 and 2",
                "Write `version = 2`, or install a newer Foreclick.".to_owned(),
            ),
        };
        Err(self.mistake(written.span(), problem, &hint))
    }

    fn step<T: JsonSchema + DeserializeOwned>(&self, table: &Spanned<Table>, shape: &Shape<T>) -> Result<T> {
        let wrong = |span, problem: &str| self.mistake(span, problem, "Correct that line.");
        let mut fields = serde_json::Map::new();
        for (key, value) in table.get_ref() {
            let field = match value.get_ref() {
                // As it was written, so that the window 0x2a does not become 42.
                Value::Integer(_) if shape.takes_text(key) => json!(self.text[value.span()]),
                Value::String(time) if key == "timeout" => {
                    json!(
                        seconds(time)
                            .map_err(|how| wrong(value.span(), &format!("`timeout` is no time; {how}")))?
                    )
                }
                // JSON would make it null, which means that it was left out.
                Value::Float(number) if !number.is_finite() => {
                    return Err(wrong(
                        value.span(),
                        &format!("`{key}` cannot be {number}, unless in quotes"),
                    ));
                }
                other => json!(other),
            };
            fields.insert(key.clone(), field);
        }
        shape.read(fields.into()).map_err(|mismatch| {
            let value = mismatch.path.first().and_then(|key| table.get_ref().get(key));
            let hint =
                "Correct that line. A step may also be a `wait`, or in version 2 an `expect` or a `read`.";
            self.mistake(value.map_or(table.span(), Spanned::span), &mismatch.to_string(), hint)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(text: &str) -> Result<Vec<(usize, pb::Step)>> {
        Source { name: "p", text }
            .plan()
            .map(|plan| plan.steps.into_iter().map(|(line, it)| (line, it.step.unwrap())).collect())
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
    fn a_bare_whole_number_is_text_as_it_was_written() {
        for written in ["7", "-0", "+5", "1_000", "0x2A", "0o17"] {
            let plan = format!(
                "app = {written}\nstep = [{{ text = {written} }}, {{ wait = {written}, value = {written} }}]"
            );
            let [(_, typing), (_, waiting)] = steps(&plan).unwrap().try_into().unwrap();
            assert_eq!(typing.query.unwrap().app_name(), written);
            assert_eq!(typing.action.unwrap().text(), written);
            assert_eq!(waiting.query.unwrap().instruction(), written);
            assert_eq!(waiting.wait.unwrap().value(), written);
        }
    }

    #[test]
    fn a_capital_is_the_same_key_as_its_small_letter() {
        assert_eq!(steps("step = [{ key = 'F' }]").unwrap(), steps("step = [{ key = 'f' }]").unwrap());
    }

    #[test]
    fn a_mistake_is_told_with_its_line() {
        for (text, line, problem) in [
            ("[[step]]\ndo = 'a'\n[[step]]\ntxet = 'b'", 4, "txet"),
            ("[[step]]\nwait = 'a'\nkey = 'b'", 3, "key"),
            ("[[step]]\n\ndo = Save", 3, "quote"),
            ("[[step]]\ndo = 'a'\ndo = 'b'", 3, "duplicate"),
            ("\nversion = 3\n[[step]]\ndo = 'a'", 2, "version"),
            ("\n[step]\ndo = 'a'", 2, "[[step]]"),
            ("[[step]]\ntext = 1.50", 2, "in quotes"),
            ("[[step]]\ntext = nan", 2, "in quotes"),
            ("[[step]]\ntext = 2024-01-02", 2, "in quotes"),
            ("\napp = true\n[[step]]\ndo = 'a'", 2, "in quotes"),
            ("\napps = 'a'\n[[step]]\ndo = 'a'", 2, "apps"),
            ("[[step]]\nwait = 'a'\ntimeout = 'soon'", 3, "90s"),
            ("[[step]]\ndo = 'a'\namount = -1", 3, "whole number"),
            ("[[step]]\ndo = 'a'\nhint_rect = { x = 1, left = 2 }", 3, "left"),
            ("version = '1'", 1, "is in quotes"),
            ("[[step]]\ndo\u{a0}= 'a'", 2, "line 2: there is a no-break"),
            ("[[step]]\nread = 'a'", 2, "version 2"),
            ("version = 2\n[[step]]\nexpect = 'a'", 2, "value"),
            ("version = 2\n[[step]]\ndo = 'a'\nrisky = 'yes'", 4, "true or false"),
            ("```toml\n[[step]]\ndo = 'a'\n```", 1, "backticks"),
            ("[[step]]\ndo =\u{a0}'a'", 2, "no-break"),
            ("[[step]]\ndo = “Save”", 2, "curly"),
            ("[[step]]\ntext = \"C:\\Users\"", 2, "single quotes"),
            ("", 1, "no list"),
        ] {
            let error = steps(text).unwrap_err().to_string();
            assert!(error.starts_with(&format!("p, line {line}:")) && error.contains(problem), "{error}");
        }
    }
}
