//! Putting a target in front of the person: raising its window, and scrolling to it.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{Executor, scroll::Scroller};
use crate::{
    Reason, Result,
    audit::{AuditEvent, Entry},
    call::Call,
    desktop::{Desktop, Window},
    passage::Reading,
    permit::{InputReceipt, Permit, Preparation},
    ports::{PersonsInput, ProbeResult},
    prompt::Subject,
    recorder::Recorded,
    scene::{Element, Handle, Role, Scene, walk::Extent},
    scheduler::InputLock,
};

/// A window is raised only after the keyboard and the buttons have been quiet for this long.
pub(super) const TYPING_PAUSE: Duration = Duration::from_millis(500);
const TYPING_PATIENCE: Duration = Duration::from_secs(10);
const TYPING_POLL: Duration = Duration::from_millis(10);

pub(crate) struct HandedBack {
    /// The desktop as it was before.
    pub desktop: Desktop,
    pub was_raised: bool,
}

impl Executor {
    /// Raises the window if the policy allows changes to it and nobody has the input lock. Reading
    /// and highlighting go on without it otherwise.
    pub async fn raise_if_free(&self, call: &Call, window: &Window) -> Result<bool> {
        if window.is_unplaced || self.policy.verdict_on_window(window).await.is_err() {
            return Ok(false);
        }
        let Some(lock) = self.scheduler.try_lock_input(&call.stop) else { return Ok(false) };
        self.raise(call, &lock, window).await?;
        Ok(true)
    }

    /// Gives the focus back to the subject's window if the caller's window, the console, `surface` or the window
    /// that the person works in has it, or if it has not been `presented` yet. Anything else is left for the probe to refuse.
    pub async fn hand_back(
        &self,
        call: &Call,
        lock: &InputLock,
        subject: &Subject,
        surface: Option<&Window>,
        presented: bool,
    ) -> Result<HandedBack> {
        self.loans.end_if_abandoned().await;
        let desktop = self.ports.focus.desktop().await?;
        let is_expected = |holder: &Window| {
            holder.is_console()
                || surface.is_some_and(|surface| surface.is_same(holder))
                || self.ports.ancestry(call.caller.pid).runs_in(holder)
        };
        let Some(window) = subject.binding.window().and_then(|window| desktop.current(window)) else {
            return Ok(HandedBack { desktop, was_raised: false });
        };
        let can_be_raised = !window.focused
            && !window.is_dock
            && !window.is_unplaced
            && desktop.blocking_modal(window).is_none();
        let mut was_raised = can_be_raised && !presented;
        if can_be_raised && let Some(holder) = desktop.focused() {
            was_raised |= is_expected(holder) || self.loans.is_lender(holder).await;
        }
        if was_raised {
            self.raise(call, lock, window).await?;
        }
        Ok(HandedBack { desktop, was_raised })
    }

    async fn raise(&self, call: &Call, lock: &InputLock, window: &Window) -> Result<()> {
        let recorded = self.prepare(call, lock, AuditEvent::Raised, window).await?;
        let receipt = InputReceipt::default();
        let permit = Permit::prepare(lock, &recorded, Preparation::Raise(window.clone()), &receipt);
        self.ports.activity.note_input(None);
        self.loans.raise(call, window, permit).await
    }

    /// Scrolls to a control. `everything` has what is out of view too, and the scene returned has what is then in view.
    pub async fn reveal(&self, call: &Call, everything: Arc<Scene>, control: &Element) -> Result<Arc<Scene>> {
        self.policy.verdict_on_window(&everything.window).await?;
        let lock = self.scheduler.lock_input(&call.stop).await?;
        let recorded = self.prepare(call, &lock, AuditEvent::Scrolled, &everything.window).await?;
        Scroller { executor: self, lock: &lock, recorded: &recorded }.scroll_to(everything, control).await
    }

