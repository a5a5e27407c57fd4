//! Installed apps, after the Desktop Entry Specification.

use std::{
    collections::{BTreeMap, HashMap},
    env, fs,
    path::{Path, PathBuf},
};

use foreclick_core::{Error, Result, apps::installed::Installed, permit::Permit};

use super::{launchers, profiles};
use crate::{
    commands::{
        find_program,
        launch::{self, Entry},
    },
    linux::{
        display::{data_folder, variable},
        session::{Session, independent_command},
    },
};

const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_FOLDER_DEPTH: usize = 4;

pub fn shared_data_folders() -> String {
    variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".to_owned())
}

pub fn all() -> Vec<Entry> {
    with_texts().map(|(entry, _)| entry).collect()
}

fn with_texts() -> impl Iterator<Item = (Entry, String)> {
    let shared = shared_data_folders();
    let mut files = BTreeMap::new();
    for folder in
        data_folder().into_iter().chain(env::split_paths(&shared)).filter(|folder| folder.is_absolute())
    {
        add_files(&folder.join("applications"), "", 0, &mut files);
    }
    let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(variable).unwrap_or_default();
    let desktops = variable("XDG_CURRENT_DESKTOP").unwrap_or_default();
    let read = move |(id, file): (String, PathBuf)| {
        fs::metadata(&file).ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?;
        let text = fs::read_to_string(file).ok()?;
        Some((parse(id, &text, &locale, &desktops)?, text))
    };
    files.into_iter().filter_map(read)
}

/// Of two files with one id, the first counts, even if all that it says is that the app is hidden.
fn add_files(folder: &Path, prefix: &str, depth: usize, files: &mut BTreeMap<String, PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        match name.strip_suffix(".desktop") {
            Some(id) => drop(files.entry(id.to_owned()).or_insert(entry.path())),
            None if depth < MAX_FOLDER_DEPTH && entry.path().is_dir() => {
                add_files(&entry.path(), &format!("{name}-"), depth + 1, files)
            }
            None => {}
        }
    }
}

fn unescaped(value: &str) -> String {
    let plain =
        |part: &str| part.replace("\\s", " ").replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r");
    value.split("\\\\").map(plain).collect::<Vec<_>>().join("\\")
}

