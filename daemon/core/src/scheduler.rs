//! Who goes next. Two locks order all work on the desktop, and every wait for one ends at a stop.

use std::{
    collections::HashSet,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::{
    sync::{Notify, watch},
    time::{Instant, timeout_at},
};

use crate::{
    Reason, Result,
    limits::{Full, Slot, Slots},
    lock,
    stop::StopToken,
};

const MAX_QUEUED_PER_CLIENT: usize = 64;
const MAX_QUEUED: usize = 256;

/// Each question can take most of a minute, so a client's queue behind one is shorter.
const MAX_QUEUED_BEHIND_A_QUESTION: usize = 8;

/// How long a question holds back so that a ticket just issued can run first.
const TICKET_HEAD_START: Duration = Duration::from_secs(2);

pub(crate) struct Scheduler {
    cycle_lock: Slots,
    input_lock: Slots,
    /// Places for those who wait for either lock.
    queue: Slots,
    is_asking: Arc<AtomicBool>,
    head_starts: Arc<HeadStarts>,
    /// The names of the apps that waiting plans keep.
    reserved: watch::Sender<HashSet<String>>,
}

#[derive(Default)]
struct HeadStarts {
    /// When each one that is held ends, and its kind.
    held: Mutex<Vec<(Instant, Precedence)>>,
    /// Wakes questions in the order in which they gave way.
    released: Notify,
}

/// How far questions give way to a ticket.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    /// A client can have any number of these issued and spend none, so each question gives way only once.
    Once,
    /// The person has said yes to it, or it is about to be spent.
    Always,
}

impl HeadStarts {
    /// When the last one ends that is running and has at least this precedence.
    fn running_until(&self, least: Precedence) -> Option<Instant> {
        let held = lock(&self.held);
        held.iter()
            .filter(|(until, precedence)| Instant::now() < *until && *precedence >= least)
            .map(|(until, _)| *until)
            .max()
    }

    async fn all_used(&self, least: Precedence) {
        loop {
            let released = self.released.notified();
            if self.running_until(least).is_none() {
                return;
            }
            released.await;
        }
    }
}

/// Held for a whole cycle, so that one caller's raise is not another's drift.
pub(crate) struct CycleLock {
    _slot: Slot,
}

/// Held to show a question or to change the desktop, so that the two never overlap.
pub(crate) struct InputLock {
    stop: StopToken,
    is_asking: Arc<AtomicBool>,
    _slot: Slot,
}

/// Keeps questions off the screen for a moment, or until it is dropped.
pub(crate) struct HeadStart {
    all: Arc<HeadStarts>,
    entry: (Instant, Precedence),
}

/// Keeps a plan's apps for it while it waits without the cycle lock.
pub(crate) struct Reservation {
    all: watch::Sender<HashSet<String>>,
    apps: Vec<String>,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self {
            cycle_lock: Slots::new(1, 1),
            input_lock: Slots::new(1, 1),
            queue: Slots::new(MAX_QUEUED_PER_CLIENT, MAX_QUEUED),
            is_asking: Arc::default(),
            head_starts: Arc::default(),
            reserved: watch::Sender::default(),
        }
    }
}

impl Scheduler {
    pub async fn lock_cycle(&self, stop: &StopToken) -> Result<CycleLock> {
        Ok(CycleLock { _slot: self.queue_for(&self.cycle_lock, stop).await? })
    }

    /// The cycle lock without a place in the queue, for a plan that has given it up for a while.
    pub async fn resume_cycle(&self, stop: &StopToken) -> Result<CycleLock> {
        Ok(CycleLock { _slot: stop.unless_interrupted(self.cycle_lock.take(stop.client())).await? })
    }

    pub async fn lock_input(&self, stop: &StopToken) -> Result<InputLock> {
        Ok(self.input_lock(self.queue_for(&self.input_lock, stop).await?, stop))
    }

