//! What the letters of an instruction settle, whatever its words may also mean.

use foreclick_model::passage::cells::cell_place;

use super::{
    Candidate, Query,
    certainty::Doubt,
    interpretation::{Match, Scored},
    labels::MatchKind,
    params::{CLOSE_WHEN_ROUNDED, penalty::OUTDONE},
    strategy::top_score,
    verbatim::{bare, has_marks, without_hints},
};
use crate::{
    privacy::{self, Masking},
    scene::{Element, Role, Scene, State},
    text::plain,
};

/// An outline cuts no text that is shorter than this.
const SHORTEST_CUT: usize = 40;

fn folded(label: &str) -> String {
    plain(without_hints(bare(label))).to_lowercase()
}

/// The controls that the instruction names in a way that needs no ranking.
pub fn named_outright(scene: &Scene, query: &Query, masking: Masking) -> Vec<Candidate> {
    let printed = as_printed(scene, query, masking);
    if printed.is_empty() { super::places::numbered_row::find(scene, query) } else { printed }
}

/// The controls that an outline prints as the instruction is written: cut short, masked, or with escapes.
fn as_printed(scene: &Scene, query: &Query, masking: Masking) -> Vec<Candidate> {
    let written = query.instruction.as_deref().unwrap_or_default().trim();
    let written = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(written);
    let unescaped = plain(&written.replace("\\\"", "\"").replace("\\n", " ").replace("\\t", " "));
    let start = unescaped.strip_suffix('…').filter(|start| start.chars().count() >= SHORTEST_CUT);
    if start.is_none() && !privacy::has_placeholder(written) && !written.contains('\\') {
        return Vec::new();
    }
    let is_it = |text: &str| {
        let shown = plain(&masking.text(text));
        shown == unescaped || start.is_some_and(|start| shown.starts_with(start.trim_end()))
    };
    let fits = |it: &&Element| {
        it.parent.is_some() && query.role.is_none_or(|role| role == it.role) && is_it(it.text())
    };
    let mut found: Vec<&Element> = scene.elements().iter().filter(fits).collect();
    if found.iter().any(|it| it.role.is_actionable()) {
        found.retain(|it| it.role.is_actionable());
    }
    found.dedup_by(|inner, outer| scene.is_within(inner, outer));
    found.into_iter().take(query.limit).map(|it| certain(it, "label is printed like that")).collect()
}

pub fn certain(element: &Element, reason: &str) -> Candidate {
    Candidate {
        element: element.clone(),
        score: 1.0,
        reason: reason.to_owned(),
        loose: false,
        is_literal: true,
        implied: None,
    }
}

/// The words between the instruction's only pair of double quotes.
pub fn quoted(instruction: &str) -> Option<&str> {
    match instruction.split(['"', '“', '”']).collect::<Vec<_>>()[..] {
        [_, words, _] => Some(words),
        _ => None,
    }
}

/// Puts the leaders that `wins` holds for ahead of the others, if there are any.
fn prefer(matches: &mut [Match], wins: impl Fn(&Match) -> bool) {
    let top = top_score(matches);
    let Some(best) = matches.iter().filter(|it| wins(it)).map(|(it, _)| it.score).reduce(f64::max) else {
        return;
    };
    for found in matches.iter_mut() {
        let is_a_winner = wins(found);
        let score = &mut found.0.score;
        *score = if is_a_winner { *score + top - best } else { score.min(top - OUTDONE).max(0.0) };
        *score = (*score * 1e3).round() / 1e3;
    }
}

