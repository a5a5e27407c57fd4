//! Which window and which control are meant.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Role, Word, v1 as pb};

#[derive(Args, Clone, Deserialize, JsonSchema)]
pub struct Target {
    /// An executable, window class or desktop name [default: the focused window]
    #[arg(long)]
    #[serde(alias = "app_name")]
    #[schemars(extend("x-api-name" = "app_name"))]
    pub app: Option<String>,
    /// An id from the list of windows
    #[arg(long, conflicts_with = "app", value_name = "ID")]
    #[serde(alias = "window_id")]
    #[schemars(extend("x-api-name" = "window_id"))]
    pub window: Option<String>,
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Query {
    /// The control, and what to do to it, in English or Korean
    #[schemars(length(max = 1_000))]
    pub instruction: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: Filter,
}

// All of a query but its instruction, which plan files give under other keys.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Filter {
    /// A reference from an outline or a list of candidates, such as @12, in place of the instruction and the window
    #[arg(long = "ref", value_name = "REF")]
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    #[arg(long, help = role_help())]
    #[serde(alias = "target_role")]
    #[schemars(description = role_help(), extend("x-api-name" = "target_role"))]
    pub role: Option<String>,
    /// Take the instruction as the whole label, letter for letter
    #[arg(long)]
    #[serde(default)]
    pub exact: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub target: Target,
    /// Favour controls within about 100 px of this box, in screen pixels
    #[arg(long, value_parser = rect, allow_hyphen_values = true, value_name = "X,Y,WIDTH,HEIGHT")]
    pub hint_rect: Option<pb::Rect>,
    /// Leave out what was read with less confidence, from 0 to 1
    #[arg(long, value_name = "FRACTION")]
    #[schemars(range(min = 0, max = 1))]
    pub min_confidence: Option<f64>,
    /// How many candidates to consider, from 1 to 1000 [default: 20]
    #[arg(long, value_name = "COUNT")]
    #[schemars(range(min = 1, max = 1_000))]
    pub max_candidates: Option<u32>,
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Scene {
    #[command(flatten)]
    #[serde(flatten)]
    pub target: Target,
    /// Ask the app about every element, even one that has given no sign of change
    #[arg(long)]
    #[serde(default)]
    pub fresh: bool,
    /// Also look for text and icons in what the tree leaves blank, such as a canvas
    #[arg(long)]
    #[serde(default)]
    pub ocr: bool,
    /// Only what differs from the earlier scene with this id
    #[arg(long, value_name = "SCENE_ID")]
    pub since: Option<String>,
}

impl From<Query> for pb::Query {
    fn from(Query { instruction, filter }: Query) -> Self {
        let Filter { reference, role, exact, target, hint_rect, min_confidence, max_candidates } = filter;
        Self {
            instruction,
            target_role: role,
            app_name: target.app,
            window_id: target.window,
            hint_rect,
            min_confidence,
            max_candidates,
            exact,
            r#ref: reference,
        }
    }
}

impl From<Scene> for pb::GetSceneRequest {
    fn from(Scene { target, fresh, ocr, since }: Scene) -> Self {
        Self { app_name: target.app, window_id: target.window, fresh, ocr, since }
    }
}

impl From<Target> for pb::ListMenuRequest {
    fn from(Target { app, window }: Target) -> Self {
        Self { app_name: app, window_id: window }
    }
}

impl From<Target> for pb::ListScriptsRequest {
    fn from(Target { app, window }: Target) -> Self {
        Self { app_name: app, window_id: window }
    }
}

fn role_help() -> String {
    format!("Only this role: {}", Role::names().join(", "))
}

fn rect(text: &str) -> Result<pb::Rect, &'static str> {
    let numbers: Result<Vec<i32>, _> = text.split(',').map(|number| number.trim().parse()).collect();
    match numbers.as_deref() {
        Ok(&[x, y, width, height]) => Ok(pb::Rect { x, y, width, height }),
        _ => Err("write it as four whole numbers, such as 100,200,80,30"),
    }
}
