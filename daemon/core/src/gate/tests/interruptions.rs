//! The person's own input, while an action has the focus.

use tokio::time::Instant;

use super::*;
use crate::{Dispatched, desktop::WindowId, testing::window};

fn type_a_key(rig: &Rig) {
    lock(&rig.desktop.persons_input).last_delivered = Some(Instant::now());
}

fn focused(rig: &Rig) -> WindowId {
    lock(&rig.desktop.windows).iter().find(|window| window.focused).unwrap().id
}

/// The person's notes are in front of the editor.
async fn behind_the_notes(decision: Option<Decision>) -> Rig {
    let rig = Rig::new(config(decision)).await;
    *lock(&rig.desktop.windows) = vec![Window { focused: true, ..window(2, "notes") }, window(1, "editor")];
    rig
}

#[tokio::test(start_paused = true)]
async fn the_focus_goes_back_only_to_a_person_who_is_at_work() {
    for (idle_secs, expected) in [(1, 2), (60, 1)] {
        let rig = behind_the_notes(Some(Decision::Allow)).await;
        type_a_key(&rig);
        wait(idle_secs * 1_000).await;
        assert_eq!(rig.click("Save").await.await.unwrap(), None);
        assert_eq!(focused(&rig), WindowId(expected));
    }
}

#[tokio::test(start_paused = true)]
async fn typing_during_a_question_gets_the_focus_back_and_the_yes_takes_it_again() {
    let rig = behind_the_notes(None).await;
    type_a_key(&rig);
    let clicking = rig.click("Save").await;
    wait(1_000).await;
    assert_eq!(focused(&rig), WindowId(1));
    lock(&rig.desktop.persons_input).last_kept = Some(Instant::now());
    wait(50).await;
    assert_eq!(focused(&rig), WindowId(2));
    rig.approve().await;
    assert_eq!((clicking.await.unwrap(), focused(&rig)), (None, WindowId(2)));
    assert_eq!(rig.acted_on(), ["Save"]);
}

#[tokio::test(start_paused = true)]
async fn input_that_reaches_the_target_halts_the_action() {
    let rig = Rig::new(config(Some(Decision::Allow))).await;
    let (session, ticket) = rig.ticket("Save").await;
    *lock(&rig.desktop.latency) = Duration::from_millis(100);
    let typing = async {
        wait(250).await;
        type_a_key(&rig);
    };
    let (executed, ()) = tokio::join!(rig.gate.execute(&rig.caller, key(&session), Ok(ticket)), typing);
    let error = executed.unwrap_err();
    assert_eq!((error.reason, error.dispatched), (Reason::PersonInterrupted, Some(Dispatched::None)));
    assert!(rig.acted_on().is_empty());
}

#[tokio::test(start_paused = true)]
async fn input_between_two_steps_stops_the_plan() {
    let rig = Rig::new(config(Some(Decision::Allow))).await;
    let plan = rig.start_plan(vec![act_step("Save", None), act_step("Save", None)]).await;
    wait(500).await;
    type_a_key(&rig);
    assert_eq!((plan.await.unwrap(), rig.acted_on().len()), (Some(Reason::PersonInterrupted), 1));
}

#[tokio::test(start_paused = true)]
async fn a_yes_in_the_console_waits_out_a_double_click() {
    let rig = Rig::new(config(None)).await;
    let clicking = rig.click("Save").await;
    wait(1_000).await;
    rig.as_client(crate::console::CLIENT).approve().await;
    wait(500).await;
    assert!(rig.acted_on().is_empty());
    assert_eq!(clicking.await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn while_a_mode_holds_the_pointer_only_escape_is_sent() {
    let rig = Rig::new(config(Some(Decision::Allow))).await;
    *lock(&rig.desktop.is_pointer_grabbed) = true;
    assert_eq!(rig.click("Save").await.await.unwrap(), Some(Reason::FocusDrift));
    assert!(rig.acted_on().is_empty());
    let escape = Action::Key("escape".parse().unwrap());
    assert_eq!(reason(rig.act(editor(), None, Some(escape)).await), None);
}
