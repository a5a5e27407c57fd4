//! One HTTP request on its way to the daemon, and errors on their way back.

use std::{net::IpAddr, time::Duration};

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::{FromRequestParts, Path},
    http::{HeaderValue, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use foreclick_proto::{
    LOGIN_PREFIX, Reason,
    client::{Approver, Automation, Connection, Credential},
    options::Shape,
    v1::{Error, StepResult},
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::Result;

pub const SESSION_TOKEN_HEADER: &str = "X-Gui-Session-Token";

const MAX_BODY_BYTES: usize = 256 << 10;
const BODY_DEADLINE: Duration = Duration::from_secs(10);

pub struct Call {
    daemon: Connection,
    credential: Credential,
    /// Its bearer token. Empty if there is none.
    pub token: String,
    /// Its token has the form of a login. Whether it is one is for the daemon to say.
    pub is_console: bool,
    /// The `{id}` in the path.
    pub id: String,
    /// Empty if there is none, which the daemon refuses.
    pub session_token: String,
    pub last_event_id: Option<String>,
}

fn header_text<'a>(parts: &'a Parts, name: &str) -> Option<&'a str> {
    parts.headers.get(name).map(|value| value.to_str().unwrap_or_default().trim())
}

pub fn bearer_token(parts: &Parts) -> Option<&str> {
    let (scheme, token) = header_text(parts, "authorization")?.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("bearer") {
        return None;
    }
    Some(token.trim())
}

impl Call {
    pub async fn new(daemon: &Connection, parts: &mut Parts, peer: IpAddr) -> Result<Self> {
        let id = Path::<String>::from_request_parts(parts, &()).await.map(|Path(id)| id).unwrap_or_default();
        Ok(Self {
            daemon: daemon.clone(),
            credential: Credential::proxied(bearer_token(parts), peer)?,
            token: bearer_token(parts).unwrap_or_default().to_owned(),
            is_console: bearer_token(parts).is_some_and(|token| token.starts_with(LOGIN_PREFIX)),
            id,
            session_token: header_text(parts, SESSION_TOKEN_HEADER).unwrap_or_default().to_owned(),
            last_event_id: header_text(parts, "last-event-id").map(str::to_owned),
        })
    }

    pub fn automation(&self) -> Automation {
        self.daemon.automation_with(self.credential.clone())
    }

    pub fn approver(&self) -> Approver {
        self.daemon.approver_with(self.credential.clone())
    }
}

pub fn bad_request(problem: impl std::fmt::Display) -> Error {
    let problem: String = problem.to_string().chars().take(300).collect();
    Error::new(Reason::BadRequest, problem, "/api/openapi.json describes every route.")
}

pub fn read_query<T: JsonSchema + DeserializeOwned>(parts: &Parts, shape: &Shape<T>) -> Result<T> {
    let query = parts.uri.query().unwrap_or_default();
    let invalid = |problem: &dyn std::fmt::Display| bad_request(format!("in the query: {problem}"));
    let pairs: Vec<(String, String)> = serde_urlencoded::from_str(query).map_err(|error| invalid(&error))?;
    for (key, _) in pairs {
        shape.check_key(&key).map_err(|mismatch| invalid(&mismatch))?;
    }
    serde_urlencoded::from_str(query).map_err(|error| invalid(&error))
}

/// No body at all counts as `{}`.
pub async fn read_body<T: JsonSchema + DeserializeOwned>(body: Body, shape: &Shape<T>) -> Result<T> {
    let bytes = match tokio::time::timeout(BODY_DEADLINE, to_bytes(body, MAX_BODY_BYTES)).await {
        Ok(Ok(bytes)) => bytes,
        Ok(Err(_)) => {
            return Err(Error::new(
                Reason::LimitExceeded,
                "the body is larger than 256 KiB, or was cut short",
                "Send a smaller request.",
            ));
        }
        Err(_) => {
            return Err(bad_request(format!("the body did not arrive within {} s", BODY_DEADLINE.as_secs())));
        }
    };
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
    let document: Value = serde_json::from_slice(if text.is_empty() { b"{}" } else { text })
        .map_err(|error| bad_request(format!("the body is not JSON: {error}")))?;
    shape.read(document).map_err(|mismatch| bad_request(format!("in the body: {mismatch}")))
}

/// The body of every response that is not a success.
#[derive(Serialize, JsonSchema)]
pub struct Failure {
    pub error: Error,
    /// From a plan: the steps that ran before it stopped, if any did.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepResult>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, steps: Vec::new() }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.error.class().http_status())
            .unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, Json(self)).into_response();
        let headers = response.headers_mut();
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if status == StatusCode::TOO_MANY_REQUESTS {
            headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}

pub fn failure(error: Error) -> Response {
    Failure::from(error).into_response()
}
