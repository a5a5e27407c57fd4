//! Says what each piece of text is, from the box that it is in.

use foreclick_core::{geometry::Rect, image::ground, ports::Detection, scene::Role};

use super::{
    Reading,
    layout::{Ground, Layout},
    signs::sign_in,
};

/// Below this, it is most often an icon that was read as letters.
const MIN_CONFIDENCE: f64 = 0.45;

/// A field is this much lighter or darker than what is around it.
const FIELD_CONTRAST: u8 = 6;

/// What a box alone says of a control.
const SHAPE_CONFIDENCE: f64 = 0.7;

fn is_text(Reading { text, confidence }: &Reading) -> bool {
    let letters = text.chars().filter(|character| character.is_alphanumeric()).count();
    *confidence >= MIN_CONFIDENCE
        && (letters > 0 || (text.chars().count() == 1 && "+-=×÷%*/<>()".contains(text.as_str())))
}

/// Once the text is known, so is the width of a space in it. A number is never left in groups, which masking would miss.
fn continues(earlier: &Detection, later: &Detection) -> bool {
    let (one, next) = (earlier.bounds, later.bounds);
    let letter =
        (one.width + next.width) / (earlier.text.chars().count() + later.text.chars().count()) as i32;
    let is_number =
        |text: &str| text.chars().count() >= 3 && text.chars().all(|character| character.is_ascii_digit());
    let in_a_number = earlier.text.rsplit(' ').next().is_some_and(is_number)
        && later.text.split(' ').next().is_some_and(is_number);
    let reach = if in_a_number { 3 * letter } else { letter * 3 / 2 };
    one.center().y.abs_diff(next.center().y) <= 3 && (0..=reach).contains(&(next.x - one.right()))
}

pub fn marks(layout: &Layout, mut readings: Vec<(Rect, Reading)>) -> Vec<Detection> {
    let boxes: Vec<Rect> =
        layout.grounds.iter().filter(|ground| may_be_a_control(ground)).map(|ground| ground.bounds).collect();
    let box_of = |area: Rect| {
        boxes.iter().copied().filter(|outer| outer.grown(1).holds(area)).min_by_key(|outer| outer.area())
    };
    let inked: Vec<Rect> = readings.iter().map(|(area, _)| *area).collect();
    readings.retain(|(_, reading)| is_text(reading));
    readings.sort_by_key(|(area, _)| area.x);
    let mut marks: Vec<Detection> = Vec::new();
    for (bounds, Reading { text, confidence }) in readings {
        let mark = Detection { role: Role::Text, text, bounds, confidence };
        match marks
            .iter_mut()
            .find(|earlier| continues(earlier, &mark) && box_of(earlier.bounds) == box_of(bounds))
        {
            Some(earlier) => {
                let (text, bounds) =
                    (format!("{} {}", earlier.text, mark.text), earlier.bounds.joined(bounds));
                *earlier = Detection { text, bounds, confidence: confidence.min(earlier.confidence), ..mark };
            }
            None => marks.push(mark),
        }
    }
    for outer in &boxes {
        let inside: Vec<usize> = (0..marks.len())
            .filter(|index| marks[*index].role == Role::Text && box_of(marks[*index].bounds) == Some(*outer))
            .collect();
        match inside[..] {
            [only] if is_centred(marks[only].bounds, *outer) => {
                (marks[only].role, marks[only].bounds) = (Role::Button, *outer)
            }
            [only] if is_a_field(layout, *outer) => {
                (marks[only].role, marks[only].bounds) = (Role::TextField, *outer)
            }
            // One with ink that cannot be read, such as a password's dots, is a field all the same.
            [] if is_a_field(layout, *outer)
                && !inked.iter().any(|area| outer.holds(*area) && is_centred(*area, *outer)) =>
            {
                marks.push(Detection {
                    role: Role::TextField,
                    text: String::new(),
                    bounds: *outer,
                    confidence: SHAPE_CONFIDENCE,
                });
            }
            _ => {}
        }
    }
    add_signs(layout, &mut marks);
    marks.sort_by_key(|mark| (mark.bounds.center().y / 8, mark.bounds.x));
    marks
}

/// Each in place of whatever was read there.
fn add_signs(layout: &Layout, marks: &mut Vec<Detection>) {
    // A keypad's keys can be twice as tall as any other control.
    let is_a_key = |Ground { bounds, fill }: &&Ground| {
        (16..=144).contains(&bounds.height) && (16..=200).contains(&bounds.width) && *fill >= 0.8
    };
    let keys = || layout.grounds.iter().filter(is_a_key).map(|ground| ground.bounds);
    let is_among_signs =
        keys().filter_map(|key| sign_in(&layout.plane, key, false)).any(|sign| matches!(sign, '÷' | '='));
    for (bounds, sign) in keys().filter_map(|key| Some((key, sign_in(&layout.plane, key, is_among_signs)?))) {
        marks.retain(|mark| !bounds.grown(1).holds(mark.bounds));
        marks.push(Detection {
            role: Role::Button,
            text: sign.to_string(),
            bounds,
            confidence: SHAPE_CONFIDENCE,
        });
    }
}

fn may_be_a_control(Ground { bounds, fill }: &Ground) -> bool {
    (14..=72).contains(&bounds.height) && (16..=900).contains(&bounds.width) && *fill >= 0.6
}

fn is_centred(text: Rect, outer: Rect) -> bool {
    let (left, right) = (text.x - outer.x, outer.right() - text.right());
    left >= 4 && left.abs_diff(right) <= 5 && text.center().y.abs_diff(outer.center().y) <= 4
}

/// Wide, flat where a button is shaded, and nearer to white or to black than its surroundings.
fn is_a_field(layout: &Layout, outer: Rect) -> bool {
    let inside = ground(layout.plane.within(outer));
    let around = outer.grown(5);
    let sides = [
        Rect { height: 1, ..around },
        Rect { y: around.bottom() - 1, height: 1, ..around },
        Rect { width: 1, ..around },
    ];
    let outside = ground(sides.into_iter().flat_map(|side| layout.plane.within(side)));
    let is_extreme = if outside >= 128 { inside > outside } else { inside < outside || inside >= 240 };
    let [upper, lower] = [1, 3].map(|quarter| {
        ground(layout.plane.within(Rect { y: outer.y + quarter * outer.height / 4, height: 1, ..outer }))
    });
    outer.width >= 2 * outer.height
        && upper.abs_diff(lower) <= 2
        && is_extreme
        && inside.abs_diff(outside) >= FIELD_CONTRAST
}
