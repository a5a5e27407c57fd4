//! `runs`: what plans, jobs and agents have done.

mod save;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::Subcommand;
use foreclick_proto::{home::file_error, v1 as pb};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use crate::{
    Cli, Result,
    job::{self, GoingOn, ResultsFile},
    output::{quoted, table},
};

#[derive(Subcommand)]
pub enum Command {
    /// Show a run's steps
    Show {
        /// From `foreclick runs`, or `last`
        id: String,
    },
    /// Go on with a job that has stopped
    Resume {
        id: String,
        #[command(flatten)]
        going_on: GoingOn,
    },
    /// Write a run as one page of HTML
    Report {
        id: String,
        file: PathBuf,
        /// en or ko [default: that of the captions]
        #[arg(long)]
        language: Option<String>,
    },
    /// Write a job's results file again
    Results { id: String, file: PathBuf },
    /// Turn what was done in one run, or in several, into a plan
    Save {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// A new TOML file
        file: PathBuf,
    },
}

fn local(at: &str, format: &str) -> String {
    at.parse::<Timestamp>()
        .map(|at| at.to_zoned_datetime(TimeZone::system()).strftime(format).to_string())
        .unwrap_or_default()
}

fn what(run: &pb::Run) -> String {
    match &run.data_name {
        Some(data) => {
            format!("{} over {}, {} of {} rows", quoted(&run.name), quoted(data), run.rows_ended, run.rows)
        }
        None if run.name.is_empty() => String::new(),
        None => quoted(&run.name),
    }
}

fn describe_list(listed: &pb::ListRunsResponse) -> Vec<String> {
    if listed.runs.is_empty() {
        return vec!["No runs.".to_owned()];
    }
    let row = |it: &pb::Run| {
        [
            it.run_id.clone(),
            local(&it.started_at, "%Y-%m-%d %H:%M"),
            it.client.clone(),
            it.kind.clone(),
            it.state.clone(),
            what(it),
        ]
    };
    let headings = ["RUN", "STARTED", "CLIENT", "KIND", "STATE", "WHAT"].map(String::from);
    let mut lines = table([headings].into_iter().chain(listed.runs.iter().map(row)));
    lines.extend(listed.next_cursor.iter().map(|cursor| format!("Earlier runs: add --cursor {cursor}")));
    lines
}

fn describe_step(step: &pb::RunStep) -> [String; 4] {
    let label = if step.label.is_empty() || step.role == "cell" { &step.instruction } else { &step.label };
    let quoted_unless_empty = |text: &str| if text.is_empty() { String::new() } else { quoted(text) };
    let facts = [
        format!("{} {}", step.action.replace('_', " "), quoted_unless_empty(label)).trim().to_owned(),
        if step.withheld {
            "(text not recorded)".to_owned()
        } else {
            step.argument.chars().take(80).collect()
        },
        if step.value.is_empty() { String::new() } else { format!("value {}", quoted(&step.value)) },
        if step.approver.is_empty() { String::new() } else { format!("approved by {}", step.approver) },
        step.effect.clone(),
        step.message.clone(),
    ];
    let place =
        step.row.map(|row| format!("row {row}")).into_iter().chain(step.step.map(|it| format!("step {it}")));
    let facts: Vec<String> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    [
        local(&step.at, "%H:%M:%S"),
        place.collect::<Vec<_>>().join(", "),
        step.outcome.clone(),
        facts.join(" · "),
    ]
}

fn describe_run(shown: &pb::GetRunResponse) -> Vec<String> {
    let run = shown.run.clone().unwrap_or_default();
    let mut lines = vec![format!(
        "Run {} by {}, {}: {}",
        run.run_id,
        run.client,
        local(&run.started_at, "%Y-%m-%d"),
        what(&run)
    )];
    lines.extend(shown.has_earlier_steps.then(|| "Earlier steps are in `foreclick audit`.".to_owned()));
    lines.extend(table(shown.steps.iter().map(describe_step)));
    let at = run.step.map(|step| format!(" at step {step}")).unwrap_or_default();
    lines.push(match run.state.as_str() {
        "running" => "It is still going.".to_owned(),
        "finished" => "It has finished.".to_owned(),
        "stopped" => format!("It stopped{at}: {} ({})", run.message, run.reason),
        _ => format!("It was cut off{at}, when the daemon ended."),
    });
    lines.extend(run.in_doubt.then(|| "It is not known whether the app has taken that step.".to_owned()));
    lines.extend(run.resumable.then(|| format!("`foreclick runs resume {}` goes on.", run.run_id)));
    lines
}

async fn get(cli: &Cli, run_id: String, latest: Option<u32>) -> Result<pb::GetRunResponse> {
    Ok(cli.approver().await?.get_run(pb::GetRunRequest { run_id, latest }).await?.into_inner())
}

fn tell_of(cli: &Cli, file: &Path) {
    cli.output.print(&json!({ "file": file.display().to_string() }), |_| {
        vec![format!("Wrote {}.", file.display())]
    });
}

pub async fn list(cli: &Cli, limit: Option<u32>, cursor: Option<String>) -> Result<()> {
    let listed = cli.approver().await?.list_runs(pb::ListRunsRequest { limit, cursor }).await?;
    cli.output.print(listed.get_ref(), describe_list);
    Ok(())
}

pub async fn run(cli: &Cli, command: Command) -> Result<ExitCode> {
    match command {
        Command::Show { id } => cli.output.print(&get(cli, id, None).await?, describe_run),
        Command::Resume { id, going_on } => return job::resume(cli, id, going_on).await,
        Command::Report { id, file, language } => {
            let request =
                pb::GetRunReportRequest { run_id: id, language, time_zone: std::env::var("TZ").ok() };
            let report = cli.approver().await?.get_run_report(request).await?.into_inner();
            fs::write(&file, report.html).map_err(|error| file_error("write", &file, &error))?;
            tell_of(cli, &file);
        }
        Command::Results { id, file } => {
            let shown = get(cli, id, Some(0)).await?;
            ResultsFile::create(&file, &shown.result_columns, &shown.results)?;
            tell_of(cli, &file);
        }
        Command::Save { ids, file } => {
            let mut runs = Vec::new();
            for id in ids {
                runs.push(get(cli, id, None).await?);
            }
            save::write(cli, &runs, &file)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
