//! Carries out what was approved. Only this module hands out permits.

mod arrival;
mod choosers;
mod control;
mod focus_loan;
mod long_lists;
mod menus;
mod options;
mod painting;
mod prepare;
mod record;
mod scroll;
mod verification;

use std::{convert::Infallible, sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

pub(crate) use focus_loan::FocusLoans;
use painting::Unpainted;
use verification::Before;
pub(crate) use verification::Verification;

use crate::{
    Dispatched, Error, Reason, Result,
    action::Action,
    approvals::{Approvals, Approved, Approver},
    apps::{ExportCall, command::Job, installed::Installed},
    audit::{AuditEvent, Entry},
    binding::{self, Binding, ControlBinding, ExportBinding, Places, Probed},
    call::Call,
    desktop::Desktop,
    drivers::DesktopPorts,
    overlay::Overlay,
    permit::{InputReceipt, Permit, Preparation},
    policy::Policy,
    ports::{Caption, Highlights},
    recorder::{Recorded, Recorder},
    scene::{Element, Role, Scene},
    scene_reader::{ReadPorts, SceneReader},
    scheduler::{InputLock, Scheduler},
    verify::{Verdict, value},
};

/// How often the outline is moved after a target before it counts as not holding still.
const MAX_FOLLOWS: usize = 3;

/// The approval chord may still be held, and would change what the input means.
const CHORD_PAUSE: Duration = Duration::from_millis(5);

/// How often it is checked that the person is keeping their hands off.
const INTERRUPTION_POLL: Duration = Duration::from_millis(10);

pub(crate) struct Executor {
    pub loans: Arc<FocusLoans>,
    pub drivers: DesktopPorts,
    pub ports: Arc<ReadPorts>,
    pub policy: Arc<Policy>,
    pub scheduler: Arc<Scheduler>,
    pub approvals: Arc<Approvals>,
    pub overlay: Arc<Overlay>,
    pub recorder: Arc<Recorder>,
}

/// What came of an action. Its text is unmasked.
pub(crate) struct Executed {
    pub verification: Verification,
    /// `None` if nothing had to be sent.
    pub first_input: Option<Instant>,
    pub input_ended: Instant,
    pub product: Product,
    /// The window as it was before the input.
    pub baseline: Option<Arc<Scene>>,
}

/// What an action leaves besides its effect.
pub(crate) enum Product {
    Nothing,
    /// What a script has answered, or what the clipboard holds.
    Answer(String),
    Job(Job),
}

impl Executed {
    pub fn dispatched(&self) -> Dispatched {
        if self.first_input.is_some() { Dispatched::Complete } else { Dispatched::None }
    }
}

/// One approved action under way, with the proofs that its permits need.
struct Attempt<'a> {
    executor: &'a Executor,
    call: &'a Call,
    lock: &'a InputLock,
    approved: &'a Approved,
    recorded: Recorded,
    receipt: InputReceipt,
    /// The label of what was clicked last.
    last_pressed: String,
    /// The item at the end of a menu path, once it has been clicked.
    chosen: Option<Element>,
    /// The window as it was before the input.
    baseline: Option<Arc<Scene>>,
    unpainted: Option<Unpainted>,
}

pub(crate) fn person_interrupted() -> Error {
    Reason::PersonInterrupted.error(
        "the person typed or clicked while the action had the focus",
        "Read the window to see what their input has done, and try again when they have finished.",
    )
}

/// When an app began to wait for the typing to pause. An edit that ends with Enter or Tab is answered at once.
fn end_of_typing(binding: &Binding, input_ended: Instant) -> Option<Instant> {
    if !matches!(binding.action(), Action::TypeText(_) | Action::SetValue(_)) {
        return None;
    }
    match binding.as_control() {
        // A page gets its keys some time after they were sent.
        Some(control) if control.is_in_a_page() => Some(Instant::now()),
        Some(ControlBinding { action: Action::SetValue(_), element, .. })
            if element.accepts.is_edited_in_place() || element.role == Role::SpinButton =>
        {
            None
        }
        _ => Some(input_ended),
    }
}

