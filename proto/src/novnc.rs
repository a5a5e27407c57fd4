//! Where the distribution has put noVNC, with which the console shows a desktop.

use std::path::Path;

pub const MISSING: &str = "to watch one, install noVNC (the package novnc)";

/// Debian's and Fedora's, and then Arch's.
const FOLDERS: [&str; 2] = ["/usr/share/novnc", "/usr/share/webapps/novnc"];

pub fn folder() -> Option<&'static Path> {
    FOLDERS.map(Path::new).into_iter().find(|folder| folder.join("core/rfb.js").exists())
}
