//! `plan`: runs a file's steps, and says which of them ran.

use std::{path::Path, process::ExitCode};

use foreclick_proto::{
    Reason,
    v1::{self as pb, Error, run_plan_response::Update},
};
use serde_json::json;

use crate::{
    Cli, Result, acting,
    output::{note, print_json, print_lines, quoted},
    plan_file, question, reading,
};

pub async fn run(cli: &Cli, file: &Path) -> Result<ExitCode> {
    let plan = plan_file::read(file)?;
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
    let cli = &Cli { desktop: plan.desktop.or_else(|| cli.desktop.clone()), ..cli.clone() };
    let (lines, steps): (Vec<usize>, Vec<pb::Step>) = plan.steps.into_iter().unzip();
    let mut ran = Vec::new();
    let on_step = |step: pb::StepResult| {
        if !cli.output.json {
            print_lines(describe(&step));
        }
        ran.push(step);
    };
    let Err(mut error) = follow(cli, pb::RunPlanRequest { steps }, question::tell, on_step).await else {
        cli.output.print(&json!({ "steps": ran }), |_| vec![format!("All {} steps ran.", ran.len())]);
        return Ok(ExitCode::SUCCESS);
    };
    if let Some(step @ 1..) = error.step
        && let Some(line) = lines.get(step as usize - 1)
    {
        error.message = format!("{}, line {line}, step {step}: {}", file.display(), error.message);
    }
    if cli.output.json {
        print_json(&json!({ "error": error, "steps": ran }));
        return Ok(ExitCode::from(error.class().exit_code()));
    }
    note(&format!("{} of {} steps ran.", ran.len(), lines.len()));
    Err(error)
}

pub fn describe(step: &pb::StepResult) -> Vec<String> {
    let waited = step.waited.iter().map(reading::describe_wait);
    let mut lines: Vec<String> = step.result.iter().flat_map(acting::describe_result).chain(waited).collect();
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
