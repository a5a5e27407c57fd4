//! Finds a control for words that only resemble its label, such as "I want a paper copy" for Print.
//!
//! Each control that has anything in common with them gets a sum of weighted features. What is found this
//! way always has a doubt, so a person has to say that it is meant.

mod extract;
pub mod features;
mod names;
mod overlap;
mod shape;
mod similarity;
mod spelling;
mod token_classes;

use std::{cell::LazyCell, rc::Rc};

use extract::{Extractor, WindowWords};
use features::{Feature, Features};
use foldhash::HashMap;

use names::By;
pub use overlap::Overlaps;
use token_classes::TokenClasses;

use super::{
    certainty::{self, Doubt},
    context::{ContextMatch, Surroundings},
    interpretation::{Interpretation, Match, Scored},
    labels::{LabelMatch, Labels, MatchKind},
    lexicon::Relation,
    params::{
        CLOSE, coverage,
        odds::{EVEN_SCORE, FEATURE_SCALE, HALF_WAY, SCORE_RANGE},
        strength::OVERRIDES_GRAMMAR,
    },
    phrase::Tokens,
    places::owning_control,
    strategy::top_score,
};

/// The longest phrase that is matched fuzzily. A longer one is about more than one control, and none of it is.
const MAX_TOKENS: usize = 24;

/// What matching by label made of an element that was among its leaders.
#[derive(Clone, Copy, Default)]
struct LabelResult {
    is_sure: bool,
    is_best: bool,
    is_complete: bool,
}

/// The controls that are more likely to be meant than no control is.
pub fn rank<'a>(
    interpretations: &'a [Interpretation],
    labels: &Labels,
    by_label: &[Match<'a>],
) -> Vec<Match<'a>> {
    let mut found = Vec::new();
    extract_features(interpretations, labels, by_label, &mut |(scored, interpretation), features| {
        let odds = features.log_odds();
        if odds > 0.0 {
            let words = EVEN_SCORE + SCORE_RANGE * odds / (odds + HALF_WAY);
            let score =
                interpretation.with_base_score(words, &interpretation.scene.elements()[scored.position]);
            let doubt = Some(certainty::of_fuzzy_match(interpretation, &scored));
            found.push((Scored { score, doubt, ..scored }, interpretation));
        }
    });
    found
}