/// The words of an `Exec` line, with the app's `name` for its code, and without the codes that stand for files.
/// `None` if a quote is left open.
fn words(line: &str, name: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote, mut letters) = (Vec::new(), None::<String>, None, line.chars());
    while let Some(letter) = letters.next() {
        match letter {
            ' ' if quote.is_none() => words.extend(word.take()),
            _ if quote == Some(letter) => quote = None,
            // Only the first is in the specification, but launchers take both.
            '"' | '\'' if quote.is_none() => (quote, word) = (Some(letter), Some(word.unwrap_or_default())),
            '\\' if quote != Some('\'') => word.get_or_insert_default().push(letters.next()?),
            '%' => match letters.next()? {
                '%' => word.get_or_insert_default().push('%'),
                'c' => word.get_or_insert_default().push_str(name),
                _ => {}
            },
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

fn parse(id: String, text: &str, locale: &str, desktops: &str) -> Option<Entry> {
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .skip_while(|line| *line != "[Desktop Entry]")
        .skip(1);
    let pairs = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    let keys: HashMap<&str, &str> = pairs.map(|(key, value)| (key.trim(), value.trim())).collect();
    let get = |key: &str| keys.get(key).filter(|value| !value.is_empty()).map(|value| unescaped(value));
    let names_this_desktop = |key: &str| {
        get(key)
            .map(|list| list.split(';').any(|it| !it.is_empty() && desktops.split(':').any(|own| own == it)))
    };
    let is_left_out =
        ["Hidden", "NoDisplay", "Terminal"].into_iter().any(|key| keys.get(key) == Some(&"true"))
            || keys.get("Type") != Some(&"Application")
            || names_this_desktop("OnlyShowIn") == Some(false)
            || names_this_desktop("NotShowIn") == Some(true)
            || get("TryExec").is_some_and(|program| find_program(&program).is_none());
    let country = locale.split(['.', '@']).next().unwrap_or_default();
    let in_each_language = |key: &str| -> Vec<String> {
        let languages = [country, country.split('_').next().unwrap_or_default()];
        let keys = languages
            .into_iter()
            .map(|language| format!("{key}[{language}]"))
            .chain([key.to_owned(), format!("{key}[ko]")]);
        let mut values: Vec<String> = keys.filter_map(|key| get(&key)).collect();
        values.dedup();
        values
    };
    let mut names = in_each_language("Name");
    let mut command = words(&get("Exec").filter(|_| !is_left_out)?, names.first()?)?;
    let program = find_program(command.first()?)?;
    let started = launchers::unwrapped(&command);
    let (mut app, typed) =
        (launchers::app_of(started)?, Path::new(started.first()?).file_name()?.to_str()?.to_owned());
    let mut window_names: Vec<String> = std::iter::once(id.clone()).chain(get("StartupWMClass")).collect();
    app.aliases
        .extend(window_names.iter().cloned().chain([id.rsplit('.').next()?.to_owned(), typed.clone()]));
    // With arguments, one program can be several apps, as a browser or Flatpak is.
    if started.len() == 1 {
        window_names.extend([app.program.clone(), typed.clone()]);
        names.extend((!names.is_empty()).then_some(typed));
    }
    command[0] = program.to_str()?.to_owned();
    let (name, generic_names) = (names.first()?.clone(), in_each_language("GenericName"));
    let installed =
        Installed { id, name, other_names: names.split_off(1), generic_names, app, command, window_names };
    Some(Entry { installed, folder: get("Path").map(PathBuf::from) })
}

pub async fn launch(permit: &Permit, installed: &Installed, session: Option<&Session>) -> Result<()> {
    let entries = tokio::task::spawn_blocking(all).await.map_err(Error::internal)?;
    let mut words = installed.command.clone();
    let mut environment = session.map(|it| it.environment.clone()).unwrap_or_default();
    environment.insert("GTK_MODULES".to_owned(), Some(gtk_modules()));
    if let Some(session) = session {
        let profiles::Additions { before, after } = profiles::additions(installed, &session.profiles);
        words = [before, words, after].concat();
    }
    launch::launch(permit, installed, entries, independent_command(&words, &environment))
}

/// GTK 2 publishes its tree only with these, and later versions pass them over.
pub fn gtk_modules() -> String {
    format!("{}:gail:atk-bridge", variable("GTK_MODULES").unwrap_or_default())
        .trim_start_matches(':')
        .to_owned()
}

/// Copies of the entries whose apps need a profile, each with its id. One app finds another through these, as
/// when a link is clicked.
pub fn with_profiles(profiles: &Path) -> Vec<(String, String)> {
    let copy = |(entry, text): (Entry, String)| {
        let profiles::Additions { before, after } = profiles::additions(&entry.installed, profiles);
        let before: String = before.iter().map(|word| format!("{} ", escaped(word))).collect();
        let after: String = after.iter().map(|word| format!(" {}", escaped(word))).collect();
        let lines = text.lines().map(|line| match line.split_once('=') {
            Some((key, command)) if key.trim() == "Exec" => format!("Exec={before}{command}{after}\n"),
            _ => format!("{line}\n"),
        });
        (!before.is_empty() || !after.is_empty()).then(|| (entry.installed.id, lines.collect()))
    };
    with_texts().filter_map(copy).collect()
}

/// As a word of an `Exec` line. Only where it must be is it quoted, since `xdg-open` keeps the quotes.
fn escaped(word: &str) -> String {
    let word = word.replace('%', "%%");
    if word.chars().all(|it| it.is_alphanumeric() || "-_/.:=%".contains(it)) {
        return word;
    }
    let inner =
        word.replace('\\', "\\\\\\\\").replace('"', "\\\\\"").replace('`', "\\\\`").replace('$', "\\\\$");
    format!("\"{}\"", inner.replace('\n', "\\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(rest: &str) -> Option<Installed> {
        let text = format!(
            "[Desktop Entry]\nType=Application\nName=Notes\nName[de]=Notizen\nName[ko]=메모\n{rest}\n[Desktop Action x]\nExec=false"
        );
        parse("org.example.Notes".into(), &text, "de_AT.UTF-8", "ubuntu:GNOME").map(|entry| entry.installed)
    }

    #[test]
    fn an_exec_line_is_cut_into_words_and_never_given_to_a_shell() {
        let line = unescaped(r#"app "a \\"b\\" \\$HOME" %U 100%% '' x;y"#);
        assert_eq!(words(&line, "").unwrap(), ["app", "a \"b\" $HOME", "100%", "", "x;y"]);
        assert_eq!(words("app \"open", ""), None);
        assert_eq!(words("app --name %c --x", "My Notes").unwrap(), ["app", "--name", "My Notes", "--x"]);
    }

    #[test]
    fn an_escaped_word_is_read_back_as_it_was() {
        for word in ["--profile", "/home/김/a b", r#"a"b\c$d`e"#, "file:///a%20b", "a\nb;'"] {
            assert_eq!(words(&unescaped(&format!("app {}", escaped(word))), "").unwrap(), ["app", word]);
        }
    }

    #[test]
    fn an_entry_has_its_names_and_the_identity_of_its_program() {
        let notes = entry("Exec=true %F").unwrap();
        assert_eq!(
            (&*notes.name, &notes.other_names[..]),
            ("Notizen", &["Notes", "메모", "true"].map(String::from)[..])
        );
        assert!(notes.app.goes_by("notes") && !notes.app.is("notes"));
        assert_eq!(entry("Exec=true --calc").unwrap().window_names, ["org.example.Notes"]);
    }

    #[test]
    fn what_the_desktops_menu_leaves_out_is_left_out() {
        for rest in [
            "NoDisplay=true",
            "Hidden=true",
            "Terminal=true",
            "OnlyShowIn=KDE;",
            "NotShowIn=GNOME;",
            "TryExec=/no/such",
        ] {
            assert_eq!(entry(&format!("Exec=true\n{rest}")), None, "{rest}");
        }
        assert_eq!(entry("Exec=no-such-program"), None);
        assert!(entry("Exec=true\nOnlyShowIn=GNOME;").is_some());
    }
}
