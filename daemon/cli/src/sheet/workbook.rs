//! One sheet of an .xlsx workbook.

use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use foreclick_proto::v1::Error;

use super::{Cell, Line, MAX_ROWS, MAX_ROWS_ABOVE, header_of, key, number, refusal, too_many_rows};
use crate::{Result, output::quoted};

/// A small file can unpack to any size.
const MAX_CELLS: usize = 2_000_000;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

fn unreadable(error: XlsxError) -> Error {
    refusal(format!("it is not a sound .xlsx workbook: {error}"), "Save it again as .xlsx, or as CSV.")
}

/// As fields for dates and times take it, however the sheet shows it.
fn moment(value: &ExcelDateTime, format: &str) -> String {
    let seconds = (value.as_f64() * 86_400.0).round() as i64;
    let (hours, minutes, rest) = (seconds / 3_600, seconds / 60 % 60, seconds % 60);
    let time = |hours: i64| {
        format!("{hours:02}:{minutes:02}") + &if rest > 0 { format!(":{rest:02}") } else { String::new() }
    };
    if value.is_duration() || (0.0..1.0).contains(&value.as_f64()) {
        return time(hours);
    }
    let (year, month, day, ..) = value.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    // A time that the sheet does not show is no part of what the person means.
    let shows_a_time = format.split('"').step_by(2).any(|part| part.contains(['h', 'H']));
    if shows_a_time { format!("{date} {}", time(hours % 24)) } else { date }
}

fn cell(value: &DataRef<'_>, format: &str) -> Cell {
    Ok(match value {
        DataRef::Empty => String::new(),
        DataRef::String(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::DateTimeIso(text) => {
            text.trim_end_matches('Z').trim_end_matches("T00:00:00").replace('T', " ")
        }
        DataRef::Int(whole) => number::text(*whole as f64, format),
        DataRef::Float(number) if number.abs() >= 1e15 => {
            return Err(
                "it is a number of more than 15 digits, which a spreadsheet keeps only as text".to_owned()
            );
        }
        DataRef::Float(number) => number::text(*number, format),
        DataRef::Bool(is_true) => if *is_true { "TRUE" } else { "FALSE" }.to_owned(),
        DataRef::DateTime(value) => moment(value, format),
        DataRef::Error(error) => return Err(format!("it has the error {error}")),
    })
}

/// Up to `limit` rows that are not blank.
fn lines_of(workbook: &mut Workbook<'_>, sheet: &str, limit: usize) -> Result<Vec<Line>> {
    // A formula has no value until a spreadsheet has worked it out, and an empty cell would be entered in its place.
    let mut unworked = std::collections::HashSet::new();
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    for _ in 0..MAX_CELLS {
        let Some(found) = reader.next_cell_with_formula().map_err(unreadable)? else { break };
        unworked.extend((found.formula.is_some() && found.value == DataRef::Empty).then_some(found.pos));
    }
    drop(reader);
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let (mut lines, mut room): (Vec<Line>, usize) = (Vec::new(), MAX_CELLS);
    while let Some((found, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let (row, column) = found.get_position();
        let format = reader
            .styles()
            .get(style)
            .and_then(|it| it.number_format.as_ref())
            .map_or("", |it| &it.format_code);
        let value = match unworked.contains(&(row, column)) {
            true => {
                Err("its formula has not been worked out; open the file in a spreadsheet and save it"
                    .to_owned())
            }
            false => cell(found.get_value(), format),
        };
        if value.as_ref().is_ok_and(String::is_empty) {
            continue;
        }
        if lines.last().is_none_or(|line| line.number != row + 1) {
            if lines.len() == limit {
                break;
            }
            lines.push(Line { number: row + 1, cells: Vec::new() });
        }
        let last = lines.len() - 1;
        let cells = &mut lines[last].cells;
        let more = (column as usize + 1).saturating_sub(cells.len());
        room = room
            .checked_sub(more)
            .ok_or_else(|| refusal(format!("it has more than {MAX_CELLS} cells"), "Split it."))?;
        cells.resize(cells.len() + more, Ok(String::new()));
        cells[column as usize] = value;
    }
    Ok(lines)
}

/// The sheet that is named, or else the only one that has the columns.
fn choose(workbook: &mut Workbook<'_>, named: Option<&str>, columns: &[String]) -> Result<String> {
    let sheets: Vec<_> =
        workbook.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet).cloned().collect();
    let list = |names: &[String]| names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    let all: Vec<String> = sheets.iter().map(|it| it.name.clone()).collect();
    if let Some(named) = named {
        let found = all.iter().find(|it| key(it) == key(named)).cloned();
        return found.ok_or_else(|| {
            refusal(format!("it has no sheet {}", quoted(named)), &format!("It has {}.", list(&all)))
        });
    }
    let mut fits = Vec::new();
    for sheet in sheets.into_iter().filter(|it| it.visible == SheetVisible::Visible) {
        let top = lines_of(workbook, &sheet.name, MAX_ROWS_ABOVE + 1)?;
        fits.extend(header_of(&top, columns).map(|(_, (found, _))| (sheet.name, found)));
    }
    let whole: Vec<String> =
        fits.iter().filter(|(_, found)| *found == columns.len()).map(|(name, _)| name.clone()).collect();
    if whole.len() > 1 {
        return Err(refusal(
            format!("several sheets have the plan's columns: {}", list(&whole)),
            "Name one with --sheet.",
        ));
    }
    let best = fits.into_iter().rev().max_by_key(|(_, found)| *found);
    best.map(|(name, _)| name).ok_or_else(|| refusal("it is empty", "Give a header and some rows."))
}

pub(super) fn lines(bytes: &[u8], sheet: Option<&str>, columns: &[String]) -> Result<Vec<Line>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheet = choose(&mut workbook, sheet, columns)?;
    let limit = MAX_ROWS + MAX_ROWS_ABOVE + 2;
    let mut lines = lines_of(&mut workbook, &sheet, limit)?;
    if lines.len() == limit {
        return Err(too_many_rows());
    }
    lines.retain(|line| !line.is_blank());
    Ok(lines)
}
