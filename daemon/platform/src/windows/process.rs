//! Who a process is, and whether it outranks this one.

use std::{collections::HashMap, path::Path};

use foreclick_core::{
    Reason, Result,
    desktop::{Ancestry, App, Process, Window},
    text::quote,
};
use windows::{
    Wdk::System::Threading::{NtQueryInformationProcess, ProcessCommandLineInformation},
    Win32::{
        Foundation::{FILETIME, HANDLE, UNICODE_STRING},
        Security::*,
        Storage::Packaging::Appx::GetPackageFamilyName,
        System::{Diagnostics::ToolHelp::*, Threading::*},
    },
    core::{Owned, PWSTR},
};

use super::{
    meaning::{classes::arguments, packages},
    window::Hwnd,
};
use crate::identity;

/// Of a path or a command line, in UTF-16 units.
const MAX_TEXT: usize = 32_768;

struct Opened(Owned<HANDLE>);

impl Opened {
    fn new(pid: u32) -> Option<Self> {
        // SAFETY: the handle is ours to close.
        unsafe { Some(Self(Owned::new(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid).ok()?))) }
    }

    fn started(&self) -> Option<u64> {
        let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
        // SAFETY: it writes four times.
        unsafe { GetProcessTimes(*self.0, &mut created, &mut exited, &mut kernel, &mut user) }.ok()?;
        Some(u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime))
    }

    fn executable(&self) -> Option<String> {
        let (mut path, mut length) = (vec![0; MAX_TEXT], MAX_TEXT as u32);
        // SAFETY: `length` goes in as the buffer's, and comes out as the text's.
        unsafe {
            QueryFullProcessImageNameW(*self.0, PROCESS_NAME_WIN32, PWSTR(path.as_mut_ptr()), &mut length)
        }
        .ok()?;
        Some(String::from_utf16_lossy(&path[..length as usize]))
    }

    fn command_line(&self) -> Option<String> {
        // Aligned for the header, which the text follows.
        let mut buffer = vec![0_u64; MAX_TEXT / 4 + 4];
        let (start, size) = (buffer.as_mut_ptr(), size_of_val(buffer.as_slice()) as u32);
        // SAFETY: on success the buffer starts with a UNICODE_STRING that points into the buffer.
        unsafe {
            NtQueryInformationProcess(*self.0, ProcessCommandLineInformation, start.cast(), size, &mut 0)
                .ok()
                .ok()?;
            let text = Some(*start.cast::<UNICODE_STRING>()).filter(|text| !text.Buffer.is_null())?;
            Some(String::from_utf16_lossy(std::slice::from_raw_parts(
                text.Buffer.0,
                usize::from(text.Length) / 2,
            )))
        }
    }

    /// `None` unless it is a packaged app.
    fn package_family(&self) -> Option<String> {
        let (mut name, mut length) = ([0; 256], 256);
        // SAFETY: `length` goes in as the buffer's, and comes out as the text's with its terminator.
        unsafe { GetPackageFamilyName(*self.0, &mut length, Some(PWSTR(name.as_mut_ptr()))) }.ok().ok()?;
        Some(String::from_utf16_lossy(name.get(..length.checked_sub(1)? as usize)?))
    }

    fn integrity_level(&self) -> Option<u32> {
        // Aligned for the pointer in it, and larger than any SID.
        let (mut token, mut label) = (Owned::<HANDLE>::default(), [0_usize; 32]);
        let (start, size) = (label.as_mut_ptr(), size_of_val(&label) as u32);
        // SAFETY: the SID points into `label`, and its last part is the level.
        unsafe {
            OpenProcessToken(*self.0, TOKEN_QUERY, &mut *token).ok()?;
            GetTokenInformation(*token, TokenIntegrityLevel, Some(start.cast()), size, &mut 0).ok()?;
            let sid = (*start.cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid;
            Some(*GetSidSubAuthority(sid, (*GetSidSubAuthorityCount(sid)).checked_sub(1)?.into()))
        }
    }
}

pub fn current(pid: u32) -> Process {
    Process { pid, started: Opened::new(pid).and_then(|process| process.started()).unwrap_or(0) }
}

pub fn identify(pid: u32) -> (Process, App) {
    let app = Opened::new(pid).and_then(|process| {
        let arguments = arguments(&process.command_line().unwrap_or_default());
        let mut app = identity::app(Path::new(&process.executable()?), &arguments, None);
        app.aliases.extend(process.package_family().iter().flat_map(|family| packages::names_of(family)));
        Some(app)
    });
    (current(pid), app.unwrap_or_else(identity::unknown))
}

/// Windows drops input to a process of a higher level without a word, and hides its controls.
pub fn check_not_elevated(window: &Window) -> Result<()> {
    check_within_reach(window.process, &window.app)
}

/// The same for an app that may have no window.
pub fn check_within_reach(process: Process, app: &App) -> Result<()> {
    let level = |pid: u32| Opened::new(pid)?.integrity_level();
    let name = quote(&app.name);
    match level(process.pid).zip(level(std::process::id())) {
        Some((theirs, ours)) if theirs <= ours => Ok(()),
        _ if current(process.pid) != process => Err(Reason::FocusDrift.drift(format!("{name} has ended"))),
        _ => Err(Reason::Unsupported.error(
            format!("{name} runs as an administrator or as another user, so Windows keeps it out of reach"),
            "Start the app without elevation.",
        )),
    }
}

/// Each process's parent and name.
fn processes() -> Option<HashMap<u32, (u32, String)>> {
    let mut entry =
        PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..PROCESSENTRY32W::default() };
    let mut all = HashMap::new();
    // SAFETY: the snapshot is ours to close, and the entry says its own size.
    unsafe {
        let snapshot = Owned::new(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0).ok()?);
        let mut found = Process32FirstW(*snapshot, &mut entry);
        while found.is_ok() {
            let name = String::from_utf16_lossy(entry.szExeFile.split(|unit| *unit == 0).next()?);
            all.insert(entry.th32ProcessID, (entry.th32ParentProcessID, name));
            found = Process32NextW(*snapshot, &mut entry);
        }
    }
    Some(all)
}

/// Those that this user may ask about.
pub fn within_reach() -> Vec<(Process, App)> {
    let pids = processes().unwrap_or_default().into_keys();
    pids.map(identify).filter(|(_, app)| *app != identity::unknown()).collect()
}

pub fn ancestry(pid: u32) -> Ancestry {
    let all = processes().unwrap_or_default();
    // A parent's pid stays on record after its end, and may be a younger process's by now.
    let parent = |child: &Process| {
        Some(current(all.get(&child.pid)?.0)).filter(|parent| (1..=child.started).contains(&parent.started))
    };
    let line = std::iter::successors(Some(current(pid)), parent).take(64);
    let named = line.filter_map(|process| Some((process.pid, all.get(&process.pid)?.1.clone())));
    // Explorer starts most programs, and none of them runs in its windows.
    let mut line: Vec<_> = named.take_while(|(_, name)| !name.eq_ignore_ascii_case("explorer.exe")).collect();
    // The default terminal is no ancestor of its shell, but owns the hidden window of the shell's console.
    let is_its_console = |window: &Hwnd| {
        line.iter().any(|(pid, _)| *pid == window.pid()) && window.class() == "PseudoConsoleWindow"
    };
    let terminals: Vec<Hwnd> =
        Hwnd::all().into_iter().filter(is_its_console).filter_map(Hwnd::owner).collect();
    line.extend(
        terminals.iter().filter_map(|window| Some((window.pid(), all.get(&window.pid())?.1.clone()))),
    );
    Ancestry(line)
}
