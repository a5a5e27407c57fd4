//! A stop ends every wait, and a resume brings none of them back.

use super::*;
use crate::privacy::Masking;

fn allow_all() -> Config {
    Config { rules: vec![rule("*", Decision::Allow)], ..config(None) }
}

#[tokio::test(start_paused = true)]
async fn all_that_waits_ends_at_a_stop_that_is_lifted_at_once() {
    let rig = Rig::new(allow_all()).await;
    let other = rig.as_client("other");
    let waiting = [
        rig.start_program("early").await,
        rig.start_waiting("Zebra").await,
        rig.start_plan(vec![wait_step("Zebra", 60), act_step("Save", None)]).await,
        other.click("Save").await,
        other.start_plan(vec![act_step("Save", None)]).await,
        other.start_program("late").await,
    ];
    wait(2_000).await;
    assert!(waiting.iter().all(|call| !call.is_finished()));

    rig.stop_and_resume().await;
    wait(1).await;
    for call in waiting {
        assert!(call.is_finished());
        assert_eq!(call.await.unwrap(), Some(Reason::Stopped));
    }
    rig.edit("Apples", "Zebra");
    wait(60_000).await;
    assert_eq!(rig.acted_on(), ["early"]);
    assert_eq!(other.click("Save").await.await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn an_action_is_stopped_at_whatever_step_it_has_reached() {
    // Each round stops a millisecond later, until the stop comes after the input.
    for millis in 0..1_000 {
        let rig = Rig::new(allow_all()).await;
        *lock(&rig.desktop.latency) = Duration::from_millis(2);
        let acting = rig.click("Save").await;
        wait(millis).await;
        let before = rig.acted_on();
        rig.stop_and_resume().await;
        let expected = if before.is_empty() { Some(Reason::Stopped) } else { None };
        assert_eq!(acting.await.unwrap(), expected, "after {millis} ms");
        assert_eq!(rig.acted_on(), before);
        if !before.is_empty() {
            assert!(millis > 0, "the stops fall on both sides of the input");
            return;
        }
    }
    panic!("the input was never sent");
}

#[tokio::test(start_paused = true)]
async fn an_effect_that_a_stop_kept_from_being_seen_is_unknown() {
    let rig = Rig::new(allow_all()).await;
    let acting = tokio::spawn({
        let rig = rig.clone();
        async move { rig.act(editor(), Some("Save"), None).await }
    });
    wait(100).await;
    rig.stop_and_resume().await;
    assert_eq!(acting.await.unwrap().unwrap().execution.effect, crate::verify::Effect::Unknown);
}

#[tokio::test(start_paused = true)]
async fn an_override_or_a_grant_that_a_stop_overtakes_never_holds() {
    let rig = Rig::new(config(None)).await;
    *lock(&rig.desktop.latency) = Duration::from_millis(50);
    let request = GrantRequest {
        desktop: None,
        client: "agent".into(),
        app: "editor".into(),
        actions: Vec::new(),
        ttl_secs: None,
        uses: None,
    };
    let unmasking = rig.start(|rig| async move { rig.gate.person.unmask("agent", 600).await }).await;
    let granting = rig.start(|rig| async move { rig.gate.person.grant(request).await }).await;
    *lock(&rig.desktop.latency) = Duration::ZERO;
    rig.stop_and_resume().await;
    assert_eq!([unmasking.await.unwrap(), granting.await.unwrap()], [Some(Reason::Stopped); 2]);
    assert_eq!(rig.gate.health.status(&rig.caller).await.masking, Masking::Standard);
    assert_eq!(rig.gate.person.grants(), []);

    rig.gate.person.unmask("agent", 600).await.unwrap();
    assert_eq!(rig.gate.health.status(&rig.caller).await.masking, Masking::Raw);
    rig.stop_and_resume().await;
    assert_eq!(rig.gate.health.status(&rig.caller).await.masking, Masking::Standard);
}

#[tokio::test(start_paused = true)]
async fn a_caller_that_hangs_up_in_the_queue_has_nothing_done_and_is_recorded() {
    let rig = Rig::new(allow_all()).await;
    let plan = rig.start_plan(vec![wait_step("Zebra", 5)]).await;
    rig.as_client("other").click("Save").await.abort();
    assert_eq!(plan.await.unwrap(), Some(Reason::WaitTimeout));
    wait(5_000).await;
    assert!(rig.acted_on().is_empty());
    assert!(
        lock(&rig.desktop.records).iter().any(|it| it.client == "other" && it.detail == "the caller hung up")
    );
}

#[tokio::test(start_paused = true)]
async fn a_request_counts_from_its_arrival_however_late_its_body_comes() {
    let rig = Rig::new(allow_all()).await;
    let arriving = || Rig {
        caller: Caller { arrived: Some(rig.gate.calls.epoch()), ..rig.caller.clone() },
        ..rig.clone()
    };
    let before_the_stop = arriving();
    rig.stop_and_resume().await;
    assert_eq!(before_the_stop.click("Save").await.await.unwrap(), Some(Reason::Stopped));

    let before_the_revocation = arriving();
    rig.gate.disconnect("agent");
    assert_eq!(before_the_revocation.click("Save").await.await.unwrap(), Some(Reason::Unauthorized));
    assert_eq!(before_the_revocation.find("Save").await, Some(Reason::Unauthorized));
    assert!(rig.acted_on().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_revoked_clients_session_cannot_be_finished_under_another_name() {
    let rig = Rig::new(allow_all()).await;
    let session = rig.propose("Save").await.unwrap();
    let nameless = rig.as_client("local");
    nameless.highlight(&session).await.unwrap();
    let ticket = nameless.confirm(&session).await.unwrap();
    let _question = rig.as_client("other").click("Delete").await;
    wait(2_100).await;
    let executing = nameless
        .start(|rig| async move { rig.gate.execute(&rig.caller, key(&session), Ok(ticket)).await })
        .await;
    rig.gate.disconnect("agent");
    rig.desktop.press(KeyCommand::Deny, true);
    assert_eq!((executing.await.unwrap(), rig.acted_on().len()), (Some(Reason::Unauthorized), 0));
}
