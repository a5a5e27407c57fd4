//! One HTTP request on its way to the daemon, and errors on their way back.

use std::{net::IpAddr, time::Duration};

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::{FromRequestParts, Path},
    http::{HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use foreclick_proto::{
    DESKTOP_HEADER, LOGIN_PREFIX, Reason,
    client::{Approver, Automation, Connection, Credential, Jobs},
    options::Shape,
    v1::{Error, StepResult},
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::Result;

pub const SESSION_TOKEN_HEADER: &str = "X-Gui-Session-Token";

/// The field that names a desktop, in a query or a body.
pub const DESKTOP: &str = "desktop";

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

    /// `names` are those that the request gives, in whichever place.
    pub fn on_desktop(self, mut names: Vec<String>) -> Result<Self> {
        names.dedup();
        if names.len() > 1 {
            return Err(bad_request("the request names more than one desktop"));
        }
        Ok(Self { credential: self.credential.on_desktop(names.first().map(String::as_str))?, ..self })
    }

    pub fn automation(&self) -> Automation {
        self.daemon.automation_with(self.credential.clone())
    }

    pub fn jobs(&self) -> Jobs {
        self.daemon.jobs_with(self.credential.clone())
    }

    pub fn approver(&self) -> Approver {
        self.daemon.approver_with(self.credential.clone())
    }
}

pub fn bad_request(problem: impl std::fmt::Display) -> Error {
    let problem: String = problem.to_string().chars().take(300).collect();
    Error::new(Reason::BadRequest, problem, "/api/openapi.json describes every route.")
}

/// A request's input, and the desktops that it names if its route is for one.
pub async fn read_input<T: JsonSchema + DeserializeOwned>(
    parts: &Parts,
    body: Body,
    shape: &Shape<T>,
    is_on_a_desktop: bool,
) -> Result<(T, Vec<String>)> {
    let invalid = |problem: &dyn std::fmt::Display| bad_request(format!("in the query: {problem}"));
    let query = parts.uri.query().unwrap_or_default();
    let mut pairs: Vec<(String, String)> =
        serde_urlencoded::from_str(query).map_err(|error| invalid(&error))?;
    // A name that was passed over would send the request to the person's own desktop.
    let mut desktops: Vec<String> =
        pairs.extract_if(.., |(key, _)| is_on_a_desktop && key == DESKTOP).map(|(_, name)| name).collect();
    desktops.extend(header_text(parts, DESKTOP_HEADER).map(str::to_owned));
    if parts.method != Method::POST {
        for (key, _) in &pairs {
            shape.check_key(key).map_err(|mismatch| invalid(&mismatch))?;
        }
        let rest = serde_urlencoded::to_string(pairs).map_err(|error| invalid(&error))?;
        return Ok((serde_urlencoded::from_str(&rest).map_err(|error| invalid(&error))?, desktops));
    }
    let mut document = read_json(body).await?;
    match document.as_object_mut().filter(|_| is_on_a_desktop).and_then(|fields| fields.remove(DESKTOP)) {
        None | Some(Value::Null) => {}
        Some(Value::String(name)) => desktops.push(name),
        Some(_) => return Err(bad_request("in the body: `desktop` must be a text")),
    }
    Ok((shape.read(document).map_err(|mismatch| bad_request(format!("in the body: {mismatch}")))?, desktops))
}

/// No body at all counts as `{}`.
async fn read_json(body: Body) -> Result<Value> {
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
    serde_json::from_slice(if text.is_empty() { b"{}" } else { text })
        .map_err(|error| bad_request(format!("the body is not JSON: {error}")))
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
