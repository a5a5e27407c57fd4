//! Printing, for people or as JSON. Apps' text never reaches the terminal as anything but text.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use foreclick_proto::{Dispatched, v1::Error};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `value` as JSON, or else the lines that `describe` makes of it.
    pub fn print<T: Serialize>(self, value: &T, describe: impl FnOnce(&T) -> Vec<String>) {
        if self.json { print_json(value) } else { print_lines(describe(value)) }
    }

    pub fn fail(self, error: &Error) -> ExitCode {
        if self.json {
            print_json(&serde_json::json!({ "error": error }));
        } else {
            note(&format!("error: {} ({})", error.message, error.reason));
            match error.input_sent() {
                Some(Dispatched::Partial) => note("Part of the input had already gone out."),
                Some(Dispatched::Unknown) => note("It is not known whether the input went out."),
                _ => {}
            }
            crate::reading::candidates(&error.candidates).iter().for_each(|line| note(&format!("  {line}")));
            note(&format!("hint: {}", error.hint));
        }
        ExitCode::from(error.class().exit_code())
    }
}

/// Control and direction characters, which could rewrite or reorder what the terminal shows.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(text: String, escape: impl Fn(char) -> String) -> String {
    // Nearly all output is plain ASCII, and a scene can be large.
    if text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte))
        || !text.contains(is_unsafe)
    {
        return text;
    }
    text.chars().fold(String::with_capacity(text.len()), |mut safe, character| {
        if is_unsafe(character) {
            safe.push_str(&escape(character))
        } else {
            safe.push(character)
        }
        safe
    })
}

pub fn one_line(text: &str) -> String {
    escaped(text.to_owned(), |character| character.escape_default().to_string())
}

pub fn json_line(value: &impl Serialize) -> String {
    escaped(serde_json::to_string(value).unwrap_or_default(), |character| {
        format!("\\u{:04x}", u32::from(character))
    })
}

pub fn print_json(value: &impl Serialize) {
    write_out(&(json_line(value) + "\n"));
}

pub fn print_lines(lines: Vec<String>) {
    write_out(&lines.iter().map(|line| one_line(line) + "\n").collect::<String>());
}

pub fn write_out(text: &str) {
    match io::stdout().lock().write_all(text.as_bytes()) {
        Ok(()) => {}
        // The reader, such as `head`, has what it wanted.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
        Err(error) => {
            note(&format!("error: cannot write the output: {error}"));
            std::process::exit(1);
        }
    }
}

/// On standard error, so that it never mixes with a result.
pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", one_line(line));
}

pub const QUOTED_CHARS: usize = 80;

/// In quotes, and cut to a readable length.
pub fn quoted(text: &str) -> String {
    quoted_up_to(text, QUOTED_CHARS)
}

pub fn quoted_up_to(text: &str, chars: usize) -> String {
    // GTK puts a left-to-right mark into every time.
    let text = text.replace('\u{200e}', "");
    let shown: String = text.chars().take(chars).collect();
    format!("\"{}{}\"", shown.replace('"', "\\\""), if shown.len() < text.len() { "…" } else { "" })
}

/// Lines with every column but the last padded to one width, as a terminal shows it.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    // Escaped first, since an escape is wider than the character that it stands for.
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let pad = |row: &[String; N]| {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(widths) {
            line += cell;
            line += &" ".repeat(width - cell.width() + 2);
        }
        line.trim_end().to_owned()
    };
    rows.iter().map(pad).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_beside_hangul_accents_and_escapes() {
        let rows = ["메모장", "cafe\u{301}", "a\nb", "mousepad"].map(|app| [app.to_owned(), "|".to_owned()]);
        assert_eq!(table(rows), ["메모장    |", "cafe\u{301}      |", r"a\nb      |", "mousepad  |"]);
    }

    #[test]
    fn an_apps_text_cannot_drive_the_terminal() {
        let hostile = "안녕\x1b]0;x\x07\u{9b}2J\n\u{202e}";
        assert_eq!(one_line(hostile), r"안녕\u{1b}]0;x\u{7}\u{9b}2J\n\u{202e}");
        let json = json_line(&hostile);
        assert!(!json.contains(is_unsafe));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), hostile);
    }
}
