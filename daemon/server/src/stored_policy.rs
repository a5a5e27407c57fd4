//! `policy.json`: the text of the configuration that is in force, for the next start.

use std::path::Path;

use foreclick_core::crypto::digest;
use foreclick_proto::home::write_private;
use serde::{Deserialize, Serialize};

use crate::state_file::{self, FORMAT_VERSION, Fault};

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    text: String,
    /// An edit makes the file damaged, so that it is no second config.toml.
    checksum: String,
}

fn checksum(text: &str) -> String {
    digest(&["the policy in force", text])
}

/// A missing file is `None`.
pub fn read(path: &Path) -> Result<Option<String>, Fault> {
    match state_file::read::<Stored>(path)? {
        Some(stored) if stored.checksum != checksum(&stored.text) => {
            Err(Fault::Damaged("it has been edited".to_owned()))
        }
        stored => Ok(stored.map(|stored| stored.text)),
    }
}

pub fn write(path: &Path, text: &str) -> Result<(), Fault> {
    let stored = Stored { version: FORMAT_VERSION, text: text.to_owned(), checksum: checksum(text) };
    Ok(write_private(path, &serde_json::to_vec_pretty(&stored)?)?)
}
