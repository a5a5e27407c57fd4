//! foreclick-overlay: paints the frames that arrive on standard input, and decides nothing.
//! It exits when that input closes, so it never outlives the daemon.

// Otherwise Windows would open a console for it.
#![windows_subsystem = "windows"]

mod caption;
mod direction;
mod fonts;
mod outlines;
mod pane;
mod picture;
mod screen;
#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(target_os = "macos", path = "system/macos.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod system;
mod text;
#[cfg(target_os = "linux")]
mod wayland;

use std::{
    io::{self, Read, Write},
    process,
};

use foreclick_proto::overlay::{
    framed,
    v1::{Frame, Painted},
};
use prost::Message;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, DeviceEvents, EventLoop},
    window::WindowId,
};

use crate::{pane::Panes, screen::Screen, system::System};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const MAX_FRAME_BYTES: u32 = 1 << 20;

fn main() {
    if let Err(error) = run() {
        acknowledge(Err(error));
    }
}

fn run() -> Result<()> {
    #[cfg(target_os = "linux")]
    if let Some(layers) = wayland::Layers::connect()? {
        let mut screen = Screen::new(layers)?;
        acknowledge(Ok(()));
        read_frames(|frame| acknowledge(screen.show(frame)));
    }

    let event_loop = System::prepare(&mut EventLoop::<Frame>::with_user_event()).build()?;
    event_loop.listen_device_events(DeviceEvents::Never);
    let proxy = event_loop.create_proxy();
    std::thread::spawn(move || read_frames(|frame| drop(proxy.send_event(frame))));
    Ok(event_loop.run_app(&mut Helper(None))?)
}

fn read_frames(mut take: impl FnMut(Frame)) -> ! {
    let mut input = io::stdin().lock();
    let mut next = || {
        let mut length = [0; 4];
        input.read_exact(&mut length)?;
        let mut body = vec![0; u32::from_le_bytes(length).min(MAX_FRAME_BYTES) as usize];
        input.read_exact(&mut body)?;
        Result::Ok(Frame::decode(body.as_slice())?)
    };
    while let Ok(frame) = next() {
        take(frame);
    }
    process::exit(0)
}

/// After a failure the screen is in doubt, so the helper exits and the daemon starts another.
fn acknowledge(result: Result<()>) {
    let painted = Painted { error: result.err().map(|error| error.to_string()) };
    let mut output = io::stdout().lock();
    if output.write_all(&framed(&painted)).and_then(|()| output.flush()).is_err() || painted.error.is_some() {
        process::exit(1);
    }
}

struct Helper(Option<Screen<Panes>>);

impl ApplicationHandler<Frame> for Helper {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.0.is_none() {
            acknowledge(Panes::new(event_loop).and_then(Screen::new).map(|screen| self.0 = Some(screen)));
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, frame: Frame) {
        acknowledge(self.0.as_mut().map_or_else(
            || Err("a frame came before the windows existed".into()),
            |screen| screen.show(frame),
        ));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        if let (WindowEvent::RedrawRequested, Some(screen)) = (event, &mut self.0)
            && let Err(error) = screen.glass.redraw(id)
        {
            eprintln!("foreclick-overlay: {error}");
            process::exit(1);
        }
    }
}
