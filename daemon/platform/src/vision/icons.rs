//! Finds the person's icon in a picture, by normalised correlation, which a theme's colours do not affect.

use std::{fs::File, io::BufReader};

use foreclick_core::{
    Reason, Result, config::Icon, geometry::Rect, image::brightness, ports::Detection, scene::Role,
    text::quote,
};

use super::Plane;

const MAX_SIDE: u32 = 256;
const MIN_LIKENESS: f64 = 0.92;
const MAX_MATCHES: usize = 20;

/// Each place is first tried on this many of the icon's pixels, against a lower bar.
const SAMPLES: usize = 48;
const MIN_SAMPLED_LIKENESS: f64 = 0.75;

/// Each pixel's place, and its shade.
type Dots = Vec<((usize, usize), u8)>;

fn load(icon: &Icon) -> std::result::Result<(Rect, Dots), Box<dyn std::error::Error>> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(&icon.file)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    if width.max(height) > MAX_SIDE || width.min(height) < 6 {
        return Err(
            format!("it is {width} by {height}, and each side must be from 6 to {MAX_SIDE} pixels").into()
        );
    }
    let mut bytes = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    let samples = reader.next_frame(&mut bytes)?.color_type.samples();
    let pixels: Vec<(u8, u8)> = (bytes.chunks(samples))
        .map(|pixel| {
            let shade =
                if let [red, green, blue, ..] = *pixel { brightness([red, green, blue]) } else { pixel[0] };
            (shade, if samples % 2 == 0 { pixel[samples - 1] } else { 255 })
        })
        .collect();
    let varies = |shades: &mut dyn Iterator<Item = u8>| {
        shades.fold((255, 0), |(low, high), shade| (shade.min(low), shade.max(high)))
    };
    let (darkest, lightest) =
        varies(&mut pixels.iter().filter(|(_, alpha)| *alpha > 200).map(|(shade, _)| *shade));
    let places = (0..height as usize).flat_map(|y| (0..width as usize).map(move |x| (x, y))).zip(pixels);
    // An icon of one colour is all in its outline.
    let dots: Dots = if lightest.saturating_sub(darkest) < 32 {
        places.map(|(place, (_, alpha))| (place, alpha)).collect()
    } else {
        places.filter(|(_, (_, alpha))| *alpha > 200).map(|(place, (shade, _))| (place, shade)).collect()
    };
    let (darkest, lightest) = varies(&mut dots.iter().map(|(_, shade)| *shade));
    if lightest.saturating_sub(darkest) < 32 {
        return Err("it is all one colour".into());
    }
    Ok((Rect::new(0, 0, width as i32, height as i32), dots))
}

/// Pixels as offsets into a plane, with shades that sum to 0 and whose squares sum to 1.
struct Pattern(Vec<(usize, f32)>);

impl Pattern {
    fn new(dots: impl Iterator<Item = ((usize, usize), u8)> + Clone, plane: &Plane) -> Self {
        let shades = dots.clone().map(|(_, shade)| f32::from(shade));
        let mean = shades.clone().sum::<f32>() / shades.clone().count() as f32;
        let length = shades.map(|shade| (shade - mean).powi(2)).sum::<f32>().sqrt().max(1.0);
        Self(dots.map(|((x, y), shade)| (y * plane.width + x, (f32::from(shade) - mean) / length)).collect())
    }

    /// From 0 to 1, and the same for a negative.
    fn likeness(&self, shades: &[u8]) -> f64 {
        let (mut sum, mut squares, mut product) = (0_u64, 0_u64, 0.0);
        for (offset, weight) in &self.0 {
            let shade = shades[*offset];
            (sum, squares, product) = (
                sum + u64::from(shade),
                squares + u64::from(shade).pow(2),
                product + weight * f32::from(shade),
            );
        }
        let (count, spread) =
            (self.0.len() as f64, squares as f64 - (sum as f64).powi(2) / self.0.len() as f64);
        // Too faint to be seen.
        if spread < 64.0 * count { 0.0 } else { f64::from(product).abs() / spread.sqrt() }
    }
}

pub fn find(plane: &Plane, icon: &Icon) -> Result<Vec<Detection>> {
    let (size, mut dots) = load(icon).map_err(|cause| {
        Reason::ConfigInvalid.error(
            format!(
                "the icon {} is left out, as {} cannot be used: {cause}",
                quote(&icon.name),
                icon.file.display()
            ),
            "Give a PNG file of the icon at the size that it has on the screen.",
        )
    })?;
    if !plane.bounds().holds(size) {
        return Ok(Vec::new());
    }
    // Sorted by shade, an even sample has both ink and ground.
    dots.sort_by_key(|(_, shade)| *shade);
    let ends = [dots[0], dots[dots.len() - 1]];
    let sample = Pattern::new(dots.iter().copied().step_by(dots.len().div_ceil(SAMPLES)).chain(ends), plane);
    let ([dark, light], whole) =
        (ends.map(|((x, y), _)| y * plane.width + x), Pattern::new(dots.into_iter(), plane));
    let mut found = Vec::new();
    for (x, y) in (0..=plane.height - size.height as usize)
        .flat_map(|y| (0..=plane.width - size.width as usize).map(move |x| (x, y)))
    {
        let shades = &plane.shades[y * plane.width + x..];
        if shades[dark].abs_diff(shades[light]) >= 16 && sample.likeness(shades) >= MIN_SAMPLED_LIKENESS {
            found.extend(
                Some((whole.likeness(shades), Rect { x: x as i32, y: y as i32, ..size }))
                    .filter(|(likeness, _)| *likeness >= MIN_LIKENESS),
            );
        }
    }
    found.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut marks: Vec<Detection> = Vec::new();
    for (likeness, bounds) in found {
        if marks.len() < MAX_MATCHES && marks.iter().all(|mark| mark.bounds.intersection(bounds).is_empty()) {
            marks.push(Detection {
                role: Role::Button,
                text: icon.name.clone(),
                bounds,
                confidence: (likeness.min(1.0) * 100.0).round() / 100.0,
            });
        }
    }
    marks.sort_by_key(|mark| (mark.bounds.y, mark.bounds.x));
    Ok(marks)
}
