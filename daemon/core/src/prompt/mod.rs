//! The question put to the person. All of its text is unmasked.

mod caption;
mod subject;

use strum::Display;

pub(crate) use subject::{Choice, Choices, Subject, candidate_outlines};

use crate::{
    Reason, Result,
    config::{ApprovalSettings, Channel},
    crypto::random_hex,
    time::Timestamp,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum PromptKind {
    Action,
    Plan,
    Grant,
    Resume,
    Unmask,
    Policy,
    Token,
    Console,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Approve,
    /// Approve, and allow the app for a while.
    Grant,
    Pick(usize),
    Deny,
}

/// A question. It is built from the resolved target and action, never from the caller's prose.
#[derive(Clone, Debug)]
pub(crate) struct Prompt {
    pub id: String,
    pub kind: PromptKind,
    pub client: String,
    pub summary: String,
    pub subject: Option<Subject>,
    /// A plan's steps, in words.
    pub steps: Vec<String>,
    pub settings: ApprovalSettings,
    /// This and what follows are set when it goes on the screen.
    pub expires_at: Timestamp,
    pub armed: bool,
    pub replaced_unanswered: bool,
}

impl Prompt {
    pub fn new(kind: PromptKind, client: &str, summary: String, settings: &ApprovalSettings) -> Self {
        Self {
            id: random_hex(4),
            kind,
            client: client.to_owned(),
            summary,
            subject: None,
            steps: Vec::new(),
            settings: settings.clone(),
            expires_at: Timestamp::default(),
            armed: false,
            replaced_unanswered: false,
        }
    }

    pub fn check_takes(&self, answer: Answer, channel: Channel) -> Result<()> {
        // Anyone may say no.
        if answer != Answer::Deny && !self.settings.channels.has(channel) {
            let hint = if self.settings.channels.has(Channel::Keys) {
                format!("Press {} on the keyboard.", self.settings.keys.approve)
            } else {
                "Answer through one of those channels.".to_owned()
            };
            return Err(
                Reason::PolicyDenied.error(format!("approval.channels does not include {channel}"), hint)
            );
        }
        let choices = self.subject.as_ref().map_or(0, |subject| subject.choices.len());
        match answer {
            Answer::Pick(number) if !(1..=choices).contains(&number) => Err(Reason::BadRequest.error(
                format!("no highlighted control has the number {number}"),
                "See `foreclick approvals`.",
            )),
            Answer::Grant if !self.subject.as_ref().is_some_and(|subject| subject.grantable) => {
                Err(Reason::PolicyDenied
                    .error("a grant would not cover this action", "Approve or deny it by itself."))
            }
            _ => Ok(()),
        }
    }
}
