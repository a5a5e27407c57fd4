//! The top-level windows, and which of them is where.

use std::{collections::BTreeSet, thread, time::Duration};

use accessibility_sys::*;
use async_trait::async_trait;
use foreclick_core::{
    Result,
    desktop::{Ancestry, Desktop, Surface, Window, WindowId},
    geometry::Point,
    ports::{Diagnosable, FocusProbe},
};

use super::{
    ax::Element,
    meaning::{
        screen::{self, DOCK_LAYER, Listed, MENU_LAYER},
        windows::{self, Kind, Told},
    },
    permissions, process,
    window::{self, Account},
};
use crate::common::{CALL_DEADLINE, blocking};

/// How long a frozen app in the background holds up the list of windows.
const BRIEFLY: Duration = Duration::from_millis(150);

/// Only a window of a lower layer is sure to lie under the outline.
const OVERLAY_LAYER: i32 = 1_000;

pub struct Focus;

/// A panel such as Spotlight takes the keys while another app stays in front.
fn key_holder() -> Result<Option<u32>> {
    Ok(Element::system_wide().get(kAXFocusedApplicationAttribute)?.element().and_then(|app| app.pid()))
}

/// A panel of another program that lies over all ordinary windows, and is none of the system's bars.
fn is_a_high_panel(listed: &Listed) -> bool {
    listed.layer > DOCK_LAYER
        && listed.layer != MENU_LAYER
        && windows::is_sizeable(listed)
        && !listed.is_the_menu_bar()
        && !process::is_the_overlay(listed.pid)
}

/// For an app that says that it is in front.
pub fn has_the_keys(pid: u32, on_screen: &[Listed]) -> bool {
    match key_holder() {
        Ok(holder) => holder.is_none_or(|holder| holder == pid || process::is_the_panel_service(holder)),
        // Some systems never answer this. Then any panel over the app may have them.
        Err(_) => !on_screen.iter().any(|it| it.pid != pid && is_a_high_panel(it)),
    }
}

fn windows_of(pid: u32, on_screen: &[Listed], anywhere: &[Listed]) -> Vec<(Window, Listed, Option<Told>)> {
    // Palettes lie above the windows of the app in front.
    let is_on_top = on_screen.iter().find(|window| window.layer == 0).is_some_and(|window| window.pid == pid)
        || on_screen.iter().any(|window| window.pid == pid && window.layer > 0 && window.is_ordinary());
    let account =
        Account::of(pid, on_screen, if is_on_top { CALL_DEADLINE } else { BRIEFLY }).unwrap_or_default();
    let (process, app) = process::identify(pid);
    let focused = account.focused.filter(|_| has_the_keys(pid, on_screen));
    let describe = |listed: &Listed| {
        let described = account.described(listed.id);
        let shown = on_screen.iter().find(|window| window.id == listed.id);
        // An app that does not answer still has its windows.
        let is_accounted_for = described.is_some() || (account.windows.is_empty() && shown.is_some());
        if !is_accounted_for || account.kind_of(listed) != Kind::Window {
            return None;
        }
        let (focused, mut app) = (focused == Some(listed.id), app.clone());
        app.aliases.push(listed.app_name.clone());
        let told = described.map(|window| window.told.clone());
        let menus = if focused { account.menus_among(pid, on_screen) } else { Vec::new() };
        let window = Window {
            id: listed.id,
            process,
            app,
            title: told.as_ref().map_or(&listed.title, |told| &told.title).clone(),
            bounds: shown.unwrap_or(listed).bounds,
            owner: described.and_then(|window| window.owner),
            focused,
            modal: told.as_ref().is_some_and(|told| told.is_modal),
            is_sheet: described.is_some_and(|window| window.owner.is_some()),
            minimized: shown.is_none(),
            hides_the_overlay: listed.layer >= OVERLAY_LAYER,
            has_command_key: true,
            menus: menus.into_iter().map(|menu| menu.bounds).collect(),
            ..Window::default()
        };
        Some((window, listed.clone(), told))
    };
    anywhere.iter().filter(|window| window.pid == pid && window.layer >= 0).filter_map(describe).collect()
}

fn dock(on_screen: &[Listed]) -> Option<Window> {
    let listed = window::dock_among(on_screen)?;
    let (_, bounds) = window::dock_strip(&Element::app(listed.pid).give_up_after(BRIEFLY)).ok()??;
    let (process, app) = process::identify(listed.pid);
    Some(Window {
        id: listed.id,
        process,
        app,
        title: listed.app_name.clone(),
        bounds,
        is_dock: true,
        has_command_key: true,
        menus: Account::default()
            .menus_among(listed.pid, on_screen)
            .into_iter()
            .map(|menu| menu.bounds)
            .collect(),
        ..Window::default()
    })
}

