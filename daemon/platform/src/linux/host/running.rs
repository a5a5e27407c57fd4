//! One desktop for agents, from its start to its end.

use std::{
    fs, io,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use foreclick_core::{
    DesktopName, Error, Reason, Result,
    desktop::Process,
    drivers::DesktopPorts,
    host::{HostedDesktop, Size, VncStream},
    lock,
    ports::Environment,
};
use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    net::UnixStream,
    task::spawn_blocking,
    time::{Instant, sleep},
};

use super::{
    clipboard::DesktopClipboard,
    environment, parts,
    record::{Record, create_private_folder},
};
use crate::linux::{
    display::Display,
    finder::Finder,
    ports_of, process,
    session::{MARK, Session},
};

const POLL: Duration = Duration::from_millis(5);
/// How long an app gets to exit after its last window has closed, and any process after each signal.
const EXITING: Duration = Duration::from_secs(3);
const ENDING_POLL: Duration = Duration::from_millis(20);

/// Where a desktop's files are.
#[derive(Clone)]
pub struct Folders {
    /// It goes when the desktop does.
    pub record: PathBuf,
    /// It stays.
    pub profiles: PathBuf,
}

pub struct Running {
    name: DesktopName,
    record: Mutex<Record>,
    folders: Folders,
    session: Session,
    finder: Arc<Finder>,
    /// Those that have been asked to close.
    closing: Mutex<Vec<Process>>,
}

pub fn failed(name: &DesktopName, verb: &str, cause: impl std::fmt::Display) -> Error {
    Reason::NoDisplay.error(
        format!("the desktop {name} cannot {verb}: {cause}"),
        "Check the free space in /tmp, and run `foreclick doctor`.",
    )
}

impl Running {
    pub fn new(record: Record, folders: Folders) -> Self {
        let session = environment::session(&record, &folders.record, &folders.profiles);
        let finder = Arc::new(Finder::new(Arc::new(Display::new(None, Some(session.clone())))));
        let name = record.name.clone();
        Self { name, record: Mutex::new(record), folders, session, finder, closing: Mutex::default() }
    }

    /// The record is saved first, so that whatever becomes of the daemon, the next one can clear up.
    pub async fn start(mut record: Record, folders: Folders) -> io::Result<Self> {
        record.save(&folders.record)?;
        create_private_folder(&folders.profiles)?;
        environment::write_cookie(&record, &folders.record)?;
        let files = {
            let (record, folders) = (record.clone(), folders.clone());
            spawn_blocking(move || environment::write_files(&record, &folders.record, &folders.profiles))
        };
        let session = environment::session(&record, &folders.record, &folders.profiles);
        let (display, files) = tokio::join!(parts::start_display(&record, &session, &folders.record), files);
        (record.pids.display, record.display) = display?;
        files??;

        let running = Self::new(record, folders);
        let manager = parts::start_manager(&running.session, &running.folders.record)?;
        let bus = parts::start_bus(&running.session, &running.folders.record).await?;
        let as_io = |error: Error| io::Error::other(error.message);
        running.finder.bus.describe().await.map_err(as_io)?;
        running.wait_for_manager().await?;
        running.change(|record| {
            (record.pids.manager, record.pids.bus, record.is_ready) = (manager, bus, true)
        })?;
        Ok(running)
    }

    /// It takes effect only once it is saved.
    fn change(&self, change: impl FnOnce(&mut Record)) -> io::Result<()> {
        let mut record = lock(&self.record);
        let mut changed = record.clone();
        change(&mut changed);
        changed.save(&self.folders.record).map(|()| *record = changed)
    }

    fn runs(&self, pid: u32) -> bool {
        process::is_marked(pid, MARK, &self.session.scratch)
    }

    async fn restart_what_has_died(&self) -> io::Result<()> {
        let pids = lock(&self.record).pids;
        if !self.runs(pids.manager) {
            let _ = self.finder.display.on_x11(|server| server.forget_manager()).await;
            let pid = parts::start_manager(&self.session, &self.folders.record)?;
            lock(&self.record).pids.manager = pid;
            self.change(|_| ())?;
            tokio::time::timeout(super::STARTING, self.wait_for_manager()).await??;
        }
        if !self.runs(pids.bus) {
            let pid = parts::start_bus(&self.session, &self.folders.record).await?;
            lock(&self.record).pids.bus = pid;
            self.change(|_| ())?;
        }
        Ok(())
    }

