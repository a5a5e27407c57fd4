//! Keeps the person's keys from every app while the focus is borrowed, and types them afterwards.
//!
//! A grabbed keyboard is cut off from its master, so XTEST's keys still go through. The server ends the grabs if
//! the daemon dies.

use std::{thread::sleep, time::Duration};

use foreclick_core::{desktop::Window, geometry::Point, lock};
use tokio::time::Instant;
use x11rb::{
    CURRENT_TIME, NONE,
    protocol::{
        xinput::{self, ConnectionExt as _, DeviceId, GrabOwner},
        xproto::{self, ConnectionExt as _, GrabMode, GrabStatus, Keycode},
    },
};

use super::{Outcome, Server, Stroke};

/// How long the person may take to let go, before their keyboard is given back anyway.
const RELEASE_PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);

pub(super) struct KeptKeys {
    grabbed: Vec<DeviceId>,
    /// Each key, with all that were down when it was pressed.
    strokes: Vec<Stroke>,
    pub last_press: Option<Instant>,
}

impl KeptKeys {
    pub fn push(&mut self, key: u32, others_down: Vec<u32>, at: Instant) {
        let held = others_down.into_iter().map(|code| code as Keycode).collect();
        self.strokes.push(Stroke { held, key: key as Keycode });
        self.last_press = Some(at);
    }
}

impl Server {
    /// False if a key is down, since its release would be kept too, and it would repeat.
    pub fn hold_keys(&self) -> Outcome<bool> {
        let mut hotkeys = lock(&self.hotkeys);
        if hotkeys.kept.is_some() {
            return Ok(true);
        }
        // The client that holds a grab gets raw events only if the grab itself asks for them.
        let events = [u32::from(xinput::XIEventMask::RAW_KEY_PRESS | xinput::XIEventMask::RAW_KEY_RELEASE)];
        let mut grabbed = Vec::new();
        for &device in &hotkeys.hardware {
            let (mode, owner) = (GrabMode::ASYNC, GrabOwner::NO_OWNER);
            let asked = self.conn.xinput_xi_grab_device(
                self.root,
                CURRENT_TIME,
                NONE,
                device,
                mode,
                mode,
                owner,
                &events,
            )?;
            if asked.reply().is_ok_and(|reply| reply.status == GrabStatus::SUCCESS) {
                grabbed.push(device);
            }
        }
        let is_any_down = self.conn.query_keymap()?.reply()?.keys.iter().any(|bits| *bits != 0);
        if is_any_down || grabbed.len() < hotkeys.hardware.len() {
            self.ungrab(&grabbed)?;
            return Ok(false);
        }
        hotkeys.kept = Some(KeptKeys { grabbed, strokes: Vec::new(), last_press: None });
        Ok(true)
    }

    fn ungrab(&self, devices: &[DeviceId]) -> Outcome<()> {
        for &device in devices {
            self.conn.xinput_xi_ungrab_device(CURRENT_TIME, device)?.ignore_error();
        }
        self.conn.get_input_focus()?.reply()?;
        Ok(())
    }

    pub fn drop_keys(&self) -> Outcome<()> {
        let kept = lock(&self.hotkeys).kept.take();
        kept.map_or(Ok(()), |kept| self.ungrab(&kept.grabbed))
    }

    /// False if some keys were kept, and `to` does not have the focus.
    pub fn release_keys(&self, to: Option<&Window>) -> Outcome<bool> {
        // The master has not seen a modifier go down, so the next key would come without it.
        let deadline = Instant::now() + RELEASE_PATIENCE;
        while Instant::now() < deadline && {
            let hotkeys = lock(&self.hotkeys);
            hotkeys.kept.is_some() && hotkeys.is_key_down()
        } {
            sleep(POLL);
        }
        let mut hotkeys = lock(&self.hotkeys);
        let Some(kept) = &hotkeys.kept else { return Ok(true) };
        // No dialog can take the focus between this check and the keys.
        let _grabbed = self.grab()?;
        if !kept.strokes.is_empty() && !to.map_or(Ok(false), |window| self.has_keyboard_focus(window))? {
            return Ok(false);
        }
        // These go first, so that whatever the person types next comes after them.
        let typed = kept.strokes.iter().try_for_each(|stroke| {
            let is_a_modifier = |code: &&Keycode| hotkeys.all_modifiers.contains(code);
            let keys: Vec<&Keycode> = stroke.held.iter().filter(is_a_modifier).chain([&stroke.key]).collect();
            keys.iter().try_for_each(|key| self.fake(xproto::KEY_PRESS_EVENT, **key, Point::default()))?;
            keys.iter()
                .rev()
                .try_for_each(|key| self.fake(xproto::KEY_RELEASE_EVENT, **key, Point::default()))
        });
        let ungrabbed = self.ungrab(&kept.grabbed);
        hotkeys.kept = None;
        ungrabbed.and(typed).map(|()| true)
    }
}
