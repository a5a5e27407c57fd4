//! What the core needs from the world, apart from the drivers that change the desktop.
//! Where a platform lacks something, its adapter returns
//! `unsupported` with the cause; it never pretends.

use std::{net::SocketAddr, sync::Arc};

use async_trait::async_trait;
use tokio::{
    sync::{mpsc, watch},
    time::Instant,
};

use crate::{
    Result,
    apps::{ExportKind, ExportedCommand, installed::Installed, survey::Scripting},
    audit::Entry,
    chord::Chord,
    config::{Config, ConfigFile, Icon, KeyCommand, Language},
    crypto::Key,
    desktop::{Ancestry, App, AppInstance, Desktop, Process, Surface, Window},
    geometry::{Point, Rect},
    grant::{Grant, StandingAnswer},
    image::Image,
    job::{Progress, RowResult},
    passage::{Reading, cells::CellRange},
    scene::{Element, Handle, Role, Scene, skim::Skimmed, walk::Extent},
    time::Timestamp,
};

/// The variables that lead a program to a desktop. `None` for one that must be unset.
pub type Environment = std::collections::BTreeMap<String, Option<String>>;

/// The wall clock, as it is set.
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}

/// A port that can be out of order.
#[async_trait]
pub trait Diagnosable: Send + Sync {
    /// What works, in a few words, or the error that using it would give.
    async fn diagnose(&self) -> Result<String>;
}

#[async_trait]
pub trait FocusProbe: Diagnosable {
    async fn desktop(&self) -> Result<Desktop>;

    /// What a click would land on. The overlay lets clicks through, so it is never the answer.
    async fn surface_at(&self, point: Point) -> Result<Surface>;

    /// Whether some popup holds the pointer, so that a click outside it would only close it.
    async fn is_pointer_grabbed(&self) -> Result<bool> {
        Ok(false)
    }

    /// Whether this window's lists do the same, though nothing is seen to hold it.
    async fn do_lists_take_a_click(&self, _window: &Window) -> Result<bool> {
        Ok(false)
    }

    /// The process, its parent, and so on.
    fn ancestry(&self, pid: u32) -> Ancestry;

    async fn current_focus(&self) -> Result<Option<Window>> {
        Ok(self.desktop().await?.focused().cloned())
    }

    /// The single probe before input. Nothing in it comes from a cache.
    async fn validate_execution_binding(&self, binding: &dyn ExecutionBinding) -> Result<ProbeResult> {
        binding.validate().await
    }
}

/// What was approved, with the core's own check that it still holds.
#[async_trait]
pub trait ExecutionBinding: Sync {
    async fn validate(&self) -> Result<ProbeResult>;
}

/// A control as a probe has just found it.
#[derive(Clone, Debug)]
pub struct ProbeResult {
    pub window: Window,
    pub element: Element,
    /// Where to click.
    pub point: Point,
    /// For the wheel: the bar that is there.
    pub scroll_bar: Option<Handle>,
    /// A page's open popup has the focus. When it closes, the page may move the focus to its button a moment later.
    pub is_beside_a_popup: bool,
}

