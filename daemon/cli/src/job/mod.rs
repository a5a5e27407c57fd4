//! Jobs: plans of version 2, run for each row of a sheet, and resumed.

mod data;
mod results;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use clap::Args;
use foreclick_proto::{
    Reason,
    home::file_error,
    v1::{self as pb, Error, run_job_response::Update},
};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

pub use self::{
    data::{Data, assemble, columns_of},
    results::ResultsFile,
};
use crate::{
    Cli, Result,
    output::{note, print_json, print_lines},
    plan,
    plan_file::Plan,
    question,
};

#[derive(Args)]
pub struct GoingOn {
    /// Write what `read` steps find to this CSV file [default: PLAN-RUN.csv]
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// When resuming: the app has taken the step that is in doubt
    #[arg(long, group = "decision")]
    landed: bool,
    /// When resuming: it has not, so do that step again
    #[arg(long, group = "decision")]
    not_landed: bool,
    /// When resuming: the app has nothing of the row that it stopped in, so start that again
    #[arg(long, group = "decision")]
    redo_row: bool,
    /// When resuming: leave that row to you, and go on with the next
    #[arg(long, group = "decision")]
    next_row: bool,
}

impl GoingOn {
    fn decision(&self) -> Option<String> {
        let given = [
            ("landed", self.landed),
            ("not_landed", self.not_landed),
            ("redo_row", self.redo_row),
            ("next_row", self.next_row),
        ];
        given.into_iter().find(|(_, is_given)| *is_given).map(|(name, _)| name.to_owned())
    }

    pub fn is_given(&self) -> bool {
        self.results.is_some() || self.decision().is_some()
    }
}

/// Found out before the job starts, and without changing the file.
fn check_can_write(file: &Path, inputs: &[&Path]) -> Result<()> {
    let real = fs::canonicalize(file).ok();
    if real.is_some() && inputs.iter().any(|input| fs::canonicalize(input).ok() == real) {
        let cause = format!("the results would overwrite {}", file.display());
        return Err(Error::new(Reason::BadRequest, cause, "Give --results another file."));
    }
    fs::File::options()
        .append(true)
        .create(true)
        .open(file)
        .map_err(|error| file_error("write", file, &error))?;
    if real.is_none() {
        let _ = fs::remove_file(file);
    }
    Ok(())
}

pub async fn start(cli: &Cli, plan: &Plan, options: &plan::Options) -> Result<ExitCode> {
    let file = &options.file;
    if plan.version < 2 && options.is_for_a_job() {
        let cause =
            format!("{} is a plan of version 1, which takes no data and cannot be resumed", file.display());
        return Err(Error::new(Reason::BadRequest, cause, "Write `version = 2` at its top."));
    }
    let mut job = assemble(plan, file, &options.data)?;
    if let Some(results) = &options.going_on.results {
        check_can_write(results, &[file, options.data.rows.as_ref().unwrap_or(file)])?;
        job.results_file = std::path::absolute(results).ok().and_then(|it| it.to_str().map(str::to_owned));
    }
    let placed = |error| plan::placed(error, plan, file);
    if options.dry_run {
        return dry_run(cli, job, placed).await;
    }
    let request = pb::RunJobRequest {
        job: Some(job),
        again: options.again,
        resume_id: options.resume.clone(),
        decision: options.going_on.decision(),
    };
    show(cli, request, options.going_on.results.clone(), placed).await
}

pub async fn resume(cli: &Cli, id: String, going_on: GoingOn) -> Result<ExitCode> {
    going_on.results.iter().try_for_each(|results| check_can_write(results, &[]))?;
    let request =
        pb::RunJobRequest { resume_id: Some(id), decision: going_on.decision(), ..Default::default() };
    let placed = |error: Error| match error.step {
        Some(step) => Error { message: format!("step {step}: {}", error.message), ..error },
        None => error,
    };
    show(cli, request, going_on.results, placed).await
}

async fn dry_run(cli: &Cli, job: pb::Job, placed: impl Fn(Error) -> Error) -> Result<ExitCode> {
    let checked = cli.jobs().await?.check_job(pb::CheckJobRequest { job: Some(job) }).await;
    let mut checked = checked.map_err(|status| placed(status.into()))?.into_inner();
    checked.problems = checked.problems.into_iter().map(placed).collect();
    cli.output.print(&checked, |checked| {
        let mut lines = vec![checked.summary.clone()];
        lines.extend(checked.facts.iter().map(|fact| format!("  {:8} {}", fact.heading, fact.text)));
        for (step, number) in checked.steps.iter().zip(1..) {
            let control = step.control.as_deref().map(|control| format!("  → {control}")).unwrap_or_default();
            lines.push(format!("  {:8} {}{control}", format!("{number}."), step.description));
        }
        if checked.steps.iter().any(|step| step.control.is_none()) {
            lines.push("A step without an arrow has no control on the first screen, and is checked only when it runs.".to_owned());
        }
        lines.extend(checked.problems.iter().flat_map(|it| [format!("problem: {}", it.message), format!("hint: {}", it.hint)]));
        lines.push("Nothing was sent.".to_owned());
        lines
    });
    Ok(checked.problems.first().map_or(ExitCode::SUCCESS, |first| first.class().exit_code().into()))
}

