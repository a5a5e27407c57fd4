//! Why a scene may be incomplete.

use std::fmt;

use super::Role;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// The window has no tree that can be used, for this reason.
    NoTree(String),
    /// A container of this kind did not list all of its items.
    ItemsLeftOut(Role),
    /// The walk ended at one of these limits.
    TreeCutShort {
        nodes: usize,
        levels: usize,
    },
    PopupNotPlaced,
    PageNotPublished,
    PageNotPlaced,
    /// The window shows far more than its tree tells of.
    TreeAlmostEmpty,
    /// OCR or the search for an icon could not run, or not to its end.
    PixelsUnread {
        cause: String,
        hint: String,
    },
}

impl Warning {
    /// Whether the window may show text that the scene does not have, even with its pixels read.
    pub fn hides_content(&self) -> bool {
        // OCR reads what a missing tree cannot tell.
        !matches!(self, Self::NoTree(_) | Self::TreeAlmostEmpty)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoTree(why) => f.write_str(why),
            Self::ItemsLeftOut(role) => {
                write!(f, "a {role} has too many items to list, and some are left out; scroll to them")
            }
            Self::TreeCutShort { nodes, levels } => write!(
                f,
                "the tree is cut short at {nodes} nodes or {levels} levels; scroll to what you need, or make the window smaller"
            ),
            Self::PopupNotPlaced => f.write_str(
                "neither the app nor the compositor tells where the open popup is, so nothing can be clicked; use keys, `--menu` or `--script`",
            ),
            Self::PageNotPublished => f.write_str(
                "the browser has not published its page; bring its window to the front, and read it again",
            ),
            Self::PageNotPlaced => f.write_str(
                "the browser puts its page where its window is not, so the page's controls are left out; read it with `--ocr`",
            ),
            Self::TreeAlmostEmpty => f.write_str(
                "the app tells of almost nothing in this window, so its text is read from the pixels",
            ),
            Self::PixelsUnread { cause, hint } => write!(f, "{cause}. {}", hint.trim_end_matches('.')),
        }
    }
}
