//! Linux: X11 or Wayland for windows and input, AT-SPI for what is in them.

mod apps;
mod atspi;
mod camera;
mod covers;
mod display;
mod finder;
mod focus;
mod host;
mod input;
mod input_method;
mod keyboard;
mod keysyms;
mod popups;
mod practice;
pub(crate) mod process;
mod session;
mod unlisted;
mod watch;
mod wayland;
mod x11;

use std::{path::PathBuf, sync::Arc};

use foreclick_core::drivers::DesktopPorts;

pub use self::{
    atspi::enable_accessibility,
    host::{desktop_host, serve_clipboard},
    practice::practice_window,
    wayland::install_extension,
};

pub(crate) use self::display::put_back_abandoned;

/// Waits for no connection: the display and the bus may come later, go away and come back.
pub fn desktop_ports(state_folder: Option<PathBuf>) -> DesktopPorts {
    ports_of(Arc::new(finder::Finder::new(Arc::new(display::Display::new(state_folder, None)))))
}

fn ports_of(finder: Arc<finder::Finder>) -> DesktopPorts {
    let display = finder.display.clone();
    let listener = finder.clone();
    tokio::spawn(async move { listener.bus.keep_switched_on().await });
    DesktopPorts {
        focus: Arc::new(focus::Focus(finder.clone())),
        camera: Arc::new(camera::Capture(display.clone())),
        vision: Arc::new(crate::vision::PixelReader::new(crate::vision::tesseract::Tesseract::default())),
        input: Arc::new(input::driver(display.clone(), finder.clone())),
        apps: Arc::new(apps::Apps(finder.clone())),
        programs: Arc::new(crate::commands::Runner),
        clipboard: Arc::new(crate::clipboard::SystemClipboard::default()),
        keyboard: Arc::new(keyboard::Keyboard(display)),
        finder,
    }
}
