//! The proof that a change to the desktop has been let through.

use std::{
    any::Any,
    sync::{Arc, OnceLock, Weak},
};

use tokio::time::Instant;

use crate::{
    Error, Result,
    action::{Button, Direction, Phrase},
    approvals::Approved,
    binding::Probed,
    chord::{Chord, Modifiers},
    desktop::Window,
    geometry::Point,
    ports::ProbeResult,
    recorder::Recorded,
    scene::Handle,
    scheduler::InputLock,
    stop::{StopSignal, StopToken},
};

/// What the input driver can be told to do.
#[derive(Clone)]
pub enum Input {
    /// Bring the window to the front and give it the focus.
    Raise(Window),
    /// Ask the app to scroll the element into view. `unsupported` where it cannot be asked.
    ScrollTo(Window, Handle),
    /// The same, to the middle of its page.
    ScrollToMiddle(Window, Handle),
    Gesture(Gesture, Box<ProbeResult>),
}

/// What actions are made of.
#[derive(Clone)]
pub enum Gesture {
    /// This many times.
    Click(Button, usize),
    Hover,
    Wheel(Direction, u32),
    /// Through these points.
    DragTo(Box<ProbeResult>, Vec<Point>),
    /// A gesture of the pointer, with these keys down.
    Holding(Modifiers, Box<Gesture>),
    SelectText(Phrase),
    Type(String),
    /// Put this in place of the whole value.
    Replace(String),
    Key(Chord),
    /// This many times, for the window.
    Keys(Chord, usize),
    Focus,
    /// Expand it, or collapse it.
    Unfold(bool),
    Maximize,
    /// Ask the window to close, as its own close button would.
    Close,
}

/// What only puts a target in front of the person. It needs no approval, but all else that an action does.
pub(crate) enum Preparation {
    Raise(Window),
    ScrollTo(Window, Handle),
    ScrollToMiddle(Window, Handle),
    Wheel(Direction, u32, Probed<ProbeResult>),
    /// Move the pointer there, so that what it brings up can be seen before the click.
    Point(Probed<ProbeResult>),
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
    progress: Weak<Progress>,
    operation: Operation,
}

#[derive(Default)]
struct Progress {
    first_input: OnceLock<Instant>,
    /// Why no more may go out.
    halt: OnceLock<Error>,
}

/// When input first went out under some permits. They are good only while this is held, so that a
/// driver that was given up on cannot send its input late.
#[derive(Clone, Default)]
pub(crate) struct InputReceipt(Arc<Progress>);

impl InputReceipt {
    pub fn first_input(&self) -> Option<Instant> {
        self.0.first_input.get().copied()
    }

    /// Has its permits fail with this error from now on.
    pub fn halt(&self, error: Error) {
        self.0.halt.get_or_init(|| error);
    }

    /// Counts what is about to go out under other permits, as the scrolling that is part of an action does.
    pub fn note_input(&self) {
        self.0.first_input.get_or_init(Instant::now);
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
        Self { stop: stop.clone(), progress: Arc::downgrade(&receipt.0), operation }
    }

    pub fn operation(&self) -> &Operation {
        &self.operation
    }
}

impl Permit<ProbeResult> {
    /// Says what to do at the place that was probed.
    pub(crate) fn with_gesture(self, gesture: Gesture) -> Permit<Input> {
        let operation = Input::Gesture(gesture, Box::new(self.operation));
        Permit { stop: self.stop, progress: self.progress, operation }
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
            Preparation::ScrollToMiddle(window, element) => Input::ScrollToMiddle(window, element),
            Preparation::Wheel(direction, notches, pane) => {
                Input::Gesture(Gesture::Wheel(direction, notches), Box::new(pane.into_inner()))
            }
            Preparation::Point(target) => Input::Gesture(Gesture::Hover, Box::new(target.into_inner())),
        };
        Self::new(input, lock.stop(), receipt)
    }

    /// A permit to give the focus back to the window that it was taken from. That must happen even after a stop.
    pub(crate) fn give_back(window: Window, receipt: &InputReceipt) -> Self {
        let never = StopSignal::new(false);
        Self::new(Input::Raise(window), &never.token("", never.epoch()), receipt)
    }
}

#[cfg(test)]
impl Permit<Input> {
    /// A permit, and a function that stops it. The permit is good while that function is held.
    pub(crate) fn for_test(input: Input) -> (Self, impl Fn() + Send + 'static) {
        let signal = StopSignal::new(false);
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
        self.receipt()?.first_input.get_or_init(Instant::now);
        Ok(())
    }

    fn receipt(&self) -> Result<Arc<Progress>> {
        self.stop.check_may_act()?;
        let progress = self.progress.upgrade();
        let progress =
            progress.ok_or_else(|| Error::internal("the permit was used after the action had ended"))?;
        match progress.halt.get() {
            Some(error) => Err(error.clone()),
            None => Ok(progress),
        }
    }
}
