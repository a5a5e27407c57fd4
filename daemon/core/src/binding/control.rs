//! An action on a control, and the probe that checks that it still means the same.

use std::{
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use tokio::time::{Instant, sleep};

use super::{
    FOCUS_LAG, FOCUS_POLL, Places, Probed,
    contents::Contents,
    context::{Anchors, Context},
    find_window,
    point::Pin,
};
use crate::{
    Error, Reason, Result,
    action::Action,
    chord::{Key, Modifiers, NamedKey},
    desktop::{Desktop, Window},
    geometry::{Point, Rect},
    lock,
    ports::{Camera, ExecutionBinding, ProbeResult},
    risk::{self, Risk, Stakes},
    scene::{Accepts, Element, Handle, Role, Scene, State, walk::Extent},
    scene_reader::{ReadPorts, SceneReader},
};

/// How many times a probe waits to see whether what has changed does so by itself.
pub(super) const MAX_WATCHES: usize = 4;

/// Chromium takes a click in the first half second of a dialog for one that was meant for the page.
const EARLY_CLICKS: Duration = Duration::from_millis(600);
const PASSING_POPUP: Duration = Duration::from_millis(1_500);

pub(super) fn keeps_changing() -> Error {
    Reason::SceneDrift.drift("the window keeps changing in new places")
}

pub(crate) fn menu_holds_the_keyboard() -> Error {
    Reason::FocusDrift.error("an open menu holds the keyboard", "Press escape to close it, and try again.")
}

/// An action on an element, as they were when they were shown.
#[derive(Clone, Debug)]
pub(crate) struct ControlBinding {
    pub window: Window,
    pub element: Element,
    pub action: Action,
    pub context: Context,
    pub risks: Vec<Risk>,
    pub stakes: Stakes,
    /// Where a drag ends.
    pub destination: Option<Box<ControlBinding>>,
    /// The exact point, if the caller has given one.
    pub pin: Option<Pin>,
    pub held: Modifiers,
    /// What a drag passes, from the corner of the control's visible part.
    pub(super) via: Vec<Point>,
    /// It is the end of a drag from another window, which is the one with the focus.
    is_in_the_background: bool,
    anchors: Anchors,
    extent: Extent,
    pub(super) page: Option<Handle>,
    /// Where a click has been found to reach it, if that is not its middle. From the corner of its visible part.
    pub(super) off_center: Arc<Mutex<Option<Point>>>,
    /// It is in a browser's own dialog, which ignores clicks until then.
    pub ready_at: Option<Instant>,
    /// The button that it is or is in, measured from its own corner.
    button: Option<Rect>,
    /// For a target that was found in pixels: everything that was, since any of it may be its context.
    seen: Vec<Element>,
    /// For an action that can run a command: what that would act on.
    pub contents: Option<Contents>,
    /// It is carried out right after it was bound, with no question in between.
    pub is_unasked: bool,
}

struct Validation<'a> {
    binding: &'a ControlBinding,
    reader: &'a SceneReader<'a>,
    /// The reading that the result was made from.
    scene: OnceLock<Arc<Scene>>,
}

#[async_trait]
impl ExecutionBinding for Validation<'_> {
    async fn validate(&self) -> Result<ProbeResult> {
        for _ in 0..MAX_WATCHES {
            let aim = *lock(&self.binding.off_center);
            let (probed, scene) = self.binding.validate(self.reader).await?;
            // Trying points takes a while, in which the reading goes out of date.
            let had_to_search = aim != *lock(&self.binding.off_center);
            if !had_to_search && !self.binding.had_to_watch(&scene, self.reader).await? {
                self.scene.get_or_init(|| scene);
                return Ok(probed);
            }
        }
        Err(keeps_changing())
    }
}

/// A probe's result, with the reading that it was made from.
pub(crate) struct Probe {
    pub probed: Probed<ProbeResult>,
    pub scene: Arc<Scene>,
}

