//! Which chords are taken from the apps: the stop chord always, and the others while a question shows.

use std::sync::{Arc, Mutex};

use tokio::sync::mpsc;

use crate::{
    Result,
    config::{Hotkeys, KeyCommand},
    lock,
    ports::{KeyPress, PersonsKeyboard},
};

#[derive(Default)]
struct Wanted {
    configured: Hotkeys,
    /// The chords that the question on the screen names.
    of_question: Option<Hotkeys>,
}

pub(crate) struct HotkeyGrabs {
    keyboard: Arc<dyn PersonsKeyboard>,
    presses: mpsc::Sender<KeyPress>,
    wanted: Mutex<Wanted>,
    /// Keeps an older set of chords from being taken after a newer one.
    applying: tokio::sync::Mutex<()>,
}

impl HotkeyGrabs {
    pub fn new(keyboard: Arc<dyn PersonsKeyboard>, presses: mpsc::Sender<KeyPress>) -> Self {
        Self { keyboard, presses, wanted: Mutex::default(), applying: tokio::sync::Mutex::default() }
    }

    pub async fn can_approve(&self) -> bool {
        self.keyboard.tells_hardware().await
    }

    pub async fn diagnose(&self) -> Result<String> {
        self.keyboard.diagnose().await
    }

    pub fn set_configured(&self, keys: Hotkeys) {
        lock(&self.wanted).configured = keys;
    }

    pub fn set_question(&self, keys: Option<Hotkeys>) {
        lock(&self.wanted).of_question = keys;
    }

    /// Takes the chords that were set last, and gives the others back.
    pub async fn apply(&self) {
        let _applying = self.applying.lock().await;
        let chords = match &*lock(&self.wanted) {
            Wanted { of_question: Some(keys), .. } => keys.bindings(),
            Wanted { configured, .. } => vec![(configured.stop, KeyCommand::Stop)],
        };
        if let Err(error) = self.keyboard.take_chords(chords, self.presses.clone()).await {
            tracing::warn!("the approval keys are not available: {error}");
        }
    }
}
