//! Which control a caller means.

use std::collections::HashSet;

use foreclick_model::passage::cells::cell_place;

use super::{
    Variable, filled,
    frames::{self, FrameMatch},
    phrase::{MAX_TOKENS, token_count},
};
use crate::{
    ActionType, Reason, Result,
    geometry::Rect,
    privacy::{self, Masking},
    scene::Role,
    within,
};

const MAX_INSTRUCTION_CHARS: usize = 1_000;

/// A caller's description of a control, and how many candidates it wants.
#[derive(Clone, Debug)]
pub struct Query {
    pub instruction: Option<String>,
    pub role: Option<Role>,
    pub hint: Option<Rect>,
    pub min_confidence: f64,
    pub limit: usize,
    /// What is to be done to it, if the caller has said so apart from the instruction.
    pub action: Option<ActionType>,
    /// The instruction is a whole label, letter for letter.
    pub is_exact: bool,
    /// The number of a control that the caller was shown, in place of all the rest.
    pub reference: Option<u64>,
    /// The data that words of the instruction stand for.
    pub variables: Vec<Variable>,
}

/// The number in a reference such as `@12`.
pub fn reference_in(text: &str) -> Option<u64> {
    text.trim().strip_prefix('@')?.parse().ok()
}

impl Query {
    /// A query whose instruction can be read whole. A longer one is refused with `limit_exceeded`.
    pub fn new(
        instruction: Option<String>,
        role: Option<&str>,
        hint: Option<Rect>,
        min_confidence: Option<f64>,
        max_candidates: Option<u32>,
    ) -> Result<Self> {
        if let Some(instruction) = &instruction {
            check_length(instruction)?;
        }
        Ok(Self {
            instruction: instruction.filter(|instruction| !instruction.trim().is_empty()),
            role: role.map(|role| crate::text::parse_word::<Role>("role", role)).transpose()?,
            hint,
            min_confidence: within("min_confidence", min_confidence, 0.0..=1.0, 0.0)?,
            limit: within("max_candidates", max_candidates, 1..=1_000, 20)? as usize,
            action: None,
            is_exact: false,
            reference: None,
            variables: Vec::new(),
        })
    }

    /// The same query, with its instruction taken for a whole label.
    pub fn exactly(self) -> Result<Self> {
        let Some(label) = &self.instruction else {
            return Err(
                Reason::BadRequest.error("`exact` needs a label", "Give the label as the instruction.")
            );
        };
        // It is compared in this form, so its masked values must be counted in it too.
        Ok(Self { instruction: Some(crate::text::plain(label)), is_exact: true, ..self })
    }

    /// The query for this reference if there is one, or if the instruction is nothing but one.
    pub fn or_reference(self, written: Option<&str>) -> Result<Self> {
        let reference = match written {
            Some(written) => {
                Some(reference_in(written).or_else(|| written.parse().ok()).ok_or_else(|| {
                    Reason::BadRequest.error(
                        format!("{} is not a reference", crate::text::quote(written)),
                        "Take one such as @12 from the scene.",
                    )
                })?)
            }
            None => self.instruction.as_deref().filter(|_| !self.is_exact).and_then(reference_in),
        };
        if reference.is_none() {
            return Ok(self);
        }
        // Its verb or its text would be dropped in silence.
        if written.is_some() && self.instruction.is_some() {
            return Err(Reason::BadRequest.error(
                "a reference takes no instruction",
                "Leave the instruction out, and give what to do as the action or the text.",
            ));
        }
        Ok(Self { instruction: None, role: None, reference, ..self })
    }

    pub fn of(instruction: &str) -> Result<Self> {
        Self::new(Some(instruction.to_owned()), None, None, None, None)
    }

    pub fn names_nothing(&self) -> bool {
        self.instruction.is_none() && self.role.is_none() && self.reference.is_none()
    }

    pub(super) fn frame_matches(&self) -> Vec<FrameMatch> {
        if self.is_exact {
            return Vec::new();
        }
        self.instruction.as_deref().map(frames::frame_matches).unwrap_or_default()
    }

