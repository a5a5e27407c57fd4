//! A spreadsheet's visible cells. Its grid has billions of children, and freezes if asked for them.
//!
//! Each cell costs the app about half a millisecond. So boxes are taken from the first row and column,
//! and a cell whose pixels are all one colour is taken to be empty if it lies beyond all that is drawn. One
//! that does not may have white text, or lie under a chart.

use std::{collections::HashMap, ops::RangeInclusive};

use foreclick_core::{
    Result,
    geometry::{Point, Rect},
    image::Image,
    lock,
    passage::cells::{cell_name, cell_place},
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
        let mut drawn = Rect { width: 0, height: 0, ..area };
        for (row, across) in rows? {
            for (column, down) in &columns {
                let (cell, bounds) =
                    (cell(row, *column), Rect::new(down.x, across.y, down.width, across.height));
                let is_plain = |image: &Image| image.is_plain(bounds.intersection(area).grown(-INSET));
                if image.as_deref().is_some_and(is_plain) {
                    empty.push((cell.clone(), bounds));
                } else {
                    drawn = drawn.joined(bounds);
                }
                node.children.push(cell);
            }
        }
        empty.retain(|(_, bounds)| bounds.intersection(drawn.grown(INSET)).is_empty());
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
