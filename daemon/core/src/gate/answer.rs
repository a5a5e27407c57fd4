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
    scene::{Element, Role, Scene, State},
    text::quote,
    verify::{self, Change, ChangeKind},
};

const POLL: Duration = Duration::from_millis(50);

/// What a change says about a row that was sent while the last row's message still showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    None,
    /// An app may clear its form or say that it is busy long before it answers.
    Begun,
    /// It may be a complaint.
    NewText,
    Answered,
}

fn sign_of(change: &Change, message: &Element) -> Sign {
    let element = change.element();
    let was = change.before.as_ref().map_or("", |it| &it.label);
    let without_digits = |text: &str| text.replace(|it: char| it.is_ascii_digit(), "");
    match change.kind {
        ChangeKind::State | ChangeKind::Selection => Sign::None,
        _ if element.handle == message.handle => Sign::Answered,
        ChangeKind::Appeared | ChangeKind::Label if element.role.is_option() => Sign::Answered,
        ChangeKind::Value if element.role != Role::ProgressBar => Sign::Begun,
        _ if !form::is_a_message(element) || element.label.is_empty() => Sign::None,
        ChangeKind::Appeared | ChangeKind::Label if was.is_empty() => Sign::NewText,
        // Such as the number that the app has given the record.
        ChangeKind::Label if without_digits(was) == without_digits(&element.label) => Sign::Answered,
        ChangeKind::Label => Sign::Begun,
        _ => Sign::None,
    }
}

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

    /// The change that says most, and what it says.
    async fn best_sign(&self, before: &Scene, message: &Element) -> Result<(Sign, String)> {
        let desktop = self.ports.focus.desktop().await?;
        let Some(window) = desktop.current(&before.window) else {
            return Ok((Sign::Answered, String::new()));
        };
        let Ok(now) = self.reader.scene_reader().read_like(before, window).await else {
            return Ok((Sign::None, String::new()));
        };
        // A clock is no answer. A form that is cleared late in each row only looks like one.
        let counts = |change: &&Change| {
            let element = change.element();
            element.role.is_field()
                || sign_of(change, message) == Sign::NewText
                || element.handle == message.handle
                || !(change.is_time_passing() || self.ports.activity.habit(before, &change.spot).is_restless)
        };
        let changes = verify::changes(before, Some(&now));
        let signs =
            changes.iter().filter(counts).map(|it| (sign_of(it, message), it.element().label.clone()));
        Ok(signs.max().unwrap_or((Sign::None, String::new())))
    }

    /// An app that has only begun gets all of the time to take its message back.
    async fn wait_for_an_answer(
        &self,
        call: &Call,
        before: &Scene,
        message: &Element,
        deadline: Instant,
    ) -> Result<()> {
        loop {
            let since = match self.best_sign(before, message).await? {
                (Sign::Answered, _) => return Ok(()),
                _ if Instant::now() < deadline => {
                    call.stop.unless_interrupted(sleep(POLL)).await?;
                    continue;
                }
                (Sign::Begun, _) => return Ok(()),
                (Sign::NewText, text) => format!("only {} has come since", quote(&text)),
                (Sign::None, _) => "nothing has changed since".to_owned(),
            };
            let cause = format!("{} was there before this row was sent, and {since}", message.describe());
            return Err(
                Reason::WaitTimeout.error(cause, "Wait longer, or for something that only a new row brings.")
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{labelled, scene};

    #[test]
    fn a_cleared_form_is_no_answer_but_a_new_number_or_the_message_itself_is() {
        const SENT: &str = "window 0 0 400 300
           text_field Name =Kim +editable 0 0 80 20
           text Saved 0 40 80 20
           text Order_13 0 80 80 20";
        let before = scene(SENT);
        let sign = |after: &str| {
            let changes = verify::changes(&before, Some(&scene(after)));
            changes.iter().map(|change| sign_of(change, labelled(&before, "Saved"))).max()
        };
        let cleared = SENT.replace("=Kim", "=_");
        assert_eq!(sign(&cleared), Some(Sign::Begun));
        assert_eq!(sign(&cleared.replace("Order_13", "Saving")), Some(Sign::Begun));
        assert_eq!(sign(&format!("{cleared}\n           text Too_small 0 120 80 20")), Some(Sign::NewText));
        assert_eq!(sign(&cleared.replace("13", "14")), Some(Sign::Answered));
        assert_eq!(sign(&cleared.replace("Saved", "Refused")), Some(Sign::Answered));
    }
}