/// The stacking order is also the order of the latest focus.
fn desktop() -> Result<Desktop> {
    permissions::check_session()?;
    permissions::check_accessibility()?;
    let (on_screen, anywhere) = (&window::on_screen(), &window::anywhere());
    let may_be_one = |it: &&Listed| it.is_ordinary() || is_a_high_panel(it) || it.layer == MENU_LAYER;
    let mut apps: BTreeSet<u32> = on_screen.iter().filter(may_be_one).map(|it| it.pid).collect();
    let elsewhere: BTreeSet<u32> = anywhere.iter().filter(|it| it.is_ordinary()).map(|it| it.pid).collect();
    apps.extend(elsewhere.into_iter().filter(|pid| process::has_dock_icon(*pid)));
    let mut found: Vec<_> = thread::scope(|threads| {
        let asked: Vec<_> =
            apps.into_iter().map(|pid| threads.spawn(move || windows_of(pid, on_screen, anywhere))).collect();
        asked.into_iter().filter_map(|app| app.join().ok()).flatten().collect()
    });
    found.sort_by_cached_key(|(window, listed, told)| {
        (!window.focused, windows::rank(listed, told.as_ref(), on_screen))
    });
    let mut windows: Vec<Window> = found.into_iter().map(|(window, ..)| window).collect();
    windows.extend(dock(on_screen));
    Ok(Desktop { windows })
}

/// The menu bar counts as a part of the window that has the focus.
fn menu_bar_at(point: Point, on_screen: &[Listed]) -> Option<WindowId> {
    let pid = key_holder()
        .ok()
        .flatten()
        .or_else(|| Some(on_screen.iter().find(|window| window.is_ordinary())?.pid))?;
    let is_its_item = Element::app(pid).at(point).ok()??.role().ok()? == kAXMenuBarItemRole;
    Account::of(pid, on_screen, CALL_DEADLINE).ok()?.focused.filter(|_| is_its_item)
}

/// A popover, or the tool bar in full screen, is drawn apart from the window that it is a part of.
fn whole_of(part: &Listed, point: Point) -> Option<WindowId> {
    let hit = Element::app(part.pid).give_up_after(BRIEFLY).at(point).ok()??;
    let [whole, top] = hit.get_all([kAXWindowAttribute, kAXTopLevelUIElementAttribute]).ok()?;
    let is_a_part = hit.window_id().ok()? == Some(part.id) && top.element()?.role().ok()? != kAXSheetRole;
    whole.element()?.window_id().ok()?.filter(|_| is_a_part)
}

/// In doubt, a window takes the click.
fn claim(listed: &Listed, point: Point, on_screen: &[Listed]) -> Option<Surface> {
    let as_window = |id: Option<WindowId>| Some(Surface::Window(id.unwrap_or(listed.id)));
    let takes_it = match listed.layer {
        MENU_LAYER
            if Account::of(listed.pid, on_screen, BRIEFLY).unwrap_or_default().kind_of(listed)
                == Kind::Menu =>
        {
            return Some(Surface::Popup { pid: listed.pid });
        }
        _ if listed.is_ordinary() => return as_window(whole_of(listed, point)),
        _ if listed.is_the_menu_bar() => return as_window(menu_bar_at(point, on_screen)),
        _ if process::is_the_overlay(listed.pid) => false,
        DOCK_LAYER if process::is_of_the_dock(listed.pid) => {
            let strip = window::dock_strip(&Element::app(listed.pid)).ok().flatten();
            strip.is_none_or(|(_, bounds)| bounds.contains(point))
        }
        _ => {
            let hit = Element::system_wide().at(point).ok().flatten().and_then(|hit| hit.pid());
            let mut below =
                on_screen.iter().filter(|it| it.layer < listed.layer && it.bounds.contains(point));
            hit.is_none_or(|pid| pid == listed.pid || !below.any(|window| window.pid == pid))
        }
    };
    takes_it.then_some(Surface::Window(listed.id))
}

pub fn surface_at(point: Point) -> Surface {
    let on_screen = window::on_screen();
    screen::surface_at(&on_screen, point, |listed| claim(listed, point, &on_screen))
}

#[async_trait]
impl Diagnosable for Focus {
    async fn diagnose(&self) -> Result<String> {
        let windows = self.desktop().await?.windows.len();
        let focus = match blocking(key_holder).await {
            Ok(_) => "",
            Err(_) => {
                "; the system does not say which app has the keys, so that is worked out from the windows"
            }
        };
        Ok(format!("macOS, with {windows} windows{focus}"))
    }
}

#[async_trait]
impl FocusProbe for Focus {
    async fn desktop(&self) -> Result<Desktop> {
        blocking(desktop).await
    }

    async fn surface_at(&self, point: Point) -> Result<Surface> {
        blocking(move || Ok(surface_at(point))).await
    }

    fn ancestry(&self, pid: u32) -> Ancestry {
        process::ancestry(pid)
    }
}
