//! An app's scripting dictionary, in the sdef format, and the commands in it that can be sent by name.

use foreclick_core::{
    Reason, Result,
    apps::{ExportedCommand, MAX_EXPORTED},
    text::quote,
};
use roxmltree::{Document, Node, ParsingOptions};

/// The standard suite is included from here. No other file is followed.
const SYSTEM_FOLDER: &str = "/System/Library/ScriptingDefinitions/";
const PLAIN_TYPES: [&str; 5] = ["text", "integer", "real", "boolean", "file"];

#[derive(Debug, PartialEq)]
pub struct Command {
    pub exported: ExportedCommand,
    /// The Apple event's class and id.
    pub event: [u32; 2],
}

pub const fn code(letters: &[u8; 4]) -> u32 {
    u32::from_be_bytes(*letters)
}

fn is_set(node: Node, attribute: &str) -> bool {
    node.attribute(attribute) == Some("yes")
}

/// `None` if it needs anything but one plain value.
fn command(node: Node) -> Option<Command> {
    let letters = node.attribute("code")?;
    let ([class, id], []) = letters.as_bytes().as_chunks::<4>() else { return None };
    let needs = |kind: &str| node.children().any(|part| part.has_tag_name(kind) && !is_set(part, "optional"));
    let takes = node.children().find(|part| part.has_tag_name("direct-parameter")).and_then(|direct| {
        let mut types = direct.descendants().filter_map(|it| it.attribute("type"));
        let kind = types.find(|kind| PLAIN_TYPES.contains(kind))?;
        Some(format!("{}{kind}", if is_set(direct, "optional") { "optional " } else { "" }))
    });
    let is_hidden = node.ancestors().any(|it| is_set(it, "hidden"));
    if is_hidden || needs("parameter") || (needs("direct-parameter") && takes.is_none()) {
        return None;
    }
    let exported = ExportedCommand {
        path: vec![node.attribute("name")?.to_owned()],
        enabled: true,
        state: None,
        takes,
        description: node.attribute("description").unwrap_or_default().to_owned(),
        address: letters.to_owned(),
    };
    Some(Command { exported, event: [code(class), code(id)] })
}

fn parse(text: &str) -> Option<Document<'_>> {
    Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() }).ok()
}

/// `None` if the text is no dictionary.
pub fn commands(text: &str, read: impl Fn(&str) -> Option<String>) -> Option<Vec<Command>> {
    let own = parse(text).filter(|own| own.root_element().has_tag_name("dictionary"))?;
    let included = |node: Node| {
        let path = node.attribute("href")?.strip_prefix("file://")?.trim_start_matches("localhost");
        path.strip_prefix(SYSTEM_FOLDER).filter(|name| !name.contains('/')).and_then(|_| read(path))
    };
    let texts: Vec<String> =
        own.descendants().filter(|it| it.has_tag_name("include")).take(8).filter_map(included).collect();
    let mut found: Vec<Command> = Vec::new();
    for document in [own].into_iter().chain(texts.iter().filter_map(|text| parse(text))) {
        for command in document.descendants().filter(|it| it.has_tag_name("command")).filter_map(command) {
            if found.len() < MAX_EXPORTED
                && found.iter().all(|known| known.exported.path != command.exported.path)
            {
                found.push(command);
            }
        }
    }
    Some(found)
}

/// The direct parameter's type and bytes.
pub fn argument(exported: &ExportedCommand, given: Option<&str>) -> Result<Option<(u32, Vec<u8>)>> {
    let takes = exported.takes.as_deref();
    let escaped = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let packed = |text: &str| {
        Some(match takes?.trim_start_matches("optional ") {
            "integer" => (code(b"long"), text.parse::<i32>().ok()?.to_ne_bytes().into()),
            "real" => {
                (code(b"doub"), text.parse::<f64>().ok().filter(|it| it.is_finite())?.to_ne_bytes().into())
            }
            "boolean" => (code(b"bool"), vec![text.parse::<bool>().ok()?.into()]),
            "file" => (
                code(b"furl"),
                text.starts_with('/')
                    .then(|| format!("file://{}", text.bytes().map(escaped).collect::<String>()))?
                    .into(),
            ),
            _ => (code(b"utf8"), text.into()),
        })
    };
    let argument = given.and_then(packed);
    if argument.is_none() && (given.is_some() || takes.is_some_and(|kind| !kind.starts_with("optional"))) {
        return Err(Reason::BadRequest.error(
            format!("{} takes {}", quote(&exported.path.concat()), takes.unwrap_or("no argument")),
            "Give that as the text. A file needs its whole path.",
        ));
    }
    Ok(argument)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: &str = r#"<?xml version="1.0"?>
        <!DOCTYPE dictionary SYSTEM "file://localhost/System/Library/DTDs/sdef.dtd">
        <dictionary xmlns:xi="http://www.w3.org/2003/XInclude">
          <xi:include href="file:///System/Library/ScriptingDefinitions/CocoaStandard.sdef"/>
          <xi:include href="file:///System/Library/ScriptingDefinitions/../../../etc/other.sdef"/>
          <suite name="Player" code="plyr">
            <command name="play" code="plyrPlay"><direct-parameter type="specifier" optional="yes"/></command>
            <command name="seek" code="plyrSeek"><direct-parameter type="real"/></command>
            <command name="delete" code="coredelo"><direct-parameter type="specifier"/></command>
            <command name="move" code="coremove"><parameter name="to" code="insh" type="text"/></command>
            <command name="debug" code="plyrDbug" hidden="yes"/>
          </suite>
        </dictionary>"#;
    const STANDARD: &str = r#"<dictionary><suite><command name="open" code="aevtodoc">
        <direct-parameter><type type="file"/><type type="file" list="yes"/></direct-parameter></command></suite></dictionary>"#;

    fn listed() -> Vec<Command> {
        let read = |path: &str| {
            assert!(path.ends_with("/CocoaStandard.sdef"));
            Some(STANDARD.to_owned())
        };
        commands(OWN, read).unwrap()
    }

    #[test]
    fn only_commands_that_take_at_most_one_plain_value_are_offered() {
        let listed = listed();
        let summary: Vec<_> =
            listed.iter().map(|it| (it.exported.path[0].as_str(), it.exported.takes.as_deref())).collect();
        assert_eq!(summary, [("play", None), ("seek", Some("real")), ("open", Some("file"))]);
        assert_eq!(listed[2].event, [0x6165_7674, 0x6f64_6f63]);
        assert_eq!(commands("<html/>", |_| None), None);
    }

    #[test]
    fn an_argument_is_data_of_the_declared_type() {
        let listed = listed();
        let packed = |at: usize, text| argument(&listed[at].exported, text).map_err(|error| error.reason);
        assert_eq!(packed(0, None), Ok(None));
        assert_eq!(packed(2, Some("/a b#.txt")), Ok(Some((code(b"furl"), b"file:///a%20b%23.txt".to_vec()))));
        for (at, text) in [(0, Some("x")), (1, None), (1, Some("soon")), (2, Some("a.txt"))] {
            assert_eq!(packed(at, text), Err(Reason::BadRequest));
        }
    }
}
