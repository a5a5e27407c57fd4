//! Watching for what came of an action.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{Executor, painting::Unpainted};
use crate::{
    Result,
    action::Action,
    approvals::Approved,
    binding::Binding,
    desktop::{Desktop, Window},
    scene::{Element, Role, Scene, walk::Extent},
    verify::{self, Change, ChangeKind, Comparison, Spot, Verdict},
};

/// How long an action may take to show its effect.
const EFFECT_PATIENCE: Duration = Duration::from_secs(1);

/// A command whose label ends in an ellipsis opens a dialog, and a dock starts an app. Both can be slow.
const WINDOW_PATIENCE: Duration = Duration::from_secs(5);

/// How long an app may take to show its first window.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(20);

const EFFECT_POLL: Duration = Duration::from_millis(25);
const WINDOW_POLL: Duration = Duration::from_millis(50);

/// A page can take this long to tell of its last characters, so a wrong value is not believed sooner.
const VALUE_PATIENCE: Duration = Duration::from_secs(3);

/// A change away from the target is the action's doing only if its spot has been seen to hold still for a while.
/// A ticker is far less likely to hit the moment of the input than the second after it, so that needs less.
const PROMPT: Duration = Duration::from_millis(300);
const STILL_IF_PROMPT: Duration = Duration::from_millis(2_200);
const STILL_IF_LATE: Duration = Duration::from_millis(6_200);
const MAX_SPOTS: usize = 256;
const STILL_POLL: Duration = Duration::from_millis(150);

/// What there was before the input.
pub(super) struct Before<'a> {
    pub scene: Option<&'a Scene>,
    pub desktop: &'a Desktop,
    pub unpainted: Option<Unpainted>,
}

pub(crate) struct Verification {
    pub verdict: Verdict,
    pub changes: Vec<Change>,
    pub new_windows: Vec<Window>,
    /// The control as it is now, unless it has gone.
    pub control: Option<Element>,
    /// The reading that all this is from.
    pub scene: Option<Arc<Scene>>,
}

impl PartialEq for Verification {
    fn eq(&self, other: &Self) -> bool {
        self.verdict == other.verdict
            && self.changes == other.changes
            && self.new_windows == other.new_windows
            && self.control == other.control
    }
}

impl Verification {
    fn only(verdict: Verdict) -> Self {
        Self { verdict, changes: Vec::new(), new_windows: Vec::new(), control: None, scene: None }
    }

    /// Whether it shows the action's effect, rather than only its beginning.
    fn is_conclusive(&self, action: &Action) -> bool {
        // A smooth scroll shows its first move long before what it brings into view.
        if matches!(action, Action::Scroll(..))
            && !self.changes.iter().any(|it| it.kind == ChangeKind::Appeared)
        {
            return false;
        }
        self.verdict == Verdict::Verified || !self.new_windows.is_empty()
    }
}

/// When each spot that may show the effect was last seen unchanged, counted from the input.
#[derive(Default)]
struct Delays(Vec<(Spot, Duration)>);

impl Delays {
    /// `unchanged_at` counts for a spot that is new.
    fn of(&mut self, spot: &Spot, unchanged_at: Duration) -> Duration {
        if let Some((_, delay)) = self.0.iter().find(|(known, _)| known.is_same(spot)) {
            return *delay;
        }
        self.0.push((spot.clone(), unchanged_at));
        unchanged_at
    }
}

