use super::{Risk::*, words::ASSENTS, *};
use crate::{
    rank::sure_synonyms,
    testing::{labelled, scene, window},
};

/// Everyday labels whose synonym is risky only in another of its senses: 포맷 also formats a disk, 지우기 also
/// deletes, and to restart a download is not to reboot.
const HARMLESS_SYNONYMS: &[&str] =
    &["format", "formatting", "형식", "서식", "clear", "restart", "다시 시작", "재시작"];

#[test]
fn every_sure_synonym_of_a_risky_word_has_its_risk() {
    let mut missing = Vec::new();
    for group in sure_synonyms() {
        for risk in group.iter().flat_map(|word| of_words(word)) {
            let lacks_it = |word: &&&str| !of_words(word).contains(&risk);
            missing.extend(group.iter().filter(lacks_it).copied());
        }
    }
    missing.sort_unstable();
    missing.dedup();
    let mut harmless = HARMLESS_SYNONYMS.to_vec();
    harmless.sort_unstable();
    assert_eq!(missing, harmless);
}

#[test]
fn every_sure_synonym_of_an_assent_is_one() {
    // 확인 and "confirm" also mean to ask, which answers nothing.
    let asks = ["ask", "prompt", "confirmation", "묻기", "물어"];
    for group in sure_synonyms() {
        if group.iter().any(|word| ASSENTS.is(word)) {
            let is_covered = |word: &&str| ASSENTS.is(word) || asks.contains(word);
            assert!(group.iter().all(is_covered), "{group:?}");
        }
    }
}

#[test]
fn a_word_with_an_ordinary_sense_is_risky_only_where_it_is_the_command() {
    for label in ["Del", "Del row", "Strip metadata", "Bin", "Move to Bin", "_Reset…", "재설정(R)", "Order"]
    {
        assert_eq!(of_words(label).len(), 1, "{label}");
    }
    for label in [
        "Film strip",
        "Nombre del archivo",
        "/usr/bin",
        "Bin width",
        "Reset zoom",
        "Sort order",
        "Order 7",
        "위로 올리기",
    ] {
        assert_eq!(of_words(label).len(), 0, "{label}");
    }
}

#[test]
fn command_is_a_system_key_only_where_it_is_not_the_apps() {
    let mut scene = scene("window 0 0 99 99\n text_field To +editable 0 0 50 20");
    for (has_command_key, chord, expected) in [
        (false, "cmd+s", vec![SystemChord]),
        (true, "cmd+s", vec![]),
        (true, "cmd+q", vec![SystemChord]),
        (true, "cmd+space", vec![SystemChord]),
        (true, "ctrl+up", vec![SystemChord]),
    ] {
        scene.window.has_command_key = has_command_key;
        assert_eq!(
            assess(&scene, labelled(&scene, "To"), &Action::Key(chord.parse().unwrap())),
            expected,
            "{chord}"
        );
    }
}

fn risks(target: &str, action: &str) -> Vec<Risk> {
    let scene = scene(
        "window 0 0 400 300
           text_field To +editable 0 0 50 20
           text_field Body +editable +multi_line 0 20 50 20
           text_field Secret +editable +password 0 40 50 20
           button 보내기 0 60 50 20
           button Sender 0 80 50 20
           list_item Report 0 100 50 20
           dialog Question 0 120 200 80
             text Delete_3_files? 0 120 50 20
             button Yes 0 140 50 20
             button No 50 140 50 20",
    );
    let action = match action.split_once(' ') {
        Some(("type", text)) => Action::TypeText(text.into()),
        Some((_, chord)) => Action::Key(chord.parse().unwrap()),
        None => Action::Click,
    };
    assess(&scene, labelled(&scene, target), &action)
}

