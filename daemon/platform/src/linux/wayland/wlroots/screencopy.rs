//! The screen's pixels, through wlroots' screencopy.

use std::os::{fd::AsFd, unix::fs::FileExt};

use foreclick_core::{Error, Reason, geometry::Rect, image::Image};
use wayland_client::{
    Connection, Dispatch, EventQueue, QueueHandle, WEnum, delegate_noop,
    globals::GlobalListContents,
    protocol::{
        wl_buffer::WlBuffer,
        wl_output::{self, WlOutput},
        wl_registry::{self, WlRegistry},
        wl_shm::{Format, WlShm},
        wl_shm_pool::WlShmPool,
    },
};
use wayland_protocols_wlr::screencopy::v1::client::{
    zwlr_screencopy_frame_v1::{Event, Flags, ZwlrScreencopyFrameV1},
    zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1,
};

use super::devices::memory_file;
use crate::linux::{
    display::{Fault, Outcome},
    wayland::{
        client::{bind, broken, connect},
        pixels::Buffer,
    },
};

/// The first in which an output tells its name.
const OUTPUT_VERSION: u32 = 4;

pub struct Monitor {
    pub name: String,
    pub area: Rect,
    pub is_rotated: bool,
    pub is_off: bool,
}

#[derive(Default)]
struct Heard {
    outputs: Vec<(String, WlOutput)>,
    of_frame: Vec<Event>,
}

impl Dispatch<WlRegistry, GlobalListContents> for Heard {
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

impl Dispatch<WlOutput, ()> for Heard {
    fn event(
        heard: &mut Self,
        output: &WlOutput,
        event: wl_output::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let wl_output::Event::Name { name } = event {
            heard.outputs.push((name, output.clone()));
        }
    }
}

impl Dispatch<ZwlrScreencopyFrameV1, ()> for Heard {
    fn event(
        heard: &mut Self,
        _: &ZwlrScreencopyFrameV1,
        event: Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        heard.of_frame.push(event);
    }
}

delegate_noop!(Heard: ignore WlShm);
delegate_noop!(Heard: ignore WlBuffer);
delegate_noop!(Heard: WlShmPool);
delegate_noop!(Heard: ZwlrScreencopyManagerV1);

fn no_picture(why: &str) -> Fault {
    Reason::Unsupported
        .error(format!("there is no picture of a monitor that {why}"), "Move the window to another.")
        .into()
}

/// Of a frame that shows `part`.
fn receive(
    frame: &ZwlrScreencopyFrameV1,
    part: Rect,
    shm: &WlShm,
    queue: &mut EventQueue<Heard>,
    heard: &mut Heard,
) -> Outcome<Image> {
    queue.roundtrip(heard).map_err(broken)?;
    let Some(Event::Buffer { format: WEnum::Value(format), width, height, stride }) =
        heard.of_frame.drain(..).next()
    else {
        return Err(no_picture("the compositor does not share"));
    };
    let is_blue_first = match format {
        Format::Xrgb8888 | Format::Argb8888 => true,
        Format::Xbgr8888 | Format::Abgr8888 => false,
        _ => return Err(no_picture("has more than 8 bits for each colour")),
    };
    let (file, mut bytes, handle) =
        (memory_file()?, vec![0; stride as usize * height as usize], queue.handle());
    file.set_len(bytes.len() as u64).map_err(Error::internal)?;
    let pool = shm.create_pool(file.as_fd(), bytes.len() as i32, &handle, ());
    frame.copy(&pool.create_buffer(
        0,
        width.cast_signed(),
        height.cast_signed(),
        stride.cast_signed(),
        format,
        &handle,
        (),
    ));
    while !matches!(heard.of_frame.last(), Some(Event::Ready { .. })) {
        if matches!(heard.of_frame.last(), Some(Event::Failed)) {
            return Err(no_picture("the compositor failed to copy"));
        }
        queue.blocking_dispatch(heard).map_err(broken)?;
    }
    let is_upside_down = heard
        .of_frame
        .drain(..)
        .any(|event| matches!(event, Event::Flags { flags: WEnum::Value(Flags::YInvert) }));
    file.read_exact_at(&mut bytes, 0).map_err(Error::internal)?;
    let [width, height, stride] = [width, height, stride].map(|length| length as usize);
    let buffer = Buffer { bytes: &bytes, width, height, stride, is_blue_first, is_upside_down };
    buffer.to_image(part, part).ok_or_else(|| no_picture("the compositor failed to copy"))
}

pub fn take(monitors: Vec<Monitor>, area: Rect) -> Outcome<Image> {
    let ((globals, mut queue), mut heard) = (connect()?, Heard::default());
    let (shm, manager): (WlShm, ZwlrScreencopyManagerV1) = (bind(&globals, &queue)?, bind(&globals, &queue)?);
    for global in globals
        .contents()
        .clone_list()
        .iter()
        .filter(|it| it.interface == "wl_output" && it.version >= OUTPUT_VERSION)
    {
        globals.registry().bind::<WlOutput, _, _>(global.name, OUTPUT_VERSION, &queue.handle(), ());
    }
    queue.roundtrip(&mut heard).map_err(broken)?;
    let mut image = Image::blank(area);
    for monitor in monitors {
        let part = area.intersection(monitor.area);
        match () {
            () if part.is_empty() => continue,
            () if monitor.is_rotated => return Err(no_picture("is rotated")),
            () if monitor.is_off => return Err(no_picture("is switched off")),
            () => {}
        }
        let (_, output) = heard
            .outputs
            .iter()
            .find(|(name, _)| *name == monitor.name)
            .ok_or_else(|| no_picture("has no name"))?;
        let Rect { x, y, width, height } = part.relative_to(monitor.area);
        let frame = manager.capture_output_region(0, output, x, y, width, height, &queue.handle(), ());
        image.paste(&receive(&frame, part, &shm, &mut queue, &mut heard)?);
    }
    Ok(image)
}