impl Executor {
    pub(super) async fn verify(
        &self,
        approved: &Approved,
        all: Before<'_>,
        last_pressed: &str,
    ) -> Verification {
        let before = all.desktop;
        match (approved.binding(), all.scene) {
            (Binding::Program(_) | Binding::Clipboard(_), _) => Verification::only(Verdict::Verified),
            (Binding::Launch(installed), _) => {
                let has_come = |now: &Desktop, opened: &[Window]| {
                    opened.iter().any(|window| installed.owns(window))
                        || installed.window_in(now).is_some_and(|window| window.focused)
                };
                self.watch_for_window(approved, before, LAUNCH_PATIENCE, Verdict::NothingSeen, has_come).await
            }
            (_, Some(baseline)) => self.watch_window(approved, baseline, &all, last_pressed).await,
            (Binding::Exported(exported), None) => {
                let process = exported.export.owner.process;
                let has_come =
                    |_: &Desktop, opened: &[Window]| opened.iter().any(|window| window.process == process);
                self.watch_for_window(approved, before, EFFECT_PATIENCE, Verdict::Unknown, has_come).await
            }
            (Binding::Control(_), None) => Verification::only(Verdict::Unknown),
        }
    }

    /// Looks until the effect shows and holds still, or until it is too late for one.
    async fn watch_window(
        &self,
        approved: &Approved,
        baseline: &Scene,
        Before { desktop: before, unpainted, .. }: &Before<'_>,
        last_pressed: &str,
    ) -> Verification {
        let action = approved.binding().action();
        let is_slow = last_pressed.ends_with('…')
            || last_pressed.ends_with("...")
            || baseline.window.is_dock
            || action == Action::CloseWindow;
        let patience = if is_slow { WINDOW_PATIENCE } else { EFFECT_PATIENCE };
        let began = Instant::now();
        let mut delays = Delays::default();
        let mut previous: Option<Verification> = None;
        let (mut previous_look, mut has_painted) = (Duration::ZERO, false);
        loop {
            let look = began.elapsed();
            let mut seen = self.compare(approved.binding(), baseline, before).await.ok();
            let mut limit = patience;
            if let Some(seen) = &mut seen {
                if let Verdict::VerifiedIfStill(spots) = &seen.verdict {
                    let mut timely: Vec<(&Spot, Duration)> = spots
                        .iter()
                        .take(MAX_SPOTS)
                        .map(|spot| (spot, delays.of(spot, previous_look)))
                        .collect();
                    timely.retain(|(_, delay)| *delay < patience);
                    if timely.iter().any(|(spot, delay)| self.is_still(baseline, spot, *delay)) {
                        seen.verdict = Verdict::Verified;
                    } else if !timely.is_empty() {
                        limit = patience + 2 * STILL_IF_LATE;
                    }
                }
                if matches!(seen.verdict, Verdict::Mismatch(_)) {
                    limit = VALUE_PATIENCE;
                }
            }
            let shows_nothing =
                seen.as_ref().is_some_and(|it| matches!(it.verdict, Verdict::Unknown | Verdict::NothingSeen));
            // The tree has had one more look's time to tell of what was painted.
            if has_painted
                && shows_nothing
                && seen == previous
                && let Some(seen) = seen
            {
                return seen;
            }
            let is_settled = seen.as_ref().zip(previous.as_ref()).is_some_and(|(seen, previous)| {
                seen.is_conclusive(&action) && (seen == previous || look >= patience)
            });
            if is_settled
                || began.elapsed() >= limit && previous.is_some()
                || began.elapsed() >= limit + EFFECT_PATIENCE
            {
                let last_good = previous.filter(|previous| previous.verdict == Verdict::Verified);
                return seen.or(last_good).unwrap_or_else(|| Verification::only(Verdict::Unknown));
            }
            if approved.stop().check_not_fired().is_err() {
                return cut_short(seen.unwrap_or_else(|| Verification::only(Verdict::Unknown)));
            }
            if let Some(unpainted) = unpainted.as_ref().filter(|_| shows_nothing && !has_painted) {
                has_painted = self.has_painted(unpainted, &baseline.window).await;
            }
            // The time that a look takes counts towards the pause before the next.
            let pause =
                if look < PROMPT { EFFECT_POLL.saturating_sub(began.elapsed() - look) } else { STILL_POLL };
            sleep(pause).await;
            previous = match seen {
                Some(seen) if seen.is_conclusive(&action) && self.still_holds(&seen, before).await => {
                    return seen;
                }
                seen => seen,
            };
            previous_look = look;
        }
    }

