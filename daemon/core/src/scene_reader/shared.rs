//! Lets callers who ask for the same window at once share one reading of it.
//!
//! An app answers one call at a time, so ten walks side by side each take ten times as long, and ten
//! times the memory.

use std::{
    mem::{Discriminant, discriminant},
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU64, Ordering},
    },
};

use crate::{
    Result,
    desktop::Window,
    lock,
    ports::ElementFinder,
    scene::{Scene, walk::Extent},
};

/// The callers who are waiting for one window. It lasts only as long as they do.
struct Queue {
    window: Window,
    extent: Discriminant<Extent>,
    arrivals: AtomicU64,
    latest: tokio::sync::Mutex<Option<Reading>>,
}

struct Reading {
    /// How many callers had arrived when it began.
    arrivals: u64,
    scene: Result<Arc<Scene>>,
}

#[derive(Default)]
pub(crate) struct SharedReads(Mutex<Vec<Weak<Queue>>>);

impl SharedReads {
    /// A reading that began after this call did, so it is as fresh as one of the caller's own.
    pub async fn read(
        &self,
        finder: &dyn ElementFinder,
        window: &Window,
        extent: &Extent,
    ) -> Result<Arc<Scene>> {
        if matches!(extent, Extent::Around { .. } | Extent::Also { .. }) {
            return finder.read(window, extent).await;
        }
        let queue = self.queue_for(window, extent);
        let arrived_before = queue.arrivals.fetch_add(1, Ordering::SeqCst);
        let mut latest = queue.latest.lock().await;
        if let Some(reading) = &*latest
            && reading.arrivals > arrived_before
        {
            return reading.scene.clone();
        }
        *latest = None;
        let arrivals = queue.arrivals.load(Ordering::SeqCst);
        let scene = finder.read(window, extent).await;
        latest.insert(Reading { arrivals, scene }).scene.clone()
    }

    fn queue_for(&self, window: &Window, extent: &Extent) -> Arc<Queue> {
        let extent = discriminant(extent);
        let mut queues = lock(&self.0);
        queues.retain(|queue| queue.strong_count() > 0);
        let mut live = queues.iter().filter_map(Weak::upgrade);
        if let Some(queue) = live.find(|queue| queue.extent == extent && queue.window == *window) {
            return queue;
        }
        let queue = Arc::new(Queue {
            window: window.clone(),
            extent,
            arrivals: 0.into(),
            latest: Default::default(),
        });
        queues.push(Arc::downgrade(&queue));
        queue
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures_util::future::join_all;
    use tokio::time::{sleep, timeout};

    use super::*;
    use crate::testing::{FakeDesktop, window};

    fn slow_desktop() -> FakeDesktop {
        let desktop = FakeDesktop::new("window 0 0 400 300");
        *lock(&desktop.latency) = Duration::from_millis(100);
        desktop
    }

    #[tokio::test(start_paused = true)]
    async fn callers_share_only_a_reading_that_began_after_they_asked() {
        let (desktop, shared, window) = (slow_desktop(), SharedReads::default(), window(1, "editor"));
        let read_at = async |millis| {
            sleep(Duration::from_millis(millis)).await;
            shared.read(&desktop, &window, &Extent::Whole).await.unwrap()
        };
        let scenes = join_all([0, 10, 90, 110].map(read_at)).await;
        let is_shared: Vec<bool> = scenes.windows(2).map(|pair| Arc::ptr_eq(&pair[0], &pair[1])).collect();
        assert_eq!(is_shared, [false, true, false]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_caller_who_gives_up_leaves_the_reading_to_the_next() {
        let (desktop, shared, window) = (slow_desktop(), SharedReads::default(), window(1, "editor"));
        let read = || shared.read(&desktop, &window, &Extent::Whole);
        let (impatient, patient) = tokio::join!(timeout(Duration::from_millis(50), read()), read());
        assert!(impatient.is_err() && patient.is_ok());
    }
}
