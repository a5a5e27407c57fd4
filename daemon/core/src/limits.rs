//! Limits that keep one client from taking what the others need.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::lock;

/// A number of places, of which each client can hold only some.
pub struct Slots {
    per_client: usize,
    total: usize,
    all: Arc<Semaphore>,
    /// A client's entry lasts while it holds a place or waits for one.
    clients: Mutex<HashMap<String, Weak<Semaphore>>>,
}

/// One place, until this is dropped.
pub struct Slot {
    _own: OwnedSemaphorePermit,
    _shared: OwnedSemaphorePermit,
}

/// Which limit has been reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Full {
    Client(usize),
    All(usize),
}

impl Full {
    /// As in "this client has 8 commands running", for `things` being "commands running".
    pub fn describe(self, things: &str) -> String {
        match self {
            Self::Client(count) => format!("this client has {count} {things}, which is its limit"),
            Self::All(count) => format!("all clients together have {count} {things}, which is the limit"),
        }
    }
}

impl Slots {
    pub fn new(per_client: usize, total: usize) -> Self {
        Self { per_client, total, all: Arc::new(Semaphore::new(total)), clients: Mutex::default() }
    }

    fn own(&self, client: &str) -> Arc<Semaphore> {
        let mut clients = lock(&self.clients);
        if let Some(own) = clients.get(client).and_then(Weak::upgrade) {
            return own;
        }
        clients.retain(|_, own| own.strong_count() > 0);
        let own = Arc::new(Semaphore::new(self.per_client));
        clients.insert(client.to_owned(), Arc::downgrade(&own));
        own
    }

    pub fn try_take(&self, client: &str) -> Result<Slot, Full> {
        Ok(Slot {
            _own: self.own(client).try_acquire_owned().map_err(|_| Full::Client(self.per_client))?,
            _shared: self.all.clone().try_acquire_owned().map_err(|_| Full::All(self.total))?,
        })
    }

    /// Waits for a place. A client's many requests wait for one another first, so clients take turns.
    pub async fn take(&self, client: &str) -> Slot {
        Slot {
            _own: self.own(client).acquire_owned().await.expect("the semaphore is never closed"),
            _shared: self.all.clone().acquire_owned().await.expect("the semaphore is never closed"),
        }
    }

    pub(crate) fn held_by(&self, client: &str) -> usize {
        self.per_client - self.own(client).available_permits()
    }

    pub(crate) fn held(&self) -> usize {
        self.total - self.all.available_permits()
    }
}

/// The clients by what they hold, most first, or none if all together hold no more than `budget` bytes.
/// Taking from the first leaves each client at least an equal share.
pub(crate) fn over_budget<'a>(
    holdings: impl IntoIterator<Item = (&'a str, usize)>,
    budget: usize,
) -> Vec<&'a str> {
    let mut usage: HashMap<&str, usize> = HashMap::new();
    for (client, bytes) in holdings {
        *usage.entry(client).or_default() += bytes;
    }
    if usage.values().sum::<usize>() <= budget {
        return Vec::new();
    }
    let mut clients: Vec<&str> = usage.keys().copied().collect();
    clients.sort_by_key(|client| (std::cmp::Reverse(usage[client]), *client));
    clients
}
