//! CSV, with commas, semicolons or tabs.

use encoding_rs::{Encoding, UTF_8};

use super::{Line, MAX_ROWS, MAX_ROWS_ABOVE, header_of, refusal, too_many_rows};
use crate::{Result, output::quoted};

const SEPARATORS: [u8; 3] = *b",;\t";

/// It is added as a last row. A quote that is never closed swallows it, which the parser would not report.
const END: &str = "\u{1}end";

fn decoded(bytes: &[u8], named: Option<&str>) -> Result<String> {
    let encoding = match named {
        None => UTF_8,
        // The web's standard knows Windows' code page only as windows-949.
        Some(name) if name.eq_ignore_ascii_case("cp949") => encoding_rs::EUC_KR,
        Some(name) => Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
            refusal(
                format!("{} is not an encoding", quoted(name)),
                "Give one such as cp949, cp1252, shift_jis or utf-16.",
            )
        })?,
    };
    let (text, used, is_malformed) = encoding.decode(bytes);
    if is_malformed || text.contains('\0') {
        let row = 1 + text.split(['\u{fffd}', '\0']).next().unwrap_or_default().matches('\n').count();
        let hint = "Name its encoding: --encoding cp949 for Korean Excel, or cp1252 for Western. Or save it as \"CSV UTF-8\".";
        return Err(refusal(format!("its encoding is not {}, as line {row} shows", used.name()), hint));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Up to `limit` rows that are not blank.
fn parse(text: &str, separator: u8, limit: usize) -> Vec<Line> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut number = 0;
    let line = |record: csv::StringRecord| {
        // The parser passes over empty lines, which a spreadsheet counts.
        let start = record.position().map_or(0, |it| it.byte() as usize);
        number += 1 + text.as_bytes()[start..].iter().take_while(|byte| **byte == b'\n').count() as u32;
        Line { number, cells: record.iter().map(|cell| Ok(cell.to_owned())).collect() }
    };
    reader
        .records()
        .map_while(|record| record.ok())
        .map(line)
        .filter(|line| !line.is_blank())
        .take(limit)
        .collect()
}

pub(super) fn lines(bytes: &[u8], encoding: Option<&str>, columns: &[String]) -> Result<Vec<Line>> {
    let text = format!("{}\n{END}", decoded(bytes, encoding)?);
    let fit = |separator: &u8| {
        header_of(&parse(&text, *separator, MAX_ROWS_ABOVE + 1), columns).map(|(_, fit)| fit)
    };
    let separator = SEPARATORS.into_iter().rev().max_by_key(fit).unwrap_or(b',');
    let limit = MAX_ROWS + MAX_ROWS_ABOVE + 3;
    let mut lines = parse(&text, separator, limit);
    if lines.len() == limit {
        return Err(too_many_rows());
    }
    // Where the header has a space after each separator, so have the rows.
    let is_spaced =
        |line: &Line| line.cells.len() > 1 && line.cells[1..].iter().flatten().all(|it| it.starts_with(' '));
    if header_of(&lines, columns).is_some_and(|(at, _)| is_spaced(&lines[at])) {
        let cells = lines.iter_mut().flat_map(|line| line.cells.iter_mut().skip(1).flatten());
        cells.for_each(|cell| *cell = cell.trim_start_matches(' ').to_owned());
    }
    match lines.pop() {
        Some(last) if last.cells != [Ok(END.to_owned())] => Err(refusal(
            format!("row {} has a quote that is never closed", last.number),
            "Close it, or write a quote in a text as two.",
        )),
        _ => Ok(lines),
    }
}
