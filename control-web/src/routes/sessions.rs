//! A session, step by step.

use axum::Json;
use foreclick_proto::{
    SCHEMA_VERSION,
    v1::{self as pb, Error},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tonic::{Response, Status};

use crate::{
    Result,
    call::{Call, bad_request},
    events::{self, Events, Place},
    table::{
        Access::{Client, Session},
        Nothing, Route, Table, authenticate,
    },
};

pub fn add_to(table: &mut Table) {
    table.add(
        Route::new(
            "POST /api/automation/gui/sessions",
            Client,
            "propose",
            "Step 1: read the window and rank candidates",
        ),
        propose,
    );
    let step = |line, name, summary| Route::new(line, Session, name, summary);
    table.add(
        step(
            "POST /api/automation/gui/sessions/{id}/highlight",
            "highlight",
            "Step 2: outline candidates on the screen",
        ),
        highlight,
    );
    let summary = "Step 3: wait for a rule, a grant or the person. Hanging up withdraws the question";
    table.add(step("POST /api/automation/gui/sessions/{id}/confirm", "confirm", summary), confirm);
    let summary = "Step 4: spend the ticket, check the target again, act and verify";
    table.add(step("POST /api/automation/gui/sessions/{id}/execute", "execute", summary).acting(), execute);
    table.add(step("GET /api/automation/gui/sessions/{id}", "getSession", "Show the session"), show);
    table.add(step("DELETE /api/automation/gui/sessions/{id}", "cancelSession", "End the session"), cancel);
    let summary = "Replay this session's events, then follow them until it ends";
    table.add(step("GET /api/automation/gui/sessions/{id}/events", "watchSession", summary), watch);
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Versioned{T}")]
pub struct Versioned<T> {
    #[schemars(extend("const" = SCHEMA_VERSION))]
    schema_version: &'static str,
    #[serde(flatten)]
    body: T,
}

impl<T> Versioned<T> {
    pub fn json(body: T) -> Json<Self> {
        Json(Self { schema_version: SCHEMA_VERSION, body })
    }
}

fn versioned<T>(answer: std::result::Result<Response<T>, Status>) -> Result<Json<Versioned<T>>> {
    Ok(Versioned::json(answer?.into_inner()))
}

/// If the daemon goes during an action, nobody can say how much input went out.
pub fn executed<T>(answer: std::result::Result<Response<T>, Status>) -> Result<Json<Versioned<T>>> {
    versioned(answer).map_err(Error::while_acting)
}

/// With no instruction and no role, every actionable element is a candidate.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    /// The control's label, or a phrase that contains it.
    #[schemars(length(max = 1_000))]
    instruction: Option<String>,
    /// Such as `button` or `text_field`.
    target_role: Option<String>,
    /// Favours elements within about 100 px of this box.
    hint_rect: Option<pb::Rect>,
    /// An executable, window class or desktop name. With no app and no window, the focused window.
    app_name: Option<String>,
    window_id: Option<String>,
    #[schemars(range(min = 0, max = 1))]
    min_confidence: Option<f64>,
    /// 20 by default.
    #[schemars(range(min = 1, max = 1_000))]
    max_candidates: Option<u32>,
    /// From 30 to 3,600; 300 by default.
    session_ttl_secs: Option<u32>,
    /// Propose only the element that has the keyboard focus.
    #[serde(default)]
    focused_element: bool,
}

impl From<Proposal> for pb::ProposeRequest {
    fn from(proposal: Proposal) -> Self {
        let Proposal {
            instruction,
            target_role,
            hint_rect,
            app_name,
            window_id,
            min_confidence,
            max_candidates,
            session_ttl_secs,
            focused_element,
        } = proposal;
        let query = pb::Query {
            instruction,
            target_role,
            hint_rect,
            app_name,
            window_id,
            min_confidence,
            max_candidates,
        };
        Self { query: Some(query), session_ttl_secs, focused_element }
    }
}

async fn propose(call: Call, proposal: Proposal) -> Result<Json<Versioned<pb::ProposeResponse>>> {
    versioned(call.automation().propose(pb::ProposeRequest::from(proposal)).await)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Highlight {
    /// Numbered in this order. By default, every eligible candidate.
    candidate_ids: Option<Vec<String>>,
}

async fn highlight(
    call: Call,
    Highlight { candidate_ids }: Highlight,
) -> Result<Json<Versioned<pb::HighlightResponse>>> {
    let (mut daemon, candidate_ids) = (call.automation(), candidate_ids.unwrap_or_default());
    versioned(
        daemon
            .highlight(pb::HighlightRequest {
                session_id: call.id,
                capability_token: call.session_token,
                candidate_ids,
            })
            .await,
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Confirm {
    /// A highlighted candidate. The person may pick another; the ticket names the one approved.
    candidate_id: String,
    action: pb::Action,
    /// 30 by default.
    #[schemars(range(min = 5, max = 300))]
    ticket_ttl_secs: Option<u32>,
}

async fn confirm(
    call: Call,
    Confirm { candidate_id, action, ticket_ttl_secs }: Confirm,
) -> Result<Json<Versioned<pb::ConfirmResponse>>> {
    let (mut daemon, session_id, capability_token) = (call.automation(), call.id, call.session_token);
    versioned(
        daemon
            .confirm(pb::ConfirmRequest {
                session_id,
                capability_token,
                candidate_id,
                action: Some(action),
                ticket_ttl_secs,
            })
            .await,
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Execute {
    ticket: pb::Ticket,
}

async fn execute(call: Call, Execute { ticket }: Execute) -> Result<Json<Versioned<pb::ExecuteResponse>>> {
    let (mut daemon, session_id, capability_token) = (call.automation(), call.id, call.session_token);
    executed(daemon.execute(pb::ExecuteRequest { session_id, capability_token, ticket: Some(ticket) }).await)
}

async fn show(call: Call, _: Nothing) -> Result<Json<Versioned<pb::GetSessionResponse>>> {
    let (mut daemon, session_id, capability_token) = (call.automation(), call.id, call.session_token);
    versioned(daemon.get_session(pb::GetSessionRequest { session_id, capability_token }).await)
}

async fn cancel(call: Call, _: Nothing) -> Result<Json<Versioned<pb::CancelSessionResponse>>> {
    let (mut daemon, session_id, capability_token) = (call.automation(), call.id, call.session_token);
    versioned(daemon.cancel_session(pb::CancelSessionRequest { session_id, capability_token }).await)
}

async fn watch(call: Call, _: Nothing) -> Result<Events<pb::SessionEvent>> {
    let Ok(after_event_id) =
        call.last_event_id.as_deref().filter(|id| !id.is_empty()).map_or(Ok(0), str::parse)
    else {
        authenticate(&call, Session).await?;
        return Err(bad_request("Last-Event-ID is not the number of an event"));
    };
    let (session_id, capability_token) = (call.id.clone(), call.session_token.clone());
    let watching = call
        .automation()
        .watch_session(pb::WatchSessionRequest { session_id, capability_token, after_event_id })
        .await?;
    Ok(events::of_session(watching.into_inner(), Place::take(&call)?))
}
