//! Carries out what was approved. Only this module hands out permits.

mod control;
mod menus;
mod prepare;
mod scroll;
mod verification;

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

pub(crate) use verification::Verification;

use crate::{
    Dispatched, Reason, Result,
    approvals::{Approvals, Approved},
    apps::{ExportCall, command::Job, installed::Installed},
    audit::{AuditEvent, Entry},
    binding::{self, Binding, ExportBinding, Places, Probed},
    call::Call,
    desktop::Desktop,
    drivers::DesktopPorts,
    overlay::Overlay,
    permit::{InputReceipt, Permit, Preparation},
    policy::Policy,
    ports::{Caption, Highlights},
    recorder::{Recorded, Recorder},
    scene::Scene,
    scene_reader::{ReadPorts, SceneReader},
    scheduler::{InputLock, Scheduler},
};

/// How often the outline is moved after a target before it counts as not holding still.
const MAX_FOLLOWS: usize = 3;

/// The approval chord may still be held, and would change what the input means.
const CHORD_PAUSE: Duration = Duration::from_millis(5);

pub(crate) struct Executor {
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
    pub product: Product,
}

/// What an action leaves besides its effect.
pub(crate) enum Product {
    Nothing,
    /// What a script has answered.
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
    lock: &'a InputLock,
    approved: &'a Approved,
    recorded: Recorded,
    receipt: InputReceipt,
    /// The label of what was clicked last.
    last_pressed: String,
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
        baseline: Option<&Scene>,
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
            lock,
            approved,
            recorded: recorded?,
            receipt: InputReceipt::default(),
            last_pressed: subject.binding.target().label().to_owned(),
        };
        let focus = focus?;
        let performed = attempt.perform(&focus.desktop, focus.was_raised).await;
        // Its permits end here.
        let Attempt { receipt, last_pressed, .. } = attempt;
        let first_input = receipt.first_input();
        drop(receipt);
        let sent_so_far = if first_input.is_some() { Dispatched::Partial } else { Dispatched::None };
        let product = performed.map_err(|error| error.or_dispatched(sent_so_far))?;

        if subject.binding.was_found_in_pixels() && self.ports.camera.sees_the_overlay() {
            self.overlay.remove(&subject.session_id).await;
        }
        let verification = self.verify(approved, baseline, &focus.desktop, &last_pressed).await;
        let executed = Executed { verification, first_input, product };
        let Verification { effect, changes, new_windows } = &executed.verification;
        let result = Entry {
            effect: effect.to_string(),
            dispatched: executed.dispatched().to_string(),
            detail: format!("{} changes, {} new windows", changes.len(), new_windows.len()),
            ..entry(AuditEvent::Executed)
        };
        self.recorder.record_or_log(result).await;
        Ok(executed)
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
            let (probed, places) = probe().await?;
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
        let Executor { drivers, policy, .. } = self.executor;
        let probed = binding::probe_launch(installed, &self.executor.reader()).await?;
        let Some(window) = installed.window_in(desktop) else {
            return drivers.apps.launch(self.permit(probed)).await;
        };
        policy.verdict_on_window(window).await?;
        let raise = Preparation::Raise(window.clone());
        drivers.input.perform(Permit::prepare(self.lock, &self.recorded, raise, &self.receipt)).await
    }
}
