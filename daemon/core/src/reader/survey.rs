//! The survey: four probes of each app, side by side and within one deadline.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use super::Reader;
use crate::{
    Error, Reason, Result,
    apps::{
        ExportKind,
        survey::{Accessibility, Claim, MenuBar, Probes, Problem, Scripting, WindowServer, classify},
    },
    call::{Call, Caller, Purpose},
    desktop::{AppInstance, Desktop, Window, WindowSelector},
    disclosure::views::Reply,
    scene::walk::Extent,
};

const MAX_APPS: usize = 64;
const MAX_NAME_BYTES: usize = 1_000;
/// For each app. It leaves room within a second for the call itself.
const DEADLINE: Duration = Duration::from_millis(900);
const MAX_WINDOWS_READ: usize = 3;

/// One app's result. It holds counts and masked errors, and no text of the app's own.
#[derive(Debug)]
pub struct Surveyed {
    /// As it was asked for.
    pub name: String,
    /// `None` if it is not running.
    pub running: Option<ProbesView>,
    pub claim: Claim,
    pub elapsed: Duration,
}

#[derive(Debug)]
pub struct ProbesView {
    pub pid: u32,
    pub program: String,
    pub probes: Probes,
}

async fn in_time<T>(deadline: Instant, probe: impl Future<Output = Result<T>>) -> Result<T> {
    timeout_at(deadline, probe).await.unwrap_or_else(|_| {
        Err(Reason::AppUnresponsive
            .error("the app did not answer within a second", "It may be waking or busy; survey it again."))
    })
}

fn check_names(names: &[String]) -> Result<()> {
    if names.len() > MAX_APPS {
        return Err(
            Reason::LimitExceeded.error(format!("a survey takes at most {MAX_APPS} apps"), "Split it.")
        );
    }
    if names.iter().any(|name| name.trim().is_empty() || name.len() > MAX_NAME_BYTES) {
        return Err(Reason::BadRequest
            .error("an app's name is empty or too long", "Give one from `foreclick windows`."));
    }
    Ok(())
}

impl Reader {
    /// Surveys the apps in the order asked. With no names, every app that has a window.
    pub async fn survey(&self, caller: &Caller, names: &[String]) -> Reply<Vec<Surveyed>> {
        let call = self.calls.begin(caller, Purpose::Read);
        call.finish(call.stop.unless_interrupted(self.survey_all(&call, names)).await.flatten()).await
    }

    async fn survey_all(&self, call: &Call, names: &[String]) -> Result<Vec<Surveyed>> {
        check_names(names)?;
        self.policy.config().await?;
        let desktop = self.ports.focus.desktop().await;
        let mut names = names.to_vec();
        if names.is_empty() {
            names.extend(desktop.clone()?.windows.into_iter().map(|window| window.app.name));
            names.sort();
            names.dedup();
            names.truncate(MAX_APPS);
        }
        let mut surveyed = Vec::new();
        // One at a time, so that no app is slowed by the questions to another.
        for name in names {
            surveyed.push(self.survey_one(call, name, &desktop).await?);
        }
        Ok(surveyed)
    }

    async fn survey_one(&self, call: &Call, name: String, desktop: &Result<Desktop>) -> Result<Surveyed> {
        let _place = self.looks.take(call.client()).await;
        let began = Instant::now();
        let selector = WindowSelector::App(name.trim().to_owned());
        let instance = match desktop.as_ref().map(|desktop| desktop.resolve(&selector, |_| false)) {
            Ok(Ok(window)) => Some(window.clone().into()),
            _ => self.find_windowless(name.trim()).await?,
        };
        let mut running = None;
        if let Some(instance) = instance {
            let probes = self.run_probes(call, &instance, desktop, began + DEADLINE).await;
            running = Some(ProbesView { pid: instance.process.pid, program: instance.app.program, probes });
        }
        let claim = classify(running.as_ref().map(|running| &running.probes));
        Ok(Surveyed { name, running, claim, elapsed: began.elapsed() })
    }

    async fn run_probes(
        &self,
        call: &Call,
        app: &AppInstance,
        desktop: &Result<Desktop>,
        deadline: Instant,
    ) -> Probes {
        let problem = |error: Error| {
            let masked = call.masker().error(error);
            Problem { reason: masked.reason, message: masked.message.into(), hint: masked.hint.into() }
        };
        let windows: Vec<&Window> =
            desktop.iter().flat_map(|it| &it.windows).filter(|it| it.process == app.process).collect();
        let on_screen: Vec<&Window> = windows.iter().copied().filter(|window| !window.minimized).collect();
        let window_server = WindowServer {
            windows: windows.len(),
            on_screen: on_screen.len(),
            problem: desktop.clone().err().map(problem),
        };
        let may_read = || {
            windows.iter().try_for_each(|window| self.policy.check_may_read(&window.app, Some(window)))?;
            self.policy.check_may_read(&app.app, None)
        };
        let mut accessibility = Accessibility::default();
        let (scripting, counted, menu) = tokio::join!(
            in_time(deadline, async {
                may_read()?;
                self.ports.apps.scripting(app).await
            }),
            in_time(deadline, async {
                may_read()?;
                self.count_tree(app, &on_screen, &mut accessibility).await
            }),
            in_time(deadline, async {
                may_read()?;
                self.ports.apps.exported(ExportKind::Menu, app).await
            }),
        );
        Probes {
            scripting: scripting
                .unwrap_or_else(|error| Scripting { problem: Some(problem(error)), ..Scripting::default() }),
            accessibility: Accessibility { problem: counted.err().map(problem), ..accessibility },
            menu_bar: MenuBar {
                commands: menu.as_ref().map_or(0, Vec::len),
                problem: menu.err().map(problem),
            },
            window_server,
        }
    }

    /// What has been counted stays in `found` even if the deadline comes first.
    async fn count_tree(
        &self,
        app: &AppInstance,
        on_screen: &[&Window],
        found: &mut Accessibility,
    ) -> Result<()> {
        let listed = self.ports.apps.accessible_windows(app).await?;
        found.windows = listed.unwrap_or(0);
        if listed == Some(0) {
            return Ok(());
        }
        let reader = self.scene_reader();
        let reads =
            on_screen.iter().take(MAX_WINDOWS_READ).map(|window| reader.read_tree(window, &Extent::Whole));
        for scene in join_all(reads).await {
            let scene = scene?;
            let inside = &scene.elements()[1..];
            found.windows += usize::from(listed.is_none() && scene.has_tree());
            found.elements += inside.len();
            found.controls += inside.iter().filter(|element| element.role.is_actionable()).count();
        }
        Ok(())
    }
}
