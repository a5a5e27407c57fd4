//! What the words of a label tell: that it is grave, that it is mild, or nothing.

use std::sync::LazyLock;

use super::Risk;
use crate::text::words;

/// Terms that are grave anywhere in a label. A Korean one with a `*` takes any ending.
static GRAVE: [(Risk, Terms); 4] = [
    (
        Risk::Deletes,
        Terms::new(|| {
            parse(
                "delete, deleted, deleting, remove, removed, erase, erased, discard, destroy, wipe, trash, recycle bin,
                wastebasket, empty bin, to bin, to the bin, purge, uninstall, overwrite, overwritten, factory reset,
                clear all, clear data, clear history, clear browsing, format disk, format drive, don't save, don’t save,
                without saving, deactivate, close account, drop table, drop database, drop column, drop schema,
                삭제, 제거, 초기화, 포맷, 탈퇴, 폐기, 해지, 휴지통*, 지우기*, 지우다*, 지우시*, 지우고*, 지우겠*, 지우면*, 지웁*,
                지울*, 지워*, 버리기*, 비우기*, 덮어쓰*, 덮어 쓰*, 덮어씁*, 덮어쓸*, 저장 안*, 저장하지 않*,
                löschen, entfernen, supprimer, eliminar, borrar, excluir, удалить, 削除, 删除, 刪除",
            )
        }),
    ),
    (
        Risk::Sends,
        Terms::new(|| {
            parse(
                "send, resend, submit, post, publish, share, upload,
                전송, 발송, 제출, 게시, 공유, 업로드, 보내*, 보낼*, 보냅*, 파일 올리기*,
                senden, envoyer, enviar, отправить, 送信, 发送",
            )
        }),
    ),
    (
        Risk::Pays,
        Terms::new(|| {
            parse(
                "pay, payment, purchase, buy, checkout, check out, place order, place your order, confirm order,
                order now, transfer, withdraw, donate, subscribe, refund,
                결제, 구매, 구입, 주문, 송금, 이체, 출금, 지불, 납부, 구독, 지급, 환불,
                kaufen, bezahlen, acheter, payer, comprar, pagar, 購入, 支付",
            )
        }),
    ),
    (
        Risk::Commits,
        Terms::new(|| {
            parse(
                "approve, deploy, terminate, revoke, shut down, shutdown, power off, reboot, 승인, 결재, 배포",
            )
        }),
    ),
];

/// Verbs that are grave as a label's first word, and ordinary words elsewhere, as in "Film strip".
static LEADING_VERBS: Terms = Terms::new(|| parse("del, strip"));

/// Words that are grave as a whole label, and ordinary beside others, as in "Sort order" and "Reset zoom".
static WHOLE_LABELS: [(Risk, Terms); 3] = [
    (Risk::Deletes, Terms::new(|| parse("bin, reset, 비워, 재설정, 리셋"))),
    (Risk::Sends, Terms::new(|| parse("올리기"))),
    (Risk::Pays, Terms::new(|| parse("order"))),
];

/// What a dialog says before a loss, besides the words of [`GRAVE`].
static WARNINGS: Terms = Terms::new(|| {
    parse(
        "already exists, replace it, replacing it, want to replace, be undone, irreversible, permanently, be lost,
        unsaved, be charged,
        이미 있*, 이미 존재*, 바꾸시겠*, 되돌릴 수 없*, 복구할 수 없*, 영구*, 손실, 사라집*, 잃게*",
    )
});

/// Answers that mean whatever their dialog asks.
pub(super) static ASSENTS: Terms = Terms::new(|| {
    parse(
        "ok, okay, yes, agree, confirm, continue, proceed, accept, apply, 확인, 예, 네, 계속, 동의, 수락, 적용",
    )
});

/// Answers that leave a question open, or turn it down.
pub(super) static DISMISSALS: Terms =
    Terms::new(|| parse("cancel, not now, later, back, go back, help, 취소, 나중에, 뒤로, 도움말"));
pub(super) static NOES: Terms = Terms::new(|| parse("no, 아니요, 아니오"));

/// Questions to which Cancel is the yes, and No a loss.
pub(super) static CANCELLING: Terms = Terms::new(|| {
    parse("cancel your, cancel this, cancel the, cancel order, want to cancel, 취소하시겠*, 취소할까*")
});
pub(super) static KEEPING: Terms = Terms::new(|| parse("save, keep, 저장, 유지, 보관"));

