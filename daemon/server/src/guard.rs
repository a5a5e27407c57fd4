//! The one tower layer that every request passes: who is calling, how many at once, and for how long.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use foreclick_core::{
    Dispatched, Reason, Result,
    call::Caller,
    desktops::Destination,
    gate::Gate,
    limits::{Slot, Slots},
    stop::StopToken,
};
use foreclick_proto::{DESKTOP_HEADER, PEER_HEADER, v1 as pb};
use futures_util::{FutureExt, StreamExt};
use http_body_util::{BodyExt, BodyStream, StreamBody};
use tokio::time::{sleep, timeout};
use tonic::{
    Status,
    body::Body,
    codegen::http::{Request, Response},
    service::Routes,
};
use tower::{
    BoxError, Layer, ServiceBuilder, ServiceExt, layer::layer_fn, service_fn, timeout::error::Elapsed,
    util::BoxCloneSyncService,
};

use crate::{
    Daemon,
    authentication::{APPROVER, authenticate},
    connection::PeerPid,
    wire,
};

const MAX_CALLS_PER_CLIENT: usize = 512;
const MAX_CALLS: usize = 1_024;

/// A reply can hold a whole scene, so only so many are made or on their way at once.
const MAX_READS_PER_CLIENT: usize = 3;
const MAX_READS: usize = 12;

/// A command's output waits here until it is read, even after the command has ended.
const MAX_OUTPUTS_PER_CLIENT: usize = 10;
const MAX_OUTPUTS: usize = 40;

/// Each holds its sheet.
const MAX_JOBS_PER_CLIENT: usize = 8;
const MAX_JOBS: usize = 12;

const TIMEOUT: Duration = Duration::from_secs(20);

const JOBS: &str = "/foreclick.v1.JobService/";
const AUTOMATION: &str = "/foreclick.v1.AutomationService/";

/// How a call is limited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    /// No flood of calls may keep the person from answering, or anyone from stopping.
    Unlimited,
    /// It waits for the person, for input or for the screen, under deadlines of its own.
    Long,
    /// It is long, and its reply is a program's output.
    Program,
    /// It is long, and its request can be large.
    Job,
    /// Its reply can be large.
    Read,
    Quick,
}

/// The class of each of the clients' calls. A test fails if one is missing.
fn class_of_client_call(method: &str) -> Option<Class> {
    Some(match method {
        "Run" => Class::Program,
        "Stop" => Class::Unlimited,
        "Act" | "Confirm" | "Execute" | "ExecuteSceneAction" | "RunPlan" | "Screenshot" | "Survey"
        | "Wait" => Class::Long,
        "Find" | "GetScene" | "GetSession" | "Highlight" | "ListMenu" | "ListScripts" | "Propose"
        | "Read" => Class::Read,
        "AdmitPeer" | "CancelSession" | "Diagnose" | "FeedTerminal" | "GetStatus" | "Identify"
        | "ListWindows" | "WatchSession" | "WatchSummary" => Class::Quick,
        _ => return None,
    })
}

fn class_of(path: &str) -> Class {
    if path.starts_with(APPROVER) {
        return Class::Unlimited;
    }
    if path.starts_with(JOBS) {
        return Class::Job;
    }
    path.strip_prefix(AUTOMATION).and_then(class_of_client_call).unwrap_or(Class::Quick)
}

type Guarded = BoxCloneSyncService<Request<Body>, Response<Body>, BoxError>;

struct Guard {
    daemon: Arc<Daemon>,
    calls: Slots,
    reads: Slots,
    outputs: Slots,
    jobs: Slots,
}

pub fn layer(daemon: Arc<Daemon>) -> impl Layer<Routes, Service = Guarded> + Clone {
    let guard = Arc::new(Guard {
        daemon,
        calls: Slots::new(MAX_CALLS_PER_CLIENT, MAX_CALLS),
        reads: Slots::new(MAX_READS_PER_CLIENT, MAX_READS),
        outputs: Slots::new(MAX_OUTPUTS_PER_CLIENT, MAX_OUTPUTS),
        jobs: Slots::new(MAX_JOBS_PER_CLIENT, MAX_JOBS),
    });
    layer_fn(move |routes: Routes| {
        let timed = BoxCloneSyncService::new(ServiceBuilder::new().timeout(TIMEOUT).service(routes.clone()));
        let untimed = BoxCloneSyncService::new(ServiceExt::<Request<Body>>::map_err(routes, BoxError::from));
        let guard = guard.clone();
        BoxCloneSyncService::new(service_fn(move |request: Request<Body>| {
            let class = class_of(request.uri().path());
            let service = match class {
                Class::Unlimited | Class::Long | Class::Program | Class::Job => untimed.clone(),
                Class::Read | Class::Quick => timed.clone(),
            };
            guard.clone().admit(class, service, request).boxed()
        }))
    })
}

/// The places that a call holds.
#[derive(Default)]
struct Held {
    /// Until its reply begins.
    during_call: Option<Slot>,
    /// Until all of its reply has been written.
    until_sent: Vec<Slot>,
}