/// Hands each update on, until the job ends. An error from `take` stops it.
pub async fn follow(
    cli: &Cli,
    request: pb::RunJobRequest,
    mut take: impl FnMut(Update) -> Result<()>,
) -> Result<()> {
    let mut updates = cli.jobs().await?.run_job(request).await?.into_inner();
    while let Some(message) = updates.message().await.map_err(|status| Error::from(status).while_acting())? {
        message.update.map_or(Ok(()), &mut take)?;
    }
    Ok(())
}

/// What has been told of a job so far.
#[derive(Default)]
struct Told {
    started: Option<pb::JobStarted>,
    steps: Vec<pb::StepResult>,
    rows: Vec<pb::RowResult>,
    results: Option<ResultsFile>,
    bar: Option<ProgressBar>,
}

impl Told {
    fn begin(&mut self, cli: &Cli, mut started: pb::JobStarted, results: Option<&Path>) -> Result<()> {
        self.rows = std::mem::take(&mut started.earlier);
        let started = self.started.insert(started);
        let chosen = results.map(Path::to_owned).or(started.results_file.clone().map(Into::into));
        // The name comes from whoever started the run.
        let stem = started
            .name
            .trim_end_matches(".toml")
            .replace(|it: char| !it.is_alphanumeric() && it != '-', "_");
        let usual = (started.rows > 1 && !started.result_columns.is_empty())
            .then(|| format!("{stem}-{}.csv", started.run_id).into());
        self.results = chosen
            .or(usual)
            .map(|path: PathBuf| ResultsFile::create(&path, &started.result_columns, &self.rows))
            .transpose()?;
        if started.rows > 1 && !cli.output.json {
            note(&format!(
                "This is the run {0}. If it is cut off, `foreclick runs resume {0}` goes on.",
                started.run_id
            ));
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {eta} left")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar =
                ProgressBar::new(started.rows.into()).with_style(style).with_position(self.rows.len() as u64);
            bar.reset_eta();
            bar.enable_steady_tick(Duration::from_millis(500));
            self.bar = Some(bar);
        }
        Ok(())
    }

    fn ask(&self, approval: &pb::Approval) {
        let tell = || {
            question::tell(approval);
            let always_asks = |risk: &String| {
                ["password", "terminal", "system_chord", "unseen", "clipboard"].contains(&risk.as_str())
            };
            if self.started.is_some() && !approval.risks.is_empty() && !approval.risks.iter().any(always_asks)
            {
                note("The job's question did not show this risk. With `risky = true` in the step, it would.");
            }
        };
        self.bar.as_ref().map_or_else(tell, |bar| bar.suspend(tell));
    }

    fn summary(&self, started: &pb::JobStarted) -> Vec<String> {
        let left: Vec<String> =
            self.rows.iter().filter(|it| !it.done).map(|it| it.number.to_string()).collect();
        let mut lines = vec![match started.rows {
            1 => format!("Steps that ran: {}, in the run {}.", self.steps.len(), started.run_id),
            rows => format!(
                "{} of {rows} rows are done, in the run {}.",
                self.rows.len() - left.len(),
                started.run_id
            ),
        }];
        lines.extend((!left.is_empty()).then(|| format!("Left to you: row {}.", left.join(", "))));
        lines.extend(
            self.results.iter().map(|results| format!("The results are in {}.", results.path.display())),
        );
        lines
    }
}

async fn show(
    cli: &Cli,
    request: pb::RunJobRequest,
    results: Option<PathBuf>,
    placed: impl Fn(Error) -> Error,
) -> Result<ExitCode> {
    let mut told = Told::default();
    let take = |update| {
        match update {
            Update::Waiting(approval) => told.ask(&approval),
            Update::Started(started) => told.begin(cli, started, results.as_deref())?,
            Update::Ran(step) => {
                if !cli.output.json {
                    print_lines(plan::describe(&step));
                }
                told.steps.push(*step);
            }
            Update::Row(row) => {
                told.bar.iter().for_each(|bar| bar.inc(1));
                told.rows.push(row.clone());
                told.results.iter_mut().try_for_each(|results| results.add(&row))?;
            }
        }
        Ok(())
    };
    // Hanging up stops the job.
    let ended = tokio::select! {
        ended = follow(cli, request, take) => ended.map_err(placed),
        Ok(()) = tokio::signal::ctrl_c() => {
            Err(Error::new(Reason::Stopped, "the job was interrupted", "Look at the app."))
        }
    };
    told.bar.iter().for_each(ProgressBar::finish_and_clear);
    let Some(started) = &told.started else { return ended.map(|()| ExitCode::SUCCESS) };
    let mut whole = json!({
        "run_id": started.run_id,
        "rows": started.rows,
        "rows_done": told.rows.iter().filter(|it| it.done).count(),
        "result_columns": started.result_columns,
        "results": told.rows,
        "results_file": told.results.as_ref().map(|it| it.path.display().to_string()),
        "steps": told.steps,
    });
    let Err(mut error) = ended else {
        cli.output.print(&whole, |_| told.summary(started));
        return Ok(ExitCode::SUCCESS);
    };
    error.hint = format!("{} Then `foreclick runs resume {}` goes on.", error.hint, started.run_id);
    if error.reason == Reason::WaitTimeout.to_string() {
        error.hint +=
            " If the app has turned the row down, add --redo-row. To leave the row as it is, add --next-row.";
    }
    if cli.output.json {
        whole["error"] = json!(error);
        print_json(&whole);
        return Ok(error.class().exit_code().into());
    }
    told.summary(started).iter().for_each(|line| note(line));
    Err(error)
}
