//! What the person must allow in System Settings, and what keeps input out all the same.

use accessibility_sys::{AXIsProcessTrusted, AXIsProcessTrustedWithOptions};
use foreclick_core::{Error, Reason, Result, text::quote};
use objc2_core_foundation::{CFBoolean, CFDictionary, CFString};
use objc2_core_graphics::{
    CGPreflightScreenCaptureAccess, CGRequestScreenCaptureAccess, CGSessionCopyCurrentDictionary,
};

use super::{ax::raw, process, value::Value};

pub fn missing(permission: &str) -> Error {
    Reason::PermissionMissing.error(
        format!("macOS has not given the daemon the {permission} permission"),
        format!(
            "Run `foreclick setup --service`. In System Settings, under Privacy & Security and then {permission}, \
             turn on Foreclick, and restart the daemon. Do not give it to your terminal, where any agent could use it."
        ),
    )
}

pub fn check_accessibility() -> Result<()> {
    // SAFETY: it takes nothing.
    unsafe { AXIsProcessTrusted() }.then_some(()).ok_or_else(|| missing("Accessibility"))
}

pub fn check_screen_recording() -> Result<()> {
    // The system asks only the first time.
    (CGPreflightScreenCaptureAccess() || (process::is_the_service() && CGRequestScreenCaptureAccess()))
        .then_some(())
        .ok_or_else(|| missing("Screen Recording"))
}

/// Only the person can give it. If it is missing, this makes the system ask, and list the program in its settings.
pub fn ask_for_accessibility() {
    // Otherwise the system would ask in the name of the terminal.
    if !process::is_the_service() {
        return;
    }
    let prompt = CFString::from_static_str("AXTrustedCheckOptionPrompt");
    let options = CFDictionary::from_slices(&[&*prompt], &[CFBoolean::new(true)]);
    // SAFETY: the options outlive the call.
    unsafe { AXIsProcessTrustedWithOptions(raw(&*options)) };
}

pub async fn enable_accessibility() -> Result<String> {
    Ok(match check_accessibility() {
        Ok(()) => "your terminal has it, so agents there can go round Foreclick; take it away, and use `setup --service`",
        Err(_) => "macOS asks for it when the service starts, which `setup --service` installs",
    }
    .to_owned())
}

fn session() -> Value {
    CGSessionCopyCurrentDictionary().into()
}

pub fn check_session() -> Result<()> {
    session().object().map(drop).ok_or_else(|| {
        Reason::NoDisplay.error(
            "the daemon sees no desktop",
            "Run `foreclick up` in your own signed-in session, not over SSH.",
        )
    })
}

pub fn check_unlocked() -> Result<()> {
    let session = session();
    let is_open = session.entry("kCGSSessionOnConsoleKey").is_true()
        && !session.entry("CGSSessionScreenIsLocked").is_true();
    is_open.then_some(()).ok_or_else(|| Reason::Unsupported.error("the screen is locked", "Unlock it."))
}

/// While it is on, an event tap hears no keys.
pub fn check_no_secure_input() -> Result<()> {
    let Some(pid) = session().entry("kCGSSessionSecureInputPID").number().filter(|pid| *pid > 0.0) else {
        return Ok(());
    };
    let app = quote(&process::identify(pid as u32).1.name);
    Err(Reason::Unsupported.error(
        format!("{app} has turned on Secure Input, so the approval and stop keys cannot be heard"),
        "Leave its password field or turn off Secure Keyboard Entry, or answer in the console.",
    ))
}
