//! The person's stop, and the token by which a call notices it.

use std::{collections::HashMap, sync::Arc};

use tokio::sync::watch;

use crate::{Error, Reason, Result};

/// A moment in the order of stops and revocations. They are counted, so that a token notices one
/// that was lifted at once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Epoch {
    is_stopped: bool,
    stops: u64,
    revocations: u64,
}

#[derive(Default)]
struct State {
    now: Epoch,
    /// The number of each client's latest revocation.
    revoked: HashMap<String, u64>,
}

/// Why a desktop is closed to clients.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Closure {
    TakenOver,
    Ended,
}

/// One desktop's closures. They are counted, as stops are.
#[derive(Clone, Copy, Default)]
struct Closures {
    now: Option<Closure>,
    count: u64,
}

/// The first part is for all desktops, and the second for one.
pub(crate) struct StopSignal(watch::Sender<State>, watch::Sender<Closures>);

impl StopSignal {
    pub fn new(is_stopped: bool) -> Self {
        let state = State { now: Epoch { is_stopped, ..Epoch::default() }, ..State::default() };
        Self(watch::Sender::new(state), watch::Sender::default())
    }

    pub fn for_another_desktop(&self) -> Self {
        Self(self.0.clone(), watch::Sender::default())
    }

    /// A closure fires the tokens of this desktop alone. `None` opens it again.
    pub fn set_closure(&self, closure: Option<Closure>) {
        self.1.send_modify(|closures| {
            closures.now = closure;
            closures.count += u64::from(closure.is_some());
        });
    }

    pub fn closure(&self) -> Option<Closure> {
        self.1.borrow().now
    }

    /// Fires every token that exists.
    pub fn engage(&self) {
        self.0.send_modify(|state| {
            state.now.is_stopped = true;
            state.now.stops += 1;
        });
    }

    /// Lifts the stop, unless another has come since `token` was taken.
    pub fn release(&self, token: &StopToken) {
        self.0.send_modify(|state| {
            if state.now.stops == token.since.stops {
                state.now.is_stopped = false;
            }
        });
    }

    /// Fires the tokens of one client.
    pub fn revoke(&self, client: &str) {
        self.0.send_modify(|state| {
            state.now.revocations += 1;
            state.revoked.insert(client.to_owned(), state.now.revocations);
        });
    }

    pub fn is_engaged(&self) -> bool {
        self.epoch().is_stopped
    }

    pub fn epoch(&self) -> Epoch {
        self.0.borrow().now
    }

    /// A token that fires for whatever has come after `since`.
    pub fn token(&self, client: &str, since: Epoch) -> StopToken {
        StopToken {
            client: client.into(),
            on_behalf_of: None,
            since,
            state: self.0.subscribe(),
            closures_before: self.1.borrow().count,
            closures: self.1.subscribe(),
            hung_up: watch::Sender::new(false),
        }
    }
}

/// Counts from a request's arrival. It fires at the next stop, when its client is revoked or when its desktop is
/// closed, and a resume does not reset it. So nothing that was asked before a stop can go on after it.
#[derive(Clone)]
pub struct StopToken {
    client: Arc<str>,
    on_behalf_of: Option<Arc<str>>,
    since: Epoch,
    state: watch::Receiver<State>,
    closures_before: u64,
    closures: watch::Receiver<Closures>,
    hung_up: watch::Sender<bool>,
}

impl StopToken {
    pub(crate) fn client(&self) -> &str {
        &self.client
    }

    /// A token that also fires when `owner` is revoked, for a call on that client's session.
    pub(crate) fn on_behalf_of(&self, owner: &str) -> Self {
        Self { on_behalf_of: Some(owner.into()), ..self.clone() }
    }

    fn is_revoked(&self, state: &State) -> bool {
        let mut clients = std::iter::once(&self.client).chain(&self.on_behalf_of);
        clients
            .any(|client| state.revoked.get(&**client).is_some_and(|latest| *latest > self.since.revocations))
    }

