//! What a client can learn of masked values, and what is recorded when it may see them.

use super::*;
use crate::{
    apps::ExportKind,
    geometry::Rect,
    ports::Detection,
    scene::Role,
    testing::{exported, window},
};

const SECRET: &str = "jo@example.com";

fn menu(path: &str) -> Option<Action> {
    Some(Action::Menu(path.split(" > ").map(Into::into).collect()))
}

#[tokio::test(start_paused = true)]
async fn an_id_cannot_be_worked_out_and_does_not_follow_a_masked_value() {
    let id_of = async |rig: &Rig, text: &str| {
        let bounds = Rect::new(200, 200, 150, 20);
        *lock(&rig.desktop.in_pixels) =
            vec![Detection { role: Role::Text, text: text.into(), bounds, confidence: 0.9 }];
        let request = SceneRequest { pixels: true, ..SceneRequest::default() };
        let scene = rig.gate.reader.scene(&rig.caller, &request).await.unwrap();
        scene.elements.into_iter().find(|element| &*element.label == "Phone [masked:phone]").unwrap().id
    };
    let rig = Rig::new(config(None)).await;
    let id = id_of(&rig, "Phone 010-2345-6789").await;
    assert_eq!(id_of(&rig, "Phone 010-2345-0000").await, id);
    let restarted = Rig::new(config(None)).await;
    assert_ne!(id_of(&restarted, "Phone 010-2345-6789").await, id, "it takes a key that only the daemon has");
}