/// Whether the action can run a command, which then acts on whatever the window holds.
pub(crate) fn is_a_command(scene: &Scene, element: &Element, action: &Action) -> bool {
    match action.unrefined() {
        Action::SetValue(_) if element.accepts.is_chosen() || element.accepts.is_edited_in_place() => true,
        Action::TypeText(_) | Action::SetValue(_) => risk::may_press_others(scene, element, action),
        Action::Hover
        | Action::Focus
        | Action::Scroll(..)
        | Action::Expand
        | Action::Collapse
        | Action::ActivateWindow
        | Action::MaximizeWindow => false,
        _ => true,
    }
}

/// A popup's keys go to what has the focus in it. Only a text field there can be given that without being chosen.
pub(crate) fn is_a_field_to_focus(element: &Element) -> bool {
    element.role == Role::TextField && element.is(State::Editable) && !element.is(State::Focused)
}

fn is_beside_a_pages_popup(scene: &Scene, element: &Element) -> bool {
    // A menu may keep its focus in a part that has no box, and so is in no scene.
    let parts = scene.page_of(element).map(|page| scene.subtree(page)).unwrap_or_default();
    let is_open =
        |it: &Element| it.role == Role::Menu && !it.is(State::Offscreen) && !scene.is_within(element, it);
    let has_opened_it = |it: &Element| it.role.is_pressable() && it.is(State::Expanded);
    if parts.iter().any(is_open) && parts.iter().any(has_opened_it) {
        return true;
    }
    let Some(focused) =
        scene.focused().filter(|it| scene.page_of(it).is_some() && it.handle != element.handle)
    else {
        return false;
    };
    let is_a_popup =
        |outer: &Element| matches!(outer.role, Role::Menu | Role::Dialog) && !scene.is_within(element, outer);
    focused.is(State::Expanded) || scene.lineage(focused).any(is_a_popup)
}

fn is_in_a_browsers_dialog(scene: &Scene, element: &Element) -> bool {
    let is_a_dialog =
        |outer: &&Element| matches!(outer.role, Role::Dialog | Role::Alert) && outer.parent.is_some();
    let Some(dialog) = scene.lineage(element).find(is_a_dialog).filter(|_| scene.page_of(element).is_none())
    else {
        return false;
    };
    // While it asks something, Chromium tells of nothing else in its window.
    let is_alone = scene.window.owner.is_none()
        && scene.elements().iter().all(|it| !it.role.is_actionable() || scene.is_within(it, dialog));
    is_alone || scene.elements().iter().any(Element::is_a_page)
}

impl ControlBinding {
    pub fn new(scene: &Arc<Scene>, element: &Element, action: Action) -> Self {
        // A control of the tree is bound by the tree alone, which is all that its probe reads.
        let has_pixels_besides = element.fingerprint.is_none() && scene.has_pixels();
        let scene = &if has_pixels_besides { Arc::new(scene.without_pixels()) } else { scene.clone() };
        let anchors = Anchors::choose(scene, element);
        let contents = is_a_command(scene, element, &action).then(|| Contents::new(scene.clone(), element));
        let page = scene.page_of(element).map(|page| page.handle.clone());
        // Only the browser's own controls tell whether a page really has the keyboard.
        let needs_the_focus = page.is_some()
            && (action.uses_keyboard() || action == Action::Focus || element.accepts == Accepts::Space);
        let concerns_window = element.parent.is_none()
            || element.fingerprint.is_some()
            || matches!(action, Action::Scroll(..))
            || scene.is_behind_a_popover(element)
            || contents.is_some()
            || needs_the_focus;
        Self {
            window: scene.window.clone(),
            element: element.clone(),
            ready_at: is_in_a_browsers_dialog(scene, element).then(|| Instant::now() + EARLY_CLICKS),
            page,
            off_center: Arc::default(),
            button: Some(risk::pressed_control(scene, element))
                .filter(|control| control.role == Role::Button)
                .map(|button| button.visible.relative_to(element.visible)),
            seen: scene.found_in_pixels().cloned().collect(),
            contents,
            risks: risk::assess(scene, element, &action),
            stakes: Stakes::of_control(scene, element, &action),
            action,
            context: anchors.context(scene, element),
            extent: if concerns_window { Extent::Whole } else { anchors.extent(scene, element) },
            anchors,
            destination: None,
            pin: None,
            held: Modifiers::default(),
            via: Vec::new(),
            is_in_the_background: false,
            is_unasked: false,
        }
    }

