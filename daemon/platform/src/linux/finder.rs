//! Finds a window's node in its app's tree, and reads from there.

use std::{
    sync::{Arc, Mutex, atomic::Ordering},
    time::Duration,
};

use async_trait::async_trait;
use foreclick_core::{
    Error, Reason, Result,
    desktop::{Window, WindowId},
    geometry::{Point, Rect},
    lock,
    passage::{Reading, cells::CellRange},
    ports::{Diagnosable, ElementFinder, ProbeResult},
    scene::{
        Element, Handle, Role, Scene, State, Warning,
        skim::Skimmed,
        walk::{self, Extent},
    },
    text::quote,
};
use futures_util::{FutureExt, future::try_join_all};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

use super::{
    atspi::{App, Bus, Nodes, Toolkit},
    display::{Display, Framing},
    popups, process,
    watch::Watches,
};
use crate::calibration::Calibration;

const READ_DEADLINE: Duration = Duration::from_secs(15);

/// Beyond this, memory saves no time.
const RECALL_DEADLINE: Duration = Duration::from_millis(250);

/// How long a tree may take to appear or to catch up with its window.
const WAKING: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(30);

/// An app older than this that has no tree is not about to publish one.
const STARTING: Duration = Duration::from_secs(4);

/// How long a browser is given to answer a hit test, which it does in the page's own process.
const PAGE_LAG: Duration = Duration::from_millis(50);

pub struct Finder {
    pub(super) display: Arc<Display>,
    pub(super) bus: Bus,
    watches: Watches,
    /// The last dialog whose node was waited for in vain, as that of Chromium's file chooser is.
    without_a_node: Mutex<Option<(WindowId, Rect)>>,
}

/// A window's node, and how its boxes map onto the screen.
pub struct Frame {
    pub app: Arc<App>,
    pub node: Handle,
    reported: Rect,
    pub calibration: Calibration,
    /// See [`Framing::densities`]. There is at least one.
    pub densities: Vec<f64>,
    /// Some of its menus are known only from its tree.
    pub hides_menus: bool,
    /// The compositor knows of the others.
    lists_popups: bool,
}

enum Search {
    Found(Frame),
    /// The app is there, but none of its nodes fits the window.
    Unmatched,
    Absent,
    /// Chromium, on a compositor that does not list menus. Its tree hides them too, so a click
    /// could go to a menu's item.
    Misleading,
}

impl Search {
    fn found(self) -> Option<Frame> {
        if let Self::Found(frame) = self { Some(frame) } else { None }
    }
}

impl Finder {
    pub fn new(display: Arc<Display>) -> Self {
        Self {
            bus: Bus::new(display.session().cloned()),
            display,
            watches: Watches::default(),
            without_a_node: Mutex::default(),
        }
    }

    pub async fn frame(&self, window: &Window) -> Result<Option<Frame>> {
        Ok(self.search_patiently(window).await?.found())
    }

    async fn search_patiently(&self, window: &Window) -> Result<Search> {
        let patience = Instant::now() + WAKING;
        let mut fresh = false;
        loop {
            let search = self.search(window, fresh).await?;
            let is_waking = match search {
                Search::Found(_) | Search::Misleading => false,
                Search::Unmatched => *lock(&self.without_a_node) != Some((window.id, window.bounds)),
                Search::Absent => process::age(window.process).is_some_and(|age| age < STARTING),
            };
            if !is_waking || Instant::now() >= patience {
                let is_unknown = |app: &Arc<App>| !lock(&app.frames).contains_key(&window.id);
                if is_waking
                    && window.owner.is_some()
                    && self.bus.apps_of(window.process, false).await?.iter().all(is_unknown)
                {
                    *lock(&self.without_a_node) = Some((window.id, window.bounds));
                }
                return Ok(search);
            }
            fresh = true;
            sleep(POLL).await;
        }
    }

    /// Without waiting for a tree that is yet to come.
    pub async fn frame_now(&self, window: &Window) -> Result<Option<Frame>> {
        Ok(self.search(window, false).await?.found())
    }