/// Visits every control that may be meant, once for each way in which it may be.
pub fn extract_features<'a>(
    interpretations: &'a [Interpretation],
    labels: &Labels,
    by_label: &[Match<'a>],
    visit: &mut impl FnMut(Match<'a>, Features),
) {
    let top = top_score(by_label);
    let mut leaders: HashMap<usize, LabelResult> = HashMap::default();
    for (it, _) in by_label.iter().filter(|(it, _)| top - it.score < CLOSE) {
        let result = leaders.entry(it.position).or_default();
        result.is_sure |= it.is_sure();
        result.is_best |= it.score == top;
        result.is_complete |= it.unmatched.to_explain == 0 && it.fit.tokens != 0;
    }
    for interpretation in interpretations {
        extract_for_named(interpretation, labels, &mut |scored, mut features| {
            let LabelResult { is_sure, is_best, is_complete } =
                leaders.get(&scored.position).copied().unwrap_or_default();
            features.add(Feature::SureByLabel, is_sure);
            features.add(Feature::CompleteByLabel, is_complete);
            features.add(Feature::BestByLabel, is_best);
            visit((scored, interpretation), features);
        });
    }
    let is_unnamed = |(it, interpretation): &&Match| {
        it.fit.tokens & interpretation.phrase.non_filler() == 0 || it.unmatched.ordinal.is_some()
    };
    for found @ (it, interpretation) in by_label.iter().filter(is_unnamed) {
        let base_score = interpretation.with_base_score(0.0, &interpretation.scene.elements()[it.position]);
        let mut features = Features::default();
        features.add(Feature::Unnamed, true);
        features.add(
            Feature::UnnamedScore,
            FEATURE_SCALE * (it.score - base_score - EVEN_SCORE - SCORE_RANGE / 2.0) as f32,
        );
        features.add(Feature::UnnamedBest, it.score == top);
        features.add(Feature::UnnamedCounted, it.unmatched.ordinal.is_some());
        features.add(Feature::UnnamedSure, it.is_sure());
        extract::add_value(&mut features, interpretation, &interpretation.scene.elements()[it.position]);
        visit(found.clone(), features);
    }
}

/// Visits the controls whose label, value or caption has anything in common with the interpretation.
fn extract_for_named(
    interpretation: &Interpretation,
    labels: &Labels,
    visit: &mut impl FnMut(Scored, Features),
) {
    let phrase = interpretation.phrase.by_position();
    let scene = interpretation.scene;
    let Some(overlaps) = Overlaps::of(&phrase, labels) else { return };
    let elements = scene.elements();
    let classes = TokenClasses::of(interpretation, &phrase);
    let surroundings = LazyCell::new(|| {
        Surroundings::new(
            scene,
            (0..elements.len()).map(|position| overlaps.fits(position)),
            phrase.tokens.len(),
        )
    });
    let window_words = LazyCell::new(|| window_words(interpretation, &overlaps));
    let mut unmatched_by_tokens: HashMap<Tokens, _> = HashMap::default();
    for name in &names::names(interpretation, &overlaps, &phrase.unmatched(0)) {
        let position = name.position;
        let overlap = &name.overlap;
        let tokens = overlap.at_least(OVERRIDES_GRAMMAR)
            | (overlap.at_least(f32::MIN_POSITIVE)
                & (classes.content_words | classes.vague | classes.modifiers));
        // "Replace this one, not all of them" says nothing against Replace.
        let escapes_the_negation =
            tokens & classes.non_filler != 0 && tokens & classes.non_filler & classes.ruled_out == 0;
        let done = tokens | if escapes_the_negation { classes.ruled_out } else { 0 };
        let unmatched = unmatched_by_tokens.entry(done).or_insert_with(|| Rc::new(phrase.unmatched(done)));
        // Controls that have all of the words were counted off by their labels.
        let is_counted = unmatched.ordinal.is_some() && unmatched.content_words == 0 && overlap.lacking == 0;
        if is_counted
            || !interpretation.admits(&elements[position])
            || (unmatched.is_negated && !elements[position].is_checkable())
        {
            continue;
        }
        let scored = Scored {
            position,
            score: 0.0,
            doubt: Some(Doubt::Paraphrase),
            fit: LabelMatch { tokens, kind: MatchKind::Remote, ..LabelMatch::default() },
            context: if unmatched.to_explain == 0 {
                ContextMatch::default()
            } else {
                surroundings.explain(position, unmatched)
            },
            role: interpretation.role_fit(owning_control(scene, position), unmatched),
            unmatched: unmatched.clone(),
            basis: Some(match name.by {
                By::Label => "label is akin to the instruction",
                By::Value => "value is akin to the instruction",
                By::Caption => "the text beside it is akin to the instruction",
                By::Kind { .. } => "has no label",
            }),
        };
        // "Archive in the Plums row" is no other row's.
        if scored.unmatched.content_words
            & !scored.context.tokens
            & classes.names
            & interpretation.phrase.context
            != 0
            && scored.unmatched.relation.is_some_and(|relation| relation >= Relation::Row)
        {
            continue;
        }
        let extractor = Extractor {
            interpretation,
            classes: &classes,
            terms: &overlaps.terms,
            window_words: &window_words,
            name,
            scored: &scored,
        };
        let features = extractor.features();
        visit(scored, features);
    }
}

fn window_words(interpretation: &Interpretation, overlaps: &Overlaps) -> WindowWords {
    let mut in_any_text = 0;
    let mut as_a_label = 0;
    for (position, element) in interpretation.scene.elements().iter().enumerate() {
        let [label, value] = overlaps.fits(position);
        in_any_text |= label.tokens | value.tokens;
        as_a_label |= if label.coverage > coverage::OTHER_LABEL && element.role.is_actionable() {
            label.tokens
        } else {
            0
        };
    }
    let title = overlaps.fits(0)[0].tokens;
    WindowWords { in_any_text: in_any_text & !title, as_a_label: as_a_label & !title }
}
