//! A driver that panics, a clock that jumps, a display that is slow, and targets that move.

use super::*;
use crate::{desktop::WindowId, testing::window};

const NINE_HOURS_MS: u64 = 9 * 3_600_000;

#[tokio::test(start_paused = true)]
async fn a_panic_during_input_is_told_and_recorded_and_blocks_nothing() {
    let rig = Rig::new(config(Some(Decision::Allow))).await;
    let (session, ticket) = rig.ticket("Save").await;
    *lock(&rig.desktop.broken) = Some(Reason::Internal);
    let error = rig.gate.execute(&rig.caller, key(&session), Ok(ticket)).await.unwrap_err();
    assert_eq!((error.reason, error.dispatched), (Reason::Internal, Some(crate::Dispatched::Unknown)));
    assert_eq!((session.state(), rig.count_records("execution_failed")), (SessionState::Failed, 1));
    wait(1).await;
    assert_eq!(*lock(&rig.desktop.shown), Default::default());

    *lock(&rig.desktop.broken) = None;
    let risky = rig.click("Delete").await;
    rig.approve().await;
    assert_eq!(risky.await.unwrap(), None);
    assert_eq!(*lock(&rig.desktop.chords), [KeyCommand::Stop]);
}

#[tokio::test(start_paused = true)]
async fn a_stream_of_unspent_tickets_does_not_keep_a_question_off_the_screen() {
    let rig = Rig::new(config(Some(Decision::Allow))).await;
    rig.ticket("Save").await;
    let _risky = rig.as_client("other").click("Delete").await;
    for _ in 0..3 {
        wait(600).await;
        rig.ticket("Save").await;
    }
    wait(300).await;
    assert_eq!(rig.gate.person.pending(Channel::Terminal).unwrap().client, "other");
}

fn grant_for_ten_minutes() -> GrantRequest {
    GrantRequest {
        desktop: None,
        client: "agent".into(),
        app: "editor".into(),
        actions: Vec::new(),
        ttl_secs: Some(600),
        uses: None,
    }
}

#[tokio::test(start_paused = true)]
async fn setting_the_clock_back_prolongs_nothing_and_is_followed_at_once() {
    let rig = Rig::new(config(None)).await;
    let true_time = rig.gate.now();
    lock(&rig.desktop.wall_clock).0 += NINE_HOURS_MS;
    rig.gate.person.grant(grant_for_ten_minutes()).await.unwrap();
    let (session, ticket) = rig.ticket("Save").await;
    lock(&rig.desktop.wall_clock).0 -= NINE_HOURS_MS;
    assert_eq!(rig.gate.now(), true_time);
    rig.gate.person.grant(grant_for_ten_minutes()).await.unwrap();

    wait(31_000).await;
    assert_eq!(rig.execute(&session, &ticket).await, Some(Reason::TicketInvalid));
    let saved: Vec<Timestamp> =
        lock(&rig.desktop.saved_grants).iter().map(|grant| grant.expires_at).collect();
    assert_eq!(saved, [true_time + Duration::from_secs(600); 2]);
    wait(570_000).await;
    assert_eq!(rig.gate.person.grants(), []);
}

#[tokio::test(start_paused = true)]
async fn a_grant_is_saved_by_the_corrected_clock_at_the_end_and_does_not_outlast_a_sleep() {
    let rig = Rig::new(config(None)).await;
    let true_time = rig.gate.now();
    lock(&rig.desktop.wall_clock).0 += NINE_HOURS_MS;
    rig.gate.person.grant(grant_for_ten_minutes()).await.unwrap();
    lock(&rig.desktop.wall_clock).0 -= NINE_HOURS_MS;
    rig.gate.shut_down().await;
    assert_eq!(lock(&rig.desktop.saved_grants)[0].expires_at, true_time + Duration::from_secs(600));

    let restarted = Gate::start(rig.desktop.ports()).await;
    assert_eq!(restarted.person.grants().len(), 1);
    lock(&rig.desktop.wall_clock).0 += NINE_HOURS_MS;
    assert_eq!(restarted.person.grants(), []);
}

