//! The three files of the audit record.
//!
//! - `audit.db`: the records, in SQLite.
//! - `audit.keys`: every key that has signed one. They are apart from the ticket key, so that key
//!   can change or be missing.
//! - `audit.head`: the newest record's place, signed. A chain alone cannot show that its end was cut off.

use std::{
    fs::{self, File},
    io::{Seek, Write},
    path::{Path, PathBuf},
};

use foreclick_core::{
    Word,
    audit::{AuditEvent, Entry, Link, Record},
    crypto::{Key, random_hex},
    time::Timestamp,
};
use foreclick_proto::home::open_private;
use rusqlite::{Connection, OptionalExtension, Row, ToSql, params_from_iter};

use super::{Attempt, Filter};
use crate::state_file::{Fault, read_list, set_aside, write_list};

pub const DATABASE: &str = "audit.db";
pub const KEYS: &str = "audit.keys";
pub const HEAD: &str = "audit.head";
/// SQLite's write-ahead log, which holds the newest records until a checkpoint.
pub const WAL: &str = "audit.db-wal";

/// Every file of a record. The log comes first, so that moving them never leaves it without its database.
pub const FILES: [&str; 5] = [WAL, "audit.db-shm", DATABASE, HEAD, KEYS];

pub const FORMAT_VERSION: u32 = MIGRATIONS.len() as u32;

/// In their order in the table. Each format has the first so many.
pub const COLUMNS: [&str; 22] = [
    "seq",
    "at",
    "key_id",
    "mac",
    "event",
    "client",
    "approver",
    "session_id",
    "app",
    "target",
    "action",
    "reason",
    "effect",
    "dispatched",
    "detail",
    "desktop",
    "run",
    "row",
    "step",
    "instruction",
    "value",
    "facts",
];

/// Each leads from one format to the next, starting with an empty database.
const MIGRATIONS: [&str; 2] = [
    "
    BEGIN;
    CREATE TABLE IF NOT EXISTS records (
        seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, key_id INTEGER NOT NULL, mac TEXT NOT NULL,
        event TEXT NOT NULL, client TEXT NOT NULL, approver TEXT NOT NULL, session_id TEXT NOT NULL,
        app TEXT NOT NULL, target TEXT NOT NULL, action TEXT NOT NULL, reason TEXT NOT NULL,
        effect TEXT NOT NULL, dispatched TEXT NOT NULL, detail TEXT NOT NULL
    ) STRICT;
    PRAGMA user_version = 1;
    COMMIT;",
    "BEGIN;
    ALTER TABLE records ADD COLUMN desktop TEXT NOT NULL DEFAULT '';
    ALTER TABLE records ADD COLUMN run TEXT NOT NULL DEFAULT '';
    ALTER TABLE records ADD COLUMN row TEXT NOT NULL DEFAULT '';
    ALTER TABLE records ADD COLUMN step TEXT NOT NULL DEFAULT '';
    ALTER TABLE records ADD COLUMN instruction TEXT NOT NULL DEFAULT '';
    ALTER TABLE records ADD COLUMN value TEXT NOT NULL DEFAULT '';
    ALTER TABLE records ADD COLUMN facts TEXT NOT NULL DEFAULT '';
    CREATE INDEX records_by_run ON records (run);
    PRAGMA user_version = 2;
    COMMIT;",
];

const HEAD_PURPOSE: &str = "foreclick-audit-head-1";

pub struct Chain {
    pub db: Connection,
    folder: PathBuf,
    /// Key ids count from 1.
    pub secrets: Vec<String>,
    head_file: File,
    /// The head file as it was on opening.
    pub head_contents: Vec<u8>,
    /// What the next record follows.
    pub head: Link,
    /// What the head file said on opening, if it was sound.
    pub anchor: Option<Link>,
}

pub fn read_record(row: &Row) -> rusqlite::Result<Record> {
    Ok(Record {
        link: Link { seq: row.get::<_, i64>("seq")?.cast_unsigned(), mac: row.get("mac")? },
        at: Timestamp(row.get::<_, i64>("at")?.cast_unsigned()),
        key_id: row.get::<_, i64>("key_id")?.try_into().unwrap_or(0),
        entry: Entry {
            event: row.get("event")?,
            client: row.get("client")?,
            approver: row.get("approver")?,
            session_id: row.get("session_id")?,
            app: row.get("app")?,
            target: row.get("target")?,
            action: row.get("action")?,
            reason: row.get("reason")?,
            effect: row.get("effect")?,
            dispatched: row.get("dispatched")?,
            detail: row.get("detail")?,
            desktop: row.get("desktop")?,
            run: row.get("run")?,
            row: row.get("row")?,
            step: row.get("step")?,
            instruction: row.get("instruction")?,
            value: row.get("value")?,
            facts: row.get("facts")?,
        },
    })
}

