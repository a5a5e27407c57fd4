//! Waiting until something appears, goes or has a value.

use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep, timeout_at};

use super::Reader;
use crate::{
    Reason, Result,
    call::{Call, Caller},
    desktop::WindowSelector,
    disclosure::views::{ElementView, Reply, WindowView},
    plan::{Condition, Until},
    privacy::names_a_password,
    rank::{self, Query},
    scene::{Element, State, walk::Extent},
    text::{plain, quote},
};

/// A window that animates is read no more often than this.
pub(super) const REST: Duration = Duration::from_millis(25);

/// A window without a tree sends no events, so it is looked at this often.
pub(super) const UNANNOUNCED: Duration = Duration::from_millis(750);

/// How long past its timeout a wait may queue for its last look.
const LAST_LOOK: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub struct Waited {
    pub window: Option<WindowView>,
    pub element: Option<ElementView>,
    pub elapsed: Duration,
}

/// Which candidates are the thing that is waited for.
#[derive(Clone, Copy)]
pub(crate) enum Awaited {
    /// No synonym is: "Saved" has not come while "Save" shows.
    Literal,
    /// Those that need no person's word.
    Sure,
}

/// What one look has found. It is masked, so that waiting for a value tells no more than reading it would.
#[derive(Default)]
struct Seen {
    window: Option<WindowView>,
    /// The best matches that are in view.
    elements: Vec<ElementView>,
}

enum Progress {
    Done(Option<ElementView>),
    /// With how things stand instead.
    NotYet(String),
}

impl Reader {
    pub async fn wait(
        &self,
        caller: &Caller,
        window: &WindowSelector,
        query: &Query,
        condition: &Condition,
    ) -> Reply<Waited> {
        let call = self.begin(caller, window);
        let waited = self.wait_for(&call, window, query, condition, Awaited::Literal).await;
        // Among a client's actions, a wait is a step of their run.
        let has_ended = waited.as_ref().err().is_none_or(|error| error.reason == Reason::WaitTimeout);
        if has_ended && call.join_stretch(waited.is_err()) {
            describe_wait(&call, query, condition, waited.as_ref().ok());
            match &waited {
                Ok(_) => call.record_observation(String::new()).await,
                Err(error) => call.record_failure(error).await,
            }
        }
        call.finish(waited).await
    }

    pub(crate) async fn wait_for(
        &self,
        call: &Call,
        window: &WindowSelector,
        query: &Query,
        condition: &Condition,
        awaited: Awaited,
    ) -> Result<Waited> {
        call.stop.unless_interrupted(self.keep_looking(call, window, query, condition, awaited)).await?
    }

    async fn keep_looking(
        &self,
        call: &Call,
        window: &WindowSelector,
        query: &Query,
        condition: &Condition,
        awaited: Awaited,
    ) -> Result<Waited> {
        let window = &self.window_for(call, window, query)?;
        let began = Instant::now();
        let deadline = began + condition.timeout;
        let mut changes = self.ports.finder.changes();
        loop {
            changes.mark_unchanged();
            let Ok(place) = timeout_at(deadline + LAST_LOOK, self.looks.take(call.client())).await else {
                return Err(Reason::Busy
                    .error("other waits have kept this one from looking", "Wait for fewer things at once."));
            };
            // Boxed, since of a thousand waits only a few are looking.
            let seen = Box::pin(self.look(call, window, query, awaited)).await;
            drop(place);
            let seen = match seen {
                Err(error) if error.reason == Reason::NotFound => Ok(Seen::default()),
                seen => seen,
            };
            let state = match seen {
                Ok(seen) => match seen.judge(query, &condition.until) {
                    Progress::Done(element) => {
                        return Ok(Waited { window: seen.window, element, elapsed: began.elapsed() });
                    }
                    Progress::NotYet(state) => state,
                },
                // An app that is busy or changing may well be done in time.
                Err(error)
                    if matches!(
                        error.reason,
                        Reason::AppUnresponsive | Reason::FocusDrift | Reason::SceneDrift
                    ) =>
                {
                    error.message
                }
                Err(error) => return Err(error),
            };
            if Instant::now() >= deadline {
                let message =
                    format!("waited {} s for {}: {state}", condition.timeout.as_secs(), describe(query));
                return Err(Reason::WaitTimeout.error(message, "Read the window, or wait longer."));
            }
            sleep(REST).await;
            let _ = timeout_at(deadline.min(Instant::now() + UNANNOUNCED), changes.changed()).await;
        }
    }

