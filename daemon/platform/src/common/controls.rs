//! Controls through a system's [`Tree`], on the thread of their app.

use std::{ops::RangeInclusive, sync::Arc};

use async_trait::async_trait;
use foreclick_core::{
    Result,
    desktop::Window,
    gestures::{Controls, FieldText, Operation, Quirks},
    permit::Permit,
    scene::Handle,
};

use super::{Finder, Tree, worker::Worker};

pub struct TreeControls<T: Tree>(pub Arc<Finder<T>>);

#[async_trait]
impl<T: Tree> Controls for TreeControls<T> {
    type App = Arc<Worker<T>>;

    async fn open(&self, window: &Window) -> Result<Self::App> {
        self.0.worker(window)
    }

    fn quirks(&self, _: &Self::App) -> Quirks {
        Quirks::default()
    }

    async fn is_focused(&self, app: &Self::App, node: &Handle) -> Result<bool> {
        let node = node.clone();
        app.run(move |opened| opened.tree.is_focused(&opened.item(&node)?)).await
    }

    async fn text_length(&self, _: &Self::App, _: &Handle) -> Result<Option<usize>> {
        Ok(None)
    }

    async fn field_text(&self, _: &Self::App, _: &Handle) -> Result<Option<FieldText>> {
        Ok(None)
    }

    async fn range(&self, _: &Self::App, _: &Handle) -> Result<Option<RangeInclusive<f64>>> {
        Ok(None)
    }

    async fn operate(
        &self,
        permit: &Arc<Permit>,
        app: &Self::App,
        node: &Handle,
        operation: Operation,
    ) -> Result<bool> {
        let permit = permit.clone();
        let node = node.clone();
        let operating = app.run(move |opened| {
            let item = opened.item(&node)?;
            permit.checkpoint()?;
            opened.tree.operate(&item, &operation)
        });
        operating.await
    }
}
