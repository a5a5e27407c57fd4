//! The service for jobs. It puts a request together with what is stored, and calls the core once.

mod request;

use std::sync::Arc;

use foreclick_core::{
    Reason, Result,
    call::{Caller, LOCAL_CLIENT},
    console,
    desktops::Destination,
    gate::{Gate, JobRequest, JobUpdate},
    job::{Decision, RowResult},
    runs::still_going,
    text::{parse_word, quote},
};
use foreclick_proto::v1::{self as pb, job_service_server::JobService, run_job_response::Update};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tonic::Request;

use crate::{
    Daemon,
    automation::{parsed, parsed_action, questions},
    guard::{destination, open},
    journal::{About, Stored},
    requests::required,
    updates::{self, Streamed},
    wire::{self, Reply, reply, status},
};

pub fn row_result(columns: &[String], RowResult { number, is_done, values }: RowResult) -> pb::RowResult {
    let value = |column: &String| {
        values.iter().find(|(own, _)| own == column).map(|(_, it)| it.clone()).unwrap_or_default()
    };
    pb::RowResult { number, done: is_done, values: columns.iter().map(value).collect() }
}

impl Daemon {
    /// A client knows only its own runs. The person, at a terminal or in the console, knows them all.
    async fn stored_job(&self, caller: &Caller, id: &str) -> Result<Stored> {
        let id = id.trim().to_ascii_lowercase();
        let id = if id == "last" { self.journals.newest_id().await?.unwrap_or(id) } else { id };
        let is_theirs =
            |it: &Stored| [&it.about.client, LOCAL_CLIENT, console::CLIENT].contains(&&*caller.client);
        let stored =
            self.journals.of_runs(vec![id.clone()]).await?.pop().filter(is_theirs).ok_or_else(|| {
                let hint =
                    "Only a plan of version 2 that has been approved can be resumed. See `foreclick runs`.";
                Reason::NotFound.error(format!("no job has the run {}", quote(&id)), hint)
            })?;
        if self.desktops.main.runs().is_going(&id) {
            return Err(still_going(&id));
        }
        Ok(stored)
    }

    /// The stored job, or the corrected one if that can take its place.
    async fn job_to_resume(
        &self,
        caller: &Caller,
        stored: &Stored,
        corrected: Option<pb::Job>,
        decision: Option<Decision>,
    ) -> Result<pb::Job> {
        let Some(mut job) = self.journals.job(stored.run_id.clone()).await? else {
            let why = if stored.progress.row < stored.about.rows {
                "stopped more than 30 days ago"
            } else {
                "has finished"
            };
            return Err(Reason::WrongState
                .error(format!("the run {} {why}", stored.run_id), "See `foreclick runs show`."));
        };
        // Another client must not choose a file for this one to write.
        job.results_file.take_if(|_| stored.about.client != caller.client);
        let Some(corrected) = corrected else { return Ok(job) };
        request::check_goes_on(&job, &corrected, &stored.progress, decision)?;
        Ok(pb::Job { results_file: corrected.results_file.or(job.results_file), ..corrected })
    }

    /// The earlier run that has entered the same rows. If that is unfinished, starting anew is most likely a mistake.
    async fn entered_before(&self, first_row: &str, again: bool) -> Result<Option<String>> {
        if first_row.is_empty() {
            return Ok(None);
        }
        let Some(earlier) = self.journals.with_first_row(first_row.to_owned()).await? else {
            return Ok(None);
        };
        let Stored { run_id, about, progress, is_resumable, .. } = earlier;
        if is_resumable && !again {
            return Err(Reason::WrongState.error(
                format!(
                    "the run {run_id} has begun on these rows, and has ended {} of its {}",
                    progress.row, about.rows
                ),
                format!("To go on from there, add --resume {run_id}. To enter them all anew, add --again."),
            ));
        }
        Ok(Some(run_id))
    }

    async fn check_is_not_replaced(&self, run_id: &str, first_row: &str) -> Result<()> {
        match self.journals.with_first_row(first_row.to_owned()).await? {
            Some(later) if !first_row.is_empty() && *later.run_id > *run_id => Err(Reason::WrongState.error(
                format!("the later run {} has taken these rows over", later.run_id),
                "Resume that one, if it is unfinished.",
            )),
            _ => Ok(()),
        }
    }

