//! Makes views from raw data, at one level of masking.

use std::{
    collections::HashMap,
    fmt,
    ops::{Deref, Range},
};

use super::views::{
    CandidateView, ChangeView, ControlView, ElementView, ErrorView, ExportedView, PromptView, SceneView,
    SubjectView, WindowView,
};
use crate::{
    Error,
    action::Action,
    apps::ExportedCommand,
    crypto::Key,
    desktop::{AppInstance, Window},
    passage::SEAM,
    privacy::{self, Masking},
    prompt::{Choice, Prompt, Subject},
    scene::{Element, Scene, Source, State, States},
    target::{Candidate, Failure, Target},
    text::{clip, plain},
    time::Timestamp,
    verify::{Change, ChangeKind},
};

/// Text that has been through masking. Nothing outside this file can make one from a string.
///
/// ```compile_fail,E0423
/// let _ = foreclick_core::disclosure::Masked(String::new());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Masked(String);

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<Masked> for String {
    fn from(masked: Masked) -> Self {
        masked.0
    }
}

pub(crate) struct Masker<'a> {
    level: Masking,
    id_key: &'a Key,
}

impl<'a> Masker<'a> {
    pub(super) fn new(level: Masking, id_key: &'a Key) -> Self {
        Self { level, id_key }
    }

    pub fn text(&self, text: &str) -> Masked {
        Masked(self.level.text(text))
    }

    /// Masks first, so that where the cut falls does not depend on a masked value.
    pub fn clipped(&self, text: &str, limit: usize) -> Masked {
        Masked(clip(&self.level.text(text), limit))
    }

    /// The short name that callers see, for a handle or a target's identity.
    fn id(&self, identity: &str) -> String {
        format!("e{}", &self.id_key.sign(&[identity])[..12])
    }

    pub fn element_id(&self, element: &Element) -> String {
        self.id(&element.handle.0)
    }

    pub fn target_id(&self, target: &Target) -> String {
        self.id(&target.identity())
    }

    pub fn error(&self, failure: impl Into<Failure>) -> ErrorView {
        let Failure { error: Error { reason, message, hint, dispatched, step }, candidates } = failure.into();
        ErrorView {
            reason,
            message: self.text(&message),
            hint: self.text(&hint),
            dispatched,
            step,
            candidates: self.candidates(&candidates),
        }
    }

    pub fn window(&self, window: &Window, readable: bool) -> WindowView {
        WindowView {
            id: Some(window.id),
            app_name: window.app.name.clone(),
            program: window.app.program.clone(),
            pid: window.process.pid,
            title: if readable { self.text(&window.title) } else { Masked("[masked:title]".to_owned()) },
            focus_hash: window.focus_hash(),
            bounds: window.bounds,
            focused: window.focused,
            modal: window.modal,
            minimized: window.minimized,
            is_dock: window.is_dock,
            readable,
        }
    }

    /// An app that may be read, by its window if it has one.
    pub fn app(&self, instance: &AppInstance) -> WindowView {
        match &instance.window {
            Some(window) => self.window(window, true),
            None => WindowView {
                app_name: instance.app.name.clone(),
                program: instance.app.program.clone(),
                pid: instance.process.pid,
                focus_hash: instance.focus_hash(),
                readable: true,
                ..WindowView::default()
            },
        }
    }

    fn value(&self, element: &Element) -> Option<Masked> {
        let value = element.value.as_deref()?;
        Some(if element.is(State::Truncated) { Masked(self.level.cut_text(value)) } else { self.text(value) })
    }

    /// The selection, counted in the masked value. An end that lies in a masked span moves to that span's start,
    /// so that the caret tells nothing of its length.
    fn selection(&self, element: &Element) -> Option<Range<u32>> {
        let (selection, value) = element.selection.as_ref().zip(element.value.as_deref())?;
        let spans = privacy::spans(value, self.level);
        let shown = self.value(element)?.chars().count();
        let in_masked = |offset: u32| {
            let byte = value.char_indices().nth(offset as usize).map_or(value.len(), |(byte, _)| byte);
            let byte =
                spans.iter().find(|span| span.range.contains(&byte)).map_or(byte, |span| span.range.start);
            let before = spans.iter().take_while(|span| span.range.end <= byte);
            let (hidden, placeholders) = before.fold((0, 0), |(hidden, placeholders), span| {
                (
                    hidden + value[span.range.clone()].chars().count(),
                    placeholders + privacy::placeholder(span.kind).len(),
                )
            });
            (value[..byte].chars().count() - hidden + placeholders).min(shown) as u32
        };
        Some(in_masked(selection.start)..in_masked(selection.end))
    }

