//! An action on a control, and the probe that checks that it still means the same.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::time::{Instant, sleep};

use super::{
    FOCUS_LAG, FOCUS_POLL, Places, Probed,
    context::{Anchors, Context},
    find_window, wheel_point,
};
use crate::{
    Reason, Result,
    action::Action,
    desktop::{Desktop, Surface, Window},
    geometry::Rect,
    ports::{ExecutionBinding, ProbeResult},
    risk::{self, Risk},
    scene::{Element, Handle, Role, Scene, State, scrolling::Spot, walk::Extent},
    scene_reader::{ReadPorts, SceneReader},
    text::without_clocks,
};

/// An action on an element, as they were when they were shown.
#[derive(Clone, Debug)]
pub(crate) struct ControlBinding {
    pub window: Window,
    pub element: Element,
    pub action: Action,
    pub context: Context,
    pub risks: Vec<Risk>,
    /// Where a drag ends.
    pub destination: Option<Box<ControlBinding>>,
    anchors: Anchors,
    extent: Extent,
    page: Option<Handle>,
    /// For a target that was found in pixels: everything that was, since any of it may be its context.
    seen: Vec<Element>,
    /// For an action that deletes, sends or pays: what it would do that to.
    operands: Vec<(Handle, String)>,
}

struct Validation<'a> {
    binding: &'a ControlBinding,
    reader: &'a SceneReader<'a>,
}

#[async_trait]
impl ExecutionBinding for Validation<'_> {
    async fn validate(&self) -> Result<ProbeResult> {
        self.binding.validate(self.reader).await
    }
}

fn is_grave(risks: &[Risk]) -> bool {
    risks.iter().any(|risk| matches!(risk, Risk::Deletes | Risk::Sends | Risk::Pays))
}

/// Everything in the window that is selected, ticked or filled in.
fn operands(scene: &Scene) -> Vec<(Handle, String)> {
    let operand = |element: &Element| {
        let is_item = matches!(element.role, Role::Row | Role::Cell | Role::ListItem | Role::TreeItem);
        let text = if element.fingerprint.is_some() {
            // Pixels do not say what is selected, so anything but a clock may be acted on.
            Some(element.text().to_owned()).filter(|text| without_clocks(text) == *text)?
        } else if element.is(State::Editable) {
            element.value.clone()?
        } else if (is_item && element.is(State::Selected))
            || element.is(State::Checked)
            || element.role == Role::ComboBox
        {
            scene.subtree(element).iter().map(Element::text).collect()
        } else {
            return None;
        };
        Some((element.handle.clone(), text))
    };
    scene.elements().iter().filter_map(operand).collect()
}

impl ControlBinding {
    pub fn new(scene: &Scene, element: &Element, action: Action) -> Self {
        // A control of the tree is bound by the tree alone, which is all that its probe reads.
        let tree_alone = (element.fingerprint.is_none() && scene.found_in_pixels().next().is_some())
            .then(|| scene.without_pixels());
        let scene = tree_alone.as_ref().unwrap_or(scene);
        let anchors = Anchors::choose(scene, element);
        let risks = risk::assess(scene, element, &action);
        let concerns_window = element.parent.is_none()
            || element.fingerprint.is_some()
            || matches!(action, Action::Scroll(..))
            || is_grave(&risks)
            || risk::may_press_others(scene, element, &action);
        Self {
            window: scene.window.clone(),
            element: element.clone(),
            page: scene.page_of(element).map(|page| page.handle.clone()),
            seen: scene.found_in_pixels().cloned().collect(),
            operands: if is_grave(&risks) { operands(scene) } else { Vec::new() },
            risks,
            action,
            context: anchors.context(scene, element),
            extent: if concerns_window { Extent::Whole } else { anchors.extent(scene, element) },
            anchors,
            destination: None,
        }
    }

    /// Binds where a drag ends. Dropping a thing on a control does what pressing that control would.
    pub fn ending_at(mut self, scene: &Scene, destination: &Element) -> Self {
        let destination = Self::new(scene, destination, Action::Click);
        self.add_risks(scene, &destination.risks);
        Self { destination: Some(Box::new(destination)), ..self }
    }

