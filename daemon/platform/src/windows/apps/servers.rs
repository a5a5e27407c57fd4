//! The programs that the registry names as automation servers.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use foreclick_core::lock;
use windows::{
    Win32::{Storage::FileSystem::GetLongPathNameW, System::Registry::*},
    core::{HSTRING, Owned, PCWSTR, PWSTR, w},
};

use super::text_in;
use crate::windows::meaning::classes::server_program;

/// There are thousands of classes, and one survey asks for many apps.
const KEPT_FOR: Duration = Duration::from_secs(10);

struct Server {
    program: String,
    name: String,
}

/// A key's default value, with its variables expanded.
fn value(classes: HKEY, key: &str) -> Option<String> {
    let mut text = [0_u16; 1_024];
    let (start, mut size) = (text.as_mut_ptr().cast(), size_of_val(&text) as u32);
    // SAFETY: `size` goes in as the buffer's.
    let read = unsafe {
        RegGetValueW(
            classes,
            &HSTRING::from(key),
            PCWSTR::null(),
            RRF_RT_REG_SZ,
            None,
            Some(start),
            Some(&mut size),
        )
    };
    read.is_ok().then(|| text_in(&text))
}

/// Office registers its programs by their short names.
fn in_full(program: &str) -> String {
    let mut path = [0; 1_024];
    // SAFETY: the slice carries its length. Only a local drive is looked at.
    let is_known = program.contains('~')
        && program.get(1..2) == Some(":")
        && (1..path.len())
            .contains(&(unsafe { GetLongPathNameW(&HSTRING::from(program), Some(&mut path)) } as usize));
    if is_known { text_in(&path) } else { program.to_owned() }
}

fn registered_in(view: REG_SAM_FLAGS) -> Vec<Server> {
    let mut classes = Owned::<HKEY>::default();
    // SAFETY: the key is ours to close.
    if unsafe { RegOpenKeyExW(HKEY_CLASSES_ROOT, w!("CLSID"), None, KEY_READ | view, &mut *classes) }.is_err()
    {
        return Vec::new();
    }
    let class = |index: u32| {
        let (mut name, mut length) = ([0; 256], 256);
        // SAFETY: `length` goes in as the buffer's, which holds any key's name.
        let read = unsafe {
            RegEnumKeyExW(
                *classes,
                index,
                Some(PWSTR(name.as_mut_ptr())),
                &mut length,
                None,
                None,
                None,
                None,
            )
        };
        read.is_ok().then(|| text_in(&name))
    };
    let server = |class: String| {
        let line = value(*classes, &format!(r"{class}\LocalServer32"))?;
        // A class without a name is not meant for scripts.
        let name = ["VersionIndependentProgID", "ProgID"]
            .into_iter()
            .find_map(|key| value(*classes, &format!(r"{class}\{key}")))?;
        Some(Server { program: in_full(server_program(&line)), name })
    };
    (0..).map_while(class).filter_map(server).collect()
}

/// Such as `Excel.Application`.
pub fn names_for(program: &str) -> Vec<String> {
    static KNOWN: Mutex<Option<(Instant, Vec<Server>)>> = Mutex::new(None);
    let mut known = lock(&KNOWN);
    known.take_if(|(read, _)| read.elapsed() > KEPT_FOR);
    let (_, servers) = known.get_or_insert_with(|| {
        (Instant::now(), [KEY_WOW64_64KEY, KEY_WOW64_32KEY].into_iter().flat_map(registered_in).collect())
    });
    let is_it =
        |server: &&Server| !program.is_empty() && server.program.to_lowercase() == program.to_lowercase();
    let mut names: Vec<String> = servers.iter().filter(is_it).map(|server| server.name.clone()).collect();
    names.sort();
    names.dedup();
    names
}
