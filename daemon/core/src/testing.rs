//! A fake for every port.

use std::{
    collections::HashMap,
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
pub use foreclick_model::testing::{Drawing, labelled, scene, window};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, sleep},
};

use crate::{
    Reason, Result,
    apps::{
        ExportCall, ExportKind, ExportedCommand,
        command::{Command, Job, Programs},
        installed::Installed,
        survey::Scripting,
    },
    audit::Entry,
    chord::Chord,
    config::{AppPattern, Config, ConfigFile, Decision, Icon, KeyCommand, Language, Rule},
    crypto::Key,
    desktop::{Ancestry, App, AppInstance, Desktop, Process, Surface, Window, WindowId},
    drivers::*,
    geometry::{Point, Rect},
    grant::{Grant, StandingAnswer},
    image::{Color, Image},
    lock,
    permit::{Gesture, Input, Permit},
    ports::*,
    scene::{Handle, Scene, walk::Extent},
    scene_reader::ReadPorts,
    time::Timestamp,
};

pub fn exported(path: &str) -> ExportedCommand {
    ExportedCommand {
        path: path.split(" > ").map(Into::into).collect(),
        enabled: true,
        address: path.into(),
        ..ExportedCommand::default()
    }
}

pub fn installed(name: &str) -> Installed {
    let program = name.to_lowercase();
    let (app, command) = (window(0, &program).app, vec![program.clone()]);
    Installed {
        id: name.into(),
        name: name.into(),
        app,
        command,
        window_names: vec![program],
        ..Installed::default()
    }
}

pub fn rule(app: &str, decision: Decision) -> Rule {
    Rule {
        app: AppPattern(app.into()),
        decision,
        desktop: None,
        risky: false,
        allow_labels: Vec::new(),
        ask_labels: Vec::new(),
    }
}

/// One app's window with the drawing in it, and every other port besides.
pub struct FakeDesktop {
    pub drawing: Mutex<String>,
    /// What OCR finds.
    pub in_pixels: Mutex<Vec<Detection>>,
    pub windows: Mutex<Vec<Window>>,
    /// The labels of the elements that were acted on.
    pub acted_on: Mutex<Vec<String>>,
    /// Where the pointer was for each of those, and where it was dragged.
    pub points: Mutex<Vec<Point>>,
    pub clipboard: Mutex<Option<String>>,
    pub shown: Mutex<Highlights>,
    pub records: Arc<Mutex<Vec<Entry>>>,
    pub saved_config: Mutex<Option<Result<Config>>>,
    /// The one that was last in force, and each that has been read, by its text.
    pub stored_policy: Mutex<Option<Result<Config>>>,
    configs_read: Mutex<HashMap<String, Config>>,
    pub saved_grants: Mutex<Vec<Grant>>,
    pub saved_answers: Mutex<Vec<StandingAnswer>>,
    pub camera_fault: Mutex<Option<crate::Error>>,
    /// The colour of the whole window.
    pub paint: Mutex<Color>,
    pub is_pointer_grabbed: Mutex<bool>,
    /// The port that fails with this reason. `Internal` makes the input driver panic.
    pub broken: Mutex<Option<Reason>>,
    /// How long each read, record and piece of input takes.
    pub latency: Mutex<Duration>,
    /// What the wall clock showed when the desktop was made.
    pub wall_clock: Mutex<Timestamp>,
    pub planes: Mutex<Vec<SocketAddr>>,
    pub exported: Mutex<Vec<ExportedCommand>>,
    pub installed: Mutex<Vec<Installed>>,
    /// The chords that are taken from the apps.
    pub chords: Mutex<Vec<KeyCommand>>,
    pub persons_input: Mutex<PersonsInput>,
    /// The desktops that have been started for agents.
    pub others: Mutex<Vec<Arc<Self>>>,
    /// What the drawing becomes when the pointer arrives, when the focus does, and when it is acted on.
    pub on_hover: Mutex<Option<String>>,
    pub on_focus: Mutex<Option<String>>,
    pub on_input: Mutex<Option<String>>,
    /// How often a window has been read afresh.
    pub reads: Mutex<usize>,
    /// The drawing as it was at the last watched reading.
    watched: Mutex<Option<String>>,
    keys: Mutex<Option<mpsc::Sender<KeyPress>>>,
    changed: watch::Sender<()>,
    began: Instant,
}

