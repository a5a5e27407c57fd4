//! What is known of a program by its name.

use super::Risk;
use crate::desktop::App;

/// These run whatever they are given.
const INTERPRETERS: &str = "ash awk bash bun busybox cmd cscript csh dash deno doas env fish flatpak gawk gjs java ksh lua
    mawk mshta nice node nohup npx osascript perl php powershell pwsh py python ruby rundll setsid sh snap ssh sudo tclsh tcsh
    timeout wscript wsl xargs zsh";

const DELETERS: &str = "rm rmdir unlink shred dd truncate wipefs mkfs";

/// Whatever their arguments, these change nothing and start nothing.
const HARMLESS: &str =
    "basename cat cut df dirname du echo false free grep head id ls nproc printf ps pwd realpath seq
    sleep stat tail tr true tty uname uptime wc whoami yes";

const SYSTEM_FOLDERS: [&str; 3] = ["/usr/bin/", "/bin/", "c:\\windows\\system32\\"];

/// A version after the name makes no difference.
fn is_among(list: &str, name: &str) -> bool {
    let name = name.to_lowercase();
    let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    list.split_whitespace().any(|known| known == name)
}

/// By its name, or by that of the file that it links to.
pub fn of_program(program: &App) -> Vec<Risk> {
    let has_it = |list: &str| program.aliases.iter().chain([&program.name]).any(|name| is_among(list, name));
    [(DELETERS, Risk::Deletes), (INTERPRETERS, Risk::Terminal)]
        .into_iter()
        .filter_map(|(list, risk)| has_it(list).then_some(risk))
        .collect()
}

/// Only the system's own program of that name is known.
pub fn is_a_harmless_program(program: &App) -> bool {
    let path = program.program.to_lowercase();
    is_among(HARMLESS, &program.name) && SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}
