//! The survey, menus, scripts and commands.

use axum::Json;
use base64::{Engine, engine::general_purpose::STANDARD};
use foreclick_proto::{
    Reason,
    v1::{self as pb, Error, act_response, run_response::Update},
};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tonic::{Response, Streaming};

use super::{
    relayed,
    sessions::{Versioned, executed},
};
use crate::{
    Result,
    call::Call,
    events::{Events, Place, event},
    table::{Access::Client, Route, Table},
};

pub fn add_to(table: &mut Table) {
    let route = |line, name, summary| Route::new(line, Client, name, summary);
    table.add(route("GET /api/automation/survey", "survey", "Measure how apps can be controlled"), survey);
    table.add(route("GET /api/automation/menu", "listMenu", "An app's menu commands"), menu);
    table.add(
        route("GET /api/automation/scripts", "listScripts", "What an app exports to be called by name"),
        scripts,
    );
    let summary =
        "Find, highlight, ask, act and verify in one call, also by a menu path, a script or an app to launch";
    table.add(route("POST /api/automation/act", "act", summary).acting(), act);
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
#[serde(deny_unknown_fields)]
struct Apps {
    /// Names, separated by commas. With none, every app that has a window.
    apps: Option<String>,
}

async fn survey(call: Call, Apps { apps }: Apps) -> Result<Json<pb::SurveyResponse>> {
    let apps = apps
        .iter()
        .flat_map(|apps| apps.split(','))
        .map(str::trim)
        .filter(|app| !app.is_empty())
        .map(Into::into)
        .collect();
    relayed(call.automation().survey(pb::SurveyRequest { apps }).await)
}

/// With neither, the focused window's app.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct App {
    /// It needs no window.
    app_name: Option<String>,
    window_id: Option<String>,
}

async fn menu(call: Call, App { app_name, window_id }: App) -> Result<Json<pb::ListMenuResponse>> {
    relayed(call.automation().list_menu(pb::ListMenuRequest { app_name, window_id }).await)
}

async fn scripts(call: Call, App { app_name, window_id }: App) -> Result<Json<pb::ListScriptsResponse>> {
    relayed(call.automation().list_scripts(pb::ListScriptsRequest { app_name, window_id }).await)
}

/// With no instruction and no role, the element that has the keyboard focus.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Act {
    #[schemars(length(max = 1_000))]
    instruction: Option<String>,
    target_role: Option<String>,
    hint_rect: Option<pb::Rect>,
    app_name: Option<String>,
    window_id: Option<String>,
    #[schemars(range(min = 0, max = 1))]
    min_confidence: Option<f64>,
    #[schemars(range(min = 1, max = 1_000))]
    max_candidates: Option<u32>,
    /// By default, what the instruction's verb says.
    action: Option<pb::Action>,
}

fn ended_early() -> Error {
    Error::ended_early().while_acting()
}

async fn act(call: Call, request: Act) -> Result<Json<Versioned<pb::ExecuteResponse>>> {
    let Act {
        instruction,
        target_role,
        hint_rect,
        app_name,
        window_id,
        min_confidence,
        max_candidates,
        action,
    } = request;
    let query = Some(pb::Query {
        instruction,
        target_role,
        hint_rect,
        app_name,
        window_id,
        min_confidence,
        max_candidates,
    });
    let mut updates = call
        .automation()
        .act(pb::ActRequest { query, action: Some(action.unwrap_or_default()) })
        .await?
        .into_inner();
    let finished = async {
        loop {
            if let Some(act_response::Update::Finished(finished)) =
                updates.message().await?.ok_or_else(ended_early)?.update
            {
                return Ok(Response::new(*finished));
            }
        }
    };
    executed(finished.await)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
    let message = updates.message().await.map_err(|status| match Error::from(status) {
        error if error.reason() == Reason::DaemonUnreachable => ended_early(),
        error => error,
    });
    message?.and_then(|message| message.update).ok_or_else(ended_early)
}

async fn run(call: Call, Run { program, arguments, folder, timeout_secs }: Run) -> Result<Json<Ran>> {
    let request = pb::RunRequest { program, arguments, folder, timeout_secs, ..pb::RunRequest::default() };
    let (mut updates, mut stdout, mut stderr) =
        (call.automation().run(request).await?.into_inner(), Vec::new(), Vec::new());
    loop {
        match next(&mut updates).await? {
            Update::Stdout(bytes) => stdout.extend(bytes),
            Update::Stderr(bytes) => stderr.extend(bytes),
            Update::Ended(result) => {
                let [stdout, stderr] =
                    [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                return Ok(Json(Ran { stdout, stderr, result }));
            }
            Update::Waiting(_) | Update::RunId(_) => {}
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Terminal {
    /// These are as for `run`.
    program: String,
    #[serde(default)]
    arguments: Vec<String>,
    folder: Option<String>,
    timeout_secs: Option<u32>,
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
    let Terminal { program, arguments, folder, timeout_secs, size, terminal_type } = terminal;
    let request =
        pb::RunRequest { program, arguments, folder, timeout_secs, terminal: Some(size), terminal_type };
    let (place, mut updates) = (Place::take(&call)?, call.automation().run(request).await?.into_inner());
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
    Ok(Events::new(
        stream::poll_fn(move |context| waiting.poll_recv(context)),
        place,
        |message| match message.update {
            Some(Update::RunId(id)) => event("started", &TerminalEvent::Started(id)),
            Some(Update::Ended(result)) => event("ended", &TerminalEvent::Ended(result)),
            Some(Update::Stdout(bytes) | Update::Stderr(bytes)) => {
                event("output", &TerminalEvent::Output(STANDARD.encode(bytes)))
            }
            Some(Update::Waiting(_)) | None => event("output", &TerminalEvent::Output(String::new())),
        },
    ))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
