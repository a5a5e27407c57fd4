//! Corrections for apps that give an element a misleading role.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use crate::scene::{Element, Role, Scene};

/// An `[[override]]` in the configuration.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Override {
    /// A program's exact name or path. A window's class or title never matches.
    pub app: String,
    /// The role as it is read.
    pub role: Role,
    pub label: Option<String>,
    /// Only inside an element with this role.
    pub within: Option<Role>,
    pub becomes: Role,
}

/// The app, the role as it is read, what it lies within, and what it is.
const BUILT_IN: &[(&str, Role, Option<Role>, Role)] = &[
    // Panels draw their launchers and running apps as ordinary buttons.
    ("xfce4-panel", Role::Button, None, Role::DockItem),
    ("xfce4-panel", Role::ToggleButton, None, Role::DockItem),
    // Its keys do not stay down.
    ("galculator", Role::ToggleButton, None, Role::Button),
    // A finished calculation is a record, with its sum and its answer.
    ("gnome-calculator", Role::ListItem, Some(Role::List), Role::Row),
];

impl Override {
    fn fits(&self, scene: &Scene, element: &Element) -> bool {
        element.role == self.role
            && element.parent.is_some()
            && self.label.as_ref().is_none_or(|label| *label == element.label)
            && self.within.is_none_or(|role| scene.lineage(element).skip(1).any(|outer| outer.role == role))
    }
}

/// The person's own come first, and the first that fits an element decides.
pub fn apply(own: &[Override], scene: Arc<Scene>) -> Arc<Scene> {
    static PROVIDED: LazyLock<Vec<Override>> = LazyLock::new(|| {
        let complete = |&(app, role, within, becomes): &(&str, Role, Option<Role>, Role)| Override {
            app: app.to_owned(),
            role,
            label: None,
            within,
            becomes,
        };
        BUILT_IN.iter().map(complete).collect()
    });
    let overrides: Vec<&Override> =
        own.iter().chain(&*PROVIDED).filter(|it| scene.window.app.is(&it.app)).collect();
    if overrides.is_empty() {
        return scene;
    }
    Arc::new(scene.with_each(|element| {
        let role = overrides.iter().find(|it| it.fits(&scene, element)).map_or(element.role, |it| it.becomes);
        Element { role, ..element.clone() }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{labelled, scene};

    #[test]
    fn an_override_needs_the_exact_app_and_everything_that_it_names() {
        let role = |app: &str, within, label: &str| {
            let own = Override {
                app: app.into(),
                role: Role::Text,
                label: Some("Go".into()),
                within,
                becomes: Role::Button,
            };
            let mut scene =
                scene("window 0 0 99 99\n tool_bar 0 0 99 20\n  text Go 0 0 20 20\n  text Stay 30 0 20 20");
            scene.window.app.aliases.push("writer".into());
            labelled(&apply(&[own], Arc::new(scene)), label).role
        };
        assert_eq!(
            [role("editor", None, "Go"), role("/bin/editor", Some(Role::ToolBar), "Go")],
            [Role::Button; 2]
        );
        for other in [
            role("edit", None, "Go"),
            role("writer", None, "Go"),
            role("editor", Some(Role::Menu), "Go"),
            role("editor", None, "Stay"),
        ] {
            assert_eq!(other, Role::Text);
        }
    }
}
