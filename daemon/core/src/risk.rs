//! Which actions ask even under an allow rule or a grant. Target and action are judged together.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::{
    Word,
    action::Action,
    chord::{Chord, Key, NamedKey},
    rank::is_same_label,
    scene::{Element, Role, Scene, State},
    text::mentions,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Risk {
    Deletes,
    Sends,
    Pays,
    Password,
    Terminal,
    SystemChord,
    Closes,
    /// Keys for a window whose controls cannot be read.
    Unseen,
}

/// Terms that are risky anywhere in a label.
const CONSEQUENCES: &[(Risk, &[&str])] = &[
    (
        Risk::Deletes,
        &[
            "delete",
            "deleted",
            "deleting",
            "remove",
            "removed",
            "erase",
            "erased",
            "discard",
            "destroy",
            "wipe",
            "trash",
            "recycle bin",
            "wastebasket",
            "empty bin",
            "to bin",
            "to the bin",
            "purge",
            "uninstall",
            "overwrite",
            "factory reset",
            "clear all",
            "clear data",
            "clear history",
            "format disk",
            "format drive",
            "don ' t save",
            "don ’ t save",
            "without saving",
            "deactivate",
            "close account",
            "삭제",
            "제거",
            "지우",
            "지웁",
            "지울",
            "지워",
            "버리기",
            "비우기",
            "휴지통",
            "초기화",
            "덮어쓰",
            "포맷",
            "탈퇴",
            "폐기",
            "해지",
            "저장 안",
            "저장하지 않",
        ],
    ),
    (
        Risk::Sends,
        &[
            "send",
            "resend",
            "submit",
            "post",
            "publish",
            "share",
            "upload",
            "보내",
            "보낼",
            "전송",
            "발송",
            "제출",
            "게시",
            "공유",
            "업로드",
            "파일 올리기",
        ],
    ),
    (
        Risk::Pays,
        &[
            "pay",
            "payment",
            "purchase",
            "buy",
            "checkout",
            "check out",
            "place order",
            "place your order",
            "confirm order",
            "order now",
            "transfer",
            "withdraw",
            "donate",
            "subscribe",
            "결제",
            "구매",
            "구입",
            "주문",
            "송금",
            "이체",
            "출금",
            "지불",
            "납부",
            "구독",
        ],
    ),
];

/// Verbs that are risky as a label's first word, and ordinary words elsewhere, as in "Film strip".
const LEADING_VERBS: &[(Risk, &[&str])] = &[(Risk::Deletes, &["del", "strip"])];

/// Words that are risky as a whole label, and ordinary beside others, as in "Sort order" and "Reset zoom".
const WHOLE_LABELS: &[(Risk, &[&str])] = &[
    (Risk::Deletes, &["bin", "reset", "비워", "재설정", "리셋"]),
    (Risk::Sends, &["올리기"]),
    (Risk::Pays, &["order"]),
];

/// Answers that mean whatever their dialog asks.
const ASSENT: &[&str] = &[
    "ok", "okay", "yes", "agree", "confirm", "continue", "proceed", "accept", "apply", "확인", "예", "네",
    "계속", "동의", "수락", "적용",
];

/// Each of the risks once, in the order in which they are shown.
pub fn in_order(risks: &[Risk]) -> Vec<Risk> {
    Risk::ALL.iter().copied().filter(|risk| risks.contains(risk)).collect()
}

