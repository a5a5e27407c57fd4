//! A press is bound to what it would act on, and to what the pointer's arrival makes of its target.

use super::*;
use crate::action::ActionType;

const MAIL: &str = "window 0 0 400 300
   button Archive 0 0 80 20
   list_item Kim +selected 0 40 80 20
   list_item Lee 0 60 80 20
   text_field Copies =2 +editable 0 80 80 20
   text Order_of_Kim 200 140 150 20
   text Price 200 260 80 20";

fn change(rig: &Rig, from: &str, to: &str) {
    let mut drawing = lock(&rig.desktop.drawing);
    assert!(drawing.contains(from));
    *drawing = drawing.replace(from, to);
}

fn select_lee(rig: &Rig) {
    change(rig, "Kim +selected", "Kim");
    change(rig, "item Lee", "item Lee +selected");
}

#[tokio::test(start_paused = true)]
async fn the_person_is_asked_again_and_the_old_yes_is_no_good() {
    let rig = Rig::showing(MAIL, config(None)).await;
    let clicking = rig.click("Archive").await;
    let first = rig.gate.person.pending(Channel::Terminal).unwrap();
    assert_eq!(&*first.subject.unwrap().applies_to, "selected \"Kim\" · \"Copies\" = \"2\"");

    wait(1_000).await;
    select_lee(&rig);
    wait(300).await;
    let second = rig.gate.person.pending(Channel::Terminal).unwrap().subject.unwrap();
    assert_eq!(&*second.changed, "the selection moved from \"Kim\" to \"Lee\"");
    assert!(second.applies_to.starts_with("selected \"Lee\""));
    assert_eq!(
        reason(rig.gate.person.decide(&rig.caller, &first.id, Answer::Approve, None).await),
        Some(Reason::NotFound)
    );
    rig.approve().await;
    assert_eq!((clicking.await.unwrap(), rig.acted_on()), (None, vec!["Archive".to_owned()]));
}

#[tokio::test(start_paused = true)]
async fn a_change_just_before_the_yes_asks_again_too() {
    let rig = Rig::showing(MAIL, config(None)).await;
    let _clicking = rig.click("Archive").await;
    wait(1_010).await;
    change(&rig, "=2", "=20");
    rig.approve().await;
    wait(10).await;
    let changed = rig.gate.person.pending(Channel::Terminal).unwrap().subject.unwrap().changed;
    assert!(changed.ends_with("from \"2\" to \"20\"") && rig.acted_on().is_empty(), "{changed}");
}

#[tokio::test(start_paused = true)]
async fn a_record_that_loads_in_steps_is_no_ticker() {
    let rig = Rig::showing(MAIL, allow_anything()).await;
    let (session, ticket) = rig.ticket("Archive").await;
    change(&rig, "Order_of_Kim", "Loading");
    let loading = async {
        wait(1_200).await;
        change(&rig, "Loading", "Order_of_Lee");
    };
    assert_eq!(tokio::join!(rig.execute(&session, &ticket), loading).0, Some(Reason::SceneDrift));
    assert!(rig.acted_on().is_empty());
}

