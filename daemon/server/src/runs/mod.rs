//! Runs, as the audit record and the jobs' journal tell them.

mod report;
mod steps;
mod words;

use foreclick_core::{
    Reason, Result, Word,
    audit::AuditEvent,
    config::Language,
    text::{parse_word, quote},
    within,
};
use foreclick_proto::v1 as pb;
use jiff::tz::TimeZone;

use crate::{
    Daemon,
    audit::{RunRecords, pictures},
    jobs::row_result,
    journal::Stored,
};

const MAX_STEPS: u32 = 100_000;

fn time_zone(name: Option<&str>) -> Result<TimeZone> {
    let Some(name) =
        name.map(|it| it.trim_start_matches(':')).filter(|it| !it.is_empty() && !it.starts_with('/'))
    else {
        return Ok(TimeZone::system());
    };
    TimeZone::get(name).or_else(|_| TimeZone::posix(name)).map_err(|_| {
        Reason::BadRequest
            .error(format!("{} is not a time zone", quote(name)), "Set TZ to one such as Asia/Seoul.")
    })
}

impl Daemon {
    fn describe_run(&self, RunRecords { first, last }: RunRecords, job: Option<&Stored>) -> pb::Run {
        let (began, latest) = (first.entry, last.entry);
        let has_ended = latest.event == AuditEvent::RunEnded.as_str();
        let is_a_plan = has_ended || began.event == AuditEvent::Plan.as_str() || !began.step.is_empty();
        let state = match (self.desktops.main.runs().is_going(&began.run), has_ended) {
            (true, _) => "running",
            _ if job.is_some_and(|it| it.progress.row >= it.about.rows) => "finished",
            (_, true) if !latest.reason.is_empty() => "stopped",
            (_, false) if is_a_plan => "interrupted",
            _ => "finished",
        };
        let mut run = pb::Run {
            run_id: began.run,
            kind: if job.is_some() {
                "job"
            } else if is_a_plan {
                "plan"
            } else {
                "actions"
            }
            .to_owned(),
            client: began.client,
            desktop: began.desktop,
            name: if is_a_plan && !began.instruction.is_empty() { began.instruction } else { began.app },
            started_at: first.at.to_string(),
            updated_at: last.at.to_string(),
            state: state.to_owned(),
            ..pb::Run::default()
        };
        if matches!(state, "stopped" | "interrupted") {
            (run.row, run.step) = (latest.row.parse().ok(), latest.step.parse().ok());
        }
        if state == "stopped" {
            (run.reason, run.message) = (latest.reason, latest.detail);
        }
        if let Some(Stored { about, progress, is_resumable, .. }) = job {
            (run.rows, run.rows_ended) = (about.rows as u32, progress.row as u32);
            (run.name, run.data_name) = (about.name.clone(), about.data_name.clone());
            run.resumable = *is_resumable && state != "running";
            if let Some(step) = progress.doubt.filter(|_| run.resumable) {
                (run.in_doubt, run.step) = (true, Some(step as u32 + 1));
            }
        }
        run
    }

    pub async fn runs(
        &self,
        pb::ListRunsRequest { limit, cursor }: pb::ListRunsRequest,
    ) -> Result<pb::ListRunsResponse> {
        let limit = within("limit", limit, 1..=1_000, 20)?;
        let mut found = self.audit.runs(cursor, limit + 1).await?;
        let has_more = found.drain((limit as usize).min(found.len())..).count() > 0;
        let jobs = self.journals.of_runs(found.iter().map(|it| it.first.entry.run.clone()).collect()).await?;
        let describe = |records: RunRecords| {
            let job = jobs.iter().find(|job| job.run_id == records.first.entry.run);
            self.describe_run(records, job)
        };
        let runs: Vec<pb::Run> = found.into_iter().map(describe).collect();
        Ok(pb::ListRunsResponse {
            next_cursor: runs.last().filter(|_| has_more).map(|it| it.run_id.clone()),
            runs,
        })
    }

    /// `last` stands for the newest.
    pub async fn run_id(&self, given: &str) -> Result<String> {
        let given = given.trim().to_ascii_lowercase();
        let newest = if given == "last" { self.audit.runs(None, 1).await?.pop() } else { None };
        Ok(newest.map_or(given, |it| it.first.entry.run))
    }

    pub async fn run_with_steps(&self, request: pb::GetRunRequest) -> Result<pb::GetRunResponse> {
        let id = self.run_id(&request.run_id).await?;
        let records = self.audit.run(id.clone()).await?.filter(|_| !id.is_empty()).ok_or_else(|| {
            Reason::NotFound
                .error(format!("there is no run {}", quote(&id)), "Take an id from `foreclick runs`.")
        })?;
        let job = self.journals.of_runs(vec![id.clone()]).await?.pop();
        let run = self.describe_run(records, job.as_ref());
        let limit = within("latest", request.latest, 0..=MAX_STEPS, MAX_STEPS)? as usize;
        let gathered =
            self.audit.fold_run(id.clone(), steps::Steps::up_to(limit), steps::Steps::take).await?;
        let (steps, has_earlier_steps) = gathered.in_order(&run);
        let result_columns = job.map(|it| it.about.result_columns).unwrap_or_default();
        let results =
            self.journals.results(id).await?.into_iter().map(|it| row_result(&result_columns, it)).collect();
        Ok(pb::GetRunResponse { run: Some(run), steps, has_earlier_steps, result_columns, results })
    }

    pub async fn report(
        &self,
        pb::GetRunReportRequest { run_id, language, time_zone: zone }: pb::GetRunReportRequest,
    ) -> Result<String> {
        let language = language.as_deref().map(|it| parse_word::<Language>("language", it)).transpose()?;
        let page = report::Page {
            language: language.unwrap_or_else(|| self.desktops.main.language()),
            zone: time_zone(zone.as_deref())?,
        };
        let shown = self.run_with_steps(pb::GetRunRequest { run_id, latest: None }).await?;
        let folder = self.home.state_dir.clone();
        let written = move || page.write(&shown, |session_id| pictures::read(&folder, session_id));
        tokio::task::spawn_blocking(written).await.map_err(foreclick_core::Error::internal)
    }
}