    async fn job_request(
        &self,
        gate: &Gate,
        caller: &Caller,
        request: pb::RunJobRequest,
        stored: Option<Stored>,
    ) -> Result<(JobRequest, pb::JobStarted)> {
        let decision = request.decision.as_deref().map(|it| parse_word("decision", it)).transpose()?;
        let job = match &stored {
            Some(stored) => self.job_to_resume(caller, stored, request.job, decision).await?,
            None if decision.is_some() => {
                return Err(Reason::BadRequest
                    .error("a decision is for a run that is resumed", "Give that run's id."));
            }
            None => required("job", request.job)?,
        };
        let first_row = request::first_row_digest(&job);
        let (run_id, entered_before) = match &stored {
            Some(stored) => {
                self.check_is_not_replaced(&stored.run_id, &first_row).await?;
                (stored.run_id.clone(), None)
            }
            None => (gate.runs().new_id(), self.entered_before(&first_row, request.again).await?),
        };
        let about = About {
            client: stored.as_ref().map_or(&caller.client, |it| &it.about.client).clone(),
            desktop: gate.desktop().to_string(),
            name: job.name.clone(),
            data_name: job.data_name.clone(),
            rows: job.rows.len(),
            result_columns: request::result_columns(&job),
        };
        let earlier = self.journals.results(run_id.clone()).await?.into_iter();
        let started = pb::JobStarted {
            run_id: run_id.clone(),
            name: job.name.clone(),
            rows: job.rows.len() as u32,
            earlier: earlier.map(|result| row_result(&about.result_columns, result)).collect(),
            result_columns: about.result_columns.clone(),
            results_file: job.results_file.clone(),
        };
        let revision = stored.as_ref().map_or(0, |it| it.revision);
        let journal = Arc::new(self.journals.journal(run_id.clone(), about, first_row, &job, revision));
        let (job, stopped_at) = (request::read(job)?, stored.map(|it| it.progress));
        Ok((JobRequest { job, run_id, journal, stopped_at, decision, entered_before }, started))
    }
}

#[tonic::async_trait]
impl JobService for Daemon {
    type RunJobStream = Streamed<pb::RunJobResponse>;

    async fn run_job(&self, request: Request<pb::RunJobRequest>) -> Reply<Self::RunJobStream> {
        let mut to = destination(&request)?;
        let (caller, request) = open(request)?;
        let mut stored = None;
        if let Some(id) = &request.resume_id {
            let found =
                parsed_action(&self.desktops.main, &caller, self.stored_job(&caller, id).await).await?;
            to = Destination { named: Some(found.about.desktop.clone()), ..to };
            stored = Some(found);
        }
        let gate = self.desktops.gate(&caller, &to).await.map_err(status)?;
        let (request, started) =
            parsed_action(&gate, &caller, self.job_request(&gate, &caller, request, stored).await).await?;
        let (asked, waiting) = questions();
        let (sender, mut progress) = mpsc::unbounded_channel();
        let progress =
            stream::poll_fn(move |context| progress.poll_recv(context)).map(move |update| match update {
                JobUpdate::Started => Update::Started(started.clone()),
                JobUpdate::Step(number, step) => Update::Ran(Box::new(wire::step(number, step))),
                JobUpdate::Row(result) => Update::Row(row_result(&started.result_columns, result)),
            });
        let so_far = stream::select(progress, waiting.map(Update::Waiting))
            .map(|update| pb::RunJobResponse { update: Some(update) });
        reply(Ok(updates::of(so_far, async move {
            gate.run_job(&caller, request, asked, sender).await.map(|()| None)
        })))
    }

    async fn check_job(&self, request: Request<pb::CheckJobRequest>) -> Reply<pb::CheckJobResponse> {
        let (gate, caller, pb::CheckJobRequest { job }) = self.enter(request).await?;
        let request = pb::RunJobRequest { job, again: true, ..Default::default() };
        let (request, _) =
            parsed(&gate, &caller, self.job_request(&gate, &caller, request, None).await).await?;
        let rehearsal = gate.rehearse_job(&caller, request).await.map_err(status)?;
        let steps = rehearsal.steps.into_iter();
        reply(Ok(pb::CheckJobResponse {
            summary: rehearsal.summary.into(),
            facts: wire::facts(rehearsal.facts),
            steps: steps
                .map(|(step, control)| pb::CheckedStep {
                    description: step.into(),
                    control: control.map(Into::into),
                })
                .collect(),
            problems: rehearsal.problems.into_iter().map(wire::error).collect(),
        }))
    }
}
