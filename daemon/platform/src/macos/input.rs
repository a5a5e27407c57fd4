//! Quartz events. All of an event's parts are made before the first is posted, so none is left pressed.

use std::{
    sync::atomic::{AtomicI64, Ordering},
    thread::sleep,
    time::Duration,
};

use accessibility_sys::*;
use foreclick_core::{
    Error, Reason, Result,
    action::Direction,
    chord::Modifiers,
    desktop::{Surface, Window},
    geometry::{Point, Rect},
    gestures::{Button, Conventions, PointerEvent},
};
use objc2_core_foundation::{CFRetained, CGPoint};
use objc2_core_graphics::{
    CGEvent, CGEventField, CGEventFlags, CGEventSource, CGEventSourceStateID, CGEventTapLocation,
    CGEventType, CGMouseButton, CGScrollEventUnit,
};

use super::{
    ax::Element,
    focus, layout,
    meaning::keys::{self, MODIFIER_FLAGS, Stroke},
    permissions,
    window::{self, Account},
};
use crate::common::{CALL_DEADLINE, Event, Injector};

const LINES_PER_NOTCH: i32 = 3;

/// AppKit drops a click that is shorter, or that comes with the move.
const HOLD: Duration = Duration::from_millis(40);
const ARRIVAL: Duration = Duration::from_millis(10);

/// A press, its drags and its release are known by a number that they share.
static PRESSES: AtomicI64 = AtomicI64::new(1 << 20);

pub struct QuartzInput;

type Made = Option<CFRetained<CGEvent>>;

/// A button, and the types of its events.
struct ButtonEvents {
    button: CGMouseButton,
    down: CGEventType,
    dragged: CGEventType,
    up: CGEventType,
}

fn events_of(button: Button) -> ButtonEvents {
    match button {
        Button::Left => ButtonEvents {
            button: CGMouseButton::Left,
            down: CGEventType::LeftMouseDown,
            dragged: CGEventType::LeftMouseDragged,
            up: CGEventType::LeftMouseUp,
        },
        Button::Middle => ButtonEvents {
            button: CGMouseButton::Center,
            down: CGEventType::OtherMouseDown,
            dragged: CGEventType::OtherMouseDragged,
            up: CGEventType::OtherMouseUp,
        },
        Button::Right => ButtonEvents {
            button: CGMouseButton::Right,
            down: CGEventType::RightMouseDown,
            dragged: CGEventType::RightMouseDragged,
            up: CGEventType::RightMouseUp,
        },
    }
}

/// An event carries its modifiers itself, so no key goes down.
fn holding(held: Modifiers, event: Made) -> Made {
    event.inspect(|event| {
        CGEvent::set_flags(Some(event), CGEventFlags::from_bits_retain(keys::flags_of(held)))
    })
}

/// It has a state of its own, so that nothing that the person holds is mixed in.
struct Source(CFRetained<CGEventSource>);

impl Source {
    fn mouse(&self, kind: CGEventType, Point { x, y }: Point, button: Button, clicks: usize) -> Made {
        let ButtonEvents { button, down, dragged, .. } = events_of(button);
        let event = CGEvent::new_mouse_event(Some(&self.0), kind, CGPoint::new(x.into(), y.into()), button)?;
        let is_a_press = kind == down;
        let from = CGEvent::location(CGEvent::new(None).as_deref());
        let is_a_drag = i64::from(kind == dragged);
        for (field, value) in [
            (CGEventField::MouseEventClickState, clicks as i64),
            (
                CGEventField::MouseEventNumber,
                PRESSES.fetch_add(is_a_press.into(), Ordering::Relaxed) + i64::from(is_a_press),
            ),
            (CGEventField::MouseEventDeltaX, is_a_drag * (i64::from(x) - from.x as i64)),
            (CGEventField::MouseEventDeltaY, is_a_drag * (i64::from(y) - from.y as i64)),
        ] {
            CGEvent::set_integer_value_field(Some(&event), field, value);
        }
        CGEvent::set_flags(Some(&event), CGEventFlags::empty());
        Some(event)
    }

