//! The windows, as our scripts inside GNOME Shell and KWin both describe them.

use foreclick_core::{
    desktop::{Surface, Window, WindowId},
    geometry::Rect,
};
use serde::Deserialize;

use super::compositor::{FOREIGN, Layout, Toplevel};
use crate::linux::{display::Framing, process::Processes};

type Area = [i32; 4];

fn rect([x, y, width, height]: Area) -> Rect {
    Rect::new(x, y, width, height)
}

#[derive(Deserialize)]
pub struct Described {
    pub id: u64,
    pub pid: u32,
    title: String,
    names: Vec<String>,
    frame: Area,
    buffer: Area,
    client: Area,
    /// The compositor draws its frame.
    has_frame: bool,
    owner: Option<u64>,
    focused: bool,
    hidden: bool,
    moving: bool,
    modal: bool,
    dock: bool,
    pub wayland: bool,
    object_path: Option<String>,
}

impl Described {
    fn into_toplevel(self, processes: &mut Processes) -> Toplevel {
        let (process, app) = processes.of_window(self.pid, self.names.iter().map(String::as_str));
        let [bounds, client] =
            if self.has_frame { [self.client; 2] } else { [self.frame, self.buffer] }.map(rect);
        let owner = self.owner.map(WindowId);
        Toplevel {
            window: Window {
                id: WindowId(self.id),
                process,
                app,
                title: self.title,
                bounds,
                owner,
                focused: self.focused,
                modal: self.modal,
                minimized: self.hidden,
                is_dock: self.dock,
                ..Window::default()
            },
            framing: Framing {
                client,
                with_frame: rect(self.frame),
                is_wayland: self.wayland,
                ..Framing::plain(bounds)
            },
            object_path: self.object_path,
            may_be_modal: self.wayland && owner.is_some(),
        }
    }
}

#[derive(Deserialize)]
pub struct Hit {
    id: u64,
    pid: u32,
    popup: bool,
}

impl Hit {
    pub fn surface(&self) -> Surface {
        if self.popup { Surface::Popup { pid: self.pid } } else { Surface::Window(WindowId(self.id)) }
    }
}

#[derive(Deserialize)]
struct Shown {
    #[serde(flatten)]
    what: Hit,
    menu: bool,
    area: Area,
}

#[derive(Deserialize)]
pub struct Snapshot {
    pub windows: Vec<Described>,
    stack: Vec<Shown>,
    covers: Vec<Area>,
    monitors: Vec<Area>,
    scales: Vec<f64>,
    pub pointer: [i32; 2],
}

impl Snapshot {
    pub fn is_moving(&self) -> bool {
        self.windows.iter().any(|window| window.moving && !window.hidden)
    }

    /// Without the keyboard's state.
    pub fn into_layout(self) -> Layout {
        let mut processes = Processes::default();
        let shown = self.stack.iter().map(|it| (it.what.surface(), rect(it.area)));
        Layout {
            windows: self.windows.into_iter().map(|it| it.into_toplevel(&mut processes)).collect(),
            menus: self.stack.iter().filter(|it| it.menu).map(|it| (it.what.pid, rect(it.area))).collect(),
            stack: shown.chain(self.covers.into_iter().map(|area| (FOREIGN, rect(area)))).collect(),
            monitors: self.monitors.into_iter().map(rect).collect(),
            scales: self.scales,
            ..Layout::default()
        }
    }
}
