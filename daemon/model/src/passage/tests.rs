use super::{Passage::*, cells::*, *};
use crate::{Reason, testing::scene};

fn text(words: &str) -> Passage {
    Text(words.into())
}

#[test]
fn structure_becomes_markdown() {
    let page = Block(vec![
        Heading(1, vec![text("Fruit")]),
        Block(vec![text("An "), Span(vec![text("un"), text("ripe")]), text(" pear.")]),
        Item(vec![Block(vec![text("One")]), Block(vec![Item(vec![text("Inner")])])]),
        Table(vec![vec![text("Name"), text("Note")], vec![text("a|b"), text("two\nlines")]]),
        text("End"),
    ]);
    assert_eq!(
        page.markdown().replace(SEAM, ""),
        "# Fruit\n\nAn unripe pear.\n- One\n  - Inner\n\n| Name | Note |\n| --- | --- |\n| a\\|b | two lines |\n\nEnd"
    );
}

#[test]
fn a_password_that_is_shown_is_left_out_by_its_label_or_the_words_before_it() {
    let field = |label: &str| Field { label: label.into(), value: Some("hunter2".into()) };
    for form in [
        field("Password"),
        Editor { label: "Passphrase".into(), parts: vec![text("hunter2")] },
        Block(vec![Passage::paragraph("비밀번호".into()), field("")]),
        Table(vec![vec![text("Password:"), field("")]]),
    ] {
        assert!(!form.markdown().contains("hunter2"), "{}", form.markdown());
    }
    assert_eq!(Block(vec![text("Name "), field("")]).markdown(), "Name [hunter2]");
}

#[test]
fn a_value_is_masked_whether_it_touches_its_neighbour_or_is_made_of_parts() {
    for parts in [&["Call", "010-1234-5678"][..], &["Call 010-12", "34-5678"]] {
        let line = Block(parts.iter().map(|part| Span(vec![text(part)])).collect()).markdown();
        let masked = crate::privacy::Masking::Standard.text(&line);
        assert!(masked.starts_with("Call") && masked.ends_with("[masked:phone]"), "{masked}");
    }
}

#[test]
fn a_scene_reads_in_its_order() {
    let scene = scene(
        "window 0 0 400 300
           heading Order 0 0 90 20
           text_field City =Busan +editable 0 20 90 20
           check_box Gift +checked 0 40 90 20
           list 0 60 90 40
             list_item Pears 0 60 90 20",
    );
    assert_eq!(
        Passage::of(&scene, scene.root(), &|_| None).markdown(),
        "## Order\n\n[City: Busan]\n[x] Gift\n- Pears"
    );
}

#[test]
fn ranges_are_read_as_people_write_them_and_within_a_limit() {
    for written in ["B2:AA10", "b2:aa10", "$B$2 : $AA$10", "AA10:B2"] {
        assert_eq!(written.parse::<CellRange>().unwrap(), CellRange { rows: 1..=9, columns: 1..=26 });
    }
    assert_eq!("C3".parse::<CellRange>().unwrap().to_string(), "C3:C3");
    for wrong in ["", "A0", "A:B", "Sheet2.A1:B2", "1A"] {
        assert_eq!(wrong.parse::<CellRange>().unwrap_err().reason, Reason::BadRequest, "{wrong}");
    }
    assert_eq!("A1:Z1000".parse::<CellRange>().unwrap_err().reason, Reason::LimitExceeded);
}

#[test]
fn cells_are_named_as_in_the_sheet() {
    for (name, place) in
        [("A1", (0, 0)), ("Z9", (8, 25)), ("AA10", (9, 26)), ("XFD1048576", (1_048_575, 16_383))]
    {
        assert_eq!((cell_name(place.0, place.1).as_str(), cell_place(name)), (name, Some(place)));
    }
    assert_eq!(
        [cell_place("Cell B2"), cell_place("셀 B2"), cell_place("Order 7"), cell_place("12")],
        [Some((1, 1)), Some((1, 1)), None, None]
    );
}
