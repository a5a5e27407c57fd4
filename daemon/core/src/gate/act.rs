//! The four steps in one call, for an action or for a program.

use std::{future::ready, sync::Arc};

use super::{Acted, Confirmation, Gate, Proposal, confirm::Grounds};
use crate::{
    Error, Result,
    action::{Action, ActionType},
    apps::command::Request,
    call::{Call, Caller, Purpose, Questions},
    commands::{RunResult, RunUpdates},
    desktop::WindowSelector,
    disclosure::views::Reply,
    executor::{Executed, Product},
    rank::Query,
    scheduler::CycleLock,
    sessions::{ReadingId, Session},
    target::{self, Candidate, Failure, Found, Outcome, Target},
};

/// The person picks with one digit.
const MAX_RIVALS: usize = 9;

/// How a caller names the control.
pub enum Aim {
    Query(WindowSelector, Query),
    /// An element of a scene that the caller was shown.
    Element {
        scene_id: String,
        element_id: String,
    },
}

impl Gate {
    /// Finds, highlights, confirms and executes. With no `action`, the instruction's verb chooses it.
    pub async fn act(
        self: &Arc<Self>,
        caller: &Caller,
        aim: Aim,
        action: Option<Action>,
        questions: Questions,
    ) -> Reply<Acted> {
        let call = self.calls.begin(caller, Purpose::Action).with_questions(questions);
        call.describe_action(action.as_ref());
        call.join_stretch(true);
        let mut grounds = Grounds::default();
        if let Aim::Query(window, query) = &aim {
            call.describe_window(window);
            call.describe_query(query);
            grounds.said = Some(query.clone());
        }
        let gate = self.clone();
        let work = |call: Arc<Call>| async move {
            let window = match &aim {
                Aim::Query(window, query) => gate.reader.window_for(&call, window, query).ok(),
                Aim::Element { scene_id, .. } => gate
                    .reader
                    .recent
                    .get(call.client(), scene_id)
                    .ok()
                    .map(|it| WindowSelector::Window(it.scene.window.id)),
            };
            let cycle = gate.lock_cycle(&call, window.as_slice()).await?;
            let session = match aim {
                Aim::Query(window, query) => {
                    gate.wait_for_answer_to_text(&query, action.as_ref()).await;
                    gate.open_for_action(&call, window, query, action.as_ref()).await?
                }
                Aim::Element { scene_id, element_id } => {
                    gate.open_session(&call, None, gate.reader.recall(&call, &scene_id, &element_id)).await?
                }
            };
            Ok(gate.complete(&call, &cycle, &session, action, grounds, ready(Ok(()))).await?.0)
        };
        call.run_to_its_end(work).await
    }

    /// Runs a program. It is approved like any action, and ended if its caller hangs up.
    pub async fn run(
        self: &Arc<Self>,
        caller: &Caller,
        request: Request,
        timeout_secs: Option<u32>,
        questions: Questions,
        updates: RunUpdates,
    ) -> Reply<RunResult> {
        let call = self.calls.begin(caller, Purpose::Action).with_questions(questions);
        call.describe(|about| {
            about.app.clone_from(&request.program);
            about.action = ActionType::Run.to_string();
        });
        call.join_stretch(true);
        let gate = self.clone();
        let work = |call: Arc<Call>| async move {
            let admitted = gate.commands.admit(&call, request, timeout_secs).await?;
            let command = &admitted.command;
            let cycle = gate.lock_cycle(&call, &[]).await?;
            let candidate = Candidate::certain(Target::Program(command.clone()), "is an allowed command");
            let found = Found::not_running(vec![candidate], command.app.clone());
            let session =
                gate.open_session(&call, None, async { Ok((found, ReadingId::new(&*gate.clock))) }).await?;
            let (_, executed) = gate
                .complete(
                    &call,
                    &cycle,
                    &session,
                    Some(Action::Run(command.line())),
                    Grounds::default(),
                    ready(Ok(())),
                )
                .await?;
            drop(cycle);
            let Product::Job(job) = executed.product else {
                return Err(Error::internal("the program left no job").into());
            };
            Ok(gate.commands.supervise(&call, admitted, job, updates).await)
        };
        call.run_to_its_end(work).await
    }

