//! A window's nodes as they were last read, so that the next read asks only about those that may have changed.
//!
//! Two things cast doubt on a node: an accessibility event about it, and a change of its pixels.
//! Toolkits leave many changes unannounced, so events alone would not do.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, OnceLock},
};

use async_trait::async_trait;
use futures_util::future::try_join_all;

use super::{
    Element, Handle, Role, Scene, State,
    walk::{self, Extent, Node, NodeSource, Scope},
};
use crate::{Result, desktop::Window, geometry::Rect, lock};

/// A widget draws this far beyond the box that it reports.
const OVERHANG: i32 = 4;

const MAX_TEXT_PARTS: usize = 4;

/// Hidden nodes too, as `None`.
type Nodes = HashMap<Handle, (Scope, Option<Node>)>;

/// What has happened since the last read.
#[derive(Debug, Default)]
pub struct Doubts {
    /// Each node that an event was about, and whether one said that it or its children had come or gone.
    pub nodes: HashMap<Handle, bool>,
    pub repainted: Vec<Rect>,
}

pub struct Memory {
    scene: Arc<Scene>,
    nodes: Nodes,
    /// Those that another control is drawn over, so that their pixels tell nothing.
    covered: OnceLock<Vec<Handle>>,
}

/// Answers from memory, and asks the app about the rest.
struct Remembering<'a> {
    source: &'a dyn NodeSource,
    nodes: Mutex<Nodes>,
}

#[async_trait]
impl NodeSource for Remembering<'_> {
    async fn node(&self, handle: &Handle, scope: Scope) -> Result<Option<Node>> {
        if let Some((_, node)) = lock(&self.nodes).get(handle) {
            return Ok(node.clone());
        }
        let node = self.source.node(handle, scope).await?;
        lock(&self.nodes).insert(handle.clone(), (scope, node.clone()));
        Ok(node)
    }

    async fn bounds(&self, handle: &Handle, scope: Scope) -> Result<Rect> {
        self.source.bounds(handle, scope).await
    }

    async fn only_child_now(&self, parent: &Handle, scope: Scope) -> Result<Option<Handle>> {
        self.source.only_child_now(parent, scope).await
    }
}

impl Memory {
    pub async fn read(source: &dyn NodeSource, window: &Window, root: Handle) -> Result<Option<Self>> {
        Self::build(source, window, root, Nodes::new()).await
    }

