//! A date, a time of day, or both, as callers write them: `2027-03-14`, `14:30` or `2027-03-14 14:30`.

use std::fmt;

/// One part of a field for a date or a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    /// 0 before noon, and 1 after it.
    Half,
}

/// Which parts a field or a moment has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Date,
    Time,
    DateAndTime,
}

impl Shape {
    pub fn of(has_a_date: bool, has_a_time: bool) -> Option<Self> {
        match (has_a_date, has_a_time) {
            (true, true) => Some(Self::DateAndTime),
            (true, false) => Some(Self::Date),
            (false, true) => Some(Self::Time),
            (false, false) => None,
        }
    }

    pub fn example(self) -> &'static str {
        match self {
            Self::Date => "2027-03-14",
            Self::Time => "14:30",
            Self::DateAndTime => "2027-03-14 14:30",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    /// The year, the month and the day.
    pub date: Option<[u32; 3]>,
    /// The hour of 24, the minute and the second.
    pub time: Option<[u32; 3]>,
}

/// The words for before and after noon.
pub const HALVES: [[&str; 2]; 3] = [["AM", "PM"], ["am", "pm"], ["오전", "오후"]];

/// 0 if the text has a word for before noon, and 1 if it has one for after noon.
pub fn half_in(text: &str) -> Option<u32> {
    HALVES.iter().find_map(|words| words.iter().position(|word| text.contains(word))).map(|half| half as u32)
}

fn split(text: &str, separator: char) -> Option<Vec<u32>> {
    text.split(separator).map(|digits| digits.parse().ok()).collect()
}

fn date(text: &str) -> Option<[u32; 3]> {
    let [year @ 1_000..=9_999, month @ 1..=12, day] = split(text, '-')?[..] else { return None };
    let days = match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    (1..=days).contains(&day).then_some([year, month, day])
}

fn time(text: &str) -> Option<[u32; 3]> {
    let digits = HALVES.as_flattened().iter().fold(text.to_owned(), |rest, word| rest.replacen(word, "", 1));
    let (hour, minute, second) = match split(digits.trim(), ':')?[..] {
        [hour, minute @ 0..60] => (hour, minute, 0),
        [hour, minute @ 0..60, second @ 0..60] => (hour, minute, second),
        _ => return None,
    };
    match (half_in(text), hour) {
        (None, 0..24) => Some([hour, minute, second]),
        (Some(half), 1..=12) => Some([hour % 12 + 12 * half, minute, second]),
        _ => None,
    }
}

impl Moment {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if !text.contains('-') {
            return Some(Self { date: None, time: Some(time(text)?) });
        }
        match text.split_once([' ', 'T']) {
            Some((day, rest)) => Some(Self { date: Some(date(day)?), time: Some(time(rest)?) }),
            None => Some(Self { date: Some(date(text)?), time: None }),
        }
    }

    /// What the parts of a field come to. `None` while one of them is blank.
    pub fn of_parts(parts: &[(Unit, Option<u32>)]) -> Option<Self> {
        let filled: Vec<(Unit, u32)> =
            parts.iter().map(|(unit, number)| Some((*unit, (*number)?))).collect::<Option<_>>()?;
        let get = |wanted: Unit| filled.iter().find(|(unit, _)| *unit == wanted).map(|(_, number)| *number);
        let date = || Some([get(Unit::Year)?, get(Unit::Month)?, get(Unit::Day)?]);
        let time = || {
            let hour = get(Unit::Hour)?;
            let hour = get(Unit::Half).map_or(hour, |half| hour % 12 + 12 * half);
            Some([hour, get(Unit::Minute)?, get(Unit::Second).unwrap_or(0)])
        };
        Some(Self { date: date(), time: time() })
    }

    pub fn shape(self) -> Option<Shape> {
        Shape::of(self.date.is_some(), self.time.is_some())
    }

    /// The number for that part of a field, whose hours go up to 12 if it `has_halves`.
    pub fn number(self, unit: Unit, has_halves: bool) -> Option<u32> {
        Some(match unit {
            Unit::Year => self.date?[0],
            Unit::Month => self.date?[1],
            Unit::Day => self.date?[2],
            Unit::Hour if has_halves => (self.time?[0] + 11) % 12 + 1,
            Unit::Hour => self.time?[0],
            Unit::Minute => self.time?[1],
            Unit::Second => self.time?[2],
            Unit::Half => self.time?[0] / 12,
        })
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let date = self.date.map(|[year, month, day]| format!("{year:04}-{month:02}-{day:02}"));
        let time = self.time.map(|time| match time {
            [hour, minute, 0] => format!("{hour:02}:{minute:02}"),
            [hour, minute, second] => format!("{hour:02}:{minute:02}:{second:02}"),
        });
        f.write_str(&date.into_iter().chain(time).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_can_be_read_in_one_way_is_a_moment() {
        let read = |text| Moment::parse(text).map(|moment| moment.to_string());
        assert_eq!(read(" 2028-2-29T9:05:07").unwrap(), "2028-02-29 09:05:07");
        assert_eq!(read("12:30 am").unwrap(), "00:30");
        assert_eq!(read("오후 2:30").unwrap(), "14:30");
        for text in ["2027-02-29", "3/4/2027", "27-03-14", "24:00", "13:00 PM", "14", "", "2027-03-14 noon"] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn noon_and_midnight_are_twelve_on_a_clock_with_halves() {
        for (text, half) in [("00:15", 0), ("12:15", 1)] {
            let moment = Moment::parse(text).unwrap();
            let parts = [Unit::Hour, Unit::Minute, Unit::Half].map(|unit| (unit, moment.number(unit, true)));
            assert_eq!(parts.map(|(_, number)| number.unwrap()), [12, 15, half]);
            assert_eq!(Moment::of_parts(&parts), Some(moment));
        }
        assert_eq!(Moment::of_parts(&[(Unit::Hour, Some(3)), (Unit::Minute, None)]), None);
    }
}
