//! `jobs.db`: each job's progress and results, and its plan and data for as long as it can be resumed.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use foreclick_core::{
    Error, Result,
    job::{Progress, RowResult},
    lock,
    ports::{Clock, Journal},
    time::Timestamp,
};
use foreclick_proto::v1 as pb;
use prost::Message;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::{audit::Attempt, state_file::Fault};

pub const FILE: &str = "jobs.db";
/// With SQLite's own. The log comes first, so that moving them never leaves it without its database.
pub const FILES: [&str; 3] = ["jobs.db-wal", "jobs.db-shm", FILE];

const FORMAT_VERSION: u32 = 1;

/// The data is not masked, so it does not stay for ever.
const RESUMABLE_FOR: Duration = Duration::from_secs(30 * 86_400);

const TABLES: &str = "BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS jobs (
        run TEXT PRIMARY KEY, about TEXT NOT NULL, first_row TEXT NOT NULL, progress TEXT NOT NULL,
        revision INTEGER NOT NULL, updated INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE IF NOT EXISTS data (run TEXT PRIMARY KEY, job BLOB NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS results (run TEXT NOT NULL, result TEXT NOT NULL) STRICT;
    CREATE INDEX IF NOT EXISTS results_by_run ON results (run);
    PRAGMA user_version = 1;
    COMMIT;";

/// What stays known of a job once its data is gone.
#[derive(Clone, Serialize, Deserialize)]
pub struct About {
    pub client: String,
    pub desktop: String,
    pub name: String,
    pub data_name: Option<String>,
    pub rows: usize,
    pub result_columns: Vec<String>,
}

pub struct Stored {
    pub run_id: String,
    pub about: About,
    pub progress: Progress,
    pub is_resumable: bool,
    pub revision: i64,
}

#[derive(Clone)]
pub struct Journals {
    file: PathBuf,
    clock: Arc<dyn Clock>,
}

fn open(file: &Path) -> Attempt<Connection> {
    let db = Connection::open(file)?;
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -256;
         PRAGMA secure_delete = ON;",
    )?;
    match db.query_row("PRAGMA user_version", [], |row| row.get(0))? {
        0 => db.execute_batch(TABLES)?,
        FORMAT_VERSION => {}
        newer => return Err(Fault::Newer(newer)),
    }
    Ok(db)
}

pub fn check(file: &Path) -> Attempt<()> {
    if !file.exists() {
        return Ok(());
    }
    match open(file)?.query_row("PRAGMA quick_check", [], |row| row.get::<_, String>(0))? {
        verdict if verdict == "ok" => Ok(()),
        damage => Err(Fault::Damaged(damage)),
    }
}

fn stored_where(db: &Connection, column: &str, value: &str) -> Attempt<Option<Stored>> {
    let query = format!(
        "SELECT run, about, progress, revision, run IN (SELECT run FROM data) FROM jobs WHERE {column} = ?1
         ORDER BY run DESC LIMIT 1"
    );
    let row: Option<(String, String, String, i64, bool)> =
        db.query_row(&query, [value], |row| row.try_into()).optional()?;
    let Some((run_id, about, progress, revision, is_resumable)) = row else { return Ok(None) };
    let (about, progress) = (serde_json::from_str(&about)?, serde_json::from_str(&progress)?);
    Ok(Some(Stored { run_id, about, progress, is_resumable, revision }))
}

impl Journals {
    pub fn new(folder: &Path, clock: Arc<dyn Clock>) -> Self {
        Self { file: folder.join(FILE), clock }
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        let done = tokio::task::spawn_blocking(work).await.map_err(Error::internal)?;
        done.map_err(|fault| fault.into_error("use", &self.file))
    }

