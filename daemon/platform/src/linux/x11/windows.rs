//! Top-level windows, as the window manager publishes them (EWMH).

use foreclick_core::{
    Reason,
    desktop::{Desktop, Surface, Window, WindowId},
    geometry::{Point, Rect},
    lock,
};
use x11rb::{
    cookie::Cookie,
    protocol::{
        res::{ClientIdMask, ClientIdSpec, ConnectionExt as _},
        shape::{self, ConnectionExt as _},
        xproto::{self, Atom, AtomEnum, ConnectionExt as _, GetPropertyReply, MapState},
    },
    rust_connection::RustConnection,
};

use super::{Outcome, Server};
use crate::linux::{
    display::Framing,
    process::{Processes, adopt_portal_dialogs},
};

const MAX_PROPERTY_WORDS: u32 = 4_096;
const TALL_PANEL: i32 = 300;
const ONE_LINE: i32 = 40;
const FOCUS_HISTORY: usize = 64;

/// A property that has been asked for. One that is missing, or whose window has closed, reads as empty.
pub(super) struct Property<'a>(Cookie<'a, RustConnection, GetPropertyReply>);

impl Property<'_> {
    pub fn numbers(self) -> Vec<u32> {
        self.0.reply().ok().and_then(|reply| reply.value32().map(Iterator::collect)).unwrap_or_default()
    }

    fn text(self) -> String {
        let bytes = self.0.reply().map(|reply| reply.value).unwrap_or_default();
        // Older properties are Latin-1.
        String::from_utf8(bytes)
            .unwrap_or_else(|error| error.into_bytes().into_iter().map(char::from).collect())
    }
}

/// An open menu or drop-down list.
pub struct Menu {
    pub id: xproto::Window,
    pub pid: u32,
    pub bounds: Rect,
    /// It leaves the keys to its window.
    is_a_panel: bool,
}

/// Grows a box by left, right, top and bottom margins, times `sign`.
fn grown(area: Rect, margins: &[u32], sign: i32) -> Rect {
    let [left, right, top, bottom] =
        [0, 1, 2, 3].map(|side| sign * margins.get(side).map_or(0, |margin| (*margin).min(4_096) as i32));
    Rect::new(area.x - left, area.y - top, area.width + left + right, area.height + top + bottom)
}

/// The X id of one of our own window ids.
pub(super) fn native(id: WindowId) -> xproto::Window {
    id.0 as xproto::Window
}

