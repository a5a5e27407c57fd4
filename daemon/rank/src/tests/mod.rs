mod doubts;
mod fit;
mod labelled;
mod limits;
mod literal;
mod mood;
mod paraphrases;
mod places;
mod recorded;
mod records;
mod variables;
mod vocabulary;

use proptest::prelude::*;

use super::*;
use crate::{ActionType::*, geometry::Rect, testing::scene};

const CONTROLS: &[&str] = &[
    "menu_item Chrome 0 0 50 20",
    "dock_item Chrome 0 570 50 20",
    "button Save 0 20 50 20\n  text Save 0 20 50 20",
    "button Save_As… 60 20 50 20",
    "button × 120 20 50 20",
    "button 저장(S) 180 20 50 20",
    "button Préférences 240 20 50 20",
    "button &Apply 300 20 50 20",
    "button Search 0 50 50 20",
    "link Search 60 50 50 20",
    "text_field Search +editable 120 50 50 20",
    "row 0 80 400 20\n  cell Apples 0 80 90 20\n  button Archive 100 80 50 20",
    "row 0 100 400 20\n  cell Bananas 0 100 90 20\n  button Archive 100 100 50 20",
    "link Mail_alice@example.com 0 130 50 20",
    "text Name 0 160 50 20",
    "text_field +editable 60 160 90 20",
    "text_field 도시 +editable 0 190 90 20",
    "check_box Wrap 0 220 90 20",
    "combo_box Colour =Red 0 250 90 20",
    "slider Volume =20 0 280 90 20",
    "button 시작점 0 310 90 20",
    "dock_item Open_Office 60 570 50 20",
    "menu_item Open_Office 60 0 50 20",
    "list_item Andersen 0 340 90 20",
];

fn drawn(controls: &[&str]) -> Scene {
    scene(&format!("window 0 0 800 600\n {}", controls.join("\n ")))
}

fn ranked_in(controls: &[&str], instruction: &str) -> Vec<Candidate> {
    rank(&drawn(controls), &Query::of(instruction).unwrap(), Masking::Standard)
}

fn ranked(instruction: &str) -> Vec<Candidate> {
    ranked_in(CONTROLS, instruction)
}

fn name(element: &Element) -> String {
    format!("{} {} {}", element.role, element.label, element.bounds.y)
}

fn scores(ranked: &[Candidate]) -> Vec<(String, f64)> {
    ranked.iter().map(|it| (name(&it.element), it.score)).collect()
}

fn sure_of(instruction: &str) -> Option<Candidate> {
    sure_in(CONTROLS, instruction)
}

fn sure_in(controls: &[&str], instruction: &str) -> Option<Candidate> {
    match rivals(&ranked_in(controls, instruction)) {
        [only] if !only.loose => Some(only.clone()),
        _ => None,
    }
}

