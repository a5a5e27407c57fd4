//! What `more` picks up: the rest of a long reply, and work that outlasts a host's patience.

use std::{collections::VecDeque, sync::Mutex, time::Duration};

use foreclick_proto::{Reason, v1::Error};
use tokio::{sync::watch, task::JoinHandle};

use super::replies::Reply;
use crate::Result;

/// Claude Desktop ends a call at 60 s. A question's default 50 s fit in this.
pub const PATIENCE: Duration = Duration::from_secs(54);

const MAX_KEPT: usize = 32;

/// How far a call has come.
#[derive(Clone, Default)]
pub struct Progress {
    pub state: String,
    /// What its steps have come to, or what its program has printed.
    pub done: Vec<String>,
}

/// A call that is under way. Dropping it hangs up on the daemon, which withdraws the question.
pub struct Work {
    pub task: JoinHandle<Reply>,
    pub progress: watch::Receiver<Progress>,
}

impl Drop for Work {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub enum Pending {
    Rest(Reply),
    Work(Work),
}

#[derive(Default)]
pub struct Cursors(Mutex<(u64, VecDeque<(String, Pending)>)>);

impl Cursors {
    pub fn keep(&self, pending: Pending) -> String {
        let (count, kept) = &mut *self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        *count += 1;
        if kept.len() >= MAX_KEPT {
            // Work that is dropped ends unreported, so a reply's rest goes first.
            kept.remove(kept.iter().position(|(_, it)| matches!(it, Pending::Rest(_))).unwrap_or(0));
        }
        let cursor = format!("m{count}");
        kept.push_back((cursor.clone(), pending));
        cursor
    }

    pub fn take(&self, cursor: &str) -> Result<Pending> {
        let (_, kept) = &mut *self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let found = kept.iter().position(|(own, _)| own == cursor).and_then(|index| kept.remove(index));
        found.map(|(_, pending)| pending).ok_or_else(|| {
            Error::new(
                Reason::BadRequest,
                format!("nothing is waiting under the cursor {cursor:?}"),
                "Each cursor works once. One from `read` is for `read`.",
            )
        })
    }
}
