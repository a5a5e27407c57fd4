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

/// Wrong codes end a question, and too many of them leave only the keys and the console for a while.
const WRONG_CODES_PER_QUESTION: usize = 3;
const WRONG_CODES_IN_ALL: usize = 10;
const WRONG_CODE_MEMORY: Duration = Duration::from_secs(600);

/// An answer, and where it came from.
#[derive(Clone)]
pub(crate) struct Response {
    pub answer: Answer,
    pub channel: Channel,
    /// What was typed for the caption's code.
    pub code: Option<String>,
    /// The window that the person answered in.
    pub surface: Option<Window>,
}

pub(crate) enum Delivery {
    Taken(Box<Prompt>),
    /// The question is not armed yet, or the key has only turned its page.
    TooEarly,
}

struct Waiting {
    prompt: Prompt,
    armed_at: Option<Instant>,
    wrong_codes: usize,
    respond: oneshot::Sender<Response>,
}

#[derive(Default)]
struct State {
    waiting: Option<Waiting>,
    last_unanswered: Option<Instant>,
    wrong_codes: Vec<Instant>,
}

impl State {
    fn check_code(&mut self, waiting: &mut Waiting, response: &Response) -> Result<()> {
        if response.channel != Channel::Code {
            return Ok(());
        }
        self.wrong_codes.retain(|at| at.elapsed() < WRONG_CODE_MEMORY);
        if self.wrong_codes.len() >= WRONG_CODES_IN_ALL {
            return Err(Reason::PolicyDenied.error(
                format!("after {WRONG_CODES_IN_ALL} wrong codes, none is taken for up to 10 minutes"),
                "Answer with the keys or in the console, or wait.",
            ));
        }
        if response.code.as_deref().is_some_and(|typed| waiting.prompt.code.is(typed)) {
            return Ok(());
        }
        self.wrong_codes.push(Instant::now());
        waiting.wrong_codes += 1;
        let hint = match WRONG_CODES_PER_QUESTION - waiting.wrong_codes {
            0 => "The question has ended as a no.".to_owned(),
            left => format!("Read it off the caption again. Tries left: {left}."),
        };
        Err(Reason::PolicyDenied.error("that is not the code of the question on the screen", hint))
    }
}

#[derive(Default)]
pub(crate) struct PendingApproval(Mutex<State>);

impl PendingApproval {
    pub(super) fn post(&self, mut prompt: Prompt) -> oneshot::Receiver<Response> {
        let (respond, response) = oneshot::channel();
        let mut state = lock(&self.0);
        prompt.replaced_unanswered = state.last_unanswered.is_some_and(|at| at.elapsed() < LINGER);
        state.waiting = Some(Waiting { prompt, armed_at: None, wrong_codes: 0, respond });
        response
    }

    /// Notes that the screen no longer shows what the person was looking at.
    pub(super) fn disarm(&self) {
        if let Some(waiting) = &mut lock(&self.0).waiting {
            waiting.armed_at = None;
        }
    }

    /// How often the caption's page has been turned.
    pub(super) fn turns(&self) -> usize {
        lock(&self.0).waiting.as_ref().map_or(0, |waiting| waiting.prompt.turns)
    }

    pub(super) fn turn_page(&self) {
        if let Some(waiting) = &mut lock(&self.0).waiting {
            waiting.prompt.turns += 1;
        }
    }

    /// `turns` says which page that was.
    pub(super) fn note_painted(&self, turns: usize) {
        if let Some(waiting) = lock(&self.0).waiting.as_mut().filter(|it| it.prompt.turns == turns) {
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
        let Some(mut waiting) = state.waiting.take_if(|waiting| id.is_none_or(|id| id == waiting.prompt.id))
        else {
            return Err(Reason::NotFound.error(
                "that question is not on the screen: it was answered, withdrawn or timed out",
                "See `foreclick approvals`.",
            ));
        };
        let is_yes = matches!(response.answer, Answer::Approve | Answer::Grant | Answer::Always);
        let checked = waiting.prompt.check_takes(response.answer, response.channel);
        let refused = match checked.and_then(|()| state.check_code(&mut waiting, &response)) {
            Err(error) if waiting.wrong_codes == WRONG_CODES_PER_QUESTION => {
                let _ = waiting.respond.send(Response { answer: Answer::Deny, ..response });
                return Err(error);
            }
            Err(error) => Err(error),
            Ok(()) if is_yes && waiting.armed_at.is_none_or(|at| given_at < at) => Ok(Delivery::TooEarly),
            // The console and a terminal show all of it at once, and the code is on the last page.
            Ok(()) if is_yes && response.channel == Channel::Keys && !waiting.prompt.has_shown_all() => {
                waiting.prompt.turns += 1;
                waiting.armed_at = None;
                Ok(Delivery::TooEarly)
            }
            Ok(()) => {
                let _ = waiting.respond.send(response);
                return Ok(Delivery::Taken(Box::new(waiting.prompt)));
            }
        };
        state.waiting = Some(waiting);
        refused
    }
}
