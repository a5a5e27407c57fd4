//! Things to wait for, and lists of steps that are approved as one.

use std::{collections::HashMap, time::Duration};

use unicode_width::UnicodeWidthStr;

use crate::{
    Reason, Result, Word,
    action::Action,
    chord::{Key, NamedKey},
    desktop::WindowSelector,
    privacy::names_a_password,
    rank::{Query, asks_to_launch, reference_in},
    text::{plain, spelled_out},
    within,
};

pub const MAX_STEPS: usize = 20;

/// What the caption can show on a small screen.
pub const MAX_LINES: usize = 24;
pub(crate) const LINE_COLUMNS: usize = 46;

pub(crate) const HIDDEN: &str = "(a password)";

#[derive(Clone, Debug, PartialEq)]
pub enum Until {
    Appears,
    Gone,
    Value(String),
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub until: Until,
    pub timeout: Duration,
}

impl Condition {
    pub fn new(query: &Query, gone: bool, value: Option<String>, timeout_secs: Option<u32>) -> Result<Self> {
        let until = match (gone, value) {
            (false, None) => Until::Appears,
            (true, None) => Until::Gone,
            (false, Some(value)) if !query.names_nothing() => Until::Value(value),
            _ => {
                return Err(Reason::BadRequest.error(
                    "a value is for a control that is named and is to be there",
                    "Give an instruction or a role, and leave out `gone`.",
                ));
            }
        };
        Ok(Self {
            until,
            timeout: Duration::from_secs(within("timeout_secs", timeout_secs, 0..=300, 10)?.into()),
        })
    }
}

#[derive(Clone, Debug)]
pub enum Work {
    Act {
        /// `None` for what the instruction's verb says.
        action: Option<Action>,
        /// The plan goes on even if nothing is seen to change.
        may_do_nothing: bool,
    },
    Wait(Condition),
    /// Fails unless the control has this value, or comes to have it in time.
    Expect {
        value: String,
        timeout: Duration,
    },
    /// Puts the control's value into this column of the results.
    Read {
        column: String,
        timeout: Duration,
    },
}

#[derive(Clone, Debug)]
pub struct Step {
    pub window: WindowSelector,
    pub query: Query,
    pub work: Work,
}

pub struct Plan(Vec<Step>);

/// Controls in words, by the numbers of their references.
pub type Names = HashMap<u64, String>;

impl Step {
    pub(crate) fn check(&self) -> Result<()> {
        match &self.work {
            Work::Act { action: None, .. } if self.query.names_nothing() => Err(Reason::BadRequest.error(
                "the step has nothing to do",
                "Give it an instruction, an action or something to wait for.",
            )),
            Work::Act { action: Some(action), .. } => action.check_goes_with(&self.query),
            Work::Expect { .. } | Work::Read { .. } if self.query.names_nothing() => Err(Reason::BadRequest
                .error("the step names no control", "Give the label of the one that has the value.")),
            _ => Ok(()),
        }
    }

    pub fn action(&self) -> Option<&Action> {
        match &self.work {
            Work::Act { action, .. } => action.as_ref(),
            _ => None,
        }
    }

    pub fn acts(&self) -> bool {
        matches!(self.work, Work::Act { .. })
    }

    /// Whether it may start an app, which then needs no window beforehand.
    pub fn launches(&self) -> bool {
        self.acts() && (matches!(self.action(), Some(Action::Launch)) || asks_to_launch(&self.query))
    }

    /// Whether the plan's question leaves out the text to be typed, since the caller's words call the
    /// field a password's. Those words prove nothing, so a yes to the plan does not cover such a step.
    pub fn hides_text(&self, names: &Names) -> bool {
        let is_in_the_action =
            matches!(&self.work, Work::Act { action: Some(action), .. } if action.text().is_some());
        self.names_a_password(names) && (is_in_the_action || self.query.has_text_to_type())
    }

    fn names_a_password(&self, names: &Names) -> bool {
        let referenced = self.query.reference.and_then(|number| names.get(&number)).cloned();
        names_a_password(&referenced.or_else(|| self.query.naming()).unwrap_or_default())
    }

    /// Whether it only moves the caret or the view, which may well be there already.
    pub fn only_navigates(&self) -> bool {
        use NamedKey::*;
        match &self.work {
            Work::Act { action: Some(Action::Key(chord)), .. } => {
                matches!(chord.key, Key::Named(Home | End | PageUp | PageDown))
            }
            Work::Act { action: Some(action), .. } => {
                matches!(action.unrefined(), Action::Hover | Action::MaximizeWindow)
            }
            _ => false,
        }
    }

    /// Whether it ticks a box or chooses an option.
    pub fn makes_a_choice(&self) -> bool {
        match self.action() {
            Some(action) => matches!(action, Action::Check | Action::Uncheck | Action::Select(Some(_))),
            None => self.query.chooses_an_option(),
        }
    }

