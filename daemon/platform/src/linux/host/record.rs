//! What is kept of a running desktop, so that the next daemon finds it.

use std::{
    fs::{self, DirBuilder},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use foreclick_core::{DesktopName, host::Size};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

pub const FORMAT_VERSION: u32 = 1;
const FILE: &str = "desktop.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub name: DesktopName,
    pub size: Size,
    /// It is under /tmp, since the path of a socket must be short.
    pub scratch: PathBuf,
    pub cookie: String,
    pub display: u32,
    pub pids: Pids,
    /// False until all of it has started.
    pub is_ready: bool,
    pub is_taken_over: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pids {
    pub display: u32,
    pub bus: u32,
    pub manager: u32,
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Only this user can read it, and it is never seen half written.
pub fn write_private(folder: &Path, name: &str, contents: &[u8]) -> io::Result<()> {
    create_private_folder(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(contents)?;
    Ok(draft.persist(folder.join(name)).map(drop)?)
}

impl Record {
    pub fn load(folder: &Path) -> io::Result<Self> {
        let record: Self = serde_json::from_slice(&fs::read(folder.join(FILE))?)?;
        if record.version != FORMAT_VERSION {
            return Err(io::Error::other(format!(
                "a newer Foreclick wrote it, in format {}",
                record.version
            )));
        }
        Ok(record)
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        write_private(folder, FILE, &serde_json::to_vec_pretty(self)?)
    }
}
