//! Installed apps: the Start menu's shortcuts, and the packaged apps, which have none.

use std::{
    fs,
    path::{Path, PathBuf},
    ptr,
};

use foreclick_core::{apps::installed::Installed, desktop::App};
use windows::{
    Win32::{System::Com::*, UI::Shell::*},
    core::{GUID, HSTRING, Interface, PWSTR},
};

use super::text_in;
use crate::{
    commands::{find_program, launch::Entry},
    identity,
    windows::meaning::classes::arguments,
};

const MAX_FOLDER_DEPTH: usize = 4;

/// # Safety
/// `text` is terminated, and the shell has handed it over.
unsafe fn taken(text: PWSTR) -> Option<String> {
    // SAFETY: as above.
    unsafe {
        let copy = text.to_string();
        CoTaskMemFree(Some(text.0.cast()));
        copy.ok()
    }
}

fn known_folder(id: &GUID) -> Option<PathBuf> {
    // SAFETY: on success the text is ours.
    unsafe { taken(SHGetKnownFolderPath(id, KF_FLAG_DEFAULT, None).ok()?) }.map(PathBuf::from)
}

fn shortcuts_in(folder: &Path, depth: usize) -> Vec<Entry> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let read = |file: PathBuf| match file.extension() {
        Some(ending) if ending.eq_ignore_ascii_case("lnk") => shortcut(&file).into_iter().collect(),
        _ if depth < MAX_FOLDER_DEPTH => shortcuts_in(&file, depth + 1),
        _ => Vec::new(),
    };
    files.flat_map(read).collect()
}

/// Only one that leads to a program on a drive. Looking at any other path can reach out to another machine.
fn shortcut(file: &Path) -> Option<Entry> {
    let [mut target, mut line, mut folder] = [[0; 2_048]; 3];
    // SAFETY: each slice carries its length, and the details of the target may be left out.
    unsafe {
        let link: IShellLinkW = CoCreateInstance(&ShellLink, None, CLSCTX_INPROC_SERVER).ok()?;
        link.cast::<IPersistFile>().ok()?.Load(&HSTRING::from(file), STGM_READ).ok()?;
        link.GetPath(&mut target, ptr::null_mut(), 0).ok()?;
        link.GetArguments(&mut line).ok()?;
        link.GetWorkingDirectory(&mut folder).ok()?;
    }
    let on_a_drive = |path: &[u16]| Some(text_in(path)).filter(|path| path.get(1..3) == Some(r":\"));
    let (program, line) = (find_program(&on_a_drive(&target)?)?, text_in(&line));
    let mut command = vec![program.to_str()?.to_owned()];
    let app = identity::app(&program, &[command.clone(), arguments(&line)].concat(), None);
    // With arguments, one program can be several apps.
    let is_the_program = line.is_empty() || app.program != command[0];
    command.extend((!line.is_empty()).then_some(line));
    let installed = Installed {
        id: file.to_str()?.to_owned(),
        name: file.file_stem()?.to_str()?.to_owned(),
        other_names: is_the_program.then(|| app.name.clone()).into_iter().collect(),
        generic_names: Vec::new(),
        window_names: is_the_program.then(|| app.program.clone()).into_iter().collect(),
        app,
        command,
    };
    Some(Entry { installed, folder: on_a_drive(&folder).map(PathBuf::from).filter(|folder| folder.is_dir()) })
}

/// Explorer starts each by its id, which is its package's family, `!` and its own name.
fn packaged() -> Option<Vec<Entry>> {
    let explorer = known_folder(&FOLDERID_Windows)?.join("explorer.exe").to_str()?.to_owned();
    // SAFETY: both take constants.
    let items: IEnumShellItems = unsafe {
        let folder: IShellItem = SHGetKnownFolderItem(&FOLDERID_AppsFolder, KF_FLAG_DEFAULT, None).ok()?;
        folder.BindToHandler(None, &BHID_EnumItems).ok()?
    };
    let next = || {
        let mut item = [None];
        // SAFETY: the slice carries its length. At the end it stays empty.
        unsafe { items.Next(&mut item, None) }.ok()?;
        item[0].take()
    };
    let read = |item: IShellItem| {
        // SAFETY: on success the text is ours.
        let text = |kind: SIGDN| unsafe { taken(item.GetDisplayName(kind).ok()?) };
        let id = text(SIGDN_PARENTRELATIVEPARSING)?;
        id.chars().all(|it| it.is_ascii_alphanumeric() || "._-!".contains(it)).then_some(())?;
        let family = id.split_once('!')?.0.to_owned();
        let installed = Installed {
            name: text(SIGDN_NORMALDISPLAY)?,
            app: App { name: family.clone(), program: id.clone(), ..App::default() },
            command: vec![explorer.clone(), format!(r"shell:AppsFolder\{id}")],
            window_names: vec![family],
            id,
            ..Installed::default()
        };
        Some(Entry { installed, folder: None })
    };
    Some(std::iter::from_fn(next).filter_map(read).collect())
}

pub fn all() -> Vec<Entry> {
    // SAFETY: it takes a constant, and is undone below once every object has been dropped.
    let is_started = unsafe { CoInitializeEx(None, COINIT_APARTMENTTHREADED) }.is_ok();
    let folders = [FOLDERID_Programs, FOLDERID_CommonPrograms].into_iter().filter_map(|id| known_folder(&id));
    let mut entries: Vec<Entry> = folders.flat_map(|folder| shortcuts_in(&folder, 0)).collect();
    entries.extend(packaged().into_iter().flatten());
    if is_started {
        // SAFETY: as above.
        unsafe { CoUninitialize() };
    }
    entries
}