    /// At most `limit` bytes of the masked text from `start` on, ending with a line if it can, and where the rest starts.
    pub fn page(&self, text: &str, start: usize, limit: usize) -> (Masked, Option<usize>) {
        let masked = self.level.text(text).replace(SEAM, "");
        let start = masked.floor_char_boundary(start);
        let rest = &masked[start..];
        if rest.len() <= limit {
            return (Masked(rest.to_owned()), None);
        }
        let most = &rest[..rest.floor_char_boundary(limit)];
        let end = most
            .rfind('\n')
            .filter(|at| *at > limit / 2)
            .or_else(|| most.rfind(' '))
            .map_or(most.len(), |at| at + 1);
        (Masked(rest[..end].to_owned()), Some(start + end))
    }

    pub fn element(&self, element: &Element) -> ElementView {
        self.element_in(element, element.parent.as_ref().map(|parent| self.id(&parent.0)))
    }

    fn element_in(&self, element: &Element, parent_id: Option<String>) -> ElementView {
        ElementView {
            id: self.element_id(element),
            parent_id,
            role: element.role,
            label: self.text(&element.label),
            value: self.value(element),
            states: element.states,
            source: element.source,
            confidence: element.confidence,
            bounds: element.bounds,
            selection: self.selection(element),
            reference: None,
        }
    }

    pub fn target(&self, target: &Target) -> ElementView {
        let source = match target {
            Target::Control(element) => return self.element(element),
            Target::Exported(_) => Source::Exported,
            Target::App(_) | Target::Program(_) | Target::Clipboard => Source::Installed,
        };
        let mut states = States::default();
        states.set(State::Enabled, target.is_enabled());
        ElementView {
            id: self.target_id(target),
            parent_id: None,
            role: target.role(),
            label: self.text(target.label()),
            value: None,
            states,
            source,
            confidence: 1.0,
            bounds: target.outline(),
            selection: None,
            reference: None,
        }
    }

    pub fn candidates(&self, candidates: &[Candidate]) -> Vec<CandidateView> {
        let view = |candidate: &Candidate| CandidateView {
            element: ElementView { reference: candidate.reference, ..self.target(&candidate.target) },
            context: self.clipped(&candidate.context, 120),
            score: candidate.score,
            reason: self.text(&candidate.reason),
            eligible: candidate.target.is_enabled(),
            loose: candidate.loose,
            action_type: candidate.implied.as_ref().map(|implied| implied.0),
        };
        candidates.iter().map(view).collect()
    }

    pub fn warnings(&self, scene: &Scene) -> Vec<Masked> {
        scene.warnings.iter().map(|warning| self.text(&warning.to_string())).collect()
    }

    pub fn scene(&self, id: &str, captured_at: Timestamp, scene: &Scene) -> SceneView {
        let mut elements: Vec<ElementView> = Vec::with_capacity(scene.elements().len());
        for (position, element) in scene.elements().iter().enumerate() {
            // A parent comes before its children, so its id need not be worked out again.
            let parent = elements.get(scene.parent_position(position));
            elements.push(self.element_in(element, parent.map(|parent| parent.id.clone())));
        }
        let window = self.window(&scene.window, true);
        SceneView { elements, warnings: self.warnings(scene), ..SceneView::empty(id, captured_at, window) }
    }

    pub fn change(&self, change: &Change) -> ChangeView {
        let aspect = |element: &Element| match change.kind {
            ChangeKind::Value => self.value(element),
            _ => change.aspect(element).map(|text| self.text(&text)),
        };
        let element = change.element();
        ChangeView {
            kind: change.kind,
            element_id: self.element_id(element),
            role: element.role,
            label: self.text(&element.label),
            before: change.before.as_ref().and_then(aspect),
            after: change.after.as_ref().and_then(|after| aspect(after).or_else(|| self.value(after))),
        }
    }

