//! The audit record on disk.

mod backup;
mod chain;
pub mod pictures;
mod runs;
#[cfg(test)]
mod tests;
mod verify;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use foreclick_core::{
    DesktopName, Error, Reason, Result,
    audit::{AuditEvent, Entry, Record},
    image::Image,
    ports::{AuditLog, Clock, Diagnosable},
    time::Timestamp,
};
use rusqlite::ErrorCode;
use tokio::sync::{Mutex, RwLock};

use crate::{
    journal::Journals,
    state_file::{Fault, set_aside},
};
use chain::Chain;
pub use chain::FILES;
pub use runs::RunRecords;
pub use verify::Report;

pub type Attempt<T> = std::result::Result<T, Fault>;

/// How long the daemon's exit waits for the checkpoint. With the rest of the exit, it is less than `down` waits.
const CLOSING_TIME: Duration = Duration::from_secs(10);

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // No code means a value of the wrong type, and `Unknown` a table or a column that is gone.
            None | Some(ErrorCode::Unknown | ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                Self::Damaged(error.to_string())
            }
            Some(_) => Self::Unavailable(error.to_string()),
        }
    }
}

#[derive(Debug, Default)]
pub struct Filter {
    pub event: Option<AuditEvent>,
    pub client: Option<String>,
    /// Any of these, in lower case.
    pub app_names: Option<Vec<String>>,
    pub session_id: Option<String>,
    pub desktop: Option<DesktopName>,
    pub since: Option<Timestamp>,
    /// The last record of the page before.
    pub cursor: Option<u64>,
    pub limit: u32,
    pub oldest_first: bool,
}

#[derive(Default)]
struct State {
    /// Opened when first needed, and again after a failure.
    chain: Option<Chain>,
    /// Records that could not be written since the last one that could.
    lost: u64,
    /// Set at the daemon's exit, since opening the files again would start a new log.
    is_closed: bool,
}

impl State {
    fn check_open(&self) -> Attempt<()> {
        if self.is_closed {
            return Err(Fault::Unavailable("the daemon is ending".to_owned()));
        }
        Ok(())
    }
}

pub struct Restored {
    pub records: u64,
    /// The folder that holds the files that the backup replaced.
    pub set_aside_in: PathBuf,
}

pub struct Audit {
    folder: PathBuf,
    clock: Arc<dyn Clock>,
    /// Callers wait for this without a thread each.
    state: Arc<Mutex<State>>,
    /// Shared by readers, and held alone to move or close the files. It is taken before `state`.
    files: Arc<RwLock<()>>,
    /// Held for a check by the doctor. Any client can ask for one, and it reads every record.
    checking: Arc<Mutex<()>>,
}

impl Audit {
    pub fn new(folder: &Path, clock: Arc<dyn Clock>) -> Self {
        Self {
            folder: folder.to_owned(),
            clock,
            state: Arc::default(),
            files: Arc::default(),
            checking: Arc::default(),
        }
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        tokio::task::spawn_blocking(work).await.map_err(Error::internal)?.map_err(|fault| self.error(&fault))
    }

    fn error(&self, fault: &Fault) -> Error {
        let hint = match fault {
            Fault::Damaged(_) if !self.folder.join(chain::KEYS).exists() => {
                "If you have a copy of audit.keys, put it back. Otherwise run `foreclick doctor --repair`, which \
                 sets the record aside and starts a new one."
            }
            Fault::Damaged(_) => {
                "Run `foreclick doctor --repair`. It gives back lost permissions, or else sets the record aside \
                 and starts a new one. `foreclick audit restore FILE` brings a backup back instead."
            }
            other => other.remedy(),
        };
        let state = if matches!(fault, Fault::Damaged(_)) { "is not sound" } else { "cannot be used" };
        Reason::AuditUnavailable
            .error(format!("the audit record in {} {state}: {fault}", self.folder.display()), hint)
    }

