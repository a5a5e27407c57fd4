//! What a plan may do: the person's yes, and the windows that it was given for.

use std::time::Duration;

use tokio::time::Instant;

use super::Gate;
use crate::{
    Reason, Result,
    approvals::ApprovedPlan,
    audit::{AuditEvent, Entry},
    call::Call,
    desktop::{App, Desktop, Window, WindowSelector},
    executor::person_interrupted,
    plan::{Names, Step},
    policy::RuleVerdict,
    prompt::{Prompt, PromptKind},
    risk::Stakes,
    text::quote,
};

pub(super) struct Scope {
    /// `None` if rules or grants allow it all, and nobody was asked.
    pub approved: Option<ApprovedPlan>,
    /// One for each step.
    pub places: Vec<Place>,
    desktop: Desktop,
    /// What the steps' references stood for, at that time.
    pub names: Names,
    /// When the person last had their say. Their input after that interrupts the plan.
    pub left_alone_since: Instant,
    /// How long a step waits for a control that the one before it is to bring.
    pub patience: Duration,
    /// Even a harmless step would be put to the person.
    pub needs_person: bool,
}

pub(super) enum Place {
    /// The step's window when the plan began.
    Window(Box<Window>),
    /// An app, by the plan's name for it, that an earlier step is to start.
    ToCome(String),
    /// The step starts an app.
    Launcher,
}

impl Place {
    pub fn window(&self) -> Option<&Window> {
        match self {
            Self::Window(window) => Some(window),
            Self::ToCome(_) | Self::Launcher => None,
        }
    }

    /// What the rules are asked about beforehand. Each step is judged by its real app all the same.
    pub fn as_ruled(&self) -> Option<App> {
        let by_name = || Some(App { name: self.app()?.to_owned(), ..App::default() });
        self.window().map(|window| window.app.clone()).or_else(by_name)
    }

    pub fn app(&self) -> Option<&str> {
        match self {
            Self::Window(window) => Some(&window.app.name),
            Self::ToCome(name) => Some(name),
            Self::Launcher => None,
        }
    }
}

impl Scope {
    pub fn windows(&self) -> impl Iterator<Item = &Window> {
        self.places.iter().filter_map(Place::window)
    }

    /// Whether a step may act in this window: its own, their owners, or any that its app has opened since.
    fn holds(&self, own: &Window, window: &Window) -> bool {
        if window.app.name != own.app.name || window.app.program != own.app.program {
            return false;
        }
        let owners = std::iter::successors(Some(own), |inner| self.desktop.window(inner.owner?)).take(16);
        self.desktop.current(window).is_none()
            || owners.chain(self.windows()).any(|known| known.is_same(window))
    }

    /// For a row that goes on from its middle: the dialogs that are open count as ones that it has opened.
    pub fn adopt_dialogs(&mut self) {
        let own: Vec<_> = self.windows().map(|window| (window.id, window.process)).collect();
        let is_a_dialog = |it: &Window| {
            it.owner.is_some()
                && own.iter().all(|(id, _)| *id != it.id)
                && own.iter().any(|(_, process)| *process == it.process)
        };
        self.desktop.windows.retain(|window| !is_a_dialog(window));
    }

    pub fn app_of(&self, index: usize) -> WindowSelector {
        self.places[index].app().map_or(WindowSelector::Focused, |name| WindowSelector::App(name.to_owned()))
    }

    /// Each once, in order.
    pub fn apps(&self) -> Vec<String> {
        let mut apps: Vec<String> = self.places.iter().filter_map(Place::app).map(str::to_owned).collect();
        apps.sort();
        apps.dedup();
        apps
    }
}

impl Gate {
    /// Finds each step's window. With `may_launch`, an app that a step starts needs none yet.
    pub(super) async fn scope_of(
        &self,
        call: &Call,
        steps: &[&Step],
        may_launch: bool,
        patience: Duration,
    ) -> Result<Scope> {
        let mut scope = Scope {
            approved: None,
            places: Vec::new(),
            desktop: self.ports.focus.desktop().await?,
            names: Names::new(),
            left_alone_since: Instant::now(),
            patience,
            needs_person: false,
        };
        let mut has_launched = false;
        for (index, step) in steps.iter().enumerate() {
            let look = async {
                for reference in step.references() {
                    scope.names.insert(reference, self.reader.describe_reference(call, reference)?);
                }
                let selector = self.reader.window_for(call, &step.window, &step.query)?;
                let window = self.reader.resolve(call, &selector).await;
                let is_missing = window.as_ref().is_err_and(|error| error.reason == Reason::NotFound);
                let place = match selector {
                    WindowSelector::Focused if may_launch && step.launches() => Place::Launcher,
                    WindowSelector::Focused if has_launched => {
                        let cause = "the step comes after a launch, and names no app";
                        return Err(
                            Reason::BadRequest.error(cause, "Give it `app`, or give that to the whole plan.")
                        );
                    }
                    WindowSelector::App(_) if is_missing && may_launch && step.launches() => Place::Launcher,
                    WindowSelector::App(name) if is_missing && has_launched => Place::ToCome(name),
                    _ => Place::Window(Box::new(window?)),
                };
                has_launched |= may_launch && step.launches();
                scope.needs_person |= self.needs_person_in(call, &place).await?;
                Result::Ok(place)
            };
            let place = look.await.map_err(|error| error.in_step(index))?;
            scope.places.push(place);
        }
        Ok(scope)
    }

