//! The action that a question is about, and the other controls that the person can pick.

use std::sync::Arc;

use super::caption::{applies_to, verb};
use crate::{
    Reason, Result,
    action::{Action, Phrase, Pointing},
    audit::Entry,
    binding::{Binding, ControlBinding, Places, place_in},
    config::Language,
    geometry::{Point, Rect},
    ports::{Outline, Tone},
    privacy::Masking,
    risk::Risk,
    scene::{Element, Role, Scene, State},
    target::{Candidate, Target, move_element},
    text::{clip, plain, quote, spelled_out},
};

const MAX_LISTED_CHOICES: usize = 20;

/// A session's highlighted candidates, and the action that is asked for one of them.
#[derive(Clone)]
pub(crate) struct Choices {
    pub session_id: String,
    pub client: String,
    pub scene: Option<Arc<Scene>>,
    /// In the order of their numbers.
    pub candidates: Vec<Candidate>,
    pub action: Action,
    /// Where a drag ends.
    pub destination: Option<Destination>,
}

/// The control that a drag ends on, or that its last point is measured in.
#[derive(Clone)]
pub(crate) struct Destination {
    pub element: Element,
    /// The reading of its window, if that is another than the one that the drag starts in.
    pub elsewhere: Option<Arc<Scene>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub session_id: String,
    /// The client whose session it is.
    pub client: String,
    pub binding: Binding,
    /// Every highlighted control, if there are several.
    pub choices: Vec<Choice>,
    /// Which of them it is, from 1.
    pub number: usize,
    pub offer: Offer,
    /// If the person is asked again: what has changed since they last were.
    pub changed: Option<String>,
}

/// What the person can add to a yes, so as not to be asked again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Offer {
    /// A grant for the app, for a while.
    pub app: bool,
    /// This control, from now on.
    pub control: bool,
}

/// A target, with the context that tells it from others.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub target: Target,
    pub context: String,
}

impl Choices {
    /// Binds the action to the candidate that has this number.
    pub fn subject(&self, number: usize) -> Result<Subject> {
        let target = &self.candidates[number - 1].target;
        let action = target.fit(&self.action)?;
        let scene = self.scene.as_ref();
        let binding = match (target, scene) {
            (Target::Control(element), Some(scene)) => self.bind_control(scene, element, action)?,
            _ => Binding::new(target, scene, action)?,
        };
        let mut choices = Vec::new();
        if self.candidates.len() > 1 {
            for candidate in self.candidates.iter().take(MAX_LISTED_CHOICES) {
                choices.push(Choice::of(&Binding::new(&candidate.target, scene, Action::Hover)?));
            }
        }
        Ok(Subject {
            session_id: self.session_id.clone(),
            client: self.client.clone(),
            binding,
            choices,
            number,
            offer: Offer::default(),
            changed: None,
        })
    }

    /// Binds the subject to a newer reading of its window, in which `changed` has happened.
    pub fn rebind(&mut self, earlier: &Subject, scene: Arc<Scene>, changed: String) -> Result<Subject> {
        let controls = self.candidates.iter_mut().filter_map(|candidate| match &mut candidate.target {
            Target::Control(element) => Some(element),
            _ => None,
        });
        let destination = self.destination.iter_mut().filter(|end| end.elsewhere.is_none());
        for element in controls.chain(destination.map(|end| &mut end.element)) {
            move_element(element, &scene);
        }
        self.scene = Some(scene);
        let subject = self.subject(earlier.number)?;
        if let Some((now, was)) = subject.binding.contents().zip(earlier.binding.contents()) {
            now.remember(was);
        }
        Ok(Subject { changed: Some(changed), ..subject })
    }

