//! An instruction is read whole or refused.

use super::*;
use crate::Reason;

const POST: &[&str] = &[
    "button Publish 0 0 50 20",
    "button Don't_Save 60 0 50 20",
    "button Help 120 0 50 20",
    "text_field Body +editable 0 40 90 20",
    "text_field 본문 +editable 0 80 90 20",
];

#[test]
fn a_negation_counts_up_to_the_last_word_that_is_allowed() {
    let padded = |last: &str| format!("Publish{} {last}", " the".repeat(62));
    assert!(sure_in(POST, &padded("please")).is_some());
    assert!(ranked_in(POST, &padded("not")).is_empty());
}

#[test]
fn an_instruction_with_more_words_is_refused() {
    let padding = " the".repeat(63);
    for instruction in [
        format!("Publish{padding} not"),
        format!("Publish{padding} do not click it"),
        format!("Publish{} not", "-the".repeat(63)),
        format!("\"Publish{padding}\" not"),
        format!("Publish{} 누르지 마", " 좀".repeat(63)),
        format!("type \"hello\" into Body{padding} do not"),
        format!("type hello into \"Body{padding} not\""),
    ] {
        let error = Query::of(&instruction).expect_err(&instruction);
        assert_eq!(error.reason, Reason::LimitExceeded, "{instruction}");
        assert!(error.message.contains("the limit is 64"), "{}", error.message);
    }
}

#[test]
fn one_that_bypasses_the_constructor_matches_nothing() {
    let instruction = Some(format!("Publish{} not", " the".repeat(63)));
    let query = Query { instruction, ..Query::of("Publish").unwrap() };
    assert!(rank(&drawn(POST), &query, Masking::Standard).is_empty());
}

#[test]
fn a_text_to_be_typed_does_not_count() {
    let text = "we go up ".repeat(100) + "now";
    for (instruction, label) in [
        (format!("type \"{text}\" into Body"), "Body"),
        (format!("type {text} into Body"), "Body"),
        (format!("set Body to \"{text}\""), "Body"),
        (format!("본문에 \"{text}\"를 입력해 줘"), "본문"),
    ] {
        let found = sure_in(POST, &instruction).expect(&instruction);
        assert_eq!(found.element.label, label);
        assert_eq!(found.implied.unwrap().1, Some(text.clone()));
    }
}

#[test]
fn every_way_to_divide_text_from_target_is_tried() {
    let text = format!("hello{}", " to".repeat(10));
    let found = ranked_in(POST, &format!("type {text} into Body"));
    assert_eq!(found[0].element.label, "Body");
    assert!(found[0].implied.as_ref().is_some_and(|it| it.0 == TypeText));
    let query = Query::of(&format!("type {text} into Body")).unwrap();
    assert_eq!(query.naming().as_deref(), Some("Body"));
}

#[test]
fn a_negation_after_an_anchor_is_not_lost_in_its_name() {
    for instruction in ["the button left of Help, do not click it", "the button left of Help, never"] {
        let found = ranked_in(POST, instruction);
        assert!(found.iter().all(|it| it.loose), "{instruction}: {found:?}");
    }
    assert_eq!(sure_in(POST, "the button left of Don't Save").unwrap().element.label, "Publish");
}

#[test]
fn a_relation_can_be_the_last_word_that_is_allowed() {
    let instruction = format!("{}Help 왼쪽", "좀 ".repeat(62));
    assert!(ranked_in(POST, &instruction).iter().all(|it| it.element.label != "Publish"));
}

#[test]
fn a_question_around_a_frame_is_not_skipped() {
    for instruction in
        ["should I type hello into Body?", "do I set Body to hello", "본문에 hello 입력할까요?"]
    {
        let found = ranked_in(POST, instruction);
        assert!(!found.is_empty() && found.iter().all(|it| it.loose), "{instruction}: {found:?}");
    }
    for instruction in
        ["could you type should I go into Body?", "set Body to 저장했어요", "본문에 \"할까요\" 입력"]
    {
        assert!(
            sure_in(POST, instruction).is_some(),
            "{instruction}: {:?}",
            scores(&ranked_in(POST, instruction))
        );
    }
}
