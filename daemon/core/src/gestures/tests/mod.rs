//! Each gesture's steps, on a fake system.

mod fake;

use std::sync::Arc;

use self::fake::{Fake, Mishap};
use super::*;
use crate::{
    action::Direction,
    geometry::Point,
    image::{Fingerprint, Image},
    lock,
    scene::State,
    testing,
};

const FIELD: &str = "text_field Name +editable";
const FOCUSED_FIELD: &str = "text_field Name +editable +focused";

const FOCUSED_TERMINAL: &str = "terminal Shell +focused";

type System = Fake<false>;

/// The only control of a window, which spans 100 to 200 across.
fn target(control: &str) -> ProbeResult {
    let scene = testing::scene(&format!("window Main 0 0 800 600\n {control} 100 100 100 20"));
    let element = scene.elements()[1].clone();
    ProbeResult {
        window: scene.window.clone(),
        point: element.visible.center(),
        element,
        scroll_bar: None,
        is_beside_a_popup: false,
    }
}

fn in_pixels() -> ProbeResult {
    let mut target = target(FIELD);
    let bounds = target.element.visible;
    target.element.fingerprint =
        Some(Arc::new(Fingerprint::of(&Image::blank(bounds), bounds, target.window.bounds)));
    target
}

fn with(after: usize, mishap: Mishap) -> System {
    Fake { mishap: Some((after, mishap)), ..Fake::default() }
}

fn spreadsheet() -> System {
    System { quirks: Quirks { completes_cells: true, ..Quirks::default() }, ..System::default() }
}

fn refusing() -> System {
    with(0, Mishap::AppRefuses)
}

/// The steps that were taken, and then the reason for any failure.
async fn perform<const UNIVERSAL: bool>(fake: Fake<UNIVERSAL>, input: Input) -> Vec<String> {
    let fake = Arc::new(fake);
    let (permit, stop) = Permit::for_test(input);
    *lock(&fake.stop) = Some(Box::new(stop));
    let performed = Gestures { devices: fake.clone(), controls: fake.clone() }.perform(permit).await;
    assert_eq!(*lock(&fake.open_keyboards), 0, "the layout is put back, whatever happens");
    let mut steps = lock(&fake.steps).clone();
    if let Err(error) = performed {
        steps.push(error.reason.to_string());
    }
    steps
}

async fn act<const UNIVERSAL: bool>(fake: Fake<UNIVERSAL>, target: ProbeResult, gesture: Gesture) -> String {
    perform(fake, Input::Gesture(gesture, Box::new(target))).await.join(", ")
}

async fn typing(fake: System, control: &str, text: &str) -> String {
    act(fake, target(control), Gesture::Type(text.into())).await
}

async fn replacing(fake: System, control: &str, text: &str) -> String {
    act(fake, target(control), Gesture::Replace(text.into())).await
}

async fn dragging(fake: System) -> Vec<String> {
    let start = target("button Card");
    let end = ProbeResult { point: Point { x: 250, y: 110 }, ..start.clone() };
    perform(fake, Input::Gesture(Gesture::DragTo(Box::new(end), Vec::new()), Box::new(start))).await
}

#[tokio::test(start_paused = true)]
async fn each_gesture_of_the_pointer_has_its_own_event() {
    for (gesture, steps) in [
        (Gesture::Click(Button::Left, 2), "Click(Left, 2) at 150"),
        (Gesture::Click(Button::Right, 1), "Click(Right, 1) at 150"),
        (Gesture::Hover, "Move at 150"),
        (Gesture::Wheel(Direction::Up, 3), "Wheel(Up, 3) at 150"),
        (
            Gesture::Holding("ctrl".parse().unwrap(), Box::new(Gesture::Click(Button::Left, 1))),
            "Ctrl+Click(Left, 1) at 150",
        ),
        (Gesture::Maximize, "maximize"),
        (Gesture::Close, "close"),
    ] {
        assert_eq!(act(System::default(), target("button Go"), gesture).await, steps);
    }
}

#[tokio::test(start_paused = true)]
async fn a_drag_passes_its_points_and_is_put_back_if_the_window_that_it_ends_in_moves() {
    let start = target("button Card");
    let window = crate::testing::window(2, "other");
    let end = Box::new(ProbeResult { point: Point { x: 250, y: 110 }, window, ..start.clone() });
    let drag = Input::Gesture(Gesture::DragTo(end, vec![Point { x: 20, y: 110 }]), Box::new(start));
    let steps = perform(System::default(), drag.clone()).await;
    assert!(steps.contains(&"move to 20".to_owned()) && steps.last().unwrap() == "drop");
    let steps =
        perform(System { mishap: Some((3, Mishap::DestinationMoves)), ..System::default() }, drag).await;
    assert!(steps.contains(&"put back".to_owned()) && !steps.contains(&"drop".to_owned()));
}

