//! The person's own keys, told from synthetic ones by the device that they come from.
//!
//! Raw XInput2 events report a chord whoever has a grab. Passive grabs on each physical keyboard
//! keep it from the apps: they fire before the master device, and so before an open menu, sees the key.

use std::{collections::HashMap, time::Duration};

use foreclick_core::{
    chord::Modifiers,
    config::KeyCommand,
    geometry::Point,
    lock,
    ports::{KeyPress, PersonsInput},
};
use tokio::time::Instant;
use x11rb::{
    CURRENT_TIME, NONE,
    connection::Connection,
    protocol::{
        xinput::{self, ConnectionExt as _, DeviceId, DeviceType, GrabMode22, GrabOwner, GrabType},
        xproto::{self, ConnectionExt as _, GrabMode, Keycode, ModMask},
    },
};
use xkeysym::Keysym;

use super::{Outcome, Server, kept_keys::KeptKeys};
use crate::linux::{display::name_keyboards, keysyms};

/// A key that seems held for longer is checked against the server, in case its release was missed.
const LONG_HOLD: Duration = Duration::from_secs(3);

pub(super) struct Keyboard {
    pub id: DeviceId,
    pub is_xtest: bool,
    name: String,
}

impl Keyboard {
    /// Automation tools that go through uinput are known only by the names they give themselves.
    fn is_hardware(&self) -> bool {
        !self.is_xtest && !self.name.contains("dotool")
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Grab {
    device: DeviceId,
    keycode: u32,
    modifiers: u32,
}

#[derive(Default)]
pub(super) struct Hotkeys {
    pub hardware: Vec<DeviceId>,
    synthetic_pointers: Vec<DeviceId>,
    chords: Vec<(u32, u32, KeyCommand)>,
    modifier_keys: HashMap<u32, u32>,
    /// Also those that no chord has, such as AltGr.
    pub all_modifiers: Vec<Keycode>,
    grabs: Vec<Grab>,
    down: HashMap<(DeviceId, u32), Instant>,
    /// The modifier keys of the last chord that a grab took.
    taken_with: Vec<u32>,
    last_delivered: Option<Instant>,
    /// While the keyboards are held: what was typed on them.
    pub kept: Option<KeptKeys>,
}

impl Hotkeys {
    pub fn is_key_down(&self) -> bool {
        self.down.keys().any(|(device, _)| self.hardware.contains(device))
    }
}

fn mask(modifiers: Modifiers) -> u32 {
    let bits = [
        (modifiers.shift, ModMask::SHIFT),
        (modifiers.ctrl, ModMask::CONTROL),
        (modifiers.alt, ModMask::M1),
        (modifiers.meta, ModMask::M4),
    ];
    bits.into_iter().filter(|(held, _)| *held).map(|(_, bit)| u32::from(bit)).sum()
}

fn modifier_bit(keysym: Keysym) -> Option<u32> {
    Some(u32::from(match keysym {
        Keysym::Shift_L | Keysym::Shift_R => ModMask::SHIFT,
        Keysym::Control_L | Keysym::Control_R => ModMask::CONTROL,
        Keysym::Alt_L | Keysym::Alt_R => ModMask::M1,
        Keysym::Super_L | Keysym::Super_R => ModMask::M4,
        _ => return None,
    }))
}

impl Grab {
    /// The same chord under CapsLock and NumLock.
    fn variants(self) -> [u32; 4] {
        let caps = u32::from(ModMask::LOCK);
        let num = u32::from(ModMask::M2);
        [0, caps, num, caps | num].map(|locks| self.modifiers | locks)
    }
}

impl Server {
    pub(super) fn keyboards(&self) -> Outcome<Vec<Keyboard>> {
        let mut keyboards = Vec::new();
        for device in self.conn.xinput_xi_query_device(xinput::Device::ALL)?.reply()?.infos {
            // A keyboard floats while one of our grabs holds it.
            let has_keys = device.classes.iter().any(|class| class.data.as_key().is_some());
            if has_keys && !matches!(device.type_, DeviceType::MASTER_KEYBOARD | DeviceType::MASTER_POINTER) {
                let Ok(properties) = self.conn.xinput_xi_list_properties(device.deviceid)?.reply() else {
                    continue;
                };
                let is_xtest = properties.properties.contains(&self.atoms.XTEST_DEVICE);
                keyboards.push(Keyboard {
                    id: device.deviceid,
                    is_xtest,
                    name: String::from_utf8_lossy(&device.name).into_owned(),
                });
            }
        }
        Ok(keyboards)
    }

    fn synthetic_pointers(&self) -> Outcome<Vec<DeviceId>> {
        let devices = self.conn.xinput_xi_query_device(xinput::Device::ALL)?.reply()?.infos;
        let is_synthetic = |name: &[u8]| {
            let name = String::from_utf8_lossy(name);
            name.contains("XTEST") || name.contains("dotool")
        };
        Ok(devices
            .into_iter()
            .filter(|device| is_synthetic(&device.name))
            .map(|device| device.deviceid)
            .collect())
    }

    pub fn describe_keyboards(&self) -> Outcome<String> {
        let names: Vec<String> = self
            .keyboards()?
            .into_iter()
            .filter(Keyboard::is_hardware)
            .map(|keyboard| keyboard.name)
            .collect();
        Ok(name_keyboards(names)?)
    }

    pub fn grab_chords(&self) -> Outcome<()> {
        let mut hotkeys = lock(&self.hotkeys);
        let wanted = self.persistent.chords();
        let first = self.conn.setup().min_keycode;
        let last = self.conn.setup().max_keycode;
        let mapping = self.conn.get_keyboard_mapping(first, last - first + 1)?.reply()?;
        let keys =
            || (u32::from(first)..).zip(mapping.keysyms.chunks(mapping.keysyms_per_keycode.max(1).into()));

        hotkeys.hardware =
            self.keyboards()?.into_iter().filter(Keyboard::is_hardware).map(|keyboard| keyboard.id).collect();
        hotkeys.synthetic_pointers = self.synthetic_pointers()?;
        hotkeys.modifier_keys = keys()
            .filter_map(|(code, keysyms)| Some((code, modifier_bit(Keysym::new(keysyms[0]))?)))
            .collect();
        hotkeys.all_modifiers = self.conn.get_modifier_mapping()?.reply()?.keycodes;
        hotkeys.chords.clear();
        for (chord, command) in wanted {
            let is_the_key = |keysym: &u32| keysyms::for_grabbing(chord.key).any(|own| own.raw() == *keysym);
            let codes = keys().filter(|(_, keysyms)| keysyms.iter().any(is_the_key));
            hotkeys.chords.extend(codes.map(|(code, _)| (code, mask(chord.modifiers), command)));
        }
        let on_device = |device: DeviceId| {
            hotkeys.chords.iter().map(move |&(keycode, modifiers, _)| Grab { device, keycode, modifiers })
        };
        let grabs: Vec<Grab> = hotkeys.hardware.iter().copied().flat_map(on_device).collect();

        for old in hotkeys.grabs.iter().filter(|old| !grabs.contains(old)) {
            self.conn
                .xinput_xi_passive_ungrab_device(
                    self.root,
                    old.keycode,
                    old.device,
                    GrabType::KEYCODE,
                    &old.variants(),
                )?
                .ignore_error();
        }
        // The client that holds a grab gets raw events only if the grab itself asks for them.
        let events = [u32::from(xinput::XIEventMask::RAW_KEY_PRESS | xinput::XIEventMask::RAW_KEY_RELEASE)];
        for new in grabs.iter().filter(|new| !hotkeys.grabs.contains(new)) {
            // If another client has the chord, the raw events still report it.
            self.conn
                .xinput_xi_passive_grab_device(
                    CURRENT_TIME,
                    self.root,
                    NONE,
                    new.keycode,
                    new.device,
                    GrabType::KEYCODE,
                    GrabMode22::ASYNC,
                    GrabMode::ASYNC,
                    GrabOwner::NO_OWNER,
                    &events,
                    &new.variants(),
                )?
                .discard_reply_and_errors();
        }
        hotkeys.grabs = grabs;
        self.conn.get_input_focus()?.reply()?;
        Ok(())
    }

    pub(super) fn on_key_down(&self, device: DeviceId, keycode: u32) -> Outcome<()> {
        let at = Instant::now();
        let mut hotkeys = lock(&self.hotkeys);
        if hotkeys.down.insert((device, keycode), at).is_some()
            || hotkeys.modifier_keys.contains_key(&keycode)
        {
            return Ok(());
        }
        // A synthetic Ctrl+Alt must not turn the person's own Enter into a yes.
        let from_hardware = hotkeys.hardware.contains(&device);
        let alike =
            hotkeys.down.keys().filter(|(other, _)| hotkeys.hardware.contains(other) == from_hardware);
        let held: Vec<u32> =
            alike.map(|(_, code)| *code).filter(|code| hotkeys.modifier_keys.contains_key(code)).collect();
        let modifiers = held.iter().fold(0, |bits, code| bits | hotkeys.modifier_keys[code]);
        match hotkeys
            .chords
            .iter()
            .find(|(code, wanted, _)| (*code, *wanted) == (keycode, modifiers))
            .copied()
        {
            Some((_, _, command)) => {
                if from_hardware {
                    hotkeys.taken_with.extend(held);
                }
                self.persistent.report(KeyPress { command, from_hardware, at });
            }
            None if from_hardware => {
                let others = hotkeys.down.keys().filter(|(other, code)| *other == device && *code != keycode);
                let others: Vec<u32> = others.map(|(_, code)| *code).collect();
                match &mut hotkeys.kept {
                    Some(kept) => kept.push(keycode, others, at),
                    None => hotkeys.last_delivered = Some(at),
                }
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn on_button_down(&self, device: DeviceId, button: u32) {
        let mut hotkeys = lock(&self.hotkeys);
        // The wheel turns whatever is under the pointer, and moves no focus.
        if button <= 3 && !hotkeys.synthetic_pointers.contains(&device) {
            hotkeys.last_delivered = Some(Instant::now());
        }
    }

    pub(super) fn on_key_up(&self, device: DeviceId, keycode: u32) -> Outcome<()> {
        let mut hotkeys = lock(&self.hotkeys);
        hotkeys.down.remove(&(device, keycode));
        if hotkeys.taken_with.is_empty() || hotkeys.is_key_down() {
            return Ok(());
        }
        // A grabbed keyboard is cut off from its master, which misses any modifier released meanwhile.
        let pressed = self.conn.query_keymap()?.reply()?.keys;
        for stuck in hotkeys.taken_with.drain(..).filter(|code| is_set(&pressed, *code)) {
            for event in [xproto::KEY_PRESS_EVENT, xproto::KEY_RELEASE_EVENT] {
                self.fake(event, stuck as u8, Point::default())?;
            }
        }
        Ok(self.conn.flush()?)
    }

    pub fn recent_input(&self) -> Outcome<PersonsInput> {
        let mut hotkeys = lock(&self.hotkeys);
        if hotkeys.down.values().any(|since| since.elapsed() > LONG_HOLD) {
            let pressed = self.conn.query_keymap()?.reply()?.keys;
            hotkeys.down.retain(|(_, code), since| since.elapsed() <= LONG_HOLD || is_set(&pressed, *code));
        }
        Ok(PersonsInput {
            last_delivered: hotkeys.last_delivered,
            last_kept: hotkeys.kept.as_ref().and_then(|kept| kept.last_press),
            is_holding: hotkeys.is_key_down(),
            is_dragging: self.is_button_down()?,
        })
    }
}

fn is_set(keys: &[u8; 32], keycode: u32) -> bool {
    keys.get(keycode as usize / 8).is_some_and(|byte| byte & (1 << (keycode % 8)) != 0)
}
