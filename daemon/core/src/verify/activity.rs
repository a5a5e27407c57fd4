//! What each window does when it is left alone, learnt from the readings that are made anyway.
//!
//! A change proves nothing about an action unless its spot is known to hold still otherwise.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::{Instant, sleep_until};

use super::{Change, ChangeKind, Spot, changes};
use crate::{
    desktop::Window,
    lock,
    scene::{Element, Handle, Role, Scene},
};

const MAX_WINDOWS: usize = 4;
const MAX_MARKS: usize = 256;
const LIFE: Duration = Duration::from_secs(120);

/// What changes this soon after input is taken for the app's answer to it.
pub(crate) const REACTION: Duration = Duration::from_secs(1);

/// Apps answer a text only once the typing has paused: a file chooser after 150 ms, and pages often after 300.
const TYPING_PAUSE: Duration = Duration::from_millis(350);

/// Enough to rank, to outline and to record.
const A_MOMENT: Duration = Duration::from_millis(40);

/// Two equal readings that lie far apart prove little, since a carousel comes round again.
const MAX_CREDIT: Duration = Duration::from_secs(1);

/// A spot is restless once it has changed by itself this often, and until it has held still for this long.
const RESTLESS_CHANGES: usize = 2;
const RESTLESS_FOR: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Activity(Mutex<State>);

#[derive(Default)]
struct State {
    /// The one that was read last comes last.
    windows: Vec<History>,
    /// When the latest reading ended.
    last_observed: Option<Instant>,
    last_input: Option<Instant>,
    /// The control that it was for.
    last_target: Option<Handle>,
    last_done: Option<Instant>,
    /// When the last such text ended.
    last_text: Option<Instant>,
}

struct History {
    latest: Arc<Scene>,
    read_at: Instant,
    /// How long the spots that have no mark were seen to hold still.
    still_for: Duration,
    /// How much of that has passed since most of the page last came or went.
    still_in_this_view: Duration,
    marks: Vec<Mark>,
    /// How long each element has been in view, of those that were not from the start.
    newcomers: HashMap<Handle, Duration>,
}

fn size_of_page(scene: &Scene) -> usize {
    scene.elements().iter().find(|it| it.is_a_page()).map_or(0, |page| scene.subtree(page).len())
}

/// A spot that has changed.
struct Mark {
    spot: Spot,
    first_change: Instant,
    still_before: Duration,
    still_for: Duration,
    /// The same for the text of what has come there last, which may be a ticker itself.
    text_still_for: Duration,
    /// How long that text has been the same, and the longest that it ever was. Between quick actions, each tick of a
    /// ticker passes for an answer, and the pauses between its ticks would add up.
    same_for: Duration,
    longest_same: Duration,
    own_changes: usize,
    /// The control that was last acted on when one thing took another's place here.
    swapped_after: Option<Handle>,
}

impl Mark {
    fn stillness_at(&self, spot: &Spot) -> Duration {
        let in_one_stretch = self.same_for.max(self.longest_same);
        if spot.is_structural {
            self.still_for
        } else {
            self.still_for.min(self.text_still_for).min(in_one_stretch)
        }
    }
}

/// What is known of a spot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Habit {
    /// How long it was seen to hold still, apart from answering input.
    pub still_for: Duration,
    /// The same for all that has come or gone near it. It is zero if any of that has lately done so by itself.
    pub surroundings_still_for: Duration,
    pub is_restless: bool,
    /// When it was first seen to change, and how long it had held still until then.
    pub first_change: Option<(Instant, Duration)>,
}

/// What may have caused the changes between two readings.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Input,
    /// Input that came shortly before the first reading, or nothing.
    Either,
    Nothing,
}

impl History {
    fn new(latest: Arc<Scene>, read_at: Instant) -> Self {
        Self {
            latest,
            read_at,
            still_for: Duration::ZERO,
            still_in_this_view: Duration::ZERO,
            marks: Vec::new(),
            newcomers: HashMap::new(),
        }
    }

    fn is_of(&self, window: &Window, with_pixels: bool) -> bool {
        self.latest.window.is_same(window) && self.latest.has_pixels() == with_pixels
    }

