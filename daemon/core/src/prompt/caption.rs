//! The words on the overlay, in English and Korean.

use std::time::Duration;

use super::{Offer, Prompt, Subject};
use crate::{
    Word,
    action::{Action, ActionType, Pointing},
    binding::Operand,
    config::{ApprovalSettings, Channel, Hotkeys, Language},
    ports::Caption,
    risk::Risk,
    scene::Role,
    text::{clip, plain, quote, spelled_out},
};

const TEXT_CHARS: usize = 300;

impl Language {
    pub fn say<T>(self, english: T, korean: T) -> T {
        if self == Self::Korean { korean } else { english }
    }
}

impl Caption {
    /// For an action that needs no answer, or has had it.
    pub(crate) fn acting(client: &str, subject: &Subject, language: Language) -> Self {
        let heading = language.say(format!("{client} is acting"), format!("{client}: 실행 중"));
        Self { heading, rows: rows(subject, language), risky: subject.binding.is_risky(), ..Self::default() }
    }

    pub(crate) fn asking(prompt: &Prompt, time_left: Duration, language: Language) -> Self {
        let client = &prompt.client;
        let seconds = time_left.as_secs_f64().ceil();
        let heading = language.say(
            format!("{client} asks for your approval · {seconds} s left"),
            format!("{client}의 승인 요청 · {seconds}초 남음"),
        );
        let request = || {
            let summary = (language.say("Request", "요청").to_owned(), clip(&prompt.summary, TEXT_CHARS));
            let mut pages = prompt.pages();
            let (count, page) = (pages.len(), prompt.turns % pages.len());
            let place = (count > 1)
                .then(|| (language.say("Page", "쪽").to_owned(), format!("{} / {count}", page + 1)));
            std::iter::once(summary).chain(pages.swap_remove(page)).chain(place).collect()
        };
        let mut rows: Vec<_> =
            prompt.subject.as_ref().map_or_else(request, |subject| rows(subject, language));
        if let Some(name) = prompt.desktop.unless_main() {
            rows.insert(1, (language.say("Desktop", "데스크톱").to_owned(), name));
        }
        Self {
            heading,
            rows,
            close_up: None,
            footer: footer(prompt, language),
            risky: prompt.subject.as_ref().is_none_or(|subject| subject.binding.is_risky()),
        }
    }
}

pub fn verb(action: ActionType, language: Language) -> &'static str {
    match action {
        ActionType::Click => language.say("Click", "클릭"),
        ActionType::DoubleClick => language.say("Double-click", "두 번 클릭"),
        ActionType::RightClick => language.say("Right-click", "오른쪽 클릭"),
        ActionType::MiddleClick => language.say("Middle-click", "가운데 클릭"),
        ActionType::TripleClick => language.say("Triple-click", "세 번 클릭"),
        ActionType::SelectText => language.say("Select text", "텍스트 선택"),
        ActionType::MaximizeWindow => language.say("Maximise", "창 최대화"),
        ActionType::ReadClipboard => language.say("Read the clipboard", "클립보드 읽기"),
        ActionType::SetClipboard => language.say("Set the clipboard", "클립보드에 넣기"),
        ActionType::TypeText => language.say("Type text", "텍스트 입력"),
        ActionType::Key => language.say("Press a key", "키 누르기"),
        ActionType::SetValue => language.say("Set the value", "값 바꾸기"),
        ActionType::Check => language.say("Check", "체크"),
        ActionType::Uncheck => language.say("Uncheck", "체크 해제"),
        ActionType::Select => language.say("Select", "선택"),
        ActionType::Expand => language.say("Expand", "펼치기"),
        ActionType::Collapse => language.say("Collapse", "접기"),
        ActionType::Focus => language.say("Focus", "포커스"),
        ActionType::Hover => language.say("Hover over", "마우스 올리기"),
        ActionType::Scroll => language.say("Scroll", "스크롤"),
        ActionType::Drag => language.say("Drag", "끌어다 놓기"),
        ActionType::Menu => language.say("Choose from the menu", "메뉴 선택"),
        ActionType::ActivateWindow => language.say("Activate", "창 활성화"),
        ActionType::CloseWindow => language.say("Close", "창 닫기"),
        ActionType::Launch => language.say("Launch", "앱 실행"),
        ActionType::Script => language.say("Call a script", "스크립트 호출"),
        ActionType::Run => language.say("Run a command", "명령 실행"),
    }
}

