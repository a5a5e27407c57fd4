//! How each error reason shows in HTTP, gRPC and exit codes.

use std::fmt;

use crate::{
    Dispatched, Reason, Word,
    v1::{Check, Error},
};

/// Reasons that share a status code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorClass {
    BadRequest,
    Unauthenticated,
    Denied,
    NotFound,
    Drift,
    Precondition,
    Exhausted,
    Internal,
    Unavailable,
}

impl From<Reason> for ErrorClass {
    fn from(reason: Reason) -> Self {
        match reason {
            Reason::BadRequest => Self::BadRequest,
            Reason::Unauthorized => Self::Unauthenticated,
            Reason::ExecDisabled
            | Reason::ExecRemoteBindDisabled
            | Reason::PolicyDenied
            | Reason::PrivacyDenied
            | Reason::ApprovalDenied
            | Reason::ApprovalTimeout
            | Reason::Stopped
            | Reason::OriginDenied => Self::Denied,
            Reason::NotFound => Self::NotFound,
            Reason::FocusDrift | Reason::SceneDrift | Reason::PersonInterrupted => Self::Drift,
            Reason::NoMatch
            | Reason::Ambiguous
            | Reason::CandidateInvalid
            | Reason::TicketInvalid
            | Reason::WrongState
            | Reason::WaitTimeout
            | Reason::NoEffect
            | Reason::ValueMismatch => Self::Precondition,
            Reason::LimitExceeded | Reason::Busy => Self::Exhausted,
            Reason::SecretMissing
            | Reason::NoDisplay
            | Reason::PermissionMissing
            | Reason::OverlayUnavailable
            | Reason::AppUnresponsive
            | Reason::Unsupported
            | Reason::AuditUnavailable
            | Reason::ConfigInvalid
            | Reason::DaemonUnreachable => Self::Unavailable,
            Reason::Internal => Self::Internal,
        }
    }
}

/// The reason that a name on the wire stands for. One from a newer daemon counts as internal.
fn reason_named(name: &str) -> Reason {
    Reason::from_name(name).unwrap_or(Reason::Internal)
}

impl ErrorClass {
    /// The class of a reason as it is named on the wire.
    pub fn of(reason: &str) -> Self {
        reason_named(reason).into()
    }

    pub fn http_status(self) -> u16 {
        match self {
            Self::BadRequest => 400,
            Self::Unauthenticated => 401,
            Self::Denied => 403,
            Self::NotFound => 404,
            Self::Drift => 409,
            Self::Precondition => 422,
            Self::Exhausted => 429,
            Self::Internal => 500,
            Self::Unavailable => 503,
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Internal => 1,
            Self::BadRequest => 2,
            Self::Unauthenticated | Self::Denied => 3,
            Self::Drift => 4,
            Self::NotFound | Self::Precondition => 5,
            Self::Exhausted | Self::Unavailable => 6,
        }
    }
}

impl Error {
    pub fn new(reason: Reason, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { reason: reason.to_string(), message: message.into(), hint: hint.into(), ..Self::default() }
    }

    /// The error of a stream that ended without its last message.
    pub fn ended_early() -> Self {
        Self::new(Reason::DaemonUnreachable, "the daemon ended the call early", "See `foreclick audit`.")
    }

    /// The reason, to branch on. One from a newer daemon counts as internal, and the field keeps its name.
    pub fn reason(&self) -> Reason {
        reason_named(&self.reason)
    }

    pub fn class(&self) -> ErrorClass {
        self.reason().into()
    }

    /// How much input went out, if the error says. A word from a newer daemon counts as unknown.
    pub fn input_sent(&self) -> Option<Dispatched> {
        let name = self.dispatched.as_deref()?;
        Some(Dispatched::from_name(name).unwrap_or(Dispatched::Unknown))
    }

    /// Says how much input went out, unless that is known already.
    pub fn or_dispatched(mut self, dispatched: Dispatched) -> Self {
        self.dispatched.get_or_insert_with(|| dispatched.to_string());
        self
    }

    /// Marks the error of a call that may send input. If the daemon has gone, nobody knows how much went out.
    pub fn while_acting(self) -> Self {
        match self.reason() {
            Reason::DaemonUnreachable => self.or_dispatched(Dispatched::Unknown),
            _ => self,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}). {}", self.message, self.reason, self.hint)
    }
}

impl std::error::Error for Error {}

impl Check {
    /// One of `doctor`'s checks, from what it found or why it failed.
    pub fn new(name: &str, outcome: Result<String, Error>) -> Self {
        let name = name.to_owned();
        match outcome {
            Ok(message) => Self { name, ok: true, message, reason: None, hint: None },
            Err(Error { message, reason, hint, .. }) => {
                Self { name, ok: false, message, reason: Some(reason), hint: Some(hint) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_from_a_newer_daemon_count_as_internal_and_unknown() {
        let error =
            Error { reason: "moon_phase".into(), dispatched: Some("half".into()), ..Error::default() };
        assert_eq!(error.class(), ErrorClass::Internal);
        assert_eq!(error.input_sent(), Some(Dispatched::Unknown));
        assert!(error.to_string().contains("moon_phase"));
    }
}
