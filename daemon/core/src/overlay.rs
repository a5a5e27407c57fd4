//! What is on the overlay: each session's outlines, or else the one thing being asked or done.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use crate::{
    Error, Result,
    desktop::Window,
    geometry::Rect,
    image::Image,
    lock,
    ports::{Camera, Highlights, Outline, OverlayDriver, Tone},
};

#[derive(Default)]
struct Layers {
    outlines: Vec<(String, Vec<Outline>)>,
    /// Hides everything else, so that no other outline can be taken for the one in question.
    spotlight: Option<(String, Highlights)>,
}

pub(crate) struct Overlay {
    driver: Arc<dyn OverlayDriver>,
    layers: Mutex<Layers>,
    /// Keeps an older frame from being painted over a newer one.
    painting: tokio::sync::Mutex<()>,
}

impl Overlay {
    pub fn new(driver: Arc<dyn OverlayDriver>) -> Self {
        Self { driver, layers: Mutex::default(), painting: tokio::sync::Mutex::default() }
    }

    pub async fn add(&self, owner: &str, outlines: Vec<Outline>) -> Result<()> {
        lock(&self.layers).outlines.push((owner.to_owned(), outlines));
        self.paint().await
    }

    pub async fn spotlight(&self, owner: &str, highlights: Highlights) -> Result<()> {
        lock(&self.layers).spotlight = Some((owner.to_owned(), highlights));
        self.paint().await
    }

    /// Ends the spotlight, and leaves the owner with only the outline that was chosen.
    pub async fn dim(&self, owner: &str) {
        {
            let mut layers = lock(&self.layers);
            let Some((_, mut last)) = layers.spotlight.take_if(|(id, _)| id == owner) else { return };
            last.outlines.retain(|outline| outline.tone != Tone::Candidate);
            if let Some((_, outlines)) = layers.outlines.iter_mut().find(|(id, _)| id == owner) {
                *outlines = last.outlines;
            }
        }
        let _ = self.paint().await;
    }

    pub async fn remove(&self, owner: &str) {
        {
            let mut layers = lock(&self.layers);
            layers.outlines.retain(|(id, _)| id != owner);
            layers.spotlight.take_if(|(id, _)| id == owner);
        }
        // An overlay that cannot paint has been killed, so it shows nothing either.
        let _ = self.paint().await;
    }

    async fn paint(&self) -> Result<()> {
        let _painting = self.painting.lock().await;
        match self.highlights() {
            nothing if nothing == Highlights::default() => self.driver.clear_highlights().await,
            highlights => self.driver.show_highlights(highlights).await,
        }
    }

    fn highlights(&self) -> Highlights {
        let layers = lock(&self.layers);
        let outlines = || layers.outlines.iter().flat_map(|(_, outlines)| outlines.clone()).collect();
        let spotlight = layers.spotlight.as_ref().map(|(_, highlights)| highlights.clone());
        spotlight.unwrap_or_else(|| Highlights { outlines: outlines(), ..Highlights::default() })
    }
}

/// A camera for which the overlay blinks, if it would be in the picture.
pub(crate) struct OverlayHidingCamera {
    pub camera: Arc<dyn Camera>,
    pub overlay: Arc<Overlay>,
}

#[async_trait]
impl Camera for OverlayHidingCamera {
    async fn capture(&self, window: &Window) -> Result<Image> {
        if !self.sees_the_overlay() {
            return self.camera.capture(window).await;
        }
        let camera = self.camera.clone();
        let overlay = self.overlay.clone();
        let window = window.clone();
        // A caller that gives up must not leave a question without its caption.
        tokio::spawn(async move {
            let _painting = overlay.painting.lock().await;
            // An overlay that cannot paint has been killed, so it shows nothing either.
            let _ = overlay.driver.clear_highlights().await;
            let image = camera.capture(&window).await;
            match overlay.highlights() {
                nothing if nothing == Highlights::default() => image,
                highlights => overlay.driver.show_highlights(highlights).await.and(image),
            }
        })
        .await
        .map_err(Error::internal)?
    }

    async fn capture_part(&self, window: &Window, area: Rect) -> Result<Image> {
        if self.sees_the_overlay() {
            return self.capture(window).await;
        }
        self.camera.capture_part(window, area).await
    }

    fn sees_the_overlay(&self) -> bool {
        self.camera.sees_the_overlay()
    }
}
