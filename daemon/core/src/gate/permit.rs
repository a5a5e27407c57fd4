//! The proof that the gate has let a change through, and the brake that can still halt it.

use std::sync::{Arc, OnceLock};

use tokio::{sync::watch, time::Instant};

use crate::{
    Error, Reason, Result, action::Direction, binding::Sighting, chord::Chord, desktop::Window,
    doors::Errand, scene::Handle,
};

#[derive(Clone)]
pub enum Deed {
    /// Bring the window to the front and give it the focus.
    Raise(Window),
    /// Ask the app to scroll the element into view. `unsupported` where it cannot be asked.
    ScrollTo(Window, Handle),
    Act(Gesture, Box<Sighting>),
    /// In that window or stand-in, and with a script's argument.
    Errand(Arc<Errand>, Window, Option<String>),
}

/// What actions are made of.
#[derive(Clone)]
pub enum Gesture {
    /// This many times.
    Click(usize),
    RightClick,
    Hover,
    Wheel(Direction, u32),
    DragTo(Box<Sighting>),
    Type(String),
    /// Put this in place of the whole value.
    Replace(String),
    Key(Chord),
    Focus,
    /// Expand it, or collapse it.
    Unfold(bool),
    /// Ask the window to close, as its own close button would.
    Close,
}

/// Cannot be made outside the gate, and cannot be copied.
///
/// ```compile_fail,E0624
/// # use foreclick_core::gate::{Deed, Permit};
/// let _ = Permit::new;
/// ```
pub struct Permit {
    deed: Deed,
    stops: watch::Receiver<Stops>,
    stops_at_issue: Stops,
    first_input: Arc<OnceLock<Instant>>,
}

impl Permit {
    /// The second value is set when input first goes out; the permit is good while it is held.
    pub(super) fn new(deed: Deed, brake: &Brake, stops_at_issue: Stops) -> (Self, Arc<OnceLock<Instant>>) {
        let first_input = Arc::<OnceLock<Instant>>::default();
        (
            Self { deed, stops: brake.0.subscribe(), stops_at_issue, first_input: first_input.clone() },
            first_input,
        )
    }

    pub fn deed(&self) -> &Deed {
        &self.deed
    }

    /// For what only prepares input, as moving the pointer to a target does.
    pub fn check_brake(&self) -> Result<()> {
        let stops = *self.stops.borrow();
        if stops.engaged || stops != self.stops_at_issue {
            return Err(stopped());
        }
        // The gate drops its end when it gives up on a driver, whose input must not go out late.
        if Arc::strong_count(&self.first_input) == 1 {
            return Err(Error::internal("the permit was used after the action had ended"));
        }
        Ok(())
    }

    /// Drivers call this right before each piece of input, and send it only if this succeeds.
    pub fn checkpoint(&self) -> Result<()> {
        self.check_brake()?;
        self.first_input.get_or_init(Instant::now);
        Ok(())
    }
}

#[cfg(test)]
impl Permit {
    /// A permit, and a function that stops it. The permit is good while that function is held.
    pub(crate) fn for_test(deed: Deed) -> (Self, impl Fn() + Send + 'static) {
        let brake = Brake::new(false);
        let (permit, first_input) = Self::new(deed, &brake, brake.stops());
        let stop = move || {
            let _held = &first_input;
            brake.engage();
        };
        (permit, stop)
    }
}

/// The count lets a permit notice a stop that was lifted at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stops {
    engaged: bool,
    count: u64,
}

pub(super) struct Brake(watch::Sender<Stops>);

impl Brake {
    pub fn new(engaged: bool) -> Self {
        Self(watch::Sender::new(Stops { engaged, count: 0 }))
    }

    pub fn engage(&self) {
        self.0.send_modify(|stops| *stops = Stops { engaged: true, count: stops.count + 1 });
    }

    /// False if there has been another stop after `since`, which then stands.
    pub fn release(&self, since: Stops) -> bool {
        self.0.send_if_modified(|stops| {
            let is_the_latest = *stops == since;
            stops.engaged &= !is_the_latest;
            is_the_latest
        })
    }

    pub fn stops(&self) -> Stops {
        *self.0.borrow()
    }

    pub fn is_engaged(&self) -> bool {
        self.stops().engaged
    }

    /// Returns at the first stop after `since`.
    pub async fn pulled(&self, since: Stops) -> Error {
        let _ = self.0.subscribe().wait_for(|stops| stops.count != since.count).await;
        stopped()
    }
}

pub(super) fn stopped() -> Error {
    Reason::Stopped
        .error("Foreclick has been stopped", "Only the person can lift that, with `foreclick resume`.")
}
