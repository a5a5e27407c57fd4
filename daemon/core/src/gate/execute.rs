//! The last step: spend the ticket, act, and say what came of it.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, timeout};

use super::Gate;
use crate::{
    Reason, Result,
    audit::AuditEvent,
    call::{Call, Caller, Purpose},
    disclosure::views::{ExecutionView, Reply, SceneView},
    executor::{Executed, Product},
    geometry::Rect,
    scene::State,
    sessions::{Issued, Session, SessionKey, SessionState, SessionView},
    target::{Outcome, Target},
    ticket::Ticket,
    verify::{Change, ChangeKind, Verdict},
};

const MAX_REPORTED_CHANGES: usize = 50;
const MAX_ANSWER_CHARS: usize = 16_000;

/// What came of an action, and its session afterwards.
#[derive(Debug)]
pub struct Acted {
    pub execution: ExecutionView,
    pub session: SessionView,
}

impl Gate {
    /// `ticket` is an error if the request had none, which counts only once the key has been checked.
    pub async fn execute(
        self: &Arc<Self>,
        caller: &Caller,
        key: SessionKey,
        ticket: Result<Ticket>,
    ) -> Reply<Acted> {
        let gate = self.clone();
        let work = |call: Arc<Call>| async move {
            let session = gate.open_for_reading(&call, &key).await?;
            call.join_stretch(true);
            let redeemed = gate.redeem(&call, &session, &ticket?).await;
            gate.executor.loans.end(&call).await;
            Ok(redeemed?.0)
        };
        self.calls.begin(caller, Purpose::Action).run_to_its_end(work).await
    }

    pub(super) async fn redeem(
        &self,
        call: &Call,
        session: &Session,
        ticket: &Ticket,
    ) -> Outcome<(Acted, Executed)> {
        let began = Instant::now();
        let issued = self.spend(call, session, ticket).await?;
        let approved = &issued.approved;
        call.describe_subject(approved.subject());
        call.describe(|about| about.approver = approved.approver().to_string());
        call.describe_facts(|facts| facts.clone_from(&issued.facts));
        call.fail_as(AuditEvent::ExecutionFailed);
        let (target, frame) = (approved.binding().target(), approved.binding().window().map(|it| it.bounds));
        let carried_out = async { Ok(self.carry_out(call, session, issued).await?) };
        let mut executed = self.or_end(call, session, Box::pin(carried_out)).await?;
        let elapsed = began.elapsed();
        let opened = Box::pin(self.look_at_outcome(call, &mut executed)).await;
        let execution =
            ExecutionView { opened, elapsed, ..self.execution_view(call, &executed, target, frame, began) };
        Ok((Acted { execution, session: session.view(&call.masker()) }, executed))
    }

    /// Notes what the client now knows of the window, and returns the outline of what has opened.
    async fn look_at_outcome(&self, call: &Call, executed: &mut Executed) -> Option<SceneView> {
        let Executed { verification, baseline, .. } = executed;
        let mut opened = None;
        if let Some(before) = baseline {
            match &verification.scene {
                Some(after) => {
                    self.reader.note_outcome(call.client(), before, after.clone());
                    opened = self.reader.opened_within(call, before, after);
                }
                None => {
                    let behind = self.reader.changes_behind(call, &before.window).await;
                    verification.changes.extend(behind.unwrap_or_default());
                }
            }
            tokio::spawn(
                self.reader.clone().note_late_answer(call.client().to_owned(), before.window.process),
            );
        }
        self.reader.opened_window(call, &verification.new_windows).await.or(opened)
    }

    async fn spend(&self, call: &Call, session: &Session, ticket: &Ticket) -> Result<Issued> {
        let key = self.verdict_on(session).await.map(|verdict| verdict.ticket_key);
        session.spend(ticket, key).inspect_err(|error| {
            let is_a_replay = error.reason == Reason::WrongState && session.was_confirmed();
            if is_a_replay || error.reason == Reason::TicketInvalid {
                call.fail_as(AuditEvent::TicketRejected);
            }
        })
    }

    async fn carry_out(&self, call: &Call, session: &Session, issued: Issued) -> Result<Executed> {
        let Issued { ticket, deadline, approved, baseline, head_start, .. } = issued;
        let lock = timeout(deadline.time_left(), self.scheduler.lock_input_unqueued(&call.stop)).await;
        let lock = lock.map_err(|_| ticket.expired())??;
        drop(head_start);
        let executed = Box::pin(self.executor.execute(call, &lock, &approved, baseline)).await?;
        call.discloser.note_labels_found(approved.binding().action().labels());
        self.overlay.remove(&session.id).await;
        session.end(SessionState::Executed, None)?;
        Ok(executed)
    }

    fn execution_view(
        &self,
        call: &Call,
        executed: &Executed,
        target: Target,
        frame: Option<Rect>,
        began: Instant,
    ) -> ExecutionView {
        let masker = call.masker();
        let verification = &executed.verification;
        // What has only become usable or unusable says least, and is the first to be left out.
        let mut changes: Vec<&Change> = verification.changes.iter().collect();
        changes.sort_by_key(|it| it.kind == ChangeKind::State && it.flips(State::Enabled));
        ExecutionView {
            effect: verification.verdict.effect(),
            saw_nothing: matches!(verification.verdict, Verdict::NoEffect | Verdict::NothingSeen),
            control: masker.target(&verification.control.clone().map_or(target, Target::Control)),
            frame,
            dispatched: executed.dispatched(),
            changes: changes.into_iter().take(MAX_REPORTED_CHANGES).map(|it| masker.change(it)).collect(),
            more_changes: verification.changes.len().saturating_sub(MAX_REPORTED_CHANGES),
            opened: None,
            new_windows: verification
                .new_windows
                .iter()
                .map(|window| self.reader.window_view(call, window))
                .collect(),
            reply: match &executed.product {
                Product::Answer(answer) => Some(masker.clipped(answer, MAX_ANSWER_CHARS)),
                Product::Nothing | Product::Job(_) => None,
            },
            until_input: executed.first_input.map_or(Duration::ZERO, |first| first - began),
            elapsed: began.elapsed(),
        }
    }
}