    fn advance(&mut self, scene: Arc<Scene>, read_at: Instant, cause: Cause, target: Option<&Handle>) {
        let mut changes =
            if Arc::ptr_eq(&self.latest, &scene) { Vec::new() } else { changes(&self.latest, Some(&scene)) };
        changes.retain(|change| !change.is_time_passing() && !change.is_only_of_the_focus());
        let is_another_page = |it: &Change| {
            it.element().role == Role::Document
                && it.kind != ChangeKind::Label
                && !it.lineage(&self.latest, &scene).skip(1).any(Element::is_a_page)
        };
        if changes.len() + self.marks.len() > MAX_MARKS || changes.iter().any(is_another_page) {
            *self = Self::new(scene, read_at);
            return;
        }
        self.discount_hidden_time(&scene);
        let changed: Vec<usize> = changes.iter().map(|change| self.mark(change, read_at)).collect();
        let is_a_page = scene.elements().iter().any(Element::is_a_page);
        for (index, mark) in self.marks.iter_mut().enumerate() {
            let has = |kind| changes.iter().zip(&changed).any(|(it, at)| *at == index && it.kind == kind);
            // Between frequent actions a carousel is never seen alone. It turns whatever is pressed, though.
            if is_a_page && has(ChangeKind::Appeared) && has(ChangeKind::Disappeared) {
                if mark.swapped_after.as_ref().is_some_and(|earlier| Some(earlier) != target) {
                    mark.still_for = Duration::ZERO;
                }
                mark.swapped_after = target.cloned();
            }
        }
        let seen_for = (read_at - self.read_at).min(MAX_CREDIT);
        let credit = if cause == Cause::Input { Duration::ZERO } else { seen_for };
        for (index, mark) in self.marks.iter_mut().enumerate() {
            mark.same_for += if changed.contains(&index) { Duration::ZERO } else { seen_for };
            if cause != Cause::Input && changed.contains(&index) {
                mark.still_for = Duration::ZERO;
                mark.own_changes += usize::from(cause == Cause::Nothing);
            } else {
                mark.still_for += credit;
                mark.text_still_for += credit;
            }
        }
        self.marks.retain(|mark| mark.still_for.min(mark.text_still_for) < RESTLESS_FOR);
        self.still_for += credit;
        self.still_in_this_view += credit;
        self.note_newcomers(&scene, seen_for);
        self.latest = scene;
        self.read_at = read_at;
    }

    fn note_newcomers(&mut self, scene: &Scene, seen_for: Duration) {
        let is_in_view = |it: &Element| !it.visible.is_empty();
        let with_age = |it: &Element| match self.latest.get(&it.handle).filter(|was| is_in_view(was)) {
            Some(_) => Some((it.handle.clone(), *self.newcomers.get(&it.handle)? + seen_for)),
            None => Some((it.handle.clone(), Duration::ZERO)),
        };
        self.newcomers = scene.elements().iter().filter(|it| is_in_view(it)).filter_map(with_age).collect();
    }

    /// A page's menu or dialog hides the rest of it, which is then not seen to hold still.
    fn discount_hidden_time(&mut self, scene: &Scene) {
        let (before, now) = (size_of_page(&self.latest), size_of_page(scene));
        if before.max(now) <= 2 * before.min(now) {
            return;
        }
        let hidden_for = std::mem::take(&mut self.still_in_this_view);
        if now > before {
            self.still_for = self.still_for.saturating_sub(hidden_for);
            for mark in &mut self.marks {
                mark.still_for = mark.still_for.saturating_sub(hidden_for);
                mark.text_still_for = mark.text_still_for.saturating_sub(hidden_for);
            }
        }
    }

    /// Returns the index of the change's mark, which it makes if there is none.
    fn mark(&mut self, change: &Change, at: Instant) -> usize {
        let index = self.marks.iter().position(|mark| mark.spot.is_same(&change.spot)).unwrap_or_else(|| {
            self.marks.push(Mark {
                spot: change.spot.clone(),
                first_change: at,
                still_before: self.still_for,
                still_for: self.still_for,
                text_still_for: self.still_for,
                same_for: self.still_for,
                longest_same: Duration::ZERO,
                own_changes: 0,
                swapped_after: None,
            });
            self.marks.len() - 1
        });
        let mark = &mut self.marks[index];
        // A feed grows away from where it began.
        mark.spot = change.spot.clone();
        let age = change.before.as_ref().and_then(|was| self.newcomers.get(&was.handle));
        let was_same_for = std::mem::take(&mut mark.same_for).min(*age.unwrap_or(&Duration::MAX));
        mark.longest_same = mark.longest_same.max(was_same_for);
        if change.kind == ChangeKind::Appeared {
            (mark.text_still_for, mark.longest_same) = Default::default();
        }
        index
    }
}

impl Activity {
    /// Takes a reading of a whole window, which began at `read_at`.
    pub fn observe(&self, scene: &Arc<Scene>, read_at: Instant) {
        let mut state = lock(&self.0);
        state.last_observed = Some(Instant::now());
        let with_pixels = scene.has_pixels();
        let known = state.windows.iter().position(|history| history.is_of(&scene.window, with_pixels));
        let Some(mut history) = known.map(|index| state.windows.remove(index)) else {
            if state.windows.len() == MAX_WINDOWS {
                state.windows.remove(0);
            }
            return state.windows.push(History::new(scene.clone(), read_at));
        };
        if read_at >= history.read_at {
            let cause = match state.last_input {
                Some(input) if input >= history.read_at || read_at < input + REACTION => Cause::Input,
                Some(input) if history.read_at < input + REACTION => Cause::Either,
                _ => Cause::Nothing,
            };
            history.advance(scene.clone(), read_at, cause, state.last_target.as_ref());
        }
        state.windows.push(history);
    }

