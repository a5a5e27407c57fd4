//! The button that is down during a drag, and its release if the drag cannot be finished.
//!
//! XTEST's button stays down when its client dies, and no click of the person's lifts it. So the press is
//! noted in a property of the root window, for the drag's guard or the next daemon to undo.

use foreclick_core::{Error, geometry::Point, gestures::Drag, permit::Permit, ports::ProbeResult};
use x11rb::{
    COPY_FROM_PARENT, CURRENT_TIME, NONE,
    connection::Connection,
    protocol::{
        xinput::{self, ConnectionExt as _, DeviceId, DeviceType, GrabMode22, GrabOwner, GrabType},
        xkb::ConnectionExt as _,
        xproto::{
            self, AtomEnum, ConnectionExt as _, CreateWindowAux, GrabMode, Keycode, PropMode, WindowClass,
            WindowWrapper,
        },
    },
    wrapper::ConnectionExt as _,
};
use xkeysym::Keysym;

use super::{Outcome, Server, injection::button_number, windows::native};
use crate::drag_guard;

/// How far the shield reaches from the pointer.
const SHIELD_RADIUS: i16 = 2;

/// In units of four bytes.
const MAX_NOTE_LENGTH: u32 = 64;

impl Server {
    pub fn hold(&self, permit: &Permit, at: &ProbeResult, drag: Drag) -> Outcome<()> {
        let keys = self.keys_of(drag.held)?;
        let _grab = self.aim(permit, at)?;
        let physical = self.physical(button_number(drag.button))?;
        let note = self.atoms._FORECLICK_DRAG;
        // The server ends this ownership with the connection, which tells a live drag from an abandoned one.
        self.conn.set_selection_owner(self.root, note, CURRENT_TIME)?;
        let record = drag_guard::encode(drag)?;
        self.conn.change_property8(PropMode::REPLACE, self.root, note, AtomEnum::STRING, &record)?;
        let source = [native(at.window.id)];
        let source_note = self.atoms._FORECLICK_DRAG_SOURCE;
        self.conn.change_property32(PropMode::REPLACE, self.root, source_note, AtomEnum::WINDOW, &source)?;
        self.fake_keys(xproto::KEY_PRESS_EVENT, &keys)?;
        self.fake(xproto::BUTTON_PRESS_EVENT, physical, at.point)
    }

    pub fn move_held(&self, permit: &Permit, point: Point) -> Outcome<()> {
        permit.checkpoint()?;
        self.move_to(point)?;
        Ok(self.conn.flush()?)
    }

    pub fn finish_drag(&self, drag: Drag) -> Outcome<()> {
        let released = self.release_at(drag, drag.to);
        // Whether a drop copies or moves is settled by the keys that are down until the app has seen it.
        if !drag.held.is_empty() {
            std::thread::sleep(drag_guard::REST);
        }
        self.lift_held_keys(drag).and(released)?;
        self.forget_drag()
    }

    fn lift_held_keys(&self, drag: Drag) -> Outcome<()> {
        self.fake_keys(xproto::KEY_RELEASE_EVENT, &self.keys_of(drag.held)?)?;
        Ok(self.conn.flush()?)
    }

    /// Releases at the start.
    pub fn cancel_drag(&self, drag: Drag) -> Outcome<()> {
        let retreated = self.lift_held_keys(drag).and(self.retreat(drag));
        // An app that only follows the pointer would take a release over the shield for one outside its window.
        let released = match self.is_drag_and_drop() {
            Ok(false) => self.release_at(drag, drag.from),
            _ => self.release_without_a_drop(drag),
        };
        released.and_then(|()| self.forget_drag()).and(retreated)
    }

    fn retreat(&self, drag: Drag) -> Outcome<()> {
        drag_guard::retreat(|| {
            self.move_to(drag.from)?;
            Ok(self.conn.flush()?)
        })
    }

    /// Whether the pressed app offers something through XDND. Another app may still own that from an earlier drag.
    fn is_drag_and_drop(&self) -> Outcome<bool> {
        let owner = self.conn.get_selection_owner(self.atoms.XdndSelection)?.reply()?.owner;
        let note = self.atoms._FORECLICK_DRAG_SOURCE;
        let noted = self.conn.get_property(false, self.root, note, AtomEnum::WINDOW, 0, 1)?.reply()?;
        let Some(source) = noted.value32().and_then(|mut windows| windows.next()) else {
            return Ok(owner != NONE);
        };
        let client_of = |window: u32| window & !self.conn.setup().resource_id_mask;
        Ok(client_of(owner) == client_of(source))
    }

    /// Releases over a window that takes no drop, since something else may have come to lie at the start.
    fn release_without_a_drop(&self, drag: Drag) -> Outcome<()> {
        let shield = self.raise_shield(drag.from);
        let retreated = self.retreat(drag);
        let escaped = self.escape_from_drag();
        let released = self.release_at(drag, drag.from);
        // The app may yet look at what lies under the release.
        std::thread::sleep(drag_guard::REST);
        let shielded = shield.map(drop);
        self.conn.flush()?;
        released.and(retreated).and(escaped).and(shielded)
    }

