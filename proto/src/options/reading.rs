//! Reading a whole text, and taking a picture.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Target;
use crate::v1 as pb;

#[derive(Args, Deserialize, JsonSchema)]
pub struct Read {
    /// The document, field, list or table [default: the window's main text]
    #[schemars(length(max = 1_000))]
    pub instruction: Option<String>,
    /// Its reference, such as @12
    #[arg(long = "ref", value_name = "REF")]
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Only this role, such as document, table, list, or window for all of it
    #[arg(long)]
    #[serde(alias = "target_role")]
    #[schemars(extend("x-api-name" = "target_role"))]
    pub role: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub target: Target,
    /// These cells of a spreadsheet, such as A1:F200
    #[arg(long, value_name = "CELLS")]
    pub range: Option<String>,
    /// Go on from the `next` of an earlier answer
    #[arg(long)]
    pub cursor: Option<String>,
}

#[derive(Args, Deserialize, JsonSchema)]
#[group(id = "picture")]
pub struct Screenshot {
    #[command(flatten)]
    #[serde(flatten)]
    pub target: Target,
    /// Only this control
    #[arg(long, value_name = "INSTRUCTION")]
    pub control: Option<String>,
    /// Only the control with this reference, such as @12
    #[arg(long = "ref", value_name = "REF", conflicts_with = "control")]
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Only this part of the control or the window, as X,Y,WIDTH,HEIGHT
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT")]
    pub region: Option<String>,
    /// Enlarge it this many times, up to 8
    #[arg(long, value_name = "TIMES")]
    pub zoom: Option<u32>,
    /// Write each control's reference on it
    #[arg(long)]
    #[serde(default)]
    pub marks: bool,
}

impl From<Read> for pb::ReadRequest {
    fn from(Read { instruction, reference, role, target, range, cursor }: Read) -> Self {
        let query = pb::Query {
            instruction,
            r#ref: reference,
            target_role: role,
            app_name: target.app,
            window_id: target.window,
            ..pb::Query::default()
        };
        Self { query: Some(query), range, cursor }
    }
}

impl From<Screenshot> for pb::ScreenshotRequest {
    fn from(Screenshot { target, control, reference, region, zoom, marks }: Screenshot) -> Self {
        let reference = reference.map(|it| format!("@{}", it.trim().trim_start_matches('@')));
        let control = reference.or(control);
        Self { app_name: target.app, window_id: target.window, control, region, zoom, marks }
    }
}
