use std::sync::Arc;

use async_trait::async_trait;
use foreclick_core::{
    Result,
    chord::Chord,
    config::KeyCommand,
    lock,
    ports::{Diagnosable, KeyPress, PersonsKeyboard},
};
use tokio::{sync::mpsc, time::Instant};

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

    async fn last_busy(&self) -> Option<Instant> {
        self.0.run(|system| system.last_busy()).await.ok().flatten()
    }
}
