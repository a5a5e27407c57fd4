//! A report's words, in English and Korean.

use foreclick_core::{
    Reason, Word,
    action::ActionType,
    config::Language,
    prompt::{role_name, verb},
};
use foreclick_proto::v1 as pb;

pub fn state(state: &str, language: Language) -> &'static str {
    match state {
        "running" => language.say("Still going", "진행 중"),
        "finished" => language.say("Finished", "완료"),
        "stopped" => language.say("Stopped", "중단됨"),
        _ => language.say("Cut off when Foreclick ended", "Foreclick이 종료되어 끊김"),
    }
}

pub fn action(step: &pb::RunStep, language: Language) -> &'static str {
    match step.action.as_str() {
        "plan" => language.say("Start the plan", "계획 시작"),
        "wait" => language.say("Wait for", "기다리기"),
        "wait_gone" => language.say("Wait for the end of", "사라질 때까지 기다리기"),
        "expect" => language.say("Check the value of", "값 확인"),
        "read" => language.say("Read", "값 읽기"),
        other => {
            ActionType::from_name(other).map_or(language.say("Act on", "동작"), |it| verb(it, language))
        }
    }
}

/// The control that was found, or else the words that it was looked for by.
pub fn control(step: &pb::RunStep, language: Language) -> String {
    let label = if step.label.is_empty() || step.role == "cell" { &step.instruction } else { &step.label };
    let quoted = if label.is_empty() { String::new() } else { format!("“{label}”") };
    format!("{quoted} {}", role_name(&step.role, language)).trim().to_owned()
}

pub fn value(step: &pb::RunStep, language: Language) -> String {
    match (step.role.as_str(), step.value.as_str()) {
        ("check_box" | "radio_button", "yes") => language.say("yes", "예"),
        ("check_box" | "radio_button", "no") => language.say("no", "아니요"),
        (_, value) => value,
    }
    .to_owned()
}

pub fn approver(approver: &str, language: Language) -> &'static str {
    match approver.split(':').next().unwrap_or_default() {
        "" => "",
        "rule" => language.say("A rule", "규칙"),
        "grant" => language.say("A grant", "허용"),
        "plan" => language.say("Your yes to the plan", "계획 승인"),
        "keys" => language.say("You, with the keys", "사용자(단축키)"),
        "console" => language.say("You, in the console", "사용자(콘솔)"),
        _ => language.say("You, at a terminal", "사용자(터미널)"),
    }
}

pub fn outcome(step: &pb::RunStep, language: Language) -> &'static str {
    match (step.outcome.as_str(), step.dispatched.as_str(), step.effect.as_str()) {
        ("approved", ..) => language.say("Started", "시작됨"),
        ("done", _, "" | "verified") => language.say("Done", "완료"),
        ("done", ..) => language.say("Sent; no effect was seen", "입력했으나 변화는 확인되지 않음"),
        _ if ["wait", "expect", "read"].contains(&step.action.as_str()) => language.say("Failed", "실패"),
        (_, "" | "none", _) if step.outcome != "unknown" => {
            language.say("Failed; no input was sent", "실패, 입력하지 않음")
        }
        (_, "complete", _) => language.say("Failed after its input", "입력 후 실패"),
        (_, "partial", _) => language.say("Failed; part of the input was sent", "실패, 일부만 입력됨"),
        _ => language.say("Not known whether the app has taken it", "앱에 반영되었는지 알 수 없음"),
    }
}

pub fn change(change: &pb::RunChange, language: Language) -> String {
    let pb::RunChange { kind, label, after } = change;
    match kind.as_str() {
        "window_closed" => language.say(format!("“{label}” closed"), format!("“{label}” 닫힘")),
        "appeared" if after.is_empty() => {
            language.say(format!("“{label}” appeared"), format!("“{label}” 나타남"))
        }
        "disappeared" => language.say(format!("“{label}” went"), format!("“{label}” 사라짐")),
        "state" => language.say(format!("“{label}” changed its state"), format!("“{label}” 상태 바뀜")),
        "label" | "title" => {
            language.say(format!("a text became “{after}”"), format!("텍스트가 바뀜: “{after}”"))
        }
        _ if after.is_empty() => language.say(format!("“{label}” was emptied"), format!("“{label}” 비워짐")),
        _ => format!("“{label}” → “{after}”"),
    }
}

/// What the reason means, for a reader who cannot use the English message beside it.
pub fn korean_cause(reason: &str) -> &'static str {
    use Reason::*;
    match Reason::from_name(reason) {
        Some(ApprovalDenied) => "사용자가 거부했습니다.",
        Some(ApprovalTimeout) => "제한 시간 안에 응답이 없었습니다.",
        Some(Stopped) => "사용자가 Foreclick을 중지했습니다.",
        Some(PersonInterrupted) => "사용자가 입력하거나 데스크톱을 넘겨받아 멈췄습니다.",
        Some(NotFound) => "창이나 앱을 찾지 못했습니다.",
        Some(NoMatch) => "대상을 찾지 못했습니다.",
        Some(Ambiguous) => "맞는 대상이 여러 개입니다.",
        Some(FocusDrift | SceneDrift) => "창이 그사이에 바뀌었습니다.",
        Some(CandidateInvalid) => "대상이 이 동작을 받을 수 없습니다.",
        Some(WaitTimeout) => "기다렸지만 조건이 충족되지 않았습니다.",
        Some(NoEffect) => "입력했지만 아무것도 바뀌지 않았습니다.",
        Some(ValueMismatch) => "앱의 값이 예상한 값과 다릅니다.",
        Some(BadRequest | LimitExceeded) => "계획이나 데이터에 문제가 있습니다.",
        Some(AppUnresponsive) => "앱이 응답하지 않습니다.",
        Some(WrongState | Busy | TicketInvalid) => "명령이 끊겼거나, 지금 상태에서는 이어서 할 수 없습니다.",
        Some(
            Unauthorized
            | ExecDisabled
            | ExecRemoteBindDisabled
            | OriginDenied
            | PolicyDenied
            | PrivacyDenied,
        ) => "설정에서 허용하지 않는 동작입니다.",
        _ => "Foreclick에 문제가 있습니다. `foreclick doctor`로 확인하세요.",
    }
}
