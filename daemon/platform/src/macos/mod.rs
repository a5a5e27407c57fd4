//! macOS: the window server's list for windows, Accessibility for what is in them, Quartz events for input.

// This whole folder is the boundary to the system.
#![allow(unsafe_code)]

mod apps;
mod ax;
mod camera;
mod finder;
mod focus;
mod input;
mod keyboard;
mod layout;
mod meaning;
mod ocr;
mod permissions;
mod practice;
pub(crate) mod process;
mod value;
mod watch;
mod window;

use std::{marker::PhantomData, sync::Arc};

use foreclick_core::{
    Result,
    drivers::DesktopPorts,
    gestures::{Drag, Gestures},
};
pub use layout::attend_main_thread;
use objc2_core_graphics::{CGEvent, CGMainDisplayID};
pub use permissions::enable_accessibility;
pub use practice::practice_window;

use crate::{
    commands::Runner,
    common::{Apps, CALL_DEADLINE, Finder, InjectedDevices, TreeControls},
    vision::PixelReader,
};

pub fn put_back_abandoned(drag: Drag) -> Result<()> {
    crate::common::put_back_abandoned::<input::QuartzInput>(drag)
}

/// Call it on the main thread.
pub fn desktop_ports(state_folder: Option<std::path::PathBuf>) -> DesktopPorts {
    // ScreenCaptureKit aborts a process that has not yet connected to the window server.
    CGMainDisplayID();
    // The first key event loads the layout, which only the main thread may do. It is not posted.
    drop(CGEvent::new_keyboard_event(None, 0, true));
    // On this element, it holds for the whole process.
    ax::Element::system_wide().give_up_after(CALL_DEADLINE);
    permissions::ask_for_accessibility();
    let finder = Arc::new(Finder::<finder::Elements>::default());
    DesktopPorts {
        focus: Arc::new(focus::Focus),
        camera: Arc::new(camera::Capture),
        vision: Arc::new(PixelReader::new(ocr::Ocr::warmed_up())),
        input: Arc::new(Gestures {
            devices: InjectedDevices::<input::QuartzInput>::new(state_folder),
            controls: TreeControls(finder.clone()),
        }),
        keyboard: Arc::new(keyboard::Keyboard::default()),
        apps: Arc::new(Apps::<apps::System>(PhantomData)),
        programs: Arc::new(Runner),
        clipboard: Arc::new(crate::clipboard::SystemClipboard::default()),
        finder,
    }
}
