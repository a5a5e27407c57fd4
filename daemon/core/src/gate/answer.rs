//! A `wait` step, which must not take the last row's "Saved" for this row's.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Gate, form, row::RowUnderWay};
use crate::{
    Reason, Result,
    call::Call,
    desktop::WindowSelector,
    lock,
    plan::{Condition, Step, Until},
    rank::Query,
    reader::{Awaited, Waited},
    scene::{Element, Scene, State},
    verify::{self, Change},
};

const POLL: Duration = Duration::from_millis(50);

/// What went by that name before the form was sent.
fn there_before(call: &Call, before: &Scene, query: &Query) -> Result<Option<Element>> {
    if query.names_nothing() {
        return Ok(None);
    }
    let best = call.discloser.rank_by_label(before, query)?.into_iter().next();
    Ok(best.filter(|it| it.is_literal && !it.element.is(State::Offscreen)).map(|it| it.element))
}

impl Gate {
    pub(super) async fn wait_as_a_step(
        &self,
        call: &Call,
        app: &WindowSelector,
        step: &Step,
        condition: &Condition,
        row: Option<&RowUnderWay<'_>>,
    ) -> Result<Waited> {
        let mut condition = condition.clone();
        let mut is_new = true;
        let before = row.and_then(|row| lock(&row.form).scene_before_sending());
        if let Some(before) = before.filter(|_| condition.until != Until::Gone)
            && let Some(known) = there_before(call, &before, &step.query)?
        {
            is_new = false;
            if form::is_a_message(&known) {
                let began = Instant::now();
                Box::pin(self.wait_for_an_answer(call, &before, &known, began + condition.timeout)).await?;
                let whole_seconds = Duration::from_secs(began.elapsed().as_secs());
                condition.timeout = condition.timeout.saturating_sub(whole_seconds);
            }
        }
        let waited = self.reader.wait_for(call, app, &step.query, &condition, Awaited::Literal).await?;
        if let Some(row) = row
            && is_new
        {
            lock(&row.form).note_answered();
        }
        Ok(waited)
    }

    async fn wait_for_an_answer(
        &self,
        call: &Call,
        before: &Scene,
        message: &Element,
        deadline: Instant,
    ) -> Result<()> {
        let is_an_answer = |change: &Change| {
            form::may_be_an_answer(change, message, || {
                self.ports.activity.habit(before, &change.spot).is_restless
            })
        };
        loop {
            let desktop = self.ports.focus.desktop().await?;
            let Some(window) = desktop.current(&before.window) else { return Ok(()) };
            if let Ok(now) = self.reader.scene_reader().read_like(before, window).await
                && verify::changes(before, Some(&now)).iter().any(is_an_answer)
            {
                return Ok(());
            }
            if Instant::now() >= deadline {
                let cause = format!(
                    "{} was there before this row was sent, and nothing has changed since",
                    message.describe()
                );
                return Err(Reason::WaitTimeout
                    .error(cause, "Wait longer, or for something that only a new row brings."));
            }
            call.stop.unless_interrupted(sleep(POLL)).await?;
        }
    }
}
