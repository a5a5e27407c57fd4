//! When a ticket, a session, a grant or an override ends.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use crate::{ports::Clock, time::Timestamp};

/// It has passed as soon as either clock says so. The wall clock can be set back, and the
/// monotonic one stands still while the machine sleeps, so neither would do alone.
#[derive(Clone)]
pub(crate) struct Deadline {
    clock: Arc<dyn Clock>,
    wall: Timestamp,
    monotonic: Instant,
}

impl Deadline {
    pub fn after(clock: &Arc<dyn Clock>, life: Duration) -> Self {
        Self { clock: clock.clone(), wall: clock.now() + life, monotonic: Instant::now() + life }
    }

    pub fn at(clock: &Arc<dyn Clock>, wall: Timestamp) -> Self {
        // Even an edited file cannot name a time that the monotonic clock has no room for.
        const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);
        Self { wall, ..Self::after(clock, wall.since(clock.now()).min(LONGEST)) }
    }

    /// The time that was announced when it was set.
    pub fn announced(&self) -> Timestamp {
        self.wall
    }

    /// The time by the wall clock as it is set now, which is never later than the one announced.
    pub fn corrected(&self) -> Timestamp {
        /// The two clocks are read one after the other, and drift a little.
        const TOLERANCE: Duration = Duration::from_secs(1);
        let corrected = self.clock.now() + self.time_left();
        if self.wall.since(corrected) > TOLERANCE { corrected } else { self.wall }
    }

    pub fn time_left(&self) -> Duration {
        self.wall.since(self.clock.now()).min(self.monotonic.saturating_duration_since(Instant::now()))
    }

    pub fn has_passed(&self) -> bool {
        self.time_left().is_zero()
    }
}
