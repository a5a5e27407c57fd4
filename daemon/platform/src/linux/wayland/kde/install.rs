//! KWin gives pictures and the keyboard's state only to a program whose desktop entry asks for them.

use std::{
    env, fs,
    io::{self, Write},
    time::Duration,
};

use foreclick_core::{Error, Reason, Result};
use tokio::time::{Instant, sleep};

use super::{key_state::KeyStates, kwin::KWin};
use crate::linux::display::data_folder;

/// KWin looks for new entries at most every second and a half, and then has to index them.
const NOTICING: Duration = Duration::from_secs(10);

pub fn not_named() -> Error {
    Reason::PermissionMissing.error(
        "KWin does not let this copy of foreclickd see the screen or the keyboard's state, so there are no clicks, keys or pictures",
        "Run `foreclick setup`. After an upgrade of Foreclick, restart the daemon.",
    )
}

fn write_entry() -> io::Result<()> {
    let folder = data_folder().ok_or(io::ErrorKind::NotFound)?.join("applications");
    let program = env::current_exe()?;
    let entry = format!(
        "[Desktop Entry]\nType=Application\nName=Foreclick\nNoDisplay=true\nExec=\"{}\"\n\
         X-KDE-DBUS-Restricted-Interfaces=org.kde.KWin.ScreenShot2\nX-KDE-Wayland-Interfaces=org_kde_kwin_keystate\n",
        program.display()
    );
    fs::create_dir_all(&folder)?;
    // KDE notices only what changes the folder itself.
    let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
    draft.write_all(entry.as_bytes())?;
    draft.persist(folder.join("app.foreclick.Daemon.desktop")).map(drop).map_err(|failed| failed.error)
}

/// What the person should know. `None` unless that process is KWin.
pub async fn install(pid: u32) -> Result<Option<String>> {
    if KWin::find(pid).await.is_none() {
        return Ok(None);
    }
    write_entry().map_err(|error| {
        let cause = format!("its desktop entry could not be written: {error}");
        Reason::Unsupported.error(cause, "Mend that, and run `foreclick setup` again.")
    })?;
    let deadline = Instant::now() + NOTICING;
    while KeyStates::default().read().is_err() {
        if Instant::now() >= deadline {
            return Err(Reason::Unsupported
                .error("KWin has not accepted its desktop entry", "Use Plasma 6.1 or later."));
        }
        sleep(NOTICING / 50).await;
    }
    Ok(Some("none is needed; KWin now lets the daemon take pictures and see which keys are held".to_owned()))
}
