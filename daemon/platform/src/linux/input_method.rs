//! Input methods, which turn the keys of `Seoul` into Hangul while they are on.

use std::{
    process::{Command, Stdio},
    time::Duration,
};

use foreclick_core::{Reason, Result};
use tokio::{
    runtime::Handle,
    time::{Instant, sleep, timeout},
};
use xkeysym::Keysym;

use super::{keysyms, process};

/// Any character's keysym is this plus its code point, though Latin-1 has shorter ones too.
const UNICODE_KEYSYMS: u32 = 0x0100_0000;

/// A hung input method must not hold the keys back for long, since the probe before them grows stale.
const PATIENCE_SECS: &str = "1";
const SWITCHING: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(1);
/// A key can go from one process to another between two looks.
const IDLE_LOOKS: u32 = 3;

const IBUS: &str = "org.freedesktop.IBus";
const PLAIN_ENGINE: &str = "xkb:us::eng";

fn answer(program: &str, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", PATIENCE_SECS, program]).args(arguments);
    let output = command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// An engine that is more than a layout, and that is on.
enum Engine {
    Fcitx,
    IBus(String),
}

impl Engine {
    /// Neither IBus nor Fcitx is started by the question. Fcitx comes first, since it also answers for IBus.
    fn in_use() -> Option<Self> {
        match answer("fcitx5-remote", &["--check"]) {
            Some(state) => (state == "2").then_some(Self::Fcitx),
            None => answer("ibus", &["engine"]).filter(|name| !name.starts_with("xkb:")).map(Self::IBus),
        }
    }

    fn switch(&self, is_on: bool) -> Result<()> {
        let switched = match self {
            Self::Fcitx => answer("fcitx5-remote", &[if is_on { "-o" } else { "-c" }]).map(drop),
            Self::IBus(name) => set_ibus_engine(if is_on { name } else { PLAIN_ENGINE }),
        };
        switched.ok_or_else(|| {
            Reason::Unsupported
                .error("the input method cannot be switched", "Switch to a plain layout, and try again.")
        })
    }
}

/// `ibus engine` would change the keyboard layout too.
fn set_ibus_engine(name: &str) -> Option<()> {
    let address = answer("ibus", &["address"])?;
    let setting = async {
        let bus = zbus::connection::Builder::address(address.as_str())?.build().await?;
        bus.call_method(Some(IBUS), "/org/freedesktop/IBus", Some(IBUS), "SetGlobalEngine", &name).await
    };
    Handle::current().block_on(async { timeout(SWITCHING, setting).await }).ok()?.ok().map(drop)
}

pub fn is_composing() -> bool {
    Engine::in_use().is_some()
}

/// The processes that keys may pass through on their way to an app.
pub struct Helpers(Vec<u32>);

impl Helpers {
    /// `None` if there are none.
    pub fn find() -> Option<Self> {
        let is_one =
            |name: &str| ["fcitx", "ibus-", "kime", "maliit"].iter().any(|start| name.starts_with(start));
        let helpers = process::of_this_user().into_iter().filter(|(_, app)| is_one(&app.name));
        let pids: Vec<u32> = helpers.map(|(process, _)| process.pid).collect();
        (!pids.is_empty()).then_some(Self(pids))
    }

    /// They have then passed on whatever they had been given.
    pub async fn wait_until_idle(&self) {
        let deadline = Instant::now() + SWITCHING;
        let mut idle_looks = 0;
        while idle_looks < IDLE_LOOKS && Instant::now() < deadline {
            sleep(POLL).await;
            idle_looks =
                if self.0.iter().any(|pid| process::has_a_busy_thread(*pid)) { 0 } else { idle_looks + 1 };
        }
    }
}

/// An input method that is off for a while, where keys cannot be chosen so that it leaves them alone.
pub struct Suspended(Engine);

impl Suspended {
    /// `None` if none is on.
    pub fn suspend() -> Result<Option<Self>> {
        Engine::in_use().map(|engine| engine.switch(false).map(|()| Self(engine))).transpose()
    }

    pub fn resume(self) -> Result<()> {
        self.0.switch(true)
    }
}

/// A keysym for the character that no layout has, and that an engine therefore leaves alone.
pub fn passed_keysym(character: char) -> Keysym {
    if character.is_ascii_graphic() {
        return Keysym::new(UNICODE_KEYSYMS + u32::from(character));
    }
    keysyms::of_character(character)
}
