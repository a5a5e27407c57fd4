//! Whether an action could run now, and what is missing.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use crate::{
    Reason, Result,
    approvals::Approvals,
    call::{Caller, Calls, Purpose},
    config::Channel,
    disclosure::{
        Disclosure, Masked,
        views::{ErrorView, Reply},
    },
    drivers::DesktopPorts,
    policy::Policy,
    ports::{AuditLog, OverlayDriver},
    privacy::Masking,
    sessions::Sessions,
    stop,
};

pub struct Health {
    pub(crate) desktop: DesktopPorts,
    pub(crate) overlay: Arc<dyn OverlayDriver>,
    pub(crate) audit: Arc<dyn AuditLog>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) disclosure: Arc<Disclosure>,
    pub(crate) calls: Arc<Calls>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) approvals: Arc<Approvals>,
}

#[derive(Debug)]
pub struct Status {
    pub exec_enabled: bool,
    /// The error that an action would get now.
    pub blocked: Option<ErrorView>,
    pub bind_address: Option<SocketAddr>,
    pub stopped: bool,
    pub config_warning: Option<ErrorView>,
    pub active_sessions: usize,
    pub approval_pending: bool,
    pub channels: Vec<Channel>,
    /// The level at which the caller reads.
    pub masking: Masking,
    pub allowed_commands: Vec<String>,
    pub workspaces: Vec<Masked>,
}

/// One of `doctor`'s checks.
#[derive(Debug)]
pub struct Finding {
    pub name: &'static str,
    pub outcome: Reply<Masked>,
}

impl Health {
    pub async fn status(&self, caller: &Caller) -> Status {
        let blocked = self.check_available().await.err();
        let config = self.policy.config_or_default();
        let masker = self.disclosure.masker();
        Status {
            exec_enabled: config.exec.enabled,
            blocked: blocked.map(|error| masker.error(error)),
            bind_address: self.policy.bind_address().ok().flatten(),
            stopped: self.policy.stop_signal.is_engaged(),
            config_warning: self.policy.unapplied().map(|error| masker.error(error)),
            active_sessions: self.sessions.count_open(),
            approval_pending: self.approvals.pending.exists(),
            channels: config.approval.channels.0.clone(),
            masking: self.disclosure.level_for(&caller.client),
            allowed_commands: config.exec.allowed_commands.0.clone(),
            workspaces: config
                .exec
                .workspaces
                .iter()
                .map(|folder| masker.text(&folder.0.to_string_lossy()))
                .collect(),
        }
    }

    /// Checks what an action needs, in the order in which it would meet each.
    async fn check_available(&self) -> Result<()> {
        self.policy.verdict().await?;
        self.desktop.focus.diagnose().await?;
        self.desktop.finder.diagnose().await?;
        self.overlay.diagnose().await?;
        self.audit.diagnose().await?;
        Ok(())
    }

    pub async fn diagnose(&self) -> Vec<Finding> {
        vec![
            self.finding("config", self.diagnose_config().await),
            self.finding("secret", self.policy.ticket_key().map(|_| "present".to_owned())),
            self.finding("execution", self.diagnose_execution()),
            self.finding("display", self.desktop.focus.diagnose().await),
            self.finding("accessibility", self.desktop.finder.diagnose().await),
            self.finding("ocr", self.desktop.vision.diagnose().await),
            self.finding("approval_keys", self.diagnose_keys().await),
            self.finding("overlay", self.overlay.diagnose().await),
            self.finding("audit", self.audit.diagnose().await),
            self.finding("web", self.diagnose_web()),
        ]
    }

    /// Masks the outcome of a check, which may be one that the server has made.
    pub fn finding(&self, name: &'static str, outcome: Result<String>) -> Finding {
        let masker = self.disclosure.masker();
        Finding { name, outcome: outcome.map(|text| masker.text(&text)).map_err(|error| masker.error(error)) }
    }

    async fn diagnose_config(&self) -> Result<String> {
        let config = self.policy.whole_config().await?;
        match self.policy.unapplied() {
            Some(error) => Err(error),
            None => Ok(format!("valid, with {} rules", config.rules.len())),
        }
    }

    /// They are the person's, whichever desktop this is.
    async fn diagnose_keys(&self) -> Result<String> {
        match self.approvals.hotkeys.diagnose().await {
            Err(error) if error.reason == Reason::NoDisplay && self.approvals.main.is_some() => {
                Ok("none, as there is no screen; questions go to the console".to_owned())
            }
            found => found,
        }
    }

    fn diagnose_execution(&self) -> Result<String> {
        if self.policy.stop_signal.is_engaged() {
            return Err(stop::stopped());
        }
        let config = self.policy.config_or_default();
        // Off is a choice, not a fault.
        if !config.exec.enabled {
            return Ok("off; `foreclick setup --enable-exec` turns it on".to_owned());
        }
        self.policy.check_exposure(&config)?;
        Ok("on".to_owned())
    }

    fn diagnose_web(&self) -> Result<String> {
        Ok(match self.policy.bind_address()? {
            Some(address) => format!("listening on {address}"),
            None => "not running; `foreclick up` starts it".to_owned(),
        })
    }

    /// Whether a control plane may serve a peer at this address.
    pub async fn admit_peer(&self, caller: &Caller, peer: IpAddr) -> Reply<()> {
        self.calls.begin(caller, Purpose::Request).finish(self.policy.admit_peer(peer).await).await
    }
}
