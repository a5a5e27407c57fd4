//! sway's tree of containers, as windows.

use foreclick_core::{
    desktop::{Surface, Window, WindowId},
    geometry::Rect,
};
use serde::Deserialize;

use super::ipc::Area;
use crate::linux::{
    display::{Framing, Outcome},
    process::Processes,
    wayland::compositor::{Layout, Toplevel},
    x11::Server,
};

#[derive(Deserialize)]
pub struct Node {
    id: u64,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    pub rect: Area,
    window_rect: Area,
    deco_rect: Area,
    focused: bool,
    /// Its children's ids, most recently focused first.
    focus: Vec<u64>,
    #[serde(default)]
    nodes: Vec<Node>,
    #[serde(default)]
    floating_nodes: Vec<Node>,
    #[serde(default)]
    marks: Vec<String>,
    #[serde(default)]
    fullscreen_mode: u8,
    /// Only monitors say.
    scale: Option<f64>,
    /// Only windows say.
    visible: Option<bool>,
    pid: Option<u32>,
    app_id: Option<String>,
    /// Its id in XWayland.
    window: Option<u32>,
}

impl Node {
    /// Tiled ones first, and floating ones from the bottom up.
    fn children(&self) -> impl Iterator<Item = &Self> {
        self.nodes.iter().chain(&self.floating_nodes)
    }

    fn windows<'a>(&'a self, by_focus: bool, found: &mut Vec<&'a Self>) {
        found.extend(self.visible.map(|_| self));
        let mut children: Vec<&Self> = self.children().collect();
        children.sort_by_key(|child| {
            by_focus.then(|| self.focus.iter().position(|id| *id == child.id).unwrap_or(usize::MAX))
        });
        children.into_iter().for_each(|child| child.windows(by_focus, found));
    }

    fn all_windows(&self, by_focus: bool) -> Vec<&Self> {
        let mut found = Vec::new();
        self.windows(by_focus, &mut found);
        found
    }

    pub fn has_x11_windows(&self) -> bool {
        self.all_windows(false).iter().any(|node| node.window.is_some())
    }

    pub fn marked(&self, mark: &str) -> Option<WindowId> {
        self.all_windows(false)
            .into_iter()
            .find(|node| node.marks.iter().any(|own| own == mark))
            .map(|node| WindowId(node.id))
    }

    fn content(&self) -> Rect {
        Rect::from(self.window_rect).placed_in(self.rect.into())
    }

    /// With its border and its title bar.
    fn frame(&self) -> Rect {
        let rect = Rect::from(self.rect);
        let bar = Rect::from(self.deco_rect).height;
        Rect { y: rect.y - bar, height: rect.height + bar, ..rect }
    }

    fn toplevel(
        &self,
        root: &Self,
        xwayland: Option<&Server>,
        processes: &mut Processes,
    ) -> Outcome<Option<Toplevel>> {
        let id = WindowId(self.id);
        let focused = self.focused;
        let minimized = self.visible != Some(true);
        let Some(x11_id) = self.window else {
            let (process, app) =
                processes.of_window(self.pid.unwrap_or(0), self.app_id.as_deref().into_iter());
            let bounds = self.content();
            let title = self.name.clone().unwrap_or_default();
            return Ok(Some(Toplevel {
                window: Window { id, process, app, title, bounds, focused, minimized, ..Window::default() },
                framing: Framing { is_wayland: true, hides_menus: true, ..Framing::plain(bounds) },
                object_path: None,
                may_be_modal: self.kind == "floating_con",
            }));
        };
        // For these sway passes on the pid that the window claims, so the X server is asked.
        let Some((server, Some(window))) =
            xwayland.map(|it| it.window(x11_id, processes).map(|window| (it, window))).transpose()?
        else {
            return Ok(None);
        };
        let Ok(framing) = server.framing(window.id) else { return Ok(None) };
        let is_its_owner = |node: &&Self| {
            node.window.map(|id| WindowId(id.into())).is_some_and(|id| Some(id) == window.owner)
        };
        let owner = root.all_windows(false).into_iter().find(is_its_owner).map(|node| WindowId(node.id));
        Ok(Some(Toplevel {
            object_path: server.object_path(window.id)?,
            window: Window { id, focused, minimized, owner, ..window },
            framing,
            may_be_modal: false,
        }))
    }

    /// Of the root.
    pub fn layout(&self, xwayland: Option<&Server>) -> Outcome<Layout> {
        let mut layout = Layout::default();
        let mut processes = Processes::default();
        for node in self.all_windows(true) {
            layout.windows.extend(node.toplevel(self, xwayland, &mut processes)?);
        }
        layout.windows.sort_by_key(|it| !it.window.focused);
        let mut shown = self.all_windows(false);
        shown.retain(|node| node.visible == Some(true));
        shown.sort_by_key(|node| (node.fullscreen_mode, node.kind == "floating_con"));
        layout.stack =
            shown.into_iter().map(|node| (Surface::Window(WindowId(node.id)), node.frame())).collect();
        layout.monitors = self
            .nodes
            .iter()
            .filter(|output| output.name.as_deref() != Some("__i3"))
            .map(|output| output.rect.into())
            .collect();
        layout.scales = self.nodes.iter().filter_map(|output| output.scale).collect();
        if let Some(server) = xwayland {
            layout.menus = server.menus()?.into_iter().map(|menu| (menu.pid, menu.bounds)).collect();
            layout.stack.extend(layout.menus.iter().map(|&(pid, area)| (Surface::Popup { pid }, area)));
        }
        Ok(layout)
    }
}
