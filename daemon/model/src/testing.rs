//! Scenes drawn as indented text, for tests.

use std::{collections::HashMap, pin::pin, sync::Mutex};

use async_trait::async_trait;
use futures_util::FutureExt;

use crate::{
    Result,
    desktop::{App, Process, Window, WindowId},
    geometry::Rect,
    lock,
    scene::{
        Element, Handle, Role, Scene, State, States,
        walk::{self, Extent, Node, NodeSource, Scope},
    },
    text::parse_word,
};

/// Windows of one app share a process.
pub fn window(id: u64, app: &str) -> Window {
    Window {
        id: WindowId(id),
        process: Process { pid: app.bytes().map(u32::from).sum(), started: 1 },
        app: App { name: app.into(), program: format!("/bin/{app}"), ..App::default() },
        bounds: Rect::new(0, 0, 800, 600),
        ..Window::default()
    }
}

pub fn labelled<'a>(scene: &'a Scene, label: &str) -> &'a Element {
    scene.elements().iter().find(|element| element.label == label).unwrap()
}

pub fn scene(drawing: &str) -> Scene {
    scene_with_menus(drawing, Vec::new())
}

pub fn scene_with_menus(drawing: &str, menus: Vec<Rect>) -> Scene {
    let drawing = Drawing::parse(drawing);
    let window = Window { menus, focused: true, ..window(1, "editor") };
    let mut reading = pin!(drawing.read(&window, &Extent::Whole));
    // A long walk yields now and then, but waits for nothing.
    std::iter::repeat_with(|| reading.as_mut().now_or_never()).flatten().next().unwrap()
}

/// Each line is `role [Label_with_spaces] [=value] [|start..end] [+state] [-state] x y width height`, and its
/// number is its handle.
pub struct Drawing {
    nodes: HashMap<Handle, Node>,
    pub reads: Mutex<usize>,
}

impl Drawing {
    pub fn parse(drawing: &str) -> Self {
        let mut nodes: HashMap<Handle, Node> = HashMap::new();
        let mut open: Vec<(usize, Handle)> = Vec::new();
        for (number, line) in drawing.lines().enumerate() {
            let words: Vec<&str> = line.split_whitespace().filter(|word| *word != "-showing").collect();
            let (words, numbers) = words.split_at(words.len() - 4);
            let [x, y, width, height] = [0, 1, 2, 3].map(|index| numbers[index].parse().unwrap());
            let (role, states) = (
                parse_word::<Role>("role", words[0]).unwrap(),
                States::from_iter([State::Enabled, State::Focusable]),
            );
            let mut node = Node::leaf(role, String::new(), states, Rect::new(x, y, width, height));
            for word in &words[1..] {
                match word.split_at_checked(1) {
                    Some(("=", value)) => node.value = Some(value.into()),
                    Some(("|", range)) => {
                        let (start, end) = range.split_once("..").unwrap();
                        node.selection = Some(start.parse().unwrap()..end.parse().unwrap());
                    }
                    Some(("+", "tool_tips")) => node.may_end_in_a_tool_tip = true,
                    Some((sign @ ("+" | "-"), state)) => {
                        node.states.set(parse_word::<State>("state", state).unwrap(), sign == "+")
                    }
                    _ => node.name = word.replace('_', " "),
                }
            }
            let (handle, indent) = (Handle(number.to_string().into()), line.len() - line.trim_start().len());
            open.retain(|(outer, _)| *outer < indent);
            if let Some((_, parent)) = open.last() {
                nodes.get_mut(parent).unwrap().children.push(handle.clone());
            }
            if !line.contains("-showing") {
                open.push((indent, handle.clone()));
                nodes.insert(handle, node);
            }
        }
        Self { nodes, reads: Mutex::default() }
    }

    /// The drawing as the scene of `window`, which takes its size.
    pub async fn read(&self, window: &Window, extent: &Extent) -> Scene {
        let root = Handle("0".into());
        let window = Window { bounds: self.nodes[&root].bounds, ..window.clone() };
        walk::read(self, &window, root, &[], extent).await.unwrap().unwrap()
    }
}

#[async_trait]
impl NodeSource for Drawing {
    async fn node(&self, handle: &Handle, _: Scope) -> Result<Option<Node>> {
        *lock(&self.reads) += 1;
        Ok(self.nodes.get(handle).cloned())
    }

    async fn bounds(&self, handle: &Handle, _: Scope) -> Result<Rect> {
        Ok(self.nodes.get(handle).map(|node| node.bounds).unwrap_or_default())
    }
}
