//! Adjusts the matches by label of one interpretation in the light of each other.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{
    certainty::{self, Doubt},
    interpretation::{Match, Scored},
    labels::MatchKind,
    lexicon::Relation,
    params::{CLOSE, coverage, penalty},
    phrase::Tokens,
    reading_order,
};
use crate::scene::{Element, Role, Scene, State};

/// The controls that have one role and match the same words.
#[derive(Clone, Copy, Default)]
struct Twins {
    count: usize,
    /// The least distance in pixels from one of them to the instruction's other words.
    nearest: i32,
}

/// Lowers or drops each match that another does better than.
pub fn demote_outdone(scene: &Scene, scored: &mut Vec<Scored>) {
    let twin_key = |it: &Scored| (it.fit.tokens, scene.elements()[it.position].role);
    let mut all_twins = HashMap::<(Tokens, Role), Twins>::new();
    for it in scored.iter().filter(|it| it.unmatched.content_words != 0) {
        let twins = all_twins.entry(twin_key(it)).or_insert(Twins { count: 0, nearest: i32::MAX });
        twins.count += 1;
        if it.is_complete() {
            twins.nearest = it.context.distance.unwrap_or(0).min(twins.nearest);
        }
    }
    let sure: HashSet<Tokens> = scored.iter().filter(|it| it.is_sure()).map(|it| it.fit.tokens).collect();
    let is_exact =
        |it: &&Scored| it.is_sure() && it.fit.coverage > coverage::EXACT && it.fit.kind == MatchKind::Same;
    let exact: HashSet<Tokens> = scored.iter().filter(is_exact).map(|it| it.fit.tokens).collect();
    scored.retain_mut(|it| {
        let own = it.fit.tokens;
        // "Replace All" is that button, and not the box "Replace all in".
        if it.fit.coverage < coverage::NEARLY_EXACT && exact.contains(&own) {
            it.score -= penalty::LONGER_LABEL;
        }
        let twins = if it.unmatched.content_words == 0 { Twins::default() } else { all_twins[&twin_key(it)] };
        if let Some(doubt) = certainty::of_twin(it, twins.nearest) {
            it.score -= penalty::OUTDONE;
            it.doubt = it.doubt.or(Some(doubt));
        }
        let another_has_more = own != 0 && sure.iter().any(|other| other & own == own && *other != own);
        let another_has_the_name =
            matches!(it.doubt, Some(Doubt::AnotherName | Doubt::AnotherRow)) && sure.contains(&own);
        if another_has_more || another_has_the_name {
            it.score -= penalty::OUTDONE;
        }
        // The words that were to tell it from its twins do not fit it.
        let is_the_wrong_twin = twins.count > 1 && it.fit.coverage >= coverage::WHOLE && !it.is_complete();
        !is_the_wrong_twin
    });
}

/// Whether a click on the inner one is a click on the outer, as with a cell and the same cell in it.
fn is_one_control(outer: &Element, inner: &Element) -> bool {
    let nests = matches!(inner.role, Role::TreeItem | Role::ListItem | Role::MenuItem);
    let is_its_face = matches!(inner.role, Role::Text | Role::Link | Role::Image | Role::Cell)
        || (inner.role == outer.role && !nests)
        || (outer.role, inner.role) == (Role::Button, Role::ToggleButton);
    is_its_face
        && (outer.role.is_actionable() || matches!(outer.role, Role::Heading | Role::Row))
        && !outer.label.is_empty()
        && outer.label == inner.label
        && outer.bounds.contains(inner.bounds.center())
}

/// Of a control and its own part, keeps the better match, or else the part. Drops a match that a dialog has put
/// out of reach, if another is as good. `matches` are in document order.
pub fn drop_stand_ins(scene: &Scene, matches: &mut Vec<Match>) {
    let elements = scene.elements();
    let mut dropped = HashSet::default();
    for (inner, _) in &*matches {
        for position in scene.ancestors(inner.position) {
            if is_one_control(&elements[position], &elements[inner.position])
                && let Ok(outer) = matches.binary_search_by_key(&position, |(it, _)| it.position)
            {
                dropped.insert(if matches[outer].0.score > inner.score { inner.position } else { position });
            }
        }
    }
    matches.retain(|(it, _)| !dropped.contains(&it.position));
    if elements.iter().any(|it| it.is(State::Modal)) {
        let is_in_reach = |it: &Scored| scene.dialog_over(&elements[it.position]).is_none();
        let in_reach = matches.iter().filter(|(it, _)| is_in_reach(it));
        let best = in_reach.map(|(it, _)| it.score).fold(f64::MIN, f64::max);
        matches.retain(|(it, _)| it.score - best >= CLOSE || is_in_reach(it));
    }
}

/// Keeps, of the best matches, the one that an ordinal names.
pub fn apply_ordinal(scene: &Scene, scored: &mut Vec<Scored>) {
    let element = |it: &Scored| &scene.elements()[it.position];
    let is_counted = |it: &Scored| it.unmatched.ordinal.is_some();
    // In "the second tab", that word is no label, even where a button is called Tabs.
    let is_by_role = |it: &Scored| is_counted(it) && !it.is_named() && it.unmatched.to_explain == 0;
    if let Some(roles) = scored.iter().find(|it| is_by_role(it)).map(|it| it.unmatched.roles) {
        scored.retain(|it| !is_counted(it) || is_by_role(it) || roles.contains(&element(it).role));
    }
    let counted = || scored.iter().filter(|it| is_counted(it));
    let Some(best) = counted().max_by(|one, other| one.score.total_cmp(&other.score)) else { return };
    let Some(ordinal) = best.unmatched.ordinal else { return };
    let leaders = counted().filter(|it| best.score - it.score < CLOSE);
    let mut line = in_reading_order(scene, leaders.map(element).collect());
    let has_an_anchor = best.unmatched.relation > Some(Relation::Near) && best.context.tokens != 0;
    let direction = if has_an_anchor { best.unmatched.relation } else { None };
    // "The second item above Paste" is counted from Paste.
    if matches!(direction, Some(Relation::Left | Relation::Above)) && ordinal > 0 {
        line.reverse();
    }
    let chosen = nth(&line, ordinal).map(|element| &element.handle);
    let doubt = certainty::of_ordinal(best, line.len(), direction);
    scored.retain_mut(|it| {
        if !is_counted(it) {
            return true;
        }
        it.doubt = it.doubt.or(doubt);
        Some(&element(it).handle) == chosen
    });
}

/// The item that an ordinal names. The first is 1, and the last -1.
pub fn nth<T: Copy>(items: &[T], ordinal: i32) -> Option<T> {
    let index = if ordinal < 0 { items.len() as i32 + ordinal } else { ordinal - 1 };
    items.get(usize::try_from(index).ok()?).copied()
}

/// The elements row by row, and from the left within a row.
fn in_reading_order<'a>(scene: &Scene, mut elements: Vec<&'a Element>) -> Vec<&'a Element> {
    // A combo box and the field in it are one.
    elements.dedup_by(|inner, outer| scene.is_within(inner, outer));
    elements.sort_by_key(|element| reading_order(element));
    let share_a_row = |one: &&Element, next: &&Element| {
        one.bounds.center().y.abs_diff(next.bounds.center().y) * 2 < one.bounds.height.unsigned_abs()
    };
    for row in elements.chunk_by_mut(share_a_row) {
        row.sort_by_key(|element| element.bounds.x);
    }
    elements
}
