//! Installs the Shell extension for this user, in the format of the Shell that is running.

use std::{env, fs, process::Command};

use foreclick_core::{Error, Reason, Result};
use serde_json::json;

use super::extension::Extension;
use crate::linux::display::data_folder;

const UUID: &str = "shell@foreclick.app";
const SERVICE: &str = include_str!("../../../../../../packaging/gnome-extension/service.js");
const OLD_HEAD: &str = include_str!("../../../../../../packaging/gnome-extension/head-43.js");
const MODULE_HEAD: &str = include_str!("../../../../../../packaging/gnome-extension/head-45.js");

fn failed(cause: String) -> Error {
    Reason::Unsupported.error(cause, "Mend that, and run `foreclick setup` again.")
}

fn gsettings(verb: &str, key: &str, value: Option<&str>) -> Result<String> {
    match Command::new("gsettings").args([verb, "org.gnome.shell", key]).args(value).output() {
        Ok(ran) if ran.status.success() => Ok(String::from_utf8_lossy(&ran.stdout).trim().to_owned()),
        Ok(ran) => Err(failed(format!("gsettings failed: {}", String::from_utf8_lossy(&ran.stderr).trim()))),
        Err(error) => Err(failed(format!("gsettings did not start: {error}"))),
    }
}

/// `list` is as gsettings prints it. `None` if it is in there already.
fn with_ours(list: &str) -> Option<String> {
    let others = list.trim_start_matches("@as").trim().trim_matches(['[', ']']);
    (!others.contains(&format!("'{UUID}'")))
        .then(|| format!("[{others}{}'{UUID}']", if others.is_empty() { "" } else { ", " }))
}

/// `None` if it is not in there.
fn without_ours(list: &str) -> Option<String> {
    let ours = format!("'{UUID}'");
    let others: Vec<&str> = list.trim_matches(['[', ']']).split(", ").filter(|it| *it != ours).collect();
    list.contains(&ours).then(|| format!("[{}]", others.join(", ")))
}

/// Returns whether a file has changed.
fn write_files(major: u32) -> std::io::Result<bool> {
    let folder = data_folder().ok_or(std::io::ErrorKind::NotFound)?.join("gnome-shell/extensions").join(UUID);
    let metadata = json!({
        "uuid": UUID,
        "name": "Foreclick",
        "description": "Tells the Foreclick daemon, and nothing else, where windows are, holds its approval keys, and passes on its text.",
        "shell-version": [major.to_string()],
        "foreclickd": env::current_exe()?,
    });
    let code = [if major < 45 { OLD_HEAD } else { MODULE_HEAD }, SERVICE].join("\n");
    fs::create_dir_all(&folder)?;
    let mut has_changed = false;
    for (name, text) in [("extension.js", code), ("metadata.json", format!("{metadata:#}\n"))] {
        has_changed |= fs::read_to_string(folder.join(name)).ok().as_ref() != Some(&text);
        fs::write(folder.join(name), text)?;
    }
    Ok(has_changed)
}

/// What the person should know. `None` unless that process is GNOME Shell.
pub async fn install(pid: u32) -> Result<Option<String>> {
    let Some(extension) = Extension::of_shell(pid).await else { return Ok(None) };
    let version = extension.shell_version().await.unwrap_or_default();
    let major = version.split('.').next().and_then(|major| major.parse().ok()).filter(|major| *major >= 43);
    let major = major.ok_or_else(|| {
        Reason::Unsupported
            .error(format!("it needs GNOME 43 or later, and this is {version}"), "Log in to an X11 session.")
    })?;
    let has_changed =
        write_files(major).map_err(|error| failed(format!("its files could not be written: {error}")))?;
    if let Some(list) = with_ours(&gsettings("get", "enabled-extensions", None)?) {
        gsettings("set", "enabled-extensions", Some(&list))?;
    }
    // This list outranks the other.
    if let Some(list) = without_ours(&gsettings("get", "disabled-extensions", None)?) {
        gsettings("set", "disabled-extensions", Some(&list))?;
    }
    let said = match () {
        () if gsettings("get", "disable-user-extensions", None)? == "true" => {
            "installed, but extensions are switched off; switch them on in the Extensions app, then log out and in again"
        }
        () if has_changed || extension.layout().await.is_err() => {
            "installed; log out and in again to load it"
        }
        () => "installed, and running",
    };
    Ok(Some(said.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_persons_other_extensions_stay_enabled() {
        assert_eq!(with_ours("@as []").unwrap(), "['shell@foreclick.app']");
        assert_eq!(with_ours("['a@b', 'c@d']").unwrap(), "['a@b', 'c@d', 'shell@foreclick.app']");
        assert_eq!(with_ours("['shell@foreclick.app']"), None);
    }

    #[test]
    fn only_ours_is_taken_off_the_disabled_ones() {
        assert_eq!(without_ours("['a@b', 'shell@foreclick.app', 'c@d']").unwrap(), "['a@b', 'c@d']");
        assert_eq!(without_ours("['shell@foreclick.app']").unwrap(), "[]");
        assert_eq!(without_ours("@as []"), None);
    }
}
