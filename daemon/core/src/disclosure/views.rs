//! What callers are shown. Any text that came from an app is [`Masked`], and nothing here holds a
//! handle, a scene or a binding, so the wire has no raw text to reach for.

use std::{ops::Range, time::Duration};

use super::Masked;
use crate::{
    DesktopName, Dispatched, Reason,
    action::ActionType,
    chord::Chord,
    config::ApprovalSettings,
    desktop::WindowId,
    geometry::Rect,
    prompt::{Offer, PromptKind},
    risk::Risk,
    scene::{Role, Source, States},
    time::Timestamp,
    verify::{ChangeKind, Effect},
};

/// What every public call of the core returns.
pub type Reply<T> = Result<T, ErrorView>;

#[derive(Clone, Debug)]
pub struct ErrorView {
    pub reason: Reason,
    pub message: Masked,
    pub hint: Masked,
    pub dispatched: Option<Dispatched>,
    /// The step of a plan, from 1.
    pub step: Option<u16>,
    /// The rivals, for [`Reason::Ambiguous`].
    pub candidates: Vec<CandidateView>,
}

#[derive(Clone, Debug, Default)]
pub struct WindowView {
    /// `None` for an app that has no window.
    pub id: Option<WindowId>,
    pub app_name: String,
    pub program: String,
    pub pid: u32,
    pub title: Masked,
    pub focus_hash: String,
    pub bounds: Rect,
    pub focused: bool,
    pub modal: bool,
    pub minimized: bool,
    pub is_dock: bool,
    pub readable: bool,
}

/// An element, or a target that is none in the shape that callers know.
#[derive(Clone, Debug)]
pub struct ElementView {
    pub id: String,
    pub parent_id: Option<String>,
    pub role: Role,
    pub label: Masked,
    pub value: Option<Masked>,
    pub states: States,
    pub source: Source,
    pub confidence: f64,
    pub bounds: Rect,
    /// In characters of the masked value.
    pub selection: Option<Range<u32>>,
    /// The number by which the caller can name it.
    pub reference: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct CandidateView {
    pub element: ElementView,
    pub score: f64,
    pub reason: Masked,
    pub eligible: bool,
    pub loose: bool,
    /// What the instruction's verb would do to it.
    pub action_type: Option<ActionType>,
    pub context: Masked,
}

#[derive(Clone, Debug)]
pub struct SceneView {
    pub id: String,
    pub captured_at: Timestamp,
    pub window: WindowView,
    pub elements: Vec<ElementView>,
    pub warnings: Vec<Masked>,
    /// The id of an earlier scene. `elements` are then only those that are new or have changed.
    pub since: Option<String>,
    pub removed_ids: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ChangeView {
    pub kind: ChangeKind,
    pub element_id: String,
    pub role: Role,
    pub label: Masked,
    pub before: Option<Masked>,
    pub after: Option<Masked>,
}

/// What came of an action.
#[derive(Clone, Debug)]
pub struct ExecutionView {
    pub effect: Effect,
    /// The window could be read, and is as it was.
    pub saw_nothing: bool,
    /// None of it, if the control was already as asked.
    pub dispatched: Dispatched,
    /// What was acted on, as it is afterwards, and the box of its window.
    pub control: ElementView,
    pub frame: Option<Rect>,
    pub changes: Vec<ChangeView>,
    /// How many more there were.
    pub more_changes: usize,
    pub new_windows: Vec<WindowView>,
    /// The dialog or the menu that has opened.
    pub opened: Option<SceneView>,
    /// What a script has answered, or what the clipboard holds.
    pub reply: Option<Masked>,
    pub until_input: Duration,
    pub elapsed: Duration,
}

#[derive(Clone, Debug)]
pub struct ExportedView {
    pub path: Vec<Masked>,
    pub enabled: bool,
    pub state: Option<Masked>,
    pub takes: Option<Masked>,
    pub description: Masked,
}

/// A question, for the person or for the client that waits on it.
#[derive(Clone, Debug)]
pub struct PromptView {
    pub id: String,
    pub kind: PromptKind,
    pub desktop: DesktopName,
    pub client: String,
    pub summary: Masked,
    pub facts: Vec<(String, Masked)>,
    pub steps: Vec<Masked>,
    pub subject: Option<SubjectView>,
    pub settings: ApprovalSettings,
    pub expires_at: Timestamp,
    pub armed: bool,
    pub replaced_unanswered: bool,
}

#[derive(Clone, Debug)]
pub struct SubjectView {
    pub session_id: String,
    pub app_name: String,
    pub window_id: Option<WindowId>,
    pub window_title: Masked,
    pub action_type: ActionType,
    pub key: Option<Chord>,
    pub text: Option<Masked>,
    pub detail: Option<Masked>,
    pub context: Masked,
    pub applies_to: Masked,
    pub changed: Masked,
    pub risks: Vec<Risk>,
    /// Every highlighted control in words, if there are several.
    pub choices: Vec<Masked>,
    pub controls: Vec<ControlView>,
    pub number: usize,
    pub offer: Offer,
}

#[derive(Clone, Debug)]
pub struct ControlView {
    pub number: usize,
    pub element_id: String,
    pub role: Role,
    pub label: Masked,
    pub context: Masked,
}
