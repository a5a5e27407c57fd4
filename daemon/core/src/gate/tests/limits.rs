//! What one client takes is not taken from another, and revoking it gives all of that back.

use super::*;
use crate::sessions::MAX_OPEN_PER_CLIENT;

async fn fill_sessions(rig: &Rig) {
    for _ in 0..MAX_OPEN_PER_CLIENT {
        rig.propose("Save").await.unwrap();
    }
}

async fn fill_guesses(rig: &Rig) {
    for wrong in 0..20 {
        assert_eq!(rig.find(&format!("user{wrong}@example.com")).await, Some(Reason::NoMatch));
    }
}

#[tokio::test(start_paused = true)]
async fn sessions_and_guesses_are_counted_for_each_client_under_a_total() {
    let rig = Rig::new(config(None)).await;
    for name in ["a", "b", "c", "d"] {
        let client = rig.as_client(name);
        fill_sessions(&client).await;
        assert!(client.propose("Save").await.err().unwrap().message.starts_with("this client has 256"));
    }
    assert!(rig.propose("Save").await.err().unwrap().message.starts_with("all clients together have 1024"));
    for name in ["a", "b", "c", "d", "e"] {
        assert_eq!(rig.find("jo@example.com").await, None);
        fill_guesses(&rig.as_client(name)).await;
    }
    assert_eq!(rig.find("jo@example.com").await, Some(Reason::PrivacyDenied));

    rig.gate.disconnect("a");
    assert_eq!((reason(rig.propose("Save").await), rig.find("jo@example.com").await), (None, None));
}

#[tokio::test(start_paused = true)]
async fn one_clients_queue_neither_turns_another_away_nor_goes_before_it() {
    let rig = Rig::new(config(None)).await;
    let mut queued = Vec::new();
    for _ in 0..9 {
        queued.push(rig.click("Save").await);
    }
    let other = rig.as_client("other").click("Save").await;
    rig.desktop.press(KeyCommand::Deny, true);
    wait(10).await;
    assert_eq!(rig.gate.person.pending(Channel::Terminal).unwrap().client, "other");
    rig.approve().await;
    assert_eq!(other.await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn one_clients_commands_leave_room_for_anothers() {
    let rig = Rig::new(Config { rules: vec![rule("*", Decision::Allow)], ..config(None) }).await;
    let mut running = Vec::new();
    for _ in 0..8 {
        running.push(rig.start_program("own").await);
    }
    assert_eq!(rig.start_program("own").await.await.unwrap(), Some(Reason::LimitExceeded));
    running.push(rig.as_client("other").start_program("other").await);
    assert_eq!(rig.acted_on().last().unwrap(), "other");
}

#[tokio::test(start_paused = true)]
async fn revoking_a_client_ends_all_that_is_its_own_and_nothing_else() {
    let rig = Rig::new(Config { rules: vec![rule("*", Decision::Allow)], ..config(None) }).await;
    let other = rig.as_client("other");
    let scene = rig.gate.reader.scene(&rig.caller, &SceneRequest::default()).await.unwrap();
    let (session, ticket) = rig.ticket("Save").await;
    let (others_session, others_ticket) = other.ticket("Save").await;
    let others_wait = other.start_waiting("Zebra").await;
    let own = [
        rig.start_program("own").await,
        rig.start_waiting("Zebra").await,
        rig.click("Delete").await,
        rig.click("Save").await,
    ];
    wait(3_000).await;
    assert!(rig.gate.person.pending(Channel::Terminal).is_some());

    rig.gate.disconnect("agent");
    for call in own {
        assert_eq!(call.await.unwrap(), Some(Reason::Unauthorized));
    }
    assert!(rig.gate.person.pending(Channel::Terminal).is_none() && !others_wait.is_finished());
    assert_eq!(rig.execute(&session, &ticket).await, Some(Reason::WrongState));
    let since = SceneRequest { since: Some(scene.id), ..SceneRequest::default() };
    assert_eq!(reason(rig.gate.reader.scene(&rig.caller, &since).await), Some(Reason::NotFound));
    assert_eq!(other.execute(&others_session, &others_ticket).await, None);
    assert_eq!(rig.acted_on(), ["own", "Save"]);
}

/// A window of about a megabyte, which differs for each `version`.
fn large_window(version: usize) -> String {
    let field =
        |row: usize| format!("\n  text_field ={version}{} 0 {} 80 2", "x".repeat(16_000), 40 + 2 * row);
    format!("window 0 0 400 300\n  button Save 0 0 80 20{}", (0..64).map(field).collect::<String>())
}

#[tokio::test(start_paused = true)]
async fn sessions_share_a_scene_that_has_not_changed() {
    let rig = Rig::new(config(None)).await;
    let [one, other] =
        [rig.propose("Save").await.unwrap(), rig.as_client("other").propose("Save").await.unwrap()];
    assert!(Arc::ptr_eq(&one.scene().unwrap(), &other.scene().unwrap()));
}

#[tokio::test(start_paused = true)]
async fn the_client_that_holds_most_memory_loses_its_own_oldest() {
    let rig = Rig::showing(&large_window(0), config(None)).await;
    let modest = rig.as_client("modest");
    let kept = modest.propose("Save").await.unwrap();
    let kept_scene = rig.gate.reader.scene(&modest.caller, &SceneRequest::default()).await.unwrap().id;
    let mut sessions = Vec::new();
    for version in 1..=18 {
        *lock(&rig.desktop.drawing) = large_window(version);
        sessions.push(rig.propose("Save").await.unwrap());
        rig.gate.reader.scene(&rig.caller, &SceneRequest::default()).await.unwrap();
    }
    let held: usize =
        sessions.iter().filter_map(|session| session.scene()).map(|scene| scene.footprint()).sum();
    assert!((12 << 20..16 << 20).contains(&held), "{held}");
    let refusal = rig.highlight(&sessions[0]).await.unwrap_err();
    assert!(
        refusal.message.contains("expired (limit_exceeded)") && refusal.hint.contains("memory"),
        "{refusal:?}"
    );
    assert_eq!([kept.state(), sessions[17].state()], [SessionState::Proposed; 2]);
    assert!(rig.gate.reader.recent.get("modest", &kept_scene).is_ok());
}
