//! Explains the words that a control's own label does not have by what lies around it.

use super::{
    labels::{Fit, Likeness},
    lexicon::Relation,
    phrase::{Rest, Tokens, each_bit},
};
use crate::{
    geometry::Rect,
    scene::{Element, Role, Scene},
};

/// A word that more elements have than this tells nothing by where they are.
const MAX_ANCHORS: usize = 48;

/// How far a control may be from a thing that it is said to be next to, above or below.
pub const REACH_ACROSS: i32 = 600;
pub const REACH_DOWN: i32 = 120;

#[derive(Clone, Copy, Debug, Default)]
pub struct Explained {
    pub tokens: Tokens,
    /// Of those, the ones that are only a part of some other text, or only like it.
    pub partly: Tokens,
    /// In pixels, where only nearness ties the control to those words.
    pub distance: Option<i32>,
    /// Nothing says that the words belong to the control, but that they lie above it.
    pub is_weak: bool,
    /// One of the words heads its column.
    pub has_header: bool,
}

/// The tokens that some elements have, and those that are the whole of a label.
#[derive(Clone, Copy, Default)]
struct Words {
    any: Tokens,
    whole: Tokens,
}

impl Words {
    fn with(self, other: Self) -> Self {
        Self { any: self.any | other.any, whole: self.whole | other.whole }
    }
}

pub struct Surroundings<'a> {
    scene: &'a Scene,
    own: Vec<Words>,
    /// Those of each element and everything in it, apart from commands.
    inside: Vec<Words>,
    /// Those of the labels of its containers.
    around: Vec<Words>,
    rows: Vec<Option<u32>>,
    /// For each token, the elements that have it.
    anchors: Vec<Vec<usize>>,
    headings: Vec<usize>,
}

fn is_command(element: &Element) -> bool {
    matches!(element.role, Role::Button | Role::ToggleButton | Role::MenuItem | Role::DockItem)
}

pub fn is_level(one: Rect, other: Rect) -> bool {
    let (taller, shorter) = if one.height > other.height { (one, other) } else { (other, one) };
    (taller.y..taller.bottom()).contains(&shorter.center().y) && taller.height <= 4 * shorter.height
}

impl<'a> Surroundings<'a> {
    /// `fits` has each element's label and value.
    pub fn new(scene: &'a Scene, fits: impl Iterator<Item = [Fit; 2]>, token_count: usize) -> Self {
        let words = |fit: Fit| Words {
            any: fit.tokens,
            whole: if fit.coverage > 0.8 && fit.likeness <= Likeness::Synonym { fit.tokens } else { 0 },
        };
        let (elements, own): (_, Vec<Words>) =
            (scene.elements(), fits.map(|[label, value]| words(label).with(words(value))).collect());
        let count = elements.len();
        let (mut inside, mut around, mut rows) =
            (own.clone(), vec![Words::default(); count], vec![None; count]);
        let (mut anchors, mut headings) = (vec![Vec::new(); token_count], Vec::new());
        for (position, element) in elements.iter().enumerate().skip(1) {
            let parent = scene.parent_position(position);
            let is_row = matches!(element.role, Role::Row | Role::ListItem | Role::TreeItem);
            (around[position], rows[position]) =
                (around[parent].with(own[parent]), is_row.then_some(position as u32).or(rows[parent]));
            each_bit(own[position].any).for_each(|token| anchors[token].push(position));
            headings.extend((element.role == Role::Heading).then_some(position));
        }
        for position in (1..count).rev().filter(|position| !is_command(&elements[*position])) {
            let parent = scene.parent_position(position);
            inside[parent] = inside[parent].with(inside[position]);
        }
        Self { scene, own, inside, around, rows, anchors, headings }
    }

