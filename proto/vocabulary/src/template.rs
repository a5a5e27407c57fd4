//! `{{Column}}` in the texts of a plan of version 2. `{{{{` stands for the two braces themselves.

use crate::{Reason, Result};

/// The text with `value_of` each column in its place. What that returns is not searched again.
pub fn expand(text: &str, mut value_of: impl FnMut(&str) -> Result<String>) -> Result<String> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("{{") {
        expanded += before;
        if let Some(after) = after.strip_prefix("{{") {
            expanded += "{{";
            rest = after;
            continue;
        }
        // Of three braces, the first is text.
        let (brace, after) = after.strip_prefix('{').map_or(("", after), |after| ("{", after));
        let closed =
            after.split_once("}}").filter(|(name, _)| !name.trim().is_empty() && !name.contains("{{"));
        let (name, after) = closed.ok_or_else(|| {
            Reason::BadRequest.error(
                "`{{` is not followed by a column's name and `}}`",
                "Write a column as {{Name}}, and two plain braces as {{{{.",
            )
        })?;
        expanded += brace;
        expanded += &value_of(name.trim())?;
        rest = after;
    }
    Ok(expanded + rest)
}

/// The template that expands to this text.
pub fn escape(text: &str) -> String {
    text.replace("{{", "{{{{")
}

/// A column's name in the form in which it is compared: without case, stray spaces or invisible marks.
pub fn column_key(name: &str) -> String {
    let visible = name.replace(['\u{feff}', '\u{200b}'], "");
    visible.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Option<String> {
        expand(text, |name| Ok(format!("<{name} {{{{x}}}}>"))).ok()
    }

    #[test]
    fn a_value_is_put_in_once_and_braces_can_be_text() {
        assert_eq!(expanded("a {{ B }}{{이름}}}").unwrap(), "a <B {{x}}><이름 {{x}}>}");
        assert_eq!(expanded("{{{A}}}").unwrap(), "{<A {{x}}>}");
        for text in ["{{A}}", "{{{", "{ {{{{ }}", "}}"] {
            assert_eq!(expanded(&escape(text)).unwrap(), text);
        }
        for broken in ["{{A}", "{{}}", "{{A {{B}}"] {
            assert_eq!(expanded(broken), None);
        }
    }
}
