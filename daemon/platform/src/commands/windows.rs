//! A command on Windows, in a job object, with pipes or a pseudoconsole. Closing the job ends all that is in
//! it, so nothing outlives the daemon either.

#![allow(unsafe_code)]

use std::{
    ffi::{OsStr, c_void},
    io::{self, PipeReader, PipeWriter, Read, Write},
    os::windows::{
        ffi::OsStrExt,
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
    },
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use foreclick_core::apps::command::{Command, Feed, Output, Size};
use tokio::{sync::mpsc, task::spawn_blocking, time::timeout};
use windows::{
    Win32::{
        Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation},
        System::{Console::*, JobObjects::*, Threading::*},
    },
    core::{HSTRING, PCWSTR, PWSTR},
};

use super::{CHUNK_BYTES, Ends, environment};
use crate::windows::meaning::classes::command_line;

/// How long the last output has to come.
const GRACE: Duration = Duration::from_secs(2);

/// Never a batch file, whose arguments `cmd` would read as commands.
pub fn as_program(mut file: PathBuf) -> Option<PathBuf> {
    if !file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("exe")) {
        file.as_mut_os_string().push(".exe");
    }
    file.is_file().then_some(file)
}

/// Only on a drive: looking at any other path can reach out to another machine.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let on_a_drive = |path: &Path| {
        let plain = path.to_str()?.trim_start_matches(r"\\?\");
        matches!(plain.get(1..3), Some(r":\" | ":/")).then(|| PathBuf::from(plain))
    };
    on_a_drive(&on_a_drive(path)?.canonicalize().ok()?)
}

fn raw(handle: &impl AsRawHandle) -> HANDLE {
    HANDLE(handle.as_raw_handle())
}

struct Console(HPCON);

fn corner(Size { columns, rows }: Size) -> COORD {
    COORD { X: columns.cast_signed(), Y: rows.cast_signed() }
}

impl Drop for Console {
    fn drop(&mut self) {
        let console = self.0;
        // SAFETY: it is closed once. That waits until its output has been read.
        thread::spawn(move || unsafe { ClosePseudoConsole(console) });
    }
}

/// What the command's standard streams are.
enum Streams {
    Pipes([HANDLE; 3]),
    Console(HPCON),
}

fn job() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    // SAFETY: the handle is ours, and the size is that of the structure that is named.
    unsafe {
        let job = OwnedHandle::from_raw_handle(CreateJobObjectW(None, PCWSTR::null())?.0);
        let (start, size) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
        SetInformationJobObject(raw(&job), JobObjectExtendedLimitInformation, start, size)?;
        Ok(job)
    }
}

/// It is in the job before it runs, so that nothing that it starts is outside.
fn spawn(command: &Command, folder: &Path, streams: &Streams, job: &OwnedHandle) -> io::Result<OwnedHandle> {
    let words = std::iter::once(&command.app.program).chain(&command.request.arguments);
    let mut line: Vec<u16> = command_line(words).encode_utf16().chain([0]).collect();
    let mut variables = environment(command);
    variables.sort_by_key(|(name, _)| name.to_uppercase());
    let pairs = variables
        .iter()
        .flat_map(|(name, value)| [OsStr::new(name), OsStr::new("="), value, OsStr::new("\0")]);
    let block: Vec<u16> = pairs.flat_map(OsStr::encode_wide).chain([0, 0]).collect();
    let (attribute, value, size, handles, window) = match streams {
        Streams::Pipes(pipes) => (
            PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
            pipes.as_ptr().cast(),
            size_of_val(pipes),
            *pipes,
            CREATE_NO_WINDOW,
        ),
        // Null ones, or it would get the daemon's own streams in place of the console's.
        Streams::Console(console) => (
            PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE,
            console.0 as *const c_void,
            size_of::<HPCON>(),
            [HANDLE::default(); 3],
            PROCESS_CREATION_FLAGS(0),
        ),
    };
    // Aligned, and far larger than a list of one attribute.
    let mut list = [0_usize; 64];
    let mut startup = STARTUPINFOEXW {
        lpAttributeList: LPPROC_THREAD_ATTRIBUTE_LIST(list.as_mut_ptr().cast()),
        ..STARTUPINFOEXW::default()
    };
    startup.StartupInfo = STARTUPINFOW {
        cb: size_of::<STARTUPINFOEXW>() as u32,
        dwFlags: STARTF_USESTDHANDLES,
        hStdInput: handles[0],
        hStdOutput: handles[1],
        hStdError: handles[2],
        ..STARTUPINFOW::default()
    };
    let flags = window | CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    let mut made = PROCESS_INFORMATION::default();
    // SAFETY: every buffer is terminated or sized, and outlives the calls. The two handles are then ours.
    unsafe {
        InitializeProcThreadAttributeList(Some(startup.lpAttributeList), 1, None, &mut size_of_val(&list))?;
        let created = UpdateProcThreadAttribute(
            startup.lpAttributeList,
            0,
            attribute as usize,
            Some(value),
            size,
            None,
            None,
        )
        .and_then(|()| {
            CreateProcessW(
                &HSTRING::from(&command.app.program),
                Some(PWSTR(line.as_mut_ptr())),
                None,
                None,
                matches!(streams, Streams::Pipes(_)),
                flags,
                Some(block.as_ptr().cast()),
                &HSTRING::from(folder),
                (&raw const startup).cast(),
                &mut made,
            )
        });
        DeleteProcThreadAttributeList(startup.lpAttributeList);
        created?;
        let [process, thread] = [made.hProcess, made.hThread].map(|it| OwnedHandle::from_raw_handle(it.0));
        AssignProcessToJobObject(raw(job), raw(&process))
            .inspect_err(|_| drop(TerminateProcess(raw(&process), 1)))?;
        ResumeThread(raw(&thread));
        Ok(process)
    }
}

