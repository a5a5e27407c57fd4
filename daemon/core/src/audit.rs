//! The audit record's contents, and the chain that makes tampering show.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::{crypto::Key, time::Timestamp};

const FORMAT_1_FIELDS: usize = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum AuditEvent {
    ExecutionStarted,
    Executed,
    ExecutionFailed,
    Refused,
    TicketRejected,
    Raised,
    Scrolled,
    Plan,
    Observed,
    RunEnded,
    CommandEnded,
    Grant,
    Revoke,
    Override,
    RawRead,
    Stop,
    Resume,
    Policy,
    Token,
    Desktop,
    KeyRotated,
    Pruned,
    Unrecorded,
}

/// What happened. Fields that do not apply are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub event: String,
    pub client: String,
    pub approver: String,
    pub session_id: String,
    pub app: String,
    pub target: String,
    pub action: String,
    pub reason: String,
    pub effect: String,
    pub dispatched: String,
    pub detail: String,
    /// Empty for the person's own.
    pub desktop: String,
    pub run: String,
    /// A job's row as its sheet counts it, and a plan's step from 1.
    pub row: String,
    pub step: String,
    /// The caller's words for the control, without any text to type.
    pub instruction: String,
    /// What the control held afterwards.
    pub value: String,
    /// [`crate::facts::Facts`] as JSON.
    pub facts: String,
}

impl Entry {
    pub fn new(event: AuditEvent) -> Self {
        Self::default().as_event(event)
    }

    /// Another event about the same subject.
    pub fn as_event(&self, event: AuditEvent) -> Self {
        Self { event: event.to_string(), ..self.clone() }
    }

    /// Another event in the same step of the same run, about which nothing else is known yet.
    pub fn in_same_step(&self, event: AuditEvent) -> Self {
        let Self { client, session_id, run, row, step, .. } = self.clone();
        Self { client, session_id, run, row, step, ..Self::new(event) }
    }

    /// In the order in which they are signed and stored.
    pub fn fields(&self) -> [&str; 18] {
        // No `..`, so that a new field cannot go unsigned.
        let Self {
            event,
            client,
            approver,
            session_id,
            app,
            target,
            action,
            reason,
            effect,
            dispatched,
            detail,
            desktop,
            run,
            row,
            step,
            instruction,
            value,
            facts,
        } = self;
        [
            event,
            client,
            approver,
            session_id,
            app,
            target,
            action,
            reason,
            effect,
            dispatched,
            detail,
            desktop,
            run,
            row,
            step,
            instruction,
            value,
            facts,
        ]
    }
}

/// A place in the chain.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub seq: u64,
    pub mac: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub link: Link,
    pub at: Timestamp,
    pub key_id: u32,
    pub entry: Entry,
}

impl Record {
    pub fn after(previous: &Link, entry: Entry, at: Timestamp, key_id: u32, key: &Key) -> Self {
        let mut record = Self { link: Link { seq: previous.seq + 1, mac: String::new() }, at, key_id, entry };
        record.link.mac = record.mac(previous, key);
        record
    }

    pub fn follows(&self, previous: &Link, key: &Key) -> bool {
        self.link.seq == previous.seq + 1 && self.link.mac == self.mac(previous, key)
    }

    fn mac(&self, previous: &Link, key: &Key) -> String {
        let (seq, at, key_id) = (self.link.seq.to_string(), self.at.0.to_string(), self.key_id.to_string());
        let fields = self.entry.fields();
        // Empty fields that came after format 1 are left off, so that its records keep their signatures.
        let signed =
            fields.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1).max(FORMAT_1_FIELDS);
        key.sign(&[&["foreclick audit 1", &previous.mac, &seq, &at, &key_id][..], &fields[..signed]].concat())
    }
}