impl FakeDesktop {
    pub fn new(drawing: &str) -> Self {
        Self {
            drawing: Mutex::new(drawing.into()),
            in_pixels: Mutex::default(),
            windows: Mutex::new(vec![Window { focused: true, ..window(1, "editor") }]),
            acted_on: Mutex::default(),
            points: Mutex::default(),
            clipboard: Mutex::default(),
            shown: Mutex::default(),
            records: Arc::default(),
            saved_config: Mutex::default(),
            stored_policy: Mutex::default(),
            configs_read: Mutex::default(),
            saved_grants: Mutex::default(),
            saved_answers: Mutex::default(),
            camera_fault: Mutex::default(),
            paint: Mutex::new([255; 3]),
            is_pointer_grabbed: Mutex::default(),
            broken: Mutex::default(),
            latency: Mutex::default(),
            wall_clock: Mutex::new(Timestamp(1_800_000_000_000)),
            planes: Mutex::default(),
            exported: Mutex::default(),
            installed: Mutex::default(),
            chords: Mutex::default(),
            others: Mutex::default(),
            persons_input: Mutex::default(),
            on_hover: Mutex::default(),
            on_focus: Mutex::default(),
            on_input: Mutex::default(),
            reads: Mutex::default(),
            watched: Mutex::default(),
            keys: Mutex::default(),
            changed: watch::Sender::new(()),
            began: Instant::now(),
        }
    }

    pub(crate) fn read_ports(self: &Arc<Self>) -> ReadPorts {
        ReadPorts {
            focus: self.clone(),
            finder: self.clone(),
            camera: self.clone(),
            vision: self.clone(),
            apps: self.clone(),
            programs: self.clone(),
            reads: Default::default(),
            activity: Default::default(),
        }
    }

    async fn lag(&self) {
        let latency = *lock(&self.latency);
        if !latency.is_zero() {
            sleep(latency).await;
        }
    }

    /// A desktop for agents, which checks its input against the same record.
    pub fn start_another(&self, drawing: &str) -> Arc<Self> {
        let mut other = Self::new(drawing);
        other.records = self.records.clone();
        let other = Arc::new(other);
        lock(&self.others).push(other.clone());
        other
    }

    pub fn ports(self: &Arc<Self>) -> Ports {
        let desktop = DesktopPorts {
            focus: self.clone(),
            finder: self.clone(),
            input: self.clone(),
            keyboard: self.clone(),
            camera: self.clone(),
            vision: self.clone(),
            apps: self.clone(),
            programs: self.clone(),
            clipboard: self.clone(),
        };
        Ports {
            desktop,
            overlay: self.clone(),
            audit: self.clone(),
            store: self.clone(),
            clock: self.clone(),
        }
    }

    pub fn press(&self, command: KeyCommand, from_hardware: bool) {
        lock(&self.keys)
            .as_ref()
            .unwrap()
            .try_send(KeyPress { command, from_hardware, at: Instant::now() })
            .unwrap();
    }

    fn redraw(&self, next: &Mutex<Option<String>>) {
        if let Some(drawing) = lock(next).take() {
            *lock(&self.drawing) = drawing;
        }
    }

    fn works_unless(&self, reason: Reason) -> Result<()> {
        if *lock(&self.broken) == Some(reason) { Err(reason.error("broken", "")) } else { Ok(()) }
    }
}

impl Clock for FakeDesktop {
    fn now(&self) -> Timestamp {
        *lock(&self.wall_clock) + self.began.elapsed()
    }
}

#[async_trait]
impl Diagnosable for FakeDesktop {
    async fn diagnose(&self) -> Result<String> {
        Ok("fake".into())
    }
}

#[async_trait]
impl FocusProbe for FakeDesktop {
    async fn desktop(&self) -> Result<Desktop> {
        self.works_unless(Reason::NoDisplay)?;
        Ok(Desktop { windows: lock(&self.windows).clone() })
    }

    async fn surface_at(&self, _: Point) -> Result<Surface> {
        Ok(Surface::Window(WindowId(1)))
    }

    async fn is_pointer_grabbed(&self) -> Result<bool> {
        Ok(*lock(&self.is_pointer_grabbed))
    }

    fn ancestry(&self, pid: u32) -> Ancestry {
        Ancestry(vec![(pid, "sh".into())])
    }
}

#[async_trait]
impl ElementFinder for FakeDesktop {
    async fn read(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        self.lag().await;
        *lock(&self.reads) += 1;
        let drawing = lock(&self.drawing).clone();
        if matches!(extent, Extent::Watched) {
            *lock(&self.watched) = Some(drawing.clone());
        }
        Ok(Arc::new(Drawing::parse(&drawing).read(window, extent).await))
    }

