//! Input through XTEST, and the messages that raise a window or wait for its app.
//!
//! Each click or key is checked and sent while the server is grabbed, so no other client can move the
//! focus or a window between the check and the input.

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use foreclick_core::{
    Reason,
    action::Direction,
    chord::Modifiers,
    desktop::{Window, WindowId},
    geometry::Point,
    gestures::{Button, PointerEvent, checks},
    permit::Permit,
    ports::ProbeResult,
};
use tokio::sync::watch;
use x11rb::{
    CURRENT_TIME,
    connection::Connection,
    protocol::{
        xfixes::ConnectionExt as _,
        xkb::ConnectionExt as _,
        xproto::{self, ClientMessageEvent, ConnectionExt as _, EventMask, KeyButMask, Keycode},
        xtest::ConnectionExt as _,
    },
};

use super::{Outcome, Server, windows::native};
use crate::linux::display::BETWEEN_CLICKS;

/// Marks our pings apart from the window manager's, which carry a server time in the same place.
const PING_MARK: u32 = 0x464f_5245;

/// The source of a request that focus-stealing prevention lets through.
const USERS_OWN_WISH: u32 = 2;
const ALL_WORKSPACES: u32 = u32::MAX;

const MAX_GRAB_WAIT: Duration = Duration::from_secs(1);

fn buttons() -> KeyButMask {
    KeyButMask::BUTTON1 | KeyButMask::BUTTON2 | KeyButMask::BUTTON3
}

pub(super) fn button_number(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

/// X11 has a button for each way of the wheel.
fn wheel_number(direction: Direction) -> u8 {
    match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    }
}

/// One key, with the modifiers held around it.
#[derive(Clone, Debug)]
pub struct Stroke {
    pub held: Vec<Keycode>,
    pub key: Keycode,
}

/// The server, and when the grab was asked for.
pub(super) struct Grabbed<'a>(&'a Server, Instant);

impl Grabbed<'_> {
    /// Another client's grab can hold ours up, and by then the probe says little.
    fn checkpoint(&self, permit: &Permit) -> Outcome<()> {
        if self.1.elapsed() > MAX_GRAB_WAIT {
            return Err(Reason::Busy
                .error("another program held the display for too long", "Try again.")
                .into());
        }
        Ok(permit.checkpoint()?)
    }
}

impl Drop for Grabbed<'_> {
    fn drop(&mut self) {
        // One write carries the presses and their releases, so dying cannot leave a key down.
        let _ = self.0.conn.ungrab_server();
        let _ = self.0.conn.flush();
    }
}

