//! The programs that a desktop is made of, and how each is started.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Stdio,
};

use foreclick_core::{Reason, Result, ports::Environment};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Child,
};

use super::{
    environment::{COOKIE_FILE, MANAGER_FILE},
    record::Record,
};
use crate::{
    commands::{find_program, launch::detached},
    linux::session::{Session, independent_command},
};

pub const VNC_SOCKET: &str = "vnc";
const LOG_FILE: &str = "log";

pub struct Part {
    /// What distributions call its program.
    names: &'static [&'static str],
    /// Debian's and Ubuntu's.
    package: &'static str,
}

const DISPLAY: Part = Part { names: &["Xtigervnc", "Xvnc"], package: "tigervnc-standalone-server" };
const MANAGER: Part = Part { names: &["openbox"], package: "openbox" };
const BUS: Part = Part { names: &["dbus-daemon"], package: "dbus" };
pub const ACCESSIBILITY: Part = Part {
    names: &[
        "/usr/libexec/at-spi-bus-launcher",
        "/usr/lib/at-spi2-core/at-spi-bus-launcher",
        "/usr/lib/at-spi-bus-launcher",
    ],
    package: "at-spi2-core",
};

pub fn check_installed() -> Result<()> {
    let missing = [DISPLAY, MANAGER, BUS, ACCESSIBILITY].into_iter().filter(|part| part.find().is_none());
    let (programs, packages): (Vec<&str>, Vec<&str>) =
        missing.map(|part| (part.names[0], part.package)).unzip();
    if programs.is_empty() {
        return Ok(());
    }
    Err(Reason::Unsupported.error(
        format!("a desktop for agents needs {}", programs.join(" and ")),
        format!("On Debian or Ubuntu, run `sudo apt install {}`.", packages.join(" ")),
    ))
}

impl Part {
    pub fn find(&self) -> Option<PathBuf> {
        self.names.iter().find_map(|name| find_program(name))
    }

    fn spawn(
        &self,
        arguments: Vec<String>,
        environment: &Environment,
        folder: &Path,
        stdout: Stdio,
    ) -> io::Result<Child> {
        let program = self.find().ok_or_else(|| io::Error::other(format!("{} is missing", self.names[0])))?;
        let words = [vec![program.display().to_string()], arguments].concat();
        let log = File::options().create(true).append(true).open(folder.join(LOG_FILE))?;
        detached(independent_command(&words, environment), None).stdout(stdout).stderr(log).spawn()
    }

    /// Returns its pid and the first line that it prints, which it does once it is ready.
    async fn start(
        &self,
        arguments: Vec<String>,
        environment: &Environment,
        folder: &Path,
    ) -> io::Result<(u32, String)> {
        let mut child = self.spawn(arguments, environment, folder, Stdio::piped())?;
        let output = child.stdout.take().ok_or_else(|| io::Error::other("it has no output"))?;
        let line = BufReader::new(output).lines().next_line().await?;
        child.id().zip(line).ok_or_else(|| {
            let log = fs::read_to_string(folder.join(LOG_FILE)).unwrap_or_default();
            let last_words: Vec<&str> =
                log.lines().map(str::trim).filter(|it| it.len() > 4).rev().take(2).collect();
            io::Error::other(format!("{} has exited: {}", self.names[0], last_words.join(" ")))
        })
    }
}

/// Returns its pid and its display's number. It has no TCP port, and neither clipboard nor size follows a viewer's.
pub async fn start_display(record: &Record, session: &Session, folder: &Path) -> io::Result<(u32, u32)> {
    let fixed = "-displayfd 1 -nolisten tcp -noreset -depth 24 -dpi 96 -s 0 -rfbport -1 -rfbunixmode 384 \
        -SecurityTypes None -AlwaysShared -AllowOverride= -AcceptSetDesktopSize=0 -AcceptCutText=0 -SendCutText=0 \
        -SendPrimary=0 -UseBlacklist=0 -FrameRate 30 -Log *:stderr:0";
    let own = [
        ("-geometry", format!("{}x{}", record.size.width, record.size.height)),
        ("-desktop", record.name.to_string()),
        ("-auth", folder.join(COOKIE_FILE).display().to_string()),
        ("-rfbunixpath", record.scratch.join(VNC_SOCKET).display().to_string()),
    ];
    let arguments =
        fixed.split(' ').map(String::from).chain(own.into_iter().flat_map(|(name, it)| [name.into(), it]));
    let (pid, number) = DISPLAY.start(arguments.collect(), &session.environment, folder).await?;
    Ok((pid, number.trim().parse().map_err(io::Error::other)?))
}

pub async fn start_bus(session: &Session, folder: &Path) -> io::Result<u32> {
    let fixed = ["--session", "--nofork", "--nopidfile", "--print-address"].map(String::from);
    let arguments = [&fixed[..], &[format!("--address={}", session.bus)]].concat();
    Ok(BUS.start(arguments, &session.environment, folder).await?.0)
}

pub fn start_manager(session: &Session, folder: &Path) -> io::Result<u32> {
    let config = folder.join(MANAGER_FILE).display().to_string();
    let arguments = vec!["--sm-disable".to_owned(), "--config-file".to_owned(), config];
    Ok(MANAGER.spawn(arguments, &session.environment, folder, Stdio::null())?.id().unwrap_or_default())
}
