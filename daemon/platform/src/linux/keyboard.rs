use std::sync::Arc;

use async_trait::async_trait;
use foreclick_core::{
    Result,
    chord::Chord,
    config::KeyCommand,
    desktop::Window,
    lock,
    ports::{Diagnosable, KeyPress, PersonsInput, PersonsKeyboard},
};
use tokio::sync::mpsc;

use super::display::Display;

pub struct Keyboard(pub Arc<Display>);

#[async_trait]
impl Diagnosable for Keyboard {
    async fn diagnose(&self) -> Result<String> {
        self.0.run(|system| system.describe_keyboards()).await
    }
}

#[async_trait]
impl PersonsKeyboard for Keyboard {
    async fn take_chords(
        &self,
        chords: Vec<(Chord, KeyCommand)>,
        presses: mpsc::Sender<KeyPress>,
    ) -> Result<()> {
        if lock(&self.0.persistent.wanted_chords).replace((chords, presses)).is_none() {
            tokio::spawn(self.0.clone().stay_connected());
        }
        self.0.run(|system| system.grab_chords()).await
    }

    async fn tells_hardware(&self) -> bool {
        self.0.run(|system| Ok(system.tells_hardware())).await.unwrap_or(true)
    }

    /// No Wayland compositor tells when the person types.
    async fn recent_input(&self) -> PersonsInput {
        self.0.on_x11(|server| server.recent_input()).await.ok().flatten().unwrap_or_default()
    }

    async fn hold_keys(&self) -> bool {
        matches!(self.0.on_x11(|server| server.hold_keys()).await, Ok(Some(true)))
    }

    async fn release_keys(&self, to: Option<&Window>) -> bool {
        let to = to.cloned();
        let released = self.0.on_x11(move |server| server.release_keys(to.as_ref())).await;
        matches!(released, Ok(None | Some(true)))
    }

    async fn drop_keys(&self) {
        if let Err(error) = self.0.on_x11(|server| server.drop_keys()).await {
            tracing::warn!("the person's keyboard could not be given back: {error}");
        }
    }
}
