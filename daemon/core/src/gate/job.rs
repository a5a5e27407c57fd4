//! Running a job: one approval, and then its plan for each row.

use std::{collections::HashSet, sync::Arc, time::Duration};

use tokio::sync::mpsc;

use super::{
    Gate,
    first_screen::{Rehearsal, foreseen_risks},
    form::field_digest,
    row::RowUnderWay,
    scope::{Place, Scope},
    step::StepResult,
};
use crate::{
    Error, Reason, Result,
    action::Action,
    call::{Call, Caller, Purpose, Questions},
    desktop::Window,
    disclosure::views::Reply,
    job::{Decision, Job, Progress, RowResult, at},
    plan::{Step, Work},
    ports::Journal,
    prompt::{Fact, Prompt, PromptKind},
    rank::{Query, filled},
    risk::Risk,
    scene::walk::Extent,
    scheduler::CycleLock,
    target::{Failure, Outcome},
};

/// Nobody is there to try again, so a control gets longer to come than in a plan.
const PATIENCE: Duration = Duration::from_secs(10);

const CELLS_IN_A_FACT: usize = 4;

pub struct JobRequest {
    pub job: Job,
    pub run_id: String,
    pub journal: Arc<dyn Journal>,
    /// Where an earlier attempt has stopped.
    pub stopped_at: Option<Progress>,
    pub decision: Option<Decision>,
    /// Another run of the same plan over the same rows.
    pub entered_before: Option<String>,
}

pub enum JobUpdate {
    /// It has had its yes.
    Started,
    /// Only for a job of one row. It counts from 1.
    Step(usize, StepResult),
    Row(RowResult),
}

pub type JobUpdates = mpsc::UnboundedSender<JobUpdate>;

fn steps_of(job: &Job) -> Vec<&Step> {
    job.steps.iter().map(|it| &it.step).collect()
}

impl JobRequest {
    /// Where it goes on. A step in doubt is for the person to decide.
    fn start(&self) -> Result<Progress> {
        let Some(stopped) = &self.stopped_at else { return Ok(Progress::default()) };
        stopped.after(self.decision)?.ok_or_else(|| {
            let index = stopped.doubt.unwrap_or_default();
            let cause = format!(
                "it is not known whether the app has taken {}",
                self.job.describe(&self.job.steps[index].step)
            );
            let hint =
                "Look at the app. Then resume with --landed if it has, or with --not-landed if it has not.";
            let row = &self.job.rows[stopped.row];
            at(
                row,
                &self.job.describe_row(row).into_iter().take(2).collect::<Vec<_>>().join(", "),
                Reason::WrongState.error(cause, hint),
            )
            .in_step(index)
        })
    }

    fn facts(&self, start: &Progress, risks: &[Vec<Risk>]) -> Vec<Fact> {
        let Self { job, stopped_at, decision, entered_before, .. } = self;
        let (rows, left) = (job.rows.len(), job.rows.len() - start.row);
        let mut facts = Vec::from_iter(job.data_name.clone().map(|name| Fact::Data { name, rows, left }));
        facts.extend(entered_before.clone().map(|run| Fact::EnteredBefore { run }));
        if let Some((stopped, decision)) = stopped_at.as_ref().zip(*decision) {
            facts.push(Fact::Decided { row: job.rows[stopped.row].number, doubt: stopped.doubt, decision });
        }
        let Some(row) = job.rows.get(start.row) else { return facts };
        if stopped_at.is_some() && start.step < job.steps.len() {
            facts.push(Fact::GoesOn { row: row.number, step: start.step });
        }
        for (index, cells) in job.describe_row(row).chunks(CELLS_IN_A_FACT).enumerate() {
            facts.push(Fact::Cells { row: row.number, cells: cells.to_vec(), is_continued: index > 0 });
        }
        for (step, risks) in risks.iter().enumerate().filter(|(_, risks)| !risks.is_empty()) {
            let times = left - usize::from(step < start.step);
            facts.push(Fact::Grave {
                step,
                words: job.describe(&job.steps[step].step),
                times,
                risks: risks.clone(),
            });
        }
        facts
    }
}

