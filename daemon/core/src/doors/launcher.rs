//! Installed apps as candidates, beside those in a dock.

use std::collections::HashSet;

use super::Errand;
use crate::{
    desktop::{App, Desktop, Process, Window},
    privacy::Masking,
    rank::{self, Candidate, Query},
    scene::{Element, Handle, Scene},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Installed {
    /// Unique among them, as a desktop file's name or a bundle's path is.
    pub id: String,
    /// In the desktop's language.
    pub name: String,
    /// In other languages, and its program's.
    pub other_names: Vec<String>,
    /// Such as "Text Editor". An app that has these words as its name comes first.
    pub generic_names: Vec<String>,
    /// Who will run, by the command and not by what the entry calls itself.
    pub app: App,
    pub command: Vec<String>,
    /// What the app of one of its windows goes by.
    pub window_names: Vec<String>,
}

impl Installed {
    pub fn stand_in(&self) -> Window {
        Window::stand_in(Process::default(), self.app.clone())
    }

    pub fn owns(&self, window: &Window) -> bool {
        !window.is_dock
            && !window.is_console()
            && self.window_names.iter().any(|name| window.app.goes_by(name))
    }

    /// The one to raise, if it is running.
    pub fn window_in<'a>(&self, desktop: &'a Desktop) -> Option<&'a Window> {
        let latest = desktop.windows.iter().find(|window| self.owns(window))?;
        Some(desktop.blocking_modal(latest).unwrap_or(latest))
    }
}

/// The scene of a session whose candidates are all installed apps.
pub fn scene() -> Scene {
    let app = App { name: "launcher".to_owned(), ..App::default() };
    Scene::of_errands(Window { focused: true, ..Window::stand_in(Process::default(), app) })
}

/// Each app at most once, by the best of its names.
pub fn rank(installed: Vec<Installed>, query: &Query, masking: Masking) -> Vec<Candidate> {
    let (empty, mut names) = (scene(), Vec::new());
    for app in installed {
        let own = std::iter::once(&app.name).chain(&app.other_names).map(|name| (name.clone(), 1.0));
        let all: Vec<(String, f64)> =
            own.chain(app.generic_names.iter().map(|name| (name.clone(), 0.0))).collect();
        let element = Errand::Launch(app).into_element(&empty.window);
        names.extend(all.into_iter().enumerate().map(|(index, (label, confidence))| {
            let handle = Handle(format!("{}/{index}", element.handle.0).into());
            Element { handle, label, confidence, ..element.clone() }
        }));
    }
    let every_name = Query { limit: usize::MAX, min_confidence: 0.0, hint: None, ..query.clone() };
    let (mut found, mut seen) =
        (rank::rank_by_label(&empty.with_leaves(names), &every_name, masking), HashSet::new());
    for Candidate { element, implied, .. } in &mut found {
        if let Some(errand) = element.errand.clone() {
            *element = Errand::clone(&errand).into_element(&empty.window);
            *implied = Some(rank::Implied(crate::action::ActionType::Launch, None));
        }
    }
    found.retain(|it| it.element.errand.is_some() && seen.insert(it.element.handle.clone()));
    found.truncate(query.limit);
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::installed;

    fn sure_of(instruction: &str) -> Option<String> {
        let apps = vec![
            Installed { generic_names: vec!["Text Editor".into()], ..installed("Mousepad") },
            Installed {
                other_names: vec!["계산기".into(), "gnome-calculator".into()],
                ..installed("Calculator")
            },
            installed("Text Editor"),
            installed("LibreOffice Calc"),
        ];
        match rank::rivals(&rank(apps, &Query::of(instruction).unwrap(), Masking::Standard)) {
            [only] if !only.loose => Some(only.element.label.clone()),
            _ => None,
        }
    }

    #[test]
    fn an_app_is_found_by_any_of_its_names() {
        for (instruction, app) in [
            ("Mousepad 켜줘", "Mousepad"),
            ("launch calculator", "Calculator"),
            ("계산기 실행해줘", "Calculator"),
            ("start gnome-calculator", "Calculator"),
            ("open the text editor", "Text Editor"),
        ] {
            assert_eq!(sure_of(instruction).as_deref(), Some(app), "{instruction}");
        }
        assert_eq!(sure_of("launch Photoshop"), None);
    }
}
