//! The name of a desktop: the person's own, or one that was started for agents.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Error, Reason, text::quote};

const MAIN: &str = "main";
const MAX_CHARS: usize = 32;

/// It is safe in a path, a header and a caption. The default is the person's own desktop.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DesktopName(Arc<str>);

impl DesktopName {
    pub fn is_main(&self) -> bool {
        &*self.0 == MAIN
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `None` for the person's own desktop, which goes without saying.
    pub fn unless_main(&self) -> Option<String> {
        (!self.is_main()).then(|| self.to_string())
    }
}

impl Default for DesktopName {
    fn default() -> Self {
        Self(MAIN.into())
    }
}

impl fmt::Display for DesktopName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromStr for DesktopName {
    type Err = Error;

    /// Case and stray spaces mean nothing, so that a rule cannot miss its desktop by them.
    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_ascii_lowercase();
        let is_sound = name.len() <= MAX_CHARS
            && name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
        if !is_sound {
            return Err(Reason::BadRequest.error(
                format!("{} is not a desktop's name", quote(text)),
                format!(
                    "Use up to {MAX_CHARS} of a to z, 0 to 9, - and _, and begin with a letter or a digit."
                ),
            ));
        }
        Ok(Self(name.into()))
    }
}

impl TryFrom<String> for DesktopName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
            .map_err(|error: Error| format!("{}. {}", error.message, error.hint.trim_end_matches('.')))
    }
}

impl From<DesktopName> for String {
    fn from(name: DesktopName) -> Self {
        name.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_never_a_path_or_an_option() {
        for wrong in ["", " ", "..", "a/b", "-x", "a b", "a\nb", "업무", &"x".repeat(33)] {
            assert_eq!(wrong.parse::<DesktopName>().unwrap_err().reason, Reason::BadRequest, "{wrong}");
        }
        assert_eq!(" Agent_2-b ".parse::<DesktopName>().unwrap().as_str(), "agent_2-b");
        assert!("Main".parse::<DesktopName>().unwrap().is_main());
    }
}
