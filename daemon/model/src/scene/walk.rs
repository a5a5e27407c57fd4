//! Reads a platform's tree into a scene. What is read and what is left out is decided here, once.

use std::{
    collections::{HashSet, VecDeque},
    ops::Range,
};

use async_trait::async_trait;
use futures_util::{StreamExt, stream::FuturesUnordered};

use super::{
    Accepts, Handle, Role, Scene, States, Warning,
    place::{self, Branch},
};
use crate::{
    Result,
    desktop::Window,
    geometry::{Point, Rect},
};

pub const MAX_NODES: usize = 20_000;
const MAX_DEPTH: usize = 128;
const MAX_SUCCESSIONS: usize = 3;

/// Enough to keep an app busy. A node that is being read takes a few kilobytes, and one in the queue hardly any.
const MAX_IN_FLIGHT: usize = 128;

/// Things are laid over one another in containers with few children, not in long lists.
const MAX_OVERLAID: usize = 48;

/// One node, translated but not yet interpreted.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub role: Role,
    pub name: String,
    pub value: Option<String>,
    pub selection: Option<Range<u32>>,
    pub accepts: Accepts,
    pub states: States,
    pub bounds: Rect,
    /// Its children are cut off at its edge.
    pub clips: bool,
    /// It lies outside the window, as the menu bar does on macOS.
    pub floats: bool,
    /// Those that are far out of view may be left out, unless the scope asks for them.
    pub children: Vec<Handle>,
    /// Some that were asked for are left out, as there are too many.
    pub children_withheld: bool,
    /// It is a page whose boxes do not agree with its window's, and its children are left out.
    pub is_misplaced: bool,
    /// It may call itself focused while a field gets the keys.
    pub may_lack_the_focus: bool,
    /// Its last child may be a tool tip that has no role of its own, and a wrong place.
    pub may_end_in_a_tool_tip: bool,
    /// From its middle to the point that is likeliest to be on it, where its place is not known exactly.
    pub aim: Point,
    pub space: Space,
}

/// Some apps measure a part of a window in another way than the rest. A node hands this down to its children.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Space {
    pub in_page: bool,
    pub in_alert: bool,
    /// How many of a page's own pixels make one unit of the screen, once that has been measured.
    pub density: Option<f64>,
    /// From where the app says that things are to where they are.
    pub shift: Point,
    /// How much further that may be, less how much nearer.
    pub doubt: Point,
    /// How many open menus it is in.
    pub menus_above: usize,
}

impl Node {
    pub fn leaf(role: Role, name: String, states: States, bounds: Rect) -> Self {
        let clips = matches!(role, Role::ScrollArea | Role::Document);
        Self {
            role,
            name,
            value: None,
            selection: None,
            accepts: Accepts::AsUsual,
            states,
            bounds,
            clips,
            floats: false,
            children: Vec::new(),
            children_withheld: false,
            is_misplaced: false,
            may_lack_the_focus: false,
            may_end_in_a_tool_tip: false,
            aim: Point::default(),
            space: Space::default(),
        }
    }
}

/// What is known of a node before it is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scope {
    /// The part of the screen in which it could show.
    pub view: Rect,
    /// It is wanted even if it is scrolled out of view.
    pub even_offscreen: bool,
    pub has_siblings: bool,
    /// Its parent's role, box and space.
    pub outer_role: Role,
    pub outer: Rect,
    pub space: Space,
}

#[async_trait]
pub trait NodeSource: Sync {
    /// `None` if the node is hidden or gone. Many calls are in flight at once.
    async fn node(&self, handle: &Handle, scope: Scope) -> Result<Option<Node>>;

    /// The box alone, which is cheaper.
    async fn bounds(&self, handle: &Handle, scope: Scope) -> Result<Rect>;

    /// The only child that `parent` has by now, in an app that replaces a text to change it. `scope` is the child's.
    async fn only_child_now(&self, _parent: &Handle, _scope: Scope) -> Result<Option<Handle>> {
        Ok(None)
    }
}

/// How much of a window to read.
#[derive(Clone, Debug)]
pub enum Extent {
    /// What is in view, from the app itself.
    Whole,
    /// The same, and the window is watched from then on for signs of change.
    Watched,
    /// The same, but what has given no sign of change may come from memory. Never for a probe.
    Recent,
    /// Also what is scrolled out of view.
    Everything,
    /// What is in view, and of the rest only `nodes`, which include their own ancestors, and all below `subtrees`.
    /// In a long list, it takes `nodes` to say which items are in view.
    Also { nodes: HashSet<Handle>, subtrees: HashSet<Handle> },
    /// Only `nodes`, which include their own ancestors, everything below `subtrees`, and whatever
    /// else lies at `spot`.
    Around { nodes: HashSet<Handle>, subtrees: HashSet<Handle>, spot: Point },
}

