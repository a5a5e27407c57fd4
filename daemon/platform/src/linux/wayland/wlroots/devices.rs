//! A virtual pointer and a virtual keyboard, through wlroots' protocols.

use std::{
    fs::File,
    io::Write,
    os::fd::{AsFd, OwnedFd},
    time::Duration,
};

use foreclick_core::{
    Error,
    chord::Modifiers,
    geometry::{Point, Rect},
    gestures::Keypress,
};
use rustix::fs::MemfdFlags;
use wayland_client::{
    Connection, Dispatch, EventQueue, QueueHandle, delegate_noop,
    globals::GlobalListContents,
    protocol::{
        wl_pointer::{Axis, AxisSource, ButtonState},
        wl_registry::{self, WlRegistry},
        wl_seat::WlSeat,
    },
};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::{
    zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1,
    zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1,
};
use wayland_protocols_wlr::virtual_pointer::v1::client::{
    zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1,
    zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1,
};

use super::keymap::{Keymap, Level};
use crate::linux::{
    display::Outcome,
    wayland::{
        client::{bind, broken, connect, monotonic_time},
        compositor::meaning,
    },
};

const XKB_FORMAT: u32 = 1;
const NOTCH_LENGTH: f64 = 15.0;
/// Where there was no such device before, apps must first ask for its events.
const ARRIVAL: Duration = Duration::from_millis(150);
/// Each key in the kernel's numbers, with its bit in XKB.
const SHIFT: (u32, u32) = (42, 1);
const CTRL: (u32, u32) = (29, 4);
const ALT: (u32, u32) = (56, 8);
const SUPER: (u32, u32) = (125, 64);
const ALT_GR: (u32, u32) = (84, 128);

struct NoEvents;

impl Dispatch<WlRegistry, GlobalListContents> for NoEvents {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(NoEvents: ignore WlSeat);
delegate_noop!(NoEvents: ZwpVirtualKeyboardManagerV1);
delegate_noop!(NoEvents: ZwpVirtualKeyboardV1);
delegate_noop!(NoEvents: ZwlrVirtualPointerManagerV1);
delegate_noop!(NoEvents: ZwlrVirtualPointerV1);

pub fn memory_file() -> Outcome<File> {
    Ok(rustix::fs::memfd_create("foreclick", MemfdFlags::CLOEXEC).map_err(Error::internal)?.into())
}

fn now() -> u32 {
    monotonic_time().as_millis() as u32
}

/// Nothing goes out before [`Self::sync`], so a press and its release are one write.
pub struct Devices {
    queue: EventQueue<NoEvents>,
    pointer: ZwlrVirtualPointerV1,
    keyboard: ZwpVirtualKeyboardV1,
    keymap: Keymap,
    /// The bits of the modifiers that are down for the pointer.
    held: u32,
}

impl Devices {
    pub fn create() -> Outcome<Self> {
        let (globals, queue) = connect()?;
        let (seat, handle): (WlSeat, _) = (bind(&globals, &queue)?, queue.handle());
        let pointer = bind::<ZwlrVirtualPointerManagerV1, _>(&globals, &queue)?.create_virtual_pointer(
            Some(&seat),
            &handle,
            (),
        );
        let keyboard = bind::<ZwpVirtualKeyboardManagerV1, _>(&globals, &queue)?.create_virtual_keyboard(
            &seat,
            &handle,
            (),
        );
        let mut devices = Self { queue, pointer, keyboard, keymap: Keymap::default(), held: 0 };
        devices.send_keymap()?;
        devices.sync()?;
        std::thread::sleep(ARRIVAL);
        Ok(devices)
    }

    /// Another handle to the connection. The devices last until every handle is closed.
    pub fn connection(&self) -> Outcome<OwnedFd> {
        Ok(self.queue.as_fd().try_clone_to_owned().map_err(Error::internal)?)
    }

    pub fn sync(&mut self) -> Outcome<()> {
        self.queue.roundtrip(&mut NoEvents).map(drop).map_err(broken)
    }

