//! What the rules say about an action that they do not deny.

use crate::{
    Result,
    config::{Config, Decision},
    desktop::App,
    risk::{Risk, Stakes},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleVerdict {
    Allowed,
    /// A rule allows the app, and the person has to have said yes to this control.
    AllowedOnceAnswered,
    /// A grant would do instead of a rule.
    Grantable,
    MustAsk,
}

impl RuleVerdict {
    pub fn of(config: &Config, app: &App, risks: &[Risk], stakes: &Stakes) -> Result<Self> {
        config.check_may_change(app)?;
        let allowing: Vec<_> = config.rules_for(app, Decision::Allow).collect();
        let is_to_ask = config.rules_for(app, Decision::Ask).next().is_some()
            || allowing.iter().flat_map(|rule| &rule.ask_labels).any(|label| stakes.may_press(label));
        let is_allowed_anyway = allowing.iter().any(|rule| {
            rule.risky || rule.allow_labels.iter().any(|label| stakes.is_allowed_by(label, risks))
        });
        Ok(if is_to_ask {
            Self::MustAsk
        } else if is_allowed_anyway {
            Self::Allowed
        } else if !risks.is_empty() {
            Self::MustAsk
        } else if allowing.is_empty() {
            Self::Grantable
        } else if stakes.unfamiliar.is_some() {
            Self::AllowedOnceAnswered
        } else {
            Self::Allowed
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Decision::*, RuleVerdict::*, *};
    use crate::{
        Reason,
        config::Rule,
        testing::{rule, window},
    };

    fn verdict(
        rules: &[Rule],
        app: &str,
        item: &str,
        risks: &[Risk],
    ) -> std::result::Result<RuleVerdict, Reason> {
        let config = Config { rules: rules.to_vec(), ..Config::default() };
        let stakes = Stakes::of_menu(&["File".into(), item.into()]);
        RuleVerdict::of(&config, &window(1, app).app, risks, &stakes).map_err(|error| error.reason)
    }

    #[test]
    fn deny_outranks_ask_which_outranks_allow_in_any_order() {
        let mut rules = vec![rule("*", Allow), rule("mail", Ask), rule("bank", Deny), rule("bank", Allow)];
        rules.push(rule("shop", ReadOnly));
        for _ in 0..2 {
            assert_eq!(verdict(&rules, "editor", "Save", &[]), Ok(Allowed));
            assert_eq!(verdict(&rules, "mail", "Save", &[]), Ok(MustAsk));
            assert_eq!(verdict(&rules, "bank", "Save", &[]), Err(Reason::PolicyDenied));
            assert_eq!(verdict(&rules, "shop", "Save", &[]), Err(Reason::PolicyDenied));
            rules.reverse();
        }
        assert_eq!(verdict(&[], "editor", "Save", &[]), Ok(Grantable));
    }

    #[test]
    fn what_is_not_known_to_be_harmless_asks_unless_the_rule_says_risky() {
        let (plain, risky) = ([rule("editor", Allow)], [Rule { risky: true, ..rule("editor", Allow) }]);
        assert_eq!(verdict(&plain, "editor", "Delete", &[Risk::Deletes]), Ok(MustAsk));
        assert_eq!(verdict(&plain, "editor", "Archive", &[]), Ok(AllowedOnceAnswered));
        assert_eq!(verdict(&risky, "editor", "Delete", &[Risk::Deletes]), Ok(Allowed));
        assert_eq!(verdict(&risky, "editor", "Archive", &[]), Ok(Allowed));
    }

    #[test]
    fn a_listed_label_is_allowed_for_what_it_says_itself_and_asking_outranks_all() {
        let allow_labels = vec!["send".into(), "OK".into()];
        let listing = [Rule { allow_labels, ..rule("mail", Allow) }];
        assert_eq!(verdict(&listing, "mail", "Send…", &[Risk::Sends]), Ok(Allowed));
        assert_eq!(verdict(&listing, "mail", "Send all", &[Risk::Sends]), Ok(MustAsk));
        assert_eq!(verdict(&listing, "mail", "OK", &[]), Ok(Allowed));
        assert_eq!(verdict(&listing, "mail", "OK", &[Risk::Deletes]), Ok(MustAsk));
        let asking = [Rule { risky: true, ask_labels: vec!["Save".into()], ..rule("mail", Allow) }];
        assert_eq!(verdict(&asking, "mail", "Save", &[]), Ok(MustAsk));
    }

    #[test]
    fn only_a_rule_by_name_opens_a_password_manager() {
        assert_eq!(verdict(&[rule("*", Allow)], "keepassxc", "Save", &[]), Err(Reason::PrivacyDenied));
        assert_eq!(verdict(&[rule("keepassxc", Ask)], "keepassxc", "Save", &[]), Ok(MustAsk));
        let config = Config { rules: vec![rule("keepassxc", ReadOnly)], ..Config::default() };
        assert!(config.check_may_read(&window(1, "keepassxc").app).is_err());
    }
}
