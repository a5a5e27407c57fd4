//! Where exactly the pointer goes, and what is held meanwhile.

use crate::{Reason, Result, chord::Modifiers, desktop::WindowSelector, geometry::Point, text::quote};

const MAX_POINTS_ON_THE_WAY: usize = 64;

/// Points are offsets in the box of the control that the caller has named.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pointing {
    pub at: Option<Point>,
    pub held: Modifiers,
    /// What a drag passes.
    pub via: Vec<Point>,
    /// Where a drag ends, in the box of its destination if it names one.
    pub to_at: Option<Point>,
    /// The id or the app of the window that it ends in.
    pub to_window: Option<String>,
}

/// Whole numbers with commas between them. `example` shows how `field` is written.
pub(crate) fn numbers<const COUNT: usize>(field: &str, text: &str, example: &str) -> Result<[i32; COUNT]> {
    let parts = text.trim().trim_matches(['(', ')', '[', ']']).split(',');
    let parsed: Option<Vec<i16>> = parts.map(|number| number.trim().parse().ok()).collect();
    let numbers = parsed.and_then(|numbers| <[i16; COUNT]>::try_from(numbers).ok());
    numbers.map(|numbers| numbers.map(i32::from)).ok_or_else(|| {
        Reason::BadRequest.error(
            format!("`{field}` cannot be {}", quote(text)),
            format!("Write whole pixels from the top left corner, as in {example}."),
        )
    })
}

pub(super) fn point(field: &str, text: &str) -> Result<Point> {
    numbers(field, text, "120,80").map(|[x, y]| Point { x, y })
}

pub(super) fn path(text: &str) -> Result<Vec<Point>> {
    let joined = text.split(',').map(str::trim).collect::<Vec<_>>().join(",");
    let written: Vec<&str> = joined.split([' ', ';']).filter(|part| !part.is_empty()).collect();
    if written.len() > MAX_POINTS_ON_THE_WAY {
        let cause = format!("`via` has {} points, and the limit is {MAX_POINTS_ON_THE_WAY}", written.len());
        return Err(Reason::LimitExceeded.error(cause, "Make several drags of it."));
    }
    written.into_iter().map(|each| point("via", each)).collect()
}

impl Pointing {
    pub fn destination_window(&self) -> Result<Option<WindowSelector>> {
        match &self.to_window {
            None => Ok(None),
            Some(id) if id.starts_with("0x") => WindowSelector::new(None, Some(id)).map(Some),
            Some(app) => WindowSelector::new(Some(app.clone()), None).map(Some),
        }
    }

    /// As in `at 10,20 holding Ctrl`.
    pub fn describe(&self) -> String {
        let mut parts = Vec::new();
        parts.extend(self.at.map(|at| format!("at {at}")));
        if !self.via.is_empty() {
            parts
                .push(format!("via {}", self.via.iter().map(Point::to_string).collect::<Vec<_>>().join(" ")));
        }
        parts.extend(self.to_at.map(|at| format!("ending at {at}")));
        parts.extend(self.to_window.as_deref().map(|window| format!("in the window {}", quote(window))));
        if !self.held.is_empty() {
            parts.push(format!("holding {}", self.held.names()));
        }
        parts.join(" ")
    }
}
