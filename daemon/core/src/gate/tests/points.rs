//! Exact points, pictures and the clipboard.

use super::*;
use crate::{geometry::Point, reader::PictureRequest, risk::Risk};

const PAINT: &str = "window 0 0 400 300
   button Delete 0 0 80 20
   canvas Sheet 100 50 200 200";

fn at(point: &str) -> ActionRequest {
    ActionRequest { at: Some(point.into()), ..Default::default() }
}

impl Rig {
    async fn start_request(&self, instruction: &'static str, request: ActionRequest) -> Running {
        let running = self.start(|rig| async move { rig.request(instruction, request).await }).await;
        wait(1_500).await;
        running
    }

    async fn start_picture(&self) -> Running {
        let request = PictureRequest::new(editor(), query(""), None, None, false).unwrap();
        let running = self.start(|rig| async move { rig.gate.screenshot(&rig.caller, request).await }).await;
        wait(1_500).await;
        running
    }
}

#[tokio::test(start_paused = true)]
async fn points_count_from_the_named_control_or_the_window_and_stay_inside_it() {
    let rig = Rig::showing(PAINT, allow_anything()).await;
    let drag = ActionRequest { via: Some("50,10".into()), to_at: Some("90, 90".into()), ..at("10,10") };
    rig.request("", at("120,70")).await.unwrap();
    let sheet =
        rig.gate.reader.scene(&rig.caller, &SceneRequest::default()).await.unwrap().elements[2].reference;
    let sheet = format!("@{}", sheet.unwrap());
    rig.request(&sheet, drag).await.unwrap();
    let expected = [(120, 70), (110, 60), (150, 60), (190, 140)].map(|(x, y)| Point { x, y });
    assert_eq!(*lock(&rig.desktop.points), expected);
    assert_eq!(reason(rig.request(&sheet, at("200,10")).await), Some(Reason::CandidateInvalid));
}

#[tokio::test(start_paused = true)]
async fn a_drag_never_starts_on_what_opens_a_menu() {
    for control in ["menu_item File", "combo_box File", "button File +expandable"] {
        let rig = Rig::showing(&PAINT.replace("button Delete", control), allow_anything()).await;
        let drag = ActionRequest { to_at: Some("150,100".into()), ..Default::default() };
        assert_eq!(reason(rig.request("File", drag).await), Some(Reason::CandidateInvalid), "{control}");
        assert!(rig.acted_on().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_point_is_judged_as_the_control_under_it_and_shown_as_a_crosshair() {
    let rig = Rig::showing(PAINT, config(Some(Decision::Allow))).await;
    let _running = rig.start_request("", at("10,10")).await;
    let question = rig.gate.person.pending(Channel::Terminal).unwrap();
    assert_eq!(&*question.summary, "Click the button \"Delete\" at 10,10 in editor");
    assert_eq!(question.subject.unwrap().risks, [Risk::Deletes]);
    let outlines = &lock(&rig.desktop.shown).outlines;
    assert!(outlines.iter().any(|it| it.is_a_point && it.bounds == Point { x: 10, y: 10 }.pixel()));
}

#[tokio::test(start_paused = true)]
async fn a_point_is_refused_once_its_pixels_or_what_lies_under_it_have_changed() {
    let changes: [fn(&FakeDesktop); 3] = [
        |desktop| *lock(&desktop.paint) = [200, 0, 0],
        |desktop| *lock(&desktop.drawing) = format!("{PAINT}\n   button Pay 140 90 40 20"),
        |desktop| *lock(&desktop.drawing) = PAINT.replace("200 200", "200 150"),
    ];
    for change in changes {
        let rig = Rig::showing(PAINT, config(None)).await;
        let running = rig.start_request("", at("150,100")).await;
        change(&rig.desktop);
        rig.approve().await;
        assert_eq!(running.await.unwrap(), Some(Reason::SceneDrift));
        assert!(rig.acted_on().is_empty());
    }
}

#[test]
fn what_takes_no_point_or_held_key_says_so() {
    let typing = ActionRequest { text: Some("a".into()), ..at("1,1") };
    let hovering =
        ActionRequest { action_type: "hover".into(), hold: Some("ctrl".into()), ..Default::default() };
    let holding_a_letter = ActionRequest { hold: Some("x".into()), ..Default::default() };
    for request in [typing, hovering, holding_a_letter, at("70000,5"), at("0.5,0.5"), at("7")] {
        assert_eq!(request.parse().unwrap_err().reason, Reason::BadRequest);
    }
}

#[tokio::test(start_paused = true)]
async fn pictures_ask_once_for_a_client_and_an_app_and_again_after_a_while_or_a_stop() {
    let rig = Rig::new(config(Some(Decision::Allow))).await;
    let is_asked = async |rig: &Rig| {
        let running = rig.start_picture().await;
        let is_asked = rig.gate.person.pending(Channel::Terminal).is_some();
        rig.approve().await;
        assert_eq!(running.await.unwrap(), None);
        is_asked
    };
    assert!(is_asked(&rig).await && !is_asked(&rig).await);
    assert!(is_asked(&rig.as_client("other")).await);
    rig.stop_and_resume().await;
    assert!(is_asked(&rig).await);
    wait(11 * 60_000).await;
    assert_eq!(rig.start_picture().await.await.unwrap(), Some(Reason::ApprovalTimeout));
    assert_eq!(rig.count_records("grant"), 3);
}

#[tokio::test(start_paused = true)]
async fn the_clipboard_asks_whatever_an_apps_rule_says_and_is_read_masked() {
    let risky =
        Config { rules: vec![Rule { risky: true, ..rule("editor", Decision::Allow) }], ..config(None) };
    let rig = Rig::new(risky).await;
    let set = ActionRequest {
        action_type: "set_clipboard".into(),
        text: Some("Ask jo@example.com".into()),
        ..Default::default()
    };
    let running = rig.start_request("", set).await;
    assert_eq!(*lock(&rig.desktop.clipboard), None);
    rig.approve().await;
    assert_eq!(running.await.unwrap(), None);
    assert!(lock(&rig.desktop.records).iter().all(|entry| !entry.action.contains("Ask")));

    let held = lock(&rig.desktop.clipboard).clone();
    let rig = Rig::new(allow_anything()).await;
    *lock(&rig.desktop.clipboard) = held;
    let read = ActionRequest { action_type: "read_clipboard".into(), ..Default::default() };
    assert_eq!(&*rig.request("", read).await.unwrap().execution.reply.unwrap(), "Ask [masked:email]");
}
