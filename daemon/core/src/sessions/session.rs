//! One session. Its state holds exactly what that state needs.

use std::{mem, sync::Arc, time::Duration};

use tokio::{sync::watch, time::Instant};

use super::events::{Event, EventLog, SessionState};
use crate::{
    Error, Reason, Result,
    approvals::Approved,
    audit::Entry,
    crypto::{Key, random_hex},
    deadline::Deadline,
    desktop::AppInstance,
    disclosure::{
        Masker,
        views::{CandidateView, SceneView},
    },
    limits::Slot,
    ports::Clock,
    scene::Scene,
    scheduler::HeadStart,
    stop,
    target::{Candidate, Found, Target, move_element},
    text::quote,
    ticket::Ticket,
    time::Timestamp,
};

pub(crate) struct Session {
    pub id: String,
    pub token: String,
    pub client: String,
    pub app: AppInstance,
    pub reading: ReadingId,
    pub deadline: Deadline,
    created_at: Timestamp,
    clock: Arc<dyn Clock>,
    progress: watch::Sender<Progress>,
}

/// Which reading of a window something was found in.
#[derive(Clone)]
pub(crate) struct ReadingId {
    pub scene_id: String,
    pub captured_at: Timestamp,
    pub read_at: Instant,
}

impl ReadingId {
    pub fn new(clock: &dyn Clock) -> Self {
        Self { scene_id: random_hex(8), captured_at: clock.now(), read_at: Instant::now() }
    }
}

struct Progress {
    log: EventLog,
    /// Scrolling gives them new places.
    candidates: Vec<Candidate>,
    /// The id of the candidate that was confirmed.
    selected: Option<String>,
    /// `None` once the session has ended.
    open: Option<Open>,
}

/// What a session holds until it ends.
struct Open {
    /// `None` for an app that has no window.
    scene: Option<Arc<Scene>>,
    phase: Phase,
    _slot: Slot,
}

enum Phase {
    Proposed,
    Highlighted {
        /// Positions in `candidates`, in the order of their numbers.
        positions: Vec<usize>,
        /// The window has been in front of the person. If it loses the focus now, that is drift.
        presented: bool,
    },
    /// A confirmation is under way. Callers still see it as highlighted.
    Deciding,
    /// Taking this out is what spends the ticket.
    Confirmed(Box<Issued>),
    Executing,
}

/// A ticket, with all that it stands for.
pub(crate) struct Issued {
    pub ticket: Ticket,
    pub deadline: Deadline,
    pub approved: Approved,
    pub facts: crate::facts::Facts,
    /// The window before the action, to compare with afterwards.
    pub baseline: Option<Arc<Scene>>,
    pub head_start: HeadStart,
}

/// What a session shows when it is confirmed.
pub(crate) struct Highlighted {
    pub scene: Option<Arc<Scene>>,
    /// In the order of their numbers.
    pub candidates: Vec<Candidate>,
    pub presented: bool,
}

/// A session as a caller may see it.
#[derive(Debug)]
pub struct SessionView {
    pub id: String,
    pub state: SessionState,
    pub scene: SceneView,
    pub candidates: Vec<CandidateView>,
    pub selected: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub expires_at: Timestamp,
}

impl Progress {
    /// The open session, if its state leads to `next`.
    fn about_to_become(&mut self, next: SessionState) -> Result<&mut Open> {
        self.log.check_can_become(next)?;
        self.open.as_mut().ok_or_else(|| Error::internal("a session ended without an event"))
    }

    fn enter(&mut self, phase: Phase, next: SessionState, now: Timestamp) -> Result<Phase> {
        let earlier = mem::replace(&mut self.about_to_become(next)?.phase, phase);
        self.log.advance(next, None, now)?;
        Ok(earlier)
    }

    fn end(&mut self, last: SessionState, reason: Option<Reason>, now: Timestamp) -> Result<()> {
        self.log.advance(last, reason, now)?;
        self.open = None;
        Ok(())
    }

    fn issued(&self) -> Option<&Issued> {
        match &self.open.as_ref()?.phase {
            Phase::Confirmed(issued) => Some(issued),
            _ => None,
        }
    }

    /// Checks that `ticket` is the one that was issued, and is still good.
    fn check_ticket(&mut self, ticket: &Ticket, key: &Key, now: Timestamp) -> Result<()> {
        let Some(issued) = self.issued() else { return self.log.check_can_become(SessionState::Executing) };
        let error = match ticket.check_is(&issued.ticket, key) {
            Err(error) => error,
            Ok(()) if issued.deadline.has_passed() => ticket.expired(),
            Ok(()) => return Ok(()),
        };
        if self.log.note_rejected_ticket(now) >= MAX_TICKET_REJECTIONS {
            self.end(SessionState::Failed, Some(Reason::TicketInvalid), now)?;
        }
        Err(error)
    }
}

