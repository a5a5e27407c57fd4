//! What the rules refuse, what they ask about, and what needs no asking.

use super::{Config, Decision, Rule};
use crate::{Reason, Result, desktop::App, text::quote};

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

/// What the rules say about an action that they do not deny.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleVerdict {
    Allowed,
    /// A grant would do instead of the person.
    Grantable,
    MustAsk,
}

impl Rule {
    /// A name that the app merely claims can count against it, never for it.
    fn names(&self, app: &App) -> bool {
        if self.decision == Decision::Allow { app.is(&self.app.0) } else { app.goes_by(&self.app.0) }
    }
}

impl Config {
    fn rules_for<'a>(&'a self, app: &'a App, decision: Decision) -> impl Iterator<Item = &'a Rule> {
        self.rules
            .iter()
            .filter(move |rule| rule.decision == decision && (rule.app.is_any() || rule.names(app)))
    }

    pub fn check_may_read(&self, app: &App) -> Result<()> {
        let names = || std::iter::once(&app.name).chain(&app.aliases).map(|name| name.to_lowercase());
        let guards_passwords = names().any(|name| PASSWORD_MANAGERS.iter().any(|known| name.contains(known)));
        if !guards_passwords
            || self.rules.iter().any(|rule| rule.decision != Decision::Deny && app.is(&rule.app.0))
        {
            return Ok(());
        }
        Err(Reason::PrivacyDenied.error(
            format!("{} holds passwords, so it is neither read nor operated", quote(&app.name)),
            "Only the person can change that, with a [[rule]] that names the app.",
        ))
    }

    pub fn check_may_change(&self, app: &App) -> Result<()> {
        if self.rules_for(app, Decision::Deny).next().is_some() {
            return Err(Reason::PolicyDenied.error(
                format!("a rule denies actions in {}", quote(&app.name)),
                "Only the person can change that [[rule]], in config.toml.",
            ));
        }
        self.check_may_read(app)
    }

    pub fn rule_verdict(&self, app: &App, risky: bool) -> Result<RuleVerdict> {
        self.check_may_change(app)?;
        Ok(if self.rules_for(app, Decision::Ask).next().is_some() {
            RuleVerdict::MustAsk
        } else if self.rules_for(app, Decision::Allow).any(|rule| rule.risky || !risky) {
            RuleVerdict::Allowed
        } else if risky {
            RuleVerdict::MustAsk
        } else {
            RuleVerdict::Grantable
        })
    }

    /// The settings in which this permits something that `old` does not.
    pub fn loosenings(&self, old: &Self) -> Vec<String> {
        let days = |config: &Self| config.audit.retention_days.wrapping_sub(1);
        let settings = [
            (self.exec.enabled && !old.exec.enabled, "exec.enabled"),
            (self.exec.allow_remote && !old.exec.allow_remote, "exec.allow_remote"),
            (
                self.exec.allowed_commands.0.iter().any(|new| !old.exec.allowed_commands.0.contains(new)),
                "exec.allowed_commands",
            ),
            (self.exec.workspaces.iter().any(|new| !old.exec.workspaces.contains(new)), "exec.workspaces"),
            (self.exec.command_secs > old.exec.command_secs, "exec.command_secs"),
            (self.exec.command_output_kib > old.exec.command_output_kib, "exec.command_output_kib"),
            (self.web.allow_external && !old.web.allow_external, "web.allow_external"),
            (
                self.approval.channels.0.iter().any(|new| !old.approval.channels.has(*new)),
                "approval.channels",
            ),
            (self.approval.grant_secs > old.approval.grant_secs, "approval.grant_secs"),
            (self.approval.keys != old.approval.keys, "approval.keys"),
            (self.privacy.masking < old.privacy.masking, "privacy.masking"),
            (self.privacy.screenshots && !old.privacy.screenshots, "privacy.screenshots"),
            // These decide what a control is called, and so whether it counts as risky.
            (self.overrides != old.overrides, "an [[override]]"),
            (self.icons != old.icons, "an [[icon]]"),
            (days(self) < days(old), "audit.retention_days"),
        ];
        let describe = |verb: &str, rule: &Rule| {
            let risky = if rule.risky { ", risky too" } else { "" };
            format!("{verb} {} {}{risky}", rule.decision, quote(&rule.app.0))
        };
        // An ask rule that names a password manager opens it.
        let opens = |rule: &Rule| {
            rule.decision == Decision::Allow || (rule.decision == Decision::Ask && !rule.app.is_any())
        };
        let added = self.rules.iter().filter(|rule| opens(rule) && !old.rules.contains(rule));
        let dropped =
            old.rules.iter().filter(|rule| rule.decision != Decision::Allow && !self.rules.contains(rule));
        (settings.into_iter().filter(|(looser, _)| *looser).map(|(_, name)| name.to_owned()))
            .chain(added.map(|rule| describe("adds", rule)))
            .chain(dropped.map(|rule| describe("drops", rule)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Decision::*, *};
    use crate::testing::{rule, window};

    fn rule_verdict(rules: &[Rule], app: &str, risky: bool) -> std::result::Result<RuleVerdict, Reason> {
        let config = Config { rules: rules.to_vec(), ..Config::default() };
        config.rule_verdict(&window(1, app).app, risky).map_err(|error| error.reason)
    }

    #[test]
    fn deny_outranks_ask_which_outranks_allow_in_any_order() {
        let mut rules = vec![rule("*", Allow), rule("mail", Ask), rule("bank", Deny), rule("bank", Allow)];
        for _ in 0..2 {
            assert_eq!(rule_verdict(&rules, "editor", false), Ok(RuleVerdict::Allowed));
            assert_eq!(rule_verdict(&rules, "mail", false), Ok(RuleVerdict::MustAsk));
            assert_eq!(rule_verdict(&rules, "bank", false), Err(Reason::PolicyDenied));
            rules.reverse();
        }
        assert_eq!(rule_verdict(&[], "editor", false), Ok(RuleVerdict::Grantable));
    }

    #[test]
    fn risky_actions_ask_unless_the_rule_says_risky() {
        assert_eq!(rule_verdict(&[rule("editor", Allow)], "editor", true), Ok(RuleVerdict::MustAsk));
        assert_eq!(
            rule_verdict(&[Rule { risky: true, ..rule("editor", Allow) }], "editor", true),
            Ok(RuleVerdict::Allowed)
        );
    }

    #[test]
    fn only_a_rule_by_name_opens_a_password_manager() {
        assert_eq!(rule_verdict(&[rule("*", Allow)], "keepassxc", false), Err(Reason::PrivacyDenied));
        assert_eq!(rule_verdict(&[rule("keepassxc", Ask)], "keepassxc", false), Ok(RuleVerdict::MustAsk));
    }

    #[test]
    fn loosening_is_told_from_tightening() {
        let strict = Config { rules: vec![rule("bank", Deny)], ..Config::default() };
        let mut loose = Config { rules: vec![rule("editor", Allow)], ..Config::default() };
        loose.exec.enabled = true;
        assert_eq!(
            loose.loosenings(&strict),
            ["exec.enabled", "adds allow \"editor\"", "drops deny \"bank\""]
        );
        assert!(strict.loosenings(&loose).is_empty());
    }
}
