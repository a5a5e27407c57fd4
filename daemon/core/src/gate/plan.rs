//! Running a plan: one approval, and then each step through the whole gate.

use std::{pin::pin, sync::Arc, time::Duration};

use tokio::{
    sync::mpsc,
    time::{Instant, timeout},
};

use super::Gate;
use crate::{
    Dispatched, Reason, Result,
    action::Action,
    approvals::ApprovedPlan,
    audit::{AuditEvent, Entry},
    call::{Call, Caller, Purpose, Questions},
    desktop::{Desktop, Window, WindowSelector},
    disclosure::views::{ExecutionView, Reply},
    executor::person_interrupted,
    plan::{Condition, Names, Plan, Step, Until, Work},
    policy::RuleVerdict,
    prompt::{Prompt, PromptKind},
    reader::{Awaited, Waited},
    risk::Stakes,
    scheduler::CycleLock,
    sessions::Session,
    target::Outcome,
    text::quote,
};

/// How long a step waits for a control that the one before it is to bring.
const ARRIVAL: Condition = Condition { until: Until::Appears, timeout: Duration::from_secs(3) };

/// A step that waits longer than this lets other callers work in other apps meanwhile.
const LONGEST_WAIT_IN_TURN: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub enum StepResult {
    Acted { execution: Box<ExecutionView>, session_id: String },
    Waited(Box<Waited>),
}

/// Where a plan tells of each step that has run, counted from 1.
pub type StepUpdates = mpsc::UnboundedSender<(usize, StepResult)>;

/// What a plan may do.
struct Scope {
    /// `None` if rules or grants allow it all, and nobody was asked.
    approved: Option<ApprovedPlan>,
    /// Each step's window, at that time.
    windows: Vec<Window>,
    desktop: Desktop,
    /// What the steps' references stood for, at that time.
    names: Names,
    /// When the person last had their say. Their input after that interrupts the plan.
    left_alone_since: Instant,
}

impl Scope {
    /// Whether a step may act in this window: its own, their owners, or any that its app has opened since.
    fn holds(&self, index: usize, window: &Window) -> bool {
        let own = &self.windows[index];
        if window.app.name != own.app.name || window.app.program != own.app.program {
            return false;
        }
        let owners = std::iter::successors(Some(own), |inner| self.desktop.window(inner.owner?)).take(16);
        self.desktop.current(window).is_none()
            || owners.chain(&self.windows).any(|known| known.is_same(window))
    }

    fn app_of(&self, index: usize) -> WindowSelector {
        WindowSelector::App(self.windows[index].app.name.clone())
    }
}

impl Gate {
    /// Runs a plan. It stops at the first surprise, with an error that names the step.
    pub async fn run_plan(
        self: &Arc<Self>,
        caller: &Caller,
        plan: Plan,
        questions: Questions,
        updates: StepUpdates,
    ) -> Reply<()> {
        let call = self.calls.begin(caller, Purpose::Action).with_questions(questions);
        call.describe(|about| about.action = PromptKind::Plan.to_string());
        let gate = self.clone();
        let work = |call: Arc<Call>| async move {
            let selector = |step: &Step| gate.reader.window_for(&call, &step.window, &step.query).ok();
            let windows: Vec<WindowSelector> = plan.steps().iter().filter_map(selector).collect();
            let mut cycle = gate.lock_cycle(&call, &windows).await?;
            let mut scope = gate.approve_plan(&call, &plan).await?;
            for (index, step) in plan.steps().iter().enumerate() {
                let ran = gate.run_step(&call, cycle, &mut scope, index, step, &updates).await;
                cycle = ran.map_err(|failure| failure.in_step(index))?;
            }
            Ok(())
        };
        call.run_to_its_end(work).await
    }

