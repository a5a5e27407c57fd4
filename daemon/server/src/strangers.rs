//! Refusals of callers without a credential. Anyone can cause these, so only so many are recorded.

use std::{sync::Mutex, time::Duration};

use foreclick_core::{
    Error,
    call::{Caller, Calls},
    disclosure::views::ErrorView,
    lock,
};
use tokio::time::Instant;

/// The client that the audit record names for them.
pub const UNKNOWN_CLIENT: &str = "unknown";

const MAX_RECORDED_A_SECOND: u32 = 5;

#[derive(Default)]
struct Count {
    second_began: Option<Instant>,
    recorded: u32,
    unrecorded: u64,
}

#[derive(Default)]
pub struct Strangers(Mutex<Count>);

impl Strangers {
    /// Records the refusal or counts it. The next record tells of those that were only counted.
    pub async fn refuse(&self, calls: &Calls, error: Error) -> ErrorView {
        if let Some(unrecorded) = self.admit_record() {
            let mut recorded = error.clone();
            if unrecorded > 0 {
                recorded.message +=
                    &format!(" (and {unrecorded} such refusals before this one were not recorded)");
            }
            calls.refuse(&Caller::named(UNKNOWN_CLIENT), recorded).await;
        }
        calls.mask(error)
    }

    /// If this one may be recorded, how many before it were not.
    fn admit_record(&self) -> Option<u64> {
        let mut count = lock(&self.0);
        if count.second_began.is_none_or(|began| began.elapsed() >= Duration::from_secs(1)) {
            count.second_began = Some(Instant::now());
            count.recorded = 0;
        }
        if count.recorded == MAX_RECORDED_A_SECOND {
            count.unrecorded += 1;
            return None;
        }
        count.recorded += 1;
        Some(std::mem::take(&mut count.unrecorded))
    }
}
