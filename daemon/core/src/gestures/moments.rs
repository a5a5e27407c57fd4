//! Entering a date or a time into a field that has a part for each of its numbers.

use tokio::time::{Instant, sleep};

use super::{
    APP_DEADLINE, Controls, Devices, Keypress, MomentPart, Operation, POLL, Runner, focus::Focus,
    keys::chord, text::keys_of,
};
use crate::{
    Reason, Result,
    moment::{HALVES, Moment, Shape, Unit, half_in},
    ports::ProbeResult,
    scene::{Element, Role},
    verify::value::{mismatch, numbers},
};

const YEAR_FIRST: [Unit; 3] = [Unit::Year, Unit::Month, Unit::Day];
const DAY_FIRST: [Unit; 3] = [Unit::Day, Unit::Month, Unit::Year];
const MONTH_FIRST: [Unit; 3] = [Unit::Month, Unit::Day, Unit::Year];
/// Each adds ten, which takes a day past 12 and a year past 31.
const TELLING_STEPS: usize = 4;

/// How a spin button writes its date or time, which only its text tells.
pub(crate) struct Layout {
    shown: String,
    wanted: Moment,
}

fn digit_groups(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_digit()).filter(|digits| !digits.is_empty())
}

impl Layout {
    /// `None` unless `text` is a moment, and the element shows one of that shape.
    pub fn of(element: &Element, text: &str) -> Option<Self> {
        let shown = element.value.clone().filter(|_| element.role == Role::SpinButton)?;
        let wanted = Moment::parse(text)?;
        let shape = match (digit_groups(&shown).count(), shown.matches(':').count()) {
            (3, 0) => Shape::Date,
            (2, 1) | (3, 2) => Shape::Time,
            (5, 1) | (6, 2) => Shape::DateAndTime,
            _ => return None,
        };
        (wanted.shape() == Some(shape)).then_some(Self { shown, wanted })
    }

    pub fn hides_the_century(&self) -> bool {
        let is_short = digit_groups(&self.shown).all(|digits| digits.len() <= 2);
        is_short && self.wanted.date.is_some_and(|[year, ..]| year / 100 != 20)
    }

    /// The order of the date's numbers, if the text leaves no doubt.
    fn evident_order(&self) -> Option<[Unit; 3]> {
        match numbers(&self.shown)[..] {
            _ if self.wanted.date.is_none() => Some(YEAR_FIRST),
            [(32..), ..] => Some(YEAR_FIRST),
            [(13..), _, (32..), ..] => Some(DAY_FIRST),
            [_, (13..), (32..), ..] => Some(MONTH_FIRST),
            _ => None,
        }
    }

    /// The field's own text, with the wanted numbers in it.
    fn rewritten(&self, order: [Unit; 3]) -> String {
        let date = if self.wanted.date.is_some() { &order[..] } else { &[] };
        let units = date.iter().chain(&[Unit::Hour, Unit::Minute, Unit::Second]);
        let has_halves = half_in(&self.shown).is_some();
        let mut text = String::new();
        let mut rest = self.shown.as_str();
        for (digits, unit) in digit_groups(&self.shown).zip(units) {
            let (before, after) = rest.split_once(digits).unwrap_or_default();
            let number = self.wanted.number(*unit, has_halves).unwrap_or(0);
            text += &format!("{before}{:02}", if digits.len() <= 2 { number % 100 } else { number });
            rest = after;
        }
        let half = self.wanted.number(Unit::Half, true).unwrap_or(0) as usize;
        HALVES.iter().fold(text + rest, |text, words| text.replace(words[1 - half], words[half]))
    }
}

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    /// Types the moment as the focused spin button writes its own.
    pub(super) async fn retype_moment(&self, layout: Layout) -> Result<()> {
        let order = match layout.evident_order() {
            Some(order) => order,
            None => self.find_order().await?,
        };
        let text = layout.rewritten(order);
        self.select_all().await?;
        self.send_keys(Focus::Element, &keys_of(&text)).await?;
        // Tab leaves the field only from its last part.
        self.send_keys(Focus::Element, &[chord("end")?]).await?;
        self.leave_and_return().await?;
        // Verification does not know the order, so it could take a day for a month.
        let is_right = |now: &str| numbers(now) == numbers(&text);
        match self.wait_for_field(|now| is_right(&now.text)).await? {
            Some(now) if !is_right(&now.text) => Err(mismatch(&self.target.element, &now.text)),
            _ => Ok(()),
        }
    }

    /// Raises the first number, to see how far it goes.
    async fn find_order(&self) -> Result<[Unit; 3]> {
        self.send_keys(Focus::Element, &[chord("home")?]).await?;
        let mut highest = 0;
        for _ in 0..TELLING_STEPS {
            self.send_keys(Focus::Element, &[chord("pageup")?]).await?;
            let shown = self.field_text().await?.map(|field| numbers(&field.text)).unwrap_or_default();
            highest = highest.max(shown.first().copied().unwrap_or(0));
            if highest > 31 {
                return Ok(YEAR_FIRST);
            }
        }
        match highest {
            13.. => Ok(DAY_FIRST),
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

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(shown: &str, wanted: &str) -> Layout {
        Layout { shown: shown.into(), wanted: Moment::parse(wanted).unwrap() }
    }

    #[test]
    fn a_moment_is_written_as_the_field_writes_its_own() {
        assert_eq!(layout("1/2/20", "2027-03-14").rewritten(MONTH_FIRST), "03/14/27");
        assert_eq!(
            layout("02.02.2020 9:05 AM", "2027-03-14 12:30").rewritten(DAY_FIRST),
            "14.03.2027 12:30 PM"
        );
        assert_eq!(layout("오후 3:00:00", "00:07").rewritten(YEAR_FIRST), "오전 12:07:00");
    }

    #[test]
    fn the_order_is_never_guessed() {
        let order = |shown| layout(shown, "2027-03-14").evident_order();
        assert_eq!(
            [order("2020-01-02"), order("13/1/2020"), order("1/13/2020")],
            [YEAR_FIRST, DAY_FIRST, MONTH_FIRST].map(Some)
        );
        assert_eq!([order("1/2/2020"), order("20. 1. 2.")], [None, None]);
    }
}
