use std::sync::atomic::{AtomicU64, Ordering};

use tempfile::TempDir;

use super::*;

/// A second passes with each look.
#[derive(Default)]
struct Ticking(AtomicU64);

impl Clock for Ticking {
    fn now(&self) -> Timestamp {
        Timestamp(self.0.fetch_add(1_000, Ordering::Relaxed) + 1_000)
    }
}

fn open(folder: &TempDir) -> Audit {
    Audit::new(folder.path(), Arc::new(Ticking::default()))
}

fn entry(client: &str) -> Entry {
    Entry { client: client.into(), ..Entry::new(AuditEvent::Executed) }
}

async fn ten_records() -> (TempDir, Audit) {
    let folder = tempfile::tempdir().unwrap();
    let audit = open(&folder);
    for client in ["a", "b"].repeat(5) {
        audit.append(entry(client)).await.unwrap();
    }
    (folder, audit)
}

fn tamper(folder: &TempDir, sql: &str) {
    rusqlite::Connection::open(folder.path().join("audit.db")).unwrap().execute_batch(sql).unwrap();
}

#[tokio::test]
async fn tampering_is_found_also_after_more_records_and_a_restart() {
    for (sql, found) in [
        ("UPDATE records SET client = 'c' WHERE seq = 4", "record 4 has been altered"),
        ("UPDATE records SET desktop = 'work' WHERE seq = 3", "record 3 has been altered"),
        ("UPDATE records SET at = 0 WHERE seq = 10", "record 10 has been altered"),
        ("UPDATE records SET key_id = 7 WHERE seq = 2", "record 2 is signed with a key"),
        ("DELETE FROM records WHERE seq IN (5, 6)", "records 5 to 6 are missing"),
        ("DELETE FROM records WHERE seq < 3", "records 1 to 2 are missing"),
        ("DELETE FROM records WHERE seq > 7", "records 8 to 10 are missing"),
        ("DELETE FROM records", "records 1 to 10 are missing"),
    ] {
        let (folder, audit) = ten_records().await;
        assert_eq!(audit.verify().await.unwrap().problems, [""; 0]);
        tamper(&folder, sql);
        assert!(audit.verify().await.unwrap().problems[0].contains(found), "{sql}");
        drop(audit);
        let audit = open(&folder);
        audit.append(entry("a")).await.unwrap();
        assert!(audit.verify().await.unwrap().problems[0].contains(found), "{sql}, later");
    }
}

#[tokio::test]
async fn removing_the_head_with_the_end_leaves_a_trace() {
    let (folder, audit) = ten_records().await;
    tamper(&folder, "DELETE FROM records WHERE seq > 7");
    std::fs::remove_file(folder.path().join("audit.head")).unwrap();
    assert!(audit.verify().await.unwrap().problems[0].contains("audit.head"));
    audit.append(entry("a")).await.unwrap();
    assert!(audit.verify().await.unwrap().problems[0].contains("missing"));
}

#[tokio::test]
async fn a_head_that_was_lost_is_named_as_a_cause_of_the_gap() {
    let (folder, audit) = ten_records().await;
    drop(audit);
    std::fs::remove_file(folder.path().join("audit.head")).unwrap();
    let audit = open(&folder);
    audit.append(entry("a")).await.unwrap();
    let problems = audit.verify().await.unwrap().problems;
    assert_eq!(problems, ["record 11 is missing, or audit.head was lost at that point"]);
}

#[tokio::test]
async fn pruning_and_key_rotation_keep_the_chain_verifiable() {
    let (folder, audit) = ten_records().await;
    assert_eq!(audit.rotate_key().await.unwrap(), 2);
    for (cutoff, kept) in [(4_500, 8), (8_500, 5), (u64::MAX / 2, 1)] {
        audit.prune(Timestamp(cutoff)).await.unwrap();
        let report = open(&folder).verify().await.unwrap();
        assert_eq!((report.records, report.problems), (kept, Vec::new()));
    }
}

#[tokio::test]
async fn pruning_stops_short_of_a_backdated_record() {
    let (folder, audit) = ten_records().await;
    tamper(&folder, "UPDATE records SET at = 0 WHERE seq BETWEEN 3 AND 9");
    audit.prune(Timestamp(2_500)).await.unwrap();
    let report = audit.verify().await.unwrap();
    assert_eq!((report.records, report.problems[0].as_str()), (9, "record 3 has been altered"));
}

#[tokio::test]
async fn pages_are_filtered_and_text_stays_text() {
    let (_folder, audit) = ten_records().await;
    let page = async |client: &str, cursor| {
        let (records, next) = audit
            .page(Filter { client: Some(client.into()), cursor, limit: 3, ..Filter::default() })
            .await
            .unwrap();
        (records.iter().map(|record| record.link.seq).collect::<Vec<_>>(), next)
    };
    assert_eq!(page("b", None).await, (vec![10, 8, 6], Some(6)));
    assert_eq!(page("b", Some(6)).await, (vec![4, 2], None));
    assert_eq!(page("' OR ''='", None).await, (vec![], None));
}

#[tokio::test]
async fn a_backup_in_format_1_is_restored_and_goes_on_with_desktops() {
    let (folder, audit) = ten_records().await;
    let file = folder.path().join("backup.db");
    audit.back_up(file.clone()).await.unwrap();
    let as_format_1 = "ALTER TABLE records DROP COLUMN desktop; PRAGMA user_version = 1";
    rusqlite::Connection::open(&file).unwrap().execute_batch(as_format_1).unwrap();
    assert_eq!(audit.restore(file).await.unwrap().records, 10);
    audit.append(Entry { desktop: "work".into(), ..entry("a") }).await.unwrap();
    assert_eq!(audit.verify().await.unwrap().problems, [""; 0]);
    tamper(&folder, "UPDATE records SET desktop = ''");
    assert!(audit.verify().await.unwrap().problems[0].contains("has been altered"));
}
