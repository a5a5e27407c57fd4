//! What would become of a click: whether the window manager would pass it on, and whether a popup would take it.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use foreclick_core::Reason;
use x11rb::{
    COPY_FROM_PARENT, CURRENT_TIME, NONE,
    protocol::xproto::{
        ConfigureWindowAux, ConnectionExt as _, CreateWindowAux, EventMask, GrabMode, GrabStatus,
        WindowClass, WindowWrapper,
    },
    rust_connection::RustConnection,
};

use super::{Outcome, Server};

const MANAGER_PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_micros(300);

impl Server {
    /// A top-level window of one pixel, which is never mapped.
    fn hidden_window(&self) -> Outcome<WindowWrapper<&RustConnection>> {
        let (class, settings) = (WindowClass::INPUT_ONLY, CreateWindowAux::new());
        Ok(WindowWrapper::create_window(
            &self.conn,
            0,
            self.root,
            0,
            0,
            1,
            1,
            0,
            class,
            COPY_FROM_PARENT,
            &settings,
        )?)
    }

    /// Many window managers see each click before its app does. One that hangs would pass it on whenever it
    /// woke, to whatever was there by then. The server hands a resize to the manager too, and that can be seen.
    pub(super) fn check_manager_answers(&self) -> Outcome<()> {
        let hidden = self.hidden_window()?;
        self.conn.configure_window(hidden.window(), &ConfigureWindowAux::new().width(2))?;
        let deadline = Instant::now() + MANAGER_PATIENCE;
        while self.conn.get_geometry(hidden.window())?.reply()?.width == 1 {
            if Instant::now() >= deadline {
                let error = Reason::AppUnresponsive.error(
                    "the window manager does not answer, and would hold a click back",
                    "Try again when the desktop responds.",
                );
                return Err(error.into());
            }
            sleep(POLL);
        }
        Ok(())
    }

    /// A grab for a hidden window always fails, and the server first says whether another client has one.
    pub fn is_pointer_grabbed(&self) -> Outcome<bool> {
        let hidden = self.hidden_window()?;
        let mode = GrabMode::ASYNC;
        let asked = self.conn.grab_pointer(
            false,
            hidden.window(),
            EventMask::NO_EVENT,
            mode,
            mode,
            NONE,
            NONE,
            CURRENT_TIME,
        )?;
        Ok(asked.reply()?.status == GrabStatus::ALREADY_GRABBED)
    }
}
