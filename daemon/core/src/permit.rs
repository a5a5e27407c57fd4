//! The proof that a change to the desktop has been let through.

use std::{
    any::Any,
    sync::{Arc, OnceLock, Weak},
};

use tokio::time::Instant;

use crate::{
    Error, Result,
    action::{Button, Direction},
    approvals::Approved,
    binding::Probed,
    chord::Chord,
    desktop::Window,
    ports::ProbeResult,
    recorder::Recorded,
    scene::Handle,
    scheduler::InputLock,
    stop::StopToken,
};

/// What the input driver can be told to do.
#[derive(Clone)]
pub enum Input {
    /// Bring the window to the front and give it the focus.
    Raise(Window),
    /// Ask the app to scroll the element into view. `unsupported` where it cannot be asked.
    ScrollTo(Window, Handle),
    Gesture(Gesture, Box<ProbeResult>),
}

/// What actions are made of.
#[derive(Clone)]
pub enum Gesture {
    /// This many times.
    Click(Button, usize),
    Hover,
    Wheel(Direction, u32),
    DragTo(Box<ProbeResult>),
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

/// What only puts a target in front of the person. It needs no approval, but all else that an action does.
pub(crate) enum Preparation {
    Raise(Window),
    ScrollTo(Window, Handle),
    Wheel(Direction, u32, Probed<ProbeResult>),
}

/// Leave for a driver to do one operation. It cannot be copied, or made outside the core. A plain
/// `&Permit` is one for any operation.
///
/// ```compile_fail,E0624
/// # use foreclick_core::permit::{Input, Permit};
/// let _ = Permit::<Input>::prepare;
/// ```
pub struct Permit<Operation: ?Sized = dyn Any + Send + Sync> {
    stop: StopToken,
    first_input: Weak<OnceLock<Instant>>,
    operation: Operation,
}

/// When input first went out under some permits. They are good only while this is held, so that a
/// driver that was given up on cannot send its input late.
#[derive(Default)]
pub(crate) struct InputReceipt(Arc<OnceLock<Instant>>);

impl InputReceipt {
    pub fn first_input(&self) -> Option<Instant> {
        self.0.get().copied()
    }

    /// Counts what is about to go out under other permits, as the scrolling that is part of an action does.
    pub fn note_input(&self) {
        self.0.get_or_init(Instant::now);
    }
}

impl<Operation> Permit<Operation> {
    /// A permit for what was approved, as a probe has just found it.
    pub(crate) fn act(
        _lock: &InputLock,
        approved: &Approved,
        _recorded: &Recorded,
        probed: Probed<Operation>,
        receipt: &InputReceipt,
    ) -> Self {
        Self::new(probed.into_inner(), approved.stop(), receipt)
    }

    fn new(operation: Operation, stop: &StopToken, receipt: &InputReceipt) -> Self {
        Self { stop: stop.clone(), first_input: Arc::downgrade(&receipt.0), operation }
    }

    pub fn operation(&self) -> &Operation {
        &self.operation
    }
}

impl Permit<ProbeResult> {
    /// Says what to do at the place that was probed.
    pub(crate) fn with_gesture(self, gesture: Gesture) -> Permit<Input> {
        let operation = Input::Gesture(gesture, Box::new(self.operation));
        Permit { stop: self.stop, first_input: self.first_input, operation }
    }
}

impl Permit<Input> {
    pub(crate) fn prepare(
        lock: &InputLock,
        _recorded: &Recorded,
        preparation: Preparation,
        receipt: &InputReceipt,
    ) -> Self {
        let input = match preparation {
            Preparation::Raise(window) => Input::Raise(window),
            Preparation::ScrollTo(window, element) => Input::ScrollTo(window, element),
            Preparation::Wheel(direction, notches, pane) => {
                Input::Gesture(Gesture::Wheel(direction, notches), Box::new(pane.into_inner()))
            }
        };
        Self::new(input, lock.stop(), receipt)
    }
}

#[cfg(test)]
impl Permit<Input> {
    /// A permit, and a function that stops it. The permit is good while that function is held.
    pub(crate) fn for_test(input: Input) -> (Self, impl Fn() + Send + 'static) {
        let signal = crate::stop::StopSignal::new(false);
        let receipt = InputReceipt::default();
        let permit = Self::new(input, &signal.token("test", signal.epoch()), &receipt);
        let stop = move || {
            let _held = &receipt;
            signal.engage();
        };
        (permit, stop)
    }
}

impl<Operation: ?Sized> Permit<Operation> {
    /// Drivers call this before what only prepares input, as moving the pointer to a target does.
    pub fn check_stop(&self) -> Result<()> {
        self.receipt().map(drop)
    }

    /// Drivers call this right before each piece of input, and send it only if this succeeds.
    pub fn checkpoint(&self) -> Result<()> {
        self.receipt()?.get_or_init(Instant::now);
        Ok(())
    }

    fn receipt(&self) -> Result<Arc<OnceLock<Instant>>> {
        self.stop.check_may_act()?;
        self.first_input
            .upgrade()
            .ok_or_else(|| Error::internal("the permit was used after the action had ended"))
    }
}
