//! A long page's words without its boxes, by which the few parts are chosen that are worth reading.

use std::{collections::HashSet, ops::Range};

use super::{Handle, Scene, walk::Extent};

/// A row, a card or a short form has no more nodes than this.
const MAX_PART: usize = 64;
/// On each side of a part. Where a page is flat, these have the rest of its record.
const NEIGHBOURS: usize = 2;

/// One node in a list that starts with the page, and has each parent before its children.
#[derive(Clone, Debug)]
pub struct Skimmed {
    pub handle: Handle,
    /// Its name and its own text.
    pub words: String,
    pub parent: usize,
    pub children: Range<usize>,
}

impl Skimmed {
    pub fn new(handle: Handle, parent: usize) -> Self {
        Self { handle, words: String::new(), parent, children: 0..0 }
    }
}

/// The parts of a page that have some rare words.
pub struct Parts {
    /// What is in view, and those parts with their neighbours.
    pub extent: Extent,
    /// The outermost node of each part that has all of the words.
    pub complete: HashSet<Handle>,
}

impl Parts {
    /// `places` has, for each word, the nodes that have it.
    pub fn choose(in_view: &Scene, all: &[Skimmed], places: &[Vec<usize>]) -> Self {
        let mut sizes = vec![1; all.len()];
        for place in (1..all.len()).rev() {
            sizes[all[place].parent] += sizes[place];
        }
        let outward =
            |place| std::iter::successors(Some(place), |it: &usize| (*it > 0).then(|| all[*it].parent));
        let part_of = |place: &usize| outward(*place).take_while(|it| sizes[*it] <= MAX_PART).last();
        let parts: Vec<HashSet<usize>> =
            places.iter().map(|nodes| nodes.iter().filter_map(part_of).collect()).collect();

        let mut nodes: HashSet<Handle> = in_view.elements().iter().map(|it| it.handle.clone()).collect();
        let (mut subtrees, mut complete) = (HashSet::new(), HashSet::new());
        for &part in parts.iter().flatten() {
            let siblings = &all[all[part].parent].children;
            // The first may name the columns.
            let near = (part.saturating_sub(NEIGHBOURS)..=part + NEIGHBOURS).chain([siblings.start]);
            let near = near.filter(|it| siblings.contains(it) && sizes[*it] <= MAX_PART);
            subtrees.extend(near.chain([part]).map(|it| all[it].handle.clone()));
            nodes.extend(outward(part).map(|it| all[it].handle.clone()));
            if parts.iter().all(|of_a_word| of_a_word.contains(&part)) {
                complete.insert(all[part].handle.clone());
            }
        }
        nodes.extend(subtrees.iter().cloned());
        Self { extent: Extent::Also { nodes, subtrees }, complete }
    }
}
