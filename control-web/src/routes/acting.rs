//! Actions and plans in one call, and the stop.

use axum::Json;
use foreclick_proto::{
    options::{Action, Plan, Query},
    v1::{self as pb, Error, act_response, run_plan_response},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    relayed,
    sessions::{Versioned, executed},
};
use crate::{
    Result,
    call::{Call, Failure},
    table::{Access::Client, Nothing, Route, Table},
};

pub fn add_to(table: &mut Table) {
    let route = |line, name, summary| Route::new(line, Client, name, summary);
    let summary =
        "Find, highlight, ask, act and verify in one call, also by a menu path, a script or an app to launch";
    table.add(route("POST /api/automation/act", "act", summary).acting(), act);
    let summary =
        "Highlight, ask, act and verify in one call, on an element of a scene that this client has read";
    table.add(
        route("POST /api/automation/execute-scene-action", "executeSceneAction", summary).acting(),
        act_on_element,
    );
    let summary = "Run several steps under one approval. Hanging up ends the plan";
    table.add(route("POST /api/automation/plan", "runPlan", summary).acting(), plan);
    let summary = "Halt input, and refuse every action until the person resumes";
    table.add(route("POST /api/automation/stop", "stop", summary).unlimited(), stop);
}

/// With no instruction and no role, the element that has the keyboard focus.
#[derive(Deserialize, JsonSchema)]
struct Act {
    #[serde(flatten)]
    query: Query,
    /// By default, what the instruction's verb says.
    action: Option<Action>,
}

async fn act(call: Call, Act { query, action }: Act) -> Result<Json<Versioned<pb::ExecuteResponse>>> {
    let request =
        pb::ActRequest { query: Some(query.into()), action: Some(action.unwrap_or_default().into()) };
    let mut updates = call.automation().act(request).await?.into_inner();
    while let Some(message) = updates.message().await.map_err(|status| Error::from(status).while_acting())? {
        if let Some(act_response::Update::Finished(finished)) = message.update {
            return Ok(Versioned::json(*finished));
        }
    }
    Err(Error::ended_early().while_acting())
}

#[derive(Deserialize, JsonSchema)]
struct SceneAction {
    /// Of a scene that this client has read in the last 15 minutes.
    scene_id: String,
    element_id: String,
    #[serde(flatten)]
    action: Action,
}

async fn act_on_element(
    call: Call,
    SceneAction { scene_id, element_id, action }: SceneAction,
) -> Result<Json<Versioned<pb::ExecuteSceneActionResponse>>> {
    let request = pb::ExecuteSceneActionRequest { scene_id, element_id, action: Some(action.into()) };
    executed(call.automation().execute_scene_action(request).await)
}

/// A plan that has run to its end.
#[derive(Serialize, JsonSchema)]
struct PlanResult {
    steps: Vec<pb::StepResult>,
}

async fn plan(call: Call, plan: Plan) -> Result<std::result::Result<Json<PlanResult>, Failure>> {
    let mut updates = call.automation().run_plan(pb::RunPlanRequest::from(plan)).await?.into_inner();
    let mut steps = Vec::new();
    loop {
        match updates.message().await.map_err(|status| Error::from(status).while_acting()) {
            Ok(Some(message)) => {
                if let Some(run_plan_response::Update::Ran(step)) = message.update {
                    steps.push(*step);
                }
            }
            Ok(None) => return Ok(Ok(Json(PlanResult { steps }))),
            Err(error) if steps.is_empty() => return Err(error),
            Err(error) => return Ok(Err(Failure { error, steps })),
        }
    }
}

async fn stop(call: Call, _: Nothing) -> Result<Json<pb::StopResponse>> {
    relayed(call.automation().stop(pb::StopRequest {}).await)
}
