//! With the default channels, whatever permits more needs proof of the person.

use super::*;

fn by_default(decision: Option<Decision>) -> Config {
    Config { approval: Default::default(), ..config(decision) }
}

fn code_on_the_screen(rig: &Rig) -> String {
    let caption = lock(&rig.desktop.shown).caption.clone().unwrap();
    caption.footer.last().unwrap().rsplit(' ').next().unwrap().to_owned()
}

async fn answer(rig: &Rig, answer: Answer, code: Option<&str>) -> Option<Reason> {
    let id = rig.gate.person.pending(Channel::Terminal).unwrap().id;
    reason(rig.gate.person.decide(&rig.caller, &id, answer, code.map(Into::into)).await)
}

#[tokio::test(start_paused = true)]
async fn a_terminal_says_yes_only_with_the_code_and_sees_neither_it_nor_masked_text() {
    let rig = Rig::new(by_default(None)).await;
    let acting = rig.click("Mail").await;
    let code = code_on_the_screen(&rig);
    let seen = format!("{:?}", rig.gate.person.pending(Channel::Terminal));
    assert!(
        seen.contains("[masked:email]") && !seen.contains("jo@") && !seen.contains(&code.replace('-', ""))
    );
    assert!(rig.gate.person.pending(Channel::Console).unwrap().summary.contains("jo@example.com"));
    for yes in [Answer::Approve, Answer::Grant, Answer::Always] {
        assert_eq!(answer(&rig, yes, None).await, Some(Reason::PolicyDenied));
    }
    assert_eq!(answer(&rig, Answer::Approve, Some(&code)).await, None);
    assert_eq!(acting.await.unwrap(), None);
    assert!(
        lock(&rig.desktop.records).iter().any(|entry| entry.event == "executed" && entry.approver == "code")
    );

    let _next = rig.click("Save").await;
    assert_eq!(answer(&rig, Answer::Approve, Some(&code)).await, Some(Reason::PolicyDenied));
}

#[tokio::test(start_paused = true)]
async fn a_code_lasts_through_a_pick() {
    let rig = Rig::new(by_default(None)).await;
    let acting = rig.click("Archive").await;
    let code = code_on_the_screen(&rig);
    assert_eq!(answer(&rig, Answer::Pick(2), None).await, Some(Reason::PolicyDenied));
    assert_eq!(answer(&rig, Answer::Pick(2), Some(&code)).await, None);
    wait(1).await;
    assert_eq!(answer(&rig, Answer::Approve, Some(&code)).await, None);
    assert_eq!(acting.await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn wrong_codes_end_the_question_and_then_leave_only_the_keys_for_a_while() {
    let rig = Rig::new(by_default(None)).await;
    for _ in 0..3 {
        let acting = rig.click("Save").await;
        for _ in 0..3 {
            assert_eq!(answer(&rig, Answer::Approve, Some("0")).await, Some(Reason::PolicyDenied));
        }
        assert_eq!(acting.await.unwrap(), Some(Reason::ApprovalDenied));
    }
    let acting = rig.click("Save").await;
    answer(&rig, Answer::Approve, Some("0")).await;
    assert_eq!(
        answer(&rig, Answer::Approve, Some(&code_on_the_screen(&rig))).await,
        Some(Reason::PolicyDenied)
    );
    wait(600).await;
    rig.desktop.press(KeyCommand::Approve, true);
    assert_eq!(acting.await.unwrap(), None);

    wait(600_000).await;
    let _acting = rig.click("Save").await;
    assert_eq!(answer(&rig, Answer::Approve, Some(&code_on_the_screen(&rig))).await, None);
}

#[tokio::test(start_paused = true)]
async fn a_restart_does_not_put_a_looser_file_in_force() {
    let rig = Rig::new(by_default(None)).await.restarted_with(config(Some(Decision::Allow))).await;
    let warning = rig.gate.health.status(&rig.caller).await.config_warning.unwrap().message;
    assert!(warning.contains("approval.channels gains terminal, adds allow \"editor\""), "{warning}");
    assert_eq!(rig.click("Save").await.await.unwrap(), Some(Reason::ApprovalTimeout));

    let reloading = rig.start(|rig| async move { rig.gate.person.reload().await }).await;
    assert_eq!(rig.gate.person.pending(Channel::Terminal).unwrap().steps.len(), 2);
    assert_eq!(answer(&rig, Answer::Approve, Some(&code_on_the_screen(&rig))).await, None);
    assert_eq!(reloading.await.unwrap(), None);
    let rig = rig.restarted_with(config(Some(Decision::Allow))).await;
    assert_eq!(rig.click("Save").await.await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn a_lost_policy_leaves_the_defaults_in_force() {
    let rig = Rig::new(config(None)).await;
    *lock(&rig.desktop.stored_policy) = Some(Err(crate::Error::internal("damaged")));
    let rig = rig.restarted_with(config(Some(Decision::Allow))).await;
    assert_eq!(rig.click("Save").await.await.unwrap(), Some(Reason::ExecDisabled));
}

#[tokio::test(start_paused = true)]
async fn a_token_needs_the_person_once_its_name_holds_something() {
    let rig = Rig::new(by_default(None)).await;
    assert_eq!(reason(rig.gate.person.consent_to_token("agent").await), None);
    let acting = rig.click("Save").await;
    assert_eq!(answer(&rig, Answer::Grant, Some(&code_on_the_screen(&rig))).await, None);
    acting.await.unwrap();
    assert_eq!(reason(rig.gate.person.consent_to_token("agent").await), Some(Reason::ApprovalTimeout));
}
