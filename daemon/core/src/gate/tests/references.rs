//! Acting by the references that a client was given.

use super::*;
use crate::disclosure::views::SceneView;

const MAIL: &str = "window 0 0 400 300
   button Archive 0 0 80 20
   text_field Note = +editable 100 0 80 20
   list 0 40 200 80
     list_item Kim +selected 0 40 200 20
     list_item Lee 0 60 200 20";

fn references(scene: &SceneView, label: &str) -> Vec<String> {
    let named = scene.elements.iter().filter(|element| *element.label == *label);
    named.map(|element| format!("@{}", element.reference.unwrap())).collect()
}

impl Rig {
    async fn read(&self) -> SceneView {
        self.gate.reader.scene(&self.caller, &SceneRequest::default()).await.unwrap()
    }

    async fn press(&self, reference: &str) -> Option<Reason> {
        reason(self.request(reference, ActionRequest::default()).await)
    }

    fn redraw(&self, drawing: String) {
        *lock(&self.desktop.drawing) = drawing;
    }
}

#[tokio::test(start_paused = true)]
async fn a_reference_is_exactly_that_twin_and_only_this_clients() {
    let rig = Rig::new(allow_anything()).await;
    let second = &references(&rig.read().await, "Archive")[1];
    assert_eq!(&references(&rig.read().await, "Archive")[1], second);
    assert_eq!(rig.as_client("other").press(second).await, Some(Reason::NotFound));
    assert_eq!(rig.press(second).await, None);
    assert_eq!(lock(&rig.desktop.points)[0].y, 130);
}