    /// Scrolls a control clear of an edge or a bar, if the policy allows changes to its window and nobody has the
    /// input lock. Returns what is then in view, or `None` if nothing was done.
    pub async fn make_room_for(
        &self,
        call: &Call,
        scene: &Arc<Scene>,
        control: &Element,
    ) -> Result<Option<Arc<Scene>>> {
        let is_cut_off = scene.is_cut_off(control);
        if control.fingerprint.is_some()
            || !(is_cut_off || self.is_under_a_bar(scene, control).await?)
            || self.policy.verdict_on_window(&scene.window).await.is_err()
        {
            return Ok(None);
        }
        let Some(lock) = self.scheduler.try_lock_input(&call.stop) else { return Ok(None) };
        let recorded = self.prepare(call, &lock, AuditEvent::Scrolled, &scene.window).await?;
        let scroller = Scroller { executor: self, lock: &lock, recorded: &recorded };
        let scrolled = match scene.page_of(control) {
            Some(_) if !(is_cut_off && control.role == Role::ListItem) => {
                scroller.center(scene, control).await
            }
            _ => scroller.scroll_to(scene.clone(), control).await,
        };
        match scrolled {
            Err(error) if error.reason == Reason::Unsupported => Ok(None),
            scrolled => scrolled.map(Some),
        }
    }

    pub(super) async fn is_under_a_bar(&self, scene: &Scene, control: &Element) -> Result<bool> {
        let Some(page) = scene.page_of(control).filter(|_| scene.may_lie_under_a_bar(control)) else {
            return Ok(false);
        };
        let point = control.visible.center();
        let probed = ProbeResult {
            window: scene.window.clone(),
            element: control.clone(),
            point,
            scroll_bar: None,
            is_beside_a_popup: false,
        };
        self.ports.finder.catch_up_with_page(&scene.window, &page.handle, point).await?;
        Ok(self.ports.finder.obstacle(&page.handle, &probed).await?.is_some())
    }

    /// Scrolls a spreadsheet to the cell at this row and column, and returns what is then in view.
    pub async fn reveal_cell(&self, call: &Call, scene: Arc<Scene>, place: (i32, i32)) -> Result<Arc<Scene>> {
        self.policy.verdict_on_window(&scene.window).await?;
        let lock = self.scheduler.lock_input(&call.stop).await?;
        let recorded = self.prepare(call, &lock, AuditEvent::Scrolled, &scene.window).await?;
        let scroller = Scroller { executor: self, lock: &lock, recorded: &recorded };
        scroller.wheel(scene, &Extent::Whole, |scene| scene.way_to_cell(place)).await
    }

    /// Reads a text by scrolling through it, if the policy allows changes to its window and nobody has the input lock.
    pub async fn read_scrolling(
        &self,
        call: &Call,
        window: &Window,
        text: Handle,
    ) -> Result<Option<Reading>> {
        if self.policy.verdict_on_window(window).await.is_err() {
            return Ok(None);
        }
        let Some(lock) = self.scheduler.try_lock_input(&call.stop) else { return Ok(None) };
        let recorded = self.prepare(call, &lock, AuditEvent::Scrolled, window).await?;
        let receipt = InputReceipt::default();
        let permit = Permit::prepare(&lock, &recorded, Preparation::ScrollTo(window.clone(), text), &receipt);
        let reading = self.drivers.input.read_scrolling(permit).await;
        self.ports.activity.note_input(None);
        reading
    }

    /// Clears and records a change that needs no approval.
    async fn prepare(
        &self,
        call: &Call,
        lock: &InputLock,
        event: AuditEvent,
        window: &Window,
    ) -> Result<Recorded> {
        self.wait_for_quiet_keyboard(lock, TYPING_PAUSE).await?;
        self.policy.verdict_on_window(window).await?;
        self.recorder
            .record(Entry { app: window.app.name.clone(), ..call.entry(event).in_same_step(event) })
            .await
    }

    pub(super) async fn wait_for_quiet_keyboard(&self, lock: &InputLock, pause: Duration) -> Result<()> {
        let patience = Instant::now() + TYPING_PATIENCE;
        let is_busy = |it: PersonsInput| {
            it.is_holding
                || (it.is_dragging && pause == TYPING_PAUSE)
                || it.last_press().is_some_and(|at| at.elapsed() < pause)
        };
        while is_busy(self.drivers.keyboard.recent_input().await) {
            if Instant::now() >= patience {
                return Err(Reason::Busy.error(
                    "the person is typing, or a key or a button is held down",
                    "Try again in a moment.",
                ));
            }
            lock.stop().unless_interrupted(sleep(TYPING_POLL)).await?;
        }
        Ok(())
    }
}
