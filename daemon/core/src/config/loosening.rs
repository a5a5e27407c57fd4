//! Whether one configuration permits more than another.

use super::{Config, Decision, Rule};
use crate::text::quote_whole;

impl Rule {
    fn is_also_for_the_apps_of(&self, other: &Self) -> bool {
        (self.app.is_any() || self.app == other.app) && self.is_also_on_the_desktops_of(other)
    }

    fn is_also_on_the_desktops_of(&self, other: &Self) -> bool {
        self.desktop.is_none() || self.desktop == other.desktop
    }

    fn describe(&self) -> String {
        let mut text = format!("{} {}", self.decision, quote_whole(&self.app.0));
        if let Some(desktop) = &self.desktop {
            text.push_str(&format!(" on the desktop {desktop}"));
        }
        if self.risky {
            text.push_str(", risky too");
        }
        if !self.allow_labels.is_empty() {
            let labels: Vec<String> = self.allow_labels.iter().map(|label| quote_whole(label)).collect();
            text.push_str(&format!(", with {}", labels.join(", ")));
        }
        text
    }

    /// Whether some rule of `old` permits all that this one does.
    fn was_permitted_by(&self, old: &Config) -> bool {
        let allows_as_much = |was: &Self| {
            let has_the_labels = self.allow_labels.iter().all(|label| was.allow_labels.contains(label));
            was.decision == Decision::Allow && (was.risky || (!self.risky && has_the_labels))
        };
        let mut earlier =
            old.rules.iter().filter(|was| was.app == self.app && was.is_also_on_the_desktops_of(self));
        match self.decision {
            Decision::Allow => earlier.any(allows_as_much),
            _ if self.opens_passwords() => earlier.any(Self::opens_passwords),
            _ => true,
        }
    }

    /// What this rule keeps from happening, and `new` no longer does.
    fn dropped_by(&self, new: &Config) -> Vec<String> {
        let successors = || new.rules.iter().filter(|rule| rule.is_also_for_the_apps_of(self));
        if self.decision != Decision::Allow {
            let is_kept = successors().any(|rule| rule.decision >= self.decision);
            return Vec::from_iter((!is_kept).then(|| format!("drops {}", self.describe())));
        }
        let is_kept = |label: &String| {
            successors().any(|rule| rule.decision != Decision::Allow || rule.ask_labels.contains(label))
        };
        let dropped = self.ask_labels.iter().filter(|label| !is_kept(label));
        dropped
            .map(|label| format!("stops asking about {} in {}", quote_whole(label), quote_whole(&self.app.0)))
            .collect()
    }
}

impl Config {
    /// What this permits that `old` does not, in words for the person.
    pub fn loosenings(&self, old: &Self) -> Vec<String> {
        let mut found = self.looser_settings(old);
        let added = self.rules.iter().filter(|rule| !rule.was_permitted_by(old));
        found.extend(added.map(|rule| format!("adds {}", rule.describe())));
        found.extend(old.rules.iter().flat_map(|rule| rule.dropped_by(self)));
        found
    }

