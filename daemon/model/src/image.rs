//! A part of the screen, in pixels.

use std::collections::BTreeMap;

use crate::geometry::Rect;

/// Red, green and blue.
pub type Color = [u8; 3];

/// What stands in for pixels that are unknown or withheld.
pub const BLANK: Color = [0x8a, 0x90, 0x9c];

#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    bounds: Rect,
    /// Row by row.
    pixels: Vec<Color>,
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Image").field(&self.bounds).finish()
    }
}

impl Image {
    pub fn blank(bounds: Rect) -> Self {
        Self { bounds, pixels: [BLANK].repeat(bounds.area() as usize) }
    }

    /// `None` unless there is one pixel for each place in `bounds`.
    pub fn new(bounds: Rect, pixels: Vec<Color>) -> Option<Self> {
        (pixels.len() as i64 == bounds.area()).then_some(Self { bounds, pixels })
    }

    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    pub fn pixels(&self) -> &[Color] {
        &self.pixels
    }

    /// Where each row of `area`, which lies within the image, is in `pixels`.
    fn rows(&self, area: Rect) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let bounds = self.bounds;
        (area.y..area.bottom()).filter(move |_| !area.is_empty()).map(move |y| {
            let start = (y - bounds.y) as usize * bounds.width as usize + (area.x - bounds.x) as usize;
            start..start + area.width as usize
        })
    }

    pub fn erase(&mut self, area: Rect) {
        self.fill(area, BLANK);
    }

    pub fn fill(&mut self, area: Rect, color: Color) {
        for row in self.rows(area.intersection(self.bounds)) {
            self.pixels[row].fill(color);
        }
    }

    /// What it lacks of `area` is blank.
    pub fn cropped(&self, area: Rect) -> Self {
        let mut part = Self::blank(area);
        part.paste(self);
        part
    }

    /// With a square of `times` by `times` for each pixel, and its corner at 0,0.
    pub fn enlarged(&self, times: usize) -> Self {
        let widen = |row: std::ops::Range<usize>| -> Vec<Color> {
            self.pixels[row].iter().flat_map(|pixel| std::iter::repeat_n(*pixel, times)).collect()
        };
        Self {
            bounds: Rect::new(0, 0, self.bounds.width * times as i32, self.bounds.height * times as i32),
            pixels: self.rows(self.bounds).flat_map(|row| widen(row).repeat(times)).collect(),
        }
    }

    /// Each pixel is the mean of a square of `times` by `times`. The corner of the result is at 0, 0.
    pub fn shrunk(&self, times: i32) -> Self {
        let bounds = Rect::new(0, 0, self.bounds.width / times, self.bounds.height / times);
        let mean = |(x, y): (i32, i32)| {
            let square = Rect::new(x * times, y * times, times, times).placed_in(self.bounds);
            let add = |sum: [i32; 3], color: Color| [0, 1, 2].map(|it| sum[it] + i32::from(color[it]));
            self.colors(square).fold([0; 3], add).map(|sum| (sum / (times * times)) as u8)
        };
        let places = (0..bounds.height).flat_map(|y| (0..bounds.width).map(move |x| (x, y)));
        Self { bounds, pixels: places.map(mean).collect() }
    }

    pub fn paste(&mut self, other: &Self) {
        let shared = other.bounds.intersection(self.bounds);
        for (to, from) in self.rows(shared).zip(other.rows(shared)) {
            self.pixels[to].copy_from_slice(&other.pixels[from]);
        }
    }

    /// Each pixel in the part of `area` that the image has.
    pub fn colors(&self, area: Rect) -> impl Iterator<Item = Color> {
        self.rows(area.intersection(self.bounds)).flat_map(|row| self.pixels[row].iter().copied())
    }

    /// The brightness of each pixel in the part of `area` that the image has.
    pub fn grey(&self, area: Rect) -> Vec<u8> {
        let area = area.intersection(self.bounds);
        let mut shades = Vec::with_capacity(area.area() as usize);
        for row in self.rows(area) {
            shades.extend(self.pixels[row].iter().map(|pixel| brightness(*pixel)));
        }
        shades
    }

    /// Whether `area` is all of one colour. What is outside the image, or unknown, is not.
    pub fn is_plain(&self, area: Rect) -> bool {
        let mut pixels = self.rows(area).flat_map(|row| &self.pixels[row]);
        self.bounds.holds(area)
            && pixels.next().is_some_and(|first| *first != BLANK && pixels.all(|pixel| pixel == first))
    }

    /// Takes in a newer picture of a part of this one, and returns small boxes around what differs.
    pub fn update(&mut self, newer: &Self) -> Vec<Rect> {
        const TILE: usize = 32;
        let shared = newer.bounds.intersection(self.bounds);
        let mut tiles = BTreeMap::<(usize, usize), Rect>::new();
        for (line, (own, new)) in self.rows(shared).zip(newer.rows(shared)).enumerate() {
            let (own, new) = (&mut self.pixels[own], &newer.pixels[new]);
            if own.as_flattened() == new.as_flattened() {
                continue;
            }
            for (column, _) in own.iter().zip(new).enumerate().filter(|(_, (was, now))| was != now) {
                let dot = Rect::new(column as i32, line as i32, 1, 1).placed_in(shared);
                tiles
                    .entry((line / TILE, column / TILE))
                    .and_modify(|tile| *tile = tile.joined(dot))
                    .or_insert(dot);
            }
            own.copy_from_slice(new);
        }
        tiles.into_values().collect()
    }
}

