//! One step of a plan or a job.

use std::{pin::pin, sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout};

use super::{
    Gate,
    confirm::Grounds,
    row::RowUnderWay,
    scope::{Place, Scope},
};
use crate::{
    Dispatched, Reason, Result,
    action::Action,
    audit::{AuditEvent, Entry},
    call::Call,
    disclosure::{Masked, views::ExecutionView},
    lock,
    plan::{Condition, Step, Until, Work},
    prompt::PromptKind,
    reader::{Awaited, Waited, Wanted, describe_wait},
    scheduler::CycleLock,
    sessions::{Session, SessionState},
    target::Outcome,
};

/// A step that waits longer than this lets other callers work in other apps meanwhile.
const LONGEST_WAIT_IN_TURN: Duration = Duration::from_secs(10);

const ARRIVAL_POLL: Duration = Duration::from_millis(100);

/// How often a job's step starts anew because its window changed before any input.
const MAX_RETRIES: usize = 2;

#[derive(Debug)]
pub enum StepResult {
    Acted {
        execution: Box<ExecutionView>,
        session_id: String,
    },
    Waited(Box<Waited>),
    /// What an `expect` or a `read` step has found.
    Value(Masked),
}

impl Gate {
    /// Runs one step, and hands the cycle lock back. `row` is for a job's.
    pub(super) async fn run_step(
        &self,
        call: &Call,
        cycle: CycleLock,
        scope: &mut Scope,
        (index, step): (usize, &Step),
        row: Option<&RowUnderWay<'_>>,
        tell: impl Fn(StepResult),
    ) -> Outcome<CycleLock> {
        let about = entry_for(scope, (index, step), row);
        call.begin_step(about.clone());
        call.stop.check_still_wanted()?;
        let app = scope.app_of(index);
        let (verb, wanted, patience) = match &step.work {
            Work::Act { may_do_nothing, .. } => {
                let is_checked_next = row.is_some_and(|row| row.is_checked_by_the_next(index));
                let must_show = !may_do_nothing && !step.only_navigates() && !is_checked_next;
                let mut retries = if row.is_some() { MAX_RETRIES } else { 0 };
                let saw_nothing = loop {
                    match Box::pin(self.act_in_plan(
                        call,
                        &cycle,
                        scope,
                        (index, step),
                        row,
                        must_show,
                        &tell,
                    ))
                    .await
                    {
                        Err(failure) if retries > 0 && is_worth_another_try(&failure.error) => {
                            call.record_failure(&failure.error.or_dispatched(Dispatched::None)).await;
                            call.begin_step(about.clone());
                            retries -= 1;
                        }
                        acted => break acted?,
                    }
                };
                if saw_nothing && must_show {
                    call.begin_step(about);
                    let error = Reason::NoEffect.error(
                        "the step ran, but nothing was seen to change",
                        "Read the window. If that is to be expected, give the step `may_do_nothing`.",
                    );
                    return Err(error.or_dispatched(Dispatched::Complete).into());
                }
                return Ok(cycle);
            }
            Work::Wait(condition) => {
                let describe = |waited: Option<&Waited>| {
                    describe_wait(call, &step.query, condition, waited);
                    if row.is_some() {
                        call.describe(|entry| entry.instruction.clone_from(&about.instruction));
                        call.describe_facts(|facts| facts.plan_step.clear());
                    }
                };
                describe(None);
                let waiting = self.wait_as_a_step(call, &app, step, condition, row);
                let (waited, cycle) = self.wait_in_plan(call, cycle, scope, waiting).await?;
                // A plan may wait for something that only the person can do, such as signing in.
                scope.left_alone_since = Instant::now();
                describe(Some(&waited));
                call.record_observation(String::new()).await;
                tell(StepResult::Waited(Box::new(waited)));
                return Ok(cycle);
            }
            Work::Expect { value, timeout } => ("expect", Wanted::Value(value), timeout),
            Work::Read { timeout, .. } => {
                let earlier = row.and_then(|row| lock(&row.form).scene_if_unanswered());
                ("read", earlier.map_or(Wanted::Any, Wanted::NewerThan), timeout)
            }
        };
        call.describe(|about| verb.clone_into(&mut about.action));
        call.describe_facts(|facts| verb.clone_into(&mut facts.action));
        let looking = self.reader.value(call, &app, &step.query, &wanted, *patience);
        let (held, cycle) = self.wait_in_plan(call, cycle, scope, looking).await?;
        let value = held.masked(call);
        if let (Work::Read { column, .. }, Some(row)) = (&step.work, row) {
            row.note_value(column, &value);
        } else if let Some(row) = row {
            lock(&row.form).note_expected(&held.control);
        }
        call.describe(|about| about.target = held.control.describe());
        call.record_observation(value.to_string()).await;
        tell(StepResult::Value(value));
        Ok(cycle)
    }

