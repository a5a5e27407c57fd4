//! Scrolling an element into view.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::Executor;
use crate::{
    Reason, Result,
    binding::probe_wheel,
    permit::{InputReceipt, Permit, Preparation},
    recorder::Recorded,
    scene::{Element, Scene, State, walk::Extent},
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
const POLL: Duration = Duration::from_millis(30);

pub(super) struct Scroller<'a> {
    pub executor: &'a Executor,
    pub lock: &'a InputLock,
    pub recorded: &'a Recorded,
}

impl Scroller<'_> {
    /// `everything` has what is out of view too, and the scene returned has what is then in view.
    pub async fn scroll_to(&self, everything: Arc<Scene>, target: &Element) -> Result<Arc<Scene>> {
        match self.send(Preparation::ScrollTo(everything.window.clone(), target.handle.clone())).await {
            Err(error) if error.reason == Reason::Unsupported => {
                self.wheel_to(everything.clone(), target).await?
            }
            asked => asked?,
        }
        let place_in_view = |scene: &Scene| {
            scene.get(&target.handle).filter(|now| !now.is(State::Offscreen)).map(|now| now.bounds)
        };
        let now = self.read_until_still(&everything, &Extent::Whole, place_in_view).await?;
        if place_in_view(&now).is_none() {
            return Err(Reason::CandidateInvalid.error(
                format!("{} could not be scrolled into view", target.describe()),
                "Scroll, or open what it is in, and read the window again.",
            ));
        }
        if is_recycled(&everything, &now, target) {
            return Err(Reason::SceneDrift
                .drift(format!("{} came to mean something else as it was scrolled to", target.describe())));
        }
        Ok(now)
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
        measure: impl Fn(&Scene) -> Option<T>,
    ) -> Result<Arc<Scene>> {
        let deadline = Instant::now() + MOVING;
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

    /// Turns the wheel, and learns from each turn how far a notch goes.
    async fn wheel_to(&self, mut scene: Arc<Scene>, target: &Element) -> Result<()> {
        let offset_in =
            |scene: &Scene| scene.get(&target.handle).and_then(|now| scene.way_to(now)).map(|way| way.offset);
        let mut notches = FIRST_NOTCHES;
        for _ in 0..MAX_TURNS {
            let Some(way) = scene.get(&target.handle).and_then(|now| scene.way_to(now)) else { break };
            let before = way.offset;
            self.send(Preparation::Wheel(
                way.direction,
                notches,
                probe_wheel(&scene, way.pane, way.direction)?,
            ))
            .await?;
            let once_moved = |scene: &Scene| Some(offset_in(scene)).filter(|now| *now != Some(before));
            scene = self.read_until_still(&scene, &Extent::Everything, once_moved).await?;
            let Some(after) = offset_in(&scene).filter(|after| *after != before) else { break };
            let needed =
                f64::from(notches) * f64::from(after.unsigned_abs()) / f64::from(after.abs_diff(before));
            notches = needed.round().clamp(1.0, MAX_NOTCHES) as u32;
        }
        Ok(())
    }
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
