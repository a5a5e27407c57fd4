//! The ways into an app besides its controls: its exported menus and scripts, starting it, and commands.

pub mod command;
pub mod installed;
pub mod survey;

use strum::Display;

use crate::{
    Reason, Result,
    desktop::{App, AppInstance},
    rank::is_same_label,
    risk::{self, Risk, Stakes},
    text::quote,
};

/// How many commands of one kind are listed for an app.
pub const MAX_EXPORTED: usize = 5_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum ExportKind {
    Menu,
    Script,
}

/// A command that an app can be given by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExportedCommand {
    /// A menu's labels, or a script's name alone.
    pub path: Vec<String>,
    pub enabled: bool,
    /// Such as `true` for a switch that is on.
    pub state: Option<String>,
    /// The type of its argument, if it has one. It starts with `optional` if that may be left out.
    pub takes: Option<String>,
    pub description: String,
    /// The adapter's own name for what it would call. It differs for any other command.
    pub address: String,
}

impl ExportedCommand {
    pub fn label(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    fn is_at(&self, kind: ExportKind, path: &[String]) -> bool {
        match kind {
            ExportKind::Menu => {
                self.path.len() == path.len()
                    && self.path.iter().zip(path).all(|(own, said)| is_same_label(own, said))
            }
            // A script may be named without its group, as `save` for `win.save`.
            ExportKind::Script => {
                self.path == path
                    || self.path.concat().split_once('.').is_some_and(|(_, name)| name == path.concat())
            }
        }
    }
}

/// One exported command of one app.
#[derive(Clone, Debug)]
pub struct Export {
    pub kind: ExportKind,
    pub command: ExportedCommand,
    pub owner: AppInstance,
}

impl Export {
    pub fn risks(&self) -> Vec<Risk> {
        let path = &self.command.path;
        let mut risks: Vec<Risk> = match self.kind {
            ExportKind::Menu => path.iter().flat_map(|label| risk::of_words(label)).collect(),
            ExportKind::Script => risk::of_script(&path.concat()),
        };
        if self.owner.app.is_terminal() {
            risks.push(Risk::Terminal);
        }
        risk::in_order(&risks)
    }

    pub fn stakes(&self, argument: Option<&str>) -> Stakes {
        match self.kind {
            ExportKind::Menu => Stakes::of_menu(&self.command.path),
            ExportKind::Script => Stakes::of_script(&self.command.path.concat(), argument),
        }
    }
}

/// A call of an exported command.
pub struct ExportCall {
    pub export: Export,
    /// What a script is given.
    pub argument: Option<String>,
}

/// The one command at that path.
pub fn choose(
    kind: ExportKind,
    listed: &[ExportedCommand],
    path: &[String],
    app: &App,
) -> Result<ExportedCommand> {
    let fitting: Vec<&ExportedCommand> = listed.iter().filter(|command| command.is_at(kind, path)).collect();
    let exact: Vec<&ExportedCommand> =
        fitting.iter().copied().filter(|command| command.path == path).collect();
    let (noun, hint) = match kind {
        ExportKind::Menu => ("menu command", "`foreclick menu` lists them."),
        ExportKind::Script => ("script", "`foreclick scripts` lists them."),
    };
    let app = quote(&app.name);
    let wanted = quote(&path.join(" > "));
    match (&exact[..], &fitting[..]) {
        ([only], _) | ([], [only]) => Ok((*only).clone()),
        (_, []) => {
            let ends_alike = |it: &&ExportedCommand| {
                it.path.last().zip(path.last()).is_some_and(|(own, wanted)| is_same_label(own, wanted))
            };
            let other = listed.iter().find(ends_alike).filter(|_| kind == ExportKind::Menu);
            let other = other.map(|it| format!(", but it has {}", quote(&it.path.join(" > "))));
            Err(Reason::NoMatch
                .error(format!("{app} has no {noun} {wanted}{}", other.unwrap_or_default()), hint))
        }
        _ => Err(Reason::Ambiguous.error(format!("{app} has more than one {noun} {wanted}"), hint)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{exported, window};

    fn chosen(kind: ExportKind, wanted: &str) -> std::result::Result<String, Reason> {
        let listed = [
            "File > Save As…",
            "File > Recent > a",
            "File > Recent > a",
            "app.quit",
            "app.new",
            "win.new",
            "win.file.save",
        ];
        let found = choose(kind, &listed.map(exported), &exported(wanted).path, &window(1, "editor").app);
        found.map(|exported| exported.path.join(" > ")).map_err(|error| error.reason)
    }

    #[test]
    fn a_path_names_one_command_or_none() {
        assert_eq!(chosen(ExportKind::Menu, "file > save as").unwrap(), "File > Save As…");
        assert_eq!(chosen(ExportKind::Menu, "File > Save"), Err(Reason::NoMatch));
        assert_eq!(chosen(ExportKind::Menu, "File > Recent"), Err(Reason::NoMatch));
        assert_eq!(chosen(ExportKind::Menu, "File > Recent > a"), Err(Reason::Ambiguous));
        assert_eq!(chosen(ExportKind::Script, "file.save").unwrap(), "win.file.save");
        assert_eq!(chosen(ExportKind::Script, "win.new").unwrap(), "win.new");
        assert_eq!(chosen(ExportKind::Script, "new"), Err(Reason::Ambiguous));
    }

    #[test]
    fn a_script_is_risky_by_its_name_and_its_app() {
        let risks = |name, app| {
            Export { kind: ExportKind::Script, command: exported(name), owner: window(1, app).into() }.risks()
        };
        assert_eq!(risks("win.file.save", "editor"), []);
        assert_eq!(risks("win.move-to-trash", "files"), [Risk::Deletes]);
        assert_eq!(risks("app.deleteAll", "files"), [Risk::Deletes]);
        assert_eq!(risks("app.quit", "editor"), [Risk::Closes]);
        assert_eq!(risks("do JavaScript", "browser"), [Risk::Terminal]);
        assert_eq!(risks("win.paste", "gnome-terminal"), [Risk::Terminal]);
    }
}