    /// Returns whether nothing was seen to change. If something `must_show`, that leaves the step in doubt.
    #[expect(clippy::too_many_arguments, reason = "they are those of `run_step`")]
    async fn act_in_plan(
        &self,
        call: &Call,
        cycle: &CycleLock,
        scope: &mut Scope,
        (index, step): (usize, &Step),
        row: Option<&RowUnderWay<'_>>,
        must_show: bool,
        tell: &impl Fn(StepResult),
    ) -> Outcome<bool> {
        call.describe_action(step.action());
        self.check_left_alone(scope).await?;
        let mut session = self.open_for_step(call, scope, index, step, row.is_some()).await?;
        if row.is_some_and(|row| row.would_leave_a_field(step, &session)) {
            Box::pin(self.focus_first(call, cycle, scope, &session)).await?;
            call.begin_step(entry_for(scope, (index, step), row));
            call.describe_action(step.action());
            session = self.open_for_step(call, scope, index, step, true).await?;
        }
        let checks = async {
            self.check_references(call, scope, step, &session)?;
            Ok(row.map(|row| row.check_fits(index, step, &session)).transpose()?)
        };
        let kind = self.or_end(call, &session, Box::pin(checks)).await?;
        // The person has not seen a hidden text, so their yes to the plan is none to this step.
        let yes = scope.approved.as_ref().filter(|_| !step.hides_text(&scope.names));
        let grounds = Grounds {
            plan: yes.map(|yes| yes.for_a_step_shown_with(row.map_or(&[], |row| row.risks_of(index)))),
            said: Some(step.query.clone()),
            is_in_a_job: row.is_some(),
            ..Grounds::default()
        };
        let before_input = async {
            match row.zip(kind) {
                Some((row, kind)) => row.before_input(index, kind, &session).await,
                None => Ok(()),
            }
        };
        let completed =
            self.complete(call, cycle, &session, step.action().cloned(), grounds, before_input).await;
        if let (Err(failure), Some(row)) = (&completed, row)
            && has_sent_nothing(&failure.error)
        {
            row.nothing_was_sent().await?;
        }
        let (acted, executed) = completed?;
        scope.left_alone_since = executed.input_ended;
        let saw_nothing = acted.execution.saw_nothing;
        tell(StepResult::Acted { execution: Box::new(acted.execution), session_id: acted.session.id });
        if let Some((row, kind)) = row.zip(kind).filter(|_| !(saw_nothing && must_show)) {
            let noted = row.after_input(index, kind, &executed).await;
            noted.map_err(|error| error.or_dispatched(executed.dispatched()))?;
        }
        Ok(saw_nothing)
    }

