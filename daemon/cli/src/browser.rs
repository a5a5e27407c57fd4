//! Opens a link in a browser process and profile of its own.

use std::{
    env,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use foreclick_proto::{
    Reason,
    home::{CONSOLE_PROFILE, Home, SECRET_VARIABLES, create_private_folder, file_error, write_private},
    v1::Error,
};

use crate::{Result, background, lifecycle::POLL};

/// Each is below one of the folders that programs are looked for in.
const BROWSERS: &[&str] = if cfg!(windows) {
    &[
        r"Google\Chrome\Application\chrome.exe",
        r"Microsoft\Edge\Application\msedge.exe",
        r"Mozilla Firefox\firefox.exe",
    ]
} else if cfg!(target_os = "macos") {
    &[
        "Google Chrome.app/Contents/MacOS/Google Chrome",
        "Chromium.app/Contents/MacOS/Chromium",
        "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "Brave Browser.app/Contents/MacOS/Brave Browser",
        "Firefox.app/Contents/MacOS/firefox",
    ]
} else {
    &[
        "chromium",
        "chromium-browser",
        "google-chrome",
        "google-chrome-stable",
        "microsoft-edge",
        "brave-browser",
        "vivaldi",
        "firefox",
        "firefox-esr",
    ]
};

/// A browser that cannot start says so within this time.
const FIRST_MOMENTS: Duration = Duration::from_millis(700);

const BY_HAND: &str = "Name one with --browser, or take the link from `foreclick console --print`.";

fn program_folders() -> Vec<PathBuf> {
    let of_windows =
        ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].into_iter().filter_map(env::var_os);
    let mut of_macos = Vec::new();
    if cfg!(target_os = "macos") {
        of_macos.push(PathBuf::from("/Applications"));
        of_macos.extend(env::home_dir().map(|home| home.join("Applications")));
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .chain(of_windows.map(PathBuf::from))
        .chain(of_macos)
        // An empty entry would mean the working folder.
        .filter(|folder| folder.is_absolute())
        .collect()
}

pub fn lacks_a_screen() -> bool {
    let is_unset = |name: &&str| env::var_os(name).is_none_or(|value| value.is_empty());
    cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(is_unset)
}

pub fn choose(named: Option<PathBuf>) -> Result<PathBuf> {
    if lacks_a_screen() {
        return Err(Error::new(
            Reason::NoDisplay,
            "there is no display to open a browser on",
            "Add --print to get the link instead.",
        ));
    }
    let folders = program_folders();
    let installed = |name: &Path| folders.iter().map(|folder| folder.join(name)).find(|file| file.is_file());
    match named {
        Some(name) => match installed(&name) {
            Some(program) => Ok(program),
            None if name.is_file() => Ok(name),
            None => {
                Err(Error::new(Reason::NotFound, format!("there is no program {}", name.display()), BY_HAND))
            }
        },
        None => BROWSERS.iter().find_map(|name| installed(Path::new(name))).ok_or_else(|| {
            Error::new(
                Reason::Unsupported,
                "no browser of the Chromium or Firefox family is installed",
                BY_HAND,
            )
        }),
    }
}

/// A snap can reach no hidden folder but its own, and Ubuntu's browsers are snaps.
fn profile_folder(home: &Home, name: &str) -> PathBuf {
    let snap = name.trim_end_matches("-browser");
    let base = match env::home_dir() {
        Some(user) if Path::new("/snap/bin").join(snap).exists() => {
            user.join("snap").join(snap).join("common")
        }
        _ => home.state_dir.clone(),
    };
    base.join(CONSOLE_PROFILE).join(name)
}

fn file_url(path: &Path) -> String {
    let escape = |byte: &u8| match byte {
        b'\\' if cfg!(windows) => "/".to_owned(),
        b'/' | b':' | b'-' | b'.' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
            char::from(*byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
    format!("file:///{}", escaped.trim_start_matches('/'))
}

fn arguments(is_firefox: bool, profile: &Path, page: &str) -> Vec<OsString> {
    if is_firefox {
        return vec!["--profile".into(), profile.into(), "--new-window".into(), page.into()];
    }
    let mut own_profile = OsString::from("--user-data-dir=");
    own_profile.push(profile);
    let quiet = "--no-first-run --no-default-browser-check --disable-background-networking --disable-component-update \
        --disable-sync --disable-features=Translate --password-store=basic --window-size=1060,760";
    let mut flags: Vec<&str> = quiet.split_whitespace().collect();
    if background::is_root() {
        // Chromium does not start as root with its sandbox.
        flags.extend(["--no-sandbox", "--test-type"]);
    }
    flags.into_iter().map(OsString::from).chain([own_profile, format!("--app={page}").into()]).collect()
}

/// Shows a file in a window of that profile.
pub fn start(browser: &Path, profile: &Path, page: &Path) -> io::Result<Child> {
    let name = browser.file_name().unwrap_or_default().to_string_lossy();
    let is_firefox = ["firefox", "librewolf", "waterfox"].iter().any(|family| name.contains(family));
    let mut command = Command::new(browser);
    command.args(arguments(is_firefox, profile, &file_url(page))).env_remove("FORECLICK_TOKEN");
    SECRET_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    background::start(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()))
}

pub async fn open(browser: &Path, home: &Home, link: &str) -> Result<()> {
    let name = browser.file_name().unwrap_or_default().to_string_lossy();
    let profile = profile_folder(home, &name);
    create_private_folder(&profile).map_err(|error| file_error("create", &profile, &error))?;
    // Other users can read a command line, so the link goes through a private file.
    let page = profile.join("sign-in.html");
    let redirect = format!(
        "<!doctype html><title>Foreclick</title><meta http-equiv=\"refresh\" content=\"0;url={link}\">"
    );
    write_private(&page, redirect.as_bytes()).map_err(|error| file_error("write", &page, &error))?;

    let failed = |cause: String| {
        let _ = fs::remove_file(&page);
        Error::new(Reason::Unsupported, format!("{} did not start: {cause}", browser.display()), BY_HAND)
    };
    let mut child = start(browser, &profile, &page).map_err(|error| failed(error.to_string()))?;
    let began = Instant::now();
    while began.elapsed() < FIRST_MOMENTS {
        match child.try_wait() {
            // It has passed the page to a console browser that was already running.
            Ok(Some(exit)) if exit.success() => break,
            Ok(Some(exit)) => return Err(failed(exit.to_string())),
            _ => tokio::time::sleep(POLL).await,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_makes_a_url_of_that_file() {
        assert_eq!(file_url(Path::new("/home/가 b/#1?.html")), "file:///home/%EA%B0%80%20b/%231%3F.html");
    }
}
