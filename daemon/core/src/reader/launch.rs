//! An instruction to start an app may mean its icon in a dock, or the installed app itself.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::Reader;
use crate::{
    Reason, Result,
    apps::installed::Installed,
    call::Call,
    desktop::{App, Desktop, Window, WindowSelector},
    geometry::Rect,
    rank::{self, CLOSE, Query},
    scene::{Element, Handle, Role, Scene, Source, walk::Extent},
    target::{Candidate, Found, Target},
    text::quote,
};

const NAME_THE_APP: &str =
    "To launch an app, name it as the desktop's menu does; its program must be on the daemon's PATH.";

impl Reader {
    /// What was found in a window, or an app to launch if that fits better. Launchers are tried if no
    /// app is named, or if the one that is has no window.
    pub(crate) async fn or_launchable(
        &self,
        call: &Call,
        window: &WindowSelector,
        query: &Query,
        in_window: Result<Found>,
    ) -> Result<Found> {
        if !rank::asks_to_launch(query) {
            return in_window;
        }
        let named = match (window, &in_window) {
            (WindowSelector::Focused, _) => None,
            (WindowSelector::App(name), Err(error)) if error.reason == Reason::NotFound => {
                Some(name.as_str())
            }
            _ => return in_window,
        };
        let to_beat = in_window.as_ref().map_or(0.0, Found::best_score);
        if let Some(launchable) = self.find_launchable(call, named, query).await?
            && launchable.best_score() > to_beat
        {
            return Ok(launchable);
        }
        in_window.map_err(|error| match (error.reason, query.naming()) {
            (Reason::NotFound, Some(words)) if named.is_none() => Reason::NoMatch.error(
                format!("no window is open, and no installed app matches {}", quote(&words)),
                NAME_THE_APP,
            ),
            (Reason::NoMatch, _) => Reason::NoMatch.error(
                format!("{}, and no installed app matches", error.message),
                format!("{NAME_THE_APP} {}", error.hint),
            ),
            _ => error,
        })
    }

    async fn find_launchable(
        &self,
        call: &Call,
        named: Option<&str>,
        query: &Query,
    ) -> Result<Option<Found>> {
        self.policy.config().await?;
        let desktop = self.ports.focus.desktop().await?;
        let mut installed = self.ports.apps.installed().await?;
        let mut query = query.clone();
        let mut in_dock = None;
        if let Some(name) = named {
            installed.retain(|it| it.app.goes_by(name) || rank::is_same_label(&it.name, name));
            // With the app named, "launch" alone says enough.
            if query.names_nothing() {
                query.role = Some(Role::DockItem);
            }
        } else {
            in_dock = self.find_in_docks(call, &desktop, &query).await?;
        }
        Ok(merged(in_dock, rank_installed(call, installed, &query)?, &desktop))
    }

    async fn find_in_docks(&self, call: &Call, desktop: &Desktop, query: &Query) -> Result<Option<Found>> {
        let mut best: Option<Found> = None;
        for dock in desktop.windows.iter().filter(|window| window.is_dock && self.policy.may_read(window)) {
            let Ok(scene) = self.read(call, dock, &Extent::Whole).await else { continue };
            let items = call.discloser.rank_by_label(&scene, query)?;
            let to_beat = best.as_ref().map_or(0.0, Found::best_score);
            if items.first().is_some_and(|item| item.element.role == Role::DockItem && item.score > to_beat) {
                best = Some(Found::in_scene(items.into_iter().map(Candidate::from).collect(), scene));
            }
        }
        Ok(best)
    }
}

/// Ranks each app at most once, by the best of its names. The ranker reads scenes, so the names are
/// laid out as one for it.
pub(crate) fn rank_installed(
    call: &Call,
    installed: Vec<Installed>,
    query: &Query,
) -> Result<Vec<Candidate>> {
    let list = Element::new(Handle("".into()), None, Role::Window, Source::WindowServer, Rect::default());
    let mut names = vec![list.clone()];
    let mut apps: HashMap<Handle, Arc<Installed>> = HashMap::new();
    for app in installed.into_iter().map(Arc::new) {
        let own = std::iter::once(&app.name).chain(&app.other_names).map(|name| (name, 1.0));
        let generic = app.generic_names.iter().map(|name| (name, 0.0));
        for (index, (name, confidence)) in own.chain(generic).enumerate() {
            let handle = Handle(format!("{}/{index}", app.id).into());
            let item = Element::new(
                handle.clone(),
                Some(list.handle.clone()),
                Role::DockItem,
                Source::Installed,
                Rect::default(),
            );
            names.push(Element { label: name.clone(), confidence, ..item });
            apps.insert(handle, app.clone());
        }
    }
    let scene = Scene::new(Window { focused: true, ..Window::default() }, names, Vec::new());
    let every_name = Query { limit: usize::MAX, min_confidence: 0.0, hint: None, ..query.clone() };
    let mut seen = HashSet::new();
    let mut candidates = Vec::new();
    for ranked in call.discloser.rank_by_label(&scene, &every_name)? {
        if let Some(app) = apps.get(&ranked.element.handle)
            && seen.insert(&app.id)
        {
            candidates.push(Candidate::launching(app.clone(), ranked));
        }
    }
    candidates.truncate(query.limit);
    Ok(candidates)
}

/// An icon is what the person can see, so it comes first. But it may start a second copy of an app that runs.
fn merged(in_dock: Option<Found>, mut apps: Vec<Candidate>, desktop: &Desktop) -> Option<Found> {
    let to_beat = match apps.first() {
        Some(Candidate { target: Target::App(app), score, .. }) if app.window_in(desktop).is_some() => {
            score + CLOSE
        }
        Some(best) => best.score - CLOSE,
        None => 0.0,
    };
    if let Some(mut found) = in_dock
        && found.best_score() > to_beat
    {
        let behind = found.best_score() - 2.0 * CLOSE;
        for app in &mut apps {
            app.score = (app.score.min(behind) * 1e3).round() / 1e3;
        }
        found.candidates.extend(apps);
        found.candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
        return Some(found);
    }
    if apps.is_empty() {
        return None;
    }
    Some(Found::not_running(apps, App { name: "launcher".to_owned(), ..App::default() }))
}