    /// Does the first half of a click on a button, so that what the app makes of the field that is left can be checked.
    async fn focus_first(
        &self,
        call: &Call,
        cycle: &CycleLock,
        scope: &mut Scope,
        session: &Arc<Session>,
    ) -> Outcome<()> {
        let plan = scope.approved.as_ref().map(|yes| yes.for_a_step_shown_with(&[]));
        let grounds = Grounds { plan, is_in_a_job: true, ..Grounds::default() };
        match self.complete(call, cycle, session, Some(Action::Focus), grounds, async { Ok(()) }).await {
            Ok((_, executed)) => scope.left_alone_since = executed.input_ended,
            Err(failure) if failure.error.reason == Reason::Unsupported => {
                call.record_failure(&failure.error).await
            }
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    /// Waits. If that takes long, other callers may have their turn meanwhile, but not in the plan's apps.
    async fn wait_in_plan<T>(
        &self,
        call: &Call,
        cycle: CycleLock,
        scope: &Scope,
        waiting: impl Future<Output = Result<T>>,
    ) -> Result<(T, CycleLock)> {
        let mut waiting = pin!(waiting);
        if let Ok(waited) = timeout(LONGEST_WAIT_IN_TURN, &mut waiting).await {
            return Ok((waited?, cycle));
        }
        let _reservation = self.scheduler.reserve(cycle, scope.apps());
        let waited = waiting.await?;
        Ok((waited, self.scheduler.resume_cycle(&call.stop).await?))
    }

    /// Opens the step's session. A control that is not there gets a moment to come.
    async fn open_for_step(
        &self,
        call: &Call,
        scope: &mut Scope,
        index: usize,
        step: &Step,
        is_in_a_job: bool,
    ) -> Result<Arc<Session>> {
        // A job tries a choice again if a late answer gets in its way, and checks it before the form is sent.
        if !(is_in_a_job && step.makes_a_choice()) {
            self.wait_for_answer_to_text(&step.query, step.action()).await;
        }
        let open = |window| self.open_for_action(call, window, step.query.clone(), step.action());
        if step.query.reference.is_some() || matches!(scope.places[index], Place::Launcher) {
            return open(step.window.clone()).await;
        }
        let deadline = Instant::now() + scope.patience;
        loop {
            let opened = async { open(self.window_for(call, scope, index).await?).await }.await;
            let is_missing = match &opened {
                Err(error) if is_in_a_job => matches!(error.reason, Reason::NoMatch | Reason::NotFound),
                Err(error) => error.reason == Reason::NoMatch && !step.query.names_nothing(),
                // Nobody watches a job, and what fits loosely may only stand where the real one is to come.
                Ok(session) => {
                    let best = &session.candidates()[0];
                    is_in_a_job && (best.loose || !best.target.is_enabled())
                }
            };
            if !is_missing || Instant::now() >= deadline {
                return opened;
            }
            if let Ok(session) = &opened {
                let _ = session.end(SessionState::Cancelled, None);
            }
            let arrival = Condition { until: Until::Appears, timeout: deadline - Instant::now() };
            let arrived =
                self.reader.wait_for(call, &scope.app_of(index), &step.query, &arrival, Awaited::Sure).await;
            call.stop.check_still_wanted()?;
            if arrived.is_err() && opened.is_err() {
                return opened;
            }
            sleep(ARRIVAL_POLL).await;
        }
    }

    /// An earlier step may have put another record behind a reference, and nobody has seen that.
    fn check_references(&self, call: &Call, scope: &Scope, step: &Step, session: &Session) -> Result<()> {
        let Some(scene) = session.scene() else { return Ok(()) };
        for (reference, was) in step.references().filter_map(|it| Some((it, scope.names.get(&it)?))) {
            if let Some(now) = self.reader.describe_reference_in(call, reference, &scene)?
                && now != *was
            {
                return Err(Reason::SceneDrift.drift(format!("{was} has become {now}")));
            }
        }
        Ok(())
    }
}

fn entry_for(scope: &Scope, (index, step): (usize, &Step), row: Option<&RowUnderWay<'_>>) -> Entry {
    Entry {
        app: scope.places[index].app().unwrap_or_default().to_owned(),
        action: PromptKind::Plan.to_string(),
        row: row.and_then(RowUnderWay::number).unwrap_or_default(),
        step: (index + 1).to_string(),
        instruction: named_by(step, row),
        ..Entry::new(AuditEvent::Refused)
    }
}

/// The step's words for its control, with columns by their names.
fn named_by(step: &Step, row: Option<&RowUnderWay<'_>>) -> String {
    let words = step.query.without_any_text().unwrap_or_default();
    row.map_or_else(|| words.clone(), |row| row.job.columns().decode(&words))
}

fn has_sent_nothing(error: &crate::Error) -> bool {
    error.dispatched.is_none_or(|sent| sent == Dispatched::None)
}

fn is_worth_another_try(error: &crate::Error) -> bool {
    error.reason == Reason::SceneDrift && has_sent_nothing(error)
}