impl Gate {
    /// Runs a job, or goes on with one. It stops at the first surprise, with an error that names the row and the step.
    pub async fn run_job(
        self: &Arc<Self>,
        caller: &Caller,
        request: JobRequest,
        questions: Questions,
        updates: JobUpdates,
    ) -> Reply<()> {
        let call = self.calls.begin(caller, Purpose::Action).with_questions(questions);
        call.describe(|about| about.action = PromptKind::Plan.to_string());
        let gate = self.clone();
        call.run_to_its_end(|call| async move { gate.work_through(&call, &request, &updates).await }).await
    }

    /// Checks what can be checked of a job, and sends no input.
    pub async fn rehearse_job(&self, caller: &Caller, request: JobRequest) -> Reply<Rehearsal> {
        let call = self.calls.begin(caller, Purpose::Read);
        let job = &request.job;
        let rehearsal = async {
            let scope = self.scope_of(&call, &steps_of(job), true, PATIENCE).await?;
            let sightings = self.look_at_first_screen(&call, job, &scope, &job.rows[0]).await?;
            let prompt = self.job_prompt(
                &call,
                &request,
                &scope,
                &Progress::default(),
                &foreseen_risks(job, &sightings),
            );
            let (controls, problems) = self.rehearse(&call, job, &scope, &sightings).await?;
            let masker = call.masker();
            let question = masker.prompt(&prompt);
            let controls = controls.iter().map(|control| control.as_deref().map(|it| masker.text(it)));
            Result::Ok(Rehearsal {
                summary: question.summary,
                facts: question.facts,
                steps: question.steps.into_iter().zip(controls).collect(),
                problems: problems.into_iter().map(|problem| masker.error(problem)).collect(),
            })
        };
        call.finish(Box::pin(rehearsal).await).await
    }

    fn job_prompt(
        &self,
        call: &Call,
        request: &JobRequest,
        scope: &Scope,
        start: &Progress,
        risks: &[Vec<Risk>],
    ) -> Prompt {
        let job = &request.job;
        let steps = job.steps.iter().map(|it| job.describe(&it.step)).collect();
        let facts =
            request.facts(start, risks).into_iter().map(|fact| fact.worded(self.policy.language())).collect();
        Prompt { facts, ..self.plan_prompt(call, scope, steps, job.rows.len() - start.row) }
    }

