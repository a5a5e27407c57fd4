//! Explains the words that a control's own label does not have by what lies around it.

use super::params::coverage;
use super::{
    labels::{LabelMatch, MatchKind},
    lexicon::Relation,
    phrase::{Tokens, UnmatchedTokens, each_bit},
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

/// What a control's surroundings have of the words that its label lacks.
#[derive(Clone, Copy, Debug, Default)]
pub struct ContextMatch {
    pub tokens: Tokens,
    /// The tokens that are only a part of some other text, or only like it.
    pub partly: Tokens,
    /// The tokens that are found only in another spelling.
    pub misspelt: Tokens,
    /// The distance in pixels, where only nearness ties the control to those words.
    pub distance: Option<i32>,
    /// Nothing says that the words belong to the control, but that they lie above it.
    pub is_weak: bool,
    /// One of the words heads its column.
    pub has_header: bool,
}

/// The tokens that some elements have, those that they spell alike, and those that are the whole of a label.
#[derive(Clone, Copy, Default)]
struct Words {
    any: Tokens,
    alike: Tokens,
    whole: Tokens,
}

impl Words {
    fn with(self, other: Self) -> Self {
        Self { any: self.any | other.any, alike: self.alike | other.alike, whole: self.whole | other.whole }
    }
}

/// An index of which of a phrase's tokens lie in and around each element.
pub struct Surroundings<'a> {
    scene: &'a Scene,
    own: Vec<Words>,
    /// The words of each element and everything in it, apart from commands.
    inside: Vec<Words>,
    /// The words of the labels of its containers.
    around: Vec<Words>,
    rows: Vec<Option<u32>>,
    /// For each token, the elements that have it.
    anchors: Vec<Vec<usize>>,
    headings: Vec<usize>,
}

fn is_command(element: &Element) -> bool {
    matches!(element.role, Role::Button | Role::ToggleButton | Role::MenuItem | Role::DockItem)
}

/// Whether two boxes are on one line.
pub fn is_level(one: Rect, other: Rect) -> bool {
    let (taller, shorter) = if one.height > other.height { (one, other) } else { (other, one) };
    (taller.y..taller.bottom()).contains(&shorter.center().y) && taller.height <= 4 * shorter.height
}

impl<'a> Surroundings<'a> {
    /// `fits` has each element's label and value.
    pub fn new(scene: &'a Scene, fits: impl Iterator<Item = [LabelMatch; 2]>, token_count: usize) -> Self {
        let words = |fit: LabelMatch| Words {
            any: fit.tokens,
            alike: if fit.kind <= MatchKind::Synonym { fit.tokens } else { 0 },
            whole: if fit.coverage > coverage::WHOLE_CONTEXT && fit.kind <= MatchKind::Synonym {
                fit.tokens
            } else {
                0
            },
        };
        let (elements, own): (_, Vec<Words>) =
            (scene.elements(), fits.map(|[label, value]| words(label).with(words(value))).collect());
        let count = elements.len();
        let mut inside = own.clone();
        let mut around = vec![Words::default(); count];
        let mut rows = vec![None; count];
        let mut anchors = vec![Vec::new(); token_count];
        let mut headings = Vec::new();
        for (position, element) in elements.iter().enumerate().skip(1) {
            let parent = scene.parent_position(position);
            let is_row = matches!(element.role, Role::Row | Role::ListItem | Role::TreeItem);
            around[position] = around[parent].with(own[parent]);
            rows[position] = if is_row { Some(position as u32) } else { rows[parent] };
            each_bit(own[position].any).for_each(|token| anchors[token].push(position));
            if element.role == Role::Heading {
                headings.push(position);
            }
        }
        for position in (1..count).rev().filter(|position| !is_command(&elements[*position])) {
            let parent = scene.parent_position(position);
            inside[parent] = inside[parent].with(inside[position]);
        }
        Self { scene, own, inside, around, rows, anchors, headings }
    }

    /// The unmatched tokens that the surroundings of an element account for.
    pub fn explain(&self, position: usize, unmatched: &UnmatchedTokens) -> ContextMatch {
        let is_spatial = unmatched.relation > Some(Relation::Near);
        let mut words = self.around[position].with(self.inside[position]);
        if !is_spatial && let Some(row) = self.rows[position] {
            words = words.with(self.inside[row as usize]);
        }
        if is_spatial && !self.scene.elements()[position].role.is_field() {
            words = self.around[position];
        }
        let mut explained = ContextMatch::default();
        let is_rare = |token: &usize| (1..=MAX_ANCHORS).contains(&self.anchors[*token].len());
        for token in each_bit(unmatched.content_words & !words.any).filter(is_rare) {
            let is_whole = |anchor: &&usize| self.own[**anchor].whole & 1 << token != 0;
            let has_whole = is_spatial && self.anchors[token].iter().any(|anchor| is_whole(&anchor));
            let nearby = self.anchors[token]
                .iter()
                .filter(|anchor| !has_whole || is_whole(anchor))
                .filter_map(|anchor| Some((self.proximity(position, *anchor, unmatched.relation)?, *anchor)));
            let best = nearby.min_by_key(|(proximity, anchor)| {
                (std::cmp::Reverse((self.own[*anchor].any & unmatched.to_explain).count_ones()), *proximity)
            });
            if let Some(((is_weak, distance), anchor)) = best
                && words.any & 1 << token == 0
            {
                words = words.with(self.own[anchor]);
                explained.distance = Some(explained.distance.unwrap_or(0) + distance);
                explained.is_weak |= is_weak;
                explained.has_header |= self.scene.elements()[anchor].role == Role::Header;
            }
        }
        ContextMatch {
            tokens: words.any & unmatched.to_explain,
            misspelt: words.any & !words.alike & unmatched.content_words,
            partly: words.any & !words.whole & unmatched.content_words,
            ..explained
        }
    }

    /// Whether an anchor's claim on a control is weak, and their distance. `None` if the anchor has no claim.
    fn proximity(&self, position: usize, anchor: usize, relation: Option<Relation>) -> Option<(bool, i32)> {
        let control = &self.scene.elements()[position];
        let other = &self.scene.elements()[anchor];
        let own = control.bounds;
        let its = other.bounds;
        let is_said = relation >= Some(Relation::Near);
        let is_a_rival = other.role.is_field() && control.role.is_field() && relation != Some(Relation::Row);
        // A slide's thumbnail is no caption of the text that lies beside it.
        let is_an_item_nearby = other.role == Role::ListItem && control.role.is_field();
        if position == anchor
            || own.is_empty()
            || its.is_empty()
            || (other.role == Role::Group
                && self.scene.subtree_end(anchor) > anchor + 2
                && relation == Some(Relation::Below))
            || ((is_command(other) || is_a_rival || is_an_item_nearby) && !is_said)
        {
            return None;
        }
        let gap = own.distance(its) as i32;
        let is_level = is_level(own, its);
        let is_after = own.center().x > its.center().x;
        let is_below = !is_level && own.y > its.y;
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
        let is_under_it = may_head_it || (other.role == Role::Header && is_below);
        if heads && is_under_it { Some((!is_a_title, REACH_ACROSS + gap)) } else { None }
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
        let top = elements[title].bounds;
        let control = elements[position].bounds;
        let is_between = |heading: &usize| {
            let heading = &elements[*heading];
            (top.bottom()..control.y).contains(&heading.bounds.y)
                && heading.bounds.x < control.right()
                && self.scene.is_within(heading, container)
        };
        self.scene.is_within(&elements[position], container) && !self.headings.iter().any(is_between)
    }
}
