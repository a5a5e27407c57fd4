//! `SendInput`. Each event is one call, so nothing can come between its parts or be left pressed.

use std::time::Duration;

use foreclick_core::{
    Reason, Result,
    action::Direction,
    chord::Modifiers,
    desktop::{Surface, Window},
    geometry::{Point, Rect},
    gestures::{Button, Conventions, PointerEvent},
};
use windows::Win32::{
    Foundation::{LPARAM, POINT, WPARAM},
    UI::{Input::KeyboardAndMouse::*, WindowsAndMessaging::*},
};

use super::{
    focus, keyboard,
    meaning::{keys, screen},
    process,
    window::Hwnd,
};
use crate::common::{Event, Injector};

pub struct Win32Input;

fn mouse(flags: MOUSE_EVENT_FLAGS, (dx, dy): (i32, i32), data: i32) -> INPUT {
    let mi = MOUSEINPUT { dx, dy, mouseData: data.cast_unsigned(), dwFlags: flags, ..MOUSEINPUT::default() };
    INPUT { r#type: INPUT_MOUSE, Anonymous: INPUT_0 { mi } }
}

fn key(code: u16, scan_code: u16, flags: KEYBD_EVENT_FLAGS) -> INPUT {
    let ki = KEYBDINPUT { wVk: VIRTUAL_KEY(code), wScan: scan_code, dwFlags: flags, ..KEYBDINPUT::default() };
    INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki } }
}

fn metric(which: SYSTEM_METRICS_INDEX) -> i32 {
    // SAFETY: it takes a constant.
    unsafe { GetSystemMetrics(which) }
}

/// A move to the point, and then each of these there.
fn at(point: Point, events: impl IntoIterator<Item = (MOUSE_EVENT_FLAGS, i32)>) -> Result<Vec<INPUT>> {
    let [x, y, width, height] =
        [SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN].map(metric);
    let place = screen::normalised(point, Rect::new(x, y, width, height))
        .ok_or_else(|| Reason::SceneDrift.drift("the target is off the screen"))?;
    let moved = mouse(MOUSEEVENTF_MOVE | MOUSEEVENTF_ABSOLUTE | MOUSEEVENTF_VIRTUALDESK, place, 0);
    Ok(std::iter::once(moved)
        .chain(events.into_iter().map(|(flags, data)| mouse(flags, (0, 0), data)))
        .collect())
}

/// The physical button that does a button's work. A left-handed person has swapped them.
fn physical(button: Button) -> Button {
    let are_swapped = metric(SM_SWAPBUTTON) != 0;
    match button {
        Button::Left if are_swapped => Button::Right,
        Button::Right if are_swapped => Button::Left,
        Button::Left | Button::Middle | Button::Right => button,
    }
}

/// The button's press and its release.
fn strokes(button: Button) -> [(MOUSE_EVENT_FLAGS, i32); 2] {
    match physical(button) {
        Button::Left => [(MOUSEEVENTF_LEFTDOWN, 0), (MOUSEEVENTF_LEFTUP, 0)],
        Button::Middle => [(MOUSEEVENTF_MIDDLEDOWN, 0), (MOUSEEVENTF_MIDDLEUP, 0)],
        Button::Right => [(MOUSEEVENTF_RIGHTDOWN, 0), (MOUSEEVENTF_RIGHTUP, 0)],
    }
}

fn strike(code: u16, layout: HKL, flags: KEYBD_EVENT_FLAGS) -> INPUT {
    // SAFETY: it takes plain numbers. Some apps go by the scan code.
    let scan_code = unsafe { MapVirtualKeyExW(code.into(), MAPVK_VK_TO_VSC, Some(layout)) };
    key(code, scan_code as u16, if keys::is_extended(code) { flags | KEYEVENTF_EXTENDEDKEY } else { flags })
}

/// The keys' presses, what happens while they are down, and their releases.
fn holding(codes: &[u16], layout: HKL, meanwhile: Vec<INPUT>) -> Vec<INPUT> {
    let presses = codes.iter().map(|code| strike(*code, layout, KEYBD_EVENT_FLAGS(0)));
    let releases = codes.iter().rev().map(|code| strike(*code, layout, KEYEVENTF_KEYUP));
    presses.chain(meanwhile).chain(releases).collect()
}

fn pointer_inputs(point: Point, event: PointerEvent, held: Modifiers) -> Result<Vec<INPUT>> {
    let notch = WHEEL_DELTA.cast_signed();
    let events = match event {
        PointerEvent::Move => return at(point, []),
        PointerEvent::Click(button, times) => strokes(button).repeat(times),
        PointerEvent::Wheel(direction, notches) => {
            let turn = match direction {
                Direction::Up => (MOUSEEVENTF_WHEEL, notch),
                Direction::Down => (MOUSEEVENTF_WHEEL, -notch),
                Direction::Left => (MOUSEEVENTF_HWHEEL, -notch),
                Direction::Right => (MOUSEEVENTF_HWHEEL, notch),
            };
            [turn].repeat(notches as usize)
        }
    };
    Ok(holding(&keys::of_modifiers(held), keyboard::layout_of(None), at(point, events)?))
}