#[tokio::test(start_paused = true)]
async fn what_changes_by_itself_is_harmless_but_hides_nothing_else() {
    for period in [50, 1_000, 3_000] {
        for (edit, expected) in [("Order_of_Kim", None), ("Order_of_Lee", Some(Reason::SceneDrift))] {
            let rig = Rig::showing(MAIL, allow_anything()).await;
            rig.tick("Price", period);
            let (session, ticket) = rig.ticket("Archive").await;
            wait(period + 10).await;
            change(&rig, "Order_of_Kim", edit);
            assert_eq!(rig.execute(&session, &ticket).await, expected, "{period} {edit}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_ticker_does_not_renew_the_question_unless_it_has_only_just_begun() {
    let rig = Rig::showing(MAIL, config(None)).await;
    rig.tick("Price", 400);
    let _clicking = rig.click("Archive").await;
    let first = rig.gate.person.pending(Channel::Terminal).unwrap().id;
    wait(5_000).await;
    let question = rig.gate.person.pending(Channel::Terminal).unwrap();
    assert!(question.id == first && question.armed);

    rig.tick("Order_of_Kim", 400);
    wait(3_000).await;
    assert_ne!(rig.gate.person.pending(Channel::Terminal).unwrap().id, first);
}

#[tokio::test(start_paused = true)]
async fn what_the_pointer_brings_up_is_not_clicked() {
    for (shown, expected) in [
        ("button Delete 0 0 80 20", Some(Reason::SceneDrift)),
        ("button Delete 30 0 20 20", None),
        ("text Files_the_mail_away 90 20 80 20", None),
    ] {
        let rig = Rig::showing(MAIL, allow_anything()).await;
        *lock(&rig.desktop.on_hover) = Some(format!("{MAIL}\n   {shown}"));
        assert_eq!(rig.click("Archive").await.await.unwrap(), expected, "{shown}");
        assert_eq!(rig.acted_on().is_empty(), expected.is_some());
    }
    let rig = Rig::showing(MAIL, allow_anything()).await;
    *lock(&rig.desktop.on_hover) = Some(MAIL.replace("=2", "=3"));
    let refusal = rig.act(editor(), Some("Archive"), None).await.unwrap_err();
    assert_eq!((refusal.reason, refusal.dispatched), (Reason::SceneDrift, Some(crate::Dispatched::None)));
}

#[tokio::test(start_paused = true)]
async fn an_apps_late_answer_to_our_own_text_is_no_drift_for_the_next_step() {
    for lag in (0..=300).step_by(20) {
        let rig = Rig::showing(MAIL, allow_anything()).await;
        let setting = act_step("Copies", Some(Action::SetValue("2 ".into())));
        let running = rig.start_plan(vec![setting, act_step("Archive", None)]).await;
        while rig.count_records("executed") == 0 {
            wait(1).await;
        }
        wait(lag).await;
        assert_eq!(rig.acted_on(), ["Copies"], "{lag}");
        change(&rig, "Kim +selected", "Kim");
        assert_ne!(running.await.unwrap(), Some(Reason::SceneDrift), "{lag}");
        assert_eq!(rig.acted_on(), ["Copies", "Archive"], "{lag}");
    }
}

const FRUIT: &str = "window 0 0 400 300
   tree Fruit 0 0 200 100
     tree_item Apples 0 0 200 20
     tree_item Pears 0 20 200 20";

fn selecting(option: &str) -> Option<Action> {
    Some(Action::Select(Some(option.into())))
}

#[tokio::test(start_paused = true)]
async fn choosing_in_a_list_is_bound_to_its_rows() {
    let rig = Rig::showing(FRUIT, allow_anything()).await;
    let query = Query { action: Some(ActionType::Select), ..query("Fruit") };
    let proposal = Proposal { window: editor(), query, ttl_secs: None, needs_focus: false };
    rig.gate.propose(&rig.caller, &proposal).await.unwrap();
    let session = rig.gate.sessions.all().remove(0);
    let candidate_id = rig.highlight(&session).await.unwrap().candidates[0].element.id.clone();
    let confirmation = Confirmation { candidate_id, action: selecting("Pears"), ticket_ttl_secs: None };
    let ticket = rig.gate.confirm(&rig.caller, key(&session), Ok(confirmation)).await.unwrap();
    change(&rig, "Apples", "Bolts");
    assert_eq!(rig.execute(&session, &ticket).await, Some(Reason::SceneDrift));
    assert!(rig.acted_on().is_empty());
}

#[tokio::test(start_paused = true)]
async fn nobody_is_asked_about_an_option_that_is_not_there() {
    let rig = Rig::showing(FRUIT, config(None)).await;
    assert_eq!(
        rig.start_action(editor(), Some("Fruit"), selecting("Plums")).await.await.unwrap(),
        Some(Reason::NoMatch)
    );
    let _selecting = rig.start_action(editor(), Some("Fruit"), selecting("Pears")).await;
    assert!(rig.gate.person.pending(Channel::Terminal).is_some());
}
