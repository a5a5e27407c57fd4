//! Reads a window from a [`Tree`], one node's children at a time, and only where they could show.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use foreclick_core::{
    Reason, Result,
    desktop::{Process, Window},
    geometry::{Point, Rect},
    lock,
    passage::{Passage, Reading as WholeText, cells::CellRange},
    ports::{Diagnosable, ElementFinder, ProbeResult},
    scene::{
        Element, Handle, Role, Scene, State, Warning,
        walk::{self, Extent, Node, NodeSource, Scope},
    },
    text::quote,
};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

use super::{MAX_TEXT_UNITS, MAX_VALUE_UNITS, Roots, Tree, blocking, worker::Worker};

const READ_DEADLINE: Duration = Duration::from_secs(15);

const POLL: Duration = Duration::from_millis(50);

/// How long a browser is given to answer a hit test, which it does in the page's own process.
const PAGE_LAG: Duration = Duration::from_millis(50);

pub struct Finder<T: Tree> {
    workers: Mutex<HashMap<Process, Arc<Worker<T>>>>,
    stirred: watch::Sender<()>,
    listened_to: Arc<Mutex<HashSet<Process>>>,
}

impl<T: Tree> Default for Finder<T> {
    fn default() -> Self {
        Self { workers: Mutex::default(), stirred: watch::Sender::new(()), listened_to: Arc::default() }
    }
}

/// One read. Nothing in it outlasts that read.
struct Reading<'a, T: Tree> {
    worker: &'a Worker<T>,
    /// Those that came with their parent, and are yet to be asked for.
    nodes: Mutex<HashMap<Handle, Node>>,
    frame: Handle,
    menu_bar: Option<Handle>,
    popups: Vec<Handle>,
    wants_all: bool,
}

/// What is inside these is not a control of its own.
fn is_a_leaf(node: &Node) -> bool {
    use Role::*;
    matches!(node.role, Separator | ScrollBar | ProgressBar | Slider | Image | DockItem)
        || (matches!(node.role, CheckBox | RadioButton) && !node.name.is_empty())
        || node.states.has(State::Password)
}

/// A browser that is still waking has no page, or one with nothing in it.
fn has_a_page(scene: &Scene) -> bool {
    let is_blank =
        |page: &Element| page.value.as_deref().is_some_and(|address| address.starts_with("about:"));
    scene.elements().iter().any(|it| it.is_a_page() && (scene.subtree(it).len() > 1 || is_blank(it)))
}

#[async_trait]
impl<T: Tree> NodeSource for Reading<'_, T> {
    async fn node(&self, handle: &Handle, scope: Scope) -> Result<Option<Node>> {
        let Some(mut node) = lock(&self.nodes).remove(handle) else { return Ok(None) };
        node.floats = self.menu_bar.as_ref() == Some(handle);
        let is_away = node.states.has(State::Offscreen)
            || (!node.bounds.is_empty() && node.bounds.intersection(scope.view).is_empty());
        if is_away && !(scope.even_offscreen || node.floats || *handle == self.frame) {
            return Ok(None);
        }
        if node.states.has(State::Focused) && node.states.has(State::Editable) && node.value.is_some() {
            let text = self.worker.text(handle, MAX_VALUE_UNITS).await?;
            node.selection = text.and_then(|text| text.as_field().selection);
        }
        if is_a_leaf(&node) {
            return Ok(Some(node));
        }
        let (parent, wants_all) = (handle.clone(), self.wants_all);
        let listing = self.worker.run(move |opened| {
            let children = opened.tree.children(&opened.item(&parent)?, wants_all)?;
            Ok((
                children.found.into_iter().map(|child| opened.name(child)).collect::<Vec<_>>(),
                children.withheld,
            ))
        });
        let (mut children, withheld) = listing.await?;
        // An open menu is read once, as a popup, even if the app also lists it elsewhere.
        children.retain(|(child, _)| !self.popups.contains(child));
        node.children = children.iter().map(|(child, _)| child.clone()).collect();
        node.children.extend(self.menu_bar.clone().filter(|_| *handle == self.frame));
        node.children_withheld = withheld;
        lock(&self.nodes).extend(children);
        Ok(Some(node))
    }

    async fn bounds(&self, handle: &Handle, _: Scope) -> Result<Rect> {
        Ok(lock(&self.nodes).get(handle).map(|node| node.bounds).unwrap_or_default())
    }
}

impl<T: Tree> Finder<T> {
    pub(super) fn worker(&self, window: &Window) -> Result<Arc<Worker<T>>> {
        let mut workers = lock(&self.workers);
        if let Some(worker) = workers.get(&window.process) {
            return Ok(worker.clone());
        }
        workers.retain(|process, _| T::is_running(*process));
        let worker = Arc::new(Worker::start(window.clone())?);
        workers.insert(window.process, worker.clone());
        Ok(worker)
    }

    /// Events cost the app time, so they are asked for only while something waits.
    fn listen_to(&self, process: Process) {
        if !self.stirred.is_closed() && lock(&self.listened_to).insert(process) {
            let (stirred, listened_to) = (self.stirred.clone(), self.listened_to.clone());
            std::thread::spawn(move || {
                T::listen(process, &stirred);
                lock(&listened_to).remove(&process);
            });
        }
    }

