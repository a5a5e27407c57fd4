//! Keeps right-to-left text from moving the words and the punctuation around it.
//!
//! A caption's own words run left to right, and it quotes or joins text from apps and clients. Left alone,
//! Unicode's bidirectional algorithm would join two such texts, or one and the number after it, into one run.

use unicode_bidi::{
    BidiClass, bidi_class,
    format_chars::{FSI, LRI, PDI},
};

/// The characters that [`isolate`] adds. They draw nothing.
pub const ISOLATES: [char; 3] = [FSI, LRI, PDI];

/// What a caption puts around and between the texts that it shows.
const SEPARATORS: [&str; 5] = ["“", "”", "\"", " · ", " > "];

/// Puts each stretch between separators that has right-to-left text into an isolate. Separators are never
/// inside one, so they and the stretches stay in their order, whatever a label contains.
pub fn isolate(text: &str) -> String {
    let mut isolated = String::new();
    let mut rest = text;
    let mut before = "";
    while !rest.is_empty() {
        let (end, after) = next_separator(rest, before);
        let stretch = &rest[..end];
        if stretch.chars().any(is_right_to_left) {
            // A quotation takes the direction of its first letter. Any other stretch may hold our own words.
            let is_quotation = matches!((before, after), ("“", "”") | ("\"", "\""));
            isolated.push(if is_quotation { FSI } else { LRI });
            isolated.push_str(stretch);
            isolated.push(PDI);
        } else {
            isolated.push_str(stretch);
        }
        isolated.push_str(after);
        rest = &rest[end + after.len()..];
        before = after;
    }
    isolated
}

/// Where the next separator is, and which. The end of the text counts as an empty one.
fn next_separator(text: &str, before: &str) -> (usize, &'static str) {
    // Text to be typed is in curly quotes, and the other separators are ordinary characters in it.
    if before == "“"
        && let Some((end, "”")) = text.match_indices(['“', '”']).next()
    {
        return (end, "”");
    }
    let found = SEPARATORS.into_iter().filter_map(|separator| Some((text.find(separator)?, separator)));
    found.min().unwrap_or((text.len(), ""))
}

fn is_right_to_left(character: char) -> bool {
    matches!(bidi_class(character), BidiClass::R | BidiClass::AL | BidiClass::AN)
}