impl Executor {
    fn reader(&self) -> SceneReader<'_> {
        self.policy.scene_reader(&self.ports)
    }

    /// Records the action, does it, sees what came of it, and records that.
    pub async fn execute(
        &self,
        call: &Call,
        lock: &InputLock,
        approved: &Approved,
        baseline: Option<Arc<Scene>>,
    ) -> Result<Executed> {
        let subject = approved.subject();
        let entry = |event| Entry { client: subject.client.clone(), ..call.entry(event) };
        self.wait_for_quiet_keyboard(lock, CHORD_PAUSE).await?;
        self.approvals.check_still_stands(approved).await?;
        let (shown, recorded, focus) = tokio::join!(
            self.show(approved, subject.binding.places()),
            self.recorder.record(entry(AuditEvent::ExecutionStarted)),
            self.hand_back(call, lock, subject, approved.surface(), true),
        );
        shown?;
        let mut attempt = Attempt {
            executor: self,
            call,
            lock,
            approved,
            recorded: recorded?,
            receipt: InputReceipt::default(),
            chosen: None,
            last_pressed: subject.binding.target().label().to_owned(),
            baseline,
            unpainted: None,
        };
        let focus = focus?;
        let performed = attempt.perform_undisturbed(&focus.desktop, focus.was_raised).await;
        // Its permits end here.
        let Attempt { receipt, last_pressed, chosen, baseline, unpainted, .. } = attempt;
        let first_input = receipt.first_input();
        let input_ended = Instant::now();
        drop(receipt);
        if first_input.is_some() {
            self.ports.activity.note_input(subject.binding.as_control().map(|it| it.element.handle.clone()));
        }
        self.loans
            .note_done(matches!(subject.binding.action(), Action::ActivateWindow | Action::Launch))
            .await;
        let sent_so_far = if first_input.is_some() { Dispatched::Partial } else { Dispatched::None };
        let product = performed.map_err(|error| error.or_dispatched(sent_so_far))?;

        if subject.binding.was_found_in_pixels() && self.ports.camera.sees_the_overlay() {
            self.overlay.remove(&subject.session_id).await;
        }
        let before = Before { scene: baseline.as_deref(), desktop: &focus.desktop, unpainted };
        let mut verification = self.verify(approved, before, &last_pressed).await;
        verification.control = chosen.or(verification.control);
        self.ports.activity.note_done(end_of_typing(&subject.binding, input_ended));
        let executed = Executed { verification, first_input, input_ended, product, baseline };
        let Verification { verdict, changes, new_windows, control, .. } = &executed.verification;
        if let (Verdict::Mismatch(actual), Some(field)) = (verdict, control) {
            return Err(value::mismatch(field, actual).or_dispatched(executed.dispatched()));
        }
        let value = self.note_outcome(call, subject, &executed.verification);
        let result = Entry {
            client: subject.client.clone(),
            value,
            effect: verdict.effect().to_string(),
            dispatched: executed.dispatched().to_string(),
            detail: format!("{} changes, {} new windows", changes.len(), new_windows.len()),
            ..call.entry_with_facts(AuditEvent::Executed)
        };
        self.recorder.record_or_log(result).await;
        Ok(executed)
    }

    /// Whether a key or a click of the person's has reached an app since then.
    pub async fn has_person_acted(&self, since: Instant) -> bool {
        self.drivers.keyboard.recent_input().await.last_delivered > Some(since)
    }

    async fn halt_when_person_acts(&self, since: Instant, receipt: InputReceipt) -> Infallible {
        while !self.has_person_acted(since).await {
            sleep(INTERRUPTION_POLL).await;
        }
        receipt.halt(person_interrupted());
        std::future::pending().await
    }

    /// Paints what is being done, and nothing else.
    async fn show(&self, approved: &Approved, places: Places) -> Result<()> {
        let subject = approved.subject();
        let caption = Caption::acting(&subject.client, subject, self.policy.language());
        let highlights =
            Highlights { outlines: subject.outlines(places), caption: Some(caption), keep_clear: None };
        self.overlay.spotlight(&subject.session_id, highlights).await
    }
}