    /// With no job so far, there is no file, and the answer is the default.
    async fn with_db<T: Default + Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Attempt<T> + Send + 'static,
    ) -> Result<T> {
        let (file, now) = (self.file.clone(), self.clock.now());
        self.off_thread(move || {
            if !file.exists() {
                return Ok(T::default());
            }
            let db = open(&file)?;
            let cutoff = now.0.saturating_sub(RESUMABLE_FOR.as_millis() as u64).cast_signed();
            let expired = "FROM data WHERE run IN (SELECT run FROM jobs WHERE updated < ?1)";
            if db.prepare(&format!("SELECT 1 {expired}"))?.exists([cutoff])? {
                db.execute(&format!("DELETE {expired}"), [cutoff])?;
            }
            work(&db)
        })
        .await
    }

    /// Those of these runs that are jobs.
    pub async fn of_runs(&self, ids: Vec<String>) -> Result<Vec<Stored>> {
        self.with_db(move |db| ids.iter().filter_map(|id| stored_where(db, "run", id).transpose()).collect())
            .await
    }

    /// The latest job that has begun with this row.
    pub async fn with_first_row(&self, digest: String) -> Result<Option<Stored>> {
        self.with_db(move |db| stored_where(db, "first_row", &digest)).await
    }

    pub async fn newest_id(&self) -> Result<Option<String>> {
        self.with_db(|db| Ok(db.query_row("SELECT max(run) FROM jobs", [], |row| row.get(0))?)).await
    }

    pub async fn job(&self, id: String) -> Result<Option<pb::Job>> {
        self.with_db(move |db| {
            let bytes: Option<Vec<u8>> =
                db.query_row("SELECT job FROM data WHERE run = ?1", [id], |row| row.get(0)).optional()?;
            bytes
                .map(|it| pb::Job::decode(&*it).map_err(|error| Fault::Damaged(error.to_string())))
                .transpose()
        })
        .await
    }

    pub async fn results(&self, id: String) -> Result<Vec<RowResult>> {
        self.with_db(move |db| {
            let mut query = db.prepare("SELECT result FROM results WHERE run = ?1 ORDER BY rowid")?;
            query
                .query_map([id], |row| row.get::<_, String>(0))?
                .map(|it| Ok(serde_json::from_str(&it?)?))
                .collect()
        })
        .await
    }

    pub async fn prune(&self, cutoff: Timestamp) -> Result<()> {
        self.with_db(move |db| {
            for table in ["results", "data", "jobs"] {
                let old =
                    format!("DELETE FROM {table} WHERE run IN (SELECT run FROM jobs WHERE updated < ?1)");
                db.execute(&old, [cutoff.0.cast_signed()])?;
            }
            Ok(())
        })
        .await
    }

    /// Nothing is stored until the first note, which comes after the approval. `revision` is 0 for a new job.
    pub fn journal(
        &self,
        run_id: String,
        about: About,
        first_row: String,
        job: &pb::Job,
        revision: i64,
    ) -> JobJournal {
        let writer =
            Writer { db: None, run_id, about, first_row, unstored: Some(job.encode_to_vec()), revision };
        JobJournal { all: self.clone(), writer: Arc::new(Mutex::new(writer)) }
    }
}

pub struct JobJournal {
    all: Journals,
    writer: Arc<Mutex<Writer>>,
}

struct Writer {
    db: Option<Connection>,
    run_id: String,
    about: About,
    first_row: String,
    unstored: Option<Vec<u8>>,
    revision: i64,
}

impl Writer {
    fn note(
        &mut self,
        file: &Path,
        now: Timestamp,
        progress: &Progress,
        ended: Option<RowResult>,
    ) -> Attempt<()> {
        let mut db = self.db.take().map_or_else(|| open(file), Ok)?;
        let transaction = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        let (about, stored) = (serde_json::to_string(&self.about)?, serde_json::to_string(progress)?);
        // It counts as having begun with that row only once something has been entered.
        let first_row = if progress.has_begun() { &self.first_row } else { "" };
        let changed = transaction.execute(
            "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, ?5 + 1, ?6) ON CONFLICT DO UPDATE
             SET about = ?2, first_row = ?3, progress = ?4, revision = ?5 + 1, updated = ?6 WHERE revision = ?5",
            params![self.run_id, about, first_row, stored, self.revision, now.0.cast_signed()],
        )?;
        if changed == 0 {
            return Err(Fault::Unavailable("another command has resumed this run meanwhile".to_owned()));
        }
        if let Some(job) = &self.unstored {
            transaction.execute("INSERT OR REPLACE INTO data VALUES (?1, ?2)", params![self.run_id, job])?;
        }
        if let Some(result) = ended {
            transaction.execute(
                "INSERT INTO results VALUES (?1, ?2)",
                [&self.run_id, &serde_json::to_string(&result)?],
            )?;
        }
        let is_finished = progress.row >= self.about.rows;
        if is_finished {
            transaction.execute("DELETE FROM data WHERE run = ?1", [&self.run_id])?;
        }
        transaction.commit()?;
        (self.revision, self.unstored) = (self.revision + 1, None);
        // Closing it also empties the log, which still has the data.
        self.db = (!is_finished).then_some(db);
        Ok(())
    }
}

#[async_trait]
impl Journal for JobJournal {
    async fn note(&self, progress: Progress, ended: Option<RowResult>) -> Result<()> {
        let (writer, file, now) = (self.writer.clone(), self.all.file.clone(), self.all.clock.now());
        self.all.off_thread(move || lock(&writer).note(&file, now, &progress, ended)).await
    }
}
