//! Taking the focus from a person who is working in another window, and giving it back.
//!
//! Their keys are kept meanwhile, where the system allows that, and then go where they were meant to.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};

use crate::{
    Result,
    approvals::Approvals,
    call::Call,
    desktop::Window,
    drivers::DesktopPorts,
    permit::{Input, InputReceipt, Permit},
};

/// A person who has typed or clicked this lately is still at work.
const AT_WORK: Duration = Duration::from_secs(15);

/// One who was not, and begins to type this soon after a raise, has not seen it yet.
const REACTION: Duration = Duration::from_secs(2);

/// How often their window is raised, while the app's own dialogs keep taking the focus.
const MAX_RAISES: usize = 3;
const POLL: Duration = Duration::from_millis(20);

pub(crate) struct FocusLoans {
    drivers: DesktopPorts,
    approvals: Arc<Approvals>,
    /// Held while the focus moves, so that kept keys are never delivered just as a target is raised.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    loan: Option<Loan>,
    /// The window that the focus was last given back to.
    lender: Option<Window>,
}

struct Loan {
    from: Window,
    to: Window,
    since: Instant,
    was_at_work: bool,
    /// It lasts as long as the call that has taken the focus.
    borrower: Weak<()>,
    /// The action's input has all gone out.
    is_done: bool,
    /// The action was to bring that window to the front.
    is_to_stay: bool,
}

impl FocusLoans {
    pub fn new(drivers: DesktopPorts, approvals: Arc<Approvals>) -> Arc<Self> {
        Arc::new(Self { drivers, approvals, state: Mutex::default() })
    }

    /// Raises the window that the permit is for.
    pub(super) async fn raise(
        self: &Arc<Self>,
        call: &Call,
        to: &Window,
        permit: Permit<Input>,
    ) -> Result<()> {
        self.end_if_abandoned().await;
        let mut state = self.state.lock().await;
        // On a desktop for agents, nobody is working whose focus it would be.
        if self.approvals.main.is_none()
            && state.loan.is_none()
            && let Some(from) = self.drivers.focus.current_focus().await?
            && !from.is_same(to)
        {
            let last_press = self.drivers.keyboard.recent_input().await.last_press();
            let since = Instant::now();
            state.loan = Some(Loan {
                from,
                to: to.clone(),
                since,
                was_at_work: last_press.is_some_and(|at| at.elapsed() <= AT_WORK),
                borrower: call.lifetime(),
                is_done: false,
                is_to_stay: false,
            });
            // This comes first, so that the keys are given back even if the call ends right here.
            tokio::spawn(self.clone().end_when_wanted(since));
            self.drivers.keyboard.hold_keys().await;
        }
        self.drivers.input.perform(permit).await
    }

    /// When the focus was taken, if it has been.
    pub(super) async fn since(&self) -> Option<Instant> {
        self.state.lock().await.loan.as_ref().map(|loan| loan.since)
    }

    /// Whether the focus is with this window only because it was given back to it.
    pub(super) async fn is_lender(&self, window: &Window) -> bool {
        self.state.lock().await.lender.as_ref().is_some_and(|lender| lender.is_same(window))
    }

    /// From now on, the person gets the focus back as soon as they type.
    pub(super) async fn note_done(&self, is_to_stay: bool) {
        if let Some(loan) = &mut self.state.lock().await.loan {
            loan.is_done = true;
            loan.is_to_stay = is_to_stay;
        }
    }

    /// Ends the loan of a call that is over, so that the focus does not go back in the middle of the next one.
    pub(super) async fn end_if_abandoned(&self) {
        let mut state = self.state.lock().await;
        if state.loan.as_ref().is_some_and(|loan| loan.borrower.strong_count() == 0) {
            self.give_back(&mut state).await;
        }
    }

    /// Ends the loan, if it is this call's.
    pub async fn end(&self, call: &Call) {
        let mut state = self.state.lock().await;
        if state.loan.as_ref().is_some_and(|loan| loan.borrower.ptr_eq(&call.lifetime())) {
            self.give_back(&mut state).await;
        }
    }

    /// A question can show for a minute, and the person must not type blindly for that long.
    async fn end_when_wanted(self: Arc<Self>, since: Instant) {
        loop {
            sleep(POLL).await;
            let input = self.drivers.keyboard.recent_input().await;
            let mut state = self.state.lock().await;
            let Some(loan) = state.loan.as_ref().filter(|loan| loan.since == since) else { return };
            let is_asking = self.approvals.pending.exists();
            let is_wanted = (loan.is_done || is_asking) && input.last_press() > Some(since);
            let is_needless =
                !loan.was_at_work && input.last_kept.is_none() && (is_asking || since.elapsed() > REACTION);
            if loan.borrower.strong_count() == 0 || is_wanted || is_needless {
                return self.give_back(&mut state).await;
            }
        }
    }

    async fn give_back(&self, state: &mut State) {
        let Some(loan) = state.loan.take() else { return };
        let DesktopPorts { focus, keyboard, input, .. } = &self.drivers;
        let persons = keyboard.recent_input().await;
        let desktop = focus.desktop().await.unwrap_or_default();
        // While a question shows, the person may turn to a third app, and their keys are then for that.
        let third_app = desktop.focused().filter(|window| {
            self.approvals.pending.exists()
                && window.process != loan.to.process
                && window.process != loan.from.process
        });
        // Without the focus a menu would close, and a click has shown where the person wants to be.
        let should_stay = !loan.was_at_work
            || loan.is_to_stay
            || third_app.is_some()
            || desktop.current(&loan.to).is_some_and(Window::menu_open)
            || persons.last_delivered > Some(loan.since);
        let needs_their_window = persons.last_kept.is_some() && third_app.is_none();
        if should_stay && !needs_their_window && keyboard.release_keys(third_app).await {
            return;
        }
        let lender = desktop.current(&loan.from).unwrap_or(&loan.from);
        state.lender = Some(lender.clone());
        for _ in 0..MAX_RAISES {
            let receipt = InputReceipt::default();
            let _ = input.perform(Permit::give_back(lender.clone(), &receipt)).await;
            if keyboard.release_keys(Some(lender)).await {
                return;
            }
        }
        tracing::warn!(
            "keys that the person typed are lost, since their window did not take the focus again"
        );
        keyboard.drop_keys().await;
    }
}
