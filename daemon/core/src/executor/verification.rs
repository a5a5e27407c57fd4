//! Watching for what came of an action.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Executor;
use crate::{
    Result,
    action::Action,
    approvals::Approved,
    binding::Binding,
    desktop::{Desktop, Window},
    scene::Scene,
    verify::{self, Change, ChangeKind, Effect},
};

/// How long an action may take to show its effect.
const EFFECT_PATIENCE: Duration = Duration::from_secs(1);

/// A command whose label ends in an ellipsis opens a dialog, and a dock starts an app. Both can be slow.
const WINDOW_PATIENCE: Duration = Duration::from_secs(5);

/// How long an app may take to show its first window.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(20);

const EFFECT_POLL: Duration = Duration::from_millis(25);
const WINDOW_POLL: Duration = Duration::from_millis(50);

#[derive(PartialEq)]
pub(crate) struct Verification {
    pub effect: Effect,
    pub changes: Vec<Change>,
    pub new_windows: Vec<Window>,
}

impl Verification {
    fn only(effect: Effect) -> Self {
        Self { effect, changes: Vec::new(), new_windows: Vec::new() }
    }

    /// Whether it shows the action's effect, rather than only its beginning.
    fn is_conclusive(&self, action: &Action) -> bool {
        // A smooth scroll shows its first move long before what it brings into view.
        if matches!(action, Action::Scroll(..))
            && !self.changes.iter().any(|it| it.kind == ChangeKind::Appeared)
        {
            return false;
        }
        self.effect == Effect::Verified || !self.new_windows.is_empty()
    }
}

impl Executor {
    /// `baseline` is the window, and `before` the desktop, as they were before the input.
    pub(super) async fn verify(
        &self,
        approved: &Approved,
        baseline: Option<&Scene>,
        before: &Desktop,
        last_pressed: &str,
    ) -> Verification {
        match (approved.binding(), baseline) {
            (Binding::Program(_), _) => Verification::only(Effect::Verified),
            (Binding::Launch(installed), _) => {
                let has_come = |now: &Desktop, opened: &[Window]| {
                    opened.iter().any(|window| installed.owns(window))
                        || installed.window_in(now).is_some_and(|window| window.focused)
                };
                self.watch_for_window(approved, before, LAUNCH_PATIENCE, Effect::NoEffect, has_come).await
            }
            (_, Some(baseline)) => self.watch_window(approved, baseline, before, last_pressed).await,
            (Binding::Exported(exported), None) => {
                let process = exported.export.owner.process;
                let has_come =
                    |_: &Desktop, opened: &[Window]| opened.iter().any(|window| window.process == process);
                self.watch_for_window(approved, before, EFFECT_PATIENCE, Effect::Unknown, has_come).await
            }
            (Binding::Control(_), None) => Verification::only(Effect::Unknown),
        }
    }

    /// Looks until the effect shows and holds still, or until it is too late for one.
    async fn watch_window(
        &self,
        approved: &Approved,
        baseline: &Scene,
        before: &Desktop,
        last_pressed: &str,
    ) -> Verification {
        let action = approved.binding().action();
        let is_slow = last_pressed.ends_with('…')
            || last_pressed.ends_with("...")
            || baseline.window.is_dock
            || action == Action::CloseWindow;
        let deadline = Instant::now() + if is_slow { WINDOW_PATIENCE } else { EFFECT_PATIENCE };
        let mut previous: Option<Verification> = None;
        loop {
            let seen = self.compare(approved.binding(), baseline, before).await.ok();
            let is_settled =
                seen == previous && seen.as_ref().is_some_and(|seen| seen.is_conclusive(&action));
            if is_settled || Instant::now() >= deadline {
                let last_good = previous.filter(|previous| previous.effect == Effect::Verified);
                return seen.or(last_good).unwrap_or_else(|| Verification::only(Effect::Unknown));
            }
            if approved.stop().check_not_fired().is_err() {
                return cut_short(seen.unwrap_or_else(|| Verification::only(Effect::Unknown)));
            }
            previous = seen;
            sleep(EFFECT_POLL).await;
        }
    }

    async fn compare(&self, binding: &Binding, baseline: &Scene, before: &Desktop) -> Result<Verification> {
        let desktop = self.ports.focus.desktop().await?;
        let scene = match desktop.current(&baseline.window) {
            Some(window) => Some(self.reader().read_like(baseline, window).await?),
            None => None,
        };
        let new_windows = desktop.opened_since(before);
        let changes = verify::changes(baseline, scene.as_deref());
        let action = binding.action();
        let effect = match binding.as_control() {
            Some(control) => verify::effect(
                &action,
                &control.element,
                baseline,
                scene.as_deref(),
                &changes,
                new_windows.len(),
            ),
            None => verify::effect_on_window(&action, baseline, &changes, new_windows.len()),
        };
        Ok(Verification { effect, changes, new_windows })
    }

    /// With no window to compare, only one that comes is evidence. `if_none` is the effect if none opens at all.
    async fn watch_for_window(
        &self,
        approved: &Approved,
        before: &Desktop,
        patience: Duration,
        if_none: Effect,
        has_come: impl Fn(&Desktop, &[Window]) -> bool,
    ) -> Verification {
        let deadline = Instant::now() + patience;
        loop {
            let now = self.ports.focus.desktop().await.unwrap_or_default();
            let new_windows = now.opened_since(before);
            let effect = if has_come(&now, &new_windows) {
                Effect::Verified
            } else if new_windows.is_empty() {
                if_none
            } else {
                Effect::Unknown
            };
            let seen = Verification { effect, changes: Vec::new(), new_windows };
            if effect == Effect::Verified || Instant::now() >= deadline {
                return seen;
            }
            if approved.stop().check_not_fired().is_err() {
                return cut_short(seen);
            }
            sleep(WINDOW_POLL).await;
        }
    }
}

/// A stop ends the watch early, and an effect that has not shown yet may still come.
fn cut_short(seen: Verification) -> Verification {
    if seen.effect == Effect::NoEffect { Verification { effect: Effect::Unknown, ..seen } } else { seen }
}
