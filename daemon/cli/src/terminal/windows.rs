//! The console that `run --tty` is run in.

#![allow(unsafe_code)]

use std::{
    io,
    os::windows::io::{AsRawHandle, RawHandle},
};

use foreclick_proto::v1::TerminalSize;
use windows_sys::Win32::System::Console::*;

pub fn size() -> Option<TerminalSize> {
    let mut screen = CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: it writes that structure, and fails where the output is no console.
    if unsafe { GetConsoleScreenBufferInfo(io::stdout().as_raw_handle(), &mut screen) } == 0 {
        return None;
    }
    let span = |from: i16, to: i16| u32::try_from(to - from + 1).ok();
    let columns = span(screen.srWindow.Left, screen.srWindow.Right)?;
    let rows = span(screen.srWindow.Top, screen.srWindow.Bottom)?;
    Some(TerminalSize { columns: columns.clamp(2, 1_000), rows: rows.clamp(1, 500) })
}

/// Returns the mode that it had.
fn change_mode(handle: RawHandle, change: impl FnOnce(CONSOLE_MODE) -> CONSOLE_MODE) -> Option<CONSOLE_MODE> {
    let mut before = 0;
    // SAFETY: the first writes one number, and both fail where the handle is no console's.
    if unsafe { GetConsoleMode(handle, &mut before) == 0 || SetConsoleMode(handle, change(before)) == 0 } {
        return None;
    }
    Some(before)
}

/// Every key comes through as it is, until this is dropped.
pub struct Raw {
    input: CONSOLE_MODE,
    output: Option<CONSOLE_MODE>,
}

impl Raw {
    /// `None` if the input is no console.
    pub fn enter() -> Option<Self> {
        let cooked = ENABLE_ECHO_INPUT | ENABLE_LINE_INPUT | ENABLE_PROCESSED_INPUT;
        Some(Self {
            input: change_mode(io::stdin().as_raw_handle(), |mode| {
                mode & !cooked | ENABLE_VIRTUAL_TERMINAL_INPUT
            })?,
            output: change_mode(io::stdout().as_raw_handle(), |mode| {
                mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING
            }),
        })
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        change_mode(io::stdin().as_raw_handle(), |_| self.input);
        change_mode(io::stdout().as_raw_handle(), |mode| self.output.unwrap_or(mode));
    }
}
