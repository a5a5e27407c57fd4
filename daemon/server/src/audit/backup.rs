//! A backup of the audit record: one SQLite file that holds the records, the keys and the head.

use std::{fs, io, path::Path};

use foreclick_core::{Error, Reason, Result};
use foreclick_proto::home::{open_private, write_private};
use rusqlite::{Connection, OpenFlags, params_from_iter, types::Value};
use tempfile::TempDir;

use super::{
    Attempt,
    chain::{self, COLUMNS, Chain, DATABASE, FORMAT_VERSION, HEAD, KEYS},
    verify,
};
use crate::state_file::{Fault, write_list};

/// What a backup has besides the table of records.
const BACKUP_TABLES: &str = "
    CREATE TABLE keys (id INTEGER PRIMARY KEY, secret TEXT NOT NULL) STRICT;
    CREATE TABLE head (contents BLOB NOT NULL) STRICT;";

/// The three files of a record that has been verified, in a folder that is removed on drop.
pub struct Unpacked {
    folder: TempDir,
    pub records: u64,
}

/// Opens a database that has no final name yet. It needs no journal, since a failure discards it.
fn open_draft(path: &Path) -> Attempt<Connection> {
    let db = Connection::open(path)?;
    db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA cache_size = -256;")?;
    chain::migrate(&db)?;
    Ok(db)
}

/// Copies row by row, because a copy of the pages would also hold pruned records.
fn copy_records(from: &Connection, to: &Connection) -> Attempt<()> {
    let transaction = to.unchecked_transaction()?;
    let mut select = from.prepare("SELECT * FROM records ORDER BY seq")?;
    let columns = select.column_count();
    // A backup in an earlier format has fewer.
    let names = COLUMNS[..columns.min(COLUMNS.len())].join(",");
    let mut insert =
        to.prepare(&format!("INSERT INTO records ({names}) VALUES ({})", vec!["?"; columns].join(",")))?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let values = (0..columns).map(|column| row.get(column)).collect::<rusqlite::Result<Vec<Value>>>()?;
        insert.execute(params_from_iter(values))?;
    }
    Ok(transaction.commit()?)
}

fn fill(draft: &Path, chain: &Chain) -> Attempt<()> {
    let db = open_draft(draft)?;
    copy_records(&chain.db, &db)?;
    db.execute_batch(BACKUP_TABLES)?;
    for secret in &chain.secrets {
        db.execute("INSERT INTO keys (secret) VALUES (?)", [secret])?;
    }
    db.execute("INSERT INTO head VALUES (?)", [&chain.head_contents])?;
    Ok(db.close().map_err(|(_, error)| error)?)
}

fn check_full_path(file: &Path) -> Result<()> {
    if !file.is_absolute() {
        return Err(Reason::BadRequest
            .error(format!("{} is not a full path", file.display()), "Give the file's full path."));
    }
    Ok(())
}

/// Writes a frozen chain to a new file, which gets its name only once it is whole and on the disk.
pub fn write(chain: &Chain, file: &Path) -> Result<()> {
    check_full_path(file)?;
    let failed = |cause: &dyn std::fmt::Display| {
        Reason::BadRequest.error(
            format!("cannot write {}: {cause}", file.display()),
            "Give a new name, in a folder that exists and has free space.",
        )
    };
    let folder = file.parent().ok_or_else(|| failed(&"it is not a file's name"))?;
    let draft = tempfile::Builder::new()
        .prefix(".foreclick-draft-")
        // Nobody can guess it, and put a file of their own there first.
        .rand_bytes(24)
        .make_in(folder, open_private)
        .map_err(|error| failed(&error))?;
    fill(draft.path(), chain).map_err(|fault| failed(&fault))?;
    draft.as_file().sync_all().map_err(|error| failed(&error))?;
    draft.persist_noclobber(file).map_err(|refused| match refused.error.kind() {
        io::ErrorKind::AlreadyExists => failed(&"it exists, and a backup never replaces a file"),
        _ => failed(&refused.error),
    })?;
    // Makes the name outlast a power cut, on the file systems that can sync a folder.
    let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

fn extract(file: &Path, state_folder: &Path) -> Attempt<Unpacked> {
    let backup = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let format: u32 = backup.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    if format > FORMAT_VERSION {
        return Err(Fault::Newer(format));
    }
    let head: Vec<u8> = backup.query_row("SELECT contents FROM head", [], |row| row.get(0))?;
    let mut keys = backup.prepare("SELECT secret FROM keys ORDER BY id")?;
    let secrets = keys.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<Vec<String>>>()?;

    let folder = tempfile::Builder::new().prefix("restoring-").tempdir_in(state_folder)?;
    write_private(&folder.path().join(HEAD), &head)?;
    write_list(&folder.path().join(KEYS), &secrets)?;
    copy_records(&backup, &open_draft(&folder.path().join(DATABASE))?)?;
    let records = verify::require_intact(&Chain::open(folder.path())?)?;
    chain::checkpoint(folder.path())?;
    Ok(Unpacked { folder, records })
}

/// Makes a record's three files from a backup, beside the present ones, and verifies them.
pub fn unpack(file: &Path, state_folder: &Path) -> Result<Unpacked> {
    check_full_path(file)?;
    let failed = |cause: &dyn std::fmt::Display, hint: &str| -> Error {
        Reason::BadRequest.error(format!("{} cannot be restored: {cause}", file.display()), hint)
    };
    let give_a_backup = "Give a file that `foreclick audit backup` wrote. Nothing was changed.";
    // Opening a pipe would wait for ever.
    if !fs::metadata(file).map_err(|error| failed(&error, give_a_backup))?.is_file() {
        return Err(failed(&"it is not a file", give_a_backup));
    }
    extract(file, state_folder).map_err(|fault| match fault {
        Fault::Damaged(_) => failed(&fault, give_a_backup),
        Fault::Newer(_) => failed(&fault, "Restore it with the newer Foreclick."),
        Fault::Unavailable(_) => failed(&fault, "Check that you can read it, and the free disk space."),
    })
}

impl Unpacked {
    /// Moves the files to a folder that holds no record.
    pub fn move_into(self, state_folder: &Path) -> io::Result<()> {
        // The head goes first, so that a restore which is cut short shows as damage.
        for name in [HEAD, KEYS, DATABASE] {
            fs::rename(self.folder.path().join(name), state_folder.join(name))?;
        }
        Ok(())
    }
}
