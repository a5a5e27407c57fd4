//! Chooses among the three ways to find a control: by its label, by its place, or by a fuzzy match.

use super::{
    fuzzy,
    interpretation::{Interpretation, Match, Scored},
    labels::Labels,
    lexicon::Relation,
    params::{CLOSE_WHEN_ROUNDED, STEP},
    places,
};
use crate::{scene::Role, text::plain};

/// The way of matching that decides an instruction.
pub enum Strategy<'a> {
    Label,
    Place(Match<'a>),
    Fuzzy,
}

fn rounded(mut found: Match) -> Match {
    found.0.score = (found.0.score.clamp(0.0, 1.0) / STEP).round() / (1.0 / STEP);
    found
}

pub fn top_score(found: &[Match]) -> f64 {
    found.iter().map(|(it, _)| it.score).fold(0.0, f64::max)
}

/// The matches that fit about as well as the best.
pub fn leaders<'a, 'b>(found: &'b [Match<'a>]) -> Vec<&'b Match<'a>> {
    let top = top_score(found);
    found.iter().filter(|(it, _)| top - it.score < CLOSE_WHEN_ROUNDED).collect()
}

/// The leaders that need no person's word, if the very best is one of them.
fn sure_leaders<'a>(found: &'a [Match]) -> Vec<&'a Scored> {
    let mut sure: Vec<&Scored> = leaders(found).into_iter().map(|(it, _)| it).collect();
    sure.retain(|it| it.is_sure());
    let top = top_score(found);
    if sure.iter().any(|it| it.score == top) { sure } else { Vec::new() }
}

/// The matches by label of every interpretation that is not tentative.
pub fn by_label<'a>(interpretations: &'a [Interpretation], labels: &Labels) -> Vec<Match<'a>> {
    let scored = |interpretation: &'a Interpretation| {
        interpretation.score(labels).into_iter().map(move |it| (it, interpretation))
    };
    interpretations
        .iter()
        .filter(|interpretation| !interpretation.is_tentative())
        .flat_map(scored)
        .map(rounded)
        .collect()
}

/// Those whose label, or whose value if they are cells, is the instruction itself. That leaves no doubt.
pub fn only_exact(mut found: Vec<Match>) -> Vec<Match> {
    found.retain_mut(|(scored, interpretation)| {
        let element = interpretation.element(scored);
        let wanted = plain(interpretation.query.instruction.as_deref().unwrap_or_default());
        let value = element.value.as_deref().filter(|_| element.role == Role::Cell);
        scored.doubt = None;
        plain(&element.label) == wanted || value.is_some_and(|value| plain(value) == wanted)
    });
    found
}

/// The strategy for an instruction, given what matching by label has found.
pub fn choose<'a>(
    interpretations: &'a [Interpretation],
    labels: &Labels,
    by_label: &[Match],
) -> Strategy<'a> {
    let Some(Interpretation { scene, query, .. }) = interpretations.first() else { return Strategy::Label };
    if query.instruction.is_none() {
        return Strategy::Label;
    }
    let sure = sure_leaders(by_label);
    let by_place = |interpretation: &'a Interpretation| {
        Some((places::find(interpretation, labels, by_label)?, interpretation))
    };
    if let Some(found) = interpretations.iter().rev().find_map(by_place) {
        let agrees = !sure.is_empty() && sure.iter().all(|it| it.position == found.0.position);
        // "Next to" names no side, and only a label can lift a doubt about which is meant.
        let lacks_a_side = |it: &&Scored| !it.is_named() && it.unmatched.relation == Some(Relation::Near);
        let stays_in_doubt = !found.0.is_sure() && sure.iter().all(lacks_a_side);
        return if agrees && !stays_in_doubt { Strategy::Label } else { Strategy::Place(found) };
    }
    let name = |it: &Scored| (it.fit.tokens, &scene.elements()[it.position].label);
    let leaves_no_word = |it: &Scored| it.unmatched.to_explain == 0 && (it.is_named() || sure.len() == 1);
    if !sure.is_empty() && sure.iter().all(|it| leaves_no_word(it) && name(it) == name(sure[0])) {
        Strategy::Label
    } else {
        Strategy::Fuzzy
    }
}

/// The matches of whichever strategy suits the instruction.
pub fn by_any_means<'a>(interpretations: &'a [Interpretation], labels: &Labels) -> Vec<Match<'a>> {
    let by_label = by_label(interpretations, labels);
    match choose(interpretations, labels, &by_label) {
        Strategy::Label => by_label,
        Strategy::Place(found) => vec![rounded(found)],
        Strategy::Fuzzy => {
            let by_fuzzy = fuzzy::rank(interpretations, labels, &by_label).into_iter().map(rounded).collect();
            reconciled(by_label, by_fuzzy)
        }
    }
}

/// The matches by label if the fuzzy matcher favours a sure one, and otherwise its own. So it can order the
/// sure matches or overrule them, but it makes nothing sure.
fn reconciled<'a>(mut by_label: Vec<Match<'a>>, by_fuzzy: Vec<Match<'a>>) -> Vec<Match<'a>> {
    let top = top_score(&by_label);
    let fuzzy_top = top_score(&by_fuzzy);
    let mut favourites: Vec<usize> =
        by_fuzzy.iter().filter(|(it, _)| it.score == fuzzy_top).map(|(it, _)| it.position).collect();
    favourites.sort_unstable();
    let is_favoured = |it: &Scored| it.is_sure() && favourites.binary_search(&it.position).is_ok();
    if !sure_leaders(&by_label).into_iter().any(is_favoured) {
        return by_fuzzy;
    }
    for (it, _) in by_label.iter_mut().filter(|(it, _)| top - it.score < CLOSE_WHEN_ROUNDED) {
        it.score = if is_favoured(it) { top } else { it.score.min(top - STEP) };
    }
    by_label.into_iter().map(rounded).collect()
}