    async fn recall(&self, window: &Window) -> Result<Option<Arc<Scene>>> {
        let is_unchanged = |it: &String| *it == *lock(&self.drawing);
        let Some(drawing) = lock(&self.watched).clone().filter(is_unchanged) else { return Ok(None) };
        Ok(Some(Arc::new(Drawing::parse(&drawing).read(window, &Extent::Whole).await)))
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    async fn catch_up_with_page(&self, _: &Window, _: &Handle, _: Point) -> Result<()> {
        Ok(())
    }

    async fn obstacle(&self, _: &Handle, _: &ProbeResult) -> Result<Option<String>> {
        Ok(None)
    }
}

#[async_trait]
impl InputDriver for FakeDesktop {
    async fn perform(&self, permit: Permit<Input>) -> Result<()> {
        self.lag().await;
        permit.checkpoint()?;
        self.works_unless(Reason::Internal).expect("the driver breaks");
        match permit.operation() {
            Input::Raise(raised) => {
                lock(&self.windows).iter_mut().for_each(|window| window.focused = window.id == raised.id)
            }
            Input::ScrollTo(..) | Input::ScrollToMiddle(..) => {
                return Err(Reason::Unsupported.error("a drawing does not scroll", ""));
            }
            Input::Gesture(Gesture::Hover, _) => self.redraw(&self.on_hover),
            Input::Gesture(Gesture::Focus, _) if lock(&self.on_focus).is_some() => {
                self.redraw(&self.on_focus)
            }
            Input::Gesture(gesture, probed) => {
                lock(&self.points).push(probed.point);
                self.redraw(&self.on_input);
                let shown = lock(&self.shown);
                assert_eq!(shown.outlines[0].bounds, probed.element.visible, "input without its outline");
                if let Gesture::DragTo(end, via) = gesture {
                    let is_outlined = shown.outlines.iter().any(|it| it.bounds == end.element.visible);
                    assert!(is_outlined, "a drop without its outline");
                    lock(&self.points).extend(via.iter().chain([&end.point]));
                }
                assert!(shown.caption.as_ref().unwrap().footer.is_empty(), "input while a question shows");
                assert!(
                    lock(&self.records).iter().any(|entry| entry.event == "execution_started"),
                    "input off the record"
                );
                lock(&self.acted_on).push(probed.element.label.clone());
            }
        }
        Ok(())
    }
}

#[async_trait]
impl AppCatalog for FakeDesktop {
    async fn processes(&self) -> Result<Vec<(Process, App)>> {
        let tray = window(0, "tray");
        Ok(vec![(tray.process, tray.app)])
    }

    async fn installed(&self) -> Result<Vec<Installed>> {
        Ok(lock(&self.installed).clone())
    }

    async fn scripting(&self, _: &AppInstance) -> Result<Scripting> {
        self.works_unless(Reason::PermissionMissing).map(|()| Scripting::default())
    }

    async fn accessible_windows(&self, _: &AppInstance) -> Result<Option<usize>> {
        Ok(None)
    }

    async fn exported(&self, _: ExportKind, _: &AppInstance) -> Result<Vec<ExportedCommand>> {
        Ok(lock(&self.exported).clone())
    }
}

impl FakeDesktop {
    async fn carry_out(&self, permit: &Permit, label: &str) -> Result<()> {
        self.lag().await;
        permit.checkpoint()?;
        assert!(lock(&self.shown).caption.is_some(), "an action without its caption");
        lock(&self.acted_on).push(label.to_owned());
        Ok(())
    }
}

#[async_trait]
impl AppDriver for FakeDesktop {
    async fn call(&self, permit: Permit<ExportCall>) -> Result<Option<String>> {
        self.carry_out(&permit, permit.operation().export.command.label()).await.map(|()| None)
    }

    async fn launch(&self, permit: Permit<Installed>) -> Result<()> {
        self.carry_out(&permit, &permit.operation().name).await
    }
}

#[async_trait]
impl Clipboard for FakeDesktop {
    async fn perform(&self, permit: Permit<ClipboardUse>) -> Result<Option<String>> {
        self.carry_out(&permit, "clipboard").await?;
        if let ClipboardUse::Set(text) = permit.operation() {
            *lock(&self.clipboard) = Some(text.clone());
        }
        Ok(lock(&self.clipboard).clone())
    }
}

impl Programs for FakeDesktop {
    fn find_program(&self, name: &str) -> Option<PathBuf> {
        ["whoami", "git", "sh"].contains(&name).then(|| Path::new("/bin").join(name))
    }

