//! Names that tell records apart, such as `Report (2).pdf`. Matching by words passes over their brackets, their
//! punctuation and their single letters, so they are also compared as they are written.

use unicode_normalization::UnicodeNormalization;

use crate::{
    privacy::{self, Masking},
    text::is_invisible,
    words::is_hangul,
};

#[derive(Clone, Copy)]
struct Letter {
    character: char,
    follows_a_space: bool,
}

/// A text without case and spaces, and with each sensitive value in the one form in which it matches.
pub struct Written(Vec<Letter>);

/// How a text has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    None,
    /// With brackets after it, as `Report (2)` has `Report`.
    WithBrackets,
    /// As a part of a longer name, as `Report 2` and `Report.pdf` have `Report`.
    InLongerName,
    Whole,
}

impl Written {
    pub fn of(text: &str) -> Self {
        let mut canonical = String::new();
        let mut done = 0;
        for span in privacy::spans(text, Masking::Standard) {
            canonical.push_str(&text[done..span.range.start]);
            canonical.push_str(&privacy::canonical(&text[span.range.clone()]));
            done = span.range.end;
        }
        canonical.push_str(&text[done..]);
        let mut letters = Vec::new();
        let mut follows_a_space = true;
        for character in canonical.nfkc().flat_map(char::to_lowercase) {
            if character.is_whitespace() {
                follows_a_space = true;
            } else if !is_invisible(character) {
                let character = if character == '’' { '\'' } else { character };
                letters.push(Letter { character, follows_a_space });
                follows_a_space = false;
            }
        }
        Self(letters)
    }

    pub fn mention_of(&self, name: &Self) -> Mention {
        if name.0.is_empty() {
            return Mention::None;
        }
        let is_alike = |(index, (own, its)): (usize, (&Letter, &Letter))| {
            // "1 2" is not "12".
            let parts_a_number =
                index > 0 && its.character.is_ascii_digit() && name.0[index - 1].character.is_ascii_digit();
            own.character == its.character && (!parts_a_number || own.follows_a_space == its.follows_a_space)
        };
        let places = self.0.windows(name.0.len()).enumerate();
        let found = places.filter(|(_, part)| part.iter().zip(&name.0).enumerate().all(is_alike));
        found.map(|(start, _)| self.mention_at(start, start + name.0.len())).max().unwrap_or(Mention::None)
    }

    fn mention_at(&self, start: usize, end: usize) -> Mention {
        let glued = |index: usize| self.0.get(index).filter(|it| !it.follows_a_space).map(|it| it.character);
        let next = self.0.get(end).map(|it| it.character);
        if matches!(next, Some('(' | '[')) {
            return Mention::WithBrackets;
        }
        // A Korean particle follows a name without a space.
        let goes_on = |it: char| it.is_alphanumeric() && !is_hangul(it);
        let is_a_joint = |it: char| matches!(it, '.' | '_' | '-');
        let runs_on = glued(end).is_some_and(|it| {
            goes_on(it) || (is_a_joint(it) && glued(end + 1).is_some_and(char::is_alphanumeric))
        });
        let has_a_mark_after = next.is_some_and(|it| {
            it.is_ascii_digit() || (it.is_ascii_alphabetic() && !glued(end + 1).is_some_and(goes_on))
        });
        let before =
            start.checked_sub(1).filter(|_| glued(start).is_some()).map(|index| self.0[index].character);
        let begins_earlier = before.is_some_and(|it| it.is_alphanumeric() || is_a_joint(it));
        if runs_on || has_a_mark_after || begins_earlier { Mention::InLongerName } else { Mention::Whole }
    }
}

/// Whether a text has what records differ by: a digit, brackets, a file's extension or a letter by itself.
pub fn has_marks(text: &str) -> bool {
    let is_a_lone_capital =
        |word: &str| word.len() == 1 && word.starts_with(|it: char| it.is_ascii_uppercase());
    text.contains(|it: char| it.is_ascii_digit())
        || (is_a_compound(text) && text.contains(['(', '[', '.']))
        || text.split_whitespace().skip(1).any(is_a_lone_capital)
}

/// Whether it has brackets, or words that a dot or an underscore joins.
pub fn is_a_compound(text: &str) -> bool {
    let joins = |(at, _): (usize, &str)| {
        text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric)
    };
    text.contains(['(', '[']) || text.match_indices(['.', '_']).any(joins)
}

/// A label without what no person would say: an ellipsis, a colon, and the mark of unsaved changes.
pub fn bare(label: &str) -> &str {
    label.trim_end_matches(['.', '…', ':', '：', '*', '•', '●', ' ']).trim_start_matches(['*', '•', '●', ' '])
}

/// A label without what brackets at its end say of its use: `저장(S)`, `Bold (Ctrl+B)` or `Phone (optional)`.
pub fn without_hints(label: &str) -> &str {
    const KEYS: [&str; 4] = ["Escape", "Enter", "Delete", "Backspace"];
    const MODIFIERS: [&str; 5] = ["Ctrl+", "Alt+", "Shift+", "Cmd+", "⌘"];
    const NEEDS: [&str; 4] = ["optional", "required", "선택", "필수"];
    let Some((name, hint)) = label.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '[']))
    else {
        return label;
    };
    let hint = hint.trim_start_matches(['_', '&']);
    let is_a_mnemonic = hint.len() == 1 && hint.starts_with(|it: char| it.is_ascii_alphabetic());
    let is_a_function_key = hint.strip_prefix('F').is_some_and(|number| number.parse::<u8>().is_ok());
    let is_a_shortcut =
        is_a_function_key || KEYS.contains(&hint) || MODIFIERS.iter().any(|it| hint.contains(it));
    if is_a_mnemonic || is_a_shortcut || NEEDS.contains(&hint.to_lowercase().as_str()) {
        bare(name)
    } else {
        label
    }
}
