//! Maps the boxes that a toolkit reports onto the screen.
//!
//! Toolkits differ in origin, in scale, and in whether a window's box includes its frame or its
//! shadow. Comparing the window's reported box with the ones that the window server knows settles all three.

use foreclick_core::geometry::{Point, Rect};

/// A toolkit may leave out a border of its own this wide, on each side.
const MAX_BORDER: i32 = 12;
const MAX_TITLE_BAR: i32 = 60;
const MAX_ROUNDING: u32 = 3;
const MAX_SCROLL_BAR: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    reported_origin: Point,
    screen_origin: Point,
    scale: f64,
}

impl Calibration {
    /// `actual` holds the window's box in each of the ways that a toolkit might mean it. `None` if
    /// the report fits none: it is of another window, or from before a resize.
    pub fn new(reported: Rect, actual: &[Rect]) -> Option<Self> {
        let fit = |actual: &Rect| {
            let scale = (f64::from(actual.width) / f64::from(reported.width) * 4.0).round() / 4.0;
            let spare =
                |whole: i32, part: i32| whole.saturating_sub((f64::from(part) * scale).round() as i32);
            let (across, down) = (spare(actual.width, reported.width), spare(actual.height, reported.height));
            let is_a_border = (-2..=(2 * MAX_BORDER).saturating_mul(scale as i32)).contains(&across)
                && across.abs_diff(down) <= 2;
            let screen_origin = Point { x: actual.x + across / 2, y: actual.y + down / 2 };
            let calibration =
                Self { reported_origin: Point { x: reported.x, y: reported.y }, screen_origin, scale };
            ((1.0..=4.0).contains(&scale) && is_a_border).then(|| (across.abs(), calibration))
        };
        actual.iter().filter_map(fit).min_by_key(|(spare, _)| *spare).map(|(_, calibration)| calibration)
    }

    /// Qt may scale by any number of dots to the inch. So many scales fit some size that the place must fit too.
    pub fn at_any_scale(reported: Rect, actual: Rect) -> Option<Self> {
        let scale = (f64::from(actual.width) / f64::from(reported.width) * 96.0).round() / 96.0;
        let origin = |area: Rect| Point { x: area.x, y: area.y };
        let fit = Self { reported_origin: origin(reported), screen_origin: origin(actual), scale };
        let Rect { x, y, width, height } = fit.scaled(reported);
        let misfits = [(x, actual.x), (y, actual.y), (width, actual.width), (height, actual.height)];
        let fits = misfits.iter().all(|(scaled, real)| scaled.abs_diff(*real) <= MAX_ROUNDING);
        (fits && (1.0..=4.0).contains(&scale)).then_some(fit)
    }

    /// For a report that leaves out a title bar, and a border that is as wide below as at the sides.
    pub fn below_a_title_bar(reported: Rect, actual: Rect) -> Option<Self> {
        let scale = actual.width.checked_div(reported.width).filter(|scale| (1..=4).contains(scale))?;
        let (width, height) = (reported.width * scale, reported.height.checked_mul(scale)?);
        let side = (actual.width - width) / 2;
        let top = actual.height.checked_sub(height)? - side;
        let fits = side <= MAX_BORDER * scale && (side..=MAX_TITLE_BAR * scale).contains(&top);
        Self::new(reported, &[Rect::new(actual.x + side, actual.y + top, width, height)]).filter(|_| fits)
    }

    /// For an X11 window on a compositor that gives it `density` pixels for each unit of the screen.
    pub fn at_density(reported: Rect, actual: &[Rect], density: f64) -> Option<Self> {
        let times = |factor: f64| move |length: i32| (f64::from(length) * factor).round() as i32;
        let in_pixels = |area: &Rect| {
            let [x, y, width, height] = [area.x, area.y, area.width, area.height].map(times(density));
            Rect::new(x, y, width, height)
        };
        let fit = Self::new(reported, &actual.iter().map(in_pixels).collect::<Vec<_>>())?;
        let [x, y] = [fit.screen_origin.x, fit.screen_origin.y].map(times(density.recip()));
        Some(Self { screen_origin: Point { x, y }, scale: fit.scale / density, ..fit })
    }

    /// For what a toolkit counts in the window's own pixels, of which `density` make one unit of the screen.
    pub fn in_pixels(self, density: f64) -> Self {
        let [x, y] = [self.reported_origin.x, self.reported_origin.y]
            .map(|at| (f64::from(at) * self.scale * density).round() as i32);
        Self { reported_origin: Point { x, y }, scale: density.recip(), ..self }
    }

    /// Which of the densities puts a page, which is reported in pixels, onto the part of the window that holds it.
    /// The two are measured by different processes, so with a wrong idea of either there is none.
    pub fn density_of_page(self, page: Rect, holder: Rect, densities: &[f64]) -> Option<f64> {
        let misfit = |density: &f64| {
            let page = self.in_pixels(*density).to_screen(page);
            let corner = page.x.abs_diff(holder.x).max(page.y.abs_diff(holder.y));
            let size = page.width.abs_diff(holder.width).max(page.height.abs_diff(holder.height));
            let unit = self.scale.ceil() as u32;
            (corner <= MAX_ROUNDING * unit && size <= MAX_SCROLL_BAR * unit)
                .then_some((corner + size, *density))
        };
        densities.iter().filter_map(misfit).min_by_key(|(misfit, _)| *misfit).map(|(_, density)| density)
    }

    pub fn shifted(self, by: Point) -> Self {
        let Point { x, y } = self.screen_origin;
        Self { screen_origin: Point { x: x.saturating_add(by.x), y: y.saturating_add(by.y) }, ..self }
    }