    /// With whether the app is a browser. `None` if there is no tree.
    async fn read_once(
        worker: &Worker<T>,
        window: &Window,
        extent: &Extent,
    ) -> Result<Option<(Scene, bool)>> {
        let own = window.clone();
        let roots = worker.run(move |opened| {
            Ok(opened.tree.roots(&own)?.map(|Roots { frame, menu_bar, popups, wakes_slowly }| {
                let popups: Vec<_> = popups.into_iter().map(|popup| opened.name(popup)).collect();
                (opened.name(frame), menu_bar.map(|bar| opened.name(bar)), popups, wakes_slowly)
            }))
        });
        let Some((frame, menu_bar, mut popups, wakes_slowly)) = roots.await? else { return Ok(None) };
        // The window server's word on where a menu is outranks the app's.
        popups.retain_mut(|(_, popup)| {
            let place =
                window.menus.iter().map(|menu| menu.intersection(popup.bounds)).max_by_key(|it| it.area());
            popup.bounds = place.unwrap_or_default();
            !popup.bounds.is_empty()
        });
        let reading = Reading {
            worker,
            frame: frame.0.clone(),
            menu_bar: menu_bar.as_ref().map(|(bar, _)| bar.clone()),
            popups: popups.iter().map(|(popup, _)| popup.clone()).collect(),
            nodes: Mutex::new(popups.into_iter().chain(menu_bar).chain([frame]).collect()),
            wants_all: extent.goes_out_of_view(),
        };
        let scene = walk::read(&reading, window, reading.frame.clone(), &reading.popups, extent).await?;
        Ok(scene.map(|scene| (scene, wakes_slowly)))
    }

    async fn read_awake(&self, window: &Window, extent: &Extent) -> Result<Scene> {
        let without_tree = |why: String| Ok(Scene::without_tree(window.clone(), why));
        if window.minimized {
            return without_tree(
                "the window is minimised, so its controls cannot be read; restore it".to_owned(),
            );
        }
        let worker = self.worker(window)?;
        let state = (window.id, window.focused);
        // One that is covered never wakes, and is raised for an action.
        let patience = if window.focused { T::WAKING } else { T::WAKING / 2 };
        let (began, mut is_renewed) = (Instant::now(), false);
        loop {
            let Some((mut scene, wakes_slowly)) = Self::read_once(&worker, window, extent).await? else {
                return without_tree(format!(
                    "{} publishes no accessibility tree for this window",
                    quote(&window.app.name)
                ));
            };
            // A browser's dialogs have no page.
            let is_a_dialog = window.owner.is_some() || window.modal || scene.root().role == Role::Dialog;
            if !wakes_slowly || is_a_dialog || extent.is_partial() {
                return Ok(scene);
            }
            if has_a_page(&scene) {
                lock(&worker.pageless).retain(|(id, _)| *id != window.id);
                return Ok(scene);
            }
            let is_known = lock(&worker.pageless).contains(&state);
            if is_renewed && (is_known || began.elapsed() >= patience) {
                lock(&worker.pageless).extend((!is_known).then_some(state));
                scene.warnings.push(Warning::PageNotPublished);
                return Ok(scene);
            }
            if !is_renewed && (is_known || began.elapsed() >= patience / 2) {
                let renewing = worker.run(|opened| {
                    opened.tree.renew();
                    Ok(())
                });
                renewing.await?;
                is_renewed = true;
            }
            sleep(POLL).await;
        }
    }

    /// Those of the elements at the point that have been read, innermost first.
    async fn hit_test(&self, window: &Window, point: Point) -> Result<Vec<Handle>> {
        let worker = self.worker(window)?;
        worker
            .run(move |opened| {
                Ok(opened.tree.lineage_at(point)?.iter().filter_map(|item| opened.handle(item)).collect())
            })
            .await
    }
}

#[async_trait]
impl<T: Tree> Diagnosable for Finder<T> {
    async fn diagnose(&self) -> Result<String> {
        blocking(T::diagnose).await
    }
}

#[async_trait]
impl<T: Tree> ElementFinder for Finder<T> {
    async fn read(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        self.listen_to(window.process);
        let read = timeout(READ_DEADLINE, self.read_awake(window, extent)).await.map_err(|_| {
            let cause = format!("reading {} took more than {} s", window.describe(), READ_DEADLINE.as_secs());
            Reason::AppUnresponsive.error(cause, "Try again when the app is less busy.")
        });
        read?.map(Arc::new)
    }

    /// The scene has all but the end of a long field.
    async fn read_whole(
        &self,
        window: &Window,
        element: &Element,
        cells: Option<&CellRange>,
    ) -> Result<Option<WholeText>> {
        if cells.is_some() || !element.is(State::Truncated) {
            return Ok(None);
        }
        let Some(text) = self.worker(window)?.text(&element.handle, MAX_TEXT_UNITS).await? else {
            return Ok(None);
        };
        let mut warnings = Vec::new();
        if text.units.len() >= MAX_TEXT_UNITS {
            warnings.push(format!("only the first {MAX_TEXT_UNITS} characters are read; open a part of it"));
        }
        Ok(Some(WholeText { passage: Passage::paragraph(text.text()), warnings }))
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.stirred.subscribe()
    }

    /// Chromium answers a hit test with a guess, and has the true answer for the next.
    async fn catch_up_with_page(&self, window: &Window, _: &Handle, point: Point) -> Result<()> {
        self.hit_test(window, point).await?;
        sleep(PAGE_LAG).await;
        Ok(())
    }

    async fn obstacle(&self, _: &Handle, probed: &ProbeResult) -> Result<Option<String>> {
        let (target, hits) = (&probed.element, self.hit_test(&probed.window, probed.point).await?);
        // Plain text, and what is drawn on a canvas, is hit as the element around it.
        let is_plain = target.fingerprint.is_some() || !target.role.is_actionable();
        let is_hit = hits.contains(&target.handle) || (is_plain && hits.first() == target.parent.as_ref());
        Ok((!is_hit).then(|| "something else on the page".to_owned()))
    }
}
