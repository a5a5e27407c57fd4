//! `foreclick setup`: it keeps whatever exists, and asks only to turn execution on in a home that has run without.

use std::{env, fs, io, path::Path, process::Command};

use foreclick_proto::{
    Reason,
    home::{SECRET_VARIABLES, decode_text, ensure_key, file_error, sibling_program, write_private},
    toml_advice,
    transport::is_claimed,
    v1::{Error, ReloadRequest},
};
use serde_json::json;
use toml_edit::{DocumentMut, Item, Table, Value};

use crate::{Cli, Result, browser::lacks_a_screen, lifecycle, output::table, question, service};

const TEMPLATE: &str = include_str!("config.toml");
const NO_SCREEN: &str = "none here. If the machine has none, nobody can say yes unless approval.channels lists \"terminal\" \
                         before the first `foreclick up`";

pub async fn run(cli: &Cli, enable_exec: bool, keep_desktop: bool, as_service: bool) -> Result<()> {
    let home = &cli.home;
    home.prepare()?;
    for key in [home.secret_file(), home.approver_file()] {
        ensure_key(&key).map_err(|error| file_error("write", &key, &error))?;
    }
    let was_enabled = write_config(&home.config_file(), false)?;
    let exec_enabled = write_config(&home.config_file(), enable_exec)?;
    let accessibility =
        if keep_desktop { "left as it is".to_owned() } else { prepare_desktop("--enable-accessibility") };
    let said = if keep_desktop { String::new() } else { prepare_desktop("--install-extension") };
    let extension = if said.is_empty() { None } else { Some(said) };
    let secret = match SECRET_VARIABLES.into_iter().find(|name| env::var_os(name).is_some()) {
        Some(name) => format!("{name}, which outranks {}", home.secret_file().display()),
        None => home.secret_file().display().to_string(),
    };
    let service = if as_service { Some(service::install(cli, None).await?) } else { None };
    if enable_exec && home.policy_file().exists() && (!was_enabled || is_claimed(home)) {
        put_in_force(cli).await?;
    }
    let config = home.config_file().display().to_string();
    let report = json!({ "config": config, "secret": secret, "exec_enabled": exec_enabled, "accessibility": accessibility,
        "extension": extension, "service": service });
    cli.output.print(&report, |_| {
        let execution = if exec_enabled {
            "on; an action still needs your approval"
        } else {
            "off; `foreclick setup --enable-exec` turns it on"
        };
        let rows = [
            ("Configuration", config),
            ("Ticket secret", secret),
            ("Accessibility", accessibility),
            ("Execution", execution.to_owned()),
        ];
        let rows = rows
            .into_iter()
            .chain(extension.map(|said| ("Extension", said)))
            .chain(lacks_a_screen().then(|| ("Screen", NO_SCREEN.to_owned())))
            .chain(service.map(|manager| ("Service", format!("installed with {manager}, and running"))));
        let next = if as_service {
            "Next: give your agent the MCP server `foreclick mcp`"
        } else {
            "Next: foreclick up"
        };
        [table(rows.map(|(name, text)| [name.to_owned(), text])), vec![next.to_owned()]].concat()
    });
    Ok(())
}

/// Has the person confirm what the file now permits, if the daemon would hold it back.
async fn put_in_force(cli: &Cli) -> Result<()> {
    let was_running = is_claimed(&cli.home);
    if !was_running {
        lifecycle::start(&cli.home, &[]).await?;
    }
    let mut daemon = cli.approver().await?;
    question::attend(&daemon);
    let reloaded = daemon.reload(ReloadRequest {}).await;
    if !was_running {
        lifecycle::end(cli).await?;
    }
    reloaded.map(drop).map_err(|status| {
        let error = Error::from(status);
        Error {
            hint: format!("config.toml is not in force until `foreclick reload` is approved. {}", error.hint),
            ..error
        }
    })
}

/// Returns whether execution is on afterwards.
fn write_config(path: &Path, enable_exec: bool) -> Result<bool> {
    let invalid = |problem: String| {
        Error::new(
            Reason::ConfigInvalid,
            format!("{}{problem}", path.display()),
            "Correct the file; it was not changed.",
        )
    };
    let existing = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        read => {
            let bytes = read.map_err(|error| file_error("read", path, &error))?;
            Some(decode_text(&bytes).ok_or_else(|| invalid(" is not Unicode text".to_owned()))?)
        }
    };
    let text = existing.as_deref().unwrap_or(TEMPLATE);
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let line = text
            .bytes()
            .take(error.span().map_or(0, |span| span.start))
            .filter(|byte| *byte == b'\n')
            .count()
            + 1;
        let mut mistake = invalid(format!(", line {line}: {}", error.message()));
        if let Some(advice) = text.lines().nth(line - 1).and_then(toml_advice) {
            mistake.hint = format!("{advice} The file was not changed.");
        }
        mistake
    })?;
    let was_enabled =
        document.get("exec").and_then(|exec| exec.get("enabled")).and_then(Item::as_bool) == Some(true);
    let switch_on = enable_exec && !was_enabled;
    if switch_on {
        let exec = document.entry("exec").or_insert(Table::new().into()).as_table_like_mut();
        let setting = exec
            .ok_or_else(|| invalid(": `exec` is not a table".to_owned()))?
            .entry("enabled")
            .or_insert(true.into());
        let mut on = Value::from(true);
        *on.decor_mut() = setting.as_value().map(|old| old.decor().clone()).unwrap_or_default();
        *setting = on.into();
    }
    if switch_on || existing.is_none() {
        // A link, as dotfile managers make, stays a link.
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        write_private(&real, document.to_string().as_bytes())
            .map_err(|error| file_error("write", path, &error))?;
    }
    Ok(was_enabled || enable_exec)
}

/// The daemon's program does it, since only that one knows the desktop.
fn prepare_desktop(flag: &str) -> String {
    match sibling_program("foreclickd").and_then(|daemon| Command::new(daemon).arg(flag).output()) {
        Ok(ran) => String::from_utf8_lossy(&ran.stdout).trim().to_owned(),
        Err(error) => format!("not done, since foreclickd did not start: {error}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enabling_execution_keeps_the_rest_of_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config.toml");
        for (before, after) in [
            (
                "\u{feff}# mine\r\n[exec]\r\nenabled = false # why\r\n",
                "# mine\n[exec]\nenabled = true # why\n",
            ),
            ("[[rule]]\napp = \"x\"\n", "[[rule]]\napp = \"x\"\n\n[exec]\nenabled = true\n"),
        ] {
            fs::write(&path, before).unwrap();
            assert_eq!(
                (write_config(&path, false), fs::read_to_string(&path).unwrap().as_str()),
                (Ok(false), before)
            );
            assert_eq!(
                (write_config(&path, true), fs::read_to_string(&path).unwrap().as_str()),
                (Ok(true), after)
            );
        }
        fs::write(&path, "[exec]\nenabled = nope").unwrap();
        assert!(write_config(&path, true).unwrap_err().message.contains("line 2"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "[exec]\nenabled = nope");
    }
}