    /// The references to controls that it has.
    pub fn references(&self) -> impl Iterator<Item = u64> {
        let destination = match &self.work {
            Work::Act { action: Some(action), .. } => match action.unrefined() {
                Action::Drag(to) => reference_in(to),
                _ => None,
            },
            _ => None,
        };
        self.query.reference.into_iter().chain(destination)
    }

    /// All that the step says, apart from a password. A number tells the person nothing, so `names` has the
    /// control of each reference in words.
    pub fn describe(&self, names: &Names) -> String {
        let control = self.describe_control(names);
        let sentence = match &self.work {
            Work::Act { action: None, .. } => control,
            Work::Act { action: Some(action), .. } => {
                format!("{} {}", self.describe_action(action, &control, names), action.pointing().describe())
            }
            Work::Wait(Condition { until, .. }) => {
                let awaited = if control.is_empty() { "the window" } else { &control };
                match until {
                    Until::Appears => format!("wait for {awaited}"),
                    Until::Gone => format!("wait for {awaited} to go"),
                    Until::Value(value) => format!("wait for {awaited} to be {}", shown(value)),
                }
            }
            Work::Expect { value, .. } => format!("expect {control} to be {}", shown(value)),
            Work::Read { column, .. } => format!("read {control} as {}", shown(column)),
        };
        plain(&sentence)
    }

    /// The instruction and the role. Empty if the step has neither.
    fn describe_control(&self, names: &Names) -> String {
        let mut parts = Vec::from_iter(self.query.reference.and_then(|number| names.get(&number)).cloned());
        if self.names_a_password(names) && self.query.has_text_to_type() {
            parts.push(format!("enter {HIDDEN} in {}", shown(&self.query.naming().unwrap_or_default())));
        } else if let Some(instruction) = &self.query.instruction {
            parts.push(if self.query.is_exact {
                format!("the control {}", shown(instruction))
            } else {
                shown(instruction)
            });
        }
        if let Some(role) = self.query.role {
            parts.push(format!("({role})"));
        }
        parts.join(" ")
    }

    fn describe_action(&self, action: &Action, control: &str, names: &Names) -> String {
        if matches!(action, Action::Pointed(None, _)) && self.query.instruction.is_some() {
            return control.to_owned();
        }
        let action = action.unrefined();
        let verb = action.action_type().as_str().replace('_', " ");
        let destination = match action {
            Action::Drag(to) => reference_in(to).and_then(|number| names.get(&number)),
            _ => None,
        };
        let mut arguments = Vec::from_iter(destination.cloned().or_else(|| action.detail()));
        if let Some(text) = action.text() {
            arguments.push(if self.names_a_password(names) { HIDDEN.to_owned() } else { shown(text) });
        }
        let arguments = arguments.join(" ");
        if arguments.is_empty() || control.is_empty() {
            format!("{verb} {arguments} {control}")
        } else if matches!(action, Action::Drag(_)) {
            format!("{verb} {control} to {arguments}")
        } else {
            format!("{verb} {arguments} in {control}")
        }
    }
}

/// How many of the caption's lines a step takes.
pub fn lines_of(step: &str) -> usize {
    step.width().div_ceil(LINE_COLUMNS)
}

/// A text in quotes that it cannot close, with every character visible.
pub(crate) fn shown(text: &str) -> String {
    format!("“{}”", spelled_out(text).replace(['“', '”'], "\""))
}

impl Plan {
    pub fn new(steps: Vec<Step>) -> Result<Self> {
        match steps.len() {
            0 => return Err(Reason::BadRequest.error("the plan has no steps", "Add one.")),
            1..=MAX_STEPS => {}
            count => {
                return Err(Reason::LimitExceeded
                    .error(format!("the plan has {count} steps, and the limit is {MAX_STEPS}"), "Split it.")
                    .in_step(MAX_STEPS));
            }
        }
        for (index, step) in steps.iter().enumerate() {
            step.check().map_err(|error| error.in_step(index))?;
        }
        let plan = Self(steps);
        plan.check_fits(&Names::new())?;
        Ok(plan)
    }

    /// Checks that the caption can show all of it.
    pub fn check_fits(&self, names: &Names) -> Result<()> {
        let mut lines = 0;
        for (index, step) in self.0.iter().enumerate() {
            lines += lines_of(&step.describe(names));
            if lines > MAX_LINES {
                let cause = format!(
                    "the plan is too long to show whole, at more than {MAX_LINES} lines of {LINE_COLUMNS} characters"
                );
                return Err(Reason::LimitExceeded
                    .error(cause, "Split it, or type a long text by itself.")
                    .in_step(index));
            }
        }
        Ok(())
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }
}