    fn bind_control(&self, scene: &Arc<Scene>, element: &Element, action: Action) -> Result<Binding> {
        if element.is(State::Offscreen) {
            return Err(Reason::CandidateInvalid.error(
                format!("{} is out of view", element.describe()),
                "Highlight it first of all, and it is scrolled to.",
            ));
        }
        if element.parent.is_none()
            && action.uses_keyboard()
            && let Some(focused) = scene.focused()
        {
            return Err(Reason::CandidateInvalid.error(
                format!("keys for this window would go to {}", focused.describe()),
                "Name that control, or no control at all.",
            ));
        }
        let pointing = action.pointing();
        let mut binding = bind_in(scene, element, pointing.at, action.unrefined().clone())?;
        if matches!(binding.action, Action::Drag(_)) {
            check_can_be_dragged(scene, &binding.element)?;
            // A drag may leave the control that its points are counted in.
            let in_window = |offset: Point| offset.placed_in(element.bounds).relative_to(scene.root().bounds);
            let end = match &self.destination {
                Some(Destination { element, elsewhere }) => {
                    bind_in(elsewhere.as_ref().unwrap_or(scene), element, pointing.to_at, Action::Click)?
                }
                None => bind_in(scene, scene.root(), pointing.to_at.map(in_window), Action::Click)?,
            };
            let via = pointing.via.iter().map(|offset| place_in(scene, scene.root(), in_window(*offset)));
            binding = binding.passing(&via.collect::<Result<Vec<Point>>>()?).ending_at(end);
        }
        Ok(Binding::Control(Box::new(binding.holding(scene, pointing.held))))
    }
}

/// A press on these opens a menu, and the release would then choose an item that nobody has approved.
fn check_can_be_dragged(scene: &Scene, element: &Element) -> Result<()> {
    let opens_a_menu = |it: &Element| match it.role {
        Role::Menu | Role::MenuItem | Role::ComboBox => true,
        Role::Button | Role::ToggleButton => it.is(State::Expandable),
        _ => false,
    };
    if element.is(State::InPopup) || element.is(State::Editable) || !scene.lineage(element).any(opens_a_menu)
    {
        return Ok(());
    }
    Err(Reason::CandidateInvalid.error(
        format!("{} opens a menu when it is pressed, so it cannot be dragged", element.describe()),
        "Choose the item with `menu` or `select`.",
    ))
}

/// Binds the action to the control, or to what lies at an offset in it.
fn bind_in(
    scene: &Arc<Scene>,
    control: &Element,
    at: Option<Point>,
    action: Action,
) -> Result<ControlBinding> {
    match at {
        Some(offset) => ControlBinding::at_point(scene, place_in(scene, control, offset)?, action),
        None => Ok(ControlBinding::new(scene, control, action)),
    }
}

/// Outlines for a session's candidates, numbered in their order.
pub(crate) fn candidate_outlines(session_id: &str, candidates: &[Candidate]) -> Vec<Outline> {
    let outline = |(candidate, number): (&Candidate, usize)| {
        Outline::around(candidate.target.outline(), tag(session_id, number), Tone::Candidate)
    };
    candidates.iter().zip(1..).map(outline).collect()
}

fn tag(session_id: &str, number: usize) -> String {
    // Once is enough to tell sessions apart, and short tags hide less.
    if number == 1 { format!("1 · {}", &session_id[..4]) } else { number.to_string() }
}

impl Choice {
    pub fn of(binding: &Binding) -> Self {
        Self { target: binding.target(), context: binding.context() }
    }

    pub fn describe(&self) -> String {
        match clip(&self.context, 80).as_str() {
            "" => self.target.describe(),
            context => format!("{} ({context})", self.target.describe()),
        }
    }
}

impl Subject {
    /// The outline of the target and of where a drag ends, and a crosshair on each exact point.
    pub fn outlines(&self, places: Places) -> Vec<Outline> {
        let tone = if self.binding.is_risky() { Tone::Risky } else { Tone::Chosen };
        let mut outlines = vec![Outline::around(places.target, tag(&self.session_id, self.number), tone)];
        let end = self.binding.destination().zip(places.destination);
        let pinned = |control: &ControlBinding, place: Rect| Some(control.pin.as_ref()?.place(place));
        if let Some((end, bounds)) = end.filter(|(_, bounds)| *bounds != places.target) {
            let tag = if end.pin.is_some() { "" } else { "→" };
            outlines.push(Outline::around(bounds, tag.to_owned(), tone));
        }
        if let Some(control) = self.binding.as_control() {
            let points = pinned(control, places.target).into_iter().chain(control.path(places.target));
            outlines.extend(points.map(|point| Outline::crosshair(point, tone)));
        }
        if let Some(point) = end.and_then(|(end, place)| pinned(end, place)) {
            outlines.push(Outline { tag: "→".to_owned(), ..Outline::crosshair(point, tone) });
        }
        outlines
    }

