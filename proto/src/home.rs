//! Where Foreclick's files are, and how the private ones are written.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

#[cfg(unix)]
pub use crate::private::current_uid;
pub use crate::private::{create_private_folder, open_private};
use crate::{
    Reason,
    private::{check_private, make_private, sync_folder},
    v1::Error,
};

/// The variables that can hold the ticket key, strongest first.
pub const SECRET_VARIABLES: [&str; 2] = ["FORECLICK_TICKET_HMAC_SECRET", "MAEKON_GUI_TICKET_HMAC_SECRET"];

/// The name of the console's browser profile. The daemon knows that browser by it.
pub const CONSOLE_PROFILE: &str = "foreclick-console-profile";

/// One daemon's folders.
#[derive(Clone, Debug)]
pub struct Home {
    pub config_dir: PathBuf,
    pub state_dir: PathBuf,
    pub run_dir: PathBuf,
}

impl Home {
    /// `FORECLICK_HOME`, as a full path.
    pub fn chosen() -> Option<PathBuf> {
        folder("FORECLICK_HOME").map(|root| std::path::absolute(&root).unwrap_or(root))
    }

    /// `FORECLICK_HOME`, or the system's usual places.
    pub fn locate() -> Result<Self, Error> {
        if let Some(root) = Self::chosen() {
            return Ok(Self::at(&root));
        }
        let home = env::home_dir().ok_or_else(|| {
            Error::new(
                Reason::ConfigInvalid,
                "this user has no home folder",
                "Set FORECLICK_HOME to a folder.",
            )
        })?;
        Ok(Self::usual(&home))
    }

    #[cfg(target_os = "linux")]
    fn usual(home: &Path) -> Self {
        let state_dir = own_folder("XDG_STATE_HOME", &home.join(".local/state"));
        // Not XDG_RUNTIME_DIR: agent hosts drop it from the environment.
        let runtime = PathBuf::from(format!("/run/user/{}", current_uid()));
        let run_dir = if runtime.is_dir() { runtime.join("foreclick") } else { state_dir.join("run") };
        Self { config_dir: own_folder("XDG_CONFIG_HOME", &home.join(".config")), state_dir, run_dir }
    }

    /// Not the roaming folder, which would carry the keys to other machines.
    #[cfg(windows)]
    fn usual(home: &Path) -> Self {
        Self::at(&own_folder("LOCALAPPDATA", &home.join("AppData").join("Local")))
    }

    #[cfg(target_os = "macos")]
    fn usual(home: &Path) -> Self {
        Self::at(&home.join("Library/Application Support/foreclick"))
    }

    /// Everything under one folder.
    pub fn at(root: &Path) -> Self {
        Self { config_dir: root.to_owned(), state_dir: root.join("state"), run_dir: root.join("run") }
    }

    pub fn config_file(&self) -> PathBuf {
        self.config_dir.join("config.toml")
    }

    /// Where the person keeps the plans that agents may start.
    pub fn plans_folder(&self) -> PathBuf {
        self.config_dir.join("plans")
    }

    pub fn secret_file(&self) -> PathBuf {
        self.config_dir.join("ticket.key")
    }

    pub fn approver_file(&self) -> PathBuf {
        self.config_dir.join("approver.key")
    }

    #[cfg(unix)]
    pub fn socket(&self) -> PathBuf {
        self.run_dir.join("foreclickd.sock")
    }

    pub fn lock_file(&self) -> PathBuf {
        self.run_dir.join("foreclickd.lock")
    }

    pub fn log_file(&self) -> PathBuf {
        self.state_dir.join("foreclickd.log")
    }

    pub fn web_log_file(&self) -> PathBuf {
        self.state_dir.join("foreclick-web.log")
    }

    /// The configuration that was last in force.
    pub fn policy_file(&self) -> PathBuf {
        self.state_dir.join("policy.json")
    }

    pub fn grants_file(&self) -> PathBuf {
        self.state_dir.join("grants.json")
    }

    /// Makes the folders, and closes the daemon's own two to other users.
    pub fn prepare(&self) -> Result<(), Error> {
        for folder in [&self.config_dir, &self.state_dir, &self.run_dir] {
            create_private_folder(folder).map_err(|error| file_error("create", folder, &error))?;
        }
        for folder in [&self.state_dir, &self.run_dir] {
            make_private(folder).map_err(|error| file_error("secure", folder, &error))?;
        }
        if !self.is_stopped() {
            // On a full disk this fails, and `set_stopped` has to do without it.
            let _ = open_private(&self.state_dir.join(NOT_STOPPED));
        }
        Ok(())
    }

    /// A marker that cannot be read counts as a stop.
    pub fn is_stopped(&self) -> bool {
        self.state_dir.join(STOPPED).try_exists().unwrap_or(true)
    }

