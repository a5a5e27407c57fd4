//! Which keys give which characters, on the layout that XTEST's keyboard has now.

use foreclick_core::{Error, Reason, chord::Chord};
use x11rb::{
    protocol::{
        xkb::{self, ConnectionExt as _, KeySymMap, KeyType, MapPart},
        xproto::{AtomEnum, ConnectionExt as _, Keycode, ModMask, PropMode},
    },
    wrapper::ConnectionExt as _,
};
use xkeysym::Keysym;

use super::{Outcome, Server, Stroke};
use crate::linux::keysyms;

/// What the layout lacks is put on unused keycodes.
pub struct Layout {
    types: Vec<KeyType>,
    keys: Vec<(Keycode, KeySymMap)>,
    group: usize,
    /// Such as NumLock. CapsLock is lifted for each stroke.
    locked: ModMask,
    /// Unused keycodes with what they now hold, the longest unused first.
    spare: Vec<(Keycode, Keysym)>,
    borrowed: Vec<u32>,
}

impl Layout {
    pub fn has_borrowed(&self) -> bool {
        !self.borrowed.is_empty()
    }

    /// What the key gives with these modifiers, by the rules of the XKB protocol, section 7.2.
    fn keysym(&self, key: &KeySymMap, held: ModMask) -> Option<Keysym> {
        let group = self.group.checked_rem(usize::from(key.group_info & 0x0f))?;
        let kind = self.types.get(usize::from(*key.kt_index.get(group)?))?;
        let relevant = (held | self.locked) & kind.mods_mask;
        let level = kind
            .map
            .iter()
            .find(|entry| entry.active && entry.mods_mask == relevant)
            .map_or(0, |entry| entry.level);
        key.syms.get(group * usize::from(key.width) + usize::from(level)).copied().map(Keysym::new)
    }

    fn key_for(&self, wanted: Keysym, held: ModMask) -> Option<Keycode> {
        self.keys.iter().find(|(_, key)| self.keysym(key, held) == Some(wanted)).map(|(code, _)| *code)
    }

    fn modifier(&self, name: &str, keysyms: [Keysym; 2]) -> Outcome<Keycode> {
        let missing = || {
            Reason::Unsupported
                .error(format!("the keyboard layout has no {name} key"), "Use another chord.")
                .into()
        };
        keysyms.into_iter().find_map(|keysym| self.key_for(keysym, ModMask::default())).ok_or_else(missing)
    }

    fn shift(&self) -> Outcome<Keycode> {
        self.modifier("Shift", [Keysym::Shift_L, Keysym::Shift_R])
    }

    pub fn stroke(&self, keysym: Keysym) -> Outcome<Stroke> {
        let spare = || self.spare.iter().find(|(_, held)| *held == keysym).map(|(code, _)| *code);
        if let Some(key) = self.key_for(keysym, ModMask::default()).or_else(spare) {
            return Ok(Stroke { held: Vec::new(), key });
        }
        let key =
            self.key_for(keysym, ModMask::SHIFT).ok_or_else(|| Error::internal("a key had no place"))?;
        Ok(Stroke { held: vec![self.shift()?], key })
    }

    pub fn chord(&self, chord: Chord) -> Outcome<Stroke> {
        let mut stroke = self.stroke(keysyms::of_key(chord.key))?;
        for (wanted, name, keysyms) in [
            (chord.modifiers.shift && stroke.held.is_empty(), "Shift", [Keysym::Shift_L, Keysym::Shift_R]),
            (chord.modifiers.ctrl, "Ctrl", [Keysym::Control_L, Keysym::Control_R]),
            (chord.modifiers.alt, "Alt", [Keysym::Alt_L, Keysym::Alt_R]),
            (chord.modifiers.meta, "Super", [Keysym::Super_L, Keysym::Super_R]),
        ] {
            if wanted {
                stroke.held.insert(0, self.modifier(name, keysyms)?);
            }
        }
        Ok(stroke)
    }

