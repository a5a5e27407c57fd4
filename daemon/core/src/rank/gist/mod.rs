//! Finds a control for words that only resemble its label, such as "I want a paper copy" for Print.
//!
//! Each control that has anything in common with them gets a sum of weighted clues. What is found this way is
//! always loose, so a person has to say that it is meant.

pub mod clues;
mod evidence;
mod kinship;
mod names;
mod overlap;
mod shape;
mod spelling;
mod wording;

use std::{cell::LazyCell, rc::Rc};

use clues::{Clue, Evidence};
use evidence::{Case, Elsewhere};
use foldhash::HashMap;
pub use kinship::{NEAR, SAME};
use names::By;
pub use overlap::Overlaps;
use wording::Wording;

use super::{
    CLOSE,
    choice::top_score,
    context::{Explained, Surroundings},
    labels::{Fit, Labels, Likeness},
    lexicon::Relation,
    phrase::Tokens,
    places::whole,
    reading::{Found, Reading, Scored},
};

/// A longer instruction is about more than one control.
const MAX_TOKENS: usize = 24;

/// With a control's standing, its score goes from 0.6 at even odds towards 0.8.
const EVEN_ODDS: f64 = 0.47;
const RANGE: f64 = 0.2;
const HALF_WAY_LOG_ODDS: f64 = 3.0;

/// A verb or a role word has a job of its own, which a label takes it from only by having it this closely.
const TAKES_A_JOB: f32 = 0.76;

/// Those that are more likely to be meant than nothing is.
pub fn rank<'a>(readings: &'a [Reading], labels: &Labels, by_label: &[Found<'a>]) -> Vec<Found<'a>> {
    let mut found = Vec::new();
    weigh(readings, labels, by_label, &mut |(scored, reading), evidence| {
        let odds = evidence.log_odds();
        if odds > 0.0 {
            let words = EVEN_ODDS + RANGE * odds / (odds + HALF_WAY_LOG_ODDS);
            let score = reading.with_standing(words, &reading.scene.elements()[scored.position]);
            found.push((Scored { score, is_loose: true, ..scored }, reading));
        }
    });
    found
}

/// Visits every control that may be meant, once for each way in which it may be.
pub fn weigh<'a>(
    readings: &'a [Reading],
    labels: &Labels,
    by_label: &[Found<'a>],
    visit: &mut impl FnMut(Found<'a>, Evidence),
) {
    let top = top_score(by_label);
    let mut leaders: HashMap<usize, [bool; 3]> = HashMap::default();
    for (it, _) in by_label.iter().filter(|(it, _)| top - it.score < CLOSE) {
        let [is_sure, is_best, is_complete] = leaders.entry(it.position).or_default();
        *is_sure |= !it.is_loose;
        *is_best |= it.score == top;
        *is_complete |= it.rest.open == 0 && it.fit.tokens != 0;
    }
    for reading in readings {
        weigh_named(reading, labels, &mut |scored, mut evidence| {
            let [is_sure, is_best, is_complete] = leaders.get(&scored.position).copied().unwrap_or_default();
            evidence.add(Clue::SureByLabel, is_sure);
            evidence.add(Clue::CompleteByLabel, is_complete);
            evidence.add(Clue::BestByLabel, is_best);
            visit((scored, reading), evidence);
        });
    }
    let is_unnamed =
        |(it, reading): &&Found| it.fit.tokens & reading.phrase.content() == 0 || it.rest.ordinal.is_some();
    for found @ (it, reading) in by_label.iter().filter(is_unnamed) {
        let standing = reading.with_standing(0.0, &reading.scene.elements()[it.position]);
        let mut evidence = Evidence::default();
        evidence.add(Clue::Unnamed, true);
        evidence.add(Clue::UnnamedScore, 10.0 * (it.score - standing - EVEN_ODDS - RANGE / 2.0) as f32);
        evidence.add(Clue::UnnamedBest, it.score == top);
        evidence.add(Clue::UnnamedCounted, it.rest.ordinal.is_some());
        evidence.add(Clue::UnnamedSure, !it.is_loose);
        evidence::add_value(&mut evidence, reading, &reading.scene.elements()[it.position]);
        visit(found.clone(), evidence);
    }
}

fn weigh_named(reading: &Reading, labels: &Labels, visit: &mut impl FnMut(Scored, Evidence)) {
    let (phrase, scene) = (reading.phrase.by_position(), reading.scene);
    let Some(overlaps) = Overlaps::of(&phrase, labels) else { return };
    let (elements, wording) = (scene.elements(), Wording::of(reading, &phrase));
    let surroundings = LazyCell::new(|| {
        Surroundings::new(
            scene,
            (0..elements.len()).map(|position| overlaps.fits(position)),
            phrase.tokens.len(),
        )
    });
    let elsewhere = LazyCell::new(|| elsewhere(reading, &overlaps));
    let mut rests: HashMap<Tokens, _> = HashMap::default();
    for name in &names::names(reading, &overlaps, &phrase.rest(0)) {
        let (position, overlap) = (name.position, &name.overlap);
        let tokens = overlap.at_least(TAKES_A_JOB)
            | (overlap.at_least(f32::MIN_POSITIVE) & (wording.telling | wording.vague | wording.modifiers));
        // "Replace this one, not all of them" says nothing against Replace.
        let is_spared = tokens & wording.content != 0 && tokens & wording.content & wording.ruled_out == 0;
        let done = tokens | if is_spared { wording.ruled_out } else { 0 };
        let rest = rests.entry(done).or_insert_with(|| Rc::new(phrase.rest(done)));
        // Controls that have all of the words were counted off by their labels.
        let is_counted = rest.ordinal.is_some() && rest.telling == 0 && overlap.lacking == 0;
        if is_counted
            || !reading.admits(&elements[position])
            || (rest.is_negated && !elements[position].is_checkable())
        {
            continue;
        }
        let scored = Scored {
            position,
            score: 0.0,
            is_loose: true,
            fit: Fit { tokens, likeness: Likeness::Remote, ..Fit::default() },
            context: if rest.open == 0 { Explained::default() } else { surroundings.explain(position, rest) },
            role: reading.role_fit(whole(scene, position), rest),
            rest: rest.clone(),
            basis: Some(match name.by {
                By::Label => "label is akin to the instruction",
                By::Value => "value is akin to the instruction",
                By::Caption => "the text beside it is akin to the instruction",
                By::Kind { .. } => "has no label",
            }),
        };
        // "Archive in the Plums row" is no other row's.
        if scored.rest.telling & !scored.context.tokens & wording.names & reading.phrase.context != 0
            && scored.rest.relation.is_some_and(|relation| relation >= Relation::Row)
        {
            continue;
        }
        let case = Case {
            reading,
            wording: &wording,
            terms: &overlaps.terms,
            elsewhere: &elsewhere,
            name,
            scored: &scored,
        };
        let evidence = case.evidence();
        visit(scored, evidence);
    }
}

fn elsewhere(reading: &Reading, overlaps: &Overlaps) -> Elsewhere {
    let (mut in_any_text, mut as_a_label) = (0, 0);
    for (position, element) in reading.scene.elements().iter().enumerate() {
        let [label, value] = overlaps.fits(position);
        in_any_text |= label.tokens | value.tokens;
        as_a_label |= if label.coverage > 0.9 && element.role.is_actionable() { label.tokens } else { 0 };
    }
    let title = overlaps.fits(0)[0].tokens;
    Elsewhere { in_any_text: in_any_text & !title, as_a_label: as_a_label & !title }
}
