use super::*;
use crate::testing::{labelled, scene};

const FORM: &str = "window 0 0 400 300
   text 09:41:07 0 0 50 20
   button Go 0 20 50 20
   text_field Name =Jo |2..2 +editable +focused 0 40 50 20
   text Idle 0 60 50 20
   check_box All +mixed 0 80 50 20
   combo_box Colour =Red 0 100 50 20
   cell A1 =old +editable 0 120 50 20
   spin_button Column =F +editable 100 120 50 20
   list_item Card 0 140 50 20
   list_item Basket 200 140 50 20";

fn verdict(action: Action, target: &str, edit: (&str, &str)) -> Verdict {
    assert!(FORM.contains(edit.0));
    let (before, after) = (scene(FORM), scene(&FORM.replace(edit.0, edit.1)));
    let comparison = Comparison {
        action: &action,
        target: Some(labelled(&before, target)),
        destination: Some(labelled(&before, "Basket")),
        before: &before,
        after: Some(&after),
        changes: &changes(&before, Some(&after)),
        new_windows: &[],
    };
    comparison.verdict()
}

fn key(chord: &str) -> Action {
    Action::Key(chord.parse().unwrap())
}

#[test]
fn a_press_is_not_verified_by_a_clock_by_its_own_focus_or_by_new_ids() {
    let click = |edit| verdict(Action::Click, "Go", edit);
    assert_eq!(click(("09:41:07", "09:41:08")), Verdict::NothingSeen);
    assert_eq!(click(("Go", "Go +focused")), Verdict::NothingSeen);
    assert_eq!(click(("Go", "Go +checked")), Verdict::Verified);
    assert!(matches!(click(("Idle", "Done")), Verdict::VerifiedIfStill(_)));
    let renewed = "list_item Basket -showing 0 0 0 0\n   list_item Basket";
    assert_eq!(click(("list_item Basket", renewed)), Verdict::NothingSeen);
}

#[test]
fn an_action_with_a_goal_is_verified_by_that_goal_alone() {
    for (action, target, edit, expected) in [
        (Action::Check, "All", ("+mixed", "+checked"), Verdict::Verified),
        (Action::Check, "All", ("Idle", "Done"), Verdict::Unknown),
        (Action::Uncheck, "All", ("", ""), Verdict::NoEffect),
        (Action::Uncheck, "All", ("+mixed", ""), Verdict::Verified),
        (Action::Select(None), "A1", ("=old", "=old +focused"), Verdict::Verified),
        (Action::Select(None), "Card", ("", ""), Verdict::NothingSeen),
        (Action::Expand, "Name", ("", ""), Verdict::NoEffect),
        (Action::CloseWindow, "Name", ("Idle", "Done"), Verdict::Unknown),
        (Action::Select(Some("Blue".into())), "Colour", ("Red", "Blue"), Verdict::Verified),
        (Action::Select(Some("Blue".into())), "Colour", ("", ""), Verdict::Mismatch("Red".into())),
    ] {
        assert_eq!(verdict(action, target, edit), expected, "{edit:?}");
    }
}

#[test]
fn text_is_verified_only_by_reading_it_back() {
    let typing = |text: &str| Action::TypeText(text.into());
    let setting = |text: &str| Action::SetValue(text.into());
    let holds = |value: &str| Verdict::Mismatch(value.into());
    for (action, target, edit, expected) in [
        (typing("안녕"), "Name", ("=Jo", "=Jo안녕"), Verdict::Verified),
        (typing("안녕"), "Name", ("=Jo", "=Jo안"), holds("Jo안")),
        (typing("안녕"), "Name", ("Idle", "Done"), holds("Jo")),
        (typing("Jo"), "Name", ("", ""), holds("Jo")),
        (typing("x"), "Name", ("=Jo", "=x"), holds("x")),
        (typing("hi\n"), "Name", ("=Jo", "="), Verdict::Unknown),
        (setting("Al"), "Name", ("=Jo", "=Al"), Verdict::Verified),
        (setting("Al"), "Name", ("=Jo", "=JoAl"), holds("JoAl")),
        (setting("0101"), "A1", ("=old", "=101"), holds("101")),
        (setting("=1+1"), "A1", ("=old", "=2"), Verdict::Verified),
        (typing("new"), "A1", ("", ""), Verdict::Unknown),
    ] {
        assert_eq!(verdict(action, target, edit), expected, "{edit:?}");
    }
}

