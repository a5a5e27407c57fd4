//! Apps that hand a second start to the instance that holds their profile. On a desktop for agents, each has its own.

use std::path::{Path, PathBuf};

use foreclick_core::apps::installed::Installed;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Electron apps too.
    Chromium,
    Mozilla,
    LibreOffice,
}

/// How the names start of programs that are often scripts, beside which no file gives the family away.
const BY_NAME: [(Family, &[&str]); 3] = [
    (Family::Chromium, &["chromium", "google-chrome", "microsoft-edge", "brave", "vivaldi", "opera"]),
    (Family::Mozilla, &["firefox", "thunderbird", "librewolf", "waterfox", "betterbird"]),
    (Family::LibreOffice, &["soffice", "libreoffice"]),
];
const BY_FILE: [(Family, &str); 3] = [
    (Family::Chromium, "chrome_100_percent.pak"),
    (Family::Mozilla, "omni.ja"),
    (Family::LibreOffice, "soffice.bin"),
];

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

/// What to add to the app's command.
pub fn arguments(installed: &Installed, profiles: &Path) -> Vec<String> {
    let folder: PathBuf = profiles.join(&installed.app.name);
    match family(installed) {
        Some(Family::Chromium) => {
            let flags = ["--no-first-run", "--no-default-browser-check", "--force-renderer-accessibility"];
            [format!("--user-data-dir={}", folder.display())]
                .into_iter()
                .chain(flags.map(String::from))
                .collect()
        }
        Some(Family::Mozilla) => vec!["--profile".to_owned(), folder.display().to_string()],
        Some(Family::LibreOffice) => vec![format!("-env:UserInstallation={}", libreoffice_profile(profiles))],
        None => Vec::new(),
    }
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
