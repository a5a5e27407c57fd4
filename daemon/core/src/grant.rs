//! Standing approvals: for an app, until they end by time or by count, and for one control, until they are revoked.

use serde::{Deserialize, Serialize};

use crate::{
    DesktopName, Word,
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
    /// The path of the program that the person was asked about. No other of that name is covered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// Unset, it is for every desktop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub desktop: Option<DesktopName>,
    /// Empty for all.
    pub actions: Vec<ActionType>,
    pub expires_at: Timestamp,
    pub uses_left: Option<u32>,
}

impl Grant {
    pub fn is_for(&self, app: &App) -> bool {
        app.is(self.program.as_ref().unwrap_or(&self.app))
    }

    pub fn is_on(&self, desktop: &DesktopName) -> bool {
        self.desktop.as_ref().is_none_or(|own| own == desktop)
    }

    /// As in ` on the desktop work`.
    pub fn describe_desktop(&self) -> String {
        self.desktop.as_ref().map(|name| format!(" on the desktop {name}")).unwrap_or_default()
    }

    pub fn covers(&self, client: &str, app: &App, action: ActionType) -> bool {
        self.client == client
            && self.is_for(app)
            && (self.actions.is_empty() || self.actions.contains(&action))
    }

    pub fn audit_entry(&self, event: AuditEvent, channel: Channel) -> Entry {
        Entry {
            client: self.client.clone(),
            approver: channel.to_string(),
            app: self.app.clone(),
            action: self.describe_actions(),
            detail: format!("grant {} until {}{}", self.id, self.expires_at, self.describe_desktop()),
            ..Entry::new(event)
        }
    }

    pub fn describe_actions(&self) -> String {
        let names: Vec<&str> = self.actions.iter().map(|action| action.as_str()).collect();
        let actions = if names.is_empty() { "any action".to_owned() } else { names.join(", ") };
        self.uses_left.map_or_else(|| actions.clone(), |uses| format!("{actions}, {uses} times"))
    }
}

/// A yes "from now on" to one control. It counts only where a rule or a grant allows the app.
/// Stored as it is, so its fields are a file format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StandingAnswer {
    pub id: String,
    pub client: String,
    pub app: String,
    pub program: String,
    /// A digest of what the control is known by.
    pub key: String,
    /// The control in words, masked.
    pub control: String,
    pub given_at: Timestamp,
}

impl StandingAnswer {
    pub fn covers(&self, client: &str, app: &App, key: &str) -> bool {
        self.client == client && self.program == app.program && self.key == key
    }

    pub fn audit_entry(&self, event: AuditEvent, channel: Channel) -> Entry {
        Entry {
            client: self.client.clone(),
            approver: channel.to_string(),
            app: self.app.clone(),
            target: self.control.clone(),
            detail: format!("answer {}, from now on", self.id),
            ..Entry::new(event)
        }
    }
}
