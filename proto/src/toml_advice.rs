//! Hints for the TOML mistakes that come of pasting, whose cause the parser's message does not name.

/// What may be wrong with a line that does not parse, and what to do about it.
pub fn toml_advice(line: &str) -> Option<&'static str> {
    if line.trim_start().starts_with("```") {
        return Some("Remove the lines of backticks, which belong to the page that this was copied from.");
    }
    if line.contains(|it: char| (it.is_whitespace() && !it.is_ascii()) || it == '\u{200b}') {
        return Some("That line has a no-break or other special space. Type a plain space in its place.");
    }
    if line.contains(['“', '”', '‘', '’']) {
        return Some("That line has curly quotes. Put straight ones around a text.");
    }
    if line.contains('\\') {
        return Some("Put a text that has backslashes in single quotes, as in 'C:\\notes'.");
    }
    None
}
