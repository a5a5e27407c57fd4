//! What is on the disk: the audit record's backups, the doctor's remedies, and homes of earlier releases.
//! None of these tests needs a display.

use std::{
    collections::HashMap,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{SystemTime, UNIX_EPOCH},
};

use rig::*;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::NOTHING;

const AUDIT_FILES: [&str; 3] = ["audit.db", "audit.keys", "audit.head"];

/// The doctor's checks that need no desktop.
const CHECKS: [&str; 6] = ["config", "secret", "audit", "audit_chain", "approver_credential", "state_files"];

fn started() -> Foreclick {
    let foreclick = Foreclick::new(&HashMap::new());
    foreclick.set_up();
    foreclick.run(&["up"]).ok();
    foreclick
}

fn add_record(foreclick: &Foreclick) {
    foreclick.run(&["do", "Save"]).refused("exec_disabled", 3);
}

/// A running daemon with three records, under two keys.
fn with_records() -> Foreclick {
    let foreclick = started();
    add_record(&foreclick);
    foreclick.run(&["audit", "rotate-key"]).ok();
    add_record(&foreclick);
    foreclick
}

fn state(foreclick: &Foreclick, name: &str) -> PathBuf {
    foreclick.home.state_dir.join(name)
}

fn verified_records(foreclick: &Foreclick) -> u64 {
    foreclick.run(&["audit", "verify"]).ok()["records"].as_u64().unwrap()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn is_kept(foreclick: &Foreclick, contents: &[u8]) -> bool {
    files_under(&foreclick.home.config_dir).iter().any(|file| fs::read(file).is_ok_and(|it| it == contents))
}

fn failed_checks(foreclick: &Foreclick) -> Vec<Value> {
    let report = foreclick.run(&["doctor"]).json;
    let find = |name| report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
    CHECKS.into_iter().map(|name| find(name).expect(name).clone()).filter(|it| it["ok"] != true).collect()
}

/// Sees the check fail, runs the first command that its hint names, and sees every check pass.
#[track_caller]
fn follow_remedy(foreclick: &Foreclick, check: &str, cause: &str) {
    let failed = failed_checks(foreclick);
    let finding =
        failed.iter().find(|it| it["name"] == check).unwrap_or_else(|| panic!("{cause}: {failed:?}"));
    assert!(finding["message"].as_str().unwrap().contains(cause), "{finding}");
    let command = finding["hint"].as_str().unwrap().split('`').nth(1).unwrap();
    let arguments: Vec<&str> = command.strip_prefix("foreclick ").unwrap().split(' ').collect();
    let said = foreclick.read(&arguments);
    assert_eq!(failed_checks(foreclick), [] as [Value; 0], "{cause}: {said}");
}

/// Copies the three files that the manual names to a new home, and counts the records that verify there.
fn records_in_the_three_files(foreclick: &Foreclick) -> u64 {
    let other = Foreclick::new(&HashMap::new());
    other.run(&["setup"]).ok();
    for name in AUDIT_FILES {
        fs::copy(state(foreclick, name), state(&other, name)).unwrap();
    }
    other.run(&["up"]).ok();
    verified_records(&other)
}

#[test]
fn after_an_orderly_exit_the_three_files_hold_every_record() {
    let foreclick = with_records();
    foreclick.run(&["down"]).ok();
    assert!(!state(&foreclick, "audit.db-wal").exists());
    assert_eq!(records_in_the_three_files(&foreclick), 3);

    // Service managers send the first of these.
    for (signal, records) in [(Signal::TERM, 4), (Signal::INT, 5)] {
        foreclick.run(&["up"]).ok();
        add_record(&foreclick);
        Process::signal(foreclick.pid(), signal);
        wait_until("the daemon to end", || !foreclick_proto::transport::is_claimed(&foreclick.home));
        assert_eq!(records_in_the_three_files(&foreclick), records);
    }

    foreclick.run(&["up"]).ok();
    add_record(&foreclick);
    foreclick.kill(foreclick.pid());
    foreclick.run(&["up"]).ok();
    foreclick.run(&["down"]).ok();
    assert_eq!(records_in_the_three_files(&foreclick), 6, "what a killed daemon left is taken in too");
}

#[test]
fn backups_made_during_writes_and_key_rotations_restore_in_another_home() {
    let foreclick = with_records();
    let folder = tempfile::tempdir().unwrap();
    let files = ["a", "b", "c", "d"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let is_done = AtomicBool::new(false);
    let backups = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                add_record(&foreclick);
                foreclick.run(&["audit", "rotate-key"]).ok();
            }
        });
        let backups = files.each_ref().map(|file| foreclick.run(&["audit", "backup", file]));
        is_done.store(true, Ordering::Relaxed);
        backups
    });
    assert_eq!(files_under(folder.path()).len(), files.len(), "no draft or journal is left");

    let (all, other) = (foreclick.records(), started());
    for (file, backup) in files.iter().zip(backups) {
        let count = backup.ok()["records"].as_u64().unwrap();
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(other.run(&["audit", "restore", file]).ok()["records"], count);
        assert_eq!(verified_records(&other), count + 1);
        let mut restored = other.records();
        assert!(restored.pop().unwrap()["detail"].as_str().unwrap().contains("restored from a backup"));
        assert_eq!(restored, all[..count as usize]);
    }
}

