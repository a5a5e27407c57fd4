//! What each service manager is given. A path stays one word, whatever is in it.

use std::{
    env,
    path::{Path, PathBuf},
};

use foreclick_proto::{
    Reason,
    home::{Home, sibling_program},
    v1::Error,
};
use serde::Serialize;

use super::Manager;
use crate::{Result, background};

pub const WITH_WEB: &str = "--with-web";

/// These choose the files and the port, and a login session may lack them. No secret is passed on.
const PASSED_ON: [&str; 3] = ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "FORECLICK_WEB_BIND"];

#[derive(Serialize)]
pub struct File {
    pub path: PathBuf,
    pub text: String,
}

impl File {
    /// Task Scheduler reads only UTF-16.
    pub fn bytes(&self) -> Vec<u8> {
        if self.text.starts_with(TASK_PROLOGUE) {
            "\u{feff}".encode_utf16().chain(self.text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
        } else {
            self.text.clone().into_bytes()
        }
    }
}

#[derive(Default, Serialize)]
pub struct Service {
    /// The first one shows that it is installed.
    pub files: Vec<File>,
    /// A folder that the programs are copied into.
    pub bundle: Option<PathBuf>,
    pub start: Vec<Vec<String>>,
    pub stop: Vec<Vec<String>>,
    /// These succeed until the stop has taken effect.
    pub while_loaded: Vec<Vec<String>>,
}

pub struct Surroundings {
    /// Each home has a service of its own.
    name: String,
    pub daemon: PathBuf,
    home: Home,
    user_folder: PathBuf,
    variables: Vec<(&'static str, String)>,
}

const TASK_PROLOGUE: &str = r#"<?xml version="1.0" encoding="UTF-16"?>"#;

fn commands<const N: usize>(lines: [&[&str]; N]) -> Vec<Vec<String>> {
    lines.map(|words| words.iter().map(|word| (*word).to_owned()).collect()).into()
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn escaped(word: &str, special: &[char]) -> String {
    let mut escaped = String::new();
    for character in word.chars() {
        if special.contains(&character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn plist(entries: &str) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\">\n<dict>\n{entries}</dict>\n</plist>\n"
    )
}

fn plist_strings(entries: &[(&str, impl AsRef<str>)]) -> String {
    entries
        .iter()
        .map(|(key, value)| format!("<key>{key}</key><string>{}</string>\n", xml(value.as_ref())))
        .collect()
}

impl Surroundings {
    pub fn find(home: &Home) -> Result<Self> {
        let unknown = |what: &str| {
            Error::new(Reason::ConfigInvalid, format!("{what} is not known"), "Use `foreclick up`.")
        };
        let daemon = sibling_program("foreclickd").map_err(|_| unknown("this program's folder"))?;
        let user_folder = env::home_dir().ok_or_else(|| unknown("your home folder"))?;
        let chosen = Home::chosen().map(|root| ("FORECLICK_HOME", text(&root)));
        // FNV-1a, which stays the same from one release to the next.
        let hash = |root: &str| {
            root.bytes()
                .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
        };
        let name = chosen
            .as_ref()
            .map_or_else(|| "foreclick".to_owned(), |(_, root)| format!("foreclick-{:08x}", hash(root)));
        let set = PASSED_ON
            .into_iter()
            .filter_map(|name| Some((name, env::var(name).ok().filter(|it| !it.is_empty())?)));
        let variables: Vec<_> = chosen.into_iter().chain(set).collect();
        let paths = [&daemon, &user_folder, &home.run_dir].map(|path| text(path));
        let is_odd =
            |word: &&String| word.contains(|it: char| it.is_control() || it == char::REPLACEMENT_CHARACTER);
        if let Some(odd) = paths.iter().chain(variables.iter().map(|(_, value)| value)).find(is_odd) {
            let cause = format!("{odd:?} has a character that no service file can hold");
            return Err(Error::new(Reason::ConfigInvalid, cause, "Use another folder."));
        }
        Ok(Self { name, daemon, home: home.clone(), user_folder, variables })
    }

    pub fn service(&self, manager: Manager) -> Result<Service> {
        match manager {
            Manager::Systemd => Ok(self.systemd()),
            Manager::Autostart => Ok(self.autostart()),
            Manager::Launchd => Ok(self.launchd()),
            Manager::Task => self.task(),
        }
    }

    fn config_folder(&self) -> PathBuf {
        let chosen = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        chosen.unwrap_or_else(|| self.user_folder.join(".config"))
    }

    fn systemd(&self) -> Service {
        let quoted = |word: &str| format!("\"{}\"", escaped(word, &['\\', '"']).replace('%', "%%"));
        let variables: String = self
            .variables
            .iter()
            .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
            .collect();
        let [service, socket] = ["service", "socket"].map(|kind| format!("{}.{kind}", self.name));
        let service_text = format!(
            include_str!("foreclick.service"),
            socket = socket,
            daemon = quoted(&text(&self.daemon)),
            variables = variables
        );
        let place = text(&self.home.run_dir.join("foreclickd.sock")).replace('%', "%%");
        let file = |name: &str, text: String| File {
            path: self.config_folder().join("systemd/user").join(name),
            text,
        };
        let systemctl = |words: &[&str]| commands([&[&["systemctl", "--user"], words].concat()]);
        Service {
            files: vec![
                file(&service, service_text),
                file(&socket, format!(include_str!("foreclick.socket"), place = place)),
            ],
            start: [systemctl(&["daemon-reload"]), systemctl(&["enable", "--now", &socket, &service])]
                .concat(),
            stop: systemctl(&["disable", "--now", &socket, &service]),
            ..Service::default()
        }
    }

    fn autostart(&self) -> Service {
        // Once for the command line, and once more for the file's own strings.
        let quoted = |word: &str| {
            format!("\"{}\"", escaped(&escaped(word, &['\\', '"', '`', '$']), &['\\']).replace('%', "%%"))
        };
        let variables: String =
            self.variables.iter().map(|(name, value)| quoted(&format!("{name}={value}")) + " ").collect();
        let [daemon, log] = [&self.daemon, &self.home.log_file()].map(|path| quoted(&text(path)));
        let command = format!("env {variables}{daemon} {WITH_WEB} --log-file {log}");
        let text = format!("[Desktop Entry]\nType=Application\nName=Foreclick\nExec={command}\n");
        Service {
            files: vec![File {
                path: self.config_folder().join(format!("autostart/{}.desktop", self.name)),
                text,
            }],
            ..Service::default()
        }
    }

    /// macOS gives its permissions to a bundle, and otherwise to whatever started the program.
    fn launchd(&self) -> Service {
        let label = format!("local.{}", self.name);
        let bundle = self.user_folder.join(format!("Applications/{}.app", self.name.replacen('f', "F", 1)));
        let agent = self.user_folder.join(format!("Library/LaunchAgents/{label}.plist"));
        let about = plist_strings(&[
            ("CFBundleIdentifier", label.as_str()),
            ("CFBundleName", "Foreclick"),
            ("CFBundleExecutable", "foreclickd"),
            ("CFBundlePackageType", "APPL"),
            ("CFBundleShortVersionString", env!("CARGO_PKG_VERSION")),
            ("LSMinimumSystemVersion", "14.0"),
            ("NSAppleEventsUsageDescription", "Foreclick sends an app the commands that you approve."),
        ]) + "<key>LSUIElement</key><true/>\n";
        // launchd's own lacks Homebrew's programs, which `foreclick run` is to find.
        let path = env::var("PATH").ok().filter(|path| !path.contains(char::is_control));
        let variables: Vec<_> =
            self.variables.iter().cloned().chain(path.map(|path| ("PATH", path))).collect();
        let job = plist_strings(&[
            ("Label", label.as_str()),
            ("AssociatedBundleIdentifiers", &label),
            ("LimitLoadToSessionType", "Aqua"),
            ("ProcessType", "Interactive"),
            ("StandardErrorPath", &text(&self.home.log_file())),
        ]) + &format!(
            "<key>ProgramArguments</key><array><string>{}</string><string>{WITH_WEB}</string></array>\n\
             <key>EnvironmentVariables</key><dict>\n{}</dict>\n\
             <key>RunAtLoad</key><true/>\n\
             <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>\n",
            xml(&text(&bundle.join("Contents/MacOS/foreclickd"))),
            plist_strings(&variables),
        );
        let session = format!("gui/{}", background::user());
        Service {
            start: commands([
                &["codesign", "--force", "--deep", "--sign", "-", &text(&bundle)],
                &["launchctl", "bootstrap", &session, &text(&agent)],
            ]),
            stop: commands([&["launchctl", "bootout", &format!("{session}/{label}")]]),
            while_loaded: commands([&["launchctl", "print", &format!("{session}/{label}")]]),
            files: vec![
                File { path: agent, text: plist(&job) },
                File { path: bundle.join("Contents/Info.plist"), text: plist(&about) },
            ],
            bundle: Some(bundle),
        }
    }

    fn task(&self) -> Result<Service> {
        if Home::chosen().is_some() {
            let cause = "a logon task cannot be given FORECLICK_HOME";
            return Err(Error::new(
                Reason::Unsupported,
                cause,
                "Unset it, or start this daemon with `foreclick up`.",
            ));
        }
        // All users' tasks are in one list.
        let user = background::user();
        let path = self.home.state_dir.join("task.xml");
        let name = format!("Foreclick for {}", user.replace('\\', "-"));
        let arguments =
            format!("\"{}\" {WITH_WEB} --log-file \"{}\"", text(&self.daemon), text(&self.home.log_file()));
        let body = format!(include_str!("task.xml"), user = xml(&user), arguments = xml(&arguments));
        Ok(Service {
            start: commands([
                &["schtasks", "/create", "/f", "/tn", &name, "/xml", &text(&path)],
                &["schtasks", "/run", "/tn", &name],
            ]),
            stop: commands([&["schtasks", "/delete", "/f", "/tn", &name]]),
            files: vec![File { path, text: format!("{TASK_PROLOGUE}\n{body}") }],
            ..Service::default()
        })
    }
}