    async fn build(
        source: &dyn NodeSource,
        window: &Window,
        root: Handle,
        known: Nodes,
    ) -> Result<Option<Self>> {
        let source = Remembering { source, nodes: Mutex::new(known) };
        let scene = walk::read(&source, window, root, &[], &Extent::Whole).await?;
        let nodes = std::mem::take(&mut *lock(&source.nodes));
        Ok(scene.map(|scene| Self { scene: Arc::new(scene), nodes, covered: OnceLock::new() }))
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    /// `None` if more has changed than values and a page's short texts. That can move or rename anything, so the
    /// window has to be read anew.
    pub async fn refresh(mut self, source: &dyn NodeSource, doubts: &Doubts) -> Result<Option<Self>> {
        let Some(suspects) = self.suspects(doubts) else { return Ok(None) };
        let reading = suspects.iter().map(|handle| source.node(handle, self.nodes[handle].0));
        let (mut has_changed, mut rewritten) = (false, Vec::new());
        for (handle, now) in suspects.iter().zip(try_join_all(reading).await?) {
            let Some((_, was)) = self.nodes.get_mut(handle).filter(|(_, was)| *was != now) else { continue };
            match (&was, &now) {
                (Some(old), Some(new)) if is_alike(old, new) => {}
                (Some(_), _) if is_a_short_text(&self.scene, handle) => rewritten.push(handle),
                _ => return Ok(None),
            }
            (*was, has_changed) = (now, true);
        }
        if !has_changed {
            return Ok(Some(self));
        }
        for text in rewritten.iter().filter_map(|handle| self.scene.get(handle)) {
            self.scene.subtree(text)[1..].iter().for_each(|inner| drop(self.nodes.remove(&inner.handle)));
        }
        let rebuilt =
            Self::build(source, &self.scene.window, self.scene.root().handle.clone(), self.nodes).await?;
        let is_still_a_text =
            |new: &Self, it: &Handle| new.scene.get(it).is_none() || is_a_short_text(&new.scene, it);
        Ok(rebuilt.filter(|new| rewritten.iter().all(|handle| is_still_a_text(new, handle))))
    }

    /// `None` if asking about them would be no quicker than reading everything.
    fn suspects(&self, doubts: &Doubts) -> Option<Vec<Handle>> {
        let mut suspects: HashSet<&Handle> =
            self.covered.get_or_init(|| self.scene.covered()).iter().collect();
        for (handle, is_structural) in &doubts.nodes {
            match self.nodes.get(handle) {
                Some((_, node)) => {
                    suspects.extend(node.iter().flat_map(|node| &node.children).chain([handle]))
                }
                None if *is_structural => return None,
                None => {}
            }
        }
        for area in &doubts.repainted {
            let under = self.scene.overlapping(area.grown(OVERHANG));
            // An animation or a caret says nothing about the containers around it.
            let explains = |element: &&&Element| {
                let is_restless = matches!(
                    element.role,
                    Role::ProgressBar | Role::TextField | Role::Image | Role::Unknown | Role::Group
                ) && (element.role != Role::Group
                    || self.scene.subtree(element).len() == 1);
                is_restless && element.visible.grown(OVERHANG).holds(*area)
            };
            match under.iter().rfind(explains) {
                Some(restless) => drop(suspects.insert(&restless.handle)),
                None => suspects
                    .extend(under.iter().flat_map(|element| self.with_hidden_children(&element.handle))),
            }
        }
        suspects.retain(|handle| self.nodes.contains_key(handle));
        (suspects.len() <= 8.max(self.nodes.len() / 2)).then(|| suspects.into_iter().cloned().collect())
    }

    fn with_hidden_children<'a>(&'a self, handle: &'a Handle) -> impl Iterator<Item = &'a Handle> {
        let children =
            self.nodes.get(handle).into_iter().flat_map(|(_, node)| node).flat_map(|node| &node.children);
        children.filter(|child| self.scene.get(child).is_none()).chain([handle])
    }
}

/// Differs only in its value. A state can pass to children, or be taken from another node.
fn is_alike(old: &Node, new: &Node) -> bool {
    old.role != Role::Document
        && *old == Node { value: old.value.clone(), selection: old.selection.clone(), ..new.clone() }
}

/// A browser tells of each control that such a text has renamed, and whatever it has moved is repainted.
fn is_a_short_text(scene: &Scene, handle: &Handle) -> bool {
    let is_plain =
        |it: &Element| matches!(it.role, Role::Text | Role::Group | Role::Timer) && !it.is(State::Focusable);
    scene.get(handle).filter(|it| scene.page_of(it).is_some()).is_some_and(|text| {
        scene.subtree(text).len() <= MAX_TEXT_PARTS && scene.subtree(text).iter().all(is_plain)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Drawing, labelled, window};

    const DRAWING: &str = "window 0 0 800 600
       progress_bar Copying =1 0 0 100 10
       group 0 100 400 100
         button Save 0 100 80 20
         button Later -showing 100 100 80 20";

    /// The refreshed scene, and how many nodes were asked about.
    async fn after(edit: (&str, &str), doubts: Doubts) -> (Option<Arc<Scene>>, usize) {
        let memory = Memory::read(&Drawing::parse(DRAWING), &window(1, "editor"), Handle("0".into())).await;
        let (memory, now) = (memory.unwrap().unwrap(), Drawing::parse(&DRAWING.replace(edit.0, edit.1)));
        (memory.refresh(&now, &doubts).await.unwrap().map(|memory| memory.scene), *lock(&now.reads))
    }

    fn repainted(area: Rect) -> Doubts {
        Doubts { repainted: vec![area], ..Doubts::default() }
    }

    fn event(line: &str, is_structural: bool) -> Doubts {
        Doubts { nodes: [(Handle(line.into()), is_structural)].into(), ..Doubts::default() }
    }

    #[tokio::test]
    async fn only_what_is_in_doubt_is_read_again() {
        assert_eq!(after(("", ""), Doubts::default()).await.1, 0);
        assert_eq!(after(("", ""), event("99", false)).await.1, 0);
        for doubts in [event("1", false), repainted(Rect::new(40, 0, 8, 12))] {
            let (scene, reads) = after(("=1", "=2"), doubts).await;
            assert_eq!((labelled(&scene.unwrap(), "Copying").value.as_deref(), reads), (Some("2"), 1));
        }
    }

    #[tokio::test]
    async fn a_pages_counter_is_read_again_by_itself_unless_it_becomes_a_control() {
        let rest: String = (0..20).map(|it| format!("\n  button B{it} 0 {} 80 20", 100 + 20 * it)).collect();
        let page =
            format!("window 0 0 800 600\n document =a 0 0 800 600\n  text Seen_1 -focusable 0 0 80 20{rest}");
        for (now, expected) in [("text Seen_2", Some(1)), ("button Seen_2", None)] {
            let memory = Memory::read(&Drawing::parse(&page), &window(1, "editor"), Handle("0".into())).await;
            let now = Drawing::parse(&page.replace("text Seen_1", now));
            let memory = memory.unwrap().unwrap().refresh(&now, &event("2", false)).await.unwrap();
            assert!(memory.iter().all(|it| labelled(it.scene(), "Seen 2").role == Role::Text));
            assert_eq!(memory.map(|_| *lock(&now.reads)), expected);
        }
    }

    #[tokio::test]
    async fn a_change_that_can_affect_others_means_reading_everything() {
        for (edit, doubts) in [
            (("Save 0 100", "Save 9 100"), repainted(Rect::new(0, 100, 9, 9))),
            (("Save", "Erase"), event("3", false)),
            ((" -showing", ""), repainted(Rect::new(120, 105, 9, 9))),
            (("", ""), event("99", true)),
        ] {
            assert!(after(edit, doubts).await.0.is_none(), "{edit:?}");
        }
    }
}
