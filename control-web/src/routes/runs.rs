//! Runs, for the console alone.

use axum::Json;
use foreclick_proto::v1 as pb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::relayed;
use crate::{
    Result,
    call::Call,
    table::{Access, Route, Table},
};

pub fn add_to(table: &mut Table) {
    let route = |line, name, summary| Route::new(line, Access::Console, name, summary);
    table.add(route("GET /api/console/runs", "listRuns", "One page of runs, newest first"), list);
    table.add(route("GET /api/console/runs/{id}", "getRun", "One run, with its steps"), show);
    table.add(
        route("GET /api/console/runs/{id}/report", "getRunReport", "That run as a page of HTML"),
        report,
    );
    let summary = "Go on with that job. It returns once the person is asked or the job starts, and the job then runs by itself";
    table.add(route("POST /api/console/runs/{id}/resume", "resumeRun", summary), resume);
}

#[derive(Deserialize, JsonSchema)]
struct Page {
    #[schemars(range(min = 1, max = 1_000))]
    limit: Option<u32>,
    /// `next_cursor` of the previous page.
    cursor: Option<String>,
}

async fn list(call: Call, Page { limit, cursor }: Page) -> Result<Json<pb::ListRunsResponse>> {
    relayed(call.approver().list_runs(pb::ListRunsRequest { limit, cursor }).await)
}

#[derive(Deserialize, JsonSchema)]
struct Extent {
    /// Only so many of its latest steps.
    #[schemars(range(max = 100_000))]
    latest: Option<u32>,
}

async fn show(call: Call, Extent { latest }: Extent) -> Result<Json<pb::GetRunResponse>> {
    relayed(call.approver().get_run(pb::GetRunRequest { run_id: call.id, latest }).await)
}

#[derive(Deserialize, JsonSchema)]
struct Reader {
    /// `en` or `ko`.
    language: Option<String>,
    /// Such as `Asia/Seoul`.
    time_zone: Option<String>,
}

async fn report(
    call: Call,
    Reader { language, time_zone }: Reader,
) -> Result<Json<pb::GetRunReportResponse>> {
    relayed(
        call.approver()
            .get_run_report(pb::GetRunReportRequest { run_id: call.id, language, time_zone })
            .await,
    )
}

#[derive(Deserialize, JsonSchema)]
struct Resume {
    /// `landed`, `not_landed`, `redo_row` or `next_row`.
    decision: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Resumed {}

async fn resume(call: Call, Resume { decision }: Resume) -> Result<Json<Resumed>> {
    let mut jobs = call.jobs();
    let request = pb::RunJobRequest { resume_id: Some(call.id), decision, ..Default::default() };
    let mut updates = jobs.run_job(request).await?.into_inner();
    updates.message().await?;
    // A job stops when its caller hangs up, and closing the page should not stop it.
    tokio::spawn(async move { while let Ok(Some(_)) = updates.message().await {} });
    Ok(Json(Resumed {}))
}
