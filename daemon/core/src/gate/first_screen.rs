//! What can be known of a job's steps before any of them runs.

use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
    sync::Arc,
};

use super::{Gate, row::check_data_fits, scope::Scope};
use crate::{
    Error, Reason, Result,
    action::Action,
    call::Call,
    desktop::WindowId,
    disclosure::{Masked, views::ErrorView},
    job::{Job, JobStep, Row, at, text_to_enter},
    plan::{Step, Work},
    policy::RuleVerdict,
    rank::{self, Query, is_same_label},
    risk::{self, FORESEEABLE, Risk, Stakes},
    scene::{Element, Role, Scene, State, walk::Extent},
    target::Candidate,
    text::quote,
};

const MAX_PROBLEMS: usize = 20;

/// A step's control, where the first screen has it beyond doubt.
pub(super) struct Sighting {
    scene: Arc<Scene>,
    control: Element,
    action: Option<Action>,
}

/// What a dry run has found.
#[derive(Debug)]
pub struct Rehearsal {
    pub summary: Masked,
    pub facts: Vec<(String, Masked)>,
    /// Each step in words, and its control if the first screen has it.
    pub steps: Vec<(Masked, Option<Masked>)>,
    pub problems: Vec<ErrorView>,
}

fn sight(call: &Call, scene: &Arc<Scene>, step: &Step) -> Option<Sighting> {
    if step.query.names_nothing() {
        return None;
    }
    let query = Query { action: step.action().map(Action::action_type), ..step.query.clone() };
    let ranked = call.discloser.rank(scene, &query).ok()?;
    let [only] = rank::rivals(&ranked) else { return None };
    let action = Action::chosen(step.action(), only.implied.as_ref()).ok().filter(|_| step.acts());
    let action = action.map(|it| it.fitted_to(&only.element).unwrap_or(it));
    (!only.loose).then(|| Sighting { scene: scene.clone(), control: only.element.clone(), action })
}

/// The words by which a step may be grave. Those of a field that is filled are not.
fn pressed_words(step: &Step) -> Vec<String> {
    match step.action().map(Action::unrefined) {
        _ if !step.acts() || text_to_enter(step).is_some() => Vec::new(),
        Some(action @ (Action::Menu(_) | Action::Select(Some(_)))) => action.labels().to_vec(),
        Some(Action::Hover | Action::Focus | Action::Scroll(..)) => Vec::new(),
        _ => step.query.instruction.iter().cloned().collect(),
    }
}

/// The risks that only another row than the first brings, by its choice or by a line break.
fn of_later_rows(job: &Job, step: &Step, Sighting { scene, control, .. }: &Sighting) -> Vec<Risk> {
    let texts = step
        .action()
        .into_iter()
        .flat_map(|it| it.text().into_iter().chain(it.labels().iter().map(String::as_str)));
    let written: String = texts.chain(step.query.instruction.as_deref()).collect();
    let cells: HashSet<&String> = job.rows.iter().flat_map(|row| job.cells_in(&written, row)).collect();
    if matches!(control.role, Role::RadioButton | Role::ComboBox) && !control.is(State::Editable) {
        return cells.into_iter().flat_map(|cell| risk::of_words(cell)).collect();
    }
    let has_lines = control.is(State::MultiLine) && cells.iter().any(|cell| cell.contains('\n'));
    if has_lines { risk::assess(scene, control, &Action::SetValue("\n".to_owned())) } else { Vec::new() }
}

/// For each step, the risks that its question is to show.
pub(super) fn foreseen_risks(job: &Job, sightings: &[Option<Sighting>]) -> Vec<Vec<Risk>> {
    let mut of_last_action: Vec<Risk> = Vec::new();
    let of_step = |(JobStep { step, is_risky }, seen): (&JobStep, &Option<Sighting>)| {
        if !step.acts() {
            return Vec::new();
        }
        let words = pressed_words(step);
        let mut risks: Vec<Risk> = match seen {
            Some(Sighting { scene, control, action: Some(action) }) => risk::assess(scene, control, action),
            _ => words.iter().flat_map(|it| risk::of_words(it)).collect(),
        };
        risks.extend(seen.iter().flat_map(|seen| of_later_rows(job, step, seen)));
        risks.extend(matches!(step.action(), Some(Action::CloseWindow)).then_some(Risk::Closes));
        // It answers the question that the grave step before it brings up.
        if words.iter().any(|it| risk::is_an_assent(it)) {
            risks.extend(&of_last_action);
        }
        risks.extend(FORESEEABLE.iter().filter(|_| *is_risky));
        risks.retain(|risk| FORESEEABLE.contains(risk));
        of_last_action = risk::in_order(&risks);
        of_last_action.clone()
    };
    job.steps.iter().zip(sightings).map(of_step).collect()
}

impl Gate {
    /// Looks for each step's control in the windows as they are, with the data of `row`.
    pub(super) async fn look_at_first_screen(
        &self,
        call: &Call,
        job: &Job,
        scope: &Scope,
        row: &Row,
    ) -> Result<Vec<Option<Sighting>>> {
        let mut scenes: HashMap<WindowId, Arc<Scene>> = HashMap::new();
        let mut sightings = Vec::new();
        for (JobStep { step, .. }, place) in job.steps.iter().zip(&scope.places) {
            let (Some(window), Some(step)) = (place.window(), job.step_for(step, row)?) else {
                sightings.push(None);
                continue;
            };
            if let Entry::Vacant(unread) = scenes.entry(window.id) {
                let tree = self.reader.read(call, window, &Extent::Everything).await?;
                unread.insert(self.reader.scene_reader().made_legible(tree).await?);
            }
            sightings.push(sight(call, &scenes[&window.id], &step));
        }
        Ok(sightings)
    }

