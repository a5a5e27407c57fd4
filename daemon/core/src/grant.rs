//! Standing approvals that end by time or by count.

use serde::{Deserialize, Serialize};

use crate::{
    Word,
    action::ActionType,
    audit::{AuditEvent, Entry},
    config::Channel,
    desktop::App,
    time::Timestamp,
};

/// Stored as it is, so its fields are a file format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub id: String,
    pub client: String,
    /// A program's name or path.
    pub app: String,
    /// Empty for all.
    pub actions: Vec<ActionType>,
    pub expires_at: Timestamp,
    pub uses_left: Option<u32>,
}

impl Grant {
    pub fn covers(&self, client: &str, app: &App, action: ActionType) -> bool {
        self.client == client
            && app.is(&self.app)
            && (self.actions.is_empty() || self.actions.contains(&action))
    }

    pub fn audit_entry(&self, event: AuditEvent, channel: Channel) -> Entry {
        Entry {
            client: self.client.clone(),
            approver: channel.to_string(),
            app: self.app.clone(),
            action: self.describe_actions(),
            detail: format!("grant {} until {}", self.id, self.expires_at),
            ..Entry::new(event)
        }
    }

    pub fn describe_actions(&self) -> String {
        let names: Vec<&str> = self.actions.iter().map(|action| action.as_str()).collect();
        let actions = if names.is_empty() { "any action".to_owned() } else { names.join(", ") };
        self.uses_left.map_or_else(|| actions.clone(), |uses| format!("{actions}, {uses} times"))
    }
}