    async fn approve_plan(&self, call: &Call, plan: &Plan) -> Result<Scope> {
        let desktop = self.ports.focus.desktop().await?;
        let mut windows = Vec::new();
        let mut names = Names::new();
        let mut needs_person = false;
        for (index, step) in plan.steps().iter().enumerate() {
            let look = async {
                for reference in step.references() {
                    names.insert(reference, self.reader.describe_reference(call, reference)?);
                }
                let selector = self.reader.window_for(call, &step.window, &step.query)?;
                let window = self.reader.resolve(call, &selector).await?;
                needs_person |= self.needs_person_in(call, &window).await?;
                Result::Ok(window)
            };
            windows.push(look.await.map_err(|error| error.in_step(index))?);
        }
        plan.check_fits(&names)?;
        let prompt = self.plan_prompt(call, plan, &windows, &names);
        let mut entry = Entry {
            client: call.client().to_owned(),
            detail: prompt.summary.clone(),
            ..Entry::new(AuditEvent::Plan)
        };
        let mut approved = None;
        if needs_person {
            let yes = approved.insert(self.approvals.approve_plan(call, prompt).await?);
            entry.approver = yes.channel.to_string();
            entry.detail = format!("plan {}: {}", yes.id(), entry.detail);
        }
        self.recorder.record(entry).await?;
        Ok(Scope { approved, windows, desktop, names, left_alone_since: Instant::now() })
    }

    /// Whether even a harmless step in this window would be put to the person.
    async fn needs_person_in(&self, call: &Call, window: &Window) -> Result<bool> {
        Ok(match self.policy.rule_verdict(&window.app, Some(window), &[], &Stakes::default()).await? {
            RuleVerdict::Allowed | RuleVerdict::AllowedOnceAnswered => false,
            RuleVerdict::Grantable => !self.policy.grants.covers_every_action(call.client(), &window.app),
            RuleVerdict::MustAsk => true,
        })
    }

    fn plan_prompt(&self, call: &Call, plan: &Plan, windows: &[Window], controls: &Names) -> Prompt {
        let names: Vec<String> = windows.iter().map(|window| quote(&window.app.name)).collect();
        let mut apps = names.clone();
        apps.sort();
        apps.dedup();
        let describe = |(step, app): (&Step, &String)| match apps.len() {
            1 => step.describe(controls),
            _ => format!("{app}: {}", step.describe(controls)),
        };
        let steps: Vec<String> = plan.steps().iter().zip(&names).map(describe).collect();
        let noun = if steps.len() == 1 { "step" } else { "steps" };
        let summary = format!("Run {} {noun} in {}", steps.len(), apps.join(", "));
        Prompt {
            steps,
            ..Prompt::new(PromptKind::Plan, call.client(), summary, &self.policy.config_or_default().approval)
        }
    }

    /// Fails if the person has been using one of the plan's apps meanwhile.
    async fn check_left_alone(&self, scope: &Scope) -> Result<()> {
        if !self.executor.has_person_acted(scope.left_alone_since).await {
            return Ok(());
        }
        let focused = self.ports.focus.current_focus().await?;
        if focused.is_some_and(|focused| scope.windows.iter().any(|own| own.process == focused.process)) {
            return Err(person_interrupted());
        }
        Ok(())
    }

