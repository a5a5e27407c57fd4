//! What is not known to be harmless asks once, under a rule or a grant.

use super::*;

const RECORDS: &str = "window 0 0 400 300
   button Archive 0 0 80 20
   button Promote 0 40 80 20
   button Next 0 80 80 20
   button Delete 0 120 80 20";

/// Whether the person was asked, in which case they pressed `key`.
async fn asks(rig: &Rig, running: Running, key: KeyCommand) -> bool {
    wait(1_000).await;
    let is_asking = rig.gate.person.pending(Channel::Terminal).is_some();
    rig.desktop.press(key, true);
    wait(1_000).await;
    rig.desktop.press(KeyCommand::Deny, true);
    running.abort();
    wait(10_000).await;
    is_asking
}

async fn click_asks(rig: &Rig, label: &str, key: KeyCommand) -> bool {
    asks(rig, rig.click(label).await, key).await
}

#[tokio::test(start_paused = true)]
async fn a_yes_from_now_on_is_for_one_client_and_one_control_and_outlasts_a_restart() {
    let rig = Rig::showing(RECORDS, config(Some(Decision::Allow))).await;
    assert!(!click_asks(&rig, "Next", KeyCommand::Deny).await);
    assert!(click_asks(&rig, "Archive", KeyCommand::Approve).await);
    assert!(click_asks(&rig, "Archive", KeyCommand::Grant).await, "a plain yes is for once");
    assert!(rig.gate.person.grants().is_empty());

    let rig = rig.restarted_with(config(Some(Decision::Allow))).await;
    assert!(!click_asks(&rig, "Archive", KeyCommand::Deny).await);
    assert!(click_asks(&rig, "Promote", KeyCommand::Deny).await);
    assert!(click_asks(&rig.as_client("other"), "Archive", KeyCommand::Deny).await);
    assert!(click_asks(&rig, "Delete", KeyCommand::Grant).await);
    assert_eq!(rig.acted_on(), ["Next", "Archive", "Archive", "Archive"], "Delete takes no such yes");

    let answers = rig.gate.person.answers();
    assert_eq!(Vec::from_iter(answers.iter().map(|it| &*it.control)), ["the button \"Archive\""]);
    let (session, ticket) = rig.ticket("Archive").await;
    rig.gate.person.revoke(Channel::Terminal, Some(&answers[0].id)).await.unwrap();
    assert_eq!(rig.execute(&session, &ticket).await, Some(Reason::PolicyDenied));
    assert!(click_asks(&rig, "Archive", KeyCommand::Deny).await);
}

#[tokio::test(start_paused = true)]
async fn an_answer_counts_only_while_the_app_is_allowed() {
    let rig = Rig::showing(RECORDS, config(None)).await;
    assert!(click_asks(&rig, "Archive", KeyCommand::Grant).await);
    assert_eq!(rig.gate.person.grants()[0].app, "editor");
    assert!(!click_asks(&rig, "Archive", KeyCommand::Deny).await);
    assert!(click_asks(&rig, "Promote", KeyCommand::Deny).await);
    wait(600_000).await;
    assert!(click_asks(&rig, "Archive", KeyCommand::Deny).await);
}

#[tokio::test(start_paused = true)]
async fn a_step_of_an_approved_plan_has_had_its_answer() {
    let rig = Rig::showing(RECORDS, config(None)).await;
    let running = rig.start_plan(vec![act_step("Archive", None), act_step("Promote", None)]).await;
    rig.approve().await;
    assert_eq!(running.await.unwrap(), None);
    assert_eq!(rig.acted_on(), ["Archive", "Promote"]);
}

#[tokio::test(start_paused = true)]
async fn a_button_that_turns_red_asks_whatever_was_answered() {
    let rig = Rig::showing(RECORDS, config(Some(Decision::Allow))).await;
    assert!(click_asks(&rig, "Archive", KeyCommand::Grant).await);
    *lock(&rig.desktop.paint) = [0xe0, 0x1b, 0x24];
    for label in ["Archive", "Next"] {
        assert!(click_asks(&rig, label, KeyCommand::Grant).await, "{label}");
    }
    assert_eq!(rig.acted_on(), ["Archive"]);
}

