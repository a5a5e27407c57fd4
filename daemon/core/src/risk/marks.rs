//! A toolkit's own mark for a destructive action. No accessibility interface tells of it, but all paint it red.

use std::collections::HashMap;

use crate::{
    geometry::Rect,
    image::{Color, Image},
};

/// How far a pixel must be from the background to be part of the label.
const CONTRAST: u8 = 64;
const MIN_LABEL_PIXELS: usize = 12;

/// Whether the button at `bounds` is red, or has a red label.
pub fn is_painted_as_destructive(picture: &Image, bounds: Rect) -> bool {
    // Without its border, and the ring of the focus.
    let inset = bounds.width.min(bounds.height) / 6;
    let inside =
        Rect::new(bounds.x + inset, bounds.y + inset, bounds.width - 2 * inset, bounds.height - 2 * inset);
    let mut counts: HashMap<Color, usize> = HashMap::new();
    for pixel in picture.colors(inside) {
        *counts.entry(pixel).or_default() += 1;
    }
    let Some((&background, _)) = counts.iter().max_by_key(|(color, count)| (**count, **color)) else {
        return false;
    };
    let count = |is_wanted: &dyn Fn(Color) -> bool| -> usize {
        counts.iter().filter(|(color, _)| is_wanted(**color)).map(|(_, count)| count).sum()
    };
    let is_label = |color: Color| (0..3).any(|part| color[part].abs_diff(background[part]) >= CONTRAST);
    let red_label = count(&|color| is_label(color) && is_red(color));
    2 * count(&is_red) > count(&|_| true)
        || (red_label >= MIN_LABEL_PIXELS && 3 * red_label > 2 * count(&is_label))
}

/// Within about 12° of red's hue, which leaves out Ubuntu's orange.
fn is_red(color: Color) -> bool {
    let [red, green, blue] = color.map(i32::from);
    let chroma = red - green.min(blue);
    chroma >= 50 && 5 * (green - blue).abs() <= chroma
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_marked(background: Color, label: Color) -> bool {
        let bounds = Rect::new(10, 10, 80, 30);
        let is_label = |at: usize| (12..18).contains(&(at / 80)) && (20..60).contains(&(at % 80));
        let pixels = (0..80 * 30).map(|at| if is_label(at) { label } else { background }).collect();
        is_painted_as_destructive(&Image::new(bounds, pixels).unwrap(), bounds)
    }

    #[test]
    fn the_reds_of_common_themes_count_and_their_accents_do_not() {
        let white = [255; 3];
        // Adwaita, Bootstrap, MUI and Ant Design.
        for red in [[0xe0, 0x1b, 0x24], [0xdc, 0x35, 0x45], [0xd3, 0x2f, 0x2f], [0xff, 0x4d, 0x4f]] {
            assert!(is_marked(red, white) && is_marked(white, red) && is_marked([0x24; 3], red), "{red:?}");
        }
        for other in
            [[0x35, 0x84, 0xe4], [0xe9, 0x54, 0x20], [0x2e; 3], [0xe9, 0x1e, 0x63], [0x26, 0xa2, 0x69]]
        {
            assert!(!is_marked(other, white) && !is_marked(white, other), "{other:?}");
        }
    }
}
