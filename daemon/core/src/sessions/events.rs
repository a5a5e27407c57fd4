//! A session's public states, and the log of how it went through them.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::{Reason, Result, Word, time::Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum SessionState {
    Proposed,
    Highlighted,
    Confirmed,
    Executing,
    Executed,
    Failed,
    Cancelled,
    Expired,
}

impl SessionState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Executed | Self::Failed | Self::Cancelled | Self::Expired)
    }

    fn leads_to(self, next: Self) -> bool {
        use SessionState::*;
        match next {
            Proposed => false,
            Highlighted => self == Proposed,
            Confirmed => self == Highlighted,
            Executing => self == Confirmed,
            Executed => self == Executing,
            Failed => !self.has_ended(),
            // Input that has begun can be stopped, but not taken back.
            Cancelled | Expired => !self.has_ended() && self != Executing,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub id: u64,
    /// A state's name, `execution_failed` or `ticket_rejected`.
    pub name: &'static str,
    pub state: SessionState,
    pub reason: Option<Reason>,
    pub at: Timestamp,
}

/// Where a session stands, and how it got there.
#[derive(Clone, Debug)]
pub(super) struct EventLog {
    events: Vec<Event>,
}

impl EventLog {
    pub fn new(now: Timestamp) -> Self {
        let state = SessionState::Proposed;
        Self { events: vec![Event { id: 1, name: state.as_str(), state, reason: None, at: now }] }
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub fn latest(&self) -> &Event {
        &self.events[self.events.len() - 1]
    }

    pub fn state(&self) -> SessionState {
        self.latest().state
    }

    pub fn check_can_become(&self, next: SessionState) -> Result<()> {
        let state = self.state();
        if state.leads_to(next) {
            return Ok(());
        }
        let hint = match state {
            SessionState::Expired if self.latest().reason.is_some() => {
                "Newer sessions needed its memory. Propose again, and cancel those that you no longer need."
            }
            SessionState::Proposed => "Highlight it next.",
            SessionState::Highlighted => "Confirm a candidate next.",
            SessionState::Confirmed => "Execute its ticket next.",
            SessionState::Executing => "Wait for its result; `foreclick stop` halts it.",
            _ => "It has ended; propose again.",
        };
        let cause = match self.latest().reason {
            Some(reason) if state.has_ended() => format!(" ({reason})"),
            _ => String::new(),
        };
        Err(Reason::WrongState
            .error(format!("the session is {state}{cause}, so it cannot become {next}"), hint))
    }

    pub fn advance(&mut self, next: SessionState, reason: Option<Reason>, now: Timestamp) -> Result<()> {
        self.check_can_become(next)?;
        if self.state() == SessionState::Executing && next == SessionState::Failed {
            self.record("execution_failed", self.state(), reason, now);
        }
        self.record(next.as_str(), next, reason, now);
        Ok(())
    }

    /// Returns how many have been rejected so far.
    pub fn note_rejected_ticket(&mut self, now: Timestamp) -> usize {
        const NAME: &str = "ticket_rejected";
        self.record(NAME, self.state(), Some(Reason::TicketInvalid), now);
        self.events.iter().filter(|event| event.name == NAME).count()
    }

    fn record(&mut self, name: &'static str, state: SessionState, reason: Option<Reason>, at: Timestamp) {
        self.events.push(Event { id: self.events.len() as u64 + 1, name, state, reason, at });
    }
}
