//! The person's settings. Each type refuses a bad value as it is read, so errors can name the line.

mod loosening;
pub mod overrides;
mod rules;

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Deserialize;
use strum::{Display, IntoStaticStr, VariantArray};

use overrides::Override;
pub use rules::{AppPattern, Decision, Rule};

use crate::{
    chord::{Chord, Key, Modifiers},
    privacy::Masking,
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub version: FormatVersion,
    pub exec: Exec,
    pub web: Web,
    pub approval: ApprovalSettings,
    pub privacy: Privacy,
    pub audit: Audit,
    #[serde(rename = "rule")]
    pub rules: Vec<Rule>,
    #[serde(rename = "override")]
    pub overrides: Vec<Override>,
    #[serde(rename = "icon")]
    pub icons: Vec<Icon>,
}

/// A configuration, with the text that it was read from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfigFile {
    pub config: Config,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "u32")]
pub struct FormatVersion;

impl TryFrom<u32> for FormatVersion {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version == 1 { Ok(Self) } else { Err(format!("this Foreclick reads version 1, not {version}")) }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exec {
    pub enabled: bool,
    pub allow_remote: bool,
    pub allowed_commands: Programs,
    pub workspaces: Vec<Workspace>,
    pub command_secs: Seconds<1, 86_400>,
    pub command_output_kib: Within<1, 65_536>,
}

impl Default for Exec {
    fn default() -> Self {
        // None of these reads a file or changes anything, whatever its arguments.
        let harmless: &[&str] =
            if cfg!(windows) { &["hostname", "whoami"] } else { &["echo", "pwd", "uname", "whoami"] };
        Self {
            enabled: false,
            allow_remote: false,
            allowed_commands: Programs(harmless.iter().map(|name| (*name).to_owned()).collect()),
            workspaces: Vec::new(),
            command_secs: Within(300),
            command_output_kib: Within(1_024),
        }
    }
}

/// Each a program's name or its whole path.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Programs(pub Vec<String>);

impl TryFrom<Vec<String>> for Programs {
    type Error = String;

