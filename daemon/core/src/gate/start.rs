//! Putting the parts together, their upkeep, and their end.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};

use super::Gate;
use crate::{
    DesktopName,
    approvals::Approvals,
    call::Calls,
    commands::Commands,
    disclosure::Disclosure,
    drivers::{DesktopPorts, Ports},
    executor::{Executor, FocusLoans},
    health::Health,
    hotkeys::HotkeyGrabs,
    overlay::{Overlay, OverlayHidingCamera},
    person::Person,
    policy::Policy,
    ports::{AuditLog, Clock, Environment, OverlayDriver},
    reader::Reader,
    recorder::Recorder,
    runs::Runs,
    scene_reader::ReadPorts,
    scheduler::Scheduler,
    sessions::{SessionState, Sessions},
    stop::Closure,
    time::Timestamp,
};

const SWEEP_INTERVAL: Duration = Duration::from_secs(30);
const DAY: Duration = Duration::from_secs(86_400);

/// How long input under way may take to let go of its keys and write its record.
const WIND_DOWN: Duration = Duration::from_secs(3);

/// What a gate is made from.
struct Parts<'a> {
    desktop: DesktopPorts,
    overlay_driver: Arc<dyn OverlayDriver>,
    audit: Arc<dyn AuditLog>,
    clock: Arc<dyn Clock>,
    policy: Arc<Policy>,
    recorder: Arc<Recorder>,
    disclosure: Arc<Disclosure>,
    hotkeys: Arc<HotkeyGrabs>,
    /// The gate of the person's desktop, if this is another.
    main: Option<&'a Gate>,
}

impl Gate {
    /// The gate of the person's desktop. It loads what was stored, and starts the background work.
    pub async fn start(ports: Ports) -> Arc<Self> {
        let Ports { desktop, overlay: overlay_driver, audit, store, clock } = ports;
        let (presses, pressed) = mpsc::channel(64);
        let recorder = Arc::new(Recorder::new(audit.clone(), Runs::new(clock.clone())));
        let hotkeys = Arc::new(HotkeyGrabs::new(desktop.keyboard.clone(), presses));
        let policy = Arc::new(Policy::load(store, clock.clone(), recorder.clone(), hotkeys.clone()).await);
        let disclosure = Arc::new(Disclosure::new(recorder.clone()));
        let gate = Self::assemble(Parts {
            desktop,
            overlay_driver,
            audit,
            clock,
            policy,
            recorder,
            disclosure,
            hotkeys,
            main: None,
        });
        tokio::spawn(gate.person.clone().obey_keys(pressed));
        tokio::spawn(gate.clone().look_after_the_stores());
        gate
    }

    /// The gate of another desktop. It has locks, sessions and an overlay of its own, and shares the rest with this one.
    pub(crate) fn on(
        &self,
        name: &DesktopName,
        desktop: DesktopPorts,
        environment: &Environment,
    ) -> Arc<Self> {
        Self::assemble(Parts {
            desktop,
            overlay_driver: self.health.overlay.on(environment),
            audit: self.health.audit.clone(),
            clock: self.clock.clone(),
            policy: Arc::new(self.policy.on(name.clone())),
            recorder: Arc::new(self.recorder.on(name.clone())),
            disclosure: self.health.disclosure.clone(),
            hotkeys: self.approvals.hotkeys.clone(),
            main: Some(self),
        })
    }