/// Settles what is left in doubt between matches that fit by their words.
pub fn settle(scene: &Scene, query: &Query, matches: &mut Vec<Match>) {
    let Some(instruction) = query.instruction.as_deref() else { return };
    let element = |it: &Scored| &scene.elements()[it.position];
    drop_twins_in_pixels(scene, matches);
    // A spreadsheet's name box shows the address of a cell, and is not that cell.
    let naming = query.naming().unwrap_or_default();
    let only_shows_an_address = |it: &Element| {
        let address = it.value.as_deref().filter(|value| it.role.is_field() && cell_place(value).is_some());
        address.is_some_and(|address| {
            !it.label.eq_ignore_ascii_case(address)
                && naming
                    .split(|it: char| !it.is_ascii_alphanumeric())
                    .any(|word| word.eq_ignore_ascii_case(address))
        })
    };
    matches.retain(|(it, _)| !only_shows_an_address(element(it)));

    // The whole label, as written or in quotes, beats a longer one and the words around it.
    let (whole, in_quotes) = (folded(instruction), quoted(instruction).map(folded));
    let is_written_out = |(it, interpretation): &Match| {
        let label = folded(&element(it).label);
        it.is_sure()
            && interpretation.frame.is_none()
            && (label == whole || in_quotes.as_ref() == Some(&label))
    };
    let top = top_score(matches);
    let is_close = |it: &Scored| top - it.score < CLOSE_WHEN_ROUNDED;
    prefer(matches, |found| {
        is_written_out(found) && (element(&found.0).role.is_actionable() || is_close(&found.0))
    });

    // A caption, a heading or a sentence only repeats what a control is called.
    let is_prose = |it: &Element| {
        matches!(it.role, Role::Text | Role::Heading) || (it.role == Role::Image && !it.is(State::Focusable))
    };
    let top = top_score(matches);
    let leaders: Vec<&Scored> =
        matches.iter().map(|(it, _)| it).filter(|it| top - it.score < CLOSE_WHEN_ROUNDED).collect();
    let is_a_control = |it: &Scored| {
        it.is_sure()
            && it.is_named()
            && it.fit.kind == MatchKind::Same
            && (element(it).role.is_pressable()
                || element(it).role.is_field()
                || element(it).role == Role::Tab
                || element(it).role.holds_options())
    };
    if leaders.iter().any(|it| is_a_control(it)) && leaders.iter().any(|it| is_prose(element(it))) {
        prefer(matches, |(it, _)| top - it.score < CLOSE_WHEN_ROUNDED && !is_prose(element(it)));
    }
}

/// OCR may read the very words that the tree has for a control.
fn drop_twins_in_pixels(scene: &Scene, matches: &mut Vec<Match>) {
    let elements = scene.elements();
    let in_tree: Vec<&Element> =
        matches.iter().map(|(it, _)| &elements[it.position]).filter(|it| it.fingerprint.is_none()).collect();
    matches.retain(|(it, _)| {
        let seen = &elements[it.position];
        let is_its_twin = |other: &&Element| {
            other.visible.contains(seen.bounds.center())
                && folded(other.text()).contains(&folded(seen.text()))
        };
        seen.fingerprint.is_none() || !in_tree.iter().any(is_its_twin)
    });
}

/// Whether the rest of a label only explains its start. After a command's own words it may change the command, as
/// in "Save As", and after a record's it may name another record, as in "Report (2)".
fn only_goes_on(start: &str, rest: &str, role: Role) -> bool {
    let is_set_off = [", ", ": ", ". ", "; ", " - ", " – ", " — "].iter().any(|mark| rest.starts_with(mark));
    let is_a_setting = role.is_field() || matches!(role, Role::CheckBox | Role::RadioButton);
    match role {
        Role::Button | Role::ToggleButton | Role::MenuItem => is_set_off && start.contains(' '),
        _ if is_a_setting => is_set_off || (start.contains(' ') && rest.starts_with(' ') && !has_marks(rest)),
        _ => is_set_off && role.is_actionable(),
    }
}

/// "Wrap lines" is the box "Wrap lines at the window's edge", if no other control has those words.
pub fn trust_a_sole_start(scene: &Scene, query: &Query, masking: Masking, candidates: &mut Vec<Candidate>) {
    let instruction = query.instruction.as_deref().unwrap_or_default();
    let words = match (candidates.first(), quoted(instruction)) {
        (Some(best), _) if !best.loose => return,
        (Some(best), Some(words)) if best.reason.ends_with(Doubt::PartOfLabel.describe()) => words,
        _ => instruction,
    };
    let start = folded(words);
    let shown = |element: &Element| folded(&masking.text(&element.label));
    let has_the_words = |it: &&Element| it.role.is_actionable() && shown(it).contains(&start);
    // A few words of a very long label make no candidate by themselves.
    let leader = candidates.first().and_then(|it| scene.get(&it.element.handle));
    let Some(best) = leader.or_else(|| scene.elements().iter().find(has_the_words)) else { return };
    let goes_on = shown(best).strip_prefix(&start).is_some_and(|rest| only_goes_on(&start, rest, best.role));
    let is_apart = |other: &Element| !scene.is_within(other, best) && !scene.is_within(best, other);
    let is_wanted = !start.is_empty() && query.role.is_none_or(|role| role == best.role);
    if !goes_on || !is_wanted || scene.elements().iter().filter(has_the_words).any(is_apart) {
        return;
    }
    let reason = "it is the only label that starts so";
    if leader.is_none() {
        candidates.push(certain(best, reason));
    }
    (candidates[0].loose, candidates[0].reason) = (false, reason.to_owned());
    let own = candidates[0].score;
    for other in &mut candidates[1..] {
        other.score = other.score.min(own - OUTDONE).max(0.0);
    }
}
