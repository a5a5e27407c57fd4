//! A run as one page of HTML. It has no script and loads nothing, and all that is not its own words is escaped.

use base64::{Engine, engine::general_purpose::STANDARD};
use foreclick_core::{config::Language, text::spelled_out};
use foreclick_proto::v1 as pb;
use jiff::{Timestamp, tz::TimeZone};

use super::words;

/// With the steps, the page must fit in one reply. Later pictures are left out.
const MAX_PICTURE_BYTES: usize = 16 << 20;

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub struct Page {
    pub language: Language,
    pub zone: TimeZone,
}

fn escaped(text: &str) -> String {
    spelled_out(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Set apart, so that its direction cannot reorder what is around it.
fn text(text: &str) -> String {
    format!("<bdi>{}</bdi>", escaped(text))
}

fn cells(tag: &str, cells: impl IntoIterator<Item = String>) -> String {
    format!(
        "<tr>{}</tr>\n",
        cells.into_iter().map(|cell| format!("<{tag}>{cell}</{tag}>")).collect::<String>()
    )
}

fn has_failed(step: &pb::RunStep) -> bool {
    !matches!(step.outcome.as_str(), "done" | "approved")
}

impl Page {
    fn say(&self, english: &str, korean: &str) -> String {
        self.language.say(english, korean).to_owned()
    }

    fn time(&self, at: &str, format: &str) -> String {
        let local = at
            .parse::<Timestamp>()
            .map(|at| at.to_zoned_datetime(self.zone.clone()).strftime(format).to_string());
        format!("<time datetime=\"{}\">{}</time>", escaped(at), escaped(&local.unwrap_or_default()))
    }

    fn row_name(&self, row: u32) -> String {
        self.language.say(format!("Row {row}"), format!("{row}행"))
    }

    fn cause(&self, reason: &str, message: &str) -> String {
        let english = format!("{} ({})", text(message), escaped(reason));
        self.language.say(
            english.clone(),
            format!("{}<small lang=\"en\">{english}</small>", words::korean_cause(reason)),
        )
    }

    fn overview(&self, run: &pb::Run, results: &[pb::RowResult]) -> String {
        const WHOLE: &str = "%Y-%m-%d %H:%M:%S %Z";
        let place = run.row.map(|row| self.row_name(row)).into_iter();
        let place: Vec<String> = place
            .chain(run.step.map(|it| self.language.say(format!("step {it}"), format!("{it}단계"))))
            .collect();
        let left: Vec<String> =
            results.iter().filter(|it| !it.done).map(|it| self.row_name(it.number)).collect();
        let (done, rows) = (run.rows_ended as usize - left.len().min(run.rows_ended as usize), run.rows);
        let doubt = self.say(
            "It is not known whether the app has taken that step.",
            "그 단계가 앱에 반영되었는지 알 수 없습니다.",
        );
        let facts = [
            (("Outcome", "결과"), Some(words::state(&run.state, self.language).to_owned())),
            (("Stopped at", "중단 위치"), (!place.is_empty()).then(|| place.join(", "))),
            (
                ("Why", "이유"),
                (!run.reason.is_empty())
                    .then(|| format!("<span class=\"bad\">{}</span>", self.cause(&run.reason, &run.message))),
            ),
            (("In doubt", "확인 필요"), run.in_doubt.then_some(doubt)),
            (("Data", "데이터"), run.data_name.as_deref().map(text)),
            (("Rows done", "완료한 행"), run.data_name.as_ref().map(|_| format!("{done} / {rows}"))),
            (("Left to you", "직접 처리할 행"), (!left.is_empty()).then(|| left.join(", "))),
            (
                ("To go on", "이어서 하려면"),
                run.resumable.then(|| format!("<code>foreclick runs resume {}</code>", escaped(&run.run_id))),
            ),
            (("Client", "클라이언트"), Some(text(&run.client))),
            (("Desktop", "데스크톱"), (!run.desktop.is_empty()).then(|| text(&run.desktop))),
            (("Started", "시작"), Some(self.time(&run.started_at, WHOLE))),
            (("Last record", "마지막 기록"), Some(self.time(&run.updated_at, WHOLE))),
        ];
        let line = |((english, korean), value): ((&str, &str), Option<String>)| {
            Some(format!("<dt>{}</dt><dd>{}</dd>\n", self.say(english, korean), value?))
        };
        format!("<dl>\n{}</dl>\n", facts.into_iter().filter_map(line).collect::<String>())
    }

    fn step(&self, step: &pb::RunStep, picture: Option<Vec<u8>>) -> String {
        let language = self.language;
        let mut what = format!("{} {}", words::action(step, language), text(&words::control(step, language)));
        if step.withheld {
            what += &self.say(": (text not recorded)", ": (내용은 기록하지 않음)");
        } else if !step.argument.is_empty() {
            what += &format!(": <b>{}</b>", text(&step.argument));
        }
        what += &format!("<small>{}</small>", text(&step.app));
        if let Some(png) = picture {
            let before = self.say("Before the step", "실행 전");
            what += &format!(
                "<img alt=\"\" src=\"data:image/png;base64,{}\"><small>{before}</small>",
                STANDARD.encode(png)
            );
        }
        let mut result = words::outcome(step, language).to_owned();
        if has_failed(step) {
            let cause =
                if step.reason.is_empty() { String::new() } else { self.cause(&step.reason, &step.message) };
            result = format!("<span class=\"bad\">{result}<br>{cause}</span>");
        } else if !step.value.is_empty() {
            result +=
                &format!(" · {} <b>{}</b>", self.say("value", "값"), text(&words::value(step, language)));
        }
        let opened = step
            .opened
            .iter()
            .map(|title| language.say(format!("“{title}” opened"), format!("“{title}” 열림")));
        let only_tells_the_value = |it: &&pb::RunChange| !step.value.is_empty() && it.label == step.label;
        let changes = step
            .changes
            .iter()
            .filter(|it| !only_tells_the_value(it))
            .map(|change| words::change(change, language));
        let more = (step.more_changes > 0).then(|| {
            language.say(format!("{} more", step.more_changes), format!("외 {}건", step.more_changes))
        });
        result += &format!(
            "<small>{}</small>",
            opened.chain(changes).chain(more).map(|it| text(&it)).collect::<Vec<_>>().join(" · ")
        );
        let approver = match step.approver.as_str() {
            "" if step.outcome == "approved" => self.say("Rules or grants", "규칙 또는 허용"),
            approver => words::approver(approver, language).to_owned(),
        };
        cells(
            "td",
            [
                step.step.map(|it| it.to_string()).unwrap_or_default(),
                self.time(&step.at, "%H:%M:%S"),
                what,
                approver,
                result,
            ],
        )
    }

    /// `picture_of` gives the PNG of a session's target, if one was kept.
    pub fn write(&self, shown: &pb::GetRunResponse, picture_of: impl Fn(&str) -> Option<Vec<u8>>) -> String {
        let run = shown.run.clone().unwrap_or_default();
        let title = format!("{} · {} {}", escaped(&run.name), self.say("run", "실행"), escaped(&run.run_id));
        let mut page = format!(
            "<!doctype html>\n<html lang=\"{}\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n<title>{title}</title>\n<style>{}</style>\n<h1>{title}</h1>\n",
            self.language,
            include_str!("report.css"),
        );
        page += &self.overview(&run, &shown.results);
        page += &format!("<h2>{}</h2>\n", self.say("Steps", "단계"));
        if shown.has_earlier_steps {
            page += &self.say(
                "<p>Earlier steps are in <code>foreclick audit</code>.</p>",
                "<p>이전 단계는 <code>foreclick audit</code>에 있습니다.</p>",
            );
        }
        let headings = [
            ("Step", "단계"),
            ("Time", "시각"),
            ("What", "동작"),
            ("Approved by", "승인"),
            ("Result", "결과"),
        ];
        let headings = cells("th", headings.map(|(english, korean)| self.say(english, korean)));
        let mut room = MAX_PICTURE_BYTES;
        for steps in shown.steps.chunk_by(|one, next| one.row == next.row) {
            let mut table = format!("<table class=\"steps\">{headings}");
            for step in steps {
                let picture = picture_of(&step.session_id).filter(|png| png.len() <= room);
                room -= picture.as_ref().map_or(0, Vec::len);
                table += &self.step(step, picture);
            }
            table += "</table>\n";
            let Some(row) = steps[0].row else {
                page += &table;
                continue;
            };
            let last = &steps[steps.len() - 1];
            let first_value = steps
                .iter()
                .map(|it| &it.value)
                .find(|it| !it.is_empty())
                .map(|it| text(it))
                .unwrap_or_default();
            let is_done = shown.results.iter().any(|it| it.number == row && it.done);
            let (open, class, note) = match has_failed(last) {
                true if is_done => {
                    ("", "", self.say(" · stopped, and finished later", " · 중단 후 나중에 완료"))
                }
                true => (" open", " class=\"bad\"", String::new()),
                false => ("", "", String::new()),
            };
            page += &format!(
                "<details{open}><summary{class}>{} · {first_value}{note}</summary>\n{table}</details>\n",
                self.row_name(row)
            );
        }
        if !shown.result_columns.is_empty() {
            page += &format!("<h2>{}</h2>\n<table>", self.say("Values read", "읽은 값"));
            page += &cells(
                "th",
                [self.say("Row", "행")].into_iter().chain(shown.result_columns.iter().map(|it| text(it))),
            );
            for result in &shown.results {
                page += &cells(
                    "td",
                    [result.number.to_string()].into_iter().chain(result.values.iter().map(|it| text(it))),
                );
            }
            page += "</table>\n";
        }
        page + "</html>\n"
    }
}
