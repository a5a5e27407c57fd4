//! A long page's words without its boxes, by which the few parts are chosen that are worth reading.

use std::{collections::HashSet, ops::Range};

use super::{Handle, Scene, walk::Extent};

/// A row, a card or a short form has no more nodes than this.
const MAX_PART: usize = 64;
/// A word that more parts have tells nothing of a place.
const MAX_PARTS: usize = 64;
/// On each side of a part. Where a page is flat, these have the rest of its record.
const NEIGHBOURS: usize = 2;

/// One node in a list that starts with the page, and has each parent before its children.
#[derive(Clone, Debug)]
pub struct Skimmed {
    pub handle: Handle,
    /// Its name and its own text.
    pub words: String,
    pub is_a_heading: bool,
    pub parent: usize,
    pub children: Range<usize>,
}

impl Skimmed {
    pub fn new(handle: Handle, parent: usize) -> Self {
        Self { handle, words: String::new(), is_a_heading: false, parent, children: 0..0 }
    }
}

/// For each of an instruction's words that the page has, the nodes that have it.
pub type Places = Vec<Vec<usize>>;

/// The parts of a page that have an instruction's rare words.
pub struct Parts {
    /// What is in view, and those parts with their neighbours and their headings.
    pub extent: Extent,
    /// The outermost node of each part that has all of the words.
    pub complete: HashSet<Handle>,
    /// The rare words also stand in something larger than a part, or in another list, which is not read whole.
    pub may_lack_a_rival: bool,
}

/// The last heading before each node.
fn headings_before(all: &[Skimmed]) -> Vec<Option<usize>> {
    let (mut before, mut last, mut left) = (vec![None; all.len()], None, vec![0]);
    while let Some(place) = left.pop() {
        before[place] = last;
        last = if all[place].is_a_heading { Some(place) } else { last };
        left.extend(all[place].children.clone().rev());
    }
    before
}

impl Parts {
    /// `None` unless a word is rare, and some part has all of them.
    pub fn choose(in_view: &Scene, all: &[Skimmed], places: &Places) -> Option<Self> {
        let mut sizes = vec![1; all.len()];
        for place in (1..all.len()).rev() {
            sizes[all[place].parent] += sizes[place];
        }
        let outward =
            |place| std::iter::successors(Some(place), |it: &usize| (*it > 0).then(|| all[*it].parent));
        let part_of = |place: &usize| outward(*place).take_while(|it| sizes[*it] <= MAX_PART).last();
        let parts: Vec<HashSet<Option<usize>>> =
            places.iter().map(|nodes| nodes.iter().map(part_of).collect()).collect();
        let rare: HashSet<Option<usize>> =
            parts.iter().filter(|it| it.len() <= MAX_PARTS).flatten().copied().collect();

        let mut nodes: HashSet<Handle> = in_view.elements().iter().map(|it| it.handle.clone()).collect();
        let (mut subtrees, mut complete, mut lists) = (HashSet::new(), HashSet::new(), HashSet::new());
        let headings = headings_before(all);
        for &part in rare.iter().flatten() {
            let siblings = &all[all[part].parent].children;
            // The first may name the columns.
            let near = (part.saturating_sub(NEIGHBOURS)..=part + NEIGHBOURS).chain([siblings.start]);
            let near = near.filter(|it| siblings.contains(it) && sizes[*it] <= MAX_PART).chain([part]);
            for place in near.flat_map(|it| headings[it].into_iter().chain([it])) {
                subtrees.insert(all[place].handle.clone());
                nodes.extend(outward(place).map(|it| all[it].handle.clone()));
            }
            lists.insert(all[part].parent);
            if parts.iter().all(|of_a_word| of_a_word.contains(&Some(part))) {
                complete.insert(all[part].handle.clone());
            }
        }
        let may_lack_a_rival = rare.contains(&None) || lists.len() > 1;
        (!complete.is_empty()).then_some(Self {
            extent: Extent::Also { nodes, subtrees },
            complete,
            may_lack_a_rival,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::scene;

    /// A page of 200 rows, with a heading at 50, and last a card of 80 nodes. Each node's handle is its place.
    fn choose(places: &[&[usize]]) -> Option<Parts> {
        let parent = |place| if place <= 201 { 0 } else { 201 };
        let mut all: Vec<Skimmed> =
            (0..282).map(|place| Skimmed::new(Handle(place.to_string().into()), parent(place))).collect();
        (all[0].children, all[201].children, all[50].is_a_heading) = (1..202, 202..282, true);
        Parts::choose(&scene("window 0 0 9 9"), &all, &places.iter().map(|it| it.to_vec()).collect())
    }

    #[test]
    fn a_row_is_read_with_its_neighbours_and_its_heading() {
        let Parts { extent: Extent::Also { subtrees, .. }, may_lack_a_rival: false, .. } =
            choose(&[&[120]]).unwrap()
        else {
            panic!("one row leaves no doubt");
        };
        let mut read: Vec<usize> = subtrees.iter().map(|it| it.0.parse().unwrap()).collect();
        read.sort_unstable();
        assert_eq!(read, [1, 50, 118, 119, 120, 121, 122]);
    }

    #[test]
    fn a_twin_in_something_large_is_a_doubt_and_words_apart_choose_nothing() {
        assert!(choose(&[&[120, 201]]).unwrap().may_lack_a_rival);
        assert!(choose(&[&[120, 202]]).unwrap().may_lack_a_rival);
        let common: Vec<usize> = (1..100).collect();
        assert!(choose(&[&[120], &common]).is_none() && choose(&[&common]).is_none());
    }
}
