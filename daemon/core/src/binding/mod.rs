//! What an approval is an approval of, and the probes that check that it still holds. All of its
//! text is unmasked.

mod aim;
mod contents;
pub mod context;
mod control;
mod exported;
mod point;
mod reference;
#[cfg(test)]
mod tests;

use std::{ops::Deref, sync::Arc, time::Duration};

pub(crate) use contents::{Contents, Operand};
pub(crate) use control::{ControlBinding, Probe, is_a_command, is_a_field_to_focus, menu_holds_the_keyboard};
pub(crate) use exported::ExportBinding;
pub(crate) use point::place_in;
pub(crate) use reference::Referenced;

use crate::{
    Error, Reason, Result,
    action::{Action, Direction},
    apps::{
        command::{self, Command},
        installed::Installed,
    },
    console,
    desktop::{App, Desktop, Window},
    geometry::Rect,
    ports::{Camera, ClipboardUse, ProbeResult},
    risk::{self, Risk, Stakes},
    scene::{Accepts, Element, Scene, State, scrolling::Spot, walk::Extent},
    scene_reader::SceneReader,
    target::{CLIPBOARD, Target},
    text::quote,
};

/// How long an app may take to tell which control has the focus, once its window has it.
pub(crate) const FOCUS_LAG: Duration = Duration::from_millis(400);
pub(crate) const FOCUS_POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub(crate) enum Binding {
    Control(Box<ControlBinding>),
    Exported(Box<ExportBinding>),
    Launch(Arc<Installed>),
    Program(Arc<Command>),
    /// It is read, or set to this text.
    Clipboard(Option<String>),
}

/// Something as a probe has just found it. Only this module's probes can make one.
pub(crate) struct Probed<T>(T);

impl<T> Probed<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Probed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Where a binding is on the screen. A target that has no place has an empty box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Places {
    pub target: Rect,
    /// Where a drag ends.
    pub destination: Option<Rect>,
}

impl Binding {
    /// Binds an action to a target as `scene` shows it. Only a control needs a scene.
    pub fn new(target: &Target, scene: Option<&Arc<Scene>>, action: Action) -> Result<Self> {
        Ok(match target {
            Target::Control(element) => {
                let scene = scene.ok_or_else(|| Error::internal("a control was found in no scene"))?;
                Self::Control(Box::new(ControlBinding::new(scene, element, action)))
            }
            Target::Exported(export) => {
                Self::Exported(Box::new(ExportBinding::new(export.clone(), scene, action)))
            }
            Target::App(installed) => Self::Launch(installed.clone()),
            Target::Program(command) => Self::Program(command.clone()),
            Target::Clipboard => Self::Clipboard(action.text().map(str::to_owned)),
        })
    }

    pub fn as_control(&self) -> Option<&ControlBinding> {
        match self {
            Self::Control(control) => Some(control),
            _ => None,
        }
    }

    pub fn target(&self) -> Target {
        match self {
            Self::Control(control) => Target::Control(control.element.clone()),
            Self::Exported(exported) => Target::Exported(exported.export.clone()),
            Self::Launch(installed) => Target::App(installed.clone()),
            Self::Program(command) => Target::Program(command.clone()),
            Self::Clipboard(_) => Target::Clipboard,
        }
    }

    pub fn action(&self) -> Action {
        match self {
            Self::Control(control) => control.action.clone(),
            Self::Exported(exported) => exported.action.clone(),
            Self::Launch(_) => Action::Launch,
            Self::Program(command) => Action::Run(command.line()),
            Self::Clipboard(text) => text.clone().map_or(Action::ReadClipboard, Action::SetClipboard),
        }
    }

    /// The app that would be changed or started, whose rules apply.
    pub fn app(&self) -> &App {
        match self {
            Self::Control(control) => &control.window.app,
            Self::Exported(exported) => &exported.export.owner.app,
            Self::Launch(installed) => &installed.app,
            Self::Program(command) => &command.app,
            Self::Clipboard(_) => &CLIPBOARD,
        }
    }

    pub fn window(&self) -> Option<&Window> {
        match self {
            Self::Control(control) => Some(&control.window),
            Self::Exported(exported) => exported.export.owner.window.as_ref(),
            Self::Launch(_) | Self::Program(_) | Self::Clipboard(_) => None,
        }
    }

    pub fn risks(&self) -> Vec<Risk> {
        match self {
            Self::Control(control) => control.risks.clone(),
            Self::Exported(exported) => exported.export.risks(),
            Self::Launch(installed) => risk::of_words(&installed.name),
            Self::Program(command) => risk::of_program(&command.app),
            Self::Clipboard(_) => vec![Risk::Clipboard],
        }
    }

