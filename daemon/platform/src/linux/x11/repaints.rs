//! Which of a window's pixels have changed.
//!
//! The server says what was drawn on. Toolkits draw far more than changes, so those parts are compared
//! with a copy of the window.

use std::sync::Arc;

use foreclick_core::{desktop::WindowId, geometry::Rect, image::Image};
use x11rb::{
    NONE,
    connection::Connection,
    protocol::{
        damage::{self, ConnectionExt as _, ReportLevel},
        xfixes::{ConnectionExt as _, RegionWrapper},
    },
};

use super::{
    Outcome, Server,
    backing::{Backing, rect},
    windows::native,
};
use crate::linux::camera::check_size;

/// More parts than this are fetched as one.
const MAX_PARTS: usize = 32;

pub struct Repaints {
    backing: Arc<Backing>,
    damage: damage::Damage,
    area: Rect,
    /// Taken only once something has been drawn.
    copy: Option<Image>,
}

impl Server {
    /// `area` is where the window is, and stays.
    pub fn watch_repaints(self: &Arc<Self>, id: WindowId, area: Rect) -> Outcome<Repaints> {
        check_size(area)?;
        let backing = self.backing(native(id))?;
        let damage = self.conn.generate_id()?;
        backing.locate()?;
        self.conn.damage_create(damage, backing.top, ReportLevel::NON_EMPTY)?.check()?;
        self.conn.damage_subtract(damage, NONE, NONE)?;
        Ok(Repaints { backing, damage, area, copy: None })
    }
}

impl Repaints {
    /// Boxes around everything that has changed since the last call.
    pub fn take(&mut self) -> Outcome<Vec<Rect>> {
        let conn = &self.backing.server.conn;
        let region = RegionWrapper::create_region(conn, &[])?;
        conn.damage_subtract(self.damage, NONE, region.region())?;
        let (drawn, (inside, border)) = (conn.xfixes_fetch_region(region.region())?, self.backing.locate()?);
        let drawn = drawn
            .reply()?
            .rectangles
            .into_iter()
            .map(|part| rect(part).placed_in(inside).intersection(self.area));
        let mut drawn: Vec<Rect> = drawn.filter(|part| !part.is_empty()).collect();
        if drawn.len() > MAX_PARTS {
            drawn = drawn.into_iter().reduce(Rect::joined).into_iter().collect();
        }
        match &mut self.copy {
            _ if drawn.is_empty() => Ok(drawn),
            Some(copy) => Ok(self
                .backing
                .pixels(&drawn, inside.grown(border))?
                .iter()
                .flat_map(|part| copy.update(part))
                .collect()),
            None => {
                self.copy = self.backing.pixels(&[self.area], inside.grown(border))?.pop();
                Ok(drawn)
            }
        }
    }
}

impl Drop for Repaints {
    fn drop(&mut self) {
        let _ = self.backing.server.conn.damage_destroy(self.damage).map(|undone| undone.ignore_error());
    }
}
