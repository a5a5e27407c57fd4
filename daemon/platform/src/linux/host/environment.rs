//! The variables and files that keep a desktop's apps on it, with their accessibility on.

use std::{
    env,
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::Path,
};

use foreclick_core::ports::Environment;

use super::{
    parts,
    record::{Record, write_private},
};
use crate::linux::{
    apps::{entries, profiles},
    display::variable,
    session::{MARK, Session},
    x11::COOKIE_KIND,
};

pub const COOKIE_FILE: &str = "Xauthority";
pub const MANAGER_FILE: &str = "openbox.xml";
const STAND_INS: &str = "bin";
/// The profile of a Firefox that is started by its full path, and would otherwise take the person's.
const STRAY_PROFILE: &str = "stray-profile";
const SETTINGS_FILE: &str = "dconf-profile";

/// These lead to the person's session, describe their screen, or switch accessibility off.
const UNSET: &str = "AT_SPI_BUS_ADDRESS DESKTOP_SESSION DESKTOP_STARTUP_ID GDK_DPI_SCALE GDK_SCALE GNOME_DESKTOP_SESSION_ID \
    GNOME_SETUP_DISPLAY GNOME_TERMINAL_SCREEN GNOME_TERMINAL_SERVICE GTK_A11Y HYPRLAND_INSTANCE_SIGNATURE I3SOCK \
    IBUS_ADDRESS KDE_FULL_SESSION KDE_SESSION_VERSION NO_AT_BRIDGE QT_QPA_PLATFORMTHEME QT_SCALE_FACTOR \
    QT_SCREEN_SCALE_FACTORS SESSION_MANAGER SWAYSOCK TMUX VSCODE_IPC_HOOK_CLI WAYLAND_DISPLAY WAYLAND_SOCKET \
    XDG_ACTIVATION_TOKEN XDG_CURRENT_DESKTOP XDG_SESSION_DESKTOP CHROME_USER_DATA_DIR";