    pub fn stakes(&self) -> Stakes {
        match self {
            Self::Control(control) => control.stakes.clone(),
            Self::Exported(exported) => exported.export.stakes(exported.action.text()),
            Self::Clipboard(_) => Stakes::default(),
            Self::Launch(installed) => Stakes::of_launch(&installed.name),
            Self::Program(command) => {
                let is_harmless = risk::is_a_harmless_program(&command.app);
                Stakes::of_command(&command.line(), &command.describe_place(), is_harmless)
            }
        }
    }

    /// Adds the risk of a button that its app paints as destructive.
    pub async fn look_for_a_mark(&mut self, camera: &dyn Camera) -> Result<()> {
        match self {
            Self::Control(control) => control.look_for_a_mark(camera).await,
            _ => Ok(()),
        }
    }

    /// Notes how the window looks round each exact point.
    pub async fn note_pixels(&mut self, camera: &dyn Camera) -> Result<()> {
        let Self::Control(control) = self else { return Ok(()) };
        if let Some(end) = &mut control.destination {
            end.note_pixels(camera).await?;
        }
        control.note_pixels(camera).await
    }

    pub fn is_risky(&self) -> bool {
        !self.risks().is_empty()
    }

    /// What the person should know of the target besides its name, in one line.
    pub fn context(&self) -> String {
        match self {
            Self::Control(control) => control.context.summary(),
            Self::Exported(exported) => exported.context().summary(),
            Self::Launch(installed) => command::spelled(&installed.command),
            Self::Program(command) => command.describe_place(),
            Self::Clipboard(_) => String::new(),
        }
    }

    /// What it would act on, if it can run a command in a window.
    pub fn contents(&self) -> Option<&Contents> {
        match self {
            Self::Control(control) => control.contents.as_ref(),
            Self::Exported(exported) => exported.contents(),
            Self::Launch(_) | Self::Program(_) | Self::Clipboard(_) => None,
        }
    }

    /// Where a drag ends.
    pub fn destination(&self) -> Option<&ControlBinding> {
        self.as_control()?.destination.as_deref()
    }

    pub fn was_found_in_pixels(&self) -> bool {
        self.as_control().is_some_and(ControlBinding::was_found_in_pixels)
    }

    /// Where it was last seen.
    pub fn places(&self) -> Places {
        match self {
            Self::Control(control) => control.places(),
            _ => Places { target: self.target().outline(), destination: None },
        }
    }

    /// Notes where it is now.
    pub fn follow(&mut self, places: Places) {
        let Self::Control(control) = self else { return };
        control.follow(places.target);
        if let (Some(end), Some(place)) = (&mut control.destination, places.destination) {
            end.follow(place);
        }
    }

    /// Checks that it is still the same thing, wherever the focus is. Returns where it is, and the reading.
    pub async fn track(
        &self,
        desktop: &Desktop,
        reader: &SceneReader<'_>,
    ) -> Result<(Places, Option<Arc<Scene>>)> {
        let (target, scene) = match self {
            Self::Control(control) => {
                let (target, scene) = control.track(desktop, reader).await?;
                (target, Some(scene))
            }
            Self::Exported(exported) => exported.track(desktop, reader).await?,
            Self::Launch(_) | Self::Program(_) | Self::Clipboard(_) => (Rect::default(), None),
        };
        let mut places = Places { target, destination: None };
        if let Some(end) = self.destination() {
            places.destination = Some(end.track(desktop, reader).await?.0);
        }
        Ok((places, scene))
    }

    /// Probes it without doing anything, so that nobody is asked about what could not be done. The window's
    /// contents are left to the question and to the probe before the input.
    pub async fn check(&self, reader: &SceneReader<'_>, just_raised: bool) -> Result<Places> {
        let mut places = Places::default();
        match self {
            Self::Control(control) => places.target = control.check(reader, just_raised).await?,
            Self::Exported(exported) => places.target = exported.check(reader).await?.0,
            Self::Launch(installed) => drop(probe_launch(installed, reader).await?),
            Self::Program(command) => drop(probe_program(command, reader)?),
            Self::Clipboard(_) => {}
        }
        if let Some(end) = self.destination() {
            places.destination = Some(end.check(reader, just_raised).await?);
        }
        Ok(places)
    }
}

/// Nothing about the clipboard can drift.
pub(crate) fn probe_clipboard(text: Option<String>) -> Probed<ClipboardUse> {
    Probed(text.map_or(ClipboardUse::Read, ClipboardUse::Set))
}

