//! The gate on a fake desktop, with time paused.

mod by_name;
mod concurrent;
mod contents;
mod deciding;
mod desktops;
mod disclosing;
mod effects;
mod exposure;
mod faults;
mod first_time;
mod interruptions;
mod jobs;
mod limits;
mod plans;
mod points;
mod proof;
mod properties;
mod references;
mod stopping;
mod texts;

use std::{sync::Arc, time::Duration};

use tokio::{sync::mpsc, task::JoinHandle, time::sleep};

use super::*;
use crate::{
    action::{Action, ActionRequest},
    apps::command::Request,
    config::{Channel, Config, Decision, KeyCommand, Rule},
    desktop::{Window, WindowSelector},
    lock,
    person::GrantRequest,
    plan::{Condition, Plan, Step, Until, Work},
    prompt::Answer,
    rank::Query,
    reader::SceneRequest,
    testing::{FakeDesktop, rule},
    ticket::Ticket,
};

const DRAWING: &str = "window 0 0 400 300
   button Save 0 0 80 20
   button Delete 0 40 80 20
   text Apples 0 80 80 20
   button Archive 100 80 80 20
   text Pears 0 120 80 20
   button Archive 100 120 80 20
   link Mail_jo@example.com 0 160 80 20";

/// A call that is under way. It ends with its error's reason, if it has one.
type Running = JoinHandle<Option<Reason>>;

#[derive(Clone)]
struct Rig {
    gate: Arc<Gate>,
    desktop: Arc<FakeDesktop>,
    caller: Caller,
}

fn config(decision: Option<Decision>) -> Config {
    let mut config = Config {
        rules: decision.map(|decision| rule("editor", decision)).into_iter().collect(),
        ..Config::default()
    };
    config.exec.enabled = true;
    config.approval.channels.0.push(Channel::Terminal);
    config
}

/// No action in any app asks.
fn allow_anything() -> Config {
    Config { rules: vec![Rule { risky: true, ..rule("*", Decision::Allow) }], ..config(None) }
}

fn editor() -> WindowSelector {
    WindowSelector::App("editor".into())
}

fn query(instruction: &str) -> Query {
    Query::of(instruction).unwrap()
}

fn key(session: &Session) -> SessionKey {
    SessionKey { id: session.id.clone(), capability_token: session.token.clone() }
}

fn reason<T>(result: Reply<T>) -> Option<Reason> {
    result.err().map(|error| error.reason)
}

fn act_step(instruction: &str, action: Option<Action>) -> Step {
    Step { window: editor(), query: query(instruction), work: Work::Act { action, may_do_nothing: true } }
}

fn appears_within(seconds: u64) -> Condition {
    Condition { until: Until::Appears, timeout: Duration::from_secs(seconds) }
}

fn wait_step(instruction: &str, seconds: u64) -> Step {
    Step { window: editor(), query: query(instruction), work: Work::Wait(appears_within(seconds)) }
}

fn echo(word: &str) -> Request {
    Request { program: "whoami".into(), arguments: vec![word.into()], ..Request::default() }
}

async fn wait(millis: u64) {
    sleep(Duration::from_millis(millis)).await;
}

impl Rig {
    async fn new(config: Config) -> Self {
        Self::showing(DRAWING, config).await
    }

    async fn showing(drawing: &str, config: Config) -> Self {
        let desktop = Arc::new(FakeDesktop::new(drawing));
        *lock(&desktop.saved_config) = Some(Ok(config));
        Self { gate: Gate::start(desktop.ports()).await, desktop, caller: Caller::named("agent") }
    }

    /// A new daemon in the same home, whose config.toml now holds `config`.
    async fn restarted_with(&self, config: Config) -> Self {
        *lock(&self.desktop.saved_config) = Some(Ok(config));
        Self { gate: Gate::start(self.desktop.ports()).await, ..self.clone() }
    }

    /// The same daemon, as another client sees it.
    fn as_client(&self, name: &str) -> Self {
        Self { caller: Caller::named(name), ..self.clone() }
    }

    async fn propose(&self, label: &str) -> Reply<Arc<Session>> {
        let proposal = Proposal { window: editor(), query: query(label), ttl_secs: None, needs_focus: false };
        let id = self.gate.propose(&self.caller, &proposal).await?.session.id;
        Ok(self.gate.sessions.all().into_iter().rfind(|session| session.id == id).unwrap())
    }

    async fn highlight(&self, session: &Session) -> Reply<SessionView> {
        self.gate.highlight(&self.caller, key(session), Vec::new()).await
    }

