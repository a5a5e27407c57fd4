//! The rules for whether a match is sure enough to act on without asking which control is meant.
//!
//! Every match passes through one of the functions here, and is sure only if none of them finds a [`Doubt`].

use super::{
    interpretation::{Interpretation, Scored},
    labels::MatchKind,
    lexicon::Relation,
    params::coverage,
    phrase::UnmatchedTokens,
    places::{Neighbour, PlaceKind, region_holds},
};
use crate::scene::Role;

/// A reason why a person has to confirm a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Negated,
    Question,
    UnexplainedWords,
    PartOfLabel,
    Reordered,
    DistantSpelling,
    MisspelledRecord,
    AnotherName,
    AnotherRow,
    OnlyContext,
    IgnoresFrame,
    WeakContext,
    OutsideRegion,
    WrongRole,
    CellByDirection,
    CountedInUnknownScope,
    PartOfCaption,
    NearerTwin,
    LastOfOne,
    CountedFromAnchor,
    Corner,
    TableCell,
    NumberedEntry,
    InexactAnchor,
    NeighbourOfOtherKind,
    SeveralNeighbours,
    AlongList,
    DescribedNeighbour,
    NoControlNamed,
    TentativeFrame,
    Paraphrase,
}

impl Doubt {
    /// The words for a ranking reason. They have no comma, since commas separate that reason's parts.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Negated => "the instruction has a negation",
            Self::Question => "the instruction is a question",
            Self::UnexplainedWords => "some words match nothing",
            Self::PartOfLabel => "the label has more words",
            Self::Reordered => "the words are in another order",
            Self::DistantSpelling => "a word may be another word",
            Self::MisspelledRecord => "another spelling may be another record",
            Self::AnotherName => "its name is not written quite like that",
            Self::AnotherRow => "the name beside it is not written quite like that",
            Self::OnlyContext => "the label only says where to look",
            Self::IgnoresFrame => "the words may be a text to enter",
            Self::WeakContext => "the other words only lie above it",
            Self::OutsideRegion => "it is in another part of the window",
            Self::WrongRole => "its role does not fit",
            Self::CellByDirection => "the cell is known only by a direction",
            Self::CountedInUnknownScope => "it is not clear what is counted",
            Self::PartOfCaption => "the text beside it matches only in part",
            Self::NearerTwin => "a control like it is nearer",
            Self::LastOfOne => "it is the last of only one",
            Self::CountedFromAnchor => "the count may start elsewhere",
            Self::Corner => "it is known only by its side of the window",
            Self::TableCell => "it is known only by its row and column",
            Self::NumberedEntry => "it is known only by its number",
            Self::InexactAnchor => "its neighbour's label is not exact",
            Self::NeighbourOfOtherKind => "it is not quite the kind of control named",
            Self::SeveralNeighbours => "another control lies there too",
            Self::AlongList => "before and after were taken for up and down",
            Self::DescribedNeighbour => "its label lacks the words that describe it",
            Self::NoControlNamed => "the words may mean an empty spot",
            Self::TentativeFrame => "the text to enter may be part of a label",
            Self::Paraphrase => "the words only resemble it",
        }
    }
}

/// The doubt about an instruction that may be no order, however its control was found.
fn of_mood(unmatched: &UnmatchedTokens) -> Option<Doubt> {
    if unmatched.is_negated {
        return Some(Doubt::Negated);
    }
    if unmatched.is_a_question {
        return Some(Doubt::Question);
    }
    None
}