pub(crate) async fn probe_launch(
    installed: &Arc<Installed>,
    reader: &SceneReader<'_>,
) -> Result<Probed<Installed>> {
    let now = reader.ports.apps.installed().await?.into_iter().find(|now| *now == **installed);
    now.map(Probed).ok_or_else(|| {
        Reason::SceneDrift
            .drift(format!("{} has changed or is gone", Target::App(installed.clone()).describe()))
    })
}

pub(crate) fn probe_program(command: &Arc<Command>, reader: &SceneReader<'_>) -> Result<Probed<Command>> {
    let now = command.request.clone().resolve(&reader.config.exec, &*reader.ports.programs)?;
    if now != **command {
        let target = Target::Program(command.clone()).describe();
        return Err(
            Reason::SceneDrift.drift(format!("{target} is now another program, or in another folder"))
        );
    }
    Ok(Probed(now))
}

/// Finds where the wheel scrolls `pane`, in a scene that has just been read.
pub(crate) fn probe_wheel(
    scene: &Scene,
    pane: &Element,
    direction: Direction,
) -> Result<Probed<ProbeResult>> {
    let Spot { point, scroll_bar } = wheel_point(scene, pane, direction)?;
    Ok(Probed(ProbeResult {
        window: scene.window.clone(),
        element: pane.clone(),
        point,
        scroll_bar,
        is_beside_a_popup: false,
    }))
}

/// Finds the window as a whole, if it has a menu open, so that a key can close that.
pub(crate) async fn probe_open_menu(
    opener: &ControlBinding,
    reader: &SceneReader<'_>,
) -> Result<Option<Probed<ProbeResult>>> {
    let scene = read_window_of(opener, reader).await?;
    let is_drawn = scene.has_a_drawn_menu() && reader.ports.focus.is_pointer_grabbed().await?;
    Ok((scene.window.menu_open() || is_drawn).then(|| whole_window(&scene)))
}

/// The same if the opener's menu bar still takes the keys, as Qt's does once its menu has closed.
pub(crate) async fn probe_active_menu_bar(
    opener: &ControlBinding,
    reader: &SceneReader<'_>,
) -> Result<Option<Probed<ProbeResult>>> {
    let scene = read_window_of(opener, reader).await?;
    let is_active = |it: &Element| it.accepts == Accepts::Escape && it.is(State::Focused);
    Ok((scene.window.focused && scene.get(&opener.element.handle).is_some_and(is_active))
        .then(|| whole_window(&scene)))
}

async fn read_window_of(control: &ControlBinding, reader: &SceneReader<'_>) -> Result<Arc<Scene>> {
    let desktop = reader.ports.focus.desktop().await?;
    reader.read_tree(control.find_window(&desktop)?, &Extent::Whole).await
}

fn whole_window(scene: &Scene) -> Probed<ProbeResult> {
    Probed(ProbeResult {
        window: scene.window.clone(),
        element: scene.root().clone(),
        point: scene.window.bounds.center(),
        scroll_bar: None,
        is_beside_a_popup: false,
    })
}

fn wheel_point(scene: &Scene, pane: &Element, direction: Direction) -> Result<Spot> {
    if let Some(dialog) = scene.dialog_over(pane) {
        return Err(Reason::SceneDrift.drift(format!(
            "{} is covered by {}",
            pane.describe(),
            dialog.describe()
        )));
    }
    scene.wheel_point(pane, direction).ok_or_else(|| {
        Reason::Unsupported.error(
            format!("anywhere in {}, the wheel could turn a control", pane.describe()),
            "Scroll it with a key, such as pagedown.",
        )
    })
}

/// Finds the same window of the same process, if it can take input. `target` describes what is in it.
fn find_window<'a>(desktop: &'a Desktop, was: &Window, target: &str) -> Result<&'a Window> {
    let Some(window) = desktop.current(was) else {
        let is_successor =
            |other: &Window| other.app.name == was.app.name && other.process.started > was.process.started;
        let fate =
            if desktop.windows.iter().any(is_successor) { "has restarted" } else { "closed the window" };
        return Err(Reason::FocusDrift.drift(format!("{} {fate}", quote(&was.app.name))));
    };
    if window.is_console() {
        return Err(console::off_limits());
    }
    if let Some(dialog) = desktop.blocking_modal(window) {
        return Err(behind_dialog(target, dialog));
    }
    Ok(window)
}

fn behind_dialog(target: &str, dialog: &Window) -> Error {
    Reason::FocusDrift.drift(format!("{target} is behind the modal dialog {}", quote(&dialog.title)))
}
