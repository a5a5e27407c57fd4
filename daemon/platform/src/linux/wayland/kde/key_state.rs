//! CapsLock and the modifiers that are held, which KWin tells only to programs that `setup` has named to it.

use std::sync::Mutex;

use foreclick_core::lock;
use wayland_client::{
    Connection, Dispatch, EventQueue, QueueHandle,
    globals::{GlobalList, GlobalListContents},
    protocol::wl_registry::{self, WlRegistry},
};
use wayland_protocols_plasma::keystate::client::org_kde_kwin_keystate::{
    Event, Key, OrgKdeKwinKeystate, State,
};

use super::install::not_named;
use crate::linux::{
    display::Outcome,
    wayland::client::{broken, connect},
};

/// The first that tells of modifiers.
const VERSION: u32 = 5;

#[derive(Default)]
pub struct KeyState {
    pub has_caps_lock: bool,
    pub is_something_held: bool,
}

impl Dispatch<WlRegistry, GlobalListContents> for KeyState {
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

impl Dispatch<OrgKdeKwinKeystate, ()> for KeyState {
    fn event(
        heard: &mut Self,
        _: &OrgKdeKwinKeystate,
        event: Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let Event::StateChanged { key, state } = event else { return };
        match Key::try_from(key) {
            Ok(Key::Capslock) => heard.has_caps_lock = state == State::Locked as u32,
            Ok(Key::Numlock | Key::Scrolllock) | Err(()) => {}
            Ok(_) => heard.is_something_held |= state != State::Unlocked as u32,
        }
    }
}

#[derive(Default)]
pub struct KeyStates(Mutex<Option<(GlobalList, EventQueue<KeyState>)>>);

impl KeyStates {
    pub fn read(&self) -> Outcome<KeyState> {
        // After a failure the next read connects anew, since KWin decides what a connection may see only once.
        let mut kept = lock(&self.0);
        let (globals, mut queue) = kept.take().map_or_else(connect, Ok)?;
        // Bound only for the moment, or KWin would fill the connection with each change until it closed it.
        let keys: OrgKdeKwinKeystate =
            globals.bind(&queue.handle(), VERSION..=VERSION, ()).map_err(|_| not_named())?;
        keys.fetchStates();
        let mut state = KeyState::default();
        queue.roundtrip(&mut state).map_err(broken)?;
        keys.destroy();
        queue.flush().map_err(broken)?;
        *kept = Some((globals, queue));
        Ok(state)
    }
}
