//! `audit`: list, verify, export, back up and restore.

use std::{path::Path, process::ExitCode, time::SystemTime};

use foreclick_proto::{
    Reason,
    v1::{self as pb, Error},
};
use serde_json::json;

use crate::{
    Cli, Result,
    arguments::{AuditCommand, AuditFilter},
    output::{note, print_json, table},
};

fn request(cli: &Cli, filter: AuditFilter) -> pb::ListAuditRequest {
    let desktop = cli.desktop.clone();
    if let Some(name) = &desktop {
        note(&format!("These are only the records of the desktop {name}."));
    }
    let since = filter.since.map(|since| match humantime::parse_duration(&since) {
        Ok(ago) => {
            let then = SystemTime::now()
                .checked_sub(ago)
                .map_or(SystemTime::UNIX_EPOCH, |then| then.max(SystemTime::UNIX_EPOCH));
            humantime::format_rfc3339_millis(then).to_string()
        }
        Err(_) if since.len() == "2026-01-31".len() => format!("{since}T00:00:00Z"),
        Err(_) => since,
    });
    let AuditFilter { event, client, app, session, .. } = filter;
    pb::ListAuditRequest {
        event,
        client,
        app,
        session_id: session,
        since,
        desktop,
        ..pb::ListAuditRequest::default()
    }
}

pub async fn list(cli: &Cli, filter: AuditFilter, limit: Option<u32>, cursor: Option<u64>) -> Result<()> {
    let page = cli
        .approver()
        .await?
        .list_audit(pb::ListAuditRequest { limit, cursor, ..request(cli, filter) })
        .await?;
    cli.output.print(page.get_ref(), |page| {
        let rows = page.records.iter().rev().map(|record| {
            let approver = if record.approver.is_empty() {
                String::new()
            } else {
                format!("approved by {}", record.approver)
            };
            let desktop =
                if record.desktop.is_empty() { String::new() } else { format!("on {}", record.desktop) };
            let facts = [
                &desktop,
                &record.app,
                &record.action,
                &record.target,
                &approver,
                &record.effect,
                &record.reason,
                &record.detail,
            ];
            let facts: Vec<&str> =
                facts.into_iter().filter(|fact| !fact.is_empty()).map(String::as_str).collect();
            [
                record.seq.to_string(),
                record.at.clone(),
                record.event.clone(),
                record.client.clone(),
                facts.join(" · "),
            ]
        });
        let mut lines = table(rows);
        if let Some(cursor) = page.next_cursor {
            lines.push(format!("Earlier records: add --cursor {cursor}"));
        }
        if page.records.is_empty() {
            lines.push("No records.".to_owned());
        }
        lines
    });
    Ok(())
}

/// The daemon has another working folder, so it is given a full path.
fn full_path(file: &Path) -> Result<String> {
    let unusable = |cause: String| {
        Error::new(
            Reason::BadRequest,
            format!("cannot use {}: {cause}", file.display()),
            "Give another path.",
        )
    };
    let path = std::path::absolute(file).map_err(|error| unusable(error.to_string()))?;
    path.into_os_string().into_string().map_err(|_| unusable("its name is not Unicode".to_owned()))
}

pub async fn run(cli: &Cli, command: AuditCommand) -> Result<ExitCode> {
    let mut daemon = cli.approver().await?;
    match command {
        AuditCommand::Verify => {
            let report = daemon.verify_audit(pb::VerifyAuditRequest {}).await?.into_inner();
            cli.output.print(&report, |report| {
                let verdict = if report.ok { "is intact" } else { "has been tampered with" };
                [vec![format!("The chain of {} records {verdict}.", report.records)], report.problems.clone()]
                    .concat()
            });
            return Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        AuditCommand::Export(filter) => {
            let mut next =
                pb::ListAuditRequest { limit: Some(1_000), oldest_first: true, ..request(cli, filter) };
            let mut all = Vec::new();
            loop {
                let page = daemon.list_audit(next.clone()).await?.into_inner();
                if cli.output.json {
                    all.extend(page.records)
                } else {
                    page.records.iter().for_each(print_json)
                }
                next.cursor = page.next_cursor;
                if next.cursor.is_none() {
                    break;
                }
            }
            cli.output.print(&json!({ "records": all }), |_| Vec::new());
        }
        AuditCommand::RotateKey => {
            let rotated = daemon.rotate_audit_key(pb::RotateAuditKeyRequest {}).await?;
            cli.output.print(rotated.get_ref(), |rotated| {
                vec![format!("New records are signed with key {}.", rotated.key_id)]
            });
        }
        AuditCommand::Backup { file } => {
            let request = pb::BackUpAuditRequest { file: full_path(&file)? };
            let backup = daemon.back_up_audit(request).await?.into_inner();
            cli.output.print(&backup, |backup| {
                let mut lines = vec![format!("Copied {} records to {}.", backup.records, file.display())];
                if !backup.ok {
                    lines.push("Their chain is broken, so this copy cannot be restored:".to_owned());
                    lines.extend(backup.problems.clone());
                }
                lines
            });
            return Ok(if backup.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        AuditCommand::Restore { file } => {
            let restored = daemon.restore_audit(pb::RestoreAuditRequest { file: full_path(&file)? }).await?;
            cli.output.print(restored.get_ref(), |restored| {
                vec![
                    format!("Restored {} records.", restored.records),
                    format!("The record that they replace is in {}.", restored.set_aside_in),
                ]
            });
        }
    }
    Ok(ExitCode::SUCCESS)
}
