//! `foreclick doctor --repair`. The keys are replaced here, since asking the daemon for the rest takes one of them.

use std::{fs, path::Path, time::SystemTime};

use foreclick_proto::{
    home::{ensure_key, file_error, ignore_missing, read_credential, read_key},
    v1 as pb,
};

use crate::{Cli, Result};

/// Returns what was done.
pub async fn run(cli: &Cli) -> Result<Vec<String>> {
    cli.home.prepare()?;
    let mut repairs = Vec::new();
    let secret = cli.home.secret_file();
    if read_key(&secret).is_err() {
        repairs.push(replace_key(&secret)?);
    }
    let credential = cli.home.approver_file();
    if read_credential(&credential).is_err() {
        repairs.push(replace_key(&credential)?);
    }
    repairs.extend(cli.approver().await?.repair(pb::RepairRequest {}).await?.into_inner().repairs);
    Ok(repairs)
}

/// Makes a new key, and keeps any old file beside it.
fn replace_key(path: &Path) -> Result<String> {
    // Windows allows no colon in a name.
    let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace(':', "");
    let old = path.with_extension(format!("key.set-aside-{time}"));
    let moved = fs::rename(path, &old);
    let kept = if moved.is_ok() { format!("; the old file is {}", old.display()) } else { String::new() };
    ignore_missing(moved).map_err(|error| file_error("move", path, &error))?;
    ensure_key(path).map_err(|error| file_error("write", path, &error))?;
    Ok(format!("made a new {}{kept}", path.display()))
}
