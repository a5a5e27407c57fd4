//! A Win32 menu bar. The system holds it, so reading it needs nothing from the app.

use foreclick_core::{
    Reason, Result,
    apps::{ExportedCommand, MAX_EXPORTED},
    desktop::AppInstance,
};
use windows::{
    Win32::{
        Foundation::{LPARAM, WPARAM},
        UI::WindowsAndMessaging::*,
    },
    core::PWSTR,
};

use super::text_in;
use crate::{
    common::MAX_MENU_DEPTH,
    windows::{meaning::classes, window::Hwnd},
};

/// What the system would send if the person chose the item.
pub struct Message(Hwnd, u32, WPARAM, LPARAM);

impl Message {
    pub fn post(self) -> Result<()> {
        // SAFETY: neither of the two messages takes a pointer.
        unsafe { PostMessageW(Some(self.0.raw()), self.1, self.2, self.3) }
            .map_err(|_| Reason::FocusDrift.drift("the window did not take the command"))
    }
}

struct Bar {
    window: Hwnd,
    /// The app wants an item's place, and not its number.
    notifies_by_place: bool,
    /// How many more items may be looked at.
    allowance: usize,
    found: Vec<(ExportedCommand, Message)>,
}

fn bar_of(window: Hwnd) -> Option<(Hwnd, HMENU)> {
    // SAFETY: any handle may be passed.
    let menu = unsafe { GetMenu(window.raw()) };
    (!menu.is_invalid()).then_some((window, menu))
}

fn item(menu: HMENU, place: u32) -> Option<(MENUITEMINFOW, String)> {
    let mut label = [0; 512];
    let mut info = MENUITEMINFOW {
        cbSize: size_of::<MENUITEMINFOW>() as u32,
        fMask: MIIM_ID | MIIM_STATE | MIIM_STRING | MIIM_SUBMENU,
        dwTypeData: PWSTR(label.as_mut_ptr()),
        cch: label.len() as u32,
        ..MENUITEMINFOW::default()
    };
    // SAFETY: the structure says its own size and the buffer's.
    unsafe { GetMenuItemInfoW(menu, place, true, &mut info) }.ok()?;
    // The shortcut follows a tab.
    Some((info, classes::label(text_in(&label).split(['\t', '\u{8}']).next()?.trim())))
}

impl Bar {
    fn add(&mut self, menu: HMENU, parents: &[String], is_enabled: bool) {
        for (place, (info, label)) in (0..).map_while(|place| Some((place, item(menu, place)?))) {
            let Some(allowance) = self.allowance.checked_sub(1) else { return };
            self.allowance = allowance;
            if label.is_empty() {
                continue;
            }
            let (path, enabled) =
                ([parents, &[label]].concat(), is_enabled && info.fState.0 & MFS_DISABLED.0 == 0);
            if info.hSubMenu.is_invalid() {
                let message = if self.notifies_by_place {
                    Message(self.window, WM_MENUCOMMAND, WPARAM(place as usize), LPARAM(menu.0 as isize))
                } else {
                    Message(self.window, WM_COMMAND, WPARAM(info.wID as usize & 0xffff), LPARAM(0))
                };
                let state = info.fState.contains(MFS_CHECKED).then(|| "true".to_owned());
                let address = format!("{}/{place}/{}", self.window.id(), info.wID);
                self.found.push((
                    ExportedCommand { path, enabled, state, address, ..ExportedCommand::default() },
                    message,
                ));
            } else if path.len() < MAX_MENU_DEPTH {
                self.add(info.hSubMenu, &path, enabled);
            }
        }
    }
}

/// For an app that shows no window, those of its hidden one, if only one has a menu.
pub fn commands(app: &AppInstance) -> Vec<(ExportedCommand, Message)> {
    let is_meant = |window: &Hwnd| match &app.window {
        Some(meant) => window.id() == meant.id,
        None => window.pid() == app.process.pid,
    };
    let bars: Vec<_> = Hwnd::all().into_iter().filter(is_meant).filter_map(bar_of).collect();
    let [(window, menu)] = bars[..] else { return Vec::new() };
    let mut info = MENUINFO { cbSize: size_of::<MENUINFO>() as u32, fMask: MIM_STYLE, ..MENUINFO::default() };
    // SAFETY: the structure says its own size.
    let notifies_by_place =
        unsafe { GetMenuInfo(menu, &mut info) }.is_ok() && info.dwStyle.contains(MNS_NOTIFYBYPOS);
    let mut bar = Bar { window, notifies_by_place, allowance: MAX_EXPORTED, found: Vec::new() };
    bar.add(menu, &[], window.is_enabled());
    bar.found
}
