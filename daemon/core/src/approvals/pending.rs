//! The one question that waits for an answer.

use std::{sync::Mutex, time::Duration};

use tokio::{sync::oneshot, time::Instant};

use crate::{
    Reason, Result,
    config::Channel,
    desktop::Window,
    lock,
    prompt::{Answer, Prompt},
};

/// A yes counts only after the question has been on the screen for this long.
const ARMING_DELAY: Duration = Duration::from_millis(500);

/// For this long after a question goes unanswered, the person may still be thinking of it.
const LINGER: Duration = Duration::from_secs(10);

/// An answer, and where it came from.
#[derive(Clone, Debug)]
pub(crate) struct Response {
    pub answer: Answer,
    pub channel: Channel,
    /// The window that the person answered in.
    pub surface: Option<Window>,
}

pub(crate) enum Delivery {
    Taken(Box<Prompt>),
    /// The question is not armed yet.
    TooEarly,
}

struct Waiting {
    prompt: Prompt,
    armed_at: Option<Instant>,
    respond: oneshot::Sender<Response>,
}

#[derive(Default)]
struct State {
    waiting: Option<Waiting>,
    last_unanswered: Option<Instant>,
}

#[derive(Default)]
pub(crate) struct PendingApproval(Mutex<State>);

impl PendingApproval {
    pub(super) fn post(&self, mut prompt: Prompt) -> oneshot::Receiver<Response> {
        let (respond, response) = oneshot::channel();
        let mut state = lock(&self.0);
        prompt.replaced_unanswered = state.last_unanswered.is_some_and(|at| at.elapsed() < LINGER);
        state.waiting = Some(Waiting { prompt, armed_at: None, respond });
        response
    }

    /// Notes that the screen no longer shows what the person was looking at.
    pub(super) fn disarm(&self) {
        if let Some(waiting) = &mut lock(&self.0).waiting {
            waiting.armed_at = None;
        }
    }

    pub(super) fn note_painted(&self) {
        if let Some(waiting) = &mut lock(&self.0).waiting {
            waiting.armed_at.get_or_insert(Instant::now() + ARMING_DELAY);
        }
    }

    pub(super) fn withdraw(&self) {
        let mut state = lock(&self.0);
        state.last_unanswered = state.waiting.take().map(|_| Instant::now());
    }

    pub fn exists(&self) -> bool {
        lock(&self.0).waiting.is_some()
    }

    pub fn current(&self) -> Option<Prompt> {
        lock(&self.0).waiting.as_ref().map(|waiting| Prompt {
            armed: waiting.armed_at.is_some_and(|at| at <= Instant::now()),
            ..waiting.prompt.clone()
        })
    }

    /// Hands an answer over. `id` is `None` for a key, which answers whatever was armed when it was pressed.
    pub fn deliver(&self, id: Option<&str>, response: Response, given_at: Instant) -> Result<Delivery> {
        let mut state = lock(&self.0);
        let Some(waiting) = state.waiting.take_if(|waiting| id.is_none_or(|id| id == waiting.prompt.id))
        else {
            return Err(Reason::NotFound.error(
                "that question is not on the screen: it was answered, withdrawn or timed out",
                "See `foreclick approvals`.",
            ));
        };
        let is_yes = matches!(response.answer, Answer::Approve | Answer::Grant);
        let refused = match waiting.prompt.check_takes(response.answer, response.channel) {
            Err(error) => Err(error),
            Ok(()) if is_yes && waiting.armed_at.is_none_or(|at| given_at < at) => Ok(Delivery::TooEarly),
            Ok(()) => {
                let _ = waiting.respond.send(response);
                return Ok(Delivery::Taken(Box::new(waiting.prompt)));
            }
        };
        state.waiting = Some(waiting);
        refused
    }
}
