//! A session of the RemoteDesktop portal, with the screen cast that goes with it. The person allows it in
//! the desktop's own dialog, when it is first needed.

use std::{
    fs,
    io::Write,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use ashpd::desktop::{
    PersistMode, ResponseError,
    remote_desktop::{Axis, DeviceType, KeyState, RemoteDesktop, SelectDevicesOptions},
    screencast::{Screencast, SelectSourcesOptions, SourceType, Stream},
};
use async_trait::async_trait;
use foreclick_core::{Error, Reason, Result, lock};
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout},
};
use zbus::Connection;

use super::{RemoteInput, ei::Ei};

const PATH: &str = "/org/freedesktop/portal/desktop";
/// The first that has libei, and that remembers a yes.
const VERSION_WITH_EI: u32 = 2;
const LEFT_SHIFT: u32 = 42;
const TOKEN_FORMAT: u32 = 1;
const ANSWER_TIME: Duration = Duration::from_secs(120);
/// A no stands this long, so that a client cannot keep the dialog on the screen.
const REFUSAL_TIME: Duration = Duration::from_secs(30);
/// A session that is restored needs no dialog, and is there by then.
const RESTORING: Duration = Duration::from_secs(2);
/// Apps must first ask for the events of a new device.
const ARRIVAL: Duration = Duration::from_millis(200);

#[derive(Deserialize, Serialize)]
struct Saved {
    version: u32,
    restore_token: String,
}

#[derive(Default)]
enum Consent {
    #[default]
    NotAsked,
    Asking,
    Given(Arc<Session>),
    Refused(Error, Instant),
}

pub struct Portal {
    bus: Connection,
    token_file: Option<PathBuf>,
    shares_monitors: bool,
    consent: Mutex<Consent>,
}

/// What the portal has made, whether or not the person has allowed it yet.
struct Handles {
    desktop: RemoteDesktop,
    session: ashpd::desktop::Session<RemoteDesktop>,
}

pub struct Session {
    handles: Arc<Handles>,
    /// `None` with a portal from before libei, such as GNOME 43's.
    pub ei: Option<Arc<Ei>>,
    /// One for each monitor that is shared.
    pub streams: Vec<Stream>,
    is_outdated: Notify,
}

fn not_allowed(what: &str) -> Error {
    Reason::PermissionMissing.error(
        format!("the desktop's dialog for remote control {what}"),
        "Try again. In that dialog, allow remote interaction, have it remember your choice, and choose Share.",
    )
}

fn failed(error: ashpd::Error) -> Error {
    match error {
        ashpd::Error::Response(ResponseError::Cancelled) => not_allowed("was cancelled"),
        error => Reason::Unsupported.error(
            format!("the remote desktop portal does not work: {error}"),
            "Install your desktop's xdg-desktop-portal, pipewire and wireplumber.",
        ),
    }
}

/// GNOME ends every session while the screen is locked, and makes no new one. That is no word of the person's.
async fn is_remote_access_paused() -> bool {
    // A session that this does make ends with the connection.
    let Ok(bus) = Connection::session().await else { return false };
    let (name, path) = ("org.gnome.Mutter.RemoteDesktop", "/org/gnome/Mutter/RemoteDesktop");
    let made = bus.call_method(Some(name), path, Some(name), "CreateSession", &()).await;
    matches!(made, Err(zbus::Error::MethodError(_, Some(why), _)) if why.contains("inhibited"))
}

impl Portal {
    pub fn new(bus: Connection, state_folder: Option<&Path>, shares_monitors: bool) -> Arc<Self> {
        let token_file = state_folder.map(|folder| folder.join("portal.json"));
        Arc::new(Self { bus, token_file, shares_monitors, consent: Mutex::default() })
    }

    pub fn describe(&self) -> String {
        match &*lock(&self.consent) {
            Consent::NotAsked => "it asks at the first action or picture".to_owned(),
            Consent::Asking => "it is asking now".to_owned(),
            Consent::Given(_) => "allowed".to_owned(),
            Consent::Refused(error, _) => format!("when it last asked, {error}"),
        }
    }

