//! Top-level windows, and places on the virtual desktop.

use foreclick_core::geometry::{Point, Rect};

const CAPTION: u32 = 0x00c0_0000;
const TRANSPARENT: u32 = 0x20;
const TOOL_WINDOW: u32 = 0x80;
const LAYERED: u32 = 0x8_0000;
const NO_ACTIVATE: u32 = 0x800_0000;

/// The system's own menus and drop-down lists.
pub const MENU_CLASSES: [&str; 2] = ["#32768", "ComboLBox"];

/// Some apps draw their borders and shadows as windows that are thinner than this.
const MIN_SIDE: i32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Window,
    Taskbar,
    /// Or a drop-down list.
    Menu,
    /// The wallpaper, a tooltip, a shadow or an overlay.
    Scenery,
}

pub fn kind(class: &str, style: u32, extended: u32, bounds: Rect, is_foreground: bool) -> Kind {
    let is_bare = style & CAPTION != CAPTION;
    match class {
        "Shell_TrayWnd" | "Shell_SecondaryTrayWnd" => Kind::Taskbar,
        _ if MENU_CLASSES.contains(&class) => Kind::Menu,
        _ if class.starts_with("Qt") && class.contains("ToolTip") => Kind::Scenery,
        "Progman" | "WorkerW" | "tooltips_class32" | "SysShadow" => Kind::Scenery,
        _ if is_foreground => Kind::Window,
        _ if extended & TRANSPARENT != 0 && (is_bare || extended & LAYERED != 0) => Kind::Scenery,
        _ if bounds.width.min(bounds.height) < MIN_SIDE => Kind::Scenery,
        _ if is_bare && extended & (TOOL_WINDOW | NO_ACTIVATE) != 0 => Kind::Menu,
        _ => Kind::Window,
    }
}

/// Start, Search, Task View and the panels of the taskbar, which lie in a band that no ordinary program can reach.
pub fn is_of_a_higher_band(class: &str) -> bool {
    let classes = [
        "Windows.UI.Core.CoreWindow",
        "XamlExplorerHostIslandWindow",
        "MultitaskingViewFrame",
        "ControlCenterWindow",
    ];
    classes.contains(&class)
}

/// Of Chromium, also in Electron and WebView2, and of Firefox.
pub fn is_of_a_browser(class: &str) -> bool {
    class.starts_with("Chrome_") || class == "MozillaWindowClass"
}

pub fn from_edges(left: i32, top: i32, right: i32, bottom: i32) -> Rect {
    Rect::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
}

/// The middle of the pixel, in the 65,536ths of the virtual desktop that `SendInput` takes.
/// A monitor to the left of the main one, or above it, has negative places.
pub fn normalised(point: Point, desktop: Rect) -> Option<(i32, i32)> {
    let along = |at: i32, start: i32, length: i32| {
        ((i64::from(at - start) * 65_536 + 32_768) / i64::from(length)) as i32
    };
    desktop
        .contains(point)
        .then(|| (along(point.x, desktop.x, desktop.width), along(point.y, desktop.y, desktop.height)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pixel_of_every_monitor_is_reached_and_nothing_beyond() {
        let desktop = Rect::new(-2_560, -300, 8_320, 2_160);
        for x in desktop.x..desktop.right() {
            let (across, down) = normalised(Point { x, y: -300 }, desktop).unwrap();
            assert_eq!((desktop.x + ((across * desktop.width) >> 16), (down * desktop.height) >> 16), (x, 0));
        }
        assert_eq!(normalised(Point { x: desktop.right(), y: 0 }, desktop), None);
    }

    #[test]
    fn only_what_takes_clicks_is_a_window_or_a_menu() {
        let (large, thin) = (Rect::new(0, 0, 300, 200), Rect::new(0, 0, 9, 200));
        for (class, style, extended, bounds, expected) in [
            ("Notepad", CAPTION, 0, large, Kind::Window),
            ("Palette", CAPTION, TOOL_WINDOW, large, Kind::Window),
            ("Shell_TrayWnd", 0, TOOL_WINDOW, large, Kind::Taskbar),
            ("#32768", 0, TOOL_WINDOW, large, Kind::Menu),
            ("Chrome_WidgetWin_1", 0, NO_ACTIVATE, large, Kind::Menu),
            ("Overlay", 0, LAYERED | TRANSPARENT | NO_ACTIVATE, large, Kind::Scenery),
            ("VisualStudioGlowWindow", 0, TOOL_WINDOW | LAYERED, thin, Kind::Scenery),
        ] {
            assert_eq!(kind(class, style, extended, bounds, false), expected, "{class}");
        }
        assert_eq!(kind("Launcher", 0, TOOL_WINDOW, large, true), Kind::Window);
    }
}