    fn real_path(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn real_folder(&self, _: &Path) -> Option<PathBuf> {
        None
    }
}

#[async_trait]
impl ProgramRunner for FakeDesktop {
    /// The program is noted by its arguments. It prints nothing, and runs until it is ended.
    async fn start(&self, permit: Permit<Command>) -> Result<Job> {
        self.carry_out(&permit, &permit.operation().request.arguments.join(" ")).await?;
        let (kill_on_drop, killed) = oneshot::channel();
        let (exit, ended) = oneshot::channel();
        tokio::spawn(async move {
            let _ = killed.await;
            let _ = exit.send(137);
        });
        Ok(Job { output: mpsc::channel(1).1, feed: mpsc::channel(1).0, kill_on_drop, ended })
    }
}

#[async_trait]
impl Camera for FakeDesktop {
    async fn capture(&self, window: &Window) -> Result<Image> {
        lock(&self.camera_fault).clone().map_or(Ok(()), Err)?;
        let mut pixels = [*lock(&self.paint)].repeat(window.bounds.area() as usize);
        // A picture of one colour counts as blank.
        pixels[0] = [9; 3];
        Ok(Image::new(window.bounds, pixels).unwrap())
    }
}

#[async_trait]
impl Vision for FakeDesktop {
    async fn read_text(&self, _: Arc<Image>, _: Vec<Rect>) -> Result<Vec<Detection>> {
        Ok(lock(&self.in_pixels).clone())
    }

    async fn find_icon(&self, _: Arc<Image>, _: &Icon) -> Result<Vec<Detection>> {
        Ok(Vec::new())
    }
}

#[async_trait]
impl OverlayDriver for FakeDesktop {
    async fn show_highlights(&self, highlights: Highlights) -> Result<()> {
        self.works_unless(Reason::OverlayUnavailable).map(|()| *lock(&self.shown) = highlights)
    }

    fn on(&self, _: &Environment) -> Arc<dyn OverlayDriver> {
        lock(&self.others).last().unwrap().clone()
    }
}

#[async_trait]
impl PersonsKeyboard for FakeDesktop {
    async fn take_chords(
        &self,
        chords: Vec<(Chord, KeyCommand)>,
        presses: mpsc::Sender<KeyPress>,
    ) -> Result<()> {
        *lock(&self.chords) = chords.into_iter().map(|(_, command)| command).collect();
        *lock(&self.keys) = Some(presses);
        Ok(())
    }

    async fn recent_input(&self) -> PersonsInput {
        *lock(&self.persons_input)
    }
}

#[async_trait]
impl AuditLog for FakeDesktop {
    async fn append(&self, entry: Entry) -> Result<()> {
        self.lag().await;
        self.works_unless(Reason::AuditUnavailable).map(|()| lock(&self.records).push(entry))
    }

    async fn prune(&self, _: Timestamp) -> Result<()> {
        Ok(())
    }

    async fn keep_picture(&self, _: &str, _: Image) -> Result<()> {
        Ok(())
    }
}

impl Store for FakeDesktop {
    fn changed_config(&self) -> Option<Result<ConfigFile>> {
        Some(lock(&self.saved_config).take()?.map(|config| {
            let text = format!("{config:?}");
            lock(&self.configs_read).insert(text.clone(), config.clone());
            ConfigFile { config, text }
        }))
    }

    fn load_policy(&self) -> Option<Result<Config>> {
        lock(&self.stored_policy).clone()
    }

    fn save_policy(&self, text: &str) -> Result<()> {
        *lock(&self.stored_policy) = Some(Ok(lock(&self.configs_read)[text].clone()));
        Ok(())
    }

    fn load_answers(&self) -> Result<Vec<StandingAnswer>> {
        Ok(lock(&self.saved_answers).clone())
    }

    fn save_answers(&self, answers: &[StandingAnswer]) -> Result<()> {
        *lock(&self.saved_answers) = answers.to_vec();
        Ok(())
    }

    fn desktop_language(&self) -> Language {
        Language::English
    }

    fn ticket_key(&self) -> Result<Key> {
        self.works_unless(Reason::SecretMissing).map(|()| Key::new(b"test"))
    }

    fn control_planes(&self) -> Result<Vec<SocketAddr>> {
        Ok(lock(&self.planes).clone())
    }

    fn is_stopped(&self) -> bool {
        false
    }

    fn save_stopped(&self, _: bool) -> Result<()> {
        Ok(())
    }

    fn load_grants(&self) -> Result<Vec<Grant>> {
        Ok(lock(&self.saved_grants).clone())
    }

    fn save_grants(&self, grants: &[Grant]) -> Result<()> {
        *lock(&self.saved_grants) = grants.to_vec();
        Ok(())
    }
}
