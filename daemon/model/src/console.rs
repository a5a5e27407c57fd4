//! How the console is known, so that it is never read or operated.
//!
//! Anything can claim to be the console, since the claim only costs rights.

use crate::{
    Error, Reason,
    desktop::Window,
    scene::{Role, Scene},
};

/// The client that the console's login acts as.
pub const CLIENT: &str = "console";

/// The browser that `foreclick console` starts has this folder on its command line.
pub const PROFILE: &str = "foreclick-console-profile";

/// The page's title ends with this, which gives it away in any other browser.
pub const TITLE_MARK: &str = "[Foreclick console]";

impl Window {
    pub fn is_console(&self) -> bool {
        self.app.hosts_console || self.title.contains(TITLE_MARK)
    }
}

impl Scene {
    /// A window's title can lag behind its page, or be cut short.
    pub fn shows_console(&self) -> bool {
        self.elements()
            .iter()
            .any(|element| element.role == Role::Document && element.label.contains(TITLE_MARK))
    }
}

pub fn off_limits() -> Error {
    Reason::PolicyDenied
        .error("the person gives approvals in that window, so it is never a target", "Use another window.")
}
