//! Apps that hand a second start to the instance that holds their profile. On a desktop for agents, each has its own.

use std::path::Path;

use foreclick_core::apps::installed::Installed;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Electron apps too.
    Chromium,
    Mozilla,
    LibreOffice,
    JEdit,
}

/// How the names start of programs that are often scripts, beside which no file gives the family away.
const BY_NAME: [(Family, &[&str]); 4] = [
    (Family::Chromium, &["chromium", "google-chrome", "microsoft-edge", "brave", "vivaldi", "opera"]),
    (Family::Mozilla, &["firefox", "thunderbird", "librewolf", "waterfox", "betterbird"]),
    (Family::LibreOffice, &["soffice", "libreoffice"]),
    (Family::JEdit, &["jedit"]),
];
const BY_FILE: [(Family, &str); 3] = [
    (Family::Chromium, "chrome_100_percent.pak"),
    (Family::Mozilla, "omni.ja"),
    (Family::LibreOffice, "soffice.bin"),
];

/// It outranks Firefox's `--profile`, and also holds where nothing can be added to the command.
pub const MOZILLA_PROFILE: &str = "XRE_PROFILE_PATH";

/// Debian's link to it.
pub const DEFAULT_BROWSER: &str = "x-www-browser";

/// What a path cannot have as it is in a file URL.
const IN_A_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn family(installed: &Installed) -> Option<Family> {
    let is_called = |start: &&str| {
        let rest = installed.app.name.strip_prefix(start);
        rest.is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    };
    let by_name =
        BY_NAME.into_iter().find(|(_, starts)| starts.iter().any(is_called)).map(|(family, _)| family);
    let folder = Path::new(&installed.app.program).parent()?;
    // VS Code starts from a script in `bin`.
    let folders = [folder].into_iter().chain(folder.parent().filter(|_| folder.ends_with("bin")));
    let lies_beside = |file: &str| folders.clone().any(|folder| folder.join(file).exists());
    by_name.or_else(|| BY_FILE.into_iter().find(|(_, file)| lies_beside(file)).map(|(family, _)| family))
}

/// The value of LibreOffice's `UserInstallation`.
pub fn libreoffice_profile(profiles: &Path) -> String {
    let folder = profiles.join("libreoffice");
    format!("file://{}", percent_encode(folder.as_os_str().as_encoded_bytes(), IN_A_URL))
}

/// The words that go before the app's command, and after it.
#[derive(Default)]
pub struct Additions {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

pub fn additions(installed: &Installed, profiles: &Path) -> Additions {
    let folder = profiles.join(&installed.app.name);
    let after = match family(installed) {
        Some(Family::Mozilla) => {
            let before = vec!["env".to_owned(), format!("{MOZILLA_PROFILE}={}", folder.display())];
            // Without the folder it says that its profile is missing, which names the cause well enough.
            let _ = std::fs::create_dir_all(folder);
            return Additions { before, after: Vec::new() };
        }
        Some(Family::Chromium) => {
            let flags = ["--no-first-run", "--no-default-browser-check", "--force-renderer-accessibility"];
            [format!("--user-data-dir={}", folder.display())]
                .into_iter()
                .chain(flags.map(String::from))
                .collect()
        }
        Some(Family::LibreOffice) => vec![format!("-env:UserInstallation={}", libreoffice_profile(profiles))],
        Some(Family::JEdit) => vec!["-noserver".to_owned()],
        None => Vec::new(),
    };
    Additions { before: Vec::new(), after }
}

/// Scripts that stand in for programs which another app may start by name, each with that name.
pub fn stand_ins(all: &[Installed], profiles: &Path) -> Vec<(String, String)> {
    let default_browser = std::fs::canonicalize(Path::new("/usr/bin").join(DEFAULT_BROWSER)).ok();
    let mut scripts = Vec::new();
    for installed in all {
        let Additions { before, after } = additions(installed, profiles);
        if before.is_empty() && after.is_empty() {
            continue;
        }
        let program = &installed.command[0];
        let words = before.iter().chain([program]).chain(&after);
        let line: Vec<String> = words.map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
        let script = format!("#!/bin/sh\nexec {} \"$@\"\n", line.join(" "));
        let own = Path::new(program).file_name().and_then(|name| name.to_str());
        let is_the_default =
            default_browser.is_some() && std::fs::canonicalize(program).ok() == default_browser;
        let names = own.into_iter().chain(is_the_default.then_some(DEFAULT_BROWSER));
        scripts.extend(names.map(|name| (name.to_owned(), script.clone())));
    }
    scripts
}

#[cfg(test)]
mod tests {
    use foreclick_core::desktop::App;

    use super::*;

    fn family_of(program: &Path) -> Option<Family> {
        let name = program.file_name().unwrap().to_str().unwrap().into();
        let app = App { name, program: program.display().to_string(), ..App::default() };
        family(&Installed { app, ..Installed::default() })
    }

    #[test]
    fn a_family_is_known_by_its_name_or_by_its_files() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| family_of(&folder.path().join(path));
        assert_eq!([at("firefox-esr"), at("operator"), at("bin/code")], [Some(Family::Mozilla), None, None]);
        std::fs::write(folder.path().join("chrome_100_percent.pak"), "").unwrap();
        assert_eq!(
            [at("slack"), at("bin/code"), at("other/code")],
            [Some(Family::Chromium), Some(Family::Chromium), None]
        );
    }

    #[test]
    fn libreoffice_gets_a_url_in_which_nothing_is_a_macro() {
        assert_eq!(libreoffice_profile(Path::new("/a b/$x")), "file:///a%20b/%24x/libreoffice");
    }
}
