//! Cells of a spreadsheet, by their addresses. Rows and columns count from 0.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use crate::{
    Error, Reason,
    scene::{Element, Role, Scene, scrolling::Way},
    text::quote,
};

/// Each costs the app about half a millisecond.
pub const MAX_CELLS: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellRange {
    pub rows: RangeInclusive<i32>,
    pub columns: RangeInclusive<i32>,
}

/// As in `AB`.
pub fn column_name(column: i32) -> String {
    let places = std::iter::successors(Some(column), |rest| (*rest >= 26).then(|| rest / 26 - 1));
    let letters: Vec<char> = places.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
    letters.iter().rev().collect()
}

/// As in `AB12`.
pub fn cell_name(row: i32, column: i32) -> String {
    format!("{}{}", column_name(column), row + 1)
}

/// The row and the column of the address that a name ends in.
pub fn cell_place(name: &str) -> Option<(i32, i32)> {
    let start =
        name.rfind(|c: char| !c.is_ascii_alphanumeric()).map_or(0, |at| name.ceil_char_boundary(at + 1));
    let (letters, digits) = name[start..].split_at(name[start..].find(|c: char| c.is_ascii_digit())?);
    let is_a_column =
        (1..=3).contains(&letters.len()) && letters.bytes().all(|letter| letter.is_ascii_uppercase());
    let column = is_a_column
        .then(|| letters.bytes().fold(0, |sum, letter| sum * 26 + i32::from(letter - b'A') + 1))?;
    Some((digits.parse::<i32>().ok().filter(|row| *row > 0)? - 1, column - 1))
}

impl Scene {
    /// To the cell of a spreadsheet at this row and column. `None` if it is in view, or if there is no sheet.
    pub fn way_to_cell(&self, (row, column): (i32, i32)) -> Option<Way<'_>> {
        let is_a_sheets =
            |it: &&Element| it.role == Role::Cell && it.value.is_some() && !it.needs_scrolling();
        let cells = self.elements().iter().filter(is_a_sheets);
        let pane = self.get(cells.clone().next()?.parent.as_ref()?)?;
        let (rows, mut columns): (Vec<i32>, Vec<i32>) =
            cells.filter_map(|cell| cell_place(&cell.label)).unzip();
        columns.sort_unstable();
        // Not the mean, since frozen rows and columns stay in view.
        let middle = |numbers: &[i32]| numbers.get(numbers.len() / 2).copied();
        if !rows.contains(&row) {
            return Some(Way::new(pane, true, row - middle(&rows)?));
        }
        let offset = column - middle(&columns)?;
        (!columns.contains(&column)).then(|| Way::new(pane, false, offset))
    }
}

impl FromStr for CellRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let written = text.to_uppercase().replace(['$', ' '], "");
        let (first, last) = written.split_once(':').unwrap_or((&written, &written));
        let place =
            |name: &str| cell_place(name).filter(|_| name.bytes().all(|it| it.is_ascii_alphanumeric()));
        let Some(((top, left), (bottom, right))) = place(first).zip(place(last)) else {
            return Err(Reason::BadRequest.error(
                format!("{} is not a range of cells", quote(text)),
                "Write it as A1:F200. It is of the sheet that is showing.",
            ));
        };
        let count = (u64::from(top.abs_diff(bottom)) + 1) * (u64::from(left.abs_diff(right)) + 1);
        if count > MAX_CELLS as u64 {
            let cause = format!("the range has {count} cells, and the limit is {MAX_CELLS}");
            return Err(Reason::LimitExceeded.error(cause, "Read it in parts."));
        }
        Ok(Self { rows: top.min(bottom)..=top.max(bottom), columns: left.min(right)..=left.max(right) })
    }
}

impl fmt::Display for CellRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = cell_name(*self.rows.start(), *self.columns.start());
        write!(f, "{first}:{}", cell_name(*self.rows.end(), *self.columns.end()))
    }
}
