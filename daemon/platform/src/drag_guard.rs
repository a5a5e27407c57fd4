//! A process that stands by during a drag, and puts the dragged thing back if the daemon dies.
//!
//! The daemon writes the drag to the guard's input before it presses the button, and kills the guard once it has
//! released it. So a guard that reads a drag and then the end of its input knows that the button was left down.

use std::{
    io::{self, Write},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use foreclick_core::{
    Error, Result,
    geometry::Point,
    gestures::{Button, Drag},
};
use serde::{Deserialize, Serialize};

const FLAG: &str = "--guard-drag";

/// How long an app gets to see where the pointer has gone.
pub const REST: Duration = Duration::from_millis(150);

#[derive(Deserialize, Serialize)]
struct Record {
    button: Button,
    from: [i32; 2],
    to: [i32; 2],
    #[serde(default)]
    held: String,
}

pub fn encode(Drag { button, from, to, held }: Drag) -> Result<Vec<u8>> {
    serde_json::to_vec(&Record { button, from: [from.x, from.y], to: [to.x, to.y], held: held.names() })
        .map_err(Error::internal)
}

pub fn decode(bytes: &[u8]) -> Option<Drag> {
    let Record { button, from, to, held } = serde_json::from_slice(bytes).ok()?;
    let point = |[x, y]: [i32; 2]| Point { x, y };
    Some(Drag { button, from: point(from), to: point(to), held: held.parse().ok()? })
}

/// Takes a held pointer back to the drag's start, and rests there. An app drops on the last target that it has
/// heard of, and hears of only one move at a time, so the move is made twice.
pub fn retreat<E>(
    mut move_to_start: impl FnMut() -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    for _ in 0..2 {
        move_to_start()?;
        thread::sleep(REST);
    }
    Ok(())
}

/// The daemon's end. Dropping it while it is armed has the guard put the thing back.
pub struct DragGuard(Option<Child>);

impl DragGuard {
    /// The guard keeps `kept_open` open for as long as it lives.
    pub fn start(kept_open: Stdio) -> Result<Self> {
        Self::start_as(command()?, kept_open)
    }

    pub fn start_as(mut command: Command, kept_open: Stdio) -> Result<Self> {
        command.arg(FLAG).stdin(Stdio::piped()).stdout(kept_open).stderr(Stdio::null());
        Ok(Self(Some(command.spawn().map_err(not_started)?)))
    }

    /// Call it right before the press.
    pub fn arm(&mut self, drag: Drag) -> Result<()> {
        let input = self.0.as_mut().and_then(|guard| guard.stdin.as_mut());
        let input = input.ok_or_else(|| Error::internal("the drag's guard has no input"))?;
        input.write_all(&encode(drag)?).map_err(not_started)
    }

    /// Call it once the button is up.
    pub fn dismiss(mut self) {
        if let Some(guard) = &mut self.0 {
            let _ = guard.kill();
        }
    }
}

impl Drop for DragGuard {
    fn drop(&mut self) {
        if let Some(mut guard) = self.0.take() {
            // Waiting closes its input first.
            thread::spawn(move || guard.wait());
        }
    }
}

pub fn command() -> Result<Command> {
    detached_program().map_err(not_started)
}

fn not_started(error: io::Error) -> Error {
    Error::internal(format!("the process that guards a drag did not start: {error}"))
}

#[cfg(unix)]
fn detached_program() -> io::Result<Command> {
    use std::os::unix::process::CommandExt;

    let mut command = crate::own_program::command()?;
    // A group of its own keeps it from the signals that a terminal sends to the daemon's.
    command.process_group(0);
    Ok(command)
}

#[cfg(windows)]
fn detached_program() -> io::Result<Command> {
    use std::os::windows::process::CommandExt;

    let mut command = Command::new(std::env::current_exe()?);
    command.creation_flags(windows::Win32::System::Threading::DETACHED_PROCESS.0);
    Ok(command)
}

/// The guard's own work.
pub async fn guard_drag() -> Result<()> {
    // A service manager asks what is left of a dead service to end, and this must finish first.
    #[cfg(unix)]
    let _ignored = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate());
    let guarding = tokio::task::spawn_blocking(|| {
        let record = io::read_to_string(io::stdin()).map_err(Error::internal)?;
        decode(record.as_bytes()).map_or(Ok(()), crate::put_back_abandoned)
    });
    guarding.await.map_err(Error::internal)?
}