fn inputs(event: Event) -> Result<Vec<INPUT>> {
    match event {
        Event::Pointer(point, event, held) => pointer_inputs(point, event, held),
        Event::MoveHeld(point, _) => at(point, []),
        Event::Hold(point, button) => at(point, [strokes(button)[0]]),
        Event::Release(_, button) => Ok(vec![mouse(strokes(button)[1].0, (0, 0), 0)]),
        // No layout, CapsLock or input method has a say in these.
        Event::Character(character) => {
            let strike = |unit: &u16| {
                [key(0, *unit, KEYEVENTF_UNICODE), key(0, *unit, KEYEVENTF_UNICODE | KEYEVENTF_KEYUP)]
            };
            Ok(character.encode_utf16(&mut [0; 2]).iter().flat_map(strike).collect())
        }
        Event::Chord(chord, window) => {
            let layout = keyboard::layout_of(Some(window.into()));
            let codes = keys::of_chord(chord, keyboard::scan(layout)).ok_or_else(|| {
                Reason::Unsupported.error(
                    format!("the keyboard layout has no key for {chord}"),
                    "Type it as text, or use a menu.",
                )
            })?;
            Ok(holding(&codes, layout, Vec::new()))
        }
    }
}

fn inject(inputs: &[INPUT]) -> Result<()> {
    // SAFETY: the slice carries its length, and the size is that of its items.
    let sent = unsafe { SendInput(inputs, size_of::<INPUT>() as i32) };
    if sent as usize != inputs.len() {
        return Err(Reason::Unsupported.error(
            "Windows did not take the input",
            "Unlock the screen, and answer any prompt for elevation.",
        ));
    }
    Ok(())
}

/// As from the window's own menu.
fn command(window: &Window, which: u32) -> Result<()> {
    let own = Hwnd::from(window.id).raw();
    // SAFETY: the message takes no pointers.
    unsafe { PostMessageW(Some(own), WM_SYSCOMMAND, WPARAM(which as usize), LPARAM(0)) }.map_err(|error| {
        Reason::Unsupported
            .error(format!("the window cannot be asked for that: {error}"), "Use its own menu.")
    })
}

impl Injector for Win32Input {
    const CONVENTIONS: Conventions = Conventions {
        select_all: "ctrl+a",
        to_end: "ctrl+end",
        chords_are_universal: true,
        double_click_time: Duration::from_millis(550),
    };

    /// Windows 11's Notepad has garbled text at 20 ms a character. A field that tells its text is waited for besides.
    const DELIVERY: Duration = Duration::from_millis(30);

    fn check_reachable(window: &Window) -> Result<()> {
        process::check_not_elevated(window)
    }

    fn is_modifier_held() -> bool {
        keys::MODIFIERS.into_iter().any(keyboard::is_down)
    }

    fn pointer_if_held(button: Button) -> Option<Point> {
        let code = match physical(button) {
            Button::Left => VK_LBUTTON,
            Button::Middle => VK_MBUTTON,
            Button::Right => VK_RBUTTON,
        };
        if !keyboard::is_down(code.0) {
            return None;
        }
        let mut point = POINT::default();
        // SAFETY: it writes one point.
        unsafe { GetCursorPos(&mut point) }.ok()?;
        Some(Point { x: point.x, y: point.y })
    }

    fn bounds_if_active(window: &Window) -> Result<Option<Rect>> {
        let own = Hwnd::from(window.id);
        let is_in_front = window.is_dock || Hwnd::foreground() == Some(own);
        Ok((is_in_front && own.is_enabled() && !own.is_minimised()).then(|| own.bounds()))
    }

    fn surface_at(point: Point) -> Result<Surface> {
        Ok(focus::surface_at(point))
    }

    fn raise(window: &Window) -> Result<()> {
        let own = Hwnd::from(window.id);
        // Only the source of the latest input may change the foreground. This event does nothing else.
        inject(&[mouse(MOUSE_EVENT_FLAGS(0), (0, 0), 0)])?;
        // SAFETY: any handle may be passed. Whether it has worked is checked afterwards.
        unsafe {
            let _ = own.is_minimised().then(|| ShowWindowAsync(own.raw(), SW_RESTORE));
            let _ = SetForegroundWindow(own.raw());
        }
        Ok(())
    }

    fn close(window: &Window) -> Result<()> {
        command(window, SC_CLOSE)
    }

    fn maximize(window: &Window) -> Result<()> {
        if Hwnd::from(window.id).style(GWL_STYLE) & WS_MAXIMIZEBOX.0 == 0 {
            return Err(Reason::Unsupported.error("the window cannot be maximised", "Scroll in it instead."));
        }
        command(window, SC_MAXIMIZE)
    }

    fn send(event: Event) -> Result<()> {
        inject(&inputs(event)?)
    }

    fn answers(window: &Window) -> bool {
        Hwnd::from(window.id).ask(WM_NULL, 0, 0).is_ok()
    }
}
