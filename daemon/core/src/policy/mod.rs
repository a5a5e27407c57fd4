//! The policy in force: the configuration, the stop and the grants, and the verdict that status and
//! every refusal share.

mod answers;
mod grants;
mod in_force;
mod pictures;
mod verdict;

use std::{
    net::{IpAddr, SocketAddr},
    sync::{Arc, Mutex},
};

use answers::Answers;
use grants::Grants;
use in_force::InForce;
pub(crate) use verdict::RuleVerdict;

use crate::{
    DesktopName, Error, Reason, Result,
    audit::{AuditEvent, Entry},
    config::{Channel, Config, ConfigFile, Language},
    console,
    crypto::Key,
    desktop::{App, Desktop, Window},
    hotkeys::HotkeyGrabs,
    lock,
    ports::{Clock, Store},
    recorder::{Recorded, Recorder},
    risk::{Risk, Stakes},
    scene_reader::{ReadPorts, SceneReader},
    stop::{self, StopSignal, StopToken},
};

/// The client that shows no token.
pub const LOCAL_CLIENT: &str = "local";

/// The policy as it holds on one desktop. All desktops share the configuration, the stop, the grants and the answers.
pub(crate) struct Policy {
    pub desktop: DesktopName,
    pub grants: Grants,
    pub pictures: pictures::PictureLeaves,
    pub answers: Arc<Answers>,
    pub stop_signal: StopSignal,
    in_force: Arc<Mutex<InForce>>,
    /// Windows that the person has answered in.
    approval_surfaces: Mutex<Vec<Window>>,
    store: Arc<dyn Store>,
    recorder: Arc<Recorder>,
    hotkeys: Arc<HotkeyGrabs>,
}

/// The finding that the desktop may be changed now, with what that was judged by.
pub(crate) struct Verdict {
    pub ticket_key: Key,
    pub config: Arc<Config>,
}

impl Policy {
    pub async fn load(
        store: Arc<dyn Store>,
        clock: Arc<dyn Clock>,
        recorder: Arc<Recorder>,
        hotkeys: Arc<HotkeyGrabs>,
    ) -> Self {
        let is_stopped = store.is_stopped();
        let stored = store.load_policy();
        let is_the_first_start = stored.is_none();
        let policy = Self {
            desktop: DesktopName::default(),
            answers: Arc::new(Answers::load(store.clone())),
            pictures: Default::default(),
            grants: Grants::load(store.clone(), clock),
            stop_signal: StopSignal::new(is_stopped),
            in_force: Arc::new(Mutex::new(InForce::at_start(stored))),
            approval_surfaces: Mutex::default(),
            store,
            recorder,
            hotkeys,
        };
        if is_stopped {
            policy.grants.clear();
        }
        if is_the_first_start {
            // Taking the first one is no change, so it is not recorded.
            policy.take_in_saved();
        }
        policy.pass_on(&mut lock(&policy.in_force));
        let _ = policy.config().await;
        policy.hotkeys.apply().await;
        policy
    }

    pub fn on(&self, desktop: DesktopName) -> Self {
        Self {
            grants: self.grants.on(desktop.clone()),
            desktop,
            pictures: Default::default(),
            answers: self.answers.clone(),
            stop_signal: self.stop_signal.for_another_desktop(),
            in_force: self.in_force.clone(),
            approval_surfaces: Mutex::default(),
            store: self.store.clone(),
            recorder: self.recorder.clone(),
            hotkeys: self.hotkeys.clone(),
        }
    }

    /// The configuration of this desktop. Every read and action begins here, so none does on a closed one.
    pub async fn config(&self) -> Result<Arc<Config>> {
        if let Some(closure) = self.stop_signal.closure() {
            return Err(closure.error());
        }
        Ok(self.whole_config().await?.on(&self.desktop))
    }

    /// The configuration in force, after taking in any change to the saved one.
    pub async fn whole_config(&self) -> Result<Arc<Config>> {
        if let Some(detail) = self.take_in_saved() {
            tracing::warn!("configuration: {}", self.recorder.masking().text(&detail));
            self.recorder.record_or_log(Entry { detail, ..Entry::new(AuditEvent::Policy) }).await;
            self.hotkeys.apply().await;
        }
        lock(&self.in_force).config.clone()
    }

    fn take_in_saved(&self) -> Option<String> {
        let mut in_force = lock(&self.in_force);
        let outcome = in_force.take_in(self.store.changed_config()?);
        self.pass_on(&mut in_force);
        outcome
    }

    /// Gives the parts below the policy their settings, and stores it for the next start.
    fn pass_on(&self, in_force: &mut InForce) {
        match in_force.unstored.as_deref().map(|text| self.store.save_policy(text)) {
            Some(Err(error)) => tracing::warn!("the policy in force will not outlast a restart: {error}"),
            _ => in_force.unstored = None,
        }
        let config = in_force.config.clone().unwrap_or_default();
        self.recorder.set_masking(config.privacy.masking);
        self.hotkeys.set_configured(config.approval.keys.clone());
    }

    /// The configuration for what has to work even while none is valid.
    pub fn config_or_default(&self) -> Arc<Config> {
        lock(&self.in_force).config.clone().unwrap_or_default().on(&self.desktop)
    }

    /// Why the saved configuration is not the one in force.
    pub fn unapplied(&self) -> Option<Error> {
        lock(&self.in_force).unapplied.clone()
    }

    /// A looser configuration that waits for the person.
    pub fn held(&self) -> Option<ConfigFile> {
        lock(&self.in_force).held.clone()
    }

