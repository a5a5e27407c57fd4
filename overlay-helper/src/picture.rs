//! Opaque pixels with a shape, which needs no compositor.

use foreclick_proto::{
    overlay::v1::{Outline, Tone},
    v1::Rect,
};

/// `0x00RRGGBB`, as softbuffer takes it.
pub type Color = u32;

pub const INK: Color = 0x14_16_1c;
pub const WHITE: Color = 0xff_ff_ff;

pub fn accent(tone: Tone) -> Color {
    match tone {
        Tone::Unspecified => 0x38_bd_f8,
        Tone::Chosen => 0xff_c4_00,
        Tone::Risky => 0xff_5c_5c,
    }
}

/// In screen pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl From<Rect> for Area {
    fn from(Rect { x, y, width, height }: Rect) -> Self {
        let [x, y, width, height] = [x, y, width, height].map(|n| n.clamp(-1 << 20, 1 << 20));
        Self::sized(x, y, width, height)
    }
}

impl Area {
    pub fn sized(left: i32, top: i32, width: i32, height: i32) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub fn of(outline: &Outline) -> Self {
        outline.bounds.unwrap_or_default().into()
    }

    pub fn width(self) -> i32 {
        (self.right - self.left).max(0)
    }

    pub fn height(self) -> i32 {
        (self.bottom - self.top).max(0)
    }

    pub fn size(self) -> i64 {
        i64::from(self.width()) * i64::from(self.height())
    }

    pub fn contains(self, x: i32, y: i32) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }

    pub fn grown(self, by: i32) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    pub fn within(self, other: Self) -> Self {
        let (left, top) = (self.left.max(other.left), self.top.max(other.top));
        Self { left, top, right: self.right.min(other.right), bottom: self.bottom.min(other.bottom) }
    }

    pub fn joined(self, other: Self) -> Self {
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        Self { left, top, right: self.right.max(other.right), bottom: self.bottom.max(other.bottom) }
    }

    /// Moved as little as it takes to lie inside `bounds`.
    pub fn pushed_into(self, bounds: Self) -> Self {
        let left = self.left.min(bounds.right - self.width()).max(bounds.left);
        let top = self.top.min(bounds.bottom - self.height()).max(bounds.top);
        Self::sized(left, top, self.width(), self.height())
    }

    /// The four strips just inside its edge.
    pub fn border(self, thickness: i32) -> [Self; 4] {
        let inner = self.grown(-thickness);
        [
            Self { bottom: inner.top, ..self },
            Self { top: inner.bottom, ..self },
            Self { right: inner.left, ..self },
            Self { left: inner.right, ..self },
        ]
    }
}

/// A block of pixels at a place on the screen.
pub struct Patch {
    pub area: Area,
    pub pixels: Vec<Color>,
}

impl Patch {
    pub fn filled(area: Area, color: Color) -> Self {
        Self { area, pixels: vec![color; area.size() as usize] }
    }

    pub fn fill(&mut self, part: Area, color: Color) {
        let part = part.within(self.area);
        for y in (part.top..part.bottom).filter(|_| part.width() > 0) {
            let start = self.index(part.left, y);
            self.pixels[start..start + part.width() as usize].fill(color);
        }
    }

    pub fn blend(&mut self, x: i32, y: i32, color: Color, coverage: u8) {
        if self.area.contains(x, y) {
            let (index, alpha) = (self.index(x, y), u32::from(coverage));
            let channel = |shift: u32| {
                (((color >> shift & 255) * alpha + (self.pixels[index] >> shift & 255) * (255 - alpha)) / 255)
                    << shift
            };
            self.pixels[index] = channel(16) | channel(8) | channel(0);
        }
    }

    /// Paints whatever of `other` lies on it.
    pub fn paste(&mut self, other: &Self) {
        let part = other.area.within(self.area);
        for y in (part.top..part.bottom).filter(|_| part.width() > 0) {
            let (to, from, length) =
                (self.index(part.left, y), other.index(part.left, y), part.width() as usize);
            self.pixels[to..to + length].copy_from_slice(&other.pixels[from..from + length]);
        }
    }

    fn index(&self, x: i32, y: i32) -> usize {
        ((y - self.area.top) * self.area.width() + x - self.area.left) as usize
    }
}

/// Patches in painting order. Everything between them stays see-through.
pub type Picture = Vec<Patch>;
