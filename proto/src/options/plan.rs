//! An action, a wait, and a plan of several of them.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Query, Target, seconds};
use crate::v1 as pb;

#[derive(Args, Deserialize, JsonSchema)]
pub struct Act {
    #[command(flatten)]
    #[serde(flatten)]
    pub query: Query,
    #[command(flatten)]
    #[serde(flatten)]
    pub action: Action,
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Condition {
    /// Until it is no longer there
    #[arg(long)]
    #[serde(default)]
    pub gone: bool,
    /// Until its value is exactly this
    #[arg(long, conflicts_with = "gone", allow_hyphen_values = true)]
    pub value: Option<String>,
    /// Give up after this long, up to 300 seconds [default: 10]
    #[arg(long = "timeout", value_parser = seconds, value_name = "TIME")]
    pub timeout_secs: Option<u32>,
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Wait {
    #[command(flatten)]
    #[serde(flatten)]
    pub query: Query,
    #[command(flatten)]
    #[serde(flatten)]
    pub condition: Condition,
}

#[derive(Deserialize, JsonSchema)]
pub struct Step {
    #[serde(flatten)]
    pub query: Query,
    #[serde(flatten)]
    pub action: Action,
    /// Wait for the control instead of acting on it. Give {} to wait until it is there
    pub wait: Option<Condition>,
    /// Go on even if this step has no visible effect
    #[serde(default)]
    pub may_do_nothing: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct Plan {
    #[serde(flatten)]
    pub target: Target,
    /// At most 20. One that names no app or window takes the plan's
    pub steps: Vec<Step>,
}

impl From<Condition> for pb::Condition {
    fn from(Condition { gone, value, timeout_secs }: Condition) -> Self {
        Self { gone, value, timeout_secs }
    }
}

impl From<Wait> for pb::WaitRequest {
    fn from(Wait { query, condition }: Wait) -> Self {
        Self { query: Some(query.into()), condition: Some(condition.into()) }
    }
}

impl From<Step> for pb::Step {
    fn from(Step { query, action, wait, may_do_nothing }: Step) -> Self {
        Self {
            query: Some(query.into()),
            action: Some(action.into()),
            wait: wait.map(Into::into),
            may_do_nothing,
        }
    }
}

impl From<Plan> for pb::RunPlanRequest {
    fn from(Plan { target, mut steps }: Plan) -> Self {
        for step in &mut steps {
            let own = &mut step.query.filter.target;
            if own.app.is_none() && own.window.is_none() {
                *own = target.clone();
            }
        }
        Self { steps: steps.into_iter().map(Into::into).collect() }
    }
}
