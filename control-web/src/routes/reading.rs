//! What a client can read without a session.

use axum::Json;
use base64::{Engine, engine::general_purpose::STANDARD};
use foreclick_proto::{
    options::{self, Read, Scene, Target, Wait},
    v1 as pb,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    relayed,
    sessions::{Proposal, Versioned},
};
use crate::{
    Result,
    call::{Call, bad_request},
    events::{self, Events},
    stream_slots::StreamSlot,
    table::{Access::Client, Nothing, Route, Table, authenticate},
};

pub fn add_to(table: &mut Table) {
    let route = |line, name, summary| Route::new(line, Client, name, summary);
    let summary = "The policy's verdict at this moment";
    table.add(route("GET /api/automation/status", "getStatus", summary), status);
    let summary = "The client that this token names";
    table.add(route("GET /api/automation/identity", "identify", summary), identify);
    let summary = "Check each thing that the daemon depends on";
    table.add(route("GET /api/automation/doctor", "diagnose", summary), doctor);
    let summary = "The windows, most recently focused first";
    table.add(route("GET /api/automation/windows", "listWindows", summary), windows);
    table.add(route("GET /api/automation/scene", "getScene", "Read one window"), scene);
    let summary = "The whole text of a document, a page, a terminal, a list or a table";
    table.add(route("POST /api/automation/read", "read", summary), read);
    let summary =
        "A window as it looks, with sensitive regions blanked. Without `privacy.screenshots` it asks";
    table.add(route("GET /api/automation/screenshot", "screenshot", summary), screenshot);
    let summary = "Rank a window's controls, without a session";
    table.add(route("POST /api/automation/find", "find", summary), find);
    let summary = "Wait until a control or a window appears, goes or has a value";
    table.add(route("POST /api/automation/wait", "wait", summary), wait);
    table.add(route("GET /api/automation/survey", "survey", "Measure how apps can be controlled"), survey);
    let summary = "An app's menu commands. The app needs no window";
    table.add(route("GET /api/automation/menu", "listMenu", summary), menu);
    let summary = "What an app exports to be called by name. The app needs no window";
    table.add(route("GET /api/automation/scripts", "listScripts", summary), scripts);
    let summary = "Operational summaries, now and after each change";
    table.add(route("GET /api/stream", "watchSummary", summary), stream);
}

async fn status(call: Call, _: Nothing) -> Result<Json<pb::GetStatusResponse>> {
    relayed(call.automation().get_status(pb::GetStatusRequest {}).await)
}

async fn identify(call: Call, _: Nothing) -> Result<Json<pb::IdentifyResponse>> {
    relayed(call.automation().identify(pb::IdentifyRequest {}).await)
}

async fn doctor(call: Call, _: Nothing) -> Result<Json<pb::DiagnoseResponse>> {
    relayed(call.automation().diagnose(pb::DiagnoseRequest {}).await)
}

async fn windows(call: Call, _: Nothing) -> Result<Json<pb::ListWindowsResponse>> {
    relayed(call.automation().list_windows(pb::ListWindowsRequest {}).await)
}

async fn scene(call: Call, scene: Scene) -> Result<Json<Versioned<pb::Scene>>> {
    let read = call.automation().get_scene(pb::GetSceneRequest::from(scene)).await?;
    Ok(Versioned::json(read.into_inner().scene.unwrap_or_default()))
}

async fn read(call: Call, read: Read) -> Result<Json<pb::ReadResponse>> {
    relayed(call.automation().read(pb::ReadRequest::from(read)).await)
}

#[derive(Serialize, JsonSchema)]
struct Screenshot {
    /// In Base64.
    png: String,
    /// Where the picture is on the screen.
    bounds: pb::Rect,
    /// The regions that were painted over, in screen pixels.
    blanked: Vec<pb::Rect>,
    /// The picture's box as `at` counts, before it was enlarged `zoom` times.
    region: pb::Rect,
    zoom: u32,
}

async fn screenshot(call: Call, request: options::Screenshot) -> Result<Json<Screenshot>> {
    let pb::ScreenshotResponse { png, bounds, blanked, region, zoom } =
        call.automation().screenshot(pb::ScreenshotRequest::from(request)).await?.into_inner();
    let (bounds, region) = (bounds.unwrap_or_default(), region.unwrap_or_default());
    Ok(Json(Screenshot { png: STANDARD.encode(png), bounds, blanked, region, zoom }))
}

/// Takes the same body as a proposal, so that one can be tried before it is made.
async fn find(call: Call, proposal: Proposal) -> Result<Json<pb::FindResponse>> {
    let pb::ProposeRequest { query, focused_element: false, .. } = proposal.into() else {
        authenticate(&call, Client).await?;
        return Err(bad_request("focused_element needs a session, since it raises the window"));
    };
    relayed(call.automation().find(pb::FindRequest { query }).await)
}

async fn wait(call: Call, wait: Wait) -> Result<Json<pb::WaitResponse>> {
    relayed(call.automation().wait(pb::WaitRequest::from(wait)).await)
}

#[derive(Deserialize, JsonSchema)]
struct Apps {
    /// Names, separated by commas. With none, every app that has a window.
    apps: Option<String>,
}

async fn survey(call: Call, Apps { apps }: Apps) -> Result<Json<pb::SurveyResponse>> {
    let names = apps.as_deref().unwrap_or_default().split(',').map(str::trim);
    let apps = names.filter(|app| !app.is_empty()).map(Into::into).collect();
    relayed(call.automation().survey(pb::SurveyRequest { apps }).await)
}

async fn menu(call: Call, target: Target) -> Result<Json<pb::ListMenuResponse>> {
    relayed(call.automation().list_menu(pb::ListMenuRequest::from(target)).await)
}

async fn scripts(call: Call, target: Target) -> Result<Json<pb::ListScriptsResponse>> {
    relayed(call.automation().list_scripts(pb::ListScriptsRequest::from(target)).await)
}

async fn stream(call: Call, _: Nothing) -> Result<Events<pb::WatchSummaryResponse>> {
    let summaries = call.automation().watch_summary(pb::WatchSummaryRequest {}).await?;
    Ok(events::of_summaries(summaries.into_inner(), StreamSlot::take(&call)?))
}
