//! Scrolling an element into view.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::Executor;
use crate::{
    Reason, Result,
    action::Direction,
    binding::probe_wheel,
    permit::{InputReceipt, Permit, Preparation},
    recorder::Recorded,
    scene::{Element, Role, Scene, State, scrolling::Way, walk::Extent},
    scheduler::InputLock,
    text::without_clocks,
};

const MAX_TURNS: usize = 24;
const MAX_NOTCHES: f64 = 300.0;
const FIRST_NOTCHES: u32 = 2;

/// A container with more elements than this is a list, not one of its rows.
const MAX_ROW_ELEMENTS: usize = 60;

/// How long an app may take to move, and how often it is looked at meanwhile.
const MOVING: Duration = Duration::from_secs(2);
/// What has not moved by then cannot.
const AT_ITS_END: Duration = Duration::from_millis(800);
/// A browser gives the next turn of the wheel to what it has just scrolled, whatever is under the pointer.
const LATCHING: Duration = Duration::from_millis(1_600);
const STAGE: Duration = Duration::from_millis(250);
const MAX_SEARCH: Duration = Duration::from_secs(40);
const POLL: Duration = Duration::from_millis(30);

pub(super) struct Scroller<'a> {
    pub executor: &'a Executor,
    pub lock: &'a InputLock,
    pub recorded: &'a Recorded,
}

