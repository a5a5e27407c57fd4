//! The third step: a decision by a rule, a grant or the person, and the ticket for a yes.

use std::{sync::Arc, time::Duration};

use tokio::time::sleep;

use super::{Gate, lasting};
use crate::{
    Reason, Result,
    action::Action,
    approvals::{Approved, ApprovedPlan, Approver, Request, Standing},
    binding::Binding,
    call::{Call, Caller, Purpose},
    deadline::Deadline,
    disclosure::views::Reply,
    facts::Facts,
    overlay::Overlay,
    prompt::{Choice, Choices},
    rank::Query,
    reader::phrase,
    scene::Scene,
    scheduler::{InputLock, Precedence},
    sessions::{Highlighted, Issued, Session, SessionKey, SessionState},
    stop::StopToken,
    target::{Candidate, Failure, Outcome, Target},
    ticket::Ticket,
    within,
};

/// A scene older than this is read again before it serves as the "before" of verification.
const BASELINE_AGE: Duration = Duration::from_millis(300);

pub struct Confirmation {
    pub candidate_id: String,
    /// `None` for what the instruction's verb says.
    pub action: Option<Action>,
    pub ticket_ttl_secs: Option<u32>,
}

/// What `act` knows of a confirmation that a caller cannot say.
#[derive(Default)]
pub(super) struct Grounds {
    /// The ranking chose the candidate and is not sure.
    pub is_a_guess: bool,
    pub plan: Option<ApprovedPlan>,
    /// The ticket will be spent at once.
    pub executes_next: bool,
    /// How the caller has named the control.
    pub said: Option<Query>,
    /// A job has its plan already, so its steps need no lasting names.
    pub is_in_a_job: bool,
}

impl Gate {
    /// `confirmation` is an error if the request was malformed, which counts only once the key has been checked.
    pub async fn confirm(
        self: &Arc<Self>,
        caller: &Caller,
        key: SessionKey,
        confirmation: Result<Confirmation>,
    ) -> Reply<Ticket> {
        let gate = self.clone();
        let call = self.calls.begin(caller, Purpose::Request);
        let work = |call: Arc<Call>| async move {
            let session = gate.open_for_reading(&call, &key).await?;
            let confirmation = confirmation?;
            call.join_stretch(true);
            call.describe_action(confirmation.action.as_ref());
            gate.decide(&call, &session, confirmation, Grounds::default()).await
        };
        call.run_to_its_end(work).await
    }

    pub(super) async fn decide(
        &self,
        call: &Call,
        session: &Arc<Session>,
        confirmation: Confirmation,
        grounds: Grounds,
    ) -> Outcome<Ticket> {
        // What is refused here leaves the session as it was.
        let life =
            Duration::from_secs(within("ticket_ttl_secs", confirmation.ticket_ttl_secs, 5..=300, 30)?.into());
        self.policy.verdict().await?;
        let highlighted = session.highlighted()?;
        let presented = highlighted.presented;
        let request = self.bind(call, session, highlighted, &confirmation, &grounds).await?;
        let choices = request.choices.clone();
        session.begin_deciding()?;
        call.describe_subject(&request.subject);
        call.describe_facts(|facts| *facts = lasting::facts_of(&request.subject));

        let decided = async {
            let (approved, lock) = self.get_approval(call, session, request, presented, &grounds).await?;
            let is_the_persons = matches!(approved.approver(), Approver::Person(_));
            let precedence =
                if grounds.executes_next || is_the_persons { Precedence::Always } else { Precedence::Once };
            let mut facts = lasting::facts_of(approved.subject());
            if !grounds.is_in_a_job {
                let keys = lasting::plan_step(call, &choices, approved.subject(), grounds.said.as_ref());
                facts.plan_step = keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
            }
            self.keep_picture(call, &approved).await;
            Ok(self.issue(call, &lock, session, (approved, facts), life, precedence).await?)
        };
        self.or_end(call, session, Box::pin(decided)).await
    }

    /// Binds the action to the candidate that the caller has named.
    async fn bind(
        &self,
        call: &Call,
        session: &Session,
        highlighted: Highlighted,
        confirmation: &Confirmation,
        grounds: &Grounds,
    ) -> Outcome<Request> {
        let Highlighted { scene, mut candidates, .. } = highlighted;
        let masker = call.masker();
        let id = &confirmation.candidate_id;
        session.positions_of(std::slice::from_ref(id), &masker)?;
        let Some(mut index) =
            candidates.iter().position(|candidate| masker.target_id(&candidate.target) == *id)
        else {
            return Err(Reason::CandidateInvalid
                .error("that candidate was not highlighted", "Confirm one that was.")
                .into());
        };
        let mut action = Action::chosen(confirmation.action.as_ref(), candidates[index].implied.as_ref())?;
        call.discloser.admit_labels(action.labels(), scene.iter().flat_map(|scene| scene.texts()))?;
        let destination = match (action.unrefined(), &scene) {
            (Action::Drag(to), Some(scene)) => {
                self.reader.destination(call, scene, to, &action.pointing()).await?
            }
            _ => None,
        };
        if let (Action::SelectText(wanted), Some(scene)) = (&action, &scene)
            && let Some(scope) = candidates[index].target.as_control()
        {
            let (element, found) = phrase::locate(call, scene, scope, wanted)?;
            candidates = vec![Candidate::certain(Target::Control(element), "has the phrase")];
            index = 0;
            action = Action::SelectText(found);
        }
        // A key for a list goes to whichever of its items has the focus.
        if let (Action::Key(_), Some(scene), [only]) = (&action, &scene, &candidates[..])
            && let Some(list) = only.target.as_control().filter(|it| it.role.holds_options())
            && let Some(item) = scene.focused().filter(|it| it.role.is_option() && scene.is_within(it, list))
        {
            candidates = vec![Candidate::certain(Target::Control(item.clone()), "has the focus in it")];
        }
        let choices = Choices {
            session_id: session.id.clone(),
            client: session.client.clone(),
            scene,
            candidates,
            action,
            destination,
        };
        let subject = choices.subject(index + 1)?;
        Ok(Request { choices, subject, is_a_guess: grounds.is_a_guess, plan: grounds.plan.clone() })
    }

