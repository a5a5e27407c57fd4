//! Foreclick's wire contract, and what a Rust client needs to reach the daemon.

#[cfg(feature = "grpc")]
pub mod client;
mod error;
#[cfg(feature = "grpc")]
pub mod home;
#[cfg(feature = "grpc")]
pub mod novnc;
#[cfg(feature = "options")]
pub mod options;
#[cfg(feature = "grpc")]
pub mod planes;
#[cfg(feature = "grpc")]
#[cfg_attr(unix, path = "private/unix.rs")]
#[cfg_attr(windows, path = "private/windows.rs")]
mod private;
#[cfg(feature = "grpc")]
mod status;
mod toml_advice;
#[cfg(feature = "grpc")]
pub mod transport;

pub use error::ErrorClass;
pub use foreclick_vocabulary::{ActionType, Direction, Dispatched, Reason, Role, Word, template};
pub use toml_advice::toml_advice;

/// The public API, generated from `foreclick/v1/*.proto`.
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/foreclick.v1.rs"));
}

/// The daemon's private pipe to the overlay.
pub mod overlay {
    pub mod v1 {
        include!(concat!(env!("OUT_DIR"), "/foreclick.overlay.v1.rs"));
    }

    /// A message as it goes down the pipe.
    pub fn framed(message: &impl prost::Message) -> Vec<u8> {
        let body = message.encode_to_vec();
        [&(body.len() as u32).to_le_bytes(), body.as_slice()].concat()
    }
}

/// The public API's descriptors, for gRPC reflection.
pub const FILE_DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"));

/// The most that a job with its data may take up in a request.
pub const MAX_JOB_BYTES: usize = 16 << 20;

/// Marks the JSON of the session calls.
pub const SCHEMA_VERSION: &str = "automation.gui.v2";

/// The metadata key of the approver credential.
pub const APPROVER_HEADER: &str = "x-foreclick-approver";

/// The metadata key that names the desktop which a call is for.
pub const DESKTOP_HEADER: &str = "x-foreclick-desktop";

/// The metadata key under which a proxy names its own caller's address.
pub const PEER_HEADER: &str = "x-foreclick-peer";

/// How the console's login starts, which tells it from a client's token.
pub const LOGIN_PREFIX: &str = "fcc_";
