//! Finds controls in pixels, the same way on every system. Only the reading of a line of text is a system's own.
//!
//! An OCR engine that is given a whole window is slow, and loses text to borders and dark themes. So the
//! window is first cut into lines, and each is read clean, enlarged, and once.

mod controls;
mod icons;
mod layout;
mod lines;
mod plane;
#[cfg(any(test, not(target_os = "linux")))]
pub mod sheet;
mod signs;
#[cfg(target_os = "linux")]
pub mod tesseract;

use std::{
    collections::{HashMap, VecDeque},
    hash::{BuildHasher, RandomState},
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use foreclick_core::{
    Error, Reason, Result,
    config::Icon,
    geometry::Rect,
    image::Image,
    lock,
    ports::{Detection, Diagnosable, Vision},
};

pub use plane::Plane;

const MAX_LINES: usize = 800;
const MAX_REMEMBERED_LINES: usize = 4_000;
const MAX_REMEMBERED_PICTURES: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub text: String,
    /// From 0 to 1.
    pub confidence: f64,
}

#[async_trait]
pub trait LineReader: Diagnosable {
    /// One reading for each line, which is dark on light with a margin.
    async fn read(&self, lines: &[Plane]) -> Result<Vec<Reading>>;
}

pub struct PixelReader<R> {
    reader: R,
    /// With a random key, so that no app can make two pictures that pass for each other.
    hasher: RandomState,
    lines: Mutex<HashMap<u64, Reading>>,
    pictures: Mutex<VecDeque<(u64, Vec<Detection>)>>,
    /// Reading takes every core.
    turn: tokio::sync::Mutex<()>,
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)
}

impl<R: LineReader> PixelReader<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            hasher: RandomState::new(),
            lines: Mutex::default(),
            pictures: Mutex::default(),
            turn: Default::default(),
        }
    }

    /// Boxes are from the picture's corner.
    async fn read_picture(&self, image: Arc<Image>, known: Vec<Rect>) -> Result<Vec<Detection>> {
        let (layout, areas, crops) = off_thread(move || {
            let layout = layout::Layout::of(Plane::of(&image));
            let is_known = |area: &Rect| known.iter().any(|known| known.grown(2).contains(area.center()));
            let areas: Vec<Rect> =
                lines::group(&layout.glyphs).into_iter().filter(|area| !is_known(area)).collect();
            let crops: Vec<Plane> =
                areas.iter().take(MAX_LINES).map(|area| layout.plane.dark_on_light(*area)).collect();
            (layout, areas, crops)
        })
        .await?;
        if areas.len() > MAX_LINES {
            return Err(Reason::LimitExceeded.error(
                format!("OCR is left out, as there are more than {MAX_LINES} pieces of text"),
                "Make the window smaller.",
            ));
        }
        let readings = self.read_lines(crops).await?;
        Ok(controls::marks(&layout, areas.into_iter().zip(readings).collect()))
    }

    async fn read_lines(&self, crops: Vec<Plane>) -> Result<Vec<Reading>> {
        let _turn = self.turn.lock().await;
        let keys: Vec<u64> = crops.iter().map(|crop| self.hasher.hash_one(crop)).collect();
        let unread: HashMap<u64, Plane> = {
            let mut lines = lock(&self.lines);
            if lines.len() > MAX_REMEMBERED_LINES {
                lines.clear();
            }
            keys.iter().copied().zip(crops).filter(|(key, _)| !lines.contains_key(key)).collect()
        };
        if !unread.is_empty() {
            let (unread, enlarged): (Vec<u64>, Vec<Plane>) =
                off_thread(|| unread.into_iter().map(|(key, crop)| (key, crop.enlarged())).unzip()).await?;
            let readings = self.reader.read(&enlarged).await?;
            lock(&self.lines).extend(unread.into_iter().zip(readings));
        }
        let lines = lock(&self.lines);
        Ok(keys.iter().map(|key| lines.get(key).cloned().unwrap_or_default()).collect())
    }
}

fn placed(marks: Vec<Detection>, picture: Rect) -> Vec<Detection> {
    marks.into_iter().map(|mark| Detection { bounds: mark.bounds.placed_in(picture), ..mark }).collect()
}

#[async_trait]
impl<R: LineReader> Diagnosable for PixelReader<R> {
    async fn diagnose(&self) -> Result<String> {
        self.reader.diagnose().await
    }
}

#[async_trait]
impl<R: LineReader> Vision for PixelReader<R> {
    async fn read_text(&self, image: Arc<Image>, known: Vec<Rect>) -> Result<Vec<Detection>> {
        let bounds = image.bounds();
        let known: Vec<Rect> = known.into_iter().map(|area| area.relative_to(bounds)).collect();
        let key = self.hasher.hash_one((bounds.width, image.pixels().as_flattened(), &known));
        if let Some((_, marks)) = lock(&self.pictures).iter().find(|(seen, _)| *seen == key) {
            return Ok(placed(marks.clone(), bounds));
        }
        let marks = self.read_picture(image, known).await?;
        let mut pictures = lock(&self.pictures);
        pictures.truncate(MAX_REMEMBERED_PICTURES - 1);
        pictures.push_front((key, marks.clone()));
        Ok(placed(marks, bounds))
    }

    async fn find_icon(&self, image: Arc<Image>, icon: &Icon) -> Result<Vec<Detection>> {
        let (bounds, icon) = (image.bounds(), icon.clone());
        Ok(placed(off_thread(move || icons::find(&Plane::of(&image), &icon)).await??, bounds))
    }
}
