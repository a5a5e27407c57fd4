//! A session of the RemoteDesktop portal, with the screen cast that goes with it. The person allows it in
//! GNOME's own dialog, when it is first needed.

use std::{
    collections::HashMap,
    fs,
    io::Write,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use foreclick_core::{Error, Reason, Result, crypto::random_hex, lock};
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};
use xkeysym::Keysym;
use zbus::{
    Connection, Proxy,
    proxy::SignalStream,
    zvariant::{self, DynamicType, OwnedObjectPath, OwnedValue, Value},
};

const PORTAL: &str = "org.freedesktop.portal.Desktop";
const BACKEND: &str = "org.freedesktop.impl.portal.desktop.gnome";
const PATH: &str = "/org/freedesktop/portal/desktop";
const REMOTE_DESKTOP: &str = "org.freedesktop.portal.RemoteDesktop";
const SCREEN_CAST: &str = "org.freedesktop.portal.ScreenCast";
const KEYBOARD_AND_POINTER: u32 = 3;
const MONITORS: u32 = 1;
const UNTIL_REVOKED: u32 = 2;
const TOKEN_FORMAT: u32 = 1;
const ANSWER_TIME: Duration = Duration::from_secs(120);
/// A no stands this long, so that a client cannot keep the dialog on the screen.
const REFUSAL_TIME: Duration = Duration::from_secs(30);
/// A session that is restored needs no dialog, and is there by then.
const RESTORING: Duration = Duration::from_secs(2);
/// Apps must first ask for the events of a new device.
const ARRIVAL: Duration = Duration::from_millis(200);

type Options<'a> = HashMap<&'a str, Value<'a>>;
pub type Results = HashMap<String, OwnedValue>;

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
    Given(Session),
    Refused(Error, Instant),
}

pub struct Portal {
    bus: Connection,
    token_file: Option<PathBuf>,
    consent: Mutex<Consent>,
}

#[derive(Clone)]
pub struct Session {
    bus: Connection,
    path: OwnedObjectPath,
    /// Each shared monitor's PipeWire node, with where it is if the portal says.
    pub streams: Vec<(u32, Option<(i32, i32)>)>,
}

fn unavailable(error: impl std::fmt::Display) -> Error {
    Reason::Unsupported.error(
        format!("the remote desktop portal does not work: {error}"),
        "Install xdg-desktop-portal-gnome, pipewire and wireplumber.",
    )
}

fn not_allowed(what: &str) -> Error {
    Reason::PermissionMissing.error(
        format!("GNOME's Remote Desktop dialog {what}"),
        "Try again. In that dialog, allow remote interaction and choose Share.",
    )
}

fn take<T: TryFrom<OwnedValue>>(results: &mut Results, key: &str) -> Option<T> {
    results.remove(key)?.try_into().ok()
}

async fn signals(
    bus: &Connection,
    path: String,
    interface: &'static str,
    name: &'static str,
) -> Result<SignalStream<'static>> {
    Proxy::new(bus, PORTAL, path, interface)
        .await
        .map_err(unavailable)?
        .receive_signal(name)
        .await
        .map_err(unavailable)
}

