//! A session, step by step.

use axum::Json;
use foreclick_proto::{
    SCHEMA_VERSION,
    options::{Action, Query},
    v1::{self as pb, Error},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tonic::{Response, Status};

use crate::{
    Result,
    call::{Call, bad_request},
    events::{self, Events},
    stream_slots::StreamSlot,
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
pub struct Proposal {
    #[serde(flatten)]
    query: Query,
    /// From 30 to 3,600; 300 by default.
    session_ttl_secs: Option<u32>,
    /// Propose only the element that has the keyboard focus.
    #[serde(default)]
    focused_element: bool,
}

impl From<Proposal> for pb::ProposeRequest {
    fn from(Proposal { query, session_ttl_secs, focused_element }: Proposal) -> Self {
        Self { query: Some(query.into()), session_ttl_secs, focused_element }
    }
}

async fn propose(call: Call, proposal: Proposal) -> Result<Json<Versioned<pb::ProposeResponse>>> {
    versioned(call.automation().propose(pb::ProposeRequest::from(proposal)).await)
}

#[derive(Deserialize, JsonSchema)]
struct Highlight {
    /// Numbered in this order. By default, every eligible candidate.
    candidate_ids: Option<Vec<String>>,
}

async fn highlight(
    call: Call,
    Highlight { candidate_ids }: Highlight,
) -> Result<Json<Versioned<pb::HighlightResponse>>> {
    let mut daemon = call.automation();
    let request = pb::HighlightRequest {
        session_id: call.id,
        capability_token: call.session_token,
        candidate_ids: candidate_ids.unwrap_or_default(),
    };
    versioned(daemon.highlight(request).await)
}

#[derive(Deserialize, JsonSchema)]
struct Confirm {
    /// A highlighted candidate. The person may pick another; the ticket names the one approved.
    candidate_id: String,
    action: Action,
    /// 30 by default.
    #[schemars(range(min = 5, max = 300))]
    ticket_ttl_secs: Option<u32>,
}

async fn confirm(
    call: Call,
    Confirm { candidate_id, action, ticket_ttl_secs }: Confirm,
) -> Result<Json<Versioned<pb::ConfirmResponse>>> {
    let mut daemon = call.automation();
    let request = pb::ConfirmRequest {
        session_id: call.id,
        capability_token: call.session_token,
        candidate_id,
        action: Some(action.into()),
        ticket_ttl_secs,
    };
    versioned(daemon.confirm(request).await)
}

#[derive(Deserialize, JsonSchema)]
struct Execute {
    ticket: pb::Ticket,
}

async fn execute(call: Call, Execute { ticket }: Execute) -> Result<Json<Versioned<pb::ExecuteResponse>>> {
    let mut daemon = call.automation();
    let request = pb::ExecuteRequest {
        session_id: call.id,
        capability_token: call.session_token,
        ticket: Some(ticket),
    };
    executed(daemon.execute(request).await)
}

async fn show(call: Call, _: Nothing) -> Result<Json<Versioned<pb::GetSessionResponse>>> {
    let mut daemon = call.automation();
    let request = pb::GetSessionRequest { session_id: call.id, capability_token: call.session_token };
    versioned(daemon.get_session(request).await)
}

async fn cancel(call: Call, _: Nothing) -> Result<Json<Versioned<pb::CancelSessionResponse>>> {
    let mut daemon = call.automation();
    let request = pb::CancelSessionRequest { session_id: call.id, capability_token: call.session_token };
    versioned(daemon.cancel_session(request).await)
}

async fn watch(call: Call, _: Nothing) -> Result<Events<pb::SessionEvent>> {
    let Ok(after_event_id) =
        call.last_event_id.as_deref().filter(|id| !id.is_empty()).map_or(Ok(0), str::parse)
    else {
        authenticate(&call, Session).await?;
        return Err(bad_request("Last-Event-ID is not the number of an event"));
    };
    let request = pb::WatchSessionRequest {
        session_id: call.id.clone(),
        capability_token: call.session_token.clone(),
        after_event_id,
    };
    let watching = call.automation().watch_session(request).await?;
    Ok(events::of_session(watching.into_inner(), StreamSlot::take(&call)?))
}
