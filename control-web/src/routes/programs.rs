//! Running programs, with or without a terminal.

use axum::Json;
use base64::{Engine, engine::general_purpose::STANDARD};
use foreclick_proto::v1::{self as pb, Error, run_response::Update};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tonic::Streaming;

use super::relayed;
use crate::{
    Result,
    call::Call,
    events::{Events, event},
    stream_slots::StreamSlot,
    table::{Access::Client, Route, Table},
};

pub fn add_to(table: &mut Table) {
    let route = |line, name, summary| Route::new(line, Client, name, summary);
    table.add(
        route("POST /api/automation/run", "run", "Run an allowed program, and return its output").acting(),
        run,
    );
    let summary =
        "Run an allowed program in a terminal. The answer begins once it has started, and hanging up ends it";
    table.add(route("POST /api/automation/terminals", "openTerminal", summary).acting(), open_terminal);
    table.add(
        route("POST /api/automation/terminals/{id}", "feedTerminal", "Type into that terminal, or resize it"),
        feed,
    );
}

#[derive(Deserialize, JsonSchema)]
struct Run {
    /// One of the status's `allowed_commands`.
    program: String,
    /// Passed as they are; there is no shell.
    #[serde(default)]
    arguments: Vec<String>,
    /// In a workspace. By default, the first.
    folder: Option<String>,
    timeout_secs: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Ran {
    /// Bytes that are not UTF-8 are replaced.
    stdout: String,
    stderr: String,
    #[serde(flatten)]
    result: pb::RunResult,
}

async fn next(updates: &mut Streaming<pb::RunResponse>) -> Result<Update> {
    let message = updates.message().await.map_err(|status| Error::from(status).while_acting())?;
    message.and_then(|message| message.update).ok_or_else(|| Error::ended_early().while_acting())
}

impl From<Run> for pb::RunRequest {
    fn from(Run { program, arguments, folder, timeout_secs }: Run) -> Self {
        Self { program, arguments, folder, timeout_secs, terminal: None, terminal_type: None }
    }
}

async fn run(call: Call, run: Run) -> Result<Json<Ran>> {
    let mut updates = call.automation().run(pb::RunRequest::from(run)).await?.into_inner();
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    loop {
        match next(&mut updates).await? {
            Update::Stdout(bytes) => stdout.extend(bytes),
            Update::Stderr(bytes) => stderr.extend(bytes),
            Update::Ended(result) => {
                let stdout = String::from_utf8_lossy(&stdout).into_owned();
                let stderr = String::from_utf8_lossy(&stderr).into_owned();
                return Ok(Json(Ran { stdout, stderr, result }));
            }
            Update::Waiting(_) | Update::RunId(_) => {}
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Terminal {
    #[serde(flatten)]
    run: Run,
    size: pb::TerminalSize,
    /// For `TERM`; `xterm` by default.
    terminal_type: Option<String>,
}

/// Each event is named after its one field.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum TerminalEvent {
    /// The id to feed it by.
    Started(String),
    /// In Base64.
    Output(String),
    Ended(pb::RunResult),
}

async fn open_terminal(call: Call, terminal: Terminal) -> Result<Events<TerminalEvent>> {
    let Terminal { run, size, terminal_type } = terminal;
    let request = pb::RunRequest { terminal: Some(size), terminal_type, ..run.into() };
    let slot = StreamSlot::take(&call)?;
    let mut updates = call.automation().run(request).await?.into_inner();
    let started = loop {
        if let started @ Update::RunId(_) = next(&mut updates).await? {
            break pb::RunResponse { update: Some(started) };
        }
    };
    // All streams share one connection to the daemon, so it is always read. The limit on output bounds what waits here.
    let (taken, mut waiting) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut all = stream::iter([Ok(started)]).chain(updates);
        while let Some(message) =
            tokio::select! { message = all.next() => message, () = taken.closed() => None }
        {
            let _ = taken.send(message);
        }
    });
    Ok(Events::new(stream::poll_fn(move |context| waiting.poll_recv(context)), slot, |message| match message
        .update
    {
        Some(Update::RunId(id)) => event("started", &TerminalEvent::Started(id)),
        Some(Update::Ended(result)) => event("ended", &TerminalEvent::Ended(result)),
        Some(Update::Stdout(bytes) | Update::Stderr(bytes)) => {
            event("output", &TerminalEvent::Output(STANDARD.encode(bytes)))
        }
        Some(Update::Waiting(_)) | None => event("output", &TerminalEvent::Output(String::new())),
    }))
}

#[derive(Deserialize, JsonSchema)]
struct Feed {
    /// What is typed; at most 16 KiB.
    #[serde(default)]
    input: String,
    resize: Option<pb::TerminalSize>,
}

async fn feed(call: Call, Feed { input, resize }: Feed) -> Result<Json<pb::FeedTerminalResponse>> {
    relayed(
        call.automation()
            .feed_terminal(pb::FeedTerminalRequest { run_id: call.id, input: input.into(), resize })
            .await,
    )
}
