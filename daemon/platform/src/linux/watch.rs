//! Keeps the windows that are being read in memory, with what tells of changes to them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use foreclick_core::{
    Result,
    desktop::{Window, WindowId},
    geometry::Rect,
    lock,
    scene::{
        Scene,
        memory::{Doubts, Memory},
        walk::Extent,
    },
};
use tokio::time::{Instant, sleep};

use super::{
    atspi::{App, Events},
    finder::{Finder, Frame},
    x11::Repaints,
};
use crate::calibration::Calibration;

const MAX_WATCHED: usize = 8;

/// After this long without a read, the app is left alone and the memory is freed.
const IDLE: Duration = Duration::from_secs(30);

/// Bounds how long a change that neither an event nor a pixel shows can go unnoticed.
const MAX_AGE: Duration = Duration::from_secs(30);

/// How long after painting a browser may take to bring its tree up to date.
const PAGE_LAG: Duration = Duration::from_millis(750);

type Slot = Arc<tokio::sync::Mutex<Option<Watch>>>;
type Slots = Mutex<HashMap<WindowId, (Slot, Instant)>>;

/// Each with when it was last read.
#[derive(Default)]
pub struct Watches(Arc<Slots>);

struct Watch {
    app: Arc<App>,
    bounds: Rect,
    events: Events,
    repaints: Arc<Mutex<Repaints>>,
    /// With how its boxes were mapped, and when all of it was last read.
    memory: Option<(Memory, Calibration, Instant)>,
    /// What a browser has painted, and may not have told its tree yet.
    unsettled: Vec<(Rect, Instant)>,
}

impl Watches {
    /// Only [`Extent::Recent`] may come from memory. `None` if the window's node is gone, or has moved meanwhile.
    pub async fn read(
        &self,
        finder: &Finder,
        frame: &Frame,
        window: &Window,
        extent: &Extent,
    ) -> Result<Option<Arc<Scene>>> {
        // A menu is a window of its own, and is gone again soon.
        if window.menu_open() || window.minimized {
            return finder.read_now(frame, window, &Extent::Whole).await;
        }
        let slot = self.slot(window.id);
        let mut slot = slot.lock().await;
        // Taken out, so that a read that fails or is given up leaves no memory whose doubts are lost.
        let known = slot.take().filter(|watch| watch.is_of(frame, window));
        let Some(mut watch) =
            (if known.is_some() { known } else { Watch::start(finder, frame, window).await })
        else {
            return finder.read_now(frame, window, &Extent::Whole).await;
        };
        let Some(doubts) = watch.doubts(finder).await? else {
            return finder.read_now(frame, window, &Extent::Whole).await;
        };
        let remembered = match extent {
            Extent::Recent => watch.refresh(frame, window, &doubts).await?,
            _ => None,
        };
        let scene = if remembered.is_some() { remembered } else { watch.read(finder, frame, window).await? };
        *slot = Some(watch);
        Ok(scene)
    }

    /// `None` unless the window is watched, and need not be read anew.
    pub async fn recall(&self, finder: &Finder, window: &Window) -> Result<Option<Arc<Scene>>> {
        let Some((slot, _)) = lock(&self.0).get(&window.id).cloned() else { return Ok(None) };
        let mut slot = slot.lock().await;
        if slot.as_ref().is_none_or(|watch| watch.memory.is_none()) || window.menu_open() {
            return Ok(None);
        }
        let Some(frame) = finder.frame_now(window).await? else { return Ok(None) };
        let Some(mut watch) = slot.take().filter(|watch| watch.is_of(&frame, window)) else {
            return Ok(None);
        };
        let Some(doubts) = watch.doubts(finder).await? else { return Ok(None) };
        let scene = watch.refresh(&frame, window, &doubts).await?;
        *slot = Some(watch);
        Ok(scene)
    }

