//! Programs that clients run: their limits, their terminals, and the watch on each until all of it has ended.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{
    sync::mpsc,
    time::{Instant, interval, sleep, sleep_until, timeout},
};

use crate::{
    Error, Reason, Result,
    apps::command::{Command, Feed, Job, Output, Programs, Request},
    audit::{AuditEvent, Entry},
    call::{Call, Caller, Calls, Purpose},
    crypto::random_hex,
    disclosure::{
        MaskedBytes, OutputStream,
        views::{ErrorView, Reply},
    },
    limits::{Slot, Slots},
    lock,
    policy::Policy,
    recorder::Recorder,
    text::quote,
    within,
};

const MAX_PER_CLIENT: usize = 8;
const MAX_IN_ALL: usize = 32;

/// How often the policy is asked whether a command may go on.
const RECHECK: Duration = Duration::from_millis(500);

/// How long a command may take to end, or to take its input.
const PATIENCE: Duration = Duration::from_secs(3);

/// In a terminal, a line that has not ended is shown after this long, since it may be a prompt.
const PROMPT_PAUSE: Duration = Duration::from_millis(25);

/// What a caller is told while its command runs.
pub enum RunUpdate {
    /// With the id that feeds it.
    Started(String),
    Output {
        is_stderr: bool,
        bytes: MaskedBytes,
    },
}

/// Where those go. The limit on output bounds what this holds.
pub type RunUpdates = mpsc::UnboundedSender<RunUpdate>;

pub struct RunResult {
    pub exit_code: Option<i32>,
    /// Why Foreclick ended it.
    pub cut_short: Option<ErrorView>,
    pub elapsed: Duration,
}

pub struct Commands {
    slots: Slots,
    /// The input of those in a terminal, by their client and their id.
    feeds: Mutex<HashMap<(String, String), mpsc::Sender<Feed>>>,
    programs: Arc<dyn Programs>,
    policy: Arc<Policy>,
    calls: Arc<Calls>,
    recorder: Arc<Recorder>,
}

/// A command that the configuration allows, with its limits.
pub(crate) struct Admitted {
    pub command: Arc<Command>,
    time: Duration,
    output_bytes: usize,
    _slot: Slot,
}

impl Commands {
    pub(crate) fn new(
        programs: Arc<dyn Programs>,
        policy: Arc<Policy>,
        calls: Arc<Calls>,
        recorder: Arc<Recorder>,
    ) -> Self {
        Self {
            slots: Slots::new(MAX_PER_CLIENT, MAX_IN_ALL),
            feeds: Mutex::default(),
            programs,
            policy,
            calls,
            recorder,
        }
    }

    pub(crate) async fn admit(
        &self,
        call: &Call,
        request: Request,
        timeout_secs: Option<u32>,
    ) -> Result<Admitted> {
        request.check()?;
        let exec = &self.policy.verdict().await?.config.exec;
        let most = exec.command_secs.0;
        let time = Duration::from_secs(within("timeout_secs", timeout_secs, 1..=most, most)?.into());
        let command = Arc::new(request.resolve(exec, &*self.programs)?);
        call.discloser.begin_read(&command.app.name).await?;
        Ok(Admitted {
            time,
            command,
            output_bytes: exec.command_output_kib.0 as usize * 1_024,
            _slot: self.slots.try_take(call.client()).map_err(|full| {
                Reason::LimitExceeded
                    .error(full.describe("commands running or waiting"), "Wait until one has ended.")
            })?,
        })
    }

    /// Passes a command's output on until it ends or must be ended, and records which.
    pub(crate) async fn supervise(
        &self,
        call: &Call,
        admitted: Admitted,
        job: Job,
        updates: RunUpdates,
    ) -> RunResult {
        let began = Instant::now();
        let Job { output, feed, kill_on_drop, mut ended } = job;
        let run_id = random_hex(16);
        let key = (call.client().to_owned(), run_id.clone());
        if admitted.command.request.terminal.is_some() {
            lock(&self.feeds).insert(key.clone(), feed);
        }
        let _ = updates.send(RunUpdate::Started(run_id));
        let mut relay = Relay { call, updates: &updates, streams: Default::default(), received: 0 };
        let running = async {
            tokio::select! {
                biased;
                () = sleep_until(began + admitted.time) => Err(Reason::LimitExceeded.error(
                    format!("the command was ended after {} s", admitted.time.as_secs()),
                    "Give it longer, up to exec.command_secs.",
                )),
                error = self.until_forbidden(&admitted.command) => Err(error),
                code = async {
                    relay.run(output, &admitted).await?;
                    (&mut ended).await.map_err(Error::internal)
                } => code,
            }
        };
        let finished = call.stop.unless_interrupted(running).await.flatten();
        if finished.is_err() {
            relay.streams.iter_mut().for_each(OutputStream::drop_unfinished_value);
        }
        relay.flush();
        lock(&self.feeds).remove(&key);
        drop(kill_on_drop);
        if !ended.is_terminated() {
            let _ = timeout(PATIENCE, ended).await;
        }
        self.record_end(call, &finished, relay.received).await;
        RunResult {
            exit_code: finished.as_ref().ok().copied(),
            cut_short: finished.err().map(|error| call.masker().error(error)),
            elapsed: began.elapsed(),
        }
    }

