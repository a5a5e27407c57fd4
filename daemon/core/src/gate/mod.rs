//! The one gate. It takes every action through the four steps: propose, highlight, confirm and execute.
//! Its parts, which own their state, serve everything else.

mod act;
mod answer;
mod confirm;
mod execute;
mod first_screen;
mod form;
mod highlight;
mod job;
mod lasting;
mod picture;
mod plan;
mod propose;
mod row;
mod scope;
mod start;
mod step;
#[cfg(test)]
mod tests;
mod text;

use std::{pin::Pin, sync::Arc};

use tokio::sync::watch;

pub use act::Aim;
pub use confirm::Confirmation;
pub use execute::Acted;
pub use first_screen::Rehearsal;
pub use job::{JobRequest, JobUpdate, JobUpdates};
pub use plan::StepUpdates;
pub use propose::{Proposal, Proposed};
pub use step::StepResult;

use crate::{
    Reason, Result,
    approvals::Approvals,
    call::{Call, Caller, Calls, Purpose},
    commands::Commands,
    disclosure::views::Reply,
    executor::Executor,
    health::Health,
    overlay::Overlay,
    person::Person,
    policy::{Policy, Verdict},
    ports::Clock,
    reader::Reader,
    recorder::Recorder,
    runs::Runs,
    scene_reader::ReadPorts,
    scheduler::Scheduler,
    sessions::{Session, SessionEvents, SessionKey, SessionState, SessionView, Sessions},
    target::Outcome,
    time::Timestamp,
};

/// Each desktop has one, and they share the policy, the record, the stop and the person.
pub struct Gate {
    pub calls: Arc<Calls>,
    pub reader: Arc<Reader>,
    pub person: Arc<Person>,
    pub commands: Commands,
    pub health: Health,
    pub(crate) ports: Arc<ReadPorts>,
    clock: Arc<dyn Clock>,
    pub(crate) policy: Arc<Policy>,
    scheduler: Arc<Scheduler>,
    pub(crate) sessions: Arc<Sessions>,
    approvals: Arc<Approvals>,
    executor: Executor,
    overlay: Arc<Overlay>,
    pub(crate) recorder: Arc<Recorder>,
}

impl Gate {
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub fn runs(&self) -> &Runs {
        &self.recorder.runs
    }

    pub fn desktop(&self) -> &crate::DesktopName {
        &self.policy.desktop
    }

    pub fn language(&self) -> crate::config::Language {
        self.policy.language()
    }

    /// Counts up when a question comes or goes, and with each audit record.
    pub fn revisions(&self) -> watch::Receiver<u64> {
        self.recorder.revisions()
    }

    pub async fn session(&self, caller: &Caller, key: &SessionKey) -> Reply<SessionView> {
        let call = self.calls.begin(caller, Purpose::Read);
        let session = call.finish(self.open_for_reading(&call, key).await).await?;
        Ok(session.view(&call.masker()))
    }

    pub async fn watch(&self, caller: &Caller, key: &SessionKey, last_seen: u64) -> Reply<SessionEvents> {
        let call = self.calls.begin(caller, Purpose::Read);
        Ok(SessionEvents::new(call.finish(self.sessions.get(&call, key)).await?, last_seen))
    }

    pub async fn cancel(&self, caller: &Caller, key: &SessionKey) -> Reply<SessionView> {
        let call = self.calls.begin(caller, Purpose::Read);
        let session = call.finish(self.sessions.get(&call, key)).await?;
        call.finish(session.end(SessionState::Cancelled, None)).await?;
        self.overlay.remove(&session.id).await;
        // It is cancelled either way. If a raw read cannot be recorded, the reply is masked.
        let _ = call.discloser.begin_read(&session.app.app.name).await;
        Ok(session.view(&call.masker()))
    }

    /// The session, for a call that will show some of its text.
    async fn open_for_reading(&self, call: &Call, key: &SessionKey) -> Result<Arc<Session>> {
        let session = self.sessions.get(call, key)?;
        call.discloser.begin_read(&session.app.app.name).await?;
        Ok(session)
    }

    async fn verdict_on(&self, session: &Session) -> Result<Verdict> {
        self.policy.verdict_on(&session.app.app, session.app.window.as_ref()).await
    }

    /// Runs a step that the session does not survive the failure of, even if that is a panic. The step is
    /// boxed, so that a call that is still in the queue holds no room for it.
    async fn or_end<T>(
        &self,
        call: &Call,
        session: &Session,
        step: Pin<Box<impl Future<Output = Outcome<T>>>>,
    ) -> Outcome<T> {
        let _on_panic = FailOnPanic(session);
        let mut outcome = step.await;
        if let Err(failure) = &mut outcome {
            if let Some(scene) = session.scene() {
                self.reader.number(call, &scene, &mut failure.candidates);
            }
            if call.stop.has_hung_up() {
                let _ = session.end(SessionState::Cancelled, None);
            }
            session.fail(failure.error.reason);
            self.overlay.remove(&session.id).await;
        }
        outcome
    }
}

struct FailOnPanic<'a>(&'a Session);

impl Drop for FailOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.fail(Reason::Internal);
        }
    }
}