#[tokio::test(start_paused = true)]
async fn the_approvers_terminal_stays_off_limits_when_the_display_fails() {
    let rig = Rig::new(config(None)).await;
    let approver = Caller { pid: Some(window(2, "xterm").process.pid), ..Caller::named("approver") };
    let answer = async |answer| {
        rig.gate
            .person
            .decide(&approver, &rig.gate.person.pending(Channel::Terminal).unwrap().id, answer, None)
            .await
    };
    let first = rig.click("Save").await;
    *lock(&rig.desktop.windows) = vec![Window { focused: true, ..window(2, "xterm") }, window(1, "editor")];
    answer(Answer::Approve).await.unwrap();
    assert_eq!(first.await.unwrap(), None);

    let second = rig.click("Save").await;
    *lock(&rig.desktop.broken) = Some(Reason::NoDisplay);
    assert_eq!(reason(answer(Answer::Approve).await), Some(Reason::NoDisplay));
    answer(Answer::Deny).await.unwrap();
    *lock(&rig.desktop.broken) = None;
    assert_eq!(second.await.unwrap(), Some(Reason::ApprovalDenied));
    let terminal = SceneRequest { window: WindowSelector::Window(WindowId(2)), ..SceneRequest::default() };
    assert_eq!(reason(rig.gate.reader.scene(&rig.caller, &terminal).await), Some(Reason::PolicyDenied));
}

#[tokio::test(start_paused = true)]
async fn the_end_of_a_drag_is_followed_by_its_outline() {
    let rig = Rig::new(config(None)).await;
    let dragging = rig.start_action(editor(), Some("Apples"), Some(Action::Drag("Save".into()))).await;
    wait(1_000).await;
    rig.edit("Save 0 0", "Save 200 0");
    wait(300).await;
    assert_eq!(lock(&rig.desktop.shown).outlines[1].bounds.x, 200);
    assert!(!rig.gate.person.pending(Channel::Terminal).unwrap().armed);
    rig.approve().await;
    // The fake refuses a drop that is not where its outline is.
    rig.edit("Save 0 0", "Save 300 0");
    assert_eq!((dragging.await.unwrap(), rig.acted_on()), (None, vec!["Apples".to_owned()]));

    let dragging = rig.start_action(editor(), Some("Apples"), Some(Action::Drag("Save".into()))).await;
    rig.edit("Save 0 0", "Erase 300 0");
    assert_eq!(dragging.await.unwrap(), Some(Reason::SceneDrift));
}

#[tokio::test(start_paused = true)]
async fn what_the_person_has_approved_runs_before_the_next_question() {
    let rig = Rig::new(config(None)).await;
    let mut running = Vec::new();
    for name in ["a", "b", "c"] {
        let client = rig.as_client(name);
        let session = client.propose("Save").await.unwrap();
        client.highlight(&session).await.unwrap();
        let steps = |rig: Rig| async move {
            let ticket = rig.confirm(&session).await?;
            wait(100).await;
            rig.gate.execute(&rig.caller, key(&session), Ok(ticket)).await
        };
        running.push(client.start(steps).await);
    }
    for approved in 1..=3 {
        rig.approve().await;
        wait(1_500).await;
        assert_eq!(rig.acted_on().len(), approved);
    }
}

#[tokio::test(start_paused = true)]
async fn shutting_down_waits_for_the_record_of_what_it_halts() {
    let rig = Rig::new(config(Some(Decision::Allow))).await;
    let (session, ticket) = rig.ticket("Save").await;
    *lock(&rig.desktop.latency) = Duration::from_millis(100);
    let executing =
        rig.start(|rig| async move { rig.gate.execute(&rig.caller, key(&session), Ok(ticket)).await }).await;
    wait(150).await;
    executing.abort();
    rig.gate.shut_down().await;
    assert_eq!([rig.count_records("execution_started"), rig.count_records("execution_failed")], [1, 1]);
}
