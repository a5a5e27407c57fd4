//! The window manager: whether it is there and would pass a click on, and whether a popup would take that.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use foreclick_core::{Reason, desktop::Process};
use x11rb::{
    COPY_FROM_PARENT, CURRENT_TIME, NONE,
    protocol::xproto::{
        AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, CreateWindowAux, EventMask,
        GrabMode, GrabStatus, WindowClass, WindowWrapper,
    },
    rust_connection::RustConnection,
};

use super::{Outcome, Server, windows::native};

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

    /// A manager that has died leaves its list behind, which would pass for the next one's.
    pub fn forget_manager(&self) -> Outcome<()> {
        Ok(self.conn.delete_property(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?.check()?)
    }

    pub fn has_a_manager(&self) -> Outcome<bool> {
        // Openbox sets this last.
        let listed = self.conn.get_property(
            false,
            self.root,
            self.atoms._NET_CLIENT_LIST_STACKING,
            AtomEnum::ANY,
            0,
            0,
        )?;
        Ok(listed.reply()?.type_ != NONE)
    }

    /// For the end of a desktop, which is the person's command and so has no permit. Returns the windows' processes.
    pub fn ask_all_to_close(&self) -> Outcome<Vec<Process>> {
        let windows = self.desktop()?.windows;
        // A dialog may be the question whether to save, and closing it could be an answer.
        for window in windows.iter().filter(|window| window.owner.is_none() && !window.modal) {
            let message =
                ClientMessageEvent::new(32, native(window.id), self.atoms._NET_CLOSE_WINDOW, [0; 5]);
            let to_the_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
            // The manager would kill an app that cannot be asked.
            if self
                .property(native(window.id), self.atoms.WM_PROTOCOLS)?
                .numbers()
                .contains(&self.atoms.WM_DELETE_WINDOW)
            {
                self.conn.send_event(false, self.root, to_the_manager, message)?.check()?;
            }
        }
        Ok(windows.into_iter().map(|window| window.process).collect())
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
