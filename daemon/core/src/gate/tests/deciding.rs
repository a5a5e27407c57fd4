use super::*;
use crate::{action::ActionType, config::Channels, testing::window};

fn grant_request(client: &str, uses: Option<u32>) -> GrantRequest {
    GrantRequest {
        desktop: None,
        client: client.into(),
        app: "editor".into(),
        actions: vec![ActionType::Click],
        ttl_secs: None,
        uses,
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_hardware_press_after_arming_approves() {
    let rig = Rig::new(config(None)).await;
    let acting = rig.click("Save").await;
    wait(490).await;
    rig.desktop.press(KeyCommand::Approve, true);
    wait(20).await;
    rig.desktop.press(KeyCommand::Approve, false);
    wait(2_000).await;
    assert!(rig.gate.person.pending(Channel::Terminal).unwrap().armed && rig.acted_on().is_empty());
    rig.desktop.press(KeyCommand::Approve, true);
    assert_eq!(acting.await.unwrap(), None);
    assert_eq!(rig.acted_on(), ["Save"]);
}

#[tokio::test(start_paused = true)]
async fn no_answer_means_no_after_fifty_seconds() {
    let rig = Rig::new(config(None)).await;
    let acting = rig.click("Save").await;
    wait(49_900).await;
    assert!(!acting.is_finished());
    wait(200).await;
    assert!(acting.is_finished());
    assert_eq!(acting.await.unwrap(), Some(Reason::ApprovalTimeout));
    assert!(rig.acted_on().is_empty() && rig.gate.person.pending(Channel::Terminal).is_none());
}

#[tokio::test(start_paused = true)]
async fn a_swapped_question_takes_neither_the_old_id_nor_the_press_meant_for_it() {
    let rig = Rig::new(config(None)).await;
    let first = rig.click("Save").await;
    wait(1_000).await;
    let seen = rig.gate.person.pending(Channel::Terminal).unwrap().id;
    first.abort();
    let _second = rig.click("Delete").await;
    wait(100).await;
    rig.desktop.press(KeyCommand::Approve, true);
    assert_eq!(
        reason(rig.gate.person.decide(&rig.caller, &seen, Answer::Approve, None).await),
        Some(Reason::NotFound)
    );
    wait(1_000).await;
    assert!(
        rig.gate.person.pending(Channel::Terminal).unwrap().replaced_unanswered && rig.acted_on().is_empty()
    );
}

#[tokio::test(start_paused = true)]
async fn a_question_follows_its_target_and_ends_when_the_target_changes() {
    let rig = Rig::new(config(None)).await;
    let acting = rig.click("Save").await;
    wait(1_000).await;
    rig.edit("Save 0 0", "Save 200 0");
    wait(300).await;
    assert_eq!(lock(&rig.desktop.shown).outlines[0].bounds.x, 200);
    assert!(!rig.gate.person.pending(Channel::Terminal).unwrap().armed);
    rig.edit("Save", "Erase");
    assert_eq!(acting.await.unwrap(), Some(Reason::SceneDrift));
}

#[tokio::test(start_paused = true)]
async fn twins_go_to_the_person_and_are_ambiguous_under_a_rule() {
    let rig = Rig::new(config(None)).await;
    let acting = rig.click("Archive").await;
    rig.desktop.press(KeyCommand::Pick(2), true);
    wait(600).await;
    assert_eq!(
        rig.gate
            .approvals
            .pending
            .current()
            .unwrap()
            .subject
            .unwrap()
            .binding
            .as_control()
            .unwrap()
            .context
            .row,
        ["Pears"]
    );
    rig.desktop.press(KeyCommand::Approve, true);
    assert_eq!(acting.await.unwrap(), None);

    let rig = Rig::new(config(Some(Decision::Allow))).await;
    assert_eq!(rig.click("Archive").await.await.unwrap(), Some(Reason::Ambiguous));
}

#[tokio::test(start_paused = true)]
async fn a_ticket_waits_while_a_question_shows() {
    let rig = Rig::new(config(Some(Decision::Allow))).await;
    let (session, ticket) = rig.ticket("Save").await;
    let risky = rig.click("Delete").await;
    wait(1_900).await;
    assert!(rig.gate.person.pending(Channel::Terminal).is_none(), "the ticket gets a head start");
    wait(200).await;
    let executing = tokio::spawn({
        let rig = rig.clone();
        async move { rig.execute(&session, &ticket).await }
    });
    wait(5_000).await;
    assert!(rig.acted_on().is_empty());
    rig.desktop.press(KeyCommand::Deny, true);
    assert_eq!((risky.await.unwrap(), executing.await.unwrap()), (Some(Reason::ApprovalDenied), None));
    assert_eq!(rig.acted_on(), ["Save"]);
}

#[tokio::test(start_paused = true)]
async fn a_full_line_is_busy() {
    let rig = Rig::new(config(None)).await;
    let mut waiting = Vec::new();
    for _ in 0..9 {
        waiting.push(rig.click("Save").await);
    }
    assert_eq!(rig.click("Save").await.await.unwrap(), Some(Reason::Busy));
    assert!(waiting.iter().all(|acting| !acting.is_finished()));
}

#[tokio::test(start_paused = true)]
async fn a_grant_covers_one_client_and_harmless_actions_until_it_runs_out() {
    let rig = Rig::new(config(None)).await;
    let asks = async |label| rig.click(label).await.await.unwrap() == Some(Reason::ApprovalTimeout);
    rig.gate.person.grant(grant_request("someone-else", None)).await.unwrap();
    assert!(asks("Save").await);
    rig.gate
        .person
        .grant(GrantRequest { actions: vec![ActionType::Key], ..grant_request("agent", None) })
        .await
        .unwrap();
    assert!(asks("Save").await);

    rig.gate.person.grant(grant_request("agent", Some(2))).await.unwrap();
    assert_eq!(
        [asks("Delete").await, asks("Save").await, asks("Save").await, asks("Save").await],
        [true, false, false, true]
    );

    rig.gate.person.grant(grant_request("agent", None)).await.unwrap();
    assert!(!asks("Save").await);
    wait(600_000).await;
    assert!(asks("Save").await);
}

#[tokio::test(start_paused = true)]
async fn a_ticket_dies_with_the_grant_or_rule_that_gave_it() {
    let rig = Rig::new(config(None)).await;
    rig.gate.person.grant(grant_request("agent", Some(1))).await.unwrap();
    let (session, ticket) = rig.ticket("Save").await;
    rig.gate.person.revoke(Channel::Terminal, None).await.unwrap();
    assert_eq!(rig.execute(&session, &ticket).await, Some(Reason::PolicyDenied));

    let rig = Rig::new(config(Some(Decision::Allow))).await;
    let (session, ticket) = rig.ticket("Save").await;
    *lock(&rig.desktop.saved_config) = Some(Ok(config(None)));
    assert_eq!(rig.execute(&session, &ticket).await, Some(Reason::PolicyDenied));
}

#[tokio::test(start_paused = true)]
async fn nothing_is_done_without_secret_overlay_or_record() {
    for broken in [Reason::SecretMissing, Reason::OverlayUnavailable, Reason::AuditUnavailable] {
        let rig = Rig::new(config(Some(Decision::Allow))).await;
        let (session, ticket) = rig.ticket("Save").await;
        *lock(&rig.desktop.broken) = Some(broken);
        assert_eq!(rig.execute(&session, &ticket).await, Some(broken));
        *lock(&rig.desktop.broken) = None;
        assert_eq!(rig.execute(&session, &ticket).await, Some(Reason::WrongState), "the ticket is spent");
        assert!(rig.acted_on().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn the_focus_is_handed_back_from_the_callers_window_alone() {
    for (holder, expected) in [("xterm", None), ("mail", Some(Reason::FocusDrift))] {
        let mut rig = Rig::new(config(Some(Decision::Allow))).await;
        rig.caller.pid = Some(window(2, "xterm").process.pid);
        let (session, ticket) = rig.ticket("Save").await;
        *lock(&rig.desktop.windows) =
            vec![Window { focused: true, ..window(2, holder) }, window(1, "editor")];
        assert_eq!(rig.execute(&session, &ticket).await, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn with_keys_only_a_looser_policy_waits_for_the_key() {
    let keys_only = |decision| {
        let mut config = config(decision);
        config.approval.channels = Channels(vec![Channel::Keys]);
        config
    };
    let rig = Rig::new(keys_only(Some(Decision::Deny))).await;
    *lock(&rig.desktop.saved_config) = Some(Ok(keys_only(Some(Decision::Allow))));
    assert_eq!(rig.click("Save").await.await.unwrap(), Some(Reason::PolicyDenied));

    let gate = rig.gate.clone();
    let reloading = tokio::spawn(async move { gate.person.reload().await });
    wait(600).await;
    let id = rig.gate.person.pending(Channel::Terminal).unwrap().id;
    assert_eq!(
        reason(rig.gate.person.decide(&rig.caller, &id, Answer::Approve, None).await),
        Some(Reason::PolicyDenied)
    );
    rig.desktop.press(KeyCommand::Approve, true);
    reloading.await.unwrap().unwrap();
    assert_eq!(rig.click("Save").await.await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn guessing_masked_values_is_cut_off() {
    let rig = Rig::new(config(None)).await;
    let find = async |words: &str| {
        reason(rig.gate.reader.find(&rig.caller, &WindowSelector::Focused, &query(words)).await)
    };
    assert_eq!(find("jo@example.com").await, None);
    for guess in 0..20 {
        assert_eq!(find(&format!("user{guess}@example.com")).await, Some(Reason::NoMatch));
    }
    assert_eq!((find("jo@example.com").await, find("Save").await), (Some(Reason::PrivacyDenied), None));
    wait(600_000).await;
    assert_eq!(find("jo@example.com").await, None);
}

#[tokio::test(start_paused = true)]
async fn sessions_are_limited_and_swept() {
    let rig = Rig::new(config(None)).await;
    for _ in 0..crate::sessions::MAX_OPEN_PER_CLIENT {
        rig.propose("Save").await.unwrap();
    }
    assert_eq!(reason(rig.propose("Save").await), Some(Reason::LimitExceeded));
    wait(361_000).await;
    assert!(rig.gate.sessions.all().is_empty());
}
