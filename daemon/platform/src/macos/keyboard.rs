//! The person's own keys and clicks, through an event tap, which is told which process has posted an event.

use std::{
    ffi::c_void,
    ptr::{self, NonNull},
    sync::{LazyLock, Mutex, mpsc::sync_channel},
    thread::{self, JoinHandle},
};

use async_trait::async_trait;
use foreclick_core::{
    Error, Result,
    chord::Chord,
    config::KeyCommand,
    lock,
    ports::{Diagnosable, KeyPress, PersonsInput, PersonsKeyboard},
};
use objc2_core_foundation::{CFMachPort, CFRunLoop, CFRunLoopRunResult, kCFRunLoopDefaultMode};
use objc2_core_graphics::{
    CGEvent, CGEventField, CGEventSource, CGEventSourceStateID, CGEventTapLocation, CGEventTapOptions,
    CGEventTapPlacement, CGEventTapProxy, CGEventType,
};
use tokio::sync::mpsc;

use super::{layout, meaning::keys, permissions};
use crate::common::{Chords, KeyEvent, blocking};

const KEYS: [CGEventType; 3] = [CGEventType::KeyDown, CGEventType::KeyUp, CGEventType::FlagsChanged];
const CLICKS: [CGEventType; 3] =
    [CGEventType::LeftMouseDown, CGEventType::OtherMouseDown, CGEventType::RightMouseDown];

/// How often, in seconds, a quiet tap is checked for its permission.
const TICK: f64 = 2.0;

static CHORDS: LazyLock<Mutex<Chords>> = LazyLock::new(|| Mutex::new(Chords::new(is_down)));

fn is_down(code: u16) -> bool {
    let state = CGEventSourceStateID::CombinedSessionState;
    // The state of a key does not tell a right modifier from the left one.
    let modifier = keys::modifier(code, CGEventSource::flags_state(state).bits());
    modifier.map_or_else(|| CGEventSource::key_state(state, code), |(_, is_down)| is_down)
}

fn is_from_hardware(event: &CGEvent) -> bool {
    let field = |field: CGEventField| CGEvent::integer_value_field(Some(event), field);
    field(CGEventField::EventSourceUnixProcessID) == 0
        && field(CGEventField::EventSourceStateID) == i64::from(CGEventSourceStateID::HIDSystemState.0)
}

fn key_of(kind: CGEventType, event: &CGEvent) -> Option<KeyEvent> {
    let code = CGEvent::integer_value_field(Some(event), CGEventField::KeyboardEventKeycode) as u16;
    let (modifier, is_down) = if kind == CGEventType::FlagsChanged {
        keys::modifier(code, CGEvent::flags(Some(event)).bits()).map(|(it, is_down)| (Some(it), is_down))?
    } else {
        (None, kind == CGEventType::KeyDown)
    };
    Some(KeyEvent { code, modifier, is_down, from_hardware: is_from_hardware(event) })
}

unsafe extern "C-unwind" fn on_event(
    _: CGEventTapProxy,
    kind: CGEventType,
    event: NonNull<CGEvent>,
    _: *mut c_void,
) -> *mut CGEvent {
    // SAFETY: an event of these kinds is alive during the call.
    if CLICKS.contains(&kind) && is_from_hardware(unsafe { event.as_ref() }) {
        lock(&CHORDS).on_click();
    }
    // SAFETY: as above.
    let key = KEYS.contains(&kind).then(|| key_of(kind, unsafe { event.as_ref() })).flatten();
    if key.is_some_and(|key| lock(&CHORDS).on_key(key)) { ptr::null_mut() } else { event.as_ptr() }
}

/// Reports whether it has a tap, and then serves that until the permission is taken away.
fn hold_tap(report: impl FnOnce(bool)) {
    let kinds = KEYS.iter().chain(&CLICKS).fold(0, |kinds, kind| kinds | 1 << kind.0);
    // SAFETY: the callback is a function of this program, and takes no state.
    let (tap, mode) = unsafe {
        let (place, order) = (CGEventTapLocation::SessionEventTap, CGEventTapPlacement::HeadInsertEventTap);
        let tap = CGEvent::tap_create(
            place,
            order,
            CGEventTapOptions::Default,
            kinds,
            Some(on_event),
            ptr::null_mut(),
        );
        (tap, kCFRunLoopDefaultMode)
    };
    let source = tap.as_deref().and_then(|tap| CFMachPort::new_run_loop_source(None, Some(tap), 0));
    let (Some(tap), Some(source), Some(run_loop)) = (tap, source, CFRunLoop::current()) else {
        return report(false);
    };
    run_loop.add_source(Some(&source), mode);
    report(true);
    loop {
        let outcome = CFRunLoop::run_in_mode(mode, TICK, true);
        // The system turns off a tap that was once slow.
        let is_on = CGEvent::tap_is_enabled(&tap);
        let is_in_doubt = !is_on || outcome == CFRunLoopRunResult::TimedOut;
        // A tap that has lost its permission can hold up the whole keyboard.
        if outcome == CFRunLoopRunResult::Finished
            || (is_in_doubt && permissions::check_accessibility().is_err())
        {
            return tap.invalidate();
        }
        if !is_on {
            CGEvent::tap_enable(&tap, true);
        }
    }
}

#[derive(Default)]
pub struct Keyboard(tokio::sync::Mutex<Option<JoinHandle<()>>>);

impl Keyboard {
    async fn listen(&self) -> Result<()> {
        let mut holder = self.0.lock().await;
        if holder.as_ref().is_none_or(JoinHandle::is_finished) {
            let starting = blocking(|| {
                permissions::check_accessibility()?;
                let (report, started) = sync_channel(1);
                let hold = move || hold_tap(|has_tap| _ = report.send(has_tap));
                let thread =
                    thread::Builder::new().name("keys".to_owned()).spawn(hold).map_err(Error::internal)?;
                (started.recv() == Ok(true))
                    .then_some(thread)
                    .ok_or_else(|| permissions::missing("Input Monitoring"))
            });
            *holder = Some(starting.await?);
        }
        blocking(permissions::check_no_secure_input).await
    }
}

#[async_trait]
impl Diagnosable for Keyboard {
    async fn diagnose(&self) -> Result<String> {
        self.listen()
            .await
            .map(|()| "from any keyboard; keys that are marked as posted are ignored".to_owned())
    }
}

#[async_trait]
impl PersonsKeyboard for Keyboard {
    async fn take_chords(
        &self,
        chords: Vec<(Chord, KeyCommand)>,
        presses: mpsc::Sender<KeyPress>,
    ) -> Result<()> {
        // Named keys need no layout.
        let layout = blocking(layout::current).await.unwrap_or_default();
        let located = |(chord, command): (Chord, KeyCommand)| {
            Some((keys::locate(chord.key, &layout.legends)?.0, chord.modifiers, command))
        };
        lock(&CHORDS).want(chords.into_iter().filter_map(located).collect(), presses);
        self.listen().await
    }

    async fn recent_input(&self) -> PersonsInput {
        lock(&CHORDS).recent_input()
    }
}
