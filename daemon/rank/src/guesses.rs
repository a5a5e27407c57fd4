//! What can be said of an instruction that may have missed.

use std::collections::HashSet;

use super::{Query, words::joined};
use crate::{privacy::Masking, scene::Scene};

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
    let mut labels: Vec<String> = controls.map(|element| masking.text(&element.label)).collect();
    // After masking, or the list would tell whether two masked values are the same.
    labels.retain(|label| seen.insert(label.clone()));
    labels.sort_by_cached_key(|label| {
        let own = pairs(label);
        std::cmp::Reverse(1_000 * own.intersection(&wanted).count() / (own.len() + wanted.len()).max(1))
    });
    labels
}
