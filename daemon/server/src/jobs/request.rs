//! A job on the wire, as the core's type.

use foreclick_core::{
    Reason, Result,
    crypto::digest,
    job::{Columns, Decision, Job, JobStep, Progress, Row},
    plan::{Condition, Until, Work},
    template,
};
use foreclick_proto::v1 as pb;

use crate::requests;

/// How long `expect` waits by default. A value that is wrong should not hold the error up.
const EXPECT_SECS: u32 = 3;

fn read_step(
    columns: &Columns,
    pb::JobStep { step, expect, read_as, risky }: pb::JobStep,
) -> Result<JobStep> {
    let mut step = requests::required("step", step)?;
    let (query, action) = (step.query.get_or_insert_default(), step.action.get_or_insert_default());
    let value = step.wait.as_mut().and_then(|wait| wait.value.as_mut());
    for text in
        [query.instruction.as_mut(), action.text.as_mut(), action.menu.as_mut(), value].into_iter().flatten()
    {
        *text = columns.encode(text)?;
    }
    let others =
        [("key", &action.key), ("to", &action.to), ("script", &action.script), ("app", &query.app_name)];
    if let Some((key, _)) = others.iter().find(|(_, text)| text.as_ref().is_some_and(|it| it.contains("{{")))
    {
        let hint = "A cell is always data. Use columns in `do`, `text`, `menu` and `value`, or in a name to wait for.";
        return Err(Reason::BadRequest.error(format!("`{key}` cannot have a column"), hint));
    }
    if expect || read_as.is_some() {
        let wait = step.wait.get_or_insert_default();
        wait.timeout_secs = wait.timeout_secs.or(expect.then_some(EXPECT_SECS));
    }
    let mut step = requests::read_step(step)?;
    step.work = match (step.work, expect, read_as) {
        (Work::Wait(Condition { until: Until::Value(value), timeout }), _, None)
            if expect || columns.are_in(&value) =>
        {
            Work::Expect { value, timeout }
        }
        (Work::Wait(Condition { until: Until::Appears, timeout }), false, Some(column)) => {
            Work::Read { column, timeout }
        }
        (work, false, None) => work,
        _ => {
            return Err(Reason::BadRequest
                .error("`expect` needs a value, and `read` takes none", "Correct that step."));
        }
    };
    Ok(JobStep { step, is_risky: risky })
}

pub fn read(pb::Job { name, steps, data_name, columns, rows, .. }: pb::Job) -> Result<Job> {
    let columns = Columns::new(columns)?;
    let read = |(index, step)| read_step(&columns, step).map_err(|error| error.in_step(index));
    let steps = steps.into_iter().enumerate().map(read).collect::<Result<_>>()?;
    let rows = rows.into_iter().map(|pb::JobRow { number, cells }| Row { number, cells }).collect();
    Job::new(name, data_name, columns, steps, rows)
}

pub fn result_columns(job: &pb::Job) -> Vec<String> {
    job.steps.iter().filter_map(|step| step.read_as.clone()).collect()
}

/// It knows a sheet again after later rows or the plan's steps have been corrected. Empty without a sheet.
pub fn first_row_digest(job: &pb::Job) -> String {
    let Some(row) = job.rows.first().filter(|_| job.data_name.is_some()) else { return String::new() };
    let mut cells: Vec<&str> = row.cells.iter().map(String::as_str).collect();
    cells.sort_unstable();
    digest(&[&[&*job.name], &cells[..]].concat())
}

/// Checks that a corrected job can go on from where the stored one has stopped.
pub fn check_goes_on(
    stored: &pb::Job,
    corrected: &pb::Job,
    at: &Progress,
    decision: Option<Decision>,
) -> Result<()> {
    let place = |name: &String| {
        corrected.columns.iter().position(|it| template::column_key(it) == template::column_key(name))
    };
    let shared: Vec<(usize, usize)> =
        stored.columns.iter().enumerate().filter_map(|(old, name)| Some((old, place(name)?))).collect();
    let is_same = |index: usize| {
        let rows = stored.rows.get(index).zip(corrected.rows.get(index));
        rows.is_some_and(|(was, now)| {
            shared.iter().all(|(old, new)| was.cells.get(*old) == now.cells.get(*new))
        })
    };
    if let Some(index) = (0..at.row).find(|index| !is_same(*index)) {
        let cause = format!(
            "row {} has been entered already, and is now different or gone",
            stored.rows[index].number
        );
        return Err(Reason::BadRequest.error(cause, "Leave the rows that are done as they were."));
    }
    if corrected.rows.len() <= at.row {
        return Err(Reason::BadRequest
            .error("the corrected data has no row that is left to do", "Resume without it."));
    }
    let begun = at.doubt.map_or(at.step, |step| step + 1);
    let is_as_begun = is_same(at.row) && stored.steps.get(..begun) == corrected.steps.get(..begun);
    let may_differ =
        decision == Some(Decision::RedoRow) || (decision == Some(Decision::NextRow) && is_same(at.row));
    if (begun > 0 || decision == Some(Decision::NextRow)) && !is_as_begun && !may_differ {
        let cause =
            format!("row {} is half entered, and it or its steps have changed", stored.rows[at.row].number);
        return Err(Reason::BadRequest.error(cause, "Clear it away in the app, and add --redo-row."));
    }
    Ok(())
}