impl Scroller<'_> {
    /// `everything` has what is out of view too, and the scene returned has what is then in view.
    pub async fn scroll_to(&self, everything: Arc<Scene>, target: &Element) -> Result<Arc<Scene>> {
        if !self.ask_to_scroll(&everything, target).await? {
            let extent = if target.is(State::Offscreen) { Extent::Everything } else { Extent::Whole };
            self.wheel(everything.clone(), &extent, |scene| scene.way_to(scene.get(&target.handle)?)).await?;
        }
        let place_in_view = |scene: &Scene| {
            scene.get(&target.handle).filter(|now| !now.is(State::Offscreen)).map(|now| now.bounds)
        };
        let now = self.read_until_still(&everything, &Extent::Whole, MOVING, place_in_view).await?;
        if place_in_view(&now).is_none() {
            let all = self.executor.reader().read_tree(&now.window, &Extent::Everything).await?;
            check_not_recycled(&everything, &all, target)?;
            return Err(Reason::CandidateInvalid.error(
                format!("{} could not be scrolled into view", target.describe()),
                "Scroll, or open what it is in, and read the window again.",
            ));
        }
        check_not_recycled(&everything, &now, target).map(|()| now)
    }

    /// False if the app cannot be asked.
    async fn ask_to_scroll(&self, scene: &Scene, target: &Element) -> Result<bool> {
        match self.send(Preparation::ScrollTo(scene.window.clone(), target.handle.clone())).await {
            Err(error) if error.reason == Reason::Unsupported => Ok(false),
            asked => asked.map(|()| true),
        }
    }

    async fn send(&self, scroll: Preparation) -> Result<()> {
        let receipt = InputReceipt::default();
        self.executor.ports.activity.note_input(None);
        self.executor.drivers.input.perform(Permit::prepare(self.lock, self.recorded, scroll, &receipt)).await
    }

    /// Reads until `measure` gives the same twice, or until it is too late.
    async fn read_until_still<T: PartialEq>(
        &self,
        earlier: &Scene,
        extent: &Extent,
        patience: Duration,
        measure: impl Fn(&Scene) -> Option<T>,
    ) -> Result<Arc<Scene>> {
        let deadline = Instant::now() + patience;
        let mut last = None;
        loop {
            let desktop = self.executor.ports.focus.desktop().await?;
            let Some(window) =
                desktop.current(&earlier.window).filter(|window| desktop.blocking_modal(window).is_none())
            else {
                return Err(Reason::FocusDrift.drift("the window has closed, or is behind a dialog"));
            };
            let scene = self.executor.reader().read_tree(window, extent).await?;
            let measured = measure(&scene);
            if (measured.is_some() && measured == last) || Instant::now() >= deadline {
                return Ok(scene);
            }
            last = measured;
            self.lock.stop().unless_fired(sleep(POLL)).await?;
        }
    }

    /// Turns the wheel until `find_way` has none, and learns from each turn how far a notch goes.
    pub async fn wheel(
        &self,
        mut scene: Arc<Scene>,
        extent: &Extent,
        find_way: impl for<'s> Fn(&'s Scene) -> Option<Way<'s>> + Sync,
    ) -> Result<Arc<Scene>> {
        let distance = |scene: &Scene| find_way(scene).map(|way| (way.direction.is_vertical(), way.offset));
        let mut notches = FIRST_NOTCHES;
        for _ in 0..MAX_TURNS {
            let Some(way) = find_way(&scene) else { break };
            let before = (way.direction.is_vertical(), way.offset);
            self.turn(&scene, way.pane, way.direction, notches).await?;
            let once_moved = |scene: &Scene| Some(distance(scene)).filter(|now| *now != Some(before));
            scene = self.read_until_still(&scene, extent, MOVING, once_moved).await?;
            let Some(after) = distance(&scene).filter(|after| *after != before) else { break };
            let needed = f64::from(notches) * f64::from(after.1.unsigned_abs())
                / f64::from(after.1.abs_diff(before.1));
            notches = if after.0 == before.0 {
                needed.round().clamp(1.0, MAX_NOTCHES) as u32
            } else {
                FIRST_NOTCHES
            };
        }
        Ok(scene)
    }

    pub async fn turn(
        &self,
        scene: &Scene,
        pane: &Element,
        direction: Direction,
        notches: u32,
    ) -> Result<()> {
        self.send(Preparation::Wheel(direction, notches, probe_wheel(scene, pane, direction)?)).await
    }

    /// Has the page bring a control to its middle, and returns what is then in view.
    pub async fn center(&self, scene: &Arc<Scene>, target: &Element) -> Result<Arc<Scene>> {
        // Asked for either, Chromium would scroll the list rather than the page.
        if target.role.scrolls() || target.role == Role::ListItem {
            let mut now = scene.clone();
            for _ in 0..MAX_TURNS {
                let Some(way) = now.get(&target.handle).and_then(|it| now.way_to_the_middle(it)) else {
                    break;
                };
                let before = way.offset;
                self.turn(&now, way.pane, way.direction, 1).await?;
                self.lock.stop().unless_fired(sleep(2 * STAGE)).await?;
                now = self.executor.reader().read_tree(&now.window, &Extent::Whole).await?;
                let after = now.get(&target.handle).and_then(|it| now.way_to_the_middle(it));
                if after.is_some_and(|way| way.offset == before || way.offset.signum() != before.signum()) {
                    break;
                }
            }
            if !Arc::ptr_eq(&now, scene) {
                self.lock.stop().unless_fired(sleep(LATCHING)).await?;
            }
            return check_not_recycled(scene, &now, target).map(|()| now);
        }
        self.send(Preparation::ScrollToMiddle(scene.window.clone(), target.handle.clone())).await?;
        let new_place =
            |now: &Scene| now.get(&target.handle).map(|it| it.bounds).filter(|it| *it != target.bounds);
        let now = self.read_until_still(scene, &Extent::Whole, AT_ITS_END, new_place).await?;
        check_not_recycled(scene, &now, target).map(|()| now)
    }

    /// Scrolls through a list that makes its rows only as they come near, down and then up, until the scene
    /// `has_it`. The scenes have what is out of view too.
    pub async fn search(
        &self,
        mut scene: Arc<Scene>,
        list: &Element,
        has_it: impl Fn(&Scene) -> bool + Sync,
        started: Instant,
    ) -> Result<Arc<Scene>> {
        let deadline = started + MAX_SEARCH;
        for [onward, back] in [[Direction::Down, Direction::Up], [Direction::Up, Direction::Down]] {
            let mut notches = 1;
            let mut may_go_faster = true;
            while !has_it(&scene) {
                if Instant::now() >= deadline {
                    return Err(Reason::LimitExceeded.error(
                        format!(
                            "{} s of scrolling through {} did not bring that item",
                            MAX_SEARCH.as_secs(),
                            list.describe()
                        ),
                        "Try again to go on from here, or filter the list.",
                    ));
                }
                let before = rows_of(&scene, list);
                scene = self.turn_list(scene, list, onward, notches).await?;
                let after = rows_of(&scene, list);
                if after == before {
                    break;
                }
                let kept =
                    after.iter().filter(|(label, _)| before.iter().any(|(was, _)| was == label)).count();
                if kept == 0 && notches > 1 && !has_it(&scene) {
                    // Rows may have gone by unseen.
                    scene = self.turn_list(scene, list, back, notches).await?;
                    notches /= 2;
                    may_go_faster = false;
                } else if may_go_faster {
                    // As far as leaves a row in common.
                    let moved = (after.len() - kept).max(1);
                    notches = (notches * (after.len().saturating_sub(1) / moved).clamp(1, 4) as u32)
                        .min(MAX_NOTCHES as u32);
                }
            }
        }
        Ok(scene)
    }

    async fn turn_list(
        &self,
        scene: Arc<Scene>,
        list: &Element,
        direction: Direction,
        notches: u32,
    ) -> Result<Arc<Scene>> {
        let Some(pane) = scene.get(&list.handle) else { return Ok(scene) };
        // At the list's end, the wheel has moved its page.
        let scene =
            if pane.needs_scrolling() { self.scroll_to(scene.clone(), pane).await? } else { scene.clone() };
        let pane = scene.get(&list.handle).unwrap_or(list);
        let before = rows_of(&scene, list);
        self.turn(&scene, pane, direction, notches).await?;
        let once_moved = |now: &Scene| Some(rows_of(now, list)).filter(|rows| *rows != before);
        let mut now = self.read_until_still(&scene, &Extent::Everything, AT_ITS_END, once_moved).await?;
        // A browser tells of a smooth scroll in stages, and rows would go by unseen between them.
        let deadline = Instant::now() + MOVING;
        let mut earlier = before;
        while rows_of(&now, list) != earlier && Instant::now() < deadline {
            earlier = rows_of(&now, list);
            self.lock.stop().unless_fired(sleep(STAGE)).await?;
            now = self.executor.reader().read_tree(&now.window, &Extent::Everything).await?;
        }
        Ok(now)
    }
}

