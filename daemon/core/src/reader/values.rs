//! The value of a control, for a job's `expect` and `read` steps.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout_at};

use super::{
    Reader,
    wait::{REST, UNANNOUNCED},
};
use crate::{
    Error, Reason, Result,
    action::values::yes_or_no,
    call::Call,
    desktop::WindowSelector,
    disclosure::Masked,
    rank::{self, Query},
    scene::{Accepts, Element, Role, Scene, State, States, walk::Extent},
    text::{clip, plain, quote},
    verify::value::is_same_value,
};

/// What may stand between a caption and its value in one text.
const AFTER_A_CAPTION: [char; 4] = [':', '：', '#', '='];

pub(crate) enum Wanted<'a> {
    Any,
    Value(&'a str),
    /// One that this earlier scene did not show. If none comes in time, the value is simply the same again.
    NewerThan(Arc<Scene>),
}

/// A control, and its value, which is unmasked.
pub(crate) struct Held {
    pub control: Element,
    value: String,
}

impl Held {
    fn of(control: &Element) -> Self {
        let value = match &control.value {
            _ if control.is_checkable() => {
                if control.is(State::Checked) {
                    "yes"
                } else {
                    "no"
                }
            }
            Some(value) => value,
            None if control.role.is_field() => "",
            None => &control.label,
        };
        Self { control: control.clone(), value: value.to_owned() }
    }

    /// As the whole text is masked, since a value may be known only by its caption.
    pub fn masked(&self, call: &Call) -> Masked {
        let whole = call.masker().text(self.control.text());
        let is_a_part =
            matches!(self.control.role, Role::Text | Role::Heading) && self.value != self.control.text();
        match whole.split_once(AFTER_A_CAPTION).filter(|_| is_a_part) {
            Some((_, value)) => call.masker().text(value.trim_start_matches(AFTER_A_CAPTION).trim()),
            None => call.masker().text(&self.value),
        }
    }

    /// An app may also blank a value until it has the new one.
    fn may_be_left_over(&self, call: &Call, earlier: &Scene, query: &Query) -> bool {
        self.value.is_empty()
            || find(call, earlier, query).ok().flatten().is_some_and(|was| was.value == self.value)
    }

    fn mismatch(&self, call: &Call, wanted: &str) -> Error {
        let [actual, wanted] = [&*self.masked(call), wanted].map(|it| quote(&clip(it, 200)));
        let cause = format!("{} is {actual}, and {wanted} was expected", self.control.describe());
        Reason::ValueMismatch.error(cause, "Look at the app, and correct it or the data.")
    }

    fn is(&self, call: &Call, wanted: &str) -> Result<bool> {
        let Self { control, value } = self;
        if control.is_checkable() {
            return Ok(yes_or_no(wanted) == Some(control.is(State::Checked)));
        }
        let (shown, is_hidden) = (self.masked(call), *self.masked(call) != **value);
        call.discloser.admit_labels(&[wanted.to_owned()], [value.as_str()].into_iter())?;
        // Only a value that has counted as a guess may be told right or wrong.
        if is_hidden && *call.masker().text(wanted) != *shown {
            return Ok(false);
        }
        let is_formatted = matches!(control.role, Role::SpinButton | Role::Slider)
            || matches!(control.accepts, Accepts::Moment(_));
        Ok(plain(value) == plain(wanted)
            || (is_formatted && !is_hidden && is_same_value(value, wanted, control.role)))
    }
}

/// The text or the field that follows a caption on its line.
fn after_caption<'a>(scene: &'a Scene, caption: &Element) -> Option<&'a Element> {
    let (own, middle) = (caption.bounds, caption.bounds.center());
    let follows = |it: &&Element| {
        (matches!(it.role, Role::Text | Role::Cell) || it.role.is_field())
            && it.bounds.x > middle.x
            && (it.bounds.y..it.bounds.y + it.bounds.height).contains(&middle.y)
            && it.bounds.x + 2 >= own.x + own.width
    };
    scene.elements().iter().filter(follows).min_by_key(|it| it.bounds.x)
}

