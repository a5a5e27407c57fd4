//! Doubts that a person would not have.

use super::*;

#[track_caller]
fn assert_sure(controls: &[&str], instruction: &str, meant: &str) {
    let found = sure_in(controls, instruction).map(|it| name(&it.element));
    assert_eq!(
        found.as_deref(),
        Some(meant),
        "{instruction}: {:?}",
        scores(&ranked_in(controls, instruction))
    );
}

#[test]
fn a_control_and_its_own_caption_or_link_are_one() {
    assert_sure(
        &["text Search 0 0 50 20", "text_field Search +editable 60 0 90 20"],
        "Search",
        "text_field Search 0",
    );
    assert_sure(&["check_box Agree 0 0 20 20", "text Agree 30 0 50 20"], "Agree", "check_box Agree 0");
    assert_sure(&["list_item News 0 0 90 20\n  link News 0 0 50 20"], "News", "link News 0");
}

#[test]
fn an_exact_label_wins_over_a_longer_one() {
    let fields = ["text_field Name +editable 0 0 90 20", "text_field Name_of_the_file +editable 0 30 90 20"];
    assert_sure(&fields, "Name", "text_field Name 0");
    assert_sure(&["button Table 0 0 50 20", "button Table_(all) 0 30 50 20"], "Table", "button Table 0");
    assert_sure(
        &["menu_item Select 0 0 50 20", "menu_item Select_All 0 30 50 20"],
        "Select All",
        "menu_item Select All 30",
    );
}

#[test]
fn a_label_is_found_as_the_outline_printed_it() {
    let long = "Quarterly_figures_for_the_northern_and_the_southern_branches_with_all_of_their_notes";
    let controls = [&*format!("link {long} 0 0 90 20"), "link Write_to_jo@example.com 0 30 90 20"];
    let label = long.replace('_', " ");
    assert_sure(&controls, &format!("{}…", &label[..80]), &format!("link {label} 0"));
    assert_sure(&controls, "Write to [masked:email]", "link Write to jo@example.com 30");
}

#[test]
fn a_control_wins_over_prose_and_a_quoted_label_over_the_words_round_it() {
    let page =
        ["text Press_Continue 0 0 200 20", "heading Continue 0 30 90 20", "button Continue 0 60 90 20"];
    assert_sure(&page, "Continue", "button Continue 60");
    assert_sure(&page, "press Continue", "button Continue 60");
    let bar = ["button Open 0 0 50 20", "button Menu 0 30 50 20", "menu_item Format 0 60 50 20"];
    assert_sure(&bar, "open the \"Format\" menu", "menu_item Format 60");
}

#[test]
fn an_icon_is_no_part_of_a_name() {
    assert_sure(&["button \u{f0c7}_Save 0 0 50 20"], "Save", "button Save 0");
}

#[test]
fn a_sole_label_may_go_on_unless_that_could_change_what_it_means() {
    assert_sure(
        &["check_box Wrap_lines_at_the_edge 0 0 90 20"],
        "Wrap lines",
        "check_box Wrap lines at the edge 0",
    );
    assert_sure(
        &["list_item Budget,_from_Kim,_unread 0 0 90 20"],
        "Budget",
        "list_item Budget, from Kim, unread 0",
    );
    for (controls, instruction) in [
        (&["button Save_As 0 0 90 20"][..], "Save"),
        (&["button Delete_this_mail_and_its_replies 0 0 90 20"], "Delete this mail"),
        (&["list_item Report_(2) 0 0 90 20"], "Report"),
        (&["check_box Wrap_lines_at_80 0 0 90 20"], "Wrap lines"),
        (
            &["check_box Wrap_lines_here 0 0 90 20", "check_box Wrap_lines_everywhere 0 30 90 20"],
            "Wrap lines",
        ),
    ] {
        assert!(sure_in(controls, instruction).is_none(), "{instruction}");
    }
}

#[test]
fn a_name_box_is_not_the_cell_that_it_names() {
    for instruction in ["set A1 to 42", "A1", "type 42 into cell a1"] {
        assert!(sure_in(&["text_field =A1 +editable 0 0 90 20"], instruction).is_none(), "{instruction}");
    }
    assert!(sure_in(&["text_field A1 +editable 0 0 90 20"], "set A1 to 42").is_some());
}
