//! Everything that Foreclick decides. It knows no operating system and no wire format: the desktop,
//! the disk and the time all come in through [`ports`] and [`drivers`].
//!
//! The modules form layers, which `docs/architecture.md` lists. Each uses only those below it.

pub mod action;
mod approvals;
pub mod apps;
pub mod audit;
mod binding;
pub mod call;
pub mod commands;
pub mod config;
mod deadline;
pub mod desktops;
pub mod disclosure;
pub mod drivers;
mod executor;
pub mod facts;
pub mod gate;
pub mod gestures;
pub mod grant;
pub mod health;
pub mod host;
mod hotkeys;
pub mod job;
pub mod limits;
mod overlay;
pub mod permit;
pub mod person;
pub mod plan;
mod policy;
pub mod ports;
pub mod prompt;
pub mod reader;
mod recorder;
pub mod risk;
pub mod runs;
mod scene_reader;
mod scheduler;
pub mod sessions;
pub mod stop;
mod target;
pub mod ticket;
pub mod verify;

#[cfg(test)]
mod testing;

pub use foreclick_model::{
    Dispatched, Error, Reason, Result, Word, chord, console, crypto, desktop, desktop_name::DesktopName,
    geometry, image, lock, moment, moment_layout, passage, privacy, scene, template, text, time, within,
};
pub use foreclick_rank as rank;
