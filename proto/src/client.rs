//! A connection to the local daemon.

use std::{io, net::IpAddr};

use hyper_util::rt::TokioIo;
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Channel, Endpoint, Uri},
};
use tower::util::BoxCloneService;

use crate::{
    APPROVER_HEADER, DESKTOP_HEADER, PEER_HEADER, Reason,
    home::{Home, read_key},
    transport::{Dialled, dial, socket_path},
    v1::{
        Error, approver_service_client::ApproverServiceClient,
        automation_service_client::AutomationServiceClient, job_service_client::JobServiceClient,
    },
};

const AUTHORITY: &str = "http://localhost";
const MAX_RESPONSE_BYTES: usize = 64 << 20;

pub type Automation = AutomationServiceClient<InterceptedService<Channel, Credential>>;
pub type Jobs = JobServiceClient<InterceptedService<Channel, Credential>>;
pub type Approver = ApproverServiceClient<InterceptedService<Channel, Credential>>;

/// Adds metadata to every call.
#[derive(Clone, Default)]
pub struct Credential(Vec<(&'static str, AsciiMetadataValue)>);

impl Credential {
    fn with(mut self, header: &'static str, value: &str) -> Result<Self, Error> {
        let value = value.parse().map_err(|_| {
            Error::new(
                Reason::Unauthorized,
                "the credential has characters that no credential has",
                "Copy it again, whole.",
            )
        })?;
        self.0.push((header, value));
        Ok(self)
    }

    /// As the token's client, or else as `local`.
    pub fn bearer(token: Option<&str>) -> Result<Self, Error> {
        token.map_or(Ok(Self::default()), |token| {
            Self::default().with("authorization", &format!("Bearer {token}"))
        })
    }

    /// For calls on that desktop.
    pub fn on_desktop(self, name: Option<&str>) -> Result<Self, Error> {
        let Some(name) = name else { return Ok(self) };
        // What no header can carry is no name either, and the daemon says what is one.
        let carried: String = name.escape_default().take(100).collect();
        self.with(DESKTOP_HEADER, &carried)
    }

    /// For a call that a proxy makes on behalf of `peer`.
    pub fn proxied(token: Option<&str>, peer: IpAddr) -> Result<Self, Error> {
        Self::bearer(token)?.with(PEER_HEADER, &peer.to_string())
    }
}

impl Interceptor for Credential {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        for (header, value) in &self.0 {
            request.metadata_mut().insert(*header, value.clone());
        }
        Ok(request)
    }
}

/// Dials the daemon's socket, whatever the URI.
fn connector(home: &Home) -> Result<BoxCloneService<Uri, TokioIo<Dialled>, io::Error>, Error> {
    let socket = socket_path(home)?;
    Ok(BoxCloneService::new(tower::service_fn(move |_| {
        let dialling = dial(socket.clone());
        async move { dialling.await.map(TokioIo::new) }
    })))
}

#[derive(Clone)]
pub struct Connection {
    channel: Channel,
    home: Home,
}

impl Connection {
    pub async fn open(home: &Home) -> Result<Self, Error> {
        let socket = socket_path(home)?;
        let connecting = Endpoint::from_static(AUTHORITY).connect_with_connector(connector(home)?).await;
        let channel = connecting.map_err(|error| {
            let cause =
                std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            Error::new(
                Reason::DaemonUnreachable,
                format!("no daemon answers at {}: {cause}", socket.display()),
                "Start it with `foreclick up`.",
            )
        })?;
        Ok(Self { channel, home: home.clone() })
    }

    /// Connects at the first call, and again whenever the daemon has gone and come back.
    pub fn on_demand(home: &Home) -> Result<Self, Error> {
        let channel = Endpoint::from_static(AUTHORITY).connect_with_connector_lazy(connector(home)?);
        Ok(Self { channel, home: home.clone() })
    }

    pub fn channel(&self) -> Channel {
        self.channel.clone()
    }

    /// The agents' service, as the token's client or else as `local`.
    pub fn automation(&self, token: Option<&str>) -> Result<Automation, Error> {
        Ok(self.automation_with(Credential::bearer(token)?))
    }

    pub fn automation_with(&self, credential: Credential) -> Automation {
        AutomationServiceClient::with_interceptor(self.channel(), credential)
            .max_decoding_message_size(MAX_RESPONSE_BYTES)
    }

    pub fn jobs_with(&self, credential: Credential) -> Jobs {
        JobServiceClient::with_interceptor(self.channel(), credential)
            .max_decoding_message_size(MAX_RESPONSE_BYTES)
    }

    /// The person's service, with the credential from their file.
    pub fn approver(&self) -> Result<Approver, Error> {
        let path = self.home.approver_file();
        let key = read_key(&path).map_err(|error| {
            Error::new(
                Reason::Unauthorized,
                format!("cannot use the approver credential {}: {error}", path.display()),
                "Run `foreclick setup`.",
            )
        })?;
        Ok(self.approver_with(Credential::default().with(APPROVER_HEADER, &key)?))
    }

    pub fn approver_with(&self, credential: Credential) -> Approver {
        ApproverServiceClient::with_interceptor(self.channel(), credential)
            .max_decoding_message_size(MAX_RESPONSE_BYTES)
    }
}