    /// Runs one step, and hands the cycle lock back.
    async fn run_step(
        &self,
        call: &Call,
        cycle: CycleLock,
        scope: &mut Scope,
        index: usize,
        step: &Step,
        updates: &StepUpdates,
    ) -> Outcome<CycleLock> {
        let about_the_plan = Entry {
            app: scope.windows[index].app.name.clone(),
            action: PromptKind::Plan.to_string(),
            ..Entry::new(AuditEvent::Refused)
        };
        call.describe(|about| about.clone_from(&about_the_plan));
        let (action, may_do_nothing) = match &step.work {
            Work::Act { action, may_do_nothing } => (action.as_ref(), *may_do_nothing),
            Work::Wait(condition) => {
                let app = scope.app_of(index);
                let waiting = self.reader.wait_for(call, &app, &step.query, condition, Awaited::Literal);
                let (waited, cycle) = self.wait_in_plan(call, cycle, scope, waiting).await?;
                // A plan may wait for something that only the person can do, such as signing in.
                scope.left_alone_since = Instant::now();
                let _ = updates.send((index + 1, StepResult::Waited(Box::new(waited))));
                return Ok(cycle);
            }
        };
        call.describe_action(action);
        call.stop.check_still_wanted()?;
        self.check_left_alone(scope).await?;
        let session = self.open_for_step(call, scope, index, step, action).await?;
        self.or_end(
            call,
            &session,
            Box::pin(async { Ok(self.check_references(call, scope, step, &session)?) }),
        )
        .await?;
        // The person has not seen a hidden text, so their yes to the plan is none to this step.
        let plan = if step.hides_text(&scope.names) { None } else { scope.approved.clone() };
        let (acted, executed) = self.complete(call, &cycle, &session, action.cloned(), plan).await?;
        scope.left_alone_since = executed.input_ended;

        let did_nothing = acted.execution.saw_nothing && !step.only_navigates();
        let _ = updates.send((
            index + 1,
            StepResult::Acted { execution: Box::new(acted.execution), session_id: acted.session.id },
        ));
        if did_nothing && !may_do_nothing {
            call.describe(|about| *about = about_the_plan);
            let error = Reason::NoEffect.error(
                "the step ran, but nothing was seen to change",
                "Read the window. If that is to be expected, give the step `may_do_nothing`.",
            );
            return Err(error.or_dispatched(Dispatched::Complete).into());
        }
        Ok(cycle)
    }

    /// Waits. If that takes long, other callers may have their turn meanwhile, but not in the plan's apps.
    async fn wait_in_plan(
        &self,
        call: &Call,
        cycle: CycleLock,
        scope: &Scope,
        waiting: impl Future<Output = Result<Waited>>,
    ) -> Result<(Waited, CycleLock)> {
        let mut waiting = pin!(waiting);
        if let Ok(waited) = timeout(LONGEST_WAIT_IN_TURN, &mut waiting).await {
            return Ok((waited?, cycle));
        }
        let apps = scope.windows.iter().map(|window| window.app.name.clone()).collect();
        let _reservation = self.scheduler.reserve(cycle, apps);
        let waited = waiting.await?;
        Ok((waited, self.scheduler.resume_cycle(&call.stop).await?))
    }

    /// Opens the step's session. A control that is not there gets a moment to come.
    async fn open_for_step(
        &self,
        call: &Call,
        scope: &Scope,
        index: usize,
        step: &Step,
        action: Option<&Action>,
    ) -> Result<Arc<Session>> {
        let attempt = || async {
            let window = self.window_for(call, scope, index).await?;
            self.open_for_action(call, window, step.query.clone(), action).await
        };
        if step.query.reference.is_some() {
            return self.open_for_action(call, step.window.clone(), step.query.clone(), action).await;
        }
        match attempt().await {
            Err(missing) if missing.reason == Reason::NoMatch && !step.query.names_nothing() => {
                let arrived = self
                    .reader
                    .wait_for(call, &scope.app_of(index), &step.query, &ARRIVAL, Awaited::Sure)
                    .await;
                call.stop.check_still_wanted()?;
                arrived.map_err(|_| missing)?;
                attempt().await
            }
            opened => opened,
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

    /// The app's window that is in front, since a step may have opened it.
    async fn window_for(&self, call: &Call, scope: &Scope, index: usize) -> Result<WindowSelector> {
        let own = &scope.windows[index];
        let desktop = self.ports.focus.desktop().await?;
        let front = self.reader.resolve(call, &scope.app_of(index)).await?;
        let follows_on = index > 0 && scope.windows[index - 1].is_same(own);
        let front_is_new = scope.desktop.window(front.id).is_none();
        let window = match desktop.current(own) {
            Some(named) if !follows_on && !front_is_new => desktop.blocking_modal(named).unwrap_or(named),
            _ => &front,
        };
        if !scope.holds(index, window) {
            return Err(Reason::FocusDrift
                .drift(format!("another window of {} has come to the front", quote(&own.app.name))));
        }
        Ok(WindowSelector::Window(window.id))
    }
}
