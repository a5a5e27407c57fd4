//! What a yes to a plan covers, and how a plan shares the desktop.

use super::*;

const FORM: &str = "window 0 0 400 300
   text_field Name +editable 0 0 200 20
   group Password_recovery 0 40 300 60
     text_field Recipient +editable 0 60 200 20
   text_field Password = +editable +password 0 120 200 20";

fn typing(instruction: &str) -> Step {
    act_step(instruction, Some(Action::TypeText("unseen words".into())))
}

#[tokio::test(start_paused = true)]
async fn a_text_that_the_plan_did_not_show_is_asked_about_again() {
    for step in [
        typing("Recipient in Password recovery"),
        act_step("type \"unseen words\" into Recipient in Password recovery", None),
    ] {
        let rig = Rig::showing(FORM, config(None)).await;
        let running = rig.start_plan(vec![step]).await;
        let shown = rig.gate.person.pending(Channel::Terminal).unwrap().steps[0].to_string();
        assert!(shown.contains("(a password) in “Recipient") && !shown.contains("unseen"), "{shown}");
        rig.approve().await;
        wait(100).await;

        let subject = rig.gate.person.pending(Channel::Terminal).unwrap().subject.unwrap();
        assert_eq!(subject.text.as_deref(), Some("unseen words"));
        assert!(rig.acted_on().is_empty());
        rig.approve().await;
        assert_eq!(running.await.unwrap(), None);
        assert_eq!(rig.acted_on(), ["Recipient"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_text_that_it_showed_is_not_and_a_real_password_is_never_shown() {
    let rig = Rig::showing(FORM, config(None)).await;
    let running = rig.start_plan(vec![typing("Name"), typing("the Password field")]).await;
    assert_eq!(
        &*rig.gate.person.pending(Channel::Terminal).unwrap().steps[0],
        "type text “unseen words” in “Name”"
    );
    rig.approve().await;
    wait(2_000).await;
    assert_eq!(rig.acted_on(), ["Name"]);
    let subject = rig.gate.person.pending(Channel::Terminal).unwrap().subject.unwrap();
    assert_eq!((subject.text, subject.risks), (None, vec![crate::risk::Risk::Password]));
    running.abort();
}

#[tokio::test(start_paused = true)]
async fn a_long_wait_lets_others_work_but_not_in_the_plans_app() {
    let rig = Rig::new(allow_anything()).await;
    let plan =
        rig.start_plan(vec![wait_step("Zebra", 300), act_step("Archive in the Pears row", None)]).await;
    let in_its_app = rig.as_client("other").click("Save").await;
    let elsewhere = rig.as_client("third").start_program("elsewhere").await;
    wait(9_900).await;
    assert!(rig.acted_on().is_empty());
    wait(20_000).await;
    assert_eq!(rig.acted_on(), ["elsewhere"]);
    rig.edit("Apples", "Zebra");
    assert_eq!([plan.await.unwrap(), in_its_app.await.unwrap()], [None; 2]);
    assert_eq!(rig.acted_on(), ["elsewhere", "Archive", "Save"]);
    elsewhere.abort();
}