    async fn wait_for_manager(&self) -> io::Result<()> {
        let as_io = |error: Error| io::Error::other(error.message);
        while self.finder.display.on_x11(|server| server.has_a_manager()).await.map_err(as_io)? != Some(true)
        {
            sleep(POLL).await;
        }
        Ok(())
    }

    /// A browser writes over its environment, so it is known by its windows.
    async fn processes_with_windows(&self) -> Vec<Process> {
        let desktop = self.finder.display.on_x11(|server| server.desktop()).await;
        desktop.ok().flatten().unwrap_or_default().windows.into_iter().map(|window| window.process).collect()
    }
}

fn is_running(process: &Process) -> bool {
    process::start_time(process.pid) == Some(process.started)
}

async fn wait_for_exit(processes: &[Process]) {
    let deadline = Instant::now() + EXITING;
    while processes.iter().any(is_running) && Instant::now() < deadline {
        sleep(ENDING_POLL).await;
    }
}

#[async_trait]
impl HostedDesktop for Running {
    fn name(&self) -> &DesktopName {
        &self.name
    }

    fn size(&self) -> Size {
        lock(&self.record).size
    }

    fn environment(&self) -> &Environment {
        &self.session.environment
    }

    fn ports(&self) -> DesktopPorts {
        let clipboard = Arc::new(DesktopClipboard(self.session.environment.clone()));
        DesktopPorts { clipboard, ..ports_of(self.finder.clone()) }
    }

    async fn keep_running(&self) -> bool {
        let Record { is_ready, pids, .. } = *lock(&self.record);
        if !is_ready || !self.runs(pids.display) {
            return false;
        }
        if let Err(error) = self.restart_what_has_died().await {
            tracing::warn!("a part of the desktop {} did not start again: {error}", self.name);
        }
        true
    }

    fn is_taken_over(&self) -> bool {
        lock(&self.record).is_taken_over
    }

    fn save_taken_over(&self, is_taken_over: bool) -> Result<()> {
        self.change(|record| record.is_taken_over = is_taken_over)
            .map_err(|it| failed(&self.name, "be noted", it))
    }

    async fn ask_apps_to_close(&self) -> Result<()> {
        let asked = self.finder.display.on_x11(|server| server.ask_all_to_close()).await?;
        *lock(&self.closing) = asked.unwrap_or_default();
        Ok(())
    }

    async fn end(&self) -> Result<()> {
        let has_a_display = self.runs(lock(&self.record).pids.display);
        let open = if has_a_display { self.processes_with_windows().await } else { Vec::new() };
        // They may still be writing their settings.
        let mut known = std::mem::take(&mut *lock(&self.closing));
        known.retain(|it| !open.contains(it));
        wait_for_exit(&known).await;
        known.extend(open);
        // One may start another as it ends.
        for signal in [Signal::TERM, Signal::KILL, Signal::KILL] {
            let mut pids = self.session.processes();
            pids.extend(
                known.iter().filter(|it| is_running(it) && it.pid != std::process::id()).map(|it| it.pid),
            );
            let with_its_start = |pid| Some(Process { pid, started: process::start_time(pid)? });
            known = process::with_descendants(pids).into_iter().filter_map(with_its_start).collect();
            for pid in known.iter().filter_map(|it| Pid::from_raw(it.pid.cast_signed())) {
                let _ = kill_process(pid, signal);
            }
            wait_for_exit(&known).await;
        }
        for folder in [&self.session.scratch, &self.folders.record] {
            match fs::remove_dir_all(folder) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(failed(&self.name, &format!("remove {}", folder.display()), error));
                }
                _ => {}
            }
        }
        // It goes only if no app has made a profile.
        let _ = fs::remove_dir(&self.folders.profiles);
        Ok(())
    }

    async fn connect_viewer(&self) -> Result<Box<dyn VncStream>> {
        let stream = UnixStream::connect(self.session.scratch.join(parts::VNC_SOCKET)).await;
        Ok(Box::new(stream.map_err(|error| failed(&self.name, "be shown", error))?))
    }
}
