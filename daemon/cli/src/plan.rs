//! `plan`: runs a file's steps, and says which of them ran.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::Args;
use foreclick_proto::{
    Reason,
    v1::{self as pb, Error, run_plan_response::Update},
};
use serde_json::json;

use crate::{
    Cli, Result, acting, job,
    output::{note, print_json, print_lines, quoted},
    plan_file::{self, Plan},
    question, reading,
};

#[derive(Args)]
pub struct Options {
    /// A TOML file, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub data: job::Data,
    /// Check the files, the columns and the first screen, and send no input
    #[arg(long, conflicts_with = "resume")]
    pub dry_run: bool,
    /// Start anew, although an unfinished run has entered some of these rows
    #[arg(long, conflicts_with = "resume")]
    pub again: bool,
    /// Go on with that run, with this corrected plan and data
    #[arg(long, value_name = "RUN")]
    pub resume: Option<String>,
    #[command(flatten)]
    pub going_on: job::GoingOn,
}

impl Options {
    pub fn is_for_a_job(&self) -> bool {
        let job::Data { rows, set, .. } = &self.data;
        rows.is_some() || !set.is_empty() || self.resume.is_some() || self.going_on.is_given()
    }
}

/// The command as it holds for this plan, which may name a desktop.
pub fn on_its_desktop(cli: &Cli, plan: &Plan, file: &Path) -> Result<Cli> {
    if let (Some(own), Some(given)) = (&plan.desktop, &cli.desktop)
        && !own.trim().eq_ignore_ascii_case(given.trim())
    {
        return Err(Error::new(
            Reason::BadRequest,
            format!(
                "{} is for the desktop {}, and the command for {}",
                file.display(),
                quoted(own),
                quoted(given)
            ),
            "Take `desktop` out of the plan, or leave out --desktop and FORECLICK_DESKTOP.",
        ));
    }
    Ok(Cli { desktop: plan.desktop.clone().or_else(|| cli.desktop.clone()), ..cli.clone() })
}

/// Says in which line of the file the error's step is.
pub fn placed(mut error: Error, plan: &Plan, file: &Path) -> Error {
    if let Some(step @ 1..) = error.step
        && let Some((line, _)) = plan.steps.get(step as usize - 1)
    {
        error.message = format!("{}, line {line}, step {step}: {}", file.display(), error.message);
    }
    error
}

pub async fn run(cli: &Cli, options: Options) -> Result<ExitCode> {
    let file = &options.file;
    let plan = plan_file::read(file)?;
    let cli = &on_its_desktop(cli, &plan, file)?;
    if plan.version > 1 || options.dry_run || options.is_for_a_job() {
        return job::start(cli, &plan, &options).await;
    }
    let steps = plan.steps.iter().filter_map(|(_, it)| it.step.clone()).collect();
    let mut ran = Vec::new();
    let on_step = |step: pb::StepResult| {
        if !cli.output.json {
            print_lines(describe(&step));
        }
        ran.push(step);
    };
    let Err(error) = follow(cli, pb::RunPlanRequest { steps }, question::tell, on_step).await else {
        cli.output.print(&json!({ "steps": ran }), |_| vec![format!("All {} steps ran.", ran.len())]);
        return Ok(ExitCode::SUCCESS);
    };
    let error = placed(error, &plan, file);
    if cli.output.json {
        print_json(&json!({ "error": error, "steps": ran }));
        return Ok(ExitCode::from(error.class().exit_code()));
    }
    note(&format!("{} of {} steps ran.", ran.len(), plan.steps.len()));
    Err(error)
}

pub fn describe(step: &pb::StepResult) -> Vec<String> {
    let waited = step.waited.iter().map(reading::describe_wait);
    let mut lines: Vec<String> = step.result.iter().flat_map(acting::describe_result).chain(waited).collect();
    lines.extend(step.value.as_deref().map(|value| format!("The value is {}.", quoted(value))));
    if let Some(first) = lines.first_mut() {
        first.insert_str(0, &format!("{}. ", step.step));
    }
    lines
}

pub async fn follow(
    cli: &Cli,
    plan: pb::RunPlanRequest,
    on_question: impl Fn(&pb::Approval),
    mut on_step: impl FnMut(pb::StepResult),
) -> Result<()> {
    let mut updates = cli.automation().await?.run_plan(plan).await?.into_inner();
    loop {
        let message = updates.message().await.map_err(|status| Error::from(status).while_acting())?;
        match message.and_then(|message| message.update) {
            Some(Update::Waiting(approval)) => on_question(&approval),
            Some(Update::Ran(step)) => on_step(*step),
            None => return Ok(()),
        }
    }
}
