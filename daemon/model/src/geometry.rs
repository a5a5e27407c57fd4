//! Points and boxes in physical screen pixels.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl std::fmt::Display for Point {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{},{}", self.x, self.y)
    }
}

impl Point {
    /// Measured from the corner of `outer`.
    pub fn relative_to(self, outer: Rect) -> Self {
        Self { x: self.x.saturating_sub(outer.x), y: self.y.saturating_sub(outer.y) }
    }

    /// The reverse of [`Self::relative_to`].
    pub fn placed_in(self, outer: Rect) -> Self {
        Self { x: self.x.saturating_add(outer.x), y: self.y.saturating_add(outer.y) }
    }

    pub fn pixel(self) -> Rect {
        Rect::new(self.x, self.y, 1, 1)
    }
}

/// Apps report any numbers at all, so the arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub const fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    pub fn right(self) -> i32 {
        self.x.saturating_add(self.width)
    }

    pub fn bottom(self) -> i32 {
        self.y.saturating_add(self.height)
    }

    pub fn is_empty(self) -> bool {
        self.width <= 0 || self.height <= 0
    }

    pub fn area(self) -> i64 {
        if self.is_empty() { 0 } else { i64::from(self.width) * i64::from(self.height) }
    }

    pub fn center(self) -> Point {
        self.at_fraction(0.5, 0.5)
    }

    pub fn at_fraction(self, across: f64, down: f64) -> Point {
        Point {
            x: self.x.saturating_add((f64::from(self.width) * across) as i32),
            y: self.y.saturating_add((f64::from(self.height) * down) as i32),
        }
    }

    pub fn contains(self, point: Point) -> bool {
        (self.x..self.right()).contains(&point.x) && (self.y..self.bottom()).contains(&point.y)
    }

    pub fn intersection(self, other: Self) -> Self {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let width = self.right().min(other.right()).saturating_sub(x);
        let height = self.bottom().min(other.bottom()).saturating_sub(y);
        Self::new(x, y, width.max(0), height.max(0))
    }

    pub fn holds(self, other: Self) -> bool {
        self.intersection(other) == other
    }

    /// Larger by `margin` on every side.
    pub fn grown(self, margin: i32) -> Self {
        let (x, y) = (self.x.saturating_sub(margin), self.y.saturating_sub(margin));
        Self::new(x, y, self.width.saturating_add(2 * margin), self.height.saturating_add(2 * margin))
    }

    /// Measured from the corner of `outer`. An empty box is nowhere.
    pub fn relative_to(self, outer: Self) -> Self {
        if self.is_empty() {
            Self::default()
        } else {
            Self { x: self.x.saturating_sub(outer.x), y: self.y.saturating_sub(outer.y), ..self }
        }
    }

    /// The reverse of [`Self::relative_to`].
    pub fn placed_in(self, outer: Self) -> Self {
        Self { x: self.x.saturating_add(outer.x), y: self.y.saturating_add(outer.y), ..self }
    }

    /// The smallest box that holds both.
    pub fn joined(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let width = self.right().max(other.right()).saturating_sub(x);
        Self::new(x, y, width, self.bottom().max(other.bottom()).saturating_sub(y))
    }

    /// The length of the shortest line between the two; zero if they touch.
    pub fn distance(self, other: Self) -> f64 {
        let across = other.x.saturating_sub(self.right()).max(self.x.saturating_sub(other.right()));
        let down = other.y.saturating_sub(self.bottom()).max(self.y.saturating_sub(other.bottom()));
        (f64::from(across.max(0)).powi(2) + f64::from(down.max(0)).powi(2)).sqrt()
    }

    /// `[x, y, width, height]` as fractions of `whole`.
    pub fn fractions_of(self, whole: Self) -> [f64; 4] {
        let fraction = |part: i32, of: i32| (f64::from(part) / f64::from(of.max(1)) * 1e4).round() / 1e4;
        [
            fraction(self.x.saturating_sub(whole.x), whole.width),
            fraction(self.y.saturating_sub(whole.y), whole.height),
            fraction(self.width, whole.width),
            fraction(self.height, whole.height),
        ]
    }
}
