//! The doctor's checks of what the daemon has stored, and the repair of what they find.

use std::{fs, path::Path};

use foreclick_core::{
    Error, Reason, Result,
    grant::{Grant, StandingAnswer},
};
use foreclick_proto::home::{Home, read_credential};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{
    audit::{self, Audit},
    clients, journal, logins,
    state_file::{self, Fault, key_remedy, set_aside},
    store, stored_policy,
};

type Check = fn(&Path) -> std::result::Result<(), Fault>;

/// The state folder's files apart from the audit record, each with the check of its contents.
const STATE_FILES: [(&str, Check); 7] = [
    ("policy.json", |path| stored_policy::read(path).map(drop)),
    (store::ANSWERS_FILE, check_list::<StandingAnswer>),
    ("grants.json", check_list::<Grant>),
    (clients::FILE, check_list::<clients::Token>),
    (logins::FILE, check_list::<logins::Secret>),
    (journal::FILE, journal::check),
    // Its fields are the platform's, which asks the person again if it cannot use them.
    ("portal.json", |path| state_file::read::<IgnoredAny>(path).map(drop)),
];

fn check_list<T: DeserializeOwned>(path: &Path) -> std::result::Result<(), Fault> {
    state_file::read_list::<T>(path).map(drop)
}

/// The name and the outcome of each check. It reads every audit record, so only the doctor calls it.
pub async fn run(home: &Home, audit: &Audit) -> [(&'static str, Result<String>); 3] {
    [
        ("audit_chain", audit.check().await),
        ("approver_credential", check_approver_credential(home)),
        ("state_files", check_state_files(home)),
    ]
}

fn check_approver_credential(home: &Home) -> Result<String> {
    let path = home.approver_file();
    let Err(error) = read_credential(&path) else { return Ok("present".to_owned()) };
    Err(Reason::SecretMissing.error(
        format!("there is no usable approver credential in {}: {error}", path.display()),
        key_remedy(&error),
    ))
}

fn check_state_files(home: &Home) -> Result<String> {
    let errors = STATE_FILES.iter().filter_map(|(name, check)| {
        let path = home.state_dir.join(name);
        check(&path).err().map(|fault| fault.into_error("read", &path))
    });
    let joined = |first: Error, next: Error| Error { message: format!("{first}; {next}"), ..first };
    errors.reduce(joined).map_or_else(|| Ok("readable".to_owned()), Err)
}

/// Mends the state folder without deleting anything. Returns what it did.
pub async fn repair(home: &Home, audit: &Audit) -> Result<Vec<String>> {
    let mut repairs = Vec::new();
    // First, since a file that only lost its permissions is not damaged.
    for name in STATE_FILES.map(|(name, _)| name).into_iter().chain(audit::FILES) {
        if restore_access(&home.state_dir.join(name)) {
            repairs.push(format!("made {name} readable and writable again"));
        }
    }
    for (name, check) in STATE_FILES {
        let path = home.state_dir.join(name);
        if let Err(Fault::Damaged(_)) = check(&path) {
            let names = if name == journal::FILE { &journal::FILES[..] } else { &[name] };
            let folder =
                set_aside(&home.state_dir, &Vec::from_iter(names.iter().map(|it| home.state_dir.join(it))))
                    .map_err(|error| Fault::from(error).into_error("move", &path))?;
            repairs.push(format!("moved {name} to {}", folder.display()));
        }
    }
    repairs.extend(audit.repair().await?);
    Ok(repairs)
}

/// Lets a file's owner read and write it. Returns whether that changed anything.
#[cfg(unix)]
fn restore_access(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    let is_closed = fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o600 != 0o600);
    is_closed && fs::set_permissions(path, fs::Permissions::from_mode(0o600)).is_ok()
}

/// Clears a file's read-only attribute. Returns whether that changed anything.
#[cfg(windows)]
fn restore_access(path: &Path) -> bool {
    let Ok(mut permissions) = fs::metadata(path).map(|file| file.permissions()) else { return false };
    let is_closed = permissions.readonly();
    #[allow(clippy::permissions_set_readonly_false, reason = "on Windows it gives no one else access")]
    permissions.set_readonly(false);
    is_closed && fs::set_permissions(path, permissions).is_ok()
}
