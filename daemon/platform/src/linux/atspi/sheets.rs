//! A spreadsheet's visible cells. Its grid has billions of children, and freezes if asked for them.
//!
//! Each cell costs the app about half a millisecond. So boxes are taken from the first row and column,
//! and a cell whose pixels are all one colour is taken to be empty.

use std::{collections::HashMap, ops::RangeInclusive};

use foreclick_core::{
    Result,
    geometry::{Point, Rect},
    image::Image,
    lock,
    scene::{
        Handle, Role, State, States,
        walk::{Node, Space},
    },
};
use futures_util::future::try_join_all;

use super::{
    App, Nodes,
    app::{TABLE, TEXT, handle},
    parts::Part,
};

/// Hidden ones count too, since they lie between the visible ones.
const MAX_ROWS: i32 = 1_500;
const MAX_COLUMNS: i32 = 200;

/// Clear of the grid's lines.
const INSET: i32 = 2;

/// The boxes of the cells that are drawn empty.
pub type EmptyCells = HashMap<Handle, Rect>;

/// As in `AB12`, from a row and a column that count from 0.
fn cell_name(row: i32, column: i32) -> String {
    let places = std::iter::successors(Some(column), |rest| (*rest >= 26).then(|| rest / 26 - 1));
    let letters: Vec<char> = places.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), row + 1)
}

/// The reverse. A cell's index would say the same, but it overflows far down a sheet.
fn cell_place(name: &str) -> Option<(i32, i32)> {
    let start =
        name.rfind(|c: char| !c.is_ascii_alphanumeric()).map_or(0, |at| name.ceil_char_boundary(at + 1));
    let (letters, digits) = name[start..].split_at(name[start..].find(|c: char| c.is_ascii_digit())?);
    let is_a_column =
        (1..=3).contains(&letters.len()) && letters.bytes().all(|letter| letter.is_ascii_uppercase());
    let column = is_a_column
        .then(|| letters.bytes().fold(0, |sum, letter| sum * 26 + i32::from(letter - b'A') + 1))?;
    Some((digits.parse::<i32>().ok()? - 1, column - 1))
}

impl App {
    pub(super) async fn cell(&self, table: &Handle, row: i32, column: i32) -> Result<Option<Handle>> {
        Ok(self.call(table, TABLE, "GetAccessibleAt", &(row, column)).await?.and_then(handle))
    }
}

impl Nodes<'_> {
    /// False if it is no spreadsheet.
    pub(super) async fn add_cells(&self, table: &Handle, node: &mut Node, view: Rect) -> Result<bool> {
        let area = node.bounds.intersection(view);
        let space = node.space;
        let corners = tokio::try_join!(
            self.place_at(table, space, Point { x: area.x + INSET, y: area.y + INSET }),
            self.place_at(table, space, Point { x: area.right() - INSET - 1, y: area.bottom() - INSET - 1 })
        )?;
        let (Some((top, one_side)), Some((bottom, other_side))) = corners else { return Ok(false) };
        let left = one_side.min(other_side);
        let right = one_side.max(other_side);
        node.children_withheld = bottom - top >= MAX_ROWS || right - left >= MAX_COLUMNS;
        node.clips = true;
        let (rows, columns) =
            (top..=bottom.min(top + MAX_ROWS - 1), left..=right.min(left + MAX_COLUMNS - 1));
        let cell = |row, column| Part::Cell { row, column }.of(table);
        let Some(picture) = &self.picture else {
            node.children =
                rows.flat_map(|row| columns.clone().map(move |column| cell(row, column))).collect();
            return Ok(true);
        };
        let (rows, columns, image) = tokio::join!(
            self.lines(table, space, rows, |row| (row, left)),
            self.lines(table, space, columns, |column| (top, column)),
            picture.clone()
        );
        let columns = columns?;
        let mut empty = Vec::new();
        for (row, across) in rows? {
            for (column, down) in &columns {
                let (cell, bounds) =
                    (cell(row, *column), Rect::new(down.x, across.y, down.width, across.height));
                let is_plain = |image: &Image| image.is_plain(bounds.intersection(area).grown(-INSET));
                if image.as_deref().is_some_and(is_plain) {
                    empty.push((cell.clone(), bounds));
                }
                node.children.push(cell);
            }
        }
        lock(&self.empty_cells).extend(empty);
        Ok(true)
    }

    async fn place_at(&self, table: &Handle, space: Space, point: Point) -> Result<Option<(i32, i32)>> {
        let point = self.calibration(space).to_reported(point);
        let Some(cell) = self.app.node_at(table, point.x, point.y).await? else { return Ok(None) };
        Ok(self.app.name(&cell).await?.as_deref().and_then(cell_place))
    }

    /// The rows or columns that are not hidden, each with the box of its first cell.
    async fn lines(
        &self,
        table: &Handle,
        space: Space,
        numbers: RangeInclusive<i32>,
        first_cell: impl Fn(i32) -> (i32, i32),
    ) -> Result<Vec<(i32, Rect)>> {
        let measure = async |number: i32| {
            let (row, column) = first_cell(number);
            Result::Ok(match self.app.cell(table, row, column).await? {
                Some(cell) => (number, self.on_screen(&cell, space).await?),
                None => (number, Rect::default()),
            })
        };
        let mut lines = try_join_all(numbers.map(measure)).await?;
        lines.retain(|(_, bounds)| !bounds.is_empty());
        Ok(lines)
    }

    pub(super) async fn cell(
        &self,
        table: &Handle,
        row: i32,
        column: i32,
        space: Space,
    ) -> Result<Option<Node>> {
        let node = |states, bounds, value| Node {
            value: Some(value),
            ..Node::leaf(Role::Cell, cell_name(row, column), states, bounds)
        };
        let usual = States::from_iter([State::Enabled, State::Focusable, State::Editable]);
        if let Some(bounds) = lock(&self.empty_cells).get(&Part::Cell { row, column }.of(table)) {
            return Ok(Some(node(usual, *bounds, String::new())));
        }
        let Some(cell) = self.app.cell(table, row, column).await? else { return Ok(None) };
        let (native, bounds, text) = tokio::try_join!(
            self.app.states(&cell),
            self.on_screen(&cell, space),
            self.app.call::<String>(&cell, TEXT, "GetText", &(0, -1))
        )?;
        let states = native.neutral(0, Role::Cell, self.app.toolkit);
        Ok((!bounds.is_empty()).then(|| node(states, bounds, text.unwrap_or_default())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_named_as_in_the_sheet() {
        for (name, place) in
            [("A1", (0, 0)), ("Z9", (8, 25)), ("AA10", (9, 26)), ("XFD1048576", (1_048_575, 16_383))]
        {
            assert_eq!((cell_name(place.0, place.1).as_str(), cell_place(name)), (name, Some(place)));
        }
        assert_eq!(
            [cell_place("Cell B2"), cell_place("셀 B2"), cell_place("Order 7"), cell_place("12")],
            [Some((1, 1)), Some((1, 1)), None, None]
        );
    }
}
