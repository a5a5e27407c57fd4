//! Reads `config.toml`, and points at the place where it is wrong.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use foreclick_core::{
    Reason, Result,
    config::{Config, ConfigFile},
    text::plain,
};

const MAX_BYTES: u64 = 256 << 10;

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn parse(path: &Path, bytes: &[u8]) -> Result<ConfigFile> {
    let invalid = |place: String, problem: &str| {
        Reason::ConfigInvalid.error(
            format!("{}{place}: {}", path.display(), plain(problem)),
            "Correct the file; it is read again at once.",
        )
    };
    if bytes.len() as u64 > MAX_BYTES {
        return Err(invalid(String::new(), "it is larger than 256 KiB"));
    }
    let text = foreclick_proto::home::decode_text(bytes)
        .ok_or_else(|| invalid(String::new(), "it is not Unicode text; save it as UTF-8"))?;
    let line_of = |error: &toml::de::Error| {
        let start = error.span().map_or(0, |span| span.start);
        text.bytes().take(start).filter(|byte| *byte == b'\n').count()
    };
    let located = |error: &toml::de::Error, key: Option<String>| {
        // A line that does not parse has no key path, but it starts with its key.
        let written = || Some(text.lines().nth(line_of(error))?.split_once('=')?.0.trim().to_owned());
        let key = key
            .filter(|key| key != ".")
            .or_else(written)
            .map_or_else(String::new, |key| format!(", key `{}`", plain(&key)));
        invalid(format!(", line {}{key}", line_of(error) + 1), error.message())
    };
    let document = toml::Deserializer::parse(&text).map_err(|error| {
        let mut invalid = located(&error, None);
        if let Some(advice) = text.lines().nth(line_of(&error)).and_then(foreclick_proto::toml_advice) {
            invalid.hint = advice.to_owned();
        }
        invalid
    })?;
    let mut config: Config = serde_path_to_error::deserialize(document)
        .map_err(|error| located(error.inner(), Some(error.path().to_string())))?;
    let whole = |file: &Path| {
        let in_home =
            file.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        in_home.unwrap_or_else(|| path.with_file_name("").join(file))
    };
    let files = config.icons.iter_mut().map(|icon| &mut icon.file);
    files
        .chain(config.exec.workspaces.iter_mut().map(|folder| &mut folder.0))
        .for_each(|file| *file = whole(file));
    Ok(ConfigFile { config, text })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str =
        "version = 1\n[exec]\nenabled = true\n\n[[rule]]\napp = \"메모장\"\ndecision = \"deny\"\n";

    fn parsed(bytes: &[u8]) -> Result<Config> {
        parse(Path::new("config.toml"), bytes).map(|file| file.config)
    }

    #[test]
    fn the_way_an_editor_saved_it_makes_no_difference() {
        let expected = parsed(SAMPLE.as_bytes()).unwrap();
        assert!(expected.exec.enabled && expected.rules[0].app.0 == "메모장");
        let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in
            [windows.as_bytes(), &utf16, SAMPLE.replace('\n', "\r").as_bytes(), SAMPLE.trim_end().as_bytes()]
        {
            assert_eq!(parsed(bytes).unwrap(), expected);
        }
    }

    #[test]
    fn a_mistake_that_comes_of_pasting_has_its_cause_in_the_hint() {
        let pasted = SAMPLE.replace("\"deny\"", "“deny”");
        assert!(parsed(pasted.as_bytes()).unwrap_err().hint.contains("curly quotes"));
    }

    #[test]
    fn a_mistake_is_named_by_file_line_and_key() {
        for (from, to, named) in [
            ("enabled", "enabeld", "line 3, key `exec.enabeld`: unknown field"),
            ("true", "\"yes\"", "line 3, key `exec.enabled`: invalid type"),
            ("true", "yes", "line 3, key `enabled`"),
            ("deny", "never", "line 7, key `rule[0].decision`: unknown variant"),
            ("\"deny\"", "\"deny\"\nask_labels = [\"Send\"]", "go only with decision = \"allow\""),
            ("메모장", "keepass*", "line 6, key `rule[0].app`"),
            ("version = 1", "version = 2", "line 1, key `version`"),
            (
                "\n\n",
                "\n[approval]\ntimeout_secs = 0\n",
                "line 5, key `approval.timeout_secs`: 0 is not from 1 to 300",
            ),
            ("\n\n", "\n[approval.keys]\napprove = \"y\"\n", "ordinary typing would press y"),
            ("\n\n", "\n[privacy]\nmasking = \"raw\"\n", "line 5, key `privacy.masking`"),
        ] {
            let message = parsed(SAMPLE.replace(from, to).as_bytes()).unwrap_err().message;
            assert!(message.starts_with("config.toml, line ") && message.contains(named), "{message}");
        }
    }
}
