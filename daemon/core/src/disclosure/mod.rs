//! The one way out for what the daemon has read.
//!
//! Replies are made of the types in [`views`], whose text is [`Masked`]. Only a call's discloser
//! makes those. It also does all matching of a caller's words against raw text, so that it can count
//! guesses at masked values.

mod guesses;
mod masker;
mod output;
pub mod views;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use guesses::Guesses;
pub use masker::Masked;
pub(crate) use masker::Masker;
pub use output::MaskedBytes;
pub(crate) use output::OutputStream;

use crate::{
    Result,
    audit::{AuditEvent, Entry},
    crypto::{Key, random_hex},
    deadline::Deadline,
    lock,
    privacy::{self, Masking},
    rank::{self, Query},
    recorder::{Recorded, Recorder},
    scene::Scene,
    stop::StopToken,
};

/// What all calls' disclosers share.
pub(crate) struct Disclosure {
    recorder: Arc<Recorder>,
    /// Made anew at each start, and never shown, so that no id can be computed from a guess.
    id_key: Key,
    overrides: Mutex<HashMap<String, Override>>,
    guesses: Guesses,
}

/// The person's leave for a client to read raw text. Holding a token, it cannot outlast a stop.
struct Override {
    deadline: Deadline,
    asked: StopToken,
}

impl Disclosure {
    pub fn new(recorder: Arc<Recorder>) -> Self {
        let id_key = Key::new(random_hex(32).as_bytes());
        Self { recorder, id_key, overrides: Mutex::default(), guesses: Guesses::default() }
    }

    /// Lets the client of `asked` read raw text.
    pub fn start_override(&self, asked: StopToken, deadline: Deadline, _recorded: Recorded) -> Result<()> {
        asked.check_not_fired()?;
        lock(&self.overrides).insert(asked.client().to_owned(), Override { deadline, asked });
        Ok(())
    }

    pub fn end_override(&self, client: &str) {
        lock(&self.overrides).remove(client);
    }

    pub fn forget_guesses(&self, client: &str) {
        self.guesses.forget(client);
    }

    /// The level at which this client may read now.
    pub fn level_for(&self, client: &str) -> Masking {
        let holds = |it: &Override| !it.deadline.has_passed() && it.asked.check_not_fired().is_ok();
        if lock(&self.overrides).get(client).is_some_and(holds) {
            Masking::Raw
        } else {
            self.recorder.masking()
        }
    }

    /// A masker at the configured level, which no override lifts.
    pub fn masker(&self) -> Masker<'_> {
        Masker::new(self.recorder.masking(), &self.id_key)
    }

    /// A masker that hides nothing, for showing the person what they are asked.
    pub fn masker_for_the_approver(&self) -> Masker<'_> {
        Masker::new(Masking::Raw, &self.id_key)
    }
}

/// One call's way to disclose. It masks until a raw read has been recorded, so a call that forgets
/// to record one shows less, never more.
pub(crate) struct Discloser {
    shared: Arc<Disclosure>,
    /// That of the call's desktop.
    recorder: Arc<Recorder>,
    client: String,
    /// The apps of which this call has recorded a raw read.
    raw_reads: Mutex<HashSet<String>>,
    /// The masked values that this call has named and found.
    found_values: Mutex<HashSet<String>>,
}

impl Discloser {
    pub fn new(shared: Arc<Disclosure>, recorder: Arc<Recorder>, client: &str) -> Self {
        Self {
            shared,
            recorder,
            client: client.to_owned(),
            raw_reads: Mutex::default(),
            found_values: Mutex::default(),
        }
    }

    /// Says that the call is about to show text of `app`. Under an override that is recorded, and is
    /// raw from then on.
    pub async fn begin_read(&self, app: &str) -> Result<()> {
        if self.shared.level_for(&self.client) != Masking::Raw || lock(&self.raw_reads).contains(app) {
            return Ok(());
        }
        let entry =
            Entry { client: self.client.clone(), app: app.to_owned(), ..Entry::new(AuditEvent::RawRead) };
        self.recorder.record(entry).await?;
        lock(&self.raw_reads).insert(app.to_owned());
        Ok(())
    }

