//! One row of a job under way, and what the journal must know so that it is never entered twice.

use std::sync::Mutex;

use crate::{
    Reason, Result,
    action::Action,
    crypto::digest,
    executor::Verification,
    job::{Job, Progress, Row, RowResult, text_to_enter},
    lock,
    moment::Moment,
    moment_layout::Layout,
    plan::Step,
    ports::Journal,
    risk::{self, Risk},
    scene::{Element, Handle, Role, State},
    sessions::Session,
    text::quote,
};

pub(super) struct RowUnderWay<'a> {
    pub job: &'a Job,
    row: &'a Row,
    /// For each step, the risks that the question has shown.
    risks: &'a [Vec<Risk>],
    journal: &'a dyn Journal,
    progress: Mutex<Progress>,
    filled: Mutex<Vec<Handle>>,
}

#[derive(Clone, Copy)]
pub(super) struct StepKind {
    /// Doing it twice is the same as doing it once.
    is_repeatable: bool,
    fills: bool,
    opens_a_list: bool,
}

/// It changes with the field's value, and when the app makes the field anew.
pub(super) fn field_digest(field: &Element) -> String {
    let is_checked = if field.is(State::Checked) { "checked" } else { "" };
    digest(&[&field.handle.0, field.value.as_deref().unwrap_or_default(), is_checked])
}

/// A field would take 03/04/2027 in its own order, which need not be the sheet's.
pub(super) fn check_date_is_unambiguous(control: &Element, action: &Action) -> Result<()> {
    const EXAMPLE: &str = "2027-03-14";
    match action.text() {
        Some(text) if Layout::of(control, EXAMPLE).is_some() && Moment::parse(text).is_none() => {
            let cause = format!(
                "{} takes a date, and {} can be read in more than one way or none",
                control.describe(),
                quote(text)
            );
            Err(Reason::BadRequest.error(cause, format!("Write it as {EXAMPLE}, or give it in a workbook.")))
        }
        _ => Ok(()),
    }
}

fn is_repeatable(action: &Action, control: Option<&Element>) -> bool {
    let is_a_choice = control.is_some_and(|it| matches!(it.role, Role::RadioButton | Role::Tab));
    match action {
        Action::Click | Action::Select(None) => is_a_choice,
        // A page may upload a file as soon as it has it, and a newline may press a button.
        Action::SetValue(text) => !text.contains('\n') && control.is_some_and(|it| !it.accepts.is_chosen()),
        Action::Check
        | Action::Uncheck
        | Action::Select(Some(_))
        | Action::Expand
        | Action::Collapse
        | Action::Focus
        | Action::Hover
        | Action::ActivateWindow
        | Action::MaximizeWindow
        | Action::Launch => true,
        _ => false,
    }
}

impl<'a> RowUnderWay<'a> {
    pub fn new(job: &'a Job, risks: &'a [Vec<Risk>], journal: &'a dyn Journal, progress: Progress) -> Self {
        let row = &job.rows[progress.row];
        Self { job, row, risks, journal, progress: Mutex::new(progress), filled: Mutex::default() }
    }

    pub fn number(&self) -> Option<String> {
        (self.row.number > 0).then(|| self.row.number.to_string())
    }

    pub fn risks_of(&self, index: usize) -> &[Risk] {
        &self.risks[index]
    }

    /// Refuses data that this control would take for keys, and says what kind of step it is.
    pub fn check_fits(&self, index: usize, step: &Step, session: &Session) -> Result<StepKind> {
        let best = &session.candidates()[0];
        let Ok(action) = best.action(step.action()) else {
            return Ok(StepKind { is_repeatable: false, fills: false, opens_a_list: false });
        };
        let control = best.target.as_control();
        let written = text_to_enter(&self.job.steps[index].step).map(|(_, text)| text).unwrap_or_default();
        if let Some(control) = control.filter(|_| self.job.columns().are_in(&written)) {
            check_date_is_unambiguous(control, &action)?;
            let cells = self.job.columns().of_row(self.row);
            let has_a_newline = cells.iter().any(|it| written.contains(&it.word) && it.value.contains('\n'));
            let is_unseen = control.is_drawn() || session.scene().is_some_and(|scene| !scene.has_tree());
            if has_a_newline && !control.is(State::MultiLine) {
                let cause =
                    format!("the cell has a line break, which {} would take for Enter", control.describe());
                return Err(Reason::CandidateInvalid
                    .error(cause, "Enter this row yourself, and resume with --next-row."));
            }
            if matches!(action, Action::TypeText(_)) && !control.is(State::Editable) && !is_unseen {
                let cause = format!("{} is no field, and would take the cell for keys", control.describe());
                return Err(Reason::CandidateInvalid.error(cause, "Name a field in that step."));
            }
        }
        let is_grave = session
            .scene()
            .zip(control)
            .is_some_and(|(scene, it)| !risk::assess(&scene, it, &action).is_empty());
        Ok(StepKind {
            is_repeatable: is_repeatable(&action, control) && !is_grave && !self.job.steps[index].is_risky,
            opens_a_list: matches!(action, Action::Menu(_))
                || control.is_some_and(|it| it.role == Role::ComboBox),
            fills: control.is_some_and(|it| it.role.is_field() || it.is_checkable()),
        })
    }

    async fn save(&self, change: impl FnOnce(&mut Progress)) -> Result<()> {
        let progress = {
            let mut progress = lock(&self.progress);
            change(&mut progress);
            progress.clone()
        };
        self.journal.note(progress, None).await
    }

    pub async fn before_input(&self, index: usize, kind: StepKind, session: &Session) -> Result<()> {
        let process = (session.app.process.pid, session.app.process.started);
        {
            let known = &mut lock(&self.progress).processes;
            if session.app.window.is_some() && !known.contains(&process) {
                known.push(process);
            }
        }
        if kind.is_repeatable && !kind.opens_a_list {
            return Ok(());
        }
        self.save(|it| {
            (it.doubt, it.may_have_a_list_open) = ((!kind.is_repeatable).then_some(index), kind.opens_a_list)
        })
        .await
    }

    pub async fn nothing_was_sent(&self) -> Result<()> {
        if lock(&self.progress).doubt.is_none() {
            return Ok(());
        }
        self.save(|progress| progress.doubt = None).await
    }

    pub async fn after_input(&self, index: usize, kind: StepKind, seen: &Verification) -> Result<()> {
        lock(&self.progress).may_have_a_list_open = false;
        let fields = {
            let mut filled = lock(&self.filled);
            filled.extend(seen.control.iter().filter(|_| kind.fills).map(|it| it.handle.clone()));
            let still = filled.iter().filter_map(|handle| seen.scene.as_ref()?.get(handle));
            still.filter(|it| !it.is(State::Offscreen)).map(field_digest).collect()
        };
        if kind.is_repeatable {
            return Ok(());
        }
        self.save(|progress| (progress.step, progress.doubt, progress.fields) = (index + 1, None, fields))
            .await
    }

    pub fn note_value(&self, column: &str, value: &str) {
        let values = &mut lock(&self.progress).values;
        values.retain(|(known, _)| known != column);
        values.push((column.to_owned(), value.to_owned()));
    }

    pub async fn end(self) -> Result<RowResult> {
        let Progress { row, values, .. } = lock(&self.progress).clone();
        let result = RowResult { number: self.row.number, is_done: true, values };
        self.journal.note(Progress::at_row(row + 1), Some(result.clone())).await?;
        Ok(result)
    }
}