    /// Its points, as offsets in the controls that lie under them, and its held keys.
    pub fn pointing(&self) -> Pointing {
        let Some(control) = self.binding.as_control() else { return Pointing::default() };
        let offset = |control: &ControlBinding| Some(control.pin.as_ref()?.offset());
        let path = control.path(control.element.visible).into_iter();
        Pointing {
            at: offset(control),
            held: control.held,
            via: path.map(|point| point.relative_to(control.element.bounds)).collect(),
            to_at: self.binding.destination().and_then(offset),
            to_window: None,
        }
    }

    /// The text to be typed, unless it is a password.
    pub fn text(&self) -> Option<String> {
        if self.binding.risks().contains(&Risk::Password) {
            return None;
        }
        self.binding.action().text().map(str::to_owned)
    }

    /// What the action takes besides a text. For a drag, the control that was found.
    pub fn detail(&self) -> Option<String> {
        let Some(end) = self.binding.destination() else { return self.binding.action().detail() };
        let control = Choice { target: Target::Control(end.element.clone()), context: end.context.summary() };
        if self.binding.window().is_some_and(|start| start.is_same(&end.window)) {
            return Some(control.describe());
        }
        Some(format!("{} in {}", control.describe(), end.window.describe()))
    }

    /// What is selected, ticked and filled in, in one line.
    pub fn applies_to(&self) -> String {
        applies_to(self, Language::English)
    }

    /// Puts what it is about into an audit entry.
    pub fn describe_in(&self, entry: &mut Entry, masking: Masking) {
        entry.app.clone_from(&self.binding.app().name);
        entry.target = Choice::of(&self.binding).describe();
        entry.action = self.describe_action(masking);
    }

    /// Whether what it enters may be a password: a terminal or a window that cannot be read may be asking for one.
    pub fn may_be_secret(&self) -> bool {
        let is_secretive =
            |risk: &Risk| matches!(risk, Risk::Password | Risk::Terminal | Risk::Unseen | Risk::Clipboard);
        self.binding.risks().iter().any(is_secretive) && !matches!(self.binding.action(), Action::Run(_))
    }

    /// The action for the audit record, without what may be a password.
    fn describe_action(&self, masking: Masking) -> String {
        let action = self.binding.action();
        let may_be_secret = self.may_be_secret();
        let mut parts = vec![action.action_type().to_string()];
        let types_a_character = matches!(&action, Action::Key(chord) if chord.is_a_character());
        if !(may_be_secret && types_a_character) {
            parts.extend(self.detail());
        }
        if !may_be_secret && let Some(text) = action.text() {
            parts.push(format!("\"{}\"", clip(&spelled_out(&masking.text(text)), 500)));
        }
        parts.push(self.pointing().describe());
        parts.join(" ").trim_end().to_owned()
    }

    pub fn summary(&self) -> String {
        let target = self.binding.target();
        let control = target.describe();
        let detail = self.detail().unwrap_or_default();
        let sentence = match self.binding.action() {
            Action::TypeText(text) => format!("Type {} characters into {control}", text.chars().count()),
            Action::Key(_) => format!("Press {detail} in {control}"),
            Action::SetValue(_) => format!("Replace the value of {control}"),
            Action::Select(Some(_)) => format!("Select {detail} in {control}"),
            Action::Scroll(direction, _) => format!("Scroll {control} {direction}"),
            Action::Drag(_) => format!("Drag {control} to {detail}"),
            Action::SelectText(Phrase { caret: Some(_), .. }) => {
                format!("Put the caret {detail} in {control}")
            }
            Action::SelectText(_) => format!("Select the text {detail} in {control}"),
            Action::ReadClipboard => return "Read the clipboard".to_owned(),
            Action::SetClipboard(text) => {
                return format!("Put {} characters on the clipboard", text.chars().count());
            }
            Action::Menu(_) => format!("Choose {detail}"),
            Action::Script(..) => format!("Call the script {detail}"),
            Action::Launch => return format!("Launch {}", quote(target.label())),
            Action::Run(_) => return format!("Run {control}"),
            action => format!("{} {control}", verb(action.action_type(), Language::English)),
        };
        let sentence = format!("{sentence} {}", clip(&self.pointing().describe(), 120));
        format!("{} in {}", sentence.trim_end(), clip(&plain(&self.binding.app().name), 40))
    }
}