pub(super) fn start(command: &Command, folder: &Path, ends: Ends) -> io::Result<()> {
    let Ends { output, feed, kill_on_drop, ended, scratch } = ends;
    let (job, stdin, stdout, stderr) = (job()?, io::pipe()?, io::pipe()?, io::pipe()?);
    let pipes = [raw(&stdin.0), raw(&stdout.1), raw(&stderr.1)];
    let console = match &command.request.terminal {
        // SAFETY: it keeps copies of the handles.
        Some(terminal) => Some(Arc::new(Console(unsafe {
            CreatePseudoConsole(corner(terminal.size), pipes[0], pipes[1], 0)
        }?))),
        None => {
            // SAFETY: this only changes a flag of handles that are ours.
            pipes.into_iter().try_for_each(|pipe| unsafe {
                SetHandleInformation(pipe, HANDLE_FLAG_INHERIT.0, HANDLE_FLAG_INHERIT)
            })?;
            None
        }
    };
    let streams = console.as_ref().map_or(Streams::Pipes(pipes), |console| Streams::Console(console.0));
    let process = spawn(command, folder, &streams, &job)?;
    let readers = [(stdout.0, false), (stderr.0, true)].map(|(source, is_stderr)| {
        let output = output.clone();
        spawn_blocking(move || read_all(source, is_stderr, &output))
    });
    if let Some(console) = console.as_ref().map(Arc::downgrade) {
        thread::spawn(move || write_all(stdin.1, feed, &console));
    }
    tokio::spawn(async move {
        let mut exit = spawn_blocking(move || exit_code(&process));
        let code = tokio::select! {
            code = &mut exit => code.ok(),
            _ = kill_on_drop => None,
        };
        // SAFETY: the job is ours.
        let _ = unsafe { TerminateJobObject(raw(&job), 1) };
        drop(console);
        let _ = timeout(GRACE, futures_util::future::join_all(readers)).await;
        drop(scratch);
        let _ = ended.send(code.unwrap_or(1));
    });
    Ok(())
}

fn exit_code(process: &OwnedHandle) -> i32 {
    let mut code = 1;
    // SAFETY: the handle is alive, and the second call writes one number.
    unsafe {
        WaitForSingleObject(raw(process), INFINITE);
        let _ = GetExitCodeProcess(raw(process), &mut code);
    }
    code.cast_signed()
}

fn read_all(mut source: PipeReader, is_stderr: bool, output: &mpsc::Sender<Output>) {
    let mut bytes = vec![0; CHUNK_BYTES];
    while let Ok(count @ 1..) = source.read(&mut bytes) {
        // A command that is being ended must not be left stuck in a write.
        let _ = output.blocking_send(Output { is_stderr, bytes: bytes[..count].to_vec() });
    }
}

fn write_all(
    mut input: PipeWriter,
    mut feed: mpsc::Receiver<Feed>,
    console: &std::sync::Weak<Console>,
) -> Option<()> {
    loop {
        match feed.blocking_recv()? {
            Feed::Input(bytes) => input.write_all(&bytes).ok()?,
            Feed::Resize(size) => {
                let console = console.upgrade()?;
                // SAFETY: it is open for as long as it is held.
                unsafe { ResizePseudoConsole(console.0, corner(size)) }.ok()?;
            }
        }
    }
}
