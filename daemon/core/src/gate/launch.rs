//! An instruction to start an app may mean its icon in a dock, or the installed app itself.

use std::sync::Arc;

use super::{Caller, Gate, search::Found};
use crate::{
    Reason, Result,
    desktop::{Desktop, Target},
    doors::{Errand, launcher},
    rank::{self, CLOSE, Candidate, Query},
    scene::{Role, walk::Extent},
    text::quote,
};

fn best_score(found: &Result<Found>) -> f64 {
    found.as_ref().map_or(0.0, |(candidates, _)| candidates[0].score)
}

impl Gate {
    /// Launchers are tried if no app is named, or if the one that is has no window.
    pub(super) async fn or_launched(
        &self,
        caller: &Caller,
        target: &Target,
        query: &Query,
        in_target: impl Future<Output = Result<Found>>,
    ) -> Result<Found> {
        let found = in_target.await;
        let named = match (target, &found) {
            _ if !rank::asks_to_launch(query) => return found,
            (Target::Focused, _) => None,
            (Target::App(name), Err(error)) if error.reason == Reason::NotFound => Some(name),
            _ => return found,
        };
        self.config().await?;
        let desktop = self.ports.desktop.focus.desktop().await?;
        let mut installed = self.ports.desktop.doors.installed().await?;
        installed.retain(|it| {
            named.is_none_or(|name| it.app.goes_by(name) || rank::is_same_label(&it.name, name))
        });
        // With the app named, "launch" alone says enough.
        let query = &match named {
            Some(_) if query.names_nothing() => Query { role: Some(Role::DockItem), ..query.clone() },
            _ => query.clone(),
        };
        let apps = launcher::rank(installed, query, self.masking_for(caller));
        let in_dock = if named.is_none() { self.in_a_dock(caller, &desktop, query).await? } else { None };
        match merged(in_dock, apps, &desktop) {
            Some(launched) if launched.0[0].score > best_score(&found) => Ok(launched),
            _ => found.map_err(|error| match (error.reason, query.naming()) {
                (Reason::NotFound, Some(words)) if named.is_none() => Reason::NoMatch.error(
                    format!("no window is open, and no installed app matches {}", quote(&words)),
                    "Give its name as the desktop's own menu has it.",
                ),
                _ => error,
            }),
        }
    }

    async fn in_a_dock(&self, caller: &Caller, desktop: &Desktop, query: &Query) -> Result<Option<Found>> {
        let (masking, mut best) = (self.masking_for(caller), None::<Found>);
        for dock in desktop.windows.iter().filter(|window| window.is_dock) {
            let read = async {
                self.read(caller, &self.resolve(caller, &Target::Window(dock.id)).await?, &Extent::Whole)
                    .await
            };
            let Ok(scene) = read.await else { continue };
            self.count_guesses(rank::wrong_guesses(&scene, query, masking))?;
            let items = rank::rank_by_label(&scene, query, masking);
            let to_beat = best.as_ref().map_or(0.0, |(candidates, _)| candidates[0].score);
            if items.first().is_some_and(|item| item.element.role == Role::DockItem && item.score > to_beat) {
                best = Some((items, scene));
            }
        }
        Ok(best)
    }
}

/// An icon is what the person can see, so it comes first. But it may start a second copy of an app that runs.
fn merged(in_dock: Option<Found>, mut apps: Vec<Candidate>, desktop: &Desktop) -> Option<Found> {
    let is_running = |app: &Candidate| matches!(app.element.errand.as_deref(), Some(Errand::Launch(installed)) if installed.window_in(desktop).is_some());
    let to_beat = apps.first().map_or(0.0, |app| app.score + if is_running(app) { CLOSE } else { -CLOSE });
    let Some((mut items, scene)) = in_dock.filter(|(items, _)| items[0].score > to_beat) else {
        return (!apps.is_empty()).then(|| (apps, Arc::new(launcher::scene())));
    };
    let behind = items[0].score - 2.0 * CLOSE;
    apps.iter_mut().for_each(|app| app.score = (app.score.min(behind) * 1e3).round() / 1e3);
    items.extend(apps);
    items.sort_by(|one, other| other.score.total_cmp(&one.score));
    Some((items, scene))
}
