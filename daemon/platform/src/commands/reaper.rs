//! The process between the daemon and a command. When the command ends, when the daemon says so, or when the
//! daemon dies, it ends everything that the command has started.
//!
//! A process group would not do, since any program can leave its own.

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
    os::unix::process::ExitStatusExt,
    process::ExitStatus,
    time::Duration,
};

use rustix::process::{self, Pid, Signal, WaitOptions};
use tokio::{
    signal::unix::{SignalKind, signal},
    time::sleep,
};

#[cfg(target_os = "linux")]
use crate::linux::process::parents;
#[cfg(target_os = "macos")]
use crate::macos::process::parents;

pub const FLAG: &str = "--reap";
const POLL: Duration = Duration::from_millis(100);
/// As shells report a program that did not start.
const NOT_STARTED: i32 = 126;

/// As shells report it: 128 and the signal's number, if one ended it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(128 + status.signal().unwrap_or(0))
}

fn descendants() -> Vec<u32> {
    let (parents, mut found, mut next) = (parents(), vec![std::process::id()], 0);
    while let Some(parent) = found.get(next).copied().filter(|_| found.len() <= parents.len()) {
        found.extend(parents.iter().filter(|(_, of)| *of == parent).map(|(pid, _)| *pid));
        next += 1;
    }
    found.split_off(1)
}

pub async fn run_as_reaper(words: &[OsString]) -> i32 {
    let code = run(words).await.unwrap_or_else(|error| {
        eprintln!("foreclick: the command did not start: {error}");
        NOT_STARTED
    });
    // Until none is left, since one may start another meanwhile. Another user's, as under sudo, cannot be ended.
    let end = |pid: u32| {
        Pid::from_raw(pid.cast_signed()).is_some_and(|pid| process::kill_process(pid, Signal::KILL).is_ok())
    };
    while descendants().into_iter().filter(|pid| end(*pid)).count() > 0 {
        sleep(Duration::from_millis(1)).await;
        while let Ok(Some(_)) = process::wait(WaitOptions::NOHANG) {}
    }
    code
}

async fn run(words: &[OsString]) -> io::Result<i32> {
    let [program, arguments @ ..] = words else { return Err(io::ErrorKind::InvalidInput.into()) };
    let daemon = process::getppid();
    process::setsid()?;
    if io::stdin().is_terminal() {
        process::ioctl_tiocsctty(io::stdin())?;
    }
    // Orphans then come to this process, and not to init.
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(process::getpid()))?;
    let (mut terminate, mut hang_up) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    // Ctrl+C and Ctrl+\ in the terminal are for the command alone.
    let _ignored = (signal(SignalKind::interrupt())?, signal(SignalKind::quit())?);
    let mut command = tokio::process::Command::new(program).args(arguments).spawn()?;
    let orphaned = async {
        while process::getppid() == daemon {
            sleep(POLL).await;
        }
    };
    tokio::select! {
        status = command.wait() => return status.map(exit_code),
        _ = terminate.recv() => {}
        _ = hang_up.recv() => {}
        () = orphaned => {}
    }
    Ok(128 + Signal::KILL.as_raw())
}
