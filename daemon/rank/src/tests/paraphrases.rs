//! Words that only resemble a label.

use super::*;

const EDITOR: &[&str] = &[
    "button Print 0 20 50 20",
    "button Undo 60 20 50 20",
    "button Zoom_In 120 20 50 20",
    "button Zoom_Out 180 20 50 20",
    "button Import 240 20 50 20",
    "button Replace 0 50 50 20",
    "button Replace_All 60 50 50 20",
    "button 확인 120 50 50 20",
    "button M+ 180 50 50 20",
    "button × 240 50 50 20",
    "radio_button 16x16 0 80 50 20",
    "radio_button 32x32 60 80 50 20",
    "check_box Match_case 0 110 90 20",
    "link Write_to_alice@example.com 0 140 90 20",
];

const PARAPHRASES: [(&str, &str); 6] = [
    ("I want a paper copy", "Print"),
    ("종이로 뽑아 줘", "Print"),
    ("take back what I just did", "Undo"),
    ("make the picture bigger", "Zoom In"),
    ("더 작게 보여 줘", "Zoom Out"),
    ("replace this one, not all of them", "Replace"),
];

#[test]
fn a_paraphrase_finds_the_control_and_leaves_it_to_a_person() {
    for (instruction, label) in PARAPHRASES {
        let found = ranked_in(EDITOR, instruction);
        assert!(found.first().is_some_and(|it| it.element.label == label), "{instruction}: {found:?}");
        assert!(found.iter().all(|it| it.loose && !it.is_literal), "{instruction}: {found:?}");
    }
}

#[test]
fn where_nobody_can_confirm_one_it_finds_nothing() {
    let query = Query::of("I want a paper copy").unwrap();
    assert!(rank_by_label(&drawn(EDITOR), &query, Masking::Standard).is_empty());
}

#[test]
fn a_contrast_or_a_shared_verb_is_no_paraphrase() {
    for instruction in
        ["Export", "내보내기 눌러 줘", "click Print Preview", "맞춤법 검사 체크해 줘", "64x64", "don't print"]
    {
        let found = ranked_in(EDITOR, instruction);
        assert!(found.is_empty(), "{instruction}: {found:?}");
    }
}

#[test]
fn letters_and_signs_in_a_label_count() {
    for (instruction, label) in [("press M+", "M+"), ("I'd like ×", "×"), ("16 x 16", "16x16")] {
        let found = ranked_in(EDITOR, instruction);
        assert!(found.first().is_some_and(|it| it.element.label == label), "{instruction}: {found:?}");
    }
}

#[test]
fn a_paraphrase_tells_nothing_of_a_masked_value() {
    let scores = |name: &str| {
        let found = ranked_in(EDITOR, &format!("I would like to write a note to {name}"));
        found.iter().map(|it| it.score).collect::<Vec<_>>()
    };
    assert_eq!(scores("alice"), scores("alina"));
}

proptest! {
    #[test]
    fn the_order_of_the_elements_changes_no_paraphrase(
        controls in Just(EDITOR.to_vec()).prop_shuffle(),
        (instruction, _) in prop::sample::select(&PARAPHRASES[..]),
    ) {
        prop_assert_eq!(scores(&ranked_in(&controls, instruction)), scores(&ranked_in(EDITOR, instruction)));
    }
}
