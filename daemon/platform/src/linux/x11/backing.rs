//! An off-screen buffer for a window, so that all of it is drawn however it is covered.
//!
//! A compositor keeps one anyway. Otherwise the buffer starts as a copy of the screen, with whatever
//! covers the window, so only the parts that were in view, or that the app has painted since, are taken from it.

use std::{
    sync::{Arc, Mutex},
    thread::sleep,
    time::{Duration, Instant},
};

use foreclick_core::{Error, Reason, desktop::WindowId, geometry::Rect, image::Image, lock};
use x11rb::{
    NONE,
    connection::{Connection, RequestConnection},
    protocol::{
        composite::{self, ConnectionExt as _, Redirect},
        damage::{self, ConnectionExt as _, ReportLevel},
        xfixes::{self, ConnectionExt as _, RegionWrapper},
        xproto::{self, ConnectionExt as _, ImageFormat, ImageOrder, MapState, PixmapWrapper, Rectangle},
    },
    rust_connection::RustConnection,
};

use super::{Fault, Outcome, Server};

/// How long an app gets to paint what was covered.
const REPAINT_PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

/// Painting counts as done after this long without any.
const SETTLE: Duration = Duration::from_millis(40);

type Region<'a> = RegionWrapper<&'a RustConnection>;

pub struct Backing {
    pub(super) server: Arc<Server>,
    /// The window manager's frame around the window, or the window itself.
    pub(super) top: xproto::Window,
    /// Notes the painting since the buffer was made.
    damage: damage::Damage,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The window's size when the buffer was made; another size means another buffer.
    size: Option<(i32, i32)>,
    /// What has been neither in view nor painted, from the window's corner.
    unknown: Vec<Rectangle>,
}

fn unsupported(cause: impl Into<String>, hint: &str) -> Fault {
    Reason::Unsupported.error(cause, hint).into()
}

pub(super) fn rect(Rectangle { x, y, width, height }: Rectangle) -> Rect {
    Rect::new(x.into(), y.into(), width.into(), height.into())
}

fn rectangle(area: Rect) -> Rectangle {
    Rectangle { x: area.x as i16, y: area.y as i16, width: area.width as u16, height: area.height as u16 }
}

impl Server {
    pub(super) fn backing(self: &Arc<Self>, window: xproto::Window) -> Outcome<Arc<Backing>> {
        let mut top = window;
        while let Some(parent) = Some(self.conn.query_tree(top)?.reply()?.parent)
            .filter(|parent| ![self.root, NONE].contains(parent))
        {
            top = parent;
        }
        let mut backings = lock(&self.backings);
        backings.retain(|_, backing| backing.strong_count() > 0);
        if let Some(known) = backings.get(&top).and_then(|known| known.upgrade()) {
            return Ok(known);
        }
        self.enable_capture()?;
        let damage = self.conn.generate_id()?;
        self.conn.damage_create(damage, top, ReportLevel::NON_EMPTY)?.check()?;
        let backing = Arc::new(Backing { server: self.clone(), top, damage, state: Mutex::default() });
        backings.insert(top, Arc::downgrade(&backing));
        Ok(backing)
    }

    /// Each of these extensions refuses its requests until it has been told a version.
    fn enable_capture(&self) -> Outcome<()> {
        for name in [composite::X11_EXTENSION_NAME, damage::X11_EXTENSION_NAME, xfixes::X11_EXTENSION_NAME] {
            if self.conn.extension_information(name)?.is_none() {
                let cause = format!("the X server lacks the extension {name}, which pictures need");
                return Err(unsupported(cause, "Enable it in the server's configuration."));
            }
        }
        self.conn.xfixes_query_version(2, 0)?.discard_reply_and_errors();
        self.conn.damage_query_version(1, 1)?.discard_reply_and_errors();
        self.conn.composite_query_version(0, 2)?.discard_reply_and_errors();
        Ok(())
    }
}

impl Backing {
    /// Makes sure that the window has its buffer. Returns the window's box inside its border, and that border's width.
    pub(super) fn locate(&self) -> Outcome<(Rect, i32)> {
        let conn = &self.server.conn;
        let attributes = conn.get_window_attributes(self.top)?;
        let frame = conn.get_geometry(self.top)?;
        let attributes = attributes.reply()?;
        let frame = frame.reply()?;
        let mut state = lock(&self.state);
        if attributes.map_state != MapState::VIEWABLE {
            state.size = state.size.map(|_| (0, 0));
            return Err(unsupported(
                "the window is minimised or on another workspace",
                "Bring it onto the screen.",
            ));
        }
        let border = i32::from(frame.border_width);
        let inside = Rect::new(
            i32::from(frame.x) + border,
            i32::from(frame.y) + border,
            frame.width.into(),
            frame.height.into(),
        );
        if state.size != Some((inside.width, inside.height)) {
            if state.size.take().is_some() {
                conn.composite_unredirect_window(self.top, Redirect::AUTOMATIC)?.ignore_error();
            }
            *state = State { unknown: self.redirect(inside)?, size: Some((inside.width, inside.height)) };
        }
        Ok((inside, border))
    }