#[async_trait]
pub trait ElementFinder: Diagnosable {
    /// Reads the window now, within a deadline. Boxes are in screen pixels.
    async fn read(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>>;

    /// The window as it is remembered, once what has been repainted or told of has been asked about again. `None` if it
    /// is not watched, or would have to be read anew.
    async fn recall(&self, _window: &Window) -> Result<Option<Arc<Scene>>> {
        Ok(None)
    }

    /// All the text of a document, a field, a list or a table, or these `cells` of a spreadsheet. `None` where
    /// the system can tell no more than a scene does.
    async fn read_whole(
        &self,
        _window: &Window,
        _element: &Element,
        _cells: Option<&CellRange>,
    ) -> Result<Option<Reading>> {
        Ok(None)
    }

    /// The words of all of a page. `None` where that would be no quicker than reading it.
    async fn skim(&self, _window: &Window, _page: &Handle) -> Result<Option<Vec<Skimmed>>> {
        Ok(None)
    }

    /// The labels of all that a closed drop-down or menu offers, or none where the app does not tell.
    async fn options(&self, _window: &Window, _opener: &Element) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Whether the app tells all of that text only as it is scrolled through.
    async fn must_scroll(&self, _window: &Window, _element: &Element) -> Result<bool> {
        Ok(false)
    }

    /// Changes whenever a window has come or gone, or one that was read as [`Extent::Recent`] may have changed.
    fn changes(&self) -> watch::Receiver<()>;

    /// A browser learns of changes to a page late. This returns once the tree has every change that
    /// was on the screen before the call, and [`Self::obstacle`] can answer for `point`.
    async fn catch_up_with_page(&self, window: &Window, page: &Handle, point: Point) -> Result<()>;

    /// Asks the browser what is at the probed point, and describes it unless it is the target.
    async fn obstacle(&self, page: &Handle, probed: &ProbeResult) -> Result<Option<String>>;
}

/// What is to be done with the clipboard.
pub enum ClipboardUse {
    Read,
    Set(String),
}

#[async_trait]
pub trait Camera: Send + Sync {
    /// The window with its open menus, and never a pixel of anything else, even where that covers it.
    async fn capture(&self, window: &Window) -> Result<Image>;

    /// What that picture has of `area`, and perhaps more.
    async fn capture_part(&self, window: &Window, _area: Rect) -> Result<Image> {
        self.capture(window).await
    }

    /// It can only take the whole screen, so the gate has to put the overlay away for each picture.
    fn sees_the_overlay(&self) -> bool {
        false
    }
}

/// Something that was seen in a picture.
#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    pub role: Role,
    /// A field's value, or anything else's label.
    pub text: String,
    pub bounds: Rect,
    pub confidence: f64,
}

#[async_trait]
pub trait Vision: Diagnosable {
    /// The labels, buttons and fields in the picture, apart from those in the `known` regions.
    async fn read_text(&self, image: Arc<Image>, known: Vec<Rect>) -> Result<Vec<Detection>>;

    async fn find_icon(&self, image: Arc<Image>, icon: &Icon) -> Result<Vec<Detection>>;
}

/// What can be learnt of apps as a whole.
#[async_trait]
pub trait AppCatalog: Send + Sync {
    /// This user's processes, each known by the program that it really runs.
    async fn processes(&self) -> Result<Vec<(Process, App)>>;

    async fn installed(&self) -> Result<Vec<Installed>>;

    /// Fails if its window might open on another desktop than this.
    async fn check_can_launch(&self, _installed: &Installed) -> Result<()> {
        Ok(())
    }

    async fn scripting(&self, app: &AppInstance) -> Result<Scripting>;

    /// How many windows its tree lists. `None` where only reading each can tell.
    async fn accessible_windows(&self, app: &AppInstance) -> Result<Option<usize>>;

    /// Lists its commands as they are now, without opening a menu.
    async fn exported(&self, kind: ExportKind, app: &AppInstance) -> Result<Vec<ExportedCommand>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Candidate,
    Chosen,
    Risky,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    pub bounds: Rect,
    pub tag: String,
    pub tone: Tone,
    /// It is a crosshair on the corner of `bounds`.
    pub is_a_point: bool,
}

impl Outline {
    pub fn around(bounds: Rect, tag: String, tone: Tone) -> Self {
        Self { bounds, tag, tone, is_a_point: false }
    }

    pub fn crosshair(point: Point, tone: Tone) -> Self {
        Self { bounds: point.pixel(), tag: String::new(), tone, is_a_point: true }
    }
}

/// A picture of a target that is on another desktop. Its corner is at 0, 0, and the outlines are measured from there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CloseUp {
    pub image: Image,
    pub outlines: Vec<Outline>,
}

/// The words on the overlay.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Caption {
    pub heading: String,
    pub rows: Vec<(String, String)>,
    pub close_up: Option<CloseUp>,
    pub footer: Vec<String>,
    pub risky: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Highlights {
    pub outlines: Vec<Outline>,
    pub caption: Option<Caption>,
    /// A window that the caption should hide as little of as it can.
    pub keep_clear: Option<Rect>,
}

