//! One call into the core, from its first check to its reply.
//!
//! A raw error becomes a reply only in `Call::finish`, which records it and masks it. So no route
//! can forget either.

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex, Weak},
};

use futures_util::FutureExt;
use tokio::sync::{RwLock, mpsc};

pub use crate::policy::LOCAL_CLIENT;
use crate::{
    Dispatched, Error, Reason, Result,
    action::Action,
    audit::{AuditEvent, Entry},
    config::Channel,
    console,
    desktop::WindowSelector,
    disclosure::{
        Discloser, Disclosure, Masker,
        views::{ErrorView, PromptView, Reply},
    },
    facts::Facts,
    lock,
    policy::Policy,
    prompt::{Prompt, Subject},
    rank::Query,
    recorder::Recorder,
    runs::LiveRun,
    stop::{Epoch, StopToken},
    target::{Failure, Outcome},
};

#[derive(Clone, Debug)]
pub struct Caller {
    pub client: String,
    /// The process at the other end of the socket.
    pub pid: Option<u32>,
    /// When its request arrived, taken before its credential was checked. `None` stands for now.
    pub arrived: Option<Epoch>,
}

impl Caller {
    pub fn named(client: &str) -> Self {
        Self { client: client.to_owned(), pid: None, arrived: None }
    }

    /// Where a caller on the person's side is.
    pub fn channel(&self) -> Channel {
        if self.client == console::CLIENT { Channel::Console } else { Channel::Terminal }
    }
}

/// Where a caller is told of each question that the person is asked for it.
pub type Questions = mpsc::Sender<PromptView>;

/// What a call is for, which decides what becomes of its error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A read that merely fails is not recorded. One that is forbidden is.
    Read,
    /// Every refusal is recorded.
    Request,
    /// As for a request, and the error says how much input went out.
    Action,
}

/// Begins calls.
pub struct Calls {
    policy: Arc<Policy>,
    disclosure: Arc<Disclosure>,
    recorder: Arc<Recorder>,
    /// Each call that runs as a task of its own holds this for reading.
    running: Arc<RwLock<()>>,
}

impl Calls {
    pub(crate) fn new(policy: Arc<Policy>, disclosure: Arc<Disclosure>, recorder: Arc<Recorder>) -> Self {
        Self { policy, disclosure, recorder, running: Arc::default() }
    }

    pub(crate) fn begin(&self, caller: &Caller, purpose: Purpose) -> Call {
        Call {
            caller: caller.clone(),
            stop: self.stop_token(caller),
            discloser: Discloser::new(self.disclosure.clone(), self.recorder.clone(), &caller.client),
            purpose,
            about: Mutex::new(Entry::new(AuditEvent::Refused)),
            facts: Mutex::default(),
            run: Mutex::default(),
            questions: None,
            recorder: self.recorder.clone(),
            running: self.running.clone(),
            alive: Arc::default(),
        }
    }

    pub fn epoch(&self) -> Epoch {
        self.policy.stop_signal.epoch()
    }

    /// A token for what waits outside a call.
    pub fn stop_token(&self, caller: &Caller) -> StopToken {
        self.policy.stop_signal.token(&caller.client, caller.arrived.unwrap_or_else(|| self.epoch()))
    }

    /// Returns once every call that may change the desktop has ended, and has been recorded.
    pub(crate) async fn all_ended(&self) {
        drop(self.running.write().await);
    }

    /// Records a request that was turned away before it reached the core.
    pub async fn refuse(&self, caller: &Caller, error: Error) -> ErrorView {
        self.begin(caller, Purpose::Request).fail(error.into()).await
    }

    /// Masks an error that is no refusal of a client, and so is not recorded.
    pub fn mask(&self, error: Error) -> ErrorView {
        self.disclosure.masker().error(error)
    }
}

pub(crate) struct Call {
    pub caller: Caller,
    pub stop: StopToken,
    pub discloser: Discloser,
    purpose: Purpose,
    /// The record of its failure, filled in as more becomes known.
    about: Mutex<Entry>,
    facts: Mutex<Facts>,
    /// The plan or the job that it is, whose end it records.
    run: Mutex<Option<LiveRun>>,
    questions: Option<Questions>,
    recorder: Arc<Recorder>,
    running: Arc<RwLock<()>>,
    alive: Arc<()>,
}

impl Call {
    /// Names the call, and tells whether it has ended.
    pub fn lifetime(&self) -> Weak<()> {
        Arc::downgrade(&self.alive)
    }

    pub fn with_questions(self, questions: Questions) -> Self {
        Self { questions: Some(questions), ..self }
    }

    pub fn client(&self) -> &str {
        &self.caller.client
    }