    fn assemble(parts: Parts<'_>) -> Arc<Self> {
        let Parts { desktop, overlay_driver, audit, clock, policy, recorder, disclosure, hotkeys, main } =
            parts;
        let overlay = Arc::new(Overlay::new(overlay_driver.clone()));
        let ports = Arc::new(ReadPorts {
            focus: desktop.focus.clone(),
            finder: desktop.finder.clone(),
            camera: Arc::new(OverlayHidingCamera {
                camera: desktop.camera.clone(),
                overlay: overlay.clone(),
            }),
            vision: desktop.vision.clone(),
            apps: desktop.apps.clone(),
            programs: desktop.programs.clone(),
            reads: Default::default(),
            activity: Default::default(),
        });
        let calls = Arc::new(Calls::new(policy.clone(), disclosure.clone(), recorder.clone()));
        let scheduler = Arc::new(Scheduler::default());
        let sessions = Arc::new(Sessions::new(clock.clone()));
        let reader = Arc::new(Reader::new(ports.clone(), clock.clone(), policy.clone(), calls.clone()));
        let commands = Commands::new(ports.programs.clone(), policy.clone(), calls.clone(), recorder.clone());
        let approvals = Arc::new(Approvals {
            pending: main.map(|it| it.approvals.pending.clone()).unwrap_or_default(),
            main: main.map(|it| it.approvals.clone()),
            ports: ports.clone(),
            clock: clock.clone(),
            policy: policy.clone(),
            scheduler: scheduler.clone(),
            overlay: overlay.clone(),
            hotkeys,
            recorder: recorder.clone(),
        });
        let executor = Executor {
            loans: FocusLoans::new(desktop.clone(), approvals.clone()),
            drivers: desktop.clone(),
            ports: ports.clone(),
            policy: policy.clone(),
            scheduler: scheduler.clone(),
            approvals: approvals.clone(),
            overlay: overlay.clone(),
            recorder: recorder.clone(),
        };
        let person = main.map(|it| it.person.clone()).unwrap_or_else(|| {
            Arc::new(Person {
                ports: ports.clone(),
                clock: clock.clone(),
                policy: policy.clone(),
                disclosure: disclosure.clone(),
                calls: calls.clone(),
                recorder: recorder.clone(),
                approvals: approvals.clone(),
                reader: reader.clone(),
            })
        });
        let health = Health {
            desktop,
            overlay: overlay_driver,
            audit,
            policy: policy.clone(),
            disclosure,
            calls: calls.clone(),
            sessions: sessions.clone(),
            approvals: approvals.clone(),
        };
        let gate = Arc::new(Self {
            calls,
            reader,
            person,
            commands,
            health,
            ports,
            clock,
            policy,
            scheduler,
            sessions,
            approvals,
            executor,
            overlay,
            recorder,
        });
        tokio::spawn(sweep(Arc::downgrade(&gate)));
        gate
    }

    async fn look_after_the_stores(self: Arc<Self>) {
        let mut next_pruning = Instant::now();
        loop {
            self.policy.grants.follow_the_clock();
            let days = self.policy.config().await.map_or(0, |config| config.audit.retention_days);
            if days > 0 && Instant::now() >= next_pruning {
                next_pruning = Instant::now() + DAY;
                let cutoff = Timestamp(self.now().0.saturating_sub((DAY * days).as_millis() as u64));
                if let Err(error) = self.health.audit.prune(cutoff).await {
                    tracing::warn!("old audit records were not pruned: {error}");
                }
            }
            sleep(SWEEP_INTERVAL).await;
        }
    }

    /// Ends all that a client holds or has under way here, once its tokens have been revoked.
    pub(crate) fn disconnect(&self, client: &str) {
        self.policy.stop_signal.revoke(client);
        self.sessions.end_all_of(client);
        self.reader.recent.forget(client);
        self.reader.texts.forget(client);
        self.health.disclosure.forget_guesses(client);
    }

    /// Closes this desktop to clients, or opens it again. What was read before is forgotten either way.
    pub(crate) fn set_closure(&self, closure: Option<Closure>) {
        self.policy.stop_signal.set_closure(closure);
        if let Some(closure) = closure {
            self.sessions.all().iter().for_each(|session| session.void(closure.error().reason));
        }
        self.reader.recent.clear();
        self.recorder.note_change();
    }

    /// Returns once the input under way has ended, and has been recorded.
    pub(crate) async fn wind_down(&self) {
        let _ = timeout(WIND_DOWN, self.calls.all_ended()).await;
    }

    /// Halts input and ends every session, without recording a stop.
    pub(crate) async fn shut_down(&self) {
        self.policy.stop_signal.engage();
        self.policy.grants.follow_the_clock();
        for session in self.sessions.all() {
            let _ = session.end(SessionState::Cancelled, None);
        }
        self.wind_down().await;
    }
}

async fn sweep(gate: Weak<Gate>) {
    while let Some(gate) = gate.upgrade() {
        gate.sessions.sweep();
        gate.reader.recent.sweep();
        gate.reader.texts.sweep();
        gate.ports.activity.sweep();
        drop(gate);
        sleep(SWEEP_INTERVAL).await;
    }
}