/// What has the value that a query names.
fn find(call: &Call, scene: &Scene, query: &Query) -> Result<Option<Held>> {
    let words = plain(query.instruction.as_deref().unwrap_or_default());
    let caption = words.trim_end_matches(AFTER_A_CAPTION).trim_end().to_lowercase();
    let ambiguous = || {
        Reason::Ambiguous
            .error(format!("several controls fit {}", quote(&words)), "Add its role or its place.")
    };

    // As in "Order number: 1042". Only the masked text is searched.
    let in_one_text = |it: &Element| {
        let shown = plain(&call.masker().text(&it.label));
        let (before, _) =
            shown.split_once(AFTER_A_CAPTION).filter(|_| matches!(it.role, Role::Text | Role::Heading))?;
        let (_, value) = it.label.split_once(AFTER_A_CAPTION)?;
        let value = value.trim_start_matches(AFTER_A_CAPTION).trim().to_owned();
        (before.trim_end().to_lowercase() == caption && !value.is_empty())
            .then(|| Held { control: it.clone(), value })
    };
    let ranked = call.discloser.rank(scene, query)?;
    // A tab or a button that only resembles the words holds no value.
    let holds_one = |it: &&rank::Candidate| {
        let role = &it.element.role;
        let is_a_command =
            (role.is_pressable() && !it.element.is_checkable()) || matches!(role, Role::Tab | Role::Document);
        !it.loose
            && (!is_a_command || query.role == Some(*role))
            && (it.is_literal
                || it.element.is_checkable()
                || role.is_field()
                || *role == Role::Cell
                || query.role.is_some()
                || query.instruction.as_deref().is_some_and(|words| words.split_whitespace().count() > 3))
    };
    let sure: Vec<&Element> = rank::rivals(&ranked).iter().filter(holds_one).map(|it| &it.element).collect();
    if !sure.iter().any(|it| it.role.is_field() || it.is_checkable()) {
        let mut texts: Vec<Held> = scene.elements().iter().filter_map(in_one_text).collect();
        texts.dedup_by(|inner, outer| scene.is_within(&inner.control, &outer.control));
        match texts.len() {
            0 => {}
            1 => return Ok(texts.pop()),
            _ => return Err(ambiguous()),
        }
    }
    let is_the_group = |it: &&Element| it.role == Role::Group && rank::is_same_label(&it.label, &caption);
    let is_chosen = |it: &&Element| it.role == Role::RadioButton && it.is(State::Checked);
    let chosen: Vec<&Element> = scene
        .elements()
        .iter()
        .filter(is_the_group)
        .flat_map(|it| scene.subtree(it))
        .filter(is_chosen)
        .collect();
    if let ([option], false) = (&chosen[..], sure.iter().any(|it| it.role.is_field())) {
        return Ok(Some(Held::of(&Element {
            role: Role::Text,
            states: States::default(),
            value: None,
            ..(*option).clone()
        })));
    }
    let control = match sure[..] {
        [] => return Ok(None),
        [only] => only,
        _ => return Err(ambiguous()),
    };
    let is_a_caption = control.value.is_none()
        && !control.role.is_field()
        && !control.is_checkable()
        && rank::is_same_label(&control.label, &caption);
    Ok(if is_a_caption { after_caption(scene, control) } else { Some(control) }.map(Held::of))
}

impl Reader {
    /// The value of the control, once that is there and has the `wanted` one.
    pub(crate) async fn value(
        &self,
        call: &Call,
        window: &WindowSelector,
        query: &Query,
        wanted: &Wanted<'_>,
        timeout: Duration,
    ) -> Result<Held> {
        let deadline = Instant::now() + timeout;
        let mut changes = self.ports.finder.changes();
        loop {
            changes.mark_unchanged();
            let seen = call.stop.unless_interrupted(Box::pin(self.look_up(call, window, query))).await?;
            let if_last = match (seen, wanted) {
                (Ok(held), Wanted::Value(wanted)) if !held.is(call, wanted)? => {
                    Err(held.mismatch(call, wanted))
                }
                (Ok(held), Wanted::NewerThan(earlier)) if held.may_be_left_over(call, earlier, query) => {
                    Ok(held)
                }
                (Err(error), _) if is_passing(error.reason) => Err(error),
                (seen, _) => return seen,
            };
            if Instant::now() >= deadline {
                return if_last;
            }
            sleep(REST).await;
            let next = timeout_at(deadline.min(Instant::now() + UNANNOUNCED), changes.changed());
            let _ = call.stop.unless_interrupted(next).await?;
        }
    }

    async fn look_up(&self, call: &Call, selector: &WindowSelector, query: &Query) -> Result<Held> {
        let window = self.resolve(call, selector).await?;
        let in_view =
            self.scene_reader().made_legible(self.read(call, &window, &Extent::Whole).await?).await?;
        let mut held = find(call, &in_view, query)?;
        if held.is_none() && in_view.has_tree() {
            held = find(call, &*self.read(call, &window, &Extent::Everything).await?, query)?;
        }
        let held = held.ok_or_else(|| {
            let words = quote(query.instruction.as_deref().unwrap_or_default());
            let hint =
                "Give the label of a field, or the caption before a text. The scene shows what is there.";
            Reason::NoMatch.error(format!("{} has no value called {words}", window.describe()), hint)
        })?;
        if held.control.is(State::Password) || held.control.is(State::Truncated) {
            let cause = format!(
                "{} is a password or a long text, whose value cannot be had",
                held.control.describe()
            );
            return Err(Reason::CandidateInvalid.error(cause, "Take the step out."));
        }
        Ok(held)
    }
}

/// An app that is busy or changing may well be done in time.
fn is_passing(reason: Reason) -> bool {
    use Reason::*;
    matches!(reason, NoMatch | NotFound | AppUnresponsive | FocusDrift | SceneDrift)
}
