//! Values that a control cannot take, which are refused before anybody is asked.

use crate::{
    Reason, Result,
    moment::Moment,
    moment_layout::Layout,
    scene::{Accepts, Element, Role},
    text::quote,
};

/// The red, green and blue of `#rrggbb`.
pub(crate) fn color(text: &str) -> Option<[u8; 3]> {
    let digits = text.trim().strip_prefix('#').filter(|it| it.len() == 6)?;
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some([red, green, blue])
}

pub(crate) fn number(text: &str) -> Option<f64> {
    text.trim().parse::<f64>().ok().filter(|number| number.is_finite())
}

/// As sheets have it for a check box. An empty cell is a no.
pub(crate) fn yes_or_no(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "yes" | "y" | "true" | "1" | "on" | "checked" | "예" | "네" => Some(true),
        "no" | "n" | "false" | "0" | "off" | "unchecked" | "" | "아니요" | "아니오" => Some(false),
        _ => None,
    }
}

pub(super) fn check(element: &Element, text: &str) -> Result<()> {
    let has_keys = text.contains(['\n', '\t']);
    let hint = match element.accepts {
        Accepts::Numbers { least, most } => match number(text) {
            // A browser keeps its limits with fewer digits.
            Some(number) if (number.clamp(least, most) - number).abs() <= 1e-6 * number.abs() => {
                return Ok(());
            }
            // A spin button may take a unit or a word as well.
            None if element.role == Role::SpinButton => return Ok(()),
            _ => format!("Give a number from {least} to {most}."),
        },
        Accepts::Moment(shape)
            if !text.is_empty() && Moment::parse(text).and_then(Moment::shape) != Some(shape) =>
        {
            format!("Write it as {}.", shape.example())
        }
        Accepts::Color if color(text).is_none() => "Write it as #1a2b3c.".to_owned(),
        Accepts::File | Accepts::Path if !text.starts_with('/') || has_keys => {
            "Give one whole path, which starts with a slash.".to_owned()
        }
        Accepts::Edit | Accepts::EditOrTick if has_keys => "Leave the newline or the tab out.".to_owned(),
        _ if element.role == Role::Slider && number(text).is_none() => "Give a number.".to_owned(),
        _ if Layout::of(element, text).is_some_and(|layout| layout.hides_the_century()) => {
            "It shows only two digits of a year, so give one from 2000 to 2099.".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Reason::BadRequest.error(format!("{} cannot be {}", element.describe(), quote(text)), hint))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        geometry::Rect,
        moment::Shape,
        scene::{Handle, Source},
    };

    fn takes(role: Role, accepts: Accepts, shown: &str, text: &str) -> bool {
        let blank = Element::new(Handle("it".into()), None, role, Source::Accessibility, Rect::default());
        check(&Element { accepts, value: Some(shown.into()), ..blank }, text).is_ok()
    }

    #[test]
    fn a_value_must_be_of_the_kind_that_its_control_takes() {
        let range = Accepts::Numbers { least: 0.0, most: 9.0 };
        let date = Accepts::Moment(Shape::Date);
        for (role, accepts, shown, right, wrong) in [
            (Role::Slider, range, "3", "9", "loud"),
            (Role::SpinButton, Accepts::Numbers { least: 0.1_f32.into(), most: 9.0 }, "3", "0.1", "0.09"),
            (Role::SpinButton, range, "3 mm", "4 mm", "10"),
            (Role::TextField, date, "", "2027-03-14", "3/4/2027"),
            (Role::TextField, date, "2027-03-14", "", "14:30"),
            (Role::Button, Accepts::Color, "", "#12AB34", "#+2ab34"),
            (Role::Button, Accepts::File, "", "/tmp/a b.txt", "/tmp/a\n"),
            (Role::Dialog, Accepts::Path, "", "/tmp", "notes.txt"),
            (Role::Cell, Accepts::Edit, "", "Pears", "Pears\n"),
            (Role::SpinButton, Accepts::AsUsual, "1/2/20", "2027-03-14", "1985-03-14"),
        ] {
            assert!(takes(role, accepts, shown, right), "{right}");
            assert!(!takes(role, accepts, shown, wrong), "{wrong}");
        }
    }
}
