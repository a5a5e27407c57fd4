//! The control beside, above or between others: "the item below Copy".

use std::ops::Range;

use super::{Place, PlaceKind, is_any_kind, is_in_view, owning_control};
use crate::{
    ActionType,
    context::{REACH_ACROSS, REACH_DOWN, is_level},
    fuzzy::Overlaps,
    geometry::Rect,
    intent::passes_for,
    interpretation::Interpretation,
    labels::Labels,
    lexicon::{LEXICON, Meaning, Region, Relation},
    params::{
        coverage,
        strength::{NEAR, SAME},
    },
    phrase::{Phrase, Token, Tokens, UnmatchedTokens, span},
    reading_order,
    scene::{Element, Role, State},
};

/// A name that more elements have than this is no landmark.
const MAX_ANCHORS: usize = 8;
const MAX_BETWEEN_TOKENS: usize = 10;

/// Neighbours whose distances differ by less than this are equally near.
const MARGIN_PX: i32 = 8;

/// A control beside an anchor, with the facts that decide whether it is sure.
#[derive(Clone, Copy, Default)]
pub struct Neighbour {
    position: usize,
    pub has_inexact_anchor: bool,
    pub is_of_another_kind: bool,
    /// Another control is about as near, or is the nearest to another anchor.
    pub has_a_rival: bool,
    /// "Before" or "after" was read as above or below.
    pub is_along_a_list: bool,
    /// The instruction has content words for the control, and its label has not matched them.
    pub has_a_description: bool,
    /// The instruction has no word for the control at all.
    pub has_no_noun: bool,
}

/// The elements in view that some words name.
struct Anchors {
    positions: Vec<usize>,
    is_exact: bool,
}

struct Search<'a> {
    interpretation: &'a Interpretation<'a>,
    labels: &'a Labels,
    /// What the words say of the control itself.
    subject: UnmatchedTokens,
}

/// How far a control is from an anchor, if it lies that way.
fn distance(relation: Relation, own: Rect, its: Rect) -> Option<i32> {
    let gap = own.distance(its) as i32;
    let level = is_level(own, its);
    let is_after = own.center().x > its.center().x;
    let is_below = own.center().y > its.center().y;
    let across = (level && gap <= REACH_ACROSS).then_some(gap);
    let aside = (own.center().x - its.center().x).abs().min((own.x - its.x).abs());
    let is_in_line = (own.x < its.right() && its.x < own.right()) || aside <= 48;
    let down = (!level && gap <= REACH_DOWN && is_in_line).then(|| gap + aside.min(200) / 8);
    match relation {
        Relation::Left if !is_after => across,
        Relation::Right if is_after => across,
        Relation::Above if !is_below => down,
        Relation::Below if is_below => down,
        Relation::Left | Relation::Right | Relation::Above | Relation::Below => None,
        // A label comes before its control, and an arrow after its button.
        _ => across.map(|gap| gap + if is_after { 0 } else { 16 }),
    }
}

/// The relation, the tokens that name its anchor, and those that name the control.
fn parse(phrase: &Phrase, spatial: Tokens) -> Option<(Relation, Range<usize>, Range<usize>)> {
    let count = phrase.tokens.len();
    let first = spatial.trailing_zeros() as usize;
    let last = spatial.ilog2() as usize;
    let is_plain = |place: &usize| spatial & 1 << place == 0;
    if let (relation, true) = phrase.tokens[last].relation()? {
        let start = phrase.region.map_or(0, |(_, tokens)| tokens.ilog2() as usize + 1);
        let end = (0..last).rfind(is_plain)? + 1;
        return Some((relation, start.min(end)..end, last + 1..count));
    }
    let start = (first..count).find(is_plain)?;
    Some((phrase.tokens[start - 1].relation()?.0, start..count, 0..first))
}

/// Whether the subject describes a control, as "the button" does, rather than naming one, as "Save" does.
fn only_describes(
    subject: &Phrase,
    unmatched: &UnmatchedTokens,
    labels: &Labels,
    is_verb_last: bool,
) -> bool {
    let is_a_name = subject.tokens_where(|token| token.is_name || token.is_quoted) != 0;
    let may_be_a_label = unmatched.content_words != 0
        && (is_a_name || unmatched.content_words.count_ones() > 1 || is_verb_last);
    if may_be_a_label && labels.fits(subject).iter().any(|fit| fit.tokens & unmatched.content_words != 0) {
        return false;
    }
    let is_a_thing = |token: &Token| {
        token.roles().is_some()
            || LEXICON.is_thing(&token.text)
            || (token.is_vague() && !token.is_name && !LEXICON.is_command(&token.text))
    };
    subject.tokens_where(is_a_thing) != 0
        || (is_verb_last && unmatched.to_explain == 0)
        || (unmatched.content_words != 0 && subject.tokens[0].has(|it| *it == Meaning::Article))
}