    fn try_from(programs: Vec<String>) -> Result<Self, String> {
        let is_wrong = |program: &&String| {
            let is_a_name = !program.is_empty() && !program.contains(['/', '\\', ' ']);
            program.contains(['*', '?']) || !(is_a_name || Path::new(program).is_absolute())
        };
        match programs.iter().find(is_wrong) {
            Some(wrong) => Err(format!(
                "{wrong:?} is not a program's name or whole path; patterns and arguments are not taken"
            )),
            None => Ok(Self(programs)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct Workspace(pub PathBuf);

impl TryFrom<PathBuf> for Workspace {
    type Error = &'static str;

    fn try_from(folder: PathBuf) -> Result<Self, Self::Error> {
        let is_whole = folder.is_absolute() || folder.starts_with("~");
        is_whole.then_some(Self(folder)).ok_or("a workspace is a whole path, or starts with ~/")
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Web {
    pub bind: SocketAddr,
    pub allow_external: bool,
}

impl Default for Web {
    fn default() -> Self {
        Self { bind: ([127, 0, 0, 1], 7420).into(), allow_external: false }
    }
}

/// A way for the person to answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Channel {
    Keys,
    /// A terminal, with the code that only the caption shows.
    Code,
    /// Any terminal of this user, with no proof that the person is at it.
    Terminal,
    Console,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Display, IntoStaticStr, VariantArray)]
pub enum Language {
    #[serde(rename = "en")]
    #[strum(serialize = "en")]
    English,
    #[serde(rename = "ko")]
    #[strum(serialize = "ko")]
    Korean,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalSettings {
    pub channels: Channels,
    pub timeout_secs: Seconds<1, 300>,
    pub grant_secs: Seconds<1, 86_400>,
    /// Of the caption; unset, the desktop's.
    pub language: Option<Language>,
    pub keys: Hotkeys,
}

impl Default for ApprovalSettings {
    fn default() -> Self {
        Self {
            channels: Channels(vec![Channel::Keys, Channel::Code, Channel::Console]),
            timeout_secs: Within(50),
            grant_secs: Within(600),
            language: None,
            keys: Hotkeys::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<Channel>")]
pub struct Channels(pub Vec<Channel>);

impl Channels {
    pub fn has(&self, channel: Channel) -> bool {
        self.0.contains(&channel)
    }
}

impl TryFrom<Vec<Channel>> for Channels {
    type Error = &'static str;

    fn try_from(channels: Vec<Channel>) -> Result<Self, Self::Error> {
        if channels.is_empty() {
            Err("nobody could answer; list at least one channel")
        } else {
            Ok(Self(channels))
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Deserialize)]
#[serde(try_from = "u32")]
pub struct Within<const MIN: u32, const MAX: u32>(pub u32);

pub type Seconds<const MIN: u32, const MAX: u32> = Within<MIN, MAX>;

impl<const MIN: u32, const MAX: u32> Seconds<MIN, MAX> {
    pub fn duration(self) -> Duration {
        Duration::from_secs(self.0.into())
    }
}

impl<const MIN: u32, const MAX: u32> TryFrom<u32> for Within<MIN, MAX> {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        let fits = (MIN..=MAX).contains(&number);
        fits.then_some(Self(number)).ok_or_else(|| format!("{number} is not from {MIN} to {MAX}"))
    }
}

/// What a key on the person's keyboard can say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyCommand {
    Approve,
    Deny,
    Grant,
    Pick(usize),
    Stop,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "HotkeyTable")]
pub struct Hotkeys {
    pub approve: Chord,
    pub deny: Chord,
    pub grant: Chord,
    pub stop: Chord,
    /// Held with a digit.
    pub pick: Modifiers,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct HotkeyTable {
    approve: Option<Chord>,
    deny: Option<Chord>,
    grant: Option<Chord>,
    stop: Option<Chord>,
    pick: Option<String>,
}

impl Hotkeys {
    /// For a question that comes while the person works in another app, whose Esc must stay its own.
    pub fn beside_their_work(&self) -> Self {
        if is_held_with_a_modifier(self.deny) {
            return self.clone();
        }
        let chords = ['0', 'n', 'x', 'q'].map(|it| Chord { modifiers: self.pick, key: Key::Character(it) });
        let is_free = |chord: &Chord| ![self.approve, self.grant, self.stop].contains(chord);
        Self { deny: chords.into_iter().find(is_free).unwrap_or(self.deny), ..self.clone() }
    }

    pub fn bindings(&self) -> Vec<(Chord, KeyCommand)> {
        let named = [
            (self.stop, KeyCommand::Stop),
            (self.deny, KeyCommand::Deny),
            (self.approve, KeyCommand::Approve),
            (self.grant, KeyCommand::Grant),
        ];
        let digits = ('1'..='9').zip(1..).map(|(digit, number)| {
            (Chord { modifiers: self.pick, key: Key::Character(digit) }, KeyCommand::Pick(number))
        });
        named.into_iter().chain(digits).collect()
    }
}

fn is_held_with_a_modifier(chord: Chord) -> bool {
    let Modifiers { ctrl, alt, meta, .. } = chord.modifiers;
    ctrl || alt || meta
}

impl Default for Hotkeys {
    fn default() -> Self {
        HotkeyTable::default().try_into().expect("the default chords are valid")
    }
}

impl TryFrom<HotkeyTable> for Hotkeys {
    type Error = String;

    fn try_from(table: HotkeyTable) -> Result<Self, String> {
        let parse = |text: &str| text.parse::<Chord>().map_err(|error| error.message);
        let keys = Self {
            approve: table.approve.unwrap_or(parse("ctrl+alt+enter")?),
            deny: table.deny.unwrap_or(parse("escape")?),
            grant: table.grant.unwrap_or(parse("ctrl+alt+g")?),
            stop: table.stop.unwrap_or(parse("ctrl+alt+backslash")?),
            pick: parse(&format!("{}+1", table.pick.as_deref().unwrap_or("ctrl+alt")))?.modifiers,
        };
        let bindings = keys.bindings();
        for (index, (chord, command)) in bindings.iter().enumerate() {
            if bindings[..index].iter().any(|(earlier, _)| earlier == chord) {
                return Err(format!("{chord} is given two meanings"));
            }
            let could_be_typed = !(is_held_with_a_modifier(*chord) || matches!(chord.key, Key::Function(_)));
            if could_be_typed && *command != KeyCommand::Deny {
                return Err(format!("ordinary typing would press {chord}; add ctrl, alt or super"));
            }
        }
        Ok(keys)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Privacy {
    pub masking: Masking,
    /// Clients may have pictures of windows.
    pub screenshots: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    /// 0 keeps everything.
    pub retention_days: u32,
    /// Keep a blanked picture of each action's target, for reports.
    pub pictures: bool,
}

impl Default for Audit {
    fn default() -> Self {
        Self { retention_days: 365, pictures: false }
    }
}

/// A picture by which the person names a control that has no text.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Icon {
    pub name: String,
    /// A PNG file. A relative path starts at the configuration's folder.
    pub file: PathBuf,
    /// Only in this program, by its exact name or path.
    pub app: Option<String>,
}