    /// The text that the instruction would have typed, however it is read, and so no part of any label.
    fn typed(&self) -> Option<FrameMatch> {
        self.frame_matches().into_iter().filter(FrameMatch::enters_text).max_by_key(|frame| frame.text.len())
    }

    /// The masked values by which the instruction would look for a control, however it is read.
    pub fn masked_values(&self, masking: Masking) -> HashSet<String> {
        let targets = self.frame_matches().into_iter().map(|frame| frame.target);
        let with_data = self.naming().filter(|_| !self.variables.is_empty()).into_iter().flat_map(|words| {
            let values =
                self.variables.iter().filter(|it| words.contains(&it.word)).map(|it| it.value.clone());
            values.chain([filled(&words, &self.variables)]).collect::<Vec<_>>()
        });
        let all = targets.chain([self.without_secrets(masking)]).chain(with_data);
        all.flat_map(|words| masking.values(&words)).collect()
    }

    /// The text that the instruction would type or set, and which of the two.
    pub fn text_to_enter(&self) -> Option<(ActionType, String)> {
        self.typed().map(|frame| (frame.action, frame.text))
    }

    /// Whether it names an option and its list, as in "select Korea in Country".
    pub fn chooses_an_option(&self) -> bool {
        self.frame_matches().iter().any(|frame| frame.action == ActionType::Select)
    }

    /// The instruction without what may be a text to type, even on an unlikely reading of it.
    pub fn without_any_text(&self) -> Option<String> {
        let enters = |frame: &FrameMatch| matches!(frame.action, ActionType::TypeText | ActionType::SetValue);
        let longest = self.frame_matches().into_iter().filter(enters).max_by_key(|frame| frame.text.len());
        longest.map(|frame| frame.target).or_else(|| self.instruction.clone())
    }

    /// The words that name the control, without a text to be typed, which may be a password.
    pub fn naming(&self) -> Option<String> {
        self.typed().map(|frame| frame.target).or_else(|| self.instruction.clone())
    }

    /// The row and the column of a spreadsheet's cell, if the control is named by nothing but its address.
    pub fn cell_address(&self) -> Option<(i32, i32)> {
        let targets = self.frame_matches().into_iter().map(|frame| frame.target);
        targets.chain(self.naming()).find_map(|words| {
            let mut words = words
                .split(|it: char| !it.is_alphanumeric())
                .filter(|word| !["", "the", "cell", "셀"].contains(&word.to_lowercase().as_str()));
            let only = words.next().filter(|_| words.next().is_none())?;
            cell_place(only)
        })
    }

    /// Whether the instruction holds a text to be typed, besides the words that name the control.
    pub fn has_text_to_type(&self) -> bool {
        self.naming() != self.instruction
    }

    /// The instruction with its text to be typed masked, since that is no guess at what the screen shows.
    pub(super) fn without_secrets(&self, masking: Masking) -> String {
        let instruction = self.instruction.clone().unwrap_or_default();
        match self.typed() {
            Some(frame) if !privacy::spans(&frame.text, masking).is_empty() => {
                instruction.replace(&frame.text, &masking.text(&frame.text))
            }
            _ => instruction,
        }
    }
}

/// Refuses an instruction that no interpretation can read to its end, where a "do not" may stand.
fn check_length(instruction: &str) -> Result<()> {
    let characters = instruction.chars().count();
    if characters > MAX_INSTRUCTION_CHARS {
        return Err(Reason::LimitExceeded.error(
            format!("the instruction has {characters} characters, and the limit is {MAX_INSTRUCTION_CHARS}"),
            "Give the control's label.",
        ));
    }
    let words = token_count(instruction);
    if words <= MAX_TOKENS {
        return Ok(());
    }
    // A text to be typed is passed on whole, so only the words around it count.
    let is_readable = |frame: &FrameMatch| {
        frame.enters_text() && token_count(&frame.without_text(instruction)) <= MAX_TOKENS
    };
    if frames::frame_matches(instruction).iter().any(is_readable) {
        return Ok(());
    }
    Err(Reason::LimitExceeded.error(
        format!("the instruction has {words} words, and the limit is {MAX_TOKENS}"),
        "Give just the control's label. To enter a long text, quote it: type \"…\" into LABEL.",
    ))
}
