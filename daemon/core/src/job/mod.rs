//! A plan that is run for each row of a sheet.

mod progress;

use std::collections::HashSet;

pub use progress::{Decision, Progress, RowResult};

use crate::{
    Error, Reason, Result,
    action::{Action, ActionType, label, typeable},
    crypto::digest,
    plan::{HIDDEN, Names, Step, Work, lines_of, shown},
    privacy::names_a_password,
    rank::{Variable, filled},
    template,
    text::{clip, plain, quote},
};

pub const MAX_STEPS: usize = 200;
pub const MAX_ROWS: usize = 50_000;
pub const MAX_COLUMNS: usize = 100;

/// Half of a page of the caption.
const MAX_STEP_LINES: usize = 12;
const SHOWN_CELL_CHARS: usize = 60;

/// The columns that a job's steps use. In a step, a word that means nothing stands for each.
pub struct Columns(Vec<Variable>);

pub struct Row {
    /// As the sheet counts it. 0 where there is no sheet.
    pub number: u32,
    pub cells: Vec<String>,
}

pub struct JobStep {
    pub step: Step,
    /// The plan says that it may be grave, whatever its words are.
    pub is_risky: bool,
}

pub struct Job {
    pub name: String,
    /// `None` where the only row comes from the command.
    pub data_name: Option<String>,
    pub steps: Vec<JobStep>,
    pub rows: Vec<Row>,
    columns: Columns,
}

impl Columns {
    pub fn new(names: Vec<String>) -> Result<Self> {
        if names.len() > MAX_COLUMNS {
            let cause = format!("the plan uses {} columns, and the limit is {MAX_COLUMNS}", names.len());
            return Err(Reason::LimitExceeded.error(cause, "Split it."));
        }
        // Consonants alone, so that it is like no word and no other column's.
        let letter = |digit: char| char::from(b"bcdfghjklmnpqrvw"[digit.to_digit(16).unwrap_or(0) as usize]);
        let word =
            |index: usize| digest(&["column", &index.to_string()]).chars().take(12).map(letter).collect();
        Ok(Self(
            names
                .into_iter()
                .enumerate()
                .map(|(index, value)| Variable { word: word(index), value })
                .collect(),
        ))
    }

    /// A text of the plan, with each column's word in place of its name.
    pub fn encode(&self, text: &str) -> Result<String> {
        template::expand(text, |name| {
            let key = template::column_key(name);
            let column = self.0.iter().find(|it| template::column_key(&it.value) == key);
            column.map(|it| it.word.clone()).ok_or_else(|| {
                Reason::BadRequest.error(format!("the data has no column {}", quote(name)), "Add it.")
            })
        })
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|it| text.contains(&it.word))
    }

    /// The reverse of [`Self::encode`], for people to read.
    pub fn decode(&self, text: &str) -> String {
        let named = |it: &Variable| Variable {
            word: it.word.clone(),
            value: format!("{{{{{}}}}}", plain(&it.value)),
        };
        filled(text, &self.0.iter().map(named).collect::<Vec<_>>())
    }

    pub fn of_row(&self, row: &Row) -> Vec<Variable> {
        let cells = self.0.iter().zip(&row.cells);
        cells
            .map(|(column, cell)| Variable { word: column.word.clone(), value: cell.replace("\r\n", "\n") })
            .collect()
    }
}

/// The text that a step types or sets, and which of the two.
pub(crate) fn text_to_enter(step: &Step) -> Option<(ActionType, String)> {
    match step.action() {
        Some(action @ (Action::TypeText(text) | Action::SetValue(text))) => {
            Some((action.action_type(), text.clone()))
        }
        Some(_) => None,
        None => step.query.text_to_enter().filter(|_| step.acts()),
    }
}

fn check_cell_is_text(cell: &str) -> Result<()> {
    if cell.contains('\t') {
        return Err(Reason::BadRequest.error("it has a tab, which would be a key", "Take the tab out."));
    }
    typeable(cell).map(drop)
}

fn check_cell_is_a_name(cell: &str) -> Result<()> {
    if plain(cell).is_empty() {
        let hint = "Fill it in, or run such rows with a plan that lacks this step.";
        return Err(Reason::BadRequest.error("it is empty, and the step needs it to name something", hint));
    }
    Ok(())
}

impl Job {
    /// Checks every row against every step, so that no mistake in the data waits for its turn.
    pub fn new(
        name: String,
        data_name: Option<String>,
        columns: Columns,
        steps: Vec<JobStep>,
        rows: Vec<Row>,
    ) -> Result<Self> {
        for (count, what, limit) in [(steps.len(), "steps", MAX_STEPS), (rows.len(), "rows", MAX_ROWS)] {
            if count == 0 {
                return Err(Reason::BadRequest.error(format!("the job has no {what}"), "Add one."));
            }
            if count > limit {
                let cause = format!("the job has {count} {what}, and the limit is {limit}");
                return Err(Reason::LimitExceeded.error(cause, "Split it."));
            }
        }
        if let Some(row) = rows.iter().find(|row| row.cells.len() != columns.0.len()) {
            let cause =
                format!("row {} has {} cells for {} columns", row.number, row.cells.len(), columns.0.len());
            return Err(Reason::BadRequest.error(cause, "Give a cell for each column."));
        }
        let job = Self { name, data_name, steps, rows, columns };
        let mut read = HashSet::new();
        for (index, JobStep { step, .. }) in job.steps.iter().enumerate() {
            job.check_step(step).map_err(|error| error.in_step(index))?;
            if let Work::Read { column, .. } = &step.work
                && !read.insert(template::column_key(column))
            {
                let cause = format!("an earlier step reads into {} too", quote(column));
                return Err(Reason::BadRequest
                    .error(cause, "Give each its own name with `as`.")
                    .in_step(index));
            }
        }
        Ok(job)
    }

