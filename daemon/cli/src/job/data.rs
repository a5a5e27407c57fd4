//! Puts a plan together with its data.

use std::path::{Path, PathBuf};

use clap::Args;
use foreclick_proto::{
    MAX_JOB_BYTES, Reason, template,
    v1::{self as pb, Error},
};
use prost::Message;

use crate::{Result, output::quoted, plan, plan_file::Plan, sheet};

#[derive(Args, Default)]
pub struct Data {
    /// Run it for each row of this CSV or .xlsx file
    #[arg(long, value_name = "FILE")]
    pub rows: Option<PathBuf>,
    /// The workbook's sheet [default: the one that has the plan's columns]
    #[arg(long, requires = "rows", value_name = "NAME")]
    pub sheet: Option<String>,
    /// The CSV file's encoding, such as cp949 [default: UTF-8]
    #[arg(long, requires = "rows", value_name = "NAME")]
    pub encoding: Option<String>,
    /// Give a column the same value in every row
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = setting)]
    pub set: Vec<(String, String)>,
}

fn setting(text: &str) -> std::result::Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(column, value)| (column.to_owned(), value.to_owned()))
        .ok_or("write it as Name=Kim")
}

fn refusal(cause: String, hint: &str) -> Error {
    Error::new(Reason::BadRequest, cause, hint)
}

fn texts_of(step: &mut pb::JobStep) -> impl Iterator<Item = &mut String> {
    step.step.iter_mut().flat_map(|pb::Step { query, action, wait, .. }| {
        let instruction = query.iter_mut().map(|it| &mut it.instruction);
        let of_action = action.iter_mut().flat_map(|it| [&mut it.text, &mut it.menu]);
        instruction.chain(of_action).chain(wait.iter_mut().map(|it| &mut it.value)).flatten()
    })
}

/// The columns that the plan uses, each once. A plan of version 1 has none.
pub fn columns_of(plan: &Plan, file: &Path) -> Result<Vec<String>> {
    let mut columns: Vec<String> = Vec::new();
    for (index, (_, step)) in plan.steps.iter().enumerate().filter(|_| plan.version > 1) {
        for text in texts_of(&mut step.clone()) {
            let noted = template::expand(text, |name| {
                if !columns.iter().any(|known| template::column_key(known) == template::column_key(name)) {
                    columns.push(name.to_owned());
                }
                Ok(String::new())
            });
            let in_step = |it: Error| plan::placed(Error { step: Some(index as u32 + 1), ..it }, plan, file);
            noted.map_err(|it| in_step(Error::new(it.reason, it.message, it.hint)))?;
        }
    }
    Ok(columns)
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or(file.as_os_str()).to_string_lossy().into_owned()
}

pub fn assemble(plan: &Plan, file: &Path, data: &Data) -> Result<pb::Job> {
    let used = columns_of(plan, file)?;
    let is_called = |one: &str, other: &str| sheet::key(one) == sheet::key(other);
    if let Some((unused, _)) = data.set.iter().find(|(name, _)| !used.iter().any(|it| is_called(it, name))) {
        return Err(refusal(
            format!("the plan does not use a column {}", quoted(unused)),
            "Leave it out, or correct its name.",
        ));
    }
    let value_of = |column: &str| {
        data.set.iter().rfind(|(name, _)| is_called(name, column)).map(|(_, value)| value.clone())
    };
    let (set, in_sheet): (Vec<String>, Vec<String>) =
        used.into_iter().partition(|column| value_of(column).is_some());
    let mut rows = match (&data.rows, in_sheet.first()) {
        (Some(rows), Some(_)) => sheet::read(
            rows,
            &sheet::Options { sheet: data.sheet.clone(), encoding: data.encoding.clone() },
            &in_sheet,
        )?,
        (Some(_), None) => {
            let cause =
                format!("{} takes nothing from the rows, so it would do the same for each", file.display());
            return Err(refusal(cause, "Write {{Column}} where a cell belongs."));
        }
        (None, Some(column)) => {
            let hint = format!(
                "Give a sheet with --rows, or a value with --set {}.",
                quoted(&format!("{column}=…"))
            );
            return Err(refusal(format!("{} needs a value for {}", file.display(), quoted(column)), &hint));
        }
        (None, None) => vec![pb::JobRow::default()],
    };
    rows.iter_mut().for_each(|row| row.cells.extend(set.iter().filter_map(|column| value_of(column))));
    let mut steps: Vec<pb::JobStep> = plan.steps.iter().map(|(_, step)| step.clone()).collect();
    steps
        .iter_mut()
        .filter(|_| plan.version < 2)
        .flat_map(texts_of)
        .for_each(|text| *text = template::escape(text));
    let data_name = data.rows.as_deref().map(name_of);
    let job = pb::Job {
        name: name_of(file),
        steps,
        data_name,
        columns: [in_sheet, set].concat(),
        rows,
        results_file: None,
    };
    // Some room is left for the rest of the request.
    if job.encoded_len() > MAX_JOB_BYTES - (64 << 10) {
        let cause = format!("the cells that the plan uses are more than {} MiB", MAX_JOB_BYTES >> 20);
        return Err(Error::new(Reason::LimitExceeded, cause, "Split the sheet."));
    }
    Ok(job)
}
