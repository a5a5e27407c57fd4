//! Controls through a system's [`Tree`], on the thread of their app.

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use async_trait::async_trait;
use foreclick_core::{
    Result,
    action::Phrase,
    desktop::Window,
    gestures::{Controls, FieldText, Operation, Quirks},
    permit::Permit,
    scene::Handle,
};

use tokio::time::{Instant, sleep};

use super::{Finder, MAX_TEXT_UNITS, MAX_VALUE_UNITS, Tree, worker::Worker};

const SELECTING: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);

pub struct TreeControls<T: Tree>(pub Arc<Finder<T>>);

/// True once the app tells of that selection.
async fn select<T: Tree>(
    permit: &Arc<Permit>,
    app: &Worker<T>,
    node: &Handle,
    phrase: &Phrase,
) -> Result<bool> {
    let Some(text) = app.text(node, MAX_TEXT_UNITS).await? else { return Ok(false) };
    let Some(wanted) = text.find(phrase) else { return Ok(false) };
    let (permit, own, units) = (permit.clone(), node.clone(), wanted.clone());
    let asking = app.run(move |opened| {
        let item = opened.item(&own)?;
        permit.checkpoint()?;
        opened.tree.select(&item, &text, units)
    });
    if !asking.await? {
        return Ok(false);
    }
    let deadline = Instant::now() + SELECTING;
    while app.text(node, MAX_TEXT_UNITS).await?.and_then(|now| now.selection) != Some(wanted.clone()) {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        sleep(POLL).await;
    }
    Ok(true)
}

#[async_trait]
impl<T: Tree> Controls for TreeControls<T> {
    type App = Arc<Worker<T>>;

    async fn open(&self, window: &Window) -> Result<Self::App> {
        self.0.worker(window)
    }

    fn quirks(&self, _: &Self::App) -> Quirks {
        T::quirks()
    }

    async fn is_focused(&self, app: &Self::App, node: &Handle) -> Result<bool> {
        let node = node.clone();
        app.run(move |opened| opened.tree.is_focused(&opened.item(&node)?)).await
    }

    async fn text_length(&self, app: &Self::App, node: &Handle) -> Result<Option<usize>> {
        Ok(app.text(node, MAX_TEXT_UNITS).await?.map(|text| text.units.len()))
    }

    async fn field_text(&self, app: &Self::App, node: &Handle) -> Result<Option<FieldText>> {
        Ok(app.text(node, MAX_VALUE_UNITS).await?.map(|text| text.as_field()))
    }

    /// The scene has it, and a number outside it is refused before the question.
    async fn range(&self, _: &Self::App, _: &Handle) -> Result<Option<RangeInclusive<f64>>> {
        Ok(None)
    }

    async fn number(&self, app: &Self::App, node: &Handle) -> Result<Option<f64>> {
        let node = node.clone();
        app.run(move |opened| opened.tree.number(&opened.item(&node)?)).await
    }

    async fn operate(
        &self,
        permit: &Arc<Permit>,
        app: &Self::App,
        node: &Handle,
        operation: Operation,
    ) -> Result<bool> {
        if let Operation::SelectText(phrase) = &operation {
            return select(permit, app, node, phrase).await;
        }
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