#[test]
fn a_key_is_verified_by_the_caret_and_a_silent_one_is_not_called_useless() {
    assert_eq!(verdict(key("home"), "Name", ("|2..2", "|0..0")), Verdict::Verified);
    assert_eq!(verdict(key("ctrl+a"), "Name", ("|2..2", "|0..2")), Verdict::Verified);
    assert_eq!(verdict(key("tab"), "Name", ("Go", "Go +focused")), Verdict::Verified);
    assert_eq!(verdict(key("f9"), "Go", ("Go", "Go +focused")), Verdict::NothingSeen);
    assert_eq!(verdict(key("ctrl+c"), "Name", ("", "")).effect(), Effect::Unknown);
}

#[test]
fn a_drag_is_verified_only_at_its_two_ends() {
    let drag = |edit| verdict(Action::Drag("Basket".into()), "Card", edit).effect();
    assert_eq!(drag(("Card 0 140", "Card 200 160")), Effect::Verified);
    assert_eq!(drag(("Basket", "Basket_(1)")), Effect::Verified);
    assert_eq!(drag(("Card", "Card +selected")), Effect::Unknown);
    assert_eq!(drag(("Idle", "Dragging")), Effect::Unknown);
}

#[test]
fn a_double_click_that_only_selects_is_not_verified() {
    let selecting = ("list_item Card", "list_item Card +selected");
    assert_eq!(verdict(Action::Click, "Card", selecting), Verdict::Verified);
    assert_eq!(verdict(Action::DoubleClick, "Card", selecting), Verdict::NothingSeen);
}

#[test]
fn what_comes_or_goes_with_any_click_proves_nothing() {
    let bare = format!("{FORM}\n   button Wave 0 200 50 20");
    let with_its_text = format!("{bare}\n     text Wave 0 200 50 20");
    let with_a_list = format!("{FORM}\n   menu_item Suggestion 0 200 50 20");
    for (action, target, before, after) in [
        (Action::Click, "Go", bare.clone(), FORM.to_owned()),
        (Action::Click, "Go", FORM.to_owned(), format!("{FORM}\n   button Delete 100 20 50 20")),
        (Action::Click, "Wave", bare, with_its_text),
        (Action::Click, "Go", with_a_list.clone(), FORM.to_owned()),
        (Action::Uncheck, "Suggestion", with_a_list, FORM.replace("Idle", "Done")),
    ] {
        let (before, after) = (scene(&before), scene(&after));
        let changes: Vec<Change> = changes(&before, Some(&after));
        let comparison = Comparison {
            action: &action,
            target: Some(labelled(&before, target)),
            destination: None,
            before: &before,
            after: Some(&after),
            changes: &changes,
            new_windows: &[],
        };
        assert!(matches!(comparison.verdict(), Verdict::Unknown | Verdict::NothingSeen), "{changes:?}");
    }
}

#[test]
fn a_menu_that_is_still_open_does_not_verify_its_command() {
    let opened = ("200 140 50 20", "200 140 50 20\n   menu 0 200 80 40\n     menu_item Deep 0 200 80 20");
    let choosing = |path: &[&str]| Action::Menu(path.iter().map(|it| it.to_string()).collect());
    assert!(matches!(verdict(choosing(&["Go"]), "Go", opened), Verdict::VerifiedIfStill(_)));
    assert_eq!(verdict(choosing(&["Go", "Deep"]), "Go", opened), Verdict::NothingSeen);
}

#[test]
fn a_spin_button_that_shows_its_numbers_as_words_is_not_called_wrong() {
    let set = |edit| verdict(Action::SetValue("60".into()), "Column", edit);
    assert_eq!(set(("=F", "=BH")), Verdict::Unknown);
    assert_eq!(set(("=F", "=F")), Verdict::Mismatch("F".into()));
    assert_eq!(set(("=F", "=50")), Verdict::Mismatch("50".into()));
}
