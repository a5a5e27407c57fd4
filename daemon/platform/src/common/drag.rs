//! Putting back a drag that cannot be finished, or that a daemon died in.

use std::{
    fs,
    path::{Path, PathBuf},
};

use foreclick_core::{Result, geometry::Point, gestures::Drag};

use super::{Event, Injector};
use crate::drag_guard;

/// How far rounding may take the pointer from where it was sent.
const TOLERANCE: u32 = 2;

/// The file that holds a drag while its button is down.
pub fn note_in(state_folder: &Path) -> PathBuf {
    state_folder.join("drag.json")
}

pub fn put_back<I: Injector>(drag: Drag) -> Result<()> {
    let retreated = drag_guard::retreat(|| I::send(Event::MoveHeld(drag.from, drag.button)));
    I::send(Event::Release(drag.from, drag.button)).and(retreated)
}

/// Neither system says whose press holds a button down. It is taken for the drag's only while the pointer
/// rests where the drag has put it. A person who has taken the mouse ends that press with their next click.
pub fn put_back_abandoned<I: Injector>(drag: Drag) -> Result<()> {
    if I::pointer_if_held(drag.button).is_some_and(|pointer| rests_on(drag, pointer)) {
        return put_back::<I>(drag);
    }
    Ok(())
}

fn rests_on(drag: Drag, pointer: Point) -> bool {
    drag.path().any(|point| point.x.abs_diff(pointer.x).max(point.y.abs_diff(pointer.y)) <= TOLERANCE)
}

/// For a daemon that starts, in case the last one died together with its guard.
pub fn put_back_noted<I: Injector>(note: &Path) {
    let Ok(record) = fs::read(note) else { return };
    if let Some(drag) = drag_guard::decode(&record)
        && let Err(error) = put_back_abandoned::<I>(drag)
    {
        tracing::warn!("a mouse button may still be down: {error}");
    }
    let _ = fs::remove_file(note);
}

#[cfg(test)]
mod tests {
    use foreclick_core::gestures::Button;

    use super::*;

    #[test]
    fn a_press_is_the_drags_only_where_the_drag_has_put_the_pointer() {
        let drag = Drag {
            held: Default::default(),
            button: Button::Left,
            from: Point { x: -100, y: 0 },
            to: Point { x: 100, y: 50 },
        };
        assert_eq!(drag_guard::decode(&drag_guard::encode(drag).unwrap()), Some(drag));
        for (x, y, is_its) in
            [(-100, 0, true), (1, 24, true), (100, 50, true), (10, 27, false), (104, 50, false)]
        {
            assert_eq!(rests_on(drag, Point { x, y }), is_its, "{x}, {y}");
        }
    }
}