    /// Renames an empty marker and removes the grants, so it needs no free disk space.
    pub fn set_stopped(&self, stopped: bool) -> io::Result<()> {
        let on = self.state_dir.join(STOPPED);
        let off = self.state_dir.join(NOT_STOPPED);
        let (from, to) = if stopped { (off, on) } else { (on, off) };
        match fs::rename(from, &to) {
            Err(_) if stopped => drop(open_private(&to)?),
            renamed => ignore_missing(renamed)?,
        }
        if stopped {
            ignore_missing(fs::remove_file(self.grants_file()))?;
        }
        sync_folder(&self.state_dir)
    }
}

const STOPPED: &str = "stopped";
const NOT_STOPPED: &str = "not-stopped";

fn folder(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

#[cfg(not(target_os = "macos"))]
fn own_folder(variable: &str, default: &Path) -> PathBuf {
    folder(variable).filter(|path| path.is_absolute()).as_deref().unwrap_or(default).join("foreclick")
}

pub fn ignore_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

pub fn file_error(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::new(
        Reason::ConfigInvalid,
        format!("cannot {verb} {}: {error}", path.display()),
        "Check its owner, its permissions and the free disk space, or set FORECLICK_HOME to another folder.",
    )
}

/// For appending. One that has grown large is first put aside.
pub fn open_log(path: &Path) -> io::Result<File> {
    const MAX_BYTES: u64 = 4 << 20;
    if fs::metadata(path).is_ok_and(|log| log.len() > MAX_BYTES) {
        let _ = fs::rename(path, path.with_extension("log.old"));
    }
    File::options().append(true).create(true).open(path)
}

/// Replaces a private file whole, or not at all.
pub fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    let draft = path.with_extension(format!("new{}", std::process::id()));
    let written = open_private(&draft).and_then(|mut file| {
        file.set_len(0)?;
        file.write_all(contents)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    });
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written?;
    path.parent().map_or(Ok(()), sync_folder)
}

/// Reads a key, refusing a file that other users can reach.
pub fn read_key(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    check_private(&file)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let text =
        decode_text(&bytes).ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "it is not text"))?;
    match text.trim() {
        "" => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it is empty")),
        key => Ok(key.to_owned()),
    }
}

/// Reads a key that travels in a header, as the approver's does.
pub fn read_credential(path: &Path) -> io::Result<String> {
    let key = read_key(path)?;
    if !key.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return Err(io::Error::other("it is not one line of ASCII"));
    }
    Ok(key)
}

/// Writes a random key unless the file holds one. Returns whether it did.
pub fn ensure_key(path: &Path) -> io::Result<bool> {
    if fs::read(path).is_ok_and(|key| !key.trim_ascii().is_empty()) {
        make_private(path)?;
        return Ok(false);
    }
    let mut key = [0_u8; 32];
    getrandom::getrandom(&mut key)?;
    let hex: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
    write_private(path, format!("{hex}\n").as_bytes())?;
    Ok(true)
}

/// The text of a file as any editor may have saved it: UTF-8 or marked UTF-16, with any line ends.
pub fn decode_text(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return None;
    }
    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Another of Foreclick's programs, which are installed side by side.
pub fn sibling_program(name: &str) -> io::Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(format!("{name}{}", env::consts::EXE_SUFFIX)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_key_is_kept_and_refused_once_others_can_read_it() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("key");
        assert!(ensure_key(&path).unwrap());
        let key = read_key(&path).unwrap();
        assert_eq!(key.len(), 64);

        fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
        assert!(read_key(&path).unwrap_err().to_string().contains("600"));
        assert!(!ensure_key(&path).unwrap());
        assert_eq!(read_key(&path).unwrap(), key);
    }

    #[test]
    fn text_is_the_same_however_it_was_saved_and_other_bytes_are_refused() {
        let windows = "\u{feff}메모\r\n😀\r\n";
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [windows.as_bytes(), &little, &big, "메모\r😀\r".as_bytes()] {
            assert_eq!(decode_text(bytes).unwrap(), "메모\n😀\n");
        }
        assert_eq!(decode_text(b"caf\xe9"), None);
    }

    #[test]
    fn a_stop_outlasts_preparing_the_folders_and_takes_the_grants() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        home.prepare().unwrap();
        fs::write(home.grants_file(), "{}").unwrap();
        for _ in 0..2 {
            home.set_stopped(true).unwrap();
            home.prepare().unwrap();
            assert!(home.is_stopped() && !home.grants_file().exists());
        }
        for _ in 0..2 {
            home.set_stopped(false).unwrap();
            assert!(!home.is_stopped());
        }
    }
}