    pub fn to_screen(self, reported: Rect) -> Rect {
        if reported.is_empty() {
            return Rect::default();
        }
        let scaled = |length: i32| (f64::from(length) * self.scale).round() as i32;
        Rect::new(
            self.screen_origin.x.saturating_add(scaled(reported.x.saturating_sub(self.reported_origin.x))),
            self.screen_origin.y.saturating_add(scaled(reported.y.saturating_sub(self.reported_origin.y))),
            scaled(reported.width),
            scaled(reported.height),
        )
    }

    /// Only in size, and from the same corner.
    pub fn scaled(self, reported: Rect) -> Rect {
        Self { reported_origin: Point::default(), screen_origin: Point::default(), ..self }
            .to_screen(reported)
    }

    pub fn to_reported(self, point: Point) -> Point {
        let unscaled = |length: i32| (f64::from(length) / self.scale) as i32;
        Point {
            x: self.reported_origin.x.saturating_add(unscaled(point.x - self.screen_origin.x)),
            y: self.reported_origin.y.saturating_add(unscaled(point.y - self.screen_origin.y)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_recorded_from_real_toolkits_land_on_the_screen() {
        let rect = |[x, y, width, height]: [i32; 4]| Rect::new(x, y, width, height);
        for (window, actual, control, expected) in [
            // GTK 3 counts the window manager's frame.
            (
                [0, 295, 642, 505],
                [[1, 315, 640, 480], [0, 295, 642, 505]],
                [1, 315, 39, 25],
                [1, 315, 39, 25],
            ),
            // GTK 4 counts from inside its own border.
            ([0, 0, 355, 498], [[915, 292, 365, 508]; 2], [16, 300, 55, 40], [936, 597, 55, 40]),
            // The same at scale 2.
            ([0, 0, 355, 498], [[100, 0, 730, 1016]; 2], [16, 300, 55, 40], [142, 610, 110, 80]),
            // Qt, before it has heard that it was moved.
            (
                [579, 20, 700, 500],
                [[79, 20, 700, 500], [78, 0, 702, 525]],
                [583, 46, 33, 32],
                [83, 46, 33, 32],
            ),
        ] {
            let calibration = Calibration::new(rect(window), &actual.map(rect)).unwrap();
            assert_eq!(calibration.to_screen(rect(control)), rect(expected));
        }
    }

    #[test]
    fn chromiums_page_is_in_screen_pixels_though_its_window_is_not() {
        let calibration =
            Calibration::new(Rect::new(10, 0, 620, 500), &[Rect::new(20, 0, 1240, 1000)]).unwrap();
        assert_eq!(calibration.to_screen(Rect::new(14, 87, 612, 409)), Rect::new(28, 174, 1224, 818));
        assert_eq!(
            calibration.in_pixels(1.0).to_screen(Rect::new(40, 186, 69, 43)),
            Rect::new(40, 186, 69, 43)
        );
    }

    #[test]
    fn a_page_gets_the_density_that_puts_it_in_its_place_or_none() {
        // Chromium on GNOME 48, at 125%.
        let window = Calibration::new(Rect::new(0, 0, 620, 520), &[Rect::new(330, 159, 620, 520)]).unwrap();
        let (page, holder) = (Rect::new(15, 121, 745, 510), Rect::new(342, 256, 596, 408));
        assert_eq!(window.density_of_page(page, holder, &[1.0, 1.25, 2.0]), Some(1.25));
        assert_eq!(window.in_pixels(1.25).to_screen(Rect::new(74, 128, 50, 26)), Rect::new(389, 261, 40, 21));
        assert_eq!(window.density_of_page(page, holder, &[1.0, 2.0]), None);
    }

    #[test]
    fn an_x11_window_may_have_more_pixels_than_units() {
        let (reported, actual) = (Rect::new(125, 250, 500, 400), [Rect::new(100, 200, 400, 320)]);
        assert_eq!(Calibration::new(reported, &actual), None);
        let calibration = Calibration::at_density(reported, &actual, 1.25).unwrap();
        assert_eq!(calibration.to_screen(Rect::new(225, 300, 50, 25)), Rect::new(180, 240, 40, 20));
    }

    #[test]
    fn qts_own_title_bar_is_left_out_but_a_window_of_another_size_is_not() {
        let under = |height| {
            Calibration::below_a_title_bar(Rect::new(0, 0, 460, height), Rect::new(100, 50, 466, 553))
        };
        assert_eq!(under(520).unwrap().to_screen(Rect::new(10, 10, 5, 5)), Rect::new(113, 90, 5, 5));
        assert_eq!([under(300), under(560)], [None, None]);
    }

    #[test]
    fn qt_at_100_dots_to_the_inch_fits_only_in_its_own_place() {
        let (reported, actual) = (Rect::new(410, 250, 818, 512), Rect::new(427, 261, 852, 534));
        let calibration = Calibration::at_any_scale(reported, actual).unwrap();
        assert_eq!(calibration.to_screen(Rect::new(890, 730, 48, 24)), Rect::new(927, 761, 50, 25));
        assert_eq!(Calibration::at_any_scale(reported, Rect { x: 410, y: 250, ..actual }), None);
    }

    #[test]
    fn a_report_of_another_size_fits_nothing() {
        for reported in [Rect::new(0, 0, 640, 400), Rect::default(), Rect::new(0, 0, i32::MAX, -1)] {
            assert_eq!(Calibration::new(reported, &[Rect::new(0, 0, 640, 480)]), None);
        }
    }
}
