//! The clipboard's text, on every system.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use foreclick_core::{Error, Reason, Result, drivers::Clipboard, lock, permit::Permit, ports::ClipboardUse};

/// The app that holds the text has to hand it over.
const DEADLINE: Duration = Duration::from_secs(6);

/// On Linux a text stays on the clipboard only while its connection is open.
#[derive(Default)]
pub struct SystemClipboard(Arc<Mutex<Option<arboard::Clipboard>>>);

fn failed(cause: arboard::Error) -> Error {
    Reason::Unsupported
        .error(format!("the clipboard cannot be used: {cause}"), "Paste or copy with keys instead.")
}

#[async_trait]
impl Clipboard for SystemClipboard {
    async fn perform(&self, permit: Permit<ClipboardUse>) -> Result<Option<String>> {
        let kept = self.0.clone();
        let working = tokio::task::spawn_blocking(move || {
            let mut clipboard = arboard::Clipboard::new().map_err(failed)?;
            permit.checkpoint()?;
            if let ClipboardUse::Set(text) = permit.operation() {
                clipboard.set_text(text).map_err(failed)?;
            }
            let text = match clipboard.get_text() {
                Err(arboard::Error::ContentNotAvailable) => None,
                text => Some(text.map_err(failed)?),
            };
            *lock(&kept) = Some(clipboard);
            Ok(text)
        });
        let late =
            |_| Reason::AppUnresponsive.error("the app that has the clipboard does not answer", "Try again.");
        tokio::time::timeout(DEADLINE, working).await.map_err(late)?.map_err(Error::internal)?
    }
}
