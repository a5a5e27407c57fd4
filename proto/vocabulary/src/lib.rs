//! The words that the daemon and its clients share. They are strings on the wire, and enums in Rust.

mod action;
mod error;
mod role;
pub mod template;

pub use action::{ActionType, Direction};
pub use error::{Dispatched, Error, Reason, Result, within};
pub use role::Role;

/// An enum whose variants have public names. Deriving strum's two traits is all that it takes.
pub trait Word: Copy + Into<&'static str> + strum::VariantArray {
    const ALL: &'static [Self] = Self::VARIANTS;

    fn as_str(self) -> &'static str {
        self.into()
    }

    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|known| known.as_str() == name)
    }

    fn names() -> Vec<&'static str> {
        Self::ALL.iter().map(|known| known.as_str()).collect()
    }
}

impl<T: Copy + Into<&'static str> + strum::VariantArray> Word for T {}