    /// The same, with a probe that reads all of the window.
    pub(super) fn reading_all(self) -> Self {
        Self { extent: Extent::Whole, ..self }
    }

    /// Binds where a drag ends. Dropping a thing on a control does what pressing that control would.
    pub fn ending_at(mut self, destination: Self) -> Self {
        let is_in_the_background = !destination.window.is_same(&self.window);
        // In one window, the source's probe checks the contents.
        let contents = destination.contents.clone().filter(|_| is_in_the_background);
        let destination = Self { contents, is_in_the_background, ..destination };
        self.add_risks(&destination.risks);
        let spot = destination.pin.as_ref().map(|_| &destination.stakes);
        let stakes = self.stakes.ending_at(&destination.element, spot);
        Self { destination: Some(Box::new(destination)), stakes, ..self }
    }

    pub(super) async fn look_for_a_mark(&mut self, camera: &dyn Camera) -> Result<()> {
        let is_a_press = match self.action {
            Action::Key(chord) => matches!(chord.key, Key::Named(NamedKey::Enter | NamedKey::Space)),
            _ => matches!(self.action, Action::Click | Action::DoubleClick | Action::TripleClick),
        };
        // Where each picture makes the overlay blink, a mild label is taken at its word.
        let is_worth_it = self.stakes.unfamiliar.is_some() || !camera.sees_the_overlay();
        let Some(button) = self.button.filter(|_| is_a_press && self.risks.is_empty() && is_worth_it) else {
            return Ok(());
        };
        let button = button.placed_in(self.element.visible);
        let picture = match camera.capture_part(&self.window, button).await {
            // This desktop gives no pictures at all.
            Err(error) if matches!(error.reason, Reason::Unsupported | Reason::PermissionMissing) => {
                return Ok(());
            }
            picture => picture?,
        };
        if risk::is_painted_as_destructive(&picture, button) {
            self.risks.push(Risk::Destructive);
        }
        Ok(())
    }

    /// Takes on the risks of something that is done along with it.
    pub(super) fn add_risks(&mut self, risks: &[Risk]) {
        for risk in risks {
            if !self.risks.contains(risk) {
                self.risks.push(*risk);
            }
        }
    }

    /// Binds the window's contents, for an action that is done along with a command.
    pub(super) fn with_contents(self, scene: &Arc<Scene>) -> Self {
        Self { contents: Some(Contents::new(scene.clone(), scene.root())), extent: Extent::Whole, ..self }
    }

    /// The same, for after the pointer has arrived.
    pub fn after_our_own_move(&self) -> Self {
        let mut moved =
            Self { contents: self.contents.as_ref().map(Contents::after_our_own_move), ..self.clone() };
        moved.forget_pixels();
        moved
    }

    /// Binds an item that is pressed on the way, such as a menu's. It acts on what was shown for this one.
    pub fn step(&self, scene: &Arc<Scene>, item: &Element, action: Action) -> Result<Self> {
        let contents = self.contents.as_ref().map(|contents| contents.for_item(item));
        let step = Self { contents, ..Self::new(scene, item, action) };
        step.check_risks_are_among(&self.risks)?;
        Ok(step)
    }

    /// For a step that was not there to be shown when the action was approved.
    pub fn check_risks_are_among(&self, approved: &[Risk]) -> Result<()> {
        match self.risks.iter().find(|risk| !approved.contains(risk)) {
            Some(risk) => Err(Reason::SceneDrift
                .drift(format!("{} turns out to be risky ({risk})", self.element.describe()))),
            None => Ok(()),
        }
    }

