//! Whether a match may be another record than the one that the instruction names.

use super::{
    context::is_level,
    interpretation::{Interpretation, Scored},
    lexicon::{LEXICON, Relation},
    phrase::Tokens,
    verbatim::{Mention, Written, bare, has_marks, is_a_compound, without_hints},
    words::is_hangul,
};
use crate::scene::{Element, Role};

/// The instruction as it is written, and the names in it that a row or a heading may have to show.
pub struct Names {
    instruction: Written,
    in_context: Vec<ContextName>,
}

struct ContextName {
    /// If there are any, it counts only if one of these tokens was found near the control.
    if_near: Tokens,
    /// The positions of the elements that have it as it is written.
    shown_by: Vec<usize>,
}

/// Its label is data, which no synonym, plural or abbreviation stands for.
fn is_a_record(element: &Element) -> bool {
    matches!(
        element.role,
        Role::Cell | Role::ListItem | Role::TreeItem | Role::Row | Role::Text | Role::Image
    )
}

impl Interpretation<'_> {
    fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            let instruction = self.query.instruction.as_deref().unwrap_or_default();
            let words = self.frame.as_ref().map_or(instruction, |frame| &frame.target);
            Names { instruction: Written::of(words), in_context: self.context_names(words) }
        })
    }

    fn context_names(&self, words: &str) -> Vec<ContextName> {
        let mut names = Vec::new();
        let mut chunks: Vec<String> = Vec::new();
        for chunk in words.split_whitespace() {
            match chunks.last_mut() {
                // As in "Quote (1).pdf".
                Some(last) if chunk.starts_with(['(', '[']) && chunk.contains([')', ']']) => {
                    last.push_str(chunk)
                }
                _ => chunks.push(chunk.to_owned()),
            }
        }
        for chunk in &chunks {
            let chunk = chunk.trim_matches(['"', '\'', '“', '”', '‘', '’', ',', '.']);
            let without_a_particle =
                chunk.trim_end_matches(is_hangul).trim_end_matches(['"', '\'', '”', '’']);
            if is_a_compound(without_a_particle) && !without_a_particle.starts_with(['(', '[']) {
                names.push(self.context_name(without_a_particle, 0));
            }
        }
        // In "the Invoice 2 row", the number must come after that word, and not from another cell.
        for (place, pair) in self.phrase.tokens.windows(2).enumerate() {
            if pair[1].text.bytes().all(|it| it.is_ascii_digit()) && !pair[1].is_glued && !pair[1].is_aside {
                // The word itself may have been taken for a verb, as 보고 is in "주간 보고 2".
                let last_two = 1 << place | 1 << place.saturating_sub(1);
                names.push(self.context_name(&format!("{} {}", pair[0].text, pair[1].text), last_two));
            }
        }
        names
    }

    fn context_name(&self, name: &str, if_near: Tokens) -> ContextName {
        let written = Written::of(name);
        // Most texts are ruled out by this alone, which is far cheaper.
        let digits =
            name.split(|it: char| !it.is_ascii_digit()).max_by_key(|it| it.len()).unwrap_or_default();
        let has_it = |text: &str| {
            let is_possible = if_near == 0 || text.contains(digits);
            is_possible && Written::of(text).mention_of(&written) == Mention::Whole
        };
        let shows_it =
            |element: &Element| has_it(&element.label) || element.value.as_deref().is_some_and(has_it);
        let elements = self.scene.elements().iter().enumerate();
        ContextName { if_near, shown_by: elements.filter(|(_, it)| shows_it(it)).map(|(at, _)| at).collect() }
    }

    /// Whether the element's own name differs from the instruction's in something that tells records apart.
    pub fn names_another_record(&self, scored: &Scored) -> bool {
        let element = self.element(scored);
        let value = element.value.as_deref().filter(|_| matches!(element.role, Role::Cell | Role::ComboBox));
        let mut names = std::iter::once(element.label.as_str()).chain(value).filter(|it| !it.is_empty());
        !names.any(|name| self.has_the_name(bare(name), element))
    }

    /// Whether the instruction is the element's label in quotes, letter for letter.
    pub fn quotes_the_whole_label(&self, scored: &Scored) -> bool {
        let instruction = self.query.instruction.as_deref().unwrap_or_default();
        let quoted = instruction.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        scored.is_named() && quoted == Some(&self.element(scored).label)
    }

    fn has_the_name(&self, name: &str, element: &Element) -> bool {
        let mention = |name: &str| self.names().instruction.mention_of(&Written::of(name));
        let spoken = without_hints(name);
        // With no verb after it, the last syllable of 강민은 is no particle of 강민.
        let rest = self.query.instruction.as_deref().and_then(|it| it.trim_matches('"').strip_prefix(spoken));
        if rest.is_some_and(|rest| rest.chars().count() == 1 && LEXICON.is_particle(rest)) {
            return false;
        }
        if is_a_record(element) {
            // A text may be a control's caption.
            let is_spoken = element.role == Role::Text && mention(spoken) == Mention::Whole;
            return is_spoken || mention(name) == Mention::Whole;
        }
        // A key of a calculator can be spelled out.
        let must_be_whole = has_marks(spoken) && spoken.chars().count() > 1;
        match mention(name).max(mention(spoken)) {
            Mention::Whole => true,
            Mention::WithBrackets => false,
            Mention::None | Mention::InLongerName => !must_be_whole,
        }
    }

    /// Whether the row or the heading that has the instruction's other words is that of another record.
    pub fn lies_in_another_record(&self, scored: &Scored) -> bool {
        let is_by_direction = scored.unmatched.relation > Some(Relation::Near);
        if is_by_direction || scored.context.tokens & scored.unmatched.content_words == 0 {
            return false;
        }
        let is_missing = |name: &ContextName| {
            let applies = name.if_near == 0 || scored.context.tokens & name.if_near != 0;
            applies && !name.shown_by.iter().any(|other| self.may_tell_of(*other, scored))
        };
        self.names().in_context.iter().any(is_missing)
    }

    fn may_tell_of(&self, position: usize, scored: &Scored) -> bool {
        let scene = self.scene;
        let (other, own) = (&scene.elements()[position], self.element(scored));
        let is_a_row = |it: &&Element| matches!(it.role, Role::Row | Role::ListItem | Role::TreeItem);
        let is_in_its_row = scene.lineage(own).find(is_a_row).is_some_and(|row| scene.is_within(other, row));
        let lies_in_a_row = scene.lineage(other).any(|it| is_a_row(&it) || it.role == Role::Cell);
        let may_head_it = !lies_in_a_row && other.bounds.y < own.bounds.y;
        is_in_its_row || may_head_it || scene.is_within(own, other) || is_level(own.bounds, other.bounds)
    }
}
