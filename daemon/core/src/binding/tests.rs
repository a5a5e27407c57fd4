use super::*;
use crate::testing::{FakeDesktop, labelled, scene};

const ORDERS: &str = "window 0 0 800 600
   text 09:41:07 0 0 800 20
   status_bar Unread_3 0 20 800 20
   tab Inbox +selected 0 40 80 20
   row 0 60 800 20
     cell Apples 0 60 100 20
     button Archive 100 60 80 20
   text Pears 0 80 100 20
   button Ship 100 80 80 20
   group 0 100 200 60
     text Customer_Kim 0 100 200 20
     button Refund 0 130 80 20
   check_box Urgent 0 200 80 20
   button Save 0 240 80 20
   cell Report +selected 0 260 80 20
   button Delete 200 260 80 20
   text_field Note |0..0 +editable +focused 0 280 200 20";

async fn after(edit: (&str, &str), target: &str, action: Action) -> std::result::Result<(), String> {
    assert!(ORDERS.contains(edit.0));
    let before = Arc::new(scene(ORDERS));
    let binding = ControlBinding::new(&before, labelled(&before, target), action);
    let ports = Arc::new(FakeDesktop::new(&ORDERS.replace(edit.0, edit.1))).read_ports();
    binding
        .probe(&SceneReader { ports: &ports, config: Arc::default() }, false)
        .await
        .map(drop)
        .map_err(|error| error.message)
}

#[tokio::test(start_paused = true)]
async fn a_change_of_meaning_is_refused_by_name() {
    for (target, edit, named) in [
        ("Save", ("Save", "Erase"), "is now the button \"Erase\""),
        ("Save", ("Save", "Save -enabled"), "disabled"),
        ("Save", ("Save", "Save -showing"), "gone"),
        ("Save", ("Inbox +selected", "Inbox"), "another tab"),
        ("Save", ("0 280 200 20", "0 230 200 40"), "covered by the text field \"Note\""),
        ("Delete", ("Report +selected", "Report"), "the selection"),
        ("Save", ("Report +selected", "Report"), "the selection no longer has \"Report\""),
        ("Save", ("Note", "Note =more"), "the text field \"Note\" changed from \"\" to \"more\""),
        ("Save", ("|0..0", "|0..4"), "other text is selected"),
        ("Save", ("Urgent", "Urgent +checked"), "is now ticked"),
        ("Save", ("Kim", "Lee"), "\"Customer Kim\" changed to \"Customer Lee\""),
        ("Save", ("0 280 200 20", "0 280 200 20\n   alert Overdue 0 500 80 20"), "\"Overdue\" has appeared"),
        (
            "Save",
            ("text_field Note |0..0 +editable +focused 0 280 200 20", "dialog Sure 0 0 800 600"),
            "covered by the dialog",
        ),
        ("Urgent", ("Urgent", "Urgent +checked"), "now checked"),
        ("Archive", ("Apples", "Bananas"), "row changed from \"Apples\" to \"Bananas\""),
        ("Ship", ("Pears", "Plums"), "row changed from \"Pears\" to \"Plums\""),
        ("Ship", ("Pears 0 80", "Pears 0 400"), "row changed from \"Pears\" to nothing"),
        ("Refund", ("Kim", "Lee"), "group changed from \"Customer Kim\" to \"Customer Lee\""),
    ] {
        let refusal = after(edit, target, Action::Click).await.unwrap_err();
        assert!(refusal.contains(named), "{refusal}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_change_that_is_known_to_be_harmless_is_not() {
    for target in ["Save", "Archive", "Ship", "Refund"] {
        for edit in [
            ("09:41:07", "09:41:08"),
            ("Unread_3", "Unread_4"),
            ("Delete", "Delete -enabled"),
            ("0 280 200 20", "0 280 200 20\n   progress_bar =40 0 500 80 20\n   tool_tip Hint 0 520 80 20"),
            ("window", "window New"),
        ] {
            assert_eq!(after(edit, target, Action::Click).await, Ok(()), "{target} {edit:?}");
        }
    }
}

#[test]
fn the_row_that_a_box_cuts_off_says_nothing_of_the_control_below_the_box() {
    let page = Arc::new(scene(
        "window 0 0 800 600
           group 0 0 400 130
             text Grapes 0 129 60 19
           group 0 130 400 36
             text Remarks 200 138 60 19
           button Save 0 130 180 36",
    ));
    assert_eq!(ControlBinding::new(&page, labelled(&page, "Save"), Action::Click).context.row, ["Remarks"]);
}

#[tokio::test(start_paused = true)]
async fn keys_are_bound_to_the_focused_element() {
    let save = || Action::Key("ctrl+s".parse().unwrap());
    assert_eq!(after(("Unread_3", "Unread_4"), "Note", save()).await, Ok(()));
    assert!(after((" +focused", ""), "Note", save()).await.unwrap_err().contains("keyboard focus moved"));
}
