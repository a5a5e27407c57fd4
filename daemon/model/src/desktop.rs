//! Top-level windows, the apps behind them, and which one a caller means.

use crate::{Reason, Result, crypto, geometry::Rect, text::quote};

const TERMINALS: &[&str] = &[
    "alacritty",
    "cmd",
    "conhost",
    "console",
    "consolewindowclass",
    "cool-retro-term",
    "foot",
    "ghostty",
    "guake",
    "hyper",
    "iterm2",
    "kgx",
    "kitty",
    "konsole",
    "mintty",
    "powershell",
    "powershell_ise",
    "ptyxis",
    "putty",
    "pwsh",
    "rxvt",
    "sakura",
    "st",
    "tabby",
    "terminator",
    "terminology",
    "tilda",
    "tilix",
    "urxvt",
    "warp",
    "yakuake",
];

/// What people type is often a script that starts a program with such an ending, as with soffice and firefox.
const ENDINGS: [&str; 3] = [".bin", "-bin", "-esr"];

/// An app's name as people know it.
pub fn short_name(name: &str) -> String {
    let name = name.to_lowercase();
    ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

/// Every name that means the same app, in lower case.
pub fn spellings(name: &str) -> Vec<String> {
    let short = short_name(name);
    [""].iter().chain(&ENDINGS).map(|ending| format!("{short}{ending}")).collect()
}

/// Who a process is. Only `aliases` holds anything that a window can claim for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct App {
    /// The program's file name; for an interpreter, the script's.
    pub name: String,
    /// That file's path; empty if the process does not tell which program it runs.
    pub program: String,
    /// Window classes and desktop names: good for finding and for denying, never for allowing.
    pub aliases: Vec<String>,
    /// It is the browser that was started for the console.
    pub hosts_console: bool,
}

impl App {
    pub fn is(&self, name_or_path: &str) -> bool {
        let fits = short_name(&self.name) == short_name(name_or_path) || self.program == name_or_path;
        fits && !name_or_path.is_empty()
    }

    pub fn goes_by(&self, name: &str) -> bool {
        // Windows and macOS have many ways to write one path.
        let plain = |text: &str| text.to_lowercase().replace('\\', "/");
        let mut names = self.aliases.iter().chain([&self.program]);
        self.is(name) || (!name.is_empty() && names.any(|own| plain(own) == plain(name)))
    }

    /// These file managers leave the files of an icon view out of their trees.
    pub fn draws_its_icons(&self) -> bool {
        ["thunar", "nemo", "pcmanfm"].iter().any(|name| self.is(name))
    }

    pub fn is_terminal(&self) -> bool {
        std::iter::once(&self.name).chain(&self.aliases).map(|name| name.to_lowercase()).any(|name| {
            let name = name.trim_end_matches("-gui").trim_end_matches(".exe");
            name.contains("terminal") || name.ends_with("term") || TERMINALS.contains(&name)
        })
    }
}

/// A pid alone can be reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WindowId(pub u64);

impl WindowId {
    pub fn parse(text: &str) -> Result<Self> {
        let number = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16));
        number.map(Self).map_err(|_| {
            Reason::BadRequest
                .error(format!("{} is not a window id", quote(text)), "Take one from `foreclick windows`.")
        })
    }
}

impl std::fmt::Display for WindowId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub id: WindowId,
    pub process: Process,
    pub app: App,
    pub title: String,
    /// Without the window manager's frame and without shadows.
    pub bounds: Rect,
    /// The window that this one is a dialog of.
    pub owner: Option<WindowId>,
    pub focused: bool,
    pub modal: bool,
    /// It is modal for its owner alone.
    pub is_sheet: bool,
    pub minimized: bool,
    /// A panel or a dock, which takes clicks without ever having the focus.
    pub is_dock: bool,
    /// The desktop does not tell where it is, so its boxes are from its own corner.
    pub is_unplaced: bool,
    /// Nothing would tell where a menu of it has opened.
    pub hides_menus: bool,
    /// Its shortcuts take Command, which is then not a key of the window manager.
    pub has_command_key: bool,
    /// The system draws it over every other program's windows, the overlay's too.
    pub hides_the_overlay: bool,
    /// Where the menus and drop-down lists are that it has open.
    pub menus: Vec<Rect>,
    /// Its popups that take clicks but leave the keys to it, such as a list of suggestions.
    pub panels: Vec<Rect>,
}