    async fn framing(&self, window: &Window) -> Result<Framing> {
        let &Window { id, bounds, .. } = window;
        if window.is_unplaced {
            return Ok(Framing::plain(bounds));
        }
        self.display.run(move |system| system.framing(id)).await
    }

    async fn frame_of_page(&self, window: &Window) -> Result<Frame> {
        self.frame(window).await?.ok_or_else(|| Reason::SceneDrift.drift("the page is gone"))
    }

    async fn search(&self, window: &Window, fresh: bool) -> Result<Search> {
        let id = window.id;
        let (apps, framing) =
            tokio::try_join!(self.bus.apps_of(window.process, fresh), self.framing(window))?;
        if framing.hides_menus && apps.iter().any(|app| app.toolkit == Toolkit::Chromium) {
            return Ok(Search::Misleading);
        }
        let actual = [framing.client, framing.with_frame, framing.without_shadow];
        for app in &apps {
            app.is_on_wayland.store(framing.is_wayland, Ordering::Relaxed);
            let measure = async |node: Handle| {
                let reported = app.window_extents(&node).await?;
                let calibration = match Calibration::new(reported, &actual) {
                    None if framing.is_wayland => {
                        self_framed(app, &node, reported, framing.without_shadow).await?
                    }
                    None => framing
                        .densities
                        .iter()
                        .find_map(|density| Calibration::at_density(reported, &actual, *density))
                        .or_else(|| {
                            Calibration::at_any_scale(reported, framing.client)
                                .filter(|_| app.toolkit == Toolkit::Qt)
                        }),
                    fitting => fitting,
                };
                let Some(calibration) = calibration else { return Ok(None) };
                Result::Ok(Some(Frame {
                    app: app.clone(),
                    densities: app.densities(&node, reported, calibration, &framing.densities).await?,
                    node,
                    reported,
                    calibration,
                    // Firefox draws a list that fits in its window as a part of that window.
                    hides_menus: framing.hides_menus || (framing.is_wayland && app.toolkit == Toolkit::Gecko),
                    lists_popups: !framing.hides_menus,
                }))
            };
            let known = lock(&app.frames).get(&id).cloned();
            if let Some(frame) = match known {
                Some(node) => measure(node).await?,
                None => None,
            } {
                return Ok(Search::Found(frame));
            }
            app.wake(&app.root()).await?;
            let nodes = app.children(&app.root()).await?;
            lock(&app.frames).retain(|_, node| nodes.contains(node));
            let fitting = try_join_all(nodes.into_iter().map(measure)).await?.into_iter().flatten().collect();
            if let Some(frame) = choose(fitting, window, &actual).await? {
                app.wake(&frame.node).await?;
                lock(&app.frames).insert(id, frame.node.clone());
                return Ok(Search::Found(frame));
            }
        }
        Ok(if apps.is_empty() { Search::Absent } else { Search::Unmatched })
    }

    async fn read_until_steady(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        let patience = Instant::now() + WAKING;
        loop {
            let frame = match self.search_patiently(window).await? {
                Search::Found(frame) => frame,
                Search::Misleading => return Ok(without_chromiums_tree(window)),
                Search::Unmatched | Search::Absent => return Ok(without_tree(window)),
            };
            let scene = match extent {
                _ if frame.hides_menus => self.read_with_menus(&frame, window, extent).await?,
                Extent::Recent | Extent::Watched => self.watches.read(self, &frame, window, extent).await?,
                _ => self.read_now(&frame, window, extent).await?,
            };
            let is_late = Instant::now() >= patience;
            match scene {
                // A page hears of a new size later than its window.
                Some(scene) if scene.warnings.contains(&Warning::PageNotPlaced) => {
                    if is_late {
                        return Ok(scene);
                    }
                    sleep(POLL).await;
                }
                Some(scene) if !frame.is_waking(&scene, extent) => return Ok(scene),
                Some(scene) if is_late || frame.app.opened.elapsed() >= WAKING => {
                    return Ok(without_page(&scene));
                }
                None if window.minimized => return Ok(without_tree(window)),
                None if is_late && !frame.holds_still().await? => {
                    return Err(Reason::SceneDrift.drift("the window keeps moving"));
                }
                None if is_late => return Ok(without_tree(window)),
                _ => sleep(POLL).await,
            }
        }
    }

