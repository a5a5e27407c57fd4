//! Questions about one window. A window that has closed meanwhile gives empty answers, never a fault.

use std::{ffi::c_void, thread};

use foreclick_core::{Result, desktop::WindowId, geometry::Rect};
use windows::{
    Win32::{
        Foundation::{HWND, LPARAM, RECT, WPARAM},
        Graphics::Dwm::{
            DWMWA_CLOAKED, DWMWA_EXTENDED_FRAME_BOUNDS, DWMWINDOWATTRIBUTE, DwmGetWindowAttribute,
        },
        UI::{Input::KeyboardAndMouse::IsWindowEnabled, WindowsAndMessaging::*},
    },
    core::BOOL,
};

use super::{
    meaning::{
        roles::only_informs,
        screen::{self, Kind},
    },
    uia::Automation,
};
use crate::common::{CALL_DEADLINE, MAX_CHILDREN, unresponsive};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Hwnd(usize);

pub fn rect(RECT { left, top, right, bottom }: RECT) -> Rect {
    screen::from_edges(left, top, right, bottom)
}

impl From<WindowId> for Hwnd {
    fn from(id: WindowId) -> Self {
        Self(id.0 as usize)
    }
}

impl Hwnd {
    pub fn new(handle: HWND) -> Option<Self> {
        (!handle.is_invalid()).then_some(Self(handle.0 as usize))
    }

    pub fn raw(self) -> HWND {
        HWND(self.0 as *mut c_void)
    }

    pub fn id(self) -> WindowId {
        WindowId(self.0 as u64)
    }

    pub fn foreground() -> Option<Self> {
        // SAFETY: it takes nothing.
        Self::new(unsafe { GetForegroundWindow() })
    }

    /// With the hidden ones, from the top down.
    pub fn all() -> Vec<Self> {
        unsafe extern "system" fn note(window: HWND, list: LPARAM) -> BOOL {
            // SAFETY: `list` is the vector below, which nothing else uses during the enumeration.
            unsafe { (*(list.0 as *mut Vec<Hwnd>)).extend(Hwnd::new(window)) };
            true.into()
        }
        let mut list: Vec<Self> = Vec::new();
        // SAFETY: the callback runs only within this call.
        let _ = unsafe { EnumWindows(Some(note), LPARAM(&raw mut list as isize)) };
        list
    }

    /// Those that show, from the top down.
    pub fn top_level() -> Vec<Self> {
        let mut list = Self::all();
        // The Start menu and a Store app that fills the screen are not enumerated.
        if let Some(foreground) = Self::foreground().filter(|foreground| !list.contains(foreground)) {
            list.insert(0, foreground);
        }
        // One on another virtual desktop, or a suspended app's, is cloaked.
        list.retain(|window| window.is_visible() && window.attribute::<u32>(DWMWA_CLOAKED).unwrap_or(0) == 0);
        list
    }

    /// The open menus and drop-down lists of a process, from the top down.
    pub fn menus_of(pid: u32) -> impl Iterator<Item = Self> {
        let own = Self::top_level().into_iter().filter(move |window| window.pid() == pid);
        own.filter(|window| window.kind() == Kind::Menu && !window.is_a_tool_tip())
    }

    /// Newer toolkits give their menus and their tooltips the same styles, so only the tree tells them apart.
    fn is_a_tool_tip(self) -> bool {
        // The caller's thread may be in another apartment.
        let ask = move || Automation::start().ok()?.control_types_in(self).ok();
        !screen::MENU_CLASSES.contains(&self.class().as_str())
            && thread::spawn(ask).join().ok().flatten().is_some_and(|types| only_informs(&types))
    }

    /// Whether it or a window in it is a browser's.
    pub fn holds_a_browser(self, levels: usize) -> bool {
        screen::is_of_a_browser(&self.class())
            || (levels > 0
                && self.children().any(|child| child.is_visible() && child.holds_a_browser(levels - 1)))
    }

    fn attribute<T: Default>(self, name: DWMWINDOWATTRIBUTE) -> Option<T> {
        let mut value = T::default();
        // SAFETY: the size is the buffer's own, and both attributes that are asked for are plain numbers.
        unsafe { DwmGetWindowAttribute(self.raw(), name, (&raw mut value).cast(), size_of::<T>() as u32) }
            .ok()
            .map(|()| value)
    }

    fn relative(self, which: GET_WINDOW_CMD) -> Option<Self> {
        // SAFETY: any handle may be passed.
        Self::new(unsafe { GetWindow(self.raw(), which) }.ok()?)
    }

