use std::sync::Arc;

use async_trait::async_trait;
use foreclick_core::{
    Result,
    desktop::{Ancestry, Desktop, Surface, Window},
    geometry::Point,
    ports::{Diagnosable, FocusProbe},
};

use super::{atspi::Toolkit, display::Listing, finder::Finder, process, unlisted};

pub struct Focus(pub Arc<Finder>);

#[async_trait]
impl Diagnosable for Focus {
    async fn diagnose(&self) -> Result<String> {
        let system = self.0.display.run(|system| system.describe()).await?;
        Ok(format!("{system}, with {} windows", self.desktop().await?.windows.len()))
    }
}

#[async_trait]
impl FocusProbe for Focus {
    async fn desktop(&self) -> Result<Desktop> {
        let Some(Listing { mut desktop, maybe_modal }) =
            self.0.display.run(|system| system.windows()).await?
        else {
            return unlisted::desktop(&self.0.bus).await;
        };
        for window in desktop.windows.iter_mut().filter(|window| maybe_modal.contains(&window.id)) {
            window.modal = unlisted::is_modal(&self.0, window).await;
        }
        Ok(desktop)
    }

    async fn surface_at(&self, point: Point) -> Result<Surface> {
        self.0.display.run(move |system| system.surface_at(point)).await
    }

    async fn is_pointer_grabbed(&self) -> Result<bool> {
        Ok(self.0.display.on_x11(|server| server.is_pointer_grabbed()).await? == Some(true))
    }

    async fn do_lists_take_a_click(&self, window: &Window) -> Result<bool> {
        // No compositor tells of a grab, and nearly every popup there has one.
        if self.0.display.is_wayland() {
            return Ok(true);
        }
        Ok(self.0.frame_now(window).await?.is_some_and(|frame| frame.app.toolkit == Toolkit::Gecko))
    }

    fn ancestry(&self, pid: u32) -> Ancestry {
        process::ancestry(pid)
    }
}
