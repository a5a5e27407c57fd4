//! The plans that the person keeps for agents to start.

use std::{fs, path::PathBuf};

use foreclick_proto::{
    Reason,
    v1::{self as pb, Error, run_job_response::Update},
};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::watch;

use super::pending::Progress;
use crate::{Cli, Result, job, output::quoted, plan, plan_file};

const MAX_LISTED: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub struct Start {
    /// From `saved_plans`
    name: String,
    /// One list of cells for each time that it is to run, in the order of its columns. Leave it out if it has none
    rows: Option<Vec<Vec<String>>>,
}

/// By their names, without `.toml`.
fn files(cli: &Cli) -> Vec<(String, PathBuf)> {
    let named = |file: PathBuf| Some((file.file_name()?.to_str()?.strip_suffix(".toml")?.to_owned(), file));
    let entries = fs::read_dir(cli.home.plans_folder()).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.filter_map(|entry| named(entry.path())).collect();
    files.sort();
    files
}

pub fn list(cli: &Cli) -> Vec<String> {
    let describe = |(name, file): &(String, PathBuf)| {
        let told = plan_file::read(file).and_then(|plan| {
            let columns: Vec<String> = job::columns_of(&plan, file)?.iter().map(|it| quoted(it)).collect();
            let columns = if columns.is_empty() {
                "no columns".to_owned()
            } else {
                format!("columns {}", columns.join(", "))
            };
            Ok(format!("{} steps, {columns}. {}", plan.steps.len(), plan.description.unwrap_or_default()))
        });
        format!(
            "{}: {}",
            quoted(name),
            told.unwrap_or_else(|error| format!("cannot be used: {}", error.message))
        )
        .trim_end()
        .to_owned()
    };
    let lines: Vec<String> = files(cli).iter().take(MAX_LISTED).map(describe).collect();
    if lines.is_empty() { vec!["The person has saved no plans.".to_owned()] } else { lines }
}

/// Adds what it comes to to the progress.
pub async fn start(cli: &Cli, Start { name, rows }: Start, progress: &watch::Sender<Progress>) -> Result<()> {
    let (_, file) = files(cli).into_iter().find(|(own, _)| *own == name).ok_or_else(|| {
        Error::new(
            Reason::BadRequest,
            format!("there is no saved plan {}", quoted(&name)),
            "Take a name from `saved_plans`.",
        )
    })?;
    let plan = plan_file::read(&file)?;
    let columns = job::columns_of(&plan, &file)?;
    let set = columns.iter().map(|column| (column.clone(), String::new())).collect();
    let mut job = job::assemble(&plan, &file, &job::Data { set, ..Default::default() })?;
    match rows.filter(|rows| !rows.is_empty()) {
        Some(rows) => {
            job.data_name = (rows.len() > 1).then(|| "rows from the agent".to_owned());
            job.rows =
                rows.into_iter().zip(1..).map(|(cells, number)| pb::JobRow { number, cells }).collect();
        }
        None if columns.is_empty() => {}
        None => {
            return Err(Error::new(
                Reason::BadRequest,
                "that plan has columns",
                "Give their values in `rows`.",
            ));
        }
    }
    let mut started = pb::JobStarted::default();
    let take = |update| {
        progress.send_modify(|it| match update {
            Update::Waiting(_) => it.state = "Waiting for the person to approve".to_owned(),
            Update::Started(told) => {
                it.state = "Running".to_owned();
                it.done.push(format!(
                    "This is the run {}. If it stops, only the person should resume it.",
                    told.run_id
                ));
                started = told;
            }
            Update::Ran(mut step) => {
                step.result.iter_mut().for_each(|result| result.opened = None);
                it.done.extend(plan::describe(&step));
            }
            Update::Row(row) => {
                it.state = format!("Row {} of {} is done", row.number.max(1), started.rows);
                let values = started
                    .result_columns
                    .iter()
                    .zip(&row.values)
                    .map(|(column, value)| format!(" {column}: {}", quoted(value)));
                it.done.push(format!("{}.{}", it.state, values.collect::<String>()));
            }
        });
        Ok(())
    };
    job::follow(
        &plan::on_its_desktop(cli, &plan, &file)?,
        pb::RunJobRequest { job: Some(job), ..Default::default() },
        take,
    )
    .await
}