    pub async fn apply_held(&self, confirmed: ConfigFile, _recorded: Recorded) -> Result<()> {
        {
            let mut in_force = lock(&self.in_force);
            if in_force.held.as_ref() != Some(&confirmed) {
                return Err(
                    Reason::ConfigInvalid.error("config.toml changed again meanwhile", "Reload once more.")
                );
            }
            in_force.apply(confirmed);
            self.pass_on(&mut in_force);
        }
        self.hotkeys.apply().await;
        Ok(())
    }

    /// Whether a caller on the person's side is the person, with no further proof.
    pub fn is_the_person(&self, from: Channel) -> bool {
        from == Channel::Console || self.config_or_default().approval.channels.has(from)
    }

    pub fn language(&self) -> Language {
        self.config_or_default().approval.language.unwrap_or_else(|| self.store.desktop_language())
    }

    pub fn scene_reader<'a>(&self, ports: &'a ReadPorts) -> SceneReader<'a> {
        SceneReader { ports, config: self.config_or_default() }
    }

    pub fn ticket_key(&self) -> Result<Key> {
        self.store.ticket_key()
    }

    /// Whether anything may change the desktop now.
    pub async fn verdict(&self) -> Result<Verdict> {
        let config = self.config().await;
        // `foreclick stop` leaves the marker itself when it cannot get through.
        if !self.stop_signal.is_engaged() && self.store.is_stopped() {
            let _ = self.stop(LOCAL_CLIENT).await;
        }
        let ticket_key = self.ticket_key()?;
        if self.stop_signal.is_engaged() {
            return Err(stop::stopped());
        }
        let config = config?;
        if !config.exec.enabled {
            return Err(Reason::ExecDisabled.error(
                "execution is off",
                "The person can turn it on with `foreclick setup --enable-exec`.",
            ));
        }
        self.check_exposure(&config)?;
        Ok(Verdict { ticket_key, config })
    }

    /// Whether this app, and this window of it, may be changed now.
    pub async fn verdict_on(&self, app: &App, window: Option<&Window>) -> Result<Verdict> {
        let verdict = self.verdict().await?;
        verdict.config.check_may_change(app)?;
        self.check_may_read(app, window)?;
        Ok(verdict)
    }

    pub async fn verdict_on_window(&self, window: &Window) -> Result<Verdict> {
        self.verdict_on(&window.app, Some(window)).await
    }

    /// What the rules say of an action there, if it may be done at all.
    pub async fn rule_verdict(
        &self,
        app: &App,
        window: Option<&Window>,
        risks: &[Risk],
        stakes: &Stakes,
    ) -> Result<RuleVerdict> {
        RuleVerdict::of(&self.verdict_on(app, window).await?.config, app, risks, stakes)
    }

    pub fn check_may_read(&self, app: &App, window: Option<&Window>) -> Result<()> {
        if app.hosts_console || window.is_some_and(|window| self.is_approval_surface(window)) {
            return Err(console::off_limits());
        }
        self.config_or_default().check_may_read(app)
    }

    pub fn may_read(&self, window: &Window) -> bool {
        self.check_may_read(&window.app, Some(window)).is_ok()
    }

    pub fn is_approval_surface(&self, window: &Window) -> bool {
        window.is_console() || lock(&self.approval_surfaces).iter().any(|surface| surface.is_same(window))
    }

    /// Notes the window that the person has answered in, and forgets those that `desktop` no longer has.
    pub fn add_approval_surface(&self, surface: &Window, desktop: &Desktop) {
        let mut surfaces = lock(&self.approval_surfaces);
        surfaces.retain(|known| desktop.current(known).is_some() && !known.is_same(surface));
        surfaces.push(surface.clone());
    }

    /// Where a control plane listens. Of several, one that other machines can reach.
    pub fn bind_address(&self) -> Result<Option<SocketAddr>> {
        Ok(self.store.control_planes()?.into_iter().min_by_key(|address| is_local(address.ip())))
    }

    pub fn check_exposure(&self, config: &Config) -> Result<()> {
        if config.exec.allow_remote {
            return Ok(());
        }
        match self.bind_address()? {
            Some(address) if !is_local(address.ip()) => Err(Reason::ExecRemoteBindDisabled.error(
                format!(
                    "a control plane listens on {address}, beyond loopback, and exec.allow_remote is off"
                ),
                "Bind it to 127.0.0.1 and reach it through SSH, or set exec.allow_remote = true.",
            )),
            _ => Ok(()),
        }
    }

    /// Whether a control plane may serve a peer at this address.
    pub async fn admit_peer(&self, peer: IpAddr) -> Result<()> {
        if is_local(peer) || self.config().await.is_ok_and(|config| config.web.allow_external) {
            return Ok(());
        }
        Err(Reason::OriginDenied.error(
            format!("{peer} is beyond loopback, and web.allow_external is off"),
            "Forward the port with SSH instead.",
        ))
    }

    /// Stops everything. Waits, questions, tickets, commands and overrides all hold a token, so they
    /// end by themselves. The stop holds whatever this returns; an error means that it will not
    /// outlast the daemon.
    pub async fn stop(&self, by: &str) -> Result<()> {
        self.stop_signal.engage();
        self.grants.clear();
        let saved = self.store.save_stopped(true);
        self.recorder.record_or_log(Entry { client: by.to_owned(), ..Entry::new(AuditEvent::Stop) }).await;
        saved
    }

    /// Lifts the stop, unless another has come since `asked` was taken.
    pub fn resume(&self, asked: &StopToken, _recorded: Recorded) -> Result<()> {
        self.store.save_stopped(false)?;
        self.stop_signal.release(asked);
        if self.stop_signal.is_engaged() {
            self.store.save_stopped(true)?;
            return Err(stop::stopped());
        }
        Ok(())
    }
}

fn is_local(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}