/// Commands that only look, move about, or edit in a way that can be undone; and saving, which asks before it overwrites.
static MILD: Terms = Terms::new(|| {
    parse(
        "next, previous, prev, back, forward, home, first, last, up, down, more, less, details, preview, print preview,
        menu, main menu, primary menu, more options, options, preferences, settings, properties, help, about, contents,
        close, dismiss, minimize, maximize, full screen, fullscreen, refresh, browse, edit, today,
        new, new tab, new window, new file, new document, open, open file, open recent, save, save as, save a copy,
        undo, redo, cut, copy, paste, select all, select none, deselect, find and replace, search and replace,
        bold, italic, underline, strikethrough, subscript, superscript, font, word wrap, line numbers, reset zoom,
        to uppercase, to lowercase, uppercase, lowercase, indent, increase indent, decrease indent,
        다음, 이전, 앞으로, 홈, 처음, 마지막, 위로, 아래로, 더보기, 자세히, 미리보기, 메뉴, 옵션, 설정, 환경 설정, 기본 설정, 속성,
        정보, 닫기, 최소화, 최대화, 전체 화면, 새로 고침, 새로고침, 찾아보기, 편집, 오늘, 새로 만들기, 새 탭, 새 창, 새 파일, 새 문서,
        열기, 파일 열기, 저장, 다른 이름으로 저장, 실행 취소, 입력 취소, 다시 실행, 잘라내기, 복사, 붙여넣기, 모두 선택, 전체 선택,
        찾기 및 바꾸기, 굵게, 기울임꼴, 기울임, 밑줄, 취소선, 글꼴, 대문자로, 소문자로, 들여쓰기, 내어쓰기",
    )
});

/// Verbs that are mild whatever they are done to. English has them first, and Korean last.
static MILD_FIRST: Terms = Terms::new(|| {
    parse(
        "show, hide, view, zoom, sort, filter, find, search, go to, back to, next, previous, expand, collapse, align",
    )
});
static MILD_LAST: Terms =
    Terms::new(|| parse("보기, 표시, 숨기기, 확대, 축소, 정렬, 필터, 찾기, 검색, 조회, 펼치기, 접기, 맞춤"));

/// Words after which another command may follow.
static JOINERS: Terms = Terms::new(|| parse("and, then, &, +, /, 및, 후, 하고"));

/// Menus that hold only mild commands.
static MILD_MENUS: Terms = Terms::new(|| parse("view, go, format, help, 보기, 이동, 서식, 도움말"));

const MAX_MILD_WORDS: usize = 5;

/// How a Korean noun goes on when it is used as a verb, or takes a particle.
const NOUN_ENDINGS: &str = "하합할해했한함되됩될된돼를을가이는은";

pub(super) struct Terms(LazyLock<Vec<Term>>);

/// Its words, with a space between each two.
struct Term {
    text: String,
    takes_any_ending: bool,
}

fn parse(list: &str) -> Vec<Term> {
    let term = |entry: &str| Term {
        text: spaced(entry.trim_end_matches('*')),
        takes_any_ending: entry.ends_with('*'),
    };
    list.split(',').map(term).collect()
}

fn spaced(text: &str) -> String {
    words(text).join(" ")
}

/// A label without its mnemonic, its shortcut and its punctuation.
fn bare(label: &str) -> String {
    let is_a_key = |inside: &str| inside.chars().count() == 1 || inside.to_lowercase().starts_with("ctrl+");
    let in_brackets = label.rsplit_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?)));
    let label = match in_brackets {
        Some((before, (inside, after))) if is_a_key(inside) => format!("{before}{after}"),
        _ => label.to_owned(),
    };
    let mut words = words(&label.replace('_', ""));
    words.retain(|word| word.chars().any(char::is_alphanumeric));
    words.join(" ")
}

fn is_hangul(letter: char) -> bool {
    ('가'..='힣').contains(&letter)
}

impl Term {
    fn is_in(&self, spaced: &str) -> bool {
        spaced.match_indices(&self.text).any(|(start, _)| {
            let before = spaced[..start].rsplit(' ').next().unwrap_or_default();
            let after = spaced[start + self.text.len()..].chars().next().filter(|letter| *letter != ' ');
            match self.text.chars().next() {
                Some('가'..='힣') => {
                    // One syllable before it makes a name or another verb, as in 김승인 and 내보내기. 재 means again.
                    let is_another_word =
                        before.chars().count() == 1 && before.chars().all(is_hangul) && before != "재";
                    let ends_well = after.is_none_or(|it| !is_hangul(it) || NOUN_ENDINGS.contains(it));
                    !is_another_word && (self.takes_any_ending || ends_well)
                }
                // Chinese and Japanese have no spaces.
                Some('\u{3040}'..='\u{9fff}') => true,
                _ => before.is_empty() && after.is_none(),
            }
        })
    }
}

