//! Sending keys one at a time, so that the app is never more than one key behind a check.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{APP_DEADLINE, Controls, Devices, FieldText, KeyRun, Keypress, POLL, Runner, focus::Focus};
use crate::{
    Error, Reason, Result,
    chord::Chord,
    scene::{Accepts, State},
};

/// How long a page gets to show a key in its field. One that it rejects costs all of this.
const ECHO_PATIENCE: Duration = Duration::from_secs(1);
/// The hidden field of a code editor may never show one.
const CODE_ECHO_PATIENCE: Duration = Duration::from_millis(20);
const ECHO_POLL: Duration = Duration::from_millis(2);

pub(super) fn chord(name: &str) -> Result<Keypress> {
    name.parse().map(Keypress::Chord)
}

fn stopped_taking_keys() -> Error {
    Reason::AppUnresponsive.error("the app stopped taking keys", "Read the field to see what arrived.")
}

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    pub(super) async fn press_chord(&self, chord: Chord) -> Result<()> {
        let focus = self.focus_target().await?;
        self.send_keys(focus, &[Keypress::Chord(chord)]).await
    }

    pub(super) async fn press_in_window(&self, name: &str) -> Result<()> {
        self.send_keys(Focus::Window, &[chord(name)?]).await
    }

    pub(super) async fn send_keys(&self, focus: Focus, keys: &[Keypress]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let keyboard = self.open_keyboard(keys).await?;
        self.send_keys_on(keyboard, focus, keys).await
    }

    /// It fails with `unsupported` if the system cannot press them all.
    pub(super) async fn open_keyboard(&self, keys: &[Keypress]) -> Result<D::Keyboard> {
        let element = &self.target.element;
        // A number that was not understood would stay in a password unseen.
        let takes_code_points = element.is(State::Editable)
            && !element.is(State::Password)
            && self.quirks().await?.takes_code_points;
        self.devices.open_keyboard(KeyRun { keys: keys.to_vec(), takes_code_points }).await
    }

    pub(super) async fn send_keys_on(
        &self,
        keyboard: D::Keyboard,
        focus: Focus,
        keys: &[Keypress],
    ) -> Result<()> {
        let sent = self.press_each(&keyboard, focus, keys).await;
        self.devices.close_keyboard(keyboard, &self.target.window).await;
        sent
    }

    async fn press_each(&self, keyboard: &D::Keyboard, focus: Focus, keys: &[Keypress]) -> Result<()> {
        let window = &self.target.window;
        let waits_for_echo = focus == Focus::Element && self.must_wait_for_echo().await?;
        for (index, &key) in keys.iter().enumerate() {
            // Chromium hears of a layout on another connection than of keys. One that came too soon
            // would be dropped, or give the character that it gave before.
            if self.devices.make_room_for(keyboard, key).await? && !self.devices.catch_up(window).await? {
                return Err(stopped_taking_keys());
            }
            self.check_focus(focus).await?;
            let is_last = index + 1 == keys.len();
            let is_typed =
                matches!(key, Keypress::Character(character) if !is_last || !character.is_control());
            let before = if waits_for_echo && is_typed { Some(self.echo().await?) } else { None };

            if index == 0 {
                // Waiting here would let the probe go stale.
                self.devices.press(self.permit, keyboard, window, key).await?;
            } else {
                self.press_when_free(keyboard, focus, key).await?;
            }

            let has_caught_up = self.devices.catch_up(window).await.unwrap_or(false);
            if !has_caught_up && !is_last {
                return Err(stopped_taking_keys());
            }
            if let Some(before) = before {
                self.wait_for_echo(&before).await?;
            }
            // Some close at the first key.
            if self.has_outwaited_a_popup.set(()).is_ok() {
                self.outwait_a_popup().await?;
            }
        }
        Ok(())
    }

    async fn must_wait_for_echo(&self) -> Result<bool> {
        let (element, quirks) = (&self.target.element, self.quirks().await?);
        if quirks.garbles_fast_keys {
            // A terminal's text is as long after a key as before it.
            return Ok(element.is(State::Editable) && self.echo().await? != Echo::Length(None));
        }
        // A canvas of Qt would never show a key.
        let has_text = element.is(State::Editable) || element.value.is_some();
        Ok(quirks.echoes_keys_late && !(element.is_drawn() && !has_text && quirks.writes_unseen))
    }

    /// Waits out a modifier that the person holds, since it may be the start of the stop chord.
    async fn press_when_free(&self, keyboard: &D::Keyboard, focus: Focus, key: Keypress) -> Result<()> {
        let deadline = Instant::now() + APP_DEADLINE;
        while let Err(error) = self.devices.press(self.permit, keyboard, &self.target.window, key).await {
            if error.reason != Reason::Busy || Instant::now() >= deadline {
                return Err(error);
            }
            sleep(POLL).await;
            self.permit.check_stop()?;
            self.check_focus(focus).await?;
        }
        Ok(())
    }

    /// `None` for a password, and wherever the app does not tell.
    pub(super) async fn field_text(&self) -> Result<Option<FieldText>> {
        let element = &self.target.element;
        if self.is_in_pixels() || element.value.is_none() || element.is(State::Truncated) {
            return Ok(None);
        }
        self.controls.field_text(self.app().await?, &element.handle).await
    }

    /// What a key changes in the target.
    async fn echo(&self) -> Result<Echo> {
        Ok(match self.field_text().await? {
            Some(text) => Echo::Text(text),
            None => {
                Echo::Length(self.controls.text_length(self.app().await?, &self.target.element.handle).await?)
            }
        })
    }

    /// Waits for the news of a key, which brings with it any move of the focus that the key caused.
    async fn wait_for_echo(&self, before: &Echo) -> Result<()> {
        let is_code = self.target.element.accepts == Accepts::Code;
        let deadline = Instant::now() + if is_code { CODE_ECHO_PATIENCE } else { ECHO_PATIENCE };
        while self.echo().await? == *before && self.is_focused().await? && Instant::now() < deadline {
            self.permit.check_stop()?;
            sleep(ECHO_POLL).await;
        }
        Ok(())
    }
}

#[derive(PartialEq)]
enum Echo {
    Text(FieldText),
    Length(Option<usize>),
}
