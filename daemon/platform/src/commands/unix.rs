//! A command on Linux and macOS, under its reaper, with pipes or a pseudo-terminal.

use std::{
    fs::File,
    io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::fs::PermissionsExt,
    },
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use foreclick_core::apps::command::{Command, Feed, Output, Size};
use rustix::{
    fs::{Mode, OFlags},
    io::FdFlags,
    process::{Pid, Signal, kill_process, kill_process_group},
    pty::{self, OpenptFlags},
    termios::{Winsize, tcsetwinsize},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::unix::pipe::{Receiver, Sender},
    process::Child,
    sync::mpsc,
    time::timeout,
};

use super::{CHUNK_BYTES, Ends, environment, reaper};

/// How long the reaper has to end the tree, and then the last output to come.
const GRACE: Duration = Duration::from_secs(2);

pub fn as_program(file: PathBuf) -> Option<PathBuf> {
    file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0).then_some(file)
}

pub fn real_path(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}

fn resize(terminal: &impl AsFd, Size { columns, rows }: Size) -> io::Result<()> {
    Ok(tcsetwinsize(terminal, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })?)
}

/// Our side, and the command's.
fn open_terminal(size: Size) -> io::Result<(OwnedFd, OwnedFd)> {
    let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
    pty::grantpt(&ours)?;
    pty::unlockpt(&ours)?;
    let theirs = rustix::fs::open(
        pty::ptsname(&ours, Vec::new())?,
        OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    resize(&theirs, size).map(|()| (ours, theirs))
}

/// A terminal is read and written as a pipe is, although it is none.
fn reader(ours: impl Into<OwnedFd>) -> io::Result<Receiver> {
    let ours = ours.into();
    rustix::io::ioctl_fionbio(&ours, true)?;
    Receiver::from_owned_fd_unchecked(ours)
}

pub(super) fn start(command: &Command, folder: &Path, ends: Ends) -> io::Result<()> {
    let mut reaper = tokio::process::Command::from(crate::own_program::command()?);
    reaper.args([reaper::FLAG, "--", &command.app.program]).args(&command.request.arguments);
    reaper.env_clear().envs(environment(command)).current_dir(folder);
    let (stdout, stderr, input) = match &command.request.terminal {
        Some(terminal) => {
            let (ours, theirs) = open_terminal(terminal.size)?;
            reaper.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(File::from(theirs));
            (reader(ours.try_clone()?)?, None, Some(Sender::from_owned_fd_unchecked(ours)?))
        }
        None => {
            let (stdout, stderr) = (io::pipe()?, io::pipe()?);
            reaper.stdin(Stdio::null()).stdout(stdout.1).stderr(stderr.1);
            (reader(stdout.0)?, Some(reader(stderr.0)?), None)
        }
    };
    tokio::spawn(attend(reaper.spawn()?, [Some(stdout), stderr], input, ends));
    Ok(())
}

async fn attend(
    mut reaper: Child,
    [stdout, stderr]: [Option<Receiver>; 2],
    input: Option<Sender>,
    ends: Ends,
) {
    let Ends { output, feed, kill_on_drop, ended, scratch } = ends;
    let pid = reaper.id().and_then(|pid| Pid::from_raw(pid.cast_signed()));
    let mut reading = Box::pin(futures_util::future::maybe_done(async {
        tokio::join!(read_all(stdout, false, &output), read_all(stderr, true, &output))
    }));
    let is_over = tokio::select! {
        _ = reaper.wait() => true,
        _ = kill_on_drop => false,
        () = async { tokio::join!(reading.as_mut(), write_all(input, feed), std::future::pending::<()>()).2 } => false,
    };
    // It has not been waited for, so the pid is still its own.
    if let Some(pid) = pid.filter(|_| !is_over) {
        let _ = kill_process(pid, Signal::TERM);
        if timeout(GRACE, reaper.wait()).await.is_err() {
            let _ = kill_process_group(pid, Signal::KILL);
        }
    }
    let status = reaper.wait().await;
    let _ = timeout(GRACE, reading).await;
    drop(scratch);
    let _ = ended.send(status.map_or(1, reaper::exit_code));
}

async fn read_all(
    mut source: Option<Receiver>,
    is_stderr: bool,
    output: &mpsc::Sender<Output>,
) -> Option<()> {
    loop {
        let mut bytes = Vec::with_capacity(CHUNK_BYTES);
        // A terminal that has been closed gives an error, not an end.
        source.as_mut()?.read_buf(&mut bytes).await.ok().filter(|count| *count > 0)?;
        // A command that is being ended must not be left stuck in a write.
        let _ = output.send(Output { is_stderr, bytes }).await;
    }
}

async fn write_all(mut terminal: Option<Sender>, mut feed: mpsc::Receiver<Feed>) -> io::Result<()> {
    while let (Some(terminal), Some(fed)) = (&mut terminal, feed.recv().await) {
        match fed {
            Feed::Resize(size) => resize(terminal, size)?,
            Feed::Input(bytes) => terminal.write_all(&bytes).await?,
        }
    }
    Ok(())
}