    /// `records` is how many the work would write.
    async fn with_chain<T: Send + 'static>(
        &self,
        records: u64,
        work: impl FnOnce(&mut Chain, Timestamp) -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        let mut state = self.state.clone().lock_owned().await;
        let folder = self.folder.clone();
        let clock = self.clock.clone();
        self.off_thread(move || {
            let attempt = || -> Attempt<T> {
                state.check_open()?;
                let mut chain =
                    state.chain.take().filter(Chain::is_in_place).map_or_else(|| Chain::open(&folder), Ok)?;
                chain.current_key()?;
                if state.lost > 0 {
                    let detail = format!("{} records could not be written before this one", state.lost);
                    chain.append(Entry { detail, ..Entry::new(AuditEvent::Unrecorded) }, clock.now())?;
                    state.lost = 0;
                }
                let result = work(&mut chain, clock.now())?;
                state.chain = Some(chain);
                Ok(result)
            };
            attempt().inspect_err(|_| state.lost += records)
        })
        .await
    }

    /// Reading has a connection of its own, so a long read never holds up an action.
    async fn reading<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Chain) -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        let files = self.files.clone().read_owned().await;
        let state = self.state.clone().lock_owned().await;
        let folder = self.folder.clone();
        self.off_thread(move || {
            let _files = files;
            state.check_open()?;
            let chain = Chain::open(&folder)?;
            chain.freeze()?;
            drop(state);
            work(&chain)
        })
        .await
    }

    /// Runs `work` on the folder while no connection is open.
    async fn with_files_closed<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path, &mut State) -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        let files = self.files.clone().write_owned().await;
        let mut state = self.state.clone().lock_owned().await;
        let folder = self.folder.clone();
        self.off_thread(move || {
            let _files = files;
            state.check_open()?;
            state.chain = None;
            work(&folder, &mut state)
        })
        .await
    }

    /// The records, and the cursor for the next page if there is one.
    pub async fn page(&self, filter: Filter) -> Result<(Vec<Record>, Option<u64>)> {
        self.reading(move |chain| chain.page(&filter)).await
    }

    /// Every app that a record names.
    pub async fn apps(&self) -> Result<Vec<String>> {
        self.reading(Chain::apps).await
    }

    /// Whether [`Self::note_stored_policy`] has been called for this record, in this folder.
    pub async fn has_had_a_policy(&self) -> bool {
        let folder = self.folder.to_string_lossy().into_owned();
        let has_it = self.with_chain(0, move |chain, _| {
            Ok(chain.db.table_exists(None, "policy_folders")?
                && chain.db.prepare("SELECT 1 FROM policy_folders WHERE folder = ?1")?.exists([folder])?)
        });
        has_it.await.unwrap_or(false)
    }

    /// Ties the stored policy to the record, so that a first start cannot be had again without losing that.
    pub async fn note_stored_policy(&self) -> Result<()> {
        let folder = self.folder.to_string_lossy().into_owned();
        self.with_chain(0, move |chain, _| {
            chain.db.execute_batch("CREATE TABLE IF NOT EXISTS policy_folders (folder TEXT PRIMARY KEY)")?;
            Ok(chain.db.execute("INSERT OR IGNORE INTO policy_folders VALUES (?1)", [folder]).map(drop)?)
        })
        .await
    }

    pub async fn verify(&self) -> Result<Report> {
        self.reading(verify::verify).await
    }

    pub async fn rotate_key(&self) -> Result<u32> {
        self.with_chain(0, Chain::rotate_key).await
    }

    /// The doctor's check of the whole chain. `diagnose`, which precedes every action, only opens the files.
    pub async fn check(&self) -> Result<String> {
        let checking = self.checking.clone().lock_owned().await;
        self.reading(move |chain| {
            let _checking = checking;
            Ok(format!("intact, with {} records", verify::require_intact(chain)?))
        })
        .await
    }

    /// Copies the record as it is now. The report says whether that verifies.
    pub async fn back_up(&self, file: PathBuf) -> Result<Report> {
        self.reading(move |chain| {
            let report = verify::verify(chain)?;
            Ok(backup::write(chain, &file).map(|()| report))
        })
        .await?
    }

    /// Replaces the record with a backup, which is verified before anything is moved.
    pub async fn restore(&self, file: PathBuf) -> Result<Restored> {
        let folder = self.folder.clone();
        let unpacking = tokio::task::spawn_blocking(move || backup::unpack(&file, &folder));
        let unpacked = unpacking.await.map_err(Error::internal)??;
        let now = self.clock.now();
        self.with_files_closed(move |folder, _| {
            let set_aside_in = set_aside(folder, &FILES.map(|name| folder.join(name)))?;
            let records = unpacked.records;
            unpacked.move_into(folder)?;
            note_gap(folder, "the records before this one were restored from a backup", &set_aside_in, now)?;
            Ok(Restored { records, set_aside_in })
        })
        .await
    }

    /// Sets a damaged record aside and starts a new one. Returns what it did, if anything.
    pub async fn repair(&self) -> Result<Option<String>> {
        let now = self.clock.now();
        self.with_files_closed(move |folder, _| {
            let damage = match Chain::open(folder).and_then(|chain| verify::require_intact(&chain)) {
                Err(Fault::Damaged(damage)) => damage,
                // A full disk or a newer format is not mended by starting again.
                Ok(_) | Err(Fault::Newer(_) | Fault::Unavailable(_)) => return Ok(None),
            };
            let set_aside_in = set_aside(folder, &FILES.map(|name| folder.join(name)))?;
            note_gap(folder, &format!("a new record starts here, because {damage}"), &set_aside_in, now)?;
            Ok(Some(format!("moved the audit record to {}, and started a new one", set_aside_in.display())))
        })
        .await
    }

    /// Checkpoints the record at the daemon's exit. Nothing can be read or written afterwards.
    pub async fn close(&self) {
        let closing = self.with_files_closed(|folder, state| {
            state.is_closed = true;
            chain::checkpoint(folder)
        });
        let cause = match tokio::time::timeout(CLOSING_TIME, closing).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error.message,
            Err(elapsed) => elapsed.to_string(),
        };
        tracing::error!("the newest audit records may still be in {}: {cause}", chain::WAL);
    }
}