    /// `None` if the window's node is gone, or has moved meanwhile.
    pub(super) async fn read_now(
        &self,
        frame: &Frame,
        window: &Window,
        extent: &Extent,
    ) -> Result<Option<Arc<Scene>>> {
        let reading = async {
            let mut nodes =
                if extent.is_partial() { frame.few_nodes() } else { self.all_nodes(frame, window).await? };
            nodes.menus = window.menus.clone();
            walk::read(&nodes, window, frame.node.clone(), &frame.popups(window).await?, extent).await
        };
        let scene = match extent {
            Extent::Whole => frame.app.reading_ahead(&frame.node, Box::pin(reading)).await?,
            _ => reading.await?,
        };
        Ok(if frame.holds_still().await? { scene.map(Arc::new) } else { None })
    }

    /// Any part of the tree may hold a menu that lies over any other, so all of it is read.
    async fn read_with_menus(
        &self,
        frame: &Frame,
        window: &Window,
        extent: &Extent,
    ) -> Result<Option<Arc<Scene>>> {
        let Some(trial) = self.read_now(frame, &popups::with_menus_anywhere(window), &Extent::Whole).await?
        else {
            return Ok(None);
        };
        let (id, menus) = (window.id, popups::menus_in(&trial));
        // Without the compositor's help, only Qt knows where its menus are.
        let hides_menus = frame.app.toolkit != Toolkit::Qt && !frame.lists_popups;
        let is_unplaced = hides_menus && !menus.is_empty();
        let covered = if is_unplaced { vec![window.bounds] } else { menus };
        let menus = self.display.run(move |system| system.note_menus(id, covered)).await?;
        let window = if is_unplaced {
            popups::with_a_menu_nowhere(window)
        } else {
            Window { menus, ..window.clone() }
        };
        // Nothing is remembered of such a window.
        let extent = if matches!(extent, Extent::Recent | Extent::Watched) { &Extent::Whole } else { extent };
        let is_as_good = matches!(extent, Extent::Whole)
            && !window.menu_open()
            && !trial.elements().iter().any(|it| it.is(State::InPopup));
        let scene = if is_as_good { Some(trial) } else { self.read_now(frame, &window, extent).await? };
        Ok(scene.map(|scene| {
            let mut scene = scene.with_each(Element::clone);
            scene.window = Window { hides_menus, ..window };
            if is_unplaced {
                scene.warnings.push(Warning::PopupNotPlaced);
            }
            Arc::new(scene)
        }))
    }

    pub(super) async fn all_nodes<'a>(&self, frame: &'a Frame, window: &Window) -> Result<Nodes<'a>> {
        let display = self.display.clone();
        // The cells under an open menu would look empty.
        let window = Window { menus: Vec::new(), ..window.clone() };
        let picture = async move {
            display.on_x11(move |server| server.capture(&window)).await.ok().flatten().map(Arc::new)
        };
        frame.few_nodes().for_a_whole_window(picture.boxed().shared()).await
    }
}

/// For a Wayland window that draws its own frame. `actual` has that frame, and no shadow.
async fn self_framed(app: &App, node: &Handle, reported: Rect, actual: Rect) -> Result<Option<Calibration>> {
    if app.toolkit == Toolkit::Qt {
        return Ok(Calibration::below_a_title_bar(reported, actual));
    }
    // GTK 3 counts an uneven shadow, and its children fill the rest.
    let parts =
        try_join_all(app.children(node).await?.iter().take(8).map(|child| app.extents(child))).await?;
    let filled = parts.into_iter().filter(|part| !part.is_empty()).reduce(Rect::joined);
    Ok(filled.and_then(|filled| Calibration::new(filled, &[actual])))
}

