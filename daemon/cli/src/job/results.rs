//! The results file: a row for each of the job's, with what its `read` steps have read.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use foreclick_proto::{home::file_error, v1 as pb};

use crate::Result;

pub struct ResultsFile {
    pub path: PathBuf,
    writer: csv::Writer<File>,
}

/// A spreadsheet would run a cell that starts like a formula, and would change a long number or drop its zeros.
fn as_text(value: &str) -> String {
    let digits = value.strip_prefix('-').unwrap_or(value);
    let is_a_number = digits.starts_with(|it: char| it.is_ascii_digit())
        && digits.chars().all(|it| it.is_ascii_digit() || it == '.');
    let has_a_leading_zero =
        digits.starts_with('0') && digits[1..].starts_with(|it: char| it.is_ascii_digit());
    let needs_a_mark = match is_a_number {
        true => has_a_leading_zero || digits.len() > 15,
        false => value.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']),
    };
    // Where semicolons or tabs separate cells, one in a value would start another.
    let value = [';', '\t'].iter().fold(value.to_owned(), |value, separator| {
        ['=', '+', '-', '@']
            .iter()
            .fold(value, |it, sign| it.replace(&format!("{separator}{sign}"), &format!("{separator}'{sign}")))
    });
    if needs_a_mark { format!("'{value}") } else { value }
}

impl ResultsFile {
    pub fn create(path: &Path, columns: &[String], earlier: &[pb::RowResult]) -> Result<Self> {
        let create = || -> io::Result<csv::Writer<File>> {
            let mut file = File::create(path)?;
            // Without the mark, Excel does not read it as UTF-8.
            file.write_all("\u{feff}".as_bytes())?;
            let mut writer = csv::Writer::from_writer(file);
            writer.write_record(
                ["Row", "Outcome"].into_iter().chain(columns.iter().map(String::as_str)).map(as_text),
            )?;
            writer.flush().map(|()| writer)
        };
        let mut results = Self {
            path: path.to_owned(),
            writer: create().map_err(|error| file_error("write", path, &error))?,
        };
        earlier.iter().try_for_each(|row| results.add(row))?;
        Ok(results)
    }

    pub fn add(&mut self, row: &pb::RowResult) -> Result<()> {
        let start = [row.number.max(1).to_string(), if row.done { "done" } else { "left to you" }.to_owned()];
        let written =
            self.writer.write_record(start.into_iter().chain(row.values.iter().map(|it| as_text(it))));
        written
            .map_err(io::Error::from)
            .and_then(|()| self.writer.flush())
            .map_err(|error| file_error("write", &self.path, &error))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_a_spreadsheet_would_run_or_change_is_marked_as_text() {
        for marked in ["=1+1", " @SUM(A1)", "+82 10", "-2+3", "00501", "1234567890123456"] {
            assert_eq!(super::as_text(marked), format!("'{marked}"));
        }
        for plain in ["-12.5", "0.5", "0", "A-1", "김", ""] {
            assert_eq!(super::as_text(plain), plain);
        }
        assert_eq!(super::as_text("a;=b"), "a;'=b");
    }
}
