//! Putting the parts together, their upkeep, and their end.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};

use super::Gate;
use crate::{
    approvals::{Approvals, PendingApproval},
    call::Calls,
    commands::Commands,
    disclosure::Disclosure,
    drivers::Ports,
    executor::{Executor, FocusLoans},
    health::Health,
    hotkeys::HotkeyGrabs,
    overlay::{Overlay, OverlayHidingCamera},
    person::Person,
    policy::Policy,
    ports::AuditLog,
    reader::Reader,
    recorder::Recorder,
    scene_reader::ReadPorts,
    scheduler::Scheduler,
    sessions::{SessionState, Sessions},
    time::Timestamp,
};

const SWEEP_INTERVAL: Duration = Duration::from_secs(30);
const DAY: Duration = Duration::from_secs(86_400);

/// How long input under way may take to let go of its keys and write its record.
const WIND_DOWN: Duration = Duration::from_secs(3);

impl Gate {
    /// Loads what was stored, and starts the background work.
    pub async fn start(ports: Ports) -> Arc<Self> {
        let Ports { desktop, overlay: overlay_driver, audit, store, clock } = ports;
        let (presses, pressed) = mpsc::channel(64);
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
        let recorder = Arc::new(Recorder::new(audit.clone()));
        let hotkeys = Arc::new(HotkeyGrabs::new(desktop.keyboard.clone(), presses));
        let policy = Arc::new(Policy::load(store, clock.clone(), recorder.clone(), hotkeys.clone()).await);
        let disclosure = Arc::new(Disclosure::new(recorder.clone()));
        let calls = Arc::new(Calls::new(policy.clone(), disclosure.clone(), recorder.clone()));
        let scheduler = Arc::new(Scheduler::default());
        let sessions = Arc::new(Sessions::new(clock.clone()));
        let reader = Arc::new(Reader::new(ports.clone(), clock.clone(), policy.clone(), calls.clone()));
        let commands = Commands::new(ports.programs.clone(), policy.clone(), calls.clone(), recorder.clone());
        let approvals = Arc::new(Approvals {
            pending: PendingApproval::default(),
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
        let person = Arc::new(Person {
            ports: ports.clone(),
            clock: clock.clone(),
            policy: policy.clone(),
            disclosure: disclosure.clone(),
            calls: calls.clone(),
            recorder: recorder.clone(),
            approvals: approvals.clone(),
            sessions: sessions.clone(),
            reader: reader.clone(),
        });
        let health = Health {
            desktop,
            overlay: overlay_driver,
            audit: audit.clone(),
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
        tokio::spawn(gate.person.clone().obey_keys(pressed));
        tokio::spawn(gate.clone().sweep(audit));
        gate
    }

    async fn sweep(self: Arc<Self>, audit: Arc<dyn AuditLog>) {
        let mut next_pruning = Instant::now();
        loop {
            self.sessions.sweep();
            self.reader.recent.sweep();
            self.reader.texts.sweep();
            self.ports.activity.sweep();
            self.policy.grants.follow_the_clock();
            let days = self.policy.config().await.map_or(0, |config| config.audit.retention_days);
            if days > 0 && Instant::now() >= next_pruning {
                next_pruning = Instant::now() + DAY;
                let cutoff = Timestamp(self.now().0.saturating_sub((DAY * days).as_millis() as u64));
                if let Err(error) = audit.prune(cutoff).await {
                    tracing::warn!("old audit records were not pruned: {error}");
                }
            }
            sleep(SWEEP_INTERVAL).await;
        }
    }

    /// Halts input and ends every session, without recording a stop.
    pub async fn shut_down(&self) {
        self.policy.stop_signal.engage();
        self.policy.grants.follow_the_clock();
        for session in self.sessions.all() {
            let _ = session.end(SessionState::Cancelled, None);
        }
        let _ = timeout(WIND_DOWN, self.calls.all_ended()).await;
    }
}
