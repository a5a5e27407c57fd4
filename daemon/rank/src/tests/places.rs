//! Controls that are meant by where they are.

use super::*;

const FILES: &[&str] = &[
    "tool_bar 0 0 800 30\n  button Back 0 0 50 30\n  button Home 60 0 50 30\n  button Reload 120 0 50 30",
    "table 200 40 600 200\n  header Name 200 40 300 20\n  header Size 500 40 300 20\
     \n  cell notes.txt 200 60 300 20\n  cell 4_kB 500 60 300 20\
     \n  cell photo.png 200 80 300 20\n  cell 9_MB 500 80 300 20\
     \n  cell song.ogg 200 100 300 20\n  cell 3_MB 500 100 300 20",
    "group Range 0 260 300 100\n  radio_button Everything 0 280 200 20\n  radio_button Current 0 300 200 20\
     \n  radio_button Bookmarks 0 320 200 20",
    "button Help 0 570 50 30",
    "button Reload 600 570 50 30",
    "button Cancel 670 570 50 30",
    "button Open 740 570 50 30",
];

const PLACES: [(&str, &str); 19] = [
    ("the first button left of Open", "button Cancel 570"),
    ("the second button before Open", "button Reload 570"),
    ("Bookmarks 위 첫 번째 라디오 버튼", "radio_button Current 300"),
    ("click left of Home", "button Back 0"),
    ("the file after notes.txt", "cell photo.png 80"),
    ("the item to the right of notes.txt", "cell 4 kB 60"),
    ("the button to the left of Home", "button Back 0"),
    ("the button between Back and Reload", "button Home 0"),
    ("the option below Current", "radio_button Bookmarks 320"),
    ("Current 위에 있는 항목", "radio_button Everything 280"),
    ("the bottom right button", "button Open 570"),
    ("the second file in the list", "cell photo.png 80"),
    ("select the last file in the list", "cell song.ogg 100"),
    ("목록에서 첫 번째 파일", "cell notes.txt 60"),
    ("the third option under Range", "radio_button Bookmarks 320"),
    ("the second toolbar button", "button Home 0"),
    ("the size of photo.png", "cell 9 MB 80"),
    ("Reload in the toolbar", "button Reload 0"),
    ("the Reload button at the bottom", "button Reload 570"),
];

#[test]
fn a_place_finds_the_control() {
    let first = |instruction| ranked_in(FILES, instruction).first().map(|it| name(&it.element));
    let missed: Vec<_> = PLACES
        .into_iter()
        .map(|(instruction, meant)| (instruction, meant, first(instruction)))
        .filter(|(_, meant, found)| found.as_deref() != Some(meant))
        .collect();
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn an_empty_or_doubtful_place_is_never_certain() {
    for instruction in [
        "the ninth file in the list",
        "the fourth option under Range",
        "the button to the left of Back",
        "the option below Banana",
        "the size of film.mkv",
        "the size of the file below notes.txt",
        "the row below song.ogg",
        "the file after song.ogg",
        "click above Home",
        "left of Cancel",
        "the button next to Home",
        "the second button left of Open",
        "Home in the status bar",
        "Cancel in the sidebar",
    ] {
        let found = ranked_in(FILES, instruction);
        assert!(found.iter().all(|it| it.loose), "{instruction}: {found:?}");
    }
}

proptest! {
    #[test]
    fn the_order_of_the_elements_changes_no_place(
        controls in Just(FILES.to_vec()).prop_shuffle(),
        (instruction, _) in prop::sample::select(&PLACES[..]),
    ) {
        prop_assert_eq!(scores(&ranked_in(&controls, instruction)), scores(&ranked_in(FILES, instruction)));
    }
}

#[test]
fn a_cell_is_found_by_its_column_and_the_number_of_its_row() {
    let headers = "table 0 0 300 200\n  header Item 20 0 100 20\n  header Quantity 120 0 100 20";
    let cells = "\n  cell 20 20 100 20\n  cell 120 20 100 20\n  cell 20 40 100 20\n  cell 120 40 100 20";
    let found = |more: &str, instruction: &str| {
        let found = sure_in(&[&format!("{headers}{more}{cells}")], instruction)
            .filter(|it| it.element.role == Role::Cell);
        found.map(|it| (it.element.bounds.x, it.element.bounds.y))
    };
    for instruction in [
        "set Quantity in row 2 to 5",
        "the Quantity cell of the second row",
        "2행의 Quantity",
        "row 2, quantity",
    ] {
        assert_eq!(found("", instruction), Some((120, 40)), "{instruction}");
    }
    let scrolled = "\n  header 7 0 20 20 20\n  header 8 0 40 20 20";
    assert_eq!([found(scrolled, "Item in row 8"), found(scrolled, "Item in row 1")], [Some((20, 40)), None]);
    assert_eq!(found("\n  scroll_bar 280 0 20 200", "Item in row 1"), None);
}
