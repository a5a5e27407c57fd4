//! The system's wall clock.

use std::time::SystemTime;

use foreclick_core::{ports::Clock, time::Timestamp};

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        SystemTime::now().into()
    }
}