    fn check_step(&self, step: &Step) -> Result<()> {
        step.check()?;
        if step.references().next().is_some() {
            let cause = "a reference such as @12 does not last, so a plan of version 2 cannot have one";
            return Err(Reason::BadRequest.error(cause, "Name the control by its label."));
        }
        if lines_of(&self.describe(step)) > MAX_STEP_LINES {
            let hint = "Put its text into a column, or give it with --set.";
            return Err(Reason::LimitExceeded.error("the step is too long to show to the person", hint));
        }
        let entered = text_to_enter(step).map(|(_, text)| text).unwrap_or_default();
        let labels = step.action().map(Action::labels).unwrap_or_default().join(" ");
        let naming = format!("{} {labels}", step.query.naming().unwrap_or_default());
        for (index, column) in self.columns.0.iter().enumerate() {
            let check = match (naming.contains(&column.word), entered.contains(&column.word)) {
                (true, _) => check_cell_is_a_name,
                (false, true) => check_cell_is_text,
                (false, false) => continue,
            };
            for row in &self.rows {
                check(&row.cells[index])
                    .map_err(|error| at(row, &format!("column {}", quote(&column.value)), error))?;
            }
        }
        if step.action().is_some_and(|it| self.columns.are_in(it.text().unwrap_or(&labels))) {
            for row in &self.rows {
                self.step_for(step, row).map_err(|error| at(row, "its data", error))?;
            }
        }
        Ok(())
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// The cells of a row that a step's text has the columns of.
    pub(crate) fn cells_in<'a>(&'a self, text: &'a str, row: &'a Row) -> impl Iterator<Item = &'a String> {
        self.columns
            .0
            .iter()
            .zip(&row.cells)
            .filter(|(column, _)| text.contains(&column.word))
            .map(|(_, cell)| cell)
    }

    pub(crate) fn describe(&self, step: &Step) -> String {
        self.columns.decode(&step.describe(&Names::new()))
    }

    /// The step with that row's data. `None` if all that it would do is type an empty cell.
    pub(crate) fn step_for(&self, step: &Step, row: &Row) -> Result<Option<Step>> {
        let variables = self.columns.of_row(row);
        let fill = |text: &str| filled(text, &variables);
        if text_to_enter(step)
            .is_some_and(|(how, text)| how == ActionType::TypeText && fill(&text).is_empty())
        {
            return Ok(None);
        }
        let mut step = step.clone();
        match &mut step.work {
            Work::Expect { value, .. } => *value = fill(value),
            Work::Act { action: Some(action), .. } => match action {
                Action::TypeText(text)
                | Action::SetValue(text)
                | Action::SetClipboard(text)
                | Action::Script(_, Some(text)) => *text = typeable(&fill(text))?,
                Action::SelectText(phrase) => phrase.text = typeable(&fill(&phrase.text))?,
                Action::Select(Some(option)) => *option = label(&fill(option))?,
                Action::Menu(path) => {
                    *path = path.iter().map(|it| label(&fill(it))).collect::<Result<_>>()?
                }
                _ => {}
            },
            _ => {}
        }
        let instruction = step.query.instruction.clone().unwrap_or_default();
        step.query.variables = variables.into_iter().filter(|it| instruction.contains(&it.word)).collect();
        Ok(Some(step))
    }

    /// Each cell with its column's name, apart from passwords.
    pub(crate) fn describe_row(&self, row: &Row) -> Vec<String> {
        let describe = |(column, cell): (&Variable, &String)| {
            let goes_into_a_password = self.steps.iter().any(|JobStep { step, .. }| {
                step.hides_text(&Names::new())
                    && text_to_enter(step).is_some_and(|(_, it)| it.contains(&column.word))
            });
            let is_hidden = goes_into_a_password || names_a_password(&column.value);
            let value = if is_hidden { HIDDEN.to_owned() } else { shown(&clip(cell, SHOWN_CELL_CHARS)) };
            format!("{} {value}", clip(&plain(&column.value), SHOWN_CELL_CHARS))
        };
        self.columns.0.iter().zip(&row.cells).map(describe).collect()
    }
}

/// Says in which row, and where in it, an error has its cause.
pub(crate) fn at(row: &Row, place: &str, error: Error) -> Error {
    let row = (row.number > 0).then(|| format!("row {}", row.number));
    let place: Vec<&str> = row.as_deref().into_iter().chain([place]).filter(|it| !it.is_empty()).collect();
    if place.is_empty() {
        return error;
    }
    Error { message: format!("{}: {}", place.join(", "), error.message), ..error }
}
