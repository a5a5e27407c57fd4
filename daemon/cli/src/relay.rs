//! `foreclick relay`: the daemon's connection on standard input and output.
//!
//! Any user can take a pipe's name first. A client that cannot ask who owns it, as Node cannot, goes through this.

use std::process;

use foreclick_proto::{
    Reason,
    transport::{dial, socket_path},
    v1::Error,
};
use tokio::io;

use crate::{Cli, Result};

pub async fn run(cli: &Cli) -> Result<()> {
    let socket = socket_path(&cli.home)?;
    let connection = dial(socket.clone()).await.map_err(|error| {
        let cause = format!("no daemon answers at {}: {error}", socket.display());
        Error::new(Reason::DaemonUnreachable, cause, "Start it with `foreclick up`.")
    })?;
    let (mut from_daemon, mut to_daemon) = io::split(connection);
    let (mut input, mut output) = (io::stdin(), io::stdout());
    let ended = tokio::select! {
        ended = io::copy(&mut input, &mut to_daemon) => ended,
        ended = io::copy(&mut from_daemon, &mut output) => ended,
    };
    // A thread is still waiting for standard input, and would keep the runtime from ending.
    process::exit(ended.is_err().into())
}
