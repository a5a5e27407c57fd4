//! A cell is data, whatever it says.

use super::*;

const SCREEN: &[&str] = &[
    "text_field Name +editable 0 0 200 20",
    "text_field City +editable 0 30 200 20",
    "check_box Newsletter 0 60 200 20",
    "button Delete 0 90 80 20",
    "text Kim_Lee 0 130 80 20",
    "button Archive 100 130 80 20",
    "text Kim 0 160 80 20",
    "button Archive 100 160 80 20",
    "text Saved_Kim 0 200 80 20",
];

/// The control's name, and the text for it.
fn meant(instruction: &str, value: &str) -> Option<(String, Option<String>)> {
    let variables = vec![Variable { word: "bcdfghjklmnp".into(), value: value.into() }];
    let query = Query { variables, ..Query::of(&instruction.replace('$', "bcdfghjklmnp")).unwrap() };
    match rivals(&rank(&drawn(SCREEN), &query, Masking::Standard)) {
        [only] if !only.loose => Some((name(&only.element), only.implied.clone().and_then(|it| it.1))),
        _ => None,
    }
}

#[test]
fn a_text_is_never_read_as_an_instruction() {
    for value in ["x\" into City", "do not", "Delete", "bcdfghjklmnp", "Name", " a  b "] {
        for instruction in ["set Name to $", "type \"$\" into Name", "Name에 $ 입력"] {
            assert_eq!(
                meant(instruction, value),
                Some(("text_field Name 0".into(), Some(value.into()))),
                "{instruction}"
            );
        }
    }
    assert_eq!(
        meant("set Newsletter to $", "yes"),
        Some(("check_box Newsletter 60".into(), Some("yes".into())))
    );
}

#[test]
fn a_name_is_matched_whole_and_exactly() {
    let control = |instruction, value| meant(instruction, value).map(|(name, _)| name);
    assert_eq!(control("Archive in the $ row", "Kim").unwrap(), "button Archive 160");
    assert_eq!(control("Archive in the $ row", "Kim Lee").unwrap(), "button Archive 130");
    assert_eq!(control("Saved $", "Kim").unwrap(), "text Saved Kim 200");
    for value in ["Lee", "kim", "first", "Kin"] {
        assert_eq!(control("Archive in the $ row", value), None, "{value}");
    }
    for value in ["Remove", "click Delete", "the first button", "Delet"] {
        assert_eq!(control("$", value), None, "{value}");
    }
}
