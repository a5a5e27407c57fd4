//! The person's own keys and clicks, through low-level hooks, which are told what a program has injected.

use std::{
    sync::{LazyLock, Mutex, mpsc::sync_channel},
    thread,
};

use async_trait::async_trait;
use foreclick_core::{
    Error, Reason, Result,
    chord::Chord,
    config::KeyCommand,
    lock,
    ports::{Diagnosable, KeyPress, PersonsInput, PersonsKeyboard},
};
use tokio::sync::mpsc;
use windows::Win32::{
    Foundation::{LPARAM, LRESULT, WPARAM},
    System::{LibraryLoader::GetModuleHandleW, Threading::GetCurrentThreadId},
    UI::{
        Input::KeyboardAndMouse::{GetAsyncKeyState, GetKeyboardLayout, HKL, VkKeyScanExW},
        WindowsAndMessaging::*,
    },
};

use super::{meaning::keys, window::Hwnd};
use crate::common::{Chords, KeyEvent, blocking};

/// A hook is given no place for its state.
static CHORDS: LazyLock<Mutex<Chords>> = LazyLock::new(|| Mutex::new(Chords::new(is_down)));

pub fn is_down(code: u16) -> bool {
    // SAFETY: it takes a plain number.
    (unsafe { GetAsyncKeyState(code.into()) }) < 0
}

/// Each thread has a layout of its own.
pub fn layout_of(window: Option<Hwnd>) -> HKL {
    // SAFETY: it takes a plain number, and 0 is this thread.
    unsafe { GetKeyboardLayout(window.map_or(0, |window| window.thread_and_pid().0)) }
}

pub fn scan(layout: HKL) -> impl Fn(u16) -> i16 {
    // SAFETY: a layout that has gone gives no key.
    move |character| unsafe { VkKeyScanExW(character, layout) }
}

unsafe extern "system" fn on_key(action: i32, message: WPARAM, details: LPARAM) -> LRESULT {
    if action == HC_ACTION.cast_signed() {
        // SAFETY: for this action, the parameter points to the key's details.
        let key = unsafe { *(details.0 as *const KBDLLHOOKSTRUCT) };
        let event = KeyEvent {
            code: key.vkCode as u16,
            modifier: keys::modifier(key.vkCode as u16, key.scanCode),
            is_down: !key.flags.contains(LLKHF_UP),
            from_hardware: !key.flags.contains(LLKHF_INJECTED),
        };
        if lock(&CHORDS).on_key(event) {
            return LRESULT(1);
        }
    }
    // SAFETY: the parameters are passed on as they came.
    unsafe { CallNextHookEx(None, action, message, details) }
}

unsafe extern "system" fn on_pointer(action: i32, message: WPARAM, details: LPARAM) -> LRESULT {
    let presses = [WM_LBUTTONDOWN, WM_MBUTTONDOWN, WM_RBUTTONDOWN];
    if action == HC_ACTION.cast_signed() && presses.contains(&(message.0 as u32)) {
        // SAFETY: for this action, the parameter points to the event's details.
        if unsafe { *(details.0 as *const MSLLHOOKSTRUCT) }.flags & LLMHF_INJECTED == 0 {
            lock(&CHORDS).on_click();
        }
    }
    // SAFETY: the parameters are passed on as they came.
    unsafe { CallNextHookEx(None, action, message, details) }
}

/// A thread that holds the hooks, which Windows calls while the thread waits for messages. Dropping it ends them.
struct Hook(u32);

impl Hook {
    fn start() -> Result<Self> {
        let (report, started) = sync_channel(1);
        // SAFETY: each hook is a function of this program, and is removed by the thread that set it.
        let serve = move || unsafe {
            let mut message = MSG::default();
            // This makes the queue that the message to quit needs.
            let _ = PeekMessageW(&mut message, None, WM_USER, WM_USER, PM_NOREMOVE);
            let program = GetModuleHandleW(None).ok().map(Into::into);
            let hooks = [
                SetWindowsHookExW(WH_KEYBOARD_LL, Some(on_key), program, 0),
                SetWindowsHookExW(WH_MOUSE_LL, Some(on_pointer), program, 0),
            ];
            let failure = hooks.iter().find_map(|hook| Some(hook.as_ref().err()?.to_string()));
            let _ = report.send(failure.clone().map_or(Ok(GetCurrentThreadId()), Err));
            while failure.is_none() && GetMessageW(&mut message, None, 0, 0).0 > 0 {}
            for hook in hooks.into_iter().flatten() {
                let _ = UnhookWindowsHookEx(hook);
            }
        };
        thread::Builder::new().name("keys".to_owned()).spawn(serve).map_err(Error::internal)?;
        started.recv().map_err(Error::internal)?.map(Self).map_err(|cause| {
            Reason::PermissionMissing.error(
                format!("the keyboard cannot be watched: {cause}"),
                "Allow foreclickd in your security software, or answer in the console.",
            )
        })
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        // SAFETY: the message takes no pointers.
        let _ = unsafe { PostThreadMessageW(self.0, WM_QUIT, WPARAM(0), LPARAM(0)) };
    }
}

#[derive(Default)]
pub struct Keyboard(Mutex<Option<Hook>>);

impl Keyboard {
    /// Windows silently removes a hook that was once slow, so it is set anew for each question.
    async fn renew(&self) -> Result<()> {
        let hook = blocking(Hook::start).await?;
        *lock(&self.0) = Some(hook);
        Ok(())
    }
}

#[async_trait]
impl Diagnosable for Keyboard {
    async fn diagnose(&self) -> Result<String> {
        self.renew().await.map(|()| "from any keyboard; injected keys are ignored".to_owned())
    }
}

#[async_trait]
impl PersonsKeyboard for Keyboard {
    async fn take_chords(
        &self,
        chords: Vec<(Chord, KeyCommand)>,
        presses: mpsc::Sender<KeyPress>,
    ) -> Result<()> {
        let located = |(chord, command): (Chord, KeyCommand)| {
            Some((keys::locate(chord.key, scan(layout_of(Hwnd::foreground())))?.0, chord.modifiers, command))
        };
        let chords = chords.into_iter().filter_map(located).collect();
        lock(&CHORDS).want(chords, presses);
        self.renew().await
    }

    async fn recent_input(&self) -> PersonsInput {
        lock(&CHORDS).recent_input()
    }
}
