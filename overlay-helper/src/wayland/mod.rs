//! The overlay as layer-shell surfaces, which winit cannot make. softbuffer's pixels are opaque and a
//! Wayland surface has no shape, so each patch is a surface of its own.

#![allow(unsafe_code)]

mod outputs;

use std::{num::NonZeroU32, ptr::NonNull};

use wayland_client::{
    Connection, Dispatch, Proxy, QueueHandle, delegate_noop,
    protocol::{wl_compositor::WlCompositor, wl_region::WlRegion, wl_surface::WlSurface},
};
use wayland_protocols_wlr::layer_shell::v1::client::{
    zwlr_layer_shell_v1::{self, ZwlrLayerShellV1},
    zwlr_layer_surface_v1::{self, Anchor, ZwlrLayerSurfaceV1},
};
use winit::raw_window_handle::{DisplayHandle, WaylandDisplayHandle, WaylandWindowHandle, WindowHandle};

use self::outputs::{Heard, Link};
use crate::{
    Result,
    picture::{Area, INK, Patch, Picture},
    screen::{Glass, Layer},
    system,
};

impl Dispatch<ZwlrLayerSurfaceV1, ()> for Heard {
    fn event(
        heard: &mut Self,
        layer: &ZwlrLayerSurfaceV1,
        event: zwlr_layer_surface_v1::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            zwlr_layer_surface_v1::Event::Configure { serial, .. } => layer.ack_configure(serial),
            _ => heard.is_stale = true,
        }
    }
}

delegate_noop!(Heard: WlCompositor);
delegate_noop!(Heard: WlRegion);
delegate_noop!(Heard: ZwlrLayerShellV1);
delegate_noop!(Heard: ignore WlSurface);

/// For an overlay that goes through XWayland.
pub fn desktop_width() -> Option<i32> {
    Some(Link::open().ok()?.desktop()?.width())
}

fn scaled(area: Area, by: i32) -> Area {
    Area { left: area.left * by, top: area.top * by, right: area.right * by, bottom: area.bottom * by }
}

/// The smallest area of whole units that holds these pixels.
fn in_units(area: Area, density: i32) -> Area {
    let [left, top, right, bottom] =
        [area.left, area.top, area.right + density - 1, area.bottom + density - 1]
            .map(|at| at.div_euclid(density));
    Area { left, top, right, bottom }
}

/// Its surface is destroyed after the pixels that point to it.
struct Role(ZwlrLayerSurfaceV1, WlSurface);

impl Drop for Role {
    fn drop(&mut self) {
        self.0.destroy();
        self.1.destroy();
    }
}

struct Tile {
    canvas: softbuffer::Surface<DisplayHandle<'static>, WindowHandle<'static>>,
    _role: Role,
    /// Its monitor, and its place in units.
    place: (usize, Area),
    painted: Vec<u32>,
}

pub struct Layers {
    tiles: Vec<Tile>,
    context: softbuffer::Context<DisplayHandle<'static>>,
    compositor: WlCompositor,
    shell: ZwlrLayerShellV1,
    pictures: [Picture; 2],
    density: i32,
    link: Link,
}

impl Layers {
    /// `None` on X11, and on GNOME, which has no layer shell.
    pub fn connect() -> Result<Option<Self>> {
        let Ok(link) = Link::open() else { return Ok(None) };
        let handle = link.queue.handle();
        let Some(shell) =
            link.globals.bind(&handle, 1..=1, ()).ok().filter(|_| !system::has_a_real_x_server())
        else {
            return Ok(None);
        };
        let display =
            NonNull::new(link.connection.backend().display_ptr().cast()).ok_or("there is no display")?;
        // SAFETY: the link is dropped last of the fields.
        let context = softbuffer::Context::new(unsafe {
            DisplayHandle::borrow_raw(WaylandDisplayHandle::new(display).into())
        })?;
        let compositor = link.globals.bind(&handle, 4..=4, ())?;
        Ok(Some(Self {
            tiles: Vec::new(),
            context,
            compositor,
            shell,
            pictures: Default::default(),
            density: 1,
            link,
        }))
    }

