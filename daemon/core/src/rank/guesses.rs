//! What can be said of an instruction that may have missed.

use std::collections::HashSet;

use super::{
    Query,
    words::{joined, sensitive_word},
};
use crate::{
    privacy::{self, Masking},
    scene::Scene,
};

/// How many masked values the instruction names that the scene does not have. `None` if it names none.
pub fn wrong_guesses(scene: &Scene, query: &Query, masking: Masking) -> Option<usize> {
    let values = |text: &str| -> Vec<String> {
        privacy::spans(text, masking).into_iter().map(|span| sensitive_word(&text[span.range])).collect()
    };
    let targets = query.frame_matches().into_iter().map(|frame| frame.target);
    let guesses: HashSet<String> =
        targets.chain([query.without_secrets(masking)]).flat_map(|words| values(&words)).collect();
    if guesses.is_empty() {
        return None;
    }
    let texts = scene.elements().iter().flat_map(|element| [Some(&element.label), element.value.as_ref()]);
    let present: HashSet<String> = texts.flatten().flat_map(|text| values(text)).collect();
    Some(guesses.difference(&present).count())
}

/// The controls' labels, masked, and those that share the most pairs of letters with the instruction first.
pub fn nearest_labels(scene: &Scene, query: &Query, masking: Masking) -> Vec<String> {
    let pairs = |text: &str| -> HashSet<(char, char)> {
        let word = joined(text);
        std::iter::once(' ').chain(word.chars()).zip(word.chars()).collect()
    };
    let wanted = pairs(&masking.text(&query.naming().unwrap_or_default()));
    let controls =
        scene.elements().iter().filter(|element| element.role.is_actionable() && !element.label.is_empty());
    let mut seen = HashSet::new();
    let mut labels: Vec<String> = controls
        .filter(|element| seen.insert(&element.label))
        .map(|element| masking.text(&element.label))
        .collect();
    labels.sort_by_cached_key(|label| {
        let own = pairs(label);
        std::cmp::Reverse(1_000 * own.intersection(&wanted).count() / (own.len() + wanted.len()).max(1))
    });
    labels
}
