//! Reads a table or a spreadsheet whole, cell by cell.

use std::ops::RangeInclusive;

use foreclick_core::{
    Result,
    passage::{
        Passage,
        cells::{CellRange, MAX_CELLS, column_name},
    },
    scene::Handle,
};
use futures_util::{StreamExt, TryStreamExt, future::try_join_all, stream};

use super::{
    app::{TABLE, TEXT, handle},
    documents::{AT_ONCE, Document},
};

/// Only a spreadsheet claims this many columns.
const SHEET_COLUMNS: i32 = 1_000;

/// No sheet tells where its data end, so they are taken to end before this many empty rows or columns.
const EMPTY_ROWS: usize = 25;
const EMPTY_COLUMNS: usize = 6;

type Grid = Vec<Vec<String>>;

fn is_blank(row: &[String]) -> bool {
    row.iter().all(String::is_empty)
}

fn used_width(grid: &Grid) -> usize {
    grid.iter()
        .filter_map(|row| row.iter().rposition(|cell| !cell.is_empty()))
        .max()
        .map_or(0, |last| last + 1)
}

/// With the letters of the columns and the numbers of the rows, by which a cell is named.
fn with_addresses(grid: Grid, range: &CellRange) -> Passage {
    let header = std::iter::once(String::new()).chain(range.columns.clone().map(column_name)).collect();
    let numbered =
        range.rows.clone().zip(grid).map(|(row, cells)| [vec![(row + 1).to_string()], cells].concat());
    let rows = std::iter::once(header).chain(numbered);
    Passage::Table(rows.map(|row: Vec<String>| row.into_iter().map(Passage::Text).collect()).collect())
}

impl Document<'_> {
    async fn grid(
        &self,
        sheet: &Handle,
        rows: RangeInclusive<i32>,
        columns: RangeInclusive<i32>,
    ) -> Result<Grid> {
        let text = async |row, column| {
            let Some(cell) = self.app.cell(sheet, row, column).await? else { return Ok(String::new()) };
            Result::Ok(self.app.call(&cell, TEXT, "GetText", &(0, -1)).await?.unwrap_or_default())
        };
        let rows =
            stream::iter(rows).map(|row| try_join_all(columns.clone().map(move |column| text(row, column))));
        rows.buffered(AT_ONCE).try_collect().await
    }

    pub async fn cells(&self, sheet: &Handle, range: &CellRange) -> Result<Passage> {
        Ok(with_addresses(self.grid(sheet, range.rows.clone(), range.columns.clone()).await?, range))
    }

    /// The cells from A1 to where the data seem to end.
    async fn used_cells(&self, sheet: &Handle) -> Result<Passage> {
        let mut grid: Grid = vec![Vec::new(); EMPTY_ROWS];
        while grid[0].len() < (used_width(&grid) + EMPTY_COLUMNS).min(MAX_CELLS / EMPTY_ROWS) {
            let next = grid[0].len() as i32;
            let more =
                self.grid(sheet, 0..=EMPTY_ROWS as i32 - 1, next..=next + EMPTY_COLUMNS as i32 - 1).await?;
            grid.iter_mut().zip(more).for_each(|(row, more)| row.extend(more));
        }
        // One more, in case a later row is wider.
        let width = used_width(&grid) + 1;
        grid.iter_mut().for_each(|row| row.truncate(width));
        let has_ended = |grid: &Grid| grid.iter().rev().take(EMPTY_ROWS).all(|row| is_blank(row));
        while !has_ended(&grid) && (grid.len() + EMPTY_ROWS) * width <= MAX_CELLS {
            let next = grid.len() as i32;
            grid.extend(self.grid(sheet, next..=next + EMPTY_ROWS as i32 - 1, 0..=width as i32 - 1).await?);
        }
        let looked_at = CellRange { rows: 0..=grid.len() as i32 - 1, columns: 0..=width as i32 - 1 };
        let ending = if has_ended(&grid) { "where the data seem to end" } else { "and the data go on" };
        self.warn(format!("the cells {looked_at} were read, {ending}; `range` reads others"));
        let width = used_width(&grid).max(1);
        grid.truncate(grid.iter().rposition(|row| !is_blank(row)).map_or(1, |last| last + 1));
        grid.iter_mut().for_each(|row| row.truncate(width));
        Ok(with_addresses(grid, &CellRange { columns: 0..=width as i32 - 1, ..looked_at }))
    }

    /// `None` if the node does not tell of its rows.
    pub async fn table(&self, table: &Handle, depth: usize) -> Result<Option<Passage>> {
        let app = self.app;
        let size = tokio::try_join!(
            app.property::<i32>(table, TABLE, "NRows"),
            app.property::<i32>(table, TABLE, "NColumns")
        )?;
        let (Some(rows @ 1..), Some(columns @ 1..)) = size else { return Ok(None) };
        if columns >= SHEET_COLUMNS {
            return self.used_cells(table).await.map(Some);
        }
        let most = MAX_CELLS as i32 / columns;
        if rows > most {
            self.warn(format!("a table has {rows} rows, of which the first {most} are read; filter or sort it for the others"));
        }
        let header = async |column: i32| {
            let Some(header) = app.call(table, TABLE, "GetColumnHeader", &column).await?.and_then(handle)
            else {
                return Ok(String::new());
            };
            Result::Ok(app.name(&header).await?.unwrap_or_default())
        };
        let cell = async |row, column| match app.cell(table, row, column).await? {
            Some(cell) => self.passage(cell, depth + 1).await,
            None => Ok(Passage::empty()),
        };
        let headers = try_join_all((0..columns).map(header)).await?;
        let reading = stream::iter(0..rows.min(most))
            .map(|row| try_join_all((0..columns).map(move |column| cell(row, column))));
        let mut rows: Vec<Vec<Passage>> = reading.buffered(AT_ONCE).try_collect().await?;
        if columns == 1 {
            return Ok(Some(Passage::Block(rows.into_iter().map(Passage::Item).collect())));
        }
        // A document's table has its header among its rows.
        if !app.is_libreoffice || !is_blank(&headers) {
            rows.insert(0, headers.into_iter().map(Passage::Text).collect());
        }
        Ok(Some(Passage::Table(rows)))
    }
}
