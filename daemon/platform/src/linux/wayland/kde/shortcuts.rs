//! The stop and deny keys, as KDE's global shortcuts. A program can set those off too, so none of them approves.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use foreclick_core::{
    Reason, Result,
    chord::{Chord, Key, NamedKey},
    config::KeyCommand,
    ports::KeyPress,
};
use futures_util::StreamExt;
use serde::Serialize;
use tokio::time::Instant;
use zbus::{Connection, MatchRule, Message, MessageStream, message::Type, zvariant::DynamicType};

use super::kwin::{KWin, broken};
use crate::linux::display::PersistentState;

/// With this prefix, KDE does not keep them in its settings.
pub const ACTIONS: [&str; 2] = ["_k_session:stop", "_k_session:deny"];
const COMMANDS: [(KeyCommand, &str); 2] = [(KeyCommand::Stop, "Stop everything"), (KeyCommand::Deny, "Deny")];

/// The shortcut is in use, and outranks any that was saved.
const PRESENT_AS_GIVEN: u32 = 2 | 4;

pub struct Shortcuts {
    bus: Connection,
    persistent: Arc<PersistentState>,
}

/// The daemon's name in KDE, which is the same each time that it starts with the same home.
pub fn component(persistent: &PersistentState) -> String {
    format!(
        "foreclick_{:x}",
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&persistent.state_folder)
    )
}

/// As a `Qt::Key` with its modifiers.
fn qt_code(Chord { modifiers, key }: Chord) -> u32 {
    const SPECIAL: u32 = 0x0100_0000;
    let key = match key {
        Key::Character(character) => character.to_uppercase().next().unwrap_or(character).into(),
        Key::Function(number) => SPECIAL + 0x2f + u32::from(number),
        Key::Named(named) => match named {
            NamedKey::Space => ' '.into(),
            NamedKey::Escape => SPECIAL,
            NamedKey::Tab => SPECIAL + 0x01,
            NamedKey::Backspace => SPECIAL + 0x03,
            NamedKey::Enter => SPECIAL + 0x04,
            NamedKey::Insert => SPECIAL + 0x06,
            NamedKey::Delete => SPECIAL + 0x07,
            NamedKey::Home => SPECIAL + 0x10,
            NamedKey::End => SPECIAL + 0x11,
            NamedKey::Left => SPECIAL + 0x12,
            NamedKey::Up => SPECIAL + 0x13,
            NamedKey::Right => SPECIAL + 0x14,
            NamedKey::Down => SPECIAL + 0x15,
            NamedKey::PageUp => SPECIAL + 0x16,
            NamedKey::PageDown => SPECIAL + 0x17,
            NamedKey::Menu => SPECIAL + 0x55,
        },
    };
    let bits = [
        (modifiers.shift, 1 << 25),
        (modifiers.ctrl, 1 << 26),
        (modifiers.alt, 1 << 27),
        (modifiers.meta, 1 << 28),
    ];
    bits.into_iter().filter(|(is_held, _)| *is_held).fold(key, |code, (_, bit)| code | bit)
}

async fn report_presses(mut presses: MessageStream, persistent: Arc<PersistentState>) {
    while let Some(Ok(press)) = presses.next().await {
        let Ok((_, action, _)) = press.body().deserialize::<(String, String, i64)>() else { continue };
        if let Some((_, (command, _))) = ACTIONS.into_iter().zip(COMMANDS).find(|(own, _)| *own == action) {
            persistent.report(KeyPress { command, from_hardware: false, at: Instant::now() });
        }
    }
}

impl Shortcuts {
    pub async fn open(kwin: &KWin, persistent: &Arc<PersistentState>) -> Result<Arc<Self>> {
        let path = format!("/component/{}", component(persistent));
        let rule = || MatchRule::builder().msg_type(Type::Signal).path(path)?.member("globalShortcutPressed");
        let presses = MessageStream::for_match_rule(rule().map_err(broken)?.build(), &kwin.bus, None).await;
        tokio::spawn(report_presses(presses.map_err(broken)?, persistent.clone()));
        Ok(Arc::new(Self { bus: kwin.bus.clone(), persistent: persistent.clone() }))
    }

    async fn call(&self, method: &str, arguments: &(impl Serialize + DynamicType)) -> Result<Message> {
        let (name, interface) = (Some("org.kde.kglobalaccel"), Some("org.kde.KGlobalAccel"));
        self.bus.call_method(name, "/kglobalaccel", interface, method, arguments).await.map_err(broken)
    }

    /// Returns the chords that another program has taken.
    pub async fn grab(&self) -> Result<Vec<Chord>> {
        let (component, wanted) = (component(&self.persistent), self.persistent.chords());
        let mut taken = Vec::new();
        for (action, (command, words)) in ACTIONS.into_iter().zip(COMMANDS) {
            let Some((chord, _)) = wanted.iter().find(|(_, own)| *own == command) else {
                self.call("unregister", &(&component, action)).await?;
                continue;
            };
            let (id, keys) =
                (vec![&component, action, "Foreclick", words], vec![qt_code(*chord).cast_signed()]);
            self.call("doRegister", &id).await?;
            let given = self.call("setShortcut", &(&id, &keys, PRESENT_AS_GIVEN)).await?;
            taken.extend((given.body().deserialize::<Vec<i32>>().map_err(broken)? != keys).then_some(*chord));
        }
        Ok(taken)
    }

    pub async fn describe(&self) -> Result<String> {
        if let [taken, ..] = &self.grab().await?[..] {
            let hint = "Free it in KDE's System Settings, or choose other keys in the configuration.";
            return Err(Reason::Busy.error(format!("another program has the shortcut {taken}"), hint));
        }
        Ok("they stop and deny; on KDE a yes is the caption's code or the console".to_owned())
    }
}