    pub fn explain(&self, position: usize, rest: &Rest) -> Explained {
        let is_spatial = rest.relation > Some(Relation::Near);
        let mut words = self.around[position].with(self.inside[position]);
        if let Some(row) = self.rows[position].filter(|_| !is_spatial) {
            words = words.with(self.inside[row as usize]);
        }
        if is_spatial && !self.scene.elements()[position].role.is_field() {
            words = self.around[position];
        }
        let mut explained = Explained::default();
        let is_rare = |token: &usize| (1..=MAX_ANCHORS).contains(&self.anchors[*token].len());
        for token in each_bit(rest.telling & !words.any).filter(is_rare) {
            let is_whole = |anchor: &&usize| self.own[**anchor].whole & 1 << token != 0;
            let has_whole = is_spatial && self.anchors[token].iter().any(|anchor| is_whole(&anchor));
            let tied = self.anchors[token]
                .iter()
                .filter(|anchor| !has_whole || is_whole(anchor))
                .filter_map(|anchor| Some((self.tie(position, *anchor, rest.relation)?, *anchor)));
            let best = tied.min_by_key(|(tie, anchor)| {
                (std::cmp::Reverse((self.own[*anchor].any & rest.open).count_ones()), *tie)
            });
            if let Some(((is_weak, distance), anchor)) = best.filter(|_| words.any & 1 << token == 0) {
                words = words.with(self.own[anchor]);
                explained.distance = Some(explained.distance.unwrap_or(0) + distance);
                explained.is_weak |= is_weak;
                explained.has_header |= self.scene.elements()[anchor].role == Role::Header;
            }
        }
        Explained {
            tokens: words.any & rest.open,
            partly: words.any & !words.whole & rest.telling,
            ..explained
        }
    }

    /// Whether the tie between them is weak, and how far apart they are.
    fn tie(&self, position: usize, anchor: usize, relation: Option<Relation>) -> Option<(bool, i32)> {
        let (control, other) = (&self.scene.elements()[position], &self.scene.elements()[anchor]);
        let (own, its) = (control.bounds, other.bounds);
        let is_said = relation >= Some(Relation::Near);
        let is_a_rival = other.role.is_field() && control.role.is_field() && relation != Some(Relation::Row);
        if position == anchor
            || own.is_empty()
            || its.is_empty()
            || (other.role == Role::Group
                && self.scene.subtree_end(anchor) > anchor + 2
                && relation == Some(Relation::Below))
            || ((is_command(other) || is_a_rival) && !is_said)
        {
            return None;
        }
        let (gap, is_level) = (own.distance(its) as i32, is_level(own, its));
        let (is_after, is_below) = (own.center().x > its.center().x, !is_level && own.y > its.y);
        let is_in_line = own.x < its.right() && its.x < own.right();
        let is_stacked = !is_level && gap <= REACH_DOWN && (is_in_line || own.x.abs_diff(its.x) <= 48);
        let near = match relation {
            Some(Relation::Left) => is_level && !is_after && gap <= REACH_ACROSS,
            Some(Relation::Right) => is_level && is_after && gap <= REACH_ACROSS,
            Some(Relation::Between) => is_stacked || (is_level && gap <= REACH_ACROSS),
            Some(Relation::Above) => is_stacked && !is_below,
            Some(Relation::Below) => is_stacked && is_below,
            _ => {
                is_level
                    && (gap <= REACH_ACROSS || relation == Some(Relation::Row) || other.role == Role::Cell)
            }
        };
        if near {
            // A label comes before its control.
            return Some((false, gap + if is_level && !is_after { 16 } else { 0 }));
        }
        let may_head_it =
            matches!(relation, None | Some(Relation::Within | Relation::Below | Relation::Near)) && is_below;
        let heads = match other.role {
            Role::Header => (its.x..its.right()).contains(&own.center().x),
            Role::Tab => other.is(crate::scene::State::Selected),
            Role::Heading | Role::Text => self.rows[anchor].is_none() && self.heads(anchor, position),
            _ => false,
        };
        let is_a_title = other.role != Role::Text || (is_stacked && gap <= 24) || relation.is_some();
        (heads && (may_head_it || (other.role == Role::Header && is_below)))
            .then_some((!is_a_title, REACH_ACROSS + gap))
    }

    /// Whether the control is in the title's container, with no other heading between them.
    fn heads(&self, title: usize, position: usize) -> bool {
        let elements = self.scene.elements();
        let containers = std::iter::successors(Some(title), |inner| Some(self.scene.parent_position(*inner)));
        let holds_more = |outer: &usize| {
            *outer == 0
                || self.scene.subtree(&elements[*outer]).iter().any(|inner| inner.role.is_actionable())
        };
        let Some(container) = containers.skip(1).find(holds_more).map(|outer| &elements[outer]) else {
            return false;
        };
        let (top, control) = (elements[title].bounds, elements[position].bounds);
        let is_between = |heading: &usize| {
            let heading = &elements[*heading];
            (top.bottom()..control.y).contains(&heading.bounds.y)
                && heading.bounds.x < control.right()
                && self.scene.is_within(heading, container)
        };
        self.scene.is_within(&elements[position], container) && !self.headings.iter().any(is_between)
    }
}