#[tokio::test(start_paused = true)]
async fn a_button_whose_picture_fails_is_not_taken_for_a_plain_one() {
    let rig = Rig::showing(RECORDS, config(Some(Decision::Allow))).await;
    for (reason, acted_on) in [(Reason::Internal, &[][..]), (Reason::Unsupported, &["Next"])] {
        *lock(&rig.desktop.camera_fault) = Some(reason.error("no picture", ""));
        assert!(!click_asks(&rig, "Next", KeyCommand::Deny).await);
        assert_eq!(rig.acted_on(), acted_on);
    }
}

#[tokio::test(start_paused = true)]
async fn a_program_that_is_not_known_to_be_harmless_asks_for_each_new_command_line() {
    let allow_labels = vec!["git log".to_owned()];
    let mut config =
        Config { rules: vec![Rule { allow_labels, ..rule("*", Decision::Allow) }], ..config(None) };
    config.exec.allowed_commands.0.push("git".into());
    let rig = Rig::new(config).await;
    let run_asks = async |program: &str, argument: &str| {
        let request = Request { program: program.into(), ..echo(argument) };
        let (questions, updates) = (mpsc::channel(1).0, mpsc::unbounded_channel().0);
        let running = rig
            .start(|rig| async move { rig.gate.run(&rig.caller, request, None, questions, updates).await });
        asks(&rig, running.await, KeyCommand::Grant).await
    };
    assert!(!run_asks("whoami", "x").await && !run_asks("git", "log").await);
    assert!(run_asks("git", "status").await && !run_asks("git", "status").await);
    assert!(run_asks("git", "-c").await);
}

#[tokio::test(start_paused = true)]
async fn a_denied_app_is_hidden_and_one_that_is_read_only_is_not() {
    for (decision, may_read) in [(Decision::Deny, false), (Decision::ReadOnly, true)] {
        let rig = Rig::new(config(Some(decision))).await;
        assert_eq!(rig.find("Save").await, (!may_read).then_some(Reason::PolicyDenied));
        assert_eq!(rig.gate.reader.windows(&rig.caller).await.unwrap()[0].readable, may_read);
        assert_eq!(rig.click("Save").await.await.unwrap(), Some(Reason::PolicyDenied));
    }
}

#[tokio::test(start_paused = true)]
async fn a_task_bar_does_not_give_a_denied_apps_title_away() {
    let rig =
        Rig::showing("window 0 0 400 30\n button Balance_-_Bank 0 0 80 20", config(Some(Decision::Deny)))
            .await;
    lock(&rig.desktop.windows)[0].title = "Balance - Bank".into();
    lock(&rig.desktop.windows).push(Window { is_dock: true, ..crate::testing::window(2, "panel") });
    let request = SceneRequest { window: WindowSelector::App("panel".into()), ..SceneRequest::default() };
    let scene = rig.gate.reader.scene(&rig.caller, &request).await.unwrap();
    assert_eq!(&*scene.elements[1].label, "editor");
}

#[tokio::test(start_paused = true)]
async fn a_grant_is_filed_under_the_name_of_the_real_program_or_refused() {
    let rig = Rig::new(config(None)).await;
    let mut mail = crate::testing::window(2, "thunderbird-bin");
    mail.app.aliases.push("Mail".into());
    lock(&rig.desktop.windows).push(mail);
    let grant = async |app: &str| {
        let request = GrantRequest {
            desktop: None,
            client: "agent".into(),
            app: app.into(),
            actions: Vec::new(),
            ttl_secs: None,
            uses: None,
        };
        rig.gate.person.grant(request).await
    };
    for name in ["thunderbird", "mail"] {
        assert_eq!(grant(name).await.unwrap().app, "thunderbird-bin");
    }
    assert!(grant("thunderbrid").await.unwrap_err().hint.contains("\"thunderbird-bin\""));
}
