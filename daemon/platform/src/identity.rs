//! Which app a process is, from its program and its arguments.

use std::{ffi::OsStr, path::Path};

use foreclick_core::{console, desktop::App};

const INTERPRETERS: &[&str] = &[
    "python",
    "pythonw",
    "perl",
    "ruby",
    "rubyw",
    "wish",
    "tclsh",
    "gjs-console",
    "node",
    "java",
    "javaw",
    "mono",
    "electron",
    "dotnet",
    "mshta",
    "wscript",
    "rundll",
    "osascript",
];

const ENDINGS: &[&str] =
    &["py", "pyw", "pl", "rb", "tcl", "js", "mjs", "cjs", "jar", "asar", "exe", "dll", "hta", "vbs", "scpt"];

fn text(part: Option<&OsStr>) -> String {
    part.unwrap_or_default().to_string_lossy().into_owned()
}

/// Without its ending. The last part of a name such as `org.gnome.Characters` is none.
fn name_of_script(script: &Path) -> String {
    let has_an_ending = !text(script.file_stem()).contains('.')
        || ENDINGS.contains(&&*text(script.extension()).to_lowercase());
    text(if has_an_ending { script.file_stem() } else { script.file_name() })
}

/// A process that hides its program, or runs on another machine.
pub fn unknown() -> App {
    App { name: "unknown".to_owned(), ..App::default() }
}

/// `arguments` start with the program's own name. Without its working folder, only a full path names a script.
pub fn app(executable: &Path, arguments: &[String], working_folder: Option<&Path>) -> App {
    let file = text(executable.file_name());
    let is_exe = executable.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("exe"));
    let name = if is_exe { text(executable.file_stem()) } else { file.clone() };
    let is_interpreter = INTERPRETERS
        .contains(&name.to_lowercase().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    let script = || {
        let first = arguments.iter().skip(1).find(|argument| !argument.starts_with('-'))?;
        let path =
            Some(working_folder.unwrap_or(Path::new("")).join(first)).filter(|path| path.is_absolute())?;
        // On Windows, looking at a path can reach out to another machine.
        if cfg!(windows) { Some(path) } else { path.canonicalize().ok().filter(|path| path.is_file()) }
    };
    let mut app = match is_interpreter.then(script).flatten() {
        Some(script) => App {
            name: name_of_script(&script),
            program: text(Some(script.as_os_str())),
            aliases: vec![text(script.file_name()), name],
            ..App::default()
        },
        None if is_interpreter => App { name, ..App::default() },
        None => App { name, program: text(Some(executable.as_os_str())), ..App::default() },
    };
    app.aliases.extend(is_exe.then_some(file));
    let names_profile =
        |argument: &String| argument.replace('\\', "/").contains(&format!("/{}", console::PROFILE));
    App { hosts_console: arguments.iter().any(names_profile), ..app }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(executable: &str, arguments: &[&str]) -> App {
        app(Path::new(executable), &arguments.iter().map(|it| it.to_string()).collect::<Vec<_>>(), None)
    }

    #[test]
    fn a_program_is_named_without_its_exe() {
        let notepad = of("/Windows/Notepad.EXE", &["notepad"]);
        assert!(notepad.is("notepad") && notepad.goes_by("notepad.exe") && !notepad.hosts_console);
        assert!(
            of("/msedge.exe", &["msedge", r"--user-data-dir=C:\a\foreclick-console-profile\msedge.exe"])
                .hosts_console
        );
    }

    #[test]
    fn scripts_of_one_maker_do_not_share_a_name() {
        for (file, name) in [("org.gnome.Characters", "org.gnome.Characters"), ("tool-1.2.jar", "tool-1.2")] {
            assert_eq!(name_of_script(Path::new(file)), name);
        }
    }

    #[test]
    fn an_interpreter_is_its_script_or_no_program_at_all() {
        let script = std::env::current_exe().unwrap();
        let known = of("/Python.app/Python", &["python3", "-B", script.to_str().unwrap()]);
        assert_eq!(Some(known.name.as_ref()), script.file_stem());
        let unknown = of("/bin/pythonw.exe", &["pythonw", "Cargo.toml"]);
        assert_eq!((unknown.name.as_str(), unknown.program.as_str()), ("pythonw", ""));
    }
}
