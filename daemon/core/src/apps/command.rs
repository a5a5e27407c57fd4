//! A program that a client may run: which, where, and how it is talked to.

use std::path::{Path, PathBuf};

use tokio::sync::{mpsc, oneshot};

use crate::{Reason, Result, config::Exec, desktop::App, text::quote, within};

const MAX_ARGUMENTS: usize = 256;
const MAX_LINE_CHARS: usize = 10_000;
const MAX_INPUT_BYTES: usize = 16 << 10;

/// The port that finds programs and folders.
pub trait Programs: Send + Sync {
    /// Finds a program by its path, or by its name on the daemon's own PATH.
    fn find_program(&self, name: &str) -> Option<PathBuf>;

    /// The path with every link resolved.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// The path with every link resolved, if it is a folder's.
    fn real_folder(&self, path: &Path) -> Option<PathBuf>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

impl Size {
    pub fn new(columns: u32, rows: u32) -> Result<Self> {
        Ok(Self {
            columns: within("columns", Some(columns), 2..=1_000, 0)? as u16,
            rows: within("rows", Some(rows), 1..=500, 0)? as u16,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terminal {
    pub size: Size,
    /// For `TERM`.
    pub kind: String,
}

impl Terminal {
    pub fn new(size: Size, kind: Option<String>) -> Result<Self> {
        let kind = kind.unwrap_or_else(|| "xterm".to_owned());
        // It names a file that the program will read.
        if !(1..=40).contains(&kind.len())
            || !kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-+.".contains(&byte))
        {
            return Err(Reason::BadRequest
                .error(format!("{} is not a kind of terminal", quote(&kind)), "Give one such as xterm."));
        }
        Ok(Self { size, kind })
    }
}

/// As a caller gives it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub program: String,
    pub arguments: Vec<String>,
    pub folder: Option<String>,
    pub terminal: Option<Terminal>,
}

/// A request that the configuration allows, with its names looked up.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub request: Request,
    /// Its `program` is the file to start.
    pub app: App,
    /// With no link in it. `None` for a new, empty one.
    pub folder: Option<PathBuf>,
}

/// As a shell would take it, so that where each word ends can be seen. No shell ever gets it.
pub fn spelled(words: &[String]) -> String {
    let spell = |word: &String| {
        let is_bare =
            !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "-_./:=,@%+".contains(it));
        if is_bare { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.iter().map(spell).collect::<Vec<_>>().join(" ")
}

fn name_of(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let is_exe = program.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("exe"));
    name[..name.len() - if is_exe { ".exe".len() } else { 0 }].to_owned()
}

impl Request {
    fn words(&self) -> Vec<String> {
        std::iter::once(&self.program).chain(&self.arguments).cloned().collect()
    }

    /// What can be said without the configuration.
    pub fn check(&self) -> Result<()> {
        if self.program.is_empty() || self.words().iter().chain(&self.folder).any(|word| word.contains('\0'))
        {
            return Err(Reason::BadRequest.error(
                "the program is empty, or a word has a NUL in it",
                "Give a program from `foreclick status`, and its arguments.",
            ));
        }
        if self.arguments.len() > MAX_ARGUMENTS || spelled(&self.words()).chars().count() > MAX_LINE_CHARS {
            return Err(Reason::LimitExceeded.error(
                format!("a command has at most {MAX_ARGUMENTS} arguments and {MAX_LINE_CHARS} characters"),
                "Split it.",
            ));
        }
        Ok(())
    }

    /// Its entry in the allow-list.
    pub fn listing<'a>(&self, exec: &'a Exec, system: &dyn Programs) -> Result<&'a String> {
        let is_it = |allowed: &&String| {
            **allowed == self.program
                || system.find_program(allowed).is_some_and(|file| file == Path::new(&self.program))
        };
        exec.allowed_commands.0.iter().find(is_it).ok_or_else(|| {
            Reason::PolicyDenied.error(
                format!("{} is not among the allowed commands", quote(&self.program)),
                format!(
                    "These are: {}. Only the person can add one, to exec.allowed_commands.",
                    exec.allowed_commands.0.join(", ")
                ),
            )
        })
    }

    pub fn resolve(self, exec: &Exec, system: &dyn Programs) -> Result<Command> {
        let allowed = self.listing(exec, system)?;
        let file = system.find_program(allowed).ok_or_else(|| {
            Reason::NotFound.error(
                format!("the program {} is not on the daemon's PATH", quote(allowed)),
                "Install it, or give its whole path in exec.allowed_commands.",
            )
        })?;
        let names = [name_of(&file), system.real_path(&file).map(|real| name_of(&real)).unwrap_or_default()];
        if names.iter().any(|name| name.to_lowercase().starts_with("foreclick")) {
            return Err(Reason::PolicyDenied.error(
                "Foreclick never runs itself, since a client could then approve",
                "Run it yourself.",
            ));
        }
        Ok(Command {
            app: App {
                name: name_of(&file),
                program: file.to_string_lossy().into_owned(),
                aliases: names.into(),
                ..App::default()
            },
            folder: self.folder_in(exec, system)?,
            request: self,
        })
    }

    fn folder_in(&self, exec: &Exec, system: &dyn Programs) -> Result<Option<PathBuf>> {
        let outside = |folder: &str| {
            Reason::PolicyDenied.error(
                format!("{} is not a folder in a workspace", quote(folder)),
                "`foreclick status` lists the workspaces. Only the person can add one, to exec.workspaces.",
            )
        };
        let Some(first) = exec.workspaces.first() else {
            return self.folder.as_deref().map_or(Ok(None), |folder| Err(outside(folder)));
        };
        let wanted = first.0.join(self.folder.as_deref().unwrap_or_default());
        let workspaces: Vec<PathBuf> =
            exec.workspaces.iter().filter_map(|it| system.real_folder(&it.0)).collect();
        // One answer for what is missing and what is outside, so that neither tells what exists.
        let real =
            system.real_folder(&wanted).filter(|real| workspaces.iter().any(|root| real.starts_with(root)));
        real.map(Some).ok_or_else(|| outside(&wanted.to_string_lossy()))
    }
}

impl Command {
    pub fn line(&self) -> String {
        spelled(&self.request.words())
    }

    pub fn describe_place(&self) -> String {
        let folder = self.folder.as_ref().map_or("an empty folder".into(), |folder| folder.to_string_lossy());
        format!(
            "in {folder}{}",
            if self.request.terminal.is_some() { ", taking whatever the client types" } else { "" }
        )
    }
}

/// For a command in a terminal.
pub enum Feed {
    Input(Vec<u8>),
    Resize(Size),
}

impl Feed {
    pub fn input(bytes: Vec<u8>) -> Result<Self> {
        if bytes.len() > MAX_INPUT_BYTES {
            return Err(Reason::LimitExceeded.error("the input is larger than 16 KiB", "Send it in parts."));
        }
        Ok(Self::Input(bytes))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// A terminal has one stream for both.
    pub is_stderr: bool,
    pub bytes: Vec<u8>,
}

/// A command that has started.
pub struct Job {
    pub output: mpsc::Receiver<Output>,
    pub feed: mpsc::Sender<Feed>,
    /// Dropping this ends it, with everything that it has started.
    pub kill_on_drop: oneshot::Sender<()>,
    /// Its exit code, once all of that has gone.
    pub ended: oneshot::Receiver<i32>,
}
