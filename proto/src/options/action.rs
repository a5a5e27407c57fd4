//! What to do to a control.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{ActionType, Direction, Word, v1 as pb};

#[derive(Args, Default, Deserialize, JsonSchema)]
pub struct Action {
    #[arg(long, help = action_help())]
    #[serde(alias = "action_type")]
    #[schemars(description = action_help(), extend("x-api-name" = "action_type"))]
    pub action: Option<String>,
    /// Type this text. With set_value, the value; with select, the option; with a script, its argument
    #[arg(long, allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Press this chord, such as ctrl+s
    #[arg(long, value_name = "CHORD")]
    pub key: Option<String>,
    /// Choose this command, such as "File > Save As"
    #[arg(long, value_name = "PATH")]
    pub menu: Option<String>,
    /// Call this, from `foreclick scripts`
    #[arg(long, value_name = "NAME")]
    pub script: Option<String>,
    /// Drag to this control
    #[arg(long, value_name = "INSTRUCTION")]
    pub to: Option<String>,
    #[arg(long, help = direction_help())]
    #[schemars(description = direction_help())]
    pub direction: Option<String>,
    /// Scroll by this many notches of the wheel [default: 3]
    #[arg(long)]
    pub amount: Option<u32>,
}

impl From<Action> for pb::Action {
    fn from(Action { action, text, key, menu, script, to, direction, amount }: Action) -> Self {
        Self { action_type: action.unwrap_or_default(), text, key, menu, script, to, direction, amount }
    }
}

fn action_help() -> String {
    let mut names = ActionType::names();
    // A program is run by a call of its own.
    names.retain(|name| *name != ActionType::Run.as_str());
    format!(
        "One of {} [default: as the other options or the instruction's verb imply, else click]",
        names.join(", ")
    )
}

fn direction_help() -> String {
    format!("Scroll this way: {}", Direction::names().join(", "))
}
