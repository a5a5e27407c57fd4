//! The JSON files in the state folder: how they are read and written, and how a damaged file is kept.

use std::{
    fmt, fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use foreclick_core::{Error, Reason, Result, crypto::random_hex, time::Timestamp};
use foreclick_proto::home::{create_private_folder, ignore_missing, write_private};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub const FORMAT_VERSION: u32 = 1;

/// Why a stored file cannot be used. Each kind has its own remedy.
#[derive(Debug)]
pub enum Fault {
    /// Its contents are wrong, so waiting will not help.
    Damaged(String),
    /// It is in a later format, whose number this is.
    Newer(u32),
    /// The system refuses for now, as on a full disk. The file itself may be sound.
    Unavailable(String),
}

impl Fault {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Damaged(_) => {
                "Run `foreclick doctor --repair`. It gives back lost permissions, or else sets the file aside."
            }
            Self::Newer(_) => "Install the newer Foreclick again, or move the file away.",
            Self::Unavailable(_) => {
                "Free some disk space. If a file's permissions have changed, run `foreclick doctor --repair`."
            }
        }
    }

    /// The same fault, saying which of several files has it.
    pub fn in_file(self, name: &str) -> Self {
        match self {
            Self::Damaged(cause) => Self::Damaged(format!("{name}: {cause}")),
            Self::Unavailable(cause) => Self::Unavailable(format!("{name}: {cause}")),
            Self::Newer(format) => Self::Newer(format),
        }
    }

    pub fn into_error(self, verb: &str, path: &Path) -> Error {
        Reason::AuditUnavailable.error(format!("cannot {verb} {}: {self}", path.display()), self.remedy())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(cause) | Self::Unavailable(cause) => f.write_str(cause),
            Self::Newer(format) => write!(f, "a newer Foreclick wrote it, in format {format}"),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::IsADirectory | io::ErrorKind::PermissionDenied => Self::Damaged(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Fault {
    /// Without serde's own words, which can quote a key from the file.
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("it is damaged at line {}, column {}", error.line(), error.column()))
    }
}

/// The part that every JSON file of state has, in every format.
#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct List<T> {
    version: u32,
    items: T,
}

/// Reads a JSON file in today's format. A missing file is `None`.
pub fn read<T: DeserializeOwned>(path: &Path) -> std::result::Result<Option<T>, Fault> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read?,
    };
    match serde_json::from_slice::<Header>(&bytes)?.version {
        0 => Err(Fault::Damaged("there is no format 0".to_owned())),
        FORMAT_VERSION => Ok(Some(serde_json::from_slice(&bytes)?)),
        newer => Err(Fault::Newer(newer)),
    }
}

/// Reads a file that holds a list. A missing file is an empty list.
pub fn read_list<T: DeserializeOwned>(path: &Path) -> std::result::Result<Vec<T>, Fault> {
    Ok(read::<List<Vec<T>>>(path)?.map_or_else(Vec::new, |list| list.items))
}

/// Writes a list. An empty one removes the file, which works on a full disk too.
pub fn write_list<T: Serialize>(path: &Path, items: &[T]) -> std::result::Result<(), Fault> {
    if items.is_empty() {
        return Ok(ignore_missing(fs::remove_file(path))?);
    }
    Ok(write_private(path, &serde_json::to_vec_pretty(&List { version: FORMAT_VERSION, items })?)?)
}

/// [`read_list`], with an error for the caller.
pub fn load_list<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    read_list(path).map_err(|fault| fault.into_error("read", path))
}

/// [`write_list`], with an error for the caller.
pub fn save_list<T: Serialize>(path: &Path, items: &[T]) -> Result<()> {
    write_list(path, items).map_err(|fault| fault.into_error("write", path))
}

/// The next step when `ticket.key` or `approver.key` cannot be read.
pub fn key_remedy(error: &io::Error) -> &'static str {
    if error.kind() == io::ErrorKind::NotFound {
        return "Run `foreclick setup`.";
    }
    "Run `foreclick doctor --repair`, which sets the file aside and makes a new key."
}

/// Moves those of the files that exist, in order, to a new folder under `set-aside`, and returns that folder.
pub fn set_aside(state_folder: &Path, files: &[PathBuf]) -> io::Result<PathBuf> {
    // Windows allows no colon in a name.
    let time = Timestamp::from(SystemTime::now()).to_string().replace(':', "");
    let folder = state_folder.join("set-aside").join(format!("{time}-{}", random_hex(2)));
    create_private_folder(&folder)?;
    for file in files {
        ignore_missing(fs::rename(file, folder.join(file.file_name().unwrap_or_default())))?;
    }
    Ok(folder)
}