    pub fn exported(&self, command: &ExportedCommand) -> ExportedView {
        ExportedView {
            path: command.path.iter().map(|label| self.text(label)).collect(),
            enabled: command.enabled,
            state: command.state.as_deref().map(|state| self.text(state)),
            takes: command.takes.as_deref().map(|takes| self.text(takes)),
            description: self.text(&command.description),
        }
    }

    pub fn prompt(&self, prompt: &Prompt) -> PromptView {
        PromptView {
            id: prompt.id.clone(),
            kind: prompt.kind,
            desktop: prompt.desktop.clone(),
            client: prompt.client.clone(),
            summary: self.text(&prompt.summary),
            facts: prompt.facts.iter().map(|(heading, text)| (heading.clone(), self.text(text))).collect(),
            steps: prompt.steps.iter().map(|step| self.text(step)).collect(),
            subject: prompt.subject.as_ref().map(|subject| self.subject(subject)),
            settings: prompt.usable_settings(),
            expires_at: prompt.expires_at,
            armed: prompt.armed,
            replaced_unanswered: prompt.replaced_unanswered,
        }
    }

    fn subject(&self, subject: &Subject) -> SubjectView {
        let binding = &subject.binding;
        let action = binding.action();
        let mut controls: Vec<ControlView> =
            (1..).zip(&subject.choices).map(|(number, choice)| self.control(number, choice)).collect();
        if subject.number > subject.choices.len() {
            controls.push(self.control(subject.number, &Choice::of(binding)));
        }
        SubjectView {
            session_id: subject.session_id.clone(),
            app_name: binding.app().name.clone(),
            window_id: binding.window().map(|window| window.id),
            window_title: binding.window().map(|window| self.text(&window.title)).unwrap_or_default(),
            action_type: action.action_type(),
            key: if let Action::Key(chord) = action { Some(chord) } else { None },
            text: subject.text().map(|text| self.text(&text)),
            detail: subject.detail().map(|detail| self.text(&detail)),
            context: self.clipped(&binding.context(), 2_000),
            applies_to: self.text(&subject.applies_to()),
            changed: self.text(subject.changed.as_deref().unwrap_or_default()),
            risks: binding.risks(),
            choices: subject.choices.iter().map(|choice| self.text(&choice.describe())).collect(),
            controls,
            number: subject.number,
            offer: subject.offer,
        }
    }

    fn control(&self, number: usize, choice: &Choice) -> ControlView {
        ControlView {
            number,
            element_id: self.target_id(&choice.target),
            role: choice.target.role(),
            label: self.clipped(&plain(choice.target.label()), 200),
            context: self.clipped(&choice.context, 200),
        }
    }
}

impl SceneView {
    /// The scene of an app that has no window, or of a session that has ended.
    pub(crate) fn empty(id: &str, captured_at: Timestamp, window: WindowView) -> Self {
        Self {
            id: id.to_owned(),
            captured_at,
            window,
            elements: Vec::new(),
            warnings: Vec::new(),
            since: None,
            removed_ids: Vec::new(),
        }
    }

    /// Keeps only what differs from `earlier`. Both are masked, so this tells nothing that they do
    /// not. Moving the whole window changes nothing in it.
    pub(crate) fn changes_since(mut self, earlier: &Self) -> Self {
        let mut gone: HashMap<&str, &ElementView> =
            earlier.elements.iter().map(|was| (was.id.as_str(), was)).collect();
        let frame = self.window.bounds;
        self.elements.retain(|now| {
            let Some(was) = gone.remove(now.id.as_str()) else { return true };
            was.role != now.role
                || was.label != now.label
                || was.value != now.value
                || was.states != now.states
                || was.parent_id != now.parent_id
                || was.bounds.relative_to(earlier.window.bounds) != now.bounds.relative_to(frame)
        });
        let removed = earlier.elements.iter().filter(|was| gone.contains_key(was.id.as_str()));
        Self {
            since: Some(earlier.id.clone()),
            removed_ids: removed.map(|was| was.id.clone()).collect(),
            ..self
        }
    }
}
