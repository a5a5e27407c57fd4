//! Watching a desktop for agents, and taking it over. All of it is for the console alone.

use std::path::{Component, PathBuf};

use axum::{
    Json,
    extract::Path,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use foreclick_proto::{
    Reason, novnc,
    v1::{self as pb, Error},
};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::{sync::mpsc, time::timeout};

use super::relayed;
use crate::{
    Result,
    call::{Call, bad_request, failure},
    events::{Events, event},
    stream_slots::StreamSlot,
    table::{Access, Nothing, Route, Table},
};

/// A viewer that is so many messages behind for so long is dropped.
const MAX_BEHIND: usize = 64;
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(1);

pub fn add_to(table: &mut Table) {
    let route = |line, name, summary| Route::new(line, Access::Console, name, summary);
    table.add(route("GET /api/console/desktops", "listDesktops", "The desktops for agents"), list);
    let summary = "Take that desktop over, or hand it back";
    table.add(route("POST /api/console/desktops/{id}", "takeOverDesktop", summary), take_over);
    let summary = "What that desktop's VNC server sends";
    table.add(route("GET /api/console/desktops/{id}/view", "viewDesktop", summary), view);
    let summary = "What the viewer sends. Its input counts only while the desktop is taken over";
    table.add(route("POST /api/console/views/{id}", "feedView", summary).unlimited(), feed);
}

async fn list(call: Call, _: Nothing) -> Result<Json<pb::ListDesktopsResponse>> {
    relayed(call.approver().list_desktops(pb::ListDesktopsRequest {}).await)
}

#[derive(Deserialize, JsonSchema)]
struct TakeOver {
    taken_over: bool,
}

async fn take_over(
    call: Call,
    TakeOver { taken_over }: TakeOver,
) -> Result<Json<pb::TakeOverDesktopResponse>> {
    relayed(call.approver().take_over_desktop(pb::TakeOverDesktopRequest { name: call.id, taken_over }).await)
}

/// Each event is named after its one field.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ViewEvent {
    /// The id to feed it by.
    Opened(String),
    /// In Base64.
    Data(String),
}

async fn view(call: Call, _: Nothing) -> Result<Events<ViewEvent>> {
    let slot = StreamSlot::take(&call)?;
    let mut messages =
        call.approver().view_desktop(pb::ViewDesktopRequest { name: call.id }).await?.into_inner();
    // All streams share one connection to the daemon, so none may stay unread.
    let (taken, mut waiting) = mpsc::channel(MAX_BEHIND);
    tokio::spawn(async move {
        while let Some(message) =
            tokio::select! { message = messages.next() => message, () = taken.closed() => None }
            && timeout(PATIENCE, taken.send(message)).await.is_ok()
        {}
    });
    Ok(Events::new(stream::poll_fn(move |context| waiting.poll_recv(context)), slot, |message| {
        if message.view_id.is_empty() {
            return event("data", &ViewEvent::Data(STANDARD.encode(message.data)));
        }
        event("opened", &ViewEvent::Opened(message.view_id))
    }))
}

#[derive(Deserialize, JsonSchema)]
struct Feed {
    /// In Base64.
    data: String,
}

async fn feed(call: Call, Feed { data }: Feed) -> Result<Json<pb::FeedViewResponse>> {
    let data =
        STANDARD.decode(data).map_err(|error| bad_request(format!("`data` is not Base64: {error}")))?;
    relayed(call.approver().feed_view(pb::FeedViewRequest { view_id: call.id, data }).await)
}

/// One of the modules of the distribution's noVNC.
pub async fn viewer_module(Path(path): Path<PathBuf>) -> Response {
    let is_a_module = path.components().all(|part| matches!(part, Component::Normal(_)))
        && (path.starts_with("core") || path.starts_with("vendor"))
        && path.extension().is_some_and(|extension| extension == "js");
    match novnc::folder().filter(|_| is_a_module).and_then(|folder| std::fs::read(folder.join(path)).ok()) {
        Some(module) => ([(CONTENT_TYPE, "text/javascript; charset=utf-8")], module).into_response(),
        None => {
            failure(Error::new(Reason::NotFound, "noVNC has no such module", "Install the package novnc."))
        }
    }
}