const SET: [(&str, &str); 16] = [
    ("XDG_SESSION_TYPE", "x11"),
    ("GDK_BACKEND", "x11"),
    ("QT_QPA_PLATFORM", "xcb"),
    ("SDL_VIDEODRIVER", "x11"),
    ("MOZ_ENABLE_WAYLAND", "0"),
    ("ACCESSIBILITY_ENABLED", "1"),
    ("GNOME_ACCESSIBILITY", "1"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("SAL_USE_VCLPLUGIN", "gtk3"),
    // There is no input method, no portal and no graphics card.
    ("GTK_IM_MODULE", "gtk-im-context-simple"),
    ("QT_IM_MODULE", "compose"),
    ("XMODIFIERS", "@im=none"),
    ("GTK_USE_PORTAL", "0"),
    ("GIO_USE_VFS", "local"),
    ("GSK_RENDERER", "cairo"),
    ("ATSPI_DBUS_IMPLEMENTATION", "dbus-daemon"),
];

/// Each takes long to fail without a desktop behind it, and one would mount a file system.
const NEVER_STARTED: [&str; 2] = ["org.freedesktop.portal.Desktop", "org.freedesktop.portal.Documents"];

/// `folder` holds the record.
pub fn session(record: &Record, folder: &Path, profiles: &Path) -> Session {
    let text = |path: &Path| path.display().to_string();
    let bus = format!("unix:path={}", text(&record.scratch.join("bus")));
    let stand_ins = record.scratch.join(STAND_INS);
    let own = [
        (MARK, text(&record.scratch)),
        ("TMPDIR", text(&record.scratch)),
        ("DISPLAY", format!(":{}", record.display)),
        ("XAUTHORITY", text(&folder.join(COOKIE_FILE))),
        ("DBUS_SESSION_BUS_ADDRESS", bus.clone()),
        ("DCONF_PROFILE", text(&folder.join(SETTINGS_FILE))),
        ("GTK_MODULES", entries::gtk_modules()),
        // These are for an app that another one starts.
        (
            "PATH",
            format!("{}:{}", text(&stand_ins), variable("PATH").unwrap_or_else(|| "/usr/bin:/bin".into())),
        ),
        ("BROWSER", text(&stand_ins.join(profiles::DEFAULT_BROWSER))),
        (profiles::MOZILLA_PROFILE, text(&record.scratch.join(STRAY_PROFILE))),
        ("XDG_DATA_DIRS", format!("{}:{}", text(&record.scratch), entries::shared_data_folders())),
        ("CHROME_CONFIG_HOME", text(profiles)),
        ("UserInstallation", profiles::libreoffice_profile(profiles)),
    ];
    let mut environment: Environment = UNSET.split(' ').map(|name| (name.to_owned(), None)).collect();
    let fixed = SET.map(|(name, value)| (name, value.to_owned()));
    environment.extend(fixed.into_iter().chain(own).map(|(name, value)| (name.to_owned(), Some(value))));
    Session {
        display: record.display,
        cookie: cookie(record),
        bus,
        scratch: record.scratch.clone(),
        profiles: profiles.to_owned(),
        environment,
    }
}

fn cookie(record: &Record) -> Vec<u8> {
    u128::from_str_radix(&record.cookie, 16).unwrap_or_default().to_be_bytes().to_vec()
}

/// One entry, for any address and any display.
pub fn write_cookie(record: &Record, folder: &Path) -> io::Result<()> {
    const ANY_FAMILY: u16 = 0xffff;
    let mut entry = ANY_FAMILY.to_be_bytes().to_vec();
    for field in [&[][..], &[], COOKIE_KIND.as_bytes(), &cookie(record)] {
        entry.extend((field.len() as u16).to_be_bytes());
        entry.extend(field);
    }
    write_private(folder, COOKIE_FILE, &entry)
}

/// Writes the files that the parts and the apps read.
pub fn write_files(record: &Record, folder: &Path, profiles: &Path) -> io::Result<()> {
    write_private(folder, MANAGER_FILE, include_bytes!("openbox.xml"))?;
    write_private(folder, SETTINGS_FILE, settings_profile(record).as_bytes())?;
    let service = |name: &str, command: &str| {
        let text = format!("[D-BUS Service]\nName={name}\nExec={command}\n");
        write_private(&record.scratch.join("dbus-1/services"), &format!("{name}.service"), text.as_bytes())
    };
    for name in NEVER_STARTED {
        service(name, "/usr/bin/env false")?;
    }
    // The bus starts it, and again if it dies. It would otherwise store its switch.
    let launcher = parts::ACCESSIBILITY.find().unwrap_or_default();
    let command =
        format!("/usr/bin/env GSETTINGS_BACKEND=memory {} --launch-immediately --a11y=1", launcher.display());
    service("org.a11y.Bus", &command)?;
    for (id, text) in entries::with_profiles(profiles) {
        write_private(&record.scratch.join("applications"), &format!("{id}.desktop"), text.as_bytes())?;
    }
    let installed: Vec<_> = entries::all().into_iter().map(|entry| entry.installed).collect();
    let stand_ins = record.scratch.join(STAND_INS);
    for (name, script) in profiles::stand_ins(&installed, profiles) {
        write_private(&stand_ins, &name, script.as_bytes())?;
        fs::set_permissions(stand_ins.join(name), Permissions::from_mode(0o700))?;
    }
    fs::create_dir_all(record.scratch.join(STRAY_PROFILE))
}

/// GTK's apps read the person's settings and write to a database of the desktop's. Two writers of one
/// database would undo each other's changes.
fn settings_profile(record: &Record) -> String {
    // The name becomes a part of a D-Bus path.
    let own = record.name.as_str().replace('_', "__").replace('-', "_d");
    let folder =
        variable("XDG_CONFIG_HOME").map(Into::into).or_else(|| Some(env::home_dir()?.join(".config")));
    let persons = folder.map(|folder| folder.join("dconf/user")).filter(|file| file.exists());
    let beneath = persons.map(|file| format!("file-db:{}\n", file.display())).unwrap_or_default();
    format!("user-db:foreclick_{own}\n{beneath}")
}