#[tokio::test(start_paused = true)]
async fn a_submenu_that_opens_by_itself_is_not_clicked() {
    for (opens_submenus_on_hover, steps) in [(true, "Move at 150"), (false, "Click(Left, 1) at 150")] {
        let fake =
            System { quirks: Quirks { opens_submenus_on_hover, ..Quirks::default() }, ..Fake::default() };
        let mut item = target("menu_item More +expandable");
        item.element.states.set(State::InPopup, true);
        assert_eq!(act(fake, item, Gesture::Click(Button::Left, 1)).await, steps);
    }
}

#[tokio::test(start_paused = true)]
async fn a_field_in_a_popover_gets_the_focus_before_any_key() {
    let unfocusable = System { never_focuses: true, ..refusing() };
    for (fake, steps) in [
        (System::default(), "focus, caret to end, insert ab"),
        (unfocusable, "Click(Left, 1) at 150, focus_drift"),
    ] {
        let mut field = target(FIELD);
        field.element.states.set(State::InPopup, true);
        assert_eq!(act(fake, field, Gesture::Type("ab".into())).await, steps);
    }
}

#[tokio::test(start_paused = true)]
async fn what_the_app_will_not_do_the_pointer_does() {
    let pane = || ProbeResult { scroll_bar: Some(Handle("bar".into())), ..target("list Items") };
    let down = || Gesture::Wheel(Direction::Down, 2);
    assert_eq!(act(System::default(), pane(), down()).await, "scroll down 2");
    assert_eq!(act(refusing(), pane(), down()).await, "Wheel(Down, 2) at 150");

    let branch = || target("tree_item Fruit +expandable");
    assert_eq!(act(System::default(), branch(), Gesture::Unfold(true)).await, "unfold true");
    assert_eq!(act(refusing(), branch(), Gesture::Unfold(true)).await, "Click(Left, 1) at 150, right");
    let unfocused = System { never_focuses: true, ..refusing() };
    assert_eq!(act(unfocused, branch(), Gesture::Unfold(true)).await, "Click(Left, 1) at 150");
    let combo = || target("combo_box Colour +expandable");
    assert_eq!(act(System::default(), combo(), Gesture::Unfold(true)).await, "Click(Left, 1) at 150");
}

#[tokio::test(start_paused = true)]
async fn a_window_that_does_not_come_forward_is_drift() {
    let raise = || Input::Raise(target(FIELD).window);
    assert_eq!(perform(System::default(), raise()).await, ["raise"]);
    assert_eq!(perform(with(0, Mishap::WindowLosesFocus), raise()).await, ["raise", "focus_drift"]);
}

