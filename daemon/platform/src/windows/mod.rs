//! Windows: Win32 for windows and input, UI Automation for what is in them.

// This whole folder is the boundary to the system.
#![allow(unsafe_code)]

mod apps;
mod camera;
mod controls;
mod finder;
mod focus;
mod input;
mod keyboard;
pub(crate) mod meaning;
mod ocr;
mod practice;
mod process;
mod uia;
mod watch;
mod window;

use std::{marker::PhantomData, sync::Arc};

use foreclick_core::{
    Result,
    drivers::DesktopPorts,
    gestures::{Drag, Gestures},
};
pub use practice::practice_window;
use windows::Win32::UI::HiDpi::{DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2, SetProcessDpiAwarenessContext};

use crate::{
    commands::Runner,
    common::{Apps, Finder, InjectedDevices, TreeControls},
    vision::PixelReader,
};

fn use_physical_pixels() {
    // SAFETY: it takes a constant. Without it, every coordinate would be scaled by the main monitor.
    if let Err(error) = unsafe { SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2) } {
        tracing::warn!("cannot ask for physical pixels: {error}");
    }
}

pub fn put_back_abandoned(drag: Drag) -> Result<()> {
    use_physical_pixels();
    crate::common::put_back_abandoned::<input::Win32Input>(drag)
}

pub fn desktop_ports(state_folder: Option<std::path::PathBuf>) -> DesktopPorts {
    use_physical_pixels();
    let finder = Arc::new(Finder::<finder::Elements>::default());
    DesktopPorts {
        focus: Arc::new(focus::Focus),
        camera: Arc::new(camera::Capture),
        vision: Arc::new(PixelReader::new(ocr::Ocr)),
        input: Arc::new(Gestures {
            devices: InjectedDevices::<input::Win32Input>::new(state_folder),
            controls: TreeControls(finder.clone()),
        }),
        keyboard: Arc::new(keyboard::Keyboard::default()),
        apps: Arc::new(Apps::<apps::System>(PhantomData)),
        programs: Arc::new(Runner),
        clipboard: Arc::new(crate::clipboard::SystemClipboard::default()),
        finder,
    }
}

pub async fn enable_accessibility() -> Result<String> {
    Ok("always on".to_owned())
}
