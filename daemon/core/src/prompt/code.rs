//! The code that proves that whoever is at a terminal can see the screen.

use std::fmt;

use crate::crypto::{random_hex, same_secret};

/// Only the caption shows it. Digits can be typed under any input method.
#[derive(Clone)]
pub(crate) struct Code(String);

impl Code {
    pub fn random() -> Self {
        let number = u64::from_str_radix(&random_hex(8), 16).expect("16 hex digits fit");
        Self(format!("{:08}", number % 100_000_000))
    }

    /// With or without its hyphen.
    pub fn is(&self, typed: &str) -> bool {
        same_secret(&typed.replace(|it: char| it == '-' || it.is_whitespace(), ""), &self.0)
    }

    pub(super) fn for_the_caption(&self) -> String {
        format!("{}-{}", &self.0[..4], &self.0[4..])
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Code(..)")
    }
}