/// Records that this chain is not the whole history, and where the rest is.
fn note_gap(folder: &Path, what_happened: &str, set_aside_in: &Path, now: Timestamp) -> Attempt<()> {
    // Without the state folder's path, which can hold the person's name.
    let place = set_aside_in.strip_prefix(folder).unwrap_or(set_aside_in);
    let detail = format!("{what_happened}; the earlier files are in {}", place.display());
    Chain::open(folder)?.append(Entry { detail, ..Entry::new(AuditEvent::Unrecorded) }, now)
}

#[async_trait]
impl Diagnosable for Audit {
    async fn diagnose(&self) -> Result<String> {
        self.with_chain(0, |chain, _| Ok(format!("{} records so far", chain.head.seq))).await
    }
}

#[async_trait]
impl AuditLog for Audit {
    async fn append(&self, entry: Entry) -> Result<()> {
        self.with_chain(1, |chain, now| chain.append(entry, now)).await
    }

    async fn prune(&self, cutoff: Timestamp) -> Result<()> {
        let folder = self.folder.clone();
        self.with_chain(0, move |chain, now| chain.prune(cutoff, now)).await?;
        pictures::prune(&folder, cutoff);
        Journals::new(&folder, self.clock.clone()).prune(cutoff).await
    }

    async fn keep_picture(&self, session_id: &str, image: Image) -> Result<()> {
        let (folder, session_id) = (self.folder.clone(), session_id.to_owned());
        self.off_thread(move || pictures::keep(&folder, &session_id, &image)).await
    }
}
