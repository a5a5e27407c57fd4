//! Other projects' recordings of real windows, replayed through the translation of the Windows and macOS adapters.

mod macos;
mod windows;

use std::{env, fs, path::PathBuf};

use serde_json::Value;

fn folder() -> PathBuf {
    env::var_os("FORECLICK_RECORDINGS").expect("run this with `tests/run recordings FOLDER`").into()
}

fn load(file: &str) -> Value {
    let text = fs::read_to_string(folder().join(file)).unwrap_or_else(|error| panic!("{file}: {error}"));
    // All that the JSON5 files use beyond JSON is comments and trailing commas.
    let lines =
        text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.starts_with("//"));
    let uncommented = |line| {
        str::rsplit_once(line, " // ").filter(|(data, _)| is_whole(data)).map_or(line, |(data, _)| data)
    };
    let json = lines.map(uncommented).collect::<String>().replace(",}", "}").replace(",]", "]");
    serde_json::from_str(&json).unwrap_or_else(|error| panic!("{file}: {error}"))
}

fn is_whole(line: &str) -> bool {
    line.replace("\\\"", "").matches('"').count().is_multiple_of(2)
}
