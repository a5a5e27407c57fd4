//! The stream of summaries. One task asks the gate, however many listen, and rests while none does.

use std::{sync::Arc, time::Duration};

use foreclick_core::{
    call::{Caller, LOCAL_CLIENT},
    gate::Gate,
};
use foreclick_proto::v1::WatchSummaryResponse as Summary;
use futures_util::{Stream, stream};
use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};

/// Changes that come closer together than this make one summary.
const GATHER: Duration = Duration::from_millis(50);

/// For what changes without the gate's knowledge, such as the display or the configuration.
const RECHECK: Duration = Duration::from_secs(1);

pub struct Summaries {
    /// `None` while nobody listens, so that nobody is given an old one.
    latest: watch::Sender<Option<Summary>>,
    wanted: Arc<Notify>,
}

impl Summaries {
    pub fn start(gate: Arc<Gate>) -> Self {
        let latest = watch::Sender::new(None);
        let wanted = Arc::new(Notify::new());
        tokio::spawn(publish(gate, latest.clone(), wanted.clone()));
        Self { latest, wanted }
    }

    pub fn follow(&self) -> impl Stream<Item = Summary> + use<> {
        let mut latest = self.latest.subscribe();
        latest.mark_changed();
        self.wanted.notify_one();
        stream::unfold(latest, async |mut latest| {
            latest.changed().await.ok()?;
            let summary = latest.wait_for(Option::is_some).await.ok()?.clone()?;
            Some((summary, latest))
        })
    }
}

async fn publish(gate: Arc<Gate>, latest: watch::Sender<Option<Summary>>, wanted: Arc<Notify>) {
    let mut revisions = gate.revisions();
    let caller = Caller::named(LOCAL_CLIENT);
    loop {
        while latest.is_closed() {
            latest.send_replace(None);
            wanted.notified().await;
        }
        let revision = *revisions.borrow_and_update();
        let status = gate.health.status(&caller).await;
        let summary = Some(Summary {
            revision,
            exec_enabled: status.exec_enabled,
            exec_available: status.blocked.is_none(),
            blocked_reason: status.blocked.map(|error| error.reason.to_string()),
            stopped: status.stopped,
            active_sessions: status.active_sessions as u32,
            approval_pending: status.approval_pending,
        });
        latest.send_if_modified(|old| std::mem::replace(old, summary.clone()) != summary);
        sleep(GATHER).await;
        let _ = timeout(RECHECK, revisions.changed()).await;
    }
}
