//! Running a plan: one approval, and then each step through the whole gate.

use std::{sync::Arc, time::Duration};

use tokio::sync::mpsc;

use super::{Aim, Caller, Execution, Gate, Session, Waited, permit, wait::Match};
use crate::{
    Reason, Result,
    action::Action,
    approval::{Prompt, PromptKind},
    audit::{AuditEvent, Entry},
    desktop::{Desktop, Target, Window},
    error::Dispatched,
    plan::{Condition, Plan, Step, Until, Work},
    policy::Standing,
    text::quote,
    verify::Effect,
};

/// How long a step waits for a control that the one before it is to bring.
const ARRIVAL: Condition = Condition { until: Until::Appears, timeout: Duration::from_secs(3) };

pub enum StepResult {
    Acted(Execution, Arc<Session>),
    Waited(Box<Waited>),
}

/// Where a plan tells of its questions, and of each step that has run, counted from 1.
pub struct News {
    pub asked: mpsc::Sender<Prompt>,
    pub ran: mpsc::UnboundedSender<(usize, StepResult)>,
}

/// What was approved.
struct Scope {
    /// `None` if rules or grants allow it all, and nobody was asked.
    approval_id: Option<String>,
    /// Each step's window, at that time.
    windows: Vec<Window>,
    desktop: Desktop,
}

impl Scope {
    /// The step's own window, its owners, and any that its app has opened since.
    fn holds(&self, index: usize, window: &Window) -> bool {
        let own = &self.windows[index];
        let owners = std::iter::successors(Some(own), |inner| self.desktop.window(inner.owner?)).take(16);
        let is_new = !self.desktop.windows.iter().any(|old| old.is_same(window));
        (&window.app.name, &window.app.program) == (&own.app.name, &own.app.program)
            && (is_new || owners.chain(&self.windows).any(|known| known.is_same(window)))
    }
}

impl Gate {
    /// Stops at the first surprise, with an error that names the step.
    pub async fn run_plan(self: &Arc<Self>, caller: &Caller, plan: &Plan, news: News) -> Result<()> {
        let about = Entry { action: PromptKind::Plan.to_string(), ..Entry::default() };
        let _turn = self.take_turn(caller, about.clone()).await?;
        let stops = self.brake.stops();
        let scope = self
            .recording_refusal(caller, about.clone(), self.approve_plan(caller, plan, &news).await)
            .await?;
        for (index, step) in plan.steps().iter().enumerate() {
            let in_step = |error: crate::Error| error.or_dispatched(Dispatched::None).in_step(index);
            if self.brake.stops() != stops {
                return Err(in_step(self.refuse_about(caller, about, permit::stopped()).await));
            }
            let result = self.run_step(caller, step, index, &scope, &news).await.map_err(in_step)?;
            let did_nothing = match (&result, &step.work) {
                (StepResult::Acted(execution, _), Work::Act(action, false)) => {
                    execution.effect == Effect::NoEffect && *action != Some(Action::Hover)
                }
                _ => false,
            };
            let _ = news.ran.send((index + 1, result));
            if did_nothing {
                let error = Reason::NoEffect.error(
                    "the step ran, but nothing was seen to change",
                    "Read the window. If that is to be expected, give the step `may_do_nothing`.",
                );
                return Err(in_step(
                    self.refuse_about(caller, about, error.or_dispatched(Dispatched::Complete)).await,
                ));
            }
        }
        Ok(())
    }