    async fn get_approval(
        &self,
        call: &Call,
        session: &Session,
        mut request: Request,
        mut presented: bool,
        grounds: &Grounds,
    ) -> Outcome<(Approved, InputLock)> {
        if request.is_a_guess && self.approvals.standing(&request).await? != Standing::Person {
            return Err(ambiguous(request));
        }
        if request.subject.binding.as_control().is_some() {
            let ready = call.stop.unless_interrupted(self.executor.drivers.input.make_ready());
            if while_open(session, ready).await?? {
                // The system's own dialog has had the focus.
                presented = false;
            }
        }
        let mut lock = while_open(session, self.scheduler.lock_input(&call.stop)).await?;
        let has_looked = self.approvals.look_at_pixels(&mut request.subject.binding).await.is_ok();
        let asks = self.approvals.standing(&request).await?.asks();
        if asks {
            lock = while_open(session, self.scheduler.give_way_to_tickets(lock)).await?;
        }
        let focus = self.executor.hand_back(call, &lock, &request.subject, None, presented).await?;
        let binding = &mut request.subject.binding;
        // With no question in between, the probe before the input follows at once.
        let is_probed_next = grounds.executes_next && !asks && has_looked && !focus.was_raised;
        if is_probed_next && let Binding::Control(control) = binding {
            control.is_unasked = true;
        } else {
            binding.follow(binding.check(&self.reader.scene_reader(), focus.was_raised).await?);
        }
        if !has_looked {
            // A window may give a picture only once it is in front.
            self.approvals.look_at_pixels(binding).await?;
        }
        if let Some(holder) = request.subject.binding.as_control()
            && self.approvals.standing(&request).await?.asks()
        {
            self.executor.check_has_the_option(holder).await?;
        }
        if let Binding::Launch(installed) = &request.subject.binding
            && installed.window_in(&focus.desktop).is_none()
        {
            self.ports.apps.check_can_launch(installed).await?;
        }
        let approved = self.approvals.decide(call, &lock, request, || session.ended()).await?;
        Ok((approved, lock))
    }

    /// Issues the ticket. The lock is still held, so that the next question knows to give way to it.
    async fn issue(
        &self,
        call: &Call,
        _lock: &InputLock,
        session: &Arc<Session>,
        (approved, facts): (Approved, Facts),
        life: Duration,
        precedence: Precedence,
    ) -> Result<Ticket> {
        // A probe that reads all of the window gives a fresher one.
        let has_its_own = approved.binding().as_control().is_some_and(|it| it.reads_whole_window());
        let baseline = match approved.binding().window() {
            Some(_) if !has_its_own => self.read_baseline(session).await?,
            _ => None,
        };
        let key = self.verdict_on(session).await?.ticket_key;
        call.stop.check_still_wanted()?;
        let deadline = Deadline::after(&self.clock, life);
        let unsigned = Ticket {
            session_id: session.id.clone(),
            scene_id: session.reading.scene_id.clone(),
            element_id: call.masker().target_id(&approved.binding().target()),
            focus_hash: session.app.focus_hash(),
            action_hash: approved.binding().action().hash(&session.token),
            ..Ticket::default()
        };
        let ticket = unsigned.issue(&key, self.now(), deadline.announced());
        let head_start = self.scheduler.head_start(precedence);
        session.confirm(Issued {
            ticket: ticket.clone(),
            deadline,
            approved,
            facts,
            baseline,
            head_start,
        })?;
        self.sessions.make_room(session);
        tokio::spawn(watch_ticket(self.overlay.clone(), session.clone(), call.stop.clone(), life));
        Ok(ticket)
    }

    async fn read_baseline(&self, session: &Session) -> Result<Option<Arc<Scene>>> {
        let Some(scene) = session.scene() else { return Ok(None) };
        if session.reading.read_at.elapsed() < BASELINE_AGE {
            return Ok(Some(scene));
        }
        let desktop = self.ports.focus.desktop().await?;
        let Some(window) = desktop.current(&scene.window) else { return Ok(Some(scene)) };
        // If this fails, so will the probe, and with a better message.
        let fresh = self.reader.scene_reader().read_like(&scene, window).await;
        Ok(Some(fresh.map_or(scene, |fresh| self.reader.recent.share(fresh))))
    }
}

/// Waits, unless the session ends first.
async fn while_open<T>(session: &Session, wait: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        biased;
        result = wait => result,
        error = session.ended() => Err(error),
    }
}

/// Voids a ticket at a stop, and takes its outline away if it expires unspent.
async fn watch_ticket(overlay: Arc<Overlay>, session: Arc<Session>, stop: StopToken, life: Duration) {
    let expiry = async {
        sleep(life).await;
        if session.state() == SessionState::Confirmed {
            overlay.remove(&session.id).await;
        }
        session.ended().await
    };
    tokio::select! {
        error = stop.fired() => session.void(error.reason),
        _ = session.ended() => {}
        _ = expiry => {}
    }
}

fn ambiguous(request: Request) -> Failure {
    let message = match request.subject.choices.as_slice() {
        [] => format!("{} is only a loose match", request.subject.binding.target().describe()),
        choices => format!(
            "several controls fit: {}",
            choices.iter().map(Choice::describe).collect::<Vec<_>>().join("; ")
        ),
    };
    Failure::ambiguous(message, request.choices.candidates)
}