    pub fn masker(&self) -> Masker<'_> {
        self.discloser.masker()
    }

    /// Adds to what its record would say.
    pub fn describe(&self, add: impl FnOnce(&mut Entry)) {
        add(&mut lock(&self.about));
    }

    pub fn describe_query(&self, query: &Query) {
        self.describe(|about| about.instruction = query.without_any_text().unwrap_or_default());
    }

    pub fn describe_facts(&self, add: impl FnOnce(&mut Facts)) {
        add(&mut lock(&self.facts));
    }

    /// Makes it a part of its client's stretch of single actions. False if there is none and it may not begin one.
    pub fn join_stretch(&self, may_begin: bool) -> bool {
        let run = self.recorder.runs.stretch(self.client(), &self.recorder.desktop, may_begin);
        run.map(|run| self.describe(|about| about.run = run)).is_some()
    }

    /// Makes it a run of its own.
    pub fn begin_run(&self, id: &str) -> Result<()> {
        *lock(&self.run) = Some(self.recorder.runs.begin(id, self.client(), &self.recorder.desktop)?);
        self.describe(|about| id.clone_into(&mut about.run));
        Ok(())
    }

    /// Forgets all that it was about, apart from its run.
    pub fn begin_step(&self, next: Entry) {
        self.describe(|about| *about = Entry { run: about.run.clone(), ..next });
        self.describe_facts(|facts| *facts = Facts::default());
    }

    pub fn describe_window(&self, window: &WindowSelector) {
        if let WindowSelector::App(name) = window {
            self.describe(|about| about.app.clone_from(name));
        }
    }

    pub fn describe_action(&self, action: Option<&Action>) {
        self.describe(|about| {
            about.action = action.map(|it| it.action_type().to_string()).unwrap_or_default()
        });
    }

    /// Has a failure from here on recorded as this event, rather than as a refusal.
    pub fn fail_as(&self, event: AuditEvent) {
        self.describe(|about| *about = about.as_event(event));
    }

    pub fn describe_subject(&self, subject: &Subject) {
        self.describe(|about| subject.describe_in(about, self.recorder.masking()));
    }

    /// An entry about what the call has been said to be about.
    pub fn entry(&self, event: AuditEvent) -> Entry {
        Entry { client: self.caller.client.clone(), ..lock(&self.about).as_event(event) }
    }

    /// The same with its facts, for how a step has ended.
    pub fn entry_with_facts(&self, event: AuditEvent) -> Entry {
        Entry { facts: lock(&self.facts).to_json(self.recorder.masking()), ..self.entry(event) }
    }

    pub fn tell_of_question(&self, prompt: &Prompt) {
        if let Some(questions) = &self.questions {
            let _ = questions.try_send(self.masker().prompt(prompt));
        }
    }

    pub async fn finish<T>(&self, outcome: std::result::Result<T, impl Into<Failure>>) -> Reply<T> {
        let mut outcome = outcome.map_err(Into::into);
        if self.purpose == Purpose::Read
            && let Err(refusal) = self.stop.check_may_read()
        {
            outcome = Err(refusal.into());
        }
        let error = outcome.as_ref().err().map(|failure| failure.error.clone());
        let reply = match outcome {
            Ok(value) => Ok(value),
            Err(failure) => Err(self.fail(failure).await),
        };
        self.end_run(error).await;
        reply
    }

    async fn end_run(&self, error: Option<Error>) {
        let Some(run) = lock(&self.run).take() else { return };
        let mut entry = Entry {
            client: self.client().to_owned(),
            run: run.id.clone(),
            ..Entry::new(AuditEvent::RunEnded)
        };
        if let Some(Error { reason, message, .. }) = error {
            let Entry { row, step, .. } = self.entry(AuditEvent::RunEnded);
            entry = Entry { row, step, reason: reason.to_string(), detail: message, ..entry };
        }
        self.recorder.record_or_log(entry).await;
        drop(run);
        self.recorder.note_change();
    }

    /// Runs `work` as a task of its own, so that it is never dropped halfway and its end is always
    /// recorded. If the caller hangs up, the call's token ends its next wait.
    pub async fn run_to_its_end<T, F>(self, work: impl FnOnce(Arc<Self>) -> F) -> Reply<T>
    where
        T: Send + 'static,
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let running = self.running.clone().read_owned().await;
        let _hang_up = self.stop.hang_up_on_drop();
        let call = Arc::new(self);
        // Unboxed, its state would be held once more by each future that it passes through.
        let work = AssertUnwindSafe(Box::pin(work(call.clone()))).catch_unwind();
        let task = tokio::spawn({
            let call = call.clone();
            async move {
                let _running = running;
                let outcome = work.await.unwrap_or_else(|_| Err(call.fault("the call broke off")));
                call.finish(outcome).await
            }
        });
        task.await.unwrap_or_else(|cause| Err(call.masker().error(call.fault(&cause.to_string()))))
    }

    /// An error after which nothing is known of what the call had done.
    fn fault(&self, cause: &str) -> Failure {
        let error = Error::internal(cause);
        match self.purpose {
            Purpose::Action => error.or_dispatched(Dispatched::Unknown).into(),
            Purpose::Read | Purpose::Request => error.into(),
        }
    }

    async fn fail(&self, mut failure: Failure) -> ErrorView {
        if self.purpose == Purpose::Action {
            failure.error = failure.error.or_dispatched(Dispatched::None);
        }
        let is_forbidden = matches!(
            failure.error.reason,
            Reason::PrivacyDenied | Reason::PolicyDenied | Reason::Unauthorized
        );
        if self.purpose != Purpose::Read || is_forbidden {
            self.record_failure(&failure.error).await;
        }
        self.masker().error(failure)
    }

    pub async fn record_failure(&self, Error { reason, message, dispatched, .. }: &Error) {
        let event = lock(&self.about).event.clone();
        let entry = Entry {
            event,
            reason: reason.to_string(),
            detail: message.clone(),
            dispatched: dispatched.map(|dispatched| dispatched.to_string()).unwrap_or_default(),
            ..self.entry_with_facts(AuditEvent::Refused)
        };
        self.recorder.record_or_log(entry).await;
    }

    /// Records a wait, a check or a read that has come to its end.
    pub async fn record_observation(&self, value: String) {
        self.recorder.record_or_log(Entry { value, ..self.entry_with_facts(AuditEvent::Observed) }).await;
    }
}
