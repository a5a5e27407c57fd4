//! Which control a caller means.

use super::frames::{self, Split};
use crate::{
    Reason, Result,
    action::ActionType,
    error::within,
    geometry::Rect,
    privacy::{self, Masking},
    scene::Role,
};

const MAX_INSTRUCTION_CHARS: usize = 1_000;

#[derive(Clone, Debug)]
pub struct Query {
    pub instruction: Option<String>,
    pub role: Option<Role>,
    pub hint: Option<Rect>,
    pub min_confidence: f64,
    pub limit: usize,
    /// What is to be done to it, if the caller has said so apart from the instruction.
    pub action: Option<ActionType>,
}

impl Query {
    pub fn new(
        instruction: Option<String>,
        role: Option<&str>,
        hint: Option<Rect>,
        min_confidence: Option<f64>,
        max_candidates: Option<u32>,
    ) -> Result<Self> {
        let length = instruction.as_ref().map_or(0, |instruction| instruction.chars().count());
        if length > MAX_INSTRUCTION_CHARS {
            return Err(Reason::LimitExceeded.error(
                format!("the instruction has {length} characters, and the limit is {MAX_INSTRUCTION_CHARS}"),
                "Give the control's label.",
            ));
        }
        Ok(Self {
            instruction: instruction.filter(|instruction| !instruction.trim().is_empty()),
            role: role.map(|role| Role::parse("role", role)).transpose()?,
            hint,
            min_confidence: within("min_confidence", min_confidence, 0.0..=1.0, 0.0)?,
            limit: within("max_candidates", max_candidates, 1..=1_000, 20)? as usize,
            action: None,
        })
    }

    pub fn of(instruction: &str) -> Result<Self> {
        Self::new(Some(instruction.to_owned()), None, None, None, None)
    }

    pub fn names_nothing(&self) -> bool {
        self.instruction.is_none() && self.role.is_none()
    }

    pub(super) fn splits(&self) -> Vec<Split> {
        self.instruction.as_deref().map(frames::splits).unwrap_or_default()
    }

    /// The text that the instruction would have typed, however it is read, and so no part of any label.
    fn typed(&self) -> Option<Split> {
        let is_typed = |split: &Split| {
            !split.is_loose && matches!(split.action, ActionType::TypeText | ActionType::SetValue)
        };
        self.splits().into_iter().filter(is_typed).max_by_key(|split| split.text.len())
    }

    /// The words that name the control, without a text to be typed, which may be a password.
    pub fn naming(&self) -> Option<String> {
        self.typed().map(|split| split.target).or_else(|| self.instruction.clone())
    }

    /// A masked value that is to be typed is no guess at what the screen shows, so it must match nothing there.
    pub(super) fn without_secrets(&self, masking: Masking) -> String {
        let instruction = self.instruction.clone().unwrap_or_default();
        match self.typed() {
            Some(split) if !privacy::spans(&split.text, masking).is_empty() => {
                instruction.replace(&split.text, &masking.text(&split.text))
            }
            _ => instruction,
        }
    }
}