    async fn approve_plan(self: &Arc<Self>, caller: &Caller, plan: &Plan, news: &News) -> Result<Scope> {
        let (desktop, mut windows, mut needs_person) =
            (self.ports.desktop.focus.desktop().await?, Vec::new(), false);
        for (index, step) in plan.steps().iter().enumerate() {
            let judged = async {
                let window = self.resolve(caller, &step.target).await?;
                let standing = self.verdict_on(&window).await?.1.standing(&window.app, false)?;
                Result::Ok((standing, window))
            };
            let (standing, window) = judged.await.map_err(|error| error.in_step(index))?;
            let is_granted = self.grants().iter().any(|grant| {
                grant.actions.is_empty() && grant.client == caller.client && window.app.is(&grant.app)
            });
            needs_person |= standing == Standing::MustAsk || (standing == Standing::Grantable && !is_granted);
            windows.push(window);
        }
        let mut apps: Vec<String> = windows.iter().map(|window| quote(&window.app.name)).collect();
        let is_one_app = apps.iter().all(|app| *app == apps[0]);
        let described = |(step, app): (&Step, &String)| {
            if is_one_app { step.describe() } else { format!("{app}: {}", step.describe()) }
        };
        let steps: Vec<String> = plan.steps().iter().zip(&apps).map(described).collect();
        apps.sort();
        apps.dedup();
        let summary = format!("Run {} steps in {}", steps.len(), apps.join(", "));
        let prompt = Prompt {
            steps,
            ..Prompt::new(
                PromptKind::Plan,
                &caller.client,
                summary.clone(),
                &self.config().await?.approval,
                self.now(),
            )
        };
        let approval_id = needs_person.then(|| prompt.id.clone());
        let approver = if needs_person {
            self.ask_alone(prompt, Some(news.asked.clone())).await?.to_string()
        } else {
            String::new()
        };
        let detail = approval_id.iter().fold(summary, |summary, id| format!("plan {id}: {summary}"));
        self.record(Entry {
            client: caller.client.clone(),
            approver,
            detail,
            ..Entry::new(AuditEvent::Plan)
        })
        .await?;
        Ok(Scope { approval_id, windows, desktop })
    }

    async fn run_step(
        self: &Arc<Self>,
        caller: &Caller,
        step: &Step,
        index: usize,
        scope: &Scope,
        news: &News,
    ) -> Result<StepResult> {
        let own = &scope.windows[index];
        let app = Target::App(own.app.name.clone());
        let action = match &step.work {
            Work::Wait(condition) => {
                return self
                    .wait(caller, &app, &step.query, condition)
                    .await
                    .map(|waited| StepResult::Waited(Box::new(waited)));
            }
            Work::Act(action, _) => action,
        };
        let attempt = async || {
            let target = self.window_for(caller, index, scope).await;
            let target = self
                .recording_refusal(caller, Entry { app: own.app.name.clone(), ..Entry::default() }, target)
                .await?;
            self.act_in_turn(
                caller,
                Aim::Query(target, step.query.clone()),
                action.clone(),
                scope.approval_id.clone(),
                news.asked.clone(),
            )
            .await
        };
        let acted = match attempt().await {
            Err(error)
                if error.reason == Reason::NoMatch
                    && error.dispatched.is_none()
                    && !step.query.names_nothing() =>
            {
                self.wait_for(caller, &app, &step.query, &ARRIVAL, Match::Sure).await.map_err(|_| error)?;
                attempt().await
            }
            acted => acted,
        };
        acted.map(|(execution, session)| StepResult::Acted(execution, session))
    }

    /// The app's window that is in front, since a step may have opened it.
    async fn window_for(&self, caller: &Caller, index: usize, scope: &Scope) -> Result<Target> {
        let (own, desktop) = (&scope.windows[index], self.ports.desktop.focus.desktop().await?);
        let front = self.resolve(caller, &Target::App(own.app.name.clone())).await?;
        let follows_on = index > 0 && scope.windows[index - 1].is_same(own);
        let named = desktop
            .windows
            .iter()
            .find(|window| window.is_same(own))
            .filter(|_| !follows_on && scope.desktop.window(front.id).is_some());
        let window = named.map_or(&front, |named| desktop.blocking_modal(named).unwrap_or(named));
        if !scope.holds(index, window) {
            return Err(Reason::FocusDrift
                .drift(format!("another window of {} has come to the front", quote(&own.app.name))));
        }
        Ok(Target::Window(window.id))
    }
}
