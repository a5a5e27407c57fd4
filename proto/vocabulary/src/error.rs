//! One error type: a reason for programs, a cause and a next step for people.

use std::{fmt, ops::RangeInclusive};

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    BadRequest,
    Unauthorized,
    ExecDisabled,
    ExecRemoteBindDisabled,
    OriginDenied,
    PolicyDenied,
    PrivacyDenied,
    ApprovalDenied,
    ApprovalTimeout,
    Stopped,
    NotFound,
    FocusDrift,
    SceneDrift,
    PersonInterrupted,
    NoMatch,
    Ambiguous,
    CandidateInvalid,
    TicketInvalid,
    WrongState,
    WaitTimeout,
    NoEffect,
    ValueMismatch,
    LimitExceeded,
    Busy,
    Internal,
    SecretMissing,
    NoDisplay,
    PermissionMissing,
    OverlayUnavailable,
    AppUnresponsive,
    Unsupported,
    AuditUnavailable,
    ConfigInvalid,
    /// Given by clients, never by the daemon.
    DaemonUnreachable,
}

/// How much of an action's input went out.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Dispatched {
    None,
    Partial,
    Complete,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub reason: Reason,
    pub message: String,
    pub hint: String,
    pub dispatched: Option<Dispatched>,
    /// The step of a plan, from 1.
    pub step: Option<u16>,
}

impl Reason {
    pub fn error(self, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error { reason: self, message: message.into(), hint: hint.into(), dispatched: None, step: None }
    }

    /// A drift error, which always has the same remedy.
    pub fn drift(self, what_changed: impl Into<String>) -> Error {
        self.error(what_changed, "Read the window again and propose anew.")
    }
}

impl Error {
    pub fn internal(cause: impl fmt::Display) -> Self {
        Reason::Internal.error(cause.to_string(), "This is a fault in Foreclick; its log may say more.")
    }

    /// Says how much input went out, unless that is known already.
    pub fn or_dispatched(mut self, dispatched: Dispatched) -> Self {
        self.dispatched.get_or_insert(dispatched);
        self
    }

    /// Names the plan's step that failed. `index` counts from 0.
    pub fn in_step(self, index: usize) -> Self {
        Self { step: u16::try_from(index + 1).ok(), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Checks an optional number from a caller.
pub fn within<T: PartialOrd + fmt::Display>(
    field: &str,
    value: Option<T>,
    range: RangeInclusive<T>,
    default: T,
) -> Result<T> {
    match value {
        None => Ok(default),
        Some(value) if range.contains(&value) => Ok(value),
        Some(value) => Err(Reason::BadRequest.error(
            format!("{field} cannot be {value}"),
            format!("Give a number from {} to {}.", range.start(), range.end()),
        )),
    }
}