    /// Tells the app that the drag is cancelled. Otherwise GTK gives a tab that is dropped nowhere a window of
    /// its own. Escape is pressed only if a drag has grabbed it, so that it can reach no window.
    fn escape_from_drag(&self) -> Outcome<()> {
        // The guard's connection has not asked for XKB yet.
        self.conn.xkb_use_extension(1, 0)?.reply()?;
        let escape = self.layout()?.stroke(Keysym::Escape)?.key;
        let grab = self.grab()?;
        if !self.is_grabbed_by_another(escape)? {
            return Ok(());
        }
        self.fake(xproto::KEY_PRESS_EVENT, escape, Point::default())?;
        self.fake(xproto::KEY_RELEASE_EVENT, escape, Point::default())?;
        drop(grab);
        std::thread::sleep(drag_guard::REST);
        Ok(())
    }

    /// X11 tells this only by refusing the same grab to us.
    fn is_grabbed_by_another(&self, key: Keycode) -> Outcome<bool> {
        const NO_MODIFIERS: [u32; 1] = [0];
        let key = u32::from(key);
        // A grab on a physical keyboard, such as another daemon's, would not catch XTEST's key.
        let keyboard = self.master_keyboard()?;
        let attempt = self.conn.xinput_xi_passive_grab_device(
            CURRENT_TIME,
            self.root,
            NONE,
            key,
            keyboard,
            GrabType::KEYCODE,
            GrabMode22::ASYNC,
            GrabMode::ASYNC,
            GrabOwner::NO_OWNER,
            &[0],
            &NO_MODIFIERS,
        )?;
        let is_refused = !attempt.reply()?.modifiers.is_empty();
        self.conn.xinput_xi_passive_ungrab_device(
            self.root,
            key,
            keyboard,
            GrabType::KEYCODE,
            &NO_MODIFIERS,
        )?;
        Ok(is_refused)
    }

    /// The first master keyboard, which XTEST types on.
    fn master_keyboard(&self) -> Outcome<DeviceId> {
        self.conn.xinput_xi_query_version(2, 2)?.reply()?;
        let masters = self.conn.xinput_xi_query_device(xinput::Device::ALL_MASTER)?.reply()?.infos;
        let keyboard = masters.iter().find(|device| device.type_ == DeviceType::MASTER_KEYBOARD);
        Ok(keyboard.ok_or_else(|| Error::internal("the display has no keyboard"))?.deviceid)
    }

    fn release_at(&self, drag: Drag, point: Point) -> Outcome<()> {
        let physical = self.physical(button_number(drag.button))?;
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, point)?;
        self.fake(xproto::BUTTON_RELEASE_EVENT, physical, point)?;
        Ok(self.conn.get_input_focus()?.reply().map(drop)?)
    }

    /// Until then, the notes tell whoever comes after a crash what is still held.
    fn forget_drag(&self) -> Outcome<()> {
        self.conn.delete_property(self.root, self.atoms._FORECLICK_DRAG_SOURCE)?;
        Ok(self.conn.delete_property(self.root, self.atoms._FORECLICK_DRAG)?.check()?)
    }

    /// A small window above all others, until it is dropped. It paints nothing.
    fn raise_shield(&self, center: Point) -> Outcome<WindowWrapper<&impl Connection>> {
        let size = 2 * SHIELD_RADIUS.cast_unsigned() + 1;
        let shield = WindowWrapper::create_window(
            &self.conn,
            0,
            self.root,
            center.x as i16 - SHIELD_RADIUS,
            center.y as i16 - SHIELD_RADIUS,
            size,
            size,
            0,
            WindowClass::INPUT_OUTPUT,
            COPY_FROM_PARENT,
            &CreateWindowAux::new().override_redirect(1),
        )?;
        // Chromium looks through a window that has no name.
        let window = shield.window();
        self.conn.change_property8(
            PropMode::REPLACE,
            window,
            AtomEnum::WM_NAME,
            AtomEnum::STRING,
            b"Foreclick",
        )?;
        self.conn.map_window(window)?.check()?;
        Ok(shield)
    }

    /// Cancels a drag that a daemon has left unfinished, unless that daemon is still connected.
    pub(super) fn cancel_drag_of_dead_daemon(&self) -> Outcome<()> {
        if self.conn.get_selection_owner(self.atoms._FORECLICK_DRAG)?.reply()?.owner != NONE {
            return Ok(());
        }
        self.cancel_noted_drag()
    }

    pub fn cancel_noted_drag(&self) -> Outcome<()> {
        let note = self.atoms._FORECLICK_DRAG;
        let record = self.conn.get_property(false, self.root, note, AtomEnum::STRING, 0, MAX_NOTE_LENGTH)?;
        let Some(drag) = drag_guard::decode(&record.reply()?.value) else { return Ok(()) };
        if self.is_xtest_button_down()? {
            return self.cancel_drag(drag);
        }
        Ok(self.conn.delete_property(self.root, note)?.check()?)
    }

    /// Whether XTEST's own pointer has a button down. The person's mouse is another device.
    fn is_xtest_button_down(&self) -> Outcome<bool> {
        self.conn.xinput_xi_query_version(2, 2)?.reply()?;
        let devices = self.conn.xinput_xi_query_device(xinput::Device::ALL)?.reply()?.infos;
        Ok(devices
            .iter()
            .filter(|device| device.name.ends_with(b"XTEST pointer"))
            .flat_map(|device| &device.classes)
            .filter_map(|class| class.data.as_button())
            .any(|buttons| buttons.state.iter().any(|bits| *bits != 0)))
    }
}