    fn wheel(&self, Point { x, y }: Point, direction: Direction) -> Made {
        let (up, left) = match direction {
            Direction::Up => (LINES_PER_NOTCH, 0),
            Direction::Down => (-LINES_PER_NOTCH, 0),
            Direction::Left => (0, LINES_PER_NOTCH),
            Direction::Right => (0, -LINES_PER_NOTCH),
        };
        let event = CGEvent::new_scroll_wheel_event2(Some(&self.0), CGScrollEventUnit::Line, 2, up, left, 0)?;
        CGEvent::set_location(Some(&event), CGPoint::new(x.into(), y.into()));
        CGEvent::set_flags(Some(&event), CGEventFlags::empty());
        Some(event)
    }

    fn key(&self, Stroke { code, is_down, flags }: Stroke) -> Made {
        let event = CGEvent::new_keyboard_event(Some(&self.0), code, is_down)?;
        // An arrow or a function key comes with these, and needs them.
        let own =
            CGEvent::flags(Some(&event)) & (CGEventFlags::MaskNumericPad | CGEventFlags::MaskSecondaryFn);
        CGEvent::set_flags(Some(&event), own | CGEventFlags::from_bits_retain(flags));
        Some(event)
    }

    fn character(&self, character: char, is_down: bool) -> Made {
        let (event, mut units) = (self.key(Stroke { code: 0, is_down, flags: 0 })?, [0; 2]);
        let units = character.encode_utf16(&mut units);
        // SAFETY: the text has that length, and is copied.
        unsafe { CGEvent::keyboard_set_unicode_string(Some(&event), units.len() as _, units.as_ptr()) };
        Some(event)
    }

    fn parts(&self, event: Event) -> Result<Vec<Made>> {
        let moved =
            |point: Point| std::iter::once(self.mouse(CGEventType::MouseMoved, point, Button::Left, 0));
        Ok(match event {
            Event::Pointer(point, PointerEvent::Move, _) => moved(point).collect(),
            Event::Pointer(point, PointerEvent::Click(button, times), held) => {
                let ButtonEvents { down, up, .. } = events_of(button);
                let clicks = (1..=times).flat_map(|count| {
                    [down, up].map(|kind| holding(held, self.mouse(kind, point, button, count)))
                });
                moved(point).chain(clicks).collect()
            }
            Event::Pointer(point, PointerEvent::Wheel(direction, notches), held) => moved(point)
                .chain((0..notches).map(|_| holding(held, self.wheel(point, direction))))
                .collect(),
            Event::Hold(point, button) => {
                moved(point).chain([self.mouse(events_of(button).down, point, button, 1)]).collect()
            }
            Event::MoveHeld(point, button) => vec![self.mouse(events_of(button).dragged, point, button, 1)],
            Event::Release(point, button) => vec![self.mouse(events_of(button).up, point, button, 1)],
            Event::Character(_) if layout::current()?.composes => {
                return Err(Reason::Unsupported.error(
                    "this field takes text only as keys, which the input method would change",
                    "Switch the input source to ABC. Hangul can still be typed.",
                ));
            }
            Event::Character(character) => {
                [true, false].map(|is_down| self.character(character, is_down)).into()
            }
            Event::Chord(chord, _) => {
                let strokes = keys::of_chord(chord, &layout::current()?.legends).ok_or_else(|| {
                    Reason::Unsupported.error(
                        format!("the keyboard layout has no key for {chord}"),
                        "Type it as text, or use a menu.",
                    )
                })?;
                strokes.into_iter().map(|stroke| self.key(stroke)).collect()
            }
        })
    }
}

fn post(part: &CGEvent) {
    CGEvent::set_timestamp(Some(part), CGEvent::timestamp(CGEvent::new(None).as_deref()));
    CGEvent::post(CGEventTapLocation::HIDEventTap, Some(part));
    match CGEvent::r#type(Some(part)) {
        CGEventType::MouseMoved => sleep(ARRIVAL),
        CGEventType::LeftMouseDown | CGEventType::OtherMouseDown | CGEventType::RightMouseDown => sleep(HOLD),
        _ => {}
    }
}

