//! The clipboard of a desktop for agents. The library finds a clipboard only through the environment, so the
//! daemon's own program is run with that desktop's.

use std::{
    io::{self, Write},
    process::Stdio,
    time::Duration,
};

use arboard::SetExtLinux;
use async_trait::async_trait;
use foreclick_core::{
    Reason, Result,
    drivers::Clipboard,
    permit::Permit,
    ports::{ClipboardUse, Environment},
};
use tokio::{
    io::AsyncWriteExt,
    process::Command,
    time::{Instant, sleep, timeout},
};

use crate::{commands::launch::detached, linux::session::set_environment, own_program};

const READING: Duration = Duration::from_secs(6);
const SETTING: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

pub struct DesktopClipboard(pub Environment);

impl DesktopClipboard {
    fn helper(&self, verb: &str) -> io::Result<Command> {
        let mut command = own_program::command()?;
        set_environment(command.args(["--clipboard", verb]), &self.0);
        Ok(detached(command, None))
    }

    async fn read(&self) -> io::Result<Option<String>> {
        let output =
            timeout(READING, self.helper("read")?.kill_on_drop(true).stdout(Stdio::piped()).output())
                .await??;
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    async fn set(&self, text: &str) -> io::Result<Option<String>> {
        let input = self.helper("set")?.stdin(Stdio::piped()).spawn()?.stdin.take();
        input.ok_or_else(|| io::Error::other("its helper has no input"))?.write_all(text.as_bytes()).await?;
        let deadline = Instant::now() + SETTING;
        loop {
            let held = self.read().await?;
            if held.as_deref() == Some(text) || Instant::now() >= deadline {
                return Ok(held);
            }
            sleep(POLL).await;
        }
    }
}

#[async_trait]
impl Clipboard for DesktopClipboard {
    async fn perform(&self, permit: Permit<ClipboardUse>) -> Result<Option<String>> {
        permit.checkpoint()?;
        let held = match permit.operation() {
            ClipboardUse::Read => self.read().await,
            ClipboardUse::Set(text) => self.set(text).await,
        };
        held.map_err(|cause| {
            Reason::Unsupported
                .error(format!("the clipboard cannot be used: {cause}"), "Paste or copy with keys instead.")
        })
    }
}

/// The helper's own work. After `set` it stays until something else is copied, or the desktop ends.
pub fn serve_clipboard(verb: &str) -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut clipboard = arboard::Clipboard::new()?;
    if verb == "set" {
        return Ok(clipboard.set().wait().text(io::read_to_string(io::stdin())?)?);
    }
    let text = match clipboard.get_text() {
        Err(arboard::Error::ContentNotAvailable) => None,
        text => Some(text?),
    };
    Ok(io::stdout().write_all(&serde_json::to_vec(&text)?)?)
}
