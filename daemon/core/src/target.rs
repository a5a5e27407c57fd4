//! What an action can be aimed at, and the candidates that a search finds for it.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use crate::{
    Error, Reason, Result,
    action::{Action, ActionType},
    apps::{Export, ExportKind, command::Command, installed::Installed},
    desktop::{App, AppInstance, Process, Window},
    geometry::Rect,
    rank::{self, Implied},
    scene::{Element, Role, Scene, State},
    text::quote,
};

#[derive(Clone, Debug)]
pub(crate) enum Target {
    Control(Element),
    Exported(Arc<Export>),
    /// An installed app, to be started or raised.
    App(Arc<Installed>),
    Program(Arc<Command>),
    Clipboard,
}

/// The name under which rules and the audit record know the clipboard.
pub(crate) static CLIPBOARD: LazyLock<App> =
    LazyLock::new(|| App { name: "clipboard".to_owned(), ..App::default() });

impl Target {
    pub fn as_control(&self) -> Option<&Element> {
        match self {
            Self::Control(element) => Some(element),
            _ => None,
        }
    }

    /// A name that no other target has. It may hold raw text.
    pub fn identity(&self) -> String {
        match self {
            Self::Control(element) => element.handle.0.to_string(),
            Self::Exported(export) => {
                format!("{}/{}/{}", export.owner.focus_hash(), export.kind, export.command.address)
            }
            Self::App(installed) => format!("launch/{}", installed.id),
            Self::Program(command) => format!("run/{}", command.line()),
            Self::Clipboard => CLIPBOARD.name.clone(),
        }
    }

    /// The role under which callers and the person see it.
    pub fn role(&self) -> Role {
        match self {
            Self::Control(element) => element.role,
            Self::Exported(export) if export.kind == ExportKind::Menu => Role::MenuItem,
            Self::App(_) => Role::DockItem,
            Self::Exported(_) | Self::Program(_) | Self::Clipboard => Role::Command,
        }
    }

    pub fn label(&self) -> &str {
        match self {
            Self::Control(element) => &element.label,
            Self::Exported(export) => export.command.label(),
            Self::App(installed) => &installed.name,
            Self::Program(command) => &command.app.name,
            Self::Clipboard => &CLIPBOARD.name,
        }
    }

    /// As in `the button "Save"`.
    pub fn describe(&self) -> String {
        match self {
            Self::Control(element) => element.describe(),
            Self::Clipboard => "the clipboard".to_owned(),
            _ => format!("the {} {}", self.role().to_string().replace('_', " "), quote(self.label())),
        }
    }

    pub fn is_enabled(&self) -> bool {
        match self {
            Self::Control(element) => element.is(State::Enabled),
            Self::Exported(export) => export.command.enabled,
            Self::App(_) | Self::Program(_) | Self::Clipboard => true,
        }
    }

    pub fn is_offscreen(&self) -> bool {
        self.as_control().is_some_and(|element| element.is(State::Offscreen))
    }

    /// What to outline: a control, or the window whose command it is. Empty if there is neither.
    pub fn outline(&self) -> Rect {
        match self {
            Self::Control(element) => element.visible,
            Self::Exported(export) => export.owner.window.as_ref().map(Window::frame).unwrap_or_default(),
            Self::App(_) | Self::Program(_) | Self::Clipboard => Rect::default(),
        }
    }

    /// The action as this target takes it. One that makes no sense there is refused.
    pub fn fit(&self, asked: &Action) -> Result<Action> {
        if !self.is_enabled() {
            return Err(self.unfit("is disabled", "Wait until the app enables it."));
        }
        match (self, asked) {
            (Self::Control(element), _) => asked.fitted_to(element),
            (Self::Exported(export), Action::Menu(_)) if export.kind == ExportKind::Menu => {
                Ok(Action::Menu(export.command.path.clone()))
            }
            (Self::Exported(export), Action::Script(_, argument)) if export.kind == ExportKind::Script => {
                self.check_argument(export.command.takes.as_deref(), argument.is_some())?;
                Ok(Action::Script(export.command.path.concat(), argument.clone()))
            }
            (Self::App(_), Action::Launch | Action::Click | Action::DoubleClick | Action::Select(None)) => {
                Ok(Action::Launch)
            }
            (Self::Clipboard, _) if asked.is_for_the_clipboard() => Ok(asked.clone()),
            (Self::Program(command), Action::Run(_)) => Ok(Action::Run(command.line())),
            _ => {
                let problem = format!("cannot take the action {}", asked.action_type());
                Err(self.unfit(&problem, "Leave the action out."))
            }
        }
    }

    fn check_argument(&self, takes: Option<&str>, is_given: bool) -> Result<()> {
        match takes {
            Some(kind) if !is_given && !kind.starts_with("optional") => {
                Err(self.unfit(&format!("takes an argument: {kind}"), "Give it in the text."))
            }
            None if is_given => Err(self.unfit("takes no argument", "Leave the text out.")),
            _ => Ok(()),
        }
    }

