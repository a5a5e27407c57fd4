//! Entering a date or a time into a field that has a part for each of its numbers.

use tokio::time::{Instant, sleep};

use super::{
    APP_DEADLINE, Controls, Devices, Keypress, MomentPart, Operation, POLL, Runner, focus::Focus,
    keys::chord, text::keys_of,
};
use crate::{
    Reason, Result,
    action::Phrase,
    moment::{HALVES, Moment, Shape, Unit, half_in},
    ports::ProbeResult,
    scene::{Accepts, Element, Role},
    verify::value::{mismatch, numbers},
};

const YEAR_FIRST: [Unit; 3] = [Unit::Year, Unit::Month, Unit::Day];
const DAY_FIRST: [Unit; 3] = [Unit::Day, Unit::Month, Unit::Year];
const MONTH_FIRST: [Unit; 3] = [Unit::Month, Unit::Day, Unit::Year];
/// Each adds ten, which takes a day past 12 and a year past 31.
const TELLING_STEPS: usize = 4;

/// A spin button's date or time, whose layout only its text tells, and what it is to be.
pub(crate) struct Layout {
    shown: String,
    wanted: Wanted,
}

enum Wanted {
    Moment(Moment),
    /// A text that is laid out as the field's own.
    AsShown(String),
}

/// Each run of digits, with where it starts.
fn digit_groups(text: &str) -> Vec<(usize, &str)> {
    let groups = text.split(|it: char| !it.is_ascii_digit()).filter(|digits| !digits.is_empty());
    groups.map(|digits| (digits.as_ptr().addr() - text.as_ptr().addr(), digits)).collect()
}

fn punctuation(text: &str) -> String {
    text.trim().chars().filter(char::is_ascii_punctuation).collect()
}

/// For selecting the words that start at that byte.
fn phrase_at(text: &str, start: usize, words: &str) -> Phrase {
    let earlier = text[..start].matches(words).count();
    Phrase { text: words.to_owned(), caret: None, occurrence: Some(earlier + 1), count: None }
}

impl Layout {
    /// `None` unless the element shows a date or a time, and `text` is one of that shape.
    pub fn of(element: &Element, text: &str) -> Option<Self> {
        let is_unranged = element.role == Role::SpinButton && element.accepts == Accepts::AsUsual;
        let shown = element.value.clone().filter(|_| is_unranged)?;
        let count = digit_groups(&shown).len();
        let shape = match (count, shown.matches(':').count()) {
            (3, 0) if !shown.contains(',') => Shape::Date,
            (2, 1) | (3, 2) => Shape::Time,
            (5, 1) | (6, 2) => Shape::DateAndTime,
            _ => return None,
        };
        let wanted = match Moment::parse(text) {
            Some(moment) if moment.shape() == Some(shape) => Wanted::Moment(moment),
            _ if digit_groups(text).len() == count && punctuation(text) == punctuation(&shown) => {
                Wanted::AsShown(text.to_owned())
            }
            _ => return None,
        };
        Some(Self { shown, wanted })
    }

    fn wanted_year(&self) -> Option<u32> {
        match self.wanted {
            Wanted::Moment(moment) => moment.number(Unit::Year, false),
            Wanted::AsShown(_) => None,
        }
    }

    /// Whether a whole year is wanted, of which the field shows two digits.
    pub fn has_a_short_year(&self) -> bool {
        self.wanted_year().is_some() && digit_groups(&self.shown).iter().all(|(_, digits)| digits.len() <= 2)
    }

    pub fn hides_the_century(&self) -> bool {
        self.has_a_short_year() && self.wanted_year().is_some_and(|year| year / 100 != 20)
    }

    /// The order of the date's numbers, if the text leaves no doubt or none is needed.
    fn evident_order(&self) -> Option<[Unit; 3]> {
        match numbers(&self.shown)[..] {
            _ if self.wanted_year().is_none() => Some(YEAR_FIRST),
            [(32..), ..] => Some(YEAR_FIRST),
            [(13..), _, (32..), ..] => Some(DAY_FIRST),
            [_, (13..), (32..), ..] => Some(MONTH_FIRST),
            _ => None,
        }
    }

    /// The numbers that the field is to show, from its first, and its half of the day.
    fn wanted_parts(&self, order: [Unit; 3]) -> (Vec<u64>, Option<u32>) {
        let moment = match &self.wanted {
            Wanted::Moment(moment) => moment,
            Wanted::AsShown(text) => return (numbers(text), half_in(text)),
        };
        let has_halves = half_in(&self.shown).is_some();
        let date = if moment.date.is_some() { &order[..] } else { &[] };
        let units = date.iter().chain(&[Unit::Hour, Unit::Minute, Unit::Second]);
        let number = |((_, digits), unit): ((usize, &str), &Unit)| {
            let number = moment.number(*unit, has_halves).unwrap_or(0);
            u64::from(if digits.len() <= 2 { number % 100 } else { number })
        };
        let parts = digit_groups(&self.shown).into_iter().zip(units).map(number).collect();
        (parts, moment.number(Unit::Half, true).filter(|_| has_halves))
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(shown: &str, wanted: &str) -> Layout {
        Layout { shown: shown.into(), wanted: Wanted::Moment(Moment::parse(wanted).unwrap()) }
    }

    #[test]
    fn a_moment_is_written_as_the_field_writes_its_own() {
        assert_eq!(layout("1/2/20", "2027-03-14").wanted_parts(MONTH_FIRST), (vec![3, 14, 27], None));
        let at_noon = layout("02.02.2020 9:05 AM", "2027-03-14 12:30");
        assert_eq!(at_noon.wanted_parts(DAY_FIRST), (vec![14, 3, 2027, 12, 30], Some(1)));
        assert_eq!(layout("오후 3:00:00", "00:07").wanted_parts(YEAR_FIRST), (vec![12, 7, 0], Some(0)));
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