    fn send_keymap(&self) -> Outcome<()> {
        let mut file = memory_file()?;
        let text = self.keymap.text();
        file.write_all(text.as_bytes()).map_err(Error::internal)?;
        self.keyboard.keymap(XKB_FORMAT, file.as_fd(), text.len() as u32);
        Ok(())
    }

    pub fn make_room_for(&mut self, key: Keypress) -> Outcome<bool> {
        let has_changed = self.keymap.make_room_for(key);
        if has_changed {
            self.send_keymap()?;
            // Apps are told only of the layout of the seat's keyboard.
            self.take_the_seat();
        }
        Ok(has_changed)
    }

    /// A change of its modifiers makes this the seat's keyboard.
    fn take_the_seat(&self) {
        if self.held != 0 {
            return;
        }
        for held in [SHIFT.1, 0] {
            self.keyboard.modifiers(held, 0, 0, 0);
        }
    }

    pub fn hold_keys(&mut self, held: Modifiers, is_down: bool) {
        let keys = [(held.ctrl, CTRL), (held.alt, ALT), (held.meta, SUPER), (held.shift, SHIFT)];
        for (_, (code, bit)) in keys.into_iter().filter(|(is_held, _)| *is_held) {
            self.held = if is_down { self.held | bit } else { self.held & !bit };
            self.keyboard.key(now(), code, is_down.into());
            self.keyboard.modifiers(self.held, 0, 0, 0);
        }
    }

    pub fn press(&mut self, key: Keypress) -> Outcome<()> {
        let modifiers = meaning(key).0;
        let (code, level) = self.keymap.key_for(key).ok_or_else(|| Error::internal("a key had no place"))?;
        let wanted = [
            (modifiers.ctrl, CTRL),
            (modifiers.alt, ALT),
            (modifiers.meta, SUPER),
            (modifiers.shift || level == Level::Shift, SHIFT),
            (level == Level::AltGr, ALT_GR),
        ];
        let keys: Vec<(u32, u32)> = wanted
            .into_iter()
            .filter(|(is_held, _)| *is_held)
            .map(|(_, key)| key)
            .chain([(code, 0)])
            .collect();
        let mut held = 0;
        for ((code, bit), state) in
            keys.iter().map(|key| (key, 1)).chain(keys.iter().rev().map(|key| (key, 0)))
        {
            self.keyboard.key(now(), *code, state);
            if *bit != 0 {
                held ^= bit;
                self.keyboard.modifiers(held, 0, 0, 0);
            }
        }
        Ok(())
    }

    /// `whole` is the box around all monitors.
    pub fn move_to(&self, point: Point, whole: Rect) {
        // Apps ignore a pointer that is where it was, so it arrives from beside the point. Each place is a pixel's middle.
        for x in [(point.x - 1).max(whole.x), point.x] {
            let [x, y] = [x - whole.x, point.y - whole.y].map(|at| (2 * at + 1).max(0).cast_unsigned());
            self.pointer.motion_absolute(
                now(),
                x,
                y,
                2 * whole.width.cast_unsigned(),
                2 * whole.height.cast_unsigned(),
            );
            self.pointer.frame();
        }
        // So that what the person holds does not count for the click.
        self.take_the_seat();
    }

    pub fn push(&self, button: u32, states: &[bool]) {
        for is_down in states {
            self.pointer.button(
                now(),
                button,
                if *is_down { ButtonState::Pressed } else { ButtonState::Released },
            );
            self.pointer.frame();
        }
    }

    pub fn turn_wheel(&self, is_vertical: bool, notch: i32) {
        let axis = if is_vertical { Axis::VerticalScroll } else { Axis::HorizontalScroll };
        self.pointer.axis_discrete(now(), axis, NOTCH_LENGTH * f64::from(notch), notch);
        self.pointer.axis_source(AxisSource::Wheel);
        self.pointer.frame();
    }
}
