//! From a compositor's buffers to pictures with one pixel for each unit of its layout.

use foreclick_core::{
    geometry::Rect,
    image::{Color, Image},
};

/// Four bytes for each pixel.
pub struct Buffer<'a> {
    pub bytes: &'a [u8],
    pub width: usize,
    pub height: usize,
    pub stride: usize,
    pub is_blue_first: bool,
    pub is_upside_down: bool,
}

impl Buffer<'_> {
    fn at(&self, x: usize, y: usize) -> Color {
        let row = if self.is_upside_down { self.height - 1 - y } else { y };
        let bytes = &self.bytes[row * self.stride + 4 * x..];
        if self.is_blue_first { [bytes[2], bytes[1], bytes[0]] } else { [bytes[0], bytes[1], bytes[2]] }
    }

    /// The part of it that `wanted` is, if all of it shows `shown`. `None` if its numbers do not add up.
    pub fn to_image(&self, shown: Rect, wanted: Rect) -> Option<Image> {
        let is_sound = self.width * self.height > 0
            && self.stride >= 4 * self.width
            && self.bytes.len() >= self.stride * self.height;
        let area = Some(wanted.intersection(shown)).filter(|area| is_sound && !area.is_empty())?;
        let span = |at: i32, units: i32, pixels: usize| {
            let start = at as usize * pixels / units as usize;
            start..((at + 1) as usize * pixels / units as usize).max(start + 1)
        };
        let mut pixels = Vec::with_capacity(area.area() as usize);
        for y in area.y - shown.y..area.bottom() - shown.y {
            let rows = span(y, shown.height, self.height);
            for x in area.x - shown.x..area.right() - shown.x {
                let columns = span(x, shown.width, self.width);
                let mut sums = [0; 3];
                for pixel in rows.clone().flat_map(|y| columns.clone().map(move |x| self.at(x, y))) {
                    sums = [0, 1, 2].map(|channel| sums[channel] + usize::from(pixel[channel]));
                }
                pixels.push(sums.map(|sum| (sum / (rows.len() * columns.len())) as u8));
            }
        }
        Image::new(area, pixels)
    }
}

pub fn cut(image: &Image, area: Rect) -> Image {
    let mut part = Image::blank(area.intersection(image.bounds()));
    part.paste(image);
    part
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_at_scale_two_is_averaged_and_a_short_one_refused() {
        let bytes: Vec<u8> =
            [0, 4, 100, 100, 8, 12, 100, 100].into_iter().flat_map(|blue| [blue, 0, 9, 255]).collect();
        let buffer = Buffer {
            bytes: &bytes,
            width: 4,
            height: 2,
            stride: 16,
            is_blue_first: true,
            is_upside_down: false,
        };
        let shown = Rect::new(10, 5, 2, 1);
        assert_eq!(
            buffer.to_image(shown, Rect::new(0, 0, 99, 99)).unwrap().pixels(),
            [[9, 0, 6], [9, 0, 100]]
        );
        assert_eq!(buffer.to_image(shown, Rect::new(11, 5, 1, 1)).unwrap().pixels(), [[9, 0, 100]]);
        assert!(Buffer { height: 3, ..buffer }.to_image(shown, shown).is_none());
    }
}
