//! The web control planes that run for one home.
//!
//! Each holds a lock on a file, beside one that says where it listens. So the daemon knows of a plane before it
//! has served anyone, also after a restart, and the entry of one that has died counts for nothing.

use std::{
    fs::{self, File, TryLockError},
    io,
    net::SocketAddr,
    path::{Path, PathBuf},
};

use crate::home::{Home, open_private};

const FORMAT: &str = "foreclick-plane-1";
const EXTENSION: &str = "plane";

/// Apart from the lock, since on Windows a locked file cannot be read.
const TEXT_EXTENSION: &str = "address";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plane {
    /// What its socket is really bound to.
    pub address: SocketAddr,
    pub pid: u32,
    /// `foreclick up` started it, so `foreclick down` ends it.
    pub managed: bool,
}

fn folder(home: &Home) -> PathBuf {
    home.run_dir.join("planes")
}

/// A plane's entry, for as long as this is held.
pub struct Registration {
    path: PathBuf,
    _lock: File,
}

impl Registration {
    pub fn new(home: &Home, Plane { address, pid, managed }: Plane) -> io::Result<Self> {
        fs::create_dir_all(folder(home))?;
        for (path, _) in entries(home)?.into_iter().filter(|(_, text)| text.is_none()) {
            let _ = fs::remove_file(path.with_extension(TEXT_EXTENSION));
            let _ = fs::remove_file(path);
        }
        // Whole and locked before it takes the name that readers look for.
        let draft = folder(home).join(format!("{pid}-{}", address.port()));
        let lock = open_private(&draft)?;
        lock.lock()?;
        fs::write(draft.with_extension(TEXT_EXTENSION), format!("{FORMAT} {address} {pid} {managed}\n"))?;
        let path = draft.with_extension(EXTENSION);
        fs::rename(draft, &path)?;
        Ok(Self { path, _lock: lock })
    }

    /// False once its folder has been cleared, as at the end of a login session.
    pub fn is_in_place(&self) -> bool {
        self.path.exists()
    }
}

/// The planes that are running, the managed one first.
pub fn running(home: &Home) -> io::Result<Vec<Plane>> {
    let parse = |text: String| {
        let [FORMAT, address, pid, managed] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Plane { address: address.parse().ok()?, pid: pid.parse().ok()?, managed: managed.parse().ok()? })
    };
    let planes: Option<Vec<Plane>> =
        entries(home)?.into_iter().filter_map(|(_, text)| text).map(parse).collect();
    let mut planes =
        planes.ok_or_else(|| io::Error::other("a foreclick-web of another version is running"))?;
    planes.sort_by_key(|plane| (!plane.managed, plane.pid));
    Ok(planes)
}

/// Each entry, with its text if its plane is alive.
fn entries(home: &Home) -> io::Result<Vec<(PathBuf, Option<String>)>> {
    let mut entries = Vec::new();
    for entry in unless_missing(fs::read_dir(folder(home)))?.into_iter().flatten() {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == EXTENSION) {
            let text = unless_missing(read_if_locked(&path))?.flatten();
            entries.push((path, text));
        }
    }
    Ok(entries)
}

fn read_if_locked(path: &Path) -> io::Result<Option<String>> {
    let file = File::open(path)?;
    match file.try_lock_shared() {
        Ok(()) => Ok(None),
        // A text that is missing reads as one that makes no sense, not as a plane that has gone.
        Err(TryLockError::WouldBlock) => Ok(Some(
            unless_missing(fs::read_to_string(path.with_extension(TEXT_EXTENSION)))?.unwrap_or_default(),
        )),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_counts_only_while_it_holds_its_entry() {
        let root = tempfile::tempdir().unwrap();
        let home = Home::at(root.path());
        let open = Plane { address: "[::]:80".parse().unwrap(), pid: 1, managed: false };
        let usual = Plane { address: "127.0.0.1:7420".parse().unwrap(), pid: 2, managed: true };
        assert_eq!(running(&home).unwrap(), []);

        let first = Registration::new(&home, open).unwrap();
        let second = Registration::new(&home, usual).unwrap();
        assert_eq!(running(&home).unwrap(), [usual, open]);
        drop(first);
        assert_eq!(running(&home).unwrap(), [usual]);

        fs::write(second.path.with_extension(TEXT_EXTENSION), "foreclick-plane-2 anything").unwrap();
        assert!(running(&home).is_err(), "an entry that cannot be read may be of an open plane");
    }
}