impl Attempt<'_> {
    fn permit<Operation>(&self, probed: Probed<Operation>) -> Permit<Operation> {
        Permit::act(self.lock, self.approved, &self.recorded, probed, &self.receipt)
    }

    /// Performs the action, unless the person's own input may have gone into its window.
    async fn perform_undisturbed(&mut self, desktop: &Desktop, just_raised: bool) -> Result<Product> {
        let executor = self.executor;
        if self.approved.binding().as_control().is_none() {
            return self.perform(desktop, just_raised).await;
        }
        // Up to their yes, the person was free to use the window, and has been shown what came of that.
        let was_asked = matches!(self.approved.approver(), Approver::Person(_));
        let since = executor.loans.since().await.filter(|_| !was_asked).unwrap_or_else(Instant::now);
        let watching = executor.halt_when_person_acts(since, self.receipt.clone());
        let performed = tokio::select! {
            biased;
            never = watching => match never {},
            performed = self.perform(desktop, just_raised) => performed,
        };
        match performed {
            Ok(_) if executor.has_person_acted(since).await && self.receipt.first_input().is_some() => {
                Err(person_interrupted().or_dispatched(Dispatched::Complete))
            }
            Err(error) if error.reason != Reason::Stopped && executor.has_person_acted(since).await => {
                Err(Error { dispatched: error.dispatched, ..person_interrupted() })
            }
            performed => performed,
        }
    }

    async fn perform(&mut self, desktop: &Desktop, just_raised: bool) -> Result<Product> {
        let drivers = &self.executor.drivers;
        match self.approved.binding() {
            Binding::Control(control) => self.act_on(control, just_raised).await?,
            Binding::Exported(exported) => {
                let call = self.probe_exported(exported).await?;
                if let Some(answer) = drivers.apps.call(self.permit(call)).await? {
                    return Ok(Product::Answer(answer));
                }
            }
            Binding::Clipboard(text) => {
                let held =
                    drivers.clipboard.perform(self.permit(binding::probe_clipboard(text.clone()))).await?;
                if text.is_none() {
                    return Ok(Product::Answer(held.unwrap_or_default()));
                }
                if held != *text {
                    let error = Reason::ValueMismatch
                        .error("another program has taken the clipboard over", "Try again.");
                    return Err(error.or_dispatched(Dispatched::Complete));
                }
            }
            Binding::Launch(installed) => self.launch(installed, desktop).await?,
            Binding::Program(command) => {
                let command = binding::probe_program(command, &self.executor.reader())?;
                return drivers.programs.start(self.permit(command)).await.map(Product::Job);
            }
        }
        Ok(Product::Nothing)
    }

    /// Probes until the outline is where the target is. So the input goes to what is showing.
    async fn probe_outlined<T, F>(&self, mut outlined: Places, probe: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<(T, Places)>>,
    {
        for _ in 0..MAX_FOLLOWS {
            let (probed, places) = self.approved.stop().unless_fired(probe()).await??;
            if places == outlined {
                return Ok(probed);
            }
            outlined = places;
            self.executor.show(self.approved, outlined).await?;
        }
        Err(Reason::SceneDrift.drift(format!("{} keeps moving", self.approved.binding().target().describe())))
    }

    async fn probe_exported(&self, exported: &ExportBinding) -> Result<Probed<ExportCall>> {
        let reader = self.executor.reader();
        let probe = || async {
            let (call, frame) = exported.probe(&reader).await?;
            Ok((call, Places { target: frame, destination: None }))
        };
        self.probe_outlined(self.approved.binding().places(), probe).await
    }

    /// Starts the app, or raises it if it has a window.
    async fn launch(&self, installed: &Arc<Installed>, desktop: &Desktop) -> Result<()> {
        let Executor { drivers, policy, loans, .. } = self.executor;
        let probed = binding::probe_launch(installed, &self.executor.reader()).await?;
        let Some(window) = installed.window_in(desktop) else {
            return drivers.apps.launch(self.permit(probed)).await;
        };
        self.executor.wait_for_quiet_keyboard(self.lock, prepare::TYPING_PAUSE).await?;
        policy.verdict_on_window(window).await?;
        let raise = Preparation::Raise(window.clone());
        loans.raise(self.call, window, Permit::prepare(self.lock, &self.recorded, raise, &self.receipt)).await
    }
}