    /// True if the layout has changed.
    pub fn make_room_for(&mut self, server: &Server, keysym: Keysym) -> Outcome<bool> {
        if [ModMask::default(), ModMask::SHIFT].into_iter().any(|held| self.key_for(keysym, held).is_some()) {
            return Ok(false);
        }
        if self.spare.is_empty() {
            let cause = "a character is not on the keyboard layout, which has no unused key to put it on";
            return Err(Reason::Unsupported.error(cause, "Switch to a layout that has it.").into());
        }
        let index = self.spare.iter().position(|(_, held)| *held == keysym).unwrap_or(0);
        let (code, held) = self.spare.remove(index);
        self.spare.push((code, keysym));
        if !self.borrowed.contains(&code.into()) {
            // Noted on the server first, so that the next daemon can tidy up if this one dies.
            self.borrowed.push(code.into());
            let list = server.atoms._FORECLICK_BORROWED_KEYS;
            server.conn.change_property32(
                PropMode::REPLACE,
                server.root,
                list,
                AtomEnum::CARDINAL,
                &self.borrowed,
            )?;
        }
        if held != keysym {
            // On both levels, or the server would make a lower-case letter of it.
            server.conn.change_keyboard_mapping(1, code, 2, &[keysym.raw(); 2])?.check()?;
        }
        Ok(held != keysym)
    }
}

impl Server {
    pub(super) fn layout(&self) -> Outcome<Layout> {
        let core = xkb::ID::USE_CORE_KBD.into();
        let device = self
            .keyboards()?
            .into_iter()
            .find(|keyboard| keyboard.is_xtest)
            .map_or(core, |keyboard| keyboard.id);
        let whole = MapPart::KEY_TYPES | MapPart::KEY_SYMS;
        let none = MapPart::default();
        let map = self.conn.xkb_get_map(
            device,
            whole,
            none,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            xkb::VMod::default(),
            0,
            0,
            0,
            0,
            0,
            0,
        )?;
        let state = self.conn.xkb_get_state(core)?;
        let map = map.reply()?;
        let state = state.reply()?;
        let keys: Vec<(Keycode, KeySymMap)> =
            (map.first_key_sym..=Keycode::MAX).zip(map.map.syms_rtrn.unwrap_or_default()).collect();
        // Toolkits take the lowest keycode, 8, for no key at all.
        let unused =
            keys.iter().filter(|(code, key)| *code > 8 && key.syms.iter().all(|keysym| *keysym == 0));
        Ok(Layout {
            types: map.map.types_rtrn.unwrap_or_default(),
            spare: unused.map(|(code, _)| (*code, Keysym::NoSymbol)).collect(),
            keys,
            group: u8::from(state.group).into(),
            locked: state.locked_mods.remove(ModMask::LOCK),
            borrowed: Vec::new(),
        })
    }

    pub fn give_back_keys(&self) -> Outcome<()> {
        let list = self.atoms._FORECLICK_BORROWED_KEYS;
        for code in self.property(self.root, list)?.numbers() {
            self.conn.change_keyboard_mapping(1, code as Keycode, 2, &[0; 2])?;
        }
        Ok(self.conn.delete_property(self.root, list)?.check()?)
    }

    /// Turns CapsLock off, and returns what puts it back.
    pub(super) fn lift_caps_lock(&self) -> Outcome<impl FnOnce() -> Outcome<()>> {
        let core = xkb::ID::USE_CORE_KBD.into();
        let was_on = self.conn.xkb_get_state(core)?.reply()?.locked_mods.contains(ModMask::LOCK);
        let set = move |locks: ModMask| -> Outcome<()> {
            if was_on {
                self.conn.xkb_latch_lock_state(
                    core,
                    ModMask::LOCK,
                    locks,
                    false,
                    xkb::Group::M1,
                    ModMask::default(),
                    false,
                    0,
                )?;
            }
            Ok(())
        };
        set(ModMask::default())?;
        Ok(move || set(ModMask::LOCK))
    }
}
