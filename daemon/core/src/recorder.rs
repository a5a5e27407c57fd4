//! Writes the audit record, masked, and counts changes for those who follow them.

use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use crate::{
    DesktopName, Result, audit::Entry, lock, ports::AuditLog, privacy::Masking, runs::Runs, text::clip,
};

const MAX_FIELD_CHARS: usize = 1_000;

/// The proof that a record is durable. Whatever must not happen off the record takes one.
pub(crate) struct Recorded(());

pub(crate) struct Recorder {
    log: Arc<dyn AuditLog>,
    /// The configured level. No override lifts it for what is written down.
    masking: Arc<Mutex<Masking>>,
    /// What its records say that they are about.
    pub desktop: DesktopName,
    pub runs: Arc<Runs>,
    revision: watch::Sender<u64>,
}

impl Recorder {
    pub fn new(log: Arc<dyn AuditLog>, runs: Runs) -> Self {
        Self {
            log,
            runs: Arc::new(runs),
            masking: Arc::default(),
            desktop: DesktopName::default(),
            revision: watch::Sender::new(0),
        }
    }

    /// It writes to the same record.
    pub fn on(&self, desktop: DesktopName) -> Self {
        Self {
            log: self.log.clone(),
            runs: self.runs.clone(),
            masking: self.masking.clone(),
            desktop,
            revision: self.revision.clone(),
        }
    }

    pub fn masking(&self) -> Masking {
        *lock(&self.masking)
    }

    pub fn set_masking(&self, masking: Masking) {
        *lock(&self.masking) = masking;
    }

    pub async fn record(&self, mut entry: Entry) -> Result<Recorded> {
        entry.desktop = self.desktop.unless_main().unwrap_or(entry.desktop);
        let masking = self.masking();
        let Entry { app, target, action, detail, instruction, value, .. } = &mut entry;
        for text in [app, target, action, detail, instruction, value] {
            *text = clip(&masking.text(text), MAX_FIELD_CHARS);
        }
        tracing::info!(
            event = entry.event,
            client = entry.client,
            session = entry.session_id,
            reason = entry.reason
        );
        let appended = self.log.append(entry).await;
        self.note_change();
        appended.map(Recorded)
    }

    /// Records what has happened whether or not it can be recorded.
    pub async fn record_or_log(&self, entry: Entry) {
        if let Err(error) = self.record(entry).await {
            tracing::error!("an audit record was lost: {error}");
        }
    }

    pub fn revisions(&self) -> watch::Receiver<u64> {
        self.revision.subscribe()
    }

    pub fn note_change(&self) {
        self.revision.send_modify(|revision| *revision += 1);
    }
}
