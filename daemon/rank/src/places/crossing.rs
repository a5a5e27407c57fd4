//! The cell where a row meets a column: "the size of notes.txt".

use super::{Place, PlaceKind};
use crate::{
    context::is_level,
    interpretation::Interpretation,
    labels::{LabelMatch, Labels},
    params::coverage,
    scene::{Element, Role},
};

fn is_under(header: &Element, cell: &Element) -> bool {
    (header.bounds.x..header.bounds.right()).contains(&cell.bounds.center().x)
}

pub fn find(interpretation: &Interpretation, labels: &Labels) -> Option<Place> {
    let phrase = &interpretation.phrase;
    let elements = interpretation.scene.elements();
    let unmatched = phrase.unmatched(0);
    if unmatched.relation.is_none()
        || unmatched.content_words.count_ones() < 2
        || !elements.iter().any(|it| it.role == Role::Header)
    {
        return None;
    }
    let fits = labels.fits(phrase);
    let named = |role: Role| -> Vec<(&Element, LabelMatch)> {
        let fit = |at: usize| {
            labels.of_elements[at]
                .iter()
                .map(|text| fits[*text])
                .find(|fit| fit.tokens & unmatched.content_words != 0)
        };
        let mut named: Vec<_> = (0..elements.len())
            .filter(|at| elements[*at].role == role)
            .filter_map(|at| Some((&elements[at], fit(at)?)))
            .collect();
        named.sort_by_key(|(element, _)| crate::reading_order(element));
        named
    };
    let cells = named(Role::Cell);
    let with_its_row = |(header, its): (_, LabelMatch)| {
        let names_a_row = |(cell, own): &&(&Element, LabelMatch)| {
            own.coverage > coverage::WHOLE
                && own.tokens & its.tokens == 0
                && unmatched.content_words & !(own.tokens | its.tokens) == 0
                && !is_under(header, cell)
        };
        cells.iter().find(names_a_row).map(|(row, own)| (header, *row, own.tokens | its.tokens))
    };
    let is_the_subject =
        |(_, fit): &(_, LabelMatch)| fit.tokens & phrase.context == 0 || phrase.is_verb_last();
    let (header, row, taken) =
        named(Role::Header).into_iter().filter(is_the_subject).find_map(with_its_row)?;
    let crosses = |cell: &Element| {
        cell.role == Role::Cell && is_level(cell.bounds, row.bounds) && is_under(header, cell)
    };
    Some(Place { position: elements.iter().position(crosses)?, kind: PlaceKind::TableCell, taken })
}
