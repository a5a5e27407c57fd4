//! Walks the chain, looking for edits, gaps and truncation.

use foreclick_core::{
    audit::{Link, Record},
    time::Timestamp,
};

use super::{
    Attempt,
    chain::{Chain, read_record},
};
use crate::state_file::Fault;

const MAX_PROBLEMS: usize = 20;

#[derive(Debug, Default)]
pub struct Report {
    pub records: u64,
    pub problems: Vec<String>,
}

/// Calls `visit` with each record and what is wrong with it, until it returns false. Returns the last place reached.
fn walk(chain: &Chain, mut visit: impl FnMut(&Record, Option<String>) -> bool) -> Attempt<Link> {
    let mut previous = chain.start()?;
    let mut query = chain.db.prepare("SELECT * FROM records ORDER BY seq")?;
    for record in query.query_map([], read_record)? {
        let record = record?;
        let seq = record.link.seq;
        let problem = match chain.key(record.key_id) {
            // A chain that goes on without its head leaves such a gap, since its end may have been cut off.
            _ if previous.seq.checked_add(2) == Some(seq) => {
                Some(format!("record {} is missing, or audit.head was lost at that point", seq - 1))
            }
            _ if seq > previous.seq.saturating_add(1) => {
                Some(format!("records {} to {} are missing", previous.seq + 1, seq - 1))
            }
            None => Some(format!("record {seq} is signed with a key that is not in audit.keys")),
            Some(key) => (!record.follows(&previous, &key)).then(|| format!("record {seq} has been altered")),
        };
        if !visit(&record, problem) {
            break;
        }
        previous = record.link;
    }
    Ok(previous)
}

pub fn verify(chain: &Chain) -> Attempt<Report> {
    let mut report = Report::default();
    let end = walk(chain, |record, problem| {
        let is_replaced = chain
            .anchor
            .as_ref()
            .is_some_and(|anchor| anchor.seq == record.link.seq && *anchor != record.link);
        let problem =
            problem.or_else(|| is_replaced.then(|| format!("record {} has been replaced", record.link.seq)));
        report.records += 1;
        // The last place is kept for a problem with the end.
        if report.problems.len() < MAX_PROBLEMS - 1 {
            report.problems.extend(problem);
        }
        true
    })?;
    report.problems.extend(match &chain.anchor {
        None => Some("audit.head is missing or altered, so the end may have been truncated".to_owned()),
        Some(anchor) if anchor.seq > end.seq => {
            Some(format!("the end is truncated: records {} to {} are missing", end.seq + 1, anchor.seq))
        }
        Some(_) => None,
    });
    Ok(report)
}

/// The number of records, or the first thing that is wrong with them.
pub fn require_intact(chain: &Chain) -> Attempt<u64> {
    chain.current_key()?;
    let report = verify(chain)?;
    match report.problems.into_iter().next() {
        Some(problem) => Err(Fault::Damaged(problem)),
        None => Ok(report.records),
    }
}

/// The newest record that may be pruned. Pruning stops short of any damage, which is evidence, and
/// so a backdated record cannot make the daemon delete those before it.
pub fn last_sound_before(chain: &Chain, cutoff: Timestamp) -> Attempt<Option<Link>> {
    let mut found = false;
    let end = walk(chain, |record, problem| {
        let is_prunable = problem.is_none() && record.at < cutoff;
        found |= is_prunable;
        is_prunable
    })?;
    Ok(found.then_some(end))
}
