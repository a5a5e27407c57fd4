//! Which app the person means by a name.

use std::path::Path;

use super::Reader;
use crate::{
    Error, Reason, Result,
    desktop::{App, short_name},
    text::quote,
};

/// How alike two names must be for one to be suggested for the other, from 0 to 1.
const LIKENESS: f64 = 0.8;
const MAX_SUGGESTIONS: usize = 5;

/// The apps that are known on this machine.
pub(crate) struct KnownApps {
    with_windows: Vec<App>,
    /// Allowed commands, installed apps and processes.
    others: Vec<App>,
}

impl Reader {
    /// What cannot be listed, as without a display, is left out.
    pub(crate) async fn known_apps(&self) -> KnownApps {
        let (desktop, installed, processes) = tokio::join!(
            self.ports.focus.desktop(),
            self.ports.apps.installed(),
            self.ports.apps.processes()
        );
        let command = |listed: &String| App {
            name: Path::new(listed).file_name().unwrap_or_default().to_string_lossy().into_owned(),
            program: listed.clone(),
            ..App::default()
        };
        let mut others: Vec<App> =
            self.policy.config_or_default().exec.allowed_commands.0.iter().map(command).collect();
        for mut installed in installed.unwrap_or_default() {
            installed.app.aliases.push(installed.name);
            others.push(installed.app);
        }
        others.extend(processes.unwrap_or_default().into_iter().map(|(_, app)| app));
        let with_windows = desktop.unwrap_or_default().windows.into_iter().map(|window| window.app).collect();
        KnownApps { with_windows, others }
    }

    /// The name by which grants and the audit record know that app. A path stays as it is.
    pub(crate) fn real_name(&self, known: &KnownApps, given: &str) -> Result<String> {
        let programs = &self.ports.programs;
        if Path::new(given).is_absolute() {
            let is_known = known.all().any(|app| app.program == given);
            let real = if is_known { Some(given.into()) } else { programs.real_path(Path::new(given)) };
            return real
                .map(|path| path.to_string_lossy().into_owned())
                .ok_or_else(|| known.no_such_app(given, &[]));
        }
        let on_the_path = || programs.find_program(given).map(|_| given.to_owned());
        known.name_of(given).or_else(on_the_path).ok_or_else(|| known.no_such_app(given, &[]))
    }
}

impl KnownApps {
    fn all(&self) -> impl Iterator<Item = &App> {
        self.with_windows.iter().chain(&self.others)
    }

    /// A name that a window merely claims counts only if no real program has it, or if that program lies
    /// beside the window's, as a script that starts it does.
    fn name_of(&self, given: &str) -> Option<String> {
        let folder = |app: &App| Path::new(&app.program).parent().map(Path::to_owned);
        if let Some(real) = self.all().find(|app| app.is(given)) {
            let is_running = self.with_windows.contains(real);
            let started =
                self.with_windows.iter().find(|app| app.goes_by(given) && folder(app) == folder(real));
            return Some(started.filter(|_| !is_running).unwrap_or(real).name.clone());
        }
        [&self.with_windows, &self.others].into_iter().find_map(|apps| {
            let mut claiming = apps.iter().filter(|app| app.goes_by(given));
            let first = claiming.next()?;
            claiming.all(|other| other.is(&first.name)).then(|| first.name.clone())
        })
    }

    /// `more` are further names to suggest from.
    pub fn no_such_app(&self, given: &str, more: &[String]) -> Error {
        let wanted = short_name(given.rsplit(['/', '\\']).next().unwrap_or(given));
        let likeness = |name: &String| {
            let name = short_name(name);
            strsim::jaro_winkler(&name, &wanted).max(if name.contains(&wanted) { LIKENESS } else { 0.0 })
        };
        let of_app = |app: &'_ App| app.aliases.iter().chain([&app.name]).map(likeness).fold(0.0, f64::max);
        let mut near: Vec<(f64, &String)> = self.all().map(|app| (of_app(app), &app.name)).collect();
        near.extend(more.iter().map(|name| (likeness(name), name)));
        near.retain(|(likeness, _)| *likeness >= LIKENESS);
        near.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut names: Vec<String> = Vec::new();
        for name in near.into_iter().map(|(_, name)| quote(name)) {
            if names.len() < MAX_SUGGESTIONS && !names.contains(&name) {
                names.push(name);
            }
        }
        let hint = match names.is_empty() {
            true => "Start the app, and take its name from `foreclick windows`.".to_owned(),
            false => {
                format!("Near names: {}. `foreclick windows` has those that are open.", names.join(", "))
            }
        };
        Reason::NotFound.error(format!("no app that is running or installed is named {}", quote(given)), hint)
    }
}
