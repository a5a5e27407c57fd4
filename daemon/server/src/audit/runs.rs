//! The records of runs.

use foreclick_core::{Result, audit::Record};
use rusqlite::{OptionalExtension, params};

use super::{
    Attempt, Audit,
    chain::{Chain, read_record},
};

/// The records that tell how a run began and how it stands.
pub struct RunRecords {
    pub first: Record,
    pub last: Record,
}

fn ends_of(chain: &Chain, run: &str) -> Attempt<Option<RunRecords>> {
    let end = |order: &str| {
        let query = format!("SELECT * FROM records WHERE run = ?1 ORDER BY seq {order} LIMIT 1");
        chain.db.query_row(&query, [run], read_record).optional()
    };
    Ok(end("ASC")?.zip(end("DESC")?).map(|(first, last)| RunRecords { first, last }))
}

impl Audit {
    /// Up to `limit` runs whose ids sort before `before`, newest first.
    pub async fn runs(&self, before: Option<String>, limit: u32) -> Result<Vec<RunRecords>> {
        self.reading(move |chain| {
            let mut next = chain
                .db
                .prepare("SELECT run FROM records WHERE run > '' AND run < ?1 ORDER BY run DESC LIMIT 1")?;
            let (mut runs, mut before) = (Vec::new(), before.unwrap_or_else(|| char::MAX.to_string()));
            while runs.len() < limit as usize
                && let Some(run) = next.query_row([&before], |row| row.get::<_, String>(0)).optional()?
            {
                runs.extend(ends_of(chain, &run)?);
                before = run;
            }
            Ok(runs)
        })
        .await
    }

    pub async fn run(&self, id: String) -> Result<Option<RunRecords>> {
        self.reading(move |chain| ends_of(chain, &id)).await
    }

    /// Hands a run's records to `take`, newest first, until that returns false.
    pub async fn fold_run<T: Send + 'static>(
        &self,
        id: String,
        mut sum: T,
        take: fn(&mut T, Record) -> bool,
    ) -> Result<T> {
        self.reading(move |chain| {
            let mut query = chain.db.prepare("SELECT * FROM records WHERE run = ?1 ORDER BY seq DESC")?;
            for record in query.query_map(params![id], read_record)? {
                if !take(&mut sum, record?) {
                    break;
                }
            }
            Ok(sum)
        })
        .await
    }
}