    fn unfit(&self, problem: &str, hint: &str) -> Error {
        Reason::CandidateInvalid.error(format!("{} {problem}", self.describe()), hint)
    }
}

/// A target, and how well it fits what the caller said.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub target: Target,
    pub score: f64,
    pub reason: String,
    /// It takes a person to say that this is the one.
    pub loose: bool,
    /// What the instruction's verb would do to it.
    pub implied: Option<Implied>,
    /// If the caller is shown it: its number, and what tells it from others of its name.
    pub reference: Option<u64>,
    pub context: String,
}

impl From<rank::Candidate> for Candidate {
    fn from(ranked: rank::Candidate) -> Self {
        let rank::Candidate { element, score, reason, loose, implied, .. } = ranked;
        Self { score, loose, implied, ..Self::certain(Target::Control(element), &reason) }
    }
}

impl Candidate {
    /// A target that was named exactly, so that nothing had to be ranked.
    pub fn certain(target: Target, reason: &str) -> Self {
        Self {
            target,
            score: 1.0,
            reason: reason.to_owned(),
            loose: false,
            implied: None,
            reference: None,
            context: String::new(),
        }
    }

    /// The app that one of its names was ranked for.
    pub fn launching(installed: Arc<Installed>, ranked: rank::Candidate) -> Self {
        Self {
            target: Target::App(installed),
            implied: Some(Implied(ActionType::Launch, None)),
            ..ranked.into()
        }
    }

    /// The caller's action, or else the instruction's, as this candidate takes it.
    pub fn action(&self, given: Option<&Action>) -> Result<Action> {
        self.target.fit(&Action::chosen(given, self.implied.as_ref())?)
    }
}

/// Finds a control in a newer scene. One that is not in it as it was counts as out of view.
pub(crate) fn move_element(element: &mut Element, scene: &Scene) {
    let is_the_same =
        |now: &&Element| now.role == element.role && (now.label == element.label || element.label.is_empty());
    match scene.get(&element.handle).filter(is_the_same) {
        Some(now) => *element = now.clone(),
        None => {
            element.states.set(State::Offscreen, true);
            element.visible = Default::default();
        }
    }
}

/// The leading candidates that fit about as well as the first.
pub(crate) fn rivals(candidates: &[Candidate]) -> &[Candidate] {
    let count = candidates.iter().take_while(|it| rank::is_rival(candidates[0].score, it.score)).count();
    &candidates[..count]
}

/// What a search has found: one candidate or more, best first, and where they are.
pub(crate) struct Found {
    pub candidates: Vec<Candidate>,
    pub app: AppInstance,
    /// The reading of the app's window, if it has one.
    pub scene: Option<Arc<Scene>>,
}

impl Found {
    pub fn in_scene(candidates: Vec<Candidate>, scene: Arc<Scene>) -> Self {
        Self { candidates, app: scene.window.clone().into(), scene: Some(scene) }
    }

    pub fn one_control(element: &Element, reason: &str, scene: &Arc<Scene>) -> Self {
        Self::in_scene(vec![Candidate::certain(Target::Control(element.clone()), reason)], scene.clone())
    }

    /// Candidates that are yet to be started, so that there is no process and no window.
    pub fn not_running(candidates: Vec<Candidate>, app: App) -> Self {
        Self { candidates, app: AppInstance { process: Process::default(), app, window: None }, scene: None }
    }

    /// A cell or a text stands for its row, where it is the row that opens and closes.
    pub fn turn_to_rows(&mut self, action: Option<ActionType>) {
        let Some(scene) = &self.scene else { return };
        for candidate in &mut self.candidates {
            let action = action.or(candidate.implied.as_ref().map(|implied| implied.0));
            let (Some(action @ (ActionType::Expand | ActionType::Collapse)), Target::Control(part)) =
                (action, &mut candidate.target)
            else {
                continue;
            };
            let row = scene.lineage(part).find(|outer| matches!(outer.role, Role::Row | Role::TreeItem));
            if let Some(row) =
                row.filter(|row| row.takes(action) && matches!(part.role, Role::Cell | Role::Text)).cloned()
            {
                *part = row;
            }
        }
        let mut seen = HashSet::new();
        self.candidates.retain(|candidate| seen.insert(candidate.target.identity()));
    }

    pub fn best_score(&self) -> f64 {
        self.candidates[0].score
    }
}

/// An error, with the candidates among which the caller can choose if it is [`Reason::Ambiguous`].
#[derive(Debug)]
pub(crate) struct Failure {
    pub error: Error,
    pub candidates: Vec<Candidate>,
}

pub(crate) type Outcome<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, candidates: Vec::new() }
    }
}

impl Failure {
    pub fn ambiguous(message: impl Into<String>, candidates: Vec<Candidate>) -> Self {
        let hint = "Give the reference of the one that you mean as `ref`, or its exact label with its kind, row or place, as in \"the second Archive button\".";
        Self { error: Reason::Ambiguous.error(message, hint), candidates }
    }

    pub fn in_step(self, index: usize) -> Self {
        Self { error: self.error.in_step(index), ..self }
    }
}
