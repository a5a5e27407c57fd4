//! sway's IPC, after sway-ipc(7).

use std::{
    io::{self, Read, Write},
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    time::Duration,
};

use foreclick_core::{Error, geometry::Rect};
use serde::{Deserialize, de::DeserializeOwned};

use crate::linux::display::{Fault, Outcome, no_display};
use crate::linux::wayland::wlroots::screencopy::Monitor;

const MAGIC: &[u8] = b"i3-ipc";
const MAX_REPLY_BYTES: u32 = 32 << 20;
const PATIENCE: Duration = Duration::from_secs(4);

const RUN_COMMAND: u32 = 0;
const SUBSCRIBE: u32 = 2;
pub const GET_OUTPUTS: u32 = 3;
pub const GET_TREE: u32 = 4;
pub const GET_INPUTS: u32 = 100;

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Area {
    x: i32,
    y: i32,
    width: i32,
    height: i32,
}

impl From<Area> for Rect {
    fn from(Area { x, y, width, height }: Area) -> Self {
        Self::new(x, y, width, height)
    }
}

#[derive(Deserialize)]
pub struct Output {
    name: String,
    rect: Area,
    transform: Option<String>,
    /// Its name since sway 1.8, and before.
    power: Option<bool>,
    dpms: Option<bool>,
}

impl From<Output> for Monitor {
    fn from(output: Output) -> Self {
        Self {
            name: output.name,
            area: output.rect.into(),
            is_rotated: output.transform.as_deref() != Some("normal"),
            is_off: output.power.or(output.dpms) == Some(false),
        }
    }
}

/// Each question has a connection of its own, so none can be left with another's answer.
pub struct Ipc(pub PathBuf);

fn broken(error: io::Error) -> Fault {
    no_display(format!("the connection to sway broke: {error}")).into()
}

fn send(path: &Path, kind: u32, text: &str) -> io::Result<UnixStream> {
    let mut socket = UnixStream::connect(path)?;
    socket.write_all(
        &[MAGIC, &(text.len() as u32).to_ne_bytes(), &kind.to_ne_bytes(), text.as_bytes()].concat(),
    )?;
    Ok(socket)
}

/// An answer, or an event.
pub fn receive<T: DeserializeOwned>(socket: &mut UnixStream) -> io::Result<T> {
    let mut header = [0; MAGIC.len() + 8];
    socket.read_exact(&mut header)?;
    let length = u32::from_ne_bytes([6, 7, 8, 9].map(|at| header[at]));
    let mut body = vec![0; length.min(MAX_REPLY_BYTES) as usize];
    socket.read_exact(&mut body)?;
    // A title can be any bytes.
    Ok(serde_json::from_str(&String::from_utf8_lossy(&body))?)
}

#[derive(Deserialize)]
struct Done {
    success: bool,
    error: Option<String>,
}

impl Ipc {
    pub fn ask<T: DeserializeOwned>(&self, kind: u32) -> Outcome<T> {
        self.exchange(kind, "")
    }

    fn exchange<T: DeserializeOwned>(&self, kind: u32, text: &str) -> Outcome<T> {
        let mut socket = send(&self.0, kind, text).map_err(broken)?;
        socket.set_read_timeout(Some(PATIENCE)).and_then(|()| receive(&mut socket)).map_err(broken)
    }

    /// No text of an app's or a caller's may be in it.
    pub fn command(&self, command: &str) -> Outcome<()> {
        match self.exchange::<Vec<Done>>(RUN_COMMAND, command)?.into_iter().find(|done| !done.success) {
            Some(failed) => {
                Err(Error::internal(format!("sway refused a command: {}", failed.error.unwrap_or_default()))
                    .into())
            }
            None => Ok(()),
        }
    }

    pub fn subscribe(&self) -> Outcome<UnixStream> {
        let mut socket =
            send(&self.0, SUBSCRIBE, r#"["window", "workspace", "binding", "input"]"#).map_err(broken)?;
        receive::<Done>(&mut socket).map(|_| socket).map_err(broken)
    }
}