    fn new_tile(&self, place @ (monitor, area): (usize, Area)) -> Result<Tile> {
        let (handle, monitor) = (self.link.queue.handle(), &self.link.heard.monitors[monitor]);
        let (surface, nowhere) =
            (self.compositor.create_surface(&handle, ()), self.compositor.create_region(&handle, ()));
        surface.set_input_region(Some(&nowhere));
        nowhere.destroy();
        surface.set_buffer_scale(self.density);
        let layer = self.shell.get_layer_surface(
            &surface,
            Some(&monitor.output),
            zwlr_layer_shell_v1::Layer::Overlay,
            // KWin takes this for the kind of window, and would let most others fade in and out.
            "utility".to_owned(),
            &handle,
            (),
        );
        layer.set_anchor(Anchor::Top | Anchor::Left);
        // Panels do not push it aside.
        layer.set_exclusive_zone(-1);
        layer.set_margin(area.top - monitor.area.top, 0, 0, area.left - monitor.area.left);
        layer.set_size(area.width().cast_unsigned(), area.height().cast_unsigned());
        surface.commit();
        let pointer = NonNull::new(surface.id().as_ptr().cast()).ok_or("there is no surface")?;
        // SAFETY: the tile destroys the surface only after its canvas.
        let canvas = softbuffer::Surface::new(&self.context, unsafe {
            WindowHandle::borrow_raw(WaylandWindowHandle::new(pointer).into())
        })?;
        Ok(Tile { canvas, _role: Role(layer, surface), place, painted: Vec::new() })
    }

    /// A patch that lies within another needs no surface.
    fn places(&self) -> Vec<(usize, Area)> {
        let mut areas: Vec<Area> = Vec::new();
        for area in self
            .pictures
            .iter()
            .flatten()
            .filter(|patch| patch.area.size() > 0)
            .map(|patch| in_units(patch.area, self.density))
        {
            areas.extend((!areas.iter().any(|known| area.within(*known) == area)).then_some(area));
        }
        let monitors = self.link.heard.monitors.iter().enumerate();
        let parts = monitors
            .flat_map(|(index, monitor)| areas.iter().map(move |area| (index, area.within(monitor.area))));
        parts.filter(|(_, part)| part.size() > 0).collect()
    }
}

impl Glass for Layers {
    fn density(&mut self) -> Result<i32> {
        self.link.sync()?;
        let density =
            self.link.heard.monitors.iter().map(|monitor| monitor.scale).max().unwrap_or(1).clamp(1, 4);
        if std::mem::replace(&mut self.density, density) != density {
            self.tiles.clear();
        }
        Ok(density)
    }

    fn screens(&self, anchor: Option<Area>) -> Result<(Area, Area, f32)> {
        let monitors =
            self.link.heard.monitors.iter().rev().map(|monitor| scaled(monitor.area, self.density));
        let monitor = monitors.max_by_key(|monitor| anchor.map(|anchor| anchor.within(*monitor).size()));
        let (desktop, monitor) = self.link.desktop().zip(monitor).ok_or("there is no monitor")?;
        Ok((scaled(desktop, self.density), monitor, self.density as f32))
    }

    fn show(&mut self, layer: Layer, picture: Picture) -> Result<()> {
        self.pictures[layer as usize] = picture;
        Ok(())
    }

    fn settle(&mut self) -> Result<()> {
        let places = self.places();
        self.tiles.retain(|tile| places.contains(&tile.place));
        for place in places {
            if self.tiles.iter().all(|tile| tile.place != place) {
                self.tiles.push(self.new_tile(place)?);
            }
        }
        // A surface may be painted only once it has been configured.
        self.link.sync()?;
        for tile in &mut self.tiles {
            // Each has all that lies on it, so their order does not matter.
            let mut whole = Patch::filled(scaled(tile.place.1, self.density), INK);
            self.pictures.iter().flatten().for_each(|patch| whole.paste(patch));
            if whole.pixels != tile.painted {
                let [width, height] = [whole.area.width(), whole.area.height()]
                    .map(|length| NonZeroU32::try_from(length.cast_unsigned()));
                tile.canvas.resize(width?, height?)?;
                let mut buffer = tile.canvas.buffer_mut()?;
                buffer.copy_from_slice(&whole.pixels);
                buffer.present()?;
                tile.painted = whole.pixels;
            }
        }
        self.link.sync()
    }
}
