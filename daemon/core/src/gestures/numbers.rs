//! Giving a slider or a spin button a number: through its app where that works, and otherwise with the arrow keys.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{APP_DEADLINE, Controls, Devices, Operation, POLL, Runner, focus::Focus, keys::chord};
use crate::{Reason, Result, action::values, scene::Role, text::quote};

const MAX_PRESSES: usize = 400;
const STEP_PATIENCE: Duration = Duration::from_millis(600);
/// A page's step is worth trying this many small steps from the goal.
const FAR: f64 = 20.0;

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    /// False if that was not done.
    pub(super) async fn set_number(&self, text: &str) -> Result<bool> {
        let element = &self.target.element;
        let number = values::number(text);
        if let Some(range) = self.controls.range(self.app().await?, &element.handle).await?
            && !number.is_some_and(|number| range.contains(&number))
        {
            return Err(Reason::BadRequest.error(
                format!("{} cannot be {}", element.describe(), quote(text)),
                format!("Give a number from {} to {}.", range.start(), range.end()),
            ));
        }
        let Some(number) = number else { return Ok(false) };
        if !self.operate(Operation::SetNumber(number)).await? {
            return Ok(element.role == Role::Slider && self.step_to(number).await?);
        }
        if element.role == Role::Slider && self.quirks().await?.slides_unseen {
            self.commit_slider(text).await?;
        }
        Ok(true)
    }

    async fn number(&self) -> Result<Option<f64>> {
        self.controls.number(self.app().await?, &self.target.element.handle).await
    }

    /// Presses the key, and returns the number once that has changed, or has taken too long to.
    async fn step(&self, focus: Focus, key: &str, before: f64) -> Result<f64> {
        self.send_keys(focus, &[chord(key)?]).await?;
        let deadline = Instant::now() + STEP_PATIENCE;
        loop {
            let now = self.number().await?.unwrap_or(before);
            if now != before || Instant::now() >= deadline {
                return Ok(now);
            }
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
    }

    /// Goes as near as the slider's steps allow, and leaves it to verification to say how near that is.
    async fn step_to(&self, wanted: f64) -> Result<bool> {
        let Some(mut now) = self.number().await? else { return Ok(false) };
        let focus = self.focus_target().await?;
        // Each pair lowers and raises.
        let mut arrows = vec![["down", "up"], ["left", "right"]];
        let mut small = None;
        let mut large = None;
        for _ in 0..MAX_PRESSES {
            let left = (wanted - now).abs();
            let Some(pair) = arrows.last().filter(|_| left > small.map_or(0.0, |small| small / 2.0)) else {
                break;
            };
            let is_far = match (small, large) {
                (Some(small), None) => left > FAR * small,
                (_, large) => large.is_some_and(|large| large > 0.0 && left > large),
            };
            let keys = if is_far { &["pagedown", "pageup"] } else { pair };
            let after = self.step(focus, keys[usize::from(wanted > now)], now).await?;
            let size = (after - now).abs();
            let is_right_way = size > 0.0 && (after > now) == (wanted > now);
            if is_far {
                large = Some(if is_right_way { size } else { 0.0 });
            } else if is_right_way {
                small = Some(size);
            } else {
                arrows.pop();
            }
            now = after;
        }
        Ok(true)
    }

    /// Moves it one step towards where it was and back, once it has the number. If it never has, verification says so.
    async fn commit_slider(&self, text: &str) -> Result<()> {
        let (app, node) = (self.app().await?, &self.target.element.handle);
        let wanted = values::number(text);
        let before = self.target.element.value.as_deref().and_then(|value| value.parse::<f64>().ok());
        if before == wanted {
            return Ok(());
        }
        let deadline = Instant::now() + APP_DEADLINE;
        while self.controls.number(app, node).await? != wanted {
            if Instant::now() >= deadline {
                return Ok(());
            }
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
        // Where its value is shown as a text, only its lowest has no step below it.
        let lowest = self.controls.range(app, node).await?.map(|range| *range.start());
        let [there, back] = if before.or(lowest) < wanted { ["down", "up"] } else { ["up", "down"] };
        let focus = self.focus_target().await?;
        self.send_keys(focus, &[chord(there)?, chord(back)?]).await
    }
}
