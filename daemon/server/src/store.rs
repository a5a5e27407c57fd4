//! The person's files: configuration, ticket key, stop marker, grants and answers.

use std::{
    env, io,
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Mutex,
};

use foreclick_core::{
    Reason, Result,
    config::{Config, ConfigFile, Language},
    crypto::Key,
    grant::{Grant, StandingAnswer},
    lock,
    ports::Store,
};
use foreclick_proto::{
    home::{Home, SECRET_VARIABLES, read_key},
    planes,
};

use crate::{
    config,
    state_file::{Fault, key_remedy, load_list, read_list, save_list, set_aside},
    stored_policy,
};

pub const ANSWERS_FILE: &str = "answers.json";

pub struct Files {
    home: Home,
    is_the_first_start: bool,
    /// The file is small, and its contents cannot miss a change as its time stamp can.
    last_config: Mutex<Option<std::result::Result<Vec<u8>, io::ErrorKind>>>,
}

impl Files {
    pub fn new(home: Home, is_the_first_start: bool) -> Self {
        Self { home, is_the_first_start, last_config: Mutex::default() }
    }

    fn answers_file(&self) -> PathBuf {
        self.home.state_dir.join(ANSWERS_FILE)
    }

    /// The daemon starts without a file that it cannot read, and would then write over it.
    fn keep_if_unreadable<T>(&self, path: PathBuf, read: fn(&Path) -> std::result::Result<T, Fault>) {
        if let Err(Fault::Damaged(_) | Fault::Newer(_)) = read(&path) {
            // A full disk must not keep the person from stopping or revoking.
            match set_aside(&self.home.state_dir, std::slice::from_ref(&path)) {
                Ok(folder) => {
                    tracing::warn!("unreadable {} was moved to {}", path.display(), folder.display())
                }
                Err(error) => tracing::warn!("unreadable {} could not be kept: {error}", path.display()),
            }
        }
    }
}

impl Store for Files {
    fn changed_config(&self) -> Option<Result<ConfigFile>> {
        let path = self.home.config_file();
        let contents = config::read(&path).map_err(|error| error.kind());
        let mut last = lock(&self.last_config);
        if last.as_ref() == Some(&contents) {
            return None;
        }
        Some(match last.insert(contents) {
            Ok(bytes) => config::parse(&path, bytes),
            Err(io::ErrorKind::NotFound) => Ok(ConfigFile::default()),
            Err(cause) => Err(Reason::ConfigInvalid
                .error(format!("cannot read {}: {cause}", path.display()), "Check that file.")),
        })
    }

    fn load_policy(&self) -> Option<Result<Config>> {
        let path = self.home.policy_file();
        match stored_policy::read(&path) {
            Ok(None) if self.is_the_first_start => None,
            Ok(None) => Some(Err(Fault::Damaged("it is gone".to_owned()).into_error("read", &path))),
            Ok(Some(text)) => {
                Some(config::parse(&self.home.config_file(), text.as_bytes()).map(|file| file.config))
            }
            Err(fault) => Some(Err(fault.into_error("read", &path))),
        }
    }

    fn save_policy(&self, text: &str) -> Result<()> {
        let path = self.home.policy_file();
        self.keep_if_unreadable(path.clone(), stored_policy::read);
        stored_policy::write(&path, text).map_err(|fault| fault.into_error("write", &path))
    }

    fn desktop_language(&self) -> Language {
        let locale = ["LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"]
            .into_iter()
            .filter_map(|name| env::var(name).ok())
            .find(|value| !value.is_empty());
        // Windows and macOS keep it in their settings.
        #[cfg(not(target_os = "linux"))]
        let locale = sys_locale::get_locale().or(locale);
        if locale.is_some_and(|locale| locale.split(['_', '-', '.', ':']).next() == Some("ko")) {
            Language::Korean
        } else {
            Language::English
        }
    }

    fn ticket_key(&self) -> Result<Key> {
        if let Some((name, secret)) =
            SECRET_VARIABLES.into_iter().find_map(|name| Some((name, env::var_os(name)?)))
        {
            return match secret.as_encoded_bytes().trim_ascii() {
                [] => Err(Reason::SecretMissing.error(
                    format!("{name} is set but empty"),
                    "Unset it or give it a value, then restart the daemon.",
                )),
                secret => Ok(Key::new(secret)),
            };
        }
        let path = self.home.secret_file();
        read_key(&path).map(|secret| Key::new(secret.as_bytes())).map_err(|error| {
            Reason::SecretMissing.error(
                format!("there is no usable ticket secret in {}: {error}", path.display()),
                key_remedy(&error),
            )
        })
    }

    fn control_planes(&self) -> Result<Vec<SocketAddr>> {
        let planes = planes::running(&self.home).map_err(|error| {
            Reason::ExecRemoteBindDisabled.error(
                format!("it cannot be known where the control planes listen: {error}"),
                "End every foreclick-web, then run `foreclick up`.",
            )
        })?;
        Ok(planes.into_iter().map(|plane| plane.address).collect())
    }

    fn is_stopped(&self) -> bool {
        self.home.is_stopped()
    }

    fn save_stopped(&self, stopped: bool) -> Result<()> {
        self.keep_if_unreadable(self.home.grants_file(), read_list::<Grant>);
        self.home
            .set_stopped(stopped)
            .map_err(|error| Fault::from(error).into_error("keep the stop in", &self.home.state_dir))
    }

    fn load_grants(&self) -> Result<Vec<Grant>> {
        load_list(&self.home.grants_file())
    }

    fn save_grants(&self, grants: &[Grant]) -> Result<()> {
        self.keep_if_unreadable(self.home.grants_file(), read_list::<Grant>);
        save_list(&self.home.grants_file(), grants)
    }

    fn load_answers(&self) -> Result<Vec<StandingAnswer>> {
        load_list(&self.answers_file())
    }

    fn save_answers(&self, answers: &[StandingAnswer]) -> Result<()> {
        self.keep_if_unreadable(self.answers_file(), read_list::<StandingAnswer>);
        save_list(&self.answers_file(), answers)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn grants_in_format_1_open_and_a_later_format_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("grants.json");
        let stored = r#"{"version": 1, "items": [{"id": "ab", "client": "agent", "app": "mousepad",
            "actions": ["type_text"], "expires_at": 1800000000000, "uses_left": 3}]}"#;
        fs::write(&path, stored).unwrap();
        let grants: Vec<Grant> = load_list(&path).unwrap();
        assert_eq!(
            (grants[0].describe_actions().as_str(), grants[0].expires_at.0),
            ("type_text, 3 times", 1_800_000_000_000)
        );

        fs::write(&path, stored.replace("\"version\": 1", "\"version\": 2")).unwrap();
        assert!(load_list::<Grant>(&path).unwrap_err().message.contains("format 2"));
    }
}
