//! The console's one-time codes and logins, of which only digests are kept. They outlast the daemon,
//! so that an open console goes on after a restart.

use std::{path::PathBuf, sync::Mutex, time::Duration};

use foreclick_core::{
    Error, Reason, Result,
    crypto::{Key, digest, random_hex},
    lock,
    time::Timestamp,
};
use foreclick_proto::{LOGIN_PREFIX, home::Home};
use serde::{Deserialize, Serialize};

use crate::state_file::{load_list, save_list};

pub const FILE: &str = "logins.json";
const CODE_PREFIX: &str = "fcl_";
const CODE_LIFE: Duration = Duration::from_secs(120);
const LOGIN_LIFE: Duration = Duration::from_secs(12 * 3_600);

/// Beyond this many, the oldest ends.
const MAX_KEPT: usize = 32;

#[derive(Serialize, Deserialize)]
pub struct Secret {
    digest: String,
    expires_at: Timestamp,
    proof_key: String,
}

pub struct Issued {
    pub secret: String,
    pub expires_at: Timestamp,
    pub proof_key: String,
}

pub struct Logins(Mutex<PathBuf>);

pub fn is_login(token: &str) -> bool {
    token.starts_with(LOGIN_PREFIX)
}

fn refusal(message: &str) -> Error {
    Reason::Unauthorized.error(message, "Run `foreclick console` for a new link.")
}

fn add(secrets: &mut Vec<Secret>, prefix: &str, expires_at: Timestamp) -> Issued {
    let secret = format!("{prefix}{}", random_hex(24));
    let proof_key = random_hex(32);
    secrets.drain(..(secrets.len() + 1).saturating_sub(MAX_KEPT));
    secrets.push(Secret { digest: digest(&[&secret]), expires_at, proof_key: proof_key.clone() });
    Issued { secret, expires_at, proof_key }
}

impl Logins {
    pub fn new(home: &Home) -> Self {
        Self(Mutex::new(home.state_dir.join(FILE)))
    }

    /// The change counts only once it is saved.
    fn change<T>(&self, now: Timestamp, change: impl FnOnce(&mut Vec<Secret>) -> Result<T>) -> Result<T> {
        let path = lock(&self.0);
        let mut secrets: Vec<Secret> = load_list(&path)?;
        secrets.retain(|secret| now < secret.expires_at);
        let result = change(&mut secrets)?;
        save_list(&path, &secrets).map(|()| result)
    }

    pub fn issue_code(&self, now: Timestamp) -> Result<Issued> {
        self.change(now, |secrets| Ok(add(secrets, CODE_PREFIX, now + CODE_LIFE)))
    }

    pub fn sign_in(&self, code: &str, now: Timestamp) -> Result<Issued> {
        let offered = digest(&[code]);
        self.change(now, |secrets| {
            let found =
                secrets.iter().position(|secret| secret.digest == offered && code.starts_with(CODE_PREFIX));
            secrets.remove(found.ok_or_else(|| refusal("the link has been used already, or has expired"))?);
            Ok(add(secrets, LOGIN_PREFIX, now + LOGIN_LIFE))
        })
    }

    pub fn check(&self, login: &str, now: Timestamp) -> Result<()> {
        let offered = digest(&[login]);
        let secrets: Vec<Secret> = load_list(&lock(&self.0))?;
        let is_valid = is_login(login)
            && secrets.iter().any(|secret| secret.digest == offered && now < secret.expires_at);
        if !is_valid {
            return Err(refusal("the console is not signed in"));
        }
        Ok(())
    }

    pub fn prove(&self, nonce: &str) -> Result<Vec<String>> {
        if nonce.len() > 128 {
            return Err(Reason::BadRequest.error("the nonce is longer than 128 bytes", "Send a shorter one."));
        }
        let secrets: Vec<Secret> = load_list(&lock(&self.0))?;
        Ok(secrets.iter().map(|secret| Key::new(secret.proof_key.as_bytes()).sign_plain(nonce)).collect())
    }

    /// Ends one login, or everything. Returns how many ended.
    pub fn sign_out(&self, login: Option<&str>, now: Timestamp) -> Result<u32> {
        let named = login.map(|login| digest(&[login]));
        self.change(now, |secrets| {
            Ok(secrets
                .extract_if(.., |secret| named.as_ref().is_none_or(|named| *named == secret.digest))
                .count() as u32)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_works_once_for_two_minutes_and_a_login_for_twelve_hours() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        home.prepare().unwrap();
        let (logins, at) = (Logins::new(&home), |seconds: u64| Timestamp(seconds * 1_000));

        let code = logins.issue_code(at(0)).unwrap().secret;
        assert!(logins.check(&code, at(1)).is_err(), "a code is not a login");
        assert!(logins.sign_in(&code, at(120)).is_err());
        let login = logins.sign_in(&code, at(119)).unwrap().secret;
        assert!(logins.sign_in(&code, at(119)).is_err());
        assert!(logins.sign_in(&login, at(119)).is_err(), "a login cannot renew itself");

        let restarted = Logins::new(&home);
        assert!(restarted.check(&login, at(43_318)).is_ok() && restarted.check(&login, at(43_319)).is_err());
        assert_eq!(restarted.sign_out(Some(&login), at(200)).unwrap(), 1);
        assert!(restarted.check(&login, at(200)).is_err());
    }

    #[test]
    fn the_command_line_and_the_daemon_mean_the_same_browser_profile() {
        assert_eq!(foreclick_proto::home::CONSOLE_PROFILE, foreclick_core::console::PROFILE);
    }
}