/// The neighbour that the `spatial` tokens point to.
///
/// `is_named_near` says that a control with the subject's own words has been found there.
pub fn find(
    interpretation: &Interpretation,
    labels: &Labels,
    spatial: Tokens,
    is_named_near: bool,
) -> Option<Place> {
    let phrase = &interpretation.phrase;
    let (relation, name, subject) = parse(phrase, spatial)?;
    let is_verb_last = subject.start > 0;
    let subject = phrase.part(subject);
    let search = Search { interpretation, labels, subject: subject.unmatched(0) };
    let has_words = search.subject.content_words != 0;
    // "Click below Paste" may also mean a spot where nothing is.
    let has_no_noun = !is_verb_last
        && subject.tokens_where(|token| {
            !token.has(|it| matches!(it, Meaning::Filler | Meaning::Verb(ActionType::Click)))
        }) == 0;
    let is_described = || has_no_noun || only_describes(&subject, &search.subject, labels, is_verb_last);
    if (has_words && is_named_near) || !is_described() {
        return None;
    }
    let neighbour = match relation {
        Relation::Between => search.between(name.clone(), is_verb_last),
        relation => {
            let names_a_side =
                spatial & phrase.tokens_where(|token| LEXICON.side(&token.text).is_some()) != 0;
            search.beside(relation, name.clone(), names_a_side)
        }
    }?;
    let neighbour = Neighbour { has_a_description: has_words, has_no_noun, ..neighbour };
    Some(Place { position: neighbour.position, kind: PlaceKind::Neighbour(neighbour), taken: span(name) })
}

