//! The limit on naming masked values that are not there, which keeps them from being searched for.

use std::{collections::HashSet, sync::Mutex, time::Duration};

use tokio::time::Instant;

use crate::{Error, Reason, Result, lock};

const MAX_PER_CLIENT: usize = 20;
const MAX_IN_ALL: usize = 100;
const REMEMBERED: Duration = Duration::from_secs(600);

struct Guess {
    client: String,
    value: String,
    at: Instant,
}

#[derive(Default)]
pub(super) struct Guesses(Mutex<Vec<Guess>>);

impl Guesses {
    /// Counts each value as wrong. One that is counted already tells nothing new, and is free.
    pub fn charge(&self, client: &str, values: &HashSet<String>) -> Result<()> {
        let mut guesses = lock(&self.0);
        guesses.retain(|guess| guess.at.elapsed() < REMEMBERED);
        let own: HashSet<&String> =
            guesses.iter().filter(|it| it.client == client).map(|it| &it.value).collect();
        let new: Vec<&String> = values.iter().filter(|value| !own.contains(value)).collect();
        if own.len() + new.len() > MAX_PER_CLIENT {
            return Err(too_many("this client has"));
        }
        if guesses.len() + new.len() > MAX_IN_ALL {
            return Err(too_many("all clients together have"));
        }
        for value in new {
            guesses.push(Guess { client: client.to_owned(), value: value.clone(), at: Instant::now() });
        }
        Ok(())
    }

    pub fn refund(&self, client: &str, value: &str) {
        lock(&self.0).retain(|guess| guess.client != client || guess.value != value);
    }

    pub fn forget(&self, client: &str) {
        lock(&self.0).retain(|guess| guess.client != client);
    }
}

fn too_many(who_has: &str) -> Error {
    Reason::PrivacyDenied.error(
        format!("{who_has} named too many masked values that are not on the screen"),
        "Wait ten minutes, or name the control by its other words.",
    )
}