    fn cause(&self, state: &State) -> Option<Error> {
        if state.now.stops != self.since.stops {
            return Some(stopped());
        }
        if self.is_revoked(state) {
            return Some(revoked());
        }
        None
    }

    fn closure(&self, closures: &Closures) -> Option<Closure> {
        closures.now.or((closures.count != self.closures_before).then_some(Closure::TakenOver))
    }

    fn check_not_closed(&self) -> Result<()> {
        self.closure(&self.closures.borrow()).map_or(Ok(()), |closure| Err(closure.error()))
    }

    /// Fails once its client has been revoked or its desktop closed, for what goes on through a stop.
    pub(crate) fn check_may_read(&self) -> Result<()> {
        if self.is_revoked(&self.state.borrow()) {
            return Err(revoked());
        }
        self.check_not_closed()
    }

    /// Fails once it has fired. Reading needs no more than this, since it works during a stop.
    pub(crate) fn check_not_fired(&self) -> Result<()> {
        self.cause(&self.state.borrow()).map_or_else(|| self.check_not_closed(), Err)
    }

    /// Fails unless its call may still change the desktop.
    pub(crate) fn check_may_act(&self) -> Result<()> {
        if self.since.is_stopped {
            return Err(stopped());
        }
        self.check_not_fired()
    }

    /// Fails unless its call may still change the desktop, and its caller is still there.
    pub(crate) fn check_still_wanted(&self) -> Result<()> {
        self.check_may_act()?;
        if self.has_hung_up() {
            return Err(hung_up());
        }
        Ok(())
    }

    /// Returns when it fires.
    pub(crate) async fn fired(&self) -> Error {
        let (mut state, mut closures) = (self.state.clone(), self.closures.clone());
        tokio::select! {
            _ = state.wait_for(|state| self.cause(state).is_some()) => {}
            _ = closures.wait_for(|closures| self.closure(closures).is_some()) => {}
        }
        self.check_not_fired().err().unwrap_or_else(stopped)
    }

    /// Returns when its client is revoked, for what goes on through a stop.
    pub async fn revoked(&self) {
        let _ = self.state.clone().wait_for(|state| self.is_revoked(state)).await;
    }

    /// Waits for `work`, unless the token fires first. Input that has begun goes on without its caller.
    pub(crate) async fn unless_fired<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            error = self.fired() => Err(error),
            value = work => Ok(value),
        }
    }

    /// Waits for `work`, unless the token fires or the caller hangs up first.
    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let mut has_hung_up = self.hung_up.subscribe();
        tokio::select! {
            biased;
            error = self.fired() => Err(error),
            _ = has_hung_up.wait_for(|has| *has) => Err(hung_up()),
            value = work => Ok(value),
        }
    }

    pub(crate) fn has_hung_up(&self) -> bool {
        *self.hung_up.borrow()
    }

    /// The caller counts as gone once the result is dropped.
    pub(crate) fn hang_up_on_drop(&self) -> HangUp {
        HangUp(self.hung_up.clone())
    }
}

pub(crate) struct HangUp(watch::Sender<bool>);

impl Drop for HangUp {
    fn drop(&mut self) {
        self.0.send_replace(true);
    }
}

impl Closure {
    pub fn error(self) -> Error {
        match self {
            Self::TakenOver => Reason::PersonInterrupted.error(
                "the person has taken this desktop over",
                "Try again once they have handed it back, and begin by reading the window.",
            ),
            Self::Ended => Reason::NotFound.error(
                "this desktop has ended",
                "The person can start it again with `foreclick desktop start`.",
            ),
        }
    }
}

pub(crate) fn stopped() -> Error {
    Reason::Stopped
        .error("Foreclick has been stopped", "Only the person can lift that, with `foreclick resume`.")
}

pub(crate) fn revoked() -> Error {
    Reason::Unauthorized
        .error("the client's tokens were revoked", "The person can make one with `foreclick token NAME`.")
}

fn hung_up() -> Error {
    Reason::WrongState.error("the caller hung up", "Run it again.")
}
