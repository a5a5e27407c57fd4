//! Qt's tree views and Swing's lists make a new node for an item each time that they are asked for it. The old ones stay good and follow
//! their item, so the first one is kept as its name.

use std::{collections::HashMap, sync::Mutex};

use foreclick_core::{Result, lock, scene::Handle};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{App, app::ACCESSIBLE, documents::AT_ONCE};

const MAX_KEPT: usize = 20_000;

/// By the view and the item's place in it.
#[derive(Default)]
pub(super) struct FirstNodes(Mutex<HashMap<(Handle, i32), Handle>>);

impl App {
    pub(super) async fn index_in_parent(&self, node: &Handle) -> Result<Option<i32>> {
        Ok(self.call(node, ACCESSIBLE, "GetIndexInParent", &()).await?.filter(|index| *index >= 0))
    }

    async fn first_node(&self, view: &Handle, new: Handle) -> Result<Handle> {
        let Some(index) = self.index_in_parent(&new).await? else { return Ok(new) };
        let place = (view.clone(), index);
        let known = lock(&self.first_nodes.0).get(&place).cloned();
        // If the item that had this place has moved or gone, this is another.
        if let Some(known) = known
            && (known == new || self.index_in_parent(&known).await? == Some(index))
        {
            return Ok(known);
        }
        let mut kept = lock(&self.first_nodes.0);
        if kept.len() >= MAX_KEPT {
            kept.clear();
        }
        kept.insert(place, new.clone());
        Ok(new)
    }

    /// The nodes under which these children of `view` were first seen.
    pub(super) async fn first_nodes_of(&self, view: &Handle, children: Vec<Handle>) -> Result<Vec<Handle>> {
        stream::iter(children).map(|child| self.first_node(view, child)).buffered(AT_ONCE).try_collect().await
    }
}
