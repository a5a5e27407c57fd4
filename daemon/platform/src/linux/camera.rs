use std::sync::Arc;

use async_trait::async_trait;
use foreclick_core::{Reason, Result, desktop::Window, geometry::Rect, image::Image, ports::Camera};

use super::display::Display;

/// An 8K screen.
const MAX_PIXELS: i64 = 7_680 * 4_320;

pub fn check_size(area: Rect) -> Result<()> {
    if area.area() > MAX_PIXELS {
        return Err(Reason::LimitExceeded.error("the window is larger than an 8K screen", "Make it smaller."));
    }
    Ok(())
}

pub struct Capture(pub Arc<Display>);

#[async_trait]
impl Camera for Capture {
    async fn capture(&self, window: &Window) -> Result<Image> {
        let window = window.clone();
        self.0.run(move |system| system.capture(&window)).await
    }

    async fn capture_part(&self, window: &Window, area: Rect) -> Result<Image> {
        let (id, part) = (window.id, area.intersection(window.bounds));
        if !(window.menu_open() || part.is_empty())
            && let Some(image) = self.0.on_x11(move |server| server.own_pixels(id, part)).await?
        {
            return Ok(image);
        }
        self.capture(window).await
    }

    fn sees_the_overlay(&self) -> bool {
        self.0.is_wayland()
    }
}