/// Among nodes of the window's size, the only one that also has its place, its title or its focus.
/// With no single answer there is none: one window's controls must never be taken for another's.
async fn choose(mut frames: Vec<Frame>, window: &Window, actual: &[Rect]) -> Result<Option<Frame>> {
    let mut scores = Vec::new();
    for frame in &frames {
        let (name, is_active) =
            tokio::try_join!(frame.app.name(&frame.node), frame.app.is_active(&frame.node))?;
        let is_anothers =
            lock(&frame.app.frames).iter().any(|(id, node)| *node == frame.node && *id != window.id);
        scores.push((
            !is_anothers,
            actual.contains(&frame.reported),
            name.as_ref() == Some(&window.title),
            is_active == window.focused,
        ));
    }
    let best = scores.iter().max().copied();
    let winners: Vec<usize> = (0..frames.len()).filter(|index| Some(scores[*index]) == best).collect();
    Ok(match winners[..] {
        [only] => Some(frames.swap_remove(only)),
        _ => None,
    })
}

impl Frame {
    pub(super) fn few_nodes(&self) -> Nodes<'_> {
        Nodes::few(&self.app, self.calibration, &self.densities)
    }

    pub(super) async fn popups(&self, window: &Window) -> Result<Vec<Handle>> {
        let mut popups = Vec::new();
        if window.menu_open() {
            for node in self.app.children(&self.app.root()).await? {
                if self.app.is_popup(&node).await? || self.is_chromiums_menu(&node, window).await? {
                    popups.push(node);
                }
            }
        }
        Ok(popups)
    }

    /// Chromium calls its menus frames, and so they are known only by their place.
    async fn is_chromiums_menu(&self, node: &Handle, window: &Window) -> Result<bool> {
        if self.app.toolkit != Toolkit::Chromium || *node == self.node {
            return Ok(false);
        }
        let (reported, count) = tokio::try_join!(self.app.extents(node), self.app.child_count(node))?;
        let own = self.calibration.to_screen(reported);
        Ok(count > 0 && window.menus.iter().any(|menu| menu.grown(1).holds(own) && own.grown(1).holds(*menu)))
    }

    /// Boxes read while the app was learning of a move would be off by that move.
    pub(super) async fn holds_still(&self) -> Result<bool> {
        Ok(self.app.window_extents(&self.node).await? == self.reported)
    }

    /// A browser that has just been woken has no page in its tree yet, or no box for it.
    fn is_waking(&self, scene: &Scene, extent: &Extent) -> bool {
        let mut pages = scene.elements().iter().filter(|element| element.role == Role::Document).peekable();
        // A window without a page, such as a dialog, looks the same as one whose page is yet to come.
        let may_have_one = pages.peek().is_some() || self.app.opened.elapsed() < WAKING;
        let is_read = |page: &Element| page.value.as_ref().is_some_and(|address| !address.is_empty());
        !extent.is_partial()
            && match self.app.toolkit {
                Toolkit::Chromium => may_have_one && !pages.any(is_read),
                Toolkit::Gecko => {
                    self.app.opened.elapsed() < WAKING && pages.any(|page| page.visible.is_empty())
                }
                _ => false,
            }
    }
}

fn too_slow(window: &Window, hint: &str) -> Error {
    let cause = format!("reading {} took more than {} s", window.describe(), READ_DEADLINE.as_secs());
    Reason::AppUnresponsive.error(cause, hint)
}

fn without_page(scene: &Scene) -> Arc<Scene> {
    let mut scene = scene.with_each(Element::clone);
    if scene.elements().iter().any(|element| element.role == Role::Document) {
        scene.warnings.push(Warning::PageNotPublished);
    }
    Arc::new(scene)
}

