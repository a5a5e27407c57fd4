//! Setting a value through the chooser that a field opens: a file, or a colour. Each step in it has its own outline
//! and probe.

use std::{path::Path, sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{Attempt, options::is_one_of};
use crate::{
    Error, Reason, Result,
    action::{Action, Button, values},
    binding::{ControlBinding, Probed},
    desktop::Window,
    permit::Gesture,
    ports::ProbeResult,
    scene::{Accepts, Element, Role, Scene, State, walk::Extent},
    text::quote,
};

const OPENING: Duration = Duration::from_secs(10);
const ANSWERING: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(60);
/// A chooser, the message that it has shown, and a list of completions.
const MAX_ESCAPES: usize = 3;
/// A browser makes Cancel the default button of its chooser, so the other is known by its label.
const CONFIRMING: [&str; 7] = ["Open", "Select", "Choose", "OK", "열기", "선택", "확인"];

fn is_a_field(element: &Element) -> bool {
    element.role == Role::TextField && element.is(State::Editable) && !element.visible.is_empty()
}

fn confirming_button(scene: &Scene) -> Option<Element> {
    let confirms =
        |it: &&Element| it.role == Role::Button && it.is(State::Enabled) && is_one_of(&it.label, &CONFIRMING);
    scene.elements().iter().rfind(confirms).cloned()
}

fn unfamiliar_chooser(lacking: &str) -> Error {
    Reason::Unsupported.error(
        format!("the chooser shows no {lacking}"),
        "Click the field, and use its chooser step by step.",
    )
}

fn not_taken(value: &str) -> Error {
    let cause = format!("the chooser did not take {}", quote(value));
    Reason::ValueMismatch.error(cause, "Check that it is there, and of the right kind.")
}

impl Attempt<'_> {
    pub(super) async fn choose_file(&mut self, field: Probed<ProbeResult>, path: &str) -> Result<()> {
        // Not sooner, or a caller could learn unasked which files there are. Chromium would take any path.
        let programs = &self.executor.ports.programs;
        if programs.real_path(Path::new(path)).is_none() {
            return Err(
                Reason::NotFound.error(format!("there is no file {}", quote(path)), "Check the path.")
            );
        }
        let page = field.window.clone();
        self.send(Gesture::Click(Button::Left, 1), field).await?;
        let chooser = self.wait_for_dialog(&page).await?;
        let chosen = async {
            let scene = self.read_window(&chooser).await?;
            if scene.has_tree() {
                self.enter_path(&chooser, path).await?;
                return self.confirm(&chooser, path).await;
            }
            // Chromium's own chooser has no tree. Delete drops what it has completed the path with.
            let key = |name: &str| name.parse().map(Action::Key);
            for action in [key("ctrl+l")?, Action::TypeText(path.to_owned()), key("delete")?, key("alt+o")?] {
                self.approved.stop().unless_fired(sleep(5 * POLL)).await?;
                let scene = self.read_window(&chooser).await?;
                self.step(&scene, scene.root(), action).await?;
            }
            self.wait_until_closed(&chooser, path).await
        };
        let chosen = chosen.await;
        self.cancel_if_failed(&page, chosen).await
    }

    /// Puts the path into the chooser's field for one, which GTK shows only after Ctrl+L.
    pub(super) async fn enter_path(&mut self, chooser: &Window, path: &str) -> Result<()> {
        let focused = |scene: &Scene| {
            let is_in_the_chooser =
                |it: &&Element| scene.lineage(it).any(|outer| outer.accepts == Accepts::Path);
            scene.focused().filter(is_in_the_chooser).cloned()
        };
        let (scene, first) = self.wait_in(chooser, "list of files with the focus", focused).await?;
        if !is_a_field(&first) {
            self.step(&scene, &first, Action::Key("ctrl+l".parse()?)).await?;
        }
        let (scene, field) =
            self.wait_in(chooser, "field for a path", |scene| focused(scene).filter(is_a_field)).await?;
        self.step(&scene, &field, Action::SetValue(path.to_owned())).await
    }

    pub(super) async fn choose_color(&mut self, field: Probed<ProbeResult>, text: &str) -> Result<()> {
        let (page, button) = (field.window.clone(), field.element.handle.clone());
        self.send(Gesture::Click(Button::Left, 1), field).await?;
        // Chromium shows a field for each channel within the button, and Firefox opens the system's dialog.
        let channels = |scene: &Scene| {
            let inside = scene.subtree(scene.get(&button)?).iter().filter(|it| is_a_field(it));
            <[Element; 3]>::try_from(inside.cloned().collect::<Vec<_>>()).ok()
        };
        let deadline = Instant::now() + OPENING;
        let chosen = loop {
            if let Some(dialog) = self.dialog_of(&page).await? {
                break self.name_color(&dialog, text).await;
            }
            if channels(&*self.read_window(&page).await?).is_some() {
                break self.mix_color(&page, text, channels).await;
            }
            self.pause_until(deadline, "way to enter a colour").await?;
        };
        self.cancel_if_failed(&page, chosen).await
    }

    async fn mix_color(
        &mut self,
        page: &Window,
        text: &str,
        channels: impl Fn(&Scene) -> Option<[Element; 3]> + Sync,
    ) -> Result<()> {
        let amounts = values::color(text).unwrap_or_default().map(|amount| amount.to_string());
        for (index, amount) in amounts.iter().enumerate() {
            for action in [Action::Click, Action::SetValue(amount.clone())] {
                let is_ready =
                    |fields: &[Element; 3]| action == Action::Click || fields[index].is(State::Focused);
                let (scene, fields) =
                    self.wait_in(page, "channels", |scene| channels(scene).filter(is_ready)).await?;
                self.step(&scene, &fields[index], action).await?;
            }
        }
        let are_set = |fields: &[Element; 3]| {
            fields.iter().zip(&amounts).all(|(it, amount)| it.value.as_ref() == Some(amount))
        };
        let (scene, [.., last]) =
            self.wait_in(page, "such colour", |scene| channels(scene).filter(are_set)).await?;
        self.step(&scene, &last, Action::Key("enter".parse()?)).await
    }

    /// GTK shows a palette first, whose first button leads to the field for a colour's name.
    async fn name_color(&mut self, dialog: &Window, text: &str) -> Result<()> {
        let first =
            |scene: &Scene, test: fn(&Element) -> bool| scene.elements().iter().find(|it| test(it)).cloned();
        let (scene, _) = self.wait_in(dialog, "button to confirm", confirming_button).await?;
        if first(&scene, is_a_field).is_none() {
            let is_a_button = |it: &Element| it.role == Role::Button && !it.label.is_empty();
            let mut swatches = scene.elements().iter().skip_while(|it| it.role != Role::RadioButton);
            let custom = swatches.find(|it| is_a_button(it)).ok_or_else(|| unfamiliar_chooser("palette"))?;
            self.step(&scene, custom, Action::Click).await?;
        }
        let (scene, field) =
            self.wait_in(dialog, "field for a colour", |scene| first(scene, is_a_field)).await?;
        self.step(&scene, &field, Action::SetValue(format!("{}\n", text.trim()))).await?;
        self.confirm(dialog, text).await
    }

    /// Presses the dialog's button, and waits for it to close.
    async fn confirm(&mut self, dialog: &Window, value: &str) -> Result<()> {
        let (scene, button) = match self.wait_in(dialog, "button to confirm", confirming_button).await {
            Err(error) if error.reason == Reason::Unsupported => return Err(not_taken(value)),
            found => found?,
        };
        self.step(&scene, &button, Action::Click).await?;
        self.wait_until_closed(dialog, value).await
    }

    async fn wait_until_closed(&self, dialog: &Window, value: &str) -> Result<()> {
        let deadline = Instant::now() + ANSWERING;
        while self.executor.ports.focus.desktop().await?.current(dialog).is_some() {
            if Instant::now() >= deadline {
                return Err(not_taken(value));
            }
            self.approved.stop().unless_fired(sleep(POLL)).await?;
        }
        Ok(())
    }

    /// Leaves no chooser open after a step in it has failed.
    async fn cancel_if_failed(&mut self, page: &Window, chosen: Result<()>) -> Result<()> {
        for _ in 0..if chosen.is_err() { MAX_ESCAPES } else { 0 } {
            let dialog = self.dialog_of(page).await?;
            let Ok(scene) = self.read_window(dialog.as_ref().unwrap_or(page)).await else { break };
            if dialog.is_none() && !scene.window.menu_open() {
                break;
            }
            let _ = self
                .step(&scene, scene.focused().unwrap_or(scene.root()), Action::Key("escape".parse()?))
                .await;
            sleep(5 * POLL).await;
        }
        chosen
    }

    /// One action in the chooser. The chooser was not there to be approved, so its contents are not bound.
    async fn step(&mut self, scene: &Arc<Scene>, element: &Element, action: Action) -> Result<()> {
        let mut step = ControlBinding::new(scene, element, action);
        step.contents = None;
        // Its keys only move to a field and fill it.
        if step.action == Action::Click {
            step.check_risks_are_among(&[])?;
        }
        self.executor.show(self.approved, step.places()).await?;
        let baseline = self.baseline.take();
        let done = Box::pin(self.act_on(&step, true)).await;
        self.baseline = baseline;
        done
    }

    /// The dialog in front of the window, once that has the focus.
    async fn dialog_of(&self, owner: &Window) -> Result<Option<Window>> {
        let desktop = self.executor.ports.focus.desktop().await?;
        let is_its_own = |window: &&Window| {
            window.owner == Some(owner.id)
                || desktop.blocking_modal(owner).is_some_and(|it| it.id == window.id)
        };
        Ok(desktop.focused().filter(is_its_own).cloned())
    }

    async fn wait_for_dialog(&self, owner: &Window) -> Result<Window> {
        let deadline = Instant::now() + OPENING;
        loop {
            if let Some(dialog) = self.dialog_of(owner).await? {
                return Ok(dialog);
            }
            self.pause_until(deadline, "window").await?;
        }
    }

    async fn read_window(&self, window: &Window) -> Result<Arc<Scene>> {
        let desktop = self.executor.ports.focus.desktop().await?;
        let window =
            desktop.current(window).ok_or_else(|| Reason::FocusDrift.drift("the chooser has closed"))?;
        self.executor.reader().read_tree(window, &Extent::Whole).await
    }

    /// Reads the window until `find` gives the same twice.
    async fn wait_in<T: PartialEq>(
        &self,
        window: &Window,
        wanted: &str,
        find: impl Fn(&Scene) -> Option<T> + Sync,
    ) -> Result<(Arc<Scene>, T)> {
        let deadline = Instant::now() + ANSWERING;
        let mut last = None;
        loop {
            let scene = self.read_window(window).await?;
            match find(&scene) {
                Some(found) if last.as_ref() == Some(&found) => return Ok((scene, found)),
                found => last = found,
            }
            self.pause_until(deadline, wanted).await?;
        }
    }

    async fn pause_until(&self, deadline: Instant, wanted: &str) -> Result<()> {
        if Instant::now() >= deadline {
            return Err(unfamiliar_chooser(wanted));
        }
        self.approved.stop().unless_fired(sleep(POLL)).await
    }
}
