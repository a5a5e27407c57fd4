//! A near name is never sure, and the very name is, even beside a near one.

use super::*;

/// The name that is asked for, and one that is only near it.
const NEAR: &[(&str, &str)] = &[
    ("단가표(B).xlsx", "단가표(A).xlsx"),
    ("단가표(B)", "단가표(A)"),
    ("보고서(2).pdf", "보고서(1).pdf"),
    ("보고서(2).pdf", "보고서.pdf"),
    ("Quote_C.xlsx", "Quote_C (1).xlsx"),
    ("Quote_C (1).xlsx", "Quote_C.xlsx"),
    ("주간 보고 2", "주간 보고 11"),
    ("Sales plan for the north A", "Sales plan for the north"),
    ("Sales plan for the north", "Sales plan for the north A"),
    ("Notes v1.2", "Notes v1-2"),
    ("Budget [draft]", "Budget [final]"),
];

/// A row for each name: the name in that role, a size that has a 2 in it, and a button.
fn rows(role: Role, names: &[&str]) -> Scene {
    let row = |index: usize| {
        let top = 40 * index;
        format!(
            "row 0 {top} 600 20\n  {role} name{index} 0 {top} 300 20\n  text 2_KB 300 {top} 90 20\n  button Archive 400 {top} 90 20"
        )
    };
    let rows: Vec<String> = (0..names.len()).map(row).collect();
    drawn(&rows.iter().map(String::as_str).collect::<Vec<_>>()).with_each(|element| {
        let index = element.label.strip_prefix("name").map(|index| index.parse::<usize>().unwrap());
        Element { label: index.map_or(element.label.clone(), |index| names[index].into()), ..element.clone() }
    })
}

/// The row of the one control that would be acted on unasked.
fn sure_row(scene: &Scene, query: &Query) -> Option<i32> {
    match rivals(&rank(scene, query, Masking::Standard)) {
        [only] if !only.loose => Some(only.element.bounds.y / 40),
        _ => None,
    }
}

#[test]
fn a_near_name_is_not_taken() {
    for role in [Role::ListItem, Role::Cell, Role::Link, Role::MenuItem] {
        for (asked, near) in NEAR {
            let query = Query::of(asked).unwrap();
            if role == Role::ListItem || !asked.ends_with(" A") {
                assert_eq!(sure_row(&rows(role, &[near]), &query), None, "{role} {near} for {asked}");
                assert_eq!(sure_row(&rows(role, &[near, asked]), &query), Some(1), "{role} {asked}");
            }
        }
    }
}

#[test]
fn the_row_of_a_near_name_is_not_taken() {
    for (asked, near) in &NEAR[..7] {
        let query = Query::of(&format!("Archive in the {asked} row")).unwrap();
        assert_eq!(sure_row(&rows(Role::Text, &[near]), &query), None, "{near} for {asked}");
        assert_eq!(sure_row(&rows(Role::Text, &[near, asked]), &query), Some(1), "{asked}");
    }
}

#[test]
fn a_person_with_nearly_that_name_is_not_taken() {
    for (asked, near) in [("김민서", "김민수"), ("Mario Jensen", "Maria Jensen"), ("Danielle", "Daniel")]
    {
        for instruction in [format!("Archive in the {asked} row"), format!("{asked} 행의 Archive 눌러줘")]
        {
            let query = Query::of(&instruction).unwrap();
            assert_eq!(sure_row(&rows(Role::Text, &[near]), &query), None, "{instruction}");
            assert_eq!(sure_row(&rows(Role::Text, &[near, asked]), &query), Some(1), "{instruction}");
        }
    }
    assert_eq!(sure_row(&rows(Role::Button, &["강민"]), &Query::of("강민은").unwrap()), None);
}

#[test]
fn an_exact_label_counts_as_a_guess_however_it_is_spaced() {
    let query = Query::of("Card 4111  1111  1111  1111").unwrap().exactly().unwrap();
    assert_eq!(query.masked_values(Masking::Standard).len(), 1);
}

#[test]
fn a_name_may_come_with_a_verb_a_particle_or_without_its_keys() {
    for (role, label, instruction) in [
        (Role::ListItem, "단가표(B).xlsx", "단가표(B).xlsx를 열어줘"),
        (Role::ListItem, "주간 보고 2", "주간보고 2 선택"),
        (Role::ListItem, "Quote_C.xlsx", "open 'quote_c.xlsx'"),
        (Role::MenuItem, "저장(S)", "저장"),
        (Role::TextField, "Phone (optional)", "Phone"),
        (Role::Button, "Bold (Ctrl+B)", "Bold"),
        (Role::TextField, "Hex #:", "\"Hex #:\""),
        (Role::MenuItem, "Untitled 1 - LibreOffice Calc", "\"Untitled 1 - LibreOffice Calc\""),
    ] {
        assert_eq!(
            sure_row(&rows(role, &[label]), &Query::of(instruction).unwrap()),
            Some(0),
            "{instruction}"
        );
    }
}

#[test]
fn an_exact_query_takes_its_words_as_the_label_and_nothing_else() {
    let scene = rows(Role::Button, &["Save", "type 5 into Qty", "Do not ask?", "save"]);
    let exact = |label: &str| Query::of(label).unwrap().exactly().unwrap();
    for (row, label) in (0..).zip(["Save", "type 5 into Qty", "Do not ask?", "save"]) {
        assert_eq!(sure_row(&scene, &exact(label)), Some(row), "{label}");
    }
    for label in ["click Save", "SAVE", "Qty"] {
        assert!(rank(&scene, &exact(label), Masking::Standard).is_empty(), "{label}");
    }
}

#[test]
fn a_thumbnail_is_not_the_caption_of_a_field_beside_it() {
    let scene = drawn(&["list_item Budget 0 40 150 80", "text_field =Intro +editable 170 60 300 30"]);
    let found = rank(&scene, &Query::of("Budget").unwrap(), Masking::Standard);
    assert!(matches!(rivals(&found), [only] if only.element.role == Role::ListItem && !only.loose));
}

#[test]
fn a_control_and_its_own_part_are_one_but_an_item_in_an_item_is_another() {
    let count = |drawing: &str| rivals(&ranked_in(&[drawing], "Notes")).len();
    assert_eq!(count("cell Notes 0 0 90 60\n  cell Notes 0 0 90 60"), 1);
    assert_eq!(count("check_box Notes 0 0 300 40\n  check_box Notes 250 10 40 20"), 1);
    assert_eq!(count("tree_item Notes 0 0 90 40\n  tree_item Notes 0 20 90 20"), 2);
}

#[test]
fn a_control_behind_a_dialog_is_no_rival_of_one_in_it() {
    let controls = ["button Close 0 0 50 20", "dialog +modal 0 0 400 300\n  button Close 90 90 50 20"];
    assert_eq!(sure_in(&controls, "Close").unwrap().element.bounds.x, 90);
}