    /// Whether even a harmless step there would be put to the person.
    async fn needs_person_in(&self, call: &Call, place: &Place) -> Result<bool> {
        let Some(app) = place.as_ruled() else { return Ok(false) };
        Ok(match self.policy.rule_verdict(&app, place.window(), &[], &Stakes::default()).await? {
            RuleVerdict::Allowed | RuleVerdict::AllowedOnceAnswered => false,
            RuleVerdict::Grantable => !self.policy.grants.covers_every_action(call.client(), &app),
            RuleVerdict::MustAsk => true,
        })
    }

    /// `steps` are in words, and `rows` is how often they run.
    pub(super) fn plan_prompt(&self, call: &Call, scope: &Scope, steps: Vec<String>, rows: usize) -> Prompt {
        let apps: Vec<String> = scope.apps().iter().map(|app| quote(app)).collect();
        let with_its_app = |(step, place): (String, &Place)| match place.app() {
            Some(app) if apps.len() > 1 => format!("{}: {step}", quote(app)),
            _ => step,
        };
        let steps: Vec<String> = steps.into_iter().zip(&scope.places).map(with_its_app).collect();
        let mut summary = format!("Run {} {}", steps.len(), if steps.len() == 1 { "step" } else { "steps" });
        if rows > 1 {
            summary += &format!(" for each of {rows} rows");
        }
        if !apps.is_empty() {
            summary += &format!(" in {}", apps.join(", "));
        }
        let settings = &self.policy.config_or_default().approval;
        Prompt { steps, ..Prompt::new(PromptKind::Plan, call.client(), summary, settings) }
    }

    /// Asks if that is needed, and records the plan's start. `name` is a job's.
    pub(super) async fn approve_plan(
        &self,
        call: &Call,
        scope: &mut Scope,
        prompt: Prompt,
        name: &str,
    ) -> Result<()> {
        let mut entry = Entry {
            detail: prompt.summary.clone(),
            instruction: name.to_owned(),
            ..call.entry(AuditEvent::Plan)
        };
        entry.action.clear();
        if scope.needs_person {
            let yes = scope.approved.insert(self.approvals.approve_plan(call, prompt).await?);
            entry.approver = yes.channel.to_string();
            entry.detail = format!("plan {}: {}", yes.id(), entry.detail);
        }
        self.recorder.record(entry).await?;
        scope.left_alone_since = Instant::now();
        Ok(())
    }

    /// Fails if the person has been using one of the plan's apps meanwhile.
    pub(super) async fn check_left_alone(&self, scope: &Scope) -> Result<()> {
        if !self.executor.has_person_acted(scope.left_alone_since).await {
            return Ok(());
        }
        let focused = self.ports.focus.current_focus().await?;
        if focused.is_some_and(|focused| scope.windows().any(|own| own.process == focused.process)) {
            return Err(person_interrupted());
        }
        Ok(())
    }

    /// The app's window that is in front, since a step may have opened it.
    pub(super) async fn window_for(
        &self,
        call: &Call,
        scope: &mut Scope,
        index: usize,
    ) -> Result<WindowSelector> {
        let desktop = self.ports.focus.desktop().await?;
        let front = self.reader.resolve(call, &scope.app_of(index)).await?;
        if let Place::ToCome(_) = scope.places[index] {
            scope.places[index] = Place::Window(Box::new(front.clone()));
        }
        let own = scope.places[index].window().unwrap_or(&front);
        let before = index.checked_sub(1).and_then(|before| scope.places[before].window());
        let follows_on = before.is_some_and(|before| before.is_same(own));
        let front_is_new = scope.desktop.window(front.id).is_none();
        let window = match desktop.current(own) {
            Some(named) if !follows_on && !front_is_new => desktop.blocking_modal(named).unwrap_or(named),
            _ => &front,
        };
        if !scope.holds(own, window) {
            return Err(Reason::FocusDrift
                .drift(format!("another window of {} has come to the front", quote(&own.app.name))));
        }
        Ok(WindowSelector::Window(window.id))
    }
}