impl Extent {
    pub fn with_spot(&self, at: Point) -> Self {
        let mut extent = self.clone();
        if let Self::Around { spot, .. } = &mut extent {
            *spot = at;
        }
        extent
    }

    pub fn is_partial(&self) -> bool {
        matches!(self, Self::Around { .. })
    }

    pub fn goes_out_of_view(&self) -> bool {
        matches!(self, Self::Everything | Self::Also { .. })
    }

    fn has_all_below(&self, handle: &Handle) -> bool {
        match self {
            Self::Around { subtrees, .. } | Self::Also { subtrees, .. } => subtrees.contains(handle),
            _ => true,
        }
    }
}

/// A node that is yet to be read.
struct Visit {
    handle: Handle,
    scope: Scope,
    /// Its parent's place among the branches, and its own among that one's children.
    place: (usize, usize),
    depth: usize,
    everything: bool,
    /// It is wanted only if it lies here.
    only_at: Option<Point>,
    is_popup: bool,
    only_child_of: Option<Handle>,
    /// How many nodes have had its place before it, in this walk.
    successions: usize,
}

impl Visit {
    /// A visit with no node is to what may have taken this one's place since it was listed.
    async fn read(self, source: &dyn NodeSource) -> Result<Option<(Self, Option<Node>)>> {
        if let Some(spot) = self.only_at
            && !source.bounds(&self.handle, self.scope).await?.contains(spot)
        {
            return Ok(None);
        }
        let node = source.node(&self.handle, self.scope).await?;
        // One that went while it was being read has no box.
        if node.as_ref().is_none_or(|it| it.children.is_empty() && it.bounds.is_empty())
            && let Some(parent) = self.only_child_of.as_ref().filter(|_| self.successions < MAX_SUCCESSIONS)
            && let Some(handle) = source.only_child_now(parent, self.scope).await?
            && handle != self.handle
        {
            return Ok(Some((Self { handle, successions: self.successions + 1, ..self }, None)));
        }
        Ok(node.map(|node| (self, Some(node))))
    }

    fn children<'a>(
        &'a self,
        node: &'a Node,
        own_place: usize,
        extent: &'a Extent,
    ) -> impl Iterator<Item = Self> {
        let everything = self.everything || extent.has_all_below(&self.handle);
        let view = match node.role {
            _ if node.bounds.is_empty() => self.scope.view,
            Role::Menu => node.bounds,
            _ if node.floats => node.bounds,
            Role::Group if self.scope.outer_role == Role::ComboBox => node.bounds.joined(self.scope.view),
            _ if self.scope.outer_role == Role::ComboBox => node.bounds,
            _ if node.clips => node.bounds.intersection(self.scope.view),
            _ => self.scope.view,
        };
        let even_offscreen = match node.role {
            // What is in a closed menu cannot be scrolled to.
            Role::MenuItem | Role::ComboBox => false,
            role => {
                self.scope.even_offscreen || ((node.clips || role == Role::Menu) && extent.goes_out_of_view())
            }
        };

        let scope = Scope {
            view,
            even_offscreen,
            has_siblings: node.children.len() > 1,
            outer_role: node.role,
            outer: node.bounds,
            space: node.space,
        };
        node.children.iter().enumerate().filter_map(move |(index, handle)| {
            let mut scope = scope;
            let only_at = match extent {
                Extent::Also { nodes, .. } if !everything && !nodes.contains(handle) => {
                    if self.scope.even_offscreen && node.children.len() > MAX_OVERLAID {
                        return None;
                    }
                    scope.even_offscreen = false;
                    None
                }
                Extent::Around { nodes, .. } if everything || nodes.contains(handle) => None,
                Extent::Around { .. } if node.children.len() > MAX_OVERLAID => return None,
                Extent::Around { spot, .. } => Some(*spot),
                _ => None,
            };
            let (handle, place, depth) = (handle.clone(), (own_place, index), self.depth + 1);
            let only_child_of = (!scope.has_siblings).then(|| self.handle.clone());
            Some(Self {
                handle,
                scope,
                place,
                depth,
                everything,
                only_at,
                is_popup: false,
                only_child_of,
                successions: 0,
            })
        })
    }
}