    fn level(&self) -> Masking {
        if lock(&self.raw_reads).is_empty() {
            return self.shared.recorder.masking();
        }
        self.shared.level_for(&self.client)
    }

    pub fn masker(&self) -> Masker<'_> {
        Masker::new(self.level(), &self.shared.id_key)
    }

    /// No override lifts its level.
    pub fn masker_for_the_record(&self) -> Masker<'_> {
        self.shared.masker()
    }

    pub fn whole_lines(&self, stream: &mut OutputStream) -> Option<MaskedBytes> {
        stream.take_lines(self.level())
    }

    /// For when the program has ended, or waits at a prompt.
    pub fn rest(&self, stream: &mut OutputStream) -> Option<MaskedBytes> {
        stream.take_all(self.level())
    }

    pub fn rank(&self, scene: &Scene, query: &Query) -> Result<Vec<rank::Candidate>> {
        let level = self.level();
        self.guess(query.masked_values(level), scene.texts(), level)?;
        Ok(rank::rank(scene, query, level))
    }

    pub fn rank_by_label(&self, scene: &Scene, query: &Query) -> Result<Vec<rank::Candidate>> {
        let level = self.level();
        self.guess(query.masked_values(level), scene.texts(), level)?;
        Ok(rank::rank_by_label(scene, query, level))
    }

    /// What they find is shown only after it has been ranked, which counts the guesses.
    pub fn clues(&self, query: &Query) -> Option<rank::Clues> {
        rank::Clues::of(query, self.level())
    }

    /// The labels that are most like a query that has found nothing.
    pub fn nearest_labels(&self, scene: &Scene, query: &Query) -> Vec<String> {
        rank::nearest_labels(scene, query, self.level())
    }

    /// Lets whole labels be looked for, as those of a menu path are. A masked value in them counts as
    /// a wrong guess until it is seen among the texts that are `there`.
    pub fn admit_labels<'a>(&self, labels: &[String], there: impl Iterator<Item = &'a str>) -> Result<()> {
        let level = self.level();
        self.guess(labels.iter().flat_map(|label| level.values(label)).collect(), there, level)
    }

    /// Which of the places where `text` has `phrase` may be told of, each counted from 1. One that has only a part
    /// of a masked value may not, or the value could be spelled out letter by letter.
    pub fn places_of(&self, phrase: &str, text: &str) -> Vec<usize> {
        let spans = privacy::spans(text, self.level());
        let named = self.level().values(phrase);
        let is_told = |start: usize| {
            let end = start + phrase.len();
            let mut touched =
                spans.iter().map(|span| &span.range).filter(|it| it.start < end && start < it.end);
            touched.all(|it| {
                start <= it.start && it.end <= end && named.contains(&privacy::canonical(&text[it.clone()]))
            })
        };
        (1..)
            .zip(text.match_indices(phrase))
            .filter(|(_, (start, _))| is_told(*start))
            .map(|(place, _)| place)
            .collect()
    }

    /// Takes back the guesses in labels that have turned out to be there.
    pub fn note_labels_found(&self, labels: &[String]) {
        let level = self.level();
        for value in labels.iter().flat_map(|label| level.values(label)) {
            self.shared.guesses.refund(&self.client, &value);
        }
    }

    /// Charges for every value first, so that a refusal does not depend on which are there.
    fn guess<'a>(
        &self,
        mut values: HashSet<String>,
        there: impl Iterator<Item = &'a str>,
        level: Masking,
    ) -> Result<()> {
        let mut found = lock(&self.found_values);
        values.retain(|value| !found.contains(value));
        if values.is_empty() {
            return Ok(());
        }
        self.shared.guesses.charge(&self.client, &values)?;
        for value in there.flat_map(|text| level.values(text)).filter(|value| values.contains(value)) {
            self.shared.guesses.refund(&self.client, &value);
            found.insert(value);
        }
        Ok(())
    }
}
