//! Several desktops under one policy, one stop and one person.

use async_trait::async_trait;

use super::*;
use crate::{
    DesktopName, Result,
    desktops::{Desktops, Destination},
    drivers::DesktopPorts,
    host::{DesktopHost, HostedDesktop, Size, VncStream},
    ports::{Diagnosable, Environment},
};

struct Host(Arc<FakeDesktop>);

struct Hosted(DesktopName, Arc<FakeDesktop>, Environment);

#[async_trait]
impl Diagnosable for Host {
    async fn diagnose(&self) -> Result<String> {
        Ok(String::new())
    }
}

#[async_trait]
impl DesktopHost for Host {
    async fn recover(&self) -> Vec<Arc<dyn HostedDesktop>> {
        Vec::new()
    }

    async fn start(&self, name: &DesktopName, _: Size) -> Result<Arc<dyn HostedDesktop>> {
        Ok(Arc::new(Hosted(name.clone(), self.0.start_another(DRAWING), Environment::new())))
    }
}

#[async_trait]
impl HostedDesktop for Hosted {
    fn name(&self) -> &DesktopName {
        &self.0
    }
    fn size(&self) -> Size {
        Size::default()
    }
    fn environment(&self) -> &Environment {
        &self.2
    }
    fn ports(&self) -> DesktopPorts {
        self.1.ports().desktop
    }
    async fn keep_running(&self) -> bool {
        true
    }
    fn is_taken_over(&self) -> bool {
        false
    }
    fn save_taken_over(&self, _: bool) -> Result<()> {
        Ok(())
    }
    async fn ask_apps_to_close(&self) -> Result<()> {
        Ok(())
    }
    async fn end(&self) -> Result<()> {
        Ok(())
    }
    async fn connect_viewer(&self) -> Result<Box<dyn VncStream>> {
        Ok(Box::new(tokio::io::empty()))
    }
}

fn person() -> Caller {
    Caller::named("approver")
}

/// The person's desktop, and `one` and `two`.
async fn three_desktops(config: Config) -> (Arc<Desktops>, [Rig; 3]) {
    let main = Rig::new(config).await;
    let desktops = Desktops::new(main.gate.clone(), Arc::new(Host(main.desktop.clone()))).await;
    let start = async |name: &str| {
        desktops.start(&person(), name, None).await.unwrap();
        let to = Destination { named: Some(name.into()), confined_to: None };
        let gate = desktops.gate(&main.caller, &to).await.unwrap();
        Rig { gate, desktop: lock(&main.desktop.others).pop().unwrap(), ..main.clone() }
    };
    let (one, two) = (start("one").await, start("two").await);
    (desktops, [main, one, two])
}

fn allowed_on(desktop: &str) -> Config {
    let rule = Rule { desktop: desktop.parse().ok(), risky: true, ..rule("editor", Decision::Allow) };
    Config { rules: vec![rule], ..config(None) }
}

fn asked_about(rig: &Rig) -> Option<String> {
    rig.gate.person.pending(Channel::Terminal).map(|question| question.desktop.to_string())
}

#[tokio::test(start_paused = true)]
async fn one_question_shows_at_a_time_and_holds_up_only_its_own_desktop_and_the_persons() {
    let (_desktops, [main, one, two]) = three_desktops(allowed_on("two")).await;
    let first = one.click("Save").await;
    let second = main.click("Save").await;
    assert_eq!(two.click("Save").await.await.unwrap(), None);
    assert_eq!(asked_about(&main).as_deref(), Some("one"));
    let shown = lock(&main.desktop.shown).clone();
    assert!(shown.outlines.is_empty() && shown.caption.unwrap().close_up.is_some());

    main.approve().await;
    assert_eq!(first.await.unwrap(), None);
    wait(100).await;
    assert_eq!((asked_about(&main).as_deref(), main.acted_on().len()), (Some("main"), 0));
    main.approve().await;
    assert_eq!(second.await.unwrap(), None);
    assert!([main, one, two].iter().all(|rig| rig.acted_on() == ["Save"]));
}

