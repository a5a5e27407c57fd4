//! An app that is installed, and the windows that are its own.

use crate::desktop::{App, Desktop, Window};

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