impl Window {
    /// What to outline to mark all of it. Empty if it is not known to be on the screen.
    pub fn frame(&self) -> Rect {
        if self.minimized || self.is_unplaced { Rect::default() } else { self.bounds }
    }

    /// An open menu holds the keyboard.
    pub fn menu_open(&self) -> bool {
        !self.menus.is_empty()
    }

    pub fn takes_input(&self) -> bool {
        (self.focused || self.is_dock) && !self.minimized
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.id, self.process, &self.app.program) == (other.id, other.process, &other.app.program)
    }

    pub fn focus_hash(&self) -> String {
        focus_hash(self.id, self.process)
    }

    /// Titles stay out of this, since a password manager's can be private.
    pub fn describe(&self) -> String {
        format!("a window of {}", quote(&self.app.name))
    }
}

/// A running app, with the window that is meant, if it has any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AppInstance {
    pub process: Process,
    pub app: App,
    pub window: Option<Window>,
}

impl AppInstance {
    pub fn focus_hash(&self) -> String {
        focus_hash(self.window.as_ref().map(|window| window.id).unwrap_or_default(), self.process)
    }
}

fn focus_hash(window: WindowId, process: Process) -> String {
    crypto::digest(&[&window.to_string(), &process.pid.to_string(), &process.started.to_string()])
}

impl From<Window> for AppInstance {
    fn from(window: Window) -> Self {
        Self { process: window.process, app: window.app.clone(), window: Some(window) }
    }
}

/// A process and those that started it, as pids and program names.
#[derive(Clone, Debug, Default)]
pub struct Ancestry(pub Vec<(u32, String)>);

impl Ancestry {
    /// Whether the process runs in this window, as a command runs in a terminal.
    pub fn runs_in(&self, window: &Window) -> bool {
        // A multiplexer cuts the line of descent, so any terminal may be showing it.
        let is_multiplexer =
            |name: &str| ["tmux", "screen", "zellij"].iter().any(|known| name.starts_with(known));
        self.0.iter().any(|(pid, name)| {
            *pid == window.process.pid || (is_multiplexer(name) && window.app.is_terminal())
        })
    }
}

/// What a click at some point would land on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    Window(WindowId),
    /// A menu or a drop-down list.
    Popup {
        pid: u32,
    },
    Nothing,
}

/// How a caller names a window.
#[derive(Clone, Debug, Default)]
pub enum WindowSelector {
    #[default]
    Focused,
    App(String),
    Window(WindowId),
}

impl WindowSelector {
    pub fn new(app_name: Option<String>, window_id: Option<&str>) -> Result<Self> {
        match (app_name, window_id) {
            (Some(_), Some(_)) => {
                Err(Reason::BadRequest.error("both an app and a window are named", "Name one."))
            }
            (Some(app), None) => Ok(Self::App(app.trim().to_owned())),
            (None, Some(id)) => WindowId::parse(id).map(Self::Window),
            (None, None) => Ok(Self::Focused),
        }
    }
}

/// All windows at one moment, most recently focused first.
#[derive(Clone, Debug, Default)]
pub struct Desktop {
    pub windows: Vec<Window>,
}

impl Desktop {
    pub fn window(&self, id: WindowId) -> Option<&Window> {
        self.windows.iter().find(|window| window.id == id)
    }

    /// A window as it is now, unless it has closed.
    pub fn current(&self, earlier: &Window) -> Option<&Window> {
        self.windows.iter().find(|window| window.is_same(earlier))
    }

    /// The windows that `earlier` did not have.
    pub fn opened_since(&self, earlier: &Self) -> Vec<Window> {
        self.windows.iter().filter(|window| earlier.window(window.id).is_none()).cloned().collect()
    }

    pub fn focused(&self) -> Option<&Window> {
        self.windows.iter().find(|window| window.focused)
    }

    /// `pass_over` marks the windows that "the focused one" cannot mean, such as the caller's own.
    pub fn resolve(&self, selector: &WindowSelector, pass_over: impl Fn(&Window) -> bool) -> Result<&Window> {
        let found = match selector {
            WindowSelector::Window(id) => self.window(*id),
            WindowSelector::Focused => {
                self.windows.iter().find(|window| !window.minimized && !window.is_dock && !pass_over(window))
            }
            WindowSelector::App(name) => (self.windows.iter().find(|window| window.app.is(name)))
                .or_else(|| self.windows.iter().find(|window| window.app.goes_by(name)))
                .map(|window| self.blocking_modal(window).unwrap_or(window)),
        };
        found.ok_or_else(|| self.not_found(selector))
    }