#[tokio::test(start_paused = true)]
async fn a_grant_from_a_question_is_for_its_desktop_alone() {
    let (_desktops, [main, one, two]) = three_desktops(config(None)).await;
    let first = one.click("Save").await;
    wait(600).await;
    main.desktop.press(KeyCommand::Grant, true);
    assert_eq!((first.await.unwrap(), one.click("Save").await.await.unwrap()), (None, None));
    for elsewhere in [&main, &two] {
        assert_eq!(elsewhere.click("Save").await.await.unwrap(), Some(Reason::ApprovalTimeout));
    }
}

#[tokio::test(start_paused = true)]
async fn one_stop_ends_what_waits_on_every_desktop() {
    let (_desktops, [main, one, two]) = three_desktops(config(None)).await;
    let waiting = [one.click("Save").await, two.click("Save").await, two.start_waiting("Never").await];
    main.stop_and_resume().await;
    for call in waiting {
        assert_eq!(call.await.unwrap(), Some(Reason::Stopped));
    }
    assert_eq!(lock(&main.desktop.shown).caption, None);
}

#[tokio::test(start_paused = true)]
async fn a_desktop_that_is_taken_over_is_closed_and_nothing_from_before_goes_on_afterwards() {
    let (desktops, [main, one, two]) = three_desktops(allow_anything()).await;
    let (session, ticket) = one.ticket("Save").await;
    let waiting = one.start_waiting("Never").await;
    desktops.set_taken_over(&person(), "one", true).await.unwrap();
    let interrupted = Some(Reason::PersonInterrupted);
    assert_eq!(waiting.await.unwrap(), interrupted);
    assert_eq!(one.find("Save").await, interrupted);
    assert_eq!(reason(one.gate.reader.windows(&one.caller).await), interrupted);
    assert_eq!(reason(one.gate.reader.survey(&one.caller, &[]).await), interrupted);
    assert_eq!(reason(one.gate.session(&one.caller, &key(&session)).await), interrupted);
    assert_eq!(one.click("Save").await.await.unwrap(), interrupted);
    assert_eq!((main.find("Save").await, two.find("Save").await), (None, None));

    desktops.set_taken_over(&person(), "one", false).await.unwrap();
    assert!(one.execute(&session, &ticket).await.is_some() && one.acted_on().is_empty());
    assert_eq!(one.click("Save").await.await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn a_terminal_that_may_be_an_agents_can_neither_watch_nor_hand_back() {
    let (desktops, _rigs) = three_desktops(Config::default()).await;
    desktops.set_taken_over(&Caller::named("console"), "one", true).await.unwrap();
    assert_eq!(reason(desktops.set_taken_over(&person(), "one", false).await), Some(Reason::PrivacyDenied));
    assert_eq!(reason(desktops.connect_viewer(&person(), "one").await), Some(Reason::PrivacyDenied));
}

#[tokio::test(start_paused = true)]
async fn bad_names_and_sizes_and_one_desktop_too_many_are_refused() {
    let (desktops, [_, one, _]) = three_desktops(config(None)).await;
    let start = async |name: &str, size: Option<&str>| {
        reason(desktops.start(&person(), name, size.map(Into::into)).await)
    };
    for (name, size) in [("main", None), ("../x", None), ("x", Some("10x10")), ("x", Some("big"))] {
        assert_eq!(start(name, size).await, Some(Reason::BadRequest), "{name} {size:?}");
    }
    assert_eq!(
        (start("ONE", None).await, start("one", Some("800x600")).await),
        (None, Some(Reason::WrongState))
    );
    for number in 3..=9 {
        assert_eq!(start(&number.to_string(), None).await, (number == 9).then_some(Reason::LimitExceeded));
    }

    let asking = one.click("Save").await;
    assert_eq!(desktops.stop(&person(), "one", true).await.unwrap(), ["editor"]);
    assert_eq!((asking.await.unwrap(), start("9", None).await), (Some(Reason::NotFound), None));
}