impl Search<'_> {
    fn anchors(&self, tokens: Range<usize>) -> Option<Anchors> {
        let name = self.interpretation.phrase.part(tokens);
        let elements = self.interpretation.scene.elements();
        let overlaps = Overlaps::of(&name, self.labels)?;
        // Nothing else reads these tokens, so a negation among them has to be a part of the anchor's label.
        let needed =
            name.tokens_where(|token| token.is_content_word() || token.has(|it| *it == Meaning::Negation));
        let prefers_the_menu = name.region.is_none_or(|(region, _)| region == Region::Menu);
        let priority = |position: usize| {
            let [label, value] = overlaps.at(position);
            let element = &elements[position];
            let overlap = if element.role == Role::Cell { label.or(value)? } else { label? };
            let tokens = overlap.at_least(NEAR);
            let length = (tokens & name.non_filler()).count_ones();
            if length == 0
                || needed & !tokens != 0
                || overlap.coverage < coverage::ANCHOR
                || !is_in_view(element)
            {
                return None;
            }
            let is_whole = overlap.coverage > coverage::WHOLE;
            let is_exact = is_whole && overlap.at_least(SAME) == tokens;
            Some((is_exact, is_whole, length, element.is(State::InPopup) == prefers_the_menu))
        };
        let best = (1..elements.len()).filter_map(priority).max()?;
        let positions: Vec<usize> =
            (1..elements.len()).filter(|position| priority(*position) == Some(best)).collect();
        if positions.len() > MAX_ANCHORS {
            return None;
        }
        let (is_exact, ..) = best;
        Some(Anchors { positions, is_exact })
    }

    /// How far the element is from the kind asked for, from 0 to 2.
    fn kind_mismatch(&self, element: &Element, anchor: &Element) -> Option<i32> {
        let roles = self.subject.roles;
        let role = element.role;
        let is_alike = (role.is_field() && roles.iter().any(|it| it.is_field()))
            || (role == anchor.role && role.is_actionable());
        match self.interpretation.query.role {
            Some(asked) => (role == asked).then_some(0),
            None if is_any_kind(roles) && role == anchor.role => Some(if role == Role::Text { 2 } else { 0 }),
            None if is_any_kind(roles) => (role.is_actionable() || role == Role::Canvas).then_some(1),
            None if roles.contains(&role) => Some(0),
            None if passes_for(element, roles) && role != Role::Tab => {
                Some(i32::from(role != Role::ToggleButton))
            }
            None => (is_alike || role == Role::Canvas).then_some(2),
        }
    }

    /// The control with the least `distance` from any of the anchors.
    fn nearest(&self, anchors: &Anchors, distance: impl Fn(Rect, Rect) -> Option<i32>) -> Option<Neighbour> {
        let scene = self.interpretation.scene;
        let elements = self.interpretation.scene.elements();
        let are_one = |one: Rect, other: Rect| one.holds(other) || other.holds(one);
        let mismatch_px = if is_any_kind(self.subject.roles) { 12 } else { 60 };
        let mut found = Vec::new();
        let mut nearest_of_each = Vec::new();
        for anchor in anchors
            .positions
            .iter()
            .map(|anchor| &elements[owning_control(scene, *anchor)])
            .filter(|it| it.role != Role::Group)
        {
            let start = found.len();
            for (position, element) in elements.iter().enumerate().filter(|(_, it)| is_in_view(it)) {
                if let Some(gap) = distance(element.bounds, anchor.bounds)
                    && let Some(kind_mismatch) = self.kind_mismatch(element, anchor)
                    && element.is(State::InPopup) == anchor.is(State::InPopup)
                    && !are_one(element.bounds, anchor.bounds)
                    && owning_control(scene, position) == position
                {
                    found.push((
                        gap + mismatch_px * kind_mismatch,
                        kind_mismatch,
                        element.text().is_empty(),
                        reading_order(element),
                        position,
                    ));
                }
            }
            nearest_of_each.extend(found[start..].iter().min().map(|(.., position)| *position));
        }
        let (gap, kind_mismatch, .., position) = *found.iter().min()?;
        let as_near =
            found.iter().filter(|(its_gap, ..)| its_gap - gap < MARGIN_PX).map(|(.., other)| *other);
        let has_a_rival = as_near
            .chain(nearest_of_each)
            .any(|other| !are_one(elements[other].bounds, elements[position].bounds));
        Some(Neighbour {
            position,
            has_inexact_anchor: !anchors.is_exact,
            is_of_another_kind: kind_mismatch > 0,
            has_a_rival,
            ..Neighbour::default()
        })
    }

    fn beside(&self, relation: Relation, name: Range<usize>, names_a_side: bool) -> Option<Neighbour> {
        let anchors = self.anchors(name)?;
        let elements = self.interpretation.scene.elements();
        let roles = self.subject.roles;
        let each = || anchors.positions.iter().map(|anchor| &elements[*anchor]);
        // A field's own label lies beside it or above it, and then the label has found it.
        let is_itself_meant = |anchor: &Element| {
            let is_of_the_kind =
                roles.contains(&anchor.role) || (roles.contains(&Role::CheckBox) && anchor.is_checkable());
            let is_above = |text: &Element| {
                text.role == Role::Text && distance(Relation::Below, anchor.bounds, text.bounds).is_some()
            };
            (anchor.role.is_field() || (anchor.is_checkable() && anchor.role != Role::ToggleButton))
                && is_of_the_kind
                && (relation == Relation::Near || (relation == Relation::Below && each().any(is_above)))
        };
        if each().any(|anchor| anchor.role == Role::Group || is_itself_meant(anchor)) {
            return None;
        }
        let that_way = |relation: Relation| self.nearest(&anchors, |own, its| distance(relation, own, its));
        // "After" and "before" also go down a list.
        let along_a_list = || match relation {
            Relation::Right => that_way(Relation::Below),
            Relation::Left => that_way(Relation::Above),
            _ => None,
        };
        let mark = |neighbour: Neighbour| Neighbour { is_along_a_list: true, ..neighbour };
        let is_in_a_table = each().any(|anchor| anchor.role == Role::Cell);
        match relation {
            // The file after another is in the next row, and not in the next cell.
            Relation::Left | Relation::Right if is_in_a_table && is_any_kind(roles) && !names_a_side => {
                along_a_list().map(mark)
            }
            // A button among buttons has one next to it on either side.
            Relation::Near if each().all(|anchor| anchor.role.is_pressable()) => {
                let mut neighbour = that_way(relation)?;
                neighbour.has_a_rival |=
                    that_way(Relation::Left).is_some() && that_way(Relation::Right).is_some();
                Some(neighbour)
            }
            _ => that_way(relation).or_else(|| along_a_list().map(mark)),
        }
    }

    fn between(&self, name: Range<usize>, is_verb_last: bool) -> Option<Neighbour> {
        use Relation::{Above, Below, Left, Right};
        let filler = self.interpretation.phrase.filler;
        let elements = self.interpretation.scene.elements();
        let may_part_them =
            |cut: &usize| name.len() <= MAX_BETWEEN_TOKENS && (is_verb_last || filler & 1 << cut != 0);
        let pair = |cut: usize| Some((self.anchors(name.start..cut)?, self.anchors(cut..name.end)?));
        let pairs = (name.start + 1..name.end).filter(may_part_them).filter_map(pair);
        let (ones, others) = pairs.max_by_key(|(ones, others)| (ones.is_exact, others.is_exact))?;
        let lies_between = |own: Rect, one: Rect, other: Rect| {
            let ways = [(Right, Left), (Left, Right), (Below, Above), (Above, Below)];
            !own.holds(other)
                && ways
                    .into_iter()
                    .any(|(from, to)| distance(from, own, one).and(distance(to, own, other)).is_some())
        };
        let mut neighbour = self.nearest(&ones, |own, one| {
            others.positions.iter().any(|other| lies_between(own, one, elements[*other].bounds)).then_some(0)
        })?;
        neighbour.has_inexact_anchor |= !others.is_exact;
        Some(neighbour)
    }
}
