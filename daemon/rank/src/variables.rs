//! Data in an instruction. The instruction has a word that means nothing in place of each value, so no value is
//! ever read as a verb, a place or a synonym.

use super::{Candidate, Implied, Query, literal::quoted};
use crate::{
    ActionType,
    scene::{Element, Scene},
    text::plain,
};

#[derive(Clone)]
pub struct Variable {
    pub word: String,
    pub value: String,
}

/// Keeps the value out of logs.
impl std::fmt::Debug for Variable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.word)
    }
}

/// The text with each word's value in its place. A value is not searched for further words.
pub fn filled(text: &str, variables: &[Variable]) -> String {
    let (mut done, mut rest) = (String::new(), text);
    let next = |rest: &str| {
        variables.iter().filter_map(|it| Some((rest.find(&it.word)?, it))).min_by_key(|(at, _)| *at)
    };
    while let Some((at, variable)) = next(rest) {
        done.extend([&rest[..at], &variable.value]);
        rest = &rest[at + variable.word.len()..];
    }
    done + rest
}

/// Ranks in a copy of the scene, in which a label that is exactly a value has that value's word instead.
pub(super) fn rank_with(
    scene: &Scene,
    query: &Query,
    rank: impl Fn(&Scene, &Query) -> Vec<Candidate>,
) -> Vec<Candidate> {
    let variables = &query.variables;
    let naming = query.naming().unwrap_or_default();
    let words: Vec<&str> =
        variables.iter().map(|it| &*it.word).filter(|word| naming.contains(word)).collect();
    // A value may also be a part of a label that the instruction gives whole.
    let phrases = words.iter().copied().chain(quoted(&naming)).chain([&*naming]);
    let labels: Vec<(String, &str)> = phrases
        .filter(|phrase| words.iter().any(|word| phrase.contains(word)))
        .map(|phrase| (plain(&filled(phrase, variables)), phrase))
        .collect();
    let rename = |text: &String| {
        let shown = plain(text);
        labels
            .iter()
            .find(|(label, _)| *label == shown)
            .map_or_else(|| text.clone(), |(_, it)| (*it).to_owned())
    };
    let renamed = (!words.is_empty()).then(|| {
        scene.with_each(|it| Element {
            label: rename(&it.label),
            value: it.value.as_ref().map(rename),
            ..it.clone()
        })
    });
    let is_shown = |word: &str| renamed.iter().flat_map(Scene::texts).any(|text| text.contains(word));
    let missing: Vec<&str> = words.iter().copied().filter(|word| !is_shown(word)).collect();

    let mut found =
        rank(renamed.as_ref().unwrap_or(scene), &Query { variables: Vec::new(), ..query.clone() });
    // Without its value, the rest of the instruction would fit another record's control.
    found.retain(|it| {
        let argument = it.implied.as_ref().and_then(|implied| implied.1.as_deref()).unwrap_or_default();
        missing.iter().all(|word| argument.contains(word))
    });
    for candidate in &mut found {
        if let Some(element) = scene.get(&candidate.element.handle) {
            candidate.element = element.clone();
        }
        // Where a drag ends is an instruction itself.
        if let Some(Implied(action, Some(argument))) = &mut candidate.implied
            && !matches!(action, ActionType::Drag | ActionType::Scroll)
        {
            *argument = filled(argument, variables);
        }
    }
    found
}