    /// `None` while the person is being asked.
    pub fn try_session(self: &Arc<Self>) -> Result<Option<Arc<Session>>> {
        let mut consent = lock(&self.consent);
        match &*consent {
            Consent::Given(session) => return Ok(Some(session.clone())),
            Consent::Refused(error, at) if at.elapsed() < REFUSAL_TIME => return Err(error.clone()),
            Consent::Asking => {}
            Consent::NotAsked | Consent::Refused(..) => {
                *consent = Consent::Asking;
                tokio::spawn(self.clone().hold());
            }
        }
        Ok(None)
    }

    pub async fn session(self: &Arc<Self>) -> Result<Arc<Session>> {
        let deadline = Instant::now() + RESTORING;
        while Instant::now() < deadline {
            match self.try_session()? {
                Some(session) => return Ok(session),
                None => sleep(RESTORING / 100).await,
            }
        }
        Err(not_allowed("is waiting for the person"))
    }

    /// Ends a session whose streams are of monitors as they no longer are, and restores it.
    pub async fn renewed(self: &Arc<Self>, outdated: &Arc<Session>) -> Result<Arc<Session>> {
        outdated.is_outdated.notify_one();
        while matches!(&*lock(&self.consent), Consent::Given(session) if Arc::ptr_eq(session, outdated)) {
            sleep(RESTORING / 100).await;
        }
        self.session().await
    }

    async fn hold(self: Arc<Self>) {
        let ended = match self.hold_until_closed().await {
            Ok(()) => Consent::NotAsked,
            Err(error) => {
                tracing::warn!("there is no input through the portal, since {error}");
                Consent::Refused(error, Instant::now())
            }
        };
        *lock(&self.consent) = ended;
    }

    /// Opens a session, and keeps it until the person ends it, the screen is locked, or it is outdated.
    async fn hold_until_closed(&self) -> Result<()> {
        let desktop = RemoteDesktop::with_connection(self.bus.clone()).await.map_err(failed)?;
        let session = desktop.create_session(Default::default()).await.map_err(failed)?;
        let handles = Arc::new(Handles { desktop, session });
        let holding = async {
            let mut closed = pin!(handles.session.receive_closed().await.map_err(failed)?);
            let started = timeout(ANSWER_TIME, self.start(&handles)).await;
            let session = Arc::new(started.map_err(|_| not_allowed("was not answered"))??);
            *lock(&self.consent) = Consent::Given(session.clone());
            tokio::select! {
                () = session.is_outdated.notified() => {}
                _ = closed.next() => if !is_remote_access_paused().await {
                    // A token would bring it back without asking.
                    self.token_file.iter().for_each(|file| drop(fs::remove_file(file)));
                },
            }
            Ok(())
        };
        let held = holding.await;
        let _ = handles.session.close().await;
        held
    }

    async fn start(&self, handles: &Arc<Handles>) -> Result<Session> {
        let Handles { desktop, session } = &**handles;
        let wanted = DeviceType::Keyboard | DeviceType::Pointer;
        let token = self.token_file.as_deref().and_then(load_token);
        let devices = SelectDevicesOptions::default()
            .set_devices(wanted)
            .set_persist_mode(PersistMode::ExplicitlyRevoked)
            .set_restore_token(token.as_deref());
        let asking = async {
            desktop.select_devices(session, devices).await?.response()?;
            if self.shares_monitors {
                let sources = SelectSourcesOptions::default()
                    .set_sources(Some(SourceType::Monitor.into()))
                    .set_multiple(true);
                Screencast::with_connection(self.bus.clone())
                    .await?
                    .select_sources(session, sources)
                    .await?
                    .response()?;
            }
            desktop.start(session, None, Default::default()).await?.response()
        };
        let started = asking.await.map_err(failed)?;
        if !started.devices().contains(wanted) {
            return Err(not_allowed("did not allow remote interaction"));
        }
        // Each token is good once.
        if let Some((file, token)) = self.token_file.as_deref().zip(started.restore_token())
            && let Err(error) = save_token(file, token.to_owned())
        {
            tracing::warn!("the portal will ask again, since its token was not saved: {error}");
        }
        let mut ei = None;
        if desktop.version() >= VERSION_WITH_EI {
            ei = Some(
                Ei::connect(desktop.connect_to_eis(session, Default::default()).await.map_err(failed)?)
                    .await?,
            );
        }
        let session = Session {
            handles: handles.clone(),
            ei,
            streams: started.streams().to_vec(),
            is_outdated: Notify::new(),
        };
        // GNOME makes each device at its first event, which is then lost.
        session.input().send_keys(&[(LEFT_SHIFT, true), (LEFT_SHIFT, false)]).await?;
        session.input().move_by(0.0, 0.0).await?;
        sleep(ARRIVAL).await;
        Ok(session)
    }
}

