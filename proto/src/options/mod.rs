//! Requests as callers write them: on the command line, to an MCP tool, in a plan file or in an HTTP body.
//!
//! Each option is declared once, and its doc comment is its help everywhere. The daemon checks the values.

mod action;
mod plan;
mod query;
mod reading;
mod shape;

use std::time::Duration;

pub use action::Action;
pub use plan::{Act, Condition, Plan, Step, Wait};
pub use query::{Filter, Query, Scene, Target};
pub use reading::{Read, Screenshot};
pub use shape::{Mismatch, Names, Shape};

/// Parses a time such as `90s` or `2h`. A plain number is seconds.
pub fn seconds(text: &str) -> Result<u32, String> {
    let duration = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    let duration = duration.map_err(|_| "write it as 90s, 10m or 2h".to_owned())?;
    Ok(u32::try_from(duration.as_secs()).unwrap_or(u32::MAX))
}