#[tokio::test(start_paused = true)]
async fn a_reference_never_follows_its_control_to_another_record_even_after_a_new_reading() {
    for (from, to) in [("Pears", "Plums"), ("Archive 100 120", "Delete 100 120")] {
        let rig = Rig::new(allow_anything()).await;
        let second = &references(&rig.read().await, "Archive")[1];
        rig.edit(from, to);
        assert_eq!(rig.press(second).await, Some(Reason::SceneDrift));
        rig.read().await;
        assert_eq!(rig.press(second).await, Some(Reason::SceneDrift));
        assert!(rig.acted_on().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_reference_from_a_search_outlasts_the_clients_own_text() {
    let rig = Rig::showing(MAIL, allow_anything()).await;
    rig.gate.reader.find(&rig.caller, &editor(), &query("Archive")).await.unwrap();
    *lock(&rig.desktop.on_input) = Some(MAIL.replace("Note =", "Note =Later"));
    rig.act(editor(), Some("Note"), Some(Action::SetValue("Later".into()))).await.unwrap();
    assert_eq!(rig.press("@1").await, None);
}

#[tokio::test(start_paused = true)]
async fn a_control_without_namesakes_keeps_its_reference_while_it_keeps_its_label() {
    let rig = Rig::showing(MAIL, allow_anything()).await;
    let first = rig.read().await;
    rig.redraw(MAIL.replace("Kim", "Park"));
    let second = rig.read().await;
    assert_eq!(references(&first, "Lee"), references(&second, "Lee"));
    assert_ne!(references(&first, "Kim"), references(&second, "Park"));
    assert_eq!(rig.press(&references(&first, "Kim")[0]).await, Some(Reason::SceneDrift));
}

#[tokio::test(start_paused = true)]
async fn a_press_is_bound_to_the_selection_that_the_client_read() {
    let rig = Rig::showing(MAIL, allow_anything()).await;
    let scene = rig.read().await;
    rig.redraw(MAIL.replace("Kim +selected", "Kim").replace("Lee", "Lee +selected"));
    // An action of its own does not make the change known to it.
    rig.request("Note", ActionRequest { action_type: "hover".into(), ..Default::default() }).await.unwrap();
    assert_eq!(rig.press(&references(&scene, "Archive")[0]).await, Some(Reason::SceneDrift));
    assert!(rig.acted_on().is_empty());
}

#[tokio::test(start_paused = true)]
async fn references_outlast_the_clients_own_edits_and_not_a_quarter_of_an_hour() {
    let rig = Rig::showing(MAIL, allow_anything()).await;
    let scene = rig.read().await;
    *lock(&rig.desktop.on_input) = Some(MAIL.replace("Note =", "Note =done"));
    let typing = ActionRequest { text: Some("done".into()), ..Default::default() };
    rig.request(&references(&scene, "Note")[0], typing).await.unwrap();
    wait(5_000).await;
    let archive = &references(&scene, "Archive")[0];
    assert_eq!(rig.press(archive).await, None);
    wait(16 * 60_000).await;
    assert_eq!(rig.press(archive).await, Some(Reason::SceneDrift));
    assert_eq!(rig.acted_on(), ["Note", "Archive"]);
}

#[tokio::test(start_paused = true)]
async fn the_rivals_of_an_ambiguous_instruction_can_be_acted_on() {
    let rig = Rig::new(allow_anything()).await;
    let error = rig.request("Archive", ActionRequest::default()).await.unwrap_err();
    let pears = error.candidates.iter().find(|it| it.context.contains("Pears")).unwrap();
    assert_eq!(rig.press(&format!("@{}", pears.element.reference.unwrap())).await, None);
    assert_eq!(lock(&rig.desktop.points)[0].y, 130);
}

#[tokio::test(start_paused = true)]
async fn a_plan_shows_the_person_the_control_and_not_its_number() {
    let rig = Rig::new(config(None)).await;
    let second = &references(&rig.read().await, "Archive")[1];
    let step = Step { query: query(second).or_reference(None).unwrap(), ..act_step("", None) };
    let _running = rig.start_plan(vec![step]).await;
    let question = rig.gate.person.pending(Channel::Terminal).unwrap();
    assert_eq!(&*question.steps[0], "the button \"Archive\" beside \"Pears\"");
}

#[tokio::test(start_paused = true)]
async fn a_plan_hides_the_text_for_a_password_fields_reference() {
    let rig = Rig::showing(&MAIL.replace("+editable", "+editable +password"), config(None)).await;
    let field = &references(&rig.read().await, "Note")[0];
    let typing = act_step("", Some(Action::TypeText("hunter2".into())));
    let _running =
        rig.start_plan(vec![Step { query: query(field).or_reference(None).unwrap(), ..typing }]).await;
    let step = rig.gate.person.pending(Channel::Terminal).unwrap().steps[0].to_string();
    assert!(step.contains("(a password)") && !step.contains("hunter2"), "{step}");
}

#[tokio::test(start_paused = true)]
async fn a_plans_reference_does_not_follow_its_control_to_a_record_that_an_earlier_step_has_brought() {
    const PAGER: &str = "window 0 0 400 300
       button Next 0 0 80 20
       row 0 100 300 20
         text Apples 0 100 80 20
         button Archive 100 100 80 20";
    let rig = Rig::showing(PAGER, allow_anything()).await;
    let archive = query(&references(&rig.read().await, "Archive")[0]).or_reference(None).unwrap();
    *lock(&rig.desktop.on_input) = Some(PAGER.replace("Apples", "Bananas"));
    let running =
        rig.start_plan(vec![act_step("Next", None), Step { query: archive, ..act_step("", None) }]).await;
    assert_eq!(running.await.unwrap(), Some(Reason::SceneDrift));
    assert_eq!(rig.acted_on(), ["Next"]);
}

#[tokio::test(start_paused = true)]
async fn a_part_of_a_later_scene_does_not_make_a_change_known() {
    let rig = Rig::showing(MAIL, allow_anything()).await;
    let archive = &references(&rig.read().await, "Archive")[0];
    rig.redraw(MAIL.replace("Kim +selected", "Kim").replace("Lee", "Lee +selected"));
    rig.gate.reader.find(&rig.caller, &editor(), &query("Archive")).await.unwrap();
    assert_eq!(rig.press(archive).await, Some(Reason::SceneDrift));
}

#[tokio::test(start_paused = true)]
async fn a_dialog_that_opens_comes_with_its_controls() {
    let rig = Rig::new(allow_anything()).await;
    let dialog = "\n   dialog Saved +modal 0 200 200 80\n     button OK 0 240 80 20";
    *lock(&rig.desktop.on_input) = Some(format!("{DRAWING}{dialog}"));
    let opened = rig.request("Save", ActionRequest::default()).await.unwrap().execution.opened.unwrap();
    assert_eq!(opened.elements.len(), 3);
    assert_eq!(rig.press(&references(&opened, "OK")[0]).await, None);
    assert_eq!(rig.acted_on(), ["Save", "OK"]);
}
