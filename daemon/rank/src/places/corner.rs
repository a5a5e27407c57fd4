//! The control of a kind that lies furthest to one side: "the bottom right button", "the middle tab".

use super::{Place, PlaceKind, is_any_kind, is_in_view, region_holds};
use crate::{
    intent::passes_for,
    interpretation::{Interpretation, Match, Scored},
    lexicon::{LEXICON, Region, Relation, Side},
    params::{
        coverage,
        place::{CORNER_MARGIN, VERTICAL_WEIGHT},
    },
    phrase::{Token, Tokens, each_bit, span},
    reading_order,
    scene::{Element, Role, State},
};

/// The corner or side that an instruction asks for, and the kind of control.
struct Asked {
    sides: Vec<Side>,
    roles: &'static [Role],
    region: Option<Region>,
    tokens: Tokens,
}

fn asked(interpretation: &Interpretation) -> Option<Asked> {
    let phrase = &interpretation.phrase;
    let mut sides = Vec::new();
    let mut tokens = 0;
    for (side, its) in phrase.spans(|words| LEXICON.side(words)) {
        if tokens & its == 0 {
            sides.push(side);
        }
        tokens |= its;
    }
    if tokens == 0 {
        return None;
    }
    let region = phrase.spans(|words| LEXICON.region(words)).into_iter().find(|(_, its)| its & tokens == 0);
    let others = phrase.non_filler() & !tokens & !region.map_or(0, |(_, its)| its);
    let is_a_kind = |token: &Token| match token.roles() {
        Some(roles) => !roles.contains(&Role::Window),
        None => LEXICON.is_thing(&token.text),
    };
    let kinds = phrase.tokens_where(is_a_kind) & others;
    // "Left of the field" and 입력란 왼쪽 are about a neighbour.
    let has_an_anchor = if phrase.is_verb_last() {
        phrase.tokens_where(|token| token.cost > 0.0 && token.is_name) != 0
            || kinds & span(0..tokens.trailing_zeros() as usize) != 0
    } else {
        phrase.tokens_where(|token| token.relation().is_some_and(|(relation, _)| relation >= Relation::Near))
            != 0
    };
    let names_more = phrase.tokens_where(Token::is_content_word) & others & !kinds != 0
        || phrase.unmatched(tokens).ordinal.is_some();
    let roles = each_bit(kinds).find_map(|place| phrase.tokens[place].roles()).unwrap_or_default();
    if kinds == 0 || has_an_anchor || names_more {
        return None;
    }
    Some(Asked { sides, roles, region: region.map(|(it, _)| it), tokens })
}

fn of_the_kind(interpretation: &Interpretation, asked: &Asked) -> Vec<usize> {
    let scene = interpretation.scene;
    let elements = interpretation.scene.elements();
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

/// The control furthest to the side asked for.
///
/// `settled` is the one control that the label or an ordinal gives, if there is one.
pub fn find(interpretation: &Interpretation, leaders: &[&Match], settled: Option<&Scored>) -> Option<Place> {
    let asked = asked(interpretation)?;
    let elements = interpretation.scene.elements();
    let is_a_label = |(it, _): &&Match| {
        it.fit.tokens & asked.tokens != 0 && it.fit.coverage > coverage::MOST && !it.role.is_wrong
    };
    if leaders.iter().any(is_a_label)
        || settled.is_some_and(|it| asked.sides.len() < 2 && !is_any_kind(it.unmatched.roles))
    {
        return None;
    }
    let mut found = of_the_kind(interpretation, &asked);
    let window = interpretation.scene.root().bounds;
    let position = if asked.sides == [Side::Middle] {
        found.sort_by_key(|at| reading_order(&elements[*at]));
        if found.len().is_multiple_of(2) {
            return None;
        }
        found[found.len() / 2]
    } else {
        let inwards = |at: usize| {
            let centre = elements[at].bounds.center();
            let across = f64::from(centre.x - window.x) / f64::from(window.width.max(1));
            let down = f64::from(centre.y - window.y) / f64::from(window.height.max(1));

            let from = |side: &Side| match side {
                Side::Left => across,
                Side::Right => 1.0 - across,
                Side::Top => VERTICAL_WEIGHT * down,
                Side::Bottom => VERTICAL_WEIGHT * (1.0 - down),
                Side::Middle => (across - 0.5).abs(),
            };
            asked.sides.iter().map(from).sum::<f64>()
        };
        found.sort_by(|one, other| inwards(*one).total_cmp(&inwards(*other)));
        *found.first().filter(|first| {
            found.get(1).is_none_or(|next| inwards(*next) - inwards(**first) > CORNER_MARGIN)
        })?
    };
    Some(Place { position, kind: PlaceKind::Corner, taken: asked.tokens })
}