#[tokio::test(start_paused = true)]
async fn every_way_of_naming_a_masked_value_counts_as_a_guess() {
    const ACCOUNTS: &str = "window 0 0 400 300
       button jo@example.com +expandable 0 0 80 20
       list Accounts 0 40 200 40
         list_item jo@example.com +selected 0 40 200 20
       button File +expandable 100 0 80 20";
    type Way = fn(&str) -> (Option<&'static str>, Option<Action>);
    let ways: [Way; 5] = [
        |value| (None, menu(&format!("{value} > Profile"))),
        |value| (None, menu(&format!("File > {value}"))),
        |value| (Some("Accounts"), Some(Action::Select(Some(value.into())))),
        |value| (Some("File"), Some(Action::Drag(value.into()))),
        |value| (None, Some(Action::Script(value.into(), None))),
    ];
    for (number, way) in ways.into_iter().enumerate() {
        let rig = Rig::showing(ACCOUNTS, allow_anything()).await;
        let guess = async |value: &str| {
            let (instruction, action) = way(value);
            reason(rig.act(editor(), instruction, action).await)
        };
        for wrong in 0..20 {
            assert_eq!(
                guess(&format!("user{wrong}@example.com")).await,
                Some(Reason::NoMatch),
                "way {number}"
            );
        }
        assert_eq!(guess("user20@example.com").await, Some(Reason::PrivacyDenied), "way {number}");
        assert_eq!(guess(SECRET).await, Some(Reason::PrivacyDenied), "way {number}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_masked_label_is_not_matched_by_words_that_would_not_count_as_a_guess() {
    let rig = Rig::new(allow_anything()).await;
    lock(&rig.desktop.exported).extend(["Call > 010-2345-6789", "Mail > jo@example.com"].map(exported));
    for path in ["Call > 010, 2345, 6789", "Mail > jo @ example com"] {
        assert_eq!(reason(rig.act(editor(), None, menu(path)).await), Some(Reason::NoMatch), "{path}");
    }
    for _ in 0..25 {
        assert_eq!(
            reason(rig.act(editor(), None, menu("Call > 010-2345-6789")).await),
            None,
            "a right one is free"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn every_reply_with_raw_text_has_its_record() {
    let rig = Rig::new(allow_anything()).await;
    *lock(&rig.desktop.windows) =
        vec![Window { focused: true, title: format!("Inbox of {SECRET}"), ..window(1, "editor") }];
    lock(&rig.desktop.exported).push(exported(&format!("Mail > {SECRET}")));
    let (Rig { gate, caller, .. }, anything) = (&rig, Query::new(None, None, None, None, None).unwrap());
    let [shown, cancelled] = [rig.propose("Save").await.unwrap(), rig.propose("Save").await.unwrap()];
    let scene = gate.reader.scene(caller, &SceneRequest::default()).await.unwrap();
    let (confirmed, ticket) = rig.ticket("Save").await;
    gate.person.unmask("agent", 600).await.unwrap();

    let mut records = 0;
    let mut check = |name: &str, reply: &dyn std::fmt::Debug| {
        assert!(format!("{reply:?}").contains(SECRET), "{name} is not raw: {reply:?}");
        records += 1;
        assert_eq!(rig.count_records("raw_read"), records, "{name}");
    };
    check("windows", &gate.reader.windows(caller).await);
    check("scene", &gate.reader.scene(caller, &SceneRequest::default()).await);
    check("find", &gate.reader.find(caller, &editor(), &query("Save")).await);
    check("no match", &gate.reader.find(caller, &editor(), &query("Zebra")).await);
    check("wait", &gate.reader.wait(caller, &editor(), &anything, &appears_within(1)).await);
    check("menu", &gate.reader.exports(caller, &editor(), ExportKind::Menu).await);
    check("picture", &gate.reader.picture(caller, window(1, "editor").id).await.unwrap().scene);
    check("show", &gate.session(caller, &key(&shown)).await);
    check("highlight", &rig.highlight(&shown).await);
    check("cancel", &gate.cancel(caller, &key(&cancelled)).await);
    check("execute", &gate.execute(caller, key(&confirmed), Ok(ticket)).await);
    check("do", &rig.act(editor(), Some("Save"), None).await);
    let aim = Aim::Element { scene_id: scene.id, element_id: scene.elements[1].id.clone() };
    check("one-shot", &gate.act(caller, aim, None, mpsc::channel(1).0).await);
}

#[tokio::test(start_paused = true)]
async fn nothing_is_raw_that_cannot_be_recorded() {
    let rig = Rig::new(config(None)).await;
    let session = rig.propose("Mail").await.unwrap();
    rig.gate.person.unmask("agent", 600).await.unwrap();
    *lock(&rig.desktop.broken) = Some(Reason::AuditUnavailable);
    assert_eq!(reason(rig.gate.session(&rig.caller, &key(&session)).await), Some(Reason::AuditUnavailable));
    let cancelled = rig.gate.cancel(&rig.caller, &key(&session)).await.unwrap();
    assert_eq!(&*cancelled.candidates[0].element.label, "Mail [masked:email]");
}

#[tokio::test(start_paused = true)]
async fn a_value_with_an_invisible_character_is_masked_and_found_when_given_whole() {
    let rig = Rig::new(config(None)).await;
    rig.edit("jo@example", "jo\u{200b}@exam\u{200d}ple");
    let found = rig.gate.reader.find(&rig.caller, &editor(), &query(SECRET)).await.unwrap();
    assert_eq!(&*found.candidates[0].element.label, "Mail [masked:email]");
    assert_eq!(rig.find("example").await, Some(Reason::NoMatch));
}

#[tokio::test(start_paused = true)]
async fn a_comparison_of_scenes_does_not_tell_that_a_masked_value_has_changed() {
    let rig = Rig::new(config(None)).await;
    let first = rig.gate.reader.scene(&rig.caller, &SceneRequest::default()).await.unwrap();
    *lock(&rig.desktop.drawing) =
        DRAWING.replace("jo@", "al@").replace("Apples", "Plums").replace("Delete", "Delete -showing");
    let request = SceneRequest { since: Some(first.id.clone()), ..SceneRequest::default() };
    let second = rig.gate.reader.scene(&rig.caller, &request).await.unwrap();
    assert_eq!(second.elements.iter().map(|element| &*element.label).collect::<Vec<_>>(), ["Plums"]);
    assert_eq!((second.since, second.removed_ids), (Some(first.id), vec![first.elements[2].id.clone()]));
}

#[tokio::test(start_paused = true)]
async fn the_nearest_labels_do_not_tell_whether_two_masked_values_are_the_same() {
    let mut hints = Vec::new();
    for second in ["Mail_jo@example.com", "Mail_al@example.com"] {
        let rig = Rig::showing(&DRAWING.replace("Delete", second), config(None)).await;
        hints.push(rig.gate.reader.find(&rig.caller, &editor(), &query("Zebra")).await.unwrap_err().hint);
    }
    assert_eq!(hints[0], hints[1]);
}
