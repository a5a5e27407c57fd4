//! App bundles: the one around a running program, and those that are installed.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use foreclick_core::apps::installed::Installed;
use objc2::rc::autoreleasepool;
use objc2_core_foundation::{CFBundle, CFURL};
use objc2_foundation::{NSFileManager, NSString};

use crate::{
    commands::launch::Entry,
    identity,
    macos::{
        meaning::dictionary::{self, Command},
        value::Value,
    },
};

const MAX_DICTIONARY_BYTES: u64 = 4 << 20;
const MAX_FOLDER_DEPTH: usize = 2;

pub struct Bundle {
    path: PathBuf,
    info: Value,
}

fn ends_in(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own == ending)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    files.sort();
    files
}

fn read(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|it| it.is_file() && it.len() <= MAX_DICTIONARY_BYTES)?;
    fs::read_to_string(file).ok()
}

impl Bundle {
    fn at(path: &Path) -> Option<Self> {
        let info = CFBundle::info_dictionary_in_directory(Some(&*CFURL::from_directory_path(path)?)).into();
        Some(Self { path: path.to_owned(), info })
    }

    /// From the path that the process itself gives.
    pub fn around(program: &str) -> Option<Self> {
        Self::at(Path::new(program).ancestors().find(|folder| ends_in(folder, "app"))?)
    }

    /// Some apps write a flag as a word.
    pub fn says(&self, key: &'static str) -> bool {
        let value = self.info.entry(key);
        value.is_true()
            || value.text().is_some_and(|word| ["yes", "true", "1"].contains(&&*word.to_lowercase()))
    }

    /// With its file's name: the one that the bundle names, or any that it has.
    pub fn dictionary(&self) -> Option<(String, Vec<Command>)> {
        let named = PathBuf::from(self.info.entry("OSAScriptingDefinition").text().unwrap_or_default());
        let mut files = files_in(&self.path.join("Contents/Resources"));
        files.retain(|file| ends_in(file, "sdef"));
        let file = files.iter().find(|file| file.file_stem() == named.file_stem()).or(files.first())?;
        let commands = dictionary::commands(&read(file)?, |included| read(Path::new(included)))?;
        Some((file.file_name()?.to_str()?.to_owned(), commands))
    }

    fn entry(&self) -> Option<Entry> {
        let (id, plain_name) = (self.path.to_str()?.to_owned(), self.path.file_stem()?.to_str()?.to_owned());
        let program = self.path.join("Contents/MacOS").join(self.info.entry("CFBundleExecutable").text()?);
        let mut app = identity::app(&program.canonicalize().ok()?, &[], None);
        let window_names: Vec<String> =
            self.info.entry("CFBundleIdentifier").text().into_iter().chain([app.program.clone()]).collect();
        app.aliases.extend(window_names.iter().cloned().chain([plain_name.clone()]));
        let shown = autoreleasepool(|_| {
            NSFileManager::defaultManager().displayNameAtPath(&NSString::from_str(&id)).to_string()
        });
        let installed = Installed {
            name: shown.trim_end_matches(".app").to_owned(),
            other_names: vec![plain_name],
            generic_names: Vec::new(),
            command: ["/usr/bin/open", "-a", &id].map(String::from).into(),
            id,
            app,
            window_names,
        };
        (!self.says("LSBackgroundOnly")).then_some(Entry { installed, folder: None })
    }
}

fn installed_in(folder: &Path, depth: usize) -> Vec<Entry> {
    let read = |file: PathBuf| match () {
        () if ends_in(&file, "app") => {
            Bundle::at(&file).and_then(|bundle| bundle.entry()).into_iter().collect()
        }
        () if depth < MAX_FOLDER_DEPTH => installed_in(&file, depth + 1),
        () => Vec::new(),
    };
    files_in(folder).into_iter().flat_map(read).collect()
}

pub fn installed() -> Vec<Entry> {
    let own = env::home_dir().map(|home| home.join("Applications"));
    let shared = ["/Applications", "/System/Applications", "/System/Library/CoreServices/Applications"];
    let folders = own.into_iter().chain(shared.map(PathBuf::from));
    // The rest of its folder is the system's own machinery.
    let finder = Bundle::at(Path::new("/System/Library/CoreServices/Finder.app")).and_then(|it| it.entry());
    folders.flat_map(|folder| installed_in(&folder, 0)).chain(finder).collect()
}