    /// Whether one of the steps would otherwise ask in each row.
    pub(super) async fn would_ask_anyway(
        &self,
        call: &Call,
        job: &Job,
        scope: &Scope,
        sightings: &[Option<Sighting>],
        risks: &[Vec<Risk>],
    ) -> Result<bool> {
        for (index, JobStep { step, .. }) in job.steps.iter().enumerate() {
            let place = &scope.places[index];
            let Some(app) = place.as_ruled() else { continue };
            let stakes = match &sightings[index] {
                Some(Sighting { scene, control, action: Some(action) }) => {
                    Stakes::of_control(scene, control, action)
                }
                _ if risks[index].is_empty() => continue,
                _ => Stakes::of_menu(&pressed_words(step)),
            };
            let is_answered = |it: &_| self.policy.answers.cover(call.client(), &app, it);
            match self.policy.rule_verdict(&app, place.window(), &risks[index], &stakes).await? {
                RuleVerdict::Allowed => {}
                RuleVerdict::MustAsk => return Ok(true),
                _ if stakes.unfamiliar.as_ref().is_none_or(is_answered) => {}
                _ => return Ok(true),
            }
        }
        Ok(false)
    }

    /// Each step's control in words, and what would go wrong on the first screen in any row.
    pub(super) async fn rehearse(
        &self,
        call: &Call,
        job: &Job,
        scope: &Scope,
        sightings: &[Option<Sighting>],
    ) -> Result<(Vec<Option<String>>, Vec<Error>)> {
        let mut problems = Vec::new();
        let mut is_on_the_first_screen = true;
        for (index, (JobStep { step, .. }, seen)) in job.steps.iter().zip(sightings).enumerate() {
            let mut found = Vec::new();
            let first = job.step_for(step, &job.rows[0])?;
            match (seen, first.zip(scope.places[index].window())) {
                (Some(seen), _) => found = self.check_rows(call, job, step, seen).await?,
                (None, Some((first, window)))
                    if is_on_the_first_screen
                        && step.acts()
                        && !step.query.names_nothing()
                        && !step.launches() =>
                {
                    let tree = self.reader.read(call, window, &Extent::Whole).await?;
                    found
                        .extend(self.reader.the_one(call, tree, &first.query).await.err().map(|it| it.error));
                }
                (None, _) => {}
            }
            // Anything but filling in a text may bring another screen.
            let only_fills = text_to_enter(step).is_some()
                && seen.as_ref().is_none_or(|it| it.control.role == Role::TextField);
            is_on_the_first_screen &=
                only_fills || matches!(step.work, Work::Expect { .. } | Work::Read { .. });
            let decoded =
                |it: Error| Error { message: job.columns().decode(&it.message), ..it.in_step(index) };
            problems.extend(found.into_iter().map(decoded));
        }
        problems.truncate(MAX_PROBLEMS);
        Ok((sightings.iter().map(|seen| seen.as_ref().map(|it| it.control.describe())).collect(), problems))
    }

    /// The cells that this control would not take.
    async fn check_rows(&self, call: &Call, job: &Job, step: &Step, seen: &Sighting) -> Result<Vec<Error>> {
        let Sighting { scene, control, .. } = seen;
        let mut options = Vec::new();
        if control.role == Role::ComboBox {
            options = self.ports.finder.options(&scene.window, control).await?;
        }
        // The action with its columns' words still in it.
        let unfilled = Query { action: step.action().map(Action::action_type), ..step.query.clone() };
        let ranked = call.discloser.rank(scene, &unfilled)?.into_iter().map(Candidate::from);
        let implied =
            ranked.into_iter().find(|it| it.target.as_control() == Some(control)).and_then(|it| it.implied);
        let action = Action::chosen(step.action(), implied.as_ref()).ok().filter(|_| step.acts());
        let step = Step { work: Work::Act { action, may_do_nothing: false }, ..step.clone() };
        let has_data = step.action().is_some_and(|it| {
            it.text()
                .into_iter()
                .chain(it.labels().iter().map(String::as_str))
                .any(|it| job.columns().are_in(it))
        });
        let check = |row: &Row| {
            let Some(action) = job.step_for(&step, row)?.and_then(|it| it.action().cloned()) else {
                return Ok(());
            };
            if has_data {
                let written = step.action().and_then(Action::text).unwrap_or_default();
                check_data_fits(
                    scene,
                    control,
                    &action,
                    job.cells_in(written, row).any(|cell| cell.contains('\n')),
                )?;
            }
            let Action::Select(Some(option)) = action.fitted_to(control)? else { return Ok(()) };
            call.discloser.admit_labels(std::slice::from_ref(&option), options.iter().map(String::as_str))?;
            // A single one often stands in for those that come when the list opens.
            if options.len() < 2 || options.iter().any(|it| is_same_label(it, &option)) {
                return Ok(());
            }
            let cause = format!("{} has no option {} now", control.describe(), quote(&option));
            Err(Reason::NoMatch.error(cause, "Correct the cell, unless an earlier step brings that option."))
        };
        let rows = job.rows.iter().take(if has_data { usize::MAX } else { 1 });
        Ok(rows
            .filter_map(|row| check(row).err().map(|error| at(row, "", error)))
            .take(MAX_PROBLEMS)
            .collect())
    }
}
