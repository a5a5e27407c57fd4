//! Installed apps: the Start menu's shortcuts, and the packaged apps, which have none.

use std::{
    fs,
    path::{Path, PathBuf},
    ptr,
};

use foreclick_core::{apps::installed::Installed, desktop::App};
use windows::{
    Win32::{
        Storage::Packaging::Appx::{GetPackagePathByFullName, GetPackagesByPackageFamily},
        System::Com::*,
        UI::Shell::*,
    },
    core::{GUID, HSTRING, Interface, PWSTR},
};

use super::text_in;
use crate::{
    commands::{find_program, launch::Entry},
    identity,
    windows::meaning::{classes::arguments, packages},
};

const MAX_FOLDER_DEPTH: usize = 4;

/// What Explorer opens itself, with the class of the window that is raised if there is one. Their shortcuts have no path.
const OF_THE_SHELL: [(&str, Option<&str>); 3] = [
    ("Microsoft.Windows.Explorer", Some("CabinetWClass")),
    ("Microsoft.Windows.Computer", None),
    ("Microsoft.Windows.ControlPanel", None),
];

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

/// The program of a packaged app, by whose name a rule knows its windows.
fn program_of(family: &str, app: &str) -> Option<String> {
    let (mut names, mut buffer, mut folder) = ([PWSTR::null(); 16], [0; 4_096], [0; 1_024]);
    let (mut count, mut room, mut length) = (names.len() as u32, buffer.len() as u32, folder.len() as u32);
    // SAFETY: each buffer goes with its length, and the names point into `buffer`.
    unsafe {
        let (names_out, buffer_out) = (Some(names.as_mut_ptr()), Some(PWSTR(buffer.as_mut_ptr())));
        GetPackagesByPackageFamily(&HSTRING::from(family), &mut count, names_out, &mut room, buffer_out)
            .ok()
            .ok()?;
        let name = Some(names[0]).filter(|_| count > 0)?;
        GetPackagePathByFullName(name, &mut length, Some(PWSTR(folder.as_mut_ptr()))).ok().ok()?;
    }
    packages::program_in(
        &fs::read_to_string(Path::new(&text_in(&folder)).join("AppxManifest.xml")).ok()?,
        app,
    )
}

/// Who runs for an id of the Apps folder, and what its windows go by.
fn runner_of(id: &str, explorer: &str) -> Option<(App, Vec<String>)> {
    if let Some((_, class)) = OF_THE_SHELL.into_iter().find(|(known, _)| *known == id) {
        return Some((
            identity::app(Path::new(explorer), &[], None),
            class.map(str::to_owned).into_iter().collect(),
        ));
    }
    let (family, own) = id.split_once('!')?;
    let mut aliases = packages::names_of(family);
    if let Some(file) = program_of(family, own) {
        aliases.extend([identity::app(Path::new(&file), &[], None).name, file]);
    }
    Some((
        App { name: family.to_owned(), program: id.to_owned(), aliases, ..App::default() },
        vec![family.to_owned()],
    ))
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
        let (app, window_names) = runner_of(&id, &explorer)?;
        let installed = Installed {
            name: text(SIGDN_NORMALDISPLAY)?,
            app,
            command: vec![explorer.clone(), format!(r"shell:AppsFolder\{id}")],
            window_names,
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
