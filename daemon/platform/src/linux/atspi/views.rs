//! Qt's lists, tables and trees count their scroll bars into their box, and leave them out of their tree.

use foreclick_core::{
    Result,
    geometry::Rect,
    scene::{Handle, walk::Node},
};

use super::{Nodes, app::TABLE};

/// As thick as the bars of the usual styles, with the view's frame.
const BAR: i32 = 22;
/// A view may have its bars switched off, so this much of its last cell always counts as in view.
const EDGE: i32 = 4;

/// The part of a view that no bar can lie over. One that scrolls only up and down has no cell under its bar.
fn clear_of_bars(view: Rect, first: Rect, last: Rect) -> Rect {
    if first.is_empty() || last.is_empty() || (first.x >= view.x && last.right() <= view.right()) {
        return view;
    }
    let end = |of_view: i32, start_of_last: i32| match start_of_last.saturating_add(EDGE) {
        edge if edge <= of_view => edge.max(of_view - BAR),
        _ => of_view - BAR,
    };
    let (right, bottom) = (end(view.right(), last.x), end(view.bottom(), last.y));
    Some(Rect { width: right - view.x, height: bottom - view.y, ..view })
        .filter(|it| !it.is_empty())
        .unwrap_or(view)
}

impl Nodes<'_> {
    pub(super) async fn leave_out_scroll_bars(&self, view: &Handle, node: &mut Node) -> Result<()> {
        let app = self.app;
        let size = tokio::try_join!(
            app.property::<i32>(view, TABLE, "NRows"),
            app.property::<i32>(view, TABLE, "NColumns")
        )?;
        let (Some(rows @ 1..), Some(columns @ 1..)) = size else { return Ok(()) };
        let measure = async |row, column| match app.cell(view, row, column).await? {
            Some(cell) => app.extents(&cell).await,
            None => Ok(Rect::default()),
        };
        let (own, first, last) =
            tokio::try_join!(self.extents(view), measure(0, 0), measure(rows - 1, columns - 1))?;
        node.bounds = self.calibration(node.space).to_screen(clear_of_bars(own, first, last));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_view_that_is_too_narrow_loses_its_edges_and_never_all_of_its_last_cell() {
        let (view, first) = (Rect::new(0, 0, 200, 100), Rect::new(0, 20, 100, 17));
        let clear = |x, y| clear_of_bars(view, first, Rect::new(x, y, 100, 17));
        assert_eq!(clear(100, 900), view);
        assert_eq!(clear(300, 900), Rect::new(0, 0, 178, 78));
        assert_eq!(clear(150, 83), Rect::new(0, 0, 178, 87));
    }
}
