//! The person's rules, and the apps that may be neither read nor changed.

use std::sync::Arc;

use serde::Deserialize;
use strum::Display;

use super::Config;
use crate::{DesktopName, Reason, Result, desktop::App, text::quote};

/// Matched within an app's names, which covers their helpers and reverse-domain ids.
const PASSWORD_MANAGERS: &[&str] = &[
    "1password",
    "bitwarden",
    "com.apple.passwords",
    "dashlane",
    "enpass",
    "gnome-keyring",
    "gnome-secrets",
    "keepass",
    "keeper-password",
    "keeperpassword",
    "keychain access",
    "kwallet",
    "lastpass",
    "nordpass",
    "passwordsafe",
    "proton pass",
    "proton-pass",
    "pwsafe",
    "qtpass",
    "roboform",
    "seahorse",
    "world.secrets",
    // Programs that ask for a password on another's behalf.
    "askpass",
    "credentialuibroker",
    "gcr-prompter",
    "localauthentication",
    "pinentry",
    "polkit",
    "policykit",
    "securityagent",
];

/// Each is stricter than the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    Allow,
    Ask,
    ReadOnly,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Rule {
    pub app: AppPattern,
    pub decision: Decision,
    /// Unset, it is for every desktop.
    #[serde(default)]
    pub desktop: Option<DesktopName>,
    #[serde(default)]
    pub risky: bool,
    /// Controls that need no question, though they are not known to be harmless.
    #[serde(default)]
    pub allow_labels: Vec<String>,
    /// Controls that always need one.
    #[serde(default)]
    pub ask_labels: Vec<String>,
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let rule = Self::deserialize(deserializer)?;
        let mut labels = rule.allow_labels.iter().chain(&rule.ask_labels).peekable();
        if labels.peek().is_some() && rule.decision != Decision::Allow {
            return Err(serde::de::Error::custom("lists of labels go only with decision = \"allow\""));
        }
        if labels.any(|label| label.trim().is_empty()) {
            return Err(serde::de::Error::custom("one of its labels is empty"));
        }
        Ok(rule)
    }
}

/// A program's name, its path, or `*`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct AppPattern(pub String);

impl AppPattern {
    pub fn is_any(&self) -> bool {
        self.0 == "*"
    }
}

impl TryFrom<String> for AppPattern {
    type Error = &'static str;

    /// A deny rule that silently matched nothing would protect nothing.
    fn try_from(app: String) -> std::result::Result<Self, Self::Error> {
        match app.trim() {
            "" => Err("it is empty; give a name from `foreclick windows`, or \"*\""),
            name if name != "*" && name.contains(['*', '?']) => {
                Err("\"*\" stands only by itself; write one rule for each app")
            }
            name => Ok(Self(name.to_owned())),
        }
    }
}

impl Rule {
    /// A name that the app merely claims can count against it, never for it.
    fn names(&self, app: &App) -> bool {
        if self.decision == Decision::Allow { app.is(&self.app.0) } else { app.goes_by(&self.app.0) }
    }

    /// Whether it lets a password manager be read and operated, if it names one.
    pub(super) fn opens_passwords(&self) -> bool {
        self.decision <= Decision::Ask && !self.app.is_any()
    }
}

impl Config {
    /// The same, without the rules that are for other desktops.
    pub fn on(self: Arc<Self>, desktop: &DesktopName) -> Arc<Self> {
        let applies = |rule: &Rule| rule.desktop.as_ref().is_none_or(|it| it == desktop);
        if self.rules.iter().all(applies) {
            return self;
        }
        let mut config = Arc::unwrap_or_clone(self);
        config.rules.retain(applies);
        Arc::new(config)
    }

    pub fn rules_for<'a>(&'a self, app: &'a App, decision: Decision) -> impl Iterator<Item = &'a Rule> {
        self.rules
            .iter()
            .filter(move |rule| rule.decision == decision && (rule.app.is_any() || rule.names(app)))
    }

    pub fn check_may_read(&self, app: &App) -> Result<()> {
        self.check_has_no_rule(app, Decision::Deny, "reading and acting")?;
        let names = || std::iter::once(&app.name).chain(&app.aliases).map(|name| name.to_lowercase());
        let guards_passwords = names().any(|name| PASSWORD_MANAGERS.iter().any(|known| name.contains(known)));
        if !guards_passwords || self.rules.iter().any(|rule| rule.opens_passwords() && app.is(&rule.app.0)) {
            return Ok(());
        }
        Err(Reason::PrivacyDenied.error(
            format!("{} holds passwords, so it is neither read nor operated", quote(&app.name)),
            "Only the person can change that, with a [[rule]] that names the app.",
        ))
    }

    pub fn check_may_change(&self, app: &App) -> Result<()> {
        self.check_has_no_rule(app, Decision::ReadOnly, "actions")?;
        self.check_may_read(app)
    }

    fn check_has_no_rule(&self, app: &App, decision: Decision, what_it_denies: &str) -> Result<()> {
        if self.rules_for(app, decision).next().is_none() {
            return Ok(());
        }
        Err(Reason::PolicyDenied.error(
            format!("a rule denies {what_it_denies} in {}", quote(&app.name)),
            "Only the person can change that [[rule]], in config.toml.",
        ))
    }
}