    /// Waits for the call's turn to act in these windows. What could not be done anyway does not queue.
    pub(super) async fn lock_cycle(&self, call: &Call, windows: &[WindowSelector]) -> Result<CycleLock> {
        self.policy.verdict().await?;
        loop {
            let cycle = self.scheduler.lock_cycle(&call.stop).await?;
            let Some(app) = self.reserved_among(call, windows).await else { return Ok(cycle) };
            drop(cycle);
            self.scheduler.wait_until_unreserved(&call.stop, &app).await?;
        }
    }

    /// The app of one of these windows, if a waiting plan keeps it.
    async fn reserved_among(&self, call: &Call, windows: &[WindowSelector]) -> Option<String> {
        if !self.scheduler.has_reservations() {
            return None;
        }
        for selector in windows {
            if let Ok(window) = self.reader.resolve(call, selector).await
                && self.scheduler.is_reserved(&window.app.name)
            {
                return Some(window.app.name);
            }
        }
        None
    }

    /// One text may follow another at once.
    pub(super) async fn wait_for_answer_to_text(&self, query: &Query, action: Option<&Action>) {
        if !matches!(action, Some(Action::TypeText(_) | Action::SetValue(_))) && !query.has_text_to_type() {
            self.ports.activity.wait_for_answer_to_text().await;
        }
    }

    pub(super) async fn open_for_action(
        &self,
        call: &Call,
        window: WindowSelector,
        query: Query,
        action: Option<&Action>,
    ) -> Result<Arc<Session>> {
        let needs_focus = action.is_some_and(|it| it.uses_keyboard() || matches!(it, Action::SelectText(_)))
            || query.names_nothing()
            || query.has_text_to_type();
        // A short list must not hide a rival.
        let query = Query {
            limit: query.limit.max(MAX_RIVALS + 1),
            action: action.map(Action::action_type),
            ..query
        };
        self.open_proposed(call, &Proposal { window, query, ttl_secs: None, needs_focus }, action).await
    }

    /// Takes a session through the three steps that are left. `before_input` runs once it has its ticket.
    pub(super) async fn complete(
        &self,
        call: &Call,
        _cycle: &CycleLock,
        session: &Arc<Session>,
        action: Option<Action>,
        grounds: Grounds,
        before_input: impl Future<Output = Result<()>>,
    ) -> Outcome<(Acted, Executed)> {
        let steps = async {
            self.verdict_on(session).await?;
            let candidates = session.candidates();
            let positions = rivals_for(&candidates, action.as_ref())?;
            self.show_candidates(call, session, &positions).await?;
            let best = &candidates[positions[0]];
            let confirmation = Confirmation {
                candidate_id: call.masker().target_id(&best.target),
                action,
                ticket_ttl_secs: None,
            };
            let grounds =
                Grounds { is_a_guess: positions.len() > 1 || best.loose, executes_next: true, ..grounds };
            let ticket = self.decide(call, session, confirmation, grounds).await?;
            before_input.await?;
            self.redeem(call, session, &ticket).await
        };
        let outcome = self.or_end(call, session, Box::pin(steps)).await;
        self.executor.loans.end(call).await;
        outcome
    }
}

/// The positions of the best candidates that can take the action. A disabled best match is never
/// passed over for a worse one.
fn rivals_for(candidates: &[Candidate], action: Option<&Action>) -> Outcome<Vec<usize>> {
    let best = 0..target::rivals(candidates).len();
    let positions: Vec<usize> =
        best.filter(|position| candidates[*position].action(action).is_ok()).collect();
    if positions.is_empty() {
        candidates[0].action(action)?;
    }
    let rivals: Vec<Candidate> = positions.iter().map(|position| candidates[*position].clone()).collect();
    if rivals.len() > 1 && rivals.iter().any(|rival| rival.target.is_offscreen()) {
        return Err(Failure::ambiguous("several controls fit, and not all are in view", rivals));
    }
    if rivals.len() > MAX_RIVALS {
        return Err(Failure::ambiguous(format!("more than {MAX_RIVALS} controls fit equally well"), rivals));
    }
    Ok(positions)
}
