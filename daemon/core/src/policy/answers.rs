//! The controls that the person has said yes to "from now on". A change takes effect only once it is saved.

use std::sync::{Arc, Mutex};

use crate::{
    Result, desktop::App, grant::StandingAnswer, lock, ports::Store, recorder::Recorded, risk::Unfamiliar,
    stop::StopToken,
};

const MAX_ANSWERS: usize = 2_000;

pub(crate) struct Answers {
    given: Mutex<Vec<StandingAnswer>>,
    store: Arc<dyn Store>,
}

impl Answers {
    pub fn load(store: Arc<dyn Store>) -> Self {
        let saved = store.load_answers().unwrap_or_else(|error| {
            tracing::warn!("starting without the earlier answers: {error}");
            Vec::new()
        });
        Self { given: Mutex::new(saved), store }
    }

    pub fn all(&self) -> Vec<StandingAnswer> {
        lock(&self.given).clone()
    }

    pub fn has_room(&self) -> bool {
        lock(&self.given).len() < MAX_ANSWERS
    }

    pub fn cover(&self, client: &str, app: &App, control: &Unfamiliar) -> bool {
        lock(&self.given).iter().any(|answer| answer.covers(client, app, &control.key))
    }

    /// Adds one, unless a stop has come since it was asked for.
    pub fn add(&self, answer: StandingAnswer, asked: &StopToken, _recorded: Recorded) -> Result<()> {
        let mut given = lock(&self.given);
        asked.check_may_act()?;
        let changed = [&given[..], &[answer]].concat();
        self.store.save_answers(&changed)?;
        *given = changed;
        Ok(())
    }

    /// Ends one or all, whether or not that can be saved. Returns them, and whether it was.
    pub fn revoke(&self, id: Option<&str>) -> (Vec<StandingAnswer>, Result<()>) {
        let mut given = lock(&self.given);
        let revoked: Vec<_> = given.extract_if(.., |answer| id.is_none_or(|id| id == answer.id)).collect();
        let saved = if revoked.is_empty() { Ok(()) } else { self.store.save_answers(&given) };
        (revoked, saved)
    }
}
