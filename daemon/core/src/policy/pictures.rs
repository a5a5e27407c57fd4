//! The person's leave for a client to take pictures of an app, for a while. It does not outlast the daemon.

use std::sync::Mutex;

use crate::{Result, deadline::Deadline, desktop::App, lock, recorder::Recorded, stop::StopToken};

/// Holding the token of the call that asked, it ends at a stop and with the client's tokens.
struct Leave {
    asked: StopToken,
    app: App,
    deadline: Deadline,
}

#[derive(Default)]
pub(crate) struct PictureLeaves(Mutex<Vec<Leave>>);

impl PictureLeaves {
    pub fn add(&self, asked: StopToken, app: App, deadline: Deadline, _recorded: Recorded) -> Result<()> {
        asked.check_not_fired()?;
        lock(&self.0).push(Leave { asked, app, deadline });
        Ok(())
    }

    pub fn cover(&self, client: &str, app: &App) -> bool {
        let mut leaves = lock(&self.0);
        leaves.retain(|it| !it.deadline.has_passed() && it.asked.check_not_fired().is_ok());
        leaves
            .iter()
            .any(|it| it.asked.client() == client && it.app.name == app.name && it.app.program == app.program)
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}