    async fn record_end(&self, call: &Call, finished: &Result<i32>, output_bytes: usize) {
        let about = call.entry(AuditEvent::CommandEnded);
        let (how, reason) = match finished {
            Ok(code) => (format!("exit code {code}"), String::new()),
            Err(error) => (error.message.clone(), error.reason.to_string()),
        };
        let detail = format!("{how}; {output_bytes} bytes of output");
        self.recorder
            .record_or_log(Entry {
                app: about.app.clone(),
                detail,
                reason,
                ..about.in_same_step(AuditEvent::CommandEnded)
            })
            .await;
    }

    async fn until_forbidden(&self, command: &Command) -> Error {
        let mut rechecks = interval(RECHECK);
        loop {
            rechecks.tick().await;
            let config = match self.policy.verdict_on(&command.app, None).await {
                Ok(verdict) => verdict.config,
                Err(error) => return error,
            };
            if command.request.listing(&config.exec, &*self.programs).is_err() {
                return Reason::PolicyDenied
                    .error("the command is no longer allowed", "See `foreclick status`.");
            }
        }
    }

    /// Types into a command's terminal, or resizes it. Only the client that started it knows its id.
    pub async fn feed(&self, caller: &Caller, run_id: &str, feed: Feed) -> Reply<()> {
        let call = self.calls.begin(caller, Purpose::Request);
        call.finish(self.policy.verdict().await).await?;
        // A terminal that has ended or is busy is no refusal, so this is not recorded.
        self.send(&call, run_id, feed).await.map_err(|error| self.calls.mask(error))
    }

    async fn send(&self, call: &Call, run_id: &str, feed: Feed) -> Result<()> {
        let gone = || {
            Reason::NotFound.error(
                format!("this client has no command {} in a terminal", quote(run_id)),
                "It may have ended.",
            )
        };
        let terminal = lock(&self.feeds)
            .get(&(call.client().to_owned(), run_id.to_owned()))
            .cloned()
            .ok_or_else(gone)?;
        match call.stop.unless_interrupted(timeout(PATIENCE, terminal.send(feed))).await? {
            Ok(sent) => sent.map_err(|_| gone()),
            Err(_) => {
                Err(Reason::Busy.error("the command is not reading its input", "Send it again in a moment."))
            }
        }
    }
}

/// Masks a command's output, and passes it on.
struct Relay<'a> {
    call: &'a Call,
    updates: &'a RunUpdates,
    /// Standard output, then standard error.
    streams: [OutputStream; 2],
    received: usize,
}

impl Relay<'_> {
    /// Runs until the output's end, or its limit.
    async fn run(&mut self, mut output: mpsc::Receiver<Output>, admitted: &Admitted) -> Result<()> {
        let limit = admitted.output_bytes;
        loop {
            let may_be_prompting =
                admitted.command.request.terminal.is_some() && self.streams[0].is_holding();
            let part = tokio::select! {
                biased;
                part = output.recv() => part,
                () = sleep(PROMPT_PAUSE), if may_be_prompting => {
                    self.flush();
                    continue;
                }
            };
            let Some(Output { is_stderr, bytes }) = part else { return Ok(()) };
            let allowed = &bytes[..bytes.len().min(limit - self.received)];
            self.received += allowed.len();
            let stream = &mut self.streams[usize::from(is_stderr)];
            stream.push(allowed);
            if let Some(bytes) = self.call.discloser.whole_lines(stream) {
                let _ = self.updates.send(RunUpdate::Output { is_stderr, bytes });
            }
            if allowed.len() < bytes.len() {
                return Err(Reason::LimitExceeded.error(
                    format!("the command was ended after {} KiB of output", limit / 1_024),
                    "Make it print less, or raise exec.command_output_kib.",
                ));
            }
        }
    }

    fn flush(&mut self) {
        for (stream, is_stderr) in self.streams.iter_mut().zip([false, true]) {
            if let Some(bytes) = self.call.discloser.rest(stream) {
                let _ = self.updates.send(RunUpdate::Output { is_stderr, bytes });
            }
        }
    }
}
