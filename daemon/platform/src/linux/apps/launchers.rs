//! Which app a command starts. `env`, `flatpak` and `snap` only start one, so they are not it.

use std::path::Path;

use foreclick_core::desktop::App;

use crate::{commands::find_program, identity};

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The command without a leading `env` and its settings.
pub fn unwrapped(command: &[String]) -> &[String] {
    let [launcher, rest @ ..] = command else { return command };
    if file_name(launcher) != "env" {
        return command;
    }
    let mut rest = rest;
    loop {
        rest = match rest {
            [option, _, rest @ ..] if ["-u", "--unset", "-C", "--chdir"].contains(&option.as_str()) => rest,
            [word, rest @ ..] if word.starts_with('-') || word.contains('=') => rest,
            [] => return command,
            _ => return unwrapped(rest),
        }
    }
}

/// `None` if its program is not installed.
pub fn app_of(command: &[String]) -> Option<App> {
    let real = find_program(command.first()?)?.canonicalize().ok()?;
    Some(packaged_app(&real, command).unwrap_or_else(|| identity::app(&real, command, None)))
}

/// The app of a Flatpak or a snap, with the path that its program has inside that package's world.
fn packaged_app(real: &Path, command: &[String]) -> Option<App> {
    let mut words = command.iter().skip(1).map(String::as_str).filter(|word| !word.starts_with('-'));
    let package = words.next().filter(|verb| *verb == "run").and(words.next());
    let (folder, name) = match (real.file_name()?.to_str()?, file_name(&command[0])) {
        ("flatpak", _) => {
            let named = command.iter().find_map(|word| word.strip_prefix("--command=")).map(file_name);
            ("/app/bin", named.or(package?.rsplit('.').next())?.to_lowercase())
        }
        ("snap", "snap") => ("/snap/bin", package?.rsplit('.').next()?.to_owned()),
        // Each of /snap/bin is a link to snap.
        ("snap", link) => ("/snap/bin", link.rsplit('.').next()?.to_owned()),
        _ => return None,
    };
    let aliases = Vec::from_iter(package.map(str::to_owned));
    Some(App { program: format!("{folder}/{name}"), name, aliases, ..App::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn env_is_passed_over_with_its_settings() {
        for line in ["true -x", "env A=b true -x", "/usr/bin/env -u A -i B=c env true -x"] {
            assert_eq!(app_of(unwrapped(&words(line))).unwrap().name, "true", "{line}");
        }
    }

    #[test]
    fn a_package_is_named_after_its_app() {
        for (real, line, name) in [
            ("/usr/bin/flatpak", "flatpak run --branch=stable --command=gimp-3.0 org.gimp.GIMP", "gimp-3.0"),
            ("/usr/bin/flatpak", "/usr/bin/flatpak run org.mozilla.Thunderbird", "thunderbird"),
            ("/usr/bin/snap", "/snap/bin/firefox --new-window", "firefox"),
            ("/usr/bin/snap", "snap run libreoffice.calc", "calc"),
        ] {
            assert_eq!(packaged_app(Path::new(real), &words(line)).unwrap().name, name);
        }
    }
}