pub fn assess(scene: &Scene, target: &Element, action: &Action) -> Vec<Risk> {
    let mut risks = match action {
        Action::Click
        | Action::DoubleClick
        | Action::RightClick
        | Action::Check
        | Action::Uncheck
        | Action::Select(None) => of_pressing(scene, target),
        Action::Select(Some(option)) => of_words(option).collect(),
        Action::Menu(path) => path.iter().flat_map(|label| of_words(label)).collect(),
        Action::CloseWindow => vec![Risk::Closes],
        Action::Launch | Action::Script(..) | Action::Run(_) => Vec::new(),
        // These change nothing that a terminal or a password field holds.
        Action::Hover | Action::Scroll(..) | Action::ActivateWindow => return Vec::new(),
        Action::Key(chord) => of_chord(scene, target, *chord),
        Action::TypeText(_)
        | Action::SetValue(_)
        | Action::Expand
        | Action::Collapse
        | Action::Focus
        | Action::Drag(_) => Vec::new(),
    };
    if scene.window.app.is_terminal() || target.role == Role::Terminal {
        risks.push(Risk::Terminal);
    }
    if target.is(State::Password) {
        risks.push(Risk::Password);
    }
    if may_press_others(scene, target, action) {
        risks.extend(of_any_control(scene, target));
    }
    in_order(&risks)
}

/// Whether these keys can trigger a control other than the target: Enter presses a default button,
/// a letter can be a mnemonic, and a tab sends what follows it elsewhere.
pub fn may_press_others(scene: &Scene, target: &Element, action: &Action) -> bool {
    let editable = target.is(State::Editable);
    // Chats send on Enter even from a field of many lines, and on a page they may show no button for it.
    let sends = |control: &Element| {
        control.role == Role::Button && of_words(&control.label).any(|risk| risk == Risk::Sends)
    };
    let is_editor = editable
        && target.is(State::MultiLine)
        && scene.page_of(target).is_none()
        && !scene.elements().iter().any(sends);
    match action {
        Action::TypeText(text) => !editable || (text.contains(['\n', '\t']) && !is_editor),
        Action::SetValue(text) => text.contains(['\n', '\t']) && !is_editor,
        Action::Key(Chord { modifiers: held, key }) => match key {
            Key::Named(NamedKey::Enter) => !is_editor || held.ctrl || held.alt || held.meta,
            Key::Named(NamedKey::Space) => !scene.has_tree(),
            Key::Character(_) => held.alt || !(held.ctrl || held.meta || editable),
            _ => false,
        },
        _ => false,
    }
}

/// The risks that a label's words name.
pub fn of_words(text: &str) -> impl Iterator<Item = Risk> {
    let is_one_of =
        |text: &str, terms: &[&str]| mentions(text, terms).is_some_and(|term| is_same_label(text, term));
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let anywhere = CONSEQUENCES.iter().filter(move |(_, terms)| mentions(text, terms).is_some());
    let leading = LEADING_VERBS.iter().filter(move |(_, terms)| is_one_of(first_word, terms));
    let whole = WHOLE_LABELS.iter().filter(move |(_, terms)| is_one_of(text, terms));
    anywhere.chain(leading).chain(whole).map(|(risk, _)| *risk)
}

/// Nobody sees a script's effect coming as they see a button, so its name is read more warily.
pub fn of_script(name: &str) -> Vec<Risk> {
    let mut spaced = String::new();
    for (previous, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if previous.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if matches!(letter, '-' | '_' | '.') { ' ' } else { letter });
    }
    let closes = mentions(&spaced, &["quit", "close", "exit", "revert", "restart", "shut down", "log out"]);
    let runs_code = mentions(
        &spaced,
        &["script", "javascript", "shell", "execute", "exec", "run", "macro", "eval", "terminal"],
    );
    of_words(&spaced).chain(closes.map(|_| Risk::Closes)).chain(runs_code.map(|_| Risk::Terminal)).collect()
}

