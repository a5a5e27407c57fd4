//! The control of a kind that lies furthest to one side: "the bottom right button", "the middle tab".

use super::{Place, is_any_kind, is_in_view, region_holds};
use crate::{
    rank::{
        intent::passes_for,
        lexicon::{LEXICON, Region, Relation, Side},
        phrase::{Token, Tokens, each_bit, span},
        reading::{Found, Reading, Scored},
        reading_order,
    },
    scene::{Element, Role, State},
};

/// Two controls that differ by less than this share of the window are equally far out.
const MARGIN: f64 = 0.005;

struct Asked {
    sides: Vec<Side>,
    roles: &'static [Role],
    region: Option<Region>,
    tokens: Tokens,
}

fn asked(reading: &Reading) -> Option<Asked> {
    let phrase = &reading.phrase;
    let (mut sides, mut tokens) = (Vec::new(), 0);
    for (side, its) in phrase.spans(|words| LEXICON.side(words)) {
        sides.extend((tokens & its == 0).then_some(side));
        tokens |= its;
    }
    let region = (tokens != 0)
        .then(|| phrase.spans(|words| LEXICON.region(words)))?
        .into_iter()
        .find(|(_, its)| its & tokens == 0);
    let others = phrase.content() & !tokens & !region.map_or(0, |(_, its)| its);
    let is_a_kind = |token: &Token| match token.roles() {
        Some(roles) => !roles.contains(&Role::Window),
        None => LEXICON.is_thing(&token.text),
    };
    let kinds = phrase.those(is_a_kind) & others;
    // "Left of the field" and 입력란 왼쪽 are about a neighbour.
    let has_an_anchor = if phrase.is_verb_last() {
        phrase.those(|token| token.cost > 0.0 && token.is_name) != 0
            || kinds & span(0..tokens.trailing_zeros() as usize) != 0
    } else {
        phrase.those(|token| token.relation().is_some_and(|(relation, _)| relation >= Relation::Near)) != 0
    };
    let names_more =
        phrase.those(Token::is_telling) & others & !kinds != 0 || phrase.rest(tokens).ordinal.is_some();
    let roles = each_bit(kinds).find_map(|place| phrase.tokens[place].roles()).unwrap_or_default();
    (kinds != 0 && !has_an_anchor && !names_more).then_some(Asked {
        sides,
        roles,
        region: region.map(|(it, _)| it),
        tokens,
    })
}

fn of_the_kind(reading: &Reading, asked: &Asked) -> Vec<usize> {
    let (scene, elements) = (reading.scene, reading.scene.elements());
    let region =
        asked.region.or((scene.window.menu_open() && is_any_kind(asked.roles)).then_some(Region::Menu));
    let those = |test: &dyn Fn(&Element) -> bool| -> Vec<usize> {
        let is_there =
            |it: &Element| is_in_view(it) && region.is_none_or(|region| region_holds(scene, region, it));
        let mut found: Vec<usize> =
            (1..elements.len()).filter(|at| test(&elements[*at]) && is_there(&elements[*at])).collect();
        // A combo box and the field in it are one.
        found.dedup_by(|inner, outer| elements[*outer].bounds.holds(elements[*inner].bounds));
        found
    };
    if is_any_kind(asked.roles) {
        return those(&|it| {
            it.role.is_actionable()
                || (it.role == Role::Menu && it.is(State::InPopup) && !it.label.is_empty())
        });
    }
    let found = those(&|it| asked.roles.contains(&it.role));
    if found.is_empty() { those(&|it| passes_for(it, asked.roles)) } else { found }
}

/// `settled` is the one control that the label or an ordinal gives, if there is one.
pub fn find(reading: &Reading, leaders: &[&Found], settled: Option<&Scored>) -> Option<Place> {
    let (asked, elements) = (asked(reading)?, reading.scene.elements());
    let is_a_label =
        |(it, _): &&Found| it.fit.tokens & asked.tokens != 0 && it.fit.coverage > 0.6 && !it.role.is_wrong;
    if leaders.iter().any(is_a_label)
        || settled.is_some_and(|it| asked.sides.len() < 2 && !is_any_kind(it.rest.roles))
    {
        return None;
    }
    let (mut found, window) = (of_the_kind(reading, &asked), reading.scene.root().bounds);
    let position = if asked.sides == [Side::Middle] {
        found.sort_by_key(|at| reading_order(&elements[*at]));
        *found.get(found.len() / 2).filter(|_| found.len() % 2 == 1)?
    } else {
        let inwards = |at: usize| {
            let centre = elements[at].bounds.center();
            let across = f64::from(centre.x - window.x) / f64::from(window.width.max(1));
            let down = f64::from(centre.y - window.y) / f64::from(window.height.max(1));
            // People take the outermost row first, and then look along it.
            let from = |side: &Side| match side {
                Side::Left => across,
                Side::Right => 1.0 - across,
                Side::Top => 2.0 * down,
                Side::Bottom => 2.0 * (1.0 - down),
                Side::Middle => (across - 0.5).abs(),
            };
            asked.sides.iter().map(from).sum::<f64>()
        };
        found.sort_by(|one, other| inwards(*one).total_cmp(&inwards(*other)));
        *found
            .first()
            .filter(|first| found.get(1).is_none_or(|next| inwards(*next) - inwards(**first) > MARGIN))?
    };
    Some(Place { position, is_loose: true, taken: asked.tokens })
}
