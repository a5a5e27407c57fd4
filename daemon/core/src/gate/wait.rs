//! Waiting until something appears, goes or has a value.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::{Caller, Gate, ShownWindow};
use crate::{
    Reason, Result,
    desktop::Target,
    plan::{Condition, Until},
    privacy::Masking,
    rank::{self, Candidate, Query},
    scene::{Scene, State, walk::Extent},
    text::{plain, quote},
};

/// A window that animates is read no more often than this.
const REST: Duration = Duration::from_millis(25);

/// A window without a tree sends no events, so it is looked at this often.
const UNANNOUNCED: Duration = Duration::from_millis(750);

#[derive(Debug, Default)]
pub struct Waited {
    pub window: Option<ShownWindow>,
    pub found: Option<Candidate>,
    pub elapsed: Duration,
}

/// Which candidates are the thing that is waited for.
#[derive(Clone, Copy)]
pub(super) enum Match {
    /// No synonym is: "Saved" has not come while "Save" shows.
    Literal,
    /// Those that need no person's word.
    Sure,
}

impl Match {
    fn among(self, scene: &Scene, query: &Query, masking: Masking) -> Vec<Candidate> {
        match self {
            Self::Literal => {
                rank::rank_by_label(scene, query, masking).into_iter().filter(|it| it.is_literal).collect()
            }
            Self::Sure => rank::rank(scene, query, masking).into_iter().filter(|it| !it.loose).collect(),
        }
    }
}

impl Gate {
    pub async fn wait(
        &self,
        caller: &Caller,
        target: &Target,
        query: &Query,
        condition: &Condition,
    ) -> Result<Waited> {
        let waited = self.wait_for(caller, target, query, condition, Match::Literal).await;
        self.recording_block(caller, target, waited).await
    }

    pub(super) async fn wait_for(
        &self,
        caller: &Caller,
        target: &Target,
        query: &Query,
        condition: &Condition,
        counts: Match,
    ) -> Result<Waited> {
        let (began, mut stirrings, mut is_first) =
            (Instant::now(), self.ports.desktop.finder.stirrings(), true);
        let deadline = began + condition.timeout;
        loop {
            stirrings.mark_unchanged();
            let seen = match self.look_for(caller, target, query, counts, &mut is_first).await {
                Ok((window, candidates)) => Ok((Some(window), candidates)),
                Err(error) if error.reason == Reason::NotFound => Ok((None, Vec::new())),
                // An app that is busy or changing may well be done in time.
                Err(error)
                    if matches!(
                        error.reason,
                        Reason::AppUnresponsive | Reason::FocusDrift | Reason::SceneDrift
                    ) =>
                {
                    Err(error.message)
                }
                Err(error) => return Err(error),
            };
            let state = seen.and_then(|(window, candidates): (_, Vec<Candidate>)| {
                let is_there = if query.names_nothing() { window.is_some() } else { !candidates.is_empty() };
                judge(&condition.until, is_there, &candidates).map(|found| Waited {
                    window,
                    found,
                    elapsed: began.elapsed(),
                })
            });
            match state {
                Ok(waited) => return Ok(waited),
                Err(why) if Instant::now() >= deadline => {
                    let what = query.instruction.as_deref().map_or_else(
                        || query.role.map_or("the window", |role| role.as_str()).to_owned(),
                        quote,
                    );
                    return Err(Reason::WaitTimeout.error(
                        format!("waited {} s for {what}: {why}", condition.timeout.as_secs()),
                        "Read the window, or wait longer.",
                    ));
                }
                Err(_) => sleep(REST).await,
            }
            let _ = timeout_at(deadline.min(Instant::now() + UNANNOUNCED), stirrings.changed()).await;
        }
    }

    /// Masked, so that waiting for a value tells no more than reading it would.
    async fn look_for(
        &self,
        caller: &Caller,
        target: &Target,
        query: &Query,
        counts: Match,
        is_first: &mut bool,
    ) -> Result<(ShownWindow, Vec<Candidate>)> {
        let (window, masking) = (self.resolve(caller, target).await?, self.masking_for(caller));
        let mut candidates = Vec::new();
        if !query.names_nothing() {
            let scene = self.read_legibly(&window, &Extent::Recent).await?;
            if std::mem::take(is_first) {
                self.note_raw_read(caller, &window.app.name).await?;
                self.count_guesses(rank::wrong_guesses(&scene, query, masking))?;
            }
            candidates = masking.candidates(&counts.among(&scene, query, masking));
            candidates.retain(|candidate| !candidate.element.is(State::Offscreen));
        }
        Ok((self.shown_window(caller, &window), candidates))
    }
}

/// The error says how things stand instead.
fn judge(
    until: &Until,
    is_there: bool,
    candidates: &[Candidate],
) -> std::result::Result<Option<Candidate>, String> {
    let value =
        |candidate: &Candidate| plain(candidate.element.value.as_deref().unwrap_or(&candidate.element.label));
    match until {
        Until::Gone if is_there => Err("it is still there".to_owned()),
        Until::Gone => Ok(None),
        _ if !is_there => Err("it is not there".to_owned()),
        Until::Appears => Ok(candidates.first().cloned()),
        Until::Value(wanted) => {
            match rank::rivals(candidates).iter().find(|candidate| value(candidate) == plain(wanted)) {
                Some(found) => Ok(Some(found.clone())),
                None => Err(format!("its value is {}", quote(&value(&candidates[0])))),
            }
        }
    }
}