#[tokio::test(start_paused = true)]
async fn a_drag_that_is_disturbed_at_any_step_is_put_back() {
    let whole = dragging(System::default()).await;
    assert_eq!(whole[..2], ["hold at 150", "move to 160"]);
    assert_eq!(whole[whole.len() - 2..], ["move to 250", "drop"]);
    for after in 2..whole.len() {
        for (mishap, reason) in [
            (Mishap::Stop, "stopped"),
            (Mishap::WindowMoves, "focus_drift"),
            (Mishap::WindowLosesFocus, "focus_drift"),
        ] {
            assert_eq!(dragging(with(after, mishap)).await[after..], ["put back", reason], "{mishap:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn text_is_written_after_what_a_field_has_and_typed_if_the_app_refuses() {
    assert_eq!(typing(System::default(), FIELD, "ab").await, "focus, caret to end, insert ab");
    assert_eq!(typing(with(2, Mishap::AppRefuses), FIELD, "ab").await, "focus, caret to end, a, b");
    assert_eq!(typing(with(1, Mishap::AppRefuses), FIELD, "ab").await, "focus, ctrl+end, a, b");
    assert_eq!(typing(refusing(), FIELD, "ab").await, "Click(Left, 1) at 150, ctrl+end, a, b");
    assert_eq!(typing(System::default(), FOCUSED_FIELD, "a\n").await, "insert a, \n");
    assert_eq!(act(refusing(), target("button Go"), Gesture::Focus).await, "unsupported");
}

#[tokio::test(start_paused = true)]
async fn a_long_text_is_checked_between_its_parts() {
    let first = "가".repeat(128);
    for (mishap, rest) in [
        (Mishap::AppRefuses, "a, b"),
        (Mishap::Stop, "stopped"),
        (Mishap::WindowLosesFocus, "focus_drift"),
        (Mishap::ElementLosesFocus, "focus_drift"),
    ] {
        let steps = typing(with(1, mishap), FOCUSED_FIELD, &format!("{first}ab")).await;
        assert_eq!(steps, format!("insert {first}, {rest}"));
    }
}

#[tokio::test(start_paused = true)]
async fn keys_end_at_the_first_sign_of_trouble() {
    for (after, mishap, steps) in [
        (0, Mishap::ElementLosesFocus, "focus_drift"),
        (1, Mishap::ElementLosesFocus, "a, focus_drift"),
        (1, Mishap::Stop, "a, stopped"),
        (1, Mishap::AppHangs, "a, app_unresponsive"),
        (3, Mishap::AppHangs, "a, \t, b"),
        (0, Mishap::ModifierHeld(1), "busy"),
        (1, Mishap::ModifierHeld(5), "a, \t, b"),
        (1, Mishap::ModifierHeld(usize::MAX), "a, busy"),
    ] {
        assert_eq!(typing(with(after, mishap), FOCUSED_TERMINAL, "a\tb").await, steps, "{mishap:?}");
    }
    // The app has not had the layout that the first key needs.
    assert_eq!(typing(with(0, Mishap::AppHangs), FOCUSED_TERMINAL, "가\t").await, "app_unresponsive");
}

#[tokio::test(start_paused = true)]
async fn a_value_is_set_by_the_app_or_typed_over_the_old_one() {
    assert_eq!(replacing(System::default(), FOCUSED_FIELD, "ab").await, "set ab");
    assert_eq!(replacing(refusing(), FOCUSED_FIELD, "ab").await, "ctrl+a, a, b");
    assert_eq!(replacing(refusing(), FOCUSED_FIELD, "").await, "ctrl+a, backspace");
    let in_a_table = replacing(System::default(), "cell A1 +editable", "7").await;
    assert_eq!(in_a_table, "Click(Left, 1) at 150, 7, enter");
    let in_cell = replacing(spreadsheet(), "cell A1 +editable", "7").await;
    assert_eq!(in_cell, "Click(Left, 1) at 150, 7, delete, enter");
}

fn holding(text: &str, selection: std::ops::Range<u32>) -> System {
    Fake { field: Some(FieldText { text: text.into(), selection: Some(selection) }), ..Fake::default() }
}

#[tokio::test(start_paused = true)]
async fn a_completion_is_dropped_and_a_wrong_text_is_not_submitted() {
    let field = "text_field City = +editable +focused";
    assert_eq!(replacing(holding("Yorkshire", 4..9), field, "York").await, "set York, delete");
    assert_eq!(replacing(holding("York", 4..4), field, "York\n").await, "set York, \n");
    assert_eq!(replacing(holding("Yor", 3..3), field, "York\n").await, "set York, value_mismatch");
    let cell = "cell A1 +editable +focused";
    assert_eq!(typing(spreadsheet(), cell, "a\t\tb\n").await, "a, delete, \t, \t, b, delete, \n");
}

#[tokio::test(start_paused = true)]
async fn an_app_that_would_not_notice_a_write_gets_keys() {
    let qt = || System { quirks: Quirks { writes_unseen: true, ..Quirks::default() }, ..Fake::default() };
    assert_eq!(typing(qt(), FOCUSED_FIELD, "ab").await, "a, b");
    assert_eq!(replacing(qt(), FOCUSED_FIELD, "ab").await, "ctrl+a, a, b");
    assert_eq!(replacing(qt(), "spin_button Copies +editable +focused", "7").await, "ctrl+a, 7, tab");
    assert_eq!(replacing(qt(), &format!("{FOCUSED_FIELD} +multi_line"), "ab").await, "ctrl+a, insert ab");
}

#[tokio::test(start_paused = true)]
async fn a_number_must_be_in_range_and_a_refused_one_is_not_done() {
    let ranged = || System { range: Some(0.0..=100.0), ..Fake::default() };
    assert_eq!(replacing(ranged(), "slider Volume", " 70").await, "number 70");
    for text in ["170", "loud", "NaN"] {
        assert_eq!(replacing(ranged(), "slider Volume", text).await, "bad_request");
    }
    assert_eq!(replacing(System::default(), "slider Volume", "inf").await, "unsupported");
    assert_eq!(replacing(refusing(), "slider Volume", "70").await, "unsupported");

    let spin = "spin_button Copies +editable +focused";
    assert_eq!(replacing(refusing(), spin, "7").await, "ctrl+a, 7, tab");
    let as_text = System { quirks: Quirks { types_numbers: true, ..Quirks::default() }, ..ranged() };
    assert_eq!(replacing(as_text, spin, "7").await, "set 7, tab");
}

#[tokio::test(start_paused = true)]
async fn a_field_in_pixels_gets_chords_only_where_every_toolkit_takes_them() {
    let typed = || Gesture::Type("a".into());
    assert_eq!(act(Fake::<false>::default(), in_pixels(), typed()).await, "Click(Left, 1) at 197, a");
    assert_eq!(
        act(Fake::<true>::default(), in_pixels(), typed()).await,
        "Click(Left, 1) at 197, ctrl+end, a"
    );
    let set = || Gesture::Replace("a".into());
    assert_eq!(act(Fake::<false>::default(), in_pixels(), set()).await, "Click(Left, 3) at 150, a");
    assert_eq!(act(Fake::<true>::default(), in_pixels(), set()).await, "Click(Left, 1) at 150, ctrl+a, a");
}
