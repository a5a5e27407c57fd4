use super::*;
use crate::{config::Channels, console, desktop::WindowId, geometry::Rect, image::BLANK, testing::window};

fn the_console() -> Caller {
    Caller::named(console::CLIENT)
}

fn bring_up_console(rig: &Rig) {
    let title = format!("Approvals {}", console::TITLE_MARK);
    *lock(&rig.desktop.windows) =
        vec![Window { focused: true, title, ..window(2, "firefox") }, window(1, "editor")];
}

#[tokio::test(start_paused = true)]
async fn any_plane_beyond_loopback_blocks_every_action_with_the_reason_in_status() {
    for (address, is_open) in [
        ("127.0.0.2:1", false),
        ("[::1]:1", false),
        ("[::ffff:127.0.0.1]:1", false),
        ("0.0.0.0:1", true),
        ("[::]:1", true),
        ("192.0.2.7:1", true),
    ] {
        let rig = Rig::new(config(Some(Decision::Allow))).await;
        let (session, ticket) = rig.ticket("Save").await;
        *lock(&rig.desktop.planes) = vec!["127.0.0.1:7420".parse().unwrap(), address.parse().unwrap()];
        let (status, expected) =
            (rig.gate.health.status(&rig.caller).await, is_open.then_some(Reason::ExecRemoteBindDisabled));
        assert_eq!(status.bind_address.unwrap().port() == 1, is_open, "{address}");
        assert_eq!((status.exec_enabled, status.blocked.map(|error| error.reason)), (true, expected));
        assert_eq!(
            (rig.execute(&session, &ticket).await, rig.click("Save").await.await.unwrap()),
            (expected, expected)
        );

        let mut allowed = config(Some(Decision::Allow));
        allowed.exec.allow_remote = true;
        *lock(&rig.desktop.saved_config) = Some(Ok(allowed));
        assert_eq!(rig.click("Save").await.await.unwrap(), None);
    }
}

#[tokio::test(start_paused = true)]
async fn the_console_gives_the_focus_back_and_is_no_target() {
    let rig = Rig::new(config(None)).await;
    let acting = rig.click("Save").await;
    bring_up_console(&rig);
    wait(600).await;
    let shown = lock(&rig.desktop.shown).clone();
    assert!(shown.outlines.is_empty() && shown.caption.is_some() && shown.keep_clear.is_some());
    assert_eq!(
        reason(
            rig.gate
                .reader
                .scene(
                    &rig.caller,
                    &SceneRequest { window: WindowSelector::Window(WindowId(2)), ..SceneRequest::default() }
                )
                .await
        ),
        Some(Reason::PolicyDenied)
    );
    assert_eq!(
        rig.gate.reader.scene(&rig.caller, &SceneRequest::default()).await.unwrap().window.app_name,
        "editor"
    );

    rig.gate
        .person
        .decide(
            &the_console(),
            &rig.gate.person.pending(Channel::Terminal).unwrap().id,
            Answer::Approve,
            None,
        )
        .await
        .unwrap();
    assert_eq!(acting.await.unwrap(), None);
    assert_eq!(lock(&rig.desktop.records).last().unwrap().approver, "console");
}

#[tokio::test(start_paused = true)]
async fn a_page_gives_the_console_away_before_its_windows_title_does() {
    let rig = Rig::new(config(None)).await;
    rig.edit("text Pears", "document Grants_[Foreclick_console]");
    assert_eq!(reason(rig.propose("Save").await), Some(Reason::PolicyDenied));
}

#[tokio::test(start_paused = true)]
async fn a_console_that_is_no_channel_can_only_refuse() {
    let mut keys_only = config(None);
    keys_only.approval.channels = Channels(vec![Channel::Keys]);
    let rig = Rig::new(keys_only).await;
    let acting = rig.click("Save").await;
    let id = rig.gate.person.pending(Channel::Terminal).unwrap().id;
    assert_eq!(
        reason(rig.gate.person.decide(&the_console(), &id, Answer::Approve, None).await),
        Some(Reason::PolicyDenied)
    );
    rig.gate.person.decide(&the_console(), &id, Answer::Deny, None).await.unwrap();
    assert_eq!(acting.await.unwrap(), Some(Reason::ApprovalDenied));

    rig.gate.person.stop("test").await.unwrap();
    assert_eq!(reason(rig.gate.person.resume(Channel::Console).await), Some(Reason::ApprovalTimeout));
}

#[tokio::test(start_paused = true)]
async fn an_element_of_an_old_scene_must_still_mean_what_it_meant() {
    let rig = Rig::new(config(Some(Decision::Allow))).await;
    let view = rig.gate.reader.scene(&rig.caller, &SceneRequest::default()).await.unwrap();
    let act = async |caller: &Caller, label: &str| {
        let element_id = view.elements.iter().find(|element| *element.label == *label).unwrap().id.clone();
        let aim = Aim::Element { scene_id: view.id.clone(), element_id };
        reason(rig.gate.act(caller, aim, None, mpsc::channel(1).0).await)
    };
    rig.edit("Apples", "Plums");
    assert_eq!(act(&rig.caller, "Archive").await, Some(Reason::SceneDrift));
    assert_eq!(act(&rig.caller, "Save").await, Some(Reason::SceneDrift));
    rig.edit("Apples", "Apples");
    assert_eq!(act(&the_console(), "Save").await, Some(Reason::NotFound), "it is another client's scene");
    assert_eq!(act(&rig.caller, "Save").await, None);
    wait(900_000).await;
    assert_eq!(act(&rig.caller, "Save").await, Some(Reason::NotFound));
    assert_eq!(rig.acted_on(), ["Save"]);
}

#[tokio::test(start_paused = true)]
async fn a_picture_is_blanked_even_under_an_override() {
    let rig = Rig::new(config(None)).await;
    rig.gate.person.unmask(console::CLIENT, 60).await.unwrap();
    let picture = rig.gate.reader.picture(&the_console(), WindowId(1)).await.unwrap();
    assert_eq!(picture.blanked, [Rect::new(0, 160, 80, 20)]);
    assert_eq!(picture.image.pixels().iter().filter(|pixel| **pixel == BLANK).count(), 80 * 20);
}
