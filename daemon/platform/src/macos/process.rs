//! Who a process is.

use std::{
    ffi::{OsStr, c_char},
    fs,
    mem::MaybeUninit,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
    ptr,
};

use foreclick_core::desktop::{Ancestry, App, Process};
use objc2::rc::autoreleasepool;
use objc2_app_kit::{NSApplicationActivationPolicy, NSRunningApplication};

use super::meaning::arguments;
use crate::identity;

const DOCK: &str = "/System/Library/CoreServices/Dock.app";

/// # Safety
/// `T` is the plain structure that `flavour` names.
unsafe fn info<T>(pid: u32, flavour: i32) -> Option<T> {
    let (mut info, size) = (MaybeUninit::<T>::zeroed(), size_of::<T>() as i32);
    // SAFETY: the buffer has that size, and is used only if all of it was written.
    unsafe {
        (libc::proc_pidinfo(pid.cast_signed(), flavour, 0, info.as_mut_ptr().cast(), size) == size)
            .then(|| info.assume_init())
    }
}

fn path(letters: &[c_char]) -> PathBuf {
    let bytes: Vec<u8> = letters.iter().map(|letter| *letter as u8).take_while(|byte| *byte != 0).collect();
    OsStr::from_bytes(&bytes).into()
}

fn executable(pid: u32) -> Option<PathBuf> {
    let mut letters = [0; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the buffer has that size.
    let length =
        unsafe { libc::proc_pidpath(pid.cast_signed(), letters.as_mut_ptr().cast(), letters.len() as u32) };
    (length > 0).then(|| path(&letters))
}

fn command_line(pid: u32) -> Option<Vec<String>> {
    let (mut name, mut size) = ([libc::CTL_KERN, libc::KERN_PROCARGS2, pid.cast_signed()], 0);
    // SAFETY: the buffer is null, to ask for the size, or has the size that is given.
    let mut ask = |buffer: *mut u8, size: &mut usize| unsafe {
        libc::sysctl(name.as_mut_ptr(), 3, buffer.cast(), size, ptr::null_mut(), 0) == 0
    };
    ask(ptr::null_mut(), &mut size).then_some(())?;
    // With too little room, the kernel gives the end of the block and not its start.
    size += 4_096;
    let mut block = vec![0; size];
    ask(block.as_mut_ptr(), &mut size).then(|| arguments::parse(block.get(..size)?))?
}

/// One that has ended, or is another user's, has started at 0.
pub fn current(pid: u32) -> Process {
    // SAFETY: the flavour names this structure.
    let info = unsafe { info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO) };
    Process { pid, started: info.map_or(0, |info| info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec) }
}

fn registered<T>(pid: u32, ask: impl FnOnce(&NSRunningApplication) -> Option<T>) -> Option<T> {
    autoreleasepool(|_| {
        ask(&*NSRunningApplication::runningApplicationWithProcessIdentifier(pid.cast_signed())?)
    })
}

/// Chromium runs from a clone of its bundle, in which its program is a hard link to the installed one.
fn original_of(pid: u32, executable: PathBuf) -> PathBuf {
    let inode = |file: &Path| fs::metadata(file).ok().map(|it| (it.dev(), it.ino()));
    if !executable.to_string_lossy().contains(".code_sign_clone/") {
        return executable;
    }
    let bundle = registered(pid, |app| Some(PathBuf::from(app.bundleURL()?.path()?.to_string())));
    let installed =
        bundle.zip(executable.file_name()).map(|(bundle, name)| bundle.join("Contents/MacOS").join(name));
    installed.filter(|file| inode(file).is_some() && inode(file) == inode(&executable)).unwrap_or(executable)
}

pub fn identify(pid: u32) -> (Process, App) {
    // SAFETY: the flavour names this structure.
    let folders = unsafe { info::<libc::proc_vnodepathinfo>(pid, libc::PROC_PIDVNODEPATHINFO) };
    let folder = folders.map(|folders| path(folders.pvi_cdir.vip_path.as_flattened()));
    let mut app = executable(pid).map_or_else(identity::unknown, |executable| {
        identity::app(
            &original_of(pid, executable),
            &command_line(pid).unwrap_or_default(),
            folder.as_deref(),
        )
    });
    app.aliases.extend(registered(pid, |app| Some(app.bundleIdentifier()?.to_string())));
    (current(pid), app)
}

pub fn has_dock_icon(pid: u32) -> bool {
    registered(pid, |app| Some(app.activationPolicy())) == Some(NSApplicationActivationPolicy::Regular)
}

pub fn is_of_the_dock(pid: u32) -> bool {
    executable(pid).is_some_and(|path| path.starts_with(DOCK))
}

/// It draws the Open and Save panels of every app.
pub fn is_the_panel_service(pid: u32) -> bool {
    executable(pid).is_some_and(|path| {
        path.starts_with("/System/Library") && path.ends_with("com.apple.appkit.xpc.openAndSavePanelService")
    })
}

/// Whether launchd has started this process, so that its permissions are its own and not a terminal's.
pub fn is_the_service() -> bool {
    std::env::var("XPC_SERVICE_NAME").is_ok_and(|label| label.starts_with("local.foreclick"))
}

/// This answers for another user's process too, such as the `login` in a terminal.
fn parent(pid: u32) -> Option<u32> {
    // SAFETY: the flavour names this structure.
    Some(unsafe { info::<libc::proc_bsdshortinfo>(pid, libc::PROC_PIDT_SHORTBSDINFO) }?.pbsi_ppid)
}

fn pids() -> impl Iterator<Item = u32> {
    // More than the system allows processes.
    let mut pids = vec![0_u32; 100_000];
    // SAFETY: the buffer has that size. It returns how many it has written.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as i32) };
    pids.into_iter().take(count.max(0) as usize).filter(|pid| *pid > 0)
}

/// Each process with its parent. Orphans go to launchd, so those in the caller's own session count as its children.
pub fn parents() -> Vec<(u32, u32)> {
    let own = std::process::id();
    // SAFETY: it takes a plain number.
    let is_adopted =
        |pid: u32| pid != own && unsafe { libc::getsid(pid.cast_signed()) }.cast_unsigned() == own;
    pids()
        .filter_map(|pid| parent(pid).map(|parent| (pid, if is_adopted(pid) { own } else { parent })))
        .collect()
}

pub fn of_this_user() -> Vec<(Process, App)> {
    pids()
        .filter(|pid| current(*pid).started != 0)
        .map(identify)
        .filter(|(_, app)| *app != identity::unknown())
        .collect()
}

/// The overlay is the daemon's only child with a window.
pub fn is_the_overlay(pid: u32) -> bool {
    parent(pid) == Some(std::process::id())
        && executable(pid).is_some_and(|path| path.ends_with("foreclick-overlay"))
}

pub fn ancestry(pid: u32) -> Ancestry {
    let line = std::iter::successors(Some(pid), |pid| parent(*pid).filter(|parent| *parent > 1)).take(64);
    let name = |pid: u32| Some(executable(pid)?.file_name()?.to_string_lossy().into_owned());
    Ancestry(line.map(|pid| (pid, name(pid).unwrap_or_default())).collect())
}
