//! How far a job has come, as it is stored, and where it goes on from there.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::{Reason, Result};

/// Setting a value twice does no harm, but a click or a key may. So a row goes on after the last such step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// How many rows are behind it.
    pub row: usize,
    /// The step to go on with, from 0.
    pub step: usize,
    /// A step whose input may or may not have reached the app.
    pub doubt: Option<usize>,
    /// A step may have been cut off between opening a list or a menu and choosing from it.
    pub may_have_a_list_open: bool,
    /// What the row's `read` steps have read, by their columns. It is masked.
    pub values: Vec<(String, String)>,
    /// The processes that the row has been entered in, by their ids and their starts.
    pub processes: Vec<(u32, u64)>,
    /// Digests of the fields that the row has filled, and that were still filled after its last click or key.
    pub fields: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowResult {
    /// As the sheet counts it.
    pub number: u32,
    /// False if it was left to the person.
    pub is_done: bool,
    pub values: Vec<(String, String)>,
}

/// What the person says of the row that a job has stopped in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    Landed,
    NotLanded,
    RedoRow,
    NextRow,
}

impl Progress {
    pub fn at_row(row: usize) -> Self {
        Self { row, ..Self::default() }
    }

    /// Whether starting anew could enter something twice.
    pub fn has_begun(&self) -> bool {
        self.row > 0 || self.step > 0 || self.doubt.is_some()
    }

    /// `None` where a step is in doubt and the person has not decided.
    pub(crate) fn after(&self, decision: Option<Decision>) -> Result<Option<Self>> {
        Ok(Some(match (decision, self.doubt) {
            (None, None) => self.clone(),
            (None, Some(_)) => return Ok(None),
            (Some(Decision::RedoRow), _) => Self::at_row(self.row),
            (Some(Decision::NextRow), _) => Self::at_row(self.row + 1),
            (Some(Decision::NotLanded), Some(_)) => Self { doubt: None, ..self.clone() },
            // It may well have emptied the fields.
            (Some(Decision::Landed), Some(step)) => {
                Self { step: step + 1, doubt: None, fields: Vec::new(), ..self.clone() }
            }
            (Some(Decision::Landed | Decision::NotLanded), None) => {
                return Err(Reason::BadRequest.error(
                    "no step of this run is in doubt",
                    "Resume it as it is, or with --redo-row or --next-row.",
                ));
            }
        }))
    }
}