fn load_token(file: &Path) -> Option<String> {
    let saved: Saved = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    (saved.version == TOKEN_FORMAT).then_some(saved.restore_token)
}

/// Only its owner can read such a file.
fn save_token(file: &Path, restore_token: String) -> std::io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(&serde_json::to_vec(&Saved { version: TOKEN_FORMAT, restore_token })?)?;
    draft.persist(file).map(drop).map_err(|failed| failed.error)
}

impl Session {
    pub fn input(&self) -> &dyn RemoteInput {
        match &self.ei {
            Some(ei) => &**ei,
            None => &*self.handles,
        }
    }

    /// A connection to PipeWire on which only this session's streams can be seen.
    pub async fn open_pipewire(&self) -> Result<OwnedFd> {
        let cast =
            Screencast::with_connection(self.handles.desktop.connection().clone()).await.map_err(failed)?;
        cast.open_pipe_wire_remote(&self.handles.session, Default::default()).await.map_err(failed)
    }
}

impl Handles {
    /// The portal answers before its back end has passed an event on, but the back end takes its calls in order.
    async fn flushed(&self, sent: ashpd::Result<()>) -> Result<()> {
        let (backend, properties) =
            ("org.freedesktop.impl.portal.desktop.gnome", "org.freedesktop.DBus.Properties");
        let version = ("org.freedesktop.impl.portal.RemoteDesktop", "version");
        let _ = self
            .desktop
            .connection()
            .call_method(Some(backend), PATH, Some(properties), "Get", &version)
            .await;
        sent.map_err(failed)
    }
}

fn key_state(is_down: bool) -> KeyState {
    if is_down { KeyState::Pressed } else { KeyState::Released }
}

/// Each event is a call of its own. After one has failed, the releases still go out.
#[async_trait]
impl RemoteInput for Handles {
    async fn send_keys(&self, events: &[(u32, bool)]) -> Result<()> {
        let mut sent = Ok(());
        for &(code, is_down) in events {
            if sent.is_ok() || !is_down {
                let (code, state) = (code.cast_signed(), key_state(is_down));
                sent = sent.and(
                    self.desktop
                        .notify_keyboard_keycode(&self.session, code, state, Default::default())
                        .await,
                );
            }
        }
        self.flushed(sent).await
    }

    async fn push(&self, button: u32, states: &[bool]) -> Result<()> {
        let mut sent = Ok(());
        for &is_down in states {
            if sent.is_ok() || !is_down {
                let (button, state) = (button.cast_signed(), key_state(is_down));
                sent = sent.and(
                    self.desktop
                        .notify_pointer_button(&self.session, button, state, Default::default())
                        .await,
                );
            }
        }
        self.flushed(sent).await
    }

    async fn turn_wheel(&self, is_vertical: bool, notch: i32) -> Result<()> {
        let axis = if is_vertical { Axis::Vertical } else { Axis::Horizontal };
        self.flushed(
            self.desktop.notify_pointer_axis_discrete(&self.session, axis, notch, Default::default()).await,
        )
        .await
    }

    async fn move_by(&self, across: f64, down: f64) -> Result<()> {
        self.flushed(
            self.desktop.notify_pointer_motion(&self.session, across, down, Default::default()).await,
        )
        .await
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_token_is_kept_privately_and_one_of_a_later_format_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("portal.json");
        save_token(&file, "first".into()).unwrap();
        assert_eq!(
            (load_token(&file).as_deref(), fs::metadata(&file).unwrap().permissions().mode() & 0o777),
            (Some("first"), 0o600)
        );
        fs::write(&file, r#"{"version": 2, "restore_token": "x"}"#).unwrap();
        assert_eq!(load_token(&file), None);
    }
}