impl Server {
    pub(super) fn property(&self, window: xproto::Window, name: impl Into<Atom>) -> Outcome<Property<'_>> {
        Ok(Property(self.conn.get_property(false, window, name, AtomEnum::ANY, 0, MAX_PROPERTY_WORDS)?))
    }

    pub(super) fn active_window(&self) -> Outcome<Option<xproto::Window>> {
        Ok(self.property(self.root, self.atoms._NET_ACTIVE_WINDOW)?.numbers().first().copied())
    }

    pub(super) fn note_focus(&self) -> Outcome<()> {
        if let Some(active) = self.active_window()? {
            let mut history = lock(&self.focus_history);
            history.retain(|window| *window != active);
            history.insert(0, active);
            history.truncate(FOCUS_HISTORY);
        }
        Ok(())
    }

    pub fn desktop(&self) -> Outcome<Desktop> {
        let manager = self.property(self.root, self.atoms._NET_SUPPORTING_WM_CHECK)?;
        let stack = self.property(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?;
        let active = self.active_window()?;
        let popups = self.popups()?;
        if manager.numbers().is_empty() {
            return Err(Reason::Unsupported
                .error("the display has no window manager", "Start one, such as openbox.")
                .into());
        }
        // Every request goes out before the first reply is awaited.
        let asked: Vec<_> =
            stack.numbers().into_iter().rev().map(|id| self.ask_about(id)).collect::<Outcome<_>>()?;
        let mut processes = Processes::default();
        let mut windows: Vec<Window> =
            asked.into_iter().filter_map(|finish| finish(&mut processes)).collect();
        for window in &mut windows {
            window.focused = active == Some(native(window.id));
            for popup in popups.iter().filter(|popup| window.focused && popup.pid == window.process.pid) {
                let list = if popup.is_a_panel { &mut window.panels } else { &mut window.menus };
                list.push(popup.bounds);
            }
        }
        let history = lock(&self.focus_history).clone();
        windows.sort_by_key(|window| {
            (!window.focused, history.iter().position(|id| *id == native(window.id)).unwrap_or(usize::MAX))
        });
        adopt_portal_dialogs(&mut windows);
        Ok(Desktop { windows })
    }

    /// One that a Wayland compositor has named.
    pub fn window(&self, id: xproto::Window, processes: &mut Processes) -> Outcome<Option<Window>> {
        Ok(self.ask_about(id)?(processes))
    }

    /// Sends the requests, and returns what reads the replies.
    fn ask_about(&self, id: xproto::Window) -> Outcome<impl FnOnce(&mut Processes) -> Option<Window>> {
        let atoms = self.atoms;
        let framing = self.ask_framing(id)?;
        let pid = self.ask_pid(id)?;
        let title = [self.property(id, atoms._NET_WM_NAME)?, self.property(id, AtomEnum::WM_NAME)?];
        let names = [
            self.property(id, AtomEnum::WM_CLASS)?,
            self.property(id, atoms._GTK_APPLICATION_ID)?,
            self.property(id, atoms._KDE_NET_WM_DESKTOP_FILE)?,
        ];
        let (state, kind) =
            (self.property(id, atoms._NET_WM_STATE)?, self.property(id, atoms._NET_WM_WINDOW_TYPE)?);
        let owner = self.property(id, AtomEnum::WM_TRANSIENT_FOR)?;
        Ok(move |processes: &mut Processes| {
            let kind = kind.numbers();
            if kind.contains(&atoms._NET_WM_WINDOW_TYPE_DESKTOP) {
                return None;
            }
            let names = names.map(Property::text);
            let (process, app) = processes.of_window(pid(), names.iter().flat_map(|names| names.split('\0')));
            let state = state.numbers();
            Some(Window {
                id: WindowId(id.into()),
                process,
                app,
                title: title
                    .into_iter()
                    .map(Property::text)
                    .find(|title| !title.is_empty())
                    .unwrap_or_default(),
                bounds: framing().ok()?.without_shadow,
                owner: owner
                    .numbers()
                    .first()
                    .filter(|owner| **owner != 0)
                    .map(|owner| WindowId((*owner).into())),
                modal: state.contains(&atoms._NET_WM_STATE_MODAL),
                minimized: state.contains(&atoms._NET_WM_STATE_HIDDEN),
                is_dock: kind.contains(&atoms._NET_WM_WINDOW_TYPE_DOCK),
                ..Window::default()
            })
        })
    }

    /// The server's own knowledge of the client, not the pid that a window claims. 0 if it is remote.
    fn ask_pid(&self, window: xproto::Window) -> Outcome<impl FnOnce() -> u32> {
        let ids = self
            .conn
            .res_query_client_ids(&[ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID }])?;
        Ok(move || ids.reply().ok().and_then(|reply| reply.ids.first()?.value.first().copied()).unwrap_or(0))
    }

    fn ask_framing(&self, id: xproto::Window) -> Outcome<impl FnOnce() -> Outcome<Framing>> {
        let (size, origin) =
            (self.conn.get_geometry(id)?, self.conn.translate_coordinates(id, self.root, 0, 0)?);
        let (shadow, frame) = (
            self.property(id, self.atoms._GTK_FRAME_EXTENTS)?,
            self.property(id, self.atoms._NET_FRAME_EXTENTS)?,
        );
        Ok(move || {
            let size = size.reply()?;
            let origin = origin.reply()?;
            let client =
                Rect::new(origin.dst_x.into(), origin.dst_y.into(), size.width.into(), size.height.into());
            Ok(Framing {
                without_shadow: grown(client, &shadow.numbers(), -1),
                with_frame: grown(client, &frame.numbers(), 1),
                ..Framing::plain(client)
            })
        })
    }

    pub fn object_path(&self, id: WindowId) -> Outcome<Option<String>> {
        Ok(Some(self.property(native(id), self.atoms._GTK_WINDOW_OBJECT_PATH)?.text())
            .filter(|path| !path.is_empty()))
    }

    pub fn framing(&self, id: WindowId) -> Outcome<Framing> {
        self.ask_framing(native(id))?()
    }

    /// From the bottom to the top.
    pub fn menus(&self) -> Outcome<Vec<Menu>> {
        Ok(self.popups()?.into_iter().filter(|popup| !popup.is_a_panel).collect())
    }

    fn popups(&self) -> Outcome<Vec<Menu>> {
        let atoms = &self.atoms;
        let menus = [
            atoms._NET_WM_WINDOW_TYPE_MENU,
            atoms._NET_WM_WINDOW_TYPE_POPUP_MENU,
            atoms._NET_WM_WINDOW_TYPE_DROPDOWN_MENU,
            atoms._NET_WM_WINDOW_TYPE_COMBO,
        ];
        let children = self.conn.query_tree(self.root)?.reply()?.children;
        let asked: Vec<_> =
            children.iter().map(|child| self.conn.get_window_attributes(*child)).collect::<Result<_, _>>()?;
        let mut found = Vec::new();
        for (child, attributes) in children.into_iter().zip(asked) {
            let is_popup =
                attributes.reply().is_ok_and(|it| it.override_redirect && it.map_state == MapState::VIEWABLE);
            if !is_popup {
                continue;
            }
            let (kinds, owner) = (
                self.property(child, atoms._NET_WM_WINDOW_TYPE)?,
                self.property(child, AtomEnum::WM_TRANSIENT_FOR)?,
            );
            let kinds = kinds.numbers();
            let owner = owner.numbers();
            // Qt 6 gives a combo box's list no type of its own, and Swing calls its menus dialogs.
            let plain_kinds = [atoms._NET_WM_WINDOW_TYPE_NORMAL, atoms._NET_WM_WINDOW_TYPE_DIALOG];
            // Firefox's and Thunderbird's panels. A low one lists completions, and leaves the keys to its field.
            let is_mozillas = kinds == [atoms._NET_WM_WINDOW_TYPE_UTILITY];
            if is_mozillas
                || kinds.iter().any(|kind| menus.contains(kind))
                || (plain_kinds.iter().any(|kind| kinds == [*kind]) && !owner.is_empty())
            {
                // GTK 4 gives its tooltips the same type, but they take no input.
                let input = self.conn.shape_get_rectangles(child, shape::SK::INPUT)?.reply();
                if let (Ok(framing), true) =
                    (self.ask_framing(child)?(), input.is_ok_and(|input| !input.rectangles.is_empty()))
                {
                    // Without a compositor they do, but a menu of one line would hold the pointer.
                    let is_a_tool_tip = kinds.contains(&atoms._NET_WM_WINDOW_TYPE_MENU)
                        && framing.client.height <= ONE_LINE
                        && !self.is_pointer_grabbed()?;
                    if !is_a_tool_tip {
                        let (pid, bounds) = (self.ask_pid(child)?(), framing.client);
                        let is_a_panel = is_mozillas && bounds.height < TALL_PANEL;
                        found.push(Menu { id: child, pid, bounds, is_a_panel });
                    }
                }
            }
        }
        Ok(found)
    }

    /// The server's own hit test, which honours input shapes as a real click does.
    pub fn surface_at(&self, point: Point) -> Outcome<Surface> {
        let (Ok(x), Ok(y)) = (i16::try_from(point.x), i16::try_from(point.y)) else {
            return Ok(Surface::Nothing);
        };
        let (screen, clients) = (
            self.conn.get_geometry(self.root)?,
            self.property(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?,
        );
        let child_of =
            |parent| Outcome::Ok(self.conn.translate_coordinates(self.root, parent, x, y)?.reply()?.child);
        let top = child_of(self.root)?;
        let screen = screen.reply()?;
        let clients = clients.numbers();
        if top == x11rb::NONE || !Rect::new(0, 0, screen.width.into(), screen.height.into()).contains(point) {
            return Ok(Surface::Nothing);
        }
        let mut window = top;
        while window != x11rb::NONE {
            if clients.contains(&window) {
                return Ok(Surface::Window(WindowId(window.into())));
            }
            window = child_of(window)?;
        }
        // A popup, or the frame of some window.
        let is_popup = self.conn.get_window_attributes(top)?.reply()?.override_redirect;
        Ok(if is_popup {
            Surface::Popup { pid: self.ask_pid(top)?() }
        } else {
            Surface::Window(WindowId(top.into()))
        })
    }
}