#[test]
fn peoples_words_find_the_control() {
    let missed: Vec<_> = [
        ("could you click the \"Save\" button, please?", "button Save 20"),
        ("press save as...", "button Save As… 20"),
        ("×", "button × 20"),
        ("저장을 눌러 주세요", "button 저장(S) 20"),
        ("\u{110c}\u{1165}\u{110c}\u{1161}\u{11bc}", "button 저장(S) 20"),
        ("ＰＲＥＦＥＲＥＮＣＥＳ", "button Préférences 20"),
        ("Preferenses", "button Préférences 20"),
        ("settings", "button Préférences 20"),
        ("apply", "button &Apply 20"),
        ("the Search link", "link Search 50"),
        ("type in Search", "text_field Search 50"),
        ("the second Archive button", "button Archive 100"),
        ("Archive in the Bananas row", "button Archive 100"),
        ("Apples 행의 Archive 눌러줘", "button Archive 80"),
        ("the field next to Name", "text_field Name 160"),
        ("the button to the right of Préférences", "button &Apply 20"),
        ("Chrome 켜줘", "dock_item Chrome 570"),
        ("Chrome 켜기", "dock_item Chrome 570"),
        ("Chrome을 켜달라", "dock_item Chrome 570"),
        ("launch Chrome", "dock_item Chrome 570"),
        ("Chrome 환경설정", "menu_item Chrome 0"),
        ("quit Chrome", "menu_item Chrome 0"),
        ("Mail ALICE@example.com", "link Mail alice@example.com 130"),
    ]
    .into_iter()
    .filter(|(instruction, meant)| sure_of(instruction).map(|it| name(&it.element)).as_deref() != Some(meant))
    .map(|(instruction, _)| {
        (
            instruction,
            ranked(instruction).iter().map(|it| (name(&it.element), it.score, it.loose)).collect::<Vec<_>>(),
        )
    })
    .collect();
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn twins_and_near_misses_are_never_certain() {
    for instruction in [
        "Archive",
        "Save All",
        "as",
        "Saved",
        "Apple",
        "Anderson",
        "close Apples",
        "Chrome 켜켜이",
        "Chrome 시작점",
        "Open Office",
    ] {
        assert_eq!(
            sure_of(instruction)
                .map(|it| name(&it.element))
                .filter(|name| name != "cell Apples 80" || instruction != "Apple"),
            None,
            "{instruction}"
        );
    }
    assert_eq!(rivals(&ranked("Archive")).len(), 2);
    for instruction in
        ["Print", "do not save", "Archive in the Plums row", "the third Archive button", "Save 2"]
    {
        assert!(ranked(instruction).is_empty(), "{instruction}");
    }
}

#[test]
fn the_verb_chooses_the_action() {
    for (instruction, label, action, text) in [
        ("turn Wrap off", "Wrap", Uncheck, None),
        ("Wrap 켜줘", "Wrap", Check, None),
        ("double-click Andersen", "Andersen", DoubleClick, None),
        ("hover over Apply", "&Apply", Hover, None),
        ("type meet me in Seoul into Name", "Name", TypeText, Some("meet me in Seoul")),
        ("please type 'Save, now' in the Name field", "Name", TypeText, Some("Save, now")),
        ("type jo@example.org into Name", "Name", TypeText, Some("jo@example.org")),
        ("도시에 서울을 입력해 줘", "도시", TypeText, Some("서울")),
        ("도시에 가을 입력", "도시", TypeText, Some("가을")),
        ("set Volume to 70", "Volume", SetValue, Some("70")),
        ("볼륨을 70으로 맞춰줘", "Volume", SetValue, Some("70")),
        ("choose Green from the Colour list", "Colour", Select, Some("Green")),
        ("drag Apples onto Bananas", "Apples", Drag, Some("Bananas")),
        ("scroll down", "", Scroll, Some("down")),
        ("close the window", "", CloseWindow, None),
    ] {
        let found =
            sure_of(instruction).unwrap_or_else(|| panic!("{instruction}: {:?}", ranked(instruction)));
        assert!(
            found.element.label == label && found.implied == Some(Implied(action, text.map(Into::into))),
            "{instruction}: {found:?}"
        );
    }
}

#[test]
fn a_role_outranks_keywords_and_a_hint_favours_what_is_near() {
    let first = |instruction: &str, role, hint| {
        let query = Query::new(Some(instruction.into()), role, hint, None, None).unwrap();
        rivals(&rank(&drawn(CONTROLS), &query, Masking::Standard))
            .iter()
            .map(|it| name(&it.element))
            .collect::<Vec<_>>()
    };
    assert_eq!(first("Chrome 켜줘", Some("menu_item"), None), ["menu_item Chrome 0"]);
    assert_eq!(first("Chrome", None, Some(Rect::new(90, 500, 9, 9))), ["dock_item Chrome 570"]);
}

#[test]
fn a_masked_value_matches_whole_or_not_at_all() {
    for guess in ["alice", "alice@", "example.com", "alice@example.co", "alice@exmaple.com", "@"] {
        assert!(ranked(guess).is_empty(), "{guess}");
    }
    let scene = drawn(CONTROLS);
    let present = scene.texts().flat_map(|text| Masking::Standard.values(text)).collect();
    let guesses = |words| {
        let named = Query::of(words).unwrap().masked_values(Masking::Standard);
        (!named.is_empty()).then(|| named.difference(&present).count())
    };
    assert_eq!(
        ["alice@example.com", "bob@example.com", "type bob@example.com into Name"].map(guesses),
        [Some(0), Some(1), None]
    );
    assert_eq!(
        ranked("type alice@example.com into Mail").len(),
        ranked("type bob@example.com into Mail").len()
    );
}

#[test]
fn a_miss_is_told_the_nearest_labels() {
    assert_eq!(
        nearest_labels(&drawn(CONTROLS), &Query::of("Archives of old").unwrap(), Masking::Standard)[0],
        "Archive"
    );
}

proptest! {
    #[test]
    fn the_order_of_the_elements_changes_nothing(
        controls in Just(CONTROLS.to_vec()).prop_shuffle(),
        instruction in prop::sample::select(&["Archive", "last button", "Search", "second field", "Archive for Apples"][..]),
    ) {
        prop_assert_eq!(scores(&ranked_in(&controls, instruction)), scores(&ranked(instruction)));
    }

    #[test]
    fn any_text_can_be_an_instruction(words in prop::collection::vec(prop::sample::select(&["type", "into", "\"", "'", " ", "에", "을", "입력", "é", "\u{301}", "_", "(", "1", "Name", "😀", "set", "to", "ing"][..]), 0..90)) {
        match Query::of(&words.concat()) {
            Ok(query) => {
                let found = rank(&drawn(CONTROLS), &query, Masking::Standard);
                prop_assert!(found.iter().all(|it| (0.0..=1.0).contains(&it.score)));
            }
            Err(error) => prop_assert!(error.reason == crate::Reason::LimitExceeded && words.len() > 32),
        }
    }
}

#[test]
fn words_that_only_lie_around_a_control_do_not_end_the_search() {
    let is_literal = |items: &str| {
        let scene = drawn(&[&format!("list 26.3_MB 0 0 90 90\n  {items} 0 0 90 20")]);
        rank(&scene, &Query::of("Item 3").unwrap(), Masking::Standard)[0].is_literal
    };
    assert_eq!(["list_item Item_246", "list_item Item_3"].map(is_literal), [false, true]);
}
