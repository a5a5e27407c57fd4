//! What a job's question says besides its steps.

use super::caption::risk_words;
use crate::{
    config::Language,
    job::Decision,
    risk::{FORESEEABLE, Risk},
    text::{clip, quote},
};

pub(crate) enum Fact {
    Data {
        name: String,
        rows: usize,
        left: usize,
    },
    /// Some of the cells of the row that comes first.
    Cells {
        row: u32,
        cells: Vec<String>,
        is_continued: bool,
    },
    Grave {
        step: usize,
        words: String,
        times: usize,
        risks: Vec<Risk>,
    },
    GoesOn {
        row: u32,
        step: usize,
    },
    Decided {
        row: u32,
        doubt: Option<usize>,
        decision: Decision,
    },
    ClosesAList,
    EnteredBefore {
        run: String,
    },
}

impl Fact {
    /// Its heading and its text. Steps count from 1 there.
    pub fn worded(self, language: Language) -> (String, String) {
        let named = |row: u32| match row {
            0 => language.say("the plan", "계획").to_owned(),
            _ => language.say(format!("row {row}"), format!("{row}행")),
        };
        let (heading, text) =
            match self {
                Self::Data { name, rows, left } => {
                    let count = match (rows, left) {
                        (1, 1) => language.say("1 row", "1행").to_owned(),
                        _ if rows == left => language.say(format!("{rows} rows"), format!("{rows}개 행")),
                        _ => language
                            .say(format!("{left} of its {rows} rows"), format!("{rows}개 행 중 {left}개")),
                    };
                    (language.say("Data", "데이터").to_owned(), format!("{}, {count}", quote(&name)))
                }
                Self::Cells { row, cells, is_continued } => {
                    let heading = match row {
                        _ if is_continued => String::new(),
                        0 => language.say("Values", "값").to_owned(),
                        _ => language.say(format!("Row {row}"), format!("{row}행")),
                    };
                    (heading, cells.join(" · "))
                }
                Self::Grave { step, words, times, risks } => {
                    let times = match times {
                        1 => language.say("once", "1회").to_owned(),
                        _ => language.say(format!("{times} times"), format!("{times}회")),
                    };
                    let risks: Vec<&str> = match risks == FORESEEABLE {
                        true => vec![language.say(
                            "may delete, send, pay or lose work",
                            "삭제, 전송, 결제되거나 작업이 사라질 수 있음",
                        )],
                        false => risks.iter().map(|risk| risk_words(*risk, language)).collect(),
                    };
                    let text = format!("{}. {}, {times}: {}", step + 1, clip(&words, 120), risks.join(", "));
                    (language.say("Risk", "위험").to_owned(), text)
                }
                Self::GoesOn { row, step } => {
                    let (row, step) = (named(row), step + 1);
                    let text =
                        language.say(format!("at step {step} of {row}"), format!("{row}의 {step}단계부터"));
                    (language.say("Goes on", "재개").to_owned(), text)
                }
                Self::Decided { row, doubt, decision } => {
                    let (row, step) = (named(row), doubt.unwrap_or_default() + 1);
                    let text = match decision {
                        Decision::Landed => language.say(
                            format!("step {step} of {row} reached the app, and is not repeated"),
                            format!("{row}의 {step}단계는 앱에 반영되었으므로 반복하지 않음"),
                        ),
                        Decision::NotLanded => language.say(
                            format!("step {step} of {row} did not reach the app, and is done again"),
                            format!("{row}의 {step}단계는 앱에 반영되지 않았으므로 다시 실행"),
                        ),
                        Decision::RedoRow => language.say(
                            format!("{row} is not in the app, and starts again"),
                            format!("{row}: 앱에 없으므로 처음부터 다시 입력"),
                        ),
                        Decision::NextRow => language
                            .say(format!("{row} is left to you"), format!("{row}: 사용자가 직접 처리")),
                    };
                    (language.say("You say", "판단").to_owned(), text)
                }
                Self::ClosesAList => {
                    let text = language
                        .say("Esc closes the list that was left open", "열린 채 남은 목록을 Esc로 닫음");
                    (language.say("First", "먼저").to_owned(), text.to_owned())
                }
                Self::EnteredBefore { run } => {
                    let text = language.say(
                        format!("the run {run} has entered these same rows, or some of them"),
                        format!("실행 {run}에서 같은 행의 전부 또는 일부를 이미 입력함"),
                    );
                    (language.say("Again", "중복").to_owned(), text)
                }
            };
        (heading, text)
    }
}
