//! Errors to and from gRPC statuses.

use std::collections::HashMap;

use prost::Message;
use prost_types::Any;
use tonic::{Code, Status};
use tonic_types::pb;

use crate::{ErrorClass, Reason, v1::Error};

const ERROR_URL: &str = "type.googleapis.com/foreclick.v1.Error";
const ERROR_INFO_URL: &str = "type.googleapis.com/google.rpc.ErrorInfo";

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = match error.class() {
            ErrorClass::BadRequest => Code::InvalidArgument,
            ErrorClass::Unauthenticated => Code::Unauthenticated,
            ErrorClass::Denied => Code::PermissionDenied,
            ErrorClass::NotFound => Code::NotFound,
            ErrorClass::Drift => Code::Aborted,
            ErrorClass::Precondition => Code::FailedPrecondition,
            ErrorClass::Exhausted => Code::ResourceExhausted,
            ErrorClass::Internal => Code::Internal,
            ErrorClass::Unavailable => Code::Unavailable,
        };
        let info = pb::ErrorInfo {
            reason: error.reason.clone(),
            domain: "foreclick".to_owned(),
            metadata: HashMap::new(),
        };
        let details = pb::Status {
            code: code as i32,
            message: error.message.clone(),
            details: vec![
                Any { type_url: ERROR_INFO_URL.to_owned(), value: info.encode_to_vec() },
                Any { type_url: ERROR_URL.to_owned(), value: error.encode_to_vec() },
            ],
        };
        Status::with_details(code, error.message, details.encode_to_vec().into())
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        let ours = pb::Status::decode(status.details())
            .ok()
            .and_then(|details| details.details.into_iter().find(|any| any.type_url == ERROR_URL))
            .and_then(|any| Error::decode(any.value.as_slice()).ok());
        ours.unwrap_or_else(|| match status.code() {
            Code::OutOfRange => {
                Error::new(Reason::LimitExceeded, status.message(), "Send a smaller request.")
            }
            Code::Unimplemented => Error::new(
                Reason::Unsupported,
                "the running daemon does not know this call",
                "Restart it with `foreclick down` and `foreclick up`.",
            ),
            // What a connection that is made on demand gives when nothing listens.
            Code::Unavailable => Error::new(
                Reason::DaemonUnreachable,
                format!("no daemon answers: {}", status.message()),
                "Start it with `foreclick up`.",
            ),
            _ => Error::new(
                Reason::DaemonUnreachable,
                format!("the connection to the daemon broke: {}", status.message()),
                "Run `foreclick status`. If an action was under way, see `foreclick audit` before retrying.",
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_survives_grpc_with_the_documented_codes() {
        for (reason, code, exit) in [
            (Reason::BadRequest, Code::InvalidArgument, 2),
            (Reason::Unauthorized, Code::Unauthenticated, 3),
            (Reason::Stopped, Code::PermissionDenied, 3),
            (Reason::NotFound, Code::NotFound, 5),
            (Reason::SceneDrift, Code::Aborted, 4),
            (Reason::TicketInvalid, Code::FailedPrecondition, 5),
            (Reason::Busy, Code::ResourceExhausted, 6),
            (Reason::Internal, Code::Internal, 1),
            (Reason::NoDisplay, Code::Unavailable, 6),
        ] {
            let error = Error { dispatched: Some("partial".into()), ..Error::new(reason, "왜", "hint") };
            let status = Status::from(error.clone());
            assert_eq!((status.code(), error.class().exit_code()), (code, exit));
            assert_eq!(Error::from(status), error);
        }
    }
}
