//! The gRPC client, for tests that step through a session.

use std::{future::Future, sync::LazyLock};

use foreclick_proto::{
    client::{Automation, Connection},
    home::Home,
    v1::{self as pb, Error},
};
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
});

pub fn click() -> pb::Action {
    pb::Action { action_type: "click".into(), ..pb::Action::default() }
}

pub fn key(chord: &str) -> pb::Action {
    pb::Action { key: Some(chord.into()), ..pb::Action::default() }
}

pub fn typing(text: &str) -> pb::Action {
    pb::Action { text: Some(text.into()), ..pb::Action::default() }
}

#[derive(Clone)]
pub struct Client {
    pub connection: Connection,
    pub automation: Automation,
}

impl Client {
    pub(crate) fn connect(home: &Home, token: Option<&str>) -> Self {
        let connection = RUNTIME.block_on(Connection::open(home)).unwrap();
        Self { automation: connection.automation(token).unwrap(), connection }
    }

    pub fn block_on<T>(work: impl Future<Output = T>) -> T {
        RUNTIME.block_on(work)
    }

    pub fn call<T>(
        &self,
        call: impl AsyncFnOnce(&mut Automation) -> Result<tonic::Response<T>, tonic::Status>,
    ) -> Result<T, Error> {
        Ok(RUNTIME.block_on(call(&mut self.automation.clone()))?.into_inner())
    }

    pub fn windows(&self) -> Vec<pb::Window> {
        self.call(async |daemon| daemon.list_windows(pb::ListWindowsRequest {}).await).unwrap().windows
    }

    pub fn scene(&self, window_id: &str) -> Result<pb::Scene, Error> {
        let request =
            pb::GetSceneRequest { window_id: Some(window_id.into()), fresh: true, ..Default::default() };
        self.call(async |daemon| daemon.get_scene(request).await).map(|reply| reply.scene.unwrap())
    }

    /// The candidate is the `nth` of those with this label.
    pub fn propose(&self, window_id: &str, label: &str, nth: usize) -> Result<Proposed, Error> {
        let query = pb::Query {
            instruction: Some(label.into()),
            window_id: Some(window_id.into()),
            ..pb::Query::default()
        };
        let reply = self.call(async |daemon| {
            daemon.propose(pb::ProposeRequest { query: Some(query), ..Default::default() }).await
        })?;
        let mut session = reply.session.unwrap();
        let element = session.candidates.swap_remove(nth).element.unwrap();
        Ok(Proposed { client: self.clone(), id: session.session_id, token: reply.capability_token, element })
    }
}

#[derive(Clone)]
pub struct Proposed {
    pub client: Client,
    pub id: String,
    pub token: String,
    pub element: pb::Element,
}

impl Proposed {
    fn key(&self) -> (String, String) {
        (self.id.clone(), self.token.clone())
    }

    pub fn highlight(&self) -> Result<(), Error> {
        let (session_id, capability_token) = self.key();
        let request = pb::HighlightRequest {
            session_id,
            capability_token,
            candidate_ids: vec![self.element.element_id.clone()],
        };
        self.client.call(async |daemon| daemon.highlight(request).await).map(drop)
    }

    pub fn confirm(&self, action: pb::Action) -> Result<pb::Ticket, Error> {
        let ((session_id, capability_token), candidate_id) = (self.key(), self.element.element_id.clone());
        let request = pb::ConfirmRequest {
            session_id,
            capability_token,
            candidate_id,
            action: Some(action),
            ticket_ttl_secs: None,
        };
        self.client.call(async |daemon| daemon.confirm(request).await).map(|reply| reply.ticket.unwrap())
    }

    /// Highlights and confirms.
    pub fn ticket(&self, action: pb::Action) -> Result<pb::Ticket, Error> {
        self.highlight().and_then(|()| self.confirm(action))
    }

    pub fn execute(&self, ticket: pb::Ticket) -> Result<pb::ActionResult, Error> {
        let (session_id, capability_token) = self.key();
        let request = pb::ExecuteRequest { session_id, capability_token, ticket: Some(ticket) };
        self.client.call(async |daemon| daemon.execute(request).await).map(|reply| reply.result.unwrap())
    }

    pub fn cancel(&self) -> Result<(), Error> {
        let (session_id, capability_token) = self.key();
        self.client
            .call(async |daemon| {
                daemon.cancel_session(pb::CancelSessionRequest { session_id, capability_token }).await
            })
            .map(drop)
    }

    pub fn watch(&self, after_event_id: u64) -> Result<tonic::Streaming<pb::WatchSessionResponse>, Error> {
        let (session_id, capability_token) = self.key();
        self.client.call(async |daemon| {
            daemon
                .watch_session(pb::WatchSessionRequest { session_id, capability_token, after_event_id })
                .await
        })
    }
}