    async fn look(
        &self,
        call: &Call,
        selector: &WindowSelector,
        query: &Query,
        awaited: Awaited,
    ) -> Result<Seen> {
        let window = self.resolve(call, selector).await?;
        if let Some(reference) = query.reference {
            let (_, was) = self.shown_as(call, reference)?;
            let scene =
                self.scene_reader().made_legible(self.read(call, &window, &Extent::Recent).await?).await?;
            let now = scene.get(&was.handle).filter(|now| !now.is(State::Offscreen));
            let elements = now.map(|now| call.masker().element(now)).into_iter().collect();
            return Ok(Seen { window: Some(self.window_view(call, &window)), elements });
        }
        call.discloser.begin_read(&window.app.name).await?;
        let mut matches = Vec::new();
        if !query.names_nothing() {
            let scene = self.scene_reader().read_legibly(&window, &Extent::Recent).await?;
            matches = match awaited {
                Awaited::Literal => call.discloser.rank_by_label(&scene, query)?,
                Awaited::Sure => call.discloser.rank(&scene, query)?,
            };
        }
        matches.retain(|it| {
            awaited.accepts(it) && !it.element.is(State::Offscreen) && !denies(&it.element, query)
        });
        let masker = call.masker();
        let elements = rank::rivals(&matches).iter().map(|it| masker.element(&it.element)).collect();
        Ok(Seen { window: Some(self.window_view(call, &window)), elements })
    }
}

/// Says what the call waits for, in its record.
pub(crate) fn describe_wait(call: &Call, query: &Query, condition: &Condition, waited: Option<&Waited>) {
    let found = waited.and_then(|it| it.element.as_ref());
    let app = waited.and_then(|it| it.window.as_ref()).map(|window| window.app_name.clone());
    let by_reference = found.filter(|_| query.reference.is_some());
    let words =
        query.instruction.clone().or_else(|| by_reference.map(|it| it.label.to_string())).unwrap_or_default();
    let role = query.role.or(by_reference.map(|it| it.role)).map(|it| it.to_string()).unwrap_or_default();
    let value = match &condition.until {
        Until::Value(value) if !names_a_password(&words) => Some(value.clone()),
        _ => None,
    };
    call.describe(|about| {
        about.action = "wait".to_owned();
        about.instruction.clone_from(&words);
        about.app = app.unwrap_or_else(|| about.app.clone());
    });
    let keys = [
        ("wait", json!(words)),
        ("role", json!(role)),
        ("exact", json!(query.is_exact || by_reference.is_some_and(|it| !it.label.is_empty()))),
        ("gone", json!(condition.until == Until::Gone)),
        ("value", json!(value)),
        ("timeout", json!(condition.timeout.as_secs())),
    ];
    // A control that has gone has left no name.
    let is_nameless = query.reference.is_some() && found.is_none();
    call.describe_facts(|facts| {
        facts.action = if condition.until == Until::Gone { "wait_gone" } else { "wait" }.to_owned();
        facts.argument = value.clone().unwrap_or_default();
        facts.plan_step =
            keys.into_iter().filter(|_| !is_nameless).map(|(key, it)| (key.to_owned(), it)).collect();
    });
}

/// "Not saved" is not the "Saved" that is waited for.
fn denies(found: &Element, query: &Query) -> bool {
    const WORDS: [&str; 9] = ["not", "no", "never", "cannot", "unable", "failed", "nothing", "안", "못"];
    const PARTS: [&str; 5] = ["n't", "n’t", "않", "못했", "실패"];
    let has_one = |text: &str| {
        let text = text.to_lowercase();
        PARTS.iter().any(|part| text.contains(part))
            || text.split(|it: char| !it.is_alphanumeric()).any(|word| WORDS.contains(&word))
    };
    // A column's value is matched whole.
    let is_plain = query.variables.is_empty();
    is_plain && has_one(&found.label) && query.instruction.as_deref().is_some_and(|words| !has_one(words))
}

impl Awaited {
    fn accepts(self, candidate: &rank::Candidate) -> bool {
        match self {
            Self::Literal => candidate.is_literal,
            Self::Sure => !candidate.loose,
        }
    }
}

impl Seen {
    fn judge(&self, query: &Query, until: &Until) -> Progress {
        let is_there = if query.names_nothing() { self.window.is_some() } else { !self.elements.is_empty() };
        let value = |element: &ElementView| plain(element.value.as_ref().unwrap_or(&element.label));
        match until {
            Until::Gone if is_there => Progress::NotYet("it is still there".to_owned()),
            Until::Gone => Progress::Done(None),
            _ if !is_there => Progress::NotYet("it is not there".to_owned()),
            Until::Appears => Progress::Done(self.elements.first().cloned()),
            Until::Value(wanted) => {
                match self.elements.iter().find(|element| value(element) == plain(wanted)) {
                    Some(found) => Progress::Done(Some(found.clone())),
                    None => Progress::NotYet(format!("its value is {}", quote(&value(&self.elements[0])))),
                }
            }
        }
    }
}

fn describe(query: &Query) -> String {
    match (&query.instruction, query.role) {
        (Some(instruction), _) => quote(instruction),
        (None, Some(role)) => role.to_string(),
        (None, None) => {
            query.reference.map_or_else(|| "the window".to_owned(), |number| format!("@{number}"))
        }
    }
}
