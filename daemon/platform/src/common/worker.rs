//! A thread for each app, so that one that is frozen holds up no other. Its elements never leave that thread.

use std::{
    collections::HashMap,
    sync::{
        atomic::{AtomicU64, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use foreclick_core::{
    Error, Reason, Result,
    desktop::{Window, WindowId},
    scene::{Handle, walk::Node},
};
use tokio::{
    sync::{Mutex, oneshot},
    time::timeout,
};

use super::{Found, RawText, Tree, WORK_DEADLINE, unresponsive};

/// As long as a session can last.
const REMEMBERED_FOR: Duration = Duration::from_secs(3_600);
const MAX_REMEMBERED: usize = 60_000;

pub struct Opened<T: Tree> {
    pub tree: T,
    handles: HashMap<T::Item, Handle>,
    items: HashMap<Handle, (T::Item, Instant)>,
}

impl<T: Tree> Opened<T> {
    /// An element keeps its handle, and no other ever gets it.
    pub fn name(&mut self, Found { item, node }: Found<T::Item>) -> (Handle, Node) {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        if self.items.len() >= MAX_REMEMBERED {
            let mut ages: Vec<Instant> = self.items.values().map(|(_, seen)| *seen).collect();
            let median = *ages.select_nth_unstable(MAX_REMEMBERED / 2).1;
            self.items.retain(|_, (_, seen)| *seen > median);
            self.handles.retain(|_, handle| self.items.contains_key(handle));
        }
        let new =
            || Handle(format!("{}/{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed)).into());
        let handle = self.handles.entry(item.clone()).or_insert_with(new).clone();
        self.items.insert(handle.clone(), (item, Instant::now()));
        (handle, node)
    }

    pub fn handle(&self, item: &T::Item) -> Option<Handle> {
        self.handles.get(item).cloned()
    }

    pub fn item(&self, handle: &Handle) -> Result<T::Item> {
        let known = self.items.get(handle).map(|(item, _)| item.clone());
        known.ok_or_else(|| Reason::SceneDrift.drift("the control is gone"))
    }
}

type Job<T> = Box<dyn FnOnce(Result<&mut Opened<T>>) + Send>;

/// Dropping it ends the thread.
pub struct Worker<T: Tree> {
    /// Locked for a whole job, so that a deadline does not count the wait for others.
    jobs: Mutex<mpsc::Sender<Job<T>>>,
    /// The windows whose page did not come, with whether they had the focus then. Those are not waited for again.
    pub pageless: std::sync::Mutex<Vec<(WindowId, bool)>>,
}

impl<T: Tree> Worker<T> {
    pub fn start(window: Window) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        thread::Builder::new()
            .name("tree".to_owned())
            .spawn(move || Self::serve(&window, &queue))
            .map_err(Error::internal)?;
        Ok(Self { jobs: Mutex::new(jobs), pageless: Default::default() })
    }

    fn serve(window: &Window, queue: &mpsc::Receiver<Job<T>>) {
        let mut opened: Option<Opened<T>> = None;
        loop {
            match (queue.recv_timeout(REMEMBERED_FOR), &mut opened) {
                (Ok(job), Some(opened)) => job(Ok(opened)),
                (Ok(job), None) => job(T::open(window).map(|tree| {
                    opened.insert(Opened { tree, handles: HashMap::new(), items: HashMap::new() })
                })),
                (Err(RecvTimeoutError::Timeout), _) => opened = None,
                (Err(RecvTimeoutError::Disconnected), _) => return,
            }
        }
    }

    pub async fn text(&self, field: &Handle, most: usize) -> Result<Option<RawText>> {
        let field = field.clone();
        self.run(move |opened| opened.tree.text(&opened.item(&field)?, most)).await
    }

    pub async fn run<R: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Opened<T>) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let (jobs, (reply, answer)) = (self.jobs.lock().await, oneshot::channel());
        let job: Job<T> = Box::new(move |opened| {
            // Work that was given up on must not be done late.
            if !reply.is_closed() {
                let _ = reply.send(opened.and_then(work));
            }
        });
        jobs.send(job).map_err(Error::internal)?;
        timeout(WORK_DEADLINE, answer).await.map_err(|_| unresponsive())?.map_err(Error::internal)?
    }
}
