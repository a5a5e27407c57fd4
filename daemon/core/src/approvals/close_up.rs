//! The picture that a question shows of a target on another desktop.

use crate::{
    geometry::Rect,
    image::Image,
    ports::{CloseUp, Outline, Tone},
};

/// What fits in the caption.
const WIDTH: i32 = 470;
const HEIGHT: i32 = 220;

/// How much of the window shows round the outlines, at least.
const MARGIN: i32 = 24;

impl CloseUp {
    /// The part of the window round the outlines. It is shrunk only if they would not fit.
    pub(super) fn of(window: &Image, outlines: &[Outline]) -> Option<Self> {
        let whole = window.bounds();
        let in_view = outlines.iter().map(|it| it.bounds.intersection(whole)).filter(|it| !it.is_empty());
        let wanted = in_view.reduce(Rect::joined)?;
        let times = |length: i32, most: i32, room: i32| (most.min(length + 2 * MARGIN) + room - 1) / room;
        let times = times(wanted.width, whole.width, WIDTH).max(times(wanted.height, whole.height, HEIGHT));
        let (width, height) = (whole.width.min(times * WIDTH), whole.height.min(times * HEIGHT));
        let x = (wanted.center().x - width / 2).clamp(whole.x, whole.right() - width);
        let y = (wanted.center().y - height / 2).clamp(whole.y, whole.bottom() - height);
        let part = Rect::new(x, y, width, height);
        let has_rivals = outlines.iter().any(|it| it.tone == Tone::Candidate);
        let placed = |outline: &Outline| {
            let Rect { x, y, width, height } = outline.bounds.relative_to(part);
            let bounds = Rect::new(x / times, y / times, (width / times).max(1), (height / times).max(1));
            // In so small a picture, a number that tells nothing would only hide a neighbour.
            let tag = if has_rivals || outline.tag == "→" { outline.tag.clone() } else { String::new() };
            Outline { bounds, tag, ..outline.clone() }
        };
        Some(Self {
            image: window.cropped(part).shrunk(times),
            outlines: outlines.iter().map(placed).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outline_stays_on_its_pixels_and_the_picture_fits() {
        let red = [255, 0, 0];
        for target in [[100, 50, 40, 20], [1_250, 820, 50, 30], [600, 400, 80, 24], [120, 90, 1_100, 700]] {
            let target = Rect::new(target[0], target[1], target[2], target[3]);
            let mut window = Image::blank(Rect::new(100, 50, 1_200, 800));
            window.fill(target, red);
            let outline = Outline::around(target, String::new(), Tone::Chosen);
            let CloseUp { image, outlines } = CloseUp::of(&window, &[outline]).unwrap();
            let (whole, Rect { x, y, width, height }) = (image.bounds(), outlines[0].bounds);
            assert!(whole.width <= WIDTH && whole.height <= HEIGHT);
            let inner = Rect::new(x + 1, y + 1, width - 2, height - 2);
            assert_eq!(
                image.colors(inner).filter(|it| *it == red).count() as i64,
                inner.area(),
                "{target:?}"
            );
        }
    }
}