impl Guard {
    async fn admit(
        self: Arc<Self>,
        class: Class,
        service: Guarded,
        mut request: Request<Body>,
    ) -> std::result::Result<Response<Body>, BoxError> {
        let calls = &self.daemon.desktops.main.calls;
        // Before the credential is checked, so that no revocation can fall between the two.
        let arrived = Some(calls.epoch());
        let (caller, confined_to) = match authenticate(&self.daemon, &request) {
            Ok((client, confined_to)) => (Caller { client, pid: caller_pid(&request), arrived }, confined_to),
            Err(error) => {
                return Ok(wire::status(self.daemon.strangers.refuse(calls, error).await).into_http());
            }
        };
        let refusal = |error| wire::status(calls.mask(error)).into_http();
        let stop = calls.stop_token(&caller);
        let Held { during_call: _held, until_sent } =
            match self.take_slots(class, &caller.client, &stop).await {
                Ok(held) => held,
                Err(error) => return Ok(refusal(error)),
            };
        if matches!(class, Class::Long | Class::Program | Class::Job) {
            request = request.map(with_deadline);
        }
        let named = request
            .headers()
            .get(DESKTOP_HEADER)
            .map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
        request.extensions_mut().insert(Destination { named, confined_to });
        request.extensions_mut().insert(caller);
        match service.oneshot(request).await {
            Ok(response) => Ok(response.map(|body| hold_until_sent(body, until_sent))),
            Err(error) if error.is::<Elapsed>() => Ok(refusal(Reason::AppUnresponsive.error(
                format!("the call took more than {} s", TIMEOUT.as_secs()),
                "Run `foreclick doctor`.",
            ))),
            Err(error) => Err(error),
        }
    }

    async fn take_slots(&self, class: Class, client: &str, stop: &StopToken) -> Result<Held> {
        let busy = |cause: String| Reason::Busy.error(cause, "Try again in a moment.");
        let call = || self.calls.try_take(client).map_err(|full| busy(full.describe("calls under way")));
        Ok(match class {
            Class::Unlimited => Held::default(),
            Class::Quick => Held { during_call: Some(call()?), until_sent: Vec::new() },
            Class::Long => Held { during_call: None, until_sent: vec![call()?] },
            Class::Program => {
                let output = self.outputs.try_take(client).map_err(|full| {
                    Reason::LimitExceeded
                        .error(full.describe("commands whose output is not all read"), "Read it, or hang up.")
                })?;
                Held { during_call: None, until_sent: vec![call()?, output] }
            }
            Class::Job => {
                let job = self.jobs.try_take(client).map_err(|full| busy(full.describe("jobs under way")))?;
                Held { during_call: None, until_sent: vec![call()?, job] }
            }
            Class::Read => {
                let call = call()?;
                let read = stop.unless_interrupted(timeout(TIMEOUT, self.reads.take(client))).await?;
                let read = read.map_err(|_| {
                    busy(format!("other reads have kept this one waiting for {} s", TIMEOUT.as_secs()))
                })?;
                Held { during_call: Some(call), until_sent: vec![read] }
            }
        })
    }
}

/// Ends a request's body if it has not all come in time, since its call has no timeout of its own.
fn with_deadline(body: Body) -> Body {
    Body::new(StreamBody::new(BodyStream::new(body).take_until(Box::pin(sleep(TIMEOUT)))))
}

fn caller_pid(request: &Request<Body>) -> Option<u32> {
    // A proxy's own process says nothing about its caller.
    if request.headers().contains_key(PEER_HEADER) {
        return None;
    }
    request.extensions().get::<PeerPid>()?.0
}

/// Keeps the slots until the reply's bytes have been written, so a caller that does not read its
/// replies cannot have them pile up.
fn hold_until_sent(body: Body, slots: Vec<Slot>) -> Body {
    struct Unsent {
        bytes: Bytes,
        _slots: Arc<[Slot]>,
    }
    impl AsRef<[u8]> for Unsent {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }
    if slots.is_empty() {
        return body;
    }
    let slots: Arc<[Slot]> = slots.into();
    Body::new(body.map_frame(move |frame| {
        frame.map_data(|bytes| Bytes::from_owner(Unsent { bytes, _slots: slots.clone() }))
    }))
}

/// The caller that the layer found, and what it asks.
pub fn open<T>(request: tonic::Request<T>) -> std::result::Result<(Caller, T), Status> {
    let caller = request.extensions().get::<Caller>().cloned();
    Ok((caller.ok_or_else(|| crate::internal("a request came past the guard"))?, request.into_inner()))
}

pub fn destination<T>(request: &tonic::Request<T>) -> std::result::Result<Destination, Status> {
    let destination = request.extensions().get().cloned();
    Ok(destination.ok_or_else(|| crate::internal("a request came past the guard"))?)
}

/// The gate of a request's desktop, its caller, and what it asks.
type Entered<T> = std::result::Result<(Arc<Gate>, Caller, T), Status>;

impl Daemon {
    /// The only way from a client's request to a gate.
    pub async fn enter<T>(&self, request: tonic::Request<T>) -> Entered<T> {
        let to = destination(&request)?;
        let (caller, request) = open(request)?;
        Ok((self.desktops.gate(&caller, &to).await.map_err(wire::status)?, caller, request))
    }

    /// The same for a request that may send input, whose error says that none went out.
    pub async fn enter_to_act<T>(&self, request: tonic::Request<T>) -> Entered<T> {
        self.enter(request)
            .await
            .map_err(|status| pb::Error::from(status).or_dispatched(Dispatched::None).into())
    }

    /// The same for a request on a session.
    pub async fn enter_session<T>(&self, request: tonic::Request<T>, id: fn(&T) -> &str) -> Entered<T> {
        let to = destination(&request)?;
        let (caller, request) = open(request)?;
        let gate = self.desktops.gate_of_session(&caller, &to, id(&request)).await;
        Ok((gate.map_err(wire::status)?, caller, request))
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    #[test]
    fn every_call_of_a_client_has_a_class() {
        let descriptors =
            prost_types::FileDescriptorSet::decode(foreclick_proto::FILE_DESCRIPTOR_SET).unwrap();
        let mut services = descriptors.file.iter().flat_map(|file| &file.service);
        let methods = &services.find(|service| service.name() == "AutomationService").unwrap().method;
        assert!(methods.len() > 20);
        for method in methods {
            assert!(class_of_client_call(method.name()).is_some(), "{} has no class", method.name());
        }
    }
}