fn rows(subject: &Subject, language: Language) -> Vec<(String, String)> {
    let say = |english: &str, korean: &str| language.say(english, korean).to_owned();
    let target = subject.binding.target();
    let action = match (&subject.binding.action(), subject.detail()) {
        (Action::Key(chord), _) => language.say(format!("Press {chord}"), format!("{chord} 누르기")),
        (Action::Drag(_), _) => verb(ActionType::Drag, language).to_owned(),
        (action, Some(detail)) => format!("{}: {detail}", verb(action.action_type(), language)),
        (action, None) => verb(action.action_type(), language).to_owned(),
    };
    let role = role_name(target.role().as_str(), language);
    let label = if target.label().is_empty() { String::new() } else { quote(target.label()) };
    let number = if subject.choices.is_empty() { String::new() } else { format!("  #{}", subject.number) };
    let text = match (&subject.binding.action(), subject.text()) {
        (_, Some(text)) => typed_text(&text, language),
        (Action::TypeText(_) | Action::SetValue(_), None) => {
            say("(hidden, as it is a password)", "(비밀번호이므로 표시하지 않음)")
        }
        _ => String::new(),
    };
    let risks: Vec<&str> = subject.binding.risks().iter().map(|risk| risk_words(*risk, language)).collect();
    let title =
        subject.binding.window().map(|window| format!(" · {}", quote(&window.title))).unwrap_or_default();
    let Pointing { at, via, to_at, held, .. } = subject.pointing();
    let points: Vec<String> = at.iter().chain(&via).chain(&to_at).map(ToString::to_string).collect();
    let rows = [
        (say("Changed", "바뀐 점"), clip(subject.changed.as_deref().unwrap_or_default(), 160)),
        (say("Action", "동작"), action),
        (say("Text", "내용"), text),
        (say("Control", "대상"), format!("{label} {role}{number}").trim().to_owned()),
        (say("Point", "위치"), clip(&points.join(" → "), 160)),
        (say("Holding", "누른 키"), held.names()),
        (say("Context", "맥락"), clip(&subject.binding.context(), 160)),
        (say("Applies to", "적용 대상"), clip(&applies_to(subject, language), 160)),
        (say("To", "놓을 곳"), subject.binding.destination().and(subject.detail()).unwrap_or_default()),
        (say("App", "앱"), format!("{}{title}", clip(&plain(&subject.binding.app().name), 40))),
        (say("Risk", "위험"), risks.join(", ")),
    ];
    rows.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

pub(super) fn applies_to(subject: &Subject, language: Language) -> String {
    let group = |(kind, names): (Operand, Vec<String>)| {
        let heading = match kind {
            Operand::Selected => language.say("selected ", "선택됨 "),
            Operand::Ticked => language.say("ticked ", "체크됨 "),
            Operand::Filled => "",
        };
        format!("{heading}{}", names.join(", "))
    };
    let groups = subject.binding.contents().map(|contents| contents.summary()).unwrap_or_default();
    groups.into_iter().map(group).collect::<Vec<_>>().join(" · ")
}

fn typed_text(text: &str, language: Language) -> String {
    let shown: String = text.chars().take(TEXT_CHARS).collect();
    let rest = match text.chars().count().saturating_sub(TEXT_CHARS) {
        0 => String::new(),
        more => language.say(
            format!(" and {more} more characters; `foreclick approvals` shows them all"),
            format!(" 외 {more}자. 전체는 `foreclick approvals`로 확인하세요"),
        ),
    };
    format!("“{}”{rest}", spelled_out(&shown))
}

fn footer(prompt: &Prompt, language: Language) -> Vec<String> {
    let ApprovalSettings { keys, channels, .. } = &prompt.settings;
    let mut lines = Vec::new();
    let Hotkeys { approve, deny, stop, .. } = keys;
    let approves_by_key = prompt.approves_by_key();
    if channels.has(Channel::Keys) && !approves_by_key {
        lines.push(
            language
                .say(format!("{deny} denies · {stop} stops all"), format!("{deny} 거부 · {stop} 모두 중지")),
        );
    }
    if approves_by_key {
        let (english, korean) =
            if prompt.has_shown_all() { ("approves", "승인") } else { ("turns the page", "다음 쪽") };
        lines.push(language.say(
            format!("{approve} {english} · {deny} denies · {stop} stops all"),
            format!("{approve} {korean} · {deny} 거부 · {stop} 모두 중지"),
        ));
        if let Some(last @ 2..) = prompt.subject.as_ref().map(|subject| subject.choices.len().min(9)) {
            let digits = format!("{}1…{last}", keys.pick);
            lines.push(
                language.say(format!("{digits} picks another control"), format!("{digits} 다른 대상 선택")),
            );
        }
        let offer = prompt.subject.as_ref().map(|subject| subject.offer).unwrap_or_default();
        lines.extend(describe_offer(offer, &prompt.settings, language));
    }
    if channels.0 == [Channel::Console] || (channels.has(Channel::Console) && !prompt.keys_can_approve) {
        lines.push(
            language
                .say("Answer in the console: foreclick console", "콘솔에서 응답하세요: foreclick console")
                .to_owned(),
        );
    }
    let in_a_terminal = language.say("In a terminal", "터미널에서");
    if channels.has(Channel::Terminal) {
        lines.push(format!("{in_a_terminal}: foreclick approve {}", prompt.id));
    } else if channels.has(Channel::Code) && !prompt.has_shown_all() {
        lines.push(
            language
                .say("The code for a terminal is on the last page", "터미널용 코드는 마지막 쪽에 있습니다")
                .to_owned(),
        );
    } else if channels.has(Channel::Code) {
        lines.push(format!("{in_a_terminal}: foreclick approve --code {}", prompt.code.for_the_caption()));
    }
    lines
}

fn describe_offer(offer: Offer, settings: &ApprovalSettings, language: Language) -> Option<String> {
    let key = settings.keys.grant;
    let span = match settings.grant_secs.0 {
        seconds if seconds % 60 == 0 => format!("{}{}", seconds / 60, language.say(" min", "분")),
        seconds => format!("{seconds}{}", language.say(" s", "초")),
    };
    Some(match (offer.app, offer.control) {
        (false, false) => return None,
        (true, false) => language
            .say(format!("{key} allows this app for {span}"), format!("{key} 이 앱을 {span} 동안 허용")),
        (false, true) => language.say(
            format!("{key} approves this now and from now on"),
            format!("{key} 이번에도, 앞으로도 승인"),
        ),
        (true, true) => language.say(
            format!("{key} allows this app for {span}, and remembers this yes"),
            format!("{key} 이 앱을 {span} 동안 허용하고 이 승인을 기억"),
        ),
    })
}

pub(super) fn risk_words(risk: Risk, language: Language) -> &'static str {
    match risk {
        Risk::Deletes => language.say("may delete something", "삭제될 수 있음"),
        Risk::Sends => language.say("may send something", "전송될 수 있음"),
        Risk::Pays => language.say("may pay for something", "결제될 수 있음"),
        Risk::Commits => language.say("may be hard to undo", "되돌리기 어려울 수 있음"),
        Risk::Destructive => language.say("the app marks it as destructive", "앱이 위험한 동작으로 표시함"),
        Risk::Password => language.say("a password field", "비밀번호 입력란"),
        Risk::Terminal => language.say("can run any command", "어떤 명령이든 실행할 수 있음"),
        Risk::SystemChord => language.say("a system shortcut", "시스템 단축키"),
        Risk::Closes => language.say("may lose unsaved work", "저장하지 않은 내용이 사라질 수 있음"),
        Risk::Clipboard => {
            language.say("the clipboard may hold anything of yours", "클립보드에는 개인 정보가 있을 수 있음")
        }
        Risk::Unseen => language.say("the window's controls cannot be read", "창의 내용을 읽을 수 없음"),
    }
}

/// A role in words, from its name on the wire.
pub fn role_name(role: &str, language: Language) -> String {
    let korean = Role::from_name(role).and_then(korean_role);
    let english = || if role == Role::DockItem.as_str() { "app".to_owned() } else { role.replace('_', " ") };
    language.say(None, korean).map_or_else(english, Into::into)
}

fn korean_role(role: Role) -> Option<&'static str> {
    Some(match role {
        Role::Button | Role::ToggleButton => "버튼",
        Role::TextField | Role::SpinButton => "입력란",
        Role::CheckBox => "확인란",
        Role::RadioButton => "라디오 버튼",
        Role::ComboBox => "선택 상자",
        Role::MenuItem => "메뉴 항목",
        Role::ListItem | Role::TreeItem | Role::DockItem => "항목",
        Role::Link => "링크",
        Role::Tab => "탭",
        Role::Cell => "셀",
        Role::Slider => "슬라이더",
        Role::Text | Role::Heading => "텍스트",
        Role::Image => "이미지",
        Role::Canvas => "캔버스",
        Role::Terminal => "터미널",
        Role::Command => "명령",
        Role::Window => "창",
        Role::Dialog => "대화 상자",
        _ => return None,
    })
}
