//! Starting a client's command. What differs between systems is how its whole tree is kept and ended.

pub mod launch;
#[cfg(unix)]
pub mod reaper;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use foreclick_core::{
    Reason, Result,
    apps::command::{Command, Feed, Job, Output, Programs},
    drivers::ProgramRunner,
    permit::Permit,
    text::quote,
};
use tempfile::TempDir;
use tokio::sync::{mpsc, oneshot};

/// All that a command inherits. Without the display and the buses, it cannot go round the gate by accident.
const INHERITED: &[&str] = &[
    "HOME",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LOGNAME",
    "PATH",
    "TMPDIR",
    "TZ",
    "USER",
    "ALLUSERSPROFILE",
    "APPDATA",
    "CommonProgramFiles",
    "COMPUTERNAME",
    "ComSpec",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "NUMBER_OF_PROCESSORS",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "ProgramData",
    "ProgramFiles",
    "ProgramFiles(x86)",
    "SystemDrive",
    "SystemRoot",
    "TEMP",
    "TMP",
    "USERDOMAIN",
    "USERNAME",
    "USERPROFILE",
    "windir",
];
const CHUNK_BYTES: usize = 16 << 10;

pub struct Runner;

/// The other ends of a [`Job`].
struct Ends {
    output: mpsc::Sender<Output>,
    feed: mpsc::Receiver<Feed>,
    kill_on_drop: oneshot::Receiver<()>,
    ended: oneshot::Sender<i32>,
    /// Removed when this is dropped.
    scratch: Option<TempDir>,
}

fn environment(command: &Command) -> Vec<(&'static str, OsString)> {
    let inherited = INHERITED.iter().filter_map(|&name| Some((name, env::var_os(name)?)));
    inherited
        .chain(command.request.terminal.iter().map(|terminal| ("TERM", terminal.kind.clone().into())))
        .collect()
}

/// Never in a folder that the PATH names relatively, which could be any.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let mut files = Path::new(name)
        .is_absolute()
        .then(|| name.into())
        .into_iter()
        .chain(folders.map(|folder| folder.join(name)));
    files.find_map(system::as_program)
}

impl Programs for Runner {
    fn find_program(&self, name: &str) -> Option<PathBuf> {
        find_program(name)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        system::real_path(path)
    }

    fn real_folder(&self, path: &Path) -> Option<PathBuf> {
        self.real_path(path).filter(|real| real.is_dir())
    }
}

#[async_trait]
impl ProgramRunner for Runner {
    async fn start(&self, permit: Permit<Command>) -> Result<Job> {
        let command = permit.operation();
        let failed = |error: io::Error| {
            Reason::Unsupported.error(
                format!("{} did not start: {error}", quote(&command.app.name)),
                "Check the program and its folder.",
            )
        };
        let scratch = command
            .folder
            .is_none()
            .then(|| TempDir::with_prefix("foreclick-run."))
            .transpose()
            .map_err(failed)?;
        let folder =
            command.folder.clone().or(scratch.as_ref().map(|it| it.path().to_owned())).unwrap_or_default();
        let (output_end, output) = mpsc::channel(16);
        let (feed, feed_end) = mpsc::channel(16);
        let (kill_on_drop, killed) = oneshot::channel();
        let (ended_end, ended) = oneshot::channel();
        let ends =
            Ends { output: output_end, feed: feed_end, kill_on_drop: killed, ended: ended_end, scratch };
        permit.checkpoint()?;
        system::start(command, &folder, ends).map_err(failed)?;
        Ok(Job { output, feed, kill_on_drop, ended })
    }
}
