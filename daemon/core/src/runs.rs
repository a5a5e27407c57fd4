//! Which run a record belongs to: a plan, a job, or one client's stretch of single actions.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use crate::{DesktopName, Reason, Result, crypto::random_hex, lock, ports::Clock, time::Timestamp};

/// A client's next action starts a new run after a pause of this length.
const PAUSE: Duration = Duration::from_secs(300);

pub struct Runs {
    clock: Arc<dyn Clock>,
    /// The plans and jobs that are under way.
    live: Mutex<HashSet<String>>,
    /// Each client's latest stretch on each desktop, and when it last grew.
    stretches: Mutex<HashMap<(String, DesktopName), (String, Timestamp)>>,
    /// The time in the newest id.
    latest: Mutex<u64>,
}

/// A plan or a job is under way until this is dropped.
pub(crate) struct LiveRun {
    runs: Arc<Runs>,
    pub id: String,
}

impl Runs {
    pub(crate) fn new(clock: Arc<dyn Clock>) -> Self {
        Self { clock, live: Mutex::default(), stretches: Mutex::default(), latest: Mutex::default() }
    }

    /// Ids sort as their runs began.
    pub fn new_id(&self) -> String {
        let mut latest = lock(&self.latest);
        *latest = self.clock.now().0.max(*latest + 1);
        format!("{:011x}{}", *latest, &random_hex(1)[..1])
    }

    pub(crate) fn begin(self: &Arc<Self>, id: &str, client: &str, desktop: &DesktopName) -> Result<LiveRun> {
        if !lock(&self.live).insert(id.to_owned()) {
            return Err(still_going(id));
        }
        lock(&self.stretches).remove(&(client.to_owned(), desktop.clone()));
        Ok(LiveRun { runs: self.clone(), id: id.to_owned() })
    }

    /// The stretch that a client's action belongs to. With `may_begin` off, only one that is open.
    pub(crate) fn stretch(&self, client: &str, desktop: &DesktopName, may_begin: bool) -> Option<String> {
        let now = self.clock.now();
        let mut stretches = lock(&self.stretches);
        stretches.retain(|_, (_, last)| now.since(*last) < PAUSE);
        let key = (client.to_owned(), desktop.clone());
        let id = stretches.remove(&key).map(|(id, _)| id).or_else(|| may_begin.then(|| self.new_id()))?;
        stretches.insert(key, (id.clone(), now));
        Some(id)
    }

    pub fn is_going(&self, id: &str) -> bool {
        let now = self.clock.now();
        lock(&self.live).contains(id)
            || lock(&self.stretches).values().any(|(own, last)| own == id && now.since(*last) < PAUSE)
    }
}

pub fn still_going(id: &str) -> crate::Error {
    Reason::Busy.error(format!("the run {id} is still going"), "Wait for its end, or stop it.")
}

impl Drop for LiveRun {
    fn drop(&mut self) {
        lock(&self.runs.live).remove(&self.id);
    }
}
