//! Snapshots of what the command line and the MCP server send and print, against a stand-in for the daemon.
//!
//! After a deliberate change, run these with `INSTA_UPDATE=always` and read the diff.

#![cfg(unix)]

mod commands;
mod mcp;
mod samples;
mod stand_in;
