//! Which configuration is in force, and what becomes of a newly saved one.

use std::sync::Arc;

use crate::{
    Error, Reason, Result,
    config::{Channel, Config, ConfigFile},
};

pub(super) struct InForce {
    /// An error until a home has had a valid one.
    pub config: Result<Arc<Config>>,
    /// Why the saved configuration is not the one in force.
    pub unapplied: Option<Error>,
    /// A looser configuration that waits for the person.
    pub held: Option<ConfigFile>,
    /// The text of the one in force, until it has been stored for the next start.
    pub unstored: Option<String>,
    /// Why the defaults stand in for the one that was in force before this start.
    lost: Option<Error>,
}

impl InForce {
    /// `stored` is `None` at a home's first start.
    pub fn at_start(stored: Option<Result<Config>>) -> Self {
        let (config, lost) = match stored {
            None => (Err(Error::internal("no configuration has been read")), None),
            Some(Ok(config)) => (Ok(Arc::new(config)), None),
            Some(Err(error)) => (Ok(Arc::default()), Some(error)),
        };
        Self { config, unapplied: None, held: None, unstored: None, lost }
    }

    pub fn apply(&mut self, ConfigFile { config, text }: ConfigFile) {
        *self = Self {
            config: Ok(Arc::new(config)),
            unapplied: None,
            held: None,
            unstored: Some(text),
            lost: None,
        };
    }

    /// Takes in a saved configuration, and says what came of it.
    pub fn take_in(&mut self, saved: Result<ConfigFile>) -> Option<String> {
        self.held = None;
        let (old, new) = match (self.config.clone(), saved) {
            (Ok(old), Ok(new)) => (old, new),
            (Ok(_), Err(error)) => return Some(self.keep_previous(error)),
            (Err(_), Ok(first)) => {
                self.apply(first);
                return Some("applied".to_owned());
            }
            (Err(_), Err(error)) => {
                self.config = Err(error);
                return None;
            }
        };
        let loosenings = new.config.loosenings(&old).join(", ");
        if !loosenings.is_empty() && !old.approval.channels.has(Channel::Terminal) {
            self.held = Some(new);
            return Some(self.keep_previous(Reason::PolicyDenied.error(
                format!("config.toml permits more ({loosenings}), and waits for `foreclick reload`"),
                "Only the person can approve the difference, on the screen.",
            )));
        }
        let is_unchanged = new.config == *old;
        if is_unchanged && self.lost.is_none() {
            self.unapplied = None;
        } else {
            self.apply(new);
        }
        if is_unchanged {
            return None;
        }
        Some(if loosenings.is_empty() {
            "applied".to_owned()
        } else {
            format!("applied, permitting more: {loosenings}")
        })
    }

    fn keep_previous(&mut self, cause: Error) -> String {
        let message = match &self.lost {
            Some(lost) => format!(
                "{}; the defaults are in force, as the last policy is lost: {}",
                cause.message, lost.message
            ),
            None => format!("{}; the previous policy stays in force", cause.message),
        };
        self.unapplied = Some(Error { message: message.clone(), ..cause });
        message
    }
}