    /// Whether nothing has changed since that look. False where only another look can tell.
    async fn still_holds(&self, seen: &Verification, before: &Desktop) -> bool {
        let (Some(scene), Ok(desktop)) = (&seen.scene, self.ports.focus.desktop().await) else {
            return false;
        };
        let Some(window) = desktop.current(&scene.window) else { return false };
        desktop.opened_since(before) == seen.new_windows
            && !scene.has_pixels()
            && self.reader().is_unchanged(scene, window).await
    }

    fn is_still(&self, baseline: &Scene, spot: &Spot, delay: Duration) -> bool {
        // Carousels and feeds rest for longer than tickers do.
        let may_be_a_carousel = spot.is_structural && baseline.elements().iter().any(Element::is_a_page);
        let needed = if delay < PROMPT && !may_be_a_carousel { STILL_IF_PROMPT } else { STILL_IF_LATE };
        let habit = self.ports.activity.habit(baseline, spot);
        habit.still_for >= needed && (!may_be_a_carousel || habit.surroundings_still_for >= needed)
    }

    async fn compare(&self, binding: &Binding, baseline: &Scene, before: &Desktop) -> Result<Verification> {
        let desktop = self.ports.focus.desktop().await?;
        let reader = self.reader();
        let scene = match desktop.current(&baseline.window) {
            // What was read from pixels is not remembered, so a watch would be of no use.
            Some(window) if baseline.has_pixels() => Some(reader.read_like(baseline, window).await?),
            Some(window) => Some(reader.read_tree(window, &Extent::Watched).await?),
            None => None,
        };
        let new_windows = desktop.opened_since(before);
        let mut changes = verify::changes(baseline, scene.as_deref());
        if let Some(scene) = &scene {
            self.forget_what_still_shows(&mut changes, &scene.window).await;
        }
        let target = binding.as_control().map(|it| baseline.get(&it.element.handle).unwrap_or(&it.element));
        changes.retain(|change| {
            let is_the_targets = target.is_some_and(|it| it.handle == change.element().handle)
                && change.kind != ChangeKind::Label;
            is_the_targets || !self.ports.activity.habit(baseline, &change.spot).is_restless
        });
        let comparison = Comparison {
            action: &binding.action(),
            target,
            destination: binding.destination().map(|end| &end.element),
            before: baseline,
            after: scene.as_deref(),
            changes: &changes,
            new_windows: &new_windows,
        };
        let (mut verdict, control) = (comparison.verdict(), comparison.target_now().cloned());
        // What an app draws is not in its tree.
        let is_drawn =
            binding.as_control().is_some_and(|it| it.is_at_a_point() || it.element.role == Role::Canvas);
        if is_drawn && matches!(verdict, Verdict::NothingSeen | Verdict::NoEffect) {
            verdict = Verdict::Unknown;
        }
        Ok(Verification { verdict, changes, new_windows, control, scene })
    }

    /// With no window to compare, only one that comes is evidence. `if_none` is the verdict if none opens at all.
    async fn watch_for_window(
        &self,
        approved: &Approved,
        before: &Desktop,
        patience: Duration,
        if_none: Verdict,
        has_come: impl Fn(&Desktop, &[Window]) -> bool,
    ) -> Verification {
        let deadline = Instant::now() + patience;
        loop {
            let now = self.ports.focus.desktop().await.unwrap_or_default();
            let new_windows = now.opened_since(before);
            let verdict = if has_come(&now, &new_windows) {
                Verdict::Verified
            } else if new_windows.is_empty() {
                if_none.clone()
            } else {
                Verdict::Unknown
            };
            let seen = Verification { new_windows, ..Verification::only(verdict) };
            if seen.verdict == Verdict::Verified || Instant::now() >= deadline {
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
    if seen.verdict == Verdict::Verified { seen } else { Verification { verdict: Verdict::Unknown, ..seen } }
}