/// The first doubt about a match by label, before it is compared with others.
pub fn of_label_match(interpretation: &Interpretation, scored: &Scored) -> Option<Doubt> {
    let element = interpretation.element(scored);
    let Scored { fit, unmatched, context, .. } = scored;
    let is_a_record = matches!(element.role, Role::Cell | Role::ListItem | Role::TreeItem | Role::Text);

    if let Some(doubt) = of_mood(unmatched) {
        return Some(doubt);
    }
    if interpretation.phrase.asks_in_a_word_of(&element.label) {
        return Some(Doubt::Question);
    }
    if interpretation.ignores_the_frame(scored) {
        return Some(Doubt::IgnoresFrame);
    }
    if interpretation.quotes_the_whole_label(scored) {
        return None;
    }
    if interpretation.is_only_context(scored) {
        return Some(Doubt::OnlyContext);
    }
    if !scored.is_complete() {
        return Some(Doubt::UnexplainedWords);
    }
    if scored.is_named() && (fit.coverage < coverage::WHOLE || fit.has_another_word) {
        return Some(Doubt::PartOfLabel);
    }
    if scored.is_named() && fit.is_reordered {
        return Some(Doubt::Reordered);
    }
    if fit.kind > MatchKind::Typo {
        return Some(Doubt::DistantSpelling);
    }
    if (fit.kind == MatchKind::Typo && is_a_record) || context.misspelt != 0 {
        return Some(Doubt::MisspelledRecord);
    }
    if context.is_weak {
        return Some(Doubt::WeakContext);
    }
    if unmatched.region.is_some_and(|region| !region_holds(interpretation.scene, region, element)) {
        return Some(Doubt::OutsideRegion);
    }
    if scored.role.is_wrong {
        return Some(Doubt::WrongRole);
    }
    if interpretation.lies_in_another_record(scored) {
        return Some(Doubt::AnotherRow);
    }
    if scored.is_named() {
        return interpretation.names_another_record(scored).then_some(Doubt::AnotherName);
    }

    // The remaining rules are for a control that is meant by its role and what lies around it.
    if element.role == Role::Cell && unmatched.relation > Some(Relation::Near) {
        return Some(Doubt::CellByDirection);
    }
    if unmatched.ordinal.is_some() && (scored.unexplained() != 0 || unmatched.region.is_some()) {
        return Some(Doubt::CountedInUnknownScope);
    }
    if (context.distance.is_some() || element.role.is_field()) && context.partly != 0 {
        return Some(Doubt::PartOfCaption);
    }
    None
}

/// The doubt about one of several controls that match alike. `nearest` is the least distance, in pixels,
/// from any of them to the words that tell them apart.
pub fn of_twin(scored: &Scored, nearest: i32) -> Option<Doubt> {
    let is_farther = scored.context.distance.is_some_and(|distance| distance > nearest);
    if is_farther && scored.unmatched.ordinal.is_none() {
        return Some(Doubt::NearerTwin);
    }
    None
}

/// The doubt about the control that an ordinal picks from `count` matches. `direction` is the way in which
/// they lie from an anchor, as in "the second item above Paste".
pub fn of_ordinal(best: &Scored, count: usize, direction: Option<Relation>) -> Option<Doubt> {
    let ordinal = best.unmatched.ordinal;
    // Nothing is the last of one, so that word may be a part of a label that is not here.
    if count == 1 && ordinal == Some(-1) && best.is_named() {
        return Some(Doubt::LastOfOne);
    }
    // Some people count back from the anchor, and some from the top.
    if matches!(direction, Some(Relation::Left | Relation::Above)) {
        return Some(Doubt::CountedFromAnchor);
    }
    // Only what is within the anchor's reach is counted, so the end of that may not be the last.
    if direction.is_some() && ordinal < Some(0) {
        return Some(Doubt::CountedFromAnchor);
    }
    None
}

/// The first doubt about a match by place. Only a neighbour can be sure.
pub fn of_place(kind: &PlaceKind, unmatched: &UnmatchedTokens) -> Option<Doubt> {
    if let Some(doubt) = of_mood(unmatched) {
        return Some(doubt);
    }
    match kind {
        PlaceKind::Corner => Some(Doubt::Corner),
        PlaceKind::TableCell => Some(Doubt::TableCell),
        PlaceKind::Numbered => Some(Doubt::NumberedEntry),
        PlaceKind::Neighbour(neighbour) => of_neighbour(neighbour),
    }
}

fn of_neighbour(neighbour: &Neighbour) -> Option<Doubt> {
    if neighbour.has_inexact_anchor {
        return Some(Doubt::InexactAnchor);
    }
    if neighbour.is_of_another_kind {
        return Some(Doubt::NeighbourOfOtherKind);
    }
    if neighbour.has_a_rival {
        return Some(Doubt::SeveralNeighbours);
    }
    if neighbour.is_along_a_list {
        return Some(Doubt::AlongList);
    }
    if neighbour.has_a_description {
        return Some(Doubt::DescribedNeighbour);
    }
    if neighbour.has_no_noun {
        return Some(Doubt::NoControlNamed);
    }
    None
}

/// The doubt about a fuzzy match, which always has one.
pub fn of_fuzzy_match(interpretation: &Interpretation, scored: &Scored) -> Doubt {
    if let Some(doubt) = of_mood(&scored.unmatched) {
        return doubt;
    }
    if interpretation.is_tentative() {
        return Doubt::TentativeFrame;
    }
    // A match by role and surroundings comes here with the doubt that it already had.
    scored.doubt.unwrap_or(Doubt::Paraphrase)
}