/// Rejected tickets are the only events that can repeat. This many of them end the session.
const MAX_TICKET_REJECTIONS: usize = 32;

impl Session {
    pub(super) fn new(
        client: &str,
        found: Found,
        reading: ReadingId,
        life: Duration,
        clock: &Arc<dyn Clock>,
        slot: Slot,
    ) -> Self {
        Self {
            id: random_hex(16),
            token: random_hex(32),
            client: client.to_owned(),
            app: found.app,
            reading,
            deadline: Deadline::after(clock, life),
            created_at: clock.now(),
            clock: clock.clone(),
            progress: watch::Sender::new(Progress {
                log: EventLog::new(clock.now()),
                candidates: found.candidates,
                selected: None,
                open: Some(Open { scene: found.scene, phase: Phase::Proposed, _slot: slot }),
            }),
        }
    }

    /// Changes the session under its lock.
    fn update<T>(&self, change: impl FnOnce(&mut Progress, Timestamp) -> T) -> T {
        let mut result = None;
        self.progress.send_modify(|progress| result = Some(change(progress, self.clock.now())));
        result.expect("send_modify runs its closure")
    }

    pub fn state(&self) -> SessionState {
        self.progress.borrow().log.state()
    }

    pub fn candidates(&self) -> Vec<Candidate> {
        self.progress.borrow().candidates.clone()
    }

    pub fn scene(&self) -> Option<Arc<Scene>> {
        self.progress.borrow().open.as_ref()?.scene.clone()
    }

    pub fn was_confirmed(&self) -> bool {
        self.progress.borrow().selected.is_some()
    }

    /// Puts its names into an audit entry.
    pub fn describe_in(&self, entry: &mut Entry) {
        entry.session_id.clone_from(&self.id);
        entry.app.clone_from(&self.app.app.name);
    }

    /// The positions of the candidates that have these ids, or with none of all that are eligible.
    pub fn positions_of(&self, candidate_ids: &[String], masker: &Masker) -> Result<Vec<usize>> {
        let candidates = &self.progress.borrow().candidates;
        if candidate_ids.is_empty() {
            return Ok((0..candidates.len())
                .filter(|position| candidates[*position].target.is_enabled())
                .collect());
        }
        let known: Vec<String> =
            candidates.iter().map(|candidate| masker.target_id(&candidate.target)).collect();
        let mut positions = Vec::new();
        for id in candidate_ids {
            let position = known.iter().position(|known| known == id).ok_or_else(|| {
                Reason::CandidateInvalid.error(
                    format!("{} is not a candidate of this session", quote(id)),
                    "Use the element_id of one of its candidates.",
                )
            })?;
            if !positions.contains(&position) {
                positions.push(position);
            }
        }
        Ok(positions)
    }

    pub fn check_can_become(&self, next: SessionState) -> Result<()> {
        self.progress.borrow().log.check_can_become(next)
    }

    pub fn highlight(&self, positions: &[usize]) -> Result<()> {
        self.update(|progress, now| {
            progress.log.check_can_become(SessionState::Highlighted)?;
            // With no positions, there was no eligible candidate, and the best is named.
            let named = if positions.is_empty() { &[0] } else { positions };
            let mut targets = named.iter().map(|position| &progress.candidates[*position].target);
            if let Some(disabled) = targets.find(|target| !target.is_enabled()) {
                return Err(Reason::CandidateInvalid.error(
                    format!("{} is disabled", disabled.describe()),
                    "Choose a candidate that is eligible.",
                ));
            }
            let phase = Phase::Highlighted { positions: positions.to_vec(), presented: false };
            progress.enter(phase, SessionState::Highlighted, now).map(drop)
        })
    }

    /// Notes that its window has been in front of the person.
    pub fn note_presented(&self) {
        self.update(|progress, _| {
            if let Some(Open { phase: Phase::Highlighted { presented, .. }, .. }) = &mut progress.open {
                *presented = true;
            }
        });
    }

    /// Takes a newer scene.
    pub fn move_to(&self, scene: Arc<Scene>) {
        self.update(|progress, _| {
            let Some(open) = &mut progress.open else { return };
            for candidate in &mut progress.candidates {
                if let Target::Control(element) = &mut candidate.target {
                    move_element(element, &scene);
                }
            }
            open.scene = Some(scene);
        });
    }

    pub fn highlighted(&self) -> Result<Highlighted> {
        let progress = self.progress.borrow();
        progress.log.check_can_become(SessionState::Confirmed)?;
        let Some(Open { scene, phase: Phase::Highlighted { positions, presented }, .. }) = &progress.open
        else {
            return Err(already_deciding());
        };
        let candidates = positions.iter().map(|position| progress.candidates[*position].clone()).collect();
        Ok(Highlighted { scene: scene.clone(), candidates, presented: *presented })
    }