    async fn work_through(&self, call: &Call, request: &JobRequest, updates: &JobUpdates) -> Outcome<()> {
        let JobRequest { job, journal, .. } = request;
        let mut start = request.start()?;
        call.begin_run(&request.run_id)?;
        call.describe(|about| about.instruction.clone_from(&job.name));
        let mut cycle = self.lock_cycle_for(call, &steps_of(job)).await?;
        let mut scope = self.scope_of(call, &steps_of(job), true, PATIENCE).await?;
        if start.step > 0 {
            scope.adopt_dialogs();
        }
        self.check_is_as_left(call, job, &start).await?;
        let next_row = job.rows.get(start.row).unwrap_or(&job.rows[0]);
        let sightings = self.look_at_first_screen(call, job, &scope, next_row).await?;
        let mut risks = foreseen_risks(job, &sightings);
        scope.needs_person |= request.decision.is_some()
            || self.would_ask_anyway(call, job, &scope, &sightings, &risks).await?;
        drop(sightings);
        let mut prompt = self.job_prompt(call, request, &scope, &start, &risks);
        let may_be_open = request.stopped_at.as_ref().is_some_and(|it| it.may_have_a_list_open);
        let has_a_list_open = |place: &Place| may_be_open && place.window().is_some_and(Window::menu_open);
        let left_open = scope.places.iter().position(has_a_list_open);
        prompt.facts.extend(left_open.map(|_| Fact::ClosesAList.worded(self.policy.language())));
        self.approve_plan(call, &mut scope, prompt, &job.name).await?;
        // The app may have changed while the person was deciding.
        self.check_is_as_left(call, job, &start).await?;
        // An app's paint says no more than the words that were shown.
        risks.iter_mut().filter(|shown| !shown.is_empty()).for_each(|shown| shown.push(Risk::Destructive));
        if let Some(index) = left_open {
            cycle = self.close_list(call, cycle, &mut scope, index).await?;
        }

        let left = request.stopped_at.as_ref().filter(|stopped| stopped.row < start.row);
        let left = left.map(|it| RowResult {
            number: job.rows[it.row].number,
            is_done: false,
            values: it.values.clone(),
        });
        journal.note(start.clone(), left.clone()).await?;
        let tell = |update| drop(updates.send(update));
        tell(JobUpdate::Started);
        left.into_iter().map(JobUpdate::Row).for_each(tell);

        while let Some(row) = job.rows.get(start.row) {
            let under_way = RowUnderWay::new(job, &risks, &**journal, start.clone());
            for (index, step) in steps_of(job).into_iter().enumerate().skip(start.step) {
                let Some(step) = job.step_for(step, row)? else { continue };
                let tell = |result| {
                    if job.rows.len() == 1 {
                        tell(JobUpdate::Step(index + 1, result));
                    }
                };
                let ran =
                    self.run_step(call, cycle, &mut scope, (index, &step), Some(&under_way), tell).await;
                cycle = ran.map_err(|Failure { error, candidates }| {
                    let message = filled(&error.message, &step.query.variables);
                    let hint = match error.reason {
                        Reason::Ambiguous => {
                            "Give the step a `role`, or the control's row or place.".to_owned()
                        }
                        _ => error.hint,
                    };
                    Failure { error: at(row, "", Error { message, hint, ..error }), candidates }
                        .in_step(index)
                })?;
            }
            tell(JobUpdate::Row(under_way.end().await?));
            start = Progress::at_row(start.row + 1);
            if start.row < job.rows.len() {
                // Others get their turn between rows, but not in the job's apps.
                let _reservation = self.scheduler.reserve(cycle, scope.apps());
                cycle = self.scheduler.resume_cycle(&call.stop).await?;
            }
        }
        Ok(())
    }

    /// Presses Esc in the window of that step, unless its list has closed meanwhile.
    async fn close_list(
        &self,
        call: &Call,
        cycle: CycleLock,
        scope: &mut Scope,
        index: usize,
    ) -> Outcome<CycleLock> {
        let window = scope.app_of(index);
        if !self.reader.resolve(call, &window).await?.menu_open() {
            return Ok(cycle);
        }
        let work = Work::Act { action: Some(Action::Key("escape".parse()?)), may_do_nothing: true };
        let step = Step { window, query: Query::of("")?, work };
        Box::pin(self.run_step(call, cycle, scope, (index, &step), None, drop)).await
    }

    /// A row can go on from its middle only while the app still has its first part.
    async fn check_is_as_left(&self, call: &Call, job: &Job, start: &Progress) -> Result<()> {
        if start.step == 0 || !job.steps[start.step..].iter().any(|it| it.step.acts()) {
            return Ok(());
        }
        let lost = |cause: &str| {
            let hint = "Look at the app. Resume with --redo-row if it does not have this row. \
                If it has, or you finish it yourself, resume with --next-row.";
            at(&job.rows[start.row], "", Reason::WrongState.error(cause, hint)).in_step(start.step)
        };
        let desktop = self.ports.focus.desktop().await?;
        let mut fields = HashSet::new();
        for process in &start.processes {
            let mut windows: Vec<_> = desktop
                .windows
                .iter()
                .filter(|it| (it.process.pid, it.process.started) == *process)
                .collect();
            windows.first().ok_or_else(|| lost("the app has been restarted since the row was begun"))?;
            windows.retain(|it| !start.fields.is_empty() && self.policy.may_read(it));
            for window in windows {
                let scene = self.reader.read(call, window, &Extent::Everything).await?;
                fields.extend(scene.elements().iter().map(field_digest));
            }
        }
        if !start.fields.iter().all(|field| fields.contains(field)) {
            return Err(lost("the app no longer holds what the row had filled in"));
        }
        Ok(())
    }
}
