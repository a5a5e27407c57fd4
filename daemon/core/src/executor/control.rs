//! Turns an action on a control into gestures. Each has its own outline, probe and permit.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{Attempt, long_lists::browsers_own_list, painting::Unpainted};
use crate::{
    Error, Result,
    action::{Action, Button},
    binding::{ControlBinding, Places, Probe, Probed},
    permit::Gesture,
    ports::ProbeResult,
    scene::{Accepts, Element, Role, Scene, State},
    verify::is_achieved,
};

/// How long a box that was partly ticked may take to show what a click has made of it.
const TICKING: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);

/// A control as a probe has just found it, and where a drag from it ends.
pub(super) struct Located {
    pub control: Probed<ProbeResult>,
    pub scene: Arc<Scene>,
    destination: Option<Probed<ProbeResult>>,
    unpainted: Option<Unpainted>,
}

impl Attempt<'_> {
    pub(super) async fn act_on(&mut self, binding: &ControlBinding, just_raised: bool) -> Result<()> {
        self.check_no_mode_takes_the_input(binding).await?;
        let is_done = |element: &Element| is_achieved(&binding.action, element) == Some(true);
        let presses = |element: &Element| !is_done(element) && begins_with_a_press(&binding.action, element);
        let arrived = match presses(&binding.element) && !just_raised {
            true => Box::pin(self.arrive_at_once(binding)).await?,
            false => None,
        };
        let mut located = match arrived {
            Some(located) => located,
            None => {
                let mut located = self.locate(binding, just_raised).await?;
                if binding.is_text_beside_a_popup(&located.scene.window) {
                    located = self.close_suggestions(binding, &located.control).await?;
                }
                if presses(&located.control.element) { self.arrive(binding, located).await? } else { located }
            }
        };
        if binding.reads_whole_window() {
            self.baseline = Some(located.scene.clone());
        }
        self.unpainted = located.unpainted.take();
        if is_done(&located.control.element) {
            return Ok(());
        }
        if matches!(binding.action, Action::Click | Action::DoubleClick | Action::Select(None))
            && located.control.element.role == Role::MenuItem
            && let Some(list) = browsers_own_list(&located.scene, &located.control.element)
        {
            if Box::pin(self.choose_with_keys(binding, list, &located.control.element.label)).await? {
                return Ok(());
            }
            located = self.locate(&binding.after_our_own_move(), false).await?;
        }
        let Located { control, destination, scene, .. } = located;
        let gesture = match &binding.action {
            Action::Check | Action::Uncheck if control.element.is(State::Mixed) => {
                return self.click_past_the_other_state(binding, control).await;
            }
            Action::Click | Action::Check | Action::Uncheck | Action::Select(None) => {
                Gesture::Click(Button::Left, 1)
            }
            Action::DoubleClick => Gesture::Click(Button::Left, 2),
            Action::RightClick => Gesture::Click(Button::Right, 1),
            Action::MiddleClick => Gesture::Click(Button::Middle, 1),
            Action::TripleClick => Gesture::Click(Button::Left, 3),
            Action::SelectText(phrase) => Gesture::SelectText(phrase.clone()),
            Action::MaximizeWindow => Gesture::Maximize,
            Action::TypeText(text) => Gesture::Type(text.clone()),
            Action::Key(chord) => Gesture::Key(*chord),
            Action::SetValue(text) => match control.element.accepts {
                Accepts::File => return Box::pin(self.choose_file(control, text)).await,
                Accepts::Color => return Box::pin(self.choose_color(control, text)).await,
                Accepts::Path => return Box::pin(self.enter_path(&control.window, text)).await,
                _ => Gesture::Replace(text.clone()),
            },
            Action::Expand => Gesture::Unfold(true),
            Action::Collapse => Gesture::Unfold(false),
            Action::Focus => Gesture::Focus,
            Action::Hover => Gesture::Hover,
            Action::Scroll(direction, notches) => Gesture::Wheel(*direction, *notches),
            Action::Drag(_) => {
                let destination = destination.ok_or_else(|| Error::internal("a drag had no destination"))?;
                Gesture::DragTo(Box::new(destination.into_inner()), binding.path(control.element.visible))
            }
            Action::CloseWindow => Gesture::Close,
            // The probe has just found it in front.
            Action::ActivateWindow => return Ok(()),
            Action::Select(Some(option)) if control.element.role != Role::ComboBox => {
                return self.choose_within(binding, option).await;
            }
            Action::Select(Some(option)) => {
                return self.open_and_follow(binding, control, scene, std::slice::from_ref(option)).await;
            }
            Action::Menu(path) => return self.open_and_follow(binding, control, scene, &path[1..]).await,
            Action::Launch
            | Action::Script(..)
            | Action::Run(_)
            | Action::ReadClipboard
            | Action::SetClipboard(_)
            | Action::Pointed(..) => {
                return Err(Error::internal("an action that is for no control was fitted to one"));
            }
        };
        if binding.held.is_empty() {
            return self.send(gesture, control).await;
        }
        self.send(Gesture::Holding(binding.held, Box::new(gesture)), control).await
    }

    /// A click on a partly ticked box may tick or clear it. If it is the other of the two, that takes one more.
    async fn click_past_the_other_state(
        &mut self,
        binding: &ControlBinding,
        control: Probed<ProbeResult>,
    ) -> Result<()> {
        self.send(Gesture::Click(Button::Left, 1), control).await?;
        // The click has changed the boxes that this one stands for.
        let mut binding = binding.clone();
        binding.contents = None;
        let deadline = Instant::now() + TICKING;
        let mut located = self.locate(&binding, false).await?;
        while located.control.element.is(State::Mixed) && Instant::now() < deadline {
            sleep(POLL).await;
            located = self.locate(&binding, false).await?;
        }
        let element = &located.control.element;
        if element.is(State::Mixed) || is_achieved(&binding.action, element) == Some(true) {
            return Ok(());
        }
        self.send(Gesture::Click(Button::Left, 1), located.control).await
    }

    /// Probes a control whose outline is showing, and moves the outline after it.
    pub(super) async fn locate(&self, binding: &ControlBinding, just_raised: bool) -> Result<Located> {
        let reader = self.executor.reader();
        let probe = || async {
            let mut destination = None;
            if let Some(end) = &binding.destination {
                destination = Some(end.probe(&reader, just_raised).await?.probed);
            }
            let unpainted = self.executor.picture_before(binding).await;
            // This one comes last, so that as little as possible can happen between it and the input.
            let Probe { probed: control, scene } = binding.probe(&reader, just_raised).await?;
            let places = Places {
                target: control.element.visible,
                destination: destination.as_ref().map(|end| end.element.visible),
            };
            Ok((Located { control, scene, destination, unpainted }, places))
        };
        self.probe_outlined(binding.places(), probe).await
    }

    pub(super) async fn send(&mut self, gesture: Gesture, control: Probed<ProbeResult>) -> Result<()> {
        self.last_pressed = match gesture {
            Gesture::Click(Button::Left, _) => control.element.label.clone(),
            _ => String::new(),
        };
        if matches!(self.approved.binding().action(), Action::Menu(_)) {
            // It is selected only because the pointer is on it.
            self.chosen.insert(control.element.clone()).states.set(State::Selected, false);
        }
        self.executor.drivers.input.perform(self.permit(control).with_gesture(gesture)).await
    }
}

fn begins_with_a_press(action: &Action, element: &Element) -> bool {
    let role = element.role;
    match action {
        Action::SetValue(_) => element.accepts.is_chosen() || element.accepts.is_edited_in_place(),
        Action::Select(Some(_)) => role == Role::ComboBox,
        Action::Click
        | Action::DoubleClick
        | Action::RightClick
        | Action::MiddleClick
        | Action::TripleClick
        | Action::Check
        | Action::Uncheck
        | Action::Select(None)
        | Action::Expand
        | Action::Drag(_)
        | Action::Menu(_) => true,
        Action::Collapse => role != Role::ComboBox,
        _ => false,
    }
}
