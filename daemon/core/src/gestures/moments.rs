//! Entering a date or a time into a field that has a part for each of its numbers.

use tokio::time::{Instant, sleep};

use super::{
    APP_DEADLINE, Controls, Devices, Keypress, MomentPart, Operation, POLL, Runner, focus::Focus,
    keys::chord, text::keys_of,
};
use crate::{
    Reason, Result,
    action::Phrase,
    moment::{HALVES, Moment, Unit},
    moment_layout::{DAY_FIRST, Layout, MONTH_FIRST, YEAR_FIRST, digit_groups, numbers},
    ports::ProbeResult,
    scene::Element,
    verify::value::mismatch,
};

/// Each adds ten, which takes a day past 12 and a year past 31.
const TELLING_STEPS: usize = 4;

/// For selecting the words that start at that byte.
fn phrase_at(text: &str, start: usize, words: &str) -> Phrase {
    let earlier = text[..start].matches(words).count();
    Phrase { text: words.to_owned(), caret: None, occurrence: Some(earlier + 1), count: None }
}

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    /// Types each number of the focused spin button over its old one. It takes no text as a whole.
    pub(super) async fn retype_moment(&self, layout: Layout) -> Result<()> {
        let order = match layout.evident_order() {
            Some(order) => order,
            None => self.find_order().await?,
        };
        let (wanted, half) = layout.wanted_parts(order);
        // Twice, since a day may not be possible until the month is right.
        for (index, number) in wanted.iter().enumerate().cycle().take(2 * wanted.len()) {
            let shown = self.shown().await?;
            if let Some((start, digits)) =
                digit_groups(&shown).get(index).filter(|(_, it)| it.parse() != Ok(*number))
            {
                self.select_text(&phrase_at(&shown, *start, digits)).await?;
                self.press_in_part(&keys_of(&format!("{number:02}"))).await?;
                self.wait_for_field(|now| numbers(&now.text).get(index) == Some(number)).await?;
            }
        }
        let shown = self.shown().await?;
        let other_half =
            |words: &[&'static str; 2]| Some(words[1 - half? as usize]).filter(|it| shown.contains(it));
        if let Some(word) = HALVES.iter().find_map(other_half) {
            self.select_text(&phrase_at(&shown, 0, word)).await?;
            self.press_in_part(&[chord(if half == Some(1) { "up" } else { "down" })?]).await?;
        }
        // Tab leaves the field only from its last part.
        self.press_in_part(&[chord("end")?]).await?;
        self.leave_and_return().await?;
        // Verification does not know the order, so it could take a day for a month.
        match self.wait_for_field(|now| numbers(&now.text) == wanted).await? {
            Some(now) if numbers(&now.text) != wanted => Err(mismatch(&self.target.element, &now.text)),
            _ => Ok(()),
        }
    }

    async fn shown(&self) -> Result<String> {
        Ok(self.field_text().await?.map(|field| field.text).unwrap_or_default())
    }

    /// Raises the first number, to see how far it goes.
    async fn find_order(&self) -> Result<[Unit; 3]> {
        self.send_keys(Focus::Element, &[chord("home")?]).await?;
        let mut highest = 0;
        for _ in 0..TELLING_STEPS {
            let before = self.shown().await?;
            self.send_keys(Focus::Element, &[chord("pageup")?]).await?;
            // At its highest, it stays as it is.
            let now =
                self.wait_for_field(|now| now.text != before).await?.map_or_else(String::new, |it| it.text);
            highest = highest.max(numbers(&now).first().copied().unwrap_or(0));
            if now == before {
                break;
            }
            if highest > 31 {
                return Ok(YEAR_FIRST);
            }
            // A step that fell short has met the limit, and a further one would only be waited for in vain.
            let has_met_the_limit = numbers(&before).first().is_some_and(|was| highest < was + 10);
            let has_a_year_elsewhere = digit_groups(&now).iter().skip(1).any(|(_, digits)| digits.len() == 4);
            match highest {
                13.. if has_a_year_elsewhere => return Ok(DAY_FIRST),
                12 | 28.. if has_met_the_limit => break,
                _ => {}
            }
        }
        match highest {
            28.. => Ok(DAY_FIRST),
            12 => Ok(MONTH_FIRST),
            _ => Err(Reason::Unsupported.error(
                format!(
                    "{} does not show which of its numbers is the day, and now has another date",
                    self.target.element.describe()
                ),
                "Write the date as the field shows its own.",
            )),
        }
    }

    /// Fills a page's field part by part, or empties it.
    pub(super) async fn fill_parts(&self, text: &str) -> Result<()> {
        let parts = self.parts().await?;
        let has_halves = parts.iter().any(|part| part.unit == Unit::Half);
        let wanted = Moment::parse(text).unwrap_or_default();
        for (index, MomentPart { node, unit, number }) in parts.into_iter().enumerate() {
            let wanted = wanted.number(unit, has_halves);
            // An hour may bring its half with it.
            if number == wanted && unit != Unit::Half {
                continue;
            }
            let element = Element { handle: node, ..self.target.element.clone() };
            let target = ProbeResult { element, ..self.target.clone() };
            let part = self.on(&target);
            part.operate(Operation::Focus).await?;
            part.wait_for_focus().await?;
            match wanted {
                None => part.press_in_part(&[chord("backspace")?]).await?,
                Some(_) if unit == Unit::Half => {
                    for _ in 0..2 {
                        let before = self.part_number(index).await?;
                        if before != wanted {
                            part.press_in_part(&[chord("up")?]).await?;
                            self.wait_for_part(index, |now| now != before).await?;
                        }
                    }
                }
                Some(number) => part.press_in_part(&keys_of(&format!("{number:02}"))).await?,
            }
            self.wait_for_part(index, |now| now == wanted).await?;
        }
        Ok(())
    }

    /// A part has no text in which a key would show, so none is waited for.
    async fn press_in_part(&self, keys: &[Keypress]) -> Result<()> {
        for key in keys {
            self.check_focus(Focus::Element).await?;
            self.send_keys(Focus::Window, &[*key]).await?;
        }
        Ok(())
    }

    async fn parts(&self) -> Result<Vec<MomentPart>> {
        self.controls.moment_parts(self.app().await?, &self.target.element.handle).await
    }

    async fn part_number(&self, index: usize) -> Result<Option<u32>> {
        Ok(self.parts().await?.get(index).and_then(|part| part.number))
    }

    /// If the test never holds, verification says so.
    async fn wait_for_part(&self, index: usize, test: impl Fn(Option<u32>) -> bool + Sync) -> Result<()> {
        let deadline = Instant::now() + APP_DEADLINE;
        while !test(self.part_number(index).await?) && Instant::now() < deadline {
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
        Ok(())
    }
}
