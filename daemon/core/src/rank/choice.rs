//! Which of three ways finds the control: its label, its place among others, or the gist of the words.

use super::{
    CLOSE, gist,
    labels::Labels,
    lexicon::Relation,
    places,
    reading::{Found, Reading, Scored},
};

/// Scores are given to this step.
const STEP: f64 = 1e-3;

pub enum Way<'a> {
    Label,
    Place(Found<'a>),
    Gist,
}

fn rounded(mut found: Found) -> Found {
    found.0.score = (found.0.score.clamp(0.0, 1.0) / STEP).round() / (1.0 / STEP);
    found
}

pub fn top_score(found: &[Found]) -> f64 {
    found.iter().map(|(it, _)| it.score).fold(0.0, f64::max)
}

/// Those that fit about as well as the best.
pub fn leaders<'a, 'b>(found: &'b [Found<'a>]) -> Vec<&'b Found<'a>> {
    let top = top_score(found);
    found.iter().filter(|(it, _)| top - it.score < CLOSE - 1e-6).collect()
}

/// The leaders that need no person's word, if the very best is one of them.
fn sure_leaders<'a>(found: &'a [Found]) -> Vec<&'a Scored> {
    let mut sure: Vec<&Scored> = leaders(found).into_iter().map(|(it, _)| it).collect();
    sure.retain(|it| !it.is_loose);
    let top = top_score(found);
    if sure.iter().any(|it| it.score == top) { sure } else { Vec::new() }
}

pub fn by_label<'a>(readings: &'a [Reading], labels: &Labels) -> Vec<Found<'a>> {
    let scored = |reading: &'a Reading| reading.score(labels).into_iter().map(move |it| (it, reading));
    readings.iter().filter(|reading| !reading.is_loose()).flat_map(scored).map(rounded).collect()
}

pub fn way<'a>(readings: &'a [Reading], labels: &Labels, by_label: &[Found]) -> Way<'a> {
    let Reading { scene, query, .. } = readings[0];
    if query.instruction.is_none() {
        return Way::Label;
    }
    let sure = sure_leaders(by_label);
    let by_place = |reading: &'a Reading| Some((places::find(reading, labels, by_label)?, reading));
    if let Some(found) = readings.iter().rev().find_map(by_place) {
        let agrees = !sure.is_empty() && sure.iter().all(|it| it.position == found.0.position);
        // "Next to" names no side, and only a label can lift a doubt about which is meant.
        let lacks_a_side = |it: &&Scored| it.fit.tokens == 0 && it.rest.relation == Some(Relation::Near);
        return if agrees && !(found.0.is_loose && sure.iter().all(lacks_a_side)) {
            Way::Label
        } else {
            Way::Place(found)
        };
    }
    let name = |it: &Scored| (it.fit.tokens, &scene.elements()[it.position].label);
    let leaves_no_word = |it: &Scored| it.rest.open == 0 && (it.fit.tokens != 0 || sure.len() == 1);
    if !sure.is_empty() && sure.iter().all(|it| leaves_no_word(it) && name(it) == name(sure[0])) {
        Way::Label
    } else {
        Way::Gist
    }
}

pub fn by_any_means<'a>(readings: &'a [Reading], labels: &Labels) -> Vec<Found<'a>> {
    let by_label = by_label(readings, labels);
    match way(readings, labels, &by_label) {
        Way::Label => by_label,
        Way::Place(found) => vec![rounded(found)],
        Way::Gist => {
            let by_gist = gist::rank(readings, labels, &by_label).into_iter().map(rounded).collect();
            reconciled(by_label, by_gist)
        }
    }
}

/// The gist can order the sure matches or overrule them, but it makes nothing sure.
fn reconciled<'a>(mut by_label: Vec<Found<'a>>, by_gist: Vec<Found<'a>>) -> Vec<Found<'a>> {
    let (top, its_top) = (top_score(&by_label), top_score(&by_gist));
    let mut favourites: Vec<usize> =
        by_gist.iter().filter(|(it, _)| it.score == its_top).map(|(it, _)| it.position).collect();
    favourites.sort_unstable();
    let is_favoured = |it: &Scored| !it.is_loose && favourites.binary_search(&it.position).is_ok();
    if !sure_leaders(&by_label).into_iter().any(is_favoured) {
        return by_gist;
    }
    for (it, _) in by_label.iter_mut().filter(|(it, _)| top - it.score < CLOSE - 1e-6) {
        it.score = if is_favoured(it) { top } else { it.score.min(top - STEP) };
    }
    by_label.into_iter().map(rounded).collect()
}