    /// Whether its probe reads all of the window.
    pub fn reads_whole_window(&self) -> bool {
        !self.extent.is_partial()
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

    pub fn is_in_a_page(&self) -> bool {
        self.page.is_some()
    }

    pub fn was_found_in_pixels(&self) -> bool {
        !self.seen.is_empty()
    }

    async fn read(&self, reader: &SceneReader<'_>, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        let scene = reader.read_tree(window, extent).await?;
        if self.was_found_in_pixels() {
            return reader.add_unchanged(&scene, &self.seen, self.window.bounds).await;
        }
        // A part can lack what a neighbour takes its name from, so only the whole window proves a change.
        if extent.is_partial() && self.find_element(&scene).is_err() && !self.element.is(State::Offscreen) {
            return reader.read_tree(window, &Extent::Whole).await;
        }
        Ok(scene)
    }

    /// Checks that the target is still the same thing, wherever the focus is. Returns where it is, and the reading.
    pub async fn track(&self, desktop: &Desktop, reader: &SceneReader<'_>) -> Result<(Rect, Arc<Scene>)> {
        let scene = self.read(reader, self.find_window(desktop)?, &self.extent).await?;
        Ok((self.find_element(&scene)?.visible, scene))
    }

    /// Checks the window's contents. True if that took a while, so that the reading is out of date.
    pub async fn had_to_watch(&self, scene: &Arc<Scene>, reader: &SceneReader<'_>) -> Result<bool> {
        let Some(contents) = &self.contents else { return Ok(false) };
        let differences = contents.differences(scene);
        if differences.is_empty() {
            return Ok(false);
        }
        contents.excuse(&differences, scene.clone(), reader).await?;
        Ok(true)
    }

    /// Probes the control alone, for before a question or a probe that looks at the contents itself.
    pub(super) async fn check(&self, reader: &SceneReader<'_>, just_raised: bool) -> Result<Rect> {
        let alone = Self { contents: None, ..self.clone() };
        Ok(alone.probe(reader, just_raised).await?.probed.element.visible)
    }

    /// The whole check: the same thing, with the focus, and with nothing in the way. Right after a
    /// raise, the app gets a moment to notice that it has the focus.
    pub async fn probe(&self, reader: &SceneReader<'_>, just_raised: bool) -> Result<Probe> {
        let patience = Instant::now() + FOCUS_LAG;
        loop {
            let validation = Validation { binding: self, reader, scene: OnceLock::new() };
            match reader.ports.focus.validate_execution_binding(&validation).await {
                Err(error)
                    if just_raised && error.reason == Reason::FocusDrift && Instant::now() < patience =>
                {
                    sleep(FOCUS_POLL).await
                }
                result => {
                    let probed = Probed(result?);
                    let scene = validation.scene.into_inner();
                    return Ok(Probe {
                        probed,
                        scene: scene.ok_or_else(|| Error::internal("a probe read nothing"))?,
                    });
                }
            }
        }
    }

    async fn validate(&self, reader: &SceneReader<'_>) -> Result<(ProbeResult, Arc<Scene>)> {
        let ReadPorts { focus, finder, .. } = reader.ports;
        let visible = self.element.visible;
        let expected = match &self.pin {
            Some(pin) => pin.place(visible),
            None => lock(&self.off_center).map_or(visible.center(), |offset| offset.placed_in(visible)),
        };
        if let Some(page) = &self.page {
            finder.catch_up_with_page(self.find_window(&focus.desktop().await?)?, page, expected).await?;
        }
        let desktop = self.desktop_without_passing_popup(reader).await?;
        let window = self.find_window(&desktop)?;
        if !window.takes_input() && !self.is_in_the_background {
            let holder = desktop.focused().filter(|holder| holder.id != window.id);
            let holder = holder.map_or_else(|| "no window".to_owned(), Window::describe);
            return Err(Reason::FocusDrift.drift(format!("the focus moved to {holder}")));
        }
        if self.action.uses_keyboard() && !window.focused {
            let cause = format!("{} takes clicks but no keys", window.describe());
            return Err(Reason::Unsupported.error(cause, "Click the control instead."));
        }
        let extent = if self.is_text_beside_a_popup(window) { &Extent::Whole } else { &self.extent };
        let mut scene = self.read(reader, window, extent).await?;
        let middle = self.find_element(&scene)?.visible.center();
        if middle != visible.center() {
            // Something else may lie over the place that it has moved to.
            scene = self.read(reader, window, &extent.with_spot(middle)).await?;
        }
        let element = self.find_element(&scene)?;

        if self.action.uses_keyboard() {
            self.check_keyboard(&scene, element)?;
        } else if element.parent.is_some() && scene.is_behind_a_popover(element) {
            return Err(Reason::SceneDrift.error(
                format!("an open popover would take the click that is meant for {}", element.describe()),
                "Press escape to close it, and try again.",
            ));
        }
        let probed = self.aim_at(reader, &desktop, window, &scene, element, expected).await?;
        Ok((
            ProbeResult { is_beside_a_popup: is_beside_a_pages_popup(&scene, element), ..probed },
            scene.clone(),
        ))
    }

    /// An input method shows its language for a second, in a popup that looks like any menu of the app's.
    async fn desktop_without_passing_popup(&self, reader: &SceneReader<'_>) -> Result<Desktop> {
        let is_in_the_way =
            self.action.uses_keyboard() && self.element.parent.is_some() && !self.element.is(State::InPopup);
        let patience = Instant::now() + PASSING_POPUP;
        loop {
            let desktop = reader.ports.focus.desktop().await?;
            if !(is_in_the_way && self.find_window(&desktop)?.menu_open() && Instant::now() < patience) {
                return Ok(desktop);
            }
            sleep(FOCUS_POLL).await;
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
            (State::Mixed, "partly checked", "no longer partly checked"),
            (State::Editable, "editable", "read-only"),
            (State::Password, "a password field", "not a password field"),
        ] {
            let ends_the_same = matches!(state, State::Checked | State::Mixed)
                && matches!(self.action, Action::Check | Action::Uncheck);
            if now.is(state) != was.is(state) && !ends_the_same {
                return drift(format!("is now {}", if now.is(state) { gained } else { lost }));
            }
        }
        if let Some(difference) = self.context.difference(&self.anchors.context(scene, now)) {
            return drift(format!("means something else: {difference}"));
        }
        match risk::assess(scene, now, &self.action).into_iter().find(|risk| !self.risks.contains(risk)) {
            Some(risk) => drift(format!("has become risky ({risk})")),
            None => Ok(now),
        }
    }

    /// Whether a popup, such as the suggestions for the last text, has to be closed before this one is entered.
    pub fn is_text_beside_a_popup(&self, window: &Window) -> bool {
        matches!(self.action, Action::TypeText(_) | Action::SetValue(_))
            && self.element.is(State::Editable)
            && !self.element.is(State::InPopup)
            && window.menu_open()
    }

    fn check_keyboard(&self, scene: &Scene, element: &Element) -> Result<()> {
        let is_window = element.parent.is_none();
        let menu_expected = if is_window { self.window.menu_open() } else { element.is(State::InPopup) };
        let is_a_command = |it: &Element| it.role == Role::MenuItem && it.is(State::InPopup);
        if self.is_text_beside_a_popup(&scene.window) && !scene.elements().iter().any(is_a_command) {
            return Ok(());
        }
        match (scene.window.menu_open(), menu_expected) {
            (true, false) => return Err(menu_holds_the_keyboard()),
            (false, true) => return Err(Reason::FocusDrift.drift("the menu has closed")),
            _ => {}
        }
        let focused = scene.focused().map(|focused| &focused.handle);
        let can_be_given_it =
            !menu_expected || (is_a_field_to_focus(&self.element) && is_a_field_to_focus(element));
        let moved = if is_window {
            // Keys are for the window as a whole only while no control in it would get them.
            focused.is_some()
        } else if can_be_given_it {
            // One that never had the focus is given it as part of the action.
            self.element.is(State::Focused) && !element.is(State::Focused)
        } else {
            focused != Some(&element.handle)
        };
        if moved {
            return Err(Reason::FocusDrift
                .drift(format!("the keyboard focus moved within {}", scene.window.describe())));
        }
        Ok(())
    }
}
