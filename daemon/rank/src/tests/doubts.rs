//! One example for each rule in `certainty.rs`.

use super::*;
use crate::certainty::Doubt::{self, *};

const FORM: &[&str] = &[
    "check_box Wrap 0 0 90 20",
    "button Save 100 0 50 20",
    "button Print_Preview 160 0 90 20",
    "button Closed 260 0 50 20",
    "button 저장 320 0 50 20",
    "list_item Quarterly 0 40 90 20",
    "text_field Search +editable 0 80 90 20",
    "slider Volume =20 0 120 90 20",
];

const ROW: &[&str] = &[
    "button Back 0 0 50 30",
    "button Home 60 0 50 30",
    "button Reload_Page 120 0 50 30",
    "button Help 180 0 50 30",
];

const TABLE: &[&str] =
    &["table 0 40 600 200\n  header Name 0 40 300 20\n  header Original_Size 300 40 300 20\
     \n  cell notes.txt 0 60 300 20\n  cell 4_kB 300 60 300 20\
     \n  cell photo.png 0 80 300 20\n  cell 9_MB 300 80 300 20"];

type Ranker = fn(&Scene, &Query, Masking) -> Vec<Candidate>;

/// Asserts that the control with that label is a candidate, is loose, and gives that doubt as the reason.
#[track_caller]
fn assert_doubt(ranker: Ranker, controls: &[&str], instruction: &str, label: &str, doubt: Doubt) {
    let found = ranker(&drawn(controls), &Query::of(instruction).unwrap(), Masking::Standard);
    let ending = format!(", unsure: {}", doubt.describe());
    let has_the_doubt =
        |it: &Candidate| it.element.label == label && it.loose && it.reason.ends_with(&ending);
    let shown: Vec<_> = found.iter().map(|it| (&it.element.label, &it.reason)).collect();
    assert!(found.iter().any(has_the_doubt), "{instruction}: {shown:?}");
    assert!(!doubt.describe().contains(','));
}

macro_rules! rules {
    ($($test:ident: $ranker:ident, $controls:expr, $instruction:literal, $label:literal => $doubt:ident;)*) => {
        $(#[test]
        fn $test() {
            assert_doubt($ranker, $controls, $instruction, $label, $doubt);
        })*
    };
}

rules! {
    negation: rank_by_label, FORM, "don't tick Wrap", "Wrap" => Negated;
    question: rank_by_label, FORM, "is Wrap checked?", "Wrap" => Question;
    question_in_a_verb_ending: rank_by_label, FORM, "저장했어요?", "저장" => Question;
    words_of_a_frame: rank_by_label, &["text_field Engine +editable 0 0 90 20", "text mpv 100 0 50 20"],
        "choose mpv in Engine", "Engine" => IgnoresFrame;
    label_of_an_anchor: rank_by_label, &["button Save 0 0 50 20"], "the button left of Save", "Save" => OnlyContext;
    unexplained_words: rank_by_label, FORM, "Print Preview zebra", "Print Preview" => UnexplainedWords;
    part_of_a_label: rank_by_label, FORM, "Preview", "Print Preview" => PartOfLabel;
    reordered_words: rank_by_label, FORM, "Preview Print", "Print Preview" => Reordered;
    word_of_the_same_family: rank_by_label, FORM, "closing", "Closed" => DistantSpelling;
    typo_in_a_record: rank_by_label, FORM, "Quartrely", "Quarterly" => MisspelledRecord;
    another_mark: rank_by_label, &["list_item Prices(A).xlsx 0 0 90 20"], "Prices(B).xlsx", "Prices(A).xlsx" => AnotherName;
    another_mark_in_the_row: rank_by_label, &["text Prices(A).xlsx 0 0 90 20", "button Edit 100 0 50 20"],
        "Edit Prices(B).xlsx", "Edit" => AnotherRow;
    text_far_above: rank_by_label, &["text Invoice 0 0 90 20", "button Save 0 200 50 20"],
        "Invoice Save", "Save" => WeakContext;
    other_region: rank_by_label, FORM, "Save at the bottom", "Save" => OutsideRegion;
    other_role: rank_by_label, FORM, "the Save slider", "Save" => WrongRole;
    cell_by_direction: rank_by_label, TABLE, "the cell below notes.txt", "photo.png" => CellByDirection;
    count_in_a_region: rank_by_label, ROW, "the second button at the top", "Home" => CountedInUnknownScope;
    part_of_a_caption: rank_by_label, &["text Billing_street 0 0 90 20", "text_field Line_1 +editable 100 0 90 20"],
        "the street field", "Line 1" => PartOfCaption;
    farther_twin: rank_by_label, &["text Apples 0 0 50 20", "button Edit 60 0 50 20", "button Edit 200 0 50 20"],
        "Edit next to Apples", "Edit" => NearerTwin;
    last_of_one: rank_by_label, FORM, "last Save", "Save" => LastOfOne;
    count_back_from_an_anchor: rank_by_label, ROW, "the second button left of Help", "Home" => CountedFromAnchor;
    last_from_an_anchor: rank_by_label, ROW, "the last button right of Back", "Help" => CountedFromAnchor;
    corner: rank, ROW, "the top right button", "Help" => Corner;
    row_and_column: rank, TABLE, "the size of photo.png", "9 MB" => TableCell;
    numbered_entry: rank, TABLE, "the second file in the list", "photo.png" => NumberedEntry;
    question_about_a_place: rank, ROW, "where is the button left of Home?", "Back" => Question;
    inexact_anchor: rank, ROW, "the button right of Reload", "Help" => InexactAnchor;
    neighbour_of_another_kind: rank, &["button Back 0 0 50 30", "link Home 60 0 50 30"],
        "the button right of Back", "Home" => NeighbourOfOtherKind;
    neighbours_on_both_sides: rank, ROW, "the button next to Home", "Reload Page" => SeveralNeighbours;
    after_in_a_list: rank, TABLE, "the file after notes.txt", "photo.png" => AlongList;
    described_neighbour: rank, ROW, "the purple button left of Home", "Back" => DescribedNeighbour;
    place_without_a_noun: rank, ROW, "click left of Home", "Back" => NoControlNamed;
    tentative_frame: rank, FORM, "Volume 70", "Volume" => TentativeFrame;
    paraphrase: rank, &["button Print 0 0 50 20"], "I want a paper copy", "Print" => Paraphrase;
}

#[test]
fn a_sure_match_shows_no_doubt() {
    for instruction in ["Home", "the second button", "the button left of Home"] {
        let found = sure_in(ROW, instruction).expect(instruction);
        assert!(!found.reason.contains("unsure"), "{instruction}: {}", found.reason);
    }
}