/// Reads the window whose node is `root`, with the `popups` that the platform keeps apart from it.
/// `None` if the root is gone.
pub async fn read(
    source: &dyn NodeSource,
    window: &Window,
    root: Handle,
    popups: &[Handle],
    extent: &Extent,
) -> Result<Option<Scene>> {
    let view = window.menus.iter().chain(&window.panels).copied().fold(window.bounds, Rect::joined);
    let scope = Scope {
        view,
        even_offscreen: false,
        has_siblings: false,
        outer_role: Role::Window,
        outer: Rect::default(),
        space: Space::default(),
    };
    // Apps can list a node twice, or inside itself.
    let mut seen = HashSet::from([root.clone()]);
    let first = Visit {
        handle: root,
        scope,
        place: (0, 0),
        depth: 0,
        everything: false,
        only_at: None,
        is_popup: false,
        only_child_of: None,
        successions: 0,
    };
    let mut queue = VecDeque::from([first]);
    let mut reading = FuturesUnordered::new();
    let (mut branches, mut places, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let room = queue.len().min(MAX_IN_FLIGHT - reading.len());
        reading.extend(queue.drain(..room).map(|visit| visit.read(source)));
        let Some(read) = reading.next().await else { break };
        let Some((visit, node)) = read? else { continue };
        let Some(mut node) = node else {
            if seen.insert(visit.handle.clone()) {
                queue.push_front(visit);
            }
            continue;
        };
        let own_count = node.children.len();
        node.children.extend(popups.iter().filter(|_| visit.depth == 0).cloned());
        if visit.is_popup {
            node.role = Role::Menu;
        }
        if node.children_withheld {
            warnings.push(Warning::ItemsLeftOut(node.role));
        }
        warnings.extend(node.is_misplaced.then_some(Warning::PageNotPlaced));
        for child in visit.children(&node, branches.len(), extent) {
            if seen.len() >= MAX_NODES || child.depth > MAX_DEPTH {
                warnings.push(Warning::TreeCutShort { nodes: MAX_NODES, levels: MAX_DEPTH });
                break;
            }
            if seen.insert(child.handle.clone()) {
                queue.push_back(Visit { is_popup: child.place.1 >= own_count, ..child });
            }
        }
        places.push((visit.place, branches.len()));
        branches.push(Branch { handle: visit.handle, node, children: Vec::new() });
    }
    if branches.is_empty() {
        return Ok(None);
    }
    places[1..].sort_unstable();
    places[1..].iter().for_each(|((parent, _), own)| branches[*parent].children.push(*own));
    warnings.sort_by_cached_key(Warning::to_string);
    warnings.dedup();
    Ok(Some(Scene::new(window.clone(), place::elements(window, &branches), warnings).with_names()))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    /// A window of 1,000 buttons, which notes how many it is asked about at once.
    #[derive(Default)]
    struct Wide {
        in_flight: AtomicUsize,
        most: AtomicUsize,
    }

    #[async_trait]
    impl NodeSource for Wide {
        async fn node(&self, handle: &Handle, _: Scope) -> Result<Option<Node>> {
            self.most.fetch_max(self.in_flight.fetch_add(1, Relaxed) + 1, Relaxed);
            tokio::time::sleep(std::time::Duration::from_millis(1)).await;
            self.in_flight.fetch_sub(1, Relaxed);
            let mut node = Node::leaf(Role::Button, handle.0.to_string(), States::default(), Rect::default());
            if &*handle.0 == "root" {
                node.children = (0..1_000).map(|number| Handle(number.to_string().into())).collect();
            }
            Ok(Some(node))
        }

        async fn bounds(&self, _: &Handle, _: Scope) -> Result<Rect> {
            Ok(Rect::default())
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_wide_tree_is_read_whole_and_in_order_with_few_nodes_in_flight() {
        let source = Wide::default();
        let scene = read(&source, &Window::default(), Handle("root".into()), &[], &Extent::Whole).await;
        let labels: Vec<String> =
            scene.unwrap().unwrap().elements()[1..].iter().map(|it| it.label.clone()).collect();
        assert_eq!(labels, (0..1_000).map(|number| number.to_string()).collect::<Vec<_>>());
        assert_eq!(source.most.into_inner(), MAX_IN_FLIGHT);
    }

    /// A window whose one text is replaced by this node after it has been listed.
    struct Ticking(&'static str);

    #[async_trait]
    impl NodeSource for Ticking {
        async fn node(&self, handle: &Handle, _: Scope) -> Result<Option<Node>> {
            let node = Node::leaf(Role::Text, handle.0.to_string(), States::default(), Rect::new(0, 0, 9, 9));
            Ok(match &*handle.0 {
                "root" => Some(Node { role: Role::Window, children: vec![Handle("old".into())], ..node }),
                "new" => Some(node),
                _ => None,
            })
        }

        async fn bounds(&self, _: &Handle, _: Scope) -> Result<Rect> {
            Ok(Rect::default())
        }

        async fn only_child_now(&self, _: &Handle, _: Scope) -> Result<Option<Handle>> {
            Ok(Some(Handle(self.0.into())))
        }
    }

    #[tokio::test]
    async fn a_text_that_is_replaced_during_the_walk_is_read_in_its_new_node() {
        for (now, expected) in [("new", vec!["new"]), ("old", vec![]), ("root", vec![]), ("gone too", vec![])]
        {
            let scene =
                read(&Ticking(now), &Window::default(), Handle("root".into()), &[], &Extent::Whole).await;
            let scene = scene.unwrap().unwrap();
            assert_eq!(
                scene.elements()[1..].iter().map(|it| &it.label).collect::<Vec<_>>(),
                expected,
                "{now}"
            );
        }
    }
}
