//! The stream of summaries. One task asks each gate, however many listen, and ends when none does.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use foreclick_core::{
    call::{Caller, LOCAL_CLIENT},
    gate::Gate,
    lock,
};
use foreclick_proto::v1::WatchSummaryResponse as Summary;
use futures_util::{Stream, stream};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

/// Changes that come closer together than this make one summary.
const GATHER: Duration = Duration::from_millis(50);

/// For what changes without the gate's knowledge, such as the display or the configuration.
const RECHECK: Duration = Duration::from_secs(1);

/// For each gate that somebody listens to, its latest summary. That is `None` until there is one.
#[derive(Clone, Default)]
pub struct Summaries(Arc<Mutex<Vec<Followed>>>);

type Followed = (Arc<Gate>, Latest);

type Latest = watch::Sender<Option<Summary>>;

impl Summaries {
    pub fn follow(&self, gate: Arc<Gate>) -> impl Stream<Item = Summary> + use<> {
        let mut all = lock(&self.0);
        let mut latest = match all.iter().find(|(known, _)| Arc::ptr_eq(known, &gate)) {
            Some((_, latest)) => latest.subscribe(),
            None => {
                let (latest, receiver) = watch::channel(None);
                all.push((gate.clone(), latest.clone()));
                tokio::spawn(publish(self.clone(), gate, latest));
                receiver
            }
        };
        latest.mark_changed();
        stream::unfold(latest, async |mut latest| {
            latest.changed().await.ok()?;
            let summary = latest.wait_for(Option::is_some).await.ok()?.clone()?;
            Some((summary, latest))
        })
    }

    /// Forgets it if not, so that nobody is given an old summary.
    fn is_followed(&self, latest: &Latest) -> bool {
        let mut all = lock(&self.0);
        let is_followed = !latest.is_closed();
        all.retain(|(_, known)| is_followed || !known.same_channel(latest));
        is_followed
    }
}

async fn publish(summaries: Summaries, gate: Arc<Gate>, latest: Latest) {
    let mut revisions = gate.revisions();
    let caller = Caller::named(LOCAL_CLIENT);
    while summaries.is_followed(&latest) {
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
