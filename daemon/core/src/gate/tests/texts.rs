//! Reading whole texts, and selecting in them.

use super::*;
use crate::reader::{TextRequest, TextView};

fn editing(text: &str) -> String {
    format!(
        "window 0 0 400 300\n   button Save 0 0 80 20\n   text_field ={text} +editable +multi_line +focused 0 20 400 280"
    )
}

impl Rig {
    async fn read_text(&self, cursor: Option<String>) -> Reply<TextView> {
        let request = TextRequest { window: editor(), query: query(""), range: None, cursor };
        self.gate.read_text(&self.caller, request).await
    }

    async fn select(&self, phrase: &str, occurrence: Option<u32>) -> Option<Reason> {
        let request = ActionRequest {
            action_type: "select_text".into(),
            text: Some(phrase.into()),
            occurrence,
            ..Default::default()
        };
        reason(self.request("", request).await)
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_text_comes_whole_and_masked_in_pages_that_only_its_reader_can_turn() {
    let rig = Rig::showing(&editing(&"가나,jo@example.com,".repeat(3_000)), config(None)).await;
    let mut page = rig.read_text(None).await.unwrap();
    assert_eq!(reason(rig.as_client("other").read_text(page.next.clone()).await), Some(Reason::NotFound));
    *lock(&rig.desktop.drawing) = editing("changed");
    let mut whole = page.text.to_string();
    while page.next.is_some() {
        page = rig.read_text(page.next).await.unwrap();
        whole += &page.text;
    }
    assert_eq!(whole, "가나,[masked:email],".repeat(3_000));
}

#[tokio::test(start_paused = true)]
async fn a_phrase_must_be_there_once_or_be_counted() {
    let rig = Rig::showing(&editing("one,two,one"), allow_anything()).await;
    assert_eq!(rig.select("one", None).await, Some(Reason::Ambiguous));
    assert_eq!(rig.select("one", Some(3)).await, Some(Reason::NoMatch));
    assert_eq!(rig.select("Save", None).await, Some(Reason::NoMatch));
    assert!(rig.acted_on().is_empty());
    assert_eq!((rig.select("one", Some(2)).await, rig.select("two", None).await), (None, None));
}

#[tokio::test(start_paused = true)]
async fn neither_a_phrase_nor_the_caret_spells_a_masked_value_out() {
    let rig = Rig::showing(&editing("To:jo@example.com,now"), allow_anything()).await;
    for part in ["jo", "To:j", ".com,now", "@"] {
        assert_eq!(rig.select(part, None).await, Some(Reason::NoMatch), "{part}");
    }
    assert_eq!(rig.select("jo@example.com", None).await, None);
    for (raw, shown) in [("5..9", 3..3), ("3..17", 3..17), ("18..21", 18..21)] {
        *lock(&rig.desktop.drawing) = editing(&format!("To:jo@example.com,now |{raw}"));
        let scene = rig.gate.reader.scene(&rig.caller, &SceneRequest::default()).await.unwrap();
        assert_eq!(scene.elements[2].selection, Some(shown));
    }
    *lock(&rig.desktop.drawing) = editing("To:johanna@example.com,now |23..26");
    let scene = rig.gate.reader.scene(&rig.caller, &SceneRequest::default()).await.unwrap();
    assert_eq!(scene.elements[2].selection, Some(18..21));
}
