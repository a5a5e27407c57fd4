//! The part of a long table or list that is in view, found without asking about the rest.

use foreclick_core::{
    Result,
    geometry::Rect,
    lock,
    scene::{
        Handle,
        walk::{Scope, Space},
    },
};
use futures_util::{StreamExt, TryStreamExt, future::try_join_all, stream};

use super::{
    App, Nodes, Toolkit,
    app::{HYPERTEXT, TABLE},
};

/// Up to this many children are simply listed.
pub const SHORT: usize = 96;
const VERY_LONG: usize = 2_500;
const LINKS_AT_ONCE: usize = 128;

/// How many places are tried at once in each round of the search.
const PROBES: usize = 8;
const MIN_BATCH: usize = 8;
const MAX_IN_VIEW: usize = 5_000;

struct List<'a> {
    nodes: &'a Nodes<'a>,
    own: &'a Handle,
    count: usize,
    view: Rect,
    space: Space,
}

impl App {
    /// All of a node's children, of which it has about `count`. Chromium's time to list them grows with the square
    /// of that, but not its time to name them as the links of a text.
    pub(super) async fn many_children(&self, node: &Handle, count: usize) -> Result<Vec<Handle>> {
        if self.toolkit != Toolkit::Chromium || count < VERY_LONG {
            return self.children(node).await;
        }
        let (count, links) =
            tokio::try_join!(self.child_count(node), self.call::<i32>(node, HYPERTEXT, "GetNLinks", &()))?;
        // A piece of text is no link.
        if links != Some(count as i32) {
            return self.children(node).await;
        }
        let named = stream::iter(0..count).map(|number| self.embedded(node, number)).buffered(LINKS_AT_ONCE);
        Ok(named.try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }
}

impl Nodes<'_> {
    /// Rows follow one another from top to bottom. `None` if no child in view can be found.
    pub(super) async fn children_in_view(
        &self,
        own: &Handle,
        count: usize,
        Scope { view, space, .. }: Scope,
    ) -> Result<Option<Vec<Handle>>> {
        let list = List { nodes: self, own, count, view, space };
        let (anchor, columns) =
            tokio::try_join!(list.find_one_in_view(), self.app.property::<i32>(own, TABLE, "NColumns"))?;
        let Some(anchor) = anchor else { return Ok(None) };
        // Where the children are cells, a whole row of them may be out of view sideways.
        let batch = MIN_BATCH.max(columns.unwrap_or(0).clamp(0, 512) as usize);
        let (above, below) =
            tokio::try_join!(list.run((0..anchor).rev(), batch), list.run(anchor..count, batch))?;
        // Headers come first, and stay in view.
        let headers = list.run(0..above.last().map_or(anchor, |(index, _)| *index), batch).await?;
        let mut found = [headers, above, below].concat();
        found.sort();
        found.dedup();
        Ok(Some(found.into_iter().map(|(_, child)| child).collect()))
    }
}

impl List<'_> {
    async fn measure(&self, index: usize) -> Result<Option<(usize, Handle, Rect)>> {
        let Some(child) = self.nodes.app.child_at(self.own, index).await? else { return Ok(None) };
        let reported = self.nodes.extents(&child).await?;
        lock(&self.nodes.known_extents).insert(child.clone(), reported);
        let bounds = self.nodes.calibration(self.space).to_screen(reported);
        Ok((!bounds.is_empty()).then_some((index, child, bounds)))
    }

    fn is_level(&self, bounds: Rect) -> bool {
        bounds.y < self.view.bottom() && bounds.bottom() > self.view.y
    }

    /// Those in view from the start of `indexes`, up to the first batch that has none.
    async fn run(
        &self,
        mut indexes: impl Iterator<Item = usize>,
        batch: usize,
    ) -> Result<Vec<(usize, Handle)>> {
        let mut found = Vec::new();
        loop {
            let measured =
                try_join_all(indexes.by_ref().take(batch).map(|index| self.measure(index))).await?;
            let known = found.len();
            found.extend(
                measured
                    .into_iter()
                    .flatten()
                    .filter(|(.., bounds)| self.is_level(*bounds))
                    .map(|(index, child, _)| (index, child)),
            );
            if found.len() == known || found.len() >= MAX_IN_VIEW {
                return Ok(found);
            }
        }
    }

    async fn find_one_in_view(&self) -> Result<Option<usize>> {
        // GTK 3 has no place for a cell that it does not draw.
        if self.nodes.app.toolkit == Toolkit::Gtk3 {
            return self.hit_one().await;
        }
        // A header may lie in view while the rows after it do not, so the search aims below it.
        let aim = self.view.center().y;
        let mut low = 0;
        let mut high = self.count;
        let mut nearest = None;
        while low < high {
            let step = (high - low).div_ceil(PROBES);
            let measured =
                try_join_all((low + step / 2..high).step_by(step).map(|index| self.measure(index))).await?;
            let before = (low, high);
            for (index, _, bounds) in measured.into_iter().flatten() {
                if bounds.y > aim {
                    high = high.min(index);
                } else if index < high {
                    low = index + 1;
                }
                if self.is_level(bounds) && (bounds.y <= aim || nearest.is_none()) {
                    nearest = Some(index);
                }
            }
            if (low, high) == before || nearest.is_some_and(|index| index > self.count / PROBES) {
                break;
            }
        }
        Ok(nearest)
    }

    async fn hit_one(&self) -> Result<Option<usize>> {
        let app = self.nodes.app;
        for down in [0.5, 0.25, 0.1, 0.02] {
            let point = self.nodes.calibration(self.space).to_reported(self.view.at_fraction(0.2, down));
            if let Some(child) =
                app.node_at(self.own, point.x, point.y).await?.filter(|child| child != self.own)
            {
                return Ok(app.index_in_parent(&child).await?.and_then(|index| index.try_into().ok()));
            }
        }
        Ok(None)
    }
}
