//! The grants in force. A change takes effect only once it is saved, so a restart cannot bring uses back.

use std::sync::{Arc, Mutex};

use crate::{
    DesktopName, Reason, Result,
    action::ActionType,
    deadline::Deadline,
    desktop::App,
    grant::Grant,
    lock,
    ports::{Clock, Store},
    recorder::Recorded,
    stop::StopToken,
};

const MAX_GRANTS: usize = 256;

#[derive(Clone)]
struct Held {
    grant: Grant,
    deadline: Deadline,
}

impl Held {
    fn is_live(&self) -> bool {
        !self.deadline.has_passed() && self.grant.uses_left != Some(0)
    }

    fn covers(&self, desktop: &DesktopName, client: &str, app: &App, action: ActionType) -> bool {
        self.is_live() && self.grant.is_on(desktop) && self.grant.covers(client, app, action)
    }

    fn corrected(&self) -> Grant {
        Grant { expires_at: self.deadline.corrected(), ..self.grant.clone() }
    }
}

pub(crate) struct Grants {
    /// Those of every desktop.
    held: Arc<Mutex<Vec<Held>>>,
    /// Where it is asked whether one covers an action.
    desktop: DesktopName,
    store: Arc<dyn Store>,
    clock: Arc<dyn Clock>,
}

impl Grants {
    pub fn load(store: Arc<dyn Store>, clock: Arc<dyn Clock>) -> Self {
        let saved = store.load_grants().unwrap_or_else(|error| {
            tracing::warn!("starting without grants: {error}");
            Vec::new()
        });
        let held =
            saved.into_iter().map(|grant| Held { deadline: Deadline::at(&clock, grant.expires_at), grant });
        Self { held: Arc::new(Mutex::new(held.collect())), desktop: DesktopName::default(), store, clock }
    }

    pub fn on(&self, desktop: DesktopName) -> Self {
        Self { held: self.held.clone(), desktop, store: self.store.clone(), clock: self.clock.clone() }
    }

    pub fn live(&self) -> Vec<Grant> {
        lock(&self.held).iter().filter(|held| held.is_live()).map(Held::corrected).collect()
    }

    pub fn check_room(&self) -> Result<()> {
        if self.live().len() >= MAX_GRANTS {
            return Err(
                Reason::LimitExceeded.error(format!("{MAX_GRANTS} grants are in force"), "Revoke some.")
            );
        }
        Ok(())
    }

    /// Adds a grant, unless a stop has come since it was asked for.
    pub fn add(&self, grant: Grant, asked: &StopToken, _recorded: Recorded) -> Result<()> {
        let mut held = lock(&self.held);
        asked.check_may_act()?;
        let mut changed = held.clone();
        changed.push(Held { deadline: Deadline::at(&self.clock, grant.expires_at), grant });
        *held = self.save(changed)?;
        Ok(())
    }

    pub fn covers(&self, client: &str, app: &App, action: ActionType) -> bool {
        lock(&self.held).iter().any(|held| held.covers(&self.desktop, client, app, action))
    }

    pub fn covers_every_action(&self, client: &str, app: &App) -> bool {
        self.live().iter().any(|grant| {
            grant.actions.is_empty()
                && grant.client == client
                && grant.is_for(app)
                && grant.is_on(&self.desktop)
        })
    }

    /// Takes one use of a grant that covers the action, and returns its id.
    pub fn take_use(&self, client: &str, app: &App, action: ActionType) -> Result<Option<String>> {
        let mut held = lock(&self.held);
        let mut changed = held.clone();
        let covering = changed.iter_mut().filter(|held| held.covers(&self.desktop, client, app, action));
        let Some(Held { grant, .. }) = covering.min_by_key(|held| held.grant.uses_left.is_some()) else {
            return Ok(None);
        };
        let id = grant.id.clone();
        if let Some(uses) = &mut grant.uses_left {
            *uses -= 1;
            *held = self.save(changed)?;
        }
        Ok(Some(id))
    }

    /// Whether a ticket that this grant gave is still good. One that is used up stands until it expires.
    pub fn stands(&self, id: &str) -> bool {
        lock(&self.held).iter().any(|held| held.grant.id == id)
    }

    /// Ends one grant or all, whether or not that can be saved. Returns them, and whether it was.
    pub fn revoke(&self, id: Option<&str>) -> (Vec<Grant>, Result<()>) {
        let mut held = lock(&self.held);
        let revoked = held.extract_if(.., |held| id.is_none_or(|id| id == held.grant.id));
        let revoked = revoked.map(|held| held.grant).collect();
        (revoked, self.save(held.clone()).map(drop))
    }

    /// Forgets them all. Saving a stop drops the saved ones.
    pub fn clear(&self) {
        lock(&self.held).clear();
    }

    /// Saves them anew if the wall clock has been set back, since a restart would then prolong them.
    pub fn follow_the_clock(&self) {
        let mut held = lock(&self.held);
        if held.iter().all(|held| held.corrected() == held.grant) {
            return;
        }
        match self.save(held.clone()) {
            Ok(saved) => *held = saved,
            Err(error) => tracing::warn!("the grants were not saved: {error}"),
        }
    }

    fn save(&self, mut all: Vec<Held>) -> Result<Vec<Held>> {
        all.retain(|held| !held.deadline.has_passed());
        for held in &mut all {
            held.grant = held.corrected();
            held.deadline = Deadline::at(&self.clock, held.grant.expires_at);
        }
        let grants: Vec<Grant> = all.iter().map(|held| held.grant.clone()).collect();
        self.store.save_grants(&grants)?;
        Ok(all)
    }
}