#[test]
fn a_restore_after_a_kill_is_not_mixed_with_the_old_log_and_keeps_what_it_replaces() {
    let foreclick = with_records();
    let mut backing_up = foreclick.command("foreclick");
    backing_up.args(["audit", "backup", "backup"]).current_dir(&foreclick.home.config_dir);
    assert!(backing_up.output().unwrap().status.success());
    add_record(&foreclick);
    add_record(&foreclick);
    foreclick.kill(foreclick.pid());
    assert!(state(&foreclick, "audit.db-wal").exists());

    foreclick.run(&["up"]).ok();
    let backup = foreclick.home.config_dir.join("backup");
    let restored = foreclick.run(&["audit", "restore", backup.to_str().unwrap()]).ok();
    assert_eq!(verified_records(&foreclick), 4);
    add_record(&foreclick);
    foreclick.kill(foreclick.pid());
    foreclick.run(&["up"]).ok();
    assert_eq!(verified_records(&foreclick), 5);

    let other = Foreclick::new(&HashMap::new());
    fs::rename(restored["set_aside_in"].as_str().unwrap(), &other.home.state_dir).unwrap();
    other.run(&["up"]).ok();
    assert_eq!(verified_records(&other), 5);
}

#[test]
fn a_backup_replaces_no_file_and_a_bad_one_replaces_no_record() {
    let foreclick = with_records();
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    fs::write(path("text"), "mine").unwrap();
    std::os::unix::fs::symlink(path("nowhere"), path("link")).unwrap();
    for taken in ["text", "link"] {
        assert!(
            foreclick.run(&["audit", "backup", &path(taken)]).refused("bad_request", 2).contains("exists")
        );
    }
    foreclick.run(&["audit", "backup", &path("no/folder")]).refused("bad_request", 2);
    assert_eq!(fs::read_to_string(path("text")).unwrap(), "mine");
    assert_eq!(files_under(folder.path()).len(), 2);

    foreclick.run(&["audit", "backup", &path("edited")]).ok();
    let whole = fs::read(path("edited")).unwrap();
    fs::write(path("half"), &whole[..whole.len() / 2]).unwrap();
    fs::write(path("empty"), "").unwrap();
    let edit = "UPDATE records SET client = 'other' WHERE seq = 1";
    rusqlite::Connection::open(path("edited")).unwrap().execute_batch(edit).unwrap();
    let before = foreclick.records();
    for bad in ["edited", "half", "empty", "text", "link", ""] {
        foreclick.run(&["audit", "restore", &path(bad)]).refused("bad_request", 2);
    }
    assert_eq!(foreclick.records(), before);
    assert!(fs::read_dir(&foreclick.home.state_dir).unwrap().all(|entry| entry.unwrap().path().is_file()));

    rusqlite::Connection::open(state(&foreclick, "audit.db")).unwrap().execute_batch(edit).unwrap();
    let broken = foreclick.run(&["audit", "backup", &path("evidence")]);
    assert_eq!((broken.code, &broken.json["problems"]), (1, &json!(["record 1 has been altered"])));
    assert!(Path::new(&path("evidence")).exists());
}