impl Portal {
    pub fn new(bus: Connection, state_folder: Option<&Path>) -> Self {
        Self {
            bus,
            token_file: state_folder.map(|folder| folder.join("portal.json")),
            consent: Mutex::default(),
        }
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
    pub fn try_session(self: &Arc<Self>) -> Result<Option<Session>> {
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

    pub async fn session(self: &Arc<Self>) -> Result<Session> {
        let deadline = Instant::now() + RESTORING;
        while Instant::now() < deadline {
            match self.try_session()? {
                Some(session) => return Ok(session),
                None => sleep(RESTORING / 100).await,
            }
        }
        Err(not_allowed("is waiting for the person"))
    }

    /// Opens a session, and keeps it until the person ends it from the top bar.
    async fn hold(self: Arc<Self>) {
        let ended = match self.open().await {
            Ok((session, mut closed)) => {
                *lock(&self.consent) = Consent::Given(session);
                closed.next().await;
                // A token would bring it back without asking.
                self.token_file.iter().for_each(|file| drop(fs::remove_file(file)));
                Consent::NotAsked
            }
            Err(error) => {
                tracing::warn!("there is no input and there are no pictures, since {error}");
                Consent::Refused(error, Instant::now())
            }
        };
        *lock(&self.consent) = ended;
    }

    /// A call whose answer comes later, as a signal. `arguments` puts the options in their place.
    async fn request<'a, A: Serialize + DynamicType>(
        &self,
        interface: &str,
        method: &str,
        mut options: Options<'a>,
        arguments: impl FnOnce(Options<'a>) -> A,
    ) -> Result<Results> {
        let token = format!("t{}", random_hex(8));
        let own = self.bus.unique_name().map(|name| name.replace(':', "").replace('.', "_"));
        let path = format!("{PATH}/request/{}/{token}", own.unwrap_or_default());
        let mut responses = signals(&self.bus, path, "org.freedesktop.portal.Request", "Response").await?;
        options.insert("handle_token", token.into());
        self.bus
            .call_method(Some(PORTAL), PATH, Some(interface), method, &arguments(options))
            .await
            .map_err(unavailable)?;
        let response = timeout(ANSWER_TIME, responses.next())
            .await
            .ok()
            .flatten()
            .ok_or_else(|| not_allowed("was not answered"))?;
        match response.body().deserialize::<(u32, Results)>().map_err(unavailable)? {
            (0, results) => Ok(results),
            (1, _) => Err(not_allowed("was cancelled")),
            _ => Err(unavailable(format!("{method} failed"))),
        }
    }

    async fn open(&self) -> Result<(Session, SignalStream<'static>)> {
        // Signals are heard only from the name's owner, so it must be running.
        self.bus
            .call_method(Some(PORTAL), PATH, Some("org.freedesktop.DBus.Peer"), "Ping", &())
            .await
            .map_err(unavailable)?;
        let options = [("session_handle_token", format!("s{}", random_hex(8)).into())].into();
        let mut created =
            self.request(REMOTE_DESKTOP, "CreateSession", options, |options| (options,)).await?;
        let path: String =
            take(&mut created, "session_handle").ok_or_else(|| unavailable("it made no session"))?;
        let closed = signals(&self.bus, path.clone(), "org.freedesktop.portal.Session", "Closed").await?;
        let mut session = Session {
            bus: self.bus.clone(),
            path: path.try_into().map_err(unavailable)?,
            streams: Vec::new(),
        };
        if let Err(error) = self.start(&mut session).await {
            let _ = self
                .bus
                .call_method(
                    Some(PORTAL),
                    &session.path,
                    Some("org.freedesktop.portal.Session"),
                    "Close",
                    &(),
                )
                .await;
            return Err(error);
        }
        Ok((session, closed))
    }

    async fn start(&self, session: &mut Session) -> Result<()> {
        let path = &session.path;
        // A portal before version 2 passes over the last two.
        let mut devices: Options =
            [("types", KEYBOARD_AND_POINTER.into()), ("persist_mode", UNTIL_REVOKED.into())].into();
        if let Some(token) = self.token_file.as_deref().and_then(load_token) {
            devices.insert("restore_token", token.into());
        }
        self.request(REMOTE_DESKTOP, "SelectDevices", devices, |options| (path, options)).await?;
        let sources = [("types", MONITORS.into()), ("multiple", true.into())].into();
        self.request(SCREEN_CAST, "SelectSources", sources, |options| (path, options)).await?;
        let mut started =
            self.request(REMOTE_DESKTOP, "Start", Options::new(), |options| (path, "", options)).await?;
        if take::<u32>(&mut started, "devices").unwrap_or(0) & KEYBOARD_AND_POINTER != KEYBOARD_AND_POINTER {
            return Err(not_allowed("did not allow remote interaction"));
        }
        // Each token is good once.
        if let Some((file, token)) = self.token_file.as_deref().zip(take(&mut started, "restore_token"))
            && let Err(error) = save_token(file, token)
        {
            tracing::warn!("the portal will ask again, since its token was not saved: {error}");
        }
        let streams: Vec<(u32, Results)> = take(&mut started, "streams").unwrap_or_default();
        session.streams =
            streams.into_iter().map(|(node, mut about)| (node, take(&mut about, "position"))).collect();
        // GNOME makes each device at its first event, which is then lost.
        session.press(&[Keysym::Shift_L]).await?;
        session.move_by(0.0, 0.0).await?;
        sleep(ARRIVAL).await;
        Ok(())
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
    async fn notify<A: Serialize + zvariant::Type, B: Serialize + zvariant::Type>(
        &self,
        method: &str,
        first: A,
        second: B,
    ) -> Result<()> {
        let arguments = (&self.path, Options::new(), first, second);
        let sent = self.bus.call_method(Some(PORTAL), PATH, Some(REMOTE_DESKTOP), method, &arguments).await;
        sent.map(drop).map_err(unavailable)
    }

    pub async fn move_by(&self, across: f64, down: f64) -> Result<()> {
        self.notify("NotifyPointerMotion", across, down).await
    }

    pub async fn push(&self, button: u32, states: &[bool]) -> Result<()> {
        for is_down in states {
            self.notify("NotifyPointerButton", button.cast_signed(), u32::from(*is_down)).await?;
        }
        Ok(())
    }

    pub async fn turn_wheel(&self, is_vertical: bool, notch: i32) -> Result<()> {
        self.notify("NotifyPointerAxisDiscrete", u32::from(!is_vertical), notch).await
    }

    /// Presses them in order, and releases them all even if one fails.
    pub async fn press(&self, keys: &[Keysym]) -> Result<()> {
        let mut sent = Ok(());
        for (key, state) in keys.iter().map(|key| (key, 1_u32)).chain(keys.iter().rev().map(|key| (key, 0))) {
            if sent.is_ok() || state == 0 {
                sent = sent.and(self.notify("NotifyKeyboardKeysym", key.raw().cast_signed(), state).await);
            }
        }
        sent
    }

    /// Returns once all input is on its way to the Shell, ahead of any later question. The portal answers before
    /// its back end has passed an event on, but the back end takes its calls in order.
    pub async fn flush(&self) {
        let properties = Some("org.freedesktop.DBus.Properties");
        let version = ("org.freedesktop.impl.portal.RemoteDesktop", "version");
        let _ = self.bus.call_method(Some(BACKEND), PATH, properties, "Get", &version).await;
    }

    /// A connection to PipeWire on which only this session's streams can be seen.
    pub async fn open_pipewire(&self) -> Result<OwnedFd> {
        let reply = self
            .bus
            .call_method(
                Some(PORTAL),
                PATH,
                Some(SCREEN_CAST),
                "OpenPipeWireRemote",
                &(&self.path, Options::new()),
            )
            .await;
        reply
            .and_then(|reply| reply.body().deserialize::<zvariant::OwnedFd>())
            .map(Into::into)
            .map_err(unavailable)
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