    fn slot(&self, id: WindowId) -> Slot {
        let mut slots = lock(&self.0);
        let (slot, used) = slots.entry(id).or_insert_with(|| {
            tokio::spawn(forget_when_idle(Arc::downgrade(&self.0), id));
            (Slot::default(), Instant::now())
        });
        *used = Instant::now();
        let slot = slot.clone();
        if let Some(oldest) = slots
            .iter()
            .min_by_key(|(_, (_, used))| *used)
            .map(|(id, _)| *id)
            .filter(|_| slots.len() > MAX_WATCHED)
        {
            slots.remove(&oldest);
        }
        slot
    }
}

async fn forget_when_idle(slots: Weak<Slots>, id: WindowId) -> Option<()> {
    loop {
        let rest = IDLE.saturating_sub(lock(&*slots.upgrade()?).get(&id)?.1.elapsed());
        if rest.is_zero() {
            return lock(&*slots.upgrade()?).remove(&id).map(drop);
        }
        sleep(rest).await;
    }
}

impl Watch {
    /// `None` where events or pixels cannot be had, and then nothing is remembered.
    async fn start(finder: &Finder, frame: &Frame, window: &Window) -> Option<Self> {
        // A snap may send only some kinds of event.
        if window.app.program.starts_with("/snap/") {
            return None;
        }
        let id = window.id;
        let bounds = window.bounds;
        let repaints =
            finder.display.on_x11(move |server| server.watch_repaints(id, bounds)).await.ok()??;
        let events = finder.bus.listen_to(frame.app.clone(), finder.display.persistent.changes.clone()).await;
        let events = events.ok()?;
        let repaints = Arc::new(Mutex::new(repaints));
        // It may have been painted just now.
        let unsettled = vec![(bounds, Instant::now())];
        Some(Self { app: frame.app.clone(), bounds, events, repaints, memory: None, unsettled })
    }

    fn is_of(&self, frame: &Frame, window: &Window) -> bool {
        Arc::ptr_eq(&self.app, &frame.app) && self.bounds == window.bounds
    }

    /// Collected before anything is read, so that a change during the read counts against the next.
    async fn doubts(&mut self, finder: &Finder) -> Result<Option<Doubts>> {
        let repaints = self.repaints.clone();
        let (nodes, repainted) =
            tokio::join!(self.events.take(), finder.display.run(move |_| lock(&repaints).take()));
        let (Some(nodes), Ok(mut repainted)) = (nodes?, repainted) else { return Ok(None) };
        let now = Instant::now();
        if self.app.toolkit.is_browser() {
            let earlier: Vec<Rect> = self
                .unsettled
                .iter()
                .map(|(area, _)| *area)
                .filter(|area| !repainted.contains(area))
                .collect();
            self.unsettled.retain(|(area, at)| now - *at < PAGE_LAG && !repainted.contains(area));
            self.unsettled.extend(repainted.iter().map(|area| (*area, now)));
            repainted.extend(earlier);
        }
        Ok(Some(Doubts { nodes, repainted }))
    }

    /// `None`, and the memory is gone, if the window has to be read anew.
    async fn refresh(
        &mut self,
        frame: &Frame,
        window: &Window,
        doubts: &Doubts,
    ) -> Result<Option<Arc<Scene>>> {
        if let Some((memory, calibration, read_at)) = self.memory.take()
            && (calibration, &memory.scene().window) == (frame.calibration, window)
            && read_at.elapsed() < MAX_AGE
            && let Some(memory) = memory.refresh(&frame.few_nodes(), doubts).await?
        {
            return Ok(Some(self.memory.insert((memory, calibration, read_at)).0.scene().clone()));
        }
        Ok(None)
    }

    async fn read(&mut self, finder: &Finder, frame: &Frame, window: &Window) -> Result<Option<Arc<Scene>>> {
        let reading =
            async { Memory::read(&finder.all_nodes(frame, window).await?, window, frame.node.clone()).await };
        let memory = frame.app.reading_ahead(&frame.node, Box::pin(reading)).await?;
        let held_still = frame.holds_still().await?;
        self.memory = memory.filter(|_| held_still).map(|memory| (memory, frame.calibration, Instant::now()));
        Ok(self.memory.as_ref().map(|(memory, ..)| memory.scene().clone()))
    }
}