#[async_trait]
pub trait OverlayDriver: Diagnosable {
    /// Replaces whatever is showing, and returns once it has been painted.
    async fn show_highlights(&self, highlights: Highlights) -> Result<()>;

    async fn clear_highlights(&self) -> Result<()> {
        self.show_highlights(Highlights::default()).await
    }

    /// Another overlay, for the desktop that this environment leads to.
    fn on(&self, environment: &Environment) -> Arc<dyn OverlayDriver>;
}

/// A fresh press of one of the configured chords.
#[derive(Clone, Copy, Debug)]
pub struct KeyPress {
    pub command: KeyCommand,
    /// False if a program made it.
    pub from_hardware: bool,
    pub at: Instant,
}

#[async_trait]
pub trait PersonsKeyboard: Diagnosable {
    /// Keeps exactly these chords from the apps, even from an open menu, and reports their presses.
    async fn take_chords(
        &self,
        chords: Vec<(Chord, KeyCommand)>,
        presses: mpsc::Sender<KeyPress>,
    ) -> Result<()>;

    /// False where no press can be told from a program's. Keys then stop and deny, but say no yes.
    async fn tells_hardware(&self) -> bool {
        true
    }

    /// What the person has done lately, as far as the system tells it.
    async fn recent_input(&self) -> PersonsInput;

    /// Keeps the person's keys, apart from the chords, from every app. False if that cannot be done now.
    async fn hold_keys(&self) -> bool {
        false
    }

    /// Ends that, and types the kept keys into `to`. If there are any and `to` lacks the focus, they stay kept,
    /// and the answer is false.
    async fn release_keys(&self, _to: Option<&Window>) -> bool {
        true
    }

    /// Ends it without them.
    async fn drop_keys(&self) {}
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PersonsInput {
    /// When a key or a click of theirs last reached an app.
    pub last_delivered: Option<Instant>,
    /// When they last typed a key that is being kept.
    pub last_kept: Option<Instant>,
    /// A key is down.
    pub is_holding: bool,
    /// A button of the pointer is.
    pub is_dragging: bool,
}

impl PersonsInput {
    /// When they last pressed something, other than to answer.
    pub fn last_press(self) -> Option<Instant> {
        self.last_delivered.max(self.last_kept)
    }
}

#[async_trait]
pub trait AuditLog: Diagnosable {
    /// Returns once the record would survive a power cut.
    async fn append(&self, entry: Entry) -> Result<()>;

    /// Drops the records from before `cutoff`, keeping the rest verifiable.
    async fn prune(&self, cutoff: Timestamp) -> Result<()>;

    /// Keeps a blanked picture of a session's target for reports, for as long as its records.
    async fn keep_picture(&self, session_id: &str, image: Image) -> Result<()>;
}

/// Where one job's progress outlasts the daemon.
#[async_trait]
pub trait Journal: Send + Sync {
    /// Returns once both would survive a power cut.
    async fn note(&self, progress: Progress, ended: Option<RowResult>) -> Result<()>;
}

/// What the person has set, and what must outlast the daemon.
pub trait Store: Send + Sync {
    /// The saved configuration, the first time and whenever it has changed.
    fn changed_config(&self) -> Option<Result<ConfigFile>>;
    /// The configuration that was last in force. `None` only if this home has never had one.
    fn load_policy(&self) -> Option<Result<Config>>;
    fn save_policy(&self, text: &str) -> Result<()>;
    fn desktop_language(&self) -> Language;
    fn ticket_key(&self) -> Result<Key>;
    /// What each running web control plane is really bound to.
    fn control_planes(&self) -> Result<Vec<SocketAddr>>;
    fn is_stopped(&self) -> bool;
    /// A stop also drops the saved grants, and needs no free disk space.
    fn save_stopped(&self, stopped: bool) -> Result<()>;
    fn load_grants(&self) -> Result<Vec<Grant>>;
    fn save_grants(&self, grants: &[Grant]) -> Result<()>;
    fn load_answers(&self) -> Result<Vec<StandingAnswer>>;
    fn save_answers(&self, answers: &[StandingAnswer]) -> Result<()>;
}