pub fn brightness([red, green, blue]: Color) -> u8 {
    ((77 * u32::from(red) + 150 * u32::from(green) + 29 * u32::from(blue)) >> 8) as u8
}

/// The most common shade.
pub fn ground(shades: impl IntoIterator<Item = u8>) -> u8 {
    let mut counts = [0_u32; 256];
    shades.into_iter().for_each(|shade| counts[usize::from(shade)] += 1);
    (0..=255).max_by_key(|shade| counts[usize::from(*shade)]).unwrap_or(0)
}

/// The shapes in a part of a window, apart from their colours, which change under the pointer or with the focus.
#[derive(Clone, Debug, PartialEq)]
pub struct Fingerprint {
    /// From the window's corner.
    area: Rect,
    /// How far each pixel is from the ground, with the farthest as 255.
    ink: Vec<u8>,
    contrast: u8,
}

impl Fingerprint {
    /// An edge's smoothing changes by less than this with its colours, and any stroke by more.
    const TOLERANCE: u8 = 80;
    const CARET_WIDTH: usize = 3;

    pub fn of(image: &Image, area: Rect, window: Rect) -> Self {
        let (area, shades) = (area.intersection(image.bounds), image.grey(area));
        let ground = ground(shades.iter().copied());
        let contrast = shades.iter().map(|shade| shade.abs_diff(ground)).max().unwrap_or(0);
        let ink = shades
            .iter()
            .map(|shade| (u32::from(shade.abs_diff(ground)) * 255 / u32::from(contrast.max(32))) as u8);
        Self { area: area.relative_to(window), ink: ink.collect(), contrast }
    }

    pub fn footprint(&self) -> usize {
        size_of::<Self>() + self.ink.len()
    }

    /// Whether its strokes are still there, whatever is drawn beside them. A caret and smoothing may take a tenth.
    pub fn has_kept_its_strokes(&self, image: &Image, window: Rect) -> bool {
        let now = Self::of(image, self.area.placed_in(window), window);
        let strokes = self.ink.iter().zip(&now.ink).filter(|(was, _)| **was > Self::TOLERANCE);
        let lost = strokes.clone().filter(|(was, now)| was.saturating_sub(**now) > Self::TOLERANCE);
        now.area == self.area && 10 * lost.count() < strokes.count()
    }

    /// False if any stroke has come or gone, or if it has faded as a disabled control does.
    pub fn is_still(&self, image: &Image, window: Rect, may_have_caret: bool) -> bool {
        let now = Self::of(image, self.area.placed_in(window), window);
        let differing = self
            .ink
            .iter()
            .zip(&now.ink)
            .enumerate()
            .filter(|(_, (was, now))| was.abs_diff(**now) > Self::TOLERANCE);
        let columns = differing.map(|(index, _)| index % self.area.width as usize);
        let is_unfaded = 5 * u32::from(now.contrast) >= 3 * u32::from(self.contrast);
        now.area == self.area
            && match columns.clone().min().zip(columns.max()) {
                None => is_unfaded,
                Some((first, last)) => may_have_caret && last - first < Self::CARET_WIDTH,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasting_and_erasing_stay_within_the_image() {
        let mut image = Image::blank(Rect::new(-1, 10, 3, 2));
        image.paste(&Image::new(Rect::new(0, 9, 3, 3), (0..9).map(|shade| [shade; 3]).collect()).unwrap());
        image.erase(Rect::new(1, 11, 50, 50));
        image.erase(Rect::new(90, 10, 5, 5));
        assert_eq!(image.pixels(), [BLANK, [3; 3], [4; 3], BLANK, [6; 3], BLANK]);
    }

    /// `#` is ink.
    fn drawn(at: Rect, line: &str, ground: u8, ink: u8) -> Image {
        Image::new(at, line.bytes().map(|dot| [if dot == b'#' { ink } else { ground }; 3]).collect()).unwrap()
    }

    #[test]
    fn a_look_outlasts_a_move_and_new_colours_but_not_a_new_stroke() {
        let (here, there) = (Rect::new(0, 0, 12, 1), Rect::new(50, 70, 12, 1));
        let look = Fingerprint::of(&drawn(here, ".#..##......", 217, 0), here, here);
        for (line, ground, ink, with_caret, expected) in [
            (".#..##......", 236, 0, false, true),
            (".#..##......", 30, 255, false, true),
            (".#..##......", 217, 163, false, false),
            (".#..##.#....", 217, 0, false, false),
            (".#..##.#....", 217, 0, true, true),
            (".#..##.#..#.", 217, 0, true, false),
        ] {
            assert_eq!(
                look.is_still(&drawn(there, line, ground, ink), there, with_caret),
                expected,
                "{line} {ink}"
            );
        }
    }

    #[test]
    fn a_caret_or_a_frame_leaves_a_text_its_strokes() {
        let at = Rect::new(0, 0, 30, 1);
        let look = Fingerprint::of(&drawn(at, "....####..####..####..........", 217, 0), at, at);
        for (line, expected) in [
            ("#...####..#.##..####.........#", true),
            ("....####........####..........", false),
            ("..............................", false),
        ] {
            assert_eq!(look.has_kept_its_strokes(&drawn(at, line, 217, 0), at), expected, "{line}");
        }
    }

    #[test]
    fn an_update_names_what_differs_once() {
        let at = Rect::new(5, 5, 6, 1);
        let (mut image, newer) = (drawn(at, "#.....", 9, 0), drawn(at, "#.#.#.", 9, 0));
        assert_eq!((image.update(&newer), image.update(&newer)), (vec![Rect::new(7, 5, 3, 1)], vec![]));
    }
}