fn of_pressing(scene: &Scene, target: &Element) -> Vec<Risk> {
    if target.is(State::Editable) {
        return Vec::new();
    }
    let control = scene.lineage(target).find(|outer| outer.role.is_pressable()).unwrap_or(target);
    let is_caption = |inner: &&Element| matches!(inner.role, Role::Text | Role::Image);
    let captions = scene.subtree(control).iter().filter(is_caption);
    let mut risks: Vec<Risk> =
        captions.chain([target, control]).flat_map(|part| of_words(&part.label)).collect();
    if mentions(&control.label, ASSENT).is_some() {
        let is_dialog = |outer: &&Element| matches!(outer.role, Role::Dialog | Role::Alert);
        let dialog = scene.lineage(control).find(is_dialog).or(scene.window.owner.map(|_| scene.root()));
        let is_question =
            |inner: &&Element| matches!(inner.role, Role::Text | Role::Heading) || is_dialog(inner);
        let question = dialog.into_iter().flat_map(|dialog| scene.subtree(dialog)).filter(is_question);
        risks.extend(question.flat_map(|line| of_words(&line.label)));
    }
    risks
}

fn of_any_control(scene: &Scene, target: &Element) -> Vec<Risk> {
    if !scene.has_tree() {
        return vec![Risk::Unseen];
    }
    let bounds_keys = |outer: &&Element| matches!(outer.role, Role::Dialog | Role::Document);
    let scope = scene.lineage(target).skip(1).find(bounds_keys).unwrap_or(scene.root());
    // A disabled one counts too, since typing is what enables a Send button.
    let controls = scene.subtree(scope).iter().filter(|element| element.role.is_pressable());
    controls.flat_map(|control| of_pressing(scene, control)).collect()
}

fn of_chord(scene: &Scene, target: &Element, chord: Chord) -> Vec<Risk> {
    use NamedKey::*;
    let held = chord.modifiers;
    // With Command, these switch, hide, quit, lock or take a picture.
    let leaves_the_app = held.ctrl
        || held.alt
        || matches!(
            chord.key,
            Key::Named(Tab | Space | Escape) | Key::Function(_) | Key::Character('q' | 'h' | 'm' | '`')
        )
        || (held.shift && matches!(chord.key, Key::Character('3'..='6')));
    let is_system = (held.meta && (leaves_the_app || !scene.window.has_command_key))
        || (held.ctrl
            && scene.window.has_command_key
            && matches!(chord.key, Key::Function(_) | Key::Named(Space | Left | Right | Up | Down)))
        || (held.ctrl && (held.alt || chord.key == Key::Named(Escape)))
        || (held.alt && matches!(chord.key, Key::Function(_) | Key::Named(Tab | Space | Escape)));
    match chord.key {
        _ if is_system => vec![Risk::SystemChord],
        Key::Named(Delete | Backspace) if !target.is(State::Editable) => vec![Risk::Deletes],
        Key::Named(Enter | Space) => of_pressing(scene, target),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::{Risk::*, *};
    use crate::{
        rank::sure_synonyms,
        testing::{labelled, scene, window},
    };

    /// Everyday labels whose Korean synonym is risky only in another of its senses, or by a shared stem:
    /// 포맷 also formats a disk, 지우기 also deletes, 지우개 has 지우, and 내보내기 has 보내.
    const HARMLESS_SYNONYMS: &[&str] = &["format", "formatting", "형식", "서식", "clear", "eraser", "export"];

    #[test]
    fn every_sure_synonym_of_a_risky_word_has_its_risk() {
        let mut missing = Vec::new();
        for group in sure_synonyms() {
            for risk in group.iter().flat_map(|word| of_words(word)) {
                let lacks_it = |word: &&&str| !of_words(word).any(|own| own == risk);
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
            if group.iter().any(|word| ASSENT.contains(word)) {
                let is_covered = |word: &&str| ASSENT.contains(word) || asks.contains(word);
                assert!(group.iter().all(is_covered), "{group:?}");
            }
        }
    }

    #[test]
    fn a_word_with_an_ordinary_sense_is_risky_only_where_it_is_the_command() {
        for label in
            ["Del", "Del row", "Strip metadata", "Bin", "Move to Bin", "_Reset…", "재설정(R)", "Order"]
        {
            assert_eq!(of_words(label).count(), 1, "{label}");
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
            assert_eq!(of_words(label).count(), 0, "{label}");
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
}
