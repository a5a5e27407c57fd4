//! Negations and questions.

use super::*;

const DIALOG: &[&str] = &[
    "button Don't_Save 0 20 50 20",
    "button Cancel 60 20 50 20",
    "button Save 120 20 50 20",
    "button Open 180 20 50 20",
    "check_box Match_Case 0 50 90 20",
    "check_box Is_Active 0 80 90 20",
    "text_field Search +editable 0 110 90 20",
    "group Tools 0 140 200 40\n  button Brush 0 150 50 20",
    "button 저장_안_함 0 200 50 20",
    "button 안내 60 200 50 20",
];

#[test]
fn what_is_negated_is_not_offered() {
    for (instruction, label) in [
        ("저장 안 할래", "Save"),
        ("저장 안해", "Save"),
        ("저장은 안 돼", "Save"),
        ("저장 못 해", "Save"),
        ("취소 안 함", "Cancel"),
        ("Open 안 눌러", "Open"),
        ("안 열어", "Open"),
        ("anything but Cancel", "Cancel"),
        ("Open instead of Cancel", "Cancel"),
        ("Cancel 대신 Open", "Cancel"),
    ] {
        let found = ranked_in(DIALOG, instruction);
        assert!(found.iter().all(|it| it.element.label != label), "{instruction}: {found:?}");
    }
}

#[test]
fn a_negation_turns_a_check_box_the_other_way_and_needs_a_person() {
    for (instruction, action) in [
        ("Match Case 체크 안 해", Uncheck),
        ("Match Case 사용 안 함", Uncheck),
        ("Match Case 안 꺼", Check),
        ("Match Case 끄지 마", Check),
        ("don't tick Match Case", Uncheck),
        ("don't untick Match Case", Check),
    ] {
        let found = ranked_in(DIALOG, instruction);
        let is_right = |it: &Candidate| {
            it.element.label == "Match Case" && it.loose && it.implied == Some(Implied(action, None))
        };
        assert!(found.first().is_some_and(is_right), "{instruction}: {found:?}");
    }
}

#[test]
fn a_question_or_a_negated_target_is_no_order() {
    for instruction in [
        "is Match Case checked?",
        "is Match Case off",
        "check if Match Case is on",
        "should I save?",
        "where is the button to the right of Save?",
        "Match Case 체크돼 있어?",
        "저장했어요?",
        "type hello but not in Search",
        "Search에 hello 안 넣어",
    ] {
        let found = sure_in(DIALOG, instruction);
        assert!(found.is_none(), "{instruction}: {found:?}");
    }
}

#[test]
fn the_same_words_in_a_request_a_label_or_a_text_are_no_bar() {
    for (instruction, label) in [
        ("can you press Save?", "Save"),
        ("Cancel 눌러줄 수 있어?", "Cancel"),
        ("Is Active", "Is Active"),
        ("저장 안 함 눌러 줘", "저장 안 함"),
        ("안내 눌러", "안내"),
        ("Tools 안의 Brush", "Brush"),
        ("Tools 안에서 Brush 클릭", "Brush"),
        ("type 'forget me not' in Search", "Search"),
        ("type never in Search", "Search"),
    ] {
        let found = sure_in(DIALOG, instruction).map(|it| it.element.label);
        assert_eq!(found.as_deref(), Some(label), "{instruction}: {:?}", ranked_in(DIALOG, instruction));
    }
}