    /// The topmost modal dialog that keeps input from this window.
    pub fn blocking_modal(&self, window: &Window) -> Option<&Window> {
        let blocks = |dialog: &Window, blocked: &Window| {
            let related = self.owns(blocked, dialog)
                || (dialog.process == blocked.process && !blocked.modal && !dialog.is_sheet);
            dialog.modal
                && !dialog.minimized
                && dialog.id != blocked.id
                && related
                && !self.owns(dialog, blocked)
        };
        let mut blockers = self.windows.iter().filter(|dialog| blocks(dialog, window));
        let first = blockers.clone().next();
        blockers.find(|dialog| !self.windows.iter().any(|other| blocks(other, dialog))).or(first)
    }

    fn owns(&self, owner: &Window, dialog: &Window) -> bool {
        // Bounded, because apps can make owners go round in a circle.
        std::iter::successors(dialog.owner, |id| self.window(*id)?.owner).take(16).any(|id| id == owner.id)
    }

    fn not_found(&self, selector: &WindowSelector) -> crate::Error {
        let message = match selector {
            WindowSelector::App(name) => format!("no open window belongs to an app named {}", quote(name)),
            WindowSelector::Window(id) => format!("there is no window {id}"),
            WindowSelector::Focused => "no other app has a window on the screen".to_owned(),
        };
        let mut apps: Vec<String> = self.windows.iter().map(|window| quote(&window.app.name)).collect();
        apps.sort();
        apps.dedup();
        let hint = match apps.as_slice() {
            [] => "No windows are open. Start the app first.".to_owned(),
            _ => format!("Start the app, or name one of: {}.", apps.join(", ")),
        };
        Reason::NotFound.error(message, hint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::window;

    fn resolved(desktop: &Desktop, app: &str) -> u64 {
        desktop.resolve(&WindowSelector::App(app.into()), |_| false).unwrap().id.0
    }

    #[test]
    fn an_app_means_its_topmost_modal() {
        let dialog = |id, owner| Window { modal: true, owner: Some(WindowId(owner)), ..window(id, "editor") };
        let desktop =
            Desktop { windows: vec![window(1, "editor"), dialog(2, 1), dialog(3, 2), window(4, "mail")] };
        assert_eq!((resolved(&desktop, "Editor"), resolved(&desktop, "mail")), (3, 4));
        assert!(desktop.blocking_modal(&desktop.windows[2]).is_none());
    }

    #[test]
    fn a_sheet_blocks_only_its_own_document() {
        let sheet = Window { modal: true, is_sheet: true, owner: Some(WindowId(1)), ..window(3, "editor") };
        let of_one_process = |it: Window| Window { process: sheet.process, ..it };
        let desktop = Desktop {
            windows: [window(1, "editor"), window(2, "editor"), sheet.clone()].map(of_one_process).into(),
        };
        assert_eq!([0, 1].map(|at| desktop.blocking_modal(&desktop.windows[at]).is_some()), [true, false]);
    }

    #[test]
    fn the_real_process_outranks_a_window_that_borrows_its_name() {
        let mut impostor = window(1, "other");
        impostor.app.aliases.push("editor".into());
        assert!(!impostor.app.is("editor"));
        assert_eq!(resolved(&Desktop { windows: vec![impostor.clone()] }, "editor"), 1);
        assert_eq!(resolved(&Desktop { windows: vec![impostor, window(2, "editor")] }, "editor"), 2);
    }

    #[test]
    fn a_program_is_known_by_the_name_of_the_script_that_starts_it() {
        for (process, typed) in [("thunderbird-bin", "Thunderbird"), ("soffice.bin", "soffice")] {
            assert!(window(1, process).app.is(typed) && window(1, typed).app.is(process));
            assert!(spellings(typed).contains(&process.to_owned()));
        }
        assert!(!window(1, "thunderbird-bin").app.is("thunder"));
    }

    #[test]
    fn a_path_that_is_written_another_way_can_deny_but_not_allow() {
        let app = App { program: r"C:\Windows\cmd.exe".into(), ..App::default() };
        assert!(app.goes_by("c:/windows/CMD.exe") && !app.is("c:/windows/CMD.exe"));
    }

    #[test]
    fn the_callers_own_window_is_passed_over() {
        let desktop = Desktop { windows: vec![window(1, "xterm"), window(2, "editor")] };
        assert_eq!(desktop.resolve(&WindowSelector::Focused, |window| window.id.0 == 1).unwrap().id.0, 2);
    }
}
