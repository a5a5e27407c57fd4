//! The sessions in memory, and their limits.

mod events;
mod session;

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    time::Duration,
};

pub use events::{Event, SessionState};
pub use session::SessionView;
pub(crate) use session::{Highlighted, Issued, ReadingId, Session};

use crate::{
    Reason, Result,
    call::Call,
    crypto::same_secret,
    limits::{Slot, Slots, over_budget},
    lock,
    ports::Clock,
    target::Found,
};

pub(crate) const MAX_OPEN_PER_CLIENT: usize = 256;
const MAX_OPEN: usize = 1_024;

/// What open sessions may hold in all. Beyond it, the client that holds most loses its oldest.
const OPEN_BYTES: usize = 16 << 20;

/// The same for sessions that have ended, which are then forgotten before their time.
const ENDED_BYTES: usize = 4 << 20;

/// An ended session is kept for this long after its life, so that a caller can still learn that it expired.
const KEPT_AFTER_EXPIRY: Duration = Duration::from_secs(30);

/// How a caller names a session, and shows that it may use it.
#[derive(Clone, Debug)]
pub struct SessionKey {
    pub id: String,
    pub capability_token: String,
}

/// A session's events. A subscriber holds only its place, so one that never reads costs nothing.
pub struct SessionEvents {
    session: Arc<Session>,
    last_seen: u64,
}

impl SessionEvents {
    pub(crate) fn new(session: Arc<Session>, last_seen: u64) -> Self {
        Self { session, last_seen }
    }

    pub fn session_id(&self) -> &str {
        &self.session.id
    }

    /// The next event, or `None` once there will be no more.
    pub async fn next(&mut self) -> Option<Event> {
        let event = self.session.next_event(self.last_seen).await?;
        self.last_seen = event.id;
        Some(event)
    }
}

struct Kept {
    session: Arc<Session>,
    /// What it takes up apart from its scenes.
    bytes: usize,
}

pub(crate) struct Sessions {
    /// Oldest first.
    kept: Mutex<Vec<Kept>>,
    slots: Slots,
    clock: Arc<dyn Clock>,
}

impl Sessions {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { kept: Mutex::default(), slots: Slots::new(MAX_OPEN_PER_CLIENT, MAX_OPEN), clock }
    }

    /// Takes a place for a session, before anything is read for it.
    pub fn reserve(&self, client: &str) -> Result<Slot> {
        self.sweep();
        self.slots.try_take(client).map_err(|full| {
            Reason::LimitExceeded.error(
                full.describe("sessions open"),
                "Cancel the ones that you no longer need, or wait until they expire.",
            )
        })
    }

    pub fn open(
        &self,
        call: &Call,
        slot: Slot,
        found: Found,
        reading: ReadingId,
        life: Duration,
    ) -> Result<Arc<Session>> {
        /// A session's own fields and events, and a candidate's besides its element.
        const SESSION_BYTES: usize = 2_048;
        const CANDIDATE_BYTES: usize = 128;
        let elements = found.candidates.iter().filter_map(|candidate| candidate.target.as_control());
        let bytes =
            SESSION_BYTES + elements.map(|element| element.footprint() + CANDIDATE_BYTES).sum::<usize>();
        let session = Arc::new(Session::new(call.client(), found, reading, life, &self.clock, slot));
        {
            let mut kept = lock(&self.kept);
            // Under the lock, so that a client that is being revoked cannot slip one in.
            call.stop.check_not_fired()?;
            kept.push(Kept { session: session.clone(), bytes });
        }
        call.describe(|about| session.describe_in(about));
        self.make_room(&session);
        Ok(session)
    }

    /// The only way to a session from outside, so every call on one has shown its token.
    pub fn get(&self, call: &Call, key: &SessionKey) -> Result<Arc<Session>> {
        let found =
            lock(&self.kept).iter().rfind(|kept| kept.session.id == key.id).map(|kept| kept.session.clone());
        if let Some(session) = &found {
            call.describe(|about| session.describe_in(about));
        }
        match found {
            Some(session) if same_secret(&key.capability_token, &session.token) => {
                session.expire_if_due();
                Ok(session)
            }
            None if !key.capability_token.is_empty() => {
                Err(Reason::NotFound.error("there is no such session; it may have expired", "Propose again."))
            }
            _ => Err(Reason::Unauthorized.error(
                "the capability token is missing or is not this session's",
                "Send the token that propose returned.",
            )),
        }
    }

    pub fn has(&self, id: &str) -> bool {
        lock(&self.kept).iter().any(|kept| kept.session.id == id)
    }

    pub fn all(&self) -> Vec<Arc<Session>> {
        lock(&self.kept).iter().map(|kept| kept.session.clone()).collect()
    }

    pub fn count_open(&self) -> usize {
        self.sweep();
        lock(&self.kept).iter().filter(|kept| !kept.session.state().has_ended()).count()
    }

    /// Ends the sessions of a client whose tokens were revoked.
    pub fn end_all_of(&self, client: &str) {
        for session in self.all().iter().filter(|session| session.client == client) {
            session.void(Reason::Unauthorized);
        }
    }

    pub fn sweep(&self) {
        let now = self.clock.now();
        lock(&self.kept).retain(|Kept { session, .. }| {
            session.expire_if_due();
            !session.state().has_ended() || now < session.deadline.announced() + KEPT_AFTER_EXPIRY
        });
    }

    /// Brings the sessions back within their memory, after `grown` has taken more of it.
    pub fn make_room(&self, grown: &Session) {
        let mut kept = lock(&self.kept);
        let can_end = |session: &Session| {
            session.id != grown.id && session.check_can_become(SessionState::Expired).is_ok()
        };
        loop {
            let oldest_of = |client: &str| {
                kept.iter().map(|kept| &kept.session).find(|it| it.client == client && can_end(it))
            };
            let Some(oldest) = over_budget(open_holdings(&kept), OPEN_BYTES).into_iter().find_map(oldest_of)
            else {
                break;
            };
            let _ = oldest.end(SessionState::Expired, Some(Reason::LimitExceeded));
        }
        while let Some(&client) = over_budget(ended_holdings(&kept), ENDED_BYTES).first() {
            let can_go = |kept: &Kept| kept.session.client == client && kept.session.state().has_ended();
            let Some(oldest) = kept.iter().position(can_go) else { break };
            kept.remove(oldest);
        }
    }
}

/// What each open session holds. A scene counts once for each client that has it.
fn open_holdings(kept: &[Kept]) -> Vec<(&str, usize)> {
    let mut counted = HashSet::new();
    let mut holdings = Vec::new();
    for Kept { session, bytes } in kept.iter().filter(|kept| !kept.session.state().has_ended()) {
        let client = session.client.as_str();
        holdings.push((client, *bytes));
        for scene in session.scenes() {
            if counted.insert((client, Arc::as_ptr(&scene))) {
                holdings.push((client, scene.footprint()));
            }
        }
    }
    holdings
}

fn ended_holdings(kept: &[Kept]) -> impl Iterator<Item = (&str, usize)> {
    kept.iter()
        .filter(|kept| kept.session.state().has_ended())
        .map(|kept| (kept.session.client.as_str(), kept.bytes))
}
