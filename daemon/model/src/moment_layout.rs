//! How a spin button lays a date or a time out.

use crate::{
    moment::{Moment, Shape, Unit, half_in},
    scene::{Accepts, Element, Role},
};

pub const YEAR_FIRST: [Unit; 3] = [Unit::Year, Unit::Month, Unit::Day];
pub const DAY_FIRST: [Unit; 3] = [Unit::Day, Unit::Month, Unit::Year];
pub const MONTH_FIRST: [Unit; 3] = [Unit::Month, Unit::Day, Unit::Year];

/// A spin button's date or time, whose layout only its text tells, and what it is to be.
pub struct Layout {
    shown: String,
    wanted: Wanted,
}

enum Wanted {
    Moment(Moment),
    /// A text that is laid out as the field's own.
    AsShown(String),
}

/// Each run of digits, with where it starts.
pub fn digit_groups(text: &str) -> Vec<(usize, &str)> {
    let groups = text.split(|it: char| !it.is_ascii_digit()).filter(|digits| !digits.is_empty());
    groups.map(|digits| (digits.as_ptr().addr() - text.as_ptr().addr(), digits)).collect()
}

/// Each run of digits, as a number.
pub fn numbers(text: &str) -> Vec<u64> {
    digit_groups(text).into_iter().filter_map(|(_, digits)| digits.parse().ok()).collect()
}

fn punctuation(text: &str) -> String {
    text.trim().chars().filter(char::is_ascii_punctuation).collect()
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
    pub fn evident_order(&self) -> Option<[Unit; 3]> {
        match numbers(&self.shown)[..] {
            _ if self.wanted_year().is_none() => Some(YEAR_FIRST),
            [(32..), ..] => Some(YEAR_FIRST),
            [(13..), _, (32..), ..] => Some(DAY_FIRST),
            [_, (13..), (32..), ..] => Some(MONTH_FIRST),
            _ => None,
        }
    }

    /// The numbers that the field is to show, from its first, and its half of the day.
    pub fn wanted_parts(&self, order: [Unit; 3]) -> (Vec<u64>, Option<u32>) {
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