/// The labels in a list, each with how far down in it that is.
fn rows_of(scene: &Scene, list: &Element) -> Vec<(String, i32)> {
    let Some(list) = scene.get(&list.handle) else { return Vec::new() };
    let named = scene.subtree(list)[1..].iter().filter(|it| !it.label.is_empty() && it.role != Role::Header);
    named.map(|it| (it.label.clone(), it.bounds.relative_to(list.bounds).y)).collect()
}

fn check_not_recycled(before: &Scene, now: &Scene, target: &Element) -> Result<()> {
    // A list is the same one, whichever rows it shows.
    if !target.role.scrolls() && is_recycled(before, now, target) {
        let cause = format!("{} came to mean something else as it was scrolled to", target.describe());
        return Err(Reason::SceneDrift.drift(cause));
    }
    Ok(())
}

/// Whether the target's row now shows another record, as in lists that scroll by reusing their rows.
fn is_recycled(before: &Scene, now: &Scene, target: &Element) -> bool {
    let holder = before.lineage(target).nth(1).unwrap_or(target);
    let row = before.subtree(if before.subtree(holder).len() <= MAX_ROW_ELEMENTS { holder } else { target });
    let has_changed = |was: &Element| {
        now.get(&was.handle).is_some_and(|it| without_clocks(&it.label) != without_clocks(&was.label))
    };
    row.iter().filter(|was| !was.label.is_empty()).any(has_changed)
}