    /// Returns the part that the new buffer has no pixels of.
    fn redirect(&self, inside: Rect) -> Outcome<Vec<Rectangle>> {
        let conn = &self.server.conn;
        // Nothing may come to cover the window between these steps.
        let _grabbed = self.server.grab()?;
        let unknown = Region::create_region(conn, &[rectangle(inside.relative_to(inside))])?;
        let in_view = conn.generate_id()?;
        conn.composite_create_region_from_border_clip(in_view, self.top)?.check()?;
        let in_view = Region::for_region(conn, in_view);
        conn.xfixes_subtract_region(unknown.region(), in_view.region(), unknown.region())?;
        let unknown = if self.buffer()?.is_some() { Vec::new() } else { self.parts(&unknown)? };
        conn.damage_subtract(self.damage, NONE, NONE)?;
        conn.composite_redirect_window(self.top, Redirect::AUTOMATIC)?.check()?;
        Ok(unknown)
    }

    /// `None` unless the window is drawn off the screen.
    fn buffer(&self) -> Outcome<Option<PixmapWrapper<&RustConnection>>> {
        let conn = &self.server.conn;
        let pixmap = self.server.conn.generate_id()?;
        let named = conn.composite_name_window_pixmap(self.top, pixmap)?.check();
        Ok(named.ok().map(|()| PixmapWrapper::for_pixmap(conn, pixmap)))
    }

    fn parts(&self, region: &Region) -> Outcome<Vec<Rectangle>> {
        Ok(self.server.conn.xfixes_fetch_region(region.region())?.reply()?.rectangles)
    }

    /// The pixels of `area`, on the screen, once the app has painted them. `painter` answers pings for it.
    pub(super) fn painted(&self, area: Rect, painter: WindowId) -> Outcome<Image> {
        let (inside, border) = self.locate()?;
        let unpainted = self.await_repaint(area.relative_to(inside), painter)?;
        let mut image = self.pixels(&[area], inside.grown(border))?.swap_remove(0);
        unpainted.into_iter().for_each(|part| image.erase(rect(part).placed_in(inside)));
        Ok(image)
    }

    /// Returns what the app has still not painted.
    fn await_repaint(&self, wanted: Rect, painter: WindowId) -> Outcome<Vec<Rectangle>> {
        let conn = &self.server.conn;
        let mut state = lock(&self.state);
        let is_wanted = |part: &Rectangle| !rect(*part).intersection(wanted).is_empty();
        if !state.unknown.iter().any(is_wanted) {
            return Ok(Vec::new());
        }
        let region = |parts: &[Rectangle]| Region::create_region(conn, parts);
        let covered = region(&state.unknown)?;
        let unknown = region(&state.unknown)?;
        let painted = region(&[])?;
        // The server clears to the background at once; the app's own painting comes after its answer.
        let ping = self.server.ping(painter)?;
        let began = Instant::now();
        let mut quiet_since = Instant::now();
        loop {
            conn.damage_subtract(self.damage, NONE, painted.region())?;
            conn.xfixes_intersect_region(painted.region(), covered.region(), painted.region())?;
            conn.xfixes_subtract_region(unknown.region(), painted.region(), unknown.region())?;
            let is_behind = ping.as_ref().is_some_and(|(number, pongs)| *pongs.borrow() < *number);
            if is_behind || !self.parts(&painted)?.is_empty() {
                quiet_since = Instant::now();
            }
            state.unknown = self.parts(&unknown)?;
            let is_done = !state.unknown.iter().any(is_wanted) && quiet_since.elapsed() >= SETTLE;
            if is_done || began.elapsed() >= REPAINT_PATIENCE {
                return Ok(state.unknown.clone());
            }
            sleep(POLL);
        }
    }

    /// The buffer as it is. It lies at `outer`, which includes the window's border.
    pub(super) fn pixels(&self, areas: &[Rect], outer: Rect) -> Outcome<Vec<Image>> {
        let conn = &self.server.conn;
        let buffer = self.buffer()?.ok_or_else(|| Reason::FocusDrift.drift("the window has closed"))?;
        let ask = |area: &Rect| {
            let Rectangle { x, y, width, height } = rectangle(area.relative_to(outer));
            conn.get_image(ImageFormat::Z_PIXMAP, buffer.pixmap(), x, y, width, height, !0)
        };
        let (asked, mut images) = (areas.iter().map(ask).collect::<Result<Vec<_>, _>>()?, Vec::new());
        for (area, asked) in areas.iter().zip(asked) {
            let reply = asked.reply().map_err(|_| {
                Reason::SceneDrift.error("the window moved while its picture was taken", "Try again.")
            })?;
            if ![24, 32].contains(&reply.depth) || conn.setup().image_byte_order != ImageOrder::LSB_FIRST {
                return Err(unsupported(
                    "pictures need a display with 8 bits for each colour",
                    "Use depth 24.",
                ));
            }
            let pixels =
                reply.data.as_chunks().0.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect();
            images.push(
                Image::new(*area, pixels)
                    .ok_or_else(|| Error::internal("the X server's picture has another size"))?,
            );
        }
        Ok(images)
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        // Both fail harmlessly if the window has closed.
        let conn = &self.server.conn;
        if lock(&self.state).size.is_some() {
            let _ = conn
                .composite_unredirect_window(self.top, Redirect::AUTOMATIC)
                .map(|undone| undone.ignore_error());
        }
        let _ = conn.damage_destroy(self.damage).map(|undone| undone.ignore_error());
        let _ = conn.flush();
    }
}
