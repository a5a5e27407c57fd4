//! The rows of a CSV file or a workbook, for the columns that a plan uses.

mod delimited;
mod number;
#[cfg(test)]
mod tests;
mod workbook;

use std::{fs::File, io::Read, path::Path};

use foreclick_proto::{
    Reason, template,
    v1::{self as pb, Error},
};
use unicode_normalization::UnicodeNormalization;

use crate::{Result, output::quoted};

const MAX_BYTES: u64 = 16 << 20;
const MAX_ROWS: usize = 50_000;

/// A title and some notes may stand above the header.
const MAX_ROWS_ABOVE: usize = 20;

const ZIP: &[u8] = b"PK\x03\x04";
const OLD_OFFICE: &[u8] = b"\xd0\xcf\x11\xe0";

#[derive(Default)]
pub struct Options {
    pub sheet: Option<String>,
    pub encoding: Option<String>,
}

/// A cell's text, or why it has none that can be trusted.
type Cell = std::result::Result<String, String>;

/// A row that is not blank.
struct Line {
    /// As a spreadsheet counts it.
    number: u32,
    cells: Vec<Cell>,
}

fn refusal(cause: impl Into<String>, hint: &str) -> Error {
    Error::new(Reason::BadRequest, cause, hint)
}

fn too_many_rows() -> Error {
    Error::new(Reason::LimitExceeded, format!("it has more than {MAX_ROWS} rows"), "Split it.")
}

/// Files from macOS may have Hangul in its parts.
pub fn key(name: &str) -> String {
    template::column_key(&name.nfc().collect::<String>())
}

impl Line {
    fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.as_ref().is_ok_and(|text| text.trim().is_empty()))
    }

    /// `width` is how many columns the header names.
    fn is_a_total(&self, width: usize) -> bool {
        const WORDS: [&str; 8] = ["total", "totals", "grand total", "sum", "합계", "총계", "총합계", "계"];
        let texts: Vec<&String> = self.cells.iter().flatten().filter(|it| !it.trim().is_empty()).collect();
        texts.len() < width
            && texts.first().is_some_and(|first| WORDS.contains(&key(first).trim_end_matches(':')))
    }

    fn places_of(&self, column: &str) -> Vec<usize> {
        let wanted = key(column);
        (0..self.cells.len())
            .filter(|at| self.cells[*at].as_ref().is_ok_and(|it| key(it) == wanted))
            .collect()
    }

    /// How well it would do as the header: by the columns that it has, and then by its width.
    fn fit(&self, columns: &[String]) -> (usize, usize) {
        let named = self.cells.iter().flatten().filter(|it| !it.trim().is_empty()).count();
        (columns.iter().filter(|column| !self.places_of(column).is_empty()).count(), named)
    }
}

/// The place of the line that is most like a header, and how well it fits.
fn header_of(lines: &[Line], columns: &[String]) -> Option<(usize, (usize, usize))> {
    let fits = lines.iter().take(MAX_ROWS_ABOVE + 1).map(|line| line.fit(columns)).enumerate();
    // Of equals, the first.
    fits.rev().max_by_key(|(_, fit)| *fit)
}

/// With `is_ragged`, a row may end early, as one in a workbook does where its last cells are empty.
fn rows_of(lines: Vec<Line>, columns: &[String], is_ragged: bool) -> Result<Vec<pb::JobRow>> {
    let (at, _) =
        header_of(&lines, columns).ok_or_else(|| refusal("it is empty", "Give a header and some rows."))?;
    let (header, rows) = (&lines[at], &lines[at + 1..]);
    let names: Vec<String> = header
        .cells
        .iter()
        .flatten()
        .filter(|it| !it.trim().is_empty())
        .map(|it| quoted(it.trim()))
        .collect();
    let place_of = |column: &String| match header.places_of(column)[..] {
        [only] => Ok(only),
        [] => Err(refusal(
            format!("its header, in row {}, has no column {}", header.number, quoted(column)),
            &format!(
                "It has {}. Correct the plan or the header, or give the value with --set.",
                names[..names.len().min(30)].join(", ")
            ),
        )),
        _ => Err(refusal(
            format!("row {} has two columns called {}", header.number, quoted(column)),
            "Rename one.",
        )),
    };
    let places: Vec<usize> = columns.iter().map(place_of).collect::<Result<_>>()?;
    if rows.is_empty() {
        return Err(refusal(
            format!("it has no rows below its header, in row {}", header.number),
            "Add some.",
        ));
    }
    if rows.len() > MAX_ROWS {
        return Err(too_many_rows());
    }
    if let Some(total) = rows.last().filter(|last| last.is_a_total(names.len())) {
        let cause = format!("row {} looks like a total, and would be entered as a record", total.number);
        return Err(refusal(cause, "Take it out. If it is a record, move it up."));
    }
    let is_filled = |cell: &Cell| cell.as_ref().map_or(true, |it| !it.trim().is_empty());
    let width = header.cells.iter().rposition(is_filled).map_or(0, |last| last + 1);
    let read = |line: &Line| {
        let (number, count) = (line.number, line.cells.len());
        if !is_ragged && (count < width || line.cells.iter().skip(header.cells.len()).any(is_filled)) {
            let cause = format!(
                "row {number} has {count} {}, and the header has {width}",
                if count == 1 { "cell" } else { "cells" }
            );
            return Err(refusal(
                cause,
                "Give it a cell for each column, and put quotes around one that has the separator in it.",
            ));
        }
        let cell = |(place, column): (&usize, &String)| {
            line.cells.get(*place).cloned().unwrap_or(Ok(String::new())).map_err(|problem| {
                refusal(format!("row {number}, column {}: {problem}", quoted(column)), "Correct that cell.")
            })
        };
        Ok(pb::JobRow { number, cells: places.iter().zip(columns).map(cell).collect::<Result<_>>()? })
    };
    rows.iter().map(read).collect()
}

fn rows_in(bytes: &[u8], options: &Options, columns: &[String]) -> Result<Vec<pb::JobRow>> {
    if bytes.starts_with(OLD_OFFICE) {
        return Err(refusal(
            "it is an old .xls workbook, or has a password",
            "Save it as .xlsx without one, or as CSV.",
        ));
    }
    match (bytes.starts_with(ZIP), options) {
        (true, _) => rows_of(workbook::lines(bytes, options.sheet.as_deref(), columns)?, columns, true),
        (false, Options { sheet: Some(_), .. }) => {
            Err(refusal("it is no workbook, so it has no sheets", "Leave --sheet out."))
        }
        (false, _) => rows_of(delimited::lines(bytes, options.encoding.as_deref(), columns)?, columns, false),
    }
}

/// Each row with its cells in the order of `columns`.
pub fn read(file: &Path, options: &Options, columns: &[String]) -> Result<Vec<pb::JobRow>> {
    let rows = || {
        let mut bytes = Vec::new();
        let read = File::open(file).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| refusal(format!("it cannot be read: {error}"), "Give a CSV or .xlsx file."))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::new(
                Reason::LimitExceeded,
                format!("it is larger than {} MiB", MAX_BYTES >> 20),
                "Split it.",
            ));
        }
        rows_in(&bytes, options, columns)
    };
    rows().map_err(|error| Error { message: format!("{}: {}", file.display(), error.message), ..error })
}