fn without_tree(window: &Window) -> Arc<Scene> {
    let why = if window.minimized {
        "the window is minimised, so its controls cannot be read; restore it".to_owned()
    } else {
        let cure = match process::library_among(window.process.pid, &["libgtk-x11-2.0", "libjvm"]) {
            Some("libjvm") => {
                "install libatk-wrapper-java, and restart it with JAVA_TOOL_OPTIONS='-Xbootclasspath/a:/usr/share/java/java-atk-wrapper.jar -Djavax.accessibility.assistive_technologies=org.GNOME.Accessibility.AtkWrapper'"
            }
            Some(_) => {
                "install libgail-common and libatk-adaptor, and launch it through Foreclick or with GTK_MODULES=gail:atk-bridge"
            }
            None => "if it is a Qt app or a browser, run `foreclick setup` and restart it",
        };
        format!("{} publishes no accessibility tree for this window; {cure}", quote(&window.app.name))
    };
    Arc::new(Scene::without_tree(window.clone(), why))
}

fn without_chromiums_tree(window: &Window) -> Arc<Scene> {
    let why = format!(
        "on sway the accessibility tree of {} is not used, since it hides what covers a control; restart it with `--ozone-platform=x11`",
        quote(&window.app.name)
    );
    Arc::new(Scene::without_tree(window.clone(), why))
}

#[async_trait]
impl Diagnosable for Finder {
    async fn diagnose(&self) -> Result<String> {
        self.bus.describe().await
    }
}

#[async_trait]
impl ElementFinder for Finder {
    async fn read(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        timeout(READ_DEADLINE, self.read_until_steady(window, extent))
            .await
            .unwrap_or_else(|_| Err(too_slow(window, "Try again when the app is less busy.")))
    }

    async fn recall(&self, window: &Window) -> Result<Option<Arc<Scene>>> {
        timeout(RECALL_DEADLINE, self.watches.recall(self, window)).await.unwrap_or(Ok(None))
    }

    async fn read_whole(
        &self,
        window: &Window,
        element: &Element,
        cells: Option<&CellRange>,
    ) -> Result<Option<Reading>> {
        let Some(frame) = self.frame(window).await? else { return Ok(None) };
        let reading = timeout(READ_DEADLINE, frame.app.read_whole(&element.handle, cells)).await;
        reading
            .unwrap_or_else(|_| {
                Err(too_slow(window, "Read a part of it, or try again when the app is less busy."))
            })
            .map(Some)
    }

    async fn skim(&self, window: &Window, page: &Handle) -> Result<Option<Vec<Skimmed>>> {
        let Some(frame) = self.frame(window).await? else { return Ok(None) };
        timeout(READ_DEADLINE, frame.app.skim(page)).await.unwrap_or(Ok(None))
    }

    async fn options(&self, window: &Window, opener: &Element) -> Result<Vec<String>> {
        let Some(Frame { app, .. }) = self.frame(window).await? else { return Ok(Vec::new()) };
        let listing = async {
            match opener.role {
                Role::ComboBox => app.options(&opener.handle).await,
                _ => app.menu_items(&opener.handle).await,
            }
        };
        timeout(READ_DEADLINE, listing).await.unwrap_or(Ok(Vec::new()))
    }

    async fn must_scroll(&self, window: &Window, element: &Element) -> Result<bool> {
        let Some(frame) = self.frame(window).await? else { return Ok(false) };
        frame.app.is_a_writers_document(&element.handle).await
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.display.persistent.changes.subscribe()
    }

    /// Chromium answers a hit test with a guess, and passes it on to the page's process. That process
    /// then sends what it was holding back, and the true answer for the next call.
    async fn catch_up_with_page(&self, window: &Window, page: &Handle, point: Point) -> Result<()> {
        self.frame_of_page(window).await?.hit_test(page, point).await?;
        sleep(PAGE_LAG).await;
        Ok(())
    }

    async fn obstacle(&self, page: &Handle, probed: &ProbeResult) -> Result<Option<String>> {
        self.frame_of_page(&probed.window).await?.obstacle(page, probed).await
    }
}
