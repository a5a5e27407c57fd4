//! What the four probes found of an app, and how much may be claimed from that.

use serde::Deserialize;
use strum::{Display, IntoStaticStr, VariantArray};

use crate::Reason;

/// A tree with less than this is a frame around something that it does not describe.
const MIN_CONTROLS: usize = 2;
const MIN_ELEMENTS: usize = 5;

pub const NOTICE: &str =
    "Reachable does not mean permitted: every action still passes the policy and the person.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
pub enum Tier {
    #[strum(serialize = "R3_SCRIPTABLE")]
    Scriptable,
    #[strum(serialize = "R2_ACCESSIBILITY")]
    Accessibility,
    #[strum(serialize = "R1_VISION")]
    Vision,
    #[strum(serialize = "R0_UNREACHABLE")]
    Unreachable,
}

/// A precondition that is not met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Cap {
    Inconclusive,
    PermissionMissing,
    Private,
    DetectedOnly,
    NearlyEmptyTree,
    NeedsScreen,
    OffScreen,
    NoWindows,
}

/// Why a probe has no answer.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Problem {
    pub reason: Reason,
    pub message: String,
    pub hint: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Scripting {
    /// D-Bus interfaces, a dictionary's file, or an automation server's names.
    pub interfaces: Vec<String>,
    /// How many commands Foreclick can call.
    pub actions: usize,
    /// `NSAppleScriptEnabled`. Apps say it without a dictionary, and have one without saying it.
    pub declared: Option<bool>,
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Accessibility {
    pub windows: usize,
    pub elements: usize,
    pub controls: usize,
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct MenuBar {
    pub commands: usize,
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct WindowServer {
    pub windows: usize,
    pub on_screen: usize,
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Probes {
    pub scripting: Scripting,
    pub accessibility: Accessibility,
    pub menu_bar: MenuBar,
    pub window_server: WindowServer,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub tier: Tier,
    pub menu_commands: usize,
    /// Its best interface does not depend on what the screen shows.
    pub unattended: bool,
    /// Each with why, in words.
    pub caps: Vec<(Cap, String)>,
}

impl Claim {
    /// As in `R2_ACCESSIBILITY +MENU(40)`.
    pub fn summary(&self) -> String {
        match self.menu_commands {
            0 => self.tier.to_string(),
            count => format!("{} +MENU({count})", self.tier),
        }
    }
}

/// `probes` is `None` for an app that is not running.
pub fn classify(probes: Option<&Probes>) -> Claim {
    let Some(Probes { scripting, accessibility, menu_bar, window_server }) = probes else {
        let why =
            "It is not running, which says nothing of how it can be controlled. Start it, and survey again.";
        return Claim {
            tier: Tier::Unreachable,
            menu_commands: 0,
            unattended: false,
            caps: vec![(Cap::Inconclusive, why.to_owned())],
        };
    };
    let tier = match () {
        () if scripting.actions > 0 || !scripting.interfaces.is_empty() => Tier::Scriptable,
        () if accessibility.windows > 0 => Tier::Accessibility,
        () if window_server.windows > 0 => Tier::Vision,
        () => Tier::Unreachable,
    };
    let mut caps: Vec<(Cap, String)> = Vec::new();
    for Problem { reason, message, hint } in
        [&scripting.problem, &accessibility.problem, &menu_bar.problem, &window_server.problem]
            .into_iter()
            .flatten()
    {
        let cap = match reason {
            Reason::PermissionMissing => Cap::PermissionMissing,
            Reason::PrivacyDenied | Reason::PolicyDenied => Cap::Private,
            _ => Cap::Inconclusive,
        };
        if caps.iter().all(|(known, _)| *known != cap) {
            caps.push((cap, format!("A probe has no answer, as {message}. {hint}")));
        }
    }
    let has_tree =
        accessibility.windows > 0 && accessibility.problem.is_none() && window_server.on_screen > 0;
    let is_usable = accessibility.controls >= MIN_CONTROLS && accessibility.elements >= MIN_ELEMENTS;
    let unmet = [
        (
            tier == Tier::Scriptable && scripting.actions == 0,
            Cap::DetectedOnly,
            "Foreclick does not call this interface itself. Allow a program that does, and use `foreclick run`.",
        ),
        (
            has_tree && !is_usable,
            Cap::NearlyEmptyTree,
            "Its tree answers but holds almost nothing, so it is reachable and not yet usable.",
        ),
        (
            tier == Tier::Vision,
            Cap::NeedsScreen,
            "Only its pixels can be read, so it needs the screen and is never unattended.",
        ),
        (
            window_server.windows > 0 && window_server.on_screen == 0,
            Cap::OffScreen,
            "None of its windows is on the screen, so a capture is blank and its controls cannot be counted.",
        ),
        (
            window_server.windows == 0 && window_server.problem.is_none(),
            Cap::NoWindows,
            "It runs without a window. One that it opens may offer more.",
        ),
    ];
    caps.extend(
        unmet.into_iter().filter(|(applies, ..)| *applies).map(|(_, cap, why)| (cap, why.to_owned())),
    );
    let unattended = match tier {
        Tier::Scriptable => true,
        Tier::Accessibility => has_tree && is_usable,
        Tier::Vision | Tier::Unreachable => false,
    };
    Claim { tier, menu_commands: menu_bar.commands, unattended, caps }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::Word;

    fn caps(claim: &Claim) -> Vec<&'static str> {
        claim.caps.iter().map(|(cap, _)| cap.as_str()).collect()
    }

    /// `tests/surveys/record` wrote the file, from real apps.
    fn recorded(name: &str) -> Option<Probes> {
        let survey: Value =
            serde_json::from_str(include_str!("../../../../tests/surveys/linux.json")).unwrap();
        let app = survey["apps"].as_array().unwrap().iter().find(|app| app["name"] == name).unwrap();
        serde_json::from_value(app["probes"].clone()).unwrap()
    }

    #[test]
    fn real_apps_get_the_tier_of_their_best_route() {
        for (app, tier, has_menu, unattended, expected) in [
            ("mousepad", Tier::Scriptable, true, true, &[][..]),
            ("gnome-calculator", Tier::Scriptable, false, true, &[]),
            ("featherpad", Tier::Accessibility, true, true, &[]),
            ("canvas", Tier::Accessibility, false, false, &["nearly_empty_tree"]),
            ("xterm", Tier::Vision, false, false, &["needs_screen"]),
            ("xclock", Tier::Vision, false, false, &["needs_screen", "off_screen"]),
            ("windowless", Tier::Scriptable, true, true, &["no_windows"]),
            ("sleep", Tier::Unreachable, false, false, &["no_windows"]),
            ("gimp", Tier::Unreachable, false, false, &["inconclusive"]),
        ] {
            let claim = classify(recorded(app).as_ref());
            assert_eq!(
                (claim.tier, claim.menu_commands > 0, claim.unattended),
                (tier, has_menu, unattended),
                "{app}"
            );
            assert_eq!(caps(&claim), expected, "{app}");
        }
    }

    #[test]
    fn a_missing_permission_is_itself_and_no_empty_tree() {
        let mut probes = recorded("featherpad").unwrap();
        let problem = Some(Problem {
            reason: Reason::PermissionMissing,
            message: "it is not allowed".into(),
            hint: "Allow it.".into(),
        });
        probes.accessibility = Accessibility { problem, ..Accessibility::default() };
        let claim = classify(Some(&probes));
        assert_eq!((claim.tier, caps(&claim)), (Tier::Vision, vec!["permission_missing", "needs_screen"]));
    }

    #[test]
    fn an_interface_without_actions_is_only_detected() {
        let mut probes = recorded("featherpad").unwrap();
        probes.scripting.interfaces.push("org.featherpad.Application".into());
        let claim = classify(Some(&probes));
        assert_eq!((claim.tier, caps(&claim)), (Tier::Scriptable, vec!["detected_only"]));
    }

    #[test]
    fn a_menu_counts_apart_from_the_tier() {
        let mut probes = recorded("windowless").unwrap();
        probes.scripting = Scripting::default();
        assert_eq!(
            classify(Some(&probes)).summary(),
            format!("R0_UNREACHABLE +MENU({})", probes.menu_bar.commands)
        );
    }

    proptest! {
        #[test]
        fn vision_is_never_unattended_and_a_declaration_decides_nothing(counts: [u8; 6], has: [bool; 6], declared: Option<bool>) {
            let [actions, windows, elements, controls, listed, on_screen] = std::array::from_fn(|at| usize::from(counts[at]) * usize::from(has[at]));
            let mut probes = Probes {
                scripting: Scripting { actions, ..Scripting::default() },
                accessibility: Accessibility { windows, elements, controls, problem: None },
                window_server: WindowServer { windows: listed, on_screen, problem: None },
                ..Probes::default()
            };
            let claim = classify(Some(&probes));
            prop_assert!(claim.tier != Tier::Vision || (!claim.unattended && caps(&claim).contains(&"needs_screen")));
            probes.scripting.declared = declared;
            prop_assert_eq!(classify(Some(&probes)), claim);
        }
    }
}