    pub fn owner(self) -> Option<Self> {
        self.relative(GW_OWNER)
    }

    /// Bounded, since they can be reordered meanwhile.
    pub fn children(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.relative(GW_CHILD), |child| child.relative(GW_HWNDNEXT))
            .take(MAX_CHILDREN + 1)
    }

    pub fn root(self) -> Self {
        // SAFETY: any handle may be passed.
        Self::new(unsafe { GetAncestor(self.raw(), GA_ROOT) }).unwrap_or(self)
    }

    pub fn thread_and_pid(self) -> (u32, u32) {
        let mut pid = 0;
        // SAFETY: it writes one number.
        (unsafe { GetWindowThreadProcessId(self.raw(), Some(&mut pid)) }, pid)
    }

    pub fn pid(self) -> u32 {
        self.thread_and_pid().1
    }

    pub fn exists(self) -> bool {
        // SAFETY: any handle may be passed.
        unsafe { IsWindow(Some(self.raw())) }.as_bool()
    }

    pub fn is_visible(self) -> bool {
        // SAFETY: any handle may be passed.
        unsafe { IsWindowVisible(self.raw()) }.as_bool()
    }

    pub fn is_enabled(self) -> bool {
        // SAFETY: any handle may be passed.
        unsafe { IsWindowEnabled(self.raw()) }.as_bool()
    }

    pub fn is_minimised(self) -> bool {
        // SAFETY: any handle may be passed.
        unsafe { IsIconic(self.raw()) }.as_bool()
    }

    pub fn is_focused(self) -> bool {
        let mut thread =
            GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..GUITHREADINFO::default() };
        // SAFETY: the structure says its own size.
        unsafe { GetGUIThreadInfo(self.thread_and_pid().0, &mut thread) }.is_ok()
            && thread.hwndFocus == self.raw()
    }

    pub fn style(self, which: WINDOW_LONG_PTR_INDEX) -> u32 {
        // SAFETY: any handle may be passed.
        unsafe { GetWindowLongW(self.raw(), which) }.cast_unsigned()
    }

    pub fn class(self) -> String {
        let mut name = [0; 257];
        // SAFETY: the slice carries its length.
        let length = unsafe { GetClassNameW(self.raw(), &mut name) };
        String::from_utf16_lossy(&name[..length.max(0) as usize])
    }

    /// Of another process's window this sends no message, so a frozen app cannot hold it up.
    pub fn title(self) -> String {
        let mut title = [0; 1_024];
        // SAFETY: the slice carries its length.
        let length = unsafe { GetWindowTextW(self.raw(), &mut title) };
        String::from_utf16_lossy(&title[..length.max(0) as usize])
    }

    /// With the invisible border that resizes it.
    pub fn outer_bounds(self) -> Rect {
        let mut edges = RECT::default();
        // SAFETY: it writes one rectangle.
        unsafe { GetWindowRect(self.raw(), &mut edges) }.map(|()| rect(edges)).unwrap_or_default()
    }

    pub fn bounds(self) -> Rect {
        self.attribute(DWMWA_EXTENDED_FRAME_BOUNDS)
            .map(rect)
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| self.outer_bounds())
    }

    pub fn kind(self) -> Kind {
        let is_foreground = Self::foreground() == Some(self);
        screen::kind(
            &self.class(),
            self.style(GWL_STYLE),
            self.style(GWL_EXSTYLE),
            self.outer_bounds(),
            is_foreground,
        )
    }

    /// For a message whose parameters are plain numbers.
    pub fn ask(self, message: u32, first: usize, second: isize) -> Result<isize> {
        // SAFETY: the callers' messages take no pointers.
        unsafe { self.send(message, first, second) }
    }

    /// # Safety
    /// Where the message takes a pointer, it must point to as much as the message reads or writes.
    pub unsafe fn send(self, message: u32, first: usize, second: isize) -> Result<isize> {
        let (mut answer, deadline) = (0, CALL_DEADLINE.as_millis() as u32);
        // SAFETY: the system copies between the processes, and only until this call returns.
        let sent = unsafe {
            SendMessageTimeoutW(
                self.raw(),
                message,
                WPARAM(first),
                LPARAM(second),
                SMTO_ABORTIFHUNG,
                deadline,
                Some(&mut answer),
            )
        };
        if sent.0 == 0 && self.exists() { Err(unresponsive()) } else { Ok(answer.cast_signed()) }
    }
}
