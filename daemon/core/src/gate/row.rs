//! One row of a job under way, and what the journal must know so that it is never entered twice.

use std::sync::Mutex;

use super::form::Form;
use crate::{
    Reason, Result,
    action::{Action, values::number},
    chord::{Chord, Key, NamedKey},
    executor::Executed,
    job::{Job, Progress, Row, RowResult, text_to_enter},
    lock,
    moment::Moment,
    moment_layout::Layout,
    plan::{Step, Work},
    ports::Journal,
    risk::{self, Risk},
    scene::{Accepts, Element, Role, Scene, State},
    sessions::Session,
    target,
    text::quote,
};

pub(super) struct RowUnderWay<'a> {
    pub job: &'a Job,
    row: &'a Row,
    /// For each step, the risks that the question has shown.
    risks: &'a [Vec<Risk>],
    journal: &'a dyn Journal,
    progress: Mutex<Progress>,
    pub form: Mutex<Form>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct StepKind {
    /// Doing it twice is the same as doing it once.
    is_repeatable: bool,
    fills: bool,
    is_a_text: bool,
    opens_a_list: bool,
}

/// Refuses data that this control would take for keys, or might take for another value.
pub(super) fn check_data_fits(
    scene: &Scene,
    control: &Element,
    action: &Action,
    has_a_newline: bool,
) -> Result<()> {
    const EXAMPLE: &str = "2027-03-14";
    let Some(text) = action.text() else { return Ok(()) };
    let is_unseen = control.is_drawn() || !scene.has_tree();
    let takes_a_number = matches!(control.accepts, Accepts::Numbers { .. });
    let (problem, hint) = if has_a_newline && !control.is(State::MultiLine) {
        ("would take the cell's line break for Enter".to_owned(), "Take the line break out.".to_owned())
    } else if matches!(action, Action::TypeText(_)) && !control.is(State::Editable) && !is_unseen {
        ("is no field, and would take the cell for keys".to_owned(), "Name a field in that step.".to_owned())
    } else if Layout::of(control, EXAMPLE).is_some() && Moment::parse(text).is_none() {
        // It would take 03/04/2027 in its own order, which need not be the sheet's.
        (
            format!("takes a date, and {} is not written as one", quote(text)),
            format!("Write it as {EXAMPLE}."),
        )
    } else if takes_a_number
        && number(text).is_none()
        && !text.contains(|it: char| it.is_alphabetic() || it == '%')
    {
        (
            format!("takes a number, and {} is not written as one", quote(text)),
            "Write it as 1234.5.".to_owned(),
        )
    } else {
        return Ok(());
    };
    Err(Reason::CandidateInvalid.error(format!("{} {problem}", control.describe()), hint))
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
        Self { job, row, risks, journal, progress: Mutex::new(progress), form: Mutex::default() }
    }

    pub fn number(&self) -> Option<String> {
        (self.row.number > 0).then(|| self.row.number.to_string())
    }

    /// Whether the step after this one waits for its effect, which may then come late.
    pub fn is_checked_by_the_next(&self, index: usize) -> bool {
        self.job
            .steps
            .get(index + 1)
            .is_some_and(|next| matches!(next.step.work, Work::Wait(_) | Work::Expect { .. }))
    }

    pub fn risks_of(&self, index: usize) -> &[Risk] {
        &self.risks[index]
    }

    /// Refuses data that this control would take for keys, and says what kind of step it is.
    pub fn check_fits(&self, index: usize, step: &Step, session: &Session) -> Result<StepKind> {
        let best = &session.candidates()[0];
        let Ok(action) = best.action(step.action()) else { return Ok(StepKind::default()) };
        let (scene, control) = (session.scene(), best.target.as_control());
        let in_scene = scene.as_deref().zip(control);
        let written = text_to_enter(&self.job.steps[index].step).map(|(_, text)| text).unwrap_or_default();
        if let Some((scene, control)) = in_scene
            && self.job.columns().are_in(&written)
        {
            let has_a_newline = self.job.cells_in(&written, self.row).any(|cell| cell.contains('\n'));
            check_data_fits(scene, control, &action, has_a_newline)?;
        }
        let accepts =
            matches!(action, Action::Key(Chord { key: Key::Named(NamedKey::Enter | NamedKey::Tab), .. }));
        let next = self.job.steps.get(index + 1).map(|next| &next.step.work);
        if let Some(scene) = &scene
            && accepts
            && !matches!(next, Some(Work::Expect { .. }))
        {
            lock(&self.form).check_is_not_suggested_away(scene)?;
        }
        let is_a_text = action
            .text()
            .is_some_and(|text| !text.contains('\n') || control.is_some_and(|it| it.is(State::MultiLine)));
        let is_grave = in_scene.is_some_and(|(scene, it)| !risk::assess(scene, it, &action).is_empty());
        let is_a_choice = is_repeatable(&action, control);
        Ok(StepKind {
            is_repeatable: is_a_choice && !is_grave && !self.job.steps[index].is_risky,
            opens_a_list: matches!(action, Action::Menu(_))
                || control.is_some_and(|it| it.role == Role::ComboBox),
            fills: control.is_some_and(|it| it.role.is_field() || it.is_checkable() || it.role == Role::Cell)
                && (is_a_text || is_a_choice),
            is_a_text,
        })
    }

    /// Whether this step's click would take the focus from a field and send the form at once.
    pub fn would_leave_a_field(&self, step: &Step, session: &Session) -> bool {
        let candidates = session.candidates();
        let [best] = target::rivals(&candidates) else { return false };
        let Some((scene, button)) = session.scene().zip(best.target.as_control()) else { return false };
        // A tool bar's buttons leave the focus where it is.
        !best.loose
            && matches!(best.action(step.action()), Ok(Action::Click))
            && button.role == Role::Button
            && button.is(State::Focusable)
            && !scene.lineage(button).any(|outer| outer.role == Role::ToolBar)
            && lock(&self.form).has_an_open_field(&scene)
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
        if let Some(scene) = session.scene().filter(|_| !kind.is_repeatable && !kind.is_a_text) {
            lock(&self.form).check_is_as_filled(&scene)?;
        }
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

    pub async fn after_input(&self, index: usize, kind: StepKind, executed: &Executed) -> Result<()> {
        lock(&self.progress).may_have_a_list_open = false;
        if let Some(field) = executed.verification.control.as_ref().filter(|_| kind.fills) {
            lock(&self.form).note_field(field, executed.verification.scene.as_deref());
        }
        if kind.is_repeatable {
            return Ok(());
        }
        let fields = lock(&self.form).note_sent(executed, kind.is_a_text);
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
