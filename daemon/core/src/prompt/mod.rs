//! The question put to the person. All of its text is unmasked.

mod caption;
mod code;
mod facts;
mod subject;

use strum::Display;

pub use caption::{role_name, verb};
pub(crate) use code::Code;
pub(crate) use facts::Fact;
pub use subject::Offer;
pub(crate) use subject::{Choice, Choices, Destination, Subject, candidate_outlines};

use crate::{
    DesktopName, Reason, Result,
    config::{ApprovalSettings, Channel},
    crypto::random_hex,
    plan::{MAX_LINES, lines_of},
    time::Timestamp,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum PromptKind {
    Action,
    Plan,
    Pictures,
    Grant,
    Resume,
    Unmask,
    Policy,
    Token,
    Console,
    Desktop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Approve,
    /// Approve, and allow the app for a while. From the keyboard, it takes up whatever is on offer.
    Grant,
    /// Approve this control from now on.
    Always,
    Pick(usize),
    Deny,
}

/// A question. It is built from the resolved target and action, never from the caller's prose.
#[derive(Clone, Debug)]
pub(crate) struct Prompt {
    pub id: String,
    pub code: Code,
    pub kind: PromptKind,
    pub client: String,
    pub summary: String,
    pub subject: Option<Subject>,
    /// What a job's question says before its steps, each with a heading.
    pub facts: Vec<(String, String)>,
    /// A plan's steps, in words.
    pub steps: Vec<String>,
    pub settings: ApprovalSettings,
    /// This and what follows are set when it goes on the screen.
    pub expires_at: Timestamp,
    pub desktop: DesktopName,
    /// False where the person has no screen, and so neither a caption nor keys.
    pub is_on_a_screen: bool,
    pub armed: bool,
    /// How often the caption's page has been turned.
    pub turns: usize,
    /// The system can tell the person's keys from a program's.
    pub keys_can_approve: bool,
    pub replaced_unanswered: bool,
}

impl Prompt {
    pub fn new(kind: PromptKind, client: &str, summary: String, settings: &ApprovalSettings) -> Self {
        Self {
            id: random_hex(4),
            code: Code::random(),
            kind,
            client: client.to_owned(),
            summary,
            subject: None,
            facts: Vec::new(),
            steps: Vec::new(),
            settings: settings.clone(),
            expires_at: Timestamp::default(),
            desktop: DesktopName::default(),
            is_on_a_screen: true,
            armed: false,
            turns: 0,
            keys_can_approve: true,
            replaced_unanswered: false,
        }
    }

    /// The facts and the steps, as the caption shows them. There is at least one page.
    pub fn pages(&self) -> Vec<Vec<(String, String)>> {
        let steps = (1..).zip(&self.steps).map(|(number, step)| (format!("{number}."), step.clone()));
        let (mut pages, mut page, mut used) = (Vec::new(), Vec::new(), 0);
        for row in self.facts.iter().cloned().chain(steps) {
            let lines = lines_of(&row.1);
            if used + lines > MAX_LINES && !page.is_empty() {
                pages.push(std::mem::take(&mut page));
                used = 0;
            }
            used += lines;
            page.push(row);
        }
        pages.push(page);
        pages
    }

    pub fn has_shown_all(&self) -> bool {
        self.turns + 1 >= self.pages().len()
    }

    pub fn approves_by_key(&self) -> bool {
        self.settings.channels.has(Channel::Keys) && self.keys_can_approve
    }

    /// Without the channels through which no yes can come.
    pub fn usable_settings(&self) -> ApprovalSettings {
        let mut settings = self.settings.clone();
        settings.channels.0.retain(|channel| match channel {
            Channel::Keys => self.is_on_a_screen && self.keys_can_approve,
            Channel::Code => self.is_on_a_screen,
            Channel::Terminal | Channel::Console => true,
        });
        settings
    }

    pub fn check_takes(&self, answer: Answer, channel: Channel) -> Result<()> {
        // Anyone may say no.
        if answer != Answer::Deny && !self.settings.channels.has(channel) {
            let way = |channel: &Channel| match channel {
                Channel::Keys => format!("with {} on the keyboard", self.settings.keys.approve),
                Channel::Code => "with the code on the screen".to_owned(),
                Channel::Terminal => "at a terminal".to_owned(),
                Channel::Console => "in the console".to_owned(),
            };
            let ways: Vec<String> = self.usable_settings().channels.0.iter().map(way).collect();
            let hint = format!("Only the person can say yes, {}.", ways.join(", or "));
            return Err(
                Reason::PolicyDenied.error(format!("approval.channels does not include {channel}"), hint)
            );
        }
        let choices = self.subject.as_ref().map_or(0, |subject| subject.choices.len());
        let offer = self.subject.as_ref().map(|subject| subject.offer).unwrap_or_default();
        match answer {
            Answer::Pick(number) if !(1..=choices).contains(&number) => Err(Reason::BadRequest.error(
                format!("no highlighted control has the number {number}"),
                "See `foreclick approvals`.",
            )),
            Answer::Always if !offer.control => Err(Reason::PolicyDenied
                .error("this action cannot be approved from now on", "Approve or deny it by itself.")),
            Answer::Grant if !(offer.app || (offer.control && channel == Channel::Keys)) => {
                Err(Reason::PolicyDenied
                    .error("a grant would not cover this action", "Approve or deny it by itself."))
            }
            _ => Ok(()),
        }
    }
}
