//! The way to KWin's libei server: its own call where it offers that, and otherwise the portal.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use foreclick_core::{Reason, Result};
use zbus::zvariant;

use super::kwin::{KWin, broken};
use crate::linux::{
    display::PersistentState,
    wayland::remote::{
        ei::Ei,
        portal::{Portal, Session},
    },
};

const KEYBOARD_AND_POINTER: i32 = 3;

pub struct Input {
    kwin: KWin,
    direct: tokio::sync::Mutex<Option<Arc<Ei>>>,
    needs_portal: AtomicBool,
    portal: Arc<Portal>,
}

async fn ask_for_socket(kwin: &KWin) -> zbus::Result<zvariant::OwnedFd> {
    let (path, interface) = ("/org/kde/KWin/EIS/RemoteDesktop", "org.kde.KWin.EIS.RemoteDesktop");
    let (socket, _cookie): (_, i32) =
        kwin.call(path, interface, "connectToEIS", &KEYBOARD_AND_POINTER).await?;
    Ok(socket)
}

pub async fn connect_to(kwin: &KWin) -> Result<Arc<Ei>> {
    Ei::connect(ask_for_socket(kwin).await.map_err(broken)?.into()).await
}

fn ei_of(session: &Session) -> Result<Arc<Ei>> {
    let missing =
        || Reason::Unsupported.error("neither KWin nor its portal has libei", "Use Plasma 6.1 or later.");
    session.ei.clone().ok_or_else(missing)
}

impl Input {
    pub fn new(kwin: &KWin, persistent: &PersistentState) -> Self {
        Self {
            kwin: kwin.clone(),
            direct: tokio::sync::Mutex::default(),
            needs_portal: AtomicBool::new(false),
            portal: Portal::new(kwin.bus.clone(), persistent.state_folder.as_deref(), false),
        }
    }

    pub fn describe(&self) -> String {
        if self.needs_portal.load(Ordering::Relaxed) {
            return format!("the portal ({})", self.portal.describe());
        }
        "libei".to_owned()
    }

    /// `None` if KWin does not offer it.
    async fn direct(&self) -> Result<Option<Arc<Ei>>> {
        let mut direct = self.direct.lock().await;
        direct.take_if(|ei| !ei.is_open());
        if direct.is_none() && !self.needs_portal.load(Ordering::Relaxed) {
            match ask_for_socket(&self.kwin).await {
                Err(zbus::Error::MethodError(..)) => self.needs_portal.store(true, Ordering::Relaxed),
                socket => *direct = Some(Ei::connect(socket.map_err(broken)?.into()).await?),
            }
        }
        Ok(direct.clone())
    }

    /// `None` while the person is being asked.
    pub async fn try_ei(&self) -> Result<Option<Arc<Ei>>> {
        match self.direct().await? {
            None => self.portal.try_session()?.as_deref().map(ei_of).transpose(),
            direct => Ok(direct),
        }
    }

    pub async fn ei(&self) -> Result<Arc<Ei>> {
        match self.direct().await? {
            Some(direct) => Ok(direct),
            None => ei_of(&*self.portal.session().await?),
        }
    }
}
