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
    /// Type this text. With set_value, the new value of a field or a cell, which may be 2027-03-14, 14:30, #1a2b3c or a file's path; with set_clipboard, its text; with select, the option; with select_text, the phrase; with a script, its argument
    #[arg(long, allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Press this chord, such as ctrl+s
    #[arg(long, value_name = "CHORD")]
    pub key: Option<String>,
    /// Choose this command, such as "File > Save As". Each label must be whole, so take the path from the list of menu commands
    #[arg(long, value_name = "PATH")]
    pub menu: Option<String>,
    /// Call this, from the list of scripts
    #[arg(long, value_name = "NAME")]
    pub script: Option<String>,
    /// Drag to this control or reference
    #[arg(long, value_name = "INSTRUCTION")]
    pub to: Option<String>,
    #[arg(long, help = direction_help())]
    #[schemars(description = direction_help())]
    pub direction: Option<String>,
    /// Scroll by this many notches of the wheel [default: 3]
    #[arg(long)]
    pub amount: Option<u32>,
    /// Click, hover, scroll or start a drag at this point, in pixels from the corner of the control, or with none of the window
    #[arg(long, value_name = "X,Y")]
    pub at: Option<String>,
    /// End the drag at this point of the control that it goes to, or else counted as its start is
    #[arg(long, allow_hyphen_values = true, value_name = "X,Y")]
    pub to_at: Option<String>,
    /// End the drag in this other window, given by its id or its app
    #[arg(long, value_name = "WINDOW")]
    pub to_window: Option<String>,
    /// Drag through these points on the way, such as "40,10 80,60"
    #[arg(long, allow_hyphen_values = true, value_name = "POINTS")]
    pub via: Option<String>,
    /// Hold these modifiers during a click, a scroll or a drag, such as ctrl+shift
    #[arg(long, value_name = "KEYS")]
    pub hold: Option<String>,
    /// Put the caret "before" or "after" the phrase in the text, and select nothing
    #[arg(long, value_name = "SIDE")]
    pub caret: Option<String>,
    /// With select_text, which of the places that have the phrase, from 1
    #[arg(long, value_name = "NUMBER")]
    pub occurrence: Option<u32>,
}

impl From<Action> for pb::Action {
    fn from(given: Action) -> Self {
        Self {
            action_type: given.action.unwrap_or_default(),
            text: given.text,
            key: given.key,
            menu: given.menu,
            script: given.script,
            to: given.to,
            direction: given.direction,
            amount: given.amount,
            at: given.at,
            to_at: given.to_at,
            to_window: given.to_window,
            via: given.via,
            hold: given.hold,
            caret: given.caret,
            occurrence: given.occurrence,
        }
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
