//! The top-level windows, and which of them is where.

use std::collections::HashMap;

use async_trait::async_trait;
use foreclick_core::{
    Reason, Result,
    desktop::{Ancestry, Desktop, Surface, Window},
    geometry::Point,
    ports::{Diagnosable, FocusProbe},
};
use windows::Win32::{
    Foundation::POINT,
    Graphics::Gdi::{MONITOR_DEFAULTTONULL, MonitorFromPoint},
    System::SystemInformation::GetSystemDirectoryW,
    UI::WindowsAndMessaging::{GWL_EXSTYLE, WS_EX_TOPMOST, WindowFromPoint},
};

use super::{
    meaning::screen::{self, Kind},
    process,
    window::Hwnd,
};
use crate::common::blocking;

pub struct Focus;

/// A Store app's frame belongs to this host, which no other program can pass for.
fn is_frame_host(program: &str) -> bool {
    let mut folder = [0; 260];
    // SAFETY: the slice carries its length.
    let length = unsafe { GetSystemDirectoryW(Some(&mut folder)) };
    let folder = String::from_utf16_lossy(folder.get(..length as usize).unwrap_or_default());
    program.eq_ignore_ascii_case(&format!(r"{folder}\ApplicationFrameHost.exe"))
}

/// The stacking order is also the order of the latest focus, but for windows that stay on top.
fn desktop() -> Result<Desktop> {
    let all: Vec<(Hwnd, Kind)> =
        Hwnd::top_level().into_iter().map(|window| (window, window.kind())).collect();
    let (foreground, mut processes) = (Hwnd::foreground(), HashMap::new());
    // A window of a higher band is not among these.
    let enumerated = Hwnd::all();
    let mut identify = |pid: u32| processes.entry(pid).or_insert_with(|| process::identify(pid)).clone();
    let describe = |&(window, kind): &(Hwnd, Kind)| {
        let (mut process, mut app) = identify(window.pid());
        // It counts as the app inside it. While it is minimised that is unknown, and no rule could apply.
        if is_frame_host(&app.program) {
            let content = window.children().find(|child| child.class() == "Windows.UI.Core.CoreWindow")?;
            (process, app) = identify(content.pid());
        }
        app.aliases.push(window.class());
        let focused = foreground == Some(window);
        let menus: Vec<Hwnd> = if focused { Hwnd::menus_of(process.pid).collect() } else { Vec::new() };
        // Many frameworks give their main window a hidden owner.
        let owner = window.owner().filter(|owner| all.contains(&(*owner, Kind::Window)));
        Some(Window {
            id: window.id(),
            process,
            app,
            title: window.title(),
            bounds: window.bounds(),
            owner: owner.map(Hwnd::id),
            focused,
            // A modal dialog works by disabling its owner.
            modal: owner.is_some_and(|owner| !owner.is_enabled()),
            minimized: window.is_minimised(),
            is_dock: kind == Kind::Taskbar,
            hides_the_overlay: kind == Kind::Window
                && (!enumerated.contains(&window) || screen::is_of_a_higher_band(&window.class())),
            menus: menus.into_iter().rev().map(Hwnd::outer_bounds).collect(),
            ..Window::default()
        })
    };
    let mut windows: Vec<Window> = all
        .iter()
        .filter(|(_, kind)| matches!(kind, Kind::Window | Kind::Taskbar))
        .filter_map(describe)
        .collect();
    let stays_on_top = |window: &Window| Hwnd::from(window.id).style(GWL_EXSTYLE) & WS_EX_TOPMOST.0 != 0;
    windows.sort_by_cached_key(|window| (!window.focused, window.is_dock, stays_on_top(window)));
    Ok(Desktop { windows })
}

/// The system's own hit test, which passes through a window that lets clicks through.
pub fn surface_at(Point { x, y }: Point) -> Surface {
    // SAFETY: both take plain numbers.
    let (monitor, hit) =
        unsafe { (MonitorFromPoint(POINT { x, y }, MONITOR_DEFAULTTONULL), WindowFromPoint(POINT { x, y })) };
    match Hwnd::new(hit).filter(|_| !monitor.is_invalid()).map(Hwnd::root) {
        Some(window) if window.kind() == Kind::Menu => Surface::Popup { pid: window.pid() },
        Some(window) => Surface::Window(window.id()),
        None => Surface::Nothing,
    }
}

#[async_trait]
impl Diagnosable for Focus {
    async fn diagnose(&self) -> Result<String> {
        let windows = self.desktop().await?.windows.len();
        if windows == 0 && Hwnd::foreground().is_none() {
            return Err(Reason::NoDisplay.error(
                "the daemon sees no desktop",
                "Run `foreclick up` in your own signed-in session, not in a service or over SSH.",
            ));
        }
        Ok(format!("Windows, with {windows} windows"))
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
