//! A window's own pixels, even where other windows or the overlay cover it.

use std::{sync::Arc, time::Duration};

use foreclick_core::{
    desktop::{Window, WindowId},
    geometry::Rect,
    image::Image,
};

use super::{Outcome, Server, windows::native};
use crate::linux::camera::check_size;

/// A new buffer has to wait for the app to paint what the outline covers, so one is kept for the next picture.
const LINGER: Duration = Duration::from_secs(5);

impl Server {
    pub fn capture(self: &Arc<Self>, window: &Window) -> Outcome<Image> {
        let whole = window.menus.iter().copied().fold(window.bounds, Rect::joined);
        check_size(whole)?;
        let own = self.own_pixels(window.id, window.bounds)?;
        if !window.menu_open() {
            return Ok(own);
        }
        let mut image = Image::blank(whole);
        image.paste(&own);
        for menu in self.menus()?.into_iter().filter(|menu| window.menus.contains(&menu.bounds)) {
            image.paste(&self.backing(menu.id)?.painted(menu.bounds, window.id)?);
        }
        Ok(image)
    }

    /// Without its menus. `area` lies within the window.
    pub fn own_pixels(self: &Arc<Self>, id: WindowId, area: Rect) -> Outcome<Image> {
        check_size(area)?;
        let backing = self.backing(native(id))?;
        let image = backing.painted(area, id)?;
        tokio::spawn(async move {
            tokio::time::sleep(LINGER).await;
            drop(backing);
        });
        Ok(image)
    }
}