    /// The input lock without a place in the queue, for what a full queue must not turn away: a
    /// ticket that was approved, and the person's own commands.
    pub async fn lock_input_unqueued(&self, stop: &StopToken) -> Result<InputLock> {
        let slot = stop.unless_interrupted(self.input_lock.take(stop.client())).await?;
        Ok(self.input_lock(slot, stop))
    }

    /// The input lock, if nobody has it and no ticket is about to need it.
    pub fn try_lock_input(&self, stop: &StopToken) -> Option<InputLock> {
        if self.head_starts.running_until(Precedence::Once).is_some() {
            return None;
        }
        let slot = self.input_lock.try_take(stop.client()).ok()?;
        Some(self.input_lock(slot, stop))
    }

    /// No input goes out while a question shows, so tickets that were just issued may run first.
    pub async fn give_way_to_tickets(&self, mut input: InputLock) -> Result<InputLock> {
        let stop = input.stop.clone();
        let mut least = Precedence::Once;
        while let Some(until) = self.head_starts.running_until(least) {
            drop(input);
            let _ = stop.unless_interrupted(timeout_at(until, self.head_starts.all_used(least))).await?;
            input = self.lock_input_unqueued(&stop).await?;
            least = Precedence::Always;
        }
        Ok(input)
    }

    pub fn head_start(&self, precedence: Precedence) -> HeadStart {
        let entry = (Instant::now() + TICKET_HEAD_START, precedence);
        lock(&self.head_starts.held).push(entry);
        HeadStart { all: self.head_starts.clone(), entry }
    }

    /// Gives the cycle lock up, but keeps these apps from being anyone else's turn.
    pub fn reserve(&self, _cycle: CycleLock, apps: Vec<String>) -> Reservation {
        self.reserved.send_modify(|reserved| reserved.extend(apps.iter().cloned()));
        Reservation { all: self.reserved.clone(), apps }
    }

    pub fn has_reservations(&self) -> bool {
        !self.reserved.borrow().is_empty()
    }

    pub fn is_reserved(&self, app: &str) -> bool {
        self.reserved.borrow().contains(app)
    }

    pub async fn wait_until_unreserved(&self, stop: &StopToken, app: &str) -> Result<()> {
        let _place = self.join_queue(stop.client())?;
        let mut reserved = self.reserved.subscribe();
        stop.unless_interrupted(async { drop(reserved.wait_for(|apps| !apps.contains(app)).await) }).await
    }

    async fn queue_for(&self, lock: &Slots, stop: &StopToken) -> Result<Slot> {
        let _place = match lock.held() {
            0 => None,
            _ => Some(self.join_queue(stop.client())?),
        };
        stop.unless_interrupted(lock.take(stop.client())).await
    }

    fn join_queue(&self, client: &str) -> Result<Slot> {
        let queued = self.queue.held_by(client);
        let place = if queued >= MAX_QUEUED_BEHIND_A_QUESTION && self.is_asking.load(Ordering::Relaxed) {
            Err(Full::Client(queued))
        } else {
            self.queue.try_take(client)
        };
        place.map_err(|full| {
            Reason::Busy
                .error(full.describe("requests waiting their turn"), "Try again when one has finished.")
        })
    }

    fn input_lock(&self, slot: Slot, stop: &StopToken) -> InputLock {
        InputLock { stop: stop.clone(), is_asking: self.is_asking.clone(), _slot: slot }
    }
}

impl InputLock {
    /// The token of the call that holds it.
    pub fn stop(&self) -> &StopToken {
        &self.stop
    }

    /// Tells the queue that its holder is waiting for the person.
    pub fn note_question(&self) {
        self.is_asking.store(true, Ordering::Relaxed);
    }
}

impl Drop for InputLock {
    fn drop(&mut self) {
        self.is_asking.store(false, Ordering::Relaxed);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.all.send_modify(|reserved| reserved.retain(|app| !self.apps.contains(app)));
    }
}

impl Drop for HeadStart {
    fn drop(&mut self) {
        let mut held = lock(&self.all.held);
        if let Some(position) = held.iter().position(|entry| *entry == self.entry) {
            held.swap_remove(position);
        }
        self.all.released.notify_waiters();
    }
}