#[test]
fn the_doctor_finds_a_damaged_audit_record_and_its_remedy_keeps_the_evidence() {
    type Damage = fn(&Path);
    let remove: Damage = |file| fs::remove_file(file).unwrap();
    let overwrite: Damage = |file| fs::write(file, [0xff; 5_000]).unwrap();
    let edit: Damage = |file| {
        rusqlite::Connection::open(file).unwrap().execute_batch("UPDATE records SET app = 'x'").unwrap();
    };
    for (name, damage, cause) in [
        ("audit.db", edit, "record 1 has been altered"),
        ("audit.db", overwrite, "not a database"),
        ("audit.db", remove, "records 1 to 3 are missing"),
        ("audit.keys", remove, "audit.keys is missing"),
        ("audit.keys", overwrite, "audit.keys: it is damaged"),
        ("audit.head", remove, "audit.head is missing"),
        ("audit.head", overwrite, "audit.head is missing or altered"),
    ] {
        let foreclick = with_records();
        foreclick.run(&["down"]).ok();
        damage(&state(&foreclick, name));
        let evidence = AUDIT_FILES.map(|name| fs::read(state(&foreclick, name)));
        foreclick.run(&["up"]).ok();
        follow_remedy(&foreclick, "audit_chain", cause);
        assert!(evidence.iter().flatten().all(|contents| is_kept(&foreclick, contents)), "{cause}");
        add_record(&foreclick);
        assert_eq!(verified_records(&foreclick), 2);
        assert!(foreclick.records_of("unrecorded")[0]["detail"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn audit_keys_that_are_put_back_verify_everything_again() {
    let foreclick = with_records();
    let (keys, elsewhere) = (state(&foreclick, "audit.keys"), state(&foreclick, "elsewhere"));
    fs::rename(&keys, &elsewhere).unwrap();
    add_record(&foreclick);
    let rotated = foreclick.run(&["audit", "rotate-key"]);
    rotated.refused("audit_unavailable", 6);
    assert!(rotated.json["error"]["hint"].as_str().unwrap().contains("put it back"));
    assert_eq!(foreclick.records().len(), 3, "the records can still be read");
    assert!(!keys.exists(), "no other key takes their place");

    fs::rename(&elsewhere, &keys).unwrap();
    assert_eq!(failed_checks(&foreclick), [] as [Value; 0]);
    assert_eq!(foreclick.records_of("unrecorded").len(), 1);
}

#[test]
fn a_log_that_lost_its_database_is_kept() {
    let foreclick = with_records();
    foreclick.kill(foreclick.pid());
    let log = fs::read(state(&foreclick, "audit.db-wal")).unwrap();
    fs::remove_file(state(&foreclick, "audit.db")).unwrap();
    foreclick.run(&["up"]).ok();
    follow_remedy(&foreclick, "audit_chain", "records 1 to 3 are missing");
    assert!(is_kept(&foreclick, &log));
}

#[test]
fn the_doctor_finds_unusable_keys_and_its_remedy_works() {
    let foreclick = started();
    let keys =
        [("secret", foreclick.home.secret_file()), ("approver_credential", foreclick.home.approver_file())];
    for (check, file) in keys {
        fs::remove_file(&file).unwrap();
        follow_remedy(&foreclick, check, "No such file");
        fs::write(&file, "").unwrap();
        follow_remedy(&foreclick, check, "empty");
        fs::set_permissions(&file, Permissions::from_mode(0o644)).unwrap();
        follow_remedy(&foreclick, check, "other users");
        let garbage = [check.as_bytes(), b"\xff"].concat();
        fs::write(&file, &garbage).unwrap();
        follow_remedy(&foreclick, check, "not text");
        assert!(is_kept(&foreclick, &garbage));
    }
    fs::write(foreclick.home.approver_file(), "two\nlines").unwrap();
    follow_remedy(&foreclick, "approver_credential", "one line");
    foreclick.run(&["approvals"]).ok();
}

#[test]
fn the_doctor_finds_damaged_state_files_and_its_remedy_touches_nothing_else() {
    let foreclick = with_records();
    for name in ["grants.json", "clients.json", "logins.json", "portal.json"] {
        for damaged in [format!("{{\"version\": 1, \"{name}"), format!("{{\"items\": \"{name}\"}}")] {
            fs::write(state(&foreclick, name), &damaged).unwrap();
            follow_remedy(&foreclick, "state_files", name);
            assert!(is_kept(&foreclick, damaged.as_bytes()));
        }
    }
    fs::create_dir(state(&foreclick, "logins.json")).unwrap();
    follow_remedy(&foreclick, "state_files", "logins.json");
    let token = foreclick.token("agent");
    foreclick.console_login();

    let records = foreclick.records();
    let newer = r#"{"version": 2, "grants": {}}"#;
    fs::write(state(&foreclick, "grants.json"), newer).unwrap();
    fs::set_permissions(state(&foreclick, "clients.json"), Permissions::from_mode(0o000)).unwrap();
    foreclick.run(&["doctor", "--repair"]);
    assert!(failed_checks(&foreclick)[0]["message"].as_str().unwrap().contains("format 2"));
    assert_eq!(fs::metadata(state(&foreclick, "clients.json")).unwrap().permissions().mode() & 0o777, 0o600);
    foreclick.run(&["--client-token", &token, "status"]).ok();
    assert_eq!(foreclick.records(), records);

    foreclick.run(&["grant", "--app", "echo"]).ok();
    assert!(is_kept(&foreclick, newer.as_bytes()), "a new grant does not write over it");
}

/// A copy of a home that an earlier release stored. `stored/README.md` says what it holds.
struct StoredHome {
    foreclick: Foreclick,
    fixture: PathBuf,
    issued: Value,
}

fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

impl StoredHome {
    fn copy_of(release: &str) -> Self {
        let fixture = repository().join("tests/e2e/stored").join(release);
        let foreclick = Foreclick::new(&HashMap::new());
        fs::create_dir(&foreclick.home.state_dir).unwrap();
        for file in files_under(&fixture.join("home")) {
            let copy = foreclick.home.config_dir.join(file.strip_prefix(fixture.join("home")).unwrap());
            fs::copy(&file, &copy).unwrap();
            fs::set_permissions(&copy, Permissions::from_mode(0o600)).unwrap();
        }
        let issued = read_json(&fixture.join("issued.json"));
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64;
        let age = now - issued["made_at"].as_i64().unwrap();
        for name in ["grants.json", "logins.json"] {
            let mut stored = read_json(&state(&foreclick, name));
            for item in stored["items"].as_array_mut().unwrap() {
                item["expires_at"] = (item["expires_at"].as_i64().unwrap() + age).into();
            }
            fs::write(state(&foreclick, name), stored.to_string()).unwrap();
        }
        Self { foreclick, fixture, issued }
    }

    fn secret(&self, name: &str) -> &str {
        self.issued[name].as_str().unwrap()
    }
}

/// Whether `found` has every field that `stored` has, with the same value. It may have new ones.
fn has_fields_of(found: &Value, stored: &Value) -> bool {
    stored.as_object().unwrap().iter().all(|(name, value)| name == "expires_at" || found[name] == *value)
}

#[test]
fn a_home_stored_by_20078e2_opens_whole() {
    let home = StoredHome::copy_of("20078e2");
    let foreclick = &home.foreclick;
    assert_eq!(fs::metadata(state(foreclick, "audit.db")).unwrap().len(), 4_096, "it holds no record yet");
    let status = foreclick.run(&["up"]).ok();
    let settings = json!({ "exec_enabled": true, "blocked_reason": "no_display", "config_warning": null,
        "masking": "strict", "approval_channels": ["terminal", "console"], "workspaces": ["/srv/reports"],
        "allowed_commands": ["echo", "/opt/tools/report"] });
    assert!(has_fields_of(&status, &settings), "{status}");
    assert!(foreclick.read(&["doctor"]).contains("with 3 rules"));
    assert_eq!(failed_checks(foreclick), [] as [Value; 0]);

    let exported = fs::read_to_string(home.fixture.join("records.jsonl")).unwrap();
    let stored: Vec<Value> = exported.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let records = foreclick.records();
    assert_eq!(verified_records(foreclick), stored.len() as u64);
    assert!(records.iter().zip(&stored).all(|(found, stored)| has_fields_of(found, stored)), "{records:?}");

    let grants = foreclick.run(&["grant"]).ok();
    let stored_grants = read_json(&home.fixture.join("grants.json"));
    for index in [0, 1] {
        assert!(has_fields_of(&grants["grants"][index], &stored_grants["grants"][index]), "{grants}");
    }

    // The plan is read and accepted, and fails only for want of a screen.
    let plan = foreclick.home.config_dir.join("plan.toml");
    let arguments = ["--client-token", home.secret("token"), "plan", plan.to_str().unwrap()];
    foreclick.run(&arguments).refused("no_display", 6);
    let newest = foreclick.records().pop().unwrap();
    assert_eq!((&newest["client"], &newest["key_id"]), (&"agent".into(), &2.into()));
    foreclick.run(&["--client-token", home.secret("revoked_token"), "status"]).refused("unauthorized", 3);
    foreclick.http().bearing(home.secret("login")).call("GET /api/console/approvals").ok();

    foreclick.run(&["down"]).ok();
    assert_eq!(records_in_the_three_files(foreclick), stored.len() as u64 + 3);
    let changed = ["config.toml", "ticket.key", "approver.key"].into_iter().filter(|name| {
        let stored = fs::read(home.fixture.join("home").join(name)).unwrap();
        fs::read(foreclick.home.config_dir.join(name)).unwrap() != stored
    });
    assert_eq!(changed.collect::<Vec<_>>(), NOTHING);
}

#[test]
fn a_stop_stored_by_20078e2_holds_until_it_is_lifted() {
    let StoredHome { foreclick, fixture, .. } = StoredHome::copy_of("20078e2");
    fs::remove_file(state(&foreclick, "not-stopped")).unwrap();
    fs::copy(fixture.join("stopped"), state(&foreclick, "stopped")).unwrap();
    assert_eq!(foreclick.run(&["up"]).ok()["blocked_reason"], "stopped");
    assert_eq!(foreclick.run(&["grant"]).ok()["grants"], json!([]));
    foreclick.run(&["resume"]).ok();
    assert_eq!(foreclick.run(&["status"]).ok()["blocked_reason"], "no_display");
}
