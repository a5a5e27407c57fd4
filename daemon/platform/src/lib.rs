//! The operating systems' adapters. They translate and carry out; they decide nothing.
//!
//! Each system's folder has the same files: `camera`, `apps`, `finder`, `focus`, `input` and `keyboard` for the ports,
//! and `practice`, `process` and `watch`.

pub mod calibration;
mod clipboard;
mod commands;
mod drag_guard;
mod identity;
#[cfg(not(target_os = "linux"))]
mod no_host;
#[cfg(unix)]
mod own_program;
pub mod vision;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(windows)]
mod windows;

#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", expect(dead_code))]
mod common;

// These make no system calls, so they are tested on Linux too.
#[cfg(all(test, target_os = "linux"))]
#[expect(dead_code)]
#[path = "macos/meaning/mod.rs"]
mod macos_meaning;
#[cfg(all(test, target_os = "linux"))]
#[expect(dead_code)]
#[path = "windows/meaning/mod.rs"]
mod windows_meaning;

#[cfg(all(test, target_os = "linux"))]
mod recordings;

#[cfg(target_os = "linux")]
pub use self::linux::{
    desktop_host, desktop_ports, enable_accessibility, install_extension, practice_window, serve_clipboard,
};
#[cfg(target_os = "macos")]
pub use self::macos::{attend_main_thread, desktop_ports, enable_accessibility, practice_window};
#[cfg(windows)]
pub use self::windows::{desktop_ports, enable_accessibility, practice_window};

#[cfg(target_os = "linux")]
use self::linux::put_back_abandoned;
#[cfg(target_os = "macos")]
use self::macos::put_back_abandoned;
#[cfg(windows)]
use self::windows::put_back_abandoned;

#[cfg(unix)]
pub use commands::reaper::run_as_reaper;
pub use drag_guard::guard_drag;
#[cfg(not(target_os = "linux"))]
pub use no_host::desktop_host;

/// Only macOS has work that must be done there.
#[cfg(not(target_os = "macos"))]
pub async fn attend_main_thread() -> std::convert::Infallible {
    std::future::pending().await
}

/// Only GNOME needs one.
#[cfg(not(target_os = "linux"))]
pub async fn install_extension() -> foreclick_core::Result<Option<String>> {
    Ok(None)
}

const PRACTICE_TITLE: &str = "Foreclick self-test";
const PRACTICE_PROMPT: &str = "Foreclick will type here and press OK.";