    /// Lets one confirmation through, of however many come at once.
    pub fn begin_deciding(&self) -> Result<()> {
        self.update(|progress, _| {
            let open = progress.about_to_become(SessionState::Confirmed)?;
            match mem::replace(&mut open.phase, Phase::Deciding) {
                Phase::Deciding => Err(already_deciding()),
                _ => Ok(()),
            }
        })
    }

    pub fn confirm(&self, issued: Issued) -> Result<()> {
        self.expire_if_due();
        self.update(|progress, now| {
            let selected = issued.ticket.element_id.clone();
            progress.enter(Phase::Confirmed(Box::new(issued)), SessionState::Confirmed, now)?;
            progress.selected = Some(selected);
            Ok(())
        })
    }

    /// Spends the ticket. `key` is the policy's verdict. The session's own ticket is spent even if
    /// that is a refusal, and any other ticket leaves the session as it was.
    pub fn spend(&self, ticket: &Ticket, key: Result<Key>) -> Result<Issued> {
        self.update(|progress, now| {
            let is_its_own = progress.issued().is_some_and(|issued| issued.ticket == *ticket);
            if let Err(error) = key.and_then(|key| progress.check_ticket(ticket, &key, now)) {
                if is_its_own {
                    let _ = progress.end(SessionState::Failed, Some(error.reason), now);
                }
                return Err(error);
            }
            match progress.enter(Phase::Executing, SessionState::Executing, now)? {
                Phase::Confirmed(issued) => Ok(*issued),
                _ => Err(Error::internal("a ticket was accepted without having been issued")),
            }
        })
    }

    pub fn end(&self, last: SessionState, reason: Option<Reason>) -> Result<()> {
        self.update(|progress, now| progress.end(last, reason, now))
    }

    pub fn fail(&self, reason: Reason) {
        let _ = self.end(SessionState::Failed, Some(reason));
    }

    /// Ends it, unless its input has begun. That is for its permit to halt.
    pub fn void(&self, reason: Reason) {
        self.update(|progress, now| {
            if progress.log.state() != SessionState::Executing {
                let _ = progress.end(SessionState::Failed, Some(reason), now);
            }
        });
    }

    pub fn expire_if_due(&self) {
        if self.deadline.has_passed() && !self.state().has_ended() {
            let _ = self.end(SessionState::Expired, None);
        }
    }

    /// The scenes that it keeps in memory, which others may share.
    pub(super) fn scenes(&self) -> Vec<Arc<Scene>> {
        let progress = self.progress.borrow();
        let shown = progress.open.as_ref().and_then(|open| open.scene.clone());
        let baseline = progress.issued().and_then(|issued| issued.baseline.clone());
        shown.into_iter().chain(baseline).collect()
    }

    /// Returns when the session ends, with the error for whoever was waiting on it.
    pub async fn ended(&self) -> Error {
        let _ = self.progress.subscribe().wait_for(|progress| progress.open.is_none()).await;
        match self.progress.borrow().log.latest() {
            Event { reason: Some(Reason::Stopped), .. } => stop::stopped(),
            Event { reason: Some(Reason::Unauthorized), .. } => stop::revoked(),
            Event { state, .. } => {
                Reason::WrongState.error(format!("the session was {state} meanwhile"), "Propose again.")
            }
        }
    }

    /// The next event after the one numbered `after`, or `None` once there will be no more.
    pub async fn next_event(&self, after: u64) -> Option<Event> {
        let mut progress = self.progress.subscribe();
        let is_ready = |progress: &Progress| progress.log.latest().id > after || progress.open.is_none();
        let progress = progress.wait_for(is_ready).await.ok()?;
        progress.log.events().iter().find(|event| event.id > after).cloned()
    }

    pub fn view(&self, masker: &Masker) -> SessionView {
        let ReadingId { scene_id, captured_at, .. } = &self.reading;
        let scene = match self.scene() {
            Some(scene) => masker.scene(scene_id, *captured_at, &scene),
            None => SceneView::empty(scene_id, *captured_at, masker.app(&self.app)),
        };
        let progress = self.progress.borrow();
        SessionView {
            id: self.id.clone(),
            state: progress.log.state(),
            scene,
            candidates: masker.candidates(&progress.candidates),
            selected: progress.selected.clone(),
            created_at: self.created_at,
            updated_at: progress.log.latest().at,
            expires_at: self.deadline.announced(),
        }
    }
}

fn already_deciding() -> Error {
    Reason::WrongState.error("the session is already waiting for a decision", "Wait for that call to return.")
}