impl Server {
    pub(super) fn grab(&self) -> Outcome<Grabbed<'_>> {
        let asked = Instant::now();
        self.conn.grab_server()?;
        Ok(Grabbed(self, asked))
    }

    pub(super) fn fake(&self, event: u8, detail: u8, point: Point) -> Outcome<()> {
        self.conn.xtest_fake_input(
            event,
            detail,
            CURRENT_TIME,
            self.root,
            point.x as i16,
            point.y as i16,
            0,
        )?;
        Ok(())
    }

    fn has_input_focus(&self, id: WindowId) -> Outcome<bool> {
        let mut window = self.conn.get_input_focus()?.reply()?.focus;
        // 0 and 1 are not windows: they mean none, and wherever the pointer is.
        while window > 1 && window != native(id) {
            window = self.conn.query_tree(window)?.reply()?.parent;
        }
        Ok(window == native(id))
    }

    pub fn has_keyboard_focus(&self, window: &Window) -> Outcome<bool> {
        if self.has_input_focus(window.id)? {
            return Ok(true);
        }
        // An open menu may have the input focus itself.
        Ok(window.menu_open() && self.active_window()? == Some(native(window.id)))
    }

    pub fn is_button_down(&self) -> Outcome<bool> {
        Ok(self.conn.query_pointer(self.root)?.reply()?.mask.intersects(buttons()))
    }

    /// Toolkits name their cursors, each in one of these ways.
    pub fn shows_a_text_cursor(&self) -> Outcome<bool> {
        self.conn.xfixes_query_version(2, 0)?.discard_reply_and_errors();
        let cursor = self.conn.xfixes_get_cursor_image_and_name()?.reply();
        Ok(cursor.is_ok_and(|it| matches!(&it.name[..], b"ibeam" | b"text" | b"xterm")))
    }

    fn check_ready(&self, window: &Window, needs_focus: bool) -> Outcome<()> {
        let pointer = self.conn.query_pointer(self.root)?;
        if needs_focus && !self.has_keyboard_focus(window)? {
            return Err(checks::focus_left(window).into());
        }
        let held =
            KeyButMask::SHIFT | KeyButMask::CONTROL | KeyButMask::MOD1 | KeyButMask::MOD4 | KeyButMask::MOD5;
        if pointer.reply()?.mask.intersects(held | buttons()) {
            return Err(checks::something_held().into());
        }
        Ok(())
    }

    /// The person may have swapped the buttons, and XTEST presses physical ones.
    pub(super) fn physical(&self, button: u8) -> Outcome<u8> {
        let mapping = self.conn.get_pointer_mapping()?.reply()?.map;
        let found = (1..).zip(mapping).find(|(_, logical)| *logical == button);
        Ok(found.map_or(button, |(physical, _)| physical))
    }

    /// Apps ignore a pointer that is where it was, so it arrives from beside the point.
    pub(super) fn move_to(&self, point: Point) -> Outcome<()> {
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, Point { x: point.x - 1, ..point })?;
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, point)
    }

    /// Grabs the server, checks the way to the target, and moves the pointer there. The input must be sent
    /// while the grab is held.
    pub(super) fn aim(&self, permit: &Permit, at: &ProbeResult) -> Outcome<Grabbed<'_>> {
        let ProbeResult { window, point, .. } = at;
        self.check_manager_answers()?;
        let grabbed = self.grab()?;
        self.check_ready(window, !window.is_dock)?;
        checks::check_place(at, self.framing(window.id)?.without_shadow, self.surface_at(*point)?)?;
        grabbed.checkpoint(permit)?;
        self.move_to(*point)?;
        Ok(grabbed)
    }

    pub fn send(
        &self,
        permit: &Permit,
        at: &ProbeResult,
        event: PointerEvent,
        held: Modifiers,
    ) -> Outcome<()> {
        let keys = self.keys_of(held)?;
        let _grab = self.aim(permit, at)?;
        let (number, times) = match event {
            PointerEvent::Move => return Ok(()),
            PointerEvent::Click(button, times) => (button_number(button), times),
            PointerEvent::Wheel(direction, notches) => (wheel_number(direction), notches as usize),
        };
        let physical = self.physical(number)?;
        self.fake_keys(xproto::KEY_PRESS_EVENT, &keys)?;
        for sent in 0..times {
            if sent > 0 && matches!(event, PointerEvent::Click(..)) {
                self.conn.get_input_focus()?.reply()?;
                std::thread::sleep(BETWEEN_CLICKS);
            }
            self.fake(xproto::BUTTON_PRESS_EVENT, physical, at.point)?;
            self.fake(xproto::BUTTON_RELEASE_EVENT, physical, at.point)?;
        }
        self.fake_keys(xproto::KEY_RELEASE_EVENT, &keys)
    }

    pub(super) fn keys_of(&self, held: Modifiers) -> Outcome<Vec<Keycode>> {
        if held.is_empty() {
            return Ok(Vec::new());
        }
        // The connection of a drag's guard has not asked for XKB yet.
        self.conn.xkb_use_extension(1, 0)?.reply()?;
        Ok(self.layout()?.chord(held.with_space())?.held)
    }

    pub(super) fn fake_keys(&self, event: u8, keys: &[Keycode]) -> Outcome<()> {
        keys.iter().try_for_each(|key| self.fake(event, *key, Point::default()))
    }

    pub fn press(&self, permit: &Permit, window: &Window, stroke: &Stroke) -> Outcome<()> {
        let grabbed = self.grab()?;
        self.check_ready(window, true)?;
        let restore_locks = self.lift_caps_lock()?;
        let sent = grabbed.checkpoint(permit).and_then(|()| {
            let keys = || stroke.held.iter().chain([&stroke.key]);
            keys().try_for_each(|key| self.fake(xproto::KEY_PRESS_EVENT, *key, Point::default()))?;
            keys().rev().try_for_each(|key| self.fake(xproto::KEY_RELEASE_EVENT, *key, Point::default()))
        });
        restore_locks().and(sent)
    }

    pub fn activate(&self, permit: &Permit, id: WindowId) -> Outcome<()> {
        // Some window managers do not leave the current workspace by themselves.
        let current = self.property(self.root, self.atoms._NET_CURRENT_DESKTOP)?.numbers();
        if let [own] = self.property(native(id), self.atoms._NET_WM_DESKTOP)?.numbers()[..]
            && own != ALL_WORKSPACES
            && current != [own]
        {
            let root = WindowId(self.root.into());
            self.ask_manager(permit, root, self.atoms._NET_CURRENT_DESKTOP, [own, CURRENT_TIME, 0, 0, 0])?;
        }
        self.ask_manager(permit, id, self.atoms._NET_ACTIVE_WINDOW, [USERS_OWN_WISH, CURRENT_TIME, 0, 0, 0])
    }

    pub fn close(&self, permit: &Permit, id: WindowId) -> Outcome<()> {
        self.ask_manager(permit, id, self.atoms._NET_CLOSE_WINDOW, [CURRENT_TIME, USERS_OWN_WISH, 0, 0, 0])
    }

    pub fn maximize(&self, permit: &Permit, id: WindowId) -> Outcome<()> {
        const ADD: u32 = 1;
        let both_ways = [self.atoms._NET_WM_STATE_MAXIMIZED_HORZ, self.atoms._NET_WM_STATE_MAXIMIZED_VERT];
        self.ask_manager(
            permit,
            id,
            self.atoms._NET_WM_STATE,
            [ADD, both_ways[0], both_ways[1], USERS_OWN_WISH, 0],
        )
    }

    fn ask_manager(&self, permit: &Permit, id: WindowId, what: xproto::Atom, data: [u32; 5]) -> Outcome<()> {
        permit.checkpoint()?;
        let to_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        Ok(self
            .conn
            .send_event(false, self.root, to_manager, ClientMessageEvent::new(32, native(id), what, data))?
            .check()?)
    }

    pub fn is_active(&self, id: WindowId) -> Outcome<bool> {
        Ok(self.active_window()? == Some(native(id)) && self.has_input_focus(id)?)
    }

    /// An app answers a ping after it has handled every event sent before it. Returns the ping's
    /// number and the number of the latest answer, or `None` if the window takes no pings.
    pub fn ping(&self, id: WindowId) -> Outcome<Option<(u32, watch::Receiver<u32>)>> {
        if !self.takes_pings(id)? {
            return Ok(None);
        }
        let number = self.pings_sent.fetch_add(1, Ordering::Relaxed) + 1;
        let data = [self.atoms._NET_WM_PING, CURRENT_TIME, native(id), PING_MARK, number];
        self.conn.send_event(
            false,
            native(id),
            EventMask::NO_EVENT,
            ClientMessageEvent::new(32, native(id), self.atoms.WM_PROTOCOLS, data),
        )?;
        self.conn.flush()?;
        Ok(Some((number, self.last_pong.subscribe())))
    }

    /// False too once the window has closed.
    pub fn takes_pings(&self, id: WindowId) -> Outcome<bool> {
        Ok(self.property(native(id), self.atoms.WM_PROTOCOLS)?.numbers().contains(&self.atoms._NET_WM_PING))
    }

    pub(super) fn on_protocol_message(&self, [protocol, _, _, mark, number]: [u32; 5]) {
        if (protocol, mark) == (self.atoms._NET_WM_PING, PING_MARK) {
            self.last_pong.send_replace(number);
        }
    }
}