#[test]
fn risk_depends_on_target_and_action_together() {
    for (target, action, expected) in [
        ("보내기", "click", &[Sends][..]),
        ("보내기", "key space", &[Sends]),
        ("Sender", "click", &[]),
        ("Yes", "click", &[Deletes]),
        ("No", "click", &[]),
        ("Secret", "type x", &[Password]),
        ("To", "type delete everything", &[]),
        ("To", "type jo\n", &[Deletes, Sends]),
        ("To", "key enter", &[Deletes, Sends]),
        ("To", "key alt+s", &[Deletes, Sends]),
        ("To", "key delete", &[]),
        ("Body", "type a\nb", &[Deletes, Sends]),
        ("Body", "key enter", &[Deletes, Sends]),
        ("Body", "key ctrl+enter", &[Deletes, Sends]),
        ("Body", "key ctrl+s", &[]),
        ("Body", "key alt+f4", &[SystemChord]),
        ("Body", "key super+r", &[SystemChord]),
        ("Report", "key shift+delete", &[Deletes]),
    ] {
        assert_eq!(risks(target, action), expected, "{action:?} on {target}");
    }
}

#[test]
fn a_newline_in_an_editor_is_only_text() {
    let scene = scene(
        "window 0 0 400 300\n text_field Body +editable +multi_line 0 20 50 20\n button Delete 0 60 50 20",
    );
    for action in [Action::TypeText("a\nb".into()), Action::Key("enter".parse().unwrap())] {
        assert_eq!(assess(&scene, labelled(&scene, "Body"), &action), []);
    }
}

#[test]
fn terminals_and_unreadable_windows_are_risky() {
    for (app, expected) in [("xterm", &[Terminal, Unseen][..]), ("wish", &[Unseen])] {
        let scene = Scene::without_tree(window(1, app), String::new());
        assert_eq!(assess(&scene, scene.root(), &Action::TypeText("ls".into())), expected);
    }
}

#[derive(Debug, PartialEq)]
enum Class {
    Harmless,
    Unfamiliar,
    Grave,
}

fn action(words: &str) -> Action {
    match words.split_once(' ') {
        Some(("type", text)) => Action::TypeText(text.into()),
        Some(("key", chord)) => Action::Key(chord.parse().unwrap()),
        Some(("menu", path)) => Action::Menu(path.split(" > ").map(Into::into).collect()),
        _ => Action::Click,
    }
}

fn class(drawing: &str, label: &str, words: &str) -> Class {
    let (scene, action) = (scene(drawing), action(words));
    let target = labelled(&scene, label);
    match (assess(&scene, target, &action).is_empty(), Stakes::of_control(&scene, target, &action).unfamiliar)
    {
        (false, _) => Class::Grave,
        (true, Some(_)) => Class::Unfamiliar,
        (true, None) => Class::Harmless,
    }
}

#[test]
fn a_button_is_harmless_only_if_its_label_is_known_to_be_mild() {
    for (expected, labels) in [
        (
            Class::Harmless,
            "Next, Zoom in, Bold, Save As…, Show details, 저장(S), 자세히 보기, 7, Bold (Ctrl+B)",
        ),
        (
            Class::Unfamiliar,
            "Archive, OK, Apply, Usuń, Sil, 김지우, 김승인, 지우개, 내보내기, 게시판, ×, Show and tell",
        ),
        (Class::Unfamiliar, "Save and close, Open account, Replace, Drop shadow, Reload"),
        (Class::Grave, "Löschen, 削除する, Drop table, Terminate instance, Deploy to production, 지급, 승인"),
        (Class::Grave, "승인하기, 전체삭제, 재전송, 기록 지우기, Show and delete, Next: pay"),
    ] {
        for label in labels.split(", ") {
            let drawing = format!("window 0 0 99 99\n button {} 0 0 50 20", label.replace(' ', "_"));
            assert_eq!(class(&drawing, label, "click"), expected, "{label}");
        }
    }
}

#[test]
fn a_dialogs_buttons_inherit_what_it_asks() {
    let overwriting = "window 0 0 400 300
       dialog Question 0 0 400 200
         text A_file_named_“a.txt”_already_exists. 0 0 300 20
         button Cancel 0 40 50 20
         button Replace 60 40 50 20
         button Save 120 40 50 20";
    let classes = |drawing: &str| ["Cancel", "Replace", "Save"].map(|label| class(drawing, label, "click"));
    assert_eq!(classes(overwriting), [Class::Harmless, Class::Grave, Class::Grave]);
    let closing =
        overwriting.replace("already_exists", "would_close_without_saving").replace("Cancel", "Discard");
    assert_eq!(class(&closing, "Save", "click"), Class::Harmless);
    let chooser =
        format!("{overwriting}\n         table Files 0 80 300 100").replace("already_exists", "Trash");
    assert_eq!(classes(&chooser), [Class::Harmless, Class::Unfamiliar, Class::Harmless]);
}