    async fn confirm(&self, session: &Session) -> Reply<Ticket> {
        let call = self.gate.calls.begin(&self.caller, Purpose::Read);
        let candidate_id = call.masker().target_id(&session.candidates()[0].target);
        let confirmation = Confirmation { candidate_id, action: Some(Action::Click), ticket_ttl_secs: None };
        self.gate.confirm(&self.caller, key(session), Ok(confirmation)).await
    }

    async fn ticket(&self, label: &str) -> (Arc<Session>, Ticket) {
        let session = self.propose(label).await.unwrap();
        self.highlight(&session).await.unwrap();
        let ticket = self.confirm(&session).await.unwrap();
        (session, ticket)
    }

    async fn execute(&self, session: &Session, ticket: &Ticket) -> Option<Reason> {
        reason(self.gate.execute(&self.caller, key(session), Ok(ticket.clone())).await)
    }

    async fn act(
        &self,
        window: WindowSelector,
        instruction: Option<&str>,
        action: Option<Action>,
    ) -> Reply<Acted> {
        let query = Query::new(instruction.map(Into::into), None, None, None, None).unwrap();
        self.gate.act(&self.caller, Aim::Query(window, query), action, mpsc::channel(1).0).await
    }

    /// As a caller would ask for it, by words or by a reference.
    async fn request(&self, instruction: &str, request: ActionRequest) -> Reply<Acted> {
        let query = query(instruction).or_reference(None).unwrap();
        self.gate
            .act(&self.caller, Aim::Query(editor(), query), request.parse().unwrap(), mpsc::channel(1).0)
            .await
    }

    /// Starts a call, and lets it run until it waits.
    async fn start<T, F>(&self, call: impl FnOnce(Self) -> F) -> Running
    where
        F: Future<Output = Reply<T>> + Send + 'static,
    {
        let call = call(self.clone());
        let running = tokio::spawn(async move { reason(call.await) });
        wait(1).await;
        running
    }

    async fn start_action(
        &self,
        window: WindowSelector,
        instruction: Option<&str>,
        action: Option<Action>,
    ) -> Running {
        let instruction = instruction.map(str::to_owned);
        self.start(|rig| async move { rig.act(window, instruction.as_deref(), action).await }).await
    }

    async fn click(&self, label: &str) -> Running {
        self.start_action(editor(), Some(label), None).await
    }

    async fn start_plan(&self, steps: Vec<Step>) -> Running {
        let plan = Plan::new(steps).unwrap();
        self.start(|rig| async move {
            rig.gate.run_plan(&rig.caller, plan, mpsc::channel(1).0, mpsc::unbounded_channel().0).await
        })
        .await
    }

    async fn start_waiting(&self, instruction: &str) -> Running {
        let query = query(instruction);
        self.start(|rig| async move {
            rig.gate.reader.wait(&rig.caller, &editor(), &query, &appears_within(300)).await
        })
        .await
    }

    /// The error is why the program was refused, or why it was ended.
    async fn start_program(&self, word: &str) -> Running {
        let request = echo(word);
        self.start(|rig| async move {
            let result = rig
                .gate
                .run(&rig.caller, request, None, mpsc::channel(1).0, mpsc::unbounded_channel().0)
                .await?;
            result.cut_short.map_or(Ok(()), Err)
        })
        .await
    }

    async fn find(&self, words: &str) -> Option<Reason> {
        reason(self.gate.reader.find(&self.caller, &editor(), &query(words)).await)
    }

    async fn approve(&self) {
        if let Some(question) = self.gate.person.pending(Channel::Terminal) {
            let _ = self.gate.person.decide(&self.caller, &question.id, Answer::Approve, None).await;
        }
    }

    async fn stop_and_resume(&self) {
        self.gate.person.stop("test").await.unwrap();
        self.gate.person.resume(Channel::Terminal).await.unwrap();
    }

    fn acted_on(&self) -> Vec<String> {
        lock(&self.desktop.acted_on).clone()
    }

    fn count_records(&self, event: &str) -> usize {
        lock(&self.desktop.records).iter().filter(|entry| entry.event == event).count()
    }

    /// Keeps putting a new number in place of `from`, as a ticker would.
    fn tick(&self, from: &'static str, period_millis: u64) {
        let desktop = self.desktop.clone();
        tokio::spawn(async move {
            let mut shown = from.to_owned();
            for count in 0.. {
                wait(period_millis).await;
                let next = format!("{from}_{count}");
                let mut drawing = lock(&desktop.drawing);
                *drawing = drawing.replace(&shown, &next);
                shown = next;
            }
        });
    }

    fn edit(&self, from: &str, to: &str) {
        *lock(&self.desktop.drawing) = DRAWING.replace(from, to);
    }
}
