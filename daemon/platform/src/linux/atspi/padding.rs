//! GTK 4.18 leaves each container's padding out of the places of all that is in it, which can be more than a
//! button's height. Nothing tells the padding, so it is judged by the room that the children leave.

use foreclick_core::{
    Result,
    geometry::Rect,
    lock,
    scene::{Role, walk::Node},
};
use futures_util::future::try_join_all;

use super::Nodes;

/// More room than this on each side is room that the children do not fill.
const MAX_PADDING: i32 = 32;

/// How much wider than the padding across a box the padding along it usually is at most.
const MAX_DIFFERENCE: i32 = 8;

/// Around the message of an alert of libadwaita, whose padding is too uneven to be judged. A low one has less.
const ABOVE_AN_ALERT: [i32; 2] = [32, 24];
const BELOW_AN_ALERT: i32 = 9;

/// At each end of a long list.
const SAMPLED_CHILDREN: usize = 24;

/// The padding before the children, in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Padding {
    likely: i32,
    /// How much more it may be, less how much less.
    doubt: i32,
}

impl Padding {
    fn between_none_and(most: i32, likely: i32) -> Self {
        Self { likely, doubt: (most - likely) - likely }
    }
}

/// Where the children are in one direction, as `(start, end)` from their container's start.
struct Spans {
    size: i32,
    children: Vec<(i32, i32)>,
}

impl Spans {
    /// The padding, if the children fill their container or are in its middle.
    fn even_padding(&self) -> Padding {
        let start = self.children.iter().map(|(start, _)| *start).min().unwrap_or(0);
        let room = self.size - self.children.iter().map(|(_, end)| *end).max().unwrap_or(self.size);
        let likely = (room - start.max(0)) / 2;
        match likely {
            0..=MAX_PADDING => Padding::between_none_and(likely, likely),
            // They are at its far end, and the room is padding or a margin.
            ..0 if (0..=2 * MAX_PADDING).contains(&room) => Padding::between_none_and(room / 2, 0),
            _ => Padding::default(),
        }
    }

    /// Whether the children follow one another, and so may stop short of the end.
    fn is_a_row(&self) -> bool {
        self.children.iter().map(|(start, _)| start).max() >= self.children.iter().map(|(_, end)| end).min()
    }

    fn is_mostly_free(&self) -> bool {
        self.children.iter().all(|(start, end)| self.size - end - start > 2 * MAX_PADDING)
    }

    fn padding(&self, across: &Self) -> Padding {
        let (own, other) = (self.even_padding(), across.even_padding().likely);
        if self.is_mostly_free() {
            Padding::between_none_and(other, other)
        } else if self.is_a_row() && own.likely > other + MAX_DIFFERENCE {
            Padding::between_none_and(own.likely, other)
        } else {
            own
        }
    }
}

/// Before the children, from the left and from the top.
fn padding_of(container: Rect, children: &[Rect]) -> [Padding; 2] {
    // A popup is no part of the layout.
    let is_laid_out =
        |it: &Rect| !it.is_empty() && (it.width <= container.width || it.height <= container.height);
    let children: Vec<Rect> =
        children.iter().copied().filter(is_laid_out).map(|it| it.relative_to(container)).collect();
    match children[..] {
        [] => return Default::default(),
        // A stack's page has its child's box, and the child then counts its margin once more.
        [only] if (only.width, only.height) == (container.width, container.height) => {
            return [only.x, only.y].map(|twice| Padding { likely: -twice, doubt: 0 });
        }
        _ => {}
    }
    let across =
        Spans { size: container.width, children: children.iter().map(|it| (it.x, it.right())).collect() };
    let down =
        Spans { size: container.height, children: children.iter().map(|it| (it.y, it.bottom())).collect() };
    [across.padding(&down), down.padding(&across)]
}

impl Nodes<'_> {
    /// Moves the node's children by its padding.
    pub(super) async fn allow_for_padding(&self, node: &mut Node, reported: Rect) -> Result<()> {
        let (first, rest) = node.children.split_at(node.children.len().min(SAMPLED_CHILDREN));
        let sampled = first.iter().chain(rest.iter().rev().take(SAMPLED_CHILDREN));
        let children = try_join_all(sampled.clone().map(|child| self.app.extents(child))).await?;
        lock(&self.known_extents).extend(sampled.cloned().zip(children.iter().copied()));

        let [left, mut top] = padding_of(reported, &children);
        node.space.in_alert |= node.role == Role::Alert;
        let room_below = children.iter().map(|child| reported.bottom() - child.bottom()).min();
        if let Some(above) = room_below.map(|room| room - BELOW_AN_ALERT)
            && node.space.in_alert
            && ABOVE_AN_ALERT.contains(&above)
        {
            top = Padding { likely: above, doubt: 0 };
        }
        let on_screen = |x: i32, y: i32| self.of_window.scaled(Rect::new(x, y, 1, 1));
        let shift = on_screen(left.likely, top.likely);
        let doubt = on_screen(left.doubt, top.doubt);
        let space = &mut node.space;
        space.shift.x += shift.x;
        space.shift.y += shift.y;
        space.doubt.x += doubt.x;
        space.doubt.y += doubt.y;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(container: [i32; 4], children: &[[i32; 4]]) -> [(i32, i32); 2] {
        let rect = |[x, y, width, height]: [i32; 4]| Rect::new(x, y, width, height);
        let children: Vec<Rect> = children.iter().copied().map(rect).collect();
        padding_of(rect(container), &children).map(|it| (it.likely, it.doubt))
    }

    #[test]
    fn room_that_is_left_on_both_sides_is_padding() {
        // A button's label, and a dialog's column of buttons.
        assert_eq!(judged([0, 71, 55, 34], &[[0, 71, 21, 24]]), [(17, -17), (5, -5)]);
        assert_eq!(judged([9, 9, 300, 148], &[[9, 9, 252, 44], [9, 65, 252, 44]]), [(24, -24), (24, -24)]);
    }

    #[test]
    fn margins_and_places_that_are_right_already_are_left_alone() {
        assert_eq!(judged([0, 0, 500, 300], &[[22, 22, 456, 256]]), [(0, 0), (0, 0)]);
        // A list that is scrolled.
        assert_eq!(judged([0, 231, 130, 110], &[[0, 131, 130, 6600]]), [(0, 0), (0, 0)]);
    }

    #[test]
    fn room_at_the_end_of_a_row_is_not_taken_for_padding() {
        assert_eq!(judged([0, 0, 431, 34], &[[0, 0, 55, 34], [61, 0, 61, 34]]), [(0, 0), (0, 0)]);
        assert_eq!(judged([0, 0, 162, 34], &[[0, 0, 55, 34], [61, 0, 61, 34]]), [(0, 20), (0, 0)]);
        assert_eq!(judged([0, 0, 431, 46], &[[0, 0, 55, 34], [61, 0, 61, 34]]), [(6, -6), (6, -6)]);
    }

    #[test]
    fn the_margin_of_a_stacks_page_counts_once() {
        assert_eq!(judged([12, 368, 336, 236], &[[24, 380, 336, 236]]), [(-12, 0), (-12, 0)]);
    }
}