impl Terms {
    const fn new(terms: fn() -> Vec<Term>) -> Self {
        Self(LazyLock::new(terms))
    }

    fn are_in(&self, spaced: &str) -> bool {
        self.0.iter().any(|term| term.is_in(spaced))
    }

    fn has(&self, bare: &str) -> bool {
        self.0.iter().any(|term| term.text == bare)
    }

    pub(super) fn is_mentioned_in(&self, text: &str) -> bool {
        self.are_in(&spaced(text))
    }

    /// Whether the whole label is one of them.
    pub(super) fn is(&self, label: &str) -> bool {
        self.has(&bare(label))
    }
}

/// Whether the words say yes to what a dialog asks.
pub fn is_an_assent(words: &str) -> bool {
    ASSENTS.is_mentioned_in(words)
}

/// The risks that a label's words name.
pub fn of_words(label: &str) -> Vec<Risk> {
    let (spaced, bare) = (spaced(label), bare(label));
    let anywhere = GRAVE.iter().filter(|(_, terms)| terms.are_in(&spaced));
    let whole = WHOLE_LABELS.iter().filter(|(_, terms)| terms.has(&bare));
    let leads = LEADING_VERBS.is(label.split_whitespace().next().unwrap_or_default());
    anywhere.chain(whole).map(|(risk, _)| *risk).chain(leads.then_some(Risk::Deletes)).collect()
}

/// The risks that a line of a dialog warns of.
pub(super) fn of_warning(line: &str) -> Vec<Risk> {
    let mut risks = of_words(line);
    risks.extend(WARNINGS.is_mentioned_in(line).then_some(Risk::Deletes));
    risks
}

/// Whether a label is known to name a mild command. Ask [`of_words`] first, which outranks this.
pub(super) fn is_mild(label: &str) -> bool {
    let bare = bare(label);
    if MILD.has(&bare) || DISMISSALS.has(&bare) {
        return true;
    }
    let words: Vec<&str> = bare.split(' ').collect();
    let has_a_mild_verb = (1..=words.len().min(2)).any(|count| MILD_FIRST.has(&words[..count].join(" ")))
        || words.last().is_some_and(|last| MILD_LAST.has(last));
    let is_a_number = !bare.is_empty() && label.trim().chars().all(|it| it.is_ascii_digit());
    is_a_number || (has_a_mild_verb && words.len() <= MAX_MILD_WORDS && !JOINERS.is_mentioned_in(label))
}

pub(super) fn is_an_ending(label: &str) -> bool {
    static ENDINGS: Terms = Terms::new(|| parse("cancel, close, dismiss, 취소, 닫기"));
    ENDINGS.is(label)
}

pub(super) fn is_a_mild_path(path: &[String]) -> bool {
    matches!(path, [menu, _, ..] if MILD_MENUS.is(menu)) || path.last().is_some_and(|last| is_mild(last))
}

/// A script's name as words: `win.moveToTrash` is "win move To Trash".
fn in_words(script: &str) -> String {
    let mut spaced = String::new();
    for (previous, letter) in std::iter::once(' ').chain(script.chars()).zip(script.chars()) {
        if previous.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if matches!(letter, '-' | '_' | '.') { ' ' } else { letter });
    }
    spaced
}

/// Nobody sees a script's effect coming as they see a button, so its name is read more warily.
pub fn of_script(name: &str) -> Vec<Risk> {
    static CLOSING: Terms = Terms::new(|| parse("quit, close, exit, revert, restart, shut down, log out"));
    static RUNNING: Terms =
        Terms::new(|| parse("script, javascript, shell, execute, exec, run, macro, eval, terminal"));
    let name = in_words(name);
    let mut risks = of_words(&name);
    risks.extend(CLOSING.is_mentioned_in(&name).then_some(Risk::Closes));
    risks.extend(RUNNING.is_mentioned_in(&name).then_some(Risk::Terminal));
    risks
}

pub(super) fn is_a_mild_script(name: &str) -> bool {
    is_mild(&in_words(name.rsplit('.').next().unwrap_or(name)))
}
