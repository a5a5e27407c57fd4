//! Turns an action on a control into gestures. Each has its own outline, probe and permit.

use super::Attempt;
use crate::{
    Error, Result,
    action::{Action, Button},
    binding::{ControlBinding, Places, Probed},
    permit::Gesture,
    ports::ProbeResult,
    scene::Role,
    verify::is_achieved,
};

/// A control as a probe has just found it, and where a drag from it ends.
pub(super) struct Located {
    pub control: Probed<ProbeResult>,
    destination: Option<Probed<ProbeResult>>,
}

impl Attempt<'_> {
    pub(super) async fn act_on(&mut self, binding: &ControlBinding, just_raised: bool) -> Result<()> {
        let Located { control, destination } = self.locate(binding, just_raised).await?;
        if is_achieved(&binding.action, &control.element) == Some(true) {
            return Ok(());
        }
        let gesture = match &binding.action {
            Action::Click | Action::Check | Action::Uncheck | Action::Select(None) => {
                Gesture::Click(Button::Left, 1)
            }
            Action::DoubleClick => Gesture::Click(Button::Left, 2),
            Action::RightClick => Gesture::Click(Button::Right, 1),
            Action::TypeText(text) => Gesture::Type(text.clone()),
            Action::Key(chord) => Gesture::Key(*chord),
            Action::SetValue(text) => Gesture::Replace(text.clone()),
            Action::Expand => Gesture::Unfold(true),
            Action::Collapse => Gesture::Unfold(false),
            Action::Focus => Gesture::Focus,
            Action::Hover => Gesture::Hover,
            Action::Scroll(direction, notches) => Gesture::Wheel(*direction, *notches),
            Action::Drag(_) => {
                let destination = destination.ok_or_else(|| Error::internal("a drag had no destination"))?;
                Gesture::DragTo(Box::new(destination.into_inner()))
            }
            Action::CloseWindow => Gesture::Close,
            // The probe has just found it in front.
            Action::ActivateWindow => return Ok(()),
            Action::Select(Some(option)) if control.element.role != Role::ComboBox => {
                return self.choose_within(binding, option).await;
            }
            Action::Select(Some(option)) => {
                return self.open_and_follow(binding, &control, std::slice::from_ref(option)).await;
            }
            Action::Menu(path) => return self.open_and_follow(binding, &control, &path[1..]).await,
            Action::Launch | Action::Script(..) | Action::Run(_) => {
                return Err(Error::internal("an action that is for no control was fitted to one"));
            }
        };
        self.send(gesture, control).await
    }

    /// Probes a control whose outline is showing, and moves the outline after it.
    pub(super) async fn locate(&self, binding: &ControlBinding, just_raised: bool) -> Result<Located> {
        let reader = self.executor.reader();
        let probe = || async {
            let mut destination = None;
            if let Some(end) = &binding.destination {
                destination = Some(end.probe(&reader, just_raised).await?);
            }
            // This one comes last, so that as little as possible can happen between it and the input.
            let control = binding.probe(&reader, just_raised).await?;
            let places = Places {
                target: control.element.visible,
                destination: destination.as_ref().map(|end| end.element.visible),
            };
            Ok((Located { control, destination }, places))
        };
        self.probe_outlined(binding.places(), probe).await
    }

    pub(super) async fn send(&mut self, gesture: Gesture, control: Probed<ProbeResult>) -> Result<()> {
        self.last_pressed = match gesture {
            Gesture::Click(Button::Left, _) => control.element.label.clone(),
            _ => String::new(),
        };
        self.executor.drivers.input.perform(self.permit(control).with_gesture(gesture)).await
    }
}
