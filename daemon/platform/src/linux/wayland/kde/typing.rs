//! Keys on the layout that KWin has, and through any input method.

use std::sync::Arc;

use foreclick_core::{
    Result,
    gestures::{KeyRun, Keypress},
};

use super::Kde;
use crate::linux::{
    display::Outcome,
    input_method::Helpers,
    wayland::{
        compositor::{Keyboard, Layout},
        keymap::{Keymap, Stroke, key_events},
        remote::RemoteInput,
    },
};

pub struct Keys {
    kde: Arc<Kde>,
    keymap: Keymap,
    keyboard_state: String,
    takes_code_points: bool,
    /// `None` unless an input method is running.
    input_method: Option<Helpers>,
}

impl Keys {
    pub fn open(kde: Arc<Kde>, run: &KeyRun) -> Outcome<Self> {
        let locks = kde.locks()?;
        let keymap = Keymap::from_text(&kde.wait(async { kde.input.ei().await?.keymap().await })?, locks)?;
        for key in &run.keys {
            keymap.strokes(*key, run.takes_code_points)?;
        }
        Ok(Self {
            input_method: Helpers::find(),
            keyboard_state: format!("{:?}", Some(locks)),
            takes_code_points: run.takes_code_points,
            keymap,
            kde,
        })
    }

    /// The app gets a key that comes back from the input method with the modifiers that are held by then.
    async fn press_through(&self, input_method: &Helpers, stroke: Stroke) -> Result<()> {
        let ei = self.kde.input.ei().await?;
        let held = stroke.len() - 1;
        let events = key_events(&[stroke]);
        let (key, releases) = events.split_at(events.len() - held);
        let passing = async {
            ei.send_keys(key).await?;
            // KWin has sent the key on when it next answers, and has taken it back when it answers again.
            self.kde.script.ask::<()>("hello", ()).await?;
            input_method.wait_until_idle().await;
            self.kde.script.ask::<()>("hello", ()).await
        };
        let passed = passing.await;
        ei.send_keys(releases).await.and(passed)
    }
}

impl Keyboard for Keys {
    fn keyboard_state(&self) -> Option<&str> {
        Some(&self.keyboard_state)
    }

    fn press(&mut self, key: Keypress, _: &Layout) -> Outcome<()> {
        let strokes = self.keymap.strokes(key, self.takes_code_points)?;
        match &self.input_method {
            Some(helpers) => {
                strokes.into_iter().try_for_each(|stroke| self.kde.wait(self.press_through(helpers, stroke)))
            }
            None => {
                self.kde.wait(async { self.kde.input.ei().await?.send_keys(&key_events(&strokes)).await })
            }
        }
    }
}