    /// Says that an action has just ended. `typed_until` is for a text that its app may answer late.
    pub fn note_done(&self, typed_until: Option<Instant>) {
        let mut state = lock(&self.0);
        state.last_done = Some(Instant::now());
        state.last_text = typed_until.or(state.last_text);
    }

    /// Whether the window was like this a moment ago, with no input since.
    pub fn was_just_read(&self, scene: &Arc<Scene>) -> bool {
        let state = lock(&self.0);
        let is_it =
            |history: &&History| Arc::ptr_eq(&history.latest, scene) || history.latest.is_identical(scene);
        state.windows.last().filter(is_it).is_some_and(|history| {
            state.last_input < Some(history.read_at)
                && state.last_observed.is_some_and(|at| at.elapsed() < A_MOMENT)
        })
    }

    pub fn has_just_acted(&self) -> bool {
        lock(&self.0).last_done.is_some_and(|at| at.elapsed() < REACTION)
    }

    /// Waits for an app's late answer to our own text, which a press that is bound sooner would take for drift.
    pub async fn wait_for_answer_to_text(&self) {
        let last_text = lock(&self.0).last_text;
        if let Some(at) = last_text {
            sleep_until(at + TYPING_PAUSE).await;
        }
    }

    /// Says that input has just gone out, so that what follows is not taken for a window's own doing.
    pub fn note_input(&self, target: Option<Handle>) {
        let mut state = lock(&self.0);
        state.last_input = Some(Instant::now());
        state.last_target = target;
    }

    /// The habit of a spot in the window that `scene` is a reading of.
    pub fn habit(&self, scene: &Scene, spot: &Spot) -> Habit {
        let state = lock(&self.0);
        let with_pixels = scene.has_pixels();
        let Some(history) = state.windows.iter().find(|history| history.is_of(&scene.window, with_pixels))
        else {
            return Habit::default();
        };
        let marks = history.marks.iter().filter(|mark| mark.spot.is_same(spot));
        let near = history.marks.iter().filter(|mark| mark.spot.takes_turns_with(spot));
        Habit {
            surroundings_still_for: near
                .map(|mark| if mark.own_changes > 0 { Duration::ZERO } else { mark.still_for })
                .min()
                .unwrap_or(history.still_for),
            still_for: marks.clone().map(|mark| mark.stillness_at(spot)).min().unwrap_or(history.still_for),
            is_restless: marks.clone().any(|mark| mark.own_changes >= RESTLESS_CHANGES),
            first_change: marks.map(|mark| (mark.first_change, mark.still_before)).min(),
        }
    }

    pub fn sweep(&self) {
        lock(&self.0).windows.retain(|history| history.read_at.elapsed() < LIFE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::scene;

    #[test]
    fn a_text_has_not_held_still_for_longer_than_it_has_been_in_view() {
        let rest: String = (0..8).map(|it| format!("\n button B{it} 0 {} 80 20", 30 * it)).collect();
        let showing = |inner: &str| Arc::new(scene(&format!("window 0 0 400 300{rest}{inner}")));
        let ticker = |number: u32| {
            showing(&format!(
                "\n group 200 0 80 20\n  text Seen_{number} 200 0 80 20\n  text End 200 20 80 20"
            ))
        };
        let (activity, began) = (Activity::default(), Instant::now());
        for second in 0..8 {
            activity.observe(&showing(""), began + Duration::from_secs(second));
        }
        for number in 0..2 {
            let at = began + Duration::from_millis(8_000 + 300 * u64::from(number));
            lock(&activity.0).last_input = Some(at);
            activity.observe(&ticker(number), at);
        }
        let tick = changes(&ticker(0), Some(&ticker(1))).remove(0);
        assert_eq!(activity.habit(&ticker(1), &tick.spot).still_for, Duration::ZERO);
    }

    #[test]
    fn time_behind_a_pages_menu_is_no_sign_that_the_page_holds_still() {
        let page =
            |inner: &str| Arc::new(scene(&format!("window 0 0 400 300\n document =a 0 0 400 300{inner}")));
        let buttons: String = (0..8).map(|it| format!("\n  button B{it} 0 {} 80 20", 30 * it)).collect();
        let (menu, whole) = (page("\n  menu 0 0 80 80"), page(&buttons));
        let (activity, began) = (Activity::default(), Instant::now());
        for second in 0..8 {
            activity.observe(&menu, began + Duration::from_secs(second));
        }
        lock(&activity.0).last_input = Some(began + Duration::from_secs(7));
        activity.observe(&whole, began + Duration::from_secs(8));
        let last = changes(&menu, Some(&whole)).pop().unwrap();
        assert_eq!(activity.habit(&whole, &last.spot).still_for, Duration::ZERO);
    }
}