    /// Takes on the risks of something that is done along with it, and binds what they would apply to.
    pub(super) fn add_risks(&mut self, scene: &Scene, risks: &[Risk]) {
        for risk in risks {
            if !self.risks.contains(risk) {
                self.risks.push(*risk);
            }
        }
        if is_grave(&self.risks) {
            self.operands =
                if self.was_found_in_pixels() { operands(scene) } else { operands(&scene.without_pixels()) };
            self.extent = Extent::Whole;
        }
    }

    /// Where it was last seen.
    pub fn places(&self) -> Places {
        Places {
            target: self.element.visible,
            destination: self.destination.as_ref().map(|end| end.element.visible),
        }
    }

    /// Notes where the target is now.
    pub fn follow(&mut self, visible: Rect) {
        self.element.visible = visible;
        self.extent = self.extent.with_spot(visible.center());
    }

    pub fn find_window<'a>(&self, desktop: &'a Desktop) -> Result<&'a Window> {
        find_window(desktop, &self.window, &self.element.describe())
    }

    pub fn was_found_in_pixels(&self) -> bool {
        !self.seen.is_empty()
    }

    async fn read(&self, reader: &SceneReader<'_>, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        let scene = reader.read_tree(window, extent).await?;
        if self.was_found_in_pixels() {
            reader.add_unchanged(&scene, &self.seen, self.window.bounds).await
        } else {
            Ok(scene)
        }
    }

    /// Checks that the target is still the same thing, wherever the focus is.
    pub async fn track(&self, desktop: &Desktop, reader: &SceneReader<'_>) -> Result<Element> {
        let scene = self.read(reader, self.find_window(desktop)?, &self.extent).await?;
        self.find_element(&scene).cloned()
    }

    /// The whole check: the same thing, with the focus, and with nothing in the way. Right after a
    /// raise, the app gets a moment to notice that it has the focus.
    pub async fn probe(&self, reader: &SceneReader<'_>, just_raised: bool) -> Result<Probed<ProbeResult>> {
        let patience = Instant::now() + FOCUS_LAG;
        loop {
            match reader.ports.focus.validate_execution_binding(&Validation { binding: self, reader }).await {
                Err(error)
                    if just_raised && error.reason == Reason::FocusDrift && Instant::now() < patience =>
                {
                    sleep(FOCUS_POLL).await
                }
                result => return result.map(Probed),
            }
        }
    }

    async fn validate(&self, reader: &SceneReader<'_>) -> Result<ProbeResult> {
        let ReadPorts { focus, finder, .. } = reader.ports;
        let expected = self.element.visible.center();
        if let Some(page) = &self.page {
            finder.catch_up_with_page(self.find_window(&focus.desktop().await?)?, page, expected).await?;
        }
        let desktop = focus.desktop().await?;
        let window = self.find_window(&desktop)?;
        if !window.takes_input() {
            let holder = desktop.focused().filter(|holder| holder.id != window.id);
            let holder = holder.map_or_else(|| "no window".to_owned(), Window::describe);
            return Err(Reason::FocusDrift.drift(format!("the focus moved to {holder}")));
        }
        if self.action.uses_keyboard() && !window.focused {
            let cause = format!("{} takes clicks but no keys", window.describe());
            return Err(Reason::Unsupported.error(cause, "Click the control instead."));
        }
        let mut scene = self.read(reader, window, &self.extent).await?;
        let middle = self.find_element(&scene)?.visible.center();
        if middle != expected {
            // Something else may lie over the place that it has moved to.
            scene = self.read(reader, window, &self.extent.with_spot(middle)).await?;
        }
        let element = self.find_element(&scene)?;
        let covered =
            |by: String| Reason::SceneDrift.drift(format!("{} is covered by {by}", element.describe()));
        if self.action.uses_keyboard() {
            self.check_keyboard(&scene, element)?;
        }
        let Spot { point, scroll_bar } = match (&self.action, scene.click_point(element)) {
            (Action::Scroll(direction, _), _) => wheel_point(&scene, element, *direction)?,
            (_, Ok(point)) => point.into(),
            // These press nothing at the point.
            (Action::Select(Some(_)), _) if element.role != Role::ComboBox => element.visible.center().into(),
            _ if element.parent.is_none() => element.visible.center().into(),
            (_, Err(obstacle)) => return Err(covered(obstacle.describe())),
        };
        match focus.surface_at(point).await? {
            Surface::Window(id) if id == window.id && !element.is(State::InPopup) => {}
            Surface::Popup { pid }
                if pid == window.process.pid && (element.is(State::InPopup) || element.parent.is_none()) => {}
            _ if element.is(State::InPopup) => {
                return Err(Reason::SceneDrift.drift("the menu has closed or is covered"));
            }
            Surface::Window(id) => {
                return Err(covered(desktop.window(id).map_or_else(|| "a window".into(), Window::describe)));
            }
            Surface::Popup { .. } => return Err(covered("a menu or a popup".into())),
            Surface::Nothing => {
                return Err(Reason::SceneDrift.drift(format!("{} is off the screen", element.describe())));
            }
        }
        let probed = ProbeResult { window: window.clone(), element: element.clone(), point, scroll_bar };
        let is_above_page = element.is(State::InPopup) || matches!(self.action, Action::Scroll(..));
        let Some(page) = self.page.as_ref().filter(|page| **page != element.handle && !is_above_page) else {
            return Ok(probed);
        };
        if point != expected {
            finder.catch_up_with_page(window, page, point).await?;
        }
        match finder.obstacle(page, &probed).await? {
            Some(obstacle) => Err(covered(obstacle)),
            None => Ok(probed),
        }
    }

    fn find_element<'a>(&self, scene: &'a Scene) -> Result<&'a Element> {
        let was = &self.element;
        let drift = |what: String| Err(Reason::SceneDrift.drift(format!("{} {what}", was.describe())));
        let Some(now) = scene.get(&was.handle) else {
            return drift(
                if was.fingerprint.is_some() { "looks different now" } else { "is gone or hidden" }.into(),
            );
        };
        if was.named_by.as_ref().is_some_and(|label| scene.get(label).is_none()) {
            return drift("no longer has that label beside it".into());
        }
        // In a part of the window, a text can seem to be a label that in the whole belongs to another control.
        let label = if was.named_by.is_none() && now.named_by.is_some() { "" } else { &now.label };
        if now.parent.is_some() && (now.role, label) != (was.role, &was.label) {
            return drift(format!("is now {}", now.describe()));
        }
        // Clicking a switch that has flipped would do the opposite of what was approved.
        for (state, gained, lost) in [
            (State::Enabled, "enabled", "disabled"),
            (State::Offscreen, "scrolled out of view", "in view"),
            (State::Checked, "checked", "unchecked"),
            (State::Editable, "editable", "read-only"),
            (State::Password, "a password field", "not a password field"),
        ] {
            let ends_the_same =
                state == State::Checked && matches!(self.action, Action::Check | Action::Uncheck);
            if now.is(state) != was.is(state) && !ends_the_same {
                return drift(format!("is now {}", if now.is(state) { gained } else { lost }));
            }
        }
        if let Some(difference) = self.context.difference(&self.anchors.context(scene, now)) {
            return drift(format!("means something else: {difference}"));
        }
        if is_grave(&self.risks) && operands(scene) != self.operands {
            return drift(
                "would act on something else: the selection, a check box or a field has changed".into(),
            );
        }
        match risk::assess(scene, now, &self.action).into_iter().find(|risk| !self.risks.contains(risk)) {
            Some(risk) => drift(format!("has become risky ({risk})")),
            None => Ok(now),
        }
    }

    fn check_keyboard(&self, scene: &Scene, element: &Element) -> Result<()> {
        let is_window = element.parent.is_none();
        let menu_expected = if is_window { self.window.menu_open() } else { element.is(State::InPopup) };
        if scene.window.menu_open() != menu_expected {
            let what = if menu_expected { "the menu has closed" } else { "an open menu holds the keyboard" };
            return Err(Reason::FocusDrift.drift(what));
        }
        let focused = scene.focused().map(|focused| &focused.handle);
        let moved = match (is_window, menu_expected) {
            // Keys are for the window as a whole only while no control in it would get them.
            (true, _) => focused.is_some(),
            (false, true) => focused != Some(&element.handle),
            // One that never had the focus is given it as part of the action.
            (false, false) => self.element.is(State::Focused) && !element.is(State::Focused),
        };
        if moved {
            return Err(Reason::FocusDrift
                .drift(format!("the keyboard focus moved within {}", scene.window.describe())));
        }
        Ok(())
    }
}