/// Brings a database to today's format.
pub fn migrate(db: &Connection) -> Attempt<()> {
    let format: u32 = db.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    for migration in MIGRATIONS.get(format as usize..).ok_or(Fault::Newer(format))? {
        db.execute_batch(migration)?;
    }
    Ok(())
}

/// Zero for a file that is missing.
fn size_of_file(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| metadata.len())
}

/// Moves the records from the log into the database, so that the three files hold the whole record.
/// No other connection may be open.
pub fn checkpoint(folder: &Path) -> Attempt<()> {
    if size_of_file(&folder.join(DATABASE)) == 0 {
        return Ok(());
    }
    let db = Connection::open(folder.join(DATABASE))?;
    let is_busy: bool = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    if is_busy {
        return Err(Fault::Unavailable("another program has it open".to_owned()));
    }
    db.close().map_err(|(_, error)| error)?;
    Ok(File::options().write(true).open(folder.join(HEAD))?.sync_all()?)
}

impl Chain {
    pub fn open(folder: &Path) -> Attempt<Self> {
        // SQLite deletes a log whose database is gone, and the log may hold the only copy of its records.
        if size_of_file(&folder.join(DATABASE)) == 0 && size_of_file(&folder.join(WAL)) > 0 {
            let kept_in = set_aside(folder, &[folder.join(WAL), folder.join("audit.db-shm")])?;
            tracing::warn!("{WAL} had no database, and was moved to {}", kept_in.display());
        }
        let db = Connection::open(folder.join(DATABASE))?;
        if db.is_readonly(rusqlite::MAIN_DB)? {
            return Err(Fault::Unavailable(format!("{DATABASE} is read-only")));
        }
        // Without fullfsync, macOS leaves a write in the disk's own cache.
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -256;",
        )?;
        migrate(&db)?;
        let last =
            db.query_row("SELECT * FROM records ORDER BY seq DESC LIMIT 1", [], read_record).optional()?;
        let mut chain = Self {
            db,
            folder: folder.to_owned(),
            secrets: read_list(&folder.join(KEYS)).map_err(|fault| fault.in_file(KEYS))?,
            head_file: open_private(&folder.join(HEAD)).map_err(|error| Fault::from(error).in_file(HEAD))?,
            head_contents: Vec::new(),
            head: last.map(|record| record.link).unwrap_or_default(),
            anchor: None,
        };
        // Only a new record gets a first key. One whose keys are lost verifies again once they are put back.
        if chain.secrets.is_empty() && chain.head.seq == 0 && size_of_file(&folder.join(HEAD)) == 0 {
            chain.add_key()?;
            chain.write_head()?;
            chain.head_file.sync_all()?;
        }
        chain.head_contents = fs::read(folder.join(HEAD))?;
        chain.anchor = chain.read_head();
        // Going on from a shortened end would hide that records are gone; this leaves a gap that shows.
        match &chain.anchor {
            Some(anchor) if anchor.seq >= chain.head.seq => chain.head = anchor.clone(),
            Some(_) => {}
            None => chain.head.seq += 1,
        }
        Ok(chain)
    }

    /// False once the files have been deleted, after which writes would go nowhere.
    pub fn is_in_place(&self) -> bool {
        [DATABASE, WAL, HEAD, KEYS].iter().all(|name| self.folder.join(name).exists())
    }

    /// From now on this connection sees the records as they are at this moment.
    pub fn freeze(&self) -> Attempt<()> {
        self.db.execute_batch("BEGIN")?;
        Ok(self.db.query_row("SELECT max(seq) FROM records", [], |_| Ok(()))?)
    }

    pub fn key(&self, id: u32) -> Option<Key> {
        self.secrets.get((id as usize).checked_sub(1)?).map(|secret| Key::new(secret.as_bytes()))
    }

    pub fn current_key(&self) -> Attempt<(u32, Key)> {
        let id = self.secrets.len() as u32;
        let key = self.key(id).ok_or_else(|| Fault::Damaged(format!("{KEYS} is missing")))?;
        Ok((id, key))
    }

    fn add_key(&mut self) -> Attempt<()> {
        self.secrets.push(random_hex(32));
        write_list(&self.folder.join(KEYS), &self.secrets)
    }

    fn read_head(&self) -> Option<Link> {
        let text = str::from_utf8(&self.head_contents).ok()?;
        let [HEAD_PURPOSE, seq, key_id, signature, ref mac @ ..] =
            text.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let link = Link { seq: seq.parse().ok()?, mac: mac.concat() };
        self.key(key_id.parse().ok()?)?.verifies(&[HEAD_PURPOSE, seq, &link.mac], signature).then_some(link)
    }

    /// One small write in place. It is not synced: a head that lags its records is sound.
    fn write_head(&mut self) -> Attempt<()> {
        let (key_id, key) = self.current_key()?;
        let seq = self.head.seq.to_string();
        let line = format!(
            "{HEAD_PURPOSE} {seq} {key_id} {} {}",
            key.sign(&[HEAD_PURPOSE, &seq, &self.head.mac]),
            self.head.mac
        );
        self.head_file.rewind()?;
        Ok(self.head_file.write_all(format!("{line:255}\n").as_bytes())?)
    }

    fn insert(&self, entry: Entry, at: Timestamp) -> Attempt<Link> {
        let (key_id, key) = self.current_key()?;
        let record = Record::after(&self.head, entry, at, key_id, &key);
        let seq = record.link.seq.cast_signed();
        let at = at.0.cast_signed();
        let fields = record.entry.fields();
        let place: [&dyn ToSql; 4] = [&seq, &at, &key_id, &record.link.mac];
        let values = place.into_iter().chain(fields.iter().map(|field| field as &dyn ToSql));
        self.db
            .prepare_cached(&format!("INSERT INTO records VALUES ({})", ["?"; COLUMNS.len()].join(",")))?
            .execute(params_from_iter(values))?;
        Ok(record.link)
    }

    pub fn append(&mut self, entry: Entry, at: Timestamp) -> Attempt<()> {
        self.head = self.insert(entry, at)?;
        self.write_head()
    }

    pub fn rotate_key(&mut self, now: Timestamp) -> Attempt<u32> {
        self.add_key()?;
        self.append(Entry::new(AuditEvent::KeyRotated), now)?;
        Ok(self.secrets.len() as u32)
    }

    /// Drops the oldest records, and says in a signed record where the chain now starts.
    pub fn prune(&mut self, cutoff: Timestamp, now: Timestamp) -> Attempt<()> {
        let Some(start) = super::verify::last_sound_before(self, cutoff)? else { return Ok(()) };
        let transaction = self.db.unchecked_transaction()?;
        transaction.execute("DELETE FROM records WHERE seq <= ?", [start.seq.cast_signed()])?;
        let link = self.insert(
            Entry {
                detail: format!("through {} {}", start.seq, start.mac),
                ..Entry::new(AuditEvent::Pruned)
            },
            now,
        )?;
        transaction.commit()?;
        self.head = link;
        self.write_head()
    }

    /// What the oldest record that is kept should follow. The record that says so is itself verified in its turn.
    pub fn start(&self) -> Attempt<Link> {
        let query = "SELECT detail FROM records WHERE event = ? ORDER BY seq DESC LIMIT 1";
        let detail: Option<String> =
            self.db.query_row(query, [AuditEvent::Pruned.as_str()], |row| row.get(0)).optional()?;
        let link = detail.and_then(|detail| {
            let (seq, mac) = detail.strip_prefix("through ")?.split_once(' ')?;
            Some(Link { seq: seq.parse().ok()?, mac: mac.to_owned() })
        });
        Ok(link.unwrap_or_default())
    }

    pub fn apps(&self) -> Attempt<Vec<String>> {
        let mut query = self.db.prepare("SELECT DISTINCT app FROM records WHERE app != ''")?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn page(&self, filter: &Filter) -> Attempt<(Vec<Record>, Option<u64>)> {
        let (beyond, order, first) =
            if filter.oldest_first { (">", "ASC", 0) } else { ("<", "DESC", i64::MAX) };
        let mut query = self.db.prepare(&format!(
            "SELECT * FROM records WHERE seq {beyond} ?1 AND at >= ?2 AND (?3 IS NULL OR event = ?3)
                AND (?4 IS NULL OR client = ?4) AND (?5 IS NULL OR lower(app) IN (SELECT value FROM json_each(?5)))
                AND (?6 IS NULL OR substr(session_id, 1, length(?6)) = ?6) AND (?8 IS NULL OR desktop = ?8)
             ORDER BY seq {order} LIMIT ?7"
        ))?;
        let values = rusqlite::params![
            filter.cursor.map_or(first, u64::cast_signed),
            filter.since.unwrap_or_default().0.cast_signed(),
            filter.event.map(AuditEvent::as_str),
            filter.client,
            filter.app_names.as_ref().map(serde_json::to_string).transpose()?,
            filter.session_id,
            filter.limit + 1,
            filter.desktop.as_ref().map(|name| name.unless_main().unwrap_or_default()),
        ];
        let mut records: Vec<Record> = query.query_map(values, read_record)?.collect::<Result<_, _>>()?;
        if records.len() <= filter.limit as usize {
            return Ok((records, None));
        }
        records.truncate(filter.limit as usize);
        let cursor = records.last().map(|last| last.link.seq);
        Ok((records, cursor))
    }
}
