//! Which configuration is in force, and what becomes of a newly saved one.

use std::sync::Arc;

use crate::{
    Error, Reason, Result,
    config::{Channel, Config},
};

pub(super) struct InForce {
    pub config: Result<Arc<Config>>,
    /// Why the saved configuration is not the one in force.
    pub unapplied: Option<Error>,
    /// A looser configuration that waits for the hardware key.
    pub held: Option<Config>,
}

impl InForce {
    pub fn new(config: Result<Config>) -> Self {
        Self { config: config.map(Arc::new), unapplied: None, held: None }
    }

    /// Takes in a saved configuration, and says what came of it.
    pub fn take_in(&mut self, saved: Result<Config>) -> Option<String> {
        self.held = None;
        let Ok(old) = self.config.clone() else {
            self.config = saved.map(Arc::new);
            return self.config.is_ok().then(|| "applied".to_owned());
        };
        let new = match saved {
            Ok(new) => new,
            Err(error) => return Some(self.keep_previous(error)),
        };
        let loosenings = new.loosenings(&old).join(", ");
        if !loosenings.is_empty() && !old.approval.channels.has(Channel::Terminal) {
            self.held = Some(new);
            return Some(self.keep_previous(Reason::PolicyDenied.error(
                format!("config.toml permits more ({loosenings})"),
                "Run `foreclick reload` and press the approval key.",
            )));
        }
        let is_unchanged = new == *old;
        *self = Self::new(Ok(new));
        if is_unchanged {
            None
        } else if loosenings.is_empty() {
            Some("applied".to_owned())
        } else {
            Some(format!("applied, permitting more: {loosenings}"))
        }
    }

    fn keep_previous(&mut self, cause: Error) -> String {
        let message = format!("{}; the previous policy stays in force", cause.message);
        self.unapplied = Some(Error { message: message.clone(), ..cause });
        message
    }
}
