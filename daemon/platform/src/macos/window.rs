//! Windows, as the window server lists them and as their apps describe them.

use std::time::Duration;

use accessibility_sys::*;
use foreclick_core::{Result, desktop::WindowId, geometry::Rect};
use objc2_core_graphics::{CGWindowListCopyWindowInfo, CGWindowListOption};

use super::{
    ax::Element,
    meaning::{
        screen::{self, DOCK_LAYER, Listed, MENU_LAYER},
        windows::{self, Kind, Told},
    },
    process,
    value::Value,
};

const MAX_WINDOWS: usize = 200;

fn listed(which: CGWindowListOption) -> Vec<Listed> {
    let all = Value::from(CGWindowListCopyWindowInfo(which | CGWindowListOption::ExcludeDesktopElements, 0));
    let read = |entry: &Value| {
        entry.entry("kCGWindowAlpha").number().filter(|alpha| *alpha > 0.0)?;
        let place = entry.entry("kCGWindowBounds");
        let [x, y, width, height] = ["X", "Y", "Width", "Height"].map(|side| place.entry(side).number());
        let pid = entry.entry("kCGWindowOwnerPID").number()? as u32;
        Some(Listed {
            id: WindowId(entry.entry("kCGWindowNumber").number()? as u64),
            pid,
            drawn_by: pid,
            layer: entry.entry("kCGWindowLayer").number()? as i32,
            bounds: screen::rect(x?, y?, width?, height?),
            app_name: entry.entry("kCGWindowOwnerName").text().unwrap_or_default(),
            title: entry.entry("kCGWindowName").text().unwrap_or_default(),
        })
    };
    all.items().iter().filter_map(read).collect()
}

/// From front to back.
pub fn on_screen() -> Vec<Listed> {
    let all = listed(CGWindowListOption::OptionOnScreenOnly);
    let mut all = windows::without_remote_parts(all, |it| process::is_the_panel_service(it.pid));
    let dock = dock_among(&all).map(|dock| dock.pid);
    for menu in all.iter_mut().filter(|it| it.layer == MENU_LAYER && process::is_of_the_dock(it.pid)) {
        menu.pid = dock.unwrap_or(menu.pid);
    }
    all
}

pub fn dock_among(on_screen: &[Listed]) -> Option<&Listed> {
    on_screen.iter().find(|window| window.layer == DOCK_LAYER && process::is_of_the_dock(window.pid))
}

/// With those that are minimised, hidden or on another Space, and many that were never shown.
pub fn anywhere() -> Vec<Listed> {
    listed(CGWindowListOption::OptionAll)
}

/// The Dock's window spans its display. This is the strip with the icons.
pub fn dock_strip(dock: &Element) -> Result<Option<(Element, Rect)>> {
    for child in dock.get(kAXChildrenAttribute)?.elements() {
        if child.role()? == kAXListRole {
            return child.bounds().map(|bounds| Some((child, bounds)));
        }
    }
    Ok(None)
}

pub struct Described {
    pub element: Element,
    pub id: WindowId,
    pub owner: Option<WindowId>,
    pub told: Told,
}

/// What an app says of its windows on this Space.
#[derive(Default)]
pub struct Account {
    pub windows: Vec<Described>,
    /// The one that takes keys, if the app is in front.
    pub focused: Option<WindowId>,
}

impl Account {
    pub fn of(pid: u32, on_screen: &[Listed], patience: Duration) -> Result<Self> {
        let app = Element::app(pid).give_up_after(patience);
        let [windows, is_in_front, focused, main] = app.get_all([
            kAXWindowsAttribute,
            kAXFrontmostAttribute,
            kAXFocusedWindowAttribute,
            kAXMainWindowAttribute,
        ])?;
        let mut account = Self::default();
        // Some apps leave a panel out of their list, even while it has the focus.
        for window in windows.elements().into_iter().take(MAX_WINDOWS).chain(focused.element()) {
            account.add(window.give_up_after(patience), None)?;
        }
        account.add_sheets(pid, on_screen, patience)?;
        for window in &mut account.windows {
            window.told.is_main = main.element().as_ref() == Some(&window.element);
            window.told.is_key = focused.element().as_ref() == Some(&window.element);
        }
        if is_in_front.is_true()
            && let Some(focused) = focused.element()
        {
            // A sheet takes the keys of the window that it hangs from.
            let sheet_of = |id: &WindowId| {
                account
                    .windows
                    .iter()
                    .find(|sheet| sheet.told.is_modal && sheet.owner == Some(*id))
                    .map(|it| it.id)
            };
            account.focused =
                std::iter::successors(focused.give_up_after(patience).window_id()?, sheet_of).take(16).last();
        }
        Ok(account)
    }

    fn add(&mut self, element: Element, owner: Option<WindowId>) -> Result<()> {
        let Some(id) = element.window_id()?.filter(|id| Some(*id) != owner) else { return Ok(()) };
        if let Some(known) = self.windows.iter_mut().find(|known| known.id == id) {
            known.owner = known.owner.or(owner);
            return Ok(());
        }
        let [role, subrole, title, is_modal] =
            element.get_all([kAXRoleAttribute, kAXSubroleAttribute, kAXTitleAttribute, kAXModalAttribute])?;
        let told = Told {
            title: title.text().unwrap_or_default(),
            subrole: subrole.text().unwrap_or_default(),
            is_modal: is_modal.is_true() || role.text().as_deref() == Some(kAXSheetRole),
            ..Told::default()
        };
        self.windows.push(Described { element, id, owner, told });
        Ok(())
    }

    /// Sheets are listed as a window's children. They are looked for only if the
    /// window server shows a window that the app has not accounted for.
    fn add_sheets(&mut self, pid: u32, on_screen: &[Listed], patience: Duration) -> Result<()> {
        let own = || on_screen.iter().filter(|window| window.pid == pid && window.is_ordinary());
        let mut next = 0;
        while next < self.windows.len().min(MAX_WINDOWS)
            && own().any(|shown| self.windows.iter().all(|known| known.id != shown.id))
        {
            let Described { element, id, .. } = &self.windows[next];
            let (owner, children) = (*id, element.list(kAXChildrenAttribute, MAX_WINDOWS)?);
            for child in children.into_iter().flatten().map(|child| child.give_up_after(patience)) {
                if child.role()? == kAXSheetRole {
                    self.add(child, Some(owner))?;
                }
            }
            next += 1;
        }
        Ok(())
    }

    pub fn described(&self, id: WindowId) -> Option<&Described> {
        self.windows.iter().find(|window| window.id == id)
    }

    pub fn kind_of(&self, listed: &Listed) -> Kind {
        windows::kind(listed, self.described(listed.id).map(|window| &window.told))
    }

    /// From back to front.
    pub fn menus_among<'a>(&self, pid: u32, on_screen: &'a [Listed]) -> Vec<&'a Listed> {
        on_screen.iter().rev().filter(|it| it.pid == pid && self.kind_of(it) == Kind::Menu).collect()
    }

    pub fn take(self, id: WindowId) -> Option<Element> {
        self.windows.into_iter().find(|window| window.id == id).map(|window| window.element)
    }
}