    fn looser_settings(&self, old: &Self) -> Vec<String> {
        let days = |config: &Self| config.audit.retention_days.wrapping_sub(1);
        let (exec, approval) = (&self.exec, &self.approval);
        let settings = [
            (exec.enabled && !old.exec.enabled, "exec.enabled = true"),
            (exec.allow_remote && !old.exec.allow_remote, "exec.allow_remote = true"),
            (exec.command_secs > old.exec.command_secs, "exec.command_secs"),
            (exec.command_output_kib > old.exec.command_output_kib, "exec.command_output_kib"),
            (self.web.allow_external && !old.web.allow_external, "web.allow_external = true"),
            (approval.grant_secs > old.approval.grant_secs, "approval.grant_secs"),
            (approval.keys != old.approval.keys, "approval.keys"),
            (self.privacy.masking < old.privacy.masking, "privacy.masking"),
            (self.privacy.screenshots && !old.privacy.screenshots, "privacy.screenshots = true"),
            // These decide what a control is called, and so whether it counts as risky.
            (self.overrides != old.overrides, "an [[override]]"),
            (self.icons != old.icons, "an [[icon]]"),
            (self.audit.pictures && !old.audit.pictures, "audit.pictures = true"),
            (days(self) < days(old), "audit.retention_days"),
        ];
        let looser = settings.into_iter().filter(|(is_looser, _)| *is_looser);
        let mut found: Vec<String> = looser.map(|(_, name)| name.to_owned()).collect();
        let channels = approval.channels.0.iter().filter(|new| !old.approval.channels.has(**new));
        let programs =
            exec.allowed_commands.0.iter().filter(|new| !old.exec.allowed_commands.0.contains(new));
        let folders = exec.workspaces.iter().filter(|new| !old.exec.workspaces.contains(new));
        let lists: [(&str, Vec<String>); 3] = [
            ("approval.channels", channels.map(ToString::to_string).collect()),
            ("exec.allowed_commands", programs.map(|program| quote_whole(program)).collect()),
            ("exec.workspaces", folders.map(|folder| quote_whole(&folder.0.to_string_lossy())).collect()),
        ];
        let longer = lists.into_iter().filter(|(_, gained)| !gained.is_empty());
        found.extend(longer.map(|(name, gained)| format!("{name} gains {}", gained.join(", "))));
        found
    }
}

#[cfg(test)]
mod tests {
    use super::{Decision::*, *};
    use crate::testing::rule;

    fn with(rules: &[Rule]) -> Config {
        Config { rules: rules.to_vec(), ..Config::default() }
    }

    #[test]
    fn loosening_is_told_from_tightening() {
        let strict = with(&[rule("bank", Deny)]);
        let mut loose = with(&[rule("editor", Allow)]);
        loose.exec.enabled = true;
        assert_eq!(
            loose.loosenings(&strict),
            ["exec.enabled = true", "adds allow \"editor\"", "drops deny \"bank\""]
        );
        assert!(strict.loosenings(&loose).is_empty());
    }

    #[test]
    fn a_rule_that_allows_on_more_desktops_or_denies_on_fewer_is_a_loosening() {
        let on = |desktop: Option<&str>, decision| {
            with(&[Rule { desktop: desktop.map(|it| it.parse().unwrap()), ..rule("mail", decision) }])
        };
        let (work, main) = (Some("work"), Some("main"));
        for (tighter, looser) in [(on(work, Allow), on(None, Allow)), (on(None, Deny), on(main, Deny))] {
            assert!(!looser.loosenings(&tighter).is_empty() && tighter.loosenings(&looser).is_empty());
        }
        assert_eq!(on(main, Allow).loosenings(&on(work, Allow)), ["adds allow \"mail\" on the desktop main"]);
    }

    #[test]
    fn a_long_path_is_shown_to_its_end() {
        let path = format!("/opt/{}/bash", "viewer/".repeat(12));
        assert_eq!(with(&[rule(&path, Allow)]).loosenings(&with(&[])), [format!("adds allow \"{path}\"")]);
    }

    #[test]
    fn each_step_of_a_rule_towards_permitting_more_is_a_loosening_and_no_step_back_is() {
        let allow = rule("mail", Allow);
        let steps = [
            rule("mail", Ask),
            Rule { ask_labels: vec!["Archive".into()], ..allow.clone() },
            allow.clone(),
            Rule { allow_labels: vec!["Send".into()], ..allow.clone() },
            Rule { risky: true, ..allow },
        ];
        let steps = [&[rule("*", Deny), rule("mail", Deny), rule("mail", ReadOnly)], &steps[..]].concat();
        for pair in steps.windows(2) {
            let (tighter, looser) = (with(&pair[..1]), with(&pair[1..]));
            assert!(!looser.loosenings(&tighter).is_empty(), "{pair:?}");
            assert_eq!(tighter.loosenings(&looser), [""; 0], "{pair:?}");
        }
    }
}