fn element_of(window: &Window) -> Result<Element> {
    let account = Account::of(window.process.pid, &window::on_screen(), CALL_DEADLINE)?;
    account.take(window.id).ok_or_else(|| Reason::FocusDrift.drift(format!("{} is gone", window.describe())))
}

impl Injector for QuartzInput {
    const CONVENTIONS: Conventions = Conventions {
        select_all: "cmd+a",
        to_end: "cmd+down",
        chords_are_universal: true,
        double_click_time: Duration::from_millis(550),
    };

    const DELIVERY: Duration = Duration::from_millis(8);

    fn check_reachable(_: &Window) -> Result<()> {
        // Without the permission, events are dropped in silence.
        permissions::check_accessibility()?;
        permissions::check_unlocked()
    }

    fn is_modifier_held() -> bool {
        CGEventSource::flags_state(CGEventSourceStateID::HIDSystemState).bits() & MODIFIER_FLAGS != 0
    }

    fn pointer_if_held(button: Button) -> Option<Point> {
        if !CGEventSource::button_state(CGEventSourceStateID::CombinedSessionState, events_of(button).button)
        {
            return None;
        }
        let CGPoint { x, y } = CGEvent::location(CGEvent::new(None).as_deref());
        Some(Point { x: x as i32, y: y as i32 })
    }

    fn bounds_if_active(window: &Window) -> Result<Option<Rect>> {
        if window.is_dock {
            return Ok(Some(window.bounds));
        }
        let (pid, on_screen) = (window.process.pid, window::on_screen());
        let is_in_front = Account::of(pid, &on_screen, CALL_DEADLINE)?.focused == Some(window.id)
            && focus::has_the_keys(pid, &on_screen);
        Ok(on_screen.iter().find(|shown| is_in_front && shown.id == window.id).map(|shown| shown.bounds))
    }

    fn surface_at(point: Point) -> Result<Surface> {
        Ok(focus::surface_at(point))
    }

    /// Whether it has worked is checked afterwards.
    fn raise(window: &Window) -> Result<()> {
        let (app, own) = (Element::app(window.process.pid), element_of(window)?);
        if window.minimized {
            app.switch(kAXHiddenAttribute, false)?;
            own.switch(kAXMinimizedAttribute, false)?;
        }
        own.switch(kAXMainAttribute, true)?;
        own.perform(kAXRaiseAction)?;
        app.switch(kAXFrontmostAttribute, true).map(drop)
    }

    fn close(window: &Window) -> Result<()> {
        let button = element_of(window)?.get(kAXCloseButtonAttribute)?.element();
        match button.map(|button| button.press()) {
            // An app that asks whether to save does not answer until the person has.
            Some(Ok(true) | Err(_)) => Ok(()),
            _ => {
                Err(Reason::Unsupported
                    .error("the window has no close button", "Use its own buttons or menu."))
            }
        }
    }

    fn maximize(_: &Window) -> Result<()> {
        Err(Reason::Unsupported
            .error("macOS has no such state for a window", "Choose Zoom in its Window menu."))
    }

    fn send(event: Event) -> Result<()> {
        let failed = || Error::internal("macOS made no input event");
        let source = Source(CGEventSource::new(CGEventSourceStateID::Private).ok_or_else(failed)?);
        // By default, the person's own keys and mouse are ignored for a while after each event.
        CGEventSource::set_local_events_suppression_interval(Some(&source.0), 0.0);
        let parts: Vec<_> = source.parts(event)?.into_iter().collect::<Option<_>>().ok_or_else(failed)?;
        parts.iter().for_each(|part| post(part));
        Ok(())
    }

    fn answers(window: &Window) -> bool {
        Element::app(window.process.pid).role().is_ok()
            || super::process::current(window.process.pid) != window.process
    }
}
