//! Ranks a scene's elements against an instruction. Pure and deterministic, with no model.

mod certainty;
mod clues;
mod compare;
mod context;
mod frames;
mod fuzzy;
mod guesses;
mod intent;
mod interpretation;
mod labels;
mod language;
mod lexicon;
mod literal;
mod params;
mod phrase;
mod places;
mod query;
mod records;
mod score;
mod strategy;
#[cfg(test)]
mod tests;
mod variables;
mod verbatim;
mod word_table;
mod words;

pub use clues::Clues;
pub use guesses::nearest_labels;
pub use intent::Implied;
use interpretation::{Interpretation, Match, Scored};
use labels::{Labels, MatchKind};
pub use language::sure_synonyms;
pub use params::CLOSE;
use params::CLOSE_WHEN_ROUNDED;
use phrase::Phrase;
pub use places::numbered_row::ORDINALS;
pub use query::{Query, reference_in};
pub use variables::{Variable, filled};
pub use words::is_same_label;

use foreclick_model::{
    ActionType, Direction, Reason, Result, geometry,
    privacy::{self, Masking},
    scene::{self, Element, Handle, Role, Scene, State},
    text, within,
};
#[cfg(test)]
use foreclick_model::{desktop, testing};

/// An element that an instruction may mean.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub element: Element,
    pub score: f64,
    pub reason: String,
    /// There is a doubt, which `reason` names, so it takes a person to say that this is the one.
    pub loose: bool,
    /// The instruction's own words are all there, with no synonym or typo, and not only around it.
    pub is_literal: bool,
    /// What the instruction's verb would do to it.
    pub implied: Option<Implied>,
}

/// A sort key that goes from the top left. An element without bounds comes last.
fn reading_order(element: &Element) -> (bool, i32, i32, &Handle) {
    (element.bounds.is_empty(), element.bounds.center().y, element.bounds.x, &element.handle)
}

/// The best `query.limit` candidates. Values that `masking` hides match only when given whole.
pub fn rank(scene: &Scene, query: &Query, masking: Masking) -> Vec<Candidate> {
    if !query.variables.is_empty() {
        return variables::rank_with(scene, query, |scene, query| rank(scene, query, masking));
    }
    let found = rank_plainly(scene, query, masking);
    if found.first().is_some_and(|best| !best.loose) {
        return found;
    }
    check_box_to_set(scene, query, masking).unwrap_or(found)
}

/// A check box can be set to yes or no, but only where no field fits.
fn check_box_to_set(scene: &Scene, query: &Query, masking: Masking) -> Option<Vec<Candidate>> {
    let text =
        query.text_to_enter().filter(|(action, _)| *action == ActionType::SetValue).map(|(_, text)| text);
    if (text.is_none() && query.action != Some(ActionType::SetValue))
        || query.role.is_some_and(|it| it != Role::CheckBox)
    {
        return None;
    }
    let ticking = Query {
        instruction: query.naming(),
        role: Some(Role::CheckBox),
        action: Some(ActionType::Check),
        ..query.clone()
    };
    let mut found = rank_by_label(scene, &ticking, masking);
    found.retain(|it| {
        !it.loose && is_same_label(&it.element.label, ticking.instruction.as_deref().unwrap_or_default())
    });
    for candidate in &mut found {
        // So that a field of that name is still looked for out of view.
        candidate.is_literal = false;
        candidate.implied = Some(Implied(ActionType::SetValue, text.clone()));
    }
    (!found.is_empty()).then_some(found)
}

fn rank_plainly(scene: &Scene, query: &Query, masking: Masking) -> Vec<Candidate> {
    if query.is_exact {
        return rank_by_label(scene, query, masking);
    }
    let named = literal::named_outright(scene, query, masking);
    if !named.is_empty() {
        return named;
    }
    let labels = Labels::of(scene, masking);
    let interpretations = Interpretation::all(scene, query, masking);
    let mut found = candidates(scene, query, strategy::by_any_means(&interpretations, &labels));
    literal::trust_a_sole_start(scene, query, masking, &mut found);
    found
}

/// The best candidates without paraphrases and neighbours, for where no person is there to confirm one.
pub fn rank_by_label(scene: &Scene, query: &Query, masking: Masking) -> Vec<Candidate> {
    if !query.variables.is_empty() {
        return variables::rank_with(scene, query, |scene, query| rank_by_label(scene, query, masking));
    }
    let named = literal::named_outright(scene, query, masking);
    if !named.is_empty() {
        return named;
    }
    let labels = Labels::of(scene, masking);
    let interpretations = Interpretation::all(scene, query, masking);
    let matches = strategy::by_label(&interpretations, &labels);
    candidates(scene, query, if query.is_exact { strategy::only_exact(matches) } else { matches })
}

fn candidates(scene: &Scene, query: &Query, mut best: Vec<Match>) -> Vec<Candidate> {
    // Each element keeps its best interpretation, and of equals the first.
    best.sort_by(|(one, _), (other, _)| {
        one.position.cmp(&other.position).then(other.score.total_cmp(&one.score))
    });
    best.dedup_by_key(|(scored, _)| scored.position);
    compare::drop_stand_ins(scene, &mut best);
    literal::settle(scene, query, &mut best);
    let order = |(one, _): &(Scored, _), (other, _): &(Scored, _)| {
        let place = |it: &Scored| {
            let element = &scene.elements()[it.position];
            (!element.is(State::Enabled), element.is(State::Offscreen), reading_order(element))
        };
        other.score.total_cmp(&one.score).then_with(|| place(one).cmp(&place(other)))
    };
    if best.len() > query.limit {
        best.select_nth_unstable_by(query.limit, order);
        best.truncate(query.limit);
    }
    best.sort_by(order);
    let candidate = |(scored, interpretation): &Match| {
        let element = &scene.elements()[scored.position];
        let implied = match query.instruction {
            Some(_) if !query.is_exact => {
                intent::implied(&scored.unmatched, interpretation.frame.as_ref(), element)
            }
            _ => None,
        };
        Candidate {
            element: element.clone(),
            score: scored.score,
            reason: interpretation.reason(scored),
            loose: !scored.is_sure(),
            is_literal: scored.fit.kind == MatchKind::Same
                && scored.is_complete()
                && (scored.is_named() || scored.unmatched.content_words == 0),
            implied,
        }
    };
    best.iter().map(candidate).collect()
}

/// Whether a score is about as good as the best.
pub fn is_rival(best: f64, score: f64) -> bool {
    best - score < CLOSE_WHEN_ROUNDED
}

/// The leading candidates that fit about as well as the first.
pub fn rivals(candidates: &[Candidate]) -> &[Candidate] {
    let count =
        candidates.iter().take_while(|candidate| is_rival(candidates[0].score, candidate.score)).count();
    &candidates[..count]
}

/// Whether the instruction asks to start an app, which a dock can do.
pub fn asks_to_launch(query: &Query) -> bool {
    let words = query.instruction.as_deref().filter(|_| !query.is_exact).unwrap_or_default();
    query.action == Some(ActionType::Launch)
        || query.role == Some(Role::DockItem)
        || Phrase::new(words, Masking::Raw)
            .is_some_and(|phrase| phrase.unmatched(0).intents.contains(&lexicon::Intent::Launch))
}