#[test]
fn a_mild_label_means_whatever_its_question_asks() {
    for (question, answer, expected) in [
        ("Save your changes before closing?", "No", Class::Grave),
        ("변경 내용을 저장할까요?", "아니요", Class::Grave),
        ("Unsaved changes will be lost.", "Close", Class::Grave),
        ("Cancel order 17? This cannot be undone.", "Cancel", Class::Grave),
        ("Cancel your subscription?", "Cancel", Class::Unfamiliar),
        ("Die Datei existiert bereits.", "Save", Class::Unfamiliar),
        ("Alle Dateien werden endgültig gelöscht.", "Next", Class::Unfamiliar),
        ("Run untrusted program?", "Open", Class::Unfamiliar),
        ("Änderungen speichern?", "No", Class::Unfamiliar),
        ("Delete 3 files?", "No", Class::Harmless),
        ("Delete 3 files?", "Cancel", Class::Harmless),
        ("Version 3", "Close", Class::Harmless),
    ] {
        let text = question.replace(' ', "_");
        let drawing = format!(
            "window 0 0 99 99\n dialog 0 0 99 99\n  text {text} 0 0 99 20\n  button {answer} 0 60 50 20"
        );
        assert_eq!(class(&drawing, answer, "click"), expected, "{answer} to {question}");
    }
}

#[test]
fn filling_and_choosing_are_harmless_and_a_key_that_may_commit_is_not() {
    let drawing = "window 0 0 400 300
       text_field Editor +editable +multi_line 0 0 400 150
       text_field Chat +editable +multi_line 0 150 400 40
       cell A1 +editable 0 190 50 20
       list_item 김지우 50 190 50 20
       check_box Wrap 100 190 50 20
       row Order 200 190 100 20
         button Cancel 250 190 50 20
       menu_item File +expandable 150 190 50 20
       document Page =https://chat.example/room 0 210 400 90
         text_field Message +editable +multi_line 0 210 400 60
         text Go_live 0 270 50 20";
    for (label, words, expected) in [
        ("Editor", "type a\nb", Class::Harmless),
        ("Chat", "type a", Class::Harmless),
        ("Chat", "type a\nb", Class::Unfamiliar),
        ("Message", "type a\nb", Class::Unfamiliar),
        ("Message", "key enter", Class::Unfamiliar),
        ("Message", "key shift+enter", Class::Harmless),
        ("Editor", "key ctrl+s", Class::Harmless),
        ("Editor", "key ctrl+d", Class::Unfamiliar),
        ("A1", "type 1\t2\n", Class::Harmless),
        ("김지우", "click", Class::Harmless),
        ("김지우", "key e", Class::Unfamiliar),
        ("Wrap", "click", Class::Harmless),
        ("Cancel", "click", Class::Unfamiliar),
        ("Go live", "click", Class::Unfamiliar),
        ("File", "menu View > Anything", Class::Harmless),
        ("File", "menu File > Revert", Class::Unfamiliar),
    ] {
        assert_eq!(class(drawing, label, words), expected, "{words:?} on {label}");
    }
}

#[test]
fn an_answer_is_for_one_control_in_one_question_on_one_site() {
    let drawing = "window 0 0 400 300
       document Page =https://shop.example/a?b 0 0 400 300
         button 0 0 20 20
         button 20 0 20 20
         dialog Question 0 100 400 200
           text Kopiera_“a”_3_gånger? 0 100 300 20
           button OK 0 140 50 20";
    let key = |drawing: &str, position: usize| {
        let scene = scene(drawing);
        Stakes::of_control(&scene, &scene.elements()[position], &Action::Click).unfamiliar.unwrap().key
    };
    let ok = key(drawing, 6);
    assert_eq!(key(&drawing.replace("“a”_3", "“b”_12").replace("a?b", "c"), 6), ok);
    assert_ne!(key(&drawing.replace("Kopiera", "Radera"), 6), ok);
    assert_ne!(key(&drawing.replace("shop", "bank"), 6), ok);
    assert_ne!(key(drawing, 2), key(drawing, 3), "two buttons without a name");
}
